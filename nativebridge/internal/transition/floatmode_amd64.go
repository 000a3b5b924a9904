package transition

import (
	"math"
	"sync"

	"golang.org/x/sys/cpu"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/host"
	"github.com/troupe-vm/troupe/internal/platform/signals"
)

// Java runs in the standard floating-point mode, and C in whichever it has chosen.
//
// When C calls Java, its mode is saved in the stub's frame and restored on the way back. When a
// C function returns in another mode, that is saved in Native.FloatMode, and the thread's
// next call to C restores it. So fesetround and then rint work as two downcalls.
//
// A saved mode is 0 for the standard one, so the usual crossing only tests. Where reading
// MXCSR is slow, the test is a little arithmetic whose result depends on the mode.

// saveFloatMode saves the mode in slot, and sets the standard one. It changes only R10.
func (w *Writer) saveFloatMode(slot Mem) {
	w.Stmxcsr(slot)
	w.Mov(S32, R10, slot)
	w.And(S32, R10, Imm(gate.FloatModeMask))
	w.Sub(S32, R10, Imm(gate.StandardFloatMode))
	w.Detour(NotEqual, func() {
		w.Mov(S32, R10, slot)
		w.Or(S32, R10, Imm(gate.FloatModeSaved))
		w.Mov(S32, slot, Imm(gate.StandardFloatMode))
		w.Ldmxcsr(slot)
	})
	w.Mov(S32, slot, R10)
}

// restoreFloatMode sets the mode that is saved in slot. It changes only the flags.
func (w *Writer) restoreFloatMode(slot Mem) {
	w.Cmp(S32, slot, Imm(0))
	w.Detour(NotEqual, func() {
		w.And(S32, slot, Imm(^gate.FloatModeSaved))
		w.Ldmxcsr(slot)
		w.Or(S32, slot, Imm(gate.FloatModeSaved))
	})
}

// EnterJavaMode sets the standard mode for a call from C, and saves C's in slot. It changes only R10 and X8.
func (w *Writer) EnterJavaMode(slot Mem) {
	if !w.testsByArithmetic() {
		w.saveFloatMode(slot)
		return
	}
	w.Mov(S32, slot, Imm(0))
	w.ifModeMayDiffer(func() {
		w.saveFloatMode(slot)
		w.Cmp(S32, slot, Imm(0))
		w.Detour(Equal, func() { w.Mov(S32, slot, Imm(gate.StandardFloatMode|gate.FloatModeSaved)) })
	})
}

// LeaveJavaMode undoes EnterJavaMode. It changes only R10.
func (w *Writer) LeaveJavaMode(slot Mem) {
	if !w.testsByArithmetic() {
		w.restoreFloatMode(slot)
		return
	}
	// If the slot is empty, C's mode may have been found meanwhile, when Java's arithmetic trapped.
	mode := abi.InContext(layout.ContextFloatMode)
	w.Mov(S32, R10, slot)
	w.Or(S32, R10, mode)
	w.Detour(NotZero, func() {
		w.Cmp(S32, slot, Imm(0))
		w.Detour(Equal, func() {
			w.Mov(S32, slot, R10)
			w.Mov(S32, mode, Imm(0))
		})
		w.restoreFloatMode(slot)
	})
}

// CallNative calls the program's C function at target, in the thread's mode for C, and returns
// in the standard mode, marked as NotInC. It keeps the registers that hold C's arguments and results.
func (w *Writer) CallNative(target Operand) {
	mode := abi.InContext(layout.ContextFloatMode)
	w.restoreFloatMode(mode)
	w.Call(target)
	w.Mov(S64, abi.InContext(layout.ContextJavaSP), Imm(layout.NotInC))
	if !w.testsByArithmetic() {
		w.saveFloatMode(mode)
		return
	}
	w.ifModeMayDiffer(func() { w.saveFloatMode(mode) })
}

// ifModeMayDiffer runs the code that emit writes, unless a quick test finds the standard mode.
func (w *Writer) ifModeMayDiffer(emit func()) {
	back := w.NewLabel()
	differs := w.Later(func() {
		emit()
		w.Jmp(back)
	})
	// The test is not enough if C is known to use another mode, or if it would not pass a trap on to our handler.
	w.Mov(S64, R10, Imm64(signals.HandlesFloatTraps()))
	w.Mov(S32, R10, At(R10, 0))
	w.Or(S32, R10, abi.InContext(layout.ContextFloatMode))
	w.Jcc(NotZero, differs)
	w.testArithmetic(differs)
	w.Bind(back)
}

// testsByArithmetic reports whether the quick test is worth it, and is safe: the JIT installs the handler that it needs.
func (w *Writer) testsByArithmetic() bool {
	engine := w.stubs.vm.Engine
	return readsModeSlowly() && engine != nil && engine.Compiler != nil
}

// AMD's processors can read MXCSR only every 6 ns, which is more than twice what a downcall
// takes. Intel's read it at once, but may be slow with subnormal numbers.
var readsModeSlowly = sync.OnceValue(func() bool { return cpu.X86.HasAVX && host.IsAMD() })

// testArithmetic jumps to other unless rounding and subnormal numbers are as in the standard mode. It
// rounds 0.75 and -0.75, and adds a subnormal number to zero. None of that raises an exception that
// fetestexcept reports. It does not see whether exceptions trap. Such a mode is saved when the
// thread next returns to Go, or when compiled code does trap, by the handler in package jit.
func (w *Writer) testArithmetic(other Label) {
	const inCurrentModeQuietly, allBytes, subnormal = 0x0c, 0xffff, math.SmallestNonzeroFloat32
	vector := func(values ...float32) Mem {
		return AtLabel(w.Later(func() {
			for _, value := range values {
				w.Word32(math.Float32bits(value))
			}
		}))
	}
	w.Vector(VROUNDPS.Half(), X8, X0, vector(0.75, -0.75, 0, 0), inCurrentModeQuietly)
	abi.Guard(&w.Assembler, other) // it traps if underflow does
	w.Vector(ADDS.Packed(S32).Half(), X8, X8, vector(0, 0, subnormal, 0))
	w.Vector(VPCMPEQB.Half(), X8, X8, vector(1, -1, subnormal, 0))
	w.MoveMask(R10, X8)
	w.Cmp(S32, R10, Imm(allBytes))
	w.Jcc(NotEqual, other)
}
