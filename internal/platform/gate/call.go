// Package gate is the crossing between Go and C.
//
// Outward, Run, Call and Invocation make cgo calls: the code runs on the OS
// thread's own stack, and Go's scheduler and collector do not wait for it.
// Inward, a Table gives C function pointers that all lead to one assembly
// routine, which saves the argument registers in a Frame and enters Go.
// StartThread uses that to run Go code on a pthread of its own.
//
// Addresses given to C must lie outside Go's heap and stacks. A call back into
// Go can move the goroutine's stack while the C function is still running.
package gate

import (
	"unsafe"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// MaxArguments is the most that one call passes: Java's 255, and room for JNI's own.
const MaxArguments = 260

//go:linkname cgocall runtime.cgocall
//go:noescape
func cgocall(fn mem.Addr, arg unsafe.Pointer) int32

// Run calls generated code, as the C function void(Context *). If that returns in
// another floating-point mode, Run saves it in the context and sets the standard one.
func Run(code mem.Addr, context *layout.Context) {
	cgocall(runAddress, unsafe.Pointer(&[2]mem.Addr{code, mem.Of(context)}))
}

const contextFloatMode = layout.ContextFloatMode //nolint:unused // the assembly reads it

// Call calls a C function, variadic or not, whose arguments and result are integers or addresses.
// Where the result is narrower than a word, its upper bits are undefined.
// A change that the function makes to the floating-point mode is undone.
func Call(fn mem.Addr, args ...uintptr) uintptr {
	c := outgoing{fn: fn}
	for i, arg := range args {
		if i == intRegisters {
			c.stack = args[i:]
			break
		}
		c.ints[i] = uint64(arg)
	}
	c.run()
	return uintptr(c.intResult)
}

// outgoing is a call as the trampoline sees it. It must be on the goroutine's
// stack: that is how the trampoline finds it again, to store the results.
type outgoing struct {
	fn   mem.Addr
	mode mem.Addr // of the floating-point mode that C keeps between calls, or 0
	registers
	stack                  []uintptr
	intResult, floatResult uint64
}

// registers are the arguments that travel in registers.
type registers struct {
	ints       [intRegisters]uint64
	floats     [floatRegisters]uint64
	floatCount int // which a variadic function wants to know
}

func (c *outgoing) run() {
	if len(c.stack) > MaxArguments {
		panic("BUG: gate: too many arguments")
	}
	cgocall(trampolineAddress, unsafe.Pointer(c))
}

// Invocation gathers the arguments of a C call, in the order of its parameters.
// The zero value is ready. It allocates only for a very long list, and then once.
type Invocation struct {
	registers
	intCount   int
	stackCount int
	short      [16]uintptr // the stack arguments, while they fit
	long       *[MaxArguments]uintptr
}

// Int adds an integer or an address, which the caller has extended to 64 bits.
func (v *Invocation) Int(value uint64) {
	if v.intCount == intRegisters {
		v.push(value)
		return
	}
	v.ints[v.intCount] = value
	v.intCount++
}

// Float adds the bits of a double, or of a float in the low half.
func (v *Invocation) Float(bits uint64) {
	if v.floatCount == floatRegisters {
		v.push(bits)
		return
	}
	v.floats[v.floatCount] = bits
	v.floatCount++
}

func (v *Invocation) push(word uint64) {
	if v.stackCount == len(v.short) {
		if v.long == nil {
			v.long = new([MaxArguments]uintptr)
		}
		copy(v.long[:], v.short[:])
	}
	v.stackCount++
	v.stack()[v.stackCount-1] = uintptr(word)
}

func (v *Invocation) stack() []uintptr {
	if v.stackCount > len(v.short) {
		return v.long[:v.stackCount]
	}
	return v.short[:v.stackCount]
}

// Call calls fn and returns both result registers. The arguments are read before
// fn starts, so a call back into Go may use v again.
//
// The function runs in the saved floating-point mode at mode, which then gets the mode that it leaves.
func (v *Invocation) Call(fn mem.Addr, mode *uint32) (rax, xmm0 uint64) {
	c := outgoing{fn: fn, mode: mem.Of(mode), registers: v.registers, stack: v.stack()}
	c.run()
	return c.intResult, c.floatResult
}
