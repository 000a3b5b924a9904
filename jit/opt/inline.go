package opt

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/frontend"
	"github.com/troupe-vm/troupe/jit/routine"
)

// Limits of inlining. Sizes of bodies are in instructions.
const (
	trivialSize = 10
	smallSize   = 30
	hotSize     = 260
	// A site is hot if it runs this often for each call of the compiled method.
	hotFrequency  = 0.2
	coldFrequency = 0.01

	maxDepth       = 14 // not counting lambda forms and forced inlining
	maxForcedDepth = 60
	maxRecursion   = 1
	// A callee that has this many bytes of optimized code is called, unless its
	// arguments promise more than the saving of a call.
	largeCode = 2500

	inlineBudget = 5000 // values in the graph, after which only trivial bodies are inlined
	maxValues    = 40000
)

// inline builds the current call from m's body, or reports false and builds nothing.
func (b *builder) inline(in *ir.Instr, m *frontend.Method, args []*value) bool {
	f, refusal := b.flowOf(m)
	if refusal == "" {
		refusal = b.refusal(f, args)
	}
	if b.log != nil {
		b.log("%*s%s.%s %s", 2*b.scope.depth+2, "", m.ClassName, m.Name, refusal)
	}
	if refusal != "" {
		return false
	}
	b.assumptions = append(b.assumptions, frontend.Assumption{Kind: frontend.Inlined, Record: m.Offset, Value: uint64(f.ID)})
	caller, slots, index := b.scope, b.slots, b.index
	callee := b.newScope(f, b.block.frequency)
	callee.caller, callee.outer, callee.depth, callee.frame = caller, b.callState(), caller.depth+1, caller.frame-in.B
	callee.callIndex, callee.callerSlots = index, slots
	if !m.Static && !m.Holder.Interface {
		b.learn(args[0], b.typeFor(m.Holder))
	}
	b.scope, b.slots = callee, append(args, make([]*value, f.slots-len(args))...)
	b.walk(0)
	b.scope = caller
	b.moveTo(index)
	return true
}

func (b *builder) flowOf(m *frontend.Method) (f *flow, refusal string) {
	if m.Native || m.Abstract {
		return nil, "has no bytecode"
	}
	if routine.Exists(m, &b.target) {
		return nil, "has a routine"
	}
	body, ok := b.oracle.Body(m.Offset)
	switch {
	case !ok:
		return nil, "has never run"
	case b.flows[body.ID] != nil:
	case len(body.Program.Code) > 4*hotSize:
		return nil, "is huge"
	default:
		b.flows[body.ID] = newFlow(body, b.oracle.Details(body.ID), 0)
	}
	return b.flows[body.ID], ""
}

// refusal says why a body is not to be inlined here, if it is not.
func (b *builder) refusal(f *flow, args []*value) string {
	var depth, recursion int
	for s := b.scope; s != nil; s = s.caller {
		if !s.ForceInline && !s.LambdaForm {
			depth++
		}
		if s.ID == f.ID {
			recursion++
		}
	}
	size, frequency := f.size(), b.block.frequency
	switch {
	case f.DontInline, f.tangled:
		return "must not be inlined"
	case b.scope.depth >= maxForcedDepth || b.values > maxValues/2:
		return "is too deep"
	case (f.ForceInline || f.LambdaForm) && (recursion <= maxRecursion || f.LambdaForm):
		return ""
	case recursion > maxRecursion:
		return "is recursive"
	case size <= trivialSize && len(f.assigned) == 0:
		return ""
	case depth >= maxDepth:
		return "is too deep"
	case b.values > inlineBudget:
		return "is over the budget"
	case frequency < coldFrequency:
		return "is cold here"
	case f.counters(0).Count < matureCount && size > smallSize:
		return "has no profile"
	case size > hotSize || size > smallSize && frequency < hotFrequency:
		return "is too large"
	case f.OptimizedSize > largeCode && !slices.ContainsFunc(args, promising):
		return "is compiled and large"
	}
	return ""
}

// promising reports whether an argument is likely to let the callee's code fold away.
func promising(v *value) bool {
	return v != nil && v.kind == layout.Ref && (v.op == opNew || v.op == opObject)
}

// size counts the instructions that are likely to make code: not moves, nor what leads to a throw.
func (f *flow) size() (n int) {
	throws := false
	for _, in := range slices.Backward(f.Program.Code) {
		if throws = in.Op == ir.Throw || throws && in.Op.FallsThrough() && !in.Op.Branches(); !throws && in.Op != ir.Move && in.Op != ir.Const {
			n++
		}
	}
	return n
}
