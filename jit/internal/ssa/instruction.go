package ssa

import (
	"math/bits"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

func (b *builder) instruction(in *ir.Instr) {
	switch op := in.Op; {
	case op == ir.Enter:
	case op == ir.Loop:
		if b.scope.dispatches { // otherwise each loop polls at its header, which need not be here
			b.poll()
		}
	case op == ir.Goto:
		b.jump(int32(in.Target(int(b.index))))
	case op == ir.Switch:
		b.switchOn(b.get(in.A), &b.scope.Program.Switches[in.C])
	case op <= ir.ReturnVoid:
		b.returnFrom(in)
	case op == ir.Throw:
		b.throw(b.notNull(b.get(in.A)))
	case op <= ir.IfNotNull:
		b.branch(in)
	case op == ir.Move:
		b.set(in.A, b.get(in.B))
	case op == ir.Const:
		b.set(in.A, b.constant(in.Kind(), int64(in.Bits())))
	case op >= ir.IAdd && op <= ir.I2S:
		b.set(in.A, b.arithmetic(in))
	case op >= ir.LoadByte && op <= ir.LoadWide:
		b.loadElement(in)
	case op >= ir.StoreByte && op <= ir.StoreRef:
		b.storeElement(in)
	case op == ir.ArrayLength:
		b.set(in.A, b.length(b.get(in.B)))
	case op == ir.MonitorEnter:
		b.monitor(opLock, b.get(in.A))
	case op == ir.MonitorExit:
		b.monitor(opUnlock, b.get(in.A))
	case op >= ir.InvokeBasic:
		b.callThroughHandle(in)
	default:
		if site, ok := b.oracle.Site(b.scope.ID, b.index); ok {
			b.resolved(in, &site)
		} else {
			b.unresolved(in)
		}
	}
}

func (b *builder) unresolved(in *ir.Instr) {
	// A site that is still unresolved after several traps always throws, so recompiling would not help.
	const retries = 2
	action := framemap.UncommonTrap
	if b.scope.counters(b.index).Traps > retries {
		action = framemap.Deoptimize
	}
	if in.Op != ir.CheckCast && in.Op != ir.InstanceOf {
		b.exit(action)
		return
	}
	b.guard(when(b.get(in.B), equal, b.null()), action)
	if in.Op == ir.InstanceOf {
		b.yield(b.integer(0))
	}
}

func (b *builder) resolved(in *ir.Instr, site *frontend.Site) {
	switch in.Op {
	case ir.LoadConstant, ir.LoadMirror, ir.LoadAppendix:
		if site.Root != 0 {
			b.set(in.A, b.known(b.oracle.ObjectIn(site.Root), 0))
		} else {
			b.set(in.A, b.constant(stackKind(in.Kind()), int64(site.Bits)))
		}
	case ir.GetField, ir.PutField, ir.GetStatic, ir.PutStatic:
		b.field(in, &site.Field)
	case ir.New:
		if b.initialized(site.Class) {
			b.set(in.A, b.allocate(opNew, site.Class.Offset))
		}
	case ir.NewArray:
		b.set(in.A, b.allocate(opNewArray, site.Class.Offset, b.get(in.B)))
	case ir.NewMultiArray:
		first := b.scope.number(in.B)
		b.set(in.A, b.allocate(opNewArray, site.Class.Offset, b.slots[first:first+int(in.Aux)]...))
	case ir.CheckCast:
		b.checkCast(b.get(in.B), site.Class.Offset, !in.ChecksReceiver())
	case ir.InstanceOf:
		b.instanceOf(b.get(in.B), site.Class.Offset)
	default:
		b.invoke(in, site)
	}
}

// arithmetic says what an instruction from IAdd to I2S computes.
type arithmetic struct {
	op   op
	kind layout.Kind
	aux  int8 // the result of comparing NaN, or the kind to narrow to
}

var arithmetics = [...]arithmetic{
	ir.IAdd: {opAdd, 'I', 0}, ir.ISub: {opSub, 'I', 0}, ir.IMul: {opMul, 'I', 0}, ir.IDiv: {opDiv, 'I', 0}, ir.IRem: {opRem, 'I', 0},
	ir.IAnd: {opAnd, 'I', 0}, ir.IOr: {opOr, 'I', 0}, ir.IXor: {opXor, 'I', 0},
	ir.IShl: {opShl, 'I', 0}, ir.IShr: {opShr, 'I', 0}, ir.IUshr: {opUshr, 'I', 0},
	ir.LAdd: {opAdd, 'J', 0}, ir.LSub: {opSub, 'J', 0}, ir.LMul: {opMul, 'J', 0}, ir.LDiv: {opDiv, 'J', 0}, ir.LRem: {opRem, 'J', 0},
	ir.LAnd: {opAnd, 'J', 0}, ir.LOr: {opOr, 'J', 0}, ir.LXor: {opXor, 'J', 0},
	ir.LShl: {opShl, 'J', 0}, ir.LShr: {opShr, 'J', 0}, ir.LUshr: {opUshr, 'J', 0},
	ir.FAdd: {opAdd, 'F', 0}, ir.FSub: {opSub, 'F', 0}, ir.FMul: {opMul, 'F', 0}, ir.FDiv: {opDiv, 'F', 0}, ir.FRem: {opRem, 'F', 0},
	ir.DAdd: {opAdd, 'D', 0}, ir.DSub: {opSub, 'D', 0}, ir.DMul: {opMul, 'D', 0}, ir.DDiv: {opDiv, 'D', 0}, ir.DRem: {opRem, 'D', 0},
	ir.LCmp: {opCompare, 'I', 0}, ir.FCmpL: {opCompare, 'I', -1}, ir.FCmpG: {opCompare, 'I', 1}, ir.DCmpL: {opCompare, 'I', -1}, ir.DCmpG: {opCompare, 'I', 1},

	ir.IAddImm: {opAdd, 'I', 0}, ir.IMulImm: {opMul, 'I', 0}, ir.IDivImm: {opDiv, 'I', 0}, ir.IRemImm: {opRem, 'I', 0},
	ir.IAndImm: {opAnd, 'I', 0}, ir.IOrImm: {opOr, 'I', 0}, ir.IXorImm: {opXor, 'I', 0},
	ir.IShlImm: {opShl, 'I', 0}, ir.IShrImm: {opShr, 'I', 0}, ir.IUshrImm: {opUshr, 'I', 0},
	ir.LAddImm: {opAdd, 'J', 0}, ir.LMulImm: {opMul, 'J', 0}, ir.LDivImm: {opDiv, 'J', 0}, ir.LRemImm: {opRem, 'J', 0}, ir.LAndImm: {opAnd, 'J', 0},
	ir.LShlImm: {opShl, 'J', 0}, ir.LShrImm: {opShr, 'J', 0}, ir.LUshrImm: {opUshr, 'J', 0},

	ir.INeg: {opNeg, 'I', 0}, ir.LNeg: {opNeg, 'J', 0}, ir.FNeg: {opNeg, 'F', 0}, ir.DNeg: {opNeg, 'D', 0},
	ir.I2L: {opConvert, 'J', 0}, ir.I2F: {opConvert, 'F', 0}, ir.I2D: {opConvert, 'D', 0},
	ir.L2I: {opConvert, 'I', 0}, ir.L2F: {opConvert, 'F', 0}, ir.L2D: {opConvert, 'D', 0},
	ir.F2I: {opConvert, 'I', 0}, ir.F2L: {opConvert, 'J', 0}, ir.F2D: {opConvert, 'D', 0},
	ir.D2I: {opConvert, 'I', 0}, ir.D2L: {opConvert, 'J', 0}, ir.D2F: {opConvert, 'F', 0},
	ir.I2B: {opNarrow, 'I', 'B'}, ir.I2C: {opNarrow, 'I', 'C'}, ir.I2S: {opNarrow, 'I', 'S'},
}

func (b *builder) arithmetic(in *ir.Instr) *value {
	a, x := arithmetics[in.Op], b.get(in.B)
	var y *value
	switch {
	case a.op == opNarrow:
		return b.narrow(x, layout.Kind(a.aux))
	case in.Op >= ir.INeg:
		return b.compute(a.op, a.kind, x)
	case in.Op >= ir.IAddImm:
		y = b.constant(a.kind, int64(in.C))
	default:
		y = b.get(in.C)
	}
	if (a.op == opDiv || a.op == opRem) && !x.isFloat() {
		return b.divide(a.op, x, y)
	}
	return b.pure(b.newValue(a.op, a.kind, int64(a.aux), x, y))
}

func (b *builder) divide(o op, x, y *value) *value {
	kind := x.kind
	if y.op != opConst || y.aux < 2 || x.op == opConst {
		b.require(when(y, notEqual, b.constant(kind, 0)), "ArithmeticException")
		return b.compute(o, kind, x, y)
	}
	quotient := b.quotient(x, y.aux)
	if o == opDiv {
		return quotient
	}
	return b.compute(opSub, kind, x, b.compute(opMul, kind, quotient, y))
}

// quotient divides by a constant above 1, by multiplying (Granlund and Montgomery, 1994).
func (b *builder) quotient(x *value, divisor int64) *value {
	kind, width, log := x.kind, int64(8)<<x.kind.Shift(), int64(bits.Len64(uint64(divisor-1)))
	shift := func(o op, v *value, n int64) *value { return b.compute(o, v.kind, v, b.integer(n)) }
	sign := shift(opShr, x, width-1)
	if low, _ := bounds(x, 0); low >= 0 {
		sign = b.constant(kind, 0)
	}
	if divisor&(divisor-1) == 0 {
		return shift(opShr, b.compute(opAdd, kind, x, shift(opUshr, sign, width-log)), log)
	}
	var floor *value
	if kind == layout.Int {
		product := b.compute(opMul, layout.Long, b.compute(opConvert, layout.Long, x), b.constant(layout.Long, 1<<(31+log)/divisor+1))
		floor = b.compute(opConvert, kind, shift(opShr, product, 31+log))
	} else {
		magic, _ := bits.Div64(1<<(log-1), 0, uint64(divisor))
		floor = shift(opShr, b.compute(opAdd, kind, b.compute(opMulHigh, kind, x, b.constant(kind, int64(magic+1))), x), log-1)
	}
	return b.compute(opSub, kind, floor, sign)
}
