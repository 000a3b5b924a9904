package ssa

import (
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/stubs"
)

// Limits of inlining. Sizes of bodies are in instructions.
const (
	trivialSize = 10
	smallSize   = 30
	hotSize     = 260
	// A site is hot if it runs this often for each call of the compiled method.
	hotFrequency  = 0.2
	coldFrequency = 0.01

	maxDepth                        = 14 // not counting lambda forms and forced inlining
	maxForcedDepth                  = 60
	maxRecursion, maxSmallRecursion = 1, 3
	// A callee whose own optimized code has more than LargeCode bytes is not inlined, unless
	// an argument is likely to fold much of it away.
	LargeCode = 2000

	// Once inlined bodies have added so many values, only trivial and forced ones are inlined. Each doubling of a call's
	// frequency allows it more, so that the first calls in a method do not leave nothing to its busiest.
	inlineBudget, budgetPerDoubling, largestBudget = 1000, 350, 6000
	forcedBudget                                   = 30000
	maxValues                                      = 250000
)

// inline builds the current call from m's body, or reports false and builds nothing.
func (b *builder) inline(in *ir.Instr, m *frontend.Method, args []*value) bool {
	c, whyNot := b.calleeFor(m)
	var site callSite
	if b.refused = (refusal{}); whyNot == "" {
		site = b.scope.site.within(b.index, c.ID)
		whyNot = b.whyNot(c, site, args)
	}
	if b.log != nil {
		b.log("%*s%s.%s %s", 2*b.scope.depth+2, "", m.ClassName, m.Name, whyNot)
	}
	if whyNot != "" {
		return false
	}
	if c.Blackhole {
		b.consume(args)
	}
	f := b.flowOf(c)
	b.assumptions = append(b.assumptions, frontend.Assumption{Kind: frontend.Inlined, Subject: m.Offset, Value: uint64(f.ID)})
	call, caller, before := b.cursor, b.scope, b.values
	inner := b.newScope(f, b.block.frequency)
	inner.outer, inner.depth, inner.frame = b.callState(), caller.depth+1, caller.frame-in.B
	inner.call, inner.callerSlots, inner.site, inner.wanted = call, b.slots, site, caller.wanted || b.wanted[site]
	if !m.Static {
		inner.receiver = args[0]
	}
	if caller.depth == 0 {
		b.inlineStart = before
		defer func() { b.inlined += b.values - before }()
	}
	if !m.Static && !m.Holder.Interface {
		b.learn(args[0], b.typeFor(m.Holder))
	}
	b.scope, b.slots = inner, append(args, make([]*value, f.slots-len(args))...)
	b.walk()
	b.resume(call)
	return true
}

// mustExist is the aux of an opKeepAlive that stands for a use which the optimizer cannot see.
const mustExist = 1

// consume has args computed, at no further cost. Benchmarks rely on it to keep the work that they measure.
func (b *builder) consume(args []*value) {
	for _, arg := range args {
		if arg != nil {
			b.add(b.newValue(opKeepAlive, layout.Void, mustExist, arg))
		}
	}
}

// callee is a body that might be inlined. Its profile is asked for only if its size allows.
type callee struct {
	frontend.Body
	frontend.Details
	size int
	flow *flow
}

func (b *builder) calleeFor(m *frontend.Method) (c *callee, whyNot string) {
	switch {
	case b.callees[m.Offset] != nil:
		return b.callees[m.Offset], ""
	case m.Native || m.Abstract:
		return nil, "has no bytecode"
	case stubs.Exists(m, &b.target):
		return nil, "has an intrinsic stub"
	}
	body, ok := b.oracle.Body(m.Offset)
	switch {
	case !ok:
		return nil, "has never run"
	case len(body.Program.Code) > 4*hotSize || body.Program.FrameSize > mostSlots*layout.SlotSize:
		return nil, "is huge"
	}
	b.callees[m.Offset] = &callee{Body: body, Details: b.oracle.Details(body.ID), size: SizeOf(body.Program)}
	return b.callees[m.Offset], ""
}

func (b *builder) flowOf(c *callee) *flow {
	if c.flow == nil {
		c.flow = b.newFlow(c.Body, c.Details, 0)
	}
	return c.flow
}

// LeastFrequency is how often a body of that size must be called, for each call of the
// compiled method, to be inlined without @ForceInline.
func LeastFrequency(size int) float64 {
	switch {
	case size <= trivialSize:
		return 0
	case size <= smallSize:
		return coldFrequency
	case size <= hotSize:
		return hotFrequency
	}
	return math.Inf(1)
}

// whyNot returns the reason not to inline c here, or "".
func (b *builder) whyNot(c *callee, site callSite, args []*value) string {
	var depth, recursion int
	for s := b.scope; s != nil; s = s.call.scope {
		if !s.ForceInline && !s.LambdaForm {
			depth++
		}
		if s.ID == c.ID {
			recursion++
		}
	}
	spent, mostRecursion := b.inlined, maxRecursion
	if b.scope.depth > 0 {
		spent += b.values - b.inlineStart
	}
	if c.size <= smallSize && spent < inlineBudget/2 {
		mostRecursion = maxSmallRecursion
	}
	budget := int32(min(inlineBudget+budgetPerDoubling*math.Log2(max(b.block.frequency, 1)), largestBudget))
	if b.scope.wanted {
		budget = largestBudget
	} else if c.size <= smallSize {
		budget += budget / 2
	}
	costly := func(why string) string {
		b.refused = refusal{site, max(c.size, 1)}
		return why
	}
	switch frequency := b.block.frequency; {
	case c.DontInline, c.Program.ListsLocks():
		return "must not be inlined"
	case b.scope.depth >= maxForcedDepth || spent > forcedBudget:
		return "is too deep"
	case (c.ForceInline || c.LambdaForm) && (recursion <= maxRecursion || c.LambdaForm):
		return ""
	case recursion > mostRecursion:
		return "is recursive"
	case c.size <= trivialSize && !b.flowOf(c).loops:
		return ""
	case frequency < coldFrequency:
		return "is cold here"
	case b.wanted[site] && b.flowOf(c).counters(0).Count >= MatureCount:
		return ""
	case depth >= maxDepth:
		return costly("is too deep")
	case spent > budget:
		return costly("is over the budget")
	case frequency < LeastFrequency(c.size):
		return costly("is too large")
	case b.flowOf(c).counters(0).Count < MatureCount && c.size > smallSize:
		return "has no profile"
	case c.flow.profile.OptimizedSize > LargeCode && !slices.ContainsFunc(args, likelyToFold):
		return costly("is compiled and large")
	}
	return ""
}

// likelyToFold reports whether an argument is likely to let the callee's code fold away.
func likelyToFold(v *value) bool {
	return v != nil && v.kind == layout.Ref && (v.op == opNew || v.op == opObject)
}

// SizeOf counts the instructions that are likely to make code: not moves, nor what leads to a throw.
func SizeOf(p *ir.Program) (n int) {
	throws := false
	for _, in := range slices.Backward(p.Code) {
		if throws = in.Op == ir.Throw || throws && in.Op.FallsThrough() && !in.Op.Branches(); !throws && in.Op != ir.Move && in.Op != ir.Const {
			n++
		}
	}
	return n
}
