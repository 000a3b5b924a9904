// Package cstack names addresses in this process's C libraries, and unwinds their frames.
//
// It asks nothing of the dynamic loader, whose lock a crashed thread may hold, and reads
// libraries from memory where it can, as the file of one may have gone.
package cstack

import (
	"cmp"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/troupe-vm/troupe/internal/platform/elf"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

// Library is a mapped ELF file.
type Library struct {
	Name  string
	Start mem.Addr // of its header

	path    string
	loaded  elf.Loaded // zero until the headers have been read
	symbols []symbol   // in address order, once they have been read
	read    bool
}

type symbol struct {
	mem.Region
	name string
}

// Libraries is what the process had mapped at the last Update.
type Libraries struct {
	code []segment
}

type segment struct {
	mem.Region
	library *Library
}

// Update reads the process's mappings. Without /proc, it finds no library.
func (all *Libraries) Update() {
	var (
		code    []segment
		maps    []*procfs.ProcMap
		current *Library
	)
	if self, err := procfs.Self(); err == nil {
		maps, _ = self.ProcMaps()
	}
	for _, m := range maps {
		if m.Offset == 0 && m.Perms.Read && !m.Perms.Shared && (m.Inode != 0 || m.Pathname == "[vdso]") {
			name := strings.TrimPrefix(filepath.Base(strings.TrimSuffix(m.Pathname, " (deleted)")), "memfd:")
			current = &Library{Name: name, Start: mem.Addr(m.StartAddr), path: m.Pathname}
			for _, s := range all.code {
				if s.library.Start == current.Start && s.library.path == current.path {
					current = s.library // with the symbols that have been read
				}
			}
		}
		if m.Perms.Execute && current != nil && current.path == m.Pathname {
			code = append(code, segment{mem.Region{Start: mem.Addr(m.StartAddr), Size: int(m.EndAddr - m.StartAddr)}, current})
		}
	}
	all.code = code
}

// Find returns the library whose code holds pc, or nil.
func (all *Libraries) Find(pc mem.Addr) *Library {
	for _, s := range all.code {
		if s.Contains(pc) {
			return s.library
		}
	}
	return nil
}

// safely gives up on f if it reads memory that is not there: a library can be unloaded at
// any time, and a crash may have damaged anything.
func safely(f func()) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	f()
}

// headers reads the library's ELF headers, the first time. It can fault.
func (l *Library) headers() elf.Loaded {
	if l.loaded == (elf.Loaded{}) {
		l.loaded = elf.LoadedAt(l.Start)
	}
	return l.loaded
}

func (l *Library) addFunctions(table elf.SymbolTable) {
	for _, s := range table.Symbols {
		if name := table.Name(s); s.IsFunction() && s.Size > 0 && len(name) > 0 {
			l.symbols = append(l.symbols, symbol{mem.Region{Start: l.headers().Bias + s.Address, Size: int(s.Size)}, string(name)})
		}
	}
}

func (l *Library) readExports() { l.addFunctions(l.headers().DynamicSymbols()) }

// readFile adds the static functions, which only a file that is not stripped names.
func (l *Library) readFile() {
	image, err := osfile.Map(l.path)
	if err != nil {
		return
	}
	defer func() { _ = osfile.Unmap(image) }()
	table, _ := elf.File(image).AllSymbols() // empty on failure
	l.addFunctions(table)
}

// Symbol returns the function that holds pc, and its start, or "".
func (l *Library) Symbol(pc mem.Addr) (name string, start mem.Addr) {
	if !l.read {
		l.read = true
		safely(l.readExports)
		safely(l.readFile)
		slices.SortStableFunc(l.symbols, func(a, b symbol) int { return cmp.Compare(a.Start, b.Start) })
	}
	i, _ := slices.BinarySearchFunc(l.symbols, pc+1, func(s symbol, pc mem.Addr) int { return cmp.Compare(s.Start, pc) })
	if i == 0 || !l.symbols[i-1].Contains(pc) {
		return "", 0
	}
	return l.symbols[i-1].name, l.symbols[i-1].Start
}
