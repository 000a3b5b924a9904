package verify

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
)

// localTypes gives the type of each family of loads and of stores, in opcode order.
var localTypes = [...]vtype{intType, longType, floatType, doubleType, objectType}

// access is an instruction's use of a local variable.
type access struct {
	op    bytecode.Op // Iload for any load, Istore for any store, Iinc or Ret
	index int
	typ   vtype
}

// localAccess decodes the current instruction, if it uses a local variable.
func (m *method) localAccess() (a access, ok bool) {
	op := m.op()
	switch {
	case op >= bytecode.Iload0 && op <= bytecode.Aload3:
		n := int(op - bytecode.Iload0)
		return access{bytecode.Iload, n % 4, localTypes[n/4]}, true
	case op >= bytecode.Istore0 && op <= bytecode.Astore3:
		n := int(op - bytecode.Istore0)
		return access{bytecode.Istore, n % 4, localTypes[n/4]}, true
	case op == bytecode.Wide:
		op = bytecode.Op(m.u1(1))
	}
	switch {
	case op >= bytecode.Iload && op <= bytecode.Aload:
		a = access{op: bytecode.Iload, typ: localTypes[op-bytecode.Iload]}
	case op >= bytecode.Istore && op <= bytecode.Astore:
		a = access{op: bytecode.Istore, typ: localTypes[op-bytecode.Istore]}
	case op == bytecode.Iinc, op == bytecode.Ret:
		a = access{op: op, typ: intType}
	default:
		return access{}, false
	}
	a.index = m.u1(1)
	if m.op() == bytecode.Wide {
		a.index = int(m.u2(2))
	}
	return a, true
}

func hasConstant(op bytecode.Op) bool {
	switch op {
	case bytecode.Ldc, bytecode.LdcW, bytecode.Ldc2W, bytecode.Anewarray,
		bytecode.Checkcast, bytecode.Instanceof, bytecode.Multianewarray:
		return true
	}
	return op >= bytecode.Getstatic && op <= bytecode.New
}

func (m *method) constantIndex() uint16 {
	if m.op() == bytecode.Ldc {
		return uint16(m.u1(1))
	}
	return m.u2(1)
}

// firstArrayType is the operand of newarray that stands for primitiveElements[0].
const firstArrayType = 4

// checkOperands applies the static constraints (JVMS 4.9.1) to the current
// instruction. They need no frame, and hold for unreachable code too.
func (m *method) checkOperands() {
	if a, ok := m.localAccess(); ok {
		if a.index >= m.code.MaxLocals || a.typ.isWide() && a.index+1 >= m.code.MaxLocals {
			m.fail("Illegal local variable number %d: max_locals is %d", a.index, m.code.MaxLocals)
		}
		return
	}
	for target := range m.targets() {
		if !m.starts.has(target) {
			m.fail("Illegal target of jump or branch: no instruction starts at %d", target)
		}
	}
	switch op := m.op(); {
	case op.IsSwitch():
		m.checkSwitch()
	case op == bytecode.Newarray:
		if t := m.u1(1); t < firstArrayType || t >= firstArrayType+len(primitiveElements) {
			m.fail("%s: no type has the number %d", m.worded("Illegal newarray instruction", "Illegal primitive array type"), t)
		}
	case !hasConstant(op):
	case op <= bytecode.Ldc2W:
		m.checkLoadable()
	case op <= bytecode.Putfield:
		m.expectConstant(classfile.TagFieldref)
	case op <= bytecode.Invokedynamic:
		m.checkCall()
	default:
		m.checkClassOperand()
	}
}

// expectConstant checks that the instruction's constant has one of the tags.
func (m *method) expectConstant(tags ...classfile.Tag) {
	found := m.file.Tag(m.constantIndex())
	if slices.Contains(tags, found) {
		return
	}
	var names []string
	for _, tag := range tags {
		names = append(names, tag.String())
	}
	m.fail("Illegal type at constant pool entry %d: expected %s, found %s",
		m.constantIndex(), strings.Join(names, " or "), found)
}

