package transition

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// IntArguments are the registers in which C passes integers and pointers.
var IntArguments = [...]Reg{RDI, RSI, RDX, RCX, R8, R9}

// FloatArguments is how many of the XMM registers carry arguments.
const FloatArguments = 8

// CalleeSaved are the registers that a C function must keep.
var CalleeSaved = [...]Reg{RBP, RBX, R12, R13, R14, R15}

// Writer assembles a stub. Its sequences may change any register that a C call may.
type Writer struct {
	Assembler
	stubs *Stubs
	cold  []func()
}

// NewWriter begins a stub.
func (s *Stubs) NewWriter() *Writer { return &Writer{stubs: s} }

// Install puts the stub in the cache.
func (w *Writer) Install() (mem.Region, error) {
	for i := 0; i < len(w.cold); i++ { // one may add another
		w.cold[i]()
	}
	code := w.Finish()
	start, err := w.stubs.Cache.Install(code)
	return mem.Region{Start: start, Size: len(code)}, err
}

// Later returns the label of code that emit writes, out of the way.
func (w *Writer) Later(emit func()) Label {
	label := w.NewLabel()
	w.cold = append(w.cold, func() {
		w.Bind(label)
		emit()
	})
	return label
}

// Detour runs the code that emit writes if cond holds, and then goes on from here.
func (w *Writer) Detour(cond Cond, emit func()) {
	back := w.NewLabel()
	w.Jcc(cond, w.Later(func() {
		emit()
		w.Jmp(back)
	}))
	w.Bind(back)
}

// CallC calls a C function.
func (w *Writer) CallC(function mem.Addr) {
	w.Mov(S64, R10, Imm64(function))
	w.Call(R10)
}

// CallGo calls a slot of a gate table, with the context as its first argument.
func (w *Writer) CallGo(table *gate.Table, slot int) {
	w.Mov(S64, RDI, abi.Context)
	w.Mov(S64, gate.TokenRegister, Imm64(table.Token(slot)))
	w.CallC(gate.Address())
}

// TryAcquire takes VM access, and changes no register. If the thread is halted it
// jumps to halted, which must lead to Thread.AcquireAccess. No fence is needed,
// because the supervisor has every thread pass one.
func (w *Writer) TryAcquire(halted Label) {
	w.setAccess(1)
	w.Jcc(NotEqual, halted)
}

// Acquire takes VM access.
func (w *Writer) Acquire() {
	w.setAccess(1)
	w.Detour(NotEqual, func() { w.CallGo(w.stubs.services, acquireService) })
}

// Release gives up VM access. It keeps RAX.
func (w *Writer) Release() {
	w.setAccess(0)
	w.Detour(NotEqual, func() {
		w.Push(RAX)
		w.Push(RAX)
		w.CallGo(w.stubs.services, releaseService)
		w.Pop(RAX)
		w.Pop(RAX)
	})
}

func (w *Writer) setAccess(held Imm) {
	w.Mov(S32, abi.InContext(layout.ContextAccess), held)
	w.Cmp(S32, abi.InContext(layout.ContextHalt), Imm(0))
}

// CheckStack throws StackOverflowError, and jumps to thrown, if the address
// in pointer is below the limit at that offset in the context.
func (w *Writer) CheckStack(pointer Reg, limit int32, thrown Label) {
	w.Cmp(S64, pointer, abi.InContext(limit))
	w.Jcc(Below, w.Later(func() {
		w.CallGo(w.stubs.services, overflowService)
		w.Jmp(thrown)
	}))
}

// LocalFrameSize is the room that OpenLocalFrame needs.
const LocalFrameSize = 16

// OpenLocalFrame starts a frame of JNI local references, and leaves its start in RAX.
func (w *Writer) OpenLocalFrame(saved Mem) {
	w.Mov(S64, RAX, abi.InContext(layout.ContextLocalFrame))
	w.Mov(S64, saved, RAX)
	w.Mov(S64, RAX, abi.InContext(layout.ContextHandleTop))
	w.Mov(S64, saved.Plus(8), RAX)
	w.Mov(S64, abi.InContext(layout.ContextLocalFrame), RAX)
}

// CloseLocalFrame frees the frame. It changes only RCX.
func (w *Writer) CloseLocalFrame(saved Mem) {
	w.Mov(S64, RCX, saved)
	w.Mov(S64, abi.InContext(layout.ContextLocalFrame), RCX)
	w.Mov(S64, RCX, saved.Plus(8))
	w.Mov(S64, abi.InContext(layout.ContextHandleTop), RCX)
}

// Pin pushes the address of an array, or 0, on the thread's pins. It needs VM access, and changes RAX.
func (w *Writer) Pin(array Reg) {
	w.Mov(S64, RAX, abi.InContext(layout.ContextPinTop))
	w.Mov(S64, At(RAX, 0), array)
	w.Add(S64, abi.InContext(layout.ContextPinTop), Imm(PinSize))
}

// PinSize is the size of a pin.
const PinSize = 8

// Unpin pops some pins.
func (w *Writer) Unpin(count int) {
	w.Sub(S64, abi.InContext(layout.ContextPinTop), Imm(count*PinSize))
}

// ToSlot turns a primitive from C, of which only kind's own bits are defined, into what a slot holds.
func (w *Writer) ToSlot(r Reg, kind layout.Kind) {
	switch kind {
	case layout.Boolean:
		w.Test(S8, r, r)
		w.Setcc(NotZero, r)
		w.Movzx(S8, r, r)
	case layout.Byte:
		w.Movsx(S32, S8, r, r)
	case layout.Short:
		w.Movsx(S32, S16, r, r)
	case layout.Char:
		w.Movzx(S16, r, r)
	case layout.Int, layout.Float:
		w.Mov(S32, r, r)
	}
}

// Widen turns a stored reference, which may be null, into an address.
func (w *Writer) Widen(r Reg) {
	null := w.NewLabel()
	w.Test(S32, r, r)
	w.JccShort(Zero, null)
	w.Lea(S64, r, abi.InObject(r, 0))
	w.Bind(null)
}

// Unwrap turns a handle, which may be zero, into a stored reference.
func (w *Writer) Unwrap(r Reg) {
	null := w.NewLabel()
	w.Test(S64, r, r)
	w.JccShort(Zero, null)
	w.Mov(S64, r, At(r, 0))
	w.Shr(S64, r, Imm(layout.RefShift))
	w.Mov(S32, r, r)
	w.Bind(null)
}
