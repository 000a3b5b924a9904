package ssa

import (
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// memory lists the heap locations whose values are known along a path, for load forwarding. Paths share it, so it is copied on write.
type memory []content

// content is the value at an address.
type content struct {
	address
	value *value
	fixed bool
}

type address struct {
	object, index *value // index is nil for a field, or an element at a constant index
	offset        int32
	kind          layout.Kind
	element       bool
}

// maxContents bounds the cost of a lookup.
const maxContents = 48

// aliasClass is equal for addresses that may be the same.
type aliasClass struct {
	offset int32 // 0 for elements
	kind   layout.Kind
}

func (a address) aliasClass() aliasClass {
	if a.element {
		return aliasClass{kind: a.kind}
	}
	return aliasClass{a.offset, a.kind}
}

func (a address) mayBe(other address) bool {
	if a.aliasClass() != other.aliasClass() || a.index == nil && other.index == nil && a.offset != other.offset {
		return false
	}
	same, known := when(a.object, equal, other.object).normal().decide()
	return same || !known
}

func (m memory) without(drop func(content) bool) memory {
	if !slices.ContainsFunc(m, drop) {
		return m
	}
	return slices.DeleteFunc(slices.Clone(m), drop)
}

func (m memory) with(c content) memory { return append(slices.Clip(m[max(len(m)-maxContents, 0):]), c) }
func (m memory) fixedOnly() memory     { return m.without(func(c content) bool { return !c.fixed }) }

func (m memory) acrossCall() memory {
	return m.without(func(c content) bool { return !c.fixed || c.value.op == opContext && c.object.is(0) })
}

func (m memory) shared(other memory) memory {
	return m.without(func(c content) bool { return !slices.Contains(other, c) })
}

// accessAt returns a load or a store, without the value to store.
func (g *graph) accessAt(a address, o op, kind layout.Kind) *value {
	v := g.newValue(o, kind, int64(a.offset), a.object)
	v.access, v.element = a.kind, a.element
	if a.index != nil {
		v.op, v.args = o+opLoadElement-opLoad, append(v.args, a.index)
	}
	return v
}

func addressOf(v *value) address {
	a := address{object: v.args[0], offset: int32(v.aux), kind: v.access, element: v.element}
	if v.op == opLoadElement || v.op == opStoreElement {
		a.index = v.args[1]
	}
	return a
}

func (b *builder) load(a address, fixed bool) *value {
	if box := a.object; box.op == opBox && a == (address{object: box, offset: int32(box.aux), kind: box.args[1].kind}) {
		return box.args[1]
	}
	for _, c := range slices.Backward(b.memory) {
		if c.address == a {
			return c.value
		}
	}
	v := b.add(b.accessAt(a, opLoad, stackKind(a.kind)))
	v.fixed, b.memory = fixed, b.memory.with(content{a, v, fixed})
	return v
}

// fromContext loads a reference from the thread's context. Only a call can change one.
func (b *builder) fromContext(offset int32) *value {
	a := address{object: b.null(), offset: offset}
	if i := slices.IndexFunc(b.memory, func(c content) bool { return c.address == a }); i >= 0 {
		return b.memory[i].value
	}
	v := b.add(b.newValue(opContext, layout.Ref, int64(offset)))
	v.typ.nonNull, b.memory = offset != layout.ContextScopedValueCache, b.memory.with(content{a, v, true})
	return v
}

// acquire adds a load with acquire order: no later access may move ahead of it.
func (b *builder) acquire(v *value) *value {
	v.ordered, b.memory = true, b.memory.fixedOnly()
	return b.add(v)
}

func (b *builder) store(a address, stored *value, fixed bool) {
	if a.kind == layout.Boolean {
		stored = b.compute(opAnd, layout.Int, stored, b.integer(1))
	}
	v := b.add(b.accessAt(a, opStore, layout.Void))
	v.args = append(v.args, stored)
	b.memory = b.memory.without(func(c content) bool { return c.mayBe(a) && (!c.fixed || fixed) })
	b.memory = b.memory.with(content{a, b.narrow(stored, a.kind), fixed})
}

func (b *builder) narrow(v *value, kind layout.Kind) *value {
	if kind.Shift() >= 2 || kind == layout.Boolean {
		return v
	}
	narrowed := b.newValue(opNarrow, layout.Int, 0, v)
	narrowed.access = kind
	return b.pure(narrowed)
}

// fenceKind is the instruction that a fence needs. x86 reorders only a store with a later load, so most need none.
type fenceKind int64

const (
	compilerOnly fenceKind = iota
	storeLoad
	spinHint // no order, but the thread is in a spin loop
)

// fence keeps accesses on their side of it.
func (b *builder) fence(kind fenceKind) {
	b.add(b.newValue(opFence, layout.Void, int64(kind)))
	b.memory = b.memory.fixedOnly()
}

func (b *builder) field(in *ir.Instr, f *frontend.Field) {
	a := address{offset: f.Offset, kind: in.Kind()}
	if in.Op == ir.GetStatic || in.Op == ir.PutStatic {
		if !b.initialized(f.Holder) {
			return
		}
		a.object = b.known(b.oracle.MirrorOf(f.Holder.Offset), 0)
	} else {
		a.object = b.notNull(b.get(in.B))
	}
	trust := b.oracle.Trust(b.scope.ID, b.index)
	if !in.Op.Defines() {
		b.store(a, b.get(in.A), trust.Final)
		if f.Volatile {
			b.fence(storeLoad)
		}
		return
	}
	v := b.readKnown(a, trust)
	switch {
	case v != nil && !trust.Steady:
		if in.Op == ir.GetStatic && trust.Final {
			b.assumptions = append(b.assumptions, frontend.Assumption{Kind: frontend.FinalsKept, Subject: f.Holder.Offset})
		}
	case f.Volatile || trust.Steady || a.offset == b.target.Referent && b.scope.Method.ClassName == "java/lang/ref/Reference":
		expected := v
		v = b.acquire(b.accessAt(a, opLoad, stackKind(a.kind)))
		if expected != nil && b.maySpeculate() {
			b.speculate(when(v, equal, expected))
			v = expected
		}
	default:
		v = b.load(a, trust.Final)
	}
	if v.op == opLoad && a.kind == layout.Ref && in.Op != ir.GetStatic && b.block != nil {
		b.noteRead(f.Holder.Offset, f.Offset)
	}
	b.declare(v, f.Holder.Offset, f.Descriptor)
	b.set(in.A, v)
}

// readKnown returns what a known object holds at a, if that can be trusted, or else nil.
func (b *builder) readKnown(a address, trust frontend.Trust) *value {
	if a.object.op != opObject || a.index != nil || trust == (frontend.Trust{}) {
		return nil
	}
	bits, object, ok := b.oracle.Read(a.object.object.ID, a.offset, a.kind, trust.Final)
	switch {
	case !ok:
		return nil
	case a.kind == layout.Ref:
		return b.known(object, max(trust.Stable, 1)-1)
	}
	return b.constant(stackKind(a.kind), int64(bits))
}

// initialized reports whether class is initialized. If not, it ends the path with an uncommon trap.
func (b *builder) initialized(class frontend.Class) bool {
	if !class.Initialized {
		if !b.maySpeculate() {
			decline("it runs while a class that it uses is being initialized")
		}
		b.exit(framemap.UncommonTrap)
		return false
	}
	b.assumptions = append(b.assumptions, frontend.Assumption{Kind: frontend.Initialized, Subject: class.Offset})
	return true
}

func (b *builder) length(array *value) *value {
	return b.compute(opLength, layout.Int, b.notNull(array))
}

// element returns the address of an element, once its index is checked.
func (b *builder) element(array, index *value, kind layout.Kind) address {
	b.check(when(index, below, b.length(array)))
	const farthest = 1 << 20
	if index.op == opConst && index.aux >= 0 && index.aux < farthest {
		return address{object: array, offset: layout.ArrayData + int32(index.aux)<<kind.Shift(), kind: kind, element: true}
	}
	return address{array, index, layout.ArrayData, kind, true}
}

func (b *builder) loadElement(in *ir.Instr) {
	array := b.get(in.B)
	a := b.element(array, b.get(in.C), in.Kind())
	if b.block == nil {
		return
	}
	v := b.readKnown(a, frontend.Trust{Stable: array.stable})
	if v == nil {
		v = b.load(a, false)
	}
	if class := b.class(b.typeOf(array).class); class != nil && a.kind == layout.Ref && class.Element != 0 {
		b.learn(v, b.typeFor(frontend.Class{Offset: class.Element}))
	}
	b.set(in.A, v)
}

func (b *builder) storeElement(in *ir.Instr) {
	array, stored := b.get(in.B), b.get(in.A)
	a := b.element(array, b.get(in.C), in.Kind())
	switch low, high := bounds(stored, 0); {
	case b.block == nil:
		return
	case a.kind == layout.Ref:
		b.checkStore(array, stored)
	case a.kind == layout.Byte && (low < 0 || high > 1):
		if b.maySpeculate() && !b.typeOf(array).exact {
			b.speculate(b.isBooleanArray(array).negated())
			break
		}
		stored = b.compute(opAnd, layout.Int, stored, b.choose(b.isBooleanArray(array), b.integer(1), b.integer(-1)))
	}
	b.store(a, stored, false)
}

func (b *builder) isBooleanArray(array *value) condition {
	class := b.classOf(array)
	return when(class, equal, b.metadata(opClass, b.target.BooleanArray))
}

func (b *builder) allocate(o op, class layout.Offset, lengths ...*value) *value {
	for _, length := range lengths {
		b.check(when(length, greaterEqual, b.integer(0)))
	}
	v := b.newValue(o, layout.Ref, 0, append([]*value{b.metadata(opClass, class)}, lengths...)...)
	v.typ = refType{class, true, true}
	return b.addWithState(v)
}

func (b *builder) monitor(o op, object *value) {
	b.addWithState(b.newValue(o, layout.Void, 0, b.notNull(object)))
	if o == opLock {
		b.memory = b.memory.fixedOnly()
	}
}

// A read in each call of the method weighs callWeight. One that is too rare to weigh anything is not reported.
const callWeight, mostWeight = 4, 1 << 10

// noteRead records that the current block reads a reference field of an instance.
func (b *builder) noteRead(holder layout.Offset, offset int32) {
	weight := int32(math.Min(b.block.frequency*callWeight, mostWeight))
	i := slices.IndexFunc(b.hotFields, func(f frontend.HotField) bool { return f.Holder == holder && f.Offset == offset })
	if i >= 0 {
		b.hotFields[i].Weight = min(b.hotFields[i].Weight+weight, mostWeight)
	} else if weight > 0 {
		b.hotFields = append(b.hotFields, frontend.HotField{Holder: holder, Offset: offset, Weight: weight})
	}
}
