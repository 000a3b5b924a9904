package thread

import (
	"iter"
	"slices"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A thread has one Java stack, for interpreted and compiled frames alike. C code and Go code run
// on other stacks, so a walk never has to step over their frames. The context records the newest
// frame, as a frame pointer and a program counter, whenever the thread leaves Java code.
//
// No frame holds a stack address, which is what lets a continuation be copied anywhere. So there is
// no chain of saved frame pointers. Caller works the distance out from the call that made the frame.
// Here main is optimized and has inlined run, which has called the interpreted sort. That has
// called C, which has called compare through JNI:
//
//	frames, oldest first    how Caller finds it from the one below
//	main  ┐ one real frame  the next scope out, in the same safepoint map
//	run   ┘                 sort's return word is in machine code, whose map gives the frame's size
//	sort                    qsort's caller word names a call instruction, which has the distance
//	qsort (native)          a CallIn record above compare's arguments has its distance and PC
//	compare                 the context's FP and PC
//
// Interpreted and baseline frames have the layout of layout/frame.go, and their reference slots
// come from a liveness analysis of the method. An optimized frame is whatever its compiler chose.
// Its safepoint map gives its references, and the methods that it stands for.

// Frame is a view of one activation on a Java stack. It has four fields and four
// words, the most that Go keeps in registers; a larger one made every walk stall.
type Frame struct {
	Body *model.Body // nil past the last frame
	FP   mem.Addr
	// Safepoint is set in optimized code. One real frame then stands for many, which
	// share its FP and have no slots of their own.
	Safepoint *framemap.Safepoint
	position
}

type position struct {
	Index int32 // of the instruction that the frame is at
	// InCall says that the frame below is this instruction's callee. Otherwise
	// the instruction is in the runtime, and has not taken effect yet.
	InCall bool
	depth  uint16 // how many scopes out from the safepoint's innermost
}

// FrameAt returns a frame that is laid out as the interpreter's.
func FrameAt(body *model.Body, fp mem.Addr, index int32) Frame {
	return Frame{Body: body, FP: fp, position: position{Index: index}}
}

// Scope returns f's scope in its safepoint map, or nil.
func (f Frame) Scope() *framemap.Scope {
	if f.Safepoint == nil {
		return nil
	}
	scope := f.Safepoint.Scope
	for range f.depth {
		scope = scope.Outer
	}
	return scope
}

// RefSlots returns the offsets of f's references in the real frame. Of an optimized frame's scopes, the innermost has them all.
func (f Frame) RefSlots() []int32 {
	switch {
	case f.Safepoint == nil:
		return f.Body.RefSlots(f.Index, f.InCall)
	case f.depth == 0:
		return f.Safepoint.Refs
	}
	return nil
}

func (t *Thread) inScope(fp mem.Addr, point *framemap.Safepoint, scope *framemap.Scope, depth uint16) Frame {
	return Frame{t.Space.BodyAt(scope.Body), fp, point, position{Index: scope.Index, depth: depth}}
}

func (t *Thread) compiledFrame(code *model.Compiled, fp, pc mem.Addr) Frame {
	if code.Frames == nil {
		return FrameAt(code.Body, fp, code.IndexAt(pc))
	}
	point := code.Frames.At(int32(pc - code.Code.Start))
	return t.inScope(fp, point, point.Scope, 0)
}

// Method returns the method that f runs.
func (f Frame) Method() *model.Method { return f.Body.Method() }

// Instr returns the instruction that f is at, as it was lowered.
func (f Frame) Instr() ir.Instr { return f.Body.Instr(f.Index) }

// BCI returns the bytecode index that f is at.
func (f Frame) BCI() int32 { return max(f.Body.BCI(f.Index), 0) }

// Slot points to one of f's slots.
func (f Frame) Slot(slot int32) *uint64 { return f.FP.Plus(slot).U64() }

// Top returns t's newest frame. Another thread must be at rest: in a handshake, or with the world stopped.
func (t *Thread) Top() Frame { return t.frameAt(mem.Addr(t.Context.FP), mem.Addr(t.Context.PC)) }

// SetTop makes f, interpreted, the newest frame.
func (t *Thread) SetTop(f Frame) {
	*f.FP.Plus(layout.FrameBody).U32() = f.Body.ID()
	t.Context.FP, t.Context.PC = uint64(f.FP), uint64(f.Body.InstrAt(f.Index))
}

// PopTo drops the frames below f, whose call has failed, and returns f as the newest.
// The collector updated the arguments only as the callee's, so they may be stale, and become null.
func (t *Thread) PopTo(f Frame) Frame {
	kept := f.Body.RefSlots(f.Index, true)
	for _, slot := range f.Body.RefSlots(f.Index, false) {
		if !slices.Contains(kept, slot) {
			*f.Slot(slot) = 0
		}
	}
	f.InCall = false
	t.SetTop(f)
	return f
}

func (t *Thread) frameAt(fp, pc mem.Addr) Frame {
	switch {
	case fp == 0:
		return Frame{}
	case t.Space.Contains(pc):
		body := t.Space.BodyAt(*fp.Plus(layout.FrameBody).U32())
		return FrameAt(body, fp, body.IndexOf(pc))
	}
	return t.compiledFrame(t.Space.Code.Find(pc), fp, pc)
}

// Caller returns the frame above f. If it is not InCall, f was called in: from
// the runtime or from C. The heap must be usable, since the caller may have to be thawed.
func (t *Thread) Caller(f Frame) Frame {
	var caller Frame
	if scope := f.Scope(); scope != nil && scope.Outer != nil {
		caller = t.inScope(f.FP, f.Safepoint, scope.Outer, f.depth+1)
	} else if returnTo := t.ReturnWord(f.FP); returnTo != 0 && returnTo != t.Space.ReturnToInterpreter {
		code := t.Space.Code.Find(returnTo)
		caller = t.compiledFrame(code, 0, returnTo)
		if code.Frames != nil {
			caller.FP = f.FP.Plus(layout.SlotSize + code.Frames.FrameSize)
		} else {
			caller.FP = f.FP.Plus(-caller.Body.Instructions()[caller.Index].B) // which resolving a call leaves alone
		}
	} else if call := *f.FP.Plus(layout.FrameCaller).U32(); call != 0 {
		pc := t.Space.At(layout.Offset(call))
		caller = t.frameAt(f.FP.Plus(-mem.At[ir.Instr](pc).B), pc)
	} else {
		return t.frameAt(readCallIn(f.FP.Plus((f.Body.ArgSlots + 1) * layout.SlotSize)))
	}
	caller.InCall = true
	return caller
}

func readCallIn(at mem.Addr) (fp, pc mem.Addr) {
	record := mem.At[layout.CallIn](at)
	if record.Distance == 0 {
		return 0, 0
	}
	return at + mem.Addr(record.Distance), mem.Addr(record.PC)
}

// Frames yields t's frames, newest first. Another thread must be at rest.
func (t *Thread) Frames() iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		for f := t.Top(); f.Body != nil && yield(f); {
			f = t.Caller(f)
		}
	}
}

