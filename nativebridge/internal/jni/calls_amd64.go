package jni

import (
	"slices"
	"unsafe"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/nativebridge/internal/transition"
)

// callFrame is the frame of a generated Call function. C's stack arguments follow it.
type callFrame struct {
	// The integer arguments and these form the register save area of a va_list.
	_      [len(transition.IntArguments)]uint64
	floats [transition.FloatArguments][2]uint64

	inGo  uint64    // the function's entry to the gate
	mode  [4]uint32 // C's floating-point mode, and padding
	saved [len(transition.CalleeSaved)]uint64
	_     uint64 // the return address
}

const (
	frameFloats = int32(unsafe.Offsetof(callFrame{}.floats))
	frameInGo   = int32(unsafe.Offsetof(callFrame{}.inGo))
	frameMode   = int32(unsafe.Offsetof(callFrame{}.mode))
	frameSaved  = int32(unsafe.Offsetof(callFrame{}.saved))
	frameEnd    = int32(unsafe.Sizeof(callFrame{}))

	idMethod        = int32(unsafe.Offsetof(methodID{}.method))
	idArgumentBytes = int32(unsafe.Offsetof(methodID{}.argumentBytes))
	idStatic        = int32(unsafe.Offsetof(methodID{}.static))
	idInstantiates  = int32(unsafe.Offsetof(methodID{}.instantiates))
	idKinds         = int32(unsafe.Sizeof(methodID{}))
)

// The registers of the loop over the arguments. The first four are a va_list.
const (
	intOffset   = R8
	floatOffset = R9
	stackWords  = R10
	saveArea    = R11
	nextKind    = RBX
	nextSlot    = RSI
	callee      = R12
)

func savedArgument(n int) Mem { return At(RSP, 8*int32(n)) }

// callEntry writes a Call function. Those of one shape share a routine.
func (w *functionWriter) callEntry(slot int, shape callShape, routines map[callShape]Label) Label {
	if _, ok := routines[shape]; !ok {
		routines[shape] = w.callRoutine(shape)
	}
	start := w.Here()
	w.Mov(S64, R11, Imm64(w.b.entries.Entry(slot)))
	w.Jmp(routines[shape])
	return start
}

func (w *functionWriter) callRoutine(shape callShape) Label {
	leave := func() {
		w.LeaveJavaMode(At(RSP, frameMode))
		w.Add(S64, RSP, Imm(frameSaved))
		for _, r := range slices.Backward(transition.CalleeSaved[:]) {
			w.Pop(r)
		}
	}
	w.slow = w.Later(func() {
		for i, r := range transition.IntArguments {
			w.Mov(S64, r, savedArgument(i))
		}
		w.Mov(S64, R11, At(RSP, frameInGo))
		leave()
		w.Jmp(R11)
	})
	w.Align(16)
	start := w.Here()
	for _, r := range transition.CalleeSaved {
		w.Push(r)
	}
	w.Sub(S64, RSP, Imm(frameSaved))
	w.Mov(S64, At(RSP, frameInGo), R11)
	for i, r := range transition.IntArguments {
		w.Mov(S64, savedArgument(i), r)
	}
	if shape.form == variadicForm {
		for i := range int32(transition.FloatArguments) {
			w.Movs(S64, At(RSP, frameFloats+16*i), XMM(i))
		}
	}
	w.Lea(S64, abi.Context, At(RDI, -layout.ContextNative))
	w.EnterJavaMode(At(RSP, frameMode))
	w.Mov(S64, nextKind, transition.IntArguments[shape.how.methodAt()])
	w.Mov(S32, RCX, At(nextKind, idArgumentBytes))
	w.TryEnterJava(w.slow)
	w.Lea(S64, nextSlot, Indexed(RDI, RCX, 1, 0))
	if shape.how == constructorCall {
		w.allocateReceiver()
	} else {
		w.selectCallee(shape.how)
	}
	w.openArguments(shape)
	w.copyArguments(shape.form)
	w.Mov(S32, RAX, callee)
	w.CallJava(w.b.entries, resumeSlot)
	if shape.returnsRef {
		w.newLocal()
	} else if shape.how == constructorCall {
		w.Xor(S32, RAX, RAX)
		w.Cmp(S32, abi.InContext(layout.ContextException), Imm(0))
		w.Cmov(Equal, S64, RAX, newObjectHandle)
	}
	w.ReturnToC()
	w.Movd(S64, X0, RAX)
	leave()
	w.Ret()
	return start
}

// newObjectHandle takes the place of the JNIEnv, once the function can no longer be handed to Go.
var newObjectHandle = savedArgument(0)

// allocateReceiver is selectCallee for NewObject.
func (w *functionWriter) allocateReceiver() {
	const object, class = R10, R9
	w.Mov(S32, callee, At(nextKind, idMethod))
	w.Cmp(S8, At(nextKind, idInstantiates), Imm(0))
	w.Jcc(Equal, w.slow)
	w.Mov(S64, RAX, savedArgument(1))
	w.loadHandle(RAX, RAX)
	w.Mov(S32, class, At(RAX, layout.MirrorClass))
	w.Cmp(S32, class, abi.InMetadata(callee, layout.MethodHolder))
	w.Jcc(NotEqual, w.slow)
	w.Cmp(S32, abi.InMetadata(class, layout.ClassInitializer), Imm(0))
	w.Jcc(NotEqual, w.slow)
	w.Mov(S32, RCX, abi.InMetadata(class, layout.ClassSize))
	abi.Allocate(&w.Assembler, object, RCX, w.slow)
	w.Mov(S32, At(object, layout.ObjectClass), class)
	w.takeLocal(w.slow)
	w.Mov(S64, At(RAX, 0), object)
	w.Mov(S64, newObjectHandle, RAX)
	w.Shr(S64, object, Imm(layout.RefShift))
	w.Mov(S32, object, object)
	w.Mov(S64, At(nextSlot, 0), object)
	w.Sub(S64, nextSlot, Imm(layout.SlotSize))
}

