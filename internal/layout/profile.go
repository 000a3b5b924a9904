package layout

import "unsafe"

// Counters is what baseline code records at one instruction, for the optimizer. A
// body's profile has one for each instruction. Threads update them with no locks,
// so they are only estimates.
//
// A call that meets more than two classes of receiver notes them in the counters of the instructions
// next to it, if those are spare. There, Others counts Classes[0], and Second counts Classes[1].
type Counters struct {
	// Count is how often control came to an Enter, a Loop, a conditional branch, a
	// call or a case of a Switch.
	Count uint32
	// Second is how often a branch fell through, or a call's receiver was of Classes[1].
	Second uint32
	// Others is how often a call's receiver was of neither class.
	Others  uint32
	Classes [2]Offset
	// Traps is how often optimized code has taken an uncommon trap because of this instruction.
	Traps uint16
	// Throws is how often the runtime has seen an exception start at this instruction, or pass through it. It saturates.
	Throws uint16
}

// OftenThrown is the count of Throws from which optimized code handles an instruction's exceptions itself.
const OftenThrown = 16

// Offsets of Counters' fields.
const (
	CountersCount   = int32(unsafe.Offsetof(Counters{}.Count))
	CountersSecond  = int32(unsafe.Offsetof(Counters{}.Second))
	CountersOthers  = int32(unsafe.Offsetof(Counters{}.Others))
	CountersClasses = int32(unsafe.Offsetof(Counters{}.Classes))
	CountersSize    = int32(unsafe.Sizeof(Counters{}))
)
