package interp

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// A backtrace is a long[]. Each entry has a method's offset in its high half, then the
// version of its body, a flag, and 16 bits of bytecode index. If classes in it could be
// unloaded, an exception holds an Object[] instead: the long[], and then their mirrors.
const (
	belowHidden  = 1 << 16 // the frame called one that is left out
	versionShift = 17
)

// TraceEntry is one frame of a backtrace.
type TraceEntry struct {
	Body        *model.Body
	BCI         int32
	BelowHidden bool
}

// Entry decodes an element of a backtrace.
func (e *Engine) Entry(entry int64) TraceEntry {
	body := e.methodOf(entry).BodyOf(uint16(uint32(entry) >> versionShift))
	return TraceEntry{body, int32(uint16(entry)), entry&belowHidden != 0}
}

func (e *Engine) methodOf(entry int64) *model.Method {
	return e.Space.MethodAt(layout.Offset(entry >> 32))
}

// Backtrace appends to trace at most limit frames of a Java thread that t runs: its
// current one, or else its carrier. If the trace is for an exception, it leaves out
// the frames that are making that exception, and -XX:+ShowCarrierFrames adds the carrier's.
func (e *Engine) Backtrace(trace []int64, t *thread.Thread, current bool, exception *model.Class, limit int) []int64 {
	var flags int64
	making := exception != nil
	withCarrier := !current || making && e.Options.ShowCarrierFrames
	for f := t.TopOf(current); f.Body != nil && (withCarrier || !t.IsCarriers(f)); f = t.Caller(f) {
		// The methods that one frame stands for are taken together, which saves finding each from its safepoint.
		for body, index, scope := f.Body, f.Index, f.Scope(); ; body, index = e.Space.BodyAt(scope.Body), scope.Index {
			m := body.Method()
			making = making && m.MayMakeException() && exception.IsSubtypeOf(m.Class())
			switch {
			case len(trace) == limit:
				return trace
			case making:
			case body.Failure() != nil:
			case m.Has(model.Hidden) && (!e.Options.ShowHiddenFrames || m.Linker != 0):
				flags = belowHidden
			default:
				trace, flags = append(trace, int64(m.Offset())<<32|int64(body.Version)<<versionShift|flags|int64(max(body.BCI(index), 0))), 0
			}
			if scope == nil || scope.Outer == nil {
				f = thread.FrameAt(body, f.FP, index)
				break
			}
			scope = scope.Outer
		}
	}
	return trace
}

// Entries returns the entries of Throwable.backtrace. The slice is valid only until the next safepoint.
func Entries(backtrace model.Ref) []int64 {
	if backtrace.ClassMetadata().ElementKind == layout.Ref {
		backtrace = backtrace.Element(0)
	}
	return model.Elements[int64](backtrace)
}

func (e *Engine) unloadableClasses(trace []int64) (classes []*model.Class) {
	for _, entry := range trace {
		if c := e.methodOf(entry).Class(); c.Metadata.Flags&layout.ClassIsUnloadable != 0 && c.LoaderData().Unloadable() {
			classes = append(classes, c)
		}
	}
	return slices.Compact(classes)
}

// HoldClasses keeps the classes in another thread's backtrace from being unloaded until t closes its handle scope.
func (e *Engine) HoldClasses(t *thread.Thread, trace []int64) []int64 {
	for _, c := range e.unloadableClasses(trace) {
		t.Hold(c.Mirror())
	}
	return trace
}

// FillInStackTrace records t's frames in an exception.
func (e *Engine) FillInStackTrace(t *thread.Thread, exception model.Handle) error {
	var buffer [64]int64
	trace := buffer[:0]
	if !e.Options.NoStackTraces {
		trace = e.Backtrace(trace, t, true, e.Space.ClassOf(exception.Get()), e.Options.MaxTraceDepth)
	}
	array, err := e.Heap.NewArray(t, e.Space.Known.ArrayOf(layout.Long), int32(len(trace)))
	if err != nil {
		return err
	}
	copy(model.Elements[int64](array), trace)
	if classes := e.unloadableClasses(trace); len(classes) > 0 {
		entries := t.Hold(array)
		if array, err = e.Heap.NewArray(t, e.Space.Known.ArrayOf(layout.Ref), int32(1+len(classes))); err != nil {
			return err
		}
		array.SetElement(0, entries.Get())
		for i, c := range classes {
			array.SetElement(int32(1+i), c.Mirror())
		}
	}
	known, object := &e.Space.Known, exception.Get()
	object.SetRef(known.ThrowableBacktrace, array)
	object.SetInt(known.ThrowableDepth, int32(len(trace)))
	return nil
}
