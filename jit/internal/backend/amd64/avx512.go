package amd64

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

// A mask is a vector on every processor, so the allocator knows nothing of mask registers.
// An instruction that needs one moves the mask through K1.

var laneRelations = [...]uint8{
	backend.Equal: LanesEqual, backend.NotEqual: LanesNotEqual, backend.Less: LanesLess,
	backend.GreaterEqual: LanesGreaterEqual, backend.Greater: LanesGreater, backend.LessEqual: LanesLessEqual,
}

// withAVX512 emits the operations that AVX-512 does in another way than AVX2, and reports false for the others.
func (v vectorInstr) withAVX512() bool {
	switch {
	case v.Op == backend.BitCount:
		v.op(VPOPCNT.For(v.size), v.r, X0, v.x)
	case v.Op == backend.Compress && v.Aux == 0:
		v.toOpmask(v.Instr, v.y)
		v.op(VPCOMPRESS.For(v.size).Zeroing(K1), v.x, X0, v.r)
	case v.Op == backend.Compress:
		v.toOpmask(v.Instr, v.y)
		v.op(VPEXPAND.For(v.size).Zeroing(K1), v.r, X0, v.x)
	case v.Op == backend.LaneTest && v.Width == Bytes512 && !isFloat(v.Kind):
		compare, relation := VPCMP, v.Test.Relation
		if relation >= backend.Below {
			compare, relation = VPCMPU, relation-backend.Below+backend.Less
		}
		v.compareLanes(compare.For(v.size), v.size, v.Width, v.r, v.x, v.y, laneRelations[relation])
	default:
		return false
	}
	return true
}

// toOpmask puts a mask of in's shape in K1.
func (m *Machine) toOpmask(in *backend.Instr, mask XMM) {
	m.packed(VPMOV2M.For(sizeOf(in.Kind)), in.Width, XMM(K1), X0, mask)
}
