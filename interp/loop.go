package interp

import (
	"math"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A mode is a type parameter, so Go compiles one loop for each, with the tests of the mode folded away.
type (
	mode     interface{ running | stepping | watching }
	running  [0]bool
	stepping [1]bool // one instruction at a time
	watching [2]bool // as far as a call or a return, and without counting
)

// What interpret returns, when it is not the Offset of a method.
const (
	needsRuntime = iota
	stepped
	trapped
)

// interpret runs from the thread's top frame until an instruction needs the
// runtime, and leaves that instruction untouched in ctx.PC. If it is a call whose
// target is known but is not to be interpreted here, it returns the target.
// When stepping, it runs the given instruction in place of the one that is there.
//
// The loop calls nothing that is not inlined, so its state stays in registers.
func interpret[P mode](ctx *layout.Context, known *model.Known, given *ir.Instr) layout.Offset {
	var (
		mode   P
		in     *ir.Instr
		at     mem.Addr
		callee uint32

		subject layout.NarrowRef
		super   uint32
	)
	base, fp, pc := space(ctx.Base), frame(ctx.FP), mem.Addr(ctx.PC)
	goto first

branch:
	pc = pc.Plus(in.C)
next:
	if len(mode) == len(stepping{}) || len(mode) == len(watching{}) && isReturn(instrAt(pc).Op) {
		ctx.FP, ctx.PC = uint64(fp), uint64(pc)
		return stepped
	}
first:
	in = instrAt(pc)
	if len(mode) == len(stepping{}) {
		in = given
	}
	switch in.Op {
	case ir.Enter:
		if uint64(fp)-uint64(in.C) < ctx.Limit.Load() {
			goto slow
		}
		goto count
	case ir.Loop:
		if uint64(fp) < ctx.Limit.Load() {
			goto slow
		}
		goto count
	case ir.Goto:
		goto branch
	case ir.SwitchDense:
		table := base.at(uint32(in.C))
		n := min(fp.word(in.A)-*table.U32(), uint32(in.B))
		pc = pc.Plus(int32(*(table + 4 + 4*mem.Addr(n)).U32()))
		goto next
	case ir.SwitchSparse:
		table, key, low := base.at(uint32(in.C)), fp.i(in.A), int32(0)
		for high := in.B; low < high; {
			if middle := (low + high) >> 1; int32(*table.Plus(4 * middle).U32()) < key {
				low = middle + 1
			} else {
				high = middle
			}
		}
		if int32(*table.Plus(4 * low).U32()) != key {
			low = in.B
		}
		pc = pc.Plus(int32(*table.Plus(4 * (in.B + low)).U32()))
		goto next
	case ir.Return, ir.ReturnRef, ir.ReturnVoid:
		caller := fp.word(layout.FrameCaller)
		if caller == 0 || fp.bits(layout.FrameReturn) != 0 {
			goto slow
		}
		result := fp.bits(in.A)
		pc = base.at(caller)
		fp -= frame(instrAt(pc).B)
		fp.set(instrAt(pc).A, result)

	case ir.IfEq, ir.IfSame:
		if fp.i(in.A) == fp.i(in.B) {
			goto branch
		}
	case ir.IfNe, ir.IfNotSame:
		if fp.i(in.A) != fp.i(in.B) {
			goto branch
		}
	case ir.IfLt:
		if fp.i(in.A) < fp.i(in.B) {
			goto branch
		}
	case ir.IfGe:
		if fp.i(in.A) >= fp.i(in.B) {
			goto branch
		}
	case ir.IfGt:
		if fp.i(in.A) > fp.i(in.B) {
			goto branch
		}
	case ir.IfLe:
		if fp.i(in.A) <= fp.i(in.B) {
			goto branch
		}
	case ir.IfEqImm, ir.IfNull:
		if fp.i(in.A) == in.B {
			goto branch
		}
	case ir.IfNeImm, ir.IfNotNull:
		if fp.i(in.A) != in.B {
			goto branch
		}
	case ir.IfLtImm:
		if fp.i(in.A) < in.B {
			goto branch
		}
	case ir.IfGeImm:
		if fp.i(in.A) >= in.B {
			goto branch
		}
	case ir.IfGtImm:
		if fp.i(in.A) > in.B {
			goto branch
		}
	case ir.IfLeImm:
		if fp.i(in.A) <= in.B {
			goto branch
		}

	case ir.Move:
		fp.set(in.A, fp.bits(in.B))
	case ir.Const:
		fp.set(in.A, in.Bits())
	case ir.LoadRoot:
		fp.set(in.A, uint64(*base.at(uint32(in.C)).U32()))

	case ir.IAdd:
		fp.setI(in.A, fp.i(in.B)+fp.i(in.C))
	case ir.ISub:
		fp.setI(in.A, fp.i(in.B)-fp.i(in.C))
	case ir.IMul:
		fp.setI(in.A, fp.i(in.B)*fp.i(in.C))
	case ir.IDiv:
		divisor := fp.i(in.C)
		if divisor == 0 {
			goto slow
		}
		fp.setI(in.A, fp.i(in.B)/divisor)
	case ir.IRem:
		divisor := fp.i(in.C)
		if divisor == 0 {
			goto slow
		}
		fp.setI(in.A, fp.i(in.B)%divisor)
	case ir.IAnd:
		fp.setI(in.A, fp.i(in.B)&fp.i(in.C))
	case ir.IOr:
		fp.setI(in.A, fp.i(in.B)|fp.i(in.C))
	case ir.IXor:
		fp.setI(in.A, fp.i(in.B)^fp.i(in.C))
	case ir.IShl:
		fp.setI(in.A, fp.i(in.B)<<(fp.i(in.C)&31))
	case ir.IShr:
		fp.setI(in.A, fp.i(in.B)>>(fp.i(in.C)&31))
	case ir.IUshr:
		fp.set(in.A, uint64(fp.word(in.B)>>(fp.i(in.C)&31)))
	case ir.IShlImm:
		fp.setI(in.A, fp.i(in.B)<<(in.C&31))
	case ir.IShrImm:
		fp.setI(in.A, fp.i(in.B)>>(in.C&31))
	case ir.IUshrImm:
		fp.set(in.A, uint64(fp.word(in.B)>>(in.C&31)))
	case ir.IAddImm:
		fp.setI(in.A, fp.i(in.B)+in.C)
	case ir.IMulImm:
		fp.setI(in.A, fp.i(in.B)*in.C)
	case ir.IDivImm:
		fp.setI(in.A, fp.i(in.B)/in.C)
	case ir.IRemImm:
		fp.setI(in.A, fp.i(in.B)%in.C)
	case ir.IAndImm:
		fp.setI(in.A, fp.i(in.B)&in.C)
	case ir.IOrImm:
		fp.setI(in.A, fp.i(in.B)|in.C)
	case ir.IXorImm:
		fp.setI(in.A, fp.i(in.B)^in.C)
	case ir.INeg:
		fp.setI(in.A, -fp.i(in.B))

	case ir.LAdd:
		fp.setL(in.A, fp.l(in.B)+fp.l(in.C))
	case ir.LSub:
		fp.setL(in.A, fp.l(in.B)-fp.l(in.C))
	case ir.LMul:
		fp.setL(in.A, fp.l(in.B)*fp.l(in.C))
	case ir.LDiv:
		divisor := fp.l(in.C)
		if divisor == 0 {
			goto slow
		}
		fp.setL(in.A, fp.l(in.B)/divisor)
	case ir.LRem:
		divisor := fp.l(in.C)
		if divisor == 0 {
			goto slow
		}
		fp.setL(in.A, fp.l(in.B)%divisor)
	case ir.LAnd:
		fp.setL(in.A, fp.l(in.B)&fp.l(in.C))
	case ir.LOr:
		fp.setL(in.A, fp.l(in.B)|fp.l(in.C))
	case ir.LXor:
		fp.setL(in.A, fp.l(in.B)^fp.l(in.C))
	case ir.LShl:
		fp.setL(in.A, fp.l(in.B)<<(fp.i(in.C)&63))
	case ir.LShr:
		fp.setL(in.A, fp.l(in.B)>>(fp.i(in.C)&63))
	case ir.LUshr:
		fp.set(in.A, fp.bits(in.B)>>(fp.i(in.C)&63))
	case ir.LShlImm:
		fp.setL(in.A, fp.l(in.B)<<(in.C&63))
	case ir.LShrImm:
		fp.setL(in.A, fp.l(in.B)>>(in.C&63))
	case ir.LUshrImm:
		fp.set(in.A, fp.bits(in.B)>>(in.C&63))
	case ir.LAddImm:
		fp.setL(in.A, fp.l(in.B)+int64(in.C))
	case ir.LMulImm:
		fp.setL(in.A, fp.l(in.B)*int64(in.C))
	case ir.LDivImm:
		fp.setL(in.A, fp.l(in.B)/int64(in.C))
	case ir.LRemImm:
		fp.setL(in.A, fp.l(in.B)%int64(in.C))
	case ir.LAndImm:
		fp.setL(in.A, fp.l(in.B)&int64(in.C))
	case ir.LNeg:
		fp.setL(in.A, -fp.l(in.B))

	case ir.FAdd:
		fp.setF(in.A, fp.f(in.B)+fp.f(in.C))
	case ir.FSub:
		fp.setF(in.A, fp.f(in.B)-fp.f(in.C))
	case ir.FMul:
		fp.setF(in.A, fp.f(in.B)*fp.f(in.C))
	case ir.FDiv:
		fp.setF(in.A, fp.f(in.B)/fp.f(in.C))
	case ir.FNeg:
		fp.setF(in.A, -fp.f(in.B))
	case ir.FCmpL:
		fp.setI(in.A, compare(fp.f(in.B), fp.f(in.C), -1))
	case ir.FCmpG:
		fp.setI(in.A, compare(fp.f(in.B), fp.f(in.C), 1))
	case ir.DAdd:
		fp.setD(in.A, fp.d(in.B)+fp.d(in.C))
	case ir.DSub:
		fp.setD(in.A, fp.d(in.B)-fp.d(in.C))
	case ir.DMul:
		fp.setD(in.A, fp.d(in.B)*fp.d(in.C))
	case ir.DDiv:
		fp.setD(in.A, fp.d(in.B)/fp.d(in.C))
	case ir.DNeg:
		fp.setD(in.A, -fp.d(in.B))
	case ir.DCmpL:
		fp.setI(in.A, compare(fp.d(in.B), fp.d(in.C), -1))
	case ir.DCmpG:
		fp.setI(in.A, compare(fp.d(in.B), fp.d(in.C), 1))
	case ir.LCmp:
		fp.setI(in.A, compare(fp.l(in.B), fp.l(in.C), 0))

	case ir.I2L:
		fp.setL(in.A, int64(fp.i(in.B)))
	case ir.I2F:
		fp.setF(in.A, float32(fp.i(in.B)))
	case ir.I2D:
		fp.setD(in.A, float64(fp.i(in.B)))
	case ir.L2I:
		fp.setI(in.A, int32(fp.l(in.B)))
	case ir.L2F:
		fp.setF(in.A, float32(fp.l(in.B)))
	case ir.L2D:
		fp.setD(in.A, float64(fp.l(in.B)))
	case ir.F2I:
		fp.setI(in.A, toInt(float64(fp.f(in.B))))
	case ir.F2L:
		fp.setL(in.A, toLong(float64(fp.f(in.B))))
	case ir.F2D:
		fp.setD(in.A, float64(fp.f(in.B)))
	case ir.D2I:
		fp.setI(in.A, toInt(fp.d(in.B)))
	case ir.D2L:
		fp.setL(in.A, toLong(fp.d(in.B)))
	case ir.D2F:
		fp.setF(in.A, float32(fp.d(in.B)))
	case ir.I2B:
		fp.setI(in.A, int32(int8(fp.i(in.B))))
	case ir.I2C:
		fp.setI(in.A, int32(uint16(fp.i(in.B))))
	case ir.I2S:
		fp.setI(in.A, int32(int16(fp.i(in.B))))

	case ir.LoadByte:
		array, index := fp.ref(in.B), fp.word(in.C)
		if base.outside(array, index) {
			goto slow
		}
		fp.setI(in.A, int32(int8(*base.element(array, index, 0).U8())))
	case ir.LoadChar:
		array, index := fp.ref(in.B), fp.word(in.C)
		if base.outside(array, index) {
			goto slow
		}
		fp.set(in.A, uint64(*base.element(array, index, 1).U16()))
	case ir.LoadShort:
		array, index := fp.ref(in.B), fp.word(in.C)
		if base.outside(array, index) {
			goto slow
		}
		fp.setI(in.A, int32(int16(*base.element(array, index, 1).U16())))
	case ir.LoadWord:
		array, index := fp.ref(in.B), fp.word(in.C)
		if base.outside(array, index) {
			goto slow
		}
		fp.set(in.A, uint64(*base.element(array, index, 2).U32()))
	case ir.LoadWide:
		array, index := fp.ref(in.B), fp.word(in.C)
		if base.outside(array, index) {
			goto slow
		}
		fp.set(in.A, *base.element(array, index, 3).U64())
	case ir.StoreByte:
		array, index := fp.ref(in.B), fp.word(in.C)
		if base.outside(array, index) {
			goto slow
		}
		value := uint8(fp.word(in.A))
		if base.class(base.classOf(array)).ElementKind == layout.Boolean {
			value &= 1
		}
		*base.element(array, index, 0).U8() = value
	case ir.StoreShort:
		array, index := fp.ref(in.B), fp.word(in.C)
		if base.outside(array, index) {
			goto slow
		}
		*base.element(array, index, 1).U16() = uint16(fp.word(in.A))
	case ir.StoreWord:
		array, index := fp.ref(in.B), fp.word(in.C)
		if base.outside(array, index) {
			goto slow
		}
		*base.element(array, index, 2).U32() = fp.word(in.A)
	case ir.StoreWide:
		array, index := fp.ref(in.B), fp.word(in.C)
		if base.outside(array, index) {
			goto slow
		}
		*base.element(array, index, 3).U64() = fp.bits(in.A)
	case ir.StoreRef:
		array, index := fp.ref(in.B), fp.word(in.C)
		if base.outside(array, index) {
			goto slow
		}
		at, subject = base.element(array, index, 2), fp.ref(in.A)
		if subject != 0 {
			super = uint32(base.class(base.classOf(array)).Element)
			goto subtype
		}
		*at.U32() = 0
	case ir.ArrayLength:
		object := fp.ref(in.B)
		if object == 0 {
			goto slow
		}
		fp.set(in.A, uint64(base.field(object, layout.ArrayLength)))

	case ir.GetWord:
		object := fp.ref(in.B)
		if object == 0 {
			goto slow
		}
		fp.set(in.A, uint64(base.field(object, in.C)))
	case ir.GetWide:
		object := fp.ref(in.B)
		if object == 0 {
			goto slow
		}
		fp.set(in.A, *base.object(object).Plus(in.C).U64())
	case ir.GetSmall:
		object := fp.ref(in.B)
		if object == 0 {
			goto slow
		}
		fp.setI(in.A, loadSmall(base.object(object).Plus(in.C), in.Kind()))
	case ir.PutWord:
		object := fp.ref(in.B)
		if object == 0 {
			goto slow
		}
		*base.object(object).Plus(in.C).U32() = fp.word(in.A)
	case ir.PutWide:
		object := fp.ref(in.B)
		if object == 0 {
			goto slow
		}
		*base.object(object).Plus(in.C).U64() = fp.bits(in.A)
	case ir.PutRef:
		object := fp.ref(in.B)
		if object == 0 {
			goto slow
		}
		base.storeRef(base.object(object).Plus(in.C), fp.ref(in.A))
	case ir.PutSmall, ir.PutVolatile:
		object := fp.ref(in.B)
		if object == 0 {
			goto slow
		}
		at = base.object(object).Plus(in.C)
		goto store
	case ir.GetStaticWord:
		fp.set(in.A, uint64(*base.static(in).U32()))
	case ir.GetStaticWide:
		fp.set(in.A, *base.static(in).U64())
	case ir.GetStaticSmall:
		fp.setI(in.A, loadSmall(base.static(in), in.Kind()))
	case ir.PutStaticPlain, ir.PutStaticVolatile:
		at = base.static(in)
		goto store

	case ir.NewQuick:
		object := ctx.AllocTop
		if object+uint64(in.B) > ctx.AllocEnd {
			goto slow
		}
		ctx.AllocTop = object + uint64(in.B)
		*mem.Addr(object).U32() = uint32(in.C)
		fp.set(in.A, uint64(layout.NarrowRef(object>>layout.RefShift)))
	case ir.NewArrayQuick:
		object, length := ctx.AllocTop, fp.word(in.B)
		end := (object + layout.ArrayData + uint64(length)<<(base.class(uint32(in.C)).ElementShift&3) + layout.ObjectAlign - 1) &^ (layout.ObjectAlign - 1)
		if end > ctx.AllocEnd || int32(length) < 0 {
			goto slow
		}
		ctx.AllocTop = end
		*mem.Addr(object).U32(), *mem.Addr(object + layout.ArrayLength).U32() = uint32(in.C), length
		fp.set(in.A, uint64(layout.NarrowRef(object>>layout.RefShift)))
	case ir.CheckCastQuick:
		at, subject, super = 0, fp.ref(in.B), uint32(in.C)
		if subject != 0 {
			goto subtype
		}
	case ir.InstanceOfQuick:
		at, subject, super = 0, fp.ref(in.B), uint32(in.C)
		if subject != 0 {
			goto subtype
		}
		fp.set(in.A, 0)
	case ir.MonitorEnter:
		if object := fp.ref(in.A); object == 0 || !(base.object(object)+layout.ObjectLock).Atomic32().CompareAndSwap(0, ctx.ThinLock) {
			goto slow
		}
	case ir.MonitorExit:
		if object := fp.ref(in.A); object == 0 || !(base.object(object)+layout.ObjectLock).Atomic32().CompareAndSwap(ctx.ThinLock, 0) {
			goto slow
		}

	case ir.Sqrt:
		fp.setD(in.A, math.Sqrt(fp.d(in.Receiver())))
	case ir.CallStatic:
		callee = uint32(in.C)
		goto call
	case ir.CallDirect:
		if fp.ref(in.Receiver()) == 0 {
			goto slow
		}
		callee = uint32(in.C)
		goto call
	case ir.CallVirtual:
		receiver := fp.ref(in.Receiver())
		if receiver == 0 {
			goto slow
		}
		callee = *base.at(base.classOf(receiver)).Plus(in.C).U32()
		goto call
	case ir.CallInterface:
		callee = uint32(in.C)
		goto dispatch
	case ir.CallChecked:
		checked, receiver := mem.At[checkedCall](base.at(uint32(in.C))), fp.ref(in.Receiver())
		if receiver == 0 || base.secondary(base.classOf(receiver), checked.named) == 0 {
			goto slow
		}
		callee = checked.method
		goto dispatch
	case ir.InvokeBasic:
		receiver := fp.ref(in.Receiver())
		if receiver == 0 {
			goto slow
		}
		callee = base.field(base.refField(base.refField(receiver, known.HandleForm), known.FormEntry), layout.MemberTarget)
		goto call
	case ir.LinkToStatic:
		callee = base.field(fp.ref(in.B), layout.MemberTarget)
		goto call
	case ir.LinkToSpecial:
		if fp.ref(in.Receiver()) == 0 {
			goto slow
		}
		callee = base.field(fp.ref(in.B), layout.MemberTarget)
		goto call
	case ir.LinkToVirtual:
		callee = base.field(fp.ref(in.B), layout.MemberTarget)
		goto dispatch
	case ir.Trap:
		ctx.FP, ctx.PC = uint64(fp), uint64(pc)
		return trapped
	default:
		goto slow
	}
	pc += ir.InstrSize
	goto next

count:
	if in.Aux == counting && len(mode) != len(watching{}) {
		if in.B--; in.B < 0 {
			goto slow
		}
	}
	pc += ir.InstrSize
	goto next

subtype:
	if sub, wanted := base.classOf(subject), base.class(super); sub == super ||
		wanted.DisplayAt != 0 && *base.at(sub).Plus(wanted.DisplayAt).U32() == super ||
		wanted.DisplayAt == 0 && base.secondary(sub, super) != 0 {
		switch in.Op {
		case ir.StoreRef:
			base.storeRef(at, subject)
		case ir.InstanceOfQuick:
			fp.set(in.A, 1)
		}
	} else if in.Op == ir.InstanceOfQuick && wanted.Shape != layout.ShapeRefArray {
		fp.set(in.A, 0)
	} else {
		goto slow // to throw, or because arrays are covariant
	}
	pc += ir.InstrSize
	goto next

store:
	switch value := fp.bits(in.A); in.Kind() {
	case layout.Ref:
		base.storeRef(at, layout.NarrowRef(value))
	case layout.Long, layout.Double:
		*at.U64() = value
	case layout.Int, layout.Float:
		*at.U32() = uint32(value)
	case layout.Char, layout.Short:
		*at.U16() = uint16(value)
	case layout.Boolean:
		*at.U8() = uint8(value & 1)
	default:
		*at.U8() = uint8(value)
	}
	if in.Op == ir.PutVolatile || in.Op == ir.PutStaticVolatile {
		mem.Fence()
	}
	pc += ir.InstrSize
	goto next

dispatch:
	if receiver := fp.ref(in.Receiver()); receiver == 0 {
		goto slow
	} else if m := base.method(callee); m.Dispatch == layout.Virtual {
		callee = *base.at(base.classOf(receiver)).Plus(m.TableAt).U32()
	} else if m.Dispatch == layout.Interface {
		if at = base.secondary(base.classOf(receiver), uint32(m.Holder)); at == 0 {
			goto slow
		}
		if callee = *base.at(*at.Plus(layout.SecondaryTable).U32()).Plus(m.TableAt).U32(); callee == 0 {
			goto slow
		}
	}

call:
	if start := base.method(callee).Interpreted.Load(); start != 0 && len(mode) != len(watching{}) {
		fp += frame(in.B)
		fp.set(layout.FrameReturn, 0)
		fp.set(layout.FrameCaller, uint64(uint32(pc))|uint64(instrAt(base.at(start)).A)<<32) // and FrameBody
		pc = base.at(start)
		goto next
	}
	ctx.FP, ctx.PC = uint64(fp), uint64(pc)
	return layout.Offset(callee)

slow:
	ctx.FP, ctx.PC = uint64(fp), uint64(pc)
	return needsRuntime
}
