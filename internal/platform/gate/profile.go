package gate

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Go's CPU profiler drops the samples of a thread whose M has 0 in profilehz. It brings that field up to
// date, and gives the thread a timer, only when the thread switches goroutines or C calls Go. Compiled
// Java code may do neither for hours, so a profile that starts later would miss all of its time.
//
// So a thread that leaves Go with 0 there stores unknownRate. The profiler then takes its samples from the
// timer of the whole process. No real rate equals it, so the runtime replaces it at its next chance.
const unknownRate = 1<<32 - 1

// forgetProfileRate is for a thread that is about to end. The runtime lends its M to another, and
// would otherwise go on expecting samples from this thread's timer, which never fires again.
func forgetProfileRate() {
	if errLayout == nil {
		*fieldOfM(goLayout.profileRate) = unknownRate
	}
}

// ProfileLayout holds the offsets of the fields that Go's handler of SIGPROF reads as it takes a sample.
type ProfileLayout struct {
	M, Status, SyscallSP, SyscallPC, SyscallBP uintptr // in a g
	CurrentG, CgoCalls, CgoCallers             uintptr // in an m
}

// What no release of Go has changed: where a g has the bounds of its stack, which cgo reads too, and two values of its status.
const (
	StackLow      = 0
	StackHigh     = 8
	StatusRunning = 2
	StatusScans   = 0x1000 // a bit that the collector adds to any status
)

// FindProfileLayout returns an error if the runtime lacks one of the fields.
func FindProfileLayout() (ProfileLayout, error) {
	var err error
	g, m := findType("*runtime.g"), findType("*runtime.m")
	offset := func(holder reflect.Type, name string, size uintptr) uintptr {
		field, found := fieldBehind(holder, name)
		if !found || field.Type.Size() != size {
			err = fmt.Errorf("the runtime of %s has no field %s as Troupe expects, so build with %s or upgrade Troupe", runtime.Version(), name, newestTestedGo)
		}
		return field.Offset
	}
	layout := ProfileLayout{
		offset(g, "m", 8), offset(g, "atomicstatus", 4), offset(g, "syscallsp", 8), offset(g, "syscallpc", 8), offset(g, "syscallbp", 8),
		offset(m, "curg", 8), offset(m, "ncgo", 4), offset(m, "cgoCallers", 8),
	}
	return layout, err
}

// SetSymbolizer has the runtime ask a C function about addresses outside Go's code, as
// runtime.SetCgoTraceback describes, with or without cgo. A process can have only one.
func SetSymbolizer(fn mem.Addr) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("this program has called runtime.SetCgoTraceback, which Go allows only once")
		}
	}()
	runtime.SetCgoTraceback(0, nil, nil, unsafe.Pointer(mem.At[byte](fn)))
	supplySymbolizerCall(fn)
	return nil
}

// supplySymbolizerCall sets _cgo_call_symbolizer_function, unless cgo has.
func supplySymbolizerCall(fn mem.Addr)
