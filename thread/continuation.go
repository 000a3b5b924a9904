package thread

import (
	"errors"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A continuation runs as a call-in. Its frames hold no stack addresses, so it is
// suspended by copying them to the heap, and resumed by copying them back under
// a new call-in, on any thread. The instruction that was on top then runs again.

// Mount is a continuation while it runs.
type Mount struct {
	Outer        *Mount
	Continuation model.Handle
	Entry        Frame // the native frame that called it in
	CallIns      int   // the thread's count, at the continuation's own level
	Virtual      bool  // it is a virtual thread's
	Pins         int   // Continuation.pin calls still in force
}

// Pinning is why a continuation cannot be suspended, as Continuation numbers it.
type Pinning int32

// The reasons.
const (
	NotPinned       Pinning = 0
	PinnedCritical  Pinning = 2
	PinnedNative    Pinning = 3
	PinnedException Pinning = 5
)

// Suspender sets room aside for the frames of a thread's continuation.
type Suspender interface {
	// PrepareSuspend is a safepoint. If it succeeds, suspending cannot fail. A timed wait
	// also needs room for its timer. An error is a lack of heap, and comes with PinnedException.
	PrepareSuspend(t *Thread, timed bool) (Pinning, error)
}

// ErrSuspend asks the interpreter to suspend the continuation, at the top instruction.
var ErrSuspend = errors.New("BUG: a continuation's suspension was taken for an error")

// Pinning says whether t's continuation can be suspended here.
func (t *Thread) Pinning() Pinning {
	switch {
	case t.Mount.Pins > 0:
		return PinnedCritical
	case t.Mount.CallIns != t.CallIns:
		return PinnedNative
	}
	return NotPinned
}

// Extent is where the frames of a continuation lie on a stack.
type Extent struct {
	Low, High mem.Addr
	// Refs holds the offsets from Low of the slots that hold references.
	Refs []uint32
	// Classes holds those whose code the frames run, if they could be unloaded.
	Classes []*model.Class
}

// Words is the size of the frames.
func (e *Extent) Words() int { return int(e.High-e.Low) / layout.SlotSize }

// MeasureContinuation finds the frames of t's continuation, and keeps them in t.Extent.
// It reports false if a call-in lies among them.
func (t *Thread) MeasureContinuation() bool {
	e, f := &t.Extent, t.Top()
	e.Low, e.Refs, e.Classes = f.FP.Plus(-f.Body.FrameSize), e.Refs[:0], e.Classes[:0]
	for {
		for _, slot := range f.RefSlots() {
			e.Refs = append(e.Refs, uint32(f.FP.Plus(slot)-e.Low))
		}
		if c := f.Method().Class(); c.LoaderData().Unloadable() {
			e.Classes = append(e.Classes, c)
		}
		if !f.Body.Suspended.Load() {
			f.Body.Suspended.Store(true)
		}
		caller := t.Caller(f)
		if !caller.InCall {
			e.High = f.FP.Plus((f.Body.ArgSlots + 1) * layout.SlotSize)
			return caller.FP == t.Mount.Entry.FP
		}
		f = caller
	}
}

// PushContinuation starts a call-in with room for words of frames, and returns the
// lowest of them. It reports false if the stack is too small.
func (t *Thread) PushContinuation(words int) (low mem.Addr, ok bool) {
	fp, ok := t.PushCallIn(0)
	low = fp + layout.SlotSize - mem.Addr(words)*layout.SlotSize
	return low, ok && low >= t.limit-reservedZone && low <= fp
}

// virtualMount returns the continuation of the virtual thread that t carries, or nil.
func (t *Thread) virtualMount() *Mount {
	m := t.Mount
	for m != nil && !m.Virtual {
		m = m.Outer
	}
	return m
}

// CarriesVirtual reports whether the newest frames on t's stack are a virtual thread's.
func (t *Thread) CarriesVirtual() bool { return t.virtualMount() != nil }

// TopOf returns the newest frame of t's current Java thread, or else of its carrier.
func (t *Thread) TopOf(current bool) Frame {
	if m := t.virtualMount(); m != nil && !current {
		return m.Entry
	}
	return t.Top()
}

// IsCarriers reports whether f lies above the frames of a virtual thread that t carries.
func (t *Thread) IsCarriers(f Frame) bool {
	m := t.virtualMount()
	return m != nil && f.FP >= m.Entry.FP
}

// FramesFrom returns the frames of a stack that is not t's, from the one at fp and pc.
func (t *Thread) FramesFrom(fp, pc mem.Addr) (frames []Frame) {
	for f := t.frameAt(fp, pc); f.Body != nil; f = t.Caller(f) {
		frames = append(frames, f)
	}
	return frames
}

// VisitReturns shows visit the return addresses in the frames of a suspended continuation, from the
// one at fp and pc. It stops at the oldest, and does not read the call-in that was above it.
func VisitReturns(space *model.Space, fp, pc mem.Addr, visit func(pc mem.Addr)) {
	walker := Thread{Space: space}
	for f := walker.frameAt(fp, pc); ; f = walker.Caller(f) {
		if returnTo := mem.Addr(*f.Slot(layout.FrameReturn)); returnTo != 0 && returnTo != space.ReturnToInterpreter {
			visit(returnTo)
		} else if *f.FP.Plus(layout.FrameCaller).U32() == 0 {
			return
		}
	}
}
