package interp

import (
	"iter"
	"math"
	"slices"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// A continuation is a run of Java frames that can leave its thread's stack and be resumed later, on any
// thread. Virtual threads are built on them.
//
// RunContinuation starts one as a call-in, so its frames are exactly those between that call-in and the
// top of the stack. No frame holds a stack address: an interpreted caller is found from its call instruction,
// and a compiled one from its return address. So frames of every tier can be copied as they are.
//
// Suspending (freezing) copies them into two ordinary arrays in the continuation's StackChunk:
//
//	long[]    frozenHeader | the frames, word for word | for each reference, its offset in the frames
//	Object[]  the references, in the same order | the mirrors of unloadable classes that have frames
//
// The collector needs no special case. It updates the Object[], and never looks at the stale
// references in the long[]. Resuming (thawing) copies the words back under a new call-in, and then
// writes each reference to its offset.
//
// For example, a virtual thread runs serve(socket), which calls read(buffer, 42), which parks:
//
//	the stack                       long[]              Object[]
//	| carrier's frames |
//	| call-in          |
//	| serve: socket    | offset 96  | ... stale ... |   [1] socket
//	| read:  buffer    | offset 48  | ... stale ... |   [0] buffer
//	|        42        |            | 42            |
//	| doYield          | offset 0   | ...           |
//	                                | 48, 96        |
//
// If a collection moves the buffer, it changes only element 0. When another carrier resumes the
// thread, it stores the new reference at offset 48 of its own copy, and continues at the saved PC.
//
// Suspending has two phases, because a thread that has joined a monitor's queue cannot back out.
// PrepareSuspend measures the frames and allocates the arrays. It may collect, or find the
// continuation pinned: by Continuation.pin, or by a later call-in, whose Go and C frames cannot be copied.
// Then the instruction returns thread.ErrSuspend, and activation.suspend copies, which cannot fail. The saved PC
// is after the call for Continuation.yield. For monitorenter and Object.wait it is the instruction itself,
// which runs again on resuming.
//
// Parked frames are not searched when code is invalidated or a class is redefined. They return into
// patched code like any other frame. Body.Suspended keeps their code from being freed meanwhile.

// frozenHeader starts the long[] of a suspended continuation.
type frozenHeader struct {
	words, refs uint32
	fp          uint32 // of the top frame, from the start of the frames
	pc          layout.Offset
}

const headerWords = 2

// chunkFields are the fields of Continuation and StackChunk that the VM keeps.
type chunkFields struct {
	chunk      *model.Class
	enter      *model.Method
	tail, done int32
	bottom     int32 // the chunk is empty when this is zero
}

// frozen is a view of a chunk's long[]. Like a Ref, it is valid only until the next safepoint.
type frozen struct {
	*frozenHeader
	frames mem.Addr
}

func frozenIn(chunk model.Ref) frozen {
	start := chunk.Ref(layout.ChunkWords).At(layout.ArrayData)
	return frozen{mem.At[frozenHeader](start), start + headerWords*layout.SlotSize}
}

func (f frozen) bytes() []byte { return f.frames.Bytes(int(f.words) * layout.SlotSize) }

func (f frozen) refOffsets() []uint32 {
	return mem.Slice[uint32](f.frames+mem.Addr(f.words)*layout.SlotSize, int(f.refs))
}

// UseContinuations looks up the JDK's fields. It must be called before any continuation runs.
func (e *Engine) UseContinuations(t *thread.Thread, continuation *model.Class) error {
	chunk, err := e.Classes.Require(t, "jdk/internal/vm/StackChunk")
	if err == nil {
		chunk.Metadata.Flags |= layout.ClassIsStackChunk
		e.chunks.Store(&chunkFields{
			chunk: chunk, enter: continuation.Method("enter", "(Ljdk/internal/vm/Continuation;Z)V"),
			tail: continuation.Field("tail").Offset, done: continuation.Field("done").Offset, bottom: chunk.Field("bottom").Offset,
		})
	}
	return err
}

// RunContinuation starts or resumes a continuation, and returns when it ends or is suspended.
func (e *Engine) RunContinuation(t *thread.Thread, continuation model.Ref, resume, virtual bool) (err error) {
	fields := e.chunks.Load()
	mount := &thread.Mount{Outer: t.Mount, Continuation: t.Hold(continuation), Entry: t.Top(), CallIns: t.CallIns + 1, Virtual: virtual}
	t.Mount = mount
	if resume {
		err = e.resume(t, continuation.Ref(fields.tail))
	} else {
		if virtual && e.Debugger != nil {
			e.Debugger.Switched(t)
		}
		_, err = e.Call(t, fields.enter, mount.Continuation.Value(), model.Bool(false))
	}
	ended := virtual && mount.Continuation.Get().Bool(fields.done)
	if ended && e.Debugger != nil {
		e.Debugger.Ending(t)
	}
	t.Mount = mount.Outer
	if ended {
		t.EndVirtual()
	}
	if virtual && e.Debugger != nil {
		e.Debugger.Switched(t)
	}
	return err
}

func (e *Engine) resume(t *thread.Thread, chunk model.Ref) error {
	saved := frozenIn(chunk)
	low, ok := t.PushContinuation(int(saved.words))
	if !ok || t.CallIns >= classloader.MaxCallIns {
		return model.StackOverflowError.New()
	}
	copy(low.Bytes(len(saved.bytes())), saved.bytes())
	refs := mem.Slice[layout.NarrowRef](chunk.Ref(layout.ChunkRefs).At(layout.ArrayData), int(chunk.Ref(layout.ChunkRefs).Len()))
	for i, offset := range saved.refOffsets() {
		*model.NarrowAt(low + mem.Addr(offset)) = refs[i]
	}
	clear(refs)
	chunk.SetInt(e.chunks.Load().bottom, 0)

	ctx := t.Context
	outerFP, outerPC := ctx.FP, ctx.PC
	ctx.FP, ctx.PC = uint64(low)+uint64(saved.fp), uint64(e.Space.At(saved.pc))
	t.CallIns++
	if t.Mount.Virtual && e.Debugger != nil {
		e.Debugger.Switched(t)
	}
	a := activation{Engine: e, t: t}
	a.run()
	t.CallIns--
	ctx.FP, ctx.PC = outerFP, outerPC
	return a.err
}

// PrepareSuspend implements thread.Suspender. It leaves a chunk that is large enough.
func (e *Engine) PrepareSuspend(t *thread.Thread, timed bool) (thread.Pinning, error) {
	if pinning := t.Pinning(); pinning != thread.NotPinned {
		return pinning, nil
	}
	if !t.MeasureContinuation() {
		return thread.PinnedNative, nil
	}
	if t.Extent.High-t.Extent.Low > math.MaxUint32 {
		return thread.PinnedException, nil // offsets in a chunk have 32 bits
	}
	t.Unmounting = t.Mount.Virtual
	err := e.fitChunk(t)
	t.Unmounting = false
	if err == nil && timed {
		err = e.Heap.CheckReserve(t)
	}
	if err != nil {
		return thread.PinnedException, err
	}
	return thread.NotPinned, nil
}

func (e *Engine) fitChunk(t *thread.Thread) error {
	fields, extent, continuation := e.chunks.Load(), &t.Extent, t.Mount.Continuation
	if continuation.Get().Ref(fields.tail) == model.Null {
		chunk, err := e.Heap.New(t, fields.chunk)
		if err != nil {
			return err
		}
		continuation.Get().SetRef(fields.tail, chunk)
	}
	fit := func(field int32, kind layout.Kind, length int) error {
		const maxSlack = 4
		if old := continuation.Get().Ref(fields.tail).Ref(field); old != model.Null && length <= int(old.Len()) && int(old.Len()) <= maxSlack*length {
			return nil
		}
		array, err := e.Heap.NewArray(t, e.Space.Known.ArrayOf(kind), int32(length))
		if err == nil {
			continuation.Get().Ref(fields.tail).SetRef(field, array)
		}
		return err
	}
	if err := fit(layout.ChunkWords, layout.Long, headerWords+extent.Words()+(len(extent.Refs)+1)/2); err != nil {
		return err
	}
	return fit(layout.ChunkRefs, layout.Ref, len(extent.Refs)+len(extent.Classes))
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

// suspend moves the frames that PrepareSuspend measured to the heap.
func (a *activation) suspend() {
	t, fields := a.t, a.chunks.Load()
	extent, chunk := &t.Extent, t.Mount.Continuation.Get().Ref(fields.tail)
	saved, refs := frozenIn(chunk), chunk.Ref(layout.ChunkRefs)
	*saved.frozenHeader = frozenHeader{
		words: uint32(extent.Words()), refs: uint32(len(extent.Refs)),
		fp: uint32(mem.Addr(t.Context.FP) - extent.Low), pc: layout.Offset(t.Context.PC),
	}
	copy(saved.bytes(), extent.Low.Bytes(len(saved.bytes())))
	copy(saved.refOffsets(), extent.Refs)
	for i, offset := range extent.Refs {
		refs.SetElement(int32(i), t.Widen(*model.NarrowAt(extent.Low + mem.Addr(offset))))
	}
	for i, c := range extent.Classes {
		refs.SetElement(int32(len(extent.Refs)+i), c.Mirror())
	}
	chunk.SetInt(fields.bottom, 1)
	a.next = finished
}

// IsSuspended reports whether a continuation, which may be null, has frames in the heap.
func (e *Engine) IsSuspended(continuation model.Ref) bool {
	return continuation != model.Null && e.holdsFrames(continuation.Ref(e.chunks.Load().tail))
}

func (e *Engine) holdsFrames(chunk model.Ref) bool {
	return chunk != model.Null && chunk.Int(e.chunks.Load().bottom) != 0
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
	return e.inspectChunk(t, continuation.Ref(e.chunks.Load().tail), look)
}

func (e *Engine) inspectChunk(t *thread.Thread, chunk model.Ref, look func([]thread.Frame)) error {
	if !e.holdsFrames(chunk) {
		look(nil)
		return nil
	}
	// The copy is followed by zeros, which read as a call-in with nothing above it.
	saved := frozenIn(chunk)
	stack, err := mem.Map(len(saved.bytes()) + layout.CallInSize)
	if err != nil {
		return model.OutOfMemoryError.With("%v", err)
	}
	copy(stack.Start.Bytes(stack.Size), saved.bytes())
	for i, offset := range saved.refOffsets() {
		*model.NarrowAt(stack.Start + mem.Addr(offset)) = chunk.Ref(layout.ChunkRefs).Element(int32(i)).Narrow()
	}
	look(t.FramesFrom(stack.Start+mem.Addr(saved.fp), e.Space.At(saved.pc)))
	return stack.Unmap()
}

// VisitReturns shows visit the return address of each frame in a StackChunk. The world is stopped.
func (e *Engine) VisitReturns(chunk model.Ref, visit func(pc mem.Addr)) {
	invariant.WorldStopped()
	if chunk.Int(e.chunks.Load().bottom) != 0 {
		saved := frozenIn(chunk)
		thread.VisitReturns(e.Space, saved.frames+mem.Addr(saved.fp), e.Space.At(saved.pc), visit)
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
		if other.Mount != nil {
			note(slices.Collect(other.Frames()))
		}
	}
	for body := range e.Space.Bodies {
		body.Suspended.Store(suspended[body])
	}
	return nil
}
