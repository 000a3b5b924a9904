package amd64

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

// address returns in's Address. It may compute a part of it in scratch.
func (m *Machine) address(in *backend.Instr, scratch Reg) Mem {
	a, base, index := in.Address, in.Args[0], in.Args[1]
	start := reg(base)
	switch a.Space {
	case backend.InContext:
		return abi.InContext(a.Offset)
	case backend.InMetadata:
		return abi.InMetadata(start, a.Offset)
	case backend.InObject, backend.InEither:
		if index.VReg == nil {
			return abi.InObject(start, a.Offset)
		}
		m.Lea(S64, scratch, abi.InObject(start, 0))
		if a.Space == backend.InEither {
			m.Test(S32, start, start)
			m.Cmov(Zero, S64, scratch, start)
		}
		start = scratch
	}
	if index.VReg == nil {
		return At(start, a.Offset)
	}
	return Indexed(start, reg(index), 1<<a.Shift, a.Offset)
}

// mayFault must come just before an access. A fault on null is slow, so it is an uncommon trap, and the next compilation tests with a branch.
func (m *Machine) mayFault(in *backend.Instr) {
	switch {
	case in.Safepoint == nil:
	case in.Address.Space >= backend.InNative:
		abi.Guard(&m.Assembler, m.slowPath(in, 0))
	default:
		m.Mark(in, m.Len()+abi.TrapSize, in.Safepoint.Action)
	}
}

func (m *Machine) access(in *backend.Instr) {
	switch in.Op {
	case backend.Load:
		m.load(in)
	case backend.Store:
		m.store(in)
	case backend.LoadMasked, backend.StoreMasked:
		m.maskedAccess(in)
	case backend.MarkCard:
		if in.Address.Space == backend.InObject && in.Args[1].VReg == nil {
			m.Lea(S64, RAX, Scaled(reg(in.Args[0]), 1<<layout.RefShift, in.Address.Offset))
		} else {
			m.Lea(S64, RAX, m.address(in, RAX))
			m.Sub(S64, RAX, abi.Base)
		}
		abi.MarkCard(&m.Assembler, abi.Base, RAX)
	case backend.Fence:
		m.order(in)
	case backend.SpinHint:
		m.Pause()
	default:
		m.atomic(in)
	}
}

func (m *Machine) order(in *backend.Instr) {
	if in.Order == backend.Sequential {
		abi.Fence(&m.Assembler)
	}
}

func (m *Machine) load(in *backend.Instr) {
	from := m.address(in, RAX)
	m.mayFault(in)
	switch {
	case in.Width != 0 && in.From != 0:
		m.widen(xmm(in.Result), from, in.From, in.Kind, in.Width)
	case in.Width != 0:
		m.loadVector(xmm(in.Result), from, in.Width)
	case in.Result.IsFloat():
		m.Movs(sizeOf(in.Kind), xmm(in.Result), from)
	default:
		m.extend(reg(in.Result), from, in.Kind)
	}
}

func (m *Machine) store(in *backend.Instr) {
	to, stored, size := m.address(in, RAX), in.Args[2], sizeOf(in.Kind)
	m.mayFault(in)
	switch unused := 64 - 8*size; {
	case in.Width != 0:
		m.storeVector(to, xmm(stored), in.Width)
	case stored.At == backend.Nowhere:
		m.Mov(size, to, Imm(stored.Bits<<unused>>unused))
	case stored.IsFloat():
		m.Movs(size, to, xmm(stored))
	default:
		m.Mov(size, to, reg(stored))
	}
	m.order(in)
}

func (m *Machine) maskedAccess(in *backend.Instr) {
	op, value, mask := VMASKLOAD, in.Result, xmm(in.Args[2])
	if in.Op == backend.StoreMasked {
		op, value, mask = VMASKSTORE, in.Args[2], xmm(in.Args[3])
	}
	if m.target.AVX512 {
		m.toOpmask(in, mask)
		if op, mask = VLOADU.For(sizeOf(in.Kind)).Zeroing(K1), X0; in.Op == backend.StoreMasked {
			op = VSTOREU.For(sizeOf(in.Kind)).Merging(K1)
		}
	}
	at := m.address(in, RAX)
	m.mayFault(in)
	m.packed(op, in.Width, xmm(value), mask, at)
}

