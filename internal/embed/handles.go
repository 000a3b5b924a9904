package embed

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/troupe-vm/troupe/internal/embed/api"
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
	object weak.Pointer[api.Handle]
	root   model.Handle
}

// newObject is newHandle as a *troupe.Object, which belongs to the scope of t's call.
func (b *backend) newObject(t *thread.Thread, object model.Ref) (any, error) {
	h, err := b.newHandle(object)
	if s := b.scopeOf(t); s != nil && h != nil {
		s.AddHandle(h, b.peerID(object))
	}
	return b.public.Object(h), err
}

// newHandle returns a handle for the host, or nil for null. It is not a safepoint.
func (b *backend) newHandle(object model.Ref) (*api.Handle, error) {
	if object == model.Null {
		return nil, nil
	}
	root, err := b.Space.Globals.New(object)
	if err != nil {
		return nil, err
	}
	o, table := api.NewHandle(b.owner, b.info(b.Space.ClassOf(object)).supertypes, uintptr(root)), &b.handles
	entry := handleEntry{weak.Make(o), root}
	table.mu.Lock()
	defer table.mu.Unlock()
	table.entries = append(table.entries, entry)
	if len(table.entries) > max(table.sweepAt, leastSweep) {
		table.full.Store(true)
	}
	return o, nil
}

// hold returns a local handle for one of the host's.
func (b *backend) hold(t *thread.Thread, o *api.Handle) (model.Handle, error) {
	switch {
	case o == nil:
		return 0, nil
	case o.VM() != b.owner:
		return 0, errors.New("the object belongs to another VM")
	case o.Released():
		return 0, errors.New("the object has been released")
	}
	return t.Hold(model.Handle(o.Root()).Get()), nil
}

// trimHandles bounds the table in a program that allocates too little in Java to cause a collection.
func (b *backend) trimHandles(t *thread.Thread) {
	if b.handles.full.Load() && b.handles.full.Swap(false) {
		t.StopTheWorld(func() { b.sweepHandles(true) })
	}
}

// Collecting implements gohost.Handles. It deletes the roots of handles that the host has released or dropped.
func (b *backend) Collecting(full, lastResort bool) {
	if pacer := &b.handles.pacer; (lastResort || pacer.isDue(full)) && b.handles.anyUnreleased() {
		runtime.GC()
		pacer.searched(b.sweepHandles(true))
	} else {
		b.sweepHandles(full)
	}
	b.peers.sweep(&b.Space.Weak, full)
}

// Collected implements gohost.Handles.
func (b *backend) Collected(full bool, before, after int64) {
	b.handles.pacer.collected(full, before, after)
}

// FindDropped implements gohost.Handles.
func (b *backend) FindDropped() {
	if b.handles.anyUnreleased() {
		runtime.GC()
	}
}

func (table *handleTable) anyUnreleased() bool {
	table.mu.Lock()
	defer table.mu.Unlock()
	return slices.ContainsFunc(table.entries, func(entry handleEntry) bool {
		o := entry.object.Value()
		return o == nil || !o.Released()
	})
}

// sweepHandles needs the world stopped. Unless all, it looks only at the entries that are new.
// It reports whether Go has collected any handle.
func (b *backend) sweepHandles(all bool) (dropped bool) {
	table := &b.handles
	table.mu.Lock()
	defer table.mu.Unlock()
	if all {
		table.swept = 0
	}
	table.swept += len(slices.DeleteFunc(table.entries[table.swept:], func(entry handleEntry) bool {
		o := entry.object.Value()
		dead := o == nil || o.Released()
		if dead {
			b.Space.Globals.Delete(entry.root)
		}
		dropped = dropped || o == nil
		return dead
	}))
	table.entries = table.entries[:table.swept]
	if all {
		table.sweepAt = 2 * table.swept
	}
	return dropped
}
