package nullmessage

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
)

// unknown is the source of an operand that more than one instruction may have pushed.
const unknown = -1

// operand is one stack slot and those below it. It never changes, so states share their tails.
type operand struct {
	pushedAt int
	below    *operand
}

func (o *operand) pop(slots int) *operand {
	for ; o != nil && slots > 0; slots-- {
		o = o.below
	}
	return o
}

// source returns the bytecode index that pushed the slot at depth.
func (o *operand) source(depth int) int {
	if o = o.pop(depth); o == nil {
		return unknown
	}
	return o.pushedAt
}

func merge(a, b *operand) *operand {
	if a == b || a == nil || b == nil {
		return a
	}
	merged := &operand{a.pushedAt, merge(a.below, b.below)}
	if a.pushedAt != b.pushedAt {
		merged.pushedAt = unknown
	}
	return merged
}

// state is what holds before an instruction.
type state struct {
	stack   *operand
	written uint64 // the local variables that have been stored to
}

// hasWritten errs towards yes for the variables that written has no room for.
func (s *state) hasWritten(slot int) bool { return slot >= 64 || s.written>>slot&1 != 0 }

// analyze fills in states as far as target. It visits each instruction once, lowest
// index first: compilers branch only forwards within an expression, so by then every
// path that matters has been merged. An operand's source is always visited before its use.
func (m *method) analyze(target int) {
	code := m.code.Bytecode
	m.states = make([]*state, len(code))
	visited := make([]bool, len(code))
	var pending []int // in falling order
	reach := func(bci int, s state) {
		switch {
		case bci < 0 || bci >= len(code) || visited[bci]:
			return
		case m.states[bci] != nil:
			s.stack = merge(s.stack, m.states[bci].stack)
		default:
			at, _ := slices.BinarySearchFunc(pending, bci, func(a, b int) int { return b - a })
			pending = slices.Insert(pending, at, bci)
		}
		m.states[bci] = &s
	}
	reach(0, state{})
	for _, handler := range m.code.Handlers {
		reach(int(handler.Target), state{stack: &operand{pushedAt: unknown}})
	}
	for len(pending) > 0 {
		bci := pending[len(pending)-1]
		pending, visited[bci] = pending[:len(pending)-1], true
		if bci == target || bytecode.Length(code, bci) == 0 {
			return
		}
		after := m.step(bci, *m.states[bci])
		for _, next := range successors(code, bci) {
			reach(next, after)
		}
	}
}

// successors knows no subroutines, since linking has inlined them.
func successors(code []byte, bci int) (next []int) {
	op := bytecode.Op(code[bci])
	if op.FallsThrough() {
		next = append(next, bci+bytecode.Length(code, bci))
	}
	if op.IsBranch() {
		next = append(next, bytecode.Target(code, bci))
	}
	if op.IsSwitch() {
		s := bytecode.ReadSwitch(code, bci)
		next = append(s.Targets, s.Default) //nolint:gocritic // a switch has no other successor
	}
	return next
}

// shuffles gives, for dup to swap, the depths that the pushed slots are copied from.
var shuffles = [...]string{"00", "010", "0210", "1010", "10210", "103210", "01"}

func (m *method) step(bci int, s state) state {
	pops, pushes := m.effect(bci)
	before := s.stack
	switch op := m.op(bci); {
	case op == bytecode.Checkcast: // the same value, for all that a reader cares
	case op >= bytecode.Dup && op <= bytecode.Swap:
		s.stack = before.pop(pops)
		for _, depth := range shuffles[op-bytecode.Dup] {
			s.stack = &operand{before.source(int(depth - '0')), s.stack}
		}
	default:
		s.stack = before.pop(pops)
		for range pushes {
			s.stack = &operand{bci, s.stack}
		}
		if slot, ok := m.slot(bci, bytecode.Istore, bytecode.Istore0); ok {
			s.written |= (1<<pops - 1) << slot
		}
	}
	return s
}

func (m *method) loadedSlot(bci int) (int, bool) { return m.slot(bci, bytecode.Iload, bytecode.Iload0) }

// slot decodes a load or a store, given the first opcode of its general and of its short form.
func (m *method) slot(bci int, general, short bytecode.Op) (int, bool) {
	const types, shortForms = 5, 4
	isGeneral := func(op bytecode.Op) bool { return op >= general && op < general+types }
	switch op := m.op(bci); {
	case isGeneral(op):
		return int(m.code.Bytecode[bci+1]), true
	case op == bytecode.Wide && isGeneral(m.op(bci+1)):
		return int(m.u2(bci + 2)), true
	case op >= short && op < short+types*shortForms:
		return int(op-short) % shortForms, true
	}
	return 0, false
}

// The slots that each opcode pops and pushes, sixteen to a row. A dot is for
// those whose operands decide.
const (
	popped = "0000000000000000" + "0000000000000000" + "0000000000000022" + "2222221212111112" +
		"2221111222211113" + "4343333121232342" + "2424242424242424" + "2424121223232324" +
		"2424011122211122" + "2111422441111112" + "2222222000111212" + "10.........01111" + "1111..1100"
	pushed = "0111111112211122" + "1111212121111122" + "2211112222111112" + "1211110000000000" +
		"0000000000000000" + "0000000002344562" + "1212121212121212" + "1212121212121212" +
		"1212021211212212" + "1111111110000000" + "0000000010000000" + "00.........11110" + "1100.10001"
)

// effect returns how many slots the instruction at bci pops and pushes.
func (m *method) effect(bci int) (pops, pushes int) {
	op := m.op(bci)
	if op == bytecode.Wide {
		op = m.op(bci + 1)
	}
	switch op {
	case bytecode.Getstatic:
		return 0, slotsOf(m.reference(bci).descriptor)
	case bytecode.Putstatic:
		return slotsOf(m.reference(bci).descriptor), 0
	case bytecode.Getfield:
		return 1, slotsOf(m.reference(bci).descriptor)
	case bytecode.Putfield:
		return 1 + slotsOf(m.reference(bci).descriptor), 0
	case bytecode.Invokevirtual, bytecode.Invokespecial, bytecode.Invokeinterface:
		return callEffect(m.reference(bci).descriptor, 1)
	case bytecode.Invokestatic:
		return callEffect(m.reference(bci).descriptor, 0)
	case bytecode.Invokedynamic:
		_, _, descriptor := m.file.Dynamic(m.u2(bci + 1))
		return callEffect(descriptor, 0)
	case bytecode.Multianewarray:
		return int(m.code.Bytecode[bci+3]), 1
	}
	return int(popped[op] - '0'), int(pushed[op] - '0')
}

func callEffect(descriptor string, receivers int) (pops, pushes int) {
	return receivers + classfile.ParameterSlots(descriptor), slotsOf(classfile.Result(descriptor))
}

func slotsOf(descriptor string) int {
	switch descriptor {
	case "V":
		return 0
	case "J", "D":
		return 2
	}
	return 1
}
