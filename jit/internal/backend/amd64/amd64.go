// Package amd64 is the back end's instruction set for x86-64. It holds conventions, constraints and encodings, and runs on any host.
//
// RAX, X0 and X15 are scratch: any instruction may overwrite them. Ints are kept zero-extended. The processor
// reorders only a store with a later load, so only a Sequential store or fence takes an instruction of its own.
package amd64

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/stubs"
)

// Machine implements backend.ISA.
type Machine struct {
	Assembler
	*backend.Emitter
	vm     frontend.VM
	target *frontend.Target

	frameSize   int32
	widest      uint8 // the bytes of the widest vector
	cold        []func()
	literals    []literal
	pollEntries map[*backend.Instr]Label
}

type literal struct {
	bytes [Bytes512]byte
	label Label
}

// New returns the instruction set for one compilation.
func New(vm frontend.VM, target *frontend.Target) *Machine {
	return &Machine{Assembler: Assembler{VEX: target.AVX2}, vm: vm, target: target, pollEntries: map[*backend.Instr]Label{}}
}

// callTarget is where a call's method, or a downcall's stub, is put if it is not a constant.
const callTarget = R12

// The registers that calls, shifts and divisions want come last.
var convention = backend.Convention{
	Allocatable: [...][]backend.Location{
		backend.GeneralFile: general(RBP, R13, R12, R11, RBX, R10, R9, R8, RDI, RSI, RCX, RDX),
		backend.VectorFile:  vectors(X1, X14),
	},
	Scratch:   [...]backend.Location{backend.Location(RAX), backend.FirstVector},
	Arguments: general(abi.Arguments[:]...),
	Saved: func(p backend.Location) int {
		if p >= backend.FirstVector {
			return framemap.Registers/2 + int(p-backend.FirstVector)
		}
		return int(p)
	},
}

func general(registers ...Reg) (locations []backend.Location) {
	for _, r := range registers {
		locations = append(locations, backend.Location(r))
	}
	return locations
}

func vectors(first, last XMM) (locations []backend.Location) {
	for x := first; x <= last; x++ {
		locations = append(locations, backend.FirstVector+backend.Location(x))
	}
	return locations
}

// Convention implements backend.ISA.
func (*Machine) Convention() *backend.Convention { return &convention }

// HasRegisterEntry implements backend.ISA. An intrinsic stub reads its arguments from the stack.
func (m *Machine) HasRegisterEntry(f *backend.Func) bool {
	return f.Entry == 0 && !stubs.Exists(&f.Body.Method, m.target)
}

// overshoot is how far past the stack's limit a frame may reach, as in baseline code.
const overshoot = 2 << 10

// Begin implements backend.ISA. The entry for the stack's convention loads the arguments, and falls through to the other.
func (m *Machine) Begin(e *backend.Emitter) {
	m.Emitter, m.frameSize = e, e.Frames().FrameSize
	if e.Entry != 0 { // the runtime has checked the stack
		m.Sub(S64, RSP, Imm(m.frameSize))
		return
	}
	m.VEX = false
	stubs.Write(&m.Assembler, m.vm, e.Body, m.target)
	m.VEX = m.target.AVX2
	var passed []Reg
	slot := func(n int) Mem { return At(RSP, int32(n+1)*layout.SlotSize) }
	if m.HasRegisterEntry(e.Func) {
		passed = abi.Arguments[:min(int(e.Body.Program.ArgSlots), len(abi.Arguments))]
		for n, r := range passed {
			m.Mov(S64, r, slot(n))
		}
		m.AlignLoop()
		e.Frames().RegisterEntry = int32(m.Len())
	}
	full := m.Assembler.NewLabel()
	if room := e.Frames().Room; room <= overshoot {
		m.Cmp(S64, RSP, abi.InContext(layout.ContextLimit))
	} else {
		m.Lea(S64, RAX, At(RSP, -room))
		m.Cmp(S64, RAX, abi.InContext(layout.ContextLimit))
	}
	m.Jcc(Below, full)
	m.Sub(S64, RSP, Imm(m.frameSize))
	m.later(full, func() {
		for n, r := range passed {
			m.Mov(S64, slot(n), r)
		}
		m.Mov(S64, abi.Frame, RSP)
		m.Xor(S32, RAX, RAX)
		m.Mov(S32, RDX, Imm32(0))
		m.Relocate(m.ImmOffset(), frontend.BodyID, e.Body.ID)
		m.Jmp(Rel32(0))
		m.Relocate(m.ImmOffset(), frontend.StubDistance, uint32(abi.ExitInterpret))
	})
}

// NewLabel implements backend.ISA.
func (m *Machine) NewLabel() backend.Label { return backend.Label(m.label()) }

// Bind implements backend.ISA.
func (m *Machine) Bind(l backend.Label) { m.bind(Label(l)) }

// Jump implements backend.ISA.
func (m *Machine) Jump(to backend.Label) { m.Jmp(Label(to)) }

// AlignLoop implements backend.ISA.
func (m *Machine) AlignLoop() { m.Align(16) }

func (m *Machine) label() Label { return m.Assembler.NewLabel() }
func (m *Machine) bind(l Label) { m.Assembler.Bind(l) }

// Finish implements backend.ISA.
func (m *Machine) Finish() []byte {
	for i := 0; i < len(m.cold); i++ {
		m.cold[i]()
	}
	m.Ud2() // so that the last return address is still inside the code
	for _, l := range m.literals {
		m.Align(Bytes128)
		m.bind(l.label)
		m.Bytes(l.bytes[:max(m.widest, Bytes128)]...)
	}
	return m.Assembler.Finish()
}

// later has emit write code at a label, after all the blocks.
func (m *Machine) later(at Label, emit func()) {
	m.cold = append(m.cold, func() {
		m.bind(at)
		emit()
	})
}

// outOfLine branches to the code that emit writes if cond holds. That code is placed after all blocks, and jumps back here.
func (m *Machine) outOfLine(cond Cond, emit func()) {
	away, back := m.label(), m.label()
	m.Jcc(cond, away)
	m.bind(back)
	m.later(away, func() {
		emit()
		m.Jmp(back)
	})
}

// lanes is a constant vector in memory, whose lanes have a size.
func (m *Machine) lanes(size Size, lane func(n int) uint64) Mem {
	var l literal
	for i := range l.bytes {
		l.bytes[i] = byte(lane(i/int(size)) >> (i % int(size) * 8))
	}
	for _, known := range m.literals {
		if known.bytes == l.bytes {
			return AtLabel(known.label)
		}
	}
	l.label = m.label()
	m.literals = append(m.literals, l)
	return AtLabel(l.label)
}

// literal is a constant in memory, repeated to fill a vector.
func (m *Machine) literal(size Size, bits uint64) Mem {
	return m.lanes(size, func(int) uint64 { return bits })
}

func (m *Machine) callStub(stub abi.Stub) {
	m.Call(Rel32(0))
	m.Relocate(m.ImmOffset(), frontend.StubDistance, uint32(stub))
}

// Encode implements backend.ISA.
func (m *Machine) Encode(in *backend.Instr) {
	switch op := in.Op; {
	case op == backend.Move:
		m.move(in.Result.At, in.Args[0], in.Args[1])
	case op >= backend.Guard:
		m.control(in)
	case op >= backend.IsSubtype:
		m.lookUp(in)
	case op >= backend.Load:
		m.access(in)
	case in.Width != 0:
		m.vector(in)
	case op >= backend.Convert:
		m.unary(in)
	case in.Result.IsFloat():
		m.floatArithmetic(in)
	default:
		m.integerArithmetic(in)
	}
}
