package amd64

import "math"

// Mov copies src to dst. It never changes the flags, even for Imm(0).
func (a *Assembler) Mov(s Size, dst, src Operand) {
	switch from := src.(type) {
	case Reg:
		a.modRM(opcode(0x88).sized(s), from, dst)
	case Mem:
		a.modRM(opcode(0x8a).sized(s), as[Reg](dst), src)
	default:
		if to, ok := dst.(Reg); ok {
			a.loadImmediate(s, to, src)
		} else {
			a.modRMImm(opcode(0xc6).extended(s), 0, dst, immediateFor(s, src))
		}
	}
}

func (a *Assembler) loadImmediate(s Size, dst Reg, src Operand) {
	var full immediate
	switch v := src.(type) {
	case Imm64:
		require(s == S64)
		full = immediate{value: int64(v), size: S64, forced: true}
	case Imm:
		if s == S64 && uint64(v) <= math.MaxUint32 {
			s = S32 // which clears the upper half
		} else if s == S64 && !fitsInt32(int64(v)) {
			full = immediate{value: int64(v), size: S64}
		}
	}
	switch {
	case full.size != 0:
		a.inOpcode(0xb8|rexW, dst)
		a.immediate(full)
	case s == S64:
		a.modRMImm(0xc7|rexW, 0, dst, immediateFor(s, src))
	case s == S8:
		a.inOpcode(0xb0|byteRM, dst)
		a.immediate(immediateFor(s, src))
	default:
		a.inOpcode(opcode(0xb8).widened(s), dst)
		a.immediate(immediateFor(s, src))
	}
}

// Movsx sign-extends src, of size from, into dst, of size to.
func (a *Assembler) Movsx(to, from Size, dst Reg, src Operand) {
	require(from < to)
	switch from {
	case S8:
		a.modRM((escape0F | 0xbe | byteRM).widened(to), dst, src)
	case S16:
		a.modRM((escape0F | 0xbf).widened(to), dst, src)
	default:
		a.modRM(0x63|rexW, dst, src)
	}
}

// Movzx zero-extends src, of size from, into the whole of dst.
func (a *Assembler) Movzx(from Size, dst Reg, src Operand) {
	switch from {
	case S8:
		a.modRM(escape0F|0xb6|byteRM, dst, src)
	case S16:
		a.modRM(escape0F|0xb7, dst, src)
	default:
		a.modRM(opcode(0x8a).sized(from), dst, src)
	}
}

// Lea puts the address of src in dst.
func (a *Assembler) Lea(s Size, dst Reg, src Mem) { a.modRM(opcode(0x8d).widened(s), dst, src) }

// Cmov copies src to dst if c holds.
func (a *Assembler) Cmov(c Cond, s Size, dst Reg, src Operand) {
	a.modRM((escape0F | 0x40 | opcode(c)).widened(s), dst, src)
}

// Setcc sets the byte dst to 1 if c holds, and otherwise to 0.
func (a *Assembler) Setcc(c Cond, dst Operand) { a.modRM(escape0F|0x90|opcode(c)|byteRM, 0, dst) }

// Push pushes 64 bits.
func (a *Assembler) Push(src Operand) {
	switch from := src.(type) {
	case Reg:
		a.inOpcode(0x50, from)
	case Mem:
		a.modRM(0xff, 6, src)
	default:
		imm := immediateFor(S64, src)
		if imm.shrink() {
			a.Bytes(0x6a)
		} else {
			a.Bytes(0x68)
		}
		a.immediate(imm)
	}
}

// Pop pops 64 bits.
func (a *Assembler) Pop(dst Operand) {
	if to, ok := dst.(Reg); ok {
		a.inOpcode(0x58, to)
	} else {
		a.modRM(0x8f, 0, dst)
	}
}

// Xchg swaps dst and src. With memory it is atomic, and a full fence.
func (a *Assembler) Xchg(s Size, dst Operand, src Reg) { a.modRM(opcode(0x86).sized(s), src, dst) }

// Lock makes the next instruction atomic, and a full fence. It must update memory.
func (a *Assembler) Lock() { a.Bytes(0xf0) }

// LockCmpxchg stores src in dst if dst equals RAX, and sets Equal. Otherwise it loads dst into RAX.
func (a *Assembler) LockCmpxchg(s Size, dst Mem, src Reg) {
	a.Lock()
	a.modRM((escape0F | 0xb0).sized(s), src, dst)
}

// LockXadd adds src to dst atomically, and leaves the old value in src.
func (a *Assembler) LockXadd(s Size, dst Mem, src Reg) {
	a.Lock()
	a.modRM((escape0F | 0xc0).sized(s), src, dst)
}

// LockAdd adds src to dst atomically. Adding 0 to the stack is the cheapest full fence.
func (a *Assembler) LockAdd(s Size, dst Mem, src Operand) {
	a.Lock()
	a.Add(s, dst, src)
}
