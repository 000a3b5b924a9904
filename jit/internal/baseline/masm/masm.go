// Package masm declares the macro assembler through which the baseline compiler emits code.
//
// The compiler decides what the code does: which checks it makes, what is in which register, what is inlined
// and counted. An Assembler decides only how a processor does each step, so a port is one implementation of it.
// This is the bounds check and the load of an int array's element:
//
//	a.Branch(If(S32, index, AboveEqual, InObject(array, layout.ArrayLength)), slow)
//	a.LoadAddress(S64, Temp0, InObject(array, 0))
//	a.Load(S32, result, Indexed(Temp0, index, 2, layout.ArrayData), Plain)
//
// These rules hold for every operation:
//
//   - It changes no register but its destination and the temporaries that its comment names. An implementation
//     that needs more, to form an address or a constant, keeps registers of its own for that.
//   - A result of 32 bits or less is zero-extended to the whole register, as a slot holds it.
//   - Accesses to memory are ordered only as their Order and the fences say, whatever one processor guarantees.
//   - Its arguments are plain values, so that a call through the interface allocates nothing.
package masm

import "github.com/troupe-vm/troupe/jit/internal/frontend"

// Assembler emits one method at a time for one kind of processor.
type Assembler interface {
	Buffer
	Moves
	Memory
	Integers
	Floats
	Control
	Runtime
}

// Label is a place in the code. The zero Label is none.
type Label int32

// Output is what the compiler and its Assembler both add to, beside the code.
type Output struct {
	Relocations []frontend.Relocation
	Cold        []ColdPath
}

// ColdPath is code that is emitted after all the instructions. The compiler binds Label, and then calls Emit.
type ColdPath struct {
	Label Label
	Emit  func()
}

// Defer adds a cold path.
func (o *Output) Defer(label Label, emit func()) { o.Cold = append(o.Cold, ColdPath{label, emit}) }

// Buffer holds the code and its labels.
type Buffer interface {
	// Reset starts a method, whose relocations and cold paths go to out.
	Reset(out *Output)
	// Len is the offset of the next instruction. Offsets never change afterwards.
	Len() int
	// Rewind discards the code from offset on. The caller restores the Output.
	Rewind(offset int)
	// NewLabel returns a label that Bind will place.
	NewLabel() Label
	// Bind places l at the next instruction.
	Bind(l Label)
	// AlignLoop pads the code to where a loop best starts.
	AlignLoop()
	// Finish returns the code, which is valid until Reset.
	Finish() []byte
}

// Moves put values in registers and slots.
type Moves interface {
	// Registers returns how many registers of each class can hold copies of slots.
	Registers() (generals, vectors int)
	// Move copies bits between registers of either class. If one is a vector register, size is S64.
	Move(size Size, dst, src Reg)
	// MoveIf is Move between general registers, if c holds.
	MoveIf(c Condition, size Size, dst, src Reg)
	// MoveConstant sets all of dst.
	MoveConstant(dst Reg, value uint64)
	// MoveSymbol puts a symbol's value in dst.
	MoveSymbol(dst Reg, s Symbol)
	// LoadAddress puts the address itself in dst.
	LoadAddress(size Size, dst Reg, at Address)
	// LoadSlot loads all of a slot into a register of either class.
	LoadSlot(dst Reg, slot int32)
	// StoreSlot is the reverse of LoadSlot.
	StoreSlot(slot int32, src Reg)
	// SetSlot stores a constant in a slot. It changes Temp0.
	SetSlot(slot int32, value uint64)
}

// Memory has the accesses to memory that other threads may see.
type Memory interface {
	// Load zero-extends a value into a register of either class.
	Load(size Size, dst Reg, from Address, order Order)
	// LoadSigned sign-extends a byte or a short to 32 bits.
	LoadSigned(size Size, dst Reg, from Address, order Order)
	// Store writes the low part of a register of either class.
	Store(size Size, to Address, src Reg, order Order)
	// StoreImm writes a constant.
	StoreImm(size Size, to Address, value Imm, order Order)
	// Count adds 1 to 32 bits. It is not atomic.
	Count(at Address)
	// CompareAndSwap stores value if memory equals Temp0, and leaves the old value in Temp0 and an Outcome.
	// It never fails spuriously.
	CompareAndSwap(size Size, at Address, value Reg, order Order)
	// FetchAndAdd adds Temp0 to memory atomically, and leaves the old value in Temp0.
	FetchAndAdd(size Size, at Address, order Order)
	// Swap exchanges Temp0 with memory atomically.
	Swap(size Size, at Address, order Order)
	// Fence orders the accesses around it.
	Fence(f Fence)
	// Guard sends a bus error in the next operation to slow, with the registers as they were.
	// That operation's address is a register with no offset.
	Guard(slow Label)
}

