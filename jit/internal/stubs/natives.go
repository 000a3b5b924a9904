package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
)

// These stubs are the usual cases of native methods that do less work than a trip into Go.

// ifOwner continues if the thread holds the lock of the object in argument 0. It leaves in RDX the monitor's Offset, or 0.
// Otherwise it jumps to other, or for null it bails out.
func (w *writer) ifOwner(other Label) {
	const object = RSI
	owner := w.NewLabel()
	w.args(0, object)
	w.Test(S32, object, object)
	w.Jcc(Zero, w.bailOut)
	w.Mov(S32, RAX, abi.InObject(object, layout.ObjectLock))
	w.Xor(S32, RDX, RDX)
	w.Mov(S32, RCX, RAX)
	w.And(S32, RCX, Imm(^layout.LockHoldMask))
	w.Cmp(S32, RCX, abi.InContext(layout.ContextThinLock))
	w.Jcc(Equal, owner)
	for entry := range layout.HashedLocks { // a contender may have inflated it, but nobody can have waited on it since
		w.Cmp(S32, object, abi.InContext(entry))
		w.Jcc(Equal, owner)
	}
	w.Lea(S32, RDX, At(RAX, -layout.LockInflated))
	w.Test(S8, RDX, Imm(layout.LockTagMask))
	w.Jcc(NotZero, other)
	w.Mov(S32, RAX, abi.InMetadata(RDX, layout.MonitorState))
	w.Shr(S32, RAX, Imm(1))
	w.Cmp(S32, RAX, abi.InContext(layout.ContextID))
	w.Jcc(NotEqual, other)
	w.Bind(owner)
}

func (w *writer) holdsLock() {
	no := w.NewLabel()
	w.ifOwner(no)
	w.returnInt(Imm(1))
	w.Bind(no)
	w.returnInt(Imm(0))
}

// notify is for an object that no thread waits on.
func (w *writer) notify() {
	done := w.NewLabel()
	w.ifOwner(w.bailOut)
	w.Test(S32, RDX, RDX)
	w.JccShort(Zero, done)
	w.Cmp(S32, abi.InMetadata(RDX, layout.MonitorWaiters), Imm(0))
	w.Jcc(NotEqual, w.bailOut)
	w.Bind(done)
	w.Ret()
}

// changePins is Continuation.pin or unpin.
func (w *writer) changePins(by Imm) {
	done := w.NewLabel()
	w.Mov(S64, RCX, abi.InContext(layout.ContextMount))
	w.Test(S64, RCX, RCX)
	w.JccShort(Zero, done)
	w.Mov(S32, RAX, At(RCX, layout.MountPins))
	w.Add(S32, RAX, by)
	w.Jcc(Sign, w.bailOut)
	w.Mov(S32, At(RCX, layout.MountPins), RAX)
	w.Bind(done)
	w.Ret()
}

// setMemory is Unsafe.setMemory0. Its last store may overlap the one before. Each is as aligned as the address and the size both are.
func (w *writer) setMemory() {
	const to, size, fill, last, most = RDI, RDX, RSI, RCX, 64 << 10
	native := w.NewLabel()
	w.Mov(S64, to, w.arg(2))
	w.args(1, RAX)
	w.Test(S32, RAX, RAX)
	w.JccShort(Zero, native)
	w.Lea(S64, RAX, abi.InObject(RAX, 0))
	w.Add(S64, to, RAX)
	w.Bind(native)
	w.Mov(S64, size, w.arg(4))
	w.Cmp(S64, size, Imm(most))
	w.Jcc(Above, w.bailOut)
	w.Movzx(S8, fill, w.arg(6))
	w.Mov(S64, RAX, Imm64(eachByte<<32|eachByte))
	w.Imul(S64, fill, RAX)
	w.vector(VMOVDFromGPR, X0, X0, fill)
	w.Vector(VPBROADCASTQ, X0, X0, X0)
	for unit := int32(wideSize); unit > 0; unit /= 2 {
		smaller := w.NewLabel()
		store := func(at Reg) {
			switch a := w.guarded(); unit {
			case wideSize:
				a.Vector(VSTORE, X0, X0, At(at, 0))
			case vectorSize:
				a.Vector(VSTORE.Half(), X0, X0, At(at, 0))
			default:
				a.Mov(Size(unit), At(at, 0), fill)
			}
		}
		w.Cmp(S64, size, Imm(unit))
		w.Jcc(Below, smaller)
		w.Lea(S64, last, Indexed(to, size, 1, -unit))
		next := w.Here()
		store(to)
		w.Add(S64, to, Imm(unit))
		w.Cmp(S64, to, last)
		w.Jcc(Below, next)
		store(last)
		w.Vzeroupper()
		w.Ret()
		w.Bind(smaller)
	}
	w.Vzeroupper()
	w.Ret()
}
