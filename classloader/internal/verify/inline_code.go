package verify

import (
	"encoding/binary"
	"slices"

	"github.com/troupe-vm/troupe/internal/bytecode"
)

// assembler writes the clones as bytecode.
type assembler struct {
	*inliner
	out    []byte
	fixups []fixup
}

// fixup is a jump offset that is filled in once every clone has its place.
type fixup struct {
	owner, target *clone
	base, at      int // of the instruction, and of the offset
	wide          bool
}

// assemble starts with short jumps, and goes round again while any falls short.
func (in *inliner) assemble() []byte {
	for {
		a := assembler{inliner: in}
		for i, c := range in.clones {
			a.emit(c)
			if c.next != nil && (i+1 == len(in.clones) || in.clones[i+1] != c.next) {
				a.jump(c, c.next)
			}
			in.checkSize(len(a.out))
		}
		in.spend(len(a.out) + len(in.clones))
		if a.resolve() {
			return a.out
		}
	}
}

func (a *assembler) emit(c *clone) {
	code := a.code.Bytecode
	c.at, a.bci = len(a.out), c.last
	a.out = append(a.out, code[c.start:c.last]...)
	switch op := a.op(); {
	case len(c.jumps) == 0:
		a.out = append(a.out, code[c.last:c.end]...)
	case op.IsSwitch():
		a.emitSwitch(c)
	case c.next == nil:
		if isJsr(op) {
			a.out = append(a.out, byte(bytecode.AconstNull))
		}
		a.jump(c, c.jumps[0])
	case c.far:
		const overTheJump = 3 + 5
		a.out = append(a.out, byte(negate(op)), 0, overTheJump)
		a.jump(c, c.jumps[0])
	default:
		a.branch(c, op, c.jumps[0])
	}
	c.limit = len(a.out)
}

// negate returns the opposite of a conditional branch. They come in pairs.
func negate(op bytecode.Op) bytecode.Op {
	if op >= bytecode.Ifnull {
		return bytecode.Ifnull + ((op - bytecode.Ifnull) ^ 1)
	}
	return bytecode.Ifeq + ((op - bytecode.Ifeq) ^ 1)
}

func (a *assembler) jump(c, target *clone) {
	if c.far {
		a.branch(c, bytecode.GotoW, target)
	} else {
		a.branch(c, bytecode.Goto, target)
	}
}

func (a *assembler) branch(c *clone, op bytecode.Op, target *clone) {
	a.out = append(a.out, byte(op))
	a.offset(fixup{owner: c, target: target, base: len(a.out) - 1, wide: op == bytecode.GotoW})
}

func (a *assembler) offset(f fixup) {
	f.at = len(a.out)
	a.fixups = append(a.fixups, f)
	a.out = append(a.out, 0, 0)
	if f.wide {
		a.out = append(a.out, 0, 0)
	}
}

func (a *assembler) emitSwitch(c *clone) {
	base, keys := len(a.out), bytecode.ReadSwitch(a.code.Bytecode, c.last).Keys
	word := func(n int32) { a.out = binary.BigEndian.AppendUint32(a.out, uint32(n)) }
	target := func(i int) { a.offset(fixup{owner: c, target: c.jumps[i], base: base, wide: true}) }

	a.out = append(a.out, byte(a.op()))
	a.out = append(a.out, make([]byte, bytecode.SwitchOperands(base)-len(a.out))...)
	target(len(keys))
	if a.op() == bytecode.Tableswitch {
		word(keys[0])
		word(slices.Max(keys))
	} else {
		word(int32(len(keys)))
	}
	for i, key := range keys {
		if a.op() == bytecode.Lookupswitch {
			word(key)
		}
		target(i)
	}
}

// resolve fills in the offsets, and reports whether they all fit.
func (a *assembler) resolve() bool {
	fit := true
	for _, f := range a.fixups {
		switch offset := f.target.at - f.base; {
		case f.wide:
			binary.BigEndian.PutUint32(a.out[f.at:], uint32(offset))
		case offset == int(int16(offset)):
			binary.BigEndian.PutUint16(a.out[f.at:], uint16(offset))
		default:
			f.owner.far, fit = true, false
		}
	}
	return fit
}
