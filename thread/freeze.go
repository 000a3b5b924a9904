package thread

import (
	"cmp"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A continuation is a run of Java frames that can leave its thread's stack and be resumed later, on any
// thread. No frame holds a stack address, so frames of every tier can be copied as they are.
//
// Freezing copies them into two ordinary arrays in the continuation's StackChunk. Both mirror the stack, with the
// continuation's base at their end. The long[] has each word, and the Object[] has, at the same place, the word's
// reference or null. So the collector needs no special case: it updates the Object[], and never looks at the stale
// references in the long[]. A frame's two header words are never references, so their places can hold the mirrors
// of its unloadable classes. Thawing copies words back under a new base, and then writes each reference over its word.
//
// Thawing is lazy, so that a switch costs the same at any depth. Only the newest few frames come back, at the places
// that they have in the whole stack. The return word of the oldest of them becomes the return barrier:
//
//	the stack                    long[]               Object[]
//	| enterSpecial       |
//	| CallIn, the base   |       the end              the end
//	|   (left empty)     |       | run   |            | task   |
//	|   (left empty)     |       | serve |            | socket |
//	| read, the barrier  |       | read's real return word
//	| park               |
//
// When read returns, the barrier thaws the next few frames into the gap, and moves up. Thread.Caller does the same when a
// walk reaches it, so walks see a whole stack. The collector's walks skip the gap instead, since the chunk has those
// references. If the thread parks again first, only the frames below the barrier are frozen.
//
// Neither direction decodes a frame map. What they need of a frame depends only on the call that it is in, and is kept
// as a layout.FrameShape in a hash table. Generated code (jit/internal/stubs/continuation.go) has the same loops as this file, and
// leaves to Go what is unusual: a shape that is missing, a chunk of the wrong size, or a thread that waits at a monitor.
//
// Frozen frames are not searched when code is invalidated or a class is redefined. They return into
// patched code like any other frame. Body.Suspended keeps their code from being freed meanwhile.

// Chunk is a view of a StackChunk that has its arrays. Like a Ref, it is valid only until the next safepoint.
// A place in it is named by its depth: how many bytes it lies below the base.
type Chunk struct {
	*layout.ChunkHeader
	wordsEnd, refsEnd mem.Addr
	frozen            *int32 // the depth down to which it has frames
}

// ChunkIn reports false if chunk, which may be null, has no frames.
func ChunkIn(space *model.Space, chunk model.Ref) (Chunk, bool) {
	if chunk == model.Null || chunk.Ref(layout.ChunkRefs) == model.Null {
		return Chunk{}, false
	}
	header, refs := chunk.Ref(layout.ChunkWords).At(layout.ArrayData), chunk.Ref(layout.ChunkRefs)
	capacity := mem.Addr(refs.Len()) * layout.SlotSize
	c := Chunk{
		mem.At[layout.ChunkHeader](header), header.Plus(layout.ChunkHeaderSize) + capacity, refs.At(layout.ArrayData) + capacity/2,
		mem.At[int32](chunk.At(space.FrameShapes.Table().Bottom)),
	}
	return c, *c.frozen != 0
}

func (t *Thread) chunkOf(m Mount) Chunk {
	c, _ := ChunkIn(t.Space, t.Continuation(m).Ref(t.Space.FrameShapes.Table().Tail))
	return c
}

func (c Chunk) word(depth int32) mem.Addr         { return c.wordsEnd.Plus(-depth) }
func (c Chunk) ref(depth int32) *layout.NarrowRef { return model.NarrowAt(c.refsEnd.Plus(-depth / 2)) }

// IsSuspended reports whether all of the continuation's frames are in c.
func (c Chunk) IsSuspended() bool { return c.PC != 0 }

// Size is the bytes of frames that c has.
func (c Chunk) Size() int32 { return *c.frozen }

// CopyTo gives what c has to a view of the same StackChunk with other arrays.
func (c Chunk) CopyTo(other Chunk) {
	size := c.Size()
	*other.ChunkHeader = *c.ChunkHeader
	if size != 0 {
		copy(other.refsEnd.Plus(-size/2).Bytes(int(size/2)), c.refsEnd.Plus(-size/2).Bytes(int(size/2)))
		model.MarkCards(other.refsEnd.Plus(-size/2), int(size/2))
		size = max(size, int32(c.Top)+layout.FrameHeader)
		copy(other.word(size).Bytes(int(size)), c.word(size).Bytes(int(size)))
	}
}

// shape is a layout.FrameShape, with what does not fit in one.
type shape struct {
	*layout.FrameShape
	refs   []int32
	others []*model.Class // unloadable classes beyond Mirrors
}

// shapeOf describes the real frame whose innermost scope is f, and notes that its code may be frozen.
func (t *Thread) shapeOf(f Frame) shape {
	s := shape{FrameShape: &layout.FrameShape{Mirrors: [...]layout.Offset{layout.NullRoot, layout.NullRoot}}}
	for _, slot := range f.RefSlots() {
		s.refs = append(s.refs, slot/2)
	}
	slices.Sort(s.refs)
	s.refs = slices.Compact(s.refs)
	s.RefCount = int32(len(s.refs))
	for ; ; f = t.Caller(f) {
		f.Body.Suspended.Store(true)
		c := f.Method().Class()
		if data := c.LoaderData(); data.Unloadable() && !slices.ContainsFunc(s.others, func(other *model.Class) bool { return other.LoaderData() == data }) {
			s.others = append(s.others, c)
		}
		if scope := f.Scope(); scope == nil || scope.Outer == nil {
			break
		}
	}
	for i := 0; i < len(s.Mirrors) && len(s.others) > 0; i++ {
		s.Mirrors[i], s.others = s.others[0].MirrorRoot().Offset(), s.others[1:]
	}
	s.End = (f.Body.ArgSlots + 1) * layout.SlotSize
	return s
}

// topShape is shapeOf for the frame that suspends, which is interpreted. Its key is its instruction, with a bit that no call's has.
func (t *Thread) topShape(fp mem.Addr, pc layout.Offset) shape {
	return t.findShape(1<<63|uint64(pc), func() shape { return t.shapeOf(t.frameAt(fp, t.Space.At(pc))) })
}

// shapeAbove describes the caller of the frame at fp, on a stack or in a chunk. It reports false for a call-in.
func (t *Thread) shapeAbove(fp mem.Addr) (shape, bool) {
	key := *fp.Plus(layout.FrameReturn).U64()
	if key == 0 || key == uint64(t.Space.ReturnToInterpreter) {
		if key = uint64(*fp.Plus(layout.FrameCaller).U32()); key == 0 {
			return shape{}, false
		}
	}
	return t.findShape(key, func() shape {
		caller := t.Caller(Frame{FP: fp})
		s := t.shapeOf(caller)
		s.Distance = int32(caller.FP - fp)
		return s
	}), true
}

func (t *Thread) findShape(key uint64, compute func() shape) shape {
	if known, refs := t.Space.FrameShapes.Find(key); known != nil {
		return shape{FrameShape: known, refs: refs}
	}
	s := compute()
	if s.Key = key; len(s.others) == 0 && !t.Space.FrameShapes.Add(s.FrameShape, s.refs) {
		t.Extent.TableFull = true
	}
	return s
}

// eachThawed visits the frames of t's continuation that are on the stack, newest first, and returns where they end.
// It returns 0 if a call-in lies among them.
func (t *Thread) eachThawed(base mem.Addr, visit func(fp mem.Addr, s shape)) (end mem.Addr) {
	fp := mem.Addr(t.Context.FP)
	for s, ok := t.topShape(fp, layout.Offset(t.Context.PC)), true; ok; fp = fp.Plus(s.Distance) {
		visit(fp, s)
		if end = fp.Plus(s.End); end == base || t.IsAtBarrier(fp) {
			return end
		}
		if s, ok = t.shapeAbove(fp); !ok {
			break
		}
	}
	return 0
}

// Extent is what freezing a continuation needs.
type Extent struct {
	Bytes int64 // of all its frames
	// Others are the classes that the frames' shapes have no room for. OthersArray must be given their mirrors.
	Others      []*model.Class
	OthersArray model.Handle
	// TableFull says that the table of shapes should be cleared.
	TableFull bool
}

// measure fills t.Extent, and reports false if the continuation has a call-in.
func (t *Thread) measure() bool {
	e, top, base := &t.Extent, t.Top(), t.Base(t.Mount())
	e.Bytes, e.Others = int64(base-top.FP.Plus(-top.Body.FrameSize)), nil
	return t.eachThawed(base, func(_ mem.Addr, s shape) { e.Others = append(e.Others, s.others...) }) != 0
}

// Freeze moves the frames of t's continuation to its chunk, which has room for t.Extent.
func (t *Thread) Freeze() {
	c, base, top := t.chunkOf(t.Mount()), t.Base(t.Mount()), mem.Addr(t.Context.FP)
	var oldest, withOthers mem.Addr
	end := t.eachThawed(base, func(fp mem.Addr, s shape) {
		depth := int32(base - fp)
		for _, half := range s.refs {
			*c.ref(depth - 2*half) = *model.NarrowAt(fp.Plus(2 * half))
		}
		*c.ref(depth), *c.ref(depth + layout.FrameHeader) = *model.NarrowAt(t.Space.At(s.Mirrors[0])), *model.NarrowAt(t.Space.At(s.Mirrors[1]))
		if oldest = fp; len(s.others) > 0 {
			withOthers = fp
		}
	})
	if withOthers != 0 { // the last of them to be thawed keeps the mirrors of all
		mirrors, place := t.Extent.OthersArray.Get(), c.ref(int32(base-withOthers))
		mirrors.SetElement(mirrors.Len()-1, t.Widen(*place))
		*place = mirrors.Narrow()
	}
	if t.IsAtBarrier(oldest) {
		*oldest.U64() = *c.word(int32(base - oldest)).U64()
	}
	*top.U64() = cmp.Or(*top.U64(), uint64(t.Space.ReturnToInterpreter)) // generated code may make it return
	size := int32(t.Extent.Bytes)
	low := base.Plus(-size)
	copy(c.word(size).Bytes(int(end-low)), low.Bytes(int(end-low)))
	model.MarkCards(mem.Of(c.ref(size)), int(end-low)/2)
	c.Top, c.PC, *c.frozen = uint32(base-top), layout.Offset(t.Context.PC), size
	t.Extent.Others = nil
}

// Thaw brings back the newest frames of a suspended continuation that has just been mounted, and makes them the top.
func (t *Thread) Thaw() {
	c, base := t.chunkOf(t.Mount()), t.Base(t.Mount())
	depth, pc := int32(c.Top), c.PC
	t.Context.FP, t.Context.PC, c.PC = uint64(base.Plus(-depth)), uint64(t.Space.At(pc)), 0
	t.thaw(c, base, depth, t.topShape(c.word(depth), pc))
}

// IsAtBarrier reports whether the frame at fp has a caller that is still frozen.
func (t *Thread) IsAtBarrier(fp mem.Addr) bool {
	return *fp.Plus(layout.FrameReturn).U64() == uint64(t.Space.ReturnBarrier) && t.Space.ReturnBarrier != 0
}

// ReturnWord reads that of the frame at fp, after it has thawed the caller if need be.
func (t *Thread) ReturnWord(fp mem.Addr) mem.Addr {
	if t.IsAtBarrier(fp) {
		t.thawAbove(fp)
	}
	return mem.Addr(*fp.Plus(layout.FrameReturn).U64())
}

func (t *Thread) thawAbove(fp mem.Addr) {
	m := t.mountAbove(fp)
	c, base := t.chunkOf(m), t.Base(m)
	depth := int32(base - fp)
	*fp.U64() = *c.word(depth).U64()
	s, _ := t.shapeAbove(c.word(depth))
	t.thaw(c, base, depth-s.Distance, s)
}

// thaw brings back the newest frame of a chunk, which is at that depth and has that shape, and a few more.
func (t *Thread) thaw(c Chunk, base mem.Addr, depth int32, s shape) {
	for enough := int(*c.frozen) - t.Space.FrameShapes.ThawBytes(); ; depth -= s.Distance {
		size := int(*c.frozen - (depth - s.End))
		copy(base.Plus(-*c.frozen).Bytes(size), c.word(*c.frozen).Bytes(size))
		for _, half := range s.refs {
			ref := c.ref(depth - 2*half)
			*base.Plus(2*half - depth).U64(), *ref = uint64(*ref), 0
		}
		*c.ref(depth), *c.ref(depth + layout.FrameHeader), *c.frozen = 0, 0, depth-s.End
		if *c.frozen == 0 {
			return
		}
		if int(*c.frozen) <= enough {
			break
		}
		s, _ = t.shapeAbove(c.word(depth))
	}
	// The frame may be compiled by the time that it gets its real return word back.
	real := c.word(depth).U64()
	*real, *base.Plus(-depth).U64(), c.Top = cmp.Or(*real, uint64(t.Space.ReturnToInterpreter)), uint64(t.Space.ReturnBarrier), uint32(depth)
}

// Inspect shows look the frames of a suspended continuation, newest first. Their slots are a copy, which is good until the next safepoint.
func (t *Thread) Inspect(c Chunk, look func([]Frame)) error {
	// The copy is followed by zeros, which read as a call-in with nothing above it.
	size := c.Size()
	stack, err := mem.Map(int(size) + layout.CallInSize)
	if err != nil {
		return model.OutOfMemoryError.With("%v", err)
	}
	base := stack.Start.Plus(size)
	copy(stack.Start.Bytes(int(size)), c.word(size).Bytes(int(size)))
	var frames []Frame
	for f := t.frameAt(base.Plus(-int32(c.Top)), t.Space.At(c.PC)); f.Body != nil; f = t.Caller(f) {
		for _, slot := range f.RefSlots() {
			*model.NarrowAt(f.FP.Plus(slot)) = *c.ref(int32(base - f.FP.Plus(slot)))
		}
		frames = append(frames, f)
	}
	look(frames)
	return stack.Unmap()
}

// VisitReturns shows visit the return address of each frame in c.
func (c Chunk) VisitReturns(space *model.Space, visit func(pc mem.Addr)) {
	walker := Thread{Space: space}
	for fp := c.word(int32(c.Top)); ; fp = walker.Caller(Frame{FP: fp}).FP {
		if returnTo := mem.Addr(*fp.Plus(layout.FrameReturn).U64()); returnTo != 0 && returnTo != space.ReturnToInterpreter {
			visit(returnTo)
		} else if *fp.Plus(layout.FrameCaller).U32() == 0 {
			return
		}
	}
}
