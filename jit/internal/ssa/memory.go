package ssa

import (
	"cmp"
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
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
	holder        layout.Offset // the class that declares the field, if that is known
}

// maxContents bounds the cost of a lookup.
const maxContents = 48

// aliasClass is equal for addresses that may be the same.
type aliasClass struct {
	holder layout.Offset
	offset int32 // 0 for elements
	kind   layout.Kind
}

func (a address) aliasClass() aliasClass {
	if a.element {
		return aliasClass{kind: a.kind}
	}
	return aliasClass{a.holder, a.offset, a.kind}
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
	v.access, v.element, v.holder = a.kind, a.element, a.holder
	if a.index != nil {
		v.op, v.args = o+opLoadElement-opLoad, append(v.args, a.index)
	}
	return v
}

func addressOf(v *value) address {
	a := address{object: v.args[0], offset: int32(v.aux), kind: v.elementKind(), element: v.element, holder: v.holder}
	if v.op == opLoadElement || v.op == opStoreElement {
		a.index = v.args[1]
	}
	return a
}

func (b *builder) load(a address, fixed bool) *value {
	if box := a.object; box.op == opBox && a.offset == int32(box.aux) && a.kind == box.args[1].kind && !a.element {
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

// fromContext loads a word from the thread's context. Only a call can change one.
func (b *builder) fromContext(offset int32, kind layout.Kind) *value {
	a := address{object: b.null(), offset: offset}
	if i := slices.IndexFunc(b.memory, func(c content) bool { return c.address == a }); i >= 0 {
		return b.memory[i].value
	}
	v := b.add(b.newValue(opContext, kind, int64(offset)))
	v.typ.nonNull, b.memory = kind == layout.Ref && offset != layout.ContextScopedValueCache, b.memory.with(content{a, v, true})
	return v
}

// acquire adds a load with acquire order: no later access may move ahead of it.
func (b *builder) acquire(v *value, order backend.Order) *value {
	v.ordered, v.order, b.memory = true, order, b.memory.fixedOnly()
	return b.add(v)
}

func (b *builder) store(a address, stored *value, fixed bool) *value {
	if a.kind == layout.Boolean {
		stored = b.compute(opAnd, layout.Int, stored, b.integer(1))
	}
	v := b.add(b.accessAt(a, opStore, layout.Void))
	v.args = append(v.args, stored)
	b.memory = b.memory.without(func(c content) bool { return c.mayBe(a) && (!c.fixed || fixed) })
	b.memory = b.memory.with(content{a, b.narrow(stored, a.kind), fixed})
	return v
}

func (b *builder) narrow(v *value, kind layout.Kind) *value {
	if kind.Shift() >= 2 || kind == layout.Boolean {
		return v
	}
	narrowed := b.newValue(opNarrow, layout.Int, 0, v)
	narrowed.access = kind
	return b.pure(narrowed)
}

// fence keeps accesses on their side of it.
func (b *builder) fence(o op, order backend.Order) *value {
	v := b.add(b.newValue(o, layout.Void, 0))
	v.order, b.memory = order, b.memory.fixedOnly()
	return v
}

func (b *builder) field(in *ir.Instr, f *frontend.Field) {
	a := address{offset: f.Offset, kind: in.Kind(), holder: f.Holder.Offset}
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
		if v := b.store(a, b.get(in.A), trust.Final); f.Volatile {
			v.order, b.memory = backend.Sequential, b.memory.fixedOnly()
		}
		if f.Final && in.Op == ir.PutField {
			b.scope.constructed = cmp.Or(b.scope.receiver, b.null())
		}
		return
	}
	v := b.readKnown(a, trust)
	switch {
	case v != nil && !trust.Steady:
		if in.Op == ir.GetStatic && trust.Final {
			b.assumptions = append(b.assumptions, frontend.Assumption{Kind: frontend.FinalsKept, Subject: f.Holder.Offset})
		}
	case trust.Steady:
		v = b.loadSteady(a, v)
	case f.Volatile:
		v = b.acquire(b.accessAt(a, opLoad, stackKind(a.kind)), backend.Sequential)
	case a.offset == b.target.Referent && b.scope.Method.ClassName == "java/lang/ref/Reference":
		v = b.acquire(b.accessAt(a, opLoad, stackKind(a.kind)), backend.Acquire)
	default:
		v = b.load(a, trust.Final)
	}
	if v.op == opLoad && a.kind == layout.Ref && in.Op != ir.GetStatic && b.block != nil {
		b.noteRead(f.Holder.Offset, f.Offset)
	}
	b.declare(v, f.Holder.Offset, f.Descriptor)
	b.set(in.A, v)
}

// loadSteady loads a field that seldom changes, such as a call site's target, and speculates that it holds what it does now. The code
// that reads it is shared by every call site, so a wrong guess counts against the nearest caller that is not the JDK's.
func (b *builder) loadSteady(a address, expected *value) *value {
	const mostChanges = 4
	v := b.add(b.accessAt(a, opLoad, stackKind(a.kind)))
	v.ordered = true
	user := b.cursor
	for s := user.scope; s.call.scope != nil && (s.Method.Boot || s.LambdaForm); s = user.scope {
		user = s.call
	}
	if expected == nil || b.block == nil || user.scope.counters(user.index).Traps >= mostChanges {
		return v
	}
	b.speculate(when(v, equal, expected))
	if guard := v.block.values[len(v.block.values)-1]; guard.op == opGuard {
		guard.trapSite = framemap.Position{Body: user.scope.ID, Index: user.index}
	}
	return expected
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

// initialized makes sure that this thread may use a class, and reports whether the path goes on.
// If the class is not initialized yet, the code is most likely running inside its initializer. It speculates on that, so that
// it is compiled again, with the class's constants, once that has ended.
func (b *builder) initialized(class frontend.Class) bool {
	const mostTraps = 2
	if class.Initialized {
		b.assumptions = append(b.assumptions, frontend.Assumption{Kind: frontend.Initialized, Subject: class.Offset})
		return true
	}
	initializer, self := b.metadataField(b.metadata(opClass, class.Offset), layout.ClassInitializer), b.fromContext(layout.ContextID, layout.Int)
	if b.scope.counters(b.index).Traps < mostTraps {
		b.speculate(when(initializer, equal, self))
	} else {
		b.check(when(b.choose(when(initializer, equal, b.integer(0)), self, initializer), equal, self))
	}
	return b.block != nil
}

func (b *builder) length(array *value) *value {
	return b.compute(opLength, layout.Int, b.notNull(array))
}

// element returns the address of an element, once its index is checked.
func (b *builder) element(array, index *value, kind layout.Kind) address {
	length := b.length(array)
	b.require(when(index, below, length), "ArrayIndexOutOfBoundsException", index, length)
	const farthest = 1 << 20
	if index.op == opConst && index.aux >= 0 && index.aux < farthest {
		return address{object: array, offset: layout.ArrayData + int32(index.aux)<<kind.Shift(), kind: kind, element: true}
	}
	return elementAt(array, index, kind)
}

func elementAt(array, index *value, kind layout.Kind) address {
	return address{object: array, index: index, offset: layout.ArrayData, kind: kind, element: true}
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
	v.typ, b.hasAllocated = refType{class, true, true}, true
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
