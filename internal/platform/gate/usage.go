package gate

import (
	"errors"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// This file asks glibc about its memory, for operators' reports.

// ThreadStack returns the C stack of the calling OS thread, or nothing if there is no memory to ask with.
func ThreadStack() (stack mem.Region) {
	type query struct {
		_     [8]uint64 // a pthread_attr_t
		stack mem.Region
	}
	block := Malloc(mem.SizeOf[query]())
	defer Free(block)
	if block == 0 || int32(Call(Symbol("pthread_getattr_np"), Call(Symbol("pthread_self")), uintptr(block))) != 0 {
		return stack
	}
	defer Call(libc().attrDestroy, uintptr(block))
	found := &mem.At[query](block).stack
	Call(Symbol("pthread_attr_getstack"), uintptr(block), uintptr(mem.Of(&found.Start)), uintptr(mem.Of(&found.Size)))
	return *found
}

// TrimMalloc gives the free pages of C's heap back to the system.
func TrimMalloc() { Call(Symbol("malloc_trim"), 0) }

// MallocInfo returns the XML in which glibc describes C's heap.
func MallocInfo() (string, error) {
	errNoMemory := errors.New("C's heap has no memory for the report") //nolint:staticcheck // C is a name
	block := Malloc(mem.SizeOf[mem.Region]())
	if block == 0 {
		return "", errNoMemory
	}
	defer Free(block)
	text := mem.At[mem.Region](block)
	stream := Call(Symbol("open_memstream"), uintptr(mem.Of(&text.Start)), uintptr(mem.Of(&text.Size)))
	if stream == 0 {
		return "", errNoMemory
	}
	Call(Symbol("malloc_info"), 0, stream)
	Call(Symbol("fclose"), stream)
	if text.Start == 0 {
		return "", errNoMemory
	}
	defer Free(text.Start)
	return text.Start.CString(), nil
}
