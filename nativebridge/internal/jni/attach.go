package jni

import (
	"runtime/debug"
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// The slots of the JavaVM table.
const (
	destroyJavaVM = iota + 3
	attachCurrentThread
	detachCurrentThread
	getEnv
	attachCurrentThreadAsDaemon
)

// The versions of JNI.
const (
	version1_1    = 0x00010001
	latestVersion = 0x00180000
)

func isSupported(version int32) bool {
	switch version {
	case version1_1, 0x00010002, 0x00010004, 0x00010006, 0x00010008,
		0x00090000, 0x000a0000, 0x00130000, 0x00140000, 0x00150000, latestVersion:
		return true
	}
	return false
}

func (e *Env) getVersion(arguments) (model.Value, error) { return latestVersion, nil }

func (e *Env) getJavaVM(args arguments) (model.Value, error) {
	*mem.At[mem.Addr](args.addr(1)) = e.b.JavaVM()
	return statusOK, nil
}

// attachArguments is JavaVMAttachArgs.
type attachArguments struct {
	version int32
	name    mem.Addr
	group   model.Handle
}

func (b *Bridge) serveInvocation(slot int, f *gate.Frame) int32 {
	e, args := b.Current(), arguments{f}
	switch slot {
	case destroyJavaVM:
		return b.destroy(e)
	case detachCurrentThread:
		return b.detachCurrent(e)
	}
	result := mem.At[mem.Addr](args.addr(1))
	*result = 0
	switch {
	case slot == getEnv && e == nil:
		return statusDetached
	case slot == getEnv && isToolVersion(args.int(2)):
		return e.getToolEnv(f, args.int(2), result)
	case slot == getEnv && !isSupported(args.int(2)):
		return statusBadVersion
	case e == nil && b.exiting.Load():
		return statusError
	case e == nil:
		var wanted attachArguments
		if given := args.addr(2); given != 0 && isSupported(mem.At[attachArguments](given).version) {
			wanted = *mem.At[attachArguments](given)
		}
		var err error
		if e, err = b.attach(attachedByJNI, wanted, slot == attachCurrentThreadAsDaemon); err != nil {
			return statusError
		}
		e.JavaSP = layout.InC
		e.t.ReleaseAccess()
	}
	*result = e.t.Env
	return statusOK
}

// attach makes the calling OS thread a Java thread, and returns with VM access.
func (b *Bridge) attach(how threadKind, wanted attachArguments, daemon bool) (*Env, error) {
	t, err := b.vm.Life.Attach()
	if err != nil {
		return nil, err
	}
	debug.SetPanicOnFault(true) // as on the VM's own threads
	e := b.envOf(t)
	e.kind = how
	if b.vm.Observer != nil {
		b.vm.Observer.Attached(t)
	}
	if err := b.vm.Life.CreateThreadObject(t, wanted.name.CString(), wanted.group, daemon); err != nil {
		t.Catch()
		e.detach()
		return nil, err
	}
	return e, nil
}

func (b *Bridge) detachCurrent(e *Env) int32 {
	b.detaching.Add(1)
	defer b.detaching.Add(-1)
	switch {
	case e == nil && b.exiting.Load():
		return statusError // an exit handler has no VM to leave
	case e == nil || b.exiting.Load():
		return statusOK
	case e.kind == started || e.t.Context.FP != 0:
		return statusError
	}
	e.t.AcquireAccess()
	e.detach()
	return statusOK
}

// ReturnToCreator makes the thread that has booted the VM in JNI_CreateJavaVM an attached one
// that is in C, and returns its JNIEnv. DestroyJavaVM will call destroy, which must not wait.
func (b *Bridge) ReturnToCreator(t *thread.Thread, destroy func()) mem.Addr {
	b.beginDestroy = destroy
	e := b.envOf(t)
	e.kind, e.JavaSP = attachedByJNI, layout.InC
	e.t.ReleaseAccess()
	return t.Env
}

// destroy is DestroyJavaVM. The Host does all that it asks for, and the launcher does so unasked
// once main has returned. So the caller need only stop keeping the VM alive, and wait.
func (b *Bridge) destroy(e *Env) int32 {
	ending := b.vm.Life.Ending()
	if b.beginDestroy != nil && b.exiting.Load() {
		return statusError // a C program has destroyed the VM already, or is in an exit handler
	}
	if ending == nil || b.detachCurrent(e) != statusOK {
		return statusError
	}
	if b.beginDestroy != nil {
		b.beginDestroy()
	}
	<-ending
	return statusOK
}

// PrepareHalt comes before t stops the world for the last time. Threads that end later do not
// detach, and those that have begun get a moment to finish, so that an exit handler
// can join any of them. The moment is short, as a detach can wait for a monitor.
func (b *Bridge) PrepareHalt(t *thread.Thread) {
	const timeout, interval = time.Second, 100 * time.Microsecond
	if b.vm.Observer != nil {
		b.vm.Observer.Halting(t)
	}
	b.exiting.Store(true)
	if b.detaching.Load() == 0 {
		return
	}
	t.Blocking(func() {
		for start := time.Now(); b.detaching.Load() > 0 && time.Since(start) < timeout; {
			time.Sleep(interval)
		}
	})
}

// detach ends an attached thread, which holds VM access.
func (e *Env) detach() {
	id := e.Env
	e.JavaSP = layout.NotInC
	e.releaseMonitors()
	e.spareGlobals.shared, e.SpareGlobals = new(e.SpareGlobals), layout.HandleList{} // the context ends first
	e.b.vm.Life.Detach(e.t)
	e.b.forget(e.t, id)
}

// threadExits is the destructor of the thread's key. Libraries detach, and call
// Java, in destructors of their own, so a thread that attached through JNI is detached only in the second round.
func (b *Bridge) threadExits(e *Env) {
	if b.exiting.Load() {
		return
	}
	b.key.set(e.t.Env)
	if e.kind == attachedByJNI && !e.detachDeferred {
		e.detachDeferred = true
	} else if b.detachCurrent(e) != statusOK {
		b.key.set(0)
	}
}
