package amd64

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/jit/internal/baseline/masm"
)

// The registers that hold copies of slots, beside X1 to X15.
const (
	rbx = masm.FirstGeneral + iota
	rsi
	rdi
	r8
	r9
	r10
	r11
	r12
	r13
	generalLimit
)

// generals gives the temporaries the registers that division, shifts and CMPXCHG insist on.
var generals = [generalLimit]Reg{
	masm.Temp0: RAX, masm.Temp1: RCX, masm.Temp2: RDX,
	masm.Base: abi.Base, masm.Context: abi.Context, masm.Frame: abi.Frame, masm.Stack: RSP,
	rbx: RBX, rsi: RSI, rdi: RDI, r8: R8, r9: R9, r10: R10, r11: R11, r12: R12, r13: R13,
}

func (*macroAssembler) Registers() (generals, vectors int) {
	return int(generalLimit - masm.FirstGeneral), int(X15-X1) + 1
}

func reg(r masm.Reg) Reg { return generals[r] }
func xmm(r masm.Reg) XMM { return X1 + XMM(r-masm.FirstVector) }

// memory leaves room for the address's symbol. See relocateAddress.
func memory(at *masm.Address) Mem {
	switch {
	case at.Symbol.ID != 0:
		return At(reg(at.Base), at.Offset).Wide()
	case at.Index == masm.NoReg:
		return At(reg(at.Base), at.Offset)
	case at.Base == masm.NoReg:
		return Scaled(reg(at.Index), 1<<at.Shift, at.Offset)
	default:
		return Indexed(reg(at.Base), reg(at.Index), 1<<at.Shift, at.Offset)
	}
}

func inFrame(slot int32) Mem { return At(abi.Frame, slot) }
