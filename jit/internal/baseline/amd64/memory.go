package amd64

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/jit/internal/baseline/masm"
)

// The processor only lets a load pass an earlier store, and its atomic instructions are full fences.
// So of all the orders and fences, only a volatile store and a full fence cost an instruction.

func (m *macroAssembler) Load(size masm.Size, dst masm.Reg, from masm.Address, _ masm.Order) {
	if dst.IsVector() {
		m.asm.Movs(Size(size), xmm(dst), memory(&from))
	} else {
		m.asm.Movzx(Size(size), reg(dst), memory(&from))
	}
	m.relocateAddress(&from)
}

func (m *macroAssembler) LoadSigned(size masm.Size, dst masm.Reg, from masm.Address, _ masm.Order) {
	m.asm.Movsx(S32, Size(size), reg(dst), memory(&from))
	m.relocateAddress(&from)
}

func (m *macroAssembler) Store(size masm.Size, to masm.Address, src masm.Reg, order masm.Order) {
	if src.IsVector() {
		m.asm.Movs(Size(size), memory(&to), xmm(src))
	} else {
		m.asm.Mov(Size(size), memory(&to), reg(src))
	}
	m.endStore(&to, order)
}

func (m *macroAssembler) StoreImm(size masm.Size, to masm.Address, value masm.Imm, order masm.Order) {
	m.asm.Mov(Size(size), memory(&to), Imm(value))
	m.endStore(&to, order)
}

func (m *macroAssembler) endStore(to *masm.Address, order masm.Order) {
	m.relocateAddress(to)
	if order == masm.Volatile {
		abi.Fence(&m.asm)
	}
}

func (m *macroAssembler) Count(at masm.Address) {
	m.asm.Inc(S32, memory(&at))
	m.relocateAddress(&at)
}

func (m *macroAssembler) CompareAndSwap(size masm.Size, at masm.Address, value masm.Reg, _ masm.Order) {
	m.asm.LockCmpxchg(Size(size), memory(&at), reg(value))
	m.relocateAddress(&at)
}

func (m *macroAssembler) FetchAndAdd(size masm.Size, at masm.Address, _ masm.Order) {
	m.asm.LockXadd(Size(size), memory(&at), RAX)
	m.relocateAddress(&at)
}

func (m *macroAssembler) Swap(size masm.Size, at masm.Address, _ masm.Order) {
	m.asm.Xchg(Size(size), memory(&at), RAX)
	m.relocateAddress(&at)
}

func (m *macroAssembler) Fence(f masm.Fence) {
	if f == masm.FullFence {
		abi.Fence(&m.asm)
	}
}

func (m *macroAssembler) Guard(slow masm.Label) { abi.Guard(&m.asm, Label(slow)) }
