package masm

// Cond is a relation between two operands.
type Cond uint8

// The relations. Less and Greater are signed; Below and Above are unsigned.
const (
	Equal Cond = iota
	NotEqual
	Less
	GreaterEqual
	Greater
	LessEqual
	Below
	AboveEqual
	Above
	BelowEqual
	NoneSet // x & y == 0, where y is an Imm
	AnySet
)

// Not returns the relation that holds when c does not.
func (c Cond) Not() Cond { return c ^ 1 }

// Swapped returns the relation to use when the operands change places.
func (c Cond) Swapped() Cond {
	switch c {
	case Less, GreaterEqual, Below, AboveEqual:
		return c + (Greater - Less)
	case Greater, LessEqual, Above, BelowEqual:
		return c - (Greater - Less)
	default:
		return c
	}
}

// Operand is a Reg, an Address, an Imm or a Symbol. It exists so that comparisons are easy to write,
// and never reaches an Assembler: an argument of an interface's method would be boxed on the heap.
type Operand interface{ operand() }

func (Reg) operand()     {}
func (Address) operand() {}
func (Imm) operand()     {}
func (Symbol) operand()  {}

// Form says which fields of a Comparison are its operands.
type Form uint8

// The forms.
const (
	Earlier      Form = iota // none: see Outcome
	RegReg                   // X and Y
	RegImm                   // X and Imm
	RegMemory                // X and At
	MemoryImm                // At and Imm
	MemorySymbol             // At and Symbol
)

// Comparison is two operands of one size.
type Comparison struct {
	Form   Form
	Size   Size
	X, Y   Reg
	Imm    Imm
	At     Address
	Symbol Symbol
	Order  Order // of the load from At
}

// Comparing pairs two operands, which must make one of the forms.
func Comparing(size Size, x, y Operand) Comparison {
	c := Comparison{Size: size}
	c.set(x, y)
	return c
}

func (c *Comparison) set(x, y Operand) {
	switch x := x.(type) {
	case Reg:
		c.X = x
		switch y := y.(type) {
		case Reg:
			c.Form, c.Y = RegReg, y
		case Imm:
			c.Form, c.Imm = RegImm, y
		case Address:
			c.Form, c.At = RegMemory, y
		}
	case Address:
		c.At = x
		switch y := y.(type) {
		case Imm:
			c.Form, c.Imm = MemoryImm, y
		case Symbol:
			c.Form, c.Symbol = MemorySymbol, y
		}
	}
	if c.Form == Earlier {
		panic("BUG: masm: no comparison takes these operands")
	}
}

// Condition is what a branch or a conditional move depends on.
type Condition struct {
	Comparison
	Cond Cond
}

// If is the condition that x relates to y as cond says.
func If(size Size, x Operand, cond Cond, y Operand) (c Condition) {
	c.Size, c.Cond = size, cond
	c.set(x, y)
	return c
}

// IfZero is the condition that the low 32 bits of r are zero, as in a null reference.
func IfZero(r Reg) Condition { return Condition{Comparison{Form: RegImm, Size: S32, X: r}, Equal} }

// IfNotZero is the opposite of IfZero.
func IfNotZero(r Reg) Condition {
	return Condition{Comparison{Form: RegImm, Size: S32, X: r}, NotEqual}
}

// Ordered returns c with an order for its load.
func (c Condition) Ordered(order Order) Condition {
	c.Order = order
	return c
}

// Outcome is the condition that the operands of the last Compare related as cond says. Only loads,
// moves, jumps and branches on an Outcome may come between the two.
func Outcome(cond Cond) Condition { return Condition{Cond: cond} }

// Succeeded is the Outcome of a CompareAndSwap or a stub that has done its work.
func Succeeded() Condition { return Outcome(Equal) }

// Failed is the opposite of Succeeded.
func Failed() Condition { return Outcome(NotEqual) }
