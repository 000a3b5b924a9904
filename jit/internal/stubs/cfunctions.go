package stubs

import (
	"math"
	"time"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
)

// These stubs call a short function of C's, and keep VM access meanwhile. Each bails out until the
// method's form in Go has left the function's address in the space, which it does only if it has nothing to add.

// callC calls the function on the OS thread's stack.
func (w *writer) callC(f layout.CFunction) {
	w.Mov(S64, RAX, At(abi.Base, int32(f)))
	w.Test(S64, RAX, RAX)
	w.Jcc(Zero, w.bailOut)
	w.Mov(S64, RBX, RSP)
	w.Mov(S64, RSP, abi.InContext(layout.ContextSystemSP))
	w.Call(RAX)
	w.Mov(S64, RSP, RBX)
}

// onBlock is Unsafe's allocateMemory0 or freeMemory0.
func (w *writer) onBlock(f layout.CFunction) {
	w.Mov(S64, RDI, w.arg(1))
	w.callC(f)
	w.Ret()
}

// nanoTimeAdjustment is the time of day in nanoseconds since some second, which is usually in the last few hours.
func (w *writer) nanoTimeAdjustment() {
	const realTime = 0
	now := At(RSP, -layout.FrameHeader-16)
	w.Mov(S32, RDI, Imm(realTime))
	w.Lea(S64, RSI, now)
	w.callC(layout.CClockGettime)
	w.Mov(S64, RAX, now)
	w.Sub(S64, RAX, w.arg(0))
	w.Cmp(S64, RAX, Imm(math.MaxInt32))
	w.Jcc(Above, w.bailOut)
	w.Imul3(S64, RAX, RAX, Imm(time.Second))
	w.Add(S64, RAX, now.Plus(8))
	w.Ret()
}

func (w *writer) ofDouble(f layout.CFunction) {
	w.Movs(S64, X0, w.arg(0))
	w.callC(f)
	w.returnDouble()
}

func (w *writer) returnDouble() {
	w.Movd(S64, abi.Result, X0)
	w.Ret()
}

// pow leaves to Go the exponents that are not finite, since C treats a base of ±1 differently with those.
func (w *writer) pow() {
	const exponentBits = 11
	notSquare, notRoot := w.NewLabel(), w.NewLabel()
	unlessExponent := func(y float64, other Label) {
		w.Mov(S64, RAX, Imm64(math.Float64bits(y)))
		w.Cmp(S64, RAX, w.arg(2))
		w.JccShort(NotEqual, other)
	}
	w.Movs(S64, X0, w.arg(0))
	w.Movs(S64, X1, w.arg(2))
	unlessExponent(2, notSquare)
	w.Muls(S64, X0, X0)
	w.returnDouble()
	w.Bind(notSquare)
	unlessExponent(0.5, notRoot)
	w.Cmp(S64, w.arg(0), Imm(0))
	w.JccShort(LessEqual, notRoot)
	w.Sqrts(S64, X0, X0)
	w.returnDouble()
	w.Bind(notRoot)
	w.Mov(S64, RAX, w.arg(2))
	w.Add(S64, RAX, RAX)
	w.Shr(S64, RAX, Imm(64-exponentBits))
	w.Cmp(S32, RAX, Imm(1<<exponentBits-1))
	w.Jcc(Equal, w.bailOut)
	w.callC(layout.CPow)
	w.returnDouble()
}
