package gohost

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/shim"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/thread"
)

// ErrNoThread means that there was no memory for a thread to make a call on.
var ErrNoThread = errors.New("unable to create a thread for the call")

// poolThread is a thread actor with no goroutine of its own. For each call it borrows one:
// the caller's, or its worker's if the call can be cancelled.
type poolThread struct {
	threadEntry
	t       *thread.Thread // nil until the first call; written under Host.mu
	booting bool           // its call is the one that boots the VM
	ready   bool           // it has a java.lang.Thread
	worker  *worker        // nil until a call is handed off

	stopwatch *thread.Stopwatch // nil until it is ready

	slot     semaphore // not nil while it is pinned or in a scope, and so takes one call at a time
	pinned   bool
	unpinned bool
	// interrupted says that the last call was cancelled with an interrupt.
	interrupted bool
}

// callSite is where the host's calls appear to come from. The thread that boots the VM sets it up.
type callSite struct {
	// caller is a method of the class path. Its frame lies at the bottom of each pool thread's
	// stack, for those of the JDK's methods that ask who is calling.
	caller        *model.Body
	loader        model.Root // of that class
	contextLoader int32      // the offset of the field
	threadLocals  [2]int32   // likewise
	count         atomic.Int64
}

// Run makes a call on the caller's goroutine.
func (p Permit) Run(ctx context.Context, work func(*thread.Thread) error) error {
	if t := p.resumed; t != nil {
		return p.h.resume(ctx, t, work)
	}
	defer p.finish(nil)
	return p.h.runCall(ctx, p.thread, nil, work)
}

// resume makes a call on top of a callback's frames.
func (h *Host) resume(ctx context.Context, t *thread.Thread, work func(*thread.Thread) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a callback has a goroutine of its own
	defer h.recoverThread(t, &err)
	t.AcquireAccess()
	scope, outer := t.OpenScope(), t.HostContext
	t.HostContext = ctx
	err = work(t)
	t.HostContext = outer
	t.CloseScope(scope)
	t.ReleaseAccess()
	return err
}

// recoverThread is deferred wherever a goroutine enters the VM. It catches the panic with which teardown
// unwinds a thread, and ends the VM for any other.
func (h *Host) recoverThread(t *thread.Thread, err *error) {
	if reason := recover(); reason != nil {
		*err = ErrEnded
		if reason != thread.ErrStopped { //nolint:errorlint // the panic's value is never wrapped
			h.vm.EndWithFault(reason, append(boot.JavaStack(t), debug.Stack()...))
		}
		t.Context.Access.Store(0)
	}
}

// runAs runs work as a pool thread, on the calling goroutine.
func (h *Host) runAs(pt *poolThread, work func(*thread.Thread) error) (err error) {
	t, bridge := pt.t, h.vm.Bridge
	runtime.LockOSThread() // C code sees one OS thread throughout
	pt.moveTo(gate.Self())
	pt.stopwatch.MoveTo(gate.Self())
	wasSet := debug.SetPanicOnFault(true)
	defer func() {
		debug.SetPanicOnFault(wasSet)
		bridge.LeaveOSThread()
		pt.stopwatch.MoveTo(0)
		pt.moveTo(0)
		runtime.UnlockOSThread()
	}()
	defer h.recoverThread(t, &err)
	t.AcquireAccess()
	bridge.EnterOSThread(t)
	return work(t)
}

// runCall makes one of the host's calls. It skips the work of a job that was cancelled before it began.
func (h *Host) runCall(ctx context.Context, pt *poolThread, j *job, work func(*thread.Thread) error) error {
	if pt.t == nil {
		t, err := h.vm.NewThread(h.vm.Options.StackSize)
		if err != nil {
			return ErrNoThread
		}
		h.mu.Lock()
		pt.t, pt.kind, h.threads[t] = t, pooled, &pt.threadEntry
		h.mu.Unlock()
	}
	return h.runAs(pt, func(t *thread.Thread) (err error) {
		scope := t.OpenScope()
		if !pt.ready {
			err = h.initThread(pt)
		}
		if err == nil && (pt.slot == nil || pt.interrupted) {
			h.resetThread(pt)
		}
		if err == nil && (j == nil || !j.abandoned.Load()) {
			pt.ctx, t.HostContext = ctx, ctx
			if j != nil {
				pt.call = &j.call
			}
			err = work(t)
			pt.ctx, pt.call, t.HostContext = nil, nil, nil
			if j != nil {
				t.EndStop()
			}
		}
		if pt.ready && pt.slot == nil {
			h.clearThreadLocals(t)
		}
		t.CloseScope(scope)
		t.ReleaseAccess()
		return err
	})
}

