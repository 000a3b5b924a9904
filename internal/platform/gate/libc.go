package gate

import (
	"runtime"
	"strings"
	"sync"

	"github.com/ebitengine/purego"

	"github.com/troupe-vm/troupe/internal/platform/clock"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

type libcFunctions struct {
	malloc, realloc, free, dlsym, cpuClockID mem.Addr

	create, attrInit, attrDestroy, setDetachState, setGuardSize, setStackSize, leastStack mem.Addr
}

var libc = sync.OnceValue(func() *libcFunctions {
	find := func(name string) mem.Addr {
		fn, err := purego.Dlsym(purego.RTLD_DEFAULT, name)
		if err != nil {
			panic("gate: the C library lacks " + name + ": " + err.Error())
		}
		return mem.Addr(fn)
	}
	return &libcFunctions{
		find("malloc"), find("realloc"), find("free"), find("dlsym"), find("pthread_getcpuclockid"),
		find("pthread_create"), find("pthread_attr_init"), find("pthread_attr_destroy"),
		find("pthread_attr_setdetachstate"), find("pthread_attr_setguardsize"), find("pthread_attr_setstacksize"), find("__pthread_get_minstack"),
	}
})

// Malloc is C's malloc. It returns 0 if there is no memory.
func Malloc(n int) mem.Addr { return mem.Addr(Call(libc().malloc, uintptr(n))) }

// Realloc is C's realloc. If there is no memory it returns 0 and leaves p as it was.
func Realloc(p mem.Addr, n int) mem.Addr {
	return mem.Addr(Call(libc().realloc, uintptr(p), uintptr(n)))
}

// Free is C's free.
func Free(p mem.Addr) { Call(libc().free, uintptr(p)) }

// KeepFreedBlocks has malloc keep blocks of up to a megabyte for reuse, such as zlib's state, and not ask the kernel for
// each. The C library raises its thresholds to the largest block that has been freed. Setting them would stop that.
func KeepFreedBlocks() { Free(Malloc(1 << 20)) }

// CString copies s, and a NUL, into memory from Malloc. It returns 0 if there is no memory.
func CString(s string) mem.Addr {
	p := Malloc(len(s) + 1)
	if p != 0 {
		text := p.Bytes(len(s) + 1)
		text[copy(text, s)] = 0
	}
	return p
}

// Symbol finds name among the process's global symbols, or returns 0.
func Symbol(name string) mem.Addr { return SymbolIn(purego.RTLD_DEFAULT, name) }

// SymbolIn finds name in a library from dlopen, or in its dependencies, or returns 0.
func SymbolIn(handle mem.Addr, name string) mem.Addr {
	if strings.IndexByte(name, 0) >= 0 {
		return 0
	}
	text := CString(name)
	if text == 0 {
		return 0
	}
	defer Free(text)
	return mem.Addr(Call(libc().dlsym, uintptr(handle), uintptr(text)))
}

// Self is pthread_self, without the cost of a call to C. The goroutine must be locked to its thread.
func Self() mem.Addr

// ThreadID returns the kernel's number for a live pthread, which Linux encodes in the ID of its CPU clock.
func ThreadID(pthread mem.Addr) int {
	var id clock.ID
	var pin runtime.Pinner
	pin.Pin(&id)
	defer pin.Unpin()
	Call(libc().cpuClockID, uintptr(pthread), uintptr(mem.Of(&id)))
	return id.Thread()
}
