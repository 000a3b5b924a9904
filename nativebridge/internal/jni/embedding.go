package jni

import (
	"sync"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/nativebridge/internal/library"
	"github.com/troupe-vm/troupe/thread"
)

// Libraries returns the VM's native libraries.
func (b *Bridge) Libraries() *library.Set { return b.libraries }

// EnterOSThread is ThreadStarted for a pool thread, which may run each call on a different OS thread.
func (b *Bridge) EnterOSThread(t *thread.Thread) {
	if t.Env == 0 {
		b.envOf(t)
		return
	}
	n := &t.Context.Native
	n.CallInLimit, n.CallInRange, n.NativeLimit, n.DowncallLimit = unmeasured, 0, 0, 0
	b.key.set(t.Env)
}

// LeaveOSThread leaves the calling OS thread with no JNIEnv. It does not touch the thread that was on it, which may have been freed.
func (b *Bridge) LeaveOSThread() { b.key.set(0) }

// OnOwnThread reports whether the VM, and not C, has put a thread on the calling OS thread.
func (b *Bridge) OnOwnThread() bool {
	e := b.Current()
	return e != nil && e.kind == started
}

// End refuses threads that would attach, and lets those that are attached end without detaching.
func (b *Bridge) End() {
	b.exiting.Store(true)
	b.libraries.Disown()
}

// releaseTables frees the JavaVM, unless a library that outlives the VM may have kept its address.
func (b *Bridge) releaseTables() {
	if b.libraries == nil || !b.libraries.HasRunForeign() {
		gate.Free(mem.Of(b.tables))
	} else if refusals, err := endedJavaVM(); err == nil {
		for slot := destroyJavaVM; slot < invocationSlots; slot++ {
			b.tables.invocation[slot] = refusals.Entry(slot)
		}
	}
}

// endedJavaVM is the JavaVM table of every VM that has been closed. Its functions only return errors.
var endedJavaVM = sync.OnceValues(func() (*gate.Table, error) {
	return gate.NewTable(invocationSlots, func(slot int, f *gate.Frame) {
		status := int32(statusError)
		if slot == getEnv {
			*mem.At[mem.Addr](mem.Addr(f.Arg(1))), status = 0, statusDetached
		}
		f.Return(uint64(status))
	}, func(any, []byte) {})
})
