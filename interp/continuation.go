package interp

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// This file mounts and unmounts continuations. thread/freeze.go explains how their frames are kept.
//
// Continuation.enterSpecial starts one as a call-in, so its frames are exactly those between that call-in and
// the top of the stack. Unlike other call-ins it runs in its caller's activation, so generated code can switch by itself.
//
// Suspending has two phases, because a thread that has joined a monitor's queue cannot back out.
// PrepareSuspend measures the frames and allocates the arrays. It may collect, or find the
// continuation pinned: by Continuation.pin, or by a later call-in, whose Go and C frames cannot be copied.
// Then the instruction returns thread.ErrSuspend, and activation.suspend copies, which cannot fail. The saved PC
// is after the call for Continuation.yield. For monitorenter and Object.wait it is the instruction itself,
// which runs again on resuming.

// chunkFields are the members of Continuation and StackChunk that the VM uses, beyond those in layout.Continuations.
type chunkFields struct {
	chunk *model.Class
	enter *model.Method
	done  int32
}

// UseContinuations looks up the JDK's members. It must be called before any continuation runs.
func (e *Engine) UseContinuations(t *thread.Thread, continuation *model.Class) error {
	chunk, err := e.Classes.Require(t, "jdk/internal/vm/StackChunk")
	if err != nil {
		return err
	}
	enter, enterErr := e.Prepare(continuation.Method("enterSpecial", "(Ljdk/internal/vm/Continuation;ZZ)V"))
	yield, yieldErr := e.Prepare(continuation.Method("doYield", "()I"))
	if err := cmp.Or(enterErr, yieldErr); err != nil {
		return err
	}
	enter.Pinned.Store(true)
	yield.Pinned.Store(true)
	chunk.Metadata.Flags |= layout.ClassIsStackChunk
	e.chunks.Store(&chunkFields{chunk, continuation.Method("enter", "(Ljdk/internal/vm/Continuation;Z)V"), continuation.Field("done").Offset})
	return e.Space.OpenContinuations(func(c *layout.Continuations) {
		c.Tail, c.Bottom, c.BaseDistance = continuation.Field("tail").Offset, chunk.Field("bottom").Offset, enter.FrameSize+layout.CallInSize
		c.First = e.chunks.Load().enter.Offset()
		c.EnterBody, c.EnterPC = enter.ID(), layout.Offset(enter.InstrAt(ir.CallsNative))
		c.YieldBody, c.YieldPC = yield.ID(), layout.Offset(yield.InstrAt(ir.CallsNative+1))
	})
}

func (e *Engine) tailOf(continuation model.Ref) model.Ref {
	return continuation.Ref(e.Space.FrameShapes.Table().Tail)
}

// mount starts or resumes the continuation of the top frame, which is of enterSpecial.
func (a *activation) mount() error {
	t, entry := a.t, a.t.Top()
	args := t.ArgsAt(entry.FP.Plus(layout.MountContinuation))
	resume := args.Bool(1)
	body, err := a.Prepare(a.chunks.Load().enter)
	if err != nil {
		return err
	}
	fp, ok := t.PushCallIn(layout.FirstArgSlots)
	if resume {
		chunk, _ := thread.ChunkIn(a.Space, a.tailOf(args.Ref(0)))
		ok = ok && t.HasRoomBelow(fp, chunk.Size())
	}
	if !ok {
		return model.StackOverflowError.New()
	}
	*entry.Slot(layout.FrameReturn) = cmp.Or(*entry.Slot(layout.FrameReturn), uint64(a.Space.ReturnToInterpreter)) // generated code may make it return
	m := t.PushMount()
	if resume {
		m.Enter()
		t.Thaw()
		a.reportSwitch(m.IsVirtual())
		return nil
	}
	if a.reportSwitch(m.IsVirtual()) {
		t.PushCallIn(layout.FirstArgSlots) // it may have made one of its own
	}
	m.Enter()
	frame(fp).set(2*layout.SlotSize, uint64(t.Continuation(m).Narrow()))
	frame(fp).set(layout.SlotSize, 0)
	a.enter(body, fp)
	return nil
}

