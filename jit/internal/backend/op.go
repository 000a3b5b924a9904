package backend

import "cmp"

// Op is what an instruction does. Unless its comment says otherwise, an operation works on values of the instruction's
// Kind. If the instruction has a Width, it works on each lane of vectors of that many bytes.
type Op uint8

// The operations. Numbers refer to arguments.
const (
	Move        Op = iota // made by the allocator: copies 0 to the result. If 0 is nowhere, it is computed again, from 1 if it has a Base
	Materialize           // computes a result that is not of the form Computed, and keeps it in a register for a while
	KeepAlive             // has its argument computed, and keeps it reachable up to here

	Add
	Sub
	Mul
	Div // an integer divisor is not zero
	Rem
	And
	Or
	Xor
	Min // as Java's
	Max
	MulHigh
	UnsignedMulHigh
	Shl // of a vector: by a vector or a scalar, which is within the lane's width
	Shr
	Ushr
	Rol
	Neg
	Abs
	Sqrt
	FMA
	Round   // Aux is a Rounding
	Convert // from From, as the bytecodes do. Lanes of integers are cut or sign-extended, and those of Char or Boolean zero-extended
	Narrow  // an int, to From
	Bits    // the same bits as another kind. A wider vector is filled with zeros
	Compare // -1, 0 or 1; Aux if unordered
	Select  // Test(0, 1) ? 2 : 3
	BitCount
	LeadingZeros
	TrailingZeros
	ReverseBytes

	Broadcast  // a scalar to every lane
	LaneTest   // lanes of ones where Test(0, 1), and of zeros elsewhere
	Blend      // lanes of 1 where the mask 0 has ones, and of 2 elsewhere
	MaskBits   // a long with a bit for each lane of a mask
	ShiftDown  // the bytes from Aux to twice that, which is a power of two, at the bottom; the others are unspecified
	FirstLane  // as a scalar
	Permute    // the lanes of 0 that the lanes of 1 number, modulo the number of lanes
	Compress   // the lanes of 0 that the mask 1 sets, moved together, and then zeros. If Aux is 1, the reverse
	Gather     // the elements of the array 0 that the ints in 1 number
	LaneNumber // the constant 0, 1, 2 ...

	// These access the memory at the instruction's Address, which uses 0 and 1.

	Load           // a vector whose lanes are narrower in memory, if From is set, is widened as by Convert
	Store          // 2
	LoadMasked     // the lanes that the mask 2 sets, and zeros. The others are not touched, and so cannot fault
	StoreMasked    // the lanes of 2 that the mask 3 sets
	CompareAndSwap // from 2 to 3. The result is what was there, or whether it was 2 if Aux is 1
	FetchAndAdd    // 2
	Swap           // 2
	MarkCard       // the write barrier

	Fence // of the instruction's Order
	SpinHint

	IsSubtype     // whether class 0 is a subtype of 1
	HasSecondary  // the same, where 1 is a secondary supertype whose bit is Aux
	FindInterface // the entry at Address.Offset in class 0's table for 1, whose bit is Aux; or 0
	SelectMethod  // what class 0 selects for method 1, or 0
	Mismatch      // where the bytes of strings 0 and 1 first differ; 2 or more if not among the first 2
	Copy          // from array 0 at index 1 to array 2 at index 3, of 4 elements of the kind From, with the write barrier if they need it

	// These have a Safepoint.

	Guard // leaves the code unless Test(0, 1)
	Poll
	Allocate // class 0, of Aux bytes; with a length in 1, of elements of Kind
	Serve    // has the runtime do the safepoint's action
	Lock
	Unlock

	// These make a call. No register survives one.

	StoreArgument // 0, in the slot that is Aux above the last
	Call          // of method 0, with Aux slots of arguments, all in the stack
	CallRegisters // the same, with the last slots in 1, 2 ... instead
	Downcall      // of the C stub at address 0

	// These end a block.

	Jump
	Branch // Test(0, 1) ? successor 0 : successor 1
	Switch // on 0, by Cases; successor 0 is the default
	Return
	Throw // 0, straight to the caller if Aux is 1 and the caller is ready for it, and otherwise through the runtime
	Exit

	// OpCount is the number of operations, for arrays that they index.
	OpCount
)

// Calls reports whether o is a call.
func (o Op) Calls() bool { return o >= Call && o <= Downcall }

// Commutes reports whether the order of o's two arguments does not matter.
func (o Op) Commutes() bool { return o == Add || o == Mul || o >= And && o <= UnsignedMulHigh }

// Rounding is the direction of a Round.
type Rounding int64

// The directions.
const (
	ToEven Rounding = iota
	Down
	Up
)

// Order is what an access or a fence demands of the accesses around it.
type Order uint8

// The orders.
const (
	// Plain demands nothing.
	Plain Order = iota
	// Acquire keeps later accesses after this load, or after the loads before this fence.
	Acquire
	// Release keeps earlier accesses before this store, or before the stores after this fence.
	Release
	// Publish is a fence that keeps earlier stores before later ones. It comes between
	// the initialization of an object and any store that lets other threads see it.
	Publish
	// Sequential is Acquire and Release, and also keeps a store before a later Sequential load.
	Sequential
)

// Relation is how two values compare. Each is next to its opposite.
type Relation uint8

// The relations. The last four are unsigned.
const (
	Equal Relation = iota
	NotEqual
	Less
	GreaterEqual
	Greater
	LessEqual
	Below
	AboveEqual
	Above
	BelowEqual
)

// Swapped is the same relation with its operands exchanged.
func (r Relation) Swapped() Relation {
	return [...]Relation{Equal, NotEqual, Greater, LessEqual, Less, GreaterEqual, Above, BelowEqual, Below, AboveEqual}[r]
}

// Holds reports whether r holds between two integers.
func (r Relation) Holds(x, y int64) bool {
	order := cmp.Compare(x, y)
	if r >= Below {
		order, r = cmp.Compare(uint64(x), uint64(y)), r-Below+Less
	}
	return [...]bool{order == 0, order != 0, order < 0, order >= 0, order > 0, order <= 0}[r]
}

func (r Relation) String() string {
	return [...]string{"==", "!=", "<", ">=", ">", "<=", "<u", ">=u", ">u", "<=u"}[r]
}

// Test is a comparison of two values of one kind.
type Test struct {
	Relation  Relation
	Unordered bool // the outcome if either is NaN
}

// Not is the opposite test.
func (t Test) Not() Test { return Test{t.Relation ^ 1, !t.Unordered} }

// Swapped is the same test with its operands exchanged.
func (t Test) Swapped() Test { return Test{t.Relation.Swapped(), t.Unordered} }
