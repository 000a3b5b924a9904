package jni

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// These are the usual cases of references.go.

func inList(list, field int32) Mem { return abi.InContext(list + field) }

// lastOf loads into RAX the last handle of one of the thread's lists. It changes R11.
func (w *functionWriter) lastOf(list int32, empty Label) {
	w.Mov(S32, R11, inList(list, layout.ListLen))
	w.Test(S32, R11, R11)
	w.Jcc(Zero, empty)
	w.Mov(S64, RAX, inList(list, layout.ListStart))
	w.Mov(S64, RAX, Indexed(RAX, R11, model.HandleSize, -model.HandleSize))
}

// freeTo clears the handle in RSI, and adds it to one of the thread's lists.
func (w *functionWriter) freeTo(list int32) {
	w.Mov(S32, R11, inList(list, layout.ListLen))
	w.Cmp(S32, R11, inList(list, layout.ListCap))
	w.Jcc(AboveEqual, w.slow)
	w.Mov(S64, RAX, inList(list, layout.ListStart))
	w.Mov(S64, Indexed(RAX, R11, model.HandleSize, 0), RSI)
	w.Inc(S32, inList(list, layout.ListLen))
	w.Mov(S64, At(RSI, 0), Imm(0))
}

// compareWithFrame sets Above if the handle in a register is in the current frame or beyond it. It changes R11.
func (w *functionWriter) compareWithFrame(handle Reg) {
	w.Lea(S64, R11, At(handle, model.HandleSize)) // since LocalFrame may have pushedFrame set
	w.Cmp(S64, R11, abi.InContext(layout.ContextLocalFrame))
}

// takeLocal leaves in RAX a slot for a local reference, which the caller must fill. It changes R11.
func (w *functionWriter) takeLocal(full Label) {
	fresh, stale, done := w.NewLabel(), w.NewLabel(), w.NewLabel()
	deleted := inList(layout.ContextDeleted, layout.ListLen)
	again := w.Here()
	w.lastOf(layout.ContextDeleted, fresh)
	w.Cmp(S64, RAX, abi.InContext(layout.ContextHandleTop))
	w.JccShort(AboveEqual, stale)
	w.Cmp(S64, At(RAX, 0), Imm(0))
	w.JccShort(NotEqual, stale)
	w.compareWithFrame(RAX)
	w.JccShort(BelowEqual, fresh)
	w.Dec(S32, deleted)
	w.JmpShort(done)
	w.Bind(stale)
	w.Dec(S32, deleted)
	w.Jmp(again)

	w.Bind(fresh)
	w.Mov(S64, RAX, abi.InContext(layout.ContextHandleTop))
	w.Lea(S64, R11, At(RAX, localsReserve*model.HandleSize))
	w.Cmp(S64, R11, abi.InContext(layout.ContextHandleEnd))
	w.Jcc(AboveEqual, full)
	w.Add(S64, abi.InContext(layout.ContextHandleTop), Imm(model.HandleSize))
	w.Bind(done)
}

// newLocalAt leaves in RAX a local reference to the object whose address is in a register other than RAX and R11.
func (w *functionWriter) newLocalAt(object Reg) {
	done := w.NewLabel()
	w.takeLocal(w.Later(func() {
		w.Mov(S64, RSI, object)
		w.CallGo(w.b.entries, newLocalSlot)
		w.Jmp(done)
	}))
	w.Mov(S64, At(RAX, 0), object)
	w.Bind(done)
}

// newLocal turns the stored reference in EAX, which may be null, into a local reference.
func (w *functionWriter) newLocal() {
	done := w.NewLabel()
	w.Test(S32, RAX, RAX)
	w.Jcc(Zero, done)
	w.Lea(S64, RSI, abi.InObject(RAX, 0))
	w.newLocalAt(RSI)
	w.Bind(done)
}

func (w *functionWriter) newLocalRef() {
	w.Mov(S64, RAX, RSI)
	w.Unwrap(RAX)
	w.newLocal()
}

func (w *functionWriter) deleteLocal() {
	inside, done := w.NewLabel(), w.NewLabel()
	w.Test(S64, RSI, RSI)
	w.Jcc(Zero, done)
	w.compareWithFrame(RSI)
	w.Jcc(BelowEqual, w.slow)
	w.Cmp(S64, R11, abi.InContext(layout.ContextHandleTop))
	w.Jcc(Above, w.slow)
	w.JccShort(Below, inside)
	w.Mov(S64, abi.InContext(layout.ContextHandleTop), RSI)
	w.JmpShort(done)
	w.Bind(inside)
	w.freeTo(layout.ContextDeleted)
	w.Bind(done)
}

func (w *functionWriter) ensureLocalCapacity() {
	w.Cmp(S32, RSI, Imm(maxLocalCapacity))
	w.Jcc(Above, w.slow)
	w.Mov(S32, RAX, RSI)
	w.Mov(S64, R11, abi.InContext(layout.ContextHandleTop))
	w.Lea(S64, RAX, Indexed(R11, RAX, model.HandleSize, localsReserve*model.HandleSize))
	w.Cmp(S64, RAX, abi.InContext(layout.ContextHandleEnd))
	w.Jcc(Above, w.slow)
	w.Mov(S32, RAX, Imm(statusOK))
}

// distanceInGlobals puts in R11 how far a handle lies beyond the first global reference.
func (w *functionWriter) distanceInGlobals(handle Reg) {
	_, first := w.b.vm.Space.Globals.Layout()
	w.Mov(S64, R11, Imm64(-first))
	w.Add(S64, R11, handle)
}

func (w *functionWriter) newGlobal() {
	flags, _ := w.b.vm.Space.Globals.Layout()
	w.object()
	w.lastOf(layout.ContextSpareGlobals, w.slow)
	w.Dec(S32, inList(layout.ContextSpareGlobals, layout.ListLen))
	w.Mov(S64, At(RAX, 0), R10)
	w.distanceInGlobals(RAX)
	w.Shr(S64, R11, Imm(model.HandleBlockShift))
	w.Mov(S64, R10, Imm64(flags))
	w.Mov(S8, Indexed(R10, R11, 1, 0), Imm(1))
}

func (w *functionWriter) deleteGlobal() {
	w.distanceInGlobals(RSI)
	w.Cmp(S64, R11, Imm(model.MaxPooledHandles*model.HandleSize))
	w.Jcc(AboveEqual, w.slow)
	w.object()
	w.freeTo(layout.ContextSpareGlobals)
}

func (w *functionWriter) isSameObject() {
	w.Unwrap(RSI)
	w.Unwrap(RDX)
	w.Xor(S32, RAX, RAX)
	w.Cmp(S32, RSI, RDX)
	w.Setcc(Equal, RAX)
}
