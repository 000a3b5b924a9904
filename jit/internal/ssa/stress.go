package ssa

import (
	"math/rand/v2"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
)

// maybeStressDeoptimization puts an extra guard before about one instruction in deoptPeriod, to test deoptimization.
// The guard fails for an eighth of the values of some live int, so runs are repeatable.
func (b *builder) maybeStressDeoptimization(in *ir.Instr) {
	// At an Enter or a Loop, the interpreter could hand the frame straight back.
	if b.deoptPeriod == 0 || in.Op == ir.Enter || in.Op == ir.Loop {
		return
	}
	random := rand.New(rand.NewPCG(uint64(b.values), uint64(b.index)))
	if random.IntN(b.deoptPeriod) != 0 {
		return
	}
	for s := b.currentState(); s != nil; s = s.outer {
		for _, i := range random.Perm(len(s.values)) {
			if v := s.values[i]; v.kind == layout.Int && !v.op.isConstant() {
				const eighth = 1 << 29
				mixed := b.compute(opMul, layout.Int, b.compute(opXor, layout.Int, v, b.integer(random.Int64())), b.integer(random.Int64()|1))
				b.check(when(mixed, aboveEqual, b.integer(eighth)))
				return
			}
		}
	}
}
