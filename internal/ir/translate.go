package ir

import (
	"encoding/binary"
	"math"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
)

// Bytecodes come in runs that differ only by type, in this order.
const typeOrder = "IJFDLBCS"

func kindAt(position bytecode.Op) layout.Kind { return layout.Kind(typeOrder[position]) }

// translate lowers the bytecode at bci, and reports whether the next can follow it.
func (l *lowerer) translate(bci int) (falls bool) {
	operands := l.bytes[bci+1:]
	switch op := bytecode.Op(l.bytes[bci]); {
	case op <= bytecode.Ldc2W:
		l.constant(op, operands)
	case op <= bytecode.Aload:
		l.local(op, int32(operands[0]))
	case op < bytecode.Iaload:
		l.local(bytecode.Iload+(op-bytecode.Iload0)/4, int32(op-bytecode.Iload0)%4)
	case op <= bytecode.Saload:
		l.arrayLoad(kindAt(op - bytecode.Iaload))
	case op <= bytecode.Astore:
		l.local(op, int32(operands[0]))
	case op < bytecode.Iastore:
		l.local(bytecode.Istore+(op-bytecode.Istore0)/4, int32(op-bytecode.Istore0)%4)
	case op <= bytecode.Sastore:
		l.arrayStore(kindAt(op - bytecode.Iastore))
	case op <= bytecode.Pop2:
		l.drop(int(op-bytecode.Pop) + 1)
	case op < bytecode.Swap:
		l.duplicate(int(op-bytecode.Dup)/3+1, int(op-bytecode.Dup)%3)
	case op == bytecode.Swap:
		l.swap()
	case op == bytecode.Iinc:
		l.increment(int32(operands[0]), int32(int8(operands[1])))
	case op <= bytecode.Dcmpg:
		l.arithmetic(arithmetics[op])
	case op == bytecode.Wide:
		l.wide(bytecode.Op(operands[0]), operands[1:])
	case op <= bytecode.Return, op == bytecode.Athrow, op >= bytecode.Ifnull:
		return l.control(op, bci)
	default:
		l.object(op, operands)
	}
	return true
}

func (l *lowerer) pushConstant(kind layout.Kind, bits uint64) {
	l.push(operand{constant: kind, bits: bits}, kind.Slots())
}

func (l *lowerer) pushInt(value int32) { l.pushConstant(layout.Int, uint64(uint32(value))) }

func (l *lowerer) constant(op bytecode.Op, operands []byte) {
	switch {
	case op == bytecode.Nop:
	case op == bytecode.AconstNull:
		l.pushConstant(layout.Ref, 0)
	case op < bytecode.Lconst0:
		l.pushInt(int32(op) - int32(bytecode.Iconst0))
	case op < bytecode.Fconst0:
		l.pushConstant(layout.Long, uint64(op-bytecode.Lconst0))
	case op < bytecode.Dconst0:
		l.pushConstant(layout.Float, uint64(math.Float32bits(float32(op-bytecode.Fconst0))))
	case op < bytecode.Bipush:
		l.pushConstant(layout.Double, math.Float64bits(float64(op-bytecode.Dconst0)))
	case op == bytecode.Bipush:
		l.pushInt(int32(int8(operands[0])))
	case op == bytecode.Sipush:
		l.pushInt(int32(int16(binary.BigEndian.Uint16(operands))))
	case op == bytecode.Ldc:
		l.poolConstant(uint16(operands[0]))
	default:
		l.poolConstant(binary.BigEndian.Uint16(operands))
	}
}

// ConstantKind returns the kind of a loadable pool entry.
func ConstantKind(file *classfile.File, index uint16) layout.Kind {
	switch file.Tag(index) {
	case classfile.TagInteger:
		return layout.Int
	case classfile.TagFloat:
		return layout.Float
	case classfile.TagLong:
		return layout.Long
	case classfile.TagDouble:
		return layout.Double
	case classfile.TagDynamic:
		_, _, descriptor := file.Dynamic(index)
		return layout.KindOf(descriptor)
	}
	return layout.Ref
}

func (l *lowerer) poolConstant(index uint16) {
	if kind := ConstantKind(l.File, index); kind == layout.Ref || l.File.Tag(index) == classfile.TagDynamic {
		l.produce(Instr{Op: LoadConstant, Aux: uint8(kind), Pool: index}, kind.Slots())
	} else {
		l.pushConstant(kind, l.File.Bits(index))
	}
}

// local lowers iload to aload, and istore to astore.
func (l *lowerer) local(op bytecode.Op, n int32) {
	if op >= bytecode.Istore {
		kind := kindAt(op - bytecode.Istore)
		writes := l.stack[len(l.stack)-kind.Slots()].slot != l.Local(n)
		l.store(l.Local(n), kind.Slots())
		if writes && l.stores != nil {
			l.stores[len(l.Code)-1] = kind
		}
		if l.Exact {
			l.Code[len(l.Code)-1].Aux = uint8(kind)
		}
	} else {
		l.push(operand{slot: l.Local(n)}, kindAt(op-bytecode.Iload).Slots())
	}
}

func (l *lowerer) increment(n, by int32) {
	slot := l.Local(n)
	l.willOverwrite(slot)
	l.emit(Instr{Op: IAddImm, A: slot, B: slot, C: by})
}