func (m *method) checkSwitch() {
	code := m.code.Bytecode
	padding := code[m.bci+1 : bytecode.SwitchOperands(m.bci)]
	if m.file.Major < classfile.Java7 && slices.ContainsFunc(padding, func(b byte) bool { return b != 0 }) {
		m.fail("Nonzero padding byte in lookupswitch or tableswitch")
	}
	keys := bytecode.ReadSwitch(code, m.bci).Keys
	for i := 1; i < len(keys); i++ {
		if keys[i] <= keys[i-1] {
			m.fail("%s: key %d follows %d", m.worded("Bad lookupswitch instruction", "Unsorted lookup switch"), keys[i], keys[i-1])
		}
	}
}

func (m *method) checkLoadable() {
	wide := m.op() == bytecode.Ldc2W
	switch {
	case wide:
		m.expectConstant(classfile.TagLong, classfile.TagDouble, classfile.TagDynamic)
	case m.file.Major < classfile.Java5:
		m.expectConstant(classfile.TagInteger, classfile.TagFloat, classfile.TagString)
	default:
		m.expectConstant(classfile.TagInteger, classfile.TagFloat, classfile.TagString, classfile.TagClass,
			classfile.TagMethodHandle, classfile.TagMethodType, classfile.TagDynamic)
	}
	if t := m.loadedType(); t.isWide() != wide {
		m.fail("Illegal type at constant pool entry %d: a dynamic constant of type %s has the wrong size", m.constantIndex(), m.describe(t))
	}
}

func (m *method) checkClassOperand() {
	m.expectConstant(classfile.TagClass)
	name := m.file.ClassName(m.constantIndex())
	switch n := dimensions(name); m.op() {
	case bytecode.New:
		if n > 0 {
			m.fail("%s: expected a class, found %s", m.worded("Illegal new instruction", "Illegal use of new"), name)
		}
	case bytecode.Anewarray:
		if n == classfile.MaxDimensions {
			m.fail("%s", m.worded("Illegal anewarray instruction, array has more than 255 dimensions", "Array with too many dimensions"))
		}
	case bytecode.Multianewarray:
		if made := m.u1(3); made == 0 || made > n {
			m.fail("%s: %d for %s", m.worded("Illegal dimension in multianewarray instruction", "Illegal dimension argument"), made, name)
		}
	}
}

func (m *method) checkCall() {
	op := m.op()
	switch {
	case op == bytecode.Invokedynamic:
		m.expectConstant(classfile.TagInvokeDynamic)
	case op == bytecode.Invokeinterface:
		m.expectConstant(classfile.TagInterfaceMethodref)
	case op == bytecode.Invokevirtual || m.file.Major < classfile.Java8:
		m.expectConstant(classfile.TagMethodref)
	default:
		m.expectConstant(classfile.TagMethodref, classfile.TagInterfaceMethodref)
	}
	r := m.member(m.constantIndex())
	switch {
	case r.name[0] == '<':
		if op != bytecode.Invokespecial || r.name != "<init>" || r.result != topType {
			m.fail("Illegal call to internal method %s", r.name)
		}
	case op == bytecode.Invokespecial:
		m.checkSpecialOwner(r)
	case op == bytecode.Invokedynamic && m.u2(3) != 0:
		m.fail("Third and fourth operand bytes of invokedynamic must be zero")
	case op == bytecode.Invokeinterface:
		m.spend(len(r.descriptor))
		if slots := 1 + classfile.ParameterSlots(r.descriptor); m.u1(3) != slots {
			m.fail("Inconsistent args count operand in invokeinterface: expected %d, found %d", slots, m.u1(3))
		}
		if m.u1(4) != 0 {
			m.fail("Fourth operand byte of invokeinterface must be zero")
		}
	}
}

// checkSpecialOwner checks that a non-virtual call goes to the current class, a
// superclass or a direct superinterface.
func (m *method) checkSpecialOwner(r *member) {
	if r.owner == m.current || r.ownerName == m.file.SuperName() {
		return
	}
	var legal bool
	if m.inferring {
		m.spend(len(r.ownerName))
		legal = m.hasSuperNamed(r.ownerName)
	} else {
		m.spend(len(m.file.Interfaces))
		legal = slices.ContainsFunc(m.file.Interfaces, func(i uint16) bool { return m.constantType(i) == r.owner }) ||
			m.assignable(m.current, r.owner) && !isInterface(m.load(r.owner.name())) &&
				m.file.Tag(m.constantIndex()) == classfile.TagMethodref
	}
	if !legal {
		m.mismatch("Bad invokespecial instruction", "the current class, a superclass or a direct superinterface", r.owner)
	}
}
