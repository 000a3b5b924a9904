package ssa

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
)

// builder turns bodies into a graph by abstract interpretation: each slot holds an SSA value.
// It visits regions in reverse postorder, so all forward edges to a region are known before it is built.
// A loop's header gets a phi for each slot that the loop assigns, and back edges fill those in later.
type builder struct {
	*graph
	path
	cursor
	saved *frameState // the state at index, built on first use

	refused      refusal // of the current call, if its size is not 0
	hasAllocated bool
	inIntrinsic  bool // so a check that fails must let the real method throw
	// inlined is the values that the method's finished calls have added by inlining, and inlineStart where the current one began.
	inlined, inlineStart int32

	callees  map[layout.Offset]*callee
	numbered numbering
	facts    map[*value][]fact
	decided  map[valueKey][]outcome
	log      func(format string, args ...any)
}

// cursor is an instruction that is being built.
type cursor struct {
	scope  *scope
	region *region
	index  int32
}

// path is the builder's state along one control-flow edge.
type path struct {
	block  *block // nil if control cannot come here
	slots  []*value
	memory memory
	key    int // while it waits for a dispatcher, the edge that it wants
}

// scope is a body that is being built: the method's own, or one inlined into it.
type scope struct {
	*flow
	outer  *frameState
	weight float64 // turns the profile's counts into frequencies
	depth  int
	site   callSite
	wanted bool  // it is, or is within, a call that has been reconsidered
	frame  int32 // how far below the real frame pointer deoptimization puts this frame

	// These two are by the number of a region.
	waiting [][]path
	headers []*header
	// Where an inlined body was called, and its caller's slots there.
	call                  cursor
	callerSlots           []*value
	receiver, constructed *value // the second is set once it has written a final field of that
}

// header is the top of a loop that has been started.
type header struct {
	block     *block
	variables []variable // of its phis
}

func (b *builder) newScope(f *flow, frequency float64) *scope {
	return &scope{
		flow: f, weight: frequency / float64(max(f.counters(0).Count, 1)),
		waiting: make([][]path, len(f.order)), headers: make([]*header, len(f.order)),
	}
}

func (g *graph) build(log func(string, ...any)) {
	b := &builder{graph: g, callees: map[layout.Offset]*callee{}, numbered: g.newNumbering(), facts: map[*value][]fact{}, decided: map[valueKey][]outcome{}, log: log}
	f := g.newFlow(g.root, g.oracle.Details(g.root.ID), g.entry)
	if f.Program.ListsLocks() {
		decline("its locking is not balanced")
	}
	b.scope, b.path = b.newScope(f, 1), path{block: g.newBlock(1), slots: make([]*value, f.slots)}
	kinds := f.kindsAt(g.entry)
	for n := range f.live[g.entry].members {
		b.slots[n] = b.add(g.newValue(opParam, kinds[n], int64(f.slot(n))))
	}
	if receiver := b.slots[0]; receiver != nil && !f.Method.Static && g.entry == 0 {
		receiver.typ = b.typeFor(f.Method.Holder)
		receiver.typ.nonNull = true
	}
	if g.entry == 0 {
		n := int(f.Program.ArgSlots) - classfile.ParameterSlots(f.Method.Descriptor)
		for parameter := range classfile.Parameters(f.Method.Descriptor) {
			if b.slots[n] != nil {
				b.declare(b.slots[n], f.Method.Holder.Offset, parameter)
			}
			n += layout.KindOf(parameter).Slots()
		}
	}
	if g.entry == 0 {
		b.scope.receiver = b.slots[0]
	}
	b.walk()
	g.building = sourcePos{}
}

// walk builds the current scope, starting from the current path.
func (b *builder) walk() {
	s := b.scope
	b.stackNeeded = max(b.stackNeeded, s.frame+s.Program.FrameSize)
	first := s.before.edges[0]
	b.key = first.key
	s.waiting[first.to.number] = []path{b.path}
	for _, r := range s.order {
		paths := s.waiting[r.number]
		if len(paths) == 0 {
			continue
		}
		b.checkTime()
		b.resume(cursor{s, r, r.start})
		if r.dispatches {
			b.startDispatcher(paths)
			continue
		}
		if b.merge(paths); r.assigned != nil {
			b.startLoop()
		}
		b.run()
	}
	b.block = nil
}

