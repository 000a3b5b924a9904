package jni

import (
	"slices"
	"strings"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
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
		b.generatedFunctions.Store(true)
	}
}

// kept is the register that a leaf function may use across a call of C.
const kept = RBX

// leaf writes a function that runs no Java code. Emit has the context, the base and an aligned stack.
func (w *functionWriter) leaf(slot int, emit func()) Label {
	leave := func() {
		w.Pop(kept)
		w.Pop(abi.Base)
		w.Pop(abi.Context)
	}
	w.slow = w.Later(func() {
		leave()
		w.Mov(S64, R10, Imm64(w.b.entries.Entry(slot)))
		w.Jmp(R10)
	})
	w.Align(16)
	start := w.Here()
	w.Push(abi.Context)
	w.Push(abi.Base)
	w.Push(kept)
	w.Lea(S64, abi.Context, At(RDI, -layout.ContextNative))
	w.Mov(S64, abi.Base, abi.InContext(layout.ContextBase))
	emit()
	leave()
	w.Ret()
	return start
}

// emitterFor returns nil for a function that is left to Go.
func (w *functionWriter) emitterFor(fn *function) func() {
	switch fn.name { // these read no object
	case "ExceptionCheck":
		return w.exceptionCheck
	case "ExceptionOccurred":
		return func() {
			w.exceptionCheck()
			w.Jcc(NotEqual, w.slow)
		}
	case "EnsureLocalCapacity":
		return w.ensureLocalCapacity
	case "ReleasePrimitiveArrayCritical":
		return w.leaveCritical
	case "ReleaseStringChars", "ReleaseStringUTFChars", "ReleaseStringCritical":
		return func() { w.free(RDX) }
	}
	emit := w.emitterWithAccess(fn)
	if emit == nil {
		return nil
	}
	return func() {
		w.TryAcquire(w.slow)
		emit()
		w.Release()
		if fn.kind == layout.Float || fn.kind == layout.Double {
			w.Movd(S64, X0, RAX)
		}
	}
}

func (w *functionWriter) emitterWithAccess(fn *function) func() {
	var typed func(layout.Kind)
	switch gets := strings.HasPrefix(fn.name, "Get"); {
	case fn.name == "GetDirectBufferAddress" && w.b.vm.BufferExposed.HasListeners():
		return nil
	case untypedEmitters[fn.name] != nil:
		return func() { untypedEmitters[fn.name](w) }
	case strings.HasSuffix(fn.name, "ArrayRegion"):
		return func() { w.copyRegion(fn.kind, gets) }
	case strings.HasSuffix(fn.name, "ArrayElements") && gets:
		typed = w.getElements
	case strings.HasSuffix(fn.name, "ArrayElements"):
		typed = w.releaseElements
	case strings.HasPrefix(fn.name, "New") && fn.kind != layout.Ref:
		typed = w.newArray
	case fn.parameters == "cF" && gets:
		typed = w.getStaticField
	case fn.parameters == "of" && gets:
		typed = w.getField
	case fn.parameters == "of":
		typed = w.setField
	default:
		return nil
	}
	return func() { typed(fn.kind) }
}

var untypedEmitters = map[string]func(*functionWriter){
	"NewLocalRef":     (*functionWriter).newLocalRef,
	"DeleteLocalRef":  (*functionWriter).deleteLocal,
	"NewGlobalRef":    (*functionWriter).newGlobal,
	"DeleteGlobalRef": (*functionWriter).deleteGlobal,
	"IsSameObject":    (*functionWriter).isSameObject,
	"GetObjectClass":  (*functionWriter).objectClass,
	"IsInstanceOf":    (*functionWriter).isInstanceOf,

	"GetArrayLength":            (*functionWriter).arrayLength,
	"GetObjectArrayElement":     (*functionWriter).getElement,
	"SetObjectArrayElement":     (*functionWriter).setElement,
	"GetPrimitiveArrayCritical": (*functionWriter).enterCritical,

	"GetStringLength":   (*functionWriter).stringLength,
	"GetStringUTFChars": (*functionWriter).getASCII,
	"NewStringUTF":      (*functionWriter).newASCIIString,

	"GetDirectBufferAddress":  func(w *functionWriter) { w.bufferField(S64, mem.Of(&w.b.tables.buffers.address)) },
	"GetDirectBufferCapacity": func(w *functionWriter) { w.bufferField(S32, mem.Of(&w.b.tables.buffers.capacity)) },
}