func (m *Machine) atomic(in *backend.Instr) {
	r, size, at := reg(in.Result), sizeOf(in.Kind), m.address(in, Reg(in.Temps[0]))
	m.copyTo(RAX, in.Args[2])
	m.mayFault(in)
	switch in.Op {
	case backend.CompareAndSwap:
		m.LockCmpxchg(size, at, reg(in.Args[3]))
	case backend.FetchAndAdd:
		m.LockXadd(size, at, RAX)
	default:
		m.Xchg(size, at, RAX)
	}
	if in.Aux == 1 {
		m.Setcc(Equal, RAX)
		m.Movzx(S8, r, RAX)
	} else {
		m.Mov(size, r, RAX)
	}
}

// allocate takes an object from the thread's buffer, whose memory is zeroed.
func (m *Machine) allocate(in *backend.Instr) {
	r, back := reg(in.Result), m.label()
	m.Mov(S64, r, abi.InContext(layout.ContextAllocTop))
	if len(in.Args) == 1 {
		m.Lea(S64, RAX, At(r, int32(in.Aux)))
	} else {
		m.Lea(S64, RAX, Indexed(r, reg(in.Args[1]), 1<<in.Kind.Shift(), int32(in.Aux)+layout.ObjectAlign-1))
		m.And(S64, RAX, Imm(-layout.ObjectAlign))
	}
	m.Cmp(S64, RAX, abi.InContext(layout.ContextAllocEnd))
	m.Jcc(Above, m.slowPath(in, back))
	m.Mov(S64, abi.InContext(layout.ContextAllocTop), RAX)
	m.Add(S64, RAX, abi.InContext(layout.ContextAllocAhead))
	m.Prefetch(At(RAX, 0))
	m.Mov(S32, At(r, layout.ObjectClass), Imm32(0))
	m.relocateMetadata(m.ImmOffset(), in.Args[0].VReg)
	if len(in.Args) > 1 {
		m.Mov(S32, At(r, layout.ArrayLength), reg(in.Args[1]))
	}
	m.Shr(S64, r, Imm(layout.RefShift))
	m.Mov(S32, r, r)
	m.bind(back)
}

// monitor swaps the lock word between free and held once. The stubs, and then the runtime, do the rest.
func (m *Machine) monitor(in *backend.Instr) {
	word, other := abi.InObject(reg(in.Args[0]), layout.ObjectLock), Reg(in.Temps[0])
	done, unusual, stub := m.label(), m.label(), abi.Lock
	m.Mov(S32, RAX, word) // a swap that fails costs as much as one that works
	if in.Op == backend.Lock {
		m.Mov(S32, other, abi.InContext(layout.ContextThinLock))
		m.Test(S32, RAX, RAX)
	} else {
		stub = abi.Unlock
		m.Xor(S32, other, other)
		m.Cmp(S32, RAX, abi.InContext(layout.ContextThinLock))
	}
	m.Jcc(NotEqual, unusual)
	m.LockCmpxchg(S32, word, other)
	slow := m.slowPath(in, done)
	m.outOfLine(NotEqual, func() {
		m.bind(unusual)
		m.aroundStub(func() {
			m.Lea(S64, RDX, word)
			m.callStub(stub)
		})
		m.Jcc(NotEqual, slow)
	})
	m.bind(done)
}

// aroundStub keeps the registers that a small stub overwrites, other than RAX.
func (m *Machine) aroundStub(call func()) {
	m.Push(RCX)
	m.Push(RDX)
	call()
	m.Pop(RDX)
	m.Pop(RCX)
}
