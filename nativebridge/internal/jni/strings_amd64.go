package jni

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/gate"
)

// longestScanned is the most characters that generated code looks through, a byte at a time. Go has faster loops for more.
const longestScanned = 200

// stringValue leaves in R10 the address of a string's array, and in R11 its coder.
func (w *functionWriter) stringValue() {
	known := &w.b.vm.Space.Known
	w.object()
	w.Movzx(S8, R11, At(R10, known.StringCoder))
	w.Mov(S32, R10, At(R10, known.StringValue))
	w.Test(S32, R10, R10)
	w.Jcc(Zero, w.slow)
	w.Lea(S64, R10, abi.InObject(R10, 0))
}

func (w *functionWriter) stringLength() {
	w.stringValue()
	w.Mov(S32, RCX, R11)
	w.Mov(S32, RAX, At(R10, layout.ArrayLength))
	w.Shr(S32, RAX, RCX)
}

// skipASCII counts in R11 the bytes at text, up to the number in R9, that stand for themselves in modified UTF-8.
func (w *functionWriter) skipASCII(text Reg, offset int32) {
	done := w.NewLabel()
	w.Mov(S64, R11, Imm(-1))
	next := w.Here()
	w.Inc(S64, R11)
	w.Cmp(S32, R11, R9)
	w.JccShort(Equal, done)
	w.Cmp(S8, Indexed(text, R11, 1, offset), Imm(0))
	w.Jcc(Greater, next)
	w.Bind(done)
}

func (w *functionWriter) getASCII() {
	w.stringValue()
	w.Test(S32, R11, R11)
	w.Jcc(NotZero, w.slow)
	w.Mov(S32, R9, At(R10, layout.ArrayLength))
	w.Cmp(S32, R9, Imm(longestScanned))
	w.Jcc(Above, w.slow)
	w.skipASCII(R10, layout.ArrayData)
	w.Cmp(S32, R11, R9)
	w.Jcc(NotEqual, w.slow)
	w.Lea(S64, RAX, At(R9, 1))
	w.allocateC()
	w.contentSize(RAX, layout.Byte)
	w.Mov(S8, Indexed(kept, RAX, 1, 0), Imm(0))
	w.copyToC(layout.Byte)
}

// newASCIIString puts the String right after its array. Zero is the coder of Latin-1.
func (w *functionWriter) newASCIIString() {
	known := &w.b.vm.Space.Known
	w.Test(S64, RSI, RSI)
	w.Jcc(Zero, w.slow)
	w.Mov(S32, R9, Imm(longestScanned))
	w.skipASCII(RSI, 0)
	w.Cmp(S8, Indexed(RSI, R11, 1, 0), Imm(0))
	w.Jcc(NotEqual, w.slow)
	w.allocateArray(layout.Byte, known.String.Metadata.Size)
	w.Lea(S64, kept, Indexed(R10, R9, 1, 0))
	w.Lea(S64, RDI, At(R10, layout.ArrayData))
	w.Shr(S64, R10, Imm(layout.RefShift))
	w.Mov(S32, At(kept, layout.ObjectClass), Imm(known.String.Offset()))
	w.Mov(S32, At(kept, known.StringValue), R10)
	w.Mov(S32, RDX, R11)
	w.CallC(gate.Symbol("memmove"))
	w.newLocalAt(kept)
}
