package ssa

import (
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// fact is what a test has proved about a reference, in the blocks that block dominates.
type fact struct {
	block *block
	refType
}

func (b *builder) learn(v *value, t refType) {
	if b.block != nil {
		b.facts[v] = append(b.facts[v], fact{b.block, t})
	}
}

// learnClass records that v has passed a class test. It forgets the references that were loaded from v earlier: their types
// only hold after the test, so they must be loaded again behind it.
func (b *builder) learnClass(v, class *value, exact bool) {
	b.learn(v, refType{layout.Offset(class.aux), exact, true})
	b.memory = b.memory.without(func(c content) bool { return c.object == v && c.kind == layout.Ref })
}

// typeOf returns all that is known of v here.
func (b *builder) typeOf(v *value) refType {
	t := v.typ
	for _, f := range b.facts[v] {
		if b.block == nil || !f.block.dominates(b.block) {
			continue
		}
		t.nonNull = t.nonNull || f.nonNull
		if !t.exact && f.class != 0 && (f.exact || t.class == 0 || !b.oracle.IsSubtype(t.class, f.class)) {
			t.class, t.exact = f.class, f.exact
		}
	}
	return t
}

// typeFor is the type of a variable that is declared as class. The verifier does not check
// interface types, so those say nothing.
func (b *builder) typeFor(class frontend.Class) refType {
	details := b.class(class.Offset)
	if details.Interface {
		return refType{}
	}
	return refType{class: class.Offset, exact: details.Leaf}
}

// declare notes the type that a descriptor in holder gives v.
func (b *builder) declare(v *value, holder layout.Offset, descriptor string) {
	if v.kind != layout.Ref || v.op.isConstant() || descriptor == "Ljava/lang/Object;" {
		return
	}
	if class := b.oracle.Declared(holder, descriptor); class != 0 {
		b.learn(v, b.typeFor(frontend.Class{Offset: class}))
	}
}

func (b *builder) notNull(v *value) *value {
	b.require(when(v, notEqual, b.null()), "NullPointerException")
	return v
}

// classOf returns the class of an object that is not null.
func (b *builder) classOf(v *value) *value {
	if t := b.typeOf(v); t.exact {
		return b.metadata(opClass, t.class)
	}
	return b.compute(opClassOf, layout.Int, v)
}

func (b *builder) metadataField(metadata *value, offset int32) *value {
	return b.pure(b.newValue(opMetadata, layout.Int, int64(offset), metadata))
}

// surelyInstance reports whether v is null or an instance of class.
func (b *builder) surelyInstance(v *value, class layout.Offset) bool {
	t, details := b.typeOf(v), b.class(class)
	return v.is(0) || details.Root || t.class != 0 && b.oracle.IsSubtype(t.class, class)
}

// isInstance tests an object that is not null.
func (b *builder) isInstance(v *value, class layout.Offset) condition {
	details, wanted := b.class(class), b.metadata(opClass, class)
	if sure := b.surelyInstance(v, class); sure || b.typeOf(v).exact {
		return when(b.boolean(sure), notEqual, b.integer(0))
	}
	switch actual := b.classOf(v); {
	case details.Leaf:
		return when(actual, equal, wanted)
	case details.DisplayAt != 0:
		return when(b.metadataField(actual, details.DisplayAt), equal, wanted)
	default:
		return when(b.compute(opIsSubtype, layout.Int, actual, wanted), notEqual, b.integer(0))
	}
}

// rarely is the chance given to null, or to another unusual case, where there is no profile of it.
const rarely = 0.01

// unlessNull builds the null test that comes before a class test. It speculates that the object is
// not null, which saves a branch here and a check at each later use.
func (b *builder) unlessNull(v *value, ifNull, otherwise func()) {
	c := when(v, equal, b.null())
	if _, known := b.resolve(c.normal()); !known && b.maySpeculate() {
		b.speculate(c.negated())
	}
	b.fork(c, rarely, ifNull, otherwise)
}

func (b *builder) instanceOf(v *value, class layout.Offset) {
	no := func() { b.yield(b.integer(0)) }
	b.unlessNull(v, no, func() { b.testInstance(v, class, no) })
}

// testInstance yields true if an object that is not null is an instance of class, and otherwise builds no.
// One bit of its class shows that it does not implement most interfaces.
func (b *builder) testInstance(v *value, class layout.Offset, no func()) {
	const sameBit = 0.05
	chance := b.chanceOfTrue()
	if details := b.class(class); details.Interface && !b.typeOf(v).exact && !b.surelyInstance(v, class) {
		bit := b.compute(opAnd, layout.Int, b.metadataField(b.classOf(v), layout.ClassSecondaryBits), b.integer(1<<details.SecondaryBit))
		b.unless(when(bit, notEqual, b.integer(0)), 1-chance, no)
		chance = 1 - sameBit
	}
	b.fork(b.isInstance(v, class), chance, func() { b.yield(b.integer(1)) }, no)
}

// chanceOfTrue reads the profile of the branch, if any, that tests the current instruction's result.
func (b *builder) chanceOfTrue() float64 {
	next, counts := b.scope.Program.Code[b.index+1].Op, b.scope.counters(b.index+1)
	fell := (float64(min(counts.Second, counts.Count)) + 0.5) / (float64(counts.Count) + 1)
	switch next {
	case ir.IfEqImm:
		return fell
	case ir.IfNeImm:
		return 1 - fell
	}
	return 0.5
}

// checkCast throws a ClassCastException if mayRaise is set. The interpreter knows what else to throw.
func (b *builder) checkCast(v *value, class layout.Offset, mayRaise bool) {
	if b.surelyInstance(v, class) {
		return
	}
	b.unlessNullThenJoin(v, func() {
		if mayRaise {
			b.require(b.isInstance(v, class), "ClassCastException", v)
		} else {
			b.check(b.isInstance(v, class))
		}
	})
	b.learn(v, refType{class: class, exact: b.class(class).Leaf})
}

// unlessNullThenJoin builds a check that null passes.
func (b *builder) unlessNullThenJoin(v *value, check func()) {
	var paths []path
	arrive := func() {
		if b.block != nil {
			paths = append(paths, b.path)
		}
	}
	b.unlessNull(v, arrive, func() { check(); arrive() })
	b.block = nil
	if len(paths) > 0 {
		b.merge(paths)
	}
}

// checkStore is the check of aastore.
func (b *builder) checkStore(array, element *value) {
	if element.is(0) || element.op == opLoadElement && element.args[0] == array {
		return
	}
	if declared := b.class(b.typeOf(array).class); declared != nil && declared.Element != 0 && b.maySpeculate() {
		b.speculate(when(b.classOf(array), equal, b.metadata(opClass, declared.Offset)))
	}
	class := b.classOf(array)
	if class.op == opClass {
		b.checkCast(element, b.class(layout.Offset(class.aux)).Element, false)
		return
	}
	b.unlessNullThenJoin(element, func() {
		fits := b.compute(opIsSubtype, layout.Int, b.classOf(element), b.metadataField(class, layout.ClassElement))
		b.check(when(fits, notEqual, b.integer(0)))
	})
}
