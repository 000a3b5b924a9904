package verify

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/bytecode"
)

// useObject executes the instructions that make, cast, compare and lock objects.
func (m *method) useObject(op bytecode.Op) {
	switch op {
	case bytecode.New:
		m.allocate()
	case bytecode.Newarray:
		m.pop(intType)
		m.push(m.known(referenceTo(nameID(m.u1(1)-firstArrayType), 1)))
	case bytecode.Anewarray:
		m.pop(intType)
		component := m.constantType(m.constantIndex())
		m.push(m.known(referenceTo(component.name(), component.dimensions+1)))
	case bytecode.Multianewarray:
		for range m.u1(3) {
			m.pop(intType)
		}
		m.push(m.constantType(m.constantIndex()))
	case bytecode.Arraylength:
		if t := m.popSlot(); t != nullType && t.dimensions == 0 {
			m.mismatch(badOperand, "an array", t)
		}
		m.push(intType)
	case bytecode.Checkcast:
		m.pop(objectType)
		m.push(m.constantType(m.constantIndex()))
	case bytecode.Ifnull, bytecode.Ifnonnull:
		m.popReference()
	case bytecode.IfAcmpeq, bytecode.IfAcmpne:
		m.popIdentity()
		m.popIdentity()
	case bytecode.Monitorenter, bytecode.Monitorexit:
		m.popIdentity()
	default:
		panic("BUG: no rule for " + op.String())
	}
}

// popIdentity pops an object of which only the identity is used.
func (m *method) popIdentity() {
	if m.inferring {
		m.pop(objectType)
	} else {
		m.popReference()
	}
}

// allocate executes new. An object that this instruction made earlier would share
// the new one's type, and seem initialized when that is, so it becomes unusable.
func (m *method) allocate() {
	fresh := vtype{kind: uninitialized, data: uint32(m.bci)}
	if m.inferring && slices.Contains(m.stack, fresh) {
		m.fail("Uninitialized object on stack at creating point")
	}
	m.replace(fresh, topType)
	m.push(fresh)
}

func (m *method) useField(op bytecode.Op, r *member) {
	if op == bytecode.Putstatic || op == bytecode.Putfield {
		m.pop(r.result)
	}
	if op == bytecode.Getfield || op == bytecode.Putfield {
		if r.owner.dimensions > 0 && !m.inferring {
			m.mismatch("Bad owner of field "+r.name, "a class", r.owner)
		}
		if op == bytecode.Putfield && m.presetsOwnField(r) {
			m.popSlot()
		} else {
			m.checkProtected(r, m.pop(r.owner))
		}
	}
	if op == bytecode.Getstatic || op == bytecode.Getfield {
		m.push(r.result)
	}
}

// presetsOwnField reports whether a constructor is setting a field that its class
// declares before it has called super(), as those of inner classes do.
func (m *method) presetsOwnField(r *member) bool {
	if n := len(m.stack); n == 0 || m.stack[n-1] != thisType || r.owner != m.current {
		return false
	}
	if m.env == nil {
		return true
	}
	_, declared := m.declaration(m.env.Current(), r.memberKey)
	return declared
}

func (m *method) invoke(op bytecode.Op, r *member) {
	m.spend(len(r.parameters))
	m.apply(r.parameters, topType)
	switch {
	case r.name == "<init>":
		m.construct(r)
	case op == bytecode.Invokespecial:
		m.pop(m.current)
	case op == bytecode.Invokevirtual:
		m.checkProtected(r, m.pop(r.owner))
	case op == bytecode.Invokeinterface:
		m.pop(r.owner)
	}
	m.apply(nil, r.result)
}

// construct executes a call of a constructor, whose arguments have been popped.
func (m *method) construct(r *member) {
	const problem = "Call to wrong <init> method"
	switch t := m.popSlot(); t.kind {
	case uninitializedThis:
		if r.owner != m.current && r.ownerName != m.file.SuperName() {
			m.mismatch(problem, "one of "+m.file.Name()+" or "+m.file.SuperName(), r.owner)
		}
		m.replace(t, m.current)
		m.thisUninitialized, m.handlersStale = false, true
	case uninitialized:
		made := m.madeAt(int(t.data))
		if r.owner != made {
			m.mismatch(problem, "one of "+m.describe(made), r.owner)
		}
		m.checkProtected(r, made)
		m.replace(t, made)
	default:
		m.mismatch("Bad operand type when invoking <init>", "an uninitialized object", t)
	}
}

// madeAt returns the class that the new at bci makes. A stack map can name one
// that lies ahead, whose operand has not been checked yet.
func (m *method) madeAt(bci int) vtype {
	i := m.u2(bci - m.bci + 1)
	if m.file.ClassName(i) == "" {
		m.fail("Illegal type at constant pool entry %d: expected Class, found %s", i, m.file.Tag(i))
	}
	return m.constantType(i)
}
