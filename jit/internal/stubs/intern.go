package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
)

// intern looks in the layout.InternCache, with the hash of layout.InternSlot.
func (w *writer) intern() {
	const text, other, length, asked, found, hash = RSI, RDI, R9, R10, R11, RDX
	field := func(s Reg, name, descriptor string) Mem { return w.field(s, "java/lang/String", name, descriptor) }
	bytesOf := func(to, s Reg) {
		w.Mov(S32, to, field(s, "value", "[B"))
		w.span(to, Imm(0), Imm(0), oneByte)
	}
	const lengthAt, word = layout.ArrayLength - layout.ArrayData, 8
	w.args(0, asked)
	bytesOf(text, asked)
	w.Mov(S32, length, At(text, lengthAt))
	w.Cmp(S32, length, Imm(layout.LongestCachedIntern))
	w.Jcc(Above, w.bailOut)
	w.Mov(S64, RCX, Imm64(layout.InternFactor))
	w.Xor(S32, hash, hash)
	w.Xor(S32, R8, R8)
	w.Lea(S64, RBX, At(length, word-1))
	w.inSteps(R8, RBX, word, func(Label) {
		w.Rol(S64, hash, Imm(32))
		w.Add(S64, hash, Indexed(text, R8, 1, 0))
		w.Imul(S64, hash, RCX)
	})
	w.Shr(S64, hash, Imm(64-layout.InternCacheBits))
	w.Mov(S32, found, Indexed(abi.Base, hash, 4, layout.InternCache))
	w.Test(S32, found, found)
	w.Jcc(Zero, w.bailOut)
	bytesOf(other, found)
	w.Cmp(S32, length, At(other, lengthAt))
	w.Jcc(NotEqual, w.bailOut)
	w.Movzx(S8, RAX, field(asked, "coder", "B"))
	w.Cmp(S8, RAX, field(found, "coder", "B"))
	w.Jcc(NotEqual, w.bailOut)
	w.firstDifference(w.bailOut)
	w.returnInt(found)
}
