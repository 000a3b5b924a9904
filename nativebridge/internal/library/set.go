// Package library loads the JDK's native libraries, and the libjvm.so that they link against.
//
// That libjvm.so is generated in memory, and its exports jump to the gate. The
// JDK's libraries keep class and field IDs in C statics, so VMs cannot share
// them. One VM at a time uses the real names and the files in place. Every other
// loads copies in which a tag replaces the "lib" of each name: 001java.so needs
// 001jvm.so. Only Publish uses RTLD_GLOBAL, which would capture other VMs' calls.
// A bundle's libraries have no files, so they are always loaded as copies.
//
// Where Troupe is itself loaded as libjvm.so, the generated library has another name. See ExportThrough.
package library

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/platform/dl"
	"github.com/troupe-vm/troupe/internal/platform/elf"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/internal/platform/vfs"
)

// ErrClosed means that the Set has been closed.
var ErrClosed = errors.New("native libraries are closed")

// Set is the native libraries of one VM. Its methods are safe from any goroutine.
type Set struct {
	dir     string // the JDK's lib directory
	tag     tag
	symbols []string
	table   *gate.Table
	jvm     mem.Addr // the generated library's handle
	// seesMounts says that the JDK's libraries can read the files of package vfs.
	seesMounts bool

	mu      invariant.Mutex[invariant.Libraries]
	jdk     map[string]mem.Addr // handles by real file name; nil once closed
	pinned  []mem.Addr          // the JDK's libraries and what they need, in order of loading
	foreign []mem.Addr          // other libraries, once for each Load

	copies     map[osfile.ID]mem.Addr // of other libraries
	resident   map[string]bool        // the paths of those that stay loaded
	ranForeign bool
	wrapper    func(library, function string) mem.Addr // nil until Redirect
	interposed []io.Closer                             // the wrappers that the Set itself has made
}

// Open loads a generated libjvm.so, and nothing else, for the JDK at javaHome.
// A call of one of its Symbols runs handler with that symbol's number.
// A panic in handler goes to recovered, as gate.NewTable describes.
func Open(javaHome string, handler func(symbol int, f *gate.Frame), recovered func(any, []byte)) (*Set, error) {
	dir, err := filepath.Abs(filepath.Join(javaHome, "lib"))
	if err != nil {
		return nil, err
	}
	symbols, err := jvmSymbols(dir)
	if err != nil {
		return nil, err
	}
	table, err := gate.NewTable(len(symbols)+len(jioFunctions), func(slot int, f *gate.Frame) {
		if slot < len(symbols) {
			handler(slot, f)
		} else {
			jioFunctions[slot-len(symbols)].serve(f)
		}
	}, recovered)
	if err != nil {
		return nil, err
	}
	s := &Set{dir: dir, symbols: symbols, table: table, seesMounts: vfs.InUse(), copies: map[osfile.ID]mem.Addr{}, resident: map[string]bool{}}
	if err := s.loadJVM(); err != nil {
		return nil, errors.Join(fmt.Errorf("load the generated %s: %w", jvmName, err), table.Close())
	}
	return s, nil
}

func (s *Set) loadJVM() error {
	jvm := elf.Library{Version: jdk.VMSymbolVersion, Code: s.table.Code()}
	export := func(name string) { // as the next entry of the table
		jvm.Exports = append(jvm.Exports, elf.Export{Name: name, Offset: len(jvm.Exports) * gate.EntrySize, Size: gate.EntrySize})
	}
	for _, name := range s.symbols {
		export(name)
	}
	for _, fn := range jioFunctions {
		export(fn.name)
	}
	err := claimTag(func(t tag) (err error) {
		s.tag, jvm.Soname = t, t.generatedName()
		s.jvm, err = dl.OpenImage(jvm.Soname, jvm.Bytes())
		return err
	})
	if err != nil {
		return err
	}
	s.jdk, s.pinned = map[string]mem.Addr{jvmName: s.jvm}, []mem.Addr{s.jvm}
	if bindExports != 0 && s.InPlace() {
		gate.Call(bindExports, uintptr(s.jvm))
		return s.Publish()
	}
	return nil
}

