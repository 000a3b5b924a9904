package ffm

import (
	"unsafe"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/platform/linux"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/internal/platform/signals"
	"github.com/troupe-vm/troupe/nativebridge/internal/jni"
)

// The code that this file generates runs in signal handlers, so it makes only system calls.

const (
	ringHead   = int32(unsafe.Offsetof(deferredRing{}.head))
	ringTail   = int32(unsafe.Offsetof(deferredRing{}.tail))
	ringEvents = int32(unsafe.Offsetof(deferredRing{}.events))
	ringSlots  = int32(unsafe.Offsetof(deferredRing{}.slots))

	callContext = int32(unsafe.Offsetof(deferredCall{}.context))
	callHasInfo = int32(unsafe.Offsetof(deferredCall{}.hasInfo))
	callReady   = int32(unsafe.Offsetof(deferredCall{}.ready))
	callSize    = int32(unsafe.Sizeof(deferredCall{}))
)

func (w upcallWriter) syscall(number Imm) {
	w.Mov(S32, RAX, number)
	w.Bytes(0x0f, 0x05)
}

// ifSignalReturn jumps to handler if the stub itself is the signal's handler. It then
// returns to the C library's "mov rax, SYS_rt_sigreturn; syscall".
func (w upcallWriter) ifSignalReturn(handler Label) {
	w.Mov(S64, RAX, At(RSP, frameEnd-8))
	w.Mov(S64, R10, Imm64(0x0f<<56|linux.SysSigreturn<<24|0xc0c748))
	w.Cmp(S64, R10, At(RAX, 0))
	w.Jcc(Equal, handler)
}

// ifOnSignalStack jumps to handler if the kernel says that the thread runs on its signal stack.
func (w upcallWriter) ifOnSignalStack(handler Label) {
	const description, flags, onStack = -24, -16, 1 // a stack_t, in the red zone
	w.Xor(S32, RDI, RDI)
	w.Lea(S64, RSI, At(RSP, description))
	w.syscall(linux.SysSigaltstack)
	w.Test(S32, At(RSP, flags), Imm(onStack))
	w.Jcc(NotZero, handler)
}

// deferOrDiagnose is for a stub that a signal handler has called. The call can wait only if
// it has no result, and no pointers that might not last. Those of a handler are copied.
func (w upcallWriter) deferOrDiagnose(deferCall Label) {
	if w.returnsNothing() && w.takesValues() {
		w.Jmp(deferCall)
		return
	}
	if w.returnsNothing() && len(w.arguments) == handlerArguments {
		w.testHandlerArguments()
		w.Jcc(Equal, deferCall)
	}
	w.diagnose()
}

// testHandlerArguments sets Equal if the second and third arguments lie as in the
// kernel's signal frame, where the siginfo_t follows the ucontext_t. It changes only RAX.
func (w upcallWriter) testHandlerArguments() {
	w.Mov(S64, RAX, At(RSP, frameInts+8))
	w.Sub(S64, RAX, At(RSP, frameInts+16))
	w.Cmp(S64, RAX, Imm(signals.UcontextSize))
}

// deferCall copies the call into the ring, and goes on to done.
func (w upcallWriter) deferCall(done Label) {
	const ring, call = R8, R9
	copyWords := func(bytes int32) {
		w.Mov(S32, RCX, Imm(bytes/8))
		w.Bytes(0xf3, 0x48, 0xa5) // rep movsq
	}
	w.Mov(S64, ring, Imm64(w.l.deferred.memory.Start))
	claim := w.Here()
	w.Mov(S32, RDX, At(ring, ringHead)) // first, so that it is never ahead of the tail that is read
	w.Mov(S32, RAX, At(ring, ringTail))
	w.Mov(S32, RCX, RAX)
	w.Sub(S32, RCX, RDX)
	w.Cmp(S32, RCX, Imm(deferredSlots))
	w.Jcc(AboveEqual, done)
	w.Lea(S32, RCX, At(RAX, 1))
	w.LockCmpxchg(S32, At(ring, ringTail), RCX)
	w.Jcc(NotEqual, claim)

	w.And(S32, RAX, Imm(deferredSlots-1))
	w.Imul3(S64, call, RAX, Imm(callSize))
	w.Lea(S64, call, Indexed(ring, call, 1, ringSlots))
	w.Mov(S64, RSI, RSP)
	w.Mov(S64, RDI, call)
	copyWords(frameEnd)

	filled := w.NewLabel()
	w.Mov(S32, At(call, callHasInfo), Imm(0))
	if w.returnsNothing() && w.takesValues() {
		w.Jmp(filled)
	}
	w.testHandlerArguments()
	w.Jcc(NotEqual, filled)
	w.Mov(S32, At(call, callHasInfo), Imm(1))
	w.Mov(S64, RSI, At(RSP, frameInts+16))
	w.Lea(S64, RDI, At(call, callContext))
	copyWords(signals.UcontextSize + signals.SiginfoSize)
	w.Bind(filled)

	w.Mov(S32, At(call, callReady), Imm(1))
	w.Lea(S64, RDI, At(ring, ringEvents))
	w.LockAdd(S32, At(RDI, 0), Imm(1))
	w.Mov(S32, RSI, Imm(linux.FutexWakePrivate))
	w.Mov(S32, RDX, Imm(1))
	w.syscall(linux.SysFutex)
	w.Jmp(done)
}

// diagnose ends the process.
func (w upcallWriter) diagnose() {
	const message = jni.MisusePrefix + "a signal handler has called an upcall stub that has a result or takes pointers. " +
		"Java cannot run in a handler, and such a call cannot be made later\n"
	text := w.NewLabel()
	w.Mov(S32, RDI, Imm(osfile.Stderr))
	w.Lea(S64, RSI, AtLabel(text))
	w.Mov(S32, RDX, Imm(len(message)))
	w.syscall(linux.SysWrite)
	w.Mov(S32, RDI, Imm(jni.MisuseStatus))
	w.syscall(linux.SysExitGroup)
	w.Bind(text)
	w.Bytes([]byte(message)...)
}
