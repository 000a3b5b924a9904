package jni

import (
	"errors"
	"fmt"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/thread"
)

// How native code's misuse of an upcall stub is reported. The status is that of C's abort.
const (
	MisusePrefix = "FATAL ERROR in upcall: "
	MisuseStatus = 134
)

// ThreadKey is the pthread key whose value is the calling thread's JNIEnv*, if it is attached.
func (b *Bridge) ThreadKey() uint32 { return b.key.id }

// Upcall runs call, with VM access, for C code whose stack has reached sp. A thread
// that is not attached becomes a daemon until it exits. In C's exit handlers, where
// Java has ended, call does not run.
func (b *Bridge) Upcall(sp mem.Addr, call func(t *thread.Thread)) {
	e := b.Current()
	if e == nil {
		if e = b.attachForUpcall(sp); e == nil {
			return
		}
	} else {
		e.t.AcquireAccess()
	}
	if e.JavaSP == layout.InCriticalC {
		b.Misuse(e.t, "wrong thread state for upcall: native code made an upcall inside a critical downcall")
	}
	e.measureStack()
	if uint64(sp) < e.CallInLimit {
		b.Misuse(e.t, tooLittleStack(sp, mem.Addr(e.CallInLimit)-leastForCallIn))
	}
	outerSP, javaSP := e.systemSP, e.findJavaSP()
	e.systemSP, e.JavaSP = sp, layout.NotInC
	call(e.t)
	e.systemSP, e.JavaSP = outerSP, javaSP
	e.t.ReleaseAccess()
}

// findJavaSP returns the free end of the Java stack, so that generated code can make the thread's later calls into Java.
func (e *Env) findJavaSP() uint64 {
	if e.JavaSP > layout.InC || e.JavaSP == layout.InCriticalC {
		return e.JavaSP
	}
	if fp, ok := e.t.PushCallIn(0); ok {
		return uint64(fp + layout.SlotSize + layout.CallInSize)
	}
	return layout.InC
}

func tooLittleStack(sp, bottom mem.Addr) string {
	return fmt.Sprintf("a native thread has too little stack: %d bytes are left, and a call into Java needs %d", sp-bottom, leastForCallIn)
}

// attachForUpcall returns with VM access, or returns nil in an exit handler or a VM that has ended.
func (b *Bridge) attachForUpcall(sp mem.Addr) *Env {
	if exiter := b.exiter.Load(); exiter != 0 && int(exiter) == proc.ThreadID() {
		return nil
	}
	stack := systemStack()
	if sp-stack.Start < leastForCallIn {
		b.abort(MisusePrefix + tooLittleStack(sp, stack.Start))
		return nil
	}
	e, err := b.attach(attachedByUpcall, attachArguments{}, true)
	if errors.Is(err, thread.ErrStopped) {
		return nil
	} else if err != nil {
		b.abort(MisusePrefix + "a native thread cannot be attached, as there is no memory for its Java thread")
		return nil
	}
	e.setLimits(stack)
	return e
}

// Misuse reports a mistake in native code, with the Java stack, and ends the VM.
func (b *Bridge) Misuse(t *thread.Thread, mistake string) {
	fmt.Fprint(b.vm.Stderr, MisusePrefix+mistake+"\n"+stackTrace(t))
	b.haltForMisuse(t)
}

func (b *Bridge) haltForMisuse(t *thread.Thread) {
	b.misused.Store(true)
	b.vm.Life.Halt(t, MisuseStatus)
}

// Misused reports whether a fatal error in native code, or FatalError, is what ends the VM.
func (b *Bridge) Misused() bool { return b.misused.Load() }

// abort is Misuse for a thread that is not the VM's, and so cannot halt it.
func (b *Bridge) abort(message string) {
	fmt.Fprintln(b.vm.Stderr, message)
	b.vm.Life.Abort(MisuseStatus)
}
