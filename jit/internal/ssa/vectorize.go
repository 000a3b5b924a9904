package ssa

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// Vectorization handles a counted loop that has no guards left, and does the same to each element of some arrays.
// It adds one opVectorLoop before the loop, which processes as many whole vectors as it can. Like an array copy,
// that has no safepoint. The original loop then does the remaining elements.

// kernel is the body of a vector loop. The arguments of its opVectorLoop are the
// number of elements, each stream's array and first index, and then the invariants.
type kernel struct {
	shift      uint8 // of a lane's size
	steps      []*value
	streams    []stream
	invariants []*value
	sum        *value // the step that adds to a total, if any
	total      *value // that total's phi
}

// stream is a run of elements that the kernel reads or writes.
type stream struct {
	array, index *value
	kind         layout.Kind
	written      bool
}

const (
	vectorBytes  = 32
	maxStreams   = 8
	maxRegisters = 14
)

func (g *graph) vectorize() {
	for _, l := range g.loops {
		if !g.target.AVX2 || !l.isSimple() || len(l.header.phis) > 2 {
			continue
		}
		h := g.newHoister(l)
		if c := h.findInductionVar(); c != nil && c.step == 1 && c.phi.kind == layout.Int {
			if k := h.findKernel(c); k != nil {
				h.addVectorLoop(c, k)
			}
		}
	}
}

func (h *hoister) findKernel(c *inductionVar) *kernel {
	k := &kernel{}
	for _, phi := range h.header.phis {
		if phi != c.phi {
			if k.total, k.sum = phi, phi.args[1]; k.sum.op != opAdd || phi.isFloat() || !slices.Contains(k.sum.args, phi) {
				return nil
			}
		}
	}
	for _, v := range c.inside.values {
		if !h.isIndex(c.phi, v) && !h.addStep(c, k, v) {
			return nil
		}
	}
	if len(k.streams) == 0 || len(k.streams) > maxStreams || k.registers() > maxRegisters || k.total != nil && !slices.Contains(k.steps, k.sum) {
		return nil
	}
	if k.fitsElements() {
		k.shift = k.streams[0].kind.Shift()
	}
	return k
}

// fitsElements reports whether the lanes can be as narrow as the elements: they are all
// of one size, and no step lets higher bits into lower ones.
func (k *kernel) fitsElements() bool {
	shift := k.streams[0].kind.Shift()
	return k.shift == layout.Int.Shift() && k.total == nil && !slices.ContainsFunc(k.steps, func(v *value) bool {
		switch v.op {
		case opLoadElement, opStoreElement, opNarrow:
			return v.access.Shift() != shift
		case opAdd, opSub, opAnd, opOr, opXor:
			return v.isFloat()
		}
		return true
	})
}

// isIndex reports whether v is the induction variable, plus or minus invariants.
func (h *hoister) isIndex(phi, v *value) bool {
	if v.op != opAdd && v.op != opSub {
		return v == phi
	}
	x, y := v.args[0], v.args[1]
	return h.isIndex(phi, x) && !h.varies(y) || v.op == opAdd && h.isIndex(phi, y) && !h.varies(x)
}

func (h *hoister) addStep(c *inductionVar, k *kernel, v *value) bool {
	inputs, kind := v.args, v.kind
	switch {
	case v.op == opLoadElement || v.op == opStoreElement:
		inputs, kind = inputs[2:], stackKind(v.access)
		if h.varies(v.args[0]) || !h.isIndex(c.phi, v.args[1]) {
			return false
		}
		if k.streamOf(v) < 0 {
			k.streams = append(k.streams, stream{array: v.args[0], index: v.args[1], kind: v.access})
		}
		s := &k.streams[k.streamOf(v)]
		s.written = s.written || v.op == opStoreElement
	case v.op == opNarrow:
	case !hasVectorForm(v):
		return false
	}
	if kind == layout.Ref || k.shift != 0 && k.shift != kind.Shift() {
		return false
	}
	for i, input := range inputs {
		switch {
		case input == k.total && v == k.sum && inputs[1-i] != input:
		case h.varies(input):
			if input == k.sum || !slices.Contains(k.steps, input) {
				return false
			}
		case v.op >= opShl && v.op <= opUshr && input.op != opConst:
			return false // its count would need masking
		case !slices.Contains(k.invariants, input):
			k.invariants = append(k.invariants, input)
		}
	}
	k.shift, k.steps = kind.Shift(), append(k.steps, v)
	return v.op < opShl || v.op > opUshr || !h.varies(inputs[1])
}

func (k *kernel) streamOf(access *value) int {
	return slices.IndexFunc(k.streams, func(s stream) bool { return s.array == access.args[0] && s.index == access.args[1] })
}

// lastReader returns the position of the last step that reads v, or -1.
func (k *kernel) lastReader(v *value) int {
	for i, step := range slices.Backward(k.steps) {
		if slices.Contains(step.args, v) {
			return i
		}
	}
	return -1
}

// registers is how many vectors the kernel holds at once, counting the total and two temporaries.
func (k *kernel) registers() (most int) {
	for i := range k.steps {
		live := 0
		for _, v := range k.steps[:i+1] {
			if k.lastReader(v) >= i {
				live++
			}
		}
		most = max(most, live)
	}
	return most + len(k.invariants) + 3
}

func (h *hoister) addVectorLoop(c *inductionVar, k *kernel) {
	long := h.long
	iterations := h.compute(opAdd, layout.Long, h.compute(opSub, layout.Long, c.high, c.low), long(1))
	count := h.compute(opAnd, layout.Long, h.compute(opMax, layout.Long, iterations, long(0)), long(-(vectorBytes >> k.shift)))
	// Elements that are written may be read at another index, unless the arrays differ.
	for i, s := range k.streams {
		for _, other := range k.streams[:i] {
			if s.kind == other.kind && s.index != other.index && (s.written || other.written) {
				count = h.newValue(opSelect, layout.Long, 0, s.array, other.array, long(0), count)
				count.test = is(equal)
				if folded := h.fold(count); folded.is(0) {
					return
				}
				h.append(count)
			}
		}
	}
	loop := h.newValue(opVectorLoop, layout.Void, 0, count)
	loop.sourcePos = h.header.end.sourcePos
	for _, s := range k.streams {
		loop.args = append(loop.args, s.array, h.firstValue(c.phi, s.index))
	}
	loop.kernel, loop.args = k, append(loop.args, k.invariants...)
	if k.total != nil {
		loop.kind = k.total.kind
	}
	h.append(loop)
	if k.total != nil {
		k.total.args[0] = h.compute(opAdd, loop.kind, k.total.args[0], loop)
	}
	c.phi.args[0] = h.compute(opAdd, layout.Int, c.phi.args[0], h.compute(opConvert, layout.Int, count))
}

// firstValue computes an index as it is in the first iteration.
func (h *hoister) firstValue(phi, index *value) *value {
	switch {
	case index == phi:
		return phi.args[0]
	case !h.varies(index):
		return index
	}
	return h.compute(index.op, layout.Int, h.firstValue(phi, index.args[0]), h.firstValue(phi, index.args[1]))
}