// reportSwitch tells a debugger of a virtual thread's switch, and reports whether it did.
func (a *activation) reportSwitch(virtual bool) bool {
	if virtual = virtual && a.Debugger != nil; virtual {
		a.Debugger.Switched(a.t)
	}
	return virtual
}

// isOldestOfMount reports whether the frame at fp, which was called in, is the first of a continuation.
func (a *activation) isOldestOfMount(fp mem.Addr) bool {
	m := a.t.Mount()
	return m.IsEntered() && fp.Plus((layout.FirstArgSlots+1)*layout.SlotSize) == a.t.Base(m)
}

// unmount makes enterSpecial the top frame again, once its continuation has no frames on the stack.
func (a *activation) unmount() {
	t, m := a.t, a.t.Mount()
	t.SetTop(t.Entry(m))
	m.Leave()
	a.next = interpreter
	ended := m.IsVirtual() && t.Continuation(m).Bool(a.chunks.Load().done)
	if ended && a.Debugger != nil {
		a.Debugger.Ending(t)
	}
	t.PopMount()
	if ended {
		t.EndVirtual()
	}
	a.reportSwitch(m.IsVirtual())
}

// PrepareSuspend implements thread.Suspender. It leaves a chunk that is large enough.
func (e *Engine) PrepareSuspend(t *thread.Thread, timed bool) (pinning thread.Pinning, err error) {
	extent := &t.Extent
	if extent.TableFull {
		extent.TableFull = false
		t.StopTheWorld(e.Space.FrameShapes.Clear)
	}
	if pinning = t.Pinning(); pinning != thread.NotPinned {
		return pinning, nil
	}
	if extent.Bytes > math.MaxInt32/2 {
		return thread.PinnedException, nil // depths in a chunk have 32 bits
	}
	// A safepoint may thaw more frames, which may bring classes of their own.
	for frozen := int32(-1); err == nil && frozen != e.frozenBytes(t); {
		if frozen >= 0 {
			t.Pinning()
		}
		frozen, t.Unmounting = e.frozenBytes(t), t.Mount().IsVirtual()
		if err = e.fitChunk(t); err == nil && len(extent.Others) > 0 {
			err = e.holdOtherClasses(t)
		}
		if t.Unmounting = false; err == nil && timed {
			err = e.Heap.CheckReserve(t)
		}
	}
	if err != nil {
		return thread.PinnedException, err
	}
	return thread.NotPinned, nil
}

func (e *Engine) frozenBytes(t *thread.Thread) int32 {
	if chunk, ok := thread.ChunkIn(e.Space, e.tailOf(t.Continuation(t.Mount()))); ok {
		return chunk.Size()
	}
	return 0
}

func (e *Engine) fitChunk(t *thread.Thread) error {
	m, words := t.Mount(), int32(t.Extent.Bytes/layout.SlotSize)
	if e.tailOf(t.Continuation(m)) == model.Null {
		chunk, err := e.Heap.New(t, e.chunks.Load().chunk)
		if err != nil {
			return err
		}
		t.Continuation(m).SetRef(e.Space.FrameShapes.Table().Tail, chunk)
	} else if refs := e.tailOf(t.Continuation(m)).Ref(layout.ChunkRefs); refs != model.Null {
		if words <= refs.Len() && refs.Len() <= layout.ChunkSlack*words+layout.ChunkSpare {
			return nil
		}
		words += words / 2 // a thread that has parked at two depths will at others
	}
	array, err := e.Heap.NewArray(t, e.Space.Known.ArrayOf(layout.Long), words+layout.ChunkHeaderSize/layout.SlotSize)
	if err != nil {
		return err
	}
	held := t.Hold(array)
	refs, err := e.Heap.NewArray(t, e.Space.Known.ArrayOf(layout.Ref), words)
	if err != nil {
		return err
	}
	chunk := e.tailOf(t.Continuation(m))
	before, hasFrames := thread.ChunkIn(e.Space, chunk)
	chunk.SetRef(layout.ChunkWords, held.Get())
	chunk.SetRef(layout.ChunkRefs, refs)
	if after, _ := thread.ChunkIn(e.Space, chunk); hasFrames {
		before.CopyTo(after)
	}
	return nil
}

