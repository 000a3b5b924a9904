// Package elf reads and writes the parts of 64-bit ELF that the VM needs.
//
// It reads a library's file (file.go) or a library that the dynamic loader has mapped
// (loaded.go), and it wraps generated code in a shared library (write.go).
//
// Tables are viewed in place, as slices of the records below. Package debug/elf would copy
// each table and decode it by reflection, at every start of a VM, and its initialization
// costs every process that links it some time.
package elf

import (
	"bytes"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

const ident = "\x7fELF\x02\x01\x01" // 64 bits, little-endian, version 1

// The records of the System V ABI.
type (
	fileHeader struct { // Elf64_Ehdr
		ident                         [16]byte
		kind, machine                 uint16
		version                       uint32
		_, segments, sections         mem.Addr
		flags                         uint32
		size                          uint16
		segmentSize, segmentCount     uint16
		_, sectionCount, sectionNames uint16
	}
	segmentHeader struct { // Elf64_Phdr
		kind, access                    uint32
		offset, address, physical       mem.Addr
		fileSize, memorySize, alignment mem.Addr
	}
	sectionHeader struct { // Elf64_Shdr
		_, kind      uint32
		_            [2]uint64
		offset, size mem.Addr
		link         uint32
		_            [5]uint32
	}
	dynamicEntry struct{ tag, value mem.Addr } // Elf64_Dyn
	relocation   struct {                      // Elf64_Rela
		offset       mem.Addr
		kind, symbol uint32
		_            int64
	}
)

// Kinds of segment.
const (
	ptLoad       = 1
	ptDynamic    = 2
	ptGNUEHFrame = 0x6474e550
	ptGNUStack   = 0x6474e551
)

// Kinds of section.
const (
	shtSymtab  = 2
	shtDynamic = 6
	shtDynsym  = 11
)

// Tags of the dynamic section.
const (
	dtNull      = 0
	dtNeeded    = 1
	dtPltRelSz  = 2
	dtHash      = 4
	dtStrtab    = 5
	dtSymtab    = 6
	dtRela      = 7
	dtRelaSz    = 8
	dtRelaEnt   = 9
	dtStrSz     = 10
	dtSymEnt    = 11
	dtSoname    = 14
	dtRpath     = 15
	dtJmpRel    = 23
	dtRunpath   = 29
	dtVersym    = 0x6ffffff0
	dtVerdef    = 0x6ffffffc
	dtVerdefNum = 0x6ffffffd
)

// A symbol's info has its binding in the high four bits, and its type in the low four.
const (
	stbGlobal = 1 << 4
	sttFunc   = 2
	sttMask   = 0xf
)

// Symbol is an entry of a symbol table: an Elf64_Sym.
type Symbol struct {
	name    uint32
	info, _ uint8
	section uint16

	Address mem.Addr // before the library's bias is added
	Size    uint64
}

// IsDefined is false for a symbol that the library imports.
func (s Symbol) IsDefined() bool { return s.section != 0 }

// IsFunction reports whether s names code.
func (s Symbol) IsFunction() bool { return s.info&sttMask == sttFunc }

// SymbolTable is a view of symbols and their names.
type SymbolTable struct {
	Symbols []Symbol
	names   []byte
}

// Name returns a view of the name of s, which is empty if the table is damaged.
func (t SymbolTable) Name(s Symbol) []byte { return stringAt(t.names, mem.Addr(s.name)) }

// stringAt views the NUL-terminated string at offset. It is empty if there is none.
func stringAt(table []byte, offset mem.Addr) []byte {
	text, _, _ := bytes.Cut(table[min(offset, mem.Addr(len(table))):], []byte{0})
	return text
}

// records views data as whole records, which must hold no pointers.
func records[Record any](data []byte) []Record {
	if len(data) < mem.SizeOf[Record]() {
		return nil
	}
	return unsafe.Slice((*Record)(unsafe.Pointer(&data[0])), len(data)/mem.SizeOf[Record]())
}

// bytesOf is the inverse of records.
func bytesOf[Record any](table []Record) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(table))), len(table)*mem.SizeOf[Record]())
}