// Integers is arithmetic in general registers.
type Integers interface {
	// Clear sets dst to 0. Unlike a move, it may lose an Outcome.
	Clear(dst Reg)
	// Binary emits dst = dst op src. If op shifts, src is Temp1.
	Binary(op BinaryOp, size Size, dst, src Reg)
	// BinaryImm emits dst = dst op value, where op is not Min or Max.
	BinaryImm(op BinaryOp, size Size, dst Reg, value Imm)
	// Unary emits r = op r. Except for Increment and Negate, it changes Temp0.
	Unary(op UnaryOp, size Size, r Reg)
	// Divide divides Temp0 by a divisor that is not zero, as Java does. It changes Temp0 and Temp2.
	Divide(want Division, size Size, dst, divisor Reg)
	// MultiplyHigh puts in Temp2 the upper 64 bits of Temp0 times y. It changes Temp0.
	MultiplyHigh(s Signedness, y Reg)
	// SignExtend widens the low part of src.
	SignExtend(to, from Size, dst, src Reg)
	// ZeroExtend widens the low part of src to all of dst.
	ZeroExtend(from Size, dst, src Reg)
	// SetIf sets dst to 1 if c holds, and else to 0. It changes Temp0.
	SetIf(c Condition, dst Reg)
	// ThreeWay sets dst to the int -1, 0 or 1, as a signed comparison says. It changes Temp0 and Temp1.
	ThreeWay(c Comparison, dst Reg)
}

// Floats is arithmetic in vector registers. Above a float, a register holds zeros.
type Floats interface {
	// BinaryFloat emits dst = dst op src.
	BinaryFloat(op FloatOp, size Size, dst, src Reg)
	// UnaryFloat emits r = op r. It changes Temp0.
	UnaryFloat(op UnaryFloatOp, size Size, r Reg)
	// MultiplyAdd emits sum += x * y, rounded once. It needs Target.FMA.
	MultiplyAdd(size Size, sum, x, y Reg)
	// FloatRemainder puts in dst Java's remainder of the slots x and y. It changes Temp0, and then the slot spare.
	FloatRemainder(size Size, dst Reg, x, y, spare int32)
	// IntToFloat converts a signed integer.
	IntToFloat(to, from Size, dst, src Reg)
	// FloatToInt truncates and saturates, and gives 0 for NaN. It changes Temp0 and Temp1.
	FloatToInt(to, from Size, dst, src Reg)
	// FloatToFloat converts from the other size, into a register other than src.
	FloatToFloat(to Size, dst, src Reg)
	// ThreeWayFloat sets the general register dst to the int -1, 0 or 1. NaN gives -1. It changes Temp0.
	ThreeWayFloat(size Size, dst, x, y Reg)
	// BranchFloat jumps if x relates to y as a signed cond says. If either is NaN, x counts as less.
	BranchFloat(size Size, x Reg, cond Cond, y Reg, to Label)
}

// Control has the jumps within a method, and the calls between methods.
type Control interface {
	// Jump always jumps.
	Jump(to Label)
	// Branch jumps if c holds.
	Branch(c Condition, to Label)
	// JumpNear is Jump over at most about a dozen simple operations, which may have a shorter form.
	JumpNear(to Label)
	// BranchNear is to Branch as JumpNear is to Jump.
	BranchNear(c Condition, to Label)
	// Compare leaves an Outcome, for several branches to share.
	Compare(c Comparison)
	// JumpTable jumps to the target whose index is in Temp0. It changes Temp0 and Temp1, and keeps the slice.
	JumpTable(targets []Label)
	// SpinWait tells the processor that the thread is waiting in a loop.
	SpinWait()

	// Call calls the code whose address is stored at entry. Stack is just above the callee's return word,
	// before and after. The code that follows is the return address.
	Call(entry Address)
	// OpenFrame starts a method. It points Frame and Stack at the return word, which holds the return address.
	OpenFrame()
	// Return returns through the word that Frame points at.
	Return()
}

// Runtime has the code that all tiers share.
type Runtime interface {
	// JumpToStub leaves through an exit.
	JumpToStub(s Stub)
	// CallStub calls any other stub. The code that follows is the return address.
	CallStub(s Stub)
	// StubArgument returns the register for a stub's argument n. It is not Temp0,
	// and only a stub's last argument may be in another temporary.
	StubArgument(s Stub, n int) Reg
	// MarkCard is the write barrier for the reference whose offset in the space is in slot, which it changes.
	MarkCard(slot Reg)
	// FindSecondary searches the class whose Offset is in Temp0 for the supertype in Temp1. It falls
	// through with the Offset of the layout.Secondary in Temp0, or else jumps to absent.
	FindSecondary(absent Label)
	// DrawHash steps the thread's generator of identity hashes. It falls through with a
	// hashed lock word in dst, or else jumps to again. It changes Temp0.
	DrawHash(dst Reg, again Label)

	// HasIntrinsicStub reports whether there is machine code for all of m's work.
	// A pointer to m would move the description of every callee to the heap.
	HasIntrinsicStub(m frontend.Method, t *frontend.Target) bool
	// IntrinsicStub emits that code, if there is any. It returns the result, or falls through.
	IntrinsicStub(vm frontend.VM, body *frontend.Body, t *frontend.Target)
}