// selectCallee finds the Method to call, and stores any receiver.
func (w *functionWriter) selectCallee(how dispatch) {
	w.Mov(S32, callee, At(nextKind, idMethod))
	w.Cmp(S8, At(nextKind, idStatic), Imm(0))
	if how == staticCall {
		w.Jcc(Equal, w.slow)
		w.Mov(S32, RAX, abi.InMetadata(callee, layout.MethodHolder))
		w.Cmp(S32, abi.InMetadata(RAX, layout.ClassInitializer), Imm(0))
		w.Jcc(NotEqual, w.slow)
		return
	}
	w.Jcc(NotEqual, w.slow)
	w.Mov(S64, RAX, savedArgument(1))
	w.Unwrap(RAX)
	w.Test(S32, RAX, RAX)
	w.Jcc(Zero, w.slow)
	w.Mov(S64, At(nextSlot, 0), RAX)
	w.Sub(S64, nextSlot, Imm(layout.SlotSize))
	if how == nonvirtualCall {
		return
	}
	virtual, done := w.NewLabel(), w.NewLabel()
	w.Cmp(S32, abi.InMetadata(callee, layout.MethodDispatch), Imm(layout.Virtual))
	w.Jcc(Below, done)
	w.Mov(S32, RAX, abi.InObject(RAX, layout.ObjectClass))
	w.Jcc(Equal, virtual)
	w.Mov(S32, RCX, abi.InMetadata(callee, layout.MethodHolder))
	abi.FindSecondary(&w.Assembler, w.slow)
	w.Mov(S32, RAX, abi.InMetadata(RAX, layout.SecondaryTable))
	w.Bind(virtual)
	w.Add(S32, RAX, abi.InMetadata(callee, layout.MethodTableAt))
	w.Mov(S32, callee, abi.InMetadata(RAX, 0))
	w.Test(S32, callee, callee)
	w.Jcc(Zero, w.slow)
	w.Bind(done)
}

// openArguments sets the va_list. An array of jvalues reads as one whose registers are used up.
func (w *functionWriter) openArguments(shape callShape) {
	first := shape.how.methodAt() + 1
	switch shape.form {
	case variadicForm:
		w.Mov(S32, intOffset, Imm(8*first))
		w.Mov(S32, floatOffset, Imm(frameFloats))
		w.Lea(S64, stackWords, At(RSP, frameEnd))
		w.Mov(S64, saveArea, RSP)
	case vaListForm:
		w.Mov(S64, RAX, savedArgument(first))
		w.Mov(S32, intOffset, At(RAX, 0))
		w.Mov(S32, floatOffset, At(RAX, 4))
		w.Mov(S64, stackWords, At(RAX, 8))
		w.Mov(S64, saveArea, At(RAX, 16))
	case arrayForm:
		w.Mov(S32, intOffset, Imm(frameFloats))
		w.Mov(S32, floatOffset, Imm(frameInGo))
		w.Mov(S64, stackWords, savedArgument(first))
	}
}

// nextWord loads the next argument into RAX, from the registers up to end or else from the stack.
func (w *functionWriter) nextWord(offset Reg, step, end int32) {
	onStack, done := w.NewLabel(), w.NewLabel()
	w.Cmp(S32, offset, Imm(end))
	w.JccShort(AboveEqual, onStack)
	w.Mov(S64, RAX, Indexed(saveArea, offset, 1, 0))
	w.Add(S32, offset, Imm(step))
	w.JmpShort(done)
	w.Bind(onStack)
	w.Mov(S64, RAX, At(stackWords, 0))
	w.Add(S64, stackWords, Imm(8))
	w.Bind(done)
}

func (w *functionWriter) copyArguments(form argumentForm) {
	w.Add(S64, nextKind, Imm(idKinds))
	next := w.Here()
	w.Movzx(S8, RDX, At(nextKind, 0))
	w.Inc(S64, nextKind)
	done := w.NewLabel()
	w.Test(S32, RDX, RDX)
	w.Jcc(Zero, done)
	// The commonest come first.
	for _, kind := range []layout.Kind{layout.Int, layout.Ref, layout.Long, layout.Boolean, layout.Double, layout.Float, layout.Byte, layout.Char, layout.Short} {
		other := w.NewLabel()
		w.Cmp(S32, RDX, Imm(kind))
		w.JccShort(NotEqual, other)
		if kind == layout.Float || kind == layout.Double {
			w.nextWord(floatOffset, 16, frameInGo)
		} else {
			w.nextWord(intOffset, 8, frameFloats)
		}
		if kind == layout.Ref {
			w.Unwrap(RAX)
		} else if kind == layout.Float && form != arrayForm {
			w.Movd(S64, X0, RAX)
			w.Cvtsd2ss(X0, X0)
			w.Movd(S32, RAX, X0)
		}
		w.ToSlot(RAX, kind)
		w.Mov(S64, At(nextSlot, 0), RAX)
		w.Sub(S64, nextSlot, Imm(kind.Slots()*layout.SlotSize))
		w.Jmp(next)
		w.Bind(other)
	}
	w.Bind(done)
}
