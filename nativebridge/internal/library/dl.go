package library

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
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

// dlopen binds lazily, as HotSpot does: a library may name functions that it never calls.
func dlopen(path string) (mem.Addr, error) { return dlopenMode(path, rtldLazy) }

func dlopenMode(path string, mode uintptr) (mem.Addr, error) {
	if strings.IndexByte(path, 0) >= 0 {
		return 0, fmt.Errorf("%q: %w", path, unix.EINVAL)
	}
	text := gate.CString(path)
	if text == 0 {
		return 0, unix.ENOMEM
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

func dlclose(handle mem.Addr) { gate.Call(loader().close, uintptr(handle)) }

// isLoaded reports whether the process has a library of that name.
func isLoaded(name string) bool {
	handle, err := dlopenMode(name, rtldLazy|rtldNoLoad)
	if err == nil {
		dlclose(handle)
	}
	return err == nil
}

// openImage loads a library from memory. Where a sandbox denies memory files, or denies running
// them, it takes a file with no name in the first temporary folder that allows that.
func openImage(name string, image []byte) (mem.Addr, error) {
	var failures []error
	for _, dir := range [...]string{inMemory, os.TempDir(), "/dev/shm", "/var/tmp"} {
		file, err := createUnnamed(dir, name)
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

const inMemory = ""

func createUnnamed(dir, name string) (*os.File, error) {
	if dir == inMemory {
		fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
		if err != nil {
			return nil, os.NewSyscallError("memfd_create", err)
		}
		return os.NewFile(uintptr(fd), name), nil
	}
	file, err := os.CreateTemp(dir, "*-"+name)
	if err == nil {
		_ = os.Remove(file.Name()) // the library loads in any case
	}
	return file, err
}

func openWritten(file *os.File, image []byte) (mem.Addr, error) {
	defer file.Close()
	if _, err := file.Write(image); err != nil {
		return 0, err
	}
	return dlopen(freshPath(int(file.Fd())))
}

// isUnmappable tells a fault of the file's place from one of the library.
func isUnmappable(err error) bool {
	_, unwritten := errors.AsType[*os.PathError](err)
	return unwritten || strings.Contains(err.Error(), "failed to map segment")
}

var pathsSpelled atomic.Uint64

// freshPath spells the path of fd as it was never spelled before, with a serial
// number's bits as "./" and "/". Descriptor numbers are reused, and the loader
// answers a path that it has seen with the library that was there then.
func freshPath(fd int) string {
	path := []byte("/proc/self/fd/")
	for serial := pathsSpelled.Add(1); serial != 0; serial >>= 1 {
		if serial&1 != 0 {
			path = append(path, '.')
		}
		path = append(path, '/')
	}
	return string(path) + strconv.Itoa(fd)
}