// within runs build at an instruction of a caller of the current scope. It is how a return or a throw continues there. build must end the path.
func (b *builder) within(at cursor, slots []*value, build func()) {
	inner, inIntrinsic := b.cursor, b.inIntrinsic
	b.slots, b.inIntrinsic = slices.Clone(slots), false
	b.resume(at)
	build()
	b.resume(inner)
	b.inIntrinsic = inIntrinsic
}

func (b *builder) resume(at cursor) {
	b.cursor = at
	b.moveTo(at.index)
}

func (b *builder) moveTo(index int32) {
	b.index, b.saved = index, nil
	b.building = sourcePos{b.position(), b.scope.outer}
}

// run builds instructions until the path ends, or is handed to another region.
func (b *builder) run() {
	for s, r := b.scope, b.region; ; b.moveTo(b.index + 1) {
		if b.values > maxValues {
			decline("it is too large")
		}
		b.maybeStressDeoptimization(&s.Program.Code[b.index])
		b.instruction(&s.Program.Code[b.index])
		if b.block == nil {
			return
		}
		if b.index == r.last {
			b.jump(b.index + 1)
			return
		}
	}
}

// jump ends the current path by handing it to the region at target.
func (b *builder) jump(target int32) {
	if e, seen := b.region.edgeTo(target); seen {
		b.follow(e)
	} else {
		b.exit(framemap.UncommonTrap)
	}
}

func (b *builder) follow(e edge) {
	s := b.scope
	switch h := s.headers[e.to.number]; {
	case b.block == nil:
	case h != nil && e.to.dispatches:
		b.enterDispatcher(h, e.key)
	case h != nil:
		for i, phi := range h.block.phis {
			phi.args = append(phi.args, b.slots[h.variables[i].slot])
		}
		b.endWith(b.newValue(opGoto, layout.Void, 0)).linkTo(h.block)
	case e.to.assigned == nil && b.worthCopying(e.target):
		b.within(cursor{s, e.to, e.target}, b.slots, b.run)
	default:
		b.key = e.key
		s.waiting[e.to.number] = append(s.waiting[e.to.number], b.path)
	}
	b.block = nil
}

// worthCopying reports whether to build the region at start once for each path to it (tail duplication).
// That removes a boolean which an inlined method computes with branches, and its caller then tests.
func (b *builder) worthCopying(start int32) bool {
	code := b.scope.Program.Code[start:]
	if op := code[0].Op; op == ir.IAndImm && !b.scope.starts[start+1] {
		return code[1].Op == ir.Return
	} else if op >= ir.IfEqImm && op <= ir.IfLeImm || op == ir.IfNull || op == ir.IfNotNull {
		tested := b.get(code[0].A)
		return tested.op.isConstant() || tested.kind == layout.Ref && b.typeOf(tested).nonNull
	}
	return code[0].Op == ir.Goto || code[0].Op >= ir.Return && code[0].Op <= ir.ReturnVoid
}

func (b *builder) endWith(end *value) *block {
	ended := b.block
	end.block, ended.end, b.block = ended, end, nil
	return ended
}

// merge joins the paths to the current instruction.
func (b *builder) merge(paths []path) {
	b.path = paths[0]
	if len(paths) == 1 {
		return
	}
	join, dominator := b.newBlock(0), paths[0].block
	slots, memory := make([]*value, len(b.slots)), b.memory
	for n := range b.scope.live[b.index].members {
		slots[n] = paths[0].slots[n]
		if slices.ContainsFunc(paths, func(p path) bool { return p.slots[n] != slots[n] }) {
			slots[n] = b.joinSlot(join, paths, n)
		}
	}
	for _, b.path = range paths {
		join.frequency += b.block.frequency
		dominator, memory = commonDominator(dominator, b.block), memory.shared(b.memory)
		b.endWith(b.newValue(opGoto, layout.Void, 0)).linkTo(join)
	}
	join.setDominator(dominator)
	b.path = path{block: join, slots: slots, memory: memory}
}

