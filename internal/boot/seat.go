package boot

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/shim"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// ErrNoThread means that there was no memory for a thread to make a call on.
var ErrNoThread = errors.New("unable to create a thread for the call")

// seat is a thread actor with no goroutine of its own. For each call it borrows one:
// the caller's, or its worker if the caller must stay free to give up.
type seat struct {
	occupant
	t       *thread.Thread // nil until the first call; written under Embedded.mu
	booting bool           // its call is the one that boots the VM
	ready   bool           // it has a java.lang.Thread
	worker  *worker        // nil until a call is handed off

	stopwatch *thread.Stopwatch // nil until it is ready

	place    places // of a pinned thread, which takes one call at a time
	unpinned bool
	// interrupted says that the last call was cancelled with an interrupt.
	interrupted bool
}

// occupant is what the rest of the VM knows of a thread's whereabouts.
type occupant struct {
	origin threadOrigin
	ctx    context.Context // of the host's call, if it is making one
	call   *Call           // not nil if that has been handed off

	mu      sync.Mutex // keeps the pthread alive while it is signalled
	pthread mem.Addr   // 0 unless it is on one
}

type threadOrigin uint8

const (
	fromC threadOrigin = iota
	fromJava
	fromHost
)

func (o *occupant) moveTo(pthread mem.Addr) {
	o.mu.Lock()
	o.pthread = pthread
	o.mu.Unlock()
}

// seating is what every seat needs. The first sets it up.
type seating struct {
	// caller is a method of the class path. Its frame lies at the bottom of each seat's
	// stack, for those of the JDK's methods that ask who is calling.
	caller        *model.Body
	contextLoader int32    // the offset of the field
	threadLocals  [2]int32 // likewise
	count         atomic.Int64
}

// Run makes a call on the caller's goroutine.
func (turn Turn) Run(ctx context.Context, work func(*thread.Thread) error) error {
	if t := turn.resumed; t != nil {
		return turn.e.resume(t, work)
	}
	defer turn.finish(nil)
	return turn.e.lend(ctx, turn.seat, nil, work)
}

// resume makes a call on top of a callback's frames.
func (e *Embedded) resume(t *thread.Thread, work func(*thread.Thread) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a callback has a goroutine of its own
	defer e.recoverThread(t, &err)
	t.AcquireAccess()
	scope := t.OpenScope()
	err = work(t)
	t.CloseScope(scope)
	t.ReleaseAccess()
	return err
}

// recoverThread is deferred wherever the host's code calls the VM's.
func (e *Embedded) recoverThread(t *thread.Thread, err *error) {
	if reason := recover(); reason != nil {
		if *err = ErrEnded; reason != thread.ErrStopped { //nolint:errorlint // the panic's value is never wrapped
			e.vm.fail(reason, append(javaStack(t), debug.Stack()...))
		}
		t.Context.Access.Store(0)
	}
}

// occupy runs work as a seat's thread, on the calling goroutine.
func (e *Embedded) occupy(s *seat, work func(*thread.Thread) error) (err error) {
	t, bridge := s.t, e.vm.bridge
	runtime.LockOSThread() // C code sees one OS thread throughout
	s.moveTo(gate.Self())
	s.stopwatch.MoveTo(gate.Self())
	panicked := debug.SetPanicOnFault(true)
	defer func() {
		debug.SetPanicOnFault(panicked)
		bridge.Vacate()
		s.stopwatch.MoveTo(0)
		s.moveTo(0)
		runtime.UnlockOSThread()
	}()
	defer e.recoverThread(t, &err)
	t.AcquireAccess()
	bridge.Occupy(t)
	return work(t)
}

// lend makes one of the host's calls. It skips that of a job that was given up before it began.
func (e *Embedded) lend(ctx context.Context, s *seat, j *job, work func(*thread.Thread) error) error {
	if s.t == nil {
		t, err := e.vm.newThread(e.vm.Options.StackSize)
		if err != nil {
			return ErrNoThread
		}
		e.mu.Lock()
		s.t, s.origin, e.occupants[t] = t, fromHost, &s.occupant
		e.mu.Unlock()
	}
	return e.occupy(s, func(t *thread.Thread) (err error) {
		scope := t.OpenScope()
		if !s.ready {
			err = e.furnish(s)
		}
		if err == nil && (s.place == nil || s.interrupted) {
			e.refresh(s)
		}
		if err == nil && (j == nil || !j.abandoned.Load()) {
			s.ctx = ctx
			if j != nil {
				s.call = j.call
			}
			err = work(t)
			s.ctx, s.call = nil, nil
		}
		if s.ready && s.place == nil {
			e.clearThreadLocals(t)
		}
		t.CloseScope(scope)
		t.ReleaseAccess()
		return err
	})
}