// resetThread clears the interrupt and the context loader that the last call may have left.
func (h *Host) resetThread(pt *poolThread) {
	object := pt.t.Object()
	*object.At(h.vm.Space.Known.ThreadInterrupted).U8() = 0
	pt.interrupted = false
	if pt.slot == nil {
		object.SetRef(h.callSite.contextLoader, h.callSite.loader.Get())
	}
}

// clearThreadLocals comes at the end of a call, so that an idle thread keeps no value alive.
// The JDK's own caches of native buffers are in another map, and stay.
func (h *Host) clearThreadLocals(t *thread.Thread) {
	for _, field := range h.callSite.threadLocals {
		if t.Object().Ref(field) != model.Null {
			t.Object().SetRef(field, model.Null)
		}
	}
}

// initThread gives a new pool thread its java.lang.Thread and its bottom frame.
func (h *Host) initThread(pt *poolThread) error {
	m, t := h.vm, pt.t
	if pt.booting {
		if err := h.bootOn(t); err != nil {
			m.EndAndStop(1, boot.InitError(m.GoError(t, err)))
		}
	} else if t.Carrier() != model.Null || m.CreateThreadObject(t, fmt.Sprint("troupe-", h.callSite.count.Add(1)), 0, false) != nil {
		t.Catch()
		return ErrNoThread
	}
	caller := h.callSite.caller
	t.Object().SetRef(h.callSite.contextLoader, h.callSite.loader.Get())
	fp, _ := t.PushCallIn(0) // the stack is empty
	t.SetTop(thread.Frame{Body: caller, FP: fp})
	pt.stopwatch, pt.ready = m.Threads.Live.Stopwatch(t), true
	return nil
}

func (h *Host) bootOn(t *thread.Thread) error {
	m := h.vm
	if err := m.Boot(t); err != nil {
		return err
	}
	if h.config.afterBoot != nil {
		h.config.afterBoot(m, t)
	}
	if err := m.StartTools(t); err != nil {
		return err
	}
	file := shim.Class{Name: "troupe/Host", Methods: []shim.Method{{Name: "call", Descriptor: "()V", Flags: classfile.AccStatic}}}
	class, err := m.Classes.Define(t, classloader.Definition{Loader: m.Classes.SystemLoader(), Bytes: file.Bytes()})
	if err == nil {
		err = m.Classes.Initialize(t, class)
	}
	if err == nil {
		offset := func(field string) int32 { return m.Space.Known.Thread.Field(field).Offset }
		h.callSite.loader, h.callSite.contextLoader = class.Loader().Object, offset("contextClassLoader")
		h.callSite.threadLocals = [...]int32{offset("threadLocals"), offset("inheritableThreadLocals")}
		h.callSite.caller, err = m.Engine.Prepare(class.Methods.At(0))
	}
	return err
}

// Caller returns the class that the host's calls come from.
func (h *Host) Caller() *model.Class { return h.callSite.caller.Method().Class() }

// endPoolThread ends a pool thread, on the goroutine that it last ran on.
func (h *Host) endPoolThread(pt *poolThread) {
	if pt.t != nil {
		_ = h.runAs(pt, func(t *thread.Thread) error { // only the VM's end can fail it, and that frees the thread too
			t.Context.FP, t.Context.PC = 0, 0
			h.vm.EndThread(t, nil)
			return nil
		})
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.poolThreads, pt)
	pt.worker.stop()
	if pt.slot != nil {
		<-pt.slot
	}
}

// interrupt interrupts the thread of an abandoned job. It needs a thread of its own, since Thread.interrupt runs Java code to close channels.
func (h *Host) interrupt(pt *poolThread, j *job) {
	_ = h.RunUnbounded(context.Background(), func(t *thread.Thread) error { // there is nobody to tell
		var target model.Ref
		h.mu.Lock()
		if !j.finished && pt.t != nil {
			target = pt.t.Carrier()
		}
		h.mu.Unlock()
		if target != model.Null {
			_, _ = h.vm.Engine.CallVirtual(t, h.vm.Space.Known.Thread.Method("interrupt", "()V"), target.Value())
			t.Catch()
		}
		return nil
	})
	close(j.interrupted)
}
