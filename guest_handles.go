//go:build linux && amd64

package troupe

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// leastSweep is the size below which a table is swept only by a collection.
const leastSweep = 1 << 12

// handleTable holds the roots behind the host's Objects. A root is deleted only while
// the world is stopped, so a call that races with Release finds either it or an error.
type handleTable struct {
	mu      sync.Mutex // never held across a safepoint
	entries []handleEntry
	swept   int // how many entries have been through a sweep
	sweepAt int
	full    atomic.Bool
	pacer   searchPacer
}

type handleEntry struct {
	object weak.Pointer[Object]
	root   model.Handle
}

// newObject returns a handle for the host, or nil for null. It is no safepoint.
func (g *guest) newObject(object model.Ref) (*Object, error) {
	if object == model.Null {
		return nil, nil
	}
	root, err := g.Space.Globals.New(object)
	if err != nil {
		return nil, err
	}
	o, table := &Object{vm: g.public, class: g.info(g.Space.ClassOf(object)).lineage, root: uintptr(root)}, &g.handles
	entry := handleEntry{weak.Make(o), root}
	table.mu.Lock()
	defer table.mu.Unlock()
	if table.entries = append(table.entries, entry); len(table.entries) > max(table.sweepAt, leastSweep) {
		table.full.Store(true)
	}
	return o, nil
}

// hold returns a local handle for one of the host's.
func (g *guest) hold(t *thread.Thread, o *Object) (model.Handle, error) {
	switch {
	case o == nil:
		return 0, nil
	case o.vm != g.public:
		return 0, errors.New("the object belongs to another VM")
	case o.released.Load():
		return 0, errors.New("the object has been released")
	}
	return t.Hold(model.Handle(o.root).Get()), nil
}

// trimHandles keeps the table in bounds for a program that gives no cause to collect.
func (g *guest) trimHandles(t *thread.Thread) {
	if g.handles.full.Load() && g.handles.full.Swap(false) {
		t.StopTheWorld(func() { g.sweepHandles(true) })
	}
}

// Collecting implements machine.Handles. It lets go of what the host no longer holds.
func (g *guest) Collecting(full, lastResort bool) {
	if pacer := &g.handles.pacer; (lastResort || pacer.isDue(full)) && g.handles.anyUnreleased() {
		runtime.GC()
		pacer.searched(g.sweepHandles(true))
	} else {
		g.sweepHandles(full)
	}
	g.peers.sweep(&g.Space.Weak, full)
}

// Collected implements machine.Handles.
func (g *guest) Collected(full bool, before, after int64) {
	g.handles.pacer.collected(full, before, after)
}

// FindDropped implements machine.Handles.
func (g *guest) FindDropped() {
	if g.handles.anyUnreleased() {
		runtime.GC()
	}
}

func (table *handleTable) anyUnreleased() bool {
	table.mu.Lock()
	defer table.mu.Unlock()
	return slices.ContainsFunc(table.entries, func(entry handleEntry) bool {
		o := entry.object.Value()
		return o == nil || !o.released.Load()
	})
}

// sweepHandles needs the world stopped. Unless all, it looks only at the entries that are new.
// It reports whether Go has collected any handle.
func (g *guest) sweepHandles(all bool) (dropped bool) {
	table := &g.handles
	table.mu.Lock()
	defer table.mu.Unlock()
	if all {
		table.swept = 0
	}
	table.swept += len(slices.DeleteFunc(table.entries[table.swept:], func(entry handleEntry) bool {
		o := entry.object.Value()
		dead := o == nil || o.released.Load()
		if dead {
			g.Space.Globals.Delete(entry.root)
		}
		dropped = dropped || o == nil
		return dead
	}))
	if table.entries = table.entries[:table.swept]; all {
		table.sweepAt = 2 * table.swept
	}
	return dropped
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
