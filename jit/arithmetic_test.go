package jit

import (
	"cmp"
	"math"
	"math/bits"
	"testing"

	"github.com/troupe-vm/troupe/internal/ir"
)

var edges = []int64{
	0, 1, -1, 2, 3, -3, 7, 10, 31, 32, 63, 64, 255, 641, 1 << 16, 1 << 30, 1_000_000_007, -1_000_000_007,
	math.MaxInt32, math.MinInt32, 1 << 32, 0x123456789abcdef, math.MaxInt64, math.MinInt64,
}

var floatEdges = []float64{0, math.Copysign(0, -1), 1, -1.5, 3e9, -3e9, 1e19, -1e19, math.Inf(1), math.Inf(-1), math.NaN()}

var returnLocal = ir.Instr{Op: ir.Return, A: local}

func intSlot[T int32 | int64 | int](v T) uint64 { return uint64(uint32(v)) }

// integerResult takes the operation in its int form.
func integerResult[T int32 | int64](op ir.Op, x, y, width T) T {
	switch op {
	case ir.IAdd:
		return x + y
	case ir.ISub:
		return x - y
	case ir.IMul:
		return x * y
	case ir.IDiv:
		return x / y
	case ir.IRem:
		return x % y
	case ir.IAnd:
		return x & y
	case ir.IOr:
		return x | y
	case ir.IXor:
		return x ^ y
	case ir.IShl:
		return x << (y & (width - 1))
	case ir.IShr:
		return x >> (y & (width - 1))
	}
	return T(uint64(x) << (64 - width) >> (64 - width) >> (y & (width - 1)))
}

func TestIntegerArithmetic(t *testing.T) {
	m := newMachine(t)
	for op := ir.IAdd; op <= ir.LUshr; op++ {
		for _, y := range edges {
			intOp, slot := op, intSlot[int64]
			if op >= ir.LAdd {
				intOp, slot = op-ir.LAdd+ir.IAdd, func(v int64) uint64 { return uint64(v) }
			}
			variable := m.compiled(ir.Instr{Op: ir.Move, A: stack0, B: second}, ir.Instr{Op: op, A: local, B: first, C: stack0}, returnLocal)
			constant := m.compiled(ir.Instr{Op: ir.Const, A: stack0, B: int32(y), C: int32(slot(y) >> 32)}, ir.Instr{Op: op, A: local, B: first, C: stack0}, returnLocal)
			for _, x := range edges {
				var want uint64
				switch {
				case slot(y) == 0 && (intOp == ir.IDiv || intOp == ir.IRem):
					m.expect(leftAt(variable, 2), variable, slot(x), 0)
					m.expect(leftAt(constant, 2), constant, slot(x), 0)
					continue
				case op >= ir.LAdd:
					want = uint64(integerResult(intOp, x, y, 64))
				default:
					want = intSlot(integerResult(intOp, int32(x), int32(y), 32))
				}
				m.expect(returned(want), variable, slot(x), slot(y))
				m.expect(returned(want), constant, slot(x), 0)
			}
		}
	}
}

func TestFloatComparisonsWithAndWithoutABranch(t *testing.T) {
	m := newMachine(t)
	for op, unordered := range map[ir.Op]int{ir.DCmpL: -1, ir.DCmpG: 1} {
		compare := ir.Instr{Op: op, A: stack0, B: first, C: second}
		plain := m.compiled(compare, ir.Instr{Op: ir.Return, A: stack0})
		for branch := ir.IfEqImm; branch <= ir.IfLeImm; branch++ {
			fused := m.compiled(compare, ir.Instr{Op: branch, A: stack0, C: 2 * ir.InstrSize}, ir.Instr{Op: ir.Return, A: first}, ir.Instr{Op: ir.Throw})
			for _, x := range floatEdges {
				for _, y := range floatEdges {
					order := cmp.Compare(x, y)
					if math.IsNaN(x) || math.IsNaN(y) {
						order = unordered
					}
					m.expect(returned(intSlot(order)), plain, math.Float64bits(x), math.Float64bits(y))
					want := returned(math.Float64bits(x))
					if [...]bool{order == 0, order != 0, order < 0, order >= 0, order > 0, order <= 0}[branch-ir.IfEqImm] {
						want = leftAt(fused, 4)
					}
					m.expect(want, fused, math.Float64bits(x), math.Float64bits(y))
				}
			}
		}
	}
}

