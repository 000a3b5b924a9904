package ssa

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

// outcome records the value of a condition in the blocks that block dominates.
type outcome struct {
	block *block
	holds bool
}

// conditionKey is the same for a condition and its opposite.
func conditionKey(c condition) (key valueKey, positive bool) {
	if positive = c.Relation&1 == 0; !positive {
		c = c.negated()
	}
	return valueKey{test: test{Relation: c.Relation, Unordered: c.Unordered && c.x.isFloat()}, args: [4]int32{c.x.id, c.y.id}}, positive
}

// resolve returns the outcome of a normalized condition, if it is known here.
func (b *builder) resolve(c condition) (holds, known bool) {
	if holds, known = c.decide(); known || b.block == nil {
		return holds, true
	}
	if c.x.kind == layout.Ref && c.y.is(0) && b.typeOf(c.x).nonNull {
		return c.Relation == notEqual, true
	}
	key, positive := conditionKey(c)
	for _, earlier := range b.decided[key] {
		if earlier.block.dominates(b.block) {
			return earlier.holds == positive, true
		}
	}
	return false, false
}

// assume notes that a normalized condition holds from here on.
func (b *builder) assume(c condition) {
	key, positive := conditionKey(c)
	b.decided[key] = append(b.decided[key], outcome{b.block, positive})
	switch x := c.x; {
	case x.kind == layout.Ref && c.Relation == notEqual && c.y.is(0):
		b.learn(x, refType{nonNull: true})
	case x.op == opClassOf && c.Relation == equal && c.y.op == opClass:
		b.learnClass(x.args[0], c.y, true)
	case x.op == opMetadata && c.Relation == equal && c.y.op == opClass && x.aux >= int64(layout.ClassDisplay) && x.args[0].op == opClassOf:
		b.learnClass(x.args[0].args[0], c.y, false)
	case x.op == opIsSubtype && c.Relation == notEqual && c.y.is(0) && x.args[0].op == opClassOf && x.args[1].op == opClass:
		b.learnClass(x.args[0].args[0], x.args[1], false)
	}
}

// check deoptimizes unless c holds, so that the interpreter can throw. The code stays valid.
func (b *builder) check(c condition) { b.guard(c, framemap.Deoptimize) }

// speculate adds an uncommon trap unless c holds. If that fires, the code is discarded.
func (b *builder) speculate(c condition) { b.guard(c, framemap.UncommonTrap) }

func (b *builder) guard(c condition, action framemap.Action) {
	c = c.normal()
	if holds, known := b.resolve(c); known {
		if !holds {
			b.exit(action)
		}
		return
	}
	v := b.newValue(opGuard, layout.Void, 0, c.x, c.y)
	v.test, v.action, v.trapSite, v.mayTrap = c.test, action, b.position(), c.x.kind == layout.Ref && b.maySpeculate()
	b.addWithState(v)
	b.assume(c)
}

func (b *builder) exit(action framemap.Action) {
	if b.block != nil {
		v := b.newValue(opExit, layout.Void, 0)
		v.action, v.trapSite, v.state = action, b.position(), b.currentState()
		b.endWith(v)
	}
}

// maySpeculate reports whether no uncommon trap has fired at the current instruction.
func (b *builder) maySpeculate() bool { return b.scope.counters(b.index).Traps == 0 }

// fork builds yes on the path where c holds, and no on the other. Each must end its path.
func (b *builder) fork(c condition, probability float64, yes, no func()) {
	if b.block == nil {
		return
	}
	c = c.normal()
	if holds, known := b.resolve(c); known && holds {
		yes()
		return
	} else if known {
		no()
		return
	}
	end := b.newValue(opIf, layout.Void, 0, c.x, c.y)
	end.test = c.test
	b.split(end, []float64{probability, 1 - probability}, func(i int) {
		if i == 0 {
			b.assume(c)
			yes()
		} else {
			b.assume(c.negated())
			no()
		}
	})
}

// split ends the block, and builds each of its successors.
func (b *builder) split(end *value, shares []float64, build func(successor int)) {
	before, at, saved := b.path, b.cursor, b.saved
	b.endWith(end)
	for i, share := range shares {
		next := b.newBlock(before.block.frequency * share)
		next.setDominator(before.block)
		before.block.linkTo(next)
		b.resume(at)
		b.path, b.saved = path{block: next, slots: b.listSlab.Clone(before.slots), memory: before.memory}, saved
		build(i)
	}
	b.resume(at)
	b.saved = saved
}

