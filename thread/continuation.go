package thread

import (
	"errors"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Mount is a continuation while it runs: the frame pointer of the call of Continuation.enterSpecial
// that has mounted it, or 0 for none. freeze.go explains how its frames come and go.
type Mount mem.Addr

// Mount returns the innermost continuation that is running.
func (t *Thread) Mount() Mount { return Mount(t.Context.Mount) }

func (m Mount) at(slot int32) mem.Addr { return mem.Addr(m).Plus(slot) }
func (m Mount) outer() Mount           { return Mount(*m.at(layout.MountOuter).U64()) }

// IsVirtual reports whether m is a virtual thread's.
func (m Mount) IsVirtual() bool { return m != 0 && *m.at(layout.MountVirtual).U8() != 0 }

// Pins counts the calls of Continuation.pin that are still in force.
func (m Mount) Pins() *int32 { return mem.At[int32](m.at(layout.MountPins)) }

// Enter says that the frames below m's base are its own, from now until Leave. Before and after, they are a debugger's.
func (m Mount) Enter() { *m.at(layout.MountEntered).U8() = 1 }

// Leave undoes Enter.
func (m Mount) Leave() { *m.at(layout.MountEntered).U8() = 0 }

// IsEntered reports whether Enter is in force.
func (m Mount) IsEntered() bool { return m != 0 && *m.at(layout.MountEntered).U8() != 0 }

// Continuation returns m's.
func (t *Thread) Continuation(m Mount) model.Ref {
	return t.Widen(*model.NarrowAt(m.at(layout.MountContinuation)))
}

// Base is the end of m's frames.
func (t *Thread) Base(m Mount) mem.Addr { return m.at(-t.Space.FrameShapes.Table().BaseDistance) }

// Entry returns the frame that has mounted m.
func (t *Thread) Entry(m Mount) Frame { return t.frameAt(readCallIn(t.Base(m))) }

// PushMount makes the top frame, which is of enterSpecial, the innermost mount. A call-in must have been pushed for it.
func (t *Thread) PushMount() Mount {
	m := Mount(t.Context.FP)
	*m.at(layout.MountOuter).U64(), t.Context.Mount = t.Context.Mount, uint64(m)
	return m
}

// PopMount undoes PushMount.
func (t *Thread) PopMount() { t.Context.Mount = uint64(t.Mount().outer()) }

// mountAbove returns the continuation that the frame at fp belongs to.
func (t *Thread) mountAbove(fp mem.Addr) Mount {
	m := t.Mount()
	for mem.Addr(m) <= fp {
		m = m.outer()
	}
	return m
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

// These ask the interpreter to switch, at the top instruction.
var (
	ErrSuspend = errors.New("BUG: a continuation's suspension was taken for an error")
	ErrMount   = errors.New("BUG: a continuation's mounting was taken for an error")
)

// Pinning says whether t's continuation can be suspended here. If it can, t.Extent says what that needs.
func (t *Thread) Pinning() Pinning {
	switch {
	case *t.Mount().Pins() > 0:
		return PinnedCritical
	case !t.Mount().IsEntered() || !t.measure():
		return PinnedNative
	}
	return NotPinned
}

// virtualMount returns the continuation of the virtual thread that t carries, or 0.
func (t *Thread) virtualMount() Mount {
	m := t.Mount()
	for m != 0 && !m.IsVirtual() {
		m = m.outer()
	}
	return m
}

// CarriesVirtual reports whether the newest frames on t's stack are a virtual thread's.
func (t *Thread) CarriesVirtual() bool { return t.virtualMount() != 0 }

// TopOf returns the newest frame of t's current Java thread, or else of its carrier.
func (t *Thread) TopOf(current bool) Frame {
	if m := t.virtualMount(); m != 0 && !current {
		return t.Entry(m)
	}
	return t.Top()
}

// IsCarriers reports whether f lies above the frames of a virtual thread that t carries.
func (t *Thread) IsCarriers(f Frame) bool {
	m := t.virtualMount()
	return m != 0 && f.FP >= mem.Addr(m)
}