func TestFloatRemainder(t *testing.T) {
	m := newMachine(t)
	body := m.compiled(ir.Instr{Op: ir.DRem, A: first, B: first, C: second}, returnFirst)
	values := append([]float64{math.MaxFloat64, 3 * math.SmallestNonzeroFloat64, 0.1}, floatEdges...)
	for _, x := range values {
		for _, y := range values {
			got, want := m.call(body, math.Float64bits(x), math.Float64bits(y)).value, math.Mod(x, y)
			if got != math.Float64bits(want) && (!math.IsNaN(want) || !math.IsNaN(math.Float64frombits(got))) {
				t.Errorf("%v %% %v: got %v, want %v", x, y, math.Float64frombits(got), want)
			}
		}
	}
}

func TestTruncationSaturates(t *testing.T) {
	m := newMachine(t)
	toInt := m.compiled(ir.Instr{Op: ir.D2I, A: local, B: first}, returnLocal)
	toLong := m.compiled(ir.Instr{Op: ir.D2F, A: local, B: first}, ir.Instr{Op: ir.F2L, A: local, B: local}, returnLocal)
	for _, c := range []struct {
		x    float64
		i, l int64
	}{
		{-1.5, -1, -1}, {math.NaN(), 0, 0}, {1 << 31, math.MaxInt32, 1 << 31}, {-1 << 31, math.MinInt32, -1 << 31},
		{1e19, math.MaxInt32, math.MaxInt64}, {math.Inf(-1), math.MinInt32, math.MinInt64},
	} {
		m.expect(returned(intSlot(c.i)), toInt, math.Float64bits(c.x))
		m.expect(returned(uint64(c.l)), toLong, math.Float64bits(c.x))
	}
}

func TestNumericIntrinsics(t *testing.T) {
	m := newMachine(t)
	for method, want := range map[string]func(x, y uint64) uint64{
		"java/lang/Long.numberOfLeadingZeros(J)I":  func(x, _ uint64) uint64 { return uint64(bits.LeadingZeros64(x)) },
		"java/lang/Long.numberOfTrailingZeros(J)I": func(x, _ uint64) uint64 { return uint64(bits.TrailingZeros64(x)) },
		"java/lang/Long.rotateLeft(JI)J":           func(x, y uint64) uint64 { return bits.RotateLeft64(x, int(y&63)) },
		"java/lang/Math.min(JJ)J":                  func(x, y uint64) uint64 { return uint64(min(int64(x), int64(y))) },
		"java/lang/Math.abs(J)J":                   func(x, _ uint64) uint64 { return uint64(max(int64(x), -int64(x))) },
		"java/lang/Math.abs(D)D":                   func(x, _ uint64) uint64 { return x << 1 >> 1 },
	} {
		body := m.native(method)
		for _, x := range edges {
			for _, y := range edges {
				slots := []uint64{uint64(x), 0, uint64(y)}
				m.expect(returned(want(uint64(x), uint64(y))), body, slots[:min(len(slots), int(body.ArgSlots))]...)
			}
		}
	}
	if processor().FMA {
		x, y, z := 1+0x1p-30, 1-0x1p-30, -1.0
		m.expect(returned(math.Float64bits(math.FMA(x, y, z))), m.native("java/lang/Math.fma(DDD)D"),
			math.Float64bits(x), 0, math.Float64bits(y), 0, math.Float64bits(z))
	}
}