// allocateC leaves in kept a block from malloc, of the size in RAX. It keeps the function's first three arguments, and R10.
func (w *functionWriter) allocateC() {
	saved := []Reg{RDI, RSI, RDX, R10}
	for _, r := range saved {
		w.Push(r)
	}
	w.Mov(S64, RDI, RAX)
	w.CallC(gate.Symbol("malloc"))
	for _, r := range slices.Backward(saved) {
		w.Pop(r)
	}
	w.Mov(S64, kept, RAX)
	w.Test(S64, RAX, RAX)
	w.Jcc(Zero, w.slow)
}

func (w *functionWriter) free(block Reg) {
	w.Mov(S64, RDI, block)
	w.CallC(gate.Symbol("free"))
}

// reportCopy sets the isCopy parameter, which is the second.
func (w *functionWriter) reportCopy(copied Imm) {
	done := w.NewLabel()
	w.Test(S64, RDX, RDX)
	w.JccShort(Zero, done)
	w.Mov(S8, At(RDX, 0), copied)
	w.Bind(done)
}

// object loads into R10 the function's first argument, which is not to be null.
func (w *functionWriter) object() { w.loadHandle(R10, RSI) }

// loadHandle loads the address of an object, which is not to be null.
func (w *functionWriter) loadHandle(object, handle Reg) {
	w.Test(S64, handle, handle)
	w.Jcc(Zero, w.slow)
	w.Mov(S64, object, At(handle, 0))
	w.Test(S64, object, object)
	w.Jcc(Zero, w.slow)
}

// testInstance sets Equal if the object at an address is of the class whose Offset is in R11. It changes RAX, R9 and R11.
func (w *functionWriter) testInstance(object Reg) {
	w.Mov(S32, RAX, At(object, layout.ObjectClass))
	w.Mov(S64, R9, RCX)
	w.Mov(S32, RCX, R11)
	w.Mov(S64, R11, RDX)
	abi.TestSubtype(&w.Assembler)
	w.Mov(S64, RCX, R9)
	w.Mov(S64, RDX, R11)
}

func (w *functionWriter) objectClass() {
	w.object()
	w.Mov(S32, RAX, At(R10, layout.ObjectClass))
	w.Mov(S32, RAX, abi.InMetadata(RAX, layout.ClassMirror))
	w.newLocal()
}

func (w *functionWriter) isInstanceOf() {
	w.object()
	w.loadHandle(R11, RDX)
	w.Mov(S32, R11, At(R11, layout.MirrorClass))
	w.testInstance(R10)
	w.Setcc(Equal, RAX)
	w.Movzx(S8, RAX, RAX)
}

// bufferField reads the field of a direct buffer whose offset is stored at an address.
func (w *functionWriter) bufferField(size Size, offset mem.Addr) {
	w.object()
	w.Mov(S64, R11, Imm64(mem.Of(&w.b.tables.buffers.direct)))
	w.Mov(S32, R11, At(R11, 0))
	w.Test(S32, R11, R11)
	w.Jcc(Zero, w.slow)
	w.testInstance(R10)
	w.Jcc(NotEqual, w.slow)
	w.Mov(S64, RAX, Imm64(offset))
	w.Mov(S32, RAX, At(RAX, 0))
	w.Mov(size, RAX, Indexed(R10, RAX, 1, 0))
}

// exceptionCheck needs no access: a collection never changes whether a reference is null.
func (w *functionWriter) exceptionCheck() {
	w.Xor(S32, RAX, RAX)
	w.Cmp(S32, abi.InContext(layout.ContextException), Imm(0))
	w.Setcc(NotEqual, RAX)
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
	w.loadResult(kind)
}

func (w *functionWriter) getStaticField(kind layout.Kind) {
	w.Mov(S32, RAX, RDX)
	w.And(S32, RAX, Imm(fieldMayChange|fieldIsStatic))
	w.Cmp(S32, RAX, Imm(fieldIsStatic))
	w.Jcc(NotEqual, w.slow)
	w.Mov(S64, RAX, RDX)
	w.Shr(S64, RAX, Imm(fieldClassShift))
	w.Mov(S32, RAX, abi.InMetadata(RAX, layout.ClassMirror))
	w.Shr(S32, RDX, Imm(fieldOffsetShift))
	w.Lea(S64, R10, abi.InObject(RAX, 0))
	w.Add(S64, R10, RDX)
	w.loadResult(kind)
}

// loadResult reads the variable at R10 as the function's result.
func (w *functionWriter) loadResult(kind layout.Kind) {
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
		w.markCard(R10)
	}
}

// markCard follows a store of a reference at the address in slot, which it overwrites.
func (w *functionWriter) markCard(slot Reg) {
	w.Sub(S64, slot, abi.Base)
	abi.MarkCard(&w.Assembler, abi.Base, slot)
}
