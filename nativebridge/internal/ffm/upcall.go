package ffm

import (
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// An upcall is a call from C to a Java method handle, through a C function pointer.
//
// The pointer is the address of a stub: 16 bytes of code that load the address of an upcallStub
// record and jump to the routine of its signature (upcall_amd64.go). The routine saves C's argument
// registers in an upcallFrame, so that every argument, in a register or on the stack, is at some offset
// from that frame. The signature's upcallMoves lists those offsets, for the paths that go through Go.
//
// Take a callback
//
//	double scale(int count, double factor, void *data);
//
// The JDK's linker classifies the arguments, and hands the VM a method handle of type
// (int, double, long)double with the registers RDI, XMM0 and RSI. From those come the moves,
// and from the moves the Java arguments, first at the highest address:
//
//	C's register  saved in         Java slots
//	                               1  the method handle, from upcallStub.target
//	RDI           frame.ints[0]    1  count, with its upper half cleared
//	XMM0          frame.floats[0]  2  factor
//	RSI           frame.ints[1]    2  data
//
// When C calls the stub, the routine
//
//  1. builds the frame, and sets the floating-point mode that Java needs;
//  2. finds the thread's context through a pthread key;
//  3. takes VM access, after which the method handle cannot move;
//  4. copies the arguments to the Java stack, below the frame that called C, if any;
//  5. calls the compiled code of the handle's LambdaForm, as invokeBasic would;
//  6. releases access, restores C's floating-point mode, and returns the result in XMM0.
//
// None of that enters Go, or writes memory that another thread uses. Each unusual case leaves
// this path at the step that finds it:
//
//   - At 2, the thread is unknown, since C started it. Linker.upcall, which is the whole call
//     written in Go, attaches it as a daemon thread until its pthread ends.
//   - At 2, the caller is a signal handler. The call is queued; see deferred.go.
//   - At 3, the world is stopping, a stack is nearly full, an exception is pending, or the stub
//     has been freed. Linker.upcall takes over, as it does for every call when there is no JIT.
//   - At 5, the target needs the interpreter, or throws. Go finishes the call in resumeService.
//     C cannot unwind, so an exception stops here; see escape.go.
//
// A handle's LambdaForm is shared by all of its shape, so nothing in it is constant. Once a stub is hot, its handle
// gets a form of its own. The optimizer then compiles the conversions of the arguments and the target as one
// method, and removes the segments, arenas and boxes that pass between them.
//
// A struct that is returned in two registers does not fit a Java result. The handle then gets
// the address of upcallFrame.results as a parameter and writes the struct there.

// upcallMoves says where a signature's arguments are in an upcallFrame. It lies in
// metadata, with one argumentMove after it for each parameter.
type upcallMoves struct {
	argumentBytes int32 // in the Java frame, with the method handle
	count         int32
	buffered      bool
}

func (s *signature) returnsNothing() bool { return s.result == layout.Void && !s.buffered }

// takesValues reports whether all arguments come in registers, and none is as wide as a pointer.
func (s *signature) takesValues() bool {
	return !slices.Contains(s.parameters, layout.Long) && !slices.ContainsFunc(s.arguments, func(at storage) bool { return at.class == stackWord })
}

// argumentMove is one parameter.
type argumentMove struct {
	from  int32 // an offset from the upcallFrame
	slots int32
}

func (m *upcallMoves) arguments() []argumentMove {
	return mem.Slice[argumentMove](mem.Of(m)+mem.Addr(mem.SizeOf[upcallMoves]()), int(m.count))
}

// fill describes a signature. The memory is zero, and has room for the argumentMoves.
func (m *upcallMoves) fill(s *signature) {
	m.argumentBytes, m.count, m.buffered = layout.SlotSize, int32(len(s.arguments)), s.buffered
	for i, from := range s.arguments {
		slots := int32(s.parameters[i].Slots())
		m.arguments()[i] = argumentMove{from.inUpcallFrame(), slots}
		m.argumentBytes += slots * layout.SlotSize
	}
}

// routineFor returns the code that the stubs of a signature share.
func (l *Linker) routineFor(s *signature) (mem.Addr, error) {
	key := fmt.Sprint(*s)
	l.mu.Lock()
	defer l.mu.Unlock()
	if routine := l.routines[key]; routine != 0 {
		return routine, nil
	}
	at, err := l.vm.Classes.Boot.Arena.Allocate(mem.SizeOf[upcallMoves]() + len(s.arguments)*mem.SizeOf[argumentMove]())
	if err != nil {
		return 0, err
	}
	moves := mem.At[upcallMoves](at)
	moves.fill(s)
	if l.routines[key], err = l.installUpcallRoutine(s, moves); err != nil {
		return 0, model.OutOfMemoryError.With("Failed to allocate upcall stub: %v", err)
	}
	return l.routines[key], nil
}

func (l *Linker) makeUpcallStub(t *thread.Thread, args thread.Args) (model.Value, error) {
	vm := l.vm
	if err := l.open(); err != nil {
		return 0, err
	}
	if err := l.preparePropagation(t); err != nil {
		return 0, err
	}
	handle, registers := args.Ref(0), args.Ref(2)
	s, err := l.readSignature(vm.Get(handle, "type").Ref(), vm.Get(registers, "argRegs").Ref(), vm.Get(registers, "retRegs").Ref(), args.Bool(3))
	if err != nil {
		return 0, err
	}
	routine, err := l.routineFor(&s)
	if err != nil {
		return 0, err
	}
	target, err := vm.Space.Globals.New(handle)
	if err != nil {
		return 0, err
	}
	stub := l.upcalls.take(routine)
	if stub == nil {
		vm.Space.Globals.Delete(target)
		return 0, model.OutOfMemoryError.With("Failed to allocate upcall stub: all %d are in use", maxUpcallStubs)
	}
	l.serveDeferred()
	stub.creator = l.threadID(t)
	stub.untilHot.Store(hotUpcalls)
	stub.customized.Store(false)
	if vm.Observer != nil {
		stub.number = vm.Observer.NewStub(vm, target.Get())
	}
	stub.target.Store(uintptr(target))
	return model.Value(l.upcalls.addressOf(stub)), nil
}

func (l *Linker) freeUpcallStub(t *thread.Thread, args thread.Args) (model.Value, error) {
	target := l.upcalls.free(mem.Addr(args.Long(0)))
	if target != 0 {
		t.Space.Globals.Delete(target)
	}
	return model.Bool(target != 0), nil
}

// upcall is the slow path of a routine, for a thread's first upcall and for any unusual state.
func (l *Linker) upcall(frame *upcallFrame) {
	l.bridge.Upcall(mem.Of(frame), func(t *thread.Thread) {
		if t.Pending() != model.Null && l.vm.Options.PropagateUpcallExceptions && t.Top().Body != nil {
			return
		}
		defer t.CloseScope(t.OpenScope())
		earlier := t.Hold(t.Catch()) // which C has left pending with JNI
		result, err := l.callTarget(t, frame)
		result = l.finishUpcall(t, frame, result, err)
		if !frame.moves().buffered {
			frame.results[0] = result
		}
		if t.Pending() == model.Null {
			_ = t.Throw(earlier.Get())
		}
	})
}

func (l *Linker) callTarget(t *thread.Thread, frame *upcallFrame) (uint64, error) {
	handle := frame.target()
	if handle == model.Null {
		address := l.upcalls.addressOf(mem.At[upcallStub](frame.stub))
		l.bridge.Misuse(t, fmt.Sprintf("native code called the upcall stub at %#x, which was freed when its arena was closed", address))
	}
	if stub := mem.At[upcallStub](frame.stub); stub.untilHot.Load() <= 0 && !stub.customized.Swap(true) {
		var err error
		if handle, err = l.customize(t, handle); err != nil {
			return 0, err
		}
	}
	return l.callHandle(t, frame, handle)
}

// customize gives a handle a LambdaForm of its own, and returns the handle. If it lacks the memory
// or the stack for that, the shared form still works.
func (l *Linker) customize(t *thread.Thread, handle model.Ref) (model.Ref, error) {
	held := t.Hold(handle)
	if _, err := l.vm.Engine.Call(t, l.vm.Classes.Boot.Find("java/lang/invoke/MethodHandle").Method("customize", "()V"), handle.Value()); err != nil {
		thrown := l.vm.Classes.Catch(t, err)
		if !t.Space.ClassOf(thrown.Get()).IsSubtypeOf(l.vm.Classes.Boot.Find("java/lang/VirtualMachineError")) {
			return model.Null, t.Throw(thrown.Get()) // a debugger has sent it
		}
	}
	return held.Get(), nil
}

func (l *Linker) callHandle(t *thread.Thread, frame *upcallFrame, handle model.Ref) (_ uint64, err error) {
	stub, known := mem.At[upcallStub](frame.stub), &t.Space.Known
	values := frame.appendArguments(append(make([]model.Value, 0, 16), handle.Value()))
	if o := l.vm.Observer; o != nil {
		o.BeginUpcall(t, stub.number)
		defer func() { o.End(t, err != nil) }()
	}
	entry := handle.Ref(known.HandleForm).Ref(known.FormEntry)
	result, err := l.vm.Engine.Call(t, t.Space.MethodAt(layout.Offset(entry.Int(layout.MemberTarget))), values...)
	return uint64(result), err
}

// appendArguments appends the Java arguments. C leaves the upper half of a narrow one undefined.
func (f *upcallFrame) appendArguments(values []model.Value) []model.Value {
	for _, move := range f.moves().arguments() {
		word := *mem.Of(f).Plus(move.from).U64()
		if move.slots == 1 {
			word = uint64(uint32(word))
		}
		values = append(values, model.Value(word))
	}
	return values
}

// finishUpcall returns what C gets of a call's outcome.
func (l *Linker) finishUpcall(t *thread.Thread, frame *upcallFrame, result uint64, err error) uint64 {
	if err == nil {
		return result
	}
	clear(frame.results[:])
	defer t.CloseScope(t.OpenScope())
	l.escaped(t, l.vm.Classes.Catch(t, err), frame.creator)
	return 0
}
