package verify

import (
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/bytecode"
)

// A subroutine is analysed once for all of its callers (JVMS 4.10.2.5). So that
// each can keep its own types in the locals that the subroutine leaves alone, a
// frame lists the subroutines that it is certainly inside, with the locals that
// each has touched. A ret takes those from its own frame and the rest from the jsr's.

// activation records that a subroutine has been entered and has not returned.
type activation struct {
	entry   int    // bci
	touched bitset // locals read or written since
}

const activationWords = 4

func isJsr(op bytecode.Op) bool { return op == bytecode.Jsr || op == bytecode.JsrW }

func (m *method) isRet() bool {
	return m.op() == bytecode.Ret || m.op() == bytecode.Wide && bytecode.Op(m.u1(1)) == bytecode.Ret
}

func findActivation(list []activation, entry int) int {
	return slices.IndexFunc(list, func(a activation) bool { return a.entry == entry })
}

func (m *method) touch(local int) {
	for i := range m.subroutines {
		m.spend(1)
		if touched := &m.subroutines[i].touched; !touched.has(local) {
			m.spend(local / 64)
			touched.add(local)
			m.handlersStale = true
		}
	}
}

func (m *method) needInference() {
	if !m.inferring {
		m.fail("Bad instruction: stack maps cannot describe a subroutine")
	}
}

// callSubroutine executes jsr.
func (m *method) callSubroutine() {
	m.needInference()
	entry := bytecode.Target(m.code.Bytecode, m.bci)
	if findActivation(m.subroutines, entry) >= 0 {
		m.fail("Recursive call to the subroutine at %d", entry)
	}
	m.subroutines = append(m.subroutines, activation{entry: entry})
	m.push(vtype{kind: returnAddress, data: uint32(entry)})
}

// checkReturnAddress executes ret.
func (m *method) checkReturnAddress(local int) {
	m.needInference()
	t := m.local(local)
	if t.kind != returnAddress {
		m.mismatch(fmt.Sprintf("Bad type in local variable %d", local), "returnAddress", t)
	}
	if findActivation(m.subroutines, int(t.data)) < 0 {
		m.fail("Illegal return from the subroutine at %d: it may have returned already", t.data)
	}
	m.touch(local)
}

// callee returns the block that the current jsr calls.
func (in *inference) callee() *block { return in.blockAt[bytecode.Target(in.code.Bytecode, in.bci)] }

// dropUninitialized keeps new objects from crossing into or out of a subroutine,
// where the copies in untouched locals would miss their initialization.
func (f *frame) dropUninitialized() {
	for _, slots := range [...][]vtype{f.locals, f.stack} {
		for i, t := range slots {
			if t.kind == uninitialized {
				slots[i] = topType
			}
		}
	}
}

func (in *inference) flowIntoSubroutine() {
	callee := in.callee()
	in.dropUninitialized()
	in.flow(&in.frame, callee.start)
	if callee.exit != nil {
		in.pending.add(callee.exit.index) // what it returns to this caller has changed
	}
}

func (in *inference) flowOutOfSubroutine(ret *block) {
	a, _ := in.localAccess()
	subroutine := in.blockAt[in.local(a.index).data]
	if subroutine.exit != nil && subroutine.exit != ret {
		in.fail("Multiple returns from the subroutine at %d: the other is at %d", subroutine.start, subroutine.exit.start)
	}
	subroutine.exit, ret.returnsFrom = ret, subroutine

	in.dropUninitialized()
	depth := findActivation(in.subroutines, subroutine.start)
	touched := in.subroutines[depth].touched
	after := frame{stack: in.stack, thisUninitialized: in.thisUninitialized, subroutines: in.subroutines[:depth]}
	for _, jsr := range subroutine.callers {
		if jsr.end == len(in.blockAt) { // even if the call is unreachable
			in.fail(fallsOff)
		}
		in.spend(1)
		if jsr.entry == nil {
			continue
		}
		after.locals = after.locals[:0]
		for i := range max(len(in.locals), len(jsr.entry.locals)) {
			if touched.has(i) {
				after.locals = append(after.locals, in.local(i))
			} else {
				after.locals = append(after.locals, jsr.entry.local(i))
			}
		}
		in.flow(&after, jsr.end)
	}
}

// mergeSubroutines keeps the activations that both frames have, in the same order.
func (in *inference) mergeSubroutines(into, f *frame) (changed bool) {
	kept, others := into.subroutines[:0], f.subroutines
	for _, a := range into.subroutines {
		i := findActivation(others, a.entry)
		if i < 0 {
			in.spend(len(others))
			changed = true
			continue
		}
		in.keep(max(len(others[i].touched)-len(a.touched), 0))
		changed = a.touched.addAll(others[i].touched) || changed
		kept, others = append(kept, a), others[i+1:]
	}
	into.subroutines = kept
	return changed
}
