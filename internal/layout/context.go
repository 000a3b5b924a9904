package layout

import (
	"sync/atomic"
	"unsafe"
)

// Context is the part of a thread that generated code reads and writes.
type Context struct {
	// Limit is the lowest address a frame may reach. Raising it to PollLimit
	// fails the next check, at a method entry or a loop, so one compare serves
	// for stack overflow and for safepoints.
	Limit atomic.Uint64

	// The allocation buffer: zeroed memory, by absolute address.
	AllocTop, AllocEnd uint64
	// AllocAhead is how far beyond a new object to prefetch. It is 0 unless the memory there is the thread's own.
	AllocAhead uint64

	Base     uint64 // of the space
	Actor    uint32 // names the platform thread
	ID       uint32 // names the Java thread, which may be virtual, as owner of monitors and class initializers
	ThinLock uint32 // the lock word of an object that the thread holds once
	HashSeed uint32 // the state of the generator of identity hashes

	// References that the collector updates.
	Thread, Carrier, ScopedValueCache, Exception NarrowRef

	Access atomic.Uint32 // 1 while the thread may touch the heap
	Halt   atomic.Uint32 // not zero while it must enter the runtime to take access

	// The top frame, valid whenever the thread is in the runtime or in C. PC is
	// the address of an instruction in the space, or of compiled code.
	FP, PC uint64

	// Local handles are 8-byte slots that hold an object's address.
	HandleTop, HandleEnd uint64

	// Pins are 8-byte slots that hold the address of an array which must not move, or 0.
	PinStart, PinTop, PinLimit uint64

	// To enter compiled code, Go sets these and runs the entry stub, which
	// loads Value into the result register. The exit stub fills Exit, FP and Value.
	ResumeSP, ResumePC uint64
	Value              uint64
	Exit               Exit
	SystemSP           uint64 // the OS thread's stack pointer at the innermost entry

	Native Native

	HashedLocks [4]HashedLock

	Mount uint64 // see MountContinuation
	// Ended is the number of the last virtual thread that has ended here, which the next to start takes, or 0.
	Ended uint32

	StackStart, StackEnd uint64 // of the Java stack, for signal handlers
}

// HashedLock is a lock that a thread holds, whose word has no room for an owner beside the identity hash.
type HashedLock struct {
	Object NarrowRef // 0 if the entry is free
	Extra  uint32    // holds beyond the first
}

// HashedLocks yields the offsets in a Context of each one's object and extra holds.
func HashedLocks(yield func(object, extra int32) bool) {
	for i := range len(Context{}.HashedLocks) {
		at := int32(unsafe.Offsetof(Context{}.HashedLocks) + uintptr(i)*unsafe.Sizeof(HashedLock{}))
		if !yield(at, at+int32(unsafe.Offsetof(HashedLock{}.Extra))) {
			return
		}
	}
}

// The bits of Context.Halt.
const (
	HaltStopped   = 1 << iota // by the supervisor, with the rest of the world
	HaltSuspended             // by a debugger
	HaltHandshake             // until the operations that other threads have sent it have run
	HaltScanned               // only so that it notes that its roots may change
)

// PollLimit is the Limit of a thread that must come to a safepoint.
const PollLimit = ^uint64(0)

// Exit is why compiled code returned to Go.
type Exit uint64

// The reasons.
const (
	// ExitReturn: the frame at FP returned Value to an interpreted caller or a call-in.
	ExitReturn Exit = iota
	// ExitCall: the Method at Offset Value is to be interpreted. FP is its return word.
	ExitCall
	// ExitInterpret: the frame at FP needs the runtime. It goes on in the
	// interpreter, at the instruction whose index is the low half of Value, in
	// the body whose ID is the high half.
	ExitInterpret
	// ExitStale is ExitInterpret at a site that was unresolved when it was compiled.
	ExitStale
	// ExitHot is ExitInterpret at an Enter or a Loop that has run many times.
	ExitHot
	// ExitSafepoint: optimized code is at the return address Value, with its registers saved at FP.
	ExitSafepoint
	// ExitInvalid: a call has returned Value to invalid code at ResumePC. ResumeSP and FP
	// are the stack and frame registers.
	ExitInvalid
)

// Offsets of Context's fields.
const (
	ContextLimit            = int32(unsafe.Offsetof(Context{}.Limit))
	ContextAllocTop         = int32(unsafe.Offsetof(Context{}.AllocTop))
	ContextAllocAhead       = int32(unsafe.Offsetof(Context{}.AllocAhead))
	ContextAllocEnd         = int32(unsafe.Offsetof(Context{}.AllocEnd))
	ContextBase             = int32(unsafe.Offsetof(Context{}.Base))
	ContextID               = int32(unsafe.Offsetof(Context{}.ID))
	ContextThinLock         = int32(unsafe.Offsetof(Context{}.ThinLock))
	ContextActor            = int32(unsafe.Offsetof(Context{}.Actor))
	ContextMount            = int32(unsafe.Offsetof(Context{}.Mount))
	ContextEnded            = int32(unsafe.Offsetof(Context{}.Ended))
	ContextHashSeed         = int32(unsafe.Offsetof(Context{}.HashSeed))
	ContextThread           = int32(unsafe.Offsetof(Context{}.Thread))
	ContextCarrier          = int32(unsafe.Offsetof(Context{}.Carrier))
	ContextScopedValueCache = int32(unsafe.Offsetof(Context{}.ScopedValueCache))
	ContextException        = int32(unsafe.Offsetof(Context{}.Exception))
	ContextAccess           = int32(unsafe.Offsetof(Context{}.Access))
	ContextPinStart         = int32(unsafe.Offsetof(Context{}.PinStart))
	ContextPinTop           = int32(unsafe.Offsetof(Context{}.PinTop))
	ContextPinLimit         = int32(unsafe.Offsetof(Context{}.PinLimit))
	ContextHalt             = int32(unsafe.Offsetof(Context{}.Halt))
	ContextFP               = int32(unsafe.Offsetof(Context{}.FP))
	ContextPC               = int32(unsafe.Offsetof(Context{}.PC))
	ContextHandleTop        = int32(unsafe.Offsetof(Context{}.HandleTop))
	ContextHandleEnd        = int32(unsafe.Offsetof(Context{}.HandleEnd))
	ContextResumeSP         = int32(unsafe.Offsetof(Context{}.ResumeSP))
	ContextResumePC         = int32(unsafe.Offsetof(Context{}.ResumePC))
	ContextValue            = int32(unsafe.Offsetof(Context{}.Value))
	ContextExit             = int32(unsafe.Offsetof(Context{}.Exit))
	ContextSystemSP         = int32(unsafe.Offsetof(Context{}.SystemSP))
	ContextStackStart       = int32(unsafe.Offsetof(Context{}.StackStart))
	ContextStackEnd         = int32(unsafe.Offsetof(Context{}.StackEnd))
	ContextSize             = int32(unsafe.Sizeof(Context{}))
)
