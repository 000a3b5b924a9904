package verify

import (
	"fmt"
	"sort"

	"github.com/troupe-vm/troupe/internal/classfile"
)

const fallsOff = "Control flow falls through code end"

// typeCheck verifies the method against its StackMapTable (JVMS 4.10.1).
func (m *method) typeCheck() {
	m.findInstructions()
	m.prepareHandlers()
	m.prepareFrame()
	m.checkVariableRanges()
	maps := m.readStackMaps()
	jump := func(f *frame, target int) {
		i := sort.Search(len(maps), func(i int) bool { return maps[i].bci >= target })
		if i == len(maps) || maps[i].bci != target {
			m.fail("Expecting a stackmap frame at branch target %d", target)
		}
		m.match(f, &maps[i])
	}

	ahead, reached := maps, true
	m.handlersStale = true
	for op := range m.instructions(0, len(m.code.Bytecode)) {
		if len(ahead) > 0 && ahead[0].bci == m.bci {
			if reached {
				m.match(&m.frame, &ahead[0])
			}
			m.enter(&ahead[0].frame)
			ahead = ahead[1:]
		} else if !reached {
			m.fail("Expecting a stack map frame")
		}
		m.checkOperands()
		m.step(jump)
		for target := range m.targets() {
			jump(&m.frame, target)
		}
		reached = op.FallsThrough()
	}
	if reached {
		m.fail(fallsOff)
	}
}

// match checks that f is assignable to a declared frame.
func (m *method) match(f *frame, target *stackMap) {
	if problem := m.difference(f, &target.frame); problem != "" {
		problem = fmt.Sprintf("Inconsistent stackmap frames at branch target %d: %s", target.bci, problem)
		m.raise(classfile.VerifyError, problem, &target.frame)
	}
}

// difference says why from is not assignable to to, or returns "" if it is.
func (m *method) difference(from, to *frame) string {
	m.spend(to.size())
	if len(from.stack) != len(to.stack) {
		return fmt.Sprintf("expected a stack of %d slots, found %d", len(to.stack), len(from.stack))
	}
	for i, want := range to.locals {
		if t := from.local(i); t != want && !m.assignable(t, want) {
			return fmt.Sprintf("expected %s in local variable %d, found %s", m.describe(want), i, m.describe(t))
		}
	}
	for i, want := range to.stack {
		if t := from.stack[i]; !m.assignable(t, want) {
			return fmt.Sprintf("expected %s in stack slot %d, found %s", m.describe(want), i, m.describe(t))
		}
	}
	if from.thisUninitialized && !to.thisUninitialized {
		return "expected this to be initialized"
	}
	return ""
}

func (m *method) checkVariableRanges() {
	for _, v := range m.file.LocalVariables(&m.code) {
		if !m.starts.has(int(v.Start)) {
			m.malformed("Illegal local variable table start_pc %d", v.Start)
		}
		if !m.isBoundary(int(v.Start) + int(v.Length)) {
			m.malformed("Illegal local variable table length %d", v.Length)
		}
	}
}
