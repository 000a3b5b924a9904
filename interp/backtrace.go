package interp

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// A backtrace is a long[]. Each entry has a body's ID in its high half, and a
// bytecode index in its low 16 bits.
const belowHidden = 1 << 16 // the frame called one that is left out

// TraceEntry is one frame of a backtrace.
type TraceEntry struct {
	Body        *model.Body
	BCI         int32
	BelowHidden bool
}

// Entry decodes an element of a backtrace.
func (e *Engine) Entry(entry int64) TraceEntry {
	return TraceEntry{e.Space.Bodies.Get(uint32(entry >> 32)), int32(uint16(entry)), entry&belowHidden != 0}
}

// Backtrace appends to trace at most limit frames of a Java thread that t runs: its
// current one, or else its carrier. If the trace is for an exception, it leaves out
// the frames that are making that exception.
func (e *Engine) Backtrace(trace []int64, t *thread.Thread, current bool, exception *model.Class, limit int) []int64 {
	var flags int64
	making := exception != nil
	for f := t.TopOf(current); f.Body != nil && !(current && t.IsCarriers(f)); f = t.Caller(f) {
		m := f.Method()
		making = making && (m.Name == "fillInStackTrace" || m.IsConstructor()) && exception.IsSubtypeOf(m.Class)
		switch {
		case len(trace) == limit:
			return trace
		case making:
		case m.Has(model.Hidden) && (!e.Options.ShowHiddenFrames || m.Linker != 0):
			flags = belowHidden
		default:
			trace, flags = append(trace, int64(f.Body.ID)<<32|flags|int64(f.BCI())), 0
		}
	}
	return trace
}

// FillInStackTrace records t's frames in an exception.
func (e *Engine) FillInStackTrace(t *thread.Thread, exception model.Handle) error {
	var buffer [64]int64
	trace := e.Backtrace(buffer[:0], t, true, e.Space.ClassOf(exception.Get()), e.Options.MaxTraceDepth)
	array, err := e.Heap.NewArray(t, e.Space.Known.ArrayOf(layout.Long), int32(len(trace)))
	if err != nil {
		return err
	}
	copy(model.Elements[int64](array), trace)
	known, object := &e.Space.Known, exception.Get()
	object.SetRef(known.ThrowableBacktrace, array)
	object.SetInt(known.ThrowableDepth, int32(len(trace)))
	return nil
}