func (b *builder) joinSlot(join *block, paths []path, n int) *value {
	phi, typed := b.newPhi(join, paths[0].slots[n].kind), false
	phi.typ.nonNull = phi.kind == layout.Ref
	for _, b.path = range paths {
		v := b.slots[n]
		t := b.typeOf(v)
		phi.args, phi.typ.nonNull = append(phi.args, v), phi.typ.nonNull && t.nonNull
		switch {
		case v.is(0):
		case !typed:
			phi.typ.class, phi.typ.exact, typed = t.class, t.exact, true
		case t.class != phi.typ.class:
			phi.typ.class, phi.typ.exact = 0, false
		default:
			phi.typ.exact = phi.typ.exact && t.exact
		}
	}
	return phi
}

func (g *graph) newPhi(b *block, kind layout.Kind) *value {
	phi := g.newValue(opPhi, kind, 0)
	phi.block, b.phis = b, append(b.phis, phi)
	return phi
}

func (b *builder) startLoop() {
	const assumedIterations = 8
	s, entry := b.scope, b.newValue(opLoopEntry, layout.Void, 0)
	entry.trapSite, entry.aux = b.position(), int64(s.counters(b.index).Traps)
	b.addWithState(entry)
	frequency := b.block.frequency * assumedIterations
	if count := s.counters(b.index).Count; count > 0 {
		frequency = max(b.block.frequency, float64(count)*s.weight)
	}
	h, slots := &header{block: b.newBlock(frequency)}, slices.Clone(b.slots)
	h.block.setDominator(b.block)
	for n := range s.live[b.index].members {
		if b.region.assigned.has(n) {
			phi := b.newPhi(h.block, slots[n].kind)
			phi.args, slots[n], h.variables = []*value{slots[n]}, phi, append(h.variables, variable{n, phi.kind})
		}
	}
	b.endWith(b.newValue(opGoto, layout.Void, 0)).linkTo(h.block)
	s.headers[b.region.number], b.path = h, path{block: h.block, slots: slots, memory: b.memory.acrossCall()}
	if b.saved = nil; !s.dispatches {
		b.poll()
	}
}

func (b *builder) poll() { b.addWithState(b.newValue(opPoll, layout.Void, 0)) }

func (b *builder) get(slot int32) *value    { return b.slots[b.scope.number(slot)] }
func (b *builder) set(slot int32, v *value) { b.slots[b.scope.number(slot)] = v }

func (b *builder) position() framemap.Position {
	return framemap.Position{Body: b.scope.ID, Index: b.index}
}

// currentState returns the frame state in which the interpreter executes the current instruction again.
func (b *builder) currentState() *frameState {
	if b.saved == nil {
		b.saved = b.stateOf(b.scope.live[b.index])
	}
	return b.saved
}

// callState is the frame while the current instruction's callee runs.
func (b *builder) callState() *frameState {
	live := b.scope.newSet()
	b.scope.liveAcross(int(b.index), live)
	return b.stateOf(live)
}

func (b *builder) stateOf(live bitset) *frameState {
	count := live.count()
	s := b.stateSlab.New(frameState{Position: b.position(), outer: b.scope.outer, slots: b.slotSlab.Make(count)[:0], values: b.listSlab.Make(count)[:0]})
	for n := range live.members {
		s.slots, s.values = append(s.slots, b.scope.slot(n)), append(s.values, b.slots[n])
	}
	return s
}

// add appends v to the current block. On a path that has ended, it does nothing, so
// an instruction need not check after each of its guards.
func (b *builder) add(v *value) *value {
	v.block = b.block
	if b.block != nil {
		b.block.values = append(b.block.values, v)
	}
	return v
}

func (b *builder) addWithState(v *value) *value {
	v.state = b.currentState()
	return b.add(v)
}

// pure folds v and looks for an equal value that dominates it. It adds v only if both fail.
func (b *builder) pure(v *value) *value {
	if folded := b.fold(v); folded != v || b.block == nil {
		return folded
	}
	v.block = b.block
	if earlier := b.numbered.find(v); earlier != v {
		return earlier
	}
	return b.add(v)
}

func (b *builder) compute(o op, kind layout.Kind, args ...*value) *value {
	return b.pure(b.newValue(o, kind, 0, args...))
}

func (b *builder) choose(c condition, yes, no *value) *value {
	v := b.newValue(opSelect, yes.kind, 0, c.x, c.y, yes, no)
	v.test = c.test
	return b.pure(v)
}
