package jni

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/nativebridge/internal/transition"
)

func (w *functionWriter) arrayLength() {
	w.object()
	w.Mov(S32, RAX, At(R10, layout.ArrayLength))
}

// allocateArray takes room for an array whose length is in R11, and for extra bytes after it. It leaves the array in R10, and its size in R9.
func (w *functionWriter) allocateArray(kind layout.Kind, extra int32) {
	w.Mov(S32, R9, R11) // a negative length becomes one that no buffer has room for
	w.Shl(S64, R9, Imm(kind.Shift()))
	w.Add(S64, R9, Imm(layout.ArrayData+layout.ObjectAlign-1+extra))
	w.And(S64, R9, Imm(-layout.ObjectAlign))
	abi.Allocate(&w.Assembler, R10, R9, w.slow)
	w.Sub(S64, R9, Imm(extra))
	w.Mov(S32, At(R10, layout.ObjectClass), Imm(w.b.vm.Space.Known.ArrayOf(kind).Offset()))
	w.Mov(S32, At(R10, layout.ArrayLength), R11)
}

func (w *functionWriter) newArray(kind layout.Kind) {
	w.Mov(S32, R11, RSI)
	w.allocateArray(kind, 0)
	w.newLocalAt(R10)
}

// elementAddress leaves in R11 the address of the element whose index is in EDX, of the array of references in R10.
func (w *functionWriter) elementAddress() {
	w.Cmp(S32, RDX, At(R10, layout.ArrayLength))
	w.Jcc(AboveEqual, w.slow)
	w.Mov(S32, RAX, RDX)
	w.Lea(S64, R11, Indexed(R10, RAX, 1<<layout.Ref.Shift(), layout.ArrayData))
}

func (w *functionWriter) getElement() {
	w.object()
	w.elementAddress()
	w.Mov(S32, RAX, At(R11, 0))
	w.newLocal()
}

func (w *functionWriter) setElement() {
	fits := w.NewLabel()
	w.object()
	w.Mov(S64, kept, RCX)
	w.Unwrap(kept)
	w.Test(S32, kept, kept)
	w.Jcc(Zero, fits)
	w.Mov(S32, R11, At(R10, layout.ObjectClass))
	w.Mov(S32, R11, abi.InMetadata(R11, layout.ClassElement))
	w.Lea(S64, R8, abi.InObject(kept, 0))
	w.testInstance(R8)
	w.Jcc(NotEqual, w.slow)
	w.Bind(fits)
	w.elementAddress()
	w.Mov(S32, At(R11, 0), kept)
	w.markCard(R11)
}

// contentSize puts in a register the bytes of the elements of the array in R10.
func (w *functionWriter) contentSize(size Reg, kind layout.Kind) {
	w.Mov(S32, size, At(R10, layout.ArrayLength))
	w.Shl(S64, size, Imm(kind.Shift()))
}

func (w *functionWriter) getElements(kind layout.Kind) {
	w.object()
	w.contentSize(RAX, kind)
	w.Test(S64, RAX, RAX)
	w.Jcc(Zero, w.slow)
	w.allocateC()
	w.copyToC(kind)
}

// copyToC copies the elements of the array in R10 to the block in kept, which is the result.
func (w *functionWriter) copyToC(kind layout.Kind) {
	w.reportCopy(1)
	w.Mov(S64, RDI, kept)
	w.Lea(S64, RSI, At(R10, layout.ArrayData))
	w.contentSize(RDX, kind)
	w.CallC(gate.Symbol("memmove"))
}

func (w *functionWriter) releaseElements(kind layout.Kind) {
	copied := w.NewLabel()
	w.object()
	w.Cmp(S32, RCX, Imm(commitMode))
	w.Jcc(Equal, w.slow)
	w.Mov(S64, kept, RDX)
	w.Cmp(S32, RCX, Imm(abortMode))
	w.JccShort(Equal, copied)
	w.Lea(S64, RDI, At(R10, layout.ArrayData))
	w.Mov(S64, RSI, kept)
	w.contentSize(RDX, kind)
	w.CallC(gate.Symbol("memmove"))
	w.Bind(copied)
	w.free(kept)
}

// copyRegion has the start in EDX, the length in ECX and C's buffer in R8.
func (w *functionWriter) copyRegion(kind layout.Kind, toC bool) {
	w.object()
	w.Mov(S32, RAX, RDX)
	w.Mov(S32, R11, RCX)
	w.Add(S64, R11, RAX)
	w.Mov(S32, R9, At(R10, layout.ArrayLength))
	w.Cmp(S64, R11, R9) // a negative number has become a large one
	w.Jcc(Above, w.slow)
	elements, buffer := RDI, RSI
	if toC {
		elements, buffer = RSI, RDI
	}
	w.Lea(S64, elements, Indexed(R10, RAX, 1<<kind.Shift(), layout.ArrayData))
	w.Mov(S64, buffer, R8)
	w.Mov(S32, RDX, RCX)
	w.Shl(S64, RDX, Imm(kind.Shift()))
	w.CallC(gate.Symbol("memmove"))
}

func (w *functionWriter) enterCritical() {
	w.object()
	w.Mov(S32, RAX, At(R10, layout.ObjectClass))
	w.Cmp(S8, abi.InMetadata(RAX, layout.ClassShape), Imm(layout.ShapePrimitiveArray))
	w.Jcc(NotEqual, w.slow)
	w.Mov(S64, RAX, abi.InContext(layout.ContextPinTop))
	w.Cmp(S64, RAX, abi.InContext(layout.ContextPinLimit))
	w.Jcc(AboveEqual, w.slow)
	w.Pin(R10)
	w.Lea(S64, RAX, At(R10, layout.ArrayData))
	w.reportCopy(0)
}

// leaveCritical ends the innermost region. It needs no access, since C's pointer says which array that is.
func (w *functionWriter) leaveCritical() {
	w.Mov(S64, RAX, abi.InContext(layout.ContextPinTop))
	w.Cmp(S64, RAX, abi.InContext(layout.ContextPinStart))
	w.Jcc(Equal, w.slow)
	w.Lea(S64, R10, At(RDX, -layout.ArrayData))
	w.Cmp(S64, R10, At(RAX, -transition.PinSize))
	w.Jcc(NotEqual, w.slow)
	w.Unpin(1)
}
