package library

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path/filepath"
)

// This file reads the little of ELF that the package needs. Package debug/elf
// would copy each table and decode it by reflection, at every start of a VM.

var le = binary.LittleEndian

const elfIdent = "\x7fELF\x02\x01\x01" // 64 bits, little-endian, version 1

// Sizes of records.
const (
	fileHeaderSize    = 64
	sectionHeaderSize = 64
	programHeaderSize = 56
	symbolSize        = 24
	dynamicEntrySize  = 16
)

// Types of section.
const (
	sectionDynamic = 6
	sectionDynsym  = 11
)

// Tags of the dynamic section.
const (
	dtNull      = 0
	dtNeeded    = 1
	dtHash      = 4
	dtStrtab    = 5
	dtSymtab    = 6
	dtStrsz     = 10
	dtSyment    = 11
	dtSoname    = 14
	dtRpath     = 15
	dtRunpath   = 29
	dtVersym    = 0x6ffffff0
	dtVerdef    = 0x6ffffffc
	dtVerdefnum = 0x6ffffffd
)

var errBadELF = errors.New("not a 64-bit ELF shared library")

// within returns size bytes at offset, or nil if they are not all in data.
func within(data []byte, offset, size uint64) []byte {
	if offset > uint64(len(data)) || size > uint64(len(data))-offset {
		return nil
	}
	return data[offset : offset+size]
}

// stringAt views the NUL-terminated string at offset. It is empty if there is none.
func stringAt(table []byte, offset uint64) []byte {
	text, _, _ := bytes.Cut(table[min(offset, uint64(len(table))):], []byte{0})
	return text
}

// readSection returns the first section of a type, and the string table that it links to.
func readSection(image []byte, kind uint32) (records, names []byte, err error) {
	if len(image) < fileHeaderSize || !bytes.HasPrefix(image, []byte(elfIdent)) {
		return nil, nil, errBadELF
	}
	headers := within(image, le.Uint64(image[0x28:]), sectionHeaderSize*uint64(le.Uint16(image[0x3c:])))
	contents := func(header []byte) []byte { return within(image, le.Uint64(header[0x18:]), le.Uint64(header[0x20:])) }
	for header := headers; len(header) > 0; header = header[sectionHeaderSize:] {
		if le.Uint32(header[4:]) != kind {
			continue
		}
		if link := within(headers, sectionHeaderSize*uint64(le.Uint32(header[0x28:])), sectionHeaderSize); link != nil {
			if records, names = contents(header), contents(link); records != nil && names != nil {
				return records, names, nil
			}
		}
	}
	return nil, nil, errBadELF
}

// readImports views the names of a library's undefined symbols.
func readImports(image []byte) (imports [][]byte, err error) {
	symbols, names, err := readSection(image, sectionDynsym)
	for ; len(symbols) >= symbolSize; symbols = symbols[symbolSize:] {
		if section := le.Uint16(symbols[6:]); section == 0 {
			imports = append(imports, stringAt(names, uint64(le.Uint32(symbols))))
		}
	}
	return imports, err
}

// libraryLinks tie a library to others. The names are views, so writing to them changes the image.
type libraryLinks struct {
	soname     []byte
	needed     [][]byte
	searchPath []string
}

func readLinks(image []byte) (links libraryLinks, err error) {
	entries, names, err := readSection(image, sectionDynamic)
	for ; len(entries) >= dynamicEntrySize && le.Uint64(entries) != dtNull; entries = entries[dynamicEntrySize:] {
		switch text := stringAt(names, le.Uint64(entries[8:])); le.Uint64(entries) {
		case dtSoname:
			links.soname = text
		case dtNeeded:
			links.needed = append(links.needed, text)
		case dtRpath, dtRunpath:
			links.searchPath = append(links.searchPath, filepath.SplitList(string(text))...)
		}
	}
	return links, err
}
