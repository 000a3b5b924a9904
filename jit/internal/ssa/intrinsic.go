package ssa

import (
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// tryIntrinsic builds the current call from what the JDK's method m is known to do, or reports false and builds nothing.
// An intrinsic deoptimizes to throw, so it does not suit a call that mostly does.
func (b *builder) tryIntrinsic(m *frontend.Method, args []*value) bool {
	const tolerable = 1000
	if counts := b.scope.counters(b.index); !m.Boot || !m.Native && b.scope.throwsOften(b.index) && uint32(counts.Throws) > counts.Count/tolerable {
		return false
	}
	b.inIntrinsic = true
	defer func() { b.inIntrinsic = false }()
	return b.intrinsic(m, args)
}

func (b *builder) intrinsic(m *frontend.Method, args []*value) bool {
	var result *value
	switch known := m.Intrinsic(); known.ID {
	case intrinsic.None:
	// These branch, and so yield a result on each path themselves.
	case intrinsic.EqualsLatin1, intrinsic.CompareLatin1:
		b.compareLatin1(known.ID, args[0], args[1])
		return true
	case intrinsic.IdentityHash:
		b.identityHash(m, args[0])
		return true
	case intrinsic.IsInstance, intrinsic.Cast, intrinsic.IsAssignableFrom:
		return b.onClass(known.ID, args)
	case intrinsic.GetSuperclass:
		b.superclass(m, args[0])
		return true
	case intrinsic.Arraycopy:
		return b.copyArray(m, args)

	case intrinsic.DecimalLength:
		result = b.decimalLength(args[0])
	case intrinsic.Box:
		result = b.box(m, args[0])
	case intrinsic.Sqrt, intrinsic.Abs, intrinsic.Min, intrinsic.Max, intrinsic.MultiplyHigh, intrinsic.UnsignedMultiplyHigh, intrinsic.MultiplyExact,
		intrinsic.FMA, intrinsic.Rint, intrinsic.Floor, intrinsic.Ceil, intrinsic.Round:
		result = b.math(known.ID, args)
	case intrinsic.Reinterpret, intrinsic.LeadingZeros, intrinsic.TrailingZeros, intrinsic.ReverseBytes,
		intrinsic.RotateLeft, intrinsic.RotateRight, intrinsic.BitCount:
		result = b.bitwise(known, args)
	case intrinsic.Get, intrinsic.Put, intrinsic.CompareAndSet, intrinsic.CompareAndExchange, intrinsic.GetAndAdd, intrinsic.GetAndSet:
		result = b.unsafeAccess(known, args[1:]) // without the receiver
	default:
		if known.ID >= intrinsic.VectorBroadcast {
			result = b.vectorSupport(known.ID, args)
		} else {
			result = b.other(known.ID, args)
		}
	}
	if result != nil {
		b.yield(result)
	}
	return result != nil
}

func (b *builder) math(id intrinsic.ID, args []*value) *value {
	x := args[0]
	round := func(direction backend.Rounding) *value {
		return b.pure(b.newValue(opRound, x.kind, int64(direction), x))
	}
	switch {
	case id == intrinsic.Sqrt:
		return b.compute(opSqrt, x.kind, x)
	case id == intrinsic.Abs && x.isFloat():
		return b.compute(opAbs, x.kind, x)
	case id == intrinsic.Abs:
		return b.compute(opMax, x.kind, x, b.compute(opNeg, x.kind, x))
	case id == intrinsic.Min:
		return b.compute(opMin, x.kind, args...)
	case id == intrinsic.Max:
		return b.compute(opMax, x.kind, args...)
	case id == intrinsic.MultiplyHigh:
		return b.compute(opMulHigh, x.kind, args...)
	case id == intrinsic.UnsignedMultiplyHigh:
		return b.compute(opUnsignedMulHigh, x.kind, args...)
	case id == intrinsic.MultiplyExact:
		low := b.compute(opMul, x.kind, x, args[1])
		b.check(when(b.compute(opMulHigh, x.kind, x, args[1]), equal, b.compute(opShr, x.kind, low, b.integer(63))))
		return low
	case id == intrinsic.FMA && b.target.FMA:
		return b.compute(opFMA, x.kind, args...)
	case !b.target.Rounding:
	case id == intrinsic.Rint:
		return round(backend.ToEven)
	case id == intrinsic.Floor:
		return round(backend.Down)
	case id == intrinsic.Ceil:
		return round(backend.Up)
	case id == intrinsic.Round: // adding a half first could round up by itself
		floor, whole := round(backend.Down), layout.Int
		if x.kind == layout.Double {
			whole = layout.Long
		}
		carry := b.choose(when(b.compute(opSub, x.kind, x, floor), greaterEqual, b.float(x.kind, 0.5)), b.float(x.kind, 1), b.float(x.kind, 0))
		return b.compute(opConvert, whole, b.compute(opAdd, x.kind, floor, carry))
	}
	return nil
}

func (b *builder) bitwise(known intrinsic.Intrinsic, args []*value) *value {
	switch known.ID {
	case intrinsic.Reinterpret:
		return b.compute(opBits, known.Kind, args...)
	case intrinsic.LeadingZeros:
		return b.compute(opLeadingZeros, layout.Int, args...)
	case intrinsic.TrailingZeros:
		return b.compute(opTrailingZeros, layout.Int, args...)
	case intrinsic.ReverseBytes:
		return b.compute(opReverseBytes, args[0].kind, args...)
	case intrinsic.RotateLeft:
		return b.compute(opRol, args[0].kind, args...)
	case intrinsic.RotateRight:
		return b.compute(opRol, args[0].kind, args[0], b.compute(opNeg, layout.Int, args[1]))
	case intrinsic.BitCount:
		if b.target.Popcnt {
			return b.compute(opBitCount, layout.Int, args...)
		}
	}
	return nil
}

// mirrored returns the class that a known java.lang.Class stands for, or nil.
func (b *builder) mirrored(v *value) *frontend.ClassDetails {
	if v.op != opObject {
		return nil
	}
	return b.class(v.object.Mirrored)
}

// classIn loads the class that a java.lang.Class, which is not null, stands for.
func (b *builder) classIn(mirror *value) *value {
	if class := b.mirrored(mirror); class != nil {
		return b.metadata(opClass, class.Offset)
	}
	return b.load(address{object: mirror, offset: layout.MirrorClass, kind: layout.Int}, true)
}

// onClass builds a method of java.lang.Class.
func (b *builder) onClass(id intrinsic.ID, args []*value) bool {
	class, object := b.mirrored(args[0]), args[1]
	switch {
	case id == intrinsic.IsAssignableFrom && (class == nil || b.mirrored(object) == nil):
		sub, super := b.classIn(b.notNull(object)), b.classIn(args[0])
		// The test for a known interface searches the class's interfaces, and an interface is not among its own.
		b.yield(b.choose(when(sub, equal, super), b.integer(1), b.compute(opIsSubtype, layout.Int, sub, super)))
	case id == intrinsic.IsInstance && class == nil:
		b.fork(when(object, equal, b.null()), rarely, func() { b.yield(b.integer(0)) }, func() {
			b.yield(b.compute(opIsSubtype, layout.Int, b.classOf(object), b.classIn(args[0])))
		})
	case class == nil || class.Kind != layout.Ref:
		return false
	case id == intrinsic.IsInstance:
		b.instanceOfOrNull(object, class.Offset)
	case id == intrinsic.Cast:
		if !b.surelyInstance(object, class.Offset) {
			b.fork(when(object, equal, b.null()), rarely, func() { b.yield(object) }, func() {
				b.check(b.isInstance(object, class.Offset))
				b.yield(object)
			})
		}
		b.yield(object)
	case id == intrinsic.IsAssignableFrom:
		b.yield(b.boolean(b.oracle.IsSubtype(object.object.Mirrored, class.Offset)))
	}
	return true
}

// superclass reads the entry before a class's own in its display. It makes the call for one that has none there.
func (b *builder) superclass(m *frontend.Method, mirror *value) {
	const usually, mostly = 0.7, 0.9
	class, first := b.classIn(mirror), b.integer(int64(layout.ClassDisplay))
	own := b.metadataField(class, layout.ClassDisplayAt)
	// These loads are safe for any class, since they may be moved above the test.
	entry := b.compute(opAdd, layout.Int, class, b.compute(opMax, layout.Int, b.compute(opAdd, layout.Int, own, b.integer(-int64(layout.DisplayEntrySize))), first))
	super := b.choose(when(own, greater, first), b.metadataField(entry, 0), class)
	b.fork(when(own, greater, first), usually, func() { b.yield(b.pure(b.newValue(opMetadata, layout.Ref, int64(layout.ClassMirror), super))) }, func() {
		b.fork(when(own, equal, first), mostly, func() { b.yield(b.null()) }, func() { b.callInstead(m) })
	})
}

// instanceOfOrNull is instanceOf without speculation, since all callers of Class.isInstance share one profile.
func (b *builder) instanceOfOrNull(v *value, class layout.Offset) {
	no := func() { b.yield(b.integer(0)) }
	b.fork(when(v, equal, b.null()), rarely, no, func() { b.testInstance(v, class, no) })
}

// callInstead makes the current call, on a path that an intrinsic leaves to the method.
func (b *builder) callInstead(m *frontend.Method) {
	in := &b.scope.Program.Code[b.index]
	b.addCall(b.knownCall(in, m), in, b.callState())
}

// identityHash reads a hash that is in the lock word, and otherwise makes the call.
func (b *builder) identityHash(m *frontend.Method, object *value) {
	const usually = 0.95
	call := func() { b.callInstead(m) }
	b.fork(when(object, notEqual, b.null()), usually, func() {
		word := b.rawAccess(opLoadRaw, layout.Int, object, b.constant(layout.Long, layout.ObjectLock))
		// Rotating puts the bit that thin and inflated words have in the sign. Any other word but zero has a hash.
		hashed := when(b.compute(opRol, layout.Int, word, b.integer(31)), greater, b.integer(0))
		b.fork(hashed, usually, func() { b.yield(b.compute(opUshr, layout.Int, word, b.integer(layout.LockHashShift))) }, call)
	}, call)
}

// charOffset locates a char in a byte[]. StringUTF16's callers have checked the index.
func (b *builder) charOffset(index *value) *value {
	doubled := b.compute(opShl, layout.Long, b.compute(opConvert, layout.Long, index), b.integer(1))
	return b.compute(opAdd, layout.Long, doubled, b.constant(layout.Long, layout.ArrayData))
}

func (b *builder) other(id intrinsic.ID, args []*value) *value {
	switch id {
	case intrinsic.GetClass:
		class := b.classOf(args[0])
		if class.op == opClass {
			return b.known(b.oracle.MirrorOf(layout.Offset(class.aux)), 0)
		}
		mirror := b.newValue(opMetadata, layout.Ref, int64(layout.ClassMirror), class)
		mirror.typ.nonNull = true
		return b.pure(mirror)
	case intrinsic.OnSpinWait: // programs count on it to read even a plain field again
		return b.fence(opSpinHint, backend.Plain)
	case intrinsic.CurrentThread:
		return b.fromContext(layout.ContextThread, layout.Ref)
	case intrinsic.CurrentCarrierThread:
		return b.fromContext(layout.ContextCarrier, layout.Ref)
	case intrinsic.ScopedValueCache:
		return b.fromContext(layout.ContextScopedValueCache, layout.Ref)
	case intrinsic.FillInStackTrace:
		return b.fillTrace(args[0])
	case intrinsic.NoOp:
		return b.integer(0)
	case intrinsic.GetCallerClass:
		if caller := b.scope.call.scope; caller != nil && b.scope.CallerSensitive && !caller.Forwards {
			return b.known(b.oracle.MirrorOf(caller.Method.Holder.Offset), 0)
		}
	case intrinsic.ReachabilityFence:
		return b.add(b.newValue(opKeepAlive, layout.Void, 0, args[0]))
	case intrinsic.RefersTo:
		referent := b.acquire(b.accessAt(address{object: args[0], offset: b.target.Referent, kind: layout.Ref}, opLoad, layout.Ref), backend.Acquire)
		return b.choose(when(referent, equal, args[1]), b.integer(1), b.integer(0))
	case intrinsic.IsCompileConstant:
		return b.boolean(args[0].op.isConstant())
	case intrinsic.ProfileBoolean:
		return args[0]
	case intrinsic.NewArray:
		if class := b.mirrored(args[0]); class != nil && b.class(class.Array) != nil {
			return b.allocate(opNewArray, class.Array, args[1])
		}
	case intrinsic.ArrayLength:
		if b.scope.throwsOften(b.index) {
			break
		}
		shape := b.compute(opAnd, layout.Int, b.metadataField(b.classOf(b.notNull(args[0])), layout.ClassShape), b.integer(0xff))
		isArray := b.compute(opAdd, layout.Int, shape, b.integer(-int64(layout.ShapePrimitiveArray)))
		b.check(when(isArray, below, b.integer(int64(layout.ShapeRefArray-layout.ShapePrimitiveArray)+1)))
		return b.rawAccess(opLoadRaw, layout.Int, args[0], b.constant(layout.Long, layout.ArrayLength))
	case intrinsic.Pow:
		if args[1].op == opConst && args[1].aux == b.float(layout.Double, 2).aux {
			return b.compute(opMul, layout.Double, args[0], args[0])
		}
	case intrinsic.Clone:
		return b.cloneArray(args[0])
	case intrinsic.CheckIndex:
		b.check(when(args[1], greaterEqual, b.constant(args[1].kind, 0)))
		b.check(when(args[0], below, args[1]))
		return args[0]
	case intrinsic.GetChar:
		return b.rawAccess(opLoadRaw, layout.Char, args[0], b.charOffset(args[1]))
	case intrinsic.PutChar:
		return b.rawAccess(opStoreRaw, layout.Char, args[0], b.charOffset(args[1]), args[2])
	case intrinsic.FullFence:
		return b.fence(opFence, backend.Sequential)
	case intrinsic.AcquireFence:
		return b.fence(opFence, backend.Acquire)
	case intrinsic.ReleaseFence:
		return b.fence(opFence, backend.Release)
	case intrinsic.AllocateInstance:
		if class := b.mirrored(args[1]); class != nil && !class.Abstract && class.Initialized && class.Shape == layout.ShapeInstance && b.initialized(class.Class) {
			return b.allocate(opNew, class.Offset)
		}
	}
	return nil
}

// unsafeAccess builds one of Unsafe's accessors, from a base, an offset and then the values.
func (b *builder) unsafeAccess(known intrinsic.Intrinsic, args []*value) *value {
	kind := known.Kind
	ordered := func(v *value, weaker backend.Order) *value {
		if known.Order != intrinsic.Plain {
			v.order, b.memory = weaker, b.memory.fixedOnly()
		}
		if known.Order == intrinsic.Volatile {
			v.order = backend.Sequential
		}
		return v
	}
	switch known.ID {
	case intrinsic.GetAndAdd, intrinsic.GetAndSet:
		if kind.Shift() < 2 || kind == layout.Float || kind == layout.Double {
			return nil
		}
		v := b.rawAccess(map[intrinsic.ID]op{intrinsic.GetAndAdd: opFetchAndAdd, intrinsic.GetAndSet: opSwap}[known.ID], kind, args...)
		v.kind, v.order = kind, backend.Sequential
		return v
	case intrinsic.Get:
		access := kind
		if kind == layout.Boolean {
			access = layout.Byte
		}
		v := ordered(b.rawAccess(opLoadRaw, access, args...), backend.Acquire)
		if kind == layout.Boolean {
			return b.choose(when(v, notEqual, b.integer(0)), b.integer(1), b.integer(0))
		}
		return v
	case intrinsic.Put:
		return ordered(b.rawAccess(opStoreRaw, kind, args...), backend.Release)
	}
	v := b.rawAccess(opExchange, kind, args...)
	v.kind, v.order = kind, backend.Sequential
	if known.ID == intrinsic.CompareAndSet {
		v.kind, v.aux = layout.Int, 1
	}
	return v
}

// rawAccess builds an access to a field, an element or native memory, from a base, which may be null, and an offset.
func (b *builder) rawAccess(o op, kind layout.Kind, args ...*value) *value {
	if base, offset := args[0], args[1]; o == opLoadRaw && base.op == opNew && offset.op == opConst && offset.aux >= layout.HeaderSize && offset.aux < 1<<16 {
		// Build it as a field load, so that the object does not escape.
		return b.acquire(b.accessAt(address{object: base, offset: int32(offset.aux), kind: kind}, opLoad, stackKind(kind)), backend.Acquire)
	}
	return b.addRaw(o, kind, args...)
}

func (b *builder) addRaw(o op, kind layout.Kind, args ...*value) *value {
	v := b.newValue(o, layout.Void, 0, args...)
	v.access, v.ordered = kind, true
	class := b.class(b.typeOf(args[0]).class)
	v.element = class != nil && class.Shape == layout.ShapePrimitiveArray
	if o == opLoadRaw {
		v.kind = stackKind(kind)
	} else if o == opStoreRaw && v.element {
		b.memory = b.memory.without(func(c content) bool { return c.element })
	} else if o.isAtomic() || !args[0].is(0) { // a plain store off the heap changes no field
		b.memory = b.memory.fixedOnly()
	}
	v.inHeap = b.typeOf(args[0]).nonNull
	if !v.inHeap {
		v.state = b.currentState() // a mapped file may fault
	}
	return b.add(v)
}
