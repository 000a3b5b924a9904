package jni

import (
	"strings"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/nativebridge/internal/transition"
)

// functionWriter assembles JNIEnv functions.
type functionWriter struct {
	*transition.Writer
	b *Bridge
	// slow hands the function being written to Go. Its argument registers must be intact.
	slow Label
}

// generateFunctions replaces entries of the JNIEnv table, unless there is no room for code.
func (b *Bridge) generateFunctions() {
	stubs, err := b.Stubs()
	if err != nil {
		return
	}
	w := &functionWriter{Writer: stubs.NewWriter(), b: b}
	starts, routines := map[int]Label{}, map[callShape]Label{}
	for slot := range b.functions {
		fn := &b.functions[slot]
		if fn.call != nil && stubs.CanCallJava() {
			starts[slot] = w.callEntry(slot, *fn.call, routines)
		} else if emit := w.emitterFor(fn); emit != nil {
			starts[slot] = w.leaf(slot, emit)
		}
	}
	if code, err := w.Install(); err == nil {
		for slot, start := range starts {
			mem.Of(&b.tables.env[slot]).Atomic64().Store(uint64(code.Start) + uint64(w.Offset(start)))
		}
	}
}

// leaf writes a function that runs no Java code. Emit has the context, and an aligned stack.
func (w *functionWriter) leaf(slot int, emit func()) Label {
	w.slow = w.Later(func() {
		w.Pop(abi.Context)
		w.Mov(S64, R10, Imm64(w.b.entries.Entry(slot)))
		w.Jmp(R10)
	})
	w.Align(16)
	start := w.Here()
	w.Push(abi.Context)
	w.Lea(S64, abi.Context, At(RDI, -layout.ContextNative))
	emit()
	w.Pop(abi.Context)
	w.Ret()
	return start
}

// emitterFor returns nil for a function that is left to Go.
func (w *functionWriter) emitterFor(fn *function) func() {
	withAccess := func(emit func(layout.Kind)) func() {
		return func() {
			w.TryAcquire(w.slow)
			emit(fn.kind)
			w.Release()
			if fn.kind == layout.Float || fn.kind == layout.Double {
				w.Movd(S64, X0, RAX)
			}
		}
	}
	switch gets := strings.HasPrefix(fn.name, "Get"); {
	case fn.name == "ExceptionCheck":
		return w.exceptionCheck
	case fn.name == "ExceptionOccurred":
		return func() {
			w.exceptionCheck()
			w.Jcc(NotEqual, w.slow)
		}
	case fn.name == "GetPrimitiveArrayCritical":
		return withAccess(w.enterCritical)
	case fn.name == "ReleasePrimitiveArrayCritical":
		return w.leaveCritical
	case fn.name == "GetArrayLength":
		return withAccess(w.arrayLength)
	case fn.name == "DeleteLocalRef":
		return withAccess(w.deleteTopLocal)
	case strings.HasSuffix(fn.name, "ArrayRegion"):
		return withAccess(func(kind layout.Kind) { w.copyRegion(kind, gets) })
	case fn.parameters == "of" && gets:
		return withAccess(w.getField)
	case fn.parameters == "of":
		return withAccess(w.setField)
	}
	return nil
}

// object loads into R10 the function's first argument, which is not to be null.
func (w *functionWriter) object() {
	w.Test(S64, RSI, RSI)
	w.Jcc(Zero, w.slow)
	w.Mov(S64, R10, At(RSI, 0))
	w.Test(S64, R10, R10)
	w.Jcc(Zero, w.slow)
}

// exceptionCheck needs no access: a collection never changes whether a reference is null.
func (w *functionWriter) exceptionCheck() {
	w.Xor(S32, RAX, RAX)
	w.Cmp(S32, abi.InContext(layout.ContextException), Imm(0))
	w.Setcc(NotEqual, RAX)
}

func (w *functionWriter) arrayLength(layout.Kind) {
	w.object()
	w.Mov(S32, RAX, At(R10, layout.ArrayLength))
}

func (w *functionWriter) deleteTopLocal(layout.Kind) {
	w.Lea(S64, RAX, At(RSI, model.HandleSize))
	w.Cmp(S64, RAX, abi.InContext(layout.ContextHandleTop))
	w.Jcc(NotEqual, w.slow)
	w.Cmp(S64, RAX, abi.InContext(layout.ContextLocalFrame))
	w.Jcc(BelowEqual, w.slow)
	w.Mov(S64, abi.InContext(layout.ContextHandleTop), RSI)
}

// fieldAddress leaves in R10 the address of an instance field that has none of the flags.
func (w *functionWriter) fieldAddress(flags Imm) {
	w.object()
	w.Test(S8, RDX, flags)
	w.Jcc(NotZero, w.slow)
	w.Shr(S32, RDX, Imm(fieldOffsetShift))
	w.Add(S64, R10, RDX)
}

