package interp

import (
	"reflect"
	"runtime"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// ActivationCode returns the machine code of the Go function from which all Java code runs.
// A profiler finds by it where Java's frames belong in a goroutine's stack.
func ActivationCode() mem.Region {
	start := reflect.ValueOf((*activation).run).Pointer()
	end := start
	for f := runtime.FuncForPC(end); f != nil && f.Entry() == start; f = runtime.FuncForPC(end) {
		end++
	}
	return mem.Region{Start: mem.Addr(start), Size: int(end - start)}
}
