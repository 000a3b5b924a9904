// Package javastack finds the Java frames of a thread that a signal has interrupted.
//
// The VM's own walker needs a thread to be at a safepoint, where its newest frame is in its context. A signal
// finds it anywhere: in a prologue, in a stub, or in the interpreter with its position held in registers.
// So the walker tries each possible location of the newest frame in turn (top_amd64.go). It accepts
// the first from which the ordinary walk reaches the bottom of the stack with every link valid.
//
// Frames hold no stack addresses, so a copy of the stack serves as well as the stack.
package javastack

import (
	"runtime/debug"
	"slices"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/signals"
	"github.com/troupe-vm/troupe/thread"
)

// Interruption is a thread as a signal found it.
type Interruption struct {
	Registers *signals.Registers
	Context   *layout.Context
	// Stack is the part of the Java stack that can be read, and At where its first byte is now.
	Stack mem.Region
	At    mem.Addr
}

// Tier is what runs a frame.
type Tier string

// The tiers.
const (
	Interpreted Tier = "interpreted"
	Baseline    Tier = "baseline"
	Optimized   Tier = "optimized"
)

// Frame is an activation of a method.
type Frame struct {
	Body  *model.Body
	Index int32    // of its instruction, or framemap.NoIndex
	PC    mem.Addr // 0 if it is interpreted
	Tier  Tier
	// Inlined says that it shares the real frame of the next.
	Inlined bool
}

// Line returns f's source line, or a number below 1.
func (f *Frame) Line() int32 {
	if f.Index == framemap.NoIndex {
		return model.UnknownLine
	}
	return f.Body.Line(max(f.Body.BCI(f.Index), 0))
}

// Outcome says how much of a stack has been found.
type Outcome uint8

// The outcomes.
const (
	Lost      Outcome = iota // none of it
	Truncated                // its newest frames
	Whole
)

// Walker walks one stack at a time, and reuses its buffer.
type Walker struct {
	*Interruption
	view    thread.Thread // stands in for the thread, which may have ended
	context layout.Context
	frames  []Frame
	outcome Outcome
}

// NewWalker returns a walker for the threads of one VM.
func NewWalker(space *model.Space) *Walker {
	w := new(Walker)
	w.view.Space, w.view.Context = space, &w.context
	return w
}

// Walk returns the frames, newest first, which are good until the next call. It neither faults
// nor panics, whatever the stack holds.
func (w *Walker) Walk(in *Interruption) ([]Frame, Outcome) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	w.Interruption, w.frames, w.outcome = in, w.frames[:0], Lost
	w.try(w.findTop)
	return w.frames, w.outcome
}

// try reports whether a guess has given a valid stack, and otherwise drops its frames. The VM's
// walker trusts what it reads, so a wrong guess often ends in a panic.
func (w *Walker) try(guess func() bool) (ok bool) {
	found := len(w.frames)
	defer func() {
		_ = recover()
		if !ok {
			w.frames = w.frames[:found]
		}
	}()
	return guess()
}

// moved returns where an address of the stack can be read.
func (w *Walker) moved(a uint64) mem.Addr { return mem.Addr(a) - w.Stack.Start + w.At }

func (w *Walker) readable(a mem.Addr) bool {
	return mem.Region{Start: w.At, Size: w.Stack.Size}.Contains(a)
}

// stopsAt reports whether the runtime can find a frame at pc: after a call, or else at any point.
func (w *Walker) stopsAt(pc mem.Addr, inCall bool) bool {
	code := w.view.Space.Code.Find(pc)
	if code == nil {
		return false
	}
	offset := int32(pc - code.Code.Start)
	if code.Frames == nil {
		return slices.ContainsFunc(code.Returns, func(p model.PCEntry) bool { return p.Offset == offset })
	}
	action, found := code.Frames.ActionAt(offset)
	return found && (!inCall || action.IsCall())
}

// from adds f, which is at pc, and its callers.
func (w *Walker) from(f thread.Frame, pc mem.Addr) bool {
	return w.add(&f, pc) && w.above(f)
}

// add adds one real frame, and leaves f as the outermost that it stands for.
func (w *Walker) add(f *thread.Frame, pc mem.Addr) bool {
	for ; f.Body != nil && uint32(f.Index) < uint32(f.Body.Len()); *f = w.view.Caller(*f) {
		frame := Frame{Body: f.Body, Index: f.Index, PC: pc, Tier: Baseline}
		if f.Safepoint != nil {
			frame.Tier, frame.Inlined = Optimized, f.Scope().Outer != nil
		} else if pc == 0 || w.view.Space.Contains(pc) {
			frame.Tier, frame.PC = Interpreted, 0
		}
		w.frames = append(w.frames, frame)
		if !frame.Inlined {
			return true
		}
	}
	return false
}

// above adds the callers of f, which needs a body only if it was called in.
func (w *Walker) above(f thread.Frame) bool {
	// bottomRoom allows for whatever lies above the first call-in.
	const bottomRoom = 256
	end := w.moved(w.Context.StackEnd)
	for first := true; ; first = false {
		callIn := f.FP + layout.SlotSize
		if f.Body != nil {
			callIn = callIn.Plus(f.Body.ArgSlots * layout.SlotSize)
		}
		if !w.readable(f.FP-layout.FrameHeader) || !w.readable(callIn+layout.CallInSize-1) {
			return !first && f.FP < end && w.Stack.End() < mem.Addr(w.Context.StackEnd) && w.conclude(Truncated)
		}
		pc := mem.Addr(*f.Slot(layout.FrameReturn))
		if pc == w.view.Space.ReturnToInterpreter {
			pc = 0
		}
		if w.view.IsAtBarrier(f.FP) {
			return w.conclude(Truncated) // its callers are in the heap
		}
		if pc != 0 && !w.stopsAt(pc, true) {
			return false
		}
		caller := w.view.Caller(f)
		if caller.Body == nil {
			return end-callIn < bottomRoom && w.conclude(Whole)
		}
		if !caller.InCall {
			pc = mem.Addr(mem.At[layout.CallIn](callIn).PC)
		}
		if caller.FP <= f.FP || caller.InCall && pc == 0 && !caller.Instr().Op.Calls() || !w.add(&caller, pc) {
			return false
		}
		f = caller
	}
}

func (w *Walker) conclude(outcome Outcome) bool {
	w.outcome = outcome
	return true
}
