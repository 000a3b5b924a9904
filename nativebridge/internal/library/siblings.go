package library

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Two of the JDK's libraries load others by themselves. libawt asks dladdr where it is, and opens its toolkit and
// libmlib_image from there, and libjdwp opens its transport. A copy is in no folder, and must get the same Set's libraries.

// siblingLoader serves those two functions for one library.
type siblingLoader struct {
	table *gate.Table
	path  mem.Addr // of the library's original, as a C string
}

const (
	dlopenSlot = iota
	dladdrSlot
	loaderSlots
)

func (s *Set) loaderWrappers(library string) (_ map[string]mem.Addr, err error) {
	l := &siblingLoader{path: gate.CString(s.pathOf(library))}
	if l.path == 0 {
		return nil, errors.New("no memory for a library's path")
	}
	l.table, err = gate.NewTable(loaderSlots, func(slot int, f *gate.Frame) {
		if slot == dlopenSlot {
			f.Return(uint64(s.openSibling(mem.Addr(f.Arg(0)), f.Arg(1))))
			return
		}
		f.Return(uint64(gate.Call(gate.Symbol("dladdr"), uintptr(f.Arg(0)), uintptr(f.Arg(1)))))
		*mem.At[mem.Addr](mem.Addr(f.Arg(1))) = l.path // dli_fname comes first
	}, func(value any, _ []byte) { panic(fmt.Sprint("BUG: nativelib: ", value)) })
	if err != nil {
		gate.Free(l.path)
		return nil, err
	}
	s.interposed = append(s.interposed, l)
	return map[string]mem.Addr{"dlopen": l.table.Entry(dlopenSlot), "dladdr": l.table.Entry(dladdrSlot)}, nil
}

// openSibling leaves any other library, and the message for a failure, to the real dlopen.
func (s *Set) openSibling(path mem.Addr, mode uint64) mem.Addr {
	if path != 0 && s.isJDKLibrary(filepath.Base(path.CString())) {
		if handle, err := s.Load(filepath.Join(s.dir, filepath.Base(path.CString()))); err == nil {
			return handle
		}
	}
	return mem.Addr(gate.Call(gate.Symbol("dlopen"), uintptr(path), uintptr(mode)))
}

func (l *siblingLoader) Close() error {
	gate.Free(l.path)
	return l.table.Close()
}
