package embed

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/embed/shim"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// A stream, an implementation of an interface and a Go error each reach Java as an instance of a shim: a
// generated class whose methods are native, and whose one field holds the number of a Go value, its peer.

// shimTable holds the classes whose instances have a Go value behind them.
type shimTable struct {
	byKey   sync.Map // *shimClass by its loader and the text of its shim.Class
	byClass sync.Map // *shimClass by *model.Class
	count   atomic.Int64
}

type shimClass struct {
	key       string
	class     *model.Class
	peerField int32
	b         *backend
	serve     shimMethod
}

// shimMethod serves any method of a shim, given the Go value behind the receiver.
type shimMethod func(t *thread.Thread, m *model.Method, peer any, args thread.Args) (model.Value, error)

func (table *shimTable) of(c *model.Class) *shimClass {
	found, _ := table.byClass.Load(c)
	s, _ := found.(*shimClass)
	return s
}

// forget drops the shims of classes that are being unloaded.
func (table *shimTable) forget(dead []*model.Class) {
	for _, c := range dead {
		if s, ok := table.byClass.LoadAndDelete(c); ok {
			table.byKey.Delete(s.(*shimClass).key)
		}
	}
}

func (s *shimClass) native(m *model.Method) thread.Native {
	return func(t *thread.Thread, args thread.Args) (model.Value, error) {
		peer := s.b.peerOf(args.Ref(0))
		if peer == nil {
			failure := model.IllegalStateException
			if super := m.Class().Super().Name(); super == inputStream || super == outputStream {
				failure = model.Throwable(goIOException.Super)
			}
			return 0, failure.With("this %s has no Go side: its scope has ended, or Go has not made it", m.Class())
		}
		return s.serve(t, m, peer, args)
	}
}

// peerOf returns the Go value behind an object, or nil.
func (b *backend) peerOf(object model.Ref) any {
	if id := b.peerID(object); id != 0 {
		return b.peers.get(id)
	}
	return nil
}

// peerID returns the number of that value, or 0.
func (b *backend) peerID(object model.Ref) int32 {
	if s := b.shims.of(b.Space.ClassOf(object)); s != nil {
		return object.Int(s.peerField)
	}
	return 0
}

// defineShim returns the class that file describes. Two threads may each define one,
// so the class's name gets a number.
func (b *backend) defineShim(t *thread.Thread, loader *model.Loader, file shim.Class, serve shimMethod) (*shimClass, error) {
	key := fmt.Sprintf("%p %v", loader, file)
	if known, ok := b.shims.byKey.Load(key); ok {
		return known.(*shimClass), nil
	}
	file.Name = fmt.Sprint(file.Name, "$", b.shims.count.Add(1))
	class, err := b.Classes.Define(t, classloader.Definition{Loader: loader, Bytes: file.Bytes()})
	if err != nil {
		return nil, err
	}
	s := &shimClass{key: key, class: class, peerField: class.Field(shim.PeerField).Offset, b: b, serve: serve}
	b.shims.byClass.Store(class, s)
	b.shims.byKey.Store(key, s)
	return s, nil
}

// newPeer returns an instance of a shim that stands for value. It runs the constructor
// of the superclass, with a message if that is not zero.
func (b *backend) newPeer(t *thread.Thread, loader *model.Loader, file shim.Class, serve shimMethod, value any, message model.Handle) (model.Handle, error) {
	s, err := b.defineShim(t, loader, file, serve)
	if err != nil {
		return 0, err
	}
	object, err := b.allocate(t, s.class)
	if err != nil {
		return 0, err
	}
	id, err := b.peers.add(&b.Space.Weak, object.Get(), value)
	if err != nil {
		return 0, err
	}
	object.Get().SetInt(s.peerField, id)
	if scope := b.scopeOf(t); scope != nil && serve != nil && !scope.AddPeer(id) { // an exception keeps its error
		b.peers.release(id)
	}
	if message == 0 {
		_, err = b.Engine.Call(t, s.class.Super().Method(constructor, "()V"), object.Value())
	} else {
		_, err = b.Engine.Call(t, s.class.Super().Method(constructor, "(Ljava/lang/String;)V"), object.Value(), message.Value())
	}
	return object, err
}

// peerTable holds the Go values behind Java objects, for as long as those objects live.
type peerTable struct {
	mu      sync.Mutex
	byID    map[int32]peer
	last    int32
	sweepAt int
}

type peer struct {
	object model.Handle // a weak one
	value  any
}

func (table *peerTable) add(pool *model.HandlePool, object model.Ref, value any) (id int32, err error) {
	handle, err := pool.New(object)
	if err != nil {
		return 0, err
	}
	table.mu.Lock()
	defer table.mu.Unlock()
	if table.byID == nil {
		table.byID = map[int32]peer{}
	}
	for table.last++; table.last == 0 || table.byID[table.last].object != 0; {
		table.last++
	}
	table.byID[table.last] = peer{handle, value}
	return table.last, nil
}

// get returns nil for an object that the host has not made.
func (table *peerTable) get(id int32) any {
	table.mu.Lock()
	defer table.mu.Unlock()
	return table.byID[id].value
}

// release drops a value, though its object lives.
func (table *peerTable) release(id int32) {
	table.mu.Lock()
	defer table.mu.Unlock()
	if p, ok := table.byID[id]; ok {
		table.byID[id] = peer{object: p.object}
	}
}

// sweep drops the values whose objects an earlier collection has found dead. The world is stopped.
func (table *peerTable) sweep(pool *model.HandlePool, always bool) {
	table.mu.Lock()
	defer table.mu.Unlock()
	if !always && len(table.byID) < table.sweepAt {
		return
	}
	for id, p := range table.byID {
		if p.object.Get() == model.Null {
			pool.Delete(p.object)
			delete(table.byID, id)
		}
	}
	table.sweepAt = 2 * len(table.byID)
}
