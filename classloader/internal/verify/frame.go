package verify

// frame holds the types at one point in a method.
type frame struct {
	locals []vtype // those past the end are top
	stack  []vtype
	// thisUninitialized is set in a constructor until it has called another.
	thisUninitialized bool
	subroutines       []activation // outermost first; only while inferring
}

func (f *frame) local(i int) vtype {
	if i >= len(f.locals) {
		return topType
	}
	return f.locals[i]
}

// size returns roughly how many words f takes.
func (f *frame) size() int {
	n := 1 + len(f.locals) + len(f.stack)
	for _, a := range f.subroutines {
		n += activationWords + len(a.touched)
	}
	return n
}

// set makes f a copy of other that shares no storage with it.
func (f *frame) set(other *frame) {
	f.locals = append(f.locals[:0], other.locals...)
	f.stack = append(f.stack[:0], other.stack...)
	f.thisUninitialized = other.thisUninitialized
	f.subroutines = f.subroutines[:0]
	for _, a := range other.subroutines {
		f.subroutines = append(f.subroutines, activation{a.entry, append(bitset(nil), a.touched...)})
	}
}

// enter makes a copy of f the current frame.
func (m *method) enter(f *frame) {
	m.spend(f.size())
	m.set(f)
	m.handlersStale, m.depthBefore = true, 0
}

func (m *method) push(t vtype) {
	m.depthBefore = 0 // the operands are about to be overwritten
	m.stack = appendSlots(m.stack, t)
	m.checkDepth()
}

func (m *method) checkDepth() {
	if len(m.stack) > m.code.MaxStack {
		m.fail("Operand stack overflow: max_stack is %d", m.code.MaxStack)
	}
}

// popSlot pops one slot of any type.
func (m *method) popSlot() vtype {
	if len(m.stack) == 0 {
		m.fail("Operand stack underflow")
	}
	t := m.stack[len(m.stack)-1]
	m.stack = m.stack[:len(m.stack)-1]
	return t
}

const badOperand = "Bad type on operand stack"

// pop pops a value that can be used as want, and returns its own type.
func (m *method) pop(want vtype) vtype {
	t := m.popSlot()
	if t.isHigh() {
		t = m.popSlot()
	}
	if t != want && !m.assignable(t, want) {
		m.mismatch(badOperand, m.describe(want), t)
	}
	return t
}

// popReference pops a reference that need not be initialized.
func (m *method) popReference() vtype {
	t := m.popSlot()
	if !t.isObject() && !t.isUninitialized() {
		m.mismatch(badOperand, "a reference", t)
	}
	return t
}

// read returns local i, which must hold want. If want is Object, any reference
// will do, initialized or not.
func (m *method) read(i int, want vtype) vtype {
	t := m.local(i)
	if t != want && (want != objectType || !t.isObject() && !t.isUninitialized()) {
		m.fail("Bad local variable type: expected %s, found %s in local variable %d", kindNames[want.kind], m.describe(t), i)
	}
	m.touch(i)
	if t.isWide() {
		// A store to either half leaves the other in place, so both need checking.
		m.read(i+1, t.high())
	}
	return t
}

func (m *method) write(i int, t vtype) {
	if missing := i + 1 - len(m.locals); missing > 0 {
		m.spend(missing)
		m.locals = append(m.locals, make([]vtype, missing)...)
	}
	if m.locals[i] != t {
		m.locals[i], m.handlersStale = t, true
	}
	m.touch(i)
	if t.isWide() {
		m.write(i+1, t.high())
	}
}

// replace changes the type of every copy of a value.
func (m *method) replace(old, t vtype) {
	m.spend(len(m.locals) + len(m.stack))
	for i := range m.locals {
		if m.locals[i] == old {
			m.write(i, t)
		}
	}
	for i := range m.stack {
		if m.stack[i] == old {
			m.stack[i] = t
		}
	}
}
