// Package dl calls the C library's dynamic loader. Symbols are looked up with gate.SymbolIn.
package dl

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"github.com/troupe-vm/troupe/internal/platform/elf"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

// Modes of dlopen. RTLD_LOCAL is 0.
const (
	rtldLazy   = 1
	rtldNoLoad = 4
	rtldGlobal = 0x100
)

type loaderFunctions struct{ open, close, lastError mem.Addr }

var loader = sync.OnceValue(func() loaderFunctions {
	return loaderFunctions{gate.Symbol("dlopen"), gate.Symbol("dlclose"), gate.Symbol("dlerror")}
})

// Open loads a library and returns its handle. It binds lazily, as HotSpot does, since a library
// may name functions that it never calls. When the loader refuses, the error's text is dlerror's.
func Open(path string) (mem.Addr, error) { return open(path, rtldLazy) }

// OpenLoaded is Open for a library that the process already has. It loads nothing.
func OpenLoaded(name string) (mem.Addr, error) { return open(name, rtldLazy|rtldNoLoad) }

func open(path string, mode uintptr) (mem.Addr, error) {
	if strings.IndexByte(path, 0) >= 0 {
		return 0, fmt.Errorf("%q: %w", path, syscall.EINVAL)
	}
	text := gate.CString(path)
	if text == 0 {
		return 0, syscall.ENOMEM
	}
	defer gate.Free(text)
	runtime.LockOSThread() // dlerror answers for its own thread
	defer runtime.UnlockOSThread()
	dl := loader()
	if handle := gate.Call(dl.open, uintptr(text), mode); handle != 0 {
		return mem.Addr(handle), nil
	}
	return 0, errors.New(mem.Addr(gate.Call(dl.lastError)).CString())
}

// Close undoes one Open.
func Close(handle mem.Addr) { gate.Call(loader().close, uintptr(handle)) }

// IsLoaded reports whether the process has a library of that name.
func IsLoaded(name string) bool { return reopen(name, 0) == nil }

// MakeGlobal lets every library bind to the exports of one that is loaded.
func MakeGlobal(name string) error { return reopen(name, rtldGlobal) }

func reopen(name string, mode uintptr) error {
	handle, err := open(name, rtldLazy|rtldNoLoad|mode)
	if err == nil {
		Close(handle)
	}
	return err
}

// PathOf returns where the loader has found a library.
func PathOf(handle mem.Addr) string { return mem.At[linkMap](handle).name.CString() }

// Redirect rewrites a library's global offset table, so that its calls of each imported
// function go to what replacement returns for it. A result of 0 leaves that import alone.
func Redirect(handle mem.Addr, replacement func(function string) mem.Addr) error {
	library := mem.At[linkMap](handle)
	for function, slot := range (elf.Loaded{Bias: library.bias, Dynamic: library.dynamic}).ImportSlots() {
		target := replacement(function)
		if target == 0 {
			continue
		}
		// The page stays writable, since the library's own data may share it.
		page := mem.Region{Start: slot &^ (mem.PageSize - 1), Size: mem.PageSize}
		if err := page.Commit(); err != nil {
			return fmt.Errorf("redirect %s: %w", function, err)
		}
		slot.Atomic64().Store(uint64(target))
	}
	return nil
}

// OpenImage loads a library from memory. Where a sandbox denies memory files, or denies running
// them, it uses an unnamed file in the first temporary folder that allows that.
func OpenImage(name string, image []byte) (mem.Addr, error) {
	var failures []error
	for _, dir := range [...]string{osfile.InMemory, os.TempDir(), osfile.SharedMemoryDir, "/var/tmp"} {
		file, err := osfile.CreateUnnamed(dir, name)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		handle, err := openWritten(file, image)
		if err == nil || !isUnmappable(err) {
			return handle, err
		}
		failures = append(failures, err)
	}
	return 0, errors.Join(failures...)
}

func openWritten(file *os.File, image []byte) (mem.Addr, error) {
	defer file.Close()
	if _, err := file.Write(image); err != nil {
		return 0, err
	}
	return Open(osfile.Of(file).FreshPath())
}

// isUnmappable reports whether the file system is to blame for err, and not the library.
func isUnmappable(err error) bool {
	_, unwritten := errors.AsType[*os.PathError](err)
	return unwritten || strings.Contains(err.Error(), "failed to map segment")
}
