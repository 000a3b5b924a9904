package verify

import (
	"encoding/binary"
	"iter"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
)

// method is the state of the verification of one method.
type method struct {
	*class
	index     int // in the file's Methods
	info      *classfile.Member
	code      classfile.Code
	result    vtype  // top for void
	starts    bitset // the bci of each instruction
	slotsLeft int

	// The ends of the handlers' ranges cut the code into regions, within each of
	// which the same handlers apply.
	regionAt []uint16     // by bci; nil if there are no handlers
	regions  [][]*handler // in the order of the exception table

	bci int
	frame
	running       bool // the frame describes bci
	depthBefore   int  // of the stack, before the instruction took its operands
	handlersStale bool // the handlers have not seen the locals as they are now
}

// handler is an entry of the exception table.
type handler struct {
	classfile.Handler
	index  int
	caught [1]vtype // the stack on arrival
}

func (m *method) name() string    { return m.file.Utf8(m.info.Name) }
func (m *method) op() bytecode.Op { return bytecode.Op(m.code.Bytecode[m.bci]) }

// u1 and u2 read the operand at an offset from the current instruction.
func (m *method) u1(offset int) int { return int(m.code.Bytecode[m.bci+offset]) }
func (m *method) u2(offset int) uint16 {
	return binary.BigEndian.Uint16(m.code.Bytecode[m.bci+offset:])
}

func (m *method) findInstructions() {
	code := m.code.Bytecode
	m.starts = make(bitset, len(code)/64+1)
	for m.bci = 0; m.bci < len(code); {
		length := bytecode.Length(code, m.bci)
		if length == 0 {
			m.fail("Bad instruction: it is undefined, malformed or cut short")
		}
		m.starts.add(m.bci)
		m.bci += length
	}
	m.bci = nowhere
}

// instructions moves to each instruction in [start, end) in turn.
func (m *method) instructions(start, end int) iter.Seq[bytecode.Op] {
	return func(yield func(bytecode.Op) bool) {
		for bci := start; bci >= 0 && bci < end; bci = m.starts.next(bci + 1) {
			m.bci = bci
			if !yield(m.op()) {
				return
			}
		}
	}
}

// targets yields where the current instruction can jump to.
func (m *method) targets() iter.Seq[int] {
	return func(yield func(int) bool) {
		switch op := m.op(); {
		case op.IsBranch():
			yield(bytecode.Target(m.code.Bytecode, m.bci))
		case op.IsSwitch():
			s := bytecode.ReadSwitch(m.code.Bytecode, m.bci)
			for _, target := range append(s.Targets, s.Default) {
				if !yield(target) {
					return
				}
			}
		}
	}
}

// isBoundary reports whether a range of code can end at bci.
func (m *method) isBoundary(bci int) bool { return m.starts.has(bci) || bci == len(m.code.Bytecode) }

// prepareFrame makes the frame on entry to the method current.
func (m *method) prepareFrame() {
	if m.info.Flags&classfile.AccStatic == 0 {
		m.thisUninitialized = m.name() == "<init>" && m.file.Super != 0
		if m.thisUninitialized {
			m.locals = append(m.locals, thisType)
		} else {
			m.locals = append(m.locals, m.current)
		}
	}
	s := m.signatureOf(m.file.Utf8(m.info.Descriptor))
	for _, p := range s.parameters {
		m.locals = appendSlots(m.locals, p)
	}
	m.result = s.result
}

func (m *method) prepareHandlers() {
	if len(m.code.Handlers) == 0 {
		return
	}
	if m.code.MaxStack == 0 {
		m.fail("Operand stack overflow: max_stack is 0, which leaves no room for an exception")
	}
	var cuts bitset
	handlers := make([]handler, len(m.code.Handlers))
	for i, h := range m.code.Handlers {
		handlers[i] = handler{h, i, [1]vtype{m.checkHandler(i, h)}}
		cuts.add(int(h.Start))
		cuts.add(int(h.End))
	}
	m.regionAt = make([]uint16, len(m.code.Bytecode))
	region := uint16(0)
	for bci := 1; bci < len(m.regionAt); bci++ {
		if cuts.has(bci) {
			region++
		}
		m.regionAt[bci] = region
	}
	m.regions = make([][]*handler, int(region)+1)
	for i, h := range m.code.Handlers {
		for r := m.regionAt[h.Start]; r <= m.regionAt[h.End-1]; r++ {
			m.keep(2) // allowing for the slack that append leaves
			m.regions[r] = append(m.regions[r], &handlers[i])
		}
	}
}

// checkHandler returns the type that entry i of the exception table catches.
func (m *method) checkHandler(i int, h classfile.Handler) vtype {
	switch {
	case !m.starts.has(int(h.Start)):
		m.malformed("Illegal exception table start_pc %d", h.Start)
	case !m.isBoundary(int(h.End)):
		m.malformed("Illegal exception table end_pc %d", h.End)
	case !m.starts.has(int(h.Target)):
		m.malformed("Illegal exception table handler_pc %d", h.Target)
	case h.CatchType == 0:
		return m.known(throwableType)
	}
	caught := m.constantType(h.CatchType)
	if !m.assignable(caught, throwableType) {
		m.fail("Catch type is not a subclass of Throwable in exception handler %d: constant #%d is %s",
			i, h.CatchType, m.describe(caught))
	}
	return caught
}

func (m *method) handlersAt(bci int) []*handler {
	if m.regionAt == nil {
		return nil
	}
	return m.regions[m.regionAt[bci]]
}

// startsRegion reports whether bci has other handlers than the code before it.
func (m *method) startsRegion(bci int) bool {
	return m.regionAt != nil && bci > 0 && m.regionAt[bci] != m.regionAt[bci-1]
}

// edge takes a frame that can arrive at target.
type edge func(f *frame, target int)

// step executes the current instruction, and gives throw what each of its handlers
// would receive.
func (m *method) step(throw edge) {
	m.spend(1)
	m.running, m.depthBefore = true, len(m.stack)
	m.handlersStale = m.handlersStale || m.startsRegion(m.bci)
	m.feedHandlers(throw)
	op, thisUninitialized := m.op(), m.thisUninitialized
	m.execute()
	if op == bytecode.Invokespecial {
		// A constructor that throws leaves its object half made. The handler must
		// accept the object both as uninitialized and as initialized, so that it
		// can do nothing with it, and a failed super() still counts as not called.
		thisUninitialized, m.thisUninitialized = m.thisUninitialized, thisUninitialized
		m.feedHandlers(throw)
		m.thisUninitialized = thisUninitialized
	}
	m.depthBefore = 0
}

func (m *method) feedHandlers(throw edge) {
	if !m.handlersStale {
		return
	}
	m.handlersStale = false
	handlers := m.handlersAt(m.bci)
	if len(handlers) == 0 {
		return
	}
	thrown := m.frame
	for _, h := range handlers {
		thrown.stack = h.caught[:]
		throw(&thrown, int(h.Target))
	}
}
