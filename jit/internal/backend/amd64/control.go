package amd64

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

// control emits the instructions that may leave the code.
func (m *Machine) control(in *backend.Instr) {
	switch in.Op {
	case backend.Guard:
		m.Jcc(m.compare(in, in.Test).Not(), m.slowPath(in, 0))
	case backend.Poll:
		back := m.label()
		m.pollEntries[in] = m.slowPath(in, back)
		m.PollAgain(in)
		m.bind(back)
	case backend.Allocate:
		m.allocate(in)
	case backend.Serve, backend.Exit:
		m.callRuntime(in)
	case backend.Lock, backend.Unlock:
		m.monitor(in)
	case backend.StoreArgument:
		m.storeArgument(At(RSP, int32(in.Aux)*layout.SlotSize), in.Args[0])
	case backend.Return:
		if len(in.Args) > 0 {
			m.copyTo(abi.Result, in.Args[0])
		}
		m.leave()
	case backend.Throw:
		m.throw(in)
	default:
		m.call(in)
	}
}

// PollAgain implements backend.ISA.
func (m *Machine) PollAgain(in *backend.Instr) {
	m.Cmp(S64, RSP, abi.InContext(layout.ContextLimit))
	m.Jcc(Below, m.pollEntries[in])
}

// endVectors must come before any code that may use the older encoding of floating-point instructions, or that would be slow.
func (m *Machine) endVectors() {
	if m.widest > Bytes128 {
		m.Vzeroupper()
	}
}

func (m *Machine) leave() {
	m.endVectors()
	m.Add(S64, RSP, Imm(m.frameSize))
	m.NoteFrameless()
	m.Ret()
}

// slowPath returns the label of out-of-line code that calls the runtime at in's safepoint, and then resumes at back, if that is not 0.
func (m *Machine) slowPath(in *backend.Instr, back Label) Label {
	slow := m.label()
	m.later(slow, func() {
		if m.callRuntime(in); back != 0 {
			m.Jmp(back)
		}
	})
	return slow
}

func (m *Machine) callRuntime(in *backend.Instr) {
	for _, move := range in.Safepoint.Save {
		m.Encode(move)
	}
	m.endVectors()
	m.callStub(abi.Runtime)
	m.Mark(in, m.Len(), in.Safepoint.Action)
	for _, move := range in.Safepoint.Restore {
		m.Encode(move)
	}
}

func (m *Machine) throw(in *backend.Instr) {
	if in.Aux == 0 {
		m.callRuntime(in)
		return
	}
	m.Mov(S64, RAX, At(RSP, m.frameSize))
	m.Cmp(S32, At(RAX, 0), Imm(abi.CatchSignature))
	m.Jcc(NotEqual, m.slowPath(in, 0))
	m.copyTo(RAX, in.Args[0])
	m.Mov(S32, abi.InContext(layout.ContextException), RAX)
	m.leave()
}

func (m *Machine) storeArgument(to Mem, arg backend.Operand) {
	switch {
	case fitsImmediate(arg.VReg) && arg.Bits >= 0:
		m.Mov(S64, to, Imm(arg.Bits))
	case arg.At != backend.Nowhere && arg.At < backend.FirstVector:
		m.Mov(S64, to, reg(arg))
	default:
		m.copyTo(RAX, arg)
		m.Mov(S64, to, RAX)
	}
}

func (m *Machine) call(in *backend.Instr) {
	method, entry := in.Args[0], layout.MethodEntry
	m.endVectors()
	m.copyTo(RAX, method)
	if in.Op == backend.CallRegisters {
		entry = layout.MethodRegisterEntry
		m.Mov(S32, abi.ArgumentCount, Imm(len(in.Args)-1))
	}
	if in.Op == backend.Downcall {
		m.Lea(S64, abi.FirstArgument, At(RSP, int32(in.Aux-1)*layout.SlotSize))
		m.Lea(S64, abi.Frame, At(RSP, m.frameSize))
		returned := m.label()
		m.Lea(S64, RCX, AtLabel(returned))
		abi.CallDowncallStub(&m.Assembler, RCX)
		m.Assembler.Bind(returned)
	} else {
		m.Call(abi.InMetadata(RAX, entry))
	}
	m.Mark(in, m.Len(), in.Safepoint.Action)
	if in.Safepoint.Action == framemap.CatchingCall {
		m.Word32(abi.CatchSignature)
	}
	if in.Op == backend.Downcall {
		thrown := m.label()
		m.Jcc(NotEqual, thrown)
		m.later(thrown, func() {
			m.callStub(abi.Runtime)
			m.Mark(in, m.Len(), framemap.Deoptimize)
		})
	}
	if in.Result.VReg != nil {
		m.move(in.Result.At, backend.Operand{VReg: in.Result.VReg, At: backend.Location(abi.Result)}, backend.Operand{})
	}
}

// Branch implements backend.ISA.
func (m *Machine) Branch(in *backend.Instr, outcome bool, to backend.Label) {
	cond := m.compare(in, in.Test)
	if !outcome {
		cond = cond.Not()
	}
	m.Jcc(cond, Label(to))
}

// Switch implements backend.ISA.
func (m *Machine) Switch(in *backend.Instr, successors []backend.Label) {
	const fewCases, sparsest = 3, 4
	cases := in.Cases
	m.copyTo(RAX, in.Args[0])
	if len(cases) <= fewCases || int64(cases[len(cases)-1].Key)-int64(cases[0].Key) >= sparsest*int64(len(cases)) {
		m.searchCases(cases, successors)
		return
	}
	low, table, base := cases[0].Key, m.label(), Reg(in.Temps[0])
	if low != 0 {
		m.Sub(S32, RAX, Imm(low))
	}
	m.Cmp(S32, RAX, Imm(cases[len(cases)-1].Key-low))
	m.Jcc(Above, Label(successors[0]))
	m.Lea(S64, base, AtLabel(table))
	m.Movsx(S64, S32, RAX, Indexed(base, RAX, 4, 0))
	m.Add(S64, RAX, base)
	m.Jmp(RAX)
	m.cold = append(m.cold, func() {
		m.Align(4)
		m.bind(table)
		next := low
		for _, c := range cases {
			for ; next != c.Key; next++ {
				m.TableEntry(Label(successors[0]), table)
			}
			m.TableEntry(Label(successors[c.Successor]), table)
			next++
		}
	})
}

func (m *Machine) searchCases(cases []backend.Case, successors []backend.Label) {
	if len(cases) == 0 {
		m.Jump(successors[0])
		return
	}
	middle := len(cases) / 2
	m.Cmp(S32, RAX, Imm(cases[middle].Key))
	m.Jcc(Equal, Label(successors[cases[middle].Successor]))
	if higher := cases[middle+1:]; len(higher) > 0 {
		lower := m.label()
		m.Jcc(Less, lower)
		m.searchCases(higher, successors)
		m.bind(lower)
	}
	m.searchCases(cases[:middle], successors)
}
