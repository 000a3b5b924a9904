package verify

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
)

// effect is what an instruction takes from the stack, topmost last, and leaves on it.
type effect struct {
	operands []vtype
	result   vtype // top for none
}

// effects describes the instructions whose types never vary.
var effects = func() (table [256]*effect) {
	types := map[rune]vtype{'I': intType, 'J': longType, 'F': floatType, 'D': doubleType,
		'A': objectType, 'T': throwableType, 'N': nullType}
	// run describes consecutive opcodes, each as "operands>result".
	run := func(first bytecode.Op, descriptions string) {
		for i, description := range strings.Fields(descriptions) {
			operands, result, _ := strings.Cut(description, ">")
			e := new(effect)
			for _, r := range operands {
				e.operands = append(e.operands, types[r])
			}
			for _, r := range result {
				e.result = types[r]
			}
			table[int(first)+i] = e
		}
	}
	run(bytecode.Nop, "> >N")
	run(bytecode.IconstM1, ">I >I >I >I >I >I >I >J >J >F >F >F >D >D")
	run(bytecode.Bipush, ">I >I")
	for _, first := range []bytecode.Op{bytecode.Iadd, bytecode.Isub, bytecode.Imul, bytecode.Idiv, bytecode.Irem} {
		run(first, "II>I JJ>J FF>F DD>D")
	}
	run(bytecode.Ineg, "I>I J>J F>F D>D")
	run(bytecode.Ishl, "II>I JI>J II>I JI>J II>I JI>J")
	run(bytecode.Iand, "II>I JJ>J II>I JJ>J II>I JJ>J")
	run(bytecode.I2l, "I>J I>F I>D J>I J>F J>D F>I F>J F>D D>I D>J D>F I>I I>I I>I")
	run(bytecode.Lcmp, "JJ>I FF>I FF>I DD>I DD>I")
	run(bytecode.Ifeq, "I> I> I> I> I> I>")
	run(bytecode.IfIcmpeq, "II> II> II> II> II> II>")
	run(bytecode.Goto, ">")
	run(bytecode.GotoW, ">")
	run(bytecode.Tableswitch, "I> I>")
	run(bytecode.Athrow, "T>")
	run(bytecode.Instanceof, "A>I")
	return table
}()

// execute applies the current instruction to the frame. Its operands have been
// checked, and where control goes next is left to the caller.
func (m *method) execute() {
	op := m.op()
	if e := effects[op]; e != nil {
		m.apply(e.operands, e.result)
		return
	}
	if a, ok := m.localAccess(); ok {
		m.useLocal(a)
		return
	}
	switch {
	case op <= bytecode.Ldc2W:
		m.push(m.loadedType())
	case op <= bytecode.Saload:
		m.loadElement(arrayAccesses[op-bytecode.Iaload])
	case op <= bytecode.Sastore:
		m.storeElement(arrayAccesses[op-bytecode.Iastore])
	case op <= bytecode.Swap:
		m.shuffle(op)
	case op >= bytecode.Ireturn && op <= bytecode.Return:
		m.leave(op)
	case op >= bytecode.Getstatic && op <= bytecode.Putfield:
		m.useField(op, m.member(m.constantIndex()))
	case op >= bytecode.Invokevirtual && op <= bytecode.Invokedynamic:
		m.invoke(op, m.member(m.constantIndex()))
	case isJsr(op):
		m.callSubroutine()
	default:
		m.useObject(op)
	}
}

func (m *method) apply(operands []vtype, result vtype) {
	for _, t := range slices.Backward(operands) {
		m.pop(t)
	}
	if result != topType {
		m.push(result)
	}
}

func (m *method) useLocal(a access) {
	switch {
	case a.op == bytecode.Iload:
		m.push(m.read(a.index, a.typ))
	case a.op == bytecode.Iinc:
		m.read(a.index, intType)
	case a.op == bytecode.Ret:
		m.checkReturnAddress(a.index)
	case a.typ != objectType:
		m.write(a.index, m.pop(a.typ))
	case len(m.stack) > 0 && m.stack[len(m.stack)-1].kind == returnAddress:
		m.write(a.index, m.popSlot())
	default:
		m.write(a.index, m.popReference())
	}
}