// refresh undoes what the last call may have left for the next.
func (e *Embedded) refresh(s *seat) {
	object := s.t.Object()
	*object.At(e.vm.Space.Known.ThreadInterrupted).U8() = 0
	if s.interrupted = false; s.place == nil {
		object.SetRef(e.seating.contextLoader, e.seating.caller.Method.Class.Loader.Object.Get())
	}
}

// clearThreadLocals comes at the end of a call, so that an idle thread keeps no value alive.
// The JDK's own caches of native buffers are in another map, and stay.
func (e *Embedded) clearThreadLocals(t *thread.Thread) {
	for _, field := range e.seating.threadLocals {
		if t.Object().Ref(field) != model.Null {
			t.Object().SetRef(field, model.Null)
		}
	}
}

// furnish gives a new seat its java.lang.Thread and its bottom frame.
func (e *Embedded) furnish(s *seat) error {
	m, t := e.vm, s.t
	if s.booting {
		if err := e.bootOn(t); err != nil {
			m.finish(1, bootFailure(m.describe(t, err)))
		}
	} else if t.Carrier() != model.Null || m.CreateThreadObject(t, fmt.Sprint("troupe-", e.seating.count.Add(1)), 0, false) != nil {
		t.Catch()
		return ErrNoThread
	}
	caller := e.seating.caller
	t.Object().SetRef(e.seating.contextLoader, caller.Method.Class.Loader.Object.Get())
	fp, _ := t.PushCallIn(0) // the stack is empty
	t.SetTop(thread.Frame{Body: caller, FP: fp})
	s.stopwatch, s.ready = m.Threads.Live.Stopwatch(t), true
	return nil
}

func (e *Embedded) bootOn(t *thread.Thread) error {
	m := e.vm
	if err := m.boot(t); err != nil {
		return err
	}
	if e.config.instead != nil {
		e.config.instead(m, t)
	}
	if err := m.openToTools(t); err != nil {
		return err
	}
	file := shim.Class{Name: "troupe/Host", Methods: []shim.Method{{Name: "call", Descriptor: "()V", Flags: classfile.AccStatic}}}
	class, err := m.Classes.Define(t, classloader.Definition{Loader: m.Classes.SystemLoader(), Bytes: file.Bytes()})
	if err == nil {
		err = m.Classes.Initialize(t, class)
	}
	if err == nil {
		offset := func(field string) int32 { return m.Space.Known.Thread.Field(field).Offset }
		e.seating.contextLoader = offset("contextClassLoader")
		e.seating.threadLocals = [...]int32{offset("threadLocals"), offset("inheritableThreadLocals")}
		e.seating.caller, err = m.Engine.Prepare(class.Methods[0])
	}
	return err
}

// Caller returns the class that the host's calls come from.
func (e *Embedded) Caller() *model.Class { return e.seating.caller.Method.Class }

// dismiss ends a seat's thread, on the goroutine that it last ran on.
func (e *Embedded) dismiss(s *seat) {
	if s.t != nil {
		_ = e.occupy(s, func(t *thread.Thread) error { // only the VM's end can fail it, and that frees the thread too
			t.Context.FP, t.Context.PC = 0, 0
			e.vm.exitThread(t)
			e.vm.bridge.ThreadEnding(t)
			e.vm.retire(t)
			return nil
		})
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.seats, s)
	if s.worker.stop(); s.place != nil {
		<-s.place
	}
}

// interrupt has another thread interrupt an abandoned job's, as that runs Java code which closes channels.
func (e *Embedded) interrupt(s *seat, j *job) {
	_ = e.urgently(context.Background(), func(t *thread.Thread) error { // there is nobody to tell
		var target model.Ref
		e.mu.Lock()
		if !j.finished && s.t != nil {
			target = s.t.Carrier()
		}
		e.mu.Unlock()
		if target != model.Null {
			_, _ = e.vm.Engine.CallVirtual(t, e.vm.Space.Known.Thread.Method("interrupt", "()V"), target.Value())
			t.Catch()
		}
		return nil
	})
	close(j.interrupted)
}
