package gate

import (
	"unsafe"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Frame is a call from C. It lies on C's stack, just below the arguments that
// came there, and is valid until the handler returns. It must not be copied.
type Frame struct {
	// These two form a System V register save area.
	ints   [intRegisters]uint64
	floats [floatRegisters][2]uint64

	token  uint64
	result uint64
	mode   [4]uint32 //nolint:unused // the assembly's: the caller's floating-point mode, and padding
	link   [2]uint64 //nolint:unused // the assembly's: the caller's RBP and the return address
}

// Offsets in a register save area.
const (
	intsEnd   = uint32(unsafe.Offsetof(Frame{}.floats))
	floatsEnd = uint32(unsafe.Offsetof(Frame{}.token))
)

// Arg is the i-th integer or pointer argument, provided that at most eight floats
// precede it. Where it is narrower than 64 bits, its upper bits are undefined.
func (f *Frame) Arg(i int) uint64 {
	if i < intRegisters {
		return f.ints[i]
	}
	return *f.stackWord(i - intRegisters).U64()
}

// FloatArg is the bits of the i-th floating-point argument, for i below 8.
func (f *Frame) FloatArg(i int) uint64 { return f.floats[i][0] }

// Args lists the arguments after the first skipInts, which are integers or pointers.
func (f *Frame) Args(skipInts int) VaList {
	inRegisters := min(skipInts, intRegisters)
	return VaList{
		intOffset:   8 * uint32(inRegisters),
		floatOffset: intsEnd,
		stack:       f.stackWord(skipInts - inRegisters),
		saved:       mem.Of(f),
	}
}

// Return sets the result, which C may read as an integer or as a float's bits. The default is 0.
func (f *Frame) Return(v uint64) { f.result = v }

func (f *Frame) stackWord(i int) mem.Addr {
	return mem.Of(f) + mem.Addr(unsafe.Sizeof(*f)) + mem.Addr(8*i)
}

// VaList reads arguments in order. It has the layout of C's va_list.
type VaList struct {
	intOffset, floatOffset uint32 // of the next of each kind in saved
	stack, saved           mem.Addr
}

// VaListAt copies the va_list that C passed as an argument. Reading leaves C's own as it was.
func VaListAt(addr mem.Addr) VaList { return *mem.At[VaList](addr) }

// Int returns the next argument, which is an integer or a pointer.
func (v *VaList) Int() uint64 { return v.next(&v.intOffset, 8, intsEnd) }

// Float returns the bits of the next argument, which is floating-point.
// In a variadic call, C has widened a float to a double.
func (v *VaList) Float() uint64 { return v.next(&v.floatOffset, 16, floatsEnd) }

func (v *VaList) next(offset *uint32, step, end uint32) uint64 {
	at := v.stack
	if *offset < end {
		at = v.saved + mem.Addr(*offset)
		*offset += step
	} else {
		v.stack += 8
	}
	return *at.U64()
}