// loadedType returns the type that the current ldc pushes.
func (m *method) loadedType() vtype {
	i := m.constantIndex()
	var descriptor string
	switch m.file.Tag(i) {
	case classfile.TagInteger:
		return intType
	case classfile.TagFloat:
		return floatType
	case classfile.TagLong:
		return longType
	case classfile.TagDouble:
		return doubleType
	case classfile.TagString:
		descriptor = "Ljava/lang/String;"
	case classfile.TagClass:
		descriptor = "Ljava/lang/Class;"
	case classfile.TagMethodHandle:
		descriptor = "Ljava/lang/invoke/MethodHandle;"
	case classfile.TagMethodType:
		descriptor = "Ljava/lang/invoke/MethodType;"
	default:
		_, _, descriptor = m.file.Dynamic(i)
		m.spend(len(descriptor))
	}
	return m.descriptorType(descriptor)
}

// arrayAccess is the array that an instruction needs, and its component in a frame.
type arrayAccess struct{ array, component vtype }

// arrayAccesses is in the order of the loads, and of the stores.
var arrayAccesses = [...]arrayAccess{
	{referenceTo(idInt, 1), intType}, {referenceTo(idLong, 1), longType},
	{referenceTo(idFloat, 1), floatType}, {referenceTo(idDouble, 1), doubleType},
	{referenceTo(idObject, 1), objectType}, {referenceTo(idByte, 1), intType},
	{referenceTo(idChar, 1), intType}, {referenceTo(idShort, 1), intType},
}

func (m *method) popArrayAndIndex(want vtype) vtype {
	m.pop(intType)
	if n := len(m.stack); want.name() == idByte && n > 0 && m.stack[n-1] == referenceTo(idBoolean, 1) {
		return m.popSlot() // baload and bastore serve both
	}
	return m.pop(want)
}

func (m *method) loadElement(a arrayAccess) {
	switch array := m.popArrayAndIndex(a.array); {
	case a.component != objectType:
		m.push(a.component)
	case array == nullType:
		m.push(nullType)
	default:
		m.push(referenceTo(array.name(), array.dimensions-1))
	}
}

func (m *method) storeElement(a arrayAccess) {
	m.pop(a.component)
	m.popArrayAndIndex(a.array)
}

// shuffles gives, for pop to swap, how many slots are moved and how many they pass.
var shuffles = [...]struct{ moved, passed int }{{1, 0}, {2, 0}, {1, 0}, {1, 1}, {1, 2}, {2, 0}, {2, 1}, {2, 2}, {1, 1}}

func (m *method) shuffle(op bytecode.Op) {
	s := shuffles[op-bytecode.Pop]
	upper := len(m.stack) - s.moved
	lower := upper - s.passed
	if lower < 0 {
		m.fail("Operand stack underflow")
	}
	for i, t := range m.stack[lower:] {
		// In a stack map, top may be standing for half of a long.
		if t.isHigh() && (i == 0 || i == s.passed) || t == topType && !m.inferring {
			m.mismatch(badOperand, "a whole value", t)
		}
	}
	switch op {
	case bytecode.Pop, bytecode.Pop2:
		m.stack = m.stack[:upper]
	case bytecode.Swap:
		m.stack[lower], m.stack[upper] = m.stack[upper], m.stack[lower]
	default:
		m.stack = slices.Insert(m.stack, lower, m.stack[upper:]...)
		m.checkDepth()
	}
}

func (m *method) leave(op bytecode.Op) {
	if op == bytecode.Return {
		if m.result != topType {
			m.fail("Method expects a return value: expected %s, found void", m.describe(m.result))
		}
		if m.thisUninitialized {
			m.fail("Constructor must call super() or this() before return")
		}
		return
	}
	switch t := m.pop(localTypes[op-bytecode.Ireturn]); {
	case m.result == topType:
		m.mismatch("Method does not expect a return value", "void", t)
	case !m.assignable(t, m.result):
		m.mismatch("Bad return type", m.describe(m.result), t)
	}
}
