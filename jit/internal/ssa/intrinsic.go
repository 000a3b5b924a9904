package ssa

import (
	"strings"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// intrinsic builds the current call from what the JDK's method m is known to do, or
// reports false and builds nothing.
func (b *builder) intrinsic(m *frontend.Method, args []*value) bool {
	if !m.Boot {
		return false
	}
	var result *value
	switch m.ClassName {
	case "java/lang/Math", "java/lang/StrictMath":
		result = b.math(m.Name, args)
	case "java/lang/Integer", "java/lang/Long", "java/lang/Float", "java/lang/Double":
		if m.Name == "valueOf" && args[0].kind == layout.KindOf(m.Descriptor[1:]) && (args[0].kind == layout.Int || args[0].kind == layout.Long) {
			result = b.box(m, args[0])
		} else {
			result = b.bitwise(m.Name, args)
		}
	case "java/lang/StringLatin1":
		return b.latin1(m, args)
	case "java/lang/Class":
		return b.onClass(m.Name, args)
	case "java/lang/Object", "java/lang/System":
		if m.Name == "hashCode" || m.Name == "identityHashCode" {
			b.identityHash(m, args[0])
			return true
		}
		result = b.other(m.ClassName+"."+m.Name, args)
	case "jdk/internal/misc/Unsafe":
		result = b.unsafe(m, args)
	case "java/lang/StringUTF16":
		result = b.utf16(m.Name, args)
	default:
		result = b.other(m.ClassName+"."+m.Name, args)
	}
	if result != nil {
		b.yield(result)
	}
	return result != nil
}

// The directions of opRound, as the processor numbers them.
const (
	roundEven = iota
	roundDown
	roundUp
)

func (b *builder) math(name string, args []*value) *value {
	if len(args) == 0 {
		return nil
	}
	x := args[0]
	round := func(direction int64) *value { return b.pure(b.newValue(opRound, x.kind, direction, x)) }
	switch {
	case name == "sqrt":
		return b.compute(opSqrt, x.kind, x)
	case name == "abs" && x.isFloat():
		return b.compute(opAbs, x.kind, x)
	case name == "abs":
		return b.compute(opMax, x.kind, x, b.compute(opNeg, x.kind, x))
	case name == "min":
		return b.compute(opMin, x.kind, args...)
	case name == "max":
		return b.compute(opMax, x.kind, args...)
	case name == "multiplyHigh":
		return b.compute(opMulHigh, x.kind, args...)
	case name == "multiplyExact" && x.kind == layout.Long && args[1].kind == layout.Long:
		low := b.compute(opMul, x.kind, x, args[1])
		b.check(when(b.compute(opMulHigh, x.kind, x, args[1]), equal, b.compute(opShr, x.kind, low, b.integer(63))))
		return low
	case name == "fma" && b.target.FMA:
		return b.compute(opFMA, x.kind, args...)
	case !b.target.Rounding:
	case name == "rint":
		return round(roundEven)
	case name == "floor":
		return round(roundDown)
	case name == "ceil":
		return round(roundUp)
	}
	return nil
}

func (b *builder) bitwise(name string, args []*value) *value {
	switch name {
	case "floatToRawIntBits":
		return b.compute(opBits, layout.Int, args...)
	case "doubleToRawLongBits":
		return b.compute(opBits, layout.Long, args...)
	case "intBitsToFloat":
		return b.compute(opBits, layout.Float, args...)
	case "longBitsToDouble":
		return b.compute(opBits, layout.Double, args...)
	case "numberOfLeadingZeros":
		return b.compute(opLeadingZeros, layout.Int, args...)
	case "numberOfTrailingZeros":
		return b.compute(opTrailingZeros, layout.Int, args...)
	case "reverseBytes":
		return b.compute(opReverseBytes, args[0].kind, args...)
	case "rotateLeft":
		return b.compute(opRol, args[0].kind, args...)
	case "rotateRight":
		return b.compute(opRol, args[0].kind, args[0], b.compute(opNeg, layout.Int, args[1]))
	case "bitCount":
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

func (b *builder) onClass(name string, args []*value) bool {
	if len(args) != 2 {
		return false
	}
	class, object := b.mirrored(args[0]), args[1]
	switch {
	case class == nil || class.Kind != layout.Ref:
		return false
	case name == "isInstance":
		b.instanceOfOrNull(object, class.Offset)
	case name == "cast":
		if !b.surelyInstance(object, class.Offset) {
			b.fork(when(object, equal, b.null()), rarelyNull, func() { b.yield(object) }, func() {
				b.check(b.isInstance(object, class.Offset))
				b.yield(object)
			})
		}
		b.yield(object)
	case name == "isAssignableFrom" && b.mirrored(object) != nil:
		b.yield(b.boolean(b.oracle.IsSubtype(object.object.Mirrored, class.Offset)))
	default:
		return false
	}
	return true
}

// instanceOfOrNull is instanceOf with no guess, for a site that many callers share.
func (b *builder) instanceOfOrNull(v *value, class layout.Offset) {
	no := func() { b.yield(b.integer(0)) }
	b.fork(when(v, equal, b.null()), rarelyNull, no, func() {
		b.fork(b.isInstance(v, class), b.chanceOfTrue(), func() { b.yield(b.integer(1)) }, no)
	})
}

// identityHash reads a hash that is in the lock word, and otherwise makes the call.
func (b *builder) identityHash(m *frontend.Method, object *value) {
	const usually = 0.95
	call := func() { b.call(&b.scope.Program.Code[b.index], b.metadata(opMethod, m.Offset)) }
	b.fork(when(object, notEqual, b.null()), usually, func() {
		word := b.rawAccess(opLoadRaw, layout.Int, object, b.constant(layout.Long, layout.ObjectLock))
		hashed := when(b.compute(opAnd, layout.Int, word, b.integer(layout.LockTagMask)), equal, b.integer(layout.LockHashed))
		b.fork(hashed, usually, func() { b.yield(b.compute(opUshr, layout.Int, word, b.integer(layout.LockHashShift))) }, call)
	}, call)
}

// utf16 reads and writes the characters of a byte[]. The callers have checked the index.
func (b *builder) utf16(name string, args []*value) *value {
	switch name {
	case "getChar":
		return b.rawAccess(opLoadRaw, layout.Char, args[0], b.charOffset(args[1]))
	case "putChar":
		return b.rawAccess(opStoreRaw, layout.Char, args[0], b.charOffset(args[1]), args[2])
	}
	return nil
}

func (b *builder) charOffset(index *value) *value {
	doubled := b.compute(opShl, layout.Long, b.compute(opConvert, layout.Long, index), b.integer(1))
	return b.compute(opAdd, layout.Long, doubled, b.constant(layout.Long, layout.ArrayData))
}

func (b *builder) other(name string, args []*value) *value {
	switch name {
	case "java/lang/Object.getClass":
		class := b.classOf(args[0])
		if class.op == opClass {
			return b.known(b.oracle.MirrorOf(layout.Offset(class.aux)), 0)
		}
		mirror := b.newValue(opMetadata, layout.Ref, int64(layout.ClassMirror), class)
		mirror.typ.nonNull = true
		return b.pure(mirror)
	case "java/lang/Thread.onSpinWait": // programs count on it to read even a plain field again
		b.fence(spinHint)
		return b.integer(0)
	case "java/lang/Thread.currentThread":
		return b.fromContext(layout.ContextThread)
	case "java/lang/Thread.currentCarrierThread":
		return b.fromContext(layout.ContextCarrier)
	case "java/lang/Thread.scopedValueCache":
		return b.fromContext(layout.ContextScopedValueCache)
	case "java/lang/VirtualThread.notifyJvmtiMount", "java/lang/VirtualThread.notifyJvmtiUnmount", "java/lang/VirtualThread.notifyJvmtiDisableSuspend",
		"java/lang/Thread.ensureMaterializedForStackWalk":
		return b.integer(0)
	case "jdk/internal/reflect/Reflection.getCallerClass":
		if caller := b.scope.caller; caller != nil && b.scope.CallerSensitive && !caller.Forwards {
			return b.known(b.oracle.MirrorOf(caller.Method.Holder.Offset), 0)
		}
	case "java/lang/ref/Reference.reachabilityFence":
		return b.add(b.newValue(opKeepAlive, layout.Void, 0, args[0]))
	case "java/lang/ref/Reference.refersTo0", "java/lang/ref/PhantomReference.refersTo0":
		referent := b.acquire(b.accessAt(address{object: args[0], offset: b.target.Referent, kind: layout.Ref}, opLoad, layout.Ref))
		return b.choose(when(referent, equal, args[1]), b.integer(1), b.integer(0))
	case "java/lang/invoke/MethodHandleImpl.isCompileConstant":
		return b.boolean(args[0].op.isConstant())
	case "java/lang/invoke/MethodHandleImpl.profileBoolean":
		return args[0]
	case "java/lang/reflect/Array.newArray":
		if class := b.mirrored(args[0]); class != nil && b.class(class.Array) != nil {
			return b.allocate(opNewArray, class.Array, args[1])
		}
	case "jdk/internal/util/Preconditions.checkIndex":
		b.check(when(args[1], greaterEqual, b.constant(args[1].kind, 0)))
		b.check(when(args[0], below, args[1]))
		return args[0]
	}
	return nil
}

// accessKinds follows the names in Unsafe's methods.
var accessKinds = map[string]layout.Kind{
	"Boolean": layout.Boolean, "Byte": layout.Byte, "Char": layout.Char, "Short": layout.Short, "Int": layout.Int,
	"Long": layout.Long, "Float": layout.Float, "Double": layout.Double, "Reference": layout.Ref,
}

// unsafe builds the accesses that take a base and an offset. Argument 0 is the Unsafe.
func (b *builder) unsafe(m *frontend.Method, args []*value) *value {
	switch m.Name {
	case "fullFence":
		b.fence(storeLoad)
		return b.integer(0)
	case "loadFence", "storeFence", "storeStoreFence":
		b.fence(compilerOnly)
		return b.integer(0)
	case "allocateInstance":
		if class := b.mirrored(args[1]); class != nil && !class.Abstract && class.Initialized && class.Shape == layout.ShapeInstance && b.initialized(class.Class) {
			return b.allocate(opNew, class.Offset)
		}
	}
	if !strings.HasPrefix(m.Descriptor, "(Ljava/lang/Object;J") {
		return nil
	}
	for _, verb := range [...]string{"get", "put", "compareAndSet", "compareAndExchange"} {
		rest, ok := strings.CutPrefix(m.Name, verb)
		for name, kind := range accessKinds {
			if order, matches := strings.CutPrefix(rest, name); ok && matches {
				return b.unsafeAccess(verb, order, kind, args[1:])
			}
		}
	}
	return nil
}

func (b *builder) unsafeAccess(verb, order string, kind layout.Kind, args []*value) *value {
	plain := order == "" || order == "Unaligned"
	switch {
	case verb == "get" && len(args) == 2:
		access := kind
		if kind == layout.Boolean {
			access = layout.Byte
		}
		v := b.rawAccess(opLoadRaw, access, args...)
		if !plain {
			b.fence(compilerOnly)
		}
		if kind == layout.Boolean {
			return b.choose(when(v, notEqual, b.integer(0)), b.integer(1), b.integer(0))
		}
		return v
	case verb == "put" && len(args) == 3:
		v := b.rawAccess(opStoreRaw, kind, args...)
		if order == "Volatile" {
			b.fence(storeLoad)
		} else if !plain {
			b.fence(compilerOnly)
		}
		return v
	case len(verb) > len("put") && (kind == layout.Int || kind == layout.Long || kind == layout.Ref):
		v := b.rawAccess(opExchange, kind, args...)
		if v.kind = kind; verb == "compareAndSet" {
			v.kind, v.aux = layout.Int, 1
		}
		return v
	}
	return nil
}

// rawAccess reaches memory of any sort, by a base that may be null and an offset.
func (b *builder) rawAccess(o op, kind layout.Kind, args ...*value) *value {
	if base, offset := args[0], args[1]; o == opLoadRaw && base.op == opNew && offset.op == opConst && offset.aux >= layout.HeaderSize && offset.aux < 1<<16 {
		// As a field's load, it does not make the object escape.
		return b.acquire(b.accessAt(address{object: base, offset: int32(offset.aux), kind: kind}, opLoad, stackKind(kind)))
	}
	v := b.newValue(o, layout.Void, 0, args...)
	v.access, v.ordered = kind, true
	class := b.class(b.typeOf(args[0]).class)
	v.element = class != nil && class.Shape == layout.ShapePrimitiveArray
	if o == opLoadRaw {
		v.kind = stackKind(kind)
	} else if o == opStoreRaw && v.element {
		b.memory = b.memory.without(func(c content) bool { return c.element })
	} else if o == opExchange || !args[0].is(0) { // a plain store off the heap changes no field
		b.memory = b.memory.fixedOnly()
	}
	if v.inHeap = b.typeOf(args[0]).nonNull; !v.inHeap {
		v.state = b.currentState() // a mapped file may fault
	}
	return b.add(v)
}
