package masm

// BinaryOp is an operation on two integers, with Java's meaning.
type BinaryOp uint8

// The operations. Shifts and rotations use the low five bits of their count, or six at S64.
const (
	Add BinaryOp = iota
	Sub
	And
	Or
	Xor
	Mul
	Min
	Max
	ShiftLeft
	ShiftRight
	ShiftRightUnsigned
	RotateLeft
	RotateRight
)

// Shifts reports whether op's second operand is a count of bits.
func (op BinaryOp) Shifts() bool { return op >= ShiftLeft }

// UnaryOp is an operation on one integer, with Java's meaning.
type UnaryOp uint8

// The operations.
const (
	Increment UnaryOp = iota
	Negate
	Abs
	BitCount // needs Target.Popcnt
	LeadingZeros
	TrailingZeros
	ReverseBytes
)

// Division says which result of a division is wanted.
type Division uint8

// The results.
const (
	Quotient Division = iota
	Remainder
)

// Signedness says how to read an integer's top bit.
type Signedness uint8

// The readings.
const (
	Unsigned Signedness = iota
	Signed
)

// FloatOp is an operation on two floats or doubles.
type FloatOp uint8

// The operations.
const (
	FloatAdd FloatOp = iota
	FloatSub
	FloatMul
	FloatDiv
)

// UnaryFloatOp is an operation on one float or double.
type UnaryFloatOp uint8

// The operations. Floor, Ceil and Rint need Target.Rounding.
const (
	FloatNegate UnaryFloatOp = iota
	FloatAbs
	Sqrt
	Floor
	Ceil
	Rint
)
