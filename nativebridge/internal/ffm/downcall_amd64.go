package ffm

import (
	"slices"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/nativebridge/internal/transition"
)

// A downcall stub is called as a C function would be, with VM access, the context's
// FP and PC set, abi.JavaSP and abi.FirstArgument. It returns the result in RAX as
// a slot holds it, unless an exception is pending.

// installFromGo makes the C function void(Context *), which calls the stub at
// ResumePC with the arguments at ResumeSP, and leaves the result in Value.
func (l *Linker) installFromGo() (mem.Addr, error) {
	w, saved := l.stubs.NewWriter(), []Reg{RBP, abi.FirstArgument, abi.JavaSP, abi.Base, abi.Context}
	for _, r := range saved {
		w.Push(r)
	}
	w.Mov(S64, abi.Context, RDI)
	w.Mov(S64, abi.Base, abi.InContext(layout.ContextBase))
	w.Mov(S64, abi.FirstArgument, abi.InContext(layout.ContextResumeSP))
	w.Mov(S32, abi.JavaSP, Imm(layout.InC))
	w.Call(abi.InContext(layout.ContextResumePC))
	w.Mov(S64, abi.InContext(layout.ContextValue), RAX)
	for _, r := range slices.Backward(saved) {
		w.Pop(r)
	}
	w.Ret()
	code, err := w.Install()
	return code.Start, err
}

// The C function's address is kept in a register that carries no argument, and its result in one that C keeps.
const (
	callTarget  = R11
	savedResult = abi.FirstArgument
)

// downcallWriter assembles a downcall stub. Its frame holds, in rising order, C's
// stack arguments, the placeholders and the outer frame of local references.
type downcallWriter struct {
	*transition.Writer
	*downcall
	stackArguments int32 // bytes
}

func (w *downcallWriter) placeholder(index int32) Mem { return At(RSP, w.stackArguments+8*index) }
func (w *downcallWriter) localFrame() Mem             { return w.placeholder(placeholderCount) }

func (l *Linker) installDowncall(d *downcall) (mem.Region, error) {
	w := downcallWriter{Writer: l.stubs.NewWriter(), downcall: d}
	for _, at := range d.arguments {
		if at.class == stackWord {
			w.stackArguments = max(w.stackArguments, at.index+8)
		}
	}
	frameSize := Imm(mem.AlignUp(w.stackArguments+8*placeholderCount+transition.LocalFrameSize, 16) + 8)
	done := w.NewLabel()
	w.Sub(S64, RSP, frameSize)
	w.CheckStack(RSP, layout.ContextDowncallLimit, done)
	w.CheckStack(abi.FirstArgument, layout.ContextFrameLimit, done)
	pins := w.pinArguments()
	if d.critical {
		w.Release()
		w.Mov(S64, abi.InContext(layout.ContextJavaSP), Imm(layout.InCriticalC))
	} else {
		w.OpenLocalFrame(w.localFrame())
		w.Release()
		w.Mov(S64, abi.InContext(layout.ContextJavaSP), abi.JavaSP)
	}
	w.loadArguments()
	w.CallNative(callTarget)
	w.saveResults()
	if d.capturesErrno {
		w.CallC(gate.Symbol("__errno_location"))
		w.Mov(S32, RAX, At(RAX, 0))
		w.Mov(S64, RCX, w.placeholder(capturedState))
		w.Mov(S32, At(RCX, 0), RAX)
	}
	if pins > 0 {
		w.Unpin(pins)
	}
	w.Acquire()
	if !d.critical {
		w.CloseLocalFrame(w.localFrame())
	}
	if l.vm.Options.PropagateUpcallExceptions {
		w.Cmp(S32, abi.InContext(layout.ContextDelivered), Imm(0))
		w.Detour(NotEqual, func() { w.CallGo(l.services, deliveryService) })
	}
	w.Mov(S64, RAX, savedResult)
	w.Bind(done)
	w.Add(S64, RSP, frameSize)
	w.Ret()
	return w.Install()
}

// pinArguments pins the arrays of the heap's segments, and returns how many pins that takes.
func (w *downcallWriter) pinArguments() (count int) {
	slot := At(abi.FirstArgument, 0)
	for _, kind := range w.parameters {
		if kind == layout.Ref {
			w.Mov(S64, R11, slot)
			w.Widen(R11)
			w.Pin(R11)
			count++
		}
		slot = slot.Plus(-int32(kind.Slots()) * layout.SlotSize)
	}
	return count
}

func (w *downcallWriter) loadArguments() {
	slot := At(abi.FirstArgument, 0)
	for i, at := range w.arguments {
		kind, value := w.parameters[i], slot
		slot = slot.Plus(-int32(kind.Slots()) * layout.SlotSize)
		if at.class == withPrevious {
			continue
		}
		scratch := R10
		if at.class == integerRegister {
			scratch = Reg(at.index)
		} else if at.class == placeholder && at.index == targetAddress {
			scratch = callTarget
		}
		w.Mov(S64, scratch, value)
		if kind == layout.Ref {
			w.Widen(scratch)
			w.Add(S64, scratch, slot)
		}
		switch at.class {
		case vectorRegister:
			w.Movd(S64, XMM(at.index), scratch)
		case stackWord:
			w.Mov(S64, At(RSP, at.index), scratch)
		case placeholder:
			if scratch != callTarget {
				w.Mov(S64, w.placeholder(at.index), scratch)
			}
		}
	}
}

func (w *downcallWriter) saveResults() {
	if w.buffered {
		w.Mov(S64, RCX, w.placeholder(returnBuffer))
		to := At(RCX, 0)
		for _, at := range w.results {
			if at.class == vectorRegister {
				w.Movups(to, XMM(at.index))
			} else {
				w.Mov(S64, to, Reg(at.index))
			}
			to = to.Plus(at.bufferSize())
		}
	} else if len(w.results) > 0 {
		if w.results[0].class == vectorRegister {
			w.Movd(S64, RAX, X0)
		}
		w.ToSlot(RAX, w.result)
	}
	w.Mov(S64, savedResult, RAX)
}
