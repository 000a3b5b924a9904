package amd64

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/jit/internal/baseline/masm"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/stubs"
)

// sharedStubs follows the conventions in package abi.
var sharedStubs = [...]struct {
	stub      abi.Stub
	arguments []masm.Reg
}{
	masm.ExitInterpret: {stub: abi.ExitInterpret},
	masm.ExitStale:     {stub: abi.ExitStale},
	masm.ExitHot:       {stub: abi.ExitHot},
	masm.IsSubtype:     {stub: abi.IsSubtype},
	masm.Lock:          {stub: abi.Lock},
	masm.Unlock:        {stub: abi.Unlock},
	masm.NoteReceiver:  {stub: abi.NoteReceiver},
	masm.CopyMemory:    {abi.CopyMemory, []masm.Reg{rsi, rdi, masm.Temp1}},
	masm.CopyArray:     {abi.CopyArray, []masm.Reg{rsi, r8, rdi, r9, r10}},
	masm.CopyFields:    {abi.CopyFields, []masm.Reg{rsi, rdi, r10}},
	masm.Clock:         {abi.Clock, []masm.Reg{rdi}},
	masm.Downcall:      {abi.Downcall, []masm.Reg{rbx}},
}

func (*macroAssembler) StubArgument(s masm.Stub, n int) masm.Reg { return sharedStubs[s].arguments[n] }

func (m *macroAssembler) JumpToStub(s masm.Stub) {
	m.asm.Jmp(Rel32(0))
	m.relocateBranch(s)
}

func (m *macroAssembler) CallStub(s masm.Stub) {
	m.asm.Call(Rel32(0))
	m.relocateBranch(s)
}

func (m *macroAssembler) relocateBranch(s masm.Stub) {
	m.relocate(m.asm.ImmOffset(), masm.Symbol{Kind: frontend.StubDistance, ID: uint32(sharedStubs[s].stub)})
}

func (m *macroAssembler) MarkCard(slot masm.Reg)          { abi.MarkCard(&m.asm, abi.Base, reg(slot)) }
func (m *macroAssembler) FindSecondary(absent masm.Label) { abi.FindSecondary(&m.asm, Label(absent)) }

func (m *macroAssembler) DrawHash(dst masm.Reg, again masm.Label) {
	abi.DrawHash(&m.asm, reg(dst), Label(again))
}

func (*macroAssembler) HasIntrinsicStub(method frontend.Method, t *frontend.Target) bool {
	return stubs.Exists(&method, t)
}

func (m *macroAssembler) IntrinsicStub(vm frontend.VM, body *frontend.Body, t *frontend.Target) {
	stubs.Write(&m.asm, vm, body, t)
}
