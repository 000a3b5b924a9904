package driver

import (
	"maps"
	"slices"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/platform/elf"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// The registers that last across calls.
const (
	self      = RBX // the worker
	shared    = R12 // the board
	startedAt = R13 // when the call's latency began
	env       = R14 // the JNIEnv; 0 on a thread that is not attached
	tally     = R15 // of the phase that the call began in
	remaining = RBP // counts a loop down
)

var (
	calleeSaved  = [...]Reg{RBP, RBX, R12, R13, R14, R15}
	intArguments = [...]Reg{RDI, RSI, RDX, RCX, R8, R9}
)

// A function's frame has room for the stack arguments of any callback, and then its scratch words.
const (
	scratchAt = 8 * (MaxParameters + 2)
	frameSize = scratchAt + 3*8
)

func scratch(i int32) Mem { return At(RSP, scratchAt+8*i) }

type writer struct {
	Assembler
	*Spec
	data    Label
	clock   Label // a function that returns the time
	imports map[string]Label
	exports []elf.Export
}

// Generate returns the shared library for a run.
func Generate(spec *Spec) []byte {
	w := &writer{Spec: spec, imports: map[string]Label{}}
	w.data = w.NewLabel()
	w.clock = w.readClock()
	w.natives(w.threadMain(w.callLoop()))

	w.Align(mem.PageSize)
	dataAt := w.Len()
	library := elf.Library{
		Needed:  []string{"libc.so.6", "libpthread.so.0"}, // the second is a library of its own before glibc 2.34
		Zeroed:  int(globalWorkers) + spec.Threads*int(workerSize),
		Exports: w.exports,
	}
	for _, name := range slices.Sorted(maps.Keys(w.imports)) {
		library.Imports = append(library.Imports, elf.Import{Name: name, Offset: w.Len()})
		w.Bind(w.imports[name])
		w.Word64(0)
	}
	w.Align(64)
	w.Bind(w.data)
	contents := w.Finish()
	library.Code, library.Data = contents[:dataAt], contents[dataAt:]
	return library.Bytes()
}

func (w *writer) global(offset int32) Mem { return AtLabel(w.data).Plus(offset) }

// function writes a C function. Its body may use every register, and leaves any result in RAX.
func (w *writer) function(body func()) Label {
	w.Align(16)
	start := w.Here()
	for _, r := range calleeSaved {
		w.Push(r)
	}
	w.Sub(S64, RSP, Imm(frameSize))
	body()
	w.Add(S64, RSP, Imm(frameSize))
	for _, r := range slices.Backward(calleeSaved[:]) {
		w.Pop(r)
	}
	w.Ret()
	return start
}

// when writes code that runs only if the flags meet cond.
func (w *writer) when(cond Cond, body func()) {
	skip := w.NewLabel()
	w.Jcc(cond.Not(), skip)
	body()
	w.Bind(skip)
}

// addressOf passes the address of a memory operand, where a plain Mem passes its contents.
type addressOf struct{ Mem }

// pass loads a C function's arguments, in order.
func (w *writer) pass(args ...Operand) {
	for i, arg := range args {
		if place, ok := arg.(addressOf); ok {
			w.Lea(S64, intArguments[i], place.Mem)
		} else {
			w.Mov(S64, intArguments[i], arg)
		}
	}
}

// libc calls a function of the C library.
func (w *writer) libc(name string, args ...Operand) {
	if w.imports[name] == 0 {
		w.imports[name] = w.NewLabel()
	}
	w.pass(args...)
	w.Xor(S32, RAX, RAX) // no vector registers, in case it is variadic
	w.Call(AtLabel(w.imports[name]))
}

// jni calls a function in the table of a JNIEnv or a JavaVM, which is the first argument.
func (w *writer) jni(slot int32, args ...Operand) {
	w.pass(args...)
	w.Mov(S64, RAX, At(RDI, 0))
	w.Call(At(RAX, 8*slot))
}

// Slots of the JavaVM table.
const (
	detachCurrentThread         = 5
	attachCurrentThreadAsDaemon = 7
)

// Slots of the JNIEnv table.
const (
	fromReflectedMethod    = 7
	exceptionDescribe      = 16
	exceptionClear         = 17
	newGlobalRef           = 21
	deleteLocalRef         = 23
	isSameObject           = 24
	callObjectMethod       = 36  // the A form; each type of result is three slots after the last
	callStaticObjectMethod = 116 // likewise
	newStringUTF           = 167
	newByteArray           = 176
	setByteArrayRegion     = 208
	getJavaVM              = 219
	exceptionCheck         = 228
	getDirectBufferAddress = 230
)

// callMethod returns the slot of the Call<Type>MethodA or CallStatic<Type>MethodA for a result.
func callMethod(virtual bool, results []Kind) int32 {
	order := []Kind{Pointer, Boolean, Byte, Char, Short, Int, Long, Float, Double}
	position := len(order) // void
	if len(results) > 0 {
		position = slices.Index(order, results[0])
	}
	if virtual {
		return callObjectMethod + 3*int32(position)
	}
	return callStaticObjectMethod + 3*int32(position)
}
