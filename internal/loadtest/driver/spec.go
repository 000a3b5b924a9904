// Package driver generates the native half of a load test: a shared library that
// starts pthreads, calls Java from them, checks the results and times each call.
//
// A library is made for one run, with its signature and settings built in, so the
// loop tests no options. It knows the VM only through JNI and function pointers,
// and so every VM runs the same machine code. Its Java side is troupeload.Driver.
package driver

import "time"

// Kind is a type of argument or result. The primitives are their descriptors.
type Kind byte

// The kinds.
const (
	Boolean Kind = 'Z'
	Byte    Kind = 'B'
	Char    Kind = 'C'
	Short   Kind = 'S'
	Int     Kind = 'I'
	Long    Kind = 'J'
	Float   Kind = 'F'
	Double  Kind = 'D'
	// Pointer is an address in a foreign upcall, and an object that wraps one in JNI.
	Pointer Kind = 'P'
	// String and Bytes are parameters that each call copies from a Buffer. JNI makes a String of
	// modified UTF-8 that ends in a NUL, or a byte[]. A foreign upcall passes the address, and Java copies.
	String Kind = 'T'
	Bytes  Kind = 'A'
)

// IsCopied reports whether k is String or Bytes.
func (k Kind) IsCopied() bool { return k == String || k == Bytes }

// IsFloating reports whether k is Float or Double.
func (k Kind) IsFloating() bool { return k == Float || k == Double }

// Source is where an argument's value comes from.
type Source uint8

// The sources.
const (
	Sequence Source = iota // how many calls this thread has made
	Thread                 // the thread's number, from 0
	Random                 // the same series in every run, and another for each thread
	Constant
	Buffer // memory that the harness gives the thread
)

// MaxParameters is the most that a callback may have.
const MaxParameters = 32

// Parameter describes one argument. A struct is one Parameter for each of its fields.
type Parameter struct {
	Kind   Kind
	Source Source
	// Value is a Constant's bits, as a jvalue holds them, or a Buffer's size.
	Value uint64
	// InMemory marks a field of a struct that is too large for registers.
	InMemory bool
}

// Check is how the driver checks each result.
type Check uint8

// The checks.
const (
	// Unchecked takes any result.
	Unchecked Check = iota
	// ByDigest expects what troupeload.Workloads.digest makes of the arguments, plus i
	// in the i-th field of a struct. A pointer must be the first argument, and point to that.
	ByDigest
	// ByCallback passes the arguments and the result to a second Java method, which is not timed.
	ByCallback
)

// Callback is the Java method under test, as C sees it.
type Callback struct {
	Parameters []Parameter
	// Results is empty for void, and has several elements for a struct.
	Results []Kind
	Check   Check
	// Virtual and VirtualCheck say that the method, and that of ByCallback, have a receiver.
	Virtual, VirtualCheck bool
}

// Spec describes one run.
type Spec struct {
	Callback
	JNI            bool // call through JNI, and not through an upcall stub
	AttachEachCall bool
	Threads        int
	CallsPerThread int64 // after which a new pthread takes over; 0 for no limit

	Warmup, Duration time.Duration
	// Rate is the calls to start in a second, over all threads. 0 is unlimited.
	Rate float64
	// Spin is how long before a call is due its thread stops sleeping.
	Spin time.Duration
}

// Interval returns the nanoseconds between calls at the Rate. In each phase, call k
// of thread i is due k*Threads+i intervals after the start.
func (s *Spec) Interval() float64 { return float64(time.Second) / s.Rate }
