// Package ledger records what the JDK's C libraries take from the process on behalf
// of one VM, so that a VM that ends can give it all back.
//
// Java code leaves files, sockets and selectors open, and relies on the end of the
// process to close them. An embedded VM has no such end. Since each VM has its own
// copy of the JDK's libraries, their imports of open, close and the like are pointed
// at wrappers that keep count. The same wrappers lead a VM's standard streams to Go.
package ledger

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/gate"
	"github.com/troupe-vm/troupe/internal/mem"
)

// Ledger is the account of one VM. Its methods are safe from any goroutine.
type Ledger struct {
	table    mem.Region // a descriptorTable
	code     mem.Region
	wrappers map[string]mem.Addr
	entries  *gate.Table
	errno    mem.Addr // the C function that finds it
	copying  sync.WaitGroup

	mu       sync.Mutex
	streams  map[int]io.Writer
	blocks   map[mem.Addr]Owner
	mappings map[mem.Addr]int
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
	slotCount
)

// Open returns an empty ledger. A panic in a call from C goes to recovered.
func Open(recovered func(reason any, stack []byte)) (l *Ledger, err error) {
	l = &Ledger{
		errno:   gate.Symbol("__errno_location"),
		streams: map[int]io.Writer{}, blocks: map[mem.Addr]Owner{}, mappings: map[mem.Addr]int{},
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

func (l *Ledger) installWrappers() (err error) {
	code, offsets := assembleWrappers(l.table.Start, l.entries.Entry(writeSlot))
	if l.code, err = mem.Map(len(code)); err != nil {
		return err
	}
	l.wrappers = map[string]mem.Addr{}
	for name, offset := range offsets {
		l.wrappers[name] = l.code.Start + mem.Addr(offset)
	}
	pages := l.code.Start.Bytes(l.code.Size)
	copy(pages, code)
	return unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC)
}

// Wrapper returns what one of the JDK's libraries is to call in place of a function
// of the C library, or 0 for the function itself.
func (l *Ledger) Wrapper(library, function string) mem.Addr {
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
	}
	// Other libraries hand their descriptors to code that closes them unseen.
	switch library {
	case "libjava.so", "libnio.so", "libnet.so", "libzip.so":
		return l.wrappers[function]
	}
	return 0
}

func (l *Ledger) serve(slot int, f *gate.Frame) {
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
	}
}

// fail sets C's errno, and returns what a failed call does.
func (l *Ledger) fail(errno unix.Errno) int {
	*mem.Addr(gate.Call(l.errno)).U32() = uint32(errno)
	return -1
}

// Close gives everything back. The JDK's libraries must be unloaded. If shared, C
// code that the ledger does not watch has had the program's memory, and may have
// freed it or kept it, so that memory is left alone.
func (l *Ledger) Close(shared bool) error {
	l.Sever()
	l.closeSevered()
	err := errors.Join(l.releaseMemory(shared), l.entries.Close(), l.table.Unmap())
	if l.code.Size > 0 {
		err = errors.Join(err, l.code.Unmap())
	}
	return err
}
