// Package resources records what the JDK's C libraries take from the process on behalf
// of one VM, so that a VM that ends can give it all back.
//
// Java code leaves files, sockets and selectors open, and relies on the end of the
// process to close them. An embedded VM has no such end. Since each VM has its own
// copy of the JDK's libraries, their imports of open, close and the like are pointed
// at wrappers that record each one. The same wrappers redirect a VM's standard streams to Go,
// and keep the host's child processes from inheriting its descriptors.
package resources

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Tracker holds the descriptors, blocks and mappings of one VM. Its methods are safe from any goroutine.
type Tracker struct {
	table    mem.Region // a descriptorTable
	code     mem.Region
	wrappers map[string]mem.Addr
	opens    map[string]mem.Addr // what closeOnExec returns
	entries  *gate.Table
	load     func(path string) (mem.Addr, error)
	errno    mem.Addr // the C function that finds it
	copying  sync.WaitGroup

	mu         invariant.Mutex[invariant.NativeTable]
	streams    map[int]io.Writer
	blocks     map[mem.Addr]allocation
	mappings   map[mem.Addr]allocation
	allExposed bool
}

// The calls that Go serves.
const (
	writeSlot = iota
	mallocSlot
	callocSlot
	reallocSlot
	freeSlot
	mmapSlot
	munmapSlot
	dlsymSlot
	dlopenSlot
	stopSlot
	slotCount
)

// debuggerTransport is loaded by libjdwp itself, and has a thread that waits for the debugger.
const debuggerTransport = "libdt_socket.so"

// Open returns an empty Tracker. It calls load for one of the JDK's libraries that another
// opens. A panic in a call from C goes to recovered, as does thread.ErrStopped.
func Open(load func(path string) (mem.Addr, error), recovered func(reason any, stack []byte)) (t *Tracker, err error) {
	t = &Tracker{
		errno: gate.Symbol("__errno_location"), load: load,
		streams: map[int]io.Writer{}, blocks: map[mem.Addr]allocation{}, mappings: map[mem.Addr]allocation{},
	}
	if t.table, err = mem.Map(mem.SizeOf[descriptorTable]()); err != nil {
		return nil, err
	}
	if t.entries, err = gate.NewTable(slotCount, t.serve, recovered); err != nil {
		return nil, errors.Join(err, t.table.Unmap())
	}
	if err := t.installWrappers(); err != nil {
		return nil, errors.Join(fmt.Errorf("install the resource tracker's wrappers: %w", err), t.Close(false))
	}
	return t, nil
}

func (t *Tracker) installWrappers() (err error) {
	if t.opens, err = closeOnExec(); err == nil {
		t.code, t.wrappers, err = assembleWrappers(t.table.Start, t.opens, t.entries).install()
	}
	return err
}

// Wrapper returns what one of the JDK's libraries is to call in place of a function
// of the C library, or 0 for the function itself.
func (t *Tracker) Wrapper(library, function string) mem.Addr {
	switch library + " " + function {
	// An Inflater or Deflater that is never ended keeps tens of kilobytes.
	case "libzip.so malloc":
		return t.entries.Entry(mallocSlot)
	case "libzip.so calloc":
		return t.entries.Entry(callocSlot)
	case "libzip.so realloc":
		return t.entries.Entry(reallocSlot)
	case "libzip.so free":
		return t.entries.Entry(freeSlot)
	case "libnio.so mmap64", "libnio.so mmap":
		return t.entries.Entry(mmapSlot)
	case "libnio.so munmap":
		return t.entries.Entry(munmapSlot)
	case "libnio.so dlsym": // which is how it finds openat and fdopendir
		return t.entries.Entry(dlsymSlot)
	case "libjdwp.so dlopen":
		return t.entries.Entry(dlopenSlot)
	// These make a child process's descriptors, which must outlast its exec.
	case "libjava.so pipe":
		return t.wrappers[inheritable+function]
	case "libjava.so dup2":
		return 0
	}
	switch library {
	case debuggerTransport:
		return cmp.Or(t.wrappers[stopping+function], t.wrappers[function], t.opens[function])
	case "libjava.so", "libnio.so", "libnet.so", "libzip.so":
		return cmp.Or(t.wrappers[function], t.opens[function])
	}
	// Other libraries hand their descriptors to code that closes them without a wrapper.
	return t.opens[function]
}

// dlopen loads the debugger's transport as one of the VM's libraries, so that it gets wrappers too.
func (t *Tracker) dlopen(path mem.Addr, mode uint64) mem.Addr {
	if path != 0 && filepath.Base(path.CString()) == debuggerTransport {
		if handle, err := t.load(path.CString()); err == nil {
			return handle
		}
	}
	return mem.Addr(gate.Call(gate.Symbol("dlopen"), uintptr(path), uintptr(mode)))
}

func (t *Tracker) serve(slot int, f *gate.Frame) {
	switch slot {
	case writeSlot:
		f.Return(uint64(t.write(int(int32(f.Arg(0))), mem.Addr(f.Arg(1)).Bytes(int(f.Arg(2))))))
	case mallocSlot:
		f.Return(uint64(t.Realloc(Library, 0, int(f.Arg(0)))))
	case callocSlot:
		size := int(f.Arg(0) * f.Arg(1))
		block := t.Realloc(Library, 0, size)
		if block != 0 {
			clear(block.Bytes(size))
		}
		f.Return(uint64(block))
	case reallocSlot:
		f.Return(uint64(t.Realloc(Library, mem.Addr(f.Arg(0)), int(f.Arg(1)))))
	case freeSlot:
		t.Free(mem.Addr(f.Arg(0)))
	case mmapSlot:
		f.Return(uint64(t.mmap(f)))
	case munmapSlot:
		f.Return(uint64(t.munmap(mem.Region{Start: mem.Addr(f.Arg(0)), Size: int(f.Arg(1))})))
	case dlsymSlot:
		name := mem.Addr(f.Arg(1)).CString()
		if function := gate.SymbolIn(mem.Addr(f.Arg(0)), name); function != 0 {
			f.Return(uint64(cmp.Or(t.Wrapper("libnio.so", name), function)))
		}
	case dlopenSlot:
		f.Return(uint64(t.dlopen(mem.Addr(f.Arg(0)), f.Arg(1))))
	case stopSlot:
		panic(thread.ErrStopped)
	}
}

// fail sets C's errno, and returns what a failed call does.
func (t *Tracker) fail(errno syscall.Errno) int {
	*mem.Addr(gate.Call(t.errno)).U32() = uint32(errno)
	return -1
}

// Close frees all that is left. The JDK's libraries must be unloaded. foreign says that C code
// from outside the JDK has run, and then the memory that may have been exposed to it is left alone.
func (t *Tracker) Close(foreign bool) error {
	t.Sever()
	t.closeSevered()
	err := errors.Join(t.ReleaseMemory(foreign), t.releaseMappings(foreign), t.entries.Close(), t.table.Unmap())
	if t.code.Size > 0 {
		err = errors.Join(err, t.code.Unmap())
	}
	return err
}