// Symbols names each symbol number, in sorted order. Callers must not change the slice.
func (s *Set) Symbols() []string { return s.symbols }

// InPlace reports whether s uses the JDK's own names. If it does not,
// a library from outside the JDK that links against libjvm.so or libjava.so is copied too.
func (s *Set) InPlace() bool { return s.tag == realNames }

// loadsCopies reports whether the JDK's libraries are loaded from memory.
func (s *Set) loadsCopies() bool { return !s.InPlace() || vfs.Contains(s.dir) }

// Publish makes libjvm.so's exports global, as the java command does, so that a library
// can call JNI_GetCreatedJavaVMs without linking against it. The process must have no other VM.
func (s *Set) Publish() error { return dl.MakeGlobal(s.tag.generatedName()) }

// Load opens the library at path and returns its dlopen handle. Any libjvm.so
// means the generated one. When the loader refuses, the error's text is dlerror's.
func (s *Set) Load(path string) (mem.Addr, error) {
	if name := filepath.Base(path); name == jvmName || s.isJDKFile(path) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.jdk == nil {
			return 0, ErrClosed
		}
		return s.loadFromJDK(name)
	}
	path, err := vfs.RealPath(path)
	if err != nil {
		return 0, err
	}
	return s.loadForeign(path)
}

// isJDKFile reports whether path is in the JDK's lib directory, or is what a link there leads to.
func (s *Set) isJDKFile(path string) bool {
	dir, name := filepath.Split(path)
	if name == "" || dir == "" {
		return false
	} else if filepath.Clean(dir) == s.dir {
		return true
	}
	theirs, err := os.Stat(path)
	if err != nil {
		return false
	}
	ours, err := os.Stat(filepath.Join(s.dir, name))
	return err == nil && os.SameFile(theirs, ours)
}

func (s *Set) loadFromJDK(name string) (handle mem.Addr, err error) {
	if handle, ok := s.jdk[name]; ok {
		return handle, nil
	}
	// The VM itself serves libjimage's one native method, and each load leaks its C++ runtime's 72 KiB.
	if name == "libjimage.so" && (s.wrapper != nil || s.loadsCopies()) {
		return s.jvm, nil
	}
	if s.loadsCopies() {
		handle, err = s.loadCopy(name)
	} else {
		handle, err = dl.Open(s.pathOf(name))
	}
	if err != nil {
		return 0, err
	}
	s.jdk[name], s.pinned = handle, append(s.pinned, handle)
	return handle, s.redirect(name, handle)
}

// pathOf resolves links, which a home from troupe jdk has for its libraries. Their $ORIGIN must be
// their own directory: some builds of the JDK find libz and its like from there.
func (s *Set) pathOf(name string) string {
	path := filepath.Join(s.dir, name)
	if target, err := os.Readlink(path); err == nil && filepath.IsAbs(target) {
		return target
	}
	return path
}

// Lookup finds symbol in a library or its dependencies, or returns 0. Handle 0 is RTLD_DEFAULT.
func (s *Set) Lookup(handle mem.Addr, symbol string) mem.Addr { return gate.SymbolIn(handle, symbol) }

// Unload undoes one Load. The JDK's own libraries stay until Close.
func (s *Set) Unload(handle mem.Addr) {
	s.mu.Lock()
	i := slices.Index(s.foreign, handle)
	if i >= 0 {
		s.foreign = slices.Delete(s.foreign, i, i+1)
	}
	s.mu.Unlock()
	if i >= 0 {
		dl.Close(handle)
	}
}

// Close unloads every library. No thread may be in one, or return to one later:
// a VM that leaves threads blocked in native code must leave its Set open.
func (s *Set) Close() error {
	s.mu.Lock()
	handles := slices.Concat(s.pinned, s.foreign)
	interposed := s.interposed
	s.jdk, s.pinned, s.foreign, s.interposed = nil, nil, nil, nil
	s.mu.Unlock()
	for _, handle := range slices.Backward(handles) {
		dl.Close(handle)
	}
	s.Disown()
	err := s.table.Close()
	for _, wrappers := range interposed {
		err = errors.Join(err, wrappers.Close())
	}
	return err
}