// holdOtherClasses fills in the extent's array, with one element to spare.
func (e *Engine) holdOtherClasses(t *thread.Thread) error {
	classes := t.Extent.Others
	array, err := e.Heap.NewArray(t, e.Space.Known.ArrayOf(layout.Ref), int32(len(classes)+1))
	if err != nil {
		return err
	}
	for i, c := range classes {
		array.SetElement(int32(i), c.Mirror())
	}
	t.Extent.OthersArray = t.Hold(array)
	return nil
}

// Yield is Continuation.doYield: it returns a Pinning, at once or when it is resumed.
// In a full heap it throws, and the JDK parks the thread on its carrier.
func (e *Engine) Yield(t *thread.Thread) (model.Value, error) {
	if pinning, err := e.PrepareSuspend(t, t.ParksWithTimeout()); pinning != thread.NotPinned {
		return model.Value(pinning), err
	}
	a := activation{Engine: e, t: t}
	if err := a.produce(t.Top(), layout.Int, model.Value(thread.NotPinned), nil); err != nil {
		return 0, err
	}
	return 0, thread.ErrSuspend
}

// suspend moves the frames that PrepareSuspend measured to the heap, and returns from enterSpecial.
func (a *activation) suspend() {
	a.t.Freeze()
	a.returnFromMount()
}

func (a *activation) returnFromMount() {
	entry := mem.Addr(a.t.Mount())
	if a.unmount(); a.t.MustInterpret() {
		_ = a.advance()
	} else {
		a.leave(entry, 0)
	}
}

// IsSuspended reports whether a continuation, which may be null, has all its frames in the heap.
func (e *Engine) IsSuspended(continuation model.Ref) bool {
	if continuation == model.Null {
		return false
	}
	chunk, ok := thread.ChunkIn(e.Space, e.tailOf(continuation))
	return ok && chunk.IsSuspended()
}

// FrozenFrames returns the frames of a continuation that is not running, newest
// first. They say where each method is, and have no slots.
func (e *Engine) FrozenFrames(t *thread.Thread, continuation model.Ref) (frames []thread.Frame, err error) {
	err = e.InspectFrozen(t, continuation, func(found []thread.Frame) { frames = found })
	return frames, err
}

// InspectFrozen shows look the frames of a continuation that is not running, newest first.
// Their slots are a copy, which is good until the next safepoint.
func (e *Engine) InspectFrozen(t *thread.Thread, continuation model.Ref, look func([]thread.Frame)) error {
	return e.inspectChunk(t, e.tailOf(continuation), look)
}

func (e *Engine) inspectChunk(t *thread.Thread, object model.Ref, look func([]thread.Frame)) error {
	if chunk, ok := thread.ChunkIn(e.Space, object); ok && chunk.IsSuspended() {
		return t.Inspect(chunk, look)
	}
	look(nil)
	return nil
}

// VisitReturns shows visit the return address of each frame in a StackChunk. The world is stopped.
func (e *Engine) VisitReturns(object model.Ref, visit func(pc mem.Addr)) {
	invariant.WorldStopped()
	if chunk, ok := thread.ChunkIn(e.Space, object); ok {
		chunk.VisitReturns(e.Space, visit)
	}
}

// NoteSuspended recomputes Body.Suspended, which otherwise is only ever set. It needs every
// object in the heap. The world is stopped.
func (e *Engine) NoteSuspended(t *thread.Thread, objects iter.Seq[model.Ref]) error {
	invariant.WorldStopped()
	fields := e.chunks.Load()
	if fields == nil {
		return nil
	}
	suspended := map[*model.Body]bool{}
	note := func(frames []thread.Frame) {
		for _, f := range frames {
			suspended[f.Body] = true
		}
	}
	for object := range objects {
		if object.ClassOffset() != fields.chunk.Offset() {
			continue
		}
		if err := e.inspectChunk(t, object, note); err != nil {
			return err
		}
	}
	for other := range t.Group.All() { // one of them may be about to suspend
		if other.Mount() != 0 {
			note(slices.Collect(other.Frames()))
		}
	}
	e.Space.FrameShapes.Clear() // a frame is noted only as its shape is added
	for body := range e.Space.Bodies {
		body.Suspended.Store(suspended[body])
	}
	return nil
}
