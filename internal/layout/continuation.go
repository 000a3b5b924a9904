package layout

import (
	"sync/atomic"
	"unsafe"
)

// A continuation that is running keeps its state in the argument slots of the frame of Continuation.enterSpecial
// that mounted it. Context.Mount is that frame's pointer. The continuation's frames end at its base: the CallIn below that frame.
const (
	MountContinuation = 3 * SlotSize
	MountOuter        = 2 * SlotSize // the earlier Context.Mount; on entry, whether to resume
	MountVirtual      = SlotSize     // a byte: it is a virtual thread's
	MountEntered      = SlotSize + 1 // a byte: the call-in at its base is its own
	MountPins         = SlotSize + 4 // calls of Continuation.pin that are still in force
)

// FirstArgSlots is for Continuation.enter, whose arguments end at the base.
const FirstArgSlots = 2

// FirstVirtualOwner is above the number of any platform thread. A virtual thread's Context.ID is this plus the number
// that it keeps at VirtualNumber in Thread.eetop. A lock word has room for more owners than the largest heap has for threads.
const (
	FirstVirtualOwner = 1 << 20
	VirtualNumber     = 4
)

// ChunkHeader is the first element of a StackChunk's long[].
type ChunkHeader struct {
	// Top is how far below the base the newest frame's pointer is. While the continuation
	// runs, that is the oldest frame on the stack, whose real return word is in the chunk.
	Top uint32
	// PC is the newest frame's instruction, or 0 while the continuation runs.
	PC Offset
}

// A chunk is used again if it has no more than ChunkSlack times the words that are needed, and ChunkSpare more.
const (
	ChunkSlack = 4
	ChunkSpare = 64
)

// FrameShape is what freezing and thawing need to know of a frame that is in a call. Its references
// follow it: for each, an int32 that is half of the slot's offset from the frame pointer.
type FrameShape struct {
	// Key is the callee's return word or, if the frame is interpreted, the callee's FrameCaller.
	Key      uint64
	Distance int32 // from the callee's frame pointer up to this one
	End      int32 // from this frame pointer to the end of its arguments
	// Mirrors are the roots of mirrors that keep the frame's classes loaded, or NullRoot.
	Mirrors  [2]Offset
	RefCount int32
	_        int32
}

// Continuations is what generated code needs to switch them. The FrameShapes lie after it.
type Continuations struct {
	// ThawBytes is about how much is thawed at a time. While it is 0, only Go may switch.
	ThawBytes atomic.Uint32

	Tail, Bottom         int32  // the offsets of Continuation.tail and of StackChunk.bottom
	BaseDistance         int32  // from Context.Mount down to the base
	EnterBody, YieldBody uint32 // the IDs of the bodies of enterSpecial and doYield
	EnterPC, YieldPC     Offset // where those are while the continuation runs, and once it has yielded

	First Offset // the Method Continuation.enter, with which each starts

	ReturnBarrier, ReturnToInterpreter, CallMethod uint64

	// Shapes is a hash table of their offsets from this struct, with linear probing that never wraps around.
	Shapes [1<<ShapeBits + MostShapes]atomic.Uint32
}

// A key's place in Continuations.Shapes is the top ShapeBits of its low half times ShapeHash.
const (
	ShapeBits  = 14
	ShapeHash  = 0x61c88647
	MostShapes = 1 << (ShapeBits - 1)
)

// Offsets of fields in the structs above.
const (
	ChunkTop        = int32(unsafe.Offsetof(ChunkHeader{}.Top))
	ChunkPC         = int32(unsafe.Offsetof(ChunkHeader{}.PC))
	ChunkHeaderSize = int32(unsafe.Sizeof(ChunkHeader{}))

	ShapeKey      = int32(unsafe.Offsetof(FrameShape{}.Key))
	ShapeDistance = int32(unsafe.Offsetof(FrameShape{}.Distance))
	ShapeEnd      = int32(unsafe.Offsetof(FrameShape{}.End))
	ShapeMirrors  = int32(unsafe.Offsetof(FrameShape{}.Mirrors))
	ShapeRefCount = int32(unsafe.Offsetof(FrameShape{}.RefCount))
	ShapeRefs     = int32(unsafe.Sizeof(FrameShape{}))

	ContinuationsThawBytes           = int32(unsafe.Offsetof(Continuations{}.ThawBytes))
	ContinuationsTail                = int32(unsafe.Offsetof(Continuations{}.Tail))
	ContinuationsBottom              = int32(unsafe.Offsetof(Continuations{}.Bottom))
	ContinuationsBaseDistance        = int32(unsafe.Offsetof(Continuations{}.BaseDistance))
	ContinuationsEnterBody           = int32(unsafe.Offsetof(Continuations{}.EnterBody))
	ContinuationsYieldBody           = int32(unsafe.Offsetof(Continuations{}.YieldBody))
	ContinuationsEnterPC             = int32(unsafe.Offsetof(Continuations{}.EnterPC))
	ContinuationsYieldPC             = int32(unsafe.Offsetof(Continuations{}.YieldPC))
	ContinuationsReturnBarrier       = int32(unsafe.Offsetof(Continuations{}.ReturnBarrier))
	ContinuationsReturnToInterpreter = int32(unsafe.Offsetof(Continuations{}.ReturnToInterpreter))
	ContinuationsFirst               = int32(unsafe.Offsetof(Continuations{}.First))
	ContinuationsCallMethod          = int32(unsafe.Offsetof(Continuations{}.CallMethod))
	ContinuationsShapes              = int32(unsafe.Offsetof(Continuations{}.Shapes))
)