func (b *builder) branch(in *ir.Instr) {
	c := condition{x: b.get(in.A)}
	switch op := in.Op; {
	case op >= ir.IfNull:
		c.Relation, c.y = relation(op-ir.IfNull), b.null()
	case op >= ir.IfSame:
		c.Relation, c.y = relation(op-ir.IfSame), b.get(in.B)
	case op >= ir.IfEqImm:
		c.Relation, c.y = relation(op-ir.IfEqImm), b.integer(int64(in.B))
	default:
		c.Relation, c.y = relation(op-ir.IfEq), b.get(in.B)
	}
	target, next := int32(in.Target(int(b.index))), b.index+1
	c, counts := b.compareClasses(c), b.scope.counters(b.index)
	if neverJumps := b.scope.unseen(b.index, target); neverJumps || b.scope.unseen(b.index, next) {
		unseen := next
		if neverJumps {
			c, target, unseen = c.negated(), next, target
		}
		b.releaseOperand(in, c, unseen)
		b.speculate(c)
		b.saved = nil
		b.jump(target)
		return
	}
	chance := (float64(counts.Count-min(counts.Second, counts.Count)) + 0.5) / (float64(counts.Count) + 1)
	before := b.block
	side := func(to int32, chance float64) func() {
		return func() {
			if b.block != before {
				b.markSide(chance)
			}
			b.jump(to)
		}
	}
	b.fork(c, chance, side(target, chance), side(next, 1-chance))
}

// markSide starts a side of a branch. If it is a rare one, escape analysis may want to allocate there.
func (b *builder) markSide(chance float64) {
	if chance > sinkShare || !b.hasAllocated {
		return
	}
	for s := b.currentState(); s != nil; s = s.outer {
		if slices.ContainsFunc(s.values, func(v *value) bool {
			return v.op.allocates() || v.op == opPhi && v.kind == layout.Ref && v.args[0].op.allocates()
		}) {
			b.addWithState(b.newValue(opSideEntry, layout.Void, 0))
			return
		}
	}
}

// compareClasses turns a comparison of what getClass returns into one of the classes themselves, from which types can be learned.
func (b *builder) compareClasses(c condition) condition {
	classOf := func(mirror *value) *value {
		if mirror.op == opMetadata && mirror.kind == layout.Ref {
			return mirror.args[0]
		}
		if mirror.op == opObject && mirror.object.Mirrored != 0 {
			return b.metadata(opClass, mirror.object.Mirrored)
		}
		return nil
	}
	if c.x.op == opMetadata || c.y.op == opMetadata {
		if x, y := classOf(c.x), classOf(c.y); x != nil && y != nil {
			return condition{c.test, x, y}
		}
	}
	return c
}

// releaseOperand puts a constant in the guard's frame state in place of the int that the branch tests, if nothing else
// reads that int. Any value that takes the same side will do for the interpreter, and the int need not stay live.
func (b *builder) releaseOperand(in *ir.Instr, c condition, unseen int32) {
	if in.Op < ir.IfEqImm || in.Op > ir.IfLeImm || in.B != 0 || b.scope.live[unseen].has(b.scope.number(in.A)) || len(b.scope.Program.Handlers) > 0 && in.A > b.scope.Program.Stack {
		return
	}
	failing := int64(-1)
	for c.Relation.Holds(failing, 0) {
		failing++
	}
	b.set(in.A, b.integer(failing))
	b.saved = b.stateOf(b.scope.live[b.index])
	b.set(in.A, c.x)
}

func (b *builder) switchOn(key *value, table *ir.SwitchTable) {
	if key.op == opConst {
		target := table.Default
		if i, found := slices.BinarySearch(table.Keys, int32(key.aux)); found {
			target = table.Targets[i]
		}
		b.jump(target)
		return
	}
	end, targets := b.newValue(opSwitch, layout.Void, 0, key), []int32{table.Default}
	successors := map[int32]int{table.Default: 0}
	for i, target := range table.Targets {
		if _, seen := successors[target]; !seen {
			successors[target], targets = len(targets), append(targets, target)
		}
		end.cases = append(end.cases, backend.Case{Key: table.Keys[i], Successor: successors[target]})
	}
	shares, total := make([]float64, len(targets)), 0.0
	for i, target := range targets {
		shares[i] = float64(b.scope.counters(target).Count) + 0.5
		total += shares[i]
	}
	for i := range shares {
		shares[i] /= total
	}
	b.split(end, shares, func(i int) { b.jump(targets[i]) })
}

func (b *builder) returnFrom(in *ir.Instr) {
	end := b.newValue(opReturn, layout.Void, 0)
	var result *value
	if in.Op != ir.ReturnVoid {
		result = b.get(in.A)
		end.args = []*value{result}
	}
	s := b.scope
	if s.constructed != nil {
		b.add(b.newValue(opPublish, layout.Void, 0, s.constructed))
	}
	if s.call.scope != nil {
		b.within(s.call, s.callerSlots, func() { b.yield(result) })
	} else {
		b.endWith(end)
	}
}

// yield ends the current path with the result of a call or a type test.
func (b *builder) yield(result *value) {
	if b.block != nil {
		b.set(b.scope.Program.Code[b.index].A, result)
		b.jump(b.index + 1)
	}
}
