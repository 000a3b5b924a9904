//go:build linux && amd64

package troupe

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/overload"
	"github.com/troupe-vm/troupe/internal/embed/shim"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// shimTable holds the classes whose instances have a Go value behind them.
type shimTable struct {
	byKey   sync.Map // *shimClass by the text of its shim.Class
	byClass sync.Map // *shimClass by *model.Class
	count   atomic.Int64
}

type shimClass struct {
	class     *model.Class
	peerField int32
	g         *guest
	serve     shimMethod
}

// shimMethod serves any method of a shim, given the Go value behind the receiver.
type shimMethod func(t *thread.Thread, m *model.Method, peer any, args thread.Args) (model.Value, error)

func (table *shimTable) of(c *model.Class) *shimClass {
	found, _ := table.byClass.Load(c)
	s, _ := found.(*shimClass)
	return s
}

func (s *shimClass) native(m *model.Method) thread.Native {
	return func(t *thread.Thread, args thread.Args) (model.Value, error) {
		peer := s.g.peerOf(args.Ref(0))
		if peer == nil {
			return 0, model.IllegalStateException.With("this %s has no Go side", m.Class)
		}
		return s.serve(t, m, peer, args)
	}
}

// peerOf returns the Go value behind an object, or nil.
func (g *guest) peerOf(object model.Ref) any {
	if id := g.peerID(object); id != 0 {
		return g.peers.get(id)
	}
	return nil
}

// peerID returns the number of that value, or 0.
func (g *guest) peerID(object model.Ref) int32 {
	if s := g.shims.of(g.Space.ClassOf(object)); s != nil {
		return object.Int(s.peerField)
	}
	return 0
}

// defineShim returns the class that file describes. Two threads may each define one,
// so the class's name gets a number.
func (g *guest) defineShim(t *thread.Thread, loader *model.Loader, file shim.Class, serve shimMethod) (*shimClass, error) {
	key := fmt.Sprint(file)
	if known, ok := g.shims.byKey.Load(key); ok {
		return known.(*shimClass), nil
	}
	file.Name = fmt.Sprint(file.Name, "$", g.shims.count.Add(1))
	class, err := g.Classes.Define(t, classloader.Definition{Loader: loader, Bytes: file.Bytes()})
	if err != nil {
		return nil, err
	}
	s := &shimClass{class: class, peerField: class.Field(shim.PeerField).Offset, g: g, serve: serve}
	g.shims.byClass.Store(class, s)
	g.shims.byKey.Store(key, s)
	return s, nil
}

// newPeer returns an instance of a shim that stands for value. It runs the constructor
// of the superclass, with a message if that is not zero.
func (g *guest) newPeer(t *thread.Thread, loader *model.Loader, file shim.Class, serve shimMethod, value any, message model.Handle) (model.Handle, error) {
	s, err := g.defineShim(t, loader, file, serve)
	if err != nil {
		return 0, err
	}
	object, err := g.allocate(t, s.class)
	if err != nil {
		return 0, err
	}
	id, err := g.peers.add(&g.Space.Weak, object.Get(), value)
	if err != nil {
		return 0, err
	}
	if object.Get().SetInt(s.peerField, id); message == 0 {
		_, err = g.Engine.Call(t, s.class.Super.Method(constructor, "()V"), object.Value())
	} else {
		_, err = g.Engine.Call(t, s.class.Super.Method(constructor, "(Ljava/lang/String;)V"), object.Value(), message.Value())
	}
	return object, err
}

// implementation holds the functions of an object from Implement.
type implementation map[shim.Method]*hostFunction

func (g *guest) implement(t *thread.Thread, iface *model.Class, methods Methods) (*Object, error) {
	name := g.info(iface).name()
	if !iface.IsInterface() {
		return nil, fmt.Errorf("troupe: %s is not an interface", name)
	}
	functions, err := fitAll(iface, methods)
	if err != nil {
		return nil, fmt.Errorf("troupe: cannot implement %s: %w", name, err)
	}
	loader, file := g.machine.Caller().Loader, shim.Class{Name: "troupe/Go", Interfaces: []string{iface.Name}}
	if !iface.Is(classfile.AccPublic) {
		loader, file.Name = iface.Loader, iface.Name+"$Go"
	}
	file.Methods = slices.SortedFunc(maps.Keys(functions), func(a, b shim.Method) int {
		return strings.Compare(a.Name+a.Descriptor, b.Name+b.Descriptor)
	})
	object, err := g.newPeer(t, loader, file, func(t *thread.Thread, m *model.Method, peer any, args thread.Args) (model.Value, error) {
		return g.callHost(t, peer.(implementation)[shim.Method{Name: m.Name, Descriptor: m.Descriptor}], g.peerID(args.Ref(0)), args)
	}, functions, 0)
	if err != nil {
		return nil, err
	}
	return g.newObject(object.Get())
}

// fitAll finds the methods that each function is for, and checks that none is left abstract.
func fitAll(iface *model.Class, methods Methods) (implementation, error) {
	var all []*model.Method
	for _, holder := range overload.Supertypes(iface) {
		for _, m := range holder.Methods {
			if m.Is(classfile.AccPublic) && !m.Is(classfile.AccStatic|classfile.AccFinal) && !m.IsConstructor() {
				all = append(all, classloader.FindMethod(iface, m.Name, m.Descriptor))
			}
		}
	}
	functions := implementation{}
	// A name with a descriptor sorts after the plain one, and so wins.
	for _, member := range slices.Sorted(maps.Keys(methods)) {
		failure := fmt.Errorf("it has no method %s", member)
		fitted := false
		for _, m := range all {
			if !matches(member, m) {
				continue
			}
			if f, err := fit(methods[member], m); err != nil {
				failure = err
			} else {
				functions[shim.Method{Name: m.Name, Descriptor: m.Descriptor}], fitted = f, true
			}
		}
		if !fitted {
			return nil, failure
		}
	}
	var missing []string
	for _, m := range all {
		inherited := iface.Super.DeclaredMethod(m.Name, m.Descriptor)
		if m.IsAbstract() && functions[shim.Method{Name: m.Name, Descriptor: m.Descriptor}] == nil && (inherited == nil || !inherited.Is(classfile.AccPublic)) {
			missing = append(missing, signature(m))
		}
	}
	if slices.Sort(missing); len(missing) > 0 {
		return nil, fmt.Errorf("these methods need a function:\n\t%s", strings.Join(slices.Compact(missing), "\n\t"))
	}
	return functions, nil
}