// callerOnStack is Caller, but it passes over frames that are frozen, as if f had been called in.
func (t *Thread) callerOnStack(f Frame) (caller Frame, pc mem.Addr) {
	callIn := f.FP.Plus((f.Body.ArgSlots + 1) * layout.SlotSize)
	if scope := f.Scope(); t.IsAtBarrier(f.FP) && (scope == nil || scope.Outer == nil) {
		callIn = t.Base(t.mountAbove(f.FP))
	} else if caller = t.Caller(f); caller.InCall {
		return caller, mem.Addr(*f.Slot(layout.FrameReturn))
	}
	fp, pc := readCallIn(callIn)
	return t.frameAt(fp, pc), pc
}

// FramesOnStack is Frames without those that are frozen. It does not touch the heap.
func (t *Thread) FramesOnStack(yield func(Frame) bool) {
	for f := t.Top(); f.Body != nil && yield(f); {
		f, _ = t.callerOnStack(f)
	}
}

// ProgramCounters yields every address at which one of the frames on t's stack may go on, and some
// that are no code. The world must be stopped, or t in a handshake.
func (t *Thread) ProgramCounters(yield func(mem.Addr) bool) {
	for f, pc := t.Top(), mem.Addr(t.Context.PC); f.Body != nil && yield(pc); {
		f, pc = t.callerOnStack(f)
	}
}

// PushCallIn starts a new run of frames. It returns the frame pointer for a callee
// with that many argument slots, or false if there is no room for them.
func (t *Thread) PushCallIn(argSlots int32) (fp mem.Addr, ok bool) {
	at, record := mem.Addr(t.Context.StackEnd)-layout.CallInSize, layout.CallIn{}
	if top := t.Top(); top.Body != nil {
		used := top.Body.FrameSize
		if top.Safepoint != nil {
			used = t.Space.Code.Find(mem.Addr(t.Context.PC)).Frames.FrameSize
			if !top.Safepoint.Action.IsCall() {
				used += framemap.SaveArea
			}
		} else if top.Index == 0 {
			used = layout.FrameHeader // the rest may not fit
		}
		at = top.FP.Plus(-used - layout.CallInSize)
		record = layout.CallIn{Distance: uint64(top.FP - at), PC: t.Context.PC}
	}
	fp = at.Plus(-(argSlots + 1) * layout.SlotSize)
	if fp < t.limit-reservedZone {
		return 0, false
	}
	*mem.At[layout.CallIn](at) = record
	*fp.Plus(layout.FrameReturn).U64(), *fp.Plus(layout.FrameCaller).U64() = 0, 0
	return fp, true
}

// HasRoomBelow reports whether frames of that size, which have had room before, fit below fp.
func (t *Thread) HasRoomBelow(fp mem.Addr, size int32) bool {
	return fp >= t.limit-reservedZone+mem.Addr(size)
}

// StackLimit is the lowest address that an ordinary frame may reach.
func (t *Thread) StackLimit() mem.Addr { return t.limit }

// Fits reports whether the stack has room for the top frame. Methods that must
// not overflow halfway, such as those that take a lock, may go a little deeper.
func (t *Thread) Fits(top Frame) bool {
	bottom := top.FP.Plus(-top.Body.FrameSize)
	if bottom >= t.limit || bottom < t.limit-reservedZone {
		return bottom >= t.limit
	}
	// A method that began further up has already had as much stack as the zone would give it.
	for f := top; f.Body != nil && f.FP < t.limit+reservedZone; f = t.Caller(f) {
		if f.Method().Has(model.ReservedStack) {
			return true
		}
	}
	return false
}
