// Package abi is what all generated Java code agrees on: the use of registers,
// the stubs that it shares, and the sequences that touch the VM's data structures.
package abi

// Stub names shared code that compiled methods jump to or call.
type Stub uint8

// The stubs. Their registers are described beside the register conventions.
const (
	ExitInterpret Stub = iota
	ExitStale
	ExitHot
	Runtime
	IsSubtype
	Lock
	Unlock
	CopyMemory
	CopyArray
	CopyFields
	Clock
	Downcall
	NoteReceiver

	StubCount
)