func (l *lowerer) wide(op bytecode.Op, operands []byte) {
	n := int32(binary.BigEndian.Uint16(operands))
	if op == bytecode.Iinc {
		l.increment(n, int32(int16(binary.BigEndian.Uint16(operands[2:]))))
	} else {
		l.local(op, n)
	}
}

func (l *lowerer) arrayLoad(kind layout.Kind) {
	op := [...]Op{LoadByte, LoadShort, LoadWord, LoadWide}[kind.Shift()]
	if kind == layout.Char {
		op = LoadChar
	}
	index := l.pop(1)
	l.produce(Instr{Op: op, Aux: uint8(kind), B: l.pop(1), C: index}, kind.Slots())
}

func (l *lowerer) arrayStore(kind layout.Kind) {
	op := StoreByte + Op(kind.Shift())
	if kind == layout.Ref {
		op = StoreRef
	}
	value, index := l.pop(kind.Slots()), l.pop(1)
	l.emit(Instr{Op: op, Aux: uint8(kind), A: value, B: l.pop(1), C: index})
}

func (l *lowerer) control(op bytecode.Op, bci int) (falls bool) {
	var in Instr
	switch {
	case op <= bytecode.Ifle:
		in = Instr{Op: IfEqImm + Op(op-bytecode.Ifeq)}
	case op <= bytecode.IfIcmple:
		if value, ok := l.smallConstant(1); ok {
			l.drop(1)
			in = Instr{Op: IfEqImm + Op(op-bytecode.IfIcmpeq), B: value}
		} else {
			in = Instr{Op: IfEq + Op(op-bytecode.IfIcmpeq), B: l.pop(1)}
		}
	case op <= bytecode.IfAcmpne:
		in = Instr{Op: IfSame + Op(op-bytecode.IfAcmpeq), B: l.pop(1)}
	case op == bytecode.Ifnull, op == bytecode.Ifnonnull:
		in = Instr{Op: IfNull + Op(op-bytecode.Ifnull)}
	case op == bytecode.Goto, op == bytecode.GotoW:
		l.branch(Instr{Op: Goto}, l.branchTarget(bci))
		return false
	case op == bytecode.Tableswitch, op == bytecode.Lookupswitch:
		l.lowerSwitch(bytecode.ReadSwitch(l.bytes, bci))
		return false
	case op == bytecode.Athrow:
		l.emit(Instr{Op: Throw, A: l.pop(1)})
		return false
	case op >= bytecode.Ireturn && op <= bytecode.Return:
		l.emitReturn()
		return false
	default:
		panic("BUG: lowering " + op.String() + " in " + l.File.Name())
	}
	in.A = l.pop(1)
	l.branch(in, l.branchTarget(bci))
	return true
}

// The element kinds of newarray, from its operand 4 on.
const arrayTypes, firstArrayType = "ZCFDBSIJ", 4

func (l *lowerer) object(op bytecode.Op, operands []byte) {
	var pool uint16
	if len(operands) >= 2 {
		pool = binary.BigEndian.Uint16(operands)
	}
	switch op {
	case bytecode.Getstatic, bytecode.Putstatic, bytecode.Getfield, bytecode.Putfield:
		l.field(op, pool)
	case bytecode.New:
		l.produce(Instr{Op: New, Pool: pool}, 1)
	case bytecode.Newarray:
		l.produce(Instr{Op: NewArray, Aux: arrayTypes[operands[0]-firstArrayType], B: l.pop(1)}, 1)
	case bytecode.Anewarray:
		l.produce(Instr{Op: NewArray, Aux: uint8(layout.Ref), Pool: pool, B: l.pop(1)}, 1)
	case bytecode.Multianewarray:
		l.flushTop(int(operands[2]))
		l.drop(int(operands[2]))
		l.produce(Instr{Op: NewMultiArray, Aux: operands[2], Pool: pool, B: l.stackSlot(len(l.stack))}, 1)
	case bytecode.Arraylength:
		l.produce(Instr{Op: ArrayLength, B: l.pop(1)}, 1)
	case bytecode.Checkcast:
		slot := l.pop(1)
		l.emit(Instr{Op: CheckCast, Pool: pool, B: slot})
		l.push(operand{slot: slot}, 1)
	case bytecode.Instanceof:
		l.produce(Instr{Op: InstanceOf, Pool: pool, B: l.pop(1)}, 1)
	case bytecode.Monitorenter:
		l.monitor(MonitorEnter, l.pop(1))
	case bytecode.Monitorexit:
		l.monitor(MonitorExit, l.pop(1))
	default:
		l.invoke(op, pool)
	}
}

func (l *lowerer) field(op bytecode.Op, pool uint16) {
	_, _, descriptor := l.File.MemberRef(pool)
	kind := layout.KindOf(descriptor)
	in := Instr{Aux: uint8(kind), Pool: pool}
	switch op {
	case bytecode.Getstatic:
		in.Op = GetStatic
	case bytecode.Getfield:
		in.Op, in.B = GetField, l.pop(1)
	case bytecode.Putstatic:
		in.Op, in.A = PutStatic, l.pop(kind.Slots())
	default:
		in.Op, in.A, in.B = PutField, l.pop(kind.Slots()), l.pop(1)
	}
	if in.Op.Defines() {
		l.produce(in, kind.Slots())
	} else {
		l.emit(in)
	}
}
