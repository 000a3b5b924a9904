package launcher

// A C program that calls JNI_CreateJavaVM shares its process with the VM almost as the java command
// does, which is such a program. System.exit ends the process, and nothing is ever freed. So cHost
// is the launcher's host, but for three things:
//
//   - The main thread is the caller's. It leaves JNI_CreateJavaVM as an attached thread.
//   - The VM does not end when that thread does, but when DestroyJavaVM asks it to.
//   - The process goes on after DestroyJavaVM, and after a boot that fails.
//
// A VM ends by stopping the world for good, and the thread that does so never returns. In those
// two cases it is a thread of the VM's own, which the caller waits for.

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/signals"
	"github.com/troupe-vm/troupe/internal/service/crash"
	"github.com/troupe-vm/troupe/thread"
)

// cHost is the boot.Host of a VM in a C program.
type cHost struct {
	host
	library *Library
	hooks   hooks

	ending   sync.Once
	survive  atomic.Bool   // the VM is ending, and the process is not
	survived chan struct{} // closed once it has
}

func (l *Library) newHost(hooks hooks) *cHost {
	h := &cHost{library: l, hooks: hooks, survived: make(chan struct{})}
	h.stdout, h.stderr = l.streams(hooks.vfprintf)
	return h
}

func (h *cHost) refuse(status int32, cause error) int32 {
	if !errors.Is(cause, boot.ErrReported) {
		printError(h.stderr, cause)
	}
	return status
}

// create boots a VM on the calling thread. Until the boot begins, a failure leaves the host free to try again.
func (h *cHost) create(o *options.Options) (javaVM, env mem.Addr, err error) {
	tuneGo(o)
	defer func() {
		if err != nil {
			signals.ReturnToHost()
		}
	}()
	if err := h.shareSignals(o); err != nil {
		return 0, 0, err
	}
	err = h.assemble(o, h, func(request []byte, _ bool) error { return h.library.program().delegate(request, false) }) // the host outlives its VM
	h.library.spent = h.vm != nil
	if err != nil {
		return 0, 0, err
	}
	t, err := h.Attach()
	if err != nil {
		return 0, 0, err
	}
	go h.dispatchSignals()
	go h.awaitEnd()
	h.run(t, func() {
		h.publish(h.vm.Bridge.JavaVM()) // for the libraries that agents load
		if err = h.boot(t); err != nil {
			t.ReleaseAccess()
		} else {
			env = h.vm.Bridge.ReturnToCreator(t, h.destroy)
		}
	})
	h.vm.RequestSnapshotNow() // the host may exit without a word to the VM
	if err != nil {
		h.vm.Bridge.LeaveOSThread()
		h.endOnOwnThread(func(t *thread.Thread) {
			h.survive.Store(true)
			h.vm.Halt(t, 1)
		})
		<-h.survived
	}
	return h.vm.Bridge.JavaVM(), env, err
}

func (h *cHost) shareSignals(o *options.Options) error {
	err := errors.Join(signals.ShareWithHost(h.library.HostActions, isProfiled(o)), takeQuit(o))
	// Under the JDK's launcher all of the process is Java's, so an abort gets a report as it does under ours.
	if launcher, _ := o.Property("sun.java.launcher"); launcher == "SUN_STANDARD" {
		err = errors.Join(err, signals.OwnAborts())
	}
	crash.SetAbortHook(h.hooks.abort)
	// A fault that the host has a handler for is no crash.
	return errors.Join(err, signals.SparingHost(crash.Catch))
}

func (h *cHost) publish(javaVM mem.Addr) { mem.Of(h.library.Created).Atomic64().Store(uint64(javaVM)) }

// destroy begins what DestroyJavaVM waits for.
func (h *cHost) destroy() {
	h.endOnOwnThread(func(t *thread.Thread) {
		h.shutDown(t)
		h.survive.Store(true)
		h.vm.Exit(t, 0)
	})
}

// Ending implements boot.Host.
func (h *cHost) Ending() <-chan struct{} { return h.survived }

// endOnOwnThread has a new thread call end, unless one already does.
func (h *cHost) endOnOwnThread(end func(t *thread.Thread)) {
	h.ending.Do(func() {
		run := func() {
			t, err := h.Attach()
			if err != nil {
				h.vm.End(1, err)
				return
			}
			h.run(t, func() { end(t) })
		}
		if gate.StartThread(thread.StackBytes(h.vm.Options.StackSize), run) != nil {
			go run() // a process that has run out of threads must still be able to end
		}
	})
}

// awaitEnd ends the process with the VM, unless the host has asked for the VM's end.
func (h *cHost) awaitEnd() {
	status, failure := h.finish()
	if failure != nil {
		printError(h.stderr, failure)
		status = 1
	}
	switch {
	case h.survive.Load():
		h.publish(0)
		signals.ReturnToHost()
		close(h.survived)
		return
	case failure != nil || h.vm.Bridge.Misused():
		h.callAbortHook()
	case h.hooks.exit != 0:
		h.vm.Bridge.ExitThrough(h.hooks.exit, status) // which may return
	}
	h.vm.Bridge.Exit(status)
}

// Abort implements boot.Host.
func (h *cHost) Abort(status int) {
	h.callAbortHook()
	h.host.Abort(status)
}

func (h *cHost) callAbortHook() {
	if h.hooks.abort != 0 {
		gate.Call(h.hooks.abort)
	}
}
