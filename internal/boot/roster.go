package boot

import (
	"runtime"
	"runtime/debug"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/thread"
)

// This file keeps track of the threads that are not seats. Under the launcher,
// where the Embedded is nil, there is no need to.

// admitPlatformThread counts a thread that Java code is about to start. A VM may take
// half of what the others have left, so that one that runs wild leaves room for them.
func (e *Embedded) admitPlatformThread(inAllVMs int64) bool {
	if e == nil {
		return true
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if inAllVMs > fewThreads && int64(e.platform) >= min(e.maxThreads, threadLimit())-inAllVMs {
		return false
	}
	e.platform++
	return true
}

// forgetPlatformThread undoes admitPlatformThread.
func (e *Embedded) forgetPlatformThread() {
	if e != nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.platform--
	}
}

// register counts a platform thread in, on behalf of one that is inside the VM. The new thread must leave.
func (e *Embedded) register(t *thread.Thread) *occupant {
	if e == nil {
		return nil
	}
	o := &occupant{origin: fromJava}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.occupants[t] = o
	e.inside++
	return o
}

// runOwn is machine.onOwnThread for a thread that can be stopped.
func (e *Embedded) runOwn(t *thread.Thread, o *occupant, body func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	o.moveTo(gate.Self())
	defer o.moveTo(0)
	defer e.vm.bridge.Vacate()
	var stopped error
	defer e.recoverThread(t, &stopped)
	debug.SetPanicOnFault(true)
	t.AcquireAccess()
	e.vm.bridge.ThreadStarted(t)
	body()
}

// enter makes a thread for a goroutine from outside, which must leave unless there is an error.
func (e *Embedded) enter(stackSize int64, o *occupant) (*thread.Thread, error) {
	e.mu.Lock()
	if e.over {
		e.mu.Unlock()
		return nil, thread.ErrStopped
	}
	e.inside++
	e.mu.Unlock()
	t, err := e.vm.newThread(stackSize)
	e.mu.Lock()
	defer e.mu.Unlock()
	if err != nil {
		e.countOut()
		return nil, err
	}
	e.occupants[t] = o
	return t, nil
}

func (e *Embedded) leave() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.countOut()
}

// countOut needs mu. The last goroutine to leave a VM that has ended wakes its teardown.
func (e *Embedded) countOut() {
	if e.inside--; e.inside == 0 && e.over {
		e.emptied.tryTake()
	}
}

// attach makes a thread for the OS thread that C has called in on. Teardown does not
// wait for it, since it is C's to end.
func (e *Embedded) attach() (*thread.Thread, error) {
	t, err := e.enter(e.vm.Options.StackSize, &occupant{origin: fromC, pthread: gate.Self()})
	if err == nil {
		e.leave()
	}
	return t, err
}

// strikeOff forgets a thread that is about to be freed.
func (e *Embedded) strikeOff(t *thread.Thread) {
	if e != nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.occupants, t)
	}
}