func (w *functionWriter) getField(kind layout.Kind) {
	w.fieldAddress(fieldMayChange | fieldIsStatic)
	switch size, field := Size(1<<kind.Shift()), At(R10, 0); {
	case kind == layout.Byte || kind == layout.Short:
		w.Movsx(S32, size, RAX, field)
	case size < S32:
		w.Movzx(size, RAX, field)
	default:
		w.Mov(size, RAX, field)
	}
	if kind == layout.Ref {
		w.newLocal()
	}
}

func (w *functionWriter) setField(kind layout.Kind) {
	w.fieldAddress(fieldMayChange | fieldIsStatic | fieldIsVolatile)
	switch kind {
	case layout.Boolean:
		w.And(S32, RCX, Imm(1))
	case layout.Float, layout.Double:
		w.Movd(S64, RCX, X0)
	case layout.Ref:
		w.Unwrap(RCX)
	}
	w.Mov(Size(1<<kind.Shift()), At(R10, 0), RCX)
	if kind == layout.Ref {
		w.Mov(S64, RAX, abi.InContext(layout.ContextBase))
		w.Sub(S64, R10, RAX)
		abi.MarkCard(&w.Assembler, RAX, R10)
	}
}

// newLocal turns the stored reference in EAX into a local reference.
func (w *functionWriter) newLocal() {
	done := w.NewLabel()
	inGo := w.Later(func() {
		w.CallGo(w.b.entries, newLocalSlot)
		w.Jmp(done)
	})
	w.Test(S32, RAX, RAX)
	w.Jcc(Zero, done)
	w.Mov(S64, RSI, abi.InContext(layout.ContextBase))
	w.Lea(S64, RSI, Indexed(RSI, RAX, 1<<layout.RefShift, 0))
	w.Cmp(S32, abi.InContext(layout.ContextDeleted), Imm(0))
	w.Jcc(NotEqual, inGo)
	w.Mov(S64, RAX, abi.InContext(layout.ContextHandleTop))
	w.Lea(S64, RCX, At(RAX, localsReserve*model.HandleSize))
	w.Cmp(S64, RCX, abi.InContext(layout.ContextHandleEnd))
	w.Jcc(AboveEqual, inGo)
	w.Mov(S64, At(RAX, 0), RSI)
	w.Add(S64, abi.InContext(layout.ContextHandleTop), Imm(model.HandleSize))
	w.Bind(done)
}

// copyRegion has the start in EDX, the length in ECX and C's buffer in R8.
func (w *functionWriter) copyRegion(kind layout.Kind, toC bool) {
	w.object()
	w.Mov(S32, RAX, RDX)
	w.Mov(S32, R11, RCX)
	w.Add(S64, R11, RAX)
	w.Mov(S32, R9, At(R10, layout.ArrayLength))
	w.Cmp(S64, R11, R9) // a negative number has become a large one
	w.Jcc(Above, w.slow)
	elements, buffer := RDI, RSI
	if toC {
		elements, buffer = RSI, RDI
	}
	w.Lea(S64, elements, Indexed(R10, RAX, 1<<kind.Shift(), layout.ArrayData))
	w.Mov(S64, buffer, R8)
	w.Mov(S32, RDX, RCX)
	w.Shl(S64, RDX, Imm(kind.Shift()))
	w.CallC(gate.Symbol("memmove"))
}

func (w *functionWriter) enterCritical(layout.Kind) {
	done := w.NewLabel()
	w.object()
	w.Mov(S32, RAX, At(R10, layout.ObjectClass))
	w.Add(S64, RAX, abi.InContext(layout.ContextBase))
	w.Cmp(S8, At(RAX, layout.ClassShape), Imm(layout.ShapePrimitiveArray))
	w.Jcc(NotEqual, w.slow)
	w.Mov(S64, RAX, abi.InContext(layout.ContextPinTop))
	w.Cmp(S64, RAX, abi.InContext(layout.ContextPinLimit))
	w.Jcc(AboveEqual, w.slow)
	w.Pin(R10)
	w.Lea(S64, RAX, At(R10, layout.ArrayData))
	w.Test(S64, RDX, RDX)
	w.JccShort(Zero, done)
	w.Mov(S8, At(RDX, 0), Imm(0)) // isCopy
	w.Bind(done)
}

// leaveCritical ends the innermost region. It needs no access, since C's pointer says which array that is.
func (w *functionWriter) leaveCritical() {
	w.Mov(S64, RAX, abi.InContext(layout.ContextPinTop))
	w.Cmp(S64, RAX, abi.InContext(layout.ContextPinStart))
	w.Jcc(Equal, w.slow)
	w.Lea(S64, R10, At(RDX, -layout.ArrayData))
	w.Cmp(S64, R10, At(RAX, -transition.PinSize))
	w.Jcc(NotEqual, w.slow)
	w.Unpin(1)
}
