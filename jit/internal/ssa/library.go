package ssa

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// Intrinsics for boxes and strings, which stand in for loops and branches of the class library.

// box builds Integer.valueOf or Long.valueOf as one value, so that escape analysis can remove it.
func (b *builder) box(m *frontend.Method, x *value) *value {
	body, ok := b.oracle.Body(m.Offset)
	if !ok {
		return nil
	}
	fetch := slices.IndexFunc(body.Program.Code, func(in ir.Instr) bool { return in.Op == ir.GetStatic && in.Kind() == layout.Ref })
	offset, ok := b.oracle.BootField(m.ClassName, "value", string(rune(x.kind)))
	if !ok || fetch < 0 {
		return nil
	}
	site, ok := b.oracle.Site(body.ID, int32(fetch))
	if !ok || !site.Field.Holder.Initialized || !b.initialized(site.Field.Holder) {
		return nil
	}
	_, cache, ok := b.oracle.Read(b.oracle.MirrorOf(site.Field.Holder.Offset).ID, site.Field.Offset, layout.Ref, false)
	if !ok {
		return nil
	}
	if index := x.aux - layout.LeastCachedBox; x.op == opConst && index >= 0 && index < int64(cache.Length) {
		if _, cached, ok := b.oracle.Read(cache.ID, layout.ArrayData+int32(index)<<layout.Ref.Shift(), layout.Ref, false); ok {
			b.boxed[b.known(cached, 0)] = x
			return b.known(cached, 0)
		}
	}
	v := b.newValue(opBox, layout.Ref, int64(offset), b.metadata(opClass, m.Holder.Offset), x, b.known(cache, 0))
	v.typ, b.hasAllocated = refType{m.Holder.Offset, true, true}, true
	return b.addWithState(v)
}

// compareLatin1 builds StringLatin1.equals or compareTo, from the index of the first bytes that differ.
func (b *builder) compareLatin1(id intrinsic.ID, x, y *value) {
	const equalShare = 0.5
	xLength, yLength := b.length(x), b.length(y)
	mismatch := func(count *value) *value { return b.add(b.newValue(opMismatch, layout.Int, 0, x, y, count)) }
	answer := func(n int64) func() { return func() { b.yield(b.integer(n)) } }
	if id == intrinsic.EqualsLatin1 {
		b.fork(when(xLength, equal, yLength), equalShare, func() {
			b.fork(when(mismatch(xLength), aboveEqual, xLength), equalShare, answer(1), answer(0))
		}, answer(0))
		return
	}
	shorter := b.compute(opMin, layout.Int, xLength, yLength)
	at := mismatch(shorter)
	char := func(array *value) *value {
		return b.compute(opAnd, layout.Int, b.load(elementAt(array, at, layout.Byte), false), b.integer(0xff))
	}
	b.fork(when(at, below, shorter), equalShare,
		func() { b.yield(b.compute(opSub, layout.Int, char(x), char(y))) },
		func() { b.yield(b.compute(opSub, layout.Int, xLength, yLength)) })
}

// decimalLength estimates a number's digits from its bits, and corrects that by one comparison.
func (b *builder) decimalLength(x *value) *value {
	const log10Of2, fraction = 1233, 12 // in fixed point
	if x.kind == layout.Int {
		x = b.compute(opConvert, layout.Long, x)
	}
	// Setting the lowest bit changes no length, and gives 0 a digit. The least long stays as it is, and is read as unsigned.
	size := b.compute(opOr, layout.Long, b.compute(opMax, layout.Long, x, b.compute(opNeg, layout.Long, x)), b.long(1))
	bits := b.compute(opSub, layout.Int, b.integer(64), b.compute(opLeadingZeros, layout.Int, size))
	estimate := b.compute(opUshr, layout.Int, b.compute(opMul, layout.Int, bits, b.integer(log10Of2)), b.integer(fraction))
	power := b.pure(b.newValue(opMetadata, layout.Long, layout.PowersOfTen, b.compute(opShl, layout.Int, estimate, b.integer(3))))
	sign := b.compute(opConvert, layout.Int, b.compute(opUshr, layout.Long, x, b.integer(63)))
	return b.compute(opAdd, layout.Int, b.compute(opAdd, layout.Int, estimate, sign), b.choose(when(size, aboveEqual, power), b.integer(1), b.integer(0)))
}

// copyArray builds System.arraycopy where no element needs a type check. Most copies are short, so a call would be most of their cost.
func (b *builder) copyArray(m *frontend.Method, args []*value) bool {
	const usually = 0.9
	from, to := b.class(b.typeOf(args[0]).class), b.class(b.typeOf(args[2]).class)
	if from == nil || to == nil || b.scope.throwsOften(b.index) {
		return false
	}
	inRange := func() {
		b.check(when(b.compute(opOr, layout.Int, b.compute(opOr, layout.Int, args[1], args[3]), args[4]), greaterEqual, b.integer(0)))
		for _, side := range [...][]*value{args[:2], args[2:4]} {
			b.check(when(b.length(side[0]), aboveEqual, b.compute(opAdd, layout.Int, side[1], args[4])))
		}
		b.yield(b.copyElements(from, args...))
	}
	switch {
	case from.Shape == layout.ShapePrimitiveArray && from.Offset == to.Offset:
		inRange()
	case from.Shape == layout.ShapeRefArray && to.Shape == layout.ShapeRefArray:
		same := when(b.classOf(b.notNull(args[0])), equal, b.classOf(b.notNull(args[2])))
		b.fork(same, usually, inRange, func() { b.callInstead(m) })
	default:
		return false
	}
	return true
}

func (b *builder) copyElements(array *frontend.ClassDetails, args ...*value) *value {
	v := b.newValue(opCopy, layout.Void, 0, args...)
	v.access = b.class(array.Element).Kind
	b.memory = b.memory.without(func(c content) bool { return c.element })
	return b.add(v)
}

// cloneArray builds the clone of an array whose class is known.
func (b *builder) cloneArray(original *value) *value {
	t := b.typeOf(original)
	class := b.class(t.class)
	if class == nil || class.Shape != layout.ShapePrimitiveArray && (class.Shape != layout.ShapeRefArray || !t.exact) {
		return nil
	}
	length := b.length(original)
	clone := b.allocate(opNewArray, class.Offset, length)
	b.copyElements(class, original, b.integer(0), clone, b.integer(0), length)
	return clone
}
