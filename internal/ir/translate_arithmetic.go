package ir

import (
	"math"

	"github.com/troupe-vm/troupe/internal/bytecode"
)

// arithmetic describes a bytecode that computes one value from one or two.
type arithmetic struct {
	op, immediate       Op // immediate is zero if there is no such form
	left, right, result int
}

var arithmetics = [...]arithmetic{
	bytecode.Iadd: {IAdd, IAddImm, 1, 1, 1}, bytecode.Ladd: {LAdd, LAddImm, 2, 2, 2},
	bytecode.Isub: {ISub, IAddImm, 1, 1, 1}, bytecode.Lsub: {LSub, LAddImm, 2, 2, 2},
	bytecode.Imul: {IMul, IMulImm, 1, 1, 1}, bytecode.Lmul: {LMul, LMulImm, 2, 2, 2},
	bytecode.Idiv: {IDiv, IDivImm, 1, 1, 1}, bytecode.Ldiv: {LDiv, LDivImm, 2, 2, 2},
	bytecode.Irem: {IRem, IRemImm, 1, 1, 1}, bytecode.Lrem: {LRem, LRemImm, 2, 2, 2},
	bytecode.Iand: {IAnd, IAndImm, 1, 1, 1}, bytecode.Land: {LAnd, LAndImm, 2, 2, 2},
	bytecode.Ior: {IOr, IOrImm, 1, 1, 1}, bytecode.Lor: {LOr, 0, 2, 2, 2},
	bytecode.Ixor: {IXor, IXorImm, 1, 1, 1}, bytecode.Lxor: {LXor, 0, 2, 2, 2},
	bytecode.Ishl: {IShl, IShlImm, 1, 1, 1}, bytecode.Lshl: {LShl, LShlImm, 2, 1, 2},
	bytecode.Ishr: {IShr, IShrImm, 1, 1, 1}, bytecode.Lshr: {LShr, LShrImm, 2, 1, 2},
	bytecode.Iushr: {IUshr, IUshrImm, 1, 1, 1}, bytecode.Lushr: {LUshr, LUshrImm, 2, 1, 2},

	bytecode.Fadd: {FAdd, 0, 1, 1, 1}, bytecode.Dadd: {DAdd, 0, 2, 2, 2},
	bytecode.Fsub: {FSub, 0, 1, 1, 1}, bytecode.Dsub: {DSub, 0, 2, 2, 2},
	bytecode.Fmul: {FMul, 0, 1, 1, 1}, bytecode.Dmul: {DMul, 0, 2, 2, 2},
	bytecode.Fdiv: {FDiv, 0, 1, 1, 1}, bytecode.Ddiv: {DDiv, 0, 2, 2, 2},
	bytecode.Frem: {FRem, 0, 1, 1, 1}, bytecode.Drem: {DRem, 0, 2, 2, 2},

	bytecode.Lcmp:  {LCmp, 0, 2, 2, 1},
	bytecode.Fcmpl: {FCmpL, 0, 1, 1, 1}, bytecode.Fcmpg: {FCmpG, 0, 1, 1, 1},
	bytecode.Dcmpl: {DCmpL, 0, 2, 2, 1}, bytecode.Dcmpg: {DCmpG, 0, 2, 2, 1},

	bytecode.Ineg: {INeg, 0, 1, 0, 1}, bytecode.Lneg: {LNeg, 0, 2, 0, 2},
	bytecode.Fneg: {FNeg, 0, 1, 0, 1}, bytecode.Dneg: {DNeg, 0, 2, 0, 2},
	bytecode.I2l: {I2L, 0, 1, 0, 2}, bytecode.I2f: {I2F, 0, 1, 0, 1}, bytecode.I2d: {I2D, 0, 1, 0, 2},
	bytecode.L2i: {L2I, 0, 2, 0, 1}, bytecode.L2f: {L2F, 0, 2, 0, 1}, bytecode.L2d: {L2D, 0, 2, 0, 2},
	bytecode.F2i: {F2I, 0, 1, 0, 1}, bytecode.F2l: {F2L, 0, 1, 0, 2}, bytecode.F2d: {F2D, 0, 1, 0, 2},
	bytecode.D2i: {D2I, 0, 2, 0, 1}, bytecode.D2l: {D2L, 0, 2, 0, 2}, bytecode.D2f: {D2F, 0, 2, 0, 1},
	bytecode.I2b: {I2B, 0, 1, 0, 1}, bytecode.I2c: {I2C, 0, 1, 0, 1}, bytecode.I2s: {I2S, 0, 1, 0, 1},
}

func (l *lowerer) arithmetic(a arithmetic) {
	in := Instr{Op: a.op}
	if value, ok := l.immediate(a); ok {
		l.drop(a.right)
		in.Op, in.C = a.immediate, value
	} else if a.right > 0 {
		in.C = l.pop(a.right)
	}
	in.B = l.pop(a.left)
	l.produce(in, a.result)
}

func (l *lowerer) immediate(a arithmetic) (int32, bool) {
	if a.immediate == 0 {
		return 0, false
	}
	value, ok := l.smallConstant(a.right)
	switch a.op {
	case ISub, LSub:
		return -value, ok && value != math.MinInt32
	case IDiv, IRem, LDiv, LRem:
		return value, ok && value > 0
	case IShl, IShr, IUshr:
		return value & 31, ok
	case LShl, LShr, LUshr:
		return value & 63, ok
	}
	return value, ok
}
