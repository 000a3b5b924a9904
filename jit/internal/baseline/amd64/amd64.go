// Package amd64 is the baseline compiler's macro assembler for x86-64. It has encodings and
// register conventions only. Package masm says what each operation does.
package amd64

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/jit/internal/baseline/masm"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// macroAssembler keeps X0 for itself. Every x86 address and comparison has an encoding, so it needs no general register.
type macroAssembler struct {
	asm Assembler
	out *masm.Output
}

// New returns a macro assembler, which reuses its buffers from one method to the next.
func New() masm.Assembler { return new(macroAssembler) }

func (m *macroAssembler) Reset(out *masm.Output) {
	m.asm.Reset()
	m.out = out
}

func (m *macroAssembler) Len() int             { return m.asm.Len() }
func (m *macroAssembler) Rewind(offset int)    { m.asm.Rewind(offset) }
func (m *macroAssembler) NewLabel() masm.Label { return masm.Label(m.asm.NewLabel()) }
func (m *macroAssembler) Bind(l masm.Label)    { m.asm.Bind(Label(l)) }
func (m *macroAssembler) Finish() []byte       { return m.asm.Finish() }

func (m *macroAssembler) AlignLoop() {
	const loopAlignment = 16
	m.asm.Align(loopAlignment)
}

// later returns the label of code that emit will write after all the instructions.
func (m *macroAssembler) later(emit func()) Label {
	label := m.NewLabel()
	m.out.Defer(label, emit)
	return Label(label)
}

func (m *macroAssembler) relocate(at int, s masm.Symbol) {
	m.out.Relocations = append(m.out.Relocations, frontend.Relocation{At: int32(at), Kind: s.Kind, Symbol: s.ID})
}

// relocateAddress must follow each instruction that has memory(at) as an operand.
func (m *macroAssembler) relocateAddress(at *masm.Address) {
	if at.Symbol.ID != 0 {
		m.relocate(m.asm.DispOffset(), at.Symbol)
	}
}
