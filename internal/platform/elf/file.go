package elf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path/filepath"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// ErrFormat means that a file is not ELF, is damaged, or lacks the table that was asked for.
var ErrFormat = errors.New("not a 64-bit ELF shared library")

// File is the contents of a library's file. Its methods check every offset, and return views of it.
type File []byte

// within returns size bytes at offset, or nil if they are not all in f.
func (f File) within(offset, size mem.Addr) []byte {
	if end := mem.Addr(len(f)); offset > end || size > end-offset {
		return nil
	}
	return f[offset : offset+size]
}

// section returns the first section of a kind, and the string table that it links to.
func (f File) section(kind uint32) (contents, names []byte, err error) {
	if len(f) < mem.SizeOf[fileHeader]() || !bytes.HasPrefix(f, []byte(ident)) {
		return nil, nil, ErrFormat
	}
	header := &records[fileHeader](f)[0]
	size := int(header.sectionCount) * mem.SizeOf[sectionHeader]()
	sections := records[sectionHeader](f.within(header.sections, mem.Addr(size)))
	for _, s := range sections {
		if s.kind != kind || int(s.link) >= len(sections) {
			continue
		}
		contents, names = f.within(s.offset, s.size), f.within(sections[s.link].offset, sections[s.link].size)
		if contents != nil && names != nil {
			return contents, names, nil
		}
	}
	return nil, nil, ErrFormat
}

func (f File) symbols(kind uint32) (SymbolTable, error) {
	contents, names, err := f.section(kind)
	return SymbolTable{records[Symbol](contents), names}, err
}

// DynamicSymbols returns what the library imports and exports.
func (f File) DynamicSymbols() (SymbolTable, error) { return f.symbols(shtDynsym) }

// AllSymbols returns the table that also names static functions. A stripped file has none.
func (f File) AllSymbols() (SymbolTable, error) { return f.symbols(shtSymtab) }

// Links tie a library to others. The names are views, so writing to them changes the File.
type Links struct {
	Soname     []byte
	Needed     [][]byte
	SearchPath []string
}

// Links reads the dynamic section.
func (f File) Links() (links Links, err error) {
	contents, names, err := f.section(shtDynamic)
	for _, entry := range records[dynamicEntry](contents) {
		switch entry.tag {
		case dtNull:
			return links, nil
		case dtSoname:
			links.Soname = stringAt(names, entry.value)
		case dtNeeded:
			links.Needed = append(links.Needed, stringAt(names, entry.value))
		case dtRpath, dtRunpath:
			links.SearchPath = append(links.SearchPath, filepath.SplitList(string(stringAt(names, entry.value)))...)
		}
	}
	return links, err
}

// IsForThisMachine reports whether f is 64-bit ELF for the processor that Troupe was built for.
func (f File) IsForThisMachine() bool {
	return len(f) >= mem.SizeOf[fileHeader]() && bytes.HasPrefix(f, []byte(ident)) && records[fileHeader](f)[0].machine == machine
}

// HasGoBuildID looks for the note in which Go's linker puts a digest of a program. The file's
// first pages are enough. The short word that some build tools put there does not count.
func (f File) HasGoBuildID() bool {
	const typeAndName, shortest = "\x04\x00\x00\x00Go\x00\x00", 40
	at := bytes.Index(f, []byte(typeAndName))
	return at >= 4 && binary.LittleEndian.Uint32(f[at-4:]) >= shortest // the size comes just before
}
