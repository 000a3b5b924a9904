// Package events lets one part of a VM tell any number of others that something has happened.
//
// An event has a [Topic], which is a field of the part that publishes it. The comment on
// that field says what its listeners may do. These are all of them:
//
//	topic                            is published when
//	model.Space.Unloading            classes are about to be unloaded
//	thread.Group.Started, Running,   a platform thread passes a stage of its life
//	    Exiting, Terminated, Ended
//	supervisor.System.Resumed        a stop of the world has ended
//	gc.Heap.Collecting, Collected    a pause begins, and ends
//	gc.Heap.FullStarting, FullEnded  a full collection begins, and ends
//	gc.Heap.CycleEnded               a concurrent cycle has ended
//	classloader.Registry.Defined     a class has been defined
//	classloader.Registry.Restored    a snapshot has brought its classes
//	redefine.Redefiner.Replaced      a class has been redefined
//	redefine.Redefiner.Swept         old versions of redefined classes have been released
//	interp.Engine.OutOfMemory        the heap or the metadata has run out
//	jit.Compiler.Installed, Freed    compiled code comes, and goes
//	jit.Compiler.Deoptimized         compiled code is discarded
//	vm.VM.BufferExposed              C code learns the address of a direct buffer
//
// Listeners are called directly, on the publisher's goroutine, so they inherit its state:
// VM access, a stopped world, any locks. An event has no result. A part that needs a decision
// from another, as the class loader does from agents, declares an interface instead.
package events

import (
	"slices"
	"sync/atomic"
)

// Topic is the listeners to events of type E. The zero value has none, and is ready for use.
// Its methods are safe from any goroutine, and from a listener.
type Topic[E any] struct {
	listeners atomic.Pointer[[]func(E)] // replaced, never changed; nil if there are none
}

// Listen adds a listener, which is called after those that are there already. It stays
// for the life of the VM, and does not hear an event that is being published just now.
func (t *Topic[E]) Listen(listener func(E)) {
	t.update(func(others []func(E)) []func(E) { return append(slices.Clip(others), listener) })
}

// ListenFirst is Listen for a listener that must be called before those that are there already.
func (t *Topic[E]) ListenFirst(listener func(E)) {
	t.update(func(others []func(E)) []func(E) { return append([]func(E){listener}, others...) })
}

func (t *Topic[E]) update(change func([]func(E)) []func(E)) {
	for {
		var others []func(E)
		old := t.listeners.Load()
		if old != nil {
			others = *old
		}
		if t.listeners.CompareAndSwap(old, new(change(others))) {
			return
		}
	}
}

// HasListeners lets a publisher skip the work of describing an event that nobody would hear.
func (t *Topic[E]) HasListeners() bool { return t.listeners.Load() != nil }

// Publish calls each listener in turn. With none, it costs one load.
func (t *Topic[E]) Publish(event E) {
	if listeners := t.listeners.Load(); listeners != nil {
		for _, listener := range *listeners {
			listener(event)
		}
	}
}
