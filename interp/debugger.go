package interp

import (
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// A debugger gets control in two ways, and compiled code knows of neither.
//
// A trap, for a breakpoint or a field watch, replaces one instruction for the interpreter. A body
// that has any is neither compiled nor inlined, and the rest of the program stays as it is.
//
// A watched thread (see thread.Attention) enters no compiled code. Its top frame moves to the
// interpreter at the safepoint where the watching starts, and each caller moves as it is
// returned to. The code itself stays valid for other threads.

// Debugger receives events from threads. Each method that takes a thread runs on that thread, is
// a safepoint and may run Java code. A frame that is passed is the top one, and is interpreted.
type Debugger interface {
	// Traps returns the indexes of the instructions that need a trap. It is no safepoint.
	Traps(body *model.Body) []int32
	// Stepping and Trapped come before an instruction, and Accessing between resolving a field and using it.
	Stepping(t *thread.Thread, f thread.Frame)
	Trapped(t *thread.Thread, f thread.Frame)
	Accessing(t *thread.Thread, field *model.Field, object model.Ref, written *model.Value)
	// Entered and Leaving come only to a watched thread. If thrown, there is no result.
	Entered(t *thread.Thread, f thread.Frame)
	Leaving(t *thread.Thread, f thread.Frame, result model.Value, thrown bool)
	// Throwing reports whether each frame that the exception passes must first be deoptimized.
	Throwing(t *thread.Thread, exception model.Handle) (deoptimize bool)
	Caught(t *thread.Thread, f thread.Frame, exception model.Handle)
	// Deoptimized says that the top frames were optimized until now. It is no safepoint.
	Deoptimized(t *thread.Thread)
	// Switched says that a virtual thread's frames have come onto t's stack, or have left it.
	Switched(t *thread.Thread)
	// Ending comes before a virtual thread's frames leave for the last time.
	Ending(t *thread.Thread)
	// Notify passes on what VirtualThread tells JVMTI. Compiled code calls it only if it does not use the intrinsics for that.
	Notify(t *thread.Thread, n Notification)
	// NextOrder returns what is to be done with the top frame in place of its instruction. It is no safepoint.
	NextOrder(t *thread.Thread, f thread.Frame, unwinding bool) (Order, classloader.Argument)
}

// Notification is a point in the life of a virtual thread.
type Notification uint8

// The notifications. A thread starts with MountBegins and Started, and ends with Ended and UnmountEnds.
const (
	MountBegins Notification = iota
	MountEnds
	Started
	UnmountBegins
	UnmountEnds
	Ended
	SuspendDisabled
	SuspendEnabled
)

// Order is a debugger's request to change a thread's control flow.
type Order uint8

// The orders.
const (
	Proceed     Order = iota
	PopFrame          // make the caller call again
	ReturnEarly       // with the argument
	ThrowObject       // the argument
)

// SetTraps gives a body the traps that the debugger wants, and reports whether it has any.
// The world must be stopped, and any compiled code of such a body must then be invalidated.
func (e *Engine) SetTraps(body *model.Body) bool {
	traps := e.Debugger.Traps(body)
	had := body.Trapped.Swap(len(traps) > 0)
	for i := int32(0); had && i < body.Len(); i++ {
		if in := instrAt(body.InstrAt(i)); in.Op == ir.Trap {
			*in = body.Unresolved(i)
		}
	}
	for _, index := range traps {
		instrAt(body.InstrAt(index)).Op = ir.Trap
	}
	if had && len(traps) == 0 && e.Compiler != nil {
		e.CountAgain(body)
	}
	return len(traps) > 0
}

func (a *activation) watched() bool { return a.t.Attention() != thread.Unwatched }

func isReturn(op ir.Op) bool { return op >= ir.Return && op <= ir.ReturnVoid }

// runDebugged runs a thread that is watched or is at a trap: one instruction, or as far as the next that matters.
func (a *activation) runDebugged() {
	t, known := a.t, &a.Space.Known
	defer t.CloseScope(t.OpenScope())
	f := t.Top()
	if !t.ResumesAtMonitor() && a.reportEvents(f) {
		return
	}
	in, prologue := instrAt(f.Body.InstrAt(f.Index)), f.Body.Program().Prologue()
	switch {
	case in.Op == ir.Trap:
		in = new(f.Body.Unresolved(f.Index))
	case t.Attention() == thread.WatchFrames && f.Index >= prologue && !isReturn(in.Op):
		a.serve(interpret[watching](t.Context, known, nil))
		return
	}
	hidden := a.hideLinking(f)
	a.serve(interpret[stepping](t.Context, known, in))
	t.StepsHidden = hidden
	if f.Index == prologue-1 && a.next == interpreter && a.watched() {
		if now := t.Top(); now.FP == f.FP && now.Body == f.Body && now.Index == prologue {
			a.Debugger.Entered(t, now)
		}
	}
}

// hideLinking keeps a debugger from stepping into the Java code that resolves a field or a call.
// It returns what to restore.
func (a *activation) hideLinking(f thread.Frame) (before bool) {
	op, before := f.Instr().Op, a.t.StepsHidden
	links := op >= ir.GetField && op <= ir.PutStatic || op == ir.LoadAppendix || op >= ir.InvokeStatic && op <= ir.InvokeInterface
	a.t.StepsHidden = before || links && a.t.Attention() == thread.WatchSteps
	return before
}

// reportEvents tells the debugger what f is about to do. It reports whether something else has been done instead.
func (a *activation) reportEvents(f thread.Frame) (diverted bool) {
	t, in := a.t, new(f.Instr())
	if a.applyOrder(f, false) {
		return true
	}
	if t.Attention() == thread.WatchSteps && !t.StepsHidden && f.Body.Bytecode().Bytecode != nil && f.Body.Program().StartsBytecode(f.Index) {
		a.Debugger.Stepping(t, f)
		if a.applyOrder(f, false) {
			return true
		}
	}
	if instrAt(f.Body.InstrAt(f.Index)).Op == ir.Trap {
		a.Debugger.Trapped(t, f)
		if a.applyOrder(f, false) {
			return true
		}
		if in.Op >= ir.GetField && in.Op <= ir.PutStatic && a.reportFieldAccess(f, in) {
			return true
		}
	}
	if isReturn(in.Op) && a.watched() {
		var result model.Value
		if in.Op != ir.ReturnVoid {
			result = model.FromSlot(a.Space.Base, *f.Slot(in.A), in.Kind())
		}
		a.Debugger.Leaving(t, f, result, false)
		return a.applyOrder(f, false)
	}
	return false
}

func (a *activation) reportFieldAccess(f thread.Frame, in *ir.Instr) (diverted bool) {
	hidden := a.hideLinking(f)
	site, err := a.resolve(f, in)
	a.t.StepsHidden = hidden
	if err != nil {
		a.unwind(err)
		return true
	}
	var object model.Ref
	if !site.Field.IsStatic() {
		if object = a.ref(f, in.B); object == model.Null {
			return false
		}
	}
	var written *model.Value
	if !in.Op.Defines() {
		written = new(model.FromSlot(a.Space.Base, *f.Slot(in.A), in.Kind()))
	}
	a.Debugger.Accessing(a.t, site.Field, object, written)
	return a.applyOrder(f, false)
}

// applyOrder carries out the debugger's next order for the top frame, and reports whether there was one.
func (a *activation) applyOrder(f thread.Frame, unwinding bool) bool {
	if !a.watched() {
		return false
	}
	order, argument := a.Debugger.NextOrder(a.t, f, unwinding)
	if order == Proceed {
		return false
	}
	a.t.ForgetScopedValues()
	switch order {
	case PopFrame:
		a.popFrame(f)
	case ReturnEarly:
		if !unwinding && !isReturn(f.Instr().Op) { // otherwise the exit has been reported, or is no normal one
			a.Debugger.Leaving(a.t, f, argument.Value(), false)
		}
		a.releaseLocks(f)
		a.leave(f.FP, argument.Value().Slot(f.Method().Result()))
	case ThrowObject:
		a.unwind(a.t.Throw(argument.Value().Ref()))
	}
	return true
}

// popFrame leaves f's caller about to make its call again, with the arguments as f has them now.
func (a *activation) popFrame(f thread.Frame) {
	a.releaseLocks(f)
	p, arguments := f.Body.Program(), map[int32]func() uint64{}
	p.Arguments(&ir.Instr{Op: ir.CallNative}, f.Body.Descriptors(), func(slot int32, kind layout.Kind) {
		bits := *f.Slot(slot)
		if f.Index != 0 && p.Variables[f.Index][p.LocalAt(slot)] != ir.StackKind(kind) {
			bits = 0 // the method has used the slot for something else
		}
		arguments[slot] = func() uint64 { return bits }
		if kind == layout.Ref {
			object := a.t.Hold(a.t.Widen(layout.NarrowRef(bits)))
			arguments[slot] = func() uint64 { return uint64(object.Get().Narrow()) }
		}
	})
	caller, err := a.popTo(a.t.Caller(f))
	a.next = interpreter
	if err != nil {
		a.unwind(err)
		return
	}
	for slot, bits := range arguments {
		*caller.Slot(caller.Instr().B + slot) = bits()
	}
	caller.Index, _ = caller.Body.Program().Restart(caller.Index)
	a.t.SetTop(caller)
}

// reportExceptionExit tells the debugger that an exception is leaving f, and reports whether it has ordered otherwise.
func (a *activation) reportExceptionExit(f *thread.Frame, exception model.Handle) (diverted bool) {
	if f.InCall || f.Safepoint != nil {
		a.popForHandler(f, exception)
	}
	if a.watched() && f.Index != 0 {
		a.Debugger.Leaving(a.t, *f, 0, true)
	}
	return a.applyOrder(*f, true)
}

// Catcher returns the handler that will catch an exception thrown at t's top frame. The body is nil if there is none.
// It is no safepoint: a catch type that is not resolved is matched by name, as the stack may have no room to load it.
func (e *Engine) Catcher(t *thread.Thread, exception model.Ref) (_ *model.Body, bci int32) {
	catches := func(pool *model.Pool, index uint16) bool {
		if caught, _ := pool.Get(index); caught.Class != nil {
			return caught.Class.IsInstance(exception)
		}
		class := e.Space.ClassOf(exception)
		for class != nil && class.Name() != pool.File.ClassName(index) {
			class = class.Super()
		}
		return class != nil
	}
	for f := range t.Frames() {
		b := f.Body
		for _, h := range b.Handlers() {
			if h.Covers(b.BCI(f.Index)) && b.BCI(h.Target) != ir.NoBCI && (h.CatchType == 0 || catches(b.Pool(), h.CatchType)) {
				return b, b.BCI(h.Target)
			}
		}
	}
	return nil, 0
}

// ReadSlot returns what a frame of any tier has in a slot, which must be live. It is
// zero if optimized code has eliminated the value.
func (e *Engine) ReadSlot(f thread.Frame, slot int32, kind layout.Kind) model.Value {
	if f.Safepoint == nil {
		return model.FromSlot(e.Space.Base, *f.Slot(slot), kind)
	}
	for _, v := range f.Scope().Values {
		if v.At == slot {
			return (&activation{Engine: e}).read(f.FP, v.Source)
		}
	}
	return 0
}
