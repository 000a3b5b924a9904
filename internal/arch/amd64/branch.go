package amd64

const (
	jmpShort opcode = 0xeb
	jmpNear  opcode = 0xe9
	jccShort opcode = 0x70
	jccNear         = escape0F | 0x80
	callNear opcode = 0xe8
)

// Jmp jumps to a Label, a Rel32, or the address in a register or in memory.
// A jump back to a nearby label takes two bytes.
func (a *Assembler) Jmp(target Operand) {
	switch target.(type) {
	case Reg, Mem:
		a.modRM(0xff, 4, target)
	default:
		a.jump(jmpShort, jmpNear, target)
	}
}

// Jcc jumps to a Label or a Rel32 if c holds.
func (a *Assembler) Jcc(c Cond, target Operand) {
	a.jump(jccShort|opcode(c), jccNear|opcode(c), target)
}

// JmpShort is a two-byte Jmp. The caller knows that l will be within 127 bytes.
func (a *Assembler) JmpShort(l Label) { a.short(jmpShort, l) }

// JccShort is a two-byte Jcc. The caller knows that l will be within 127 bytes.
func (a *Assembler) JccShort(c Cond, l Label) { a.short(jccShort|opcode(c), l) }

// Call calls a Label, a Rel32, or the address in a register or in memory.
func (a *Assembler) Call(target Operand) {
	switch target.(type) {
	case Reg, Mem:
		a.modRM(0xff, 2, target)
	default:
		a.near(callNear, target)
	}
}

func (a *Assembler) jump(short, near opcode, target Operand) {
	if l, ok := target.(Label); ok && a.Bound(l) && fitsInt8(int64(a.Offset(l)-(a.Len()+2))) {
		a.short(short, l)
	} else {
		a.near(near, target)
	}
}

func (a *Assembler) short(op opcode, l Label) {
	a.Bytes(byte(op))
	a.reference(S8, l, 0)
}

func (a *Assembler) near(op opcode, target Operand) {
	a.head(op, 0)
	switch to := target.(type) {
	case Label:
		a.reference(S32, to, 0)
	case Rel32:
		a.immediate(immediate{value: int64(to), size: S32, forced: true})
	default:
		panic(badOperands)
	}
}

// Ret returns.
func (a *Assembler) Ret() { a.Bytes(0xc3) }

// Ud2 raises SIGILL.
func (a *Assembler) Ud2() { a.Bytes(0x0f, 0x0b) }

// Pause marks a spin loop.
func (a *Assembler) Pause() { a.Bytes(0xf3, 0x90) }

// Prefetch is PREFETCHT1, which starts to bring a line into the second level of the cache. It never faults.
func (a *Assembler) Prefetch(src Mem) { a.modRM(escape0F|0x18, 2, src) }
