package amd64

// The x87 unit is here only for its exact remainder, which SSE lacks.

func x87(s Size) opcode {
	require(s >= S32)
	if s == S32 {
		return 0xd9
	}
	return 0xdd
}

// Fld pushes a float or a double on the x87 stack.
func (a *Assembler) Fld(s Size, src Mem) { a.modRM(x87(s), 0, src) }

// Fstp pops the x87 stack into a float or a double.
func (a *Assembler) Fstp(s Size, dst Mem) { a.modRM(x87(s), 3, dst) }

// Fpop pops the x87 stack.
func (a *Assembler) Fpop() { a.Bytes(0xdd, 0xd8) }

// Fprem takes a step toward the remainder of the top of the x87 stack by the value under it.
func (a *Assembler) Fprem() { a.Bytes(0xd9, 0xf8) }

// Fnstsw copies the x87 status word to AX.
func (a *Assembler) Fnstsw() { a.Bytes(0xdf, 0xe0) }

// PartialRemainder is set in the x87 status word while Fprem needs another step.
const PartialRemainder = 1 << 10
