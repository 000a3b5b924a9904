// Package resources records what the JDK's C libraries take from the process on behalf
// of one VM, so that a VM that ends can give it all back.
//
// Java code leaves files, sockets and selectors open, and relies on the end of the
// process to close them. An embedded VM has no such end. Since each VM has its own
// copy of the JDK's libraries, their imports of open, close and the like are pointed
// at wrappers that keep count. The same wrappers lead a VM's standard streams to Go,
// and keep its descriptors from the host's child processes.
package resources

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Tracker is the account of one VM. Its methods are safe from any goroutine.
type Tracker struct {
	table    mem.Region // a descriptorTable
	code     mem.Region
	wrappers map[string]mem.Addr
	opens    map[string]mem.Addr // what closeOnExec returns
	entries  *gate.Table
	load     func(path string) (mem.Addr, error)
	errno    mem.Addr // the C function that finds it
	copying  sync.WaitGroup

	mu       sync.Mutex
	streams  map[int]io.Writer
	blocks   map[mem.Addr]allocation
	mappings map[mem.Addr]allocation
	allGiven bool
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

// Open returns an empty ledger. It calls load for one of the JDK's libraries that another
// opens. A panic in a call from C goes to recovered, as does thread.ErrStopped.
func Open(load func(path string) (mem.Addr, error), recovered func(reason any, stack []byte)) (l *Tracker, err error) {
	l = &Tracker{
		errno: gate.Symbol("__errno_location"), load: load,
		streams: map[int]io.Writer{}, blocks: map[mem.Addr]allocation{}, mappings: map[mem.Addr]allocation{},
	}
	if l.table, err = mem.Map(mem.SizeOf[descriptorTable]()); err != nil {
		return nil, err
	}
	if l.entries, err = gate.NewTable(slotCount, l.serve, recovered); err != nil {
		return nil, errors.Join(err, l.table.Unmap())
	}
	if err := l.installWrappers(); err != nil {
		return nil, errors.Join(fmt.Errorf("install the ledger's wrappers: %w", err), l.Close(false))
	}
	return l, nil
}

func (l *Tracker) installWrappers() (err error) {
	if l.opens, err = closeOnExec(); err == nil {
		l.code, l.wrappers, err = assembleWrappers(l.table.Start, l.opens, l.entries).install()
	}
	return err
}

// Wrapper returns what one of the JDK's libraries is to call in place of a function
// of the C library, or 0 for the function itself.
func (l *Tracker) Wrapper(library, function string) mem.Addr {
	switch library + " " + function {
	// An Inflater or Deflater that is never ended keeps tens of kilobytes.
	case "libzip.so malloc":
		return l.entries.Entry(mallocSlot)
	case "libzip.so calloc":
		return l.entries.Entry(callocSlot)
	case "libzip.so realloc":
		return l.entries.Entry(reallocSlot)
	case "libzip.so free":
		return l.entries.Entry(freeSlot)
	case "libnio.so mmap64", "libnio.so mmap":
		return l.entries.Entry(mmapSlot)
	case "libnio.so munmap":
		return l.entries.Entry(munmapSlot)
	case "libnio.so dlsym": // which is how it finds openat and fdopendir
		return l.entries.Entry(dlsymSlot)
	case "libjdwp.so dlopen":
		return l.entries.Entry(dlopenSlot)
	// These make a child process's descriptors, which must outlast its exec.
	case "libjava.so pipe":
		return l.wrappers[inheritable+function]
	case "libjava.so dup2":
		return 0
	}
	switch library {
	case debuggerTransport:
		return cmp.Or(l.wrappers[stopping+function], l.wrappers[function], l.opens[function])
	case "libjava.so", "libnio.so", "libnet.so", "libzip.so":
		return cmp.Or(l.wrappers[function], l.opens[function])
	}
	// Other libraries hand their descriptors to code that closes them unseen.
	return l.opens[function]
}

// dlopen loads the debugger's transport as one of the VM's libraries, so that it gets wrappers too.
func (l *Tracker) dlopen(path mem.Addr, mode uint64) mem.Addr {
	if path != 0 && filepath.Base(path.CString()) == debuggerTransport {
		if handle, err := l.load(path.CString()); err == nil {
			return handle
		}
	}
	return mem.Addr(gate.Call(gate.Symbol("dlopen"), uintptr(path), uintptr(mode)))
}

func (l *Tracker) serve(slot int, f *gate.Frame) {
	switch slot {
	case writeSlot:
		f.Return(uint64(l.write(int(int32(f.Arg(0))), mem.Addr(f.Arg(1)).Bytes(int(f.Arg(2))))))
	case mallocSlot:
		f.Return(uint64(l.Realloc(Library, 0, int(f.Arg(0)))))
	case callocSlot:
		size := int(f.Arg(0) * f.Arg(1))
		block := l.Realloc(Library, 0, size)
		if block != 0 {
			clear(block.Bytes(size))
		}
		f.Return(uint64(block))
	case reallocSlot:
		f.Return(uint64(l.Realloc(Library, mem.Addr(f.Arg(0)), int(f.Arg(1)))))
	case freeSlot:
		l.Free(mem.Addr(f.Arg(0)))
	case mmapSlot:
		f.Return(uint64(l.mmap(f)))
	case munmapSlot:
		f.Return(uint64(l.munmap(mem.Region{Start: mem.Addr(f.Arg(0)), Size: int(f.Arg(1))})))
	case dlsymSlot:
		name := mem.Addr(f.Arg(1)).CString()
		if function := gate.SymbolIn(mem.Addr(f.Arg(0)), name); function != 0 {
			f.Return(uint64(cmp.Or(l.Wrapper("libnio.so", name), function)))
		}
	case dlopenSlot:
		f.Return(uint64(l.dlopen(mem.Addr(f.Arg(0)), f.Arg(1))))
	case stopSlot:
		panic(thread.ErrStopped)
	}
}

// fail sets C's errno, and returns what a failed call does.
func (l *Tracker) fail(errno syscall.Errno) int {
	*mem.Addr(gate.Call(l.errno)).U32() = uint32(errno)
	return -1
}

// Close gives back all that is left. The JDK's libraries must be unloaded. If shared, C
// code that the ledger does not watch has run, and what that may have been given is left alone.
func (l *Tracker) Close(shared bool) error {
	l.Sever()
	l.closeSevered()
	err := errors.Join(l.ReleaseMemory(shared), l.releaseMappings(shared), l.entries.Close(), l.table.Unmap())
	if l.code.Size > 0 {
		err = errors.Join(err, l.code.Unmap())
	}
	return err
}
