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
)

// Java runs in the standard floating-point mode, and C in whichever it has chosen.
//
// When C calls Java, its mode is saved in the stub's frame and restored on the way back. When a
// C function returns in another mode, that is saved in Native.FloatMode, and the thread's
// next call to C restores it. So fesetround and then rint work as two downcalls.
//
// A saved mode is 0 for the standard one, so the usual crossing only tests.

// SaveFloatMode saves the mode in slot, and sets the standard one. It changes only R10.
func (w *Writer) SaveFloatMode(slot Mem) {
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

// RestoreFloatMode sets the mode that is saved in slot. It changes only the flags.
func (w *Writer) RestoreFloatMode(slot Mem) {
	w.Cmp(S32, slot, Imm(0))
	w.Detour(NotEqual, func() {
		w.And(S32, slot, Imm(^gate.FloatModeSaved))
		w.Ldmxcsr(slot)
		w.Or(S32, slot, Imm(gate.FloatModeSaved))
	})
}

// CallNative calls the program's C function at target, in the thread's mode for C, and returns
// in the standard mode, marked as NotInC. It keeps the registers that hold C's arguments and results.
func (w *Writer) CallNative(target Operand) {
	mode := abi.InContext(layout.ContextFloatMode)
	w.RestoreFloatMode(mode)
	w.Call(target)
	w.Mov(S64, abi.InContext(layout.ContextJavaSP), Imm(layout.NotInC))
	if !readsModeSlowly() {
		w.SaveFloatMode(mode)
		return
	}
	back := w.NewLabel()
	save := w.Later(func() {
		w.SaveFloatMode(mode)
		w.Jmp(back)
	})
	w.Cmp(S32, mode, Imm(0))
	w.Jcc(NotEqual, save)
	w.testArithmetic(save)
	w.Bind(back)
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
	w.Vector(VROUNDPS.Half(), X7, X0, vector(0.75, -0.75, 0, 0), inCurrentModeQuietly)
	w.Vector(ADDS.Packed(S32).Half(), X7, X7, vector(0, 0, subnormal, 0))
	w.Vector(VPCMPEQB.Half(), X7, X7, vector(1, -1, subnormal, 0))
	w.MoveMask(R10, X7)
	w.Cmp(S32, R10, Imm(allBytes))
	w.Jcc(NotEqual, other)
}
