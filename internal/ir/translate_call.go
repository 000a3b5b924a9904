package ir

import (
	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
)

func (l *lowerer) invoke(op bytecode.Op, pool uint16) {
	descriptor := callDescriptor(l.File, pool)
	slots := int(parameterSlots(descriptor))
	if op != bytecode.Invokestatic && op != bytecode.Invokedynamic {
		slots++
	}
	call := l.callOp(op, pool)
	if call == InvokeSpecial && l.File.Flags&classfile.AccInterface != 0 {
		l.checkReceiver(pool, slots)
	}
	if call != InvokeLinked {
		l.call(Instr{Op: call, Pool: pool}, slots, descriptor)
		return
	}
	l.flushAll() // so that nothing comes between the two instructions
	l.produce(Instr{Op: LoadAppendix, Pool: pool}, 1)
	in := Instr{Op: call, Pool: pool}
	if op != bytecode.Invokedynamic {
		in.C = onHandle
	}
	if slots < maxArgSlots {
		slots++
	} else {
		l.drop(1)
		in.C |= noAppendix
	}
	l.call(in, slots, descriptor)
}

// checkReceiver makes sure that an interface's invokespecial is on one of its own instances.
// The verifier cannot, since it lets any object pass for an interface.
func (l *lowerer) checkReceiver(pool uint16, slots int) {
	if _, name, _ := l.File.MemberRef(pool); name != "<init>" {
		l.flushTop(slots)
		l.emit(Instr{Op: CheckCast, Aux: ofReceiver, Pool: l.File.This, B: l.stackSlot(len(l.stack) - slots)})
	}
}

const ofReceiver = 1

// ChecksReceiver reports whether a CheckCast is part of an invokespecial, and so fails with IllegalAccessError.
func (in *Instr) ChecksReceiver() bool { return in.Aux == ofReceiver }

// A method takes at most maxArgSlots. For a site that fills them by itself, the JDK
// makes an adapter that needs no appendix, and the InvokeLinked has noAppendix in its C.
const maxArgSlots, noAppendix, onHandle = 255, 1, 2

// OnHandle reports whether in passes an adapter a MethodHandle or a VarHandle, which must not be null.
func (in *Instr) OnHandle() bool { return in.Op == InvokeLinked && in.C&onHandle != 0 }

func callDescriptor(file *classfile.File, pool uint16) (descriptor string) {
	if file.Tag(pool) == classfile.TagInvokeDynamic {
		_, _, descriptor = file.Dynamic(pool)
	} else {
		_, _, descriptor = file.MemberRef(pool)
	}
	return descriptor
}

func (l *lowerer) callOp(op bytecode.Op, pool uint16) Op {
	switch op {
	case bytecode.Invokedynamic:
		return InvokeLinked
	case bytecode.Invokespecial:
		return InvokeSpecial
	case bytecode.Invokeinterface:
		return InvokeInterface
	}
	class, name, _ := l.File.MemberRef(pool)
	special, ok := Polymorphic(l.File.ClassName(class), name)
	if ok && (l.Privileged || special == InvokeLinked) && (op == bytecode.Invokestatic) == (special >= LinkToStatic) {
		return special
	}
	if op == bytecode.Invokestatic {
		return InvokeStatic
	}
	return InvokeVirtual
}
