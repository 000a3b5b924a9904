package ssa

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/ir"
)

// A throw whose handler is in the same compilation is a jump, if that handler has
// been seen to run. Every other exception is left to the runtime.

// catches reports whether the instruction at index may jump to h. A handler
// earlier in the bytecode could close a cycle that has no poll.
func (f *flow) catches(h ir.Handler, index int32) bool {
	from, to := f.Program.BCI[index], f.Program.BCI[h.Target]
	return f.handles && h.Covers(from) && (to > from || to == ir.NoBCI) && f.counters(h.Target).Count > 0
}

// successors is the program's, with the handlers that a throw here, or in a callee, may jump to.
func (f *flow) successors(index int, yield func(int)) {
	p := f.Program
	if op := p.Code[index].Op; op == ir.Throw || op.Calls() {
		for _, h := range p.Handlers {
			if f.catches(h, int32(index)) {
				yield(int(h.Target))
			}
		}
	}
	p.Successors(index, yield)
}

// candidate is a handler that covers the current instruction, or one of the inlined calls around it.
type candidate struct {
	scope  *scope
	slots  []*value
	number int // among the scope's handlers
	built  bool
}

func (b *builder) throw(exception *value) {
	var candidates []candidate
	for s, index, slots := b.scope, b.index, b.slots; s != nil; s, index, slots = s.caller, s.callIndex, s.callerSlots {
		for n, h := range s.Program.Handlers {
			if h.Covers(s.Program.BCI[index]) {
				candidates = append(candidates, candidate{s, slots, n, s.catches(h, index)})
			}
		}
	}
	b.catch(b.notNull(exception), candidates)
}

func (b *builder) catch(exception *value, candidates []candidate) {
	if b.block == nil || !slices.ContainsFunc(candidates, func(c candidate) bool { return c.built }) {
		b.exit(framemap.Deoptimize)
		return
	}
	c := candidates[0]
	h, class := c.scope.Program.Handlers[c.number], c.scope.profile.Catches[c.number]
	enter := func() {
		if !c.built {
			b.exit(framemap.Deoptimize)
			return
		}
		b.within(c.scope, c.slots, h.Target, func() {
			b.set(c.scope.Program.Stack, exception)
			b.jump(h.Target)
		})
	}
	switch {
	case h.CatchType == 0:
		enter()
	case class == 0:
		b.exit(framemap.Deoptimize)
	default:
		b.fork(b.isInstance(exception, class), 0.5, enter, func() { b.catch(exception, candidates[1:]) })
	}
}
