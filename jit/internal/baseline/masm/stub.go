package masm

// Stub names shared code that compiled methods jump to or call.
type Stub uint8

// The exits are jumped to, with an instruction's index in Temp0 and the body's ID in Temp2.
// The other stubs are called. One that can fail leaves an Outcome, and unless noted has had no effect if it fails.
const (
	ExitInterpret Stub = iota // the interpreter runs the instruction
	ExitStale                 // the same, at a site that was unresolved
	ExitHot                   // a counter is due to be reported

	// These change only the temporaries.

	IsSubtype // succeeds if the class whose Offset is in Temp0 is a subtype of that in Temp1
	Lock      // Temp2 is the address of a lock word that is not simply free, and Temp0 is the word
	Unlock    // the same, for a word that is not simply held once
	// NoteReceiver counts the class in Temp0 in the counters whose Offset is in Temp1. Temp2 has
	// bit 0 set if the counters before those are spare, and bit 1 for those after.
	NoteReceiver

	// These take their arguments in the registers that StubArgument names, and keep only Base, Context, Frame and Stack.

	CopyMemory // (from, to, bytes), which may overlap; fails, partway, on a bus error
	CopyArray  // System.arraycopy's arguments; fails, partway, at an element of the wrong type
	CopyFields // (from, to, bytes) in the heap, with the write barrier
	Clock      // (a C clock's ID); its time in nanoseconds is in Temp0
	// Downcall takes (the address of the first argument's slot), calls the JDK's stub whose address is in Temp0,
	// and returns the result there. It is a safepoint. If it fails, the call has been made and an exception is pending.
	Downcall
)
