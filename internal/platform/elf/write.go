package elf

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A generated library has no sections, since the dynamic loader reads only segments.
// Every address in it equals its file offset:
//
//	0             headers, symbols, names, hash table,    writable, since the loader
//	              relocations, versions, dynamic section  writes to the dynamic section
//	next page     Code                                    executable
//	right after   Data, and then Zeroed bytes             writable; left out if empty
//
// Code and Data stay together, so the code can address its data relative to the PC. To call
// puts, for example, it has an Import{"puts", len(Code)} and calls through the first word of Data.

// Library describes a shared library of position-independent code.
type Library struct {
	Soname  string   // optional
	Version string   // the symbol version of all exports; optional
	Needed  []string // the libraries that have the imports

	Code   []byte // whole pages, if there is any data
	Data   []byte
	Zeroed int // bytes that follow Data

	Imports []Import
	Exports []Export
}

// Import asks the loader to store a function's address in a word of Data. Offset counts from the start of Code.
type Import struct {
	Name   string
	Offset int
}

// Export names a function in Code. Its Size is only for debuggers and profilers.
type Export struct {
	Name         string
	Offset, Size int
}

// Indices of symbol versions.
const (
	baseVersion   = 1 // names the file itself; for an import it means any version
	exportVersion = 2
)

// versionDefinition is an Elf64_Verdef, and the one Elf64_Verdaux that names it.
type versionDefinition struct {
	revision, flags, index, nameCount uint16
	hash, toName, toNext              uint32
	name, _                           uint32
}

// A writer appends tables to an image, and gathers their strings and the dynamic section.
type writer struct {
	image, names []byte
	dynamic      []dynamicEntry
}

// name adds s to the string table and returns its offset there.
func (w *writer) name(s string) uint32 {
	offset := len(w.names)
	w.names = append(append(w.names, s...), 0)
	return uint32(offset)
}

func (w *writer) tag(tag mem.Addr, value int) {
	w.dynamic = append(w.dynamic, dynamicEntry{tag, mem.Addr(value)})
}

// add appends data at a multiple of alignment, and returns its offset.
func (w *writer) add(data []byte, alignment int) int {
	at := mem.AlignUp(len(w.image), alignment)
	w.image = append(append(w.image, make([]byte, at-len(w.image))...), data...)
	return at
}

// table appends a table, with the tag that points to it, and returns its offset.
func (w *writer) table(tag mem.Addr, data []byte) int {
	at := w.add(data, 8)
	w.tag(tag, at)
	return at
}

// Bytes returns the library's file.
func (l *Library) Bytes() []byte {
	const mostSegments, usualTables = 5, 5 * mem.PageSize
	headers := mem.SizeOf[fileHeader]() + mostSegments*mem.SizeOf[segmentHeader]()
	w := writer{image: make([]byte, headers, usualTables+len(l.Code)+len(l.Data)), names: []byte{0}}
	symbolsAt, relocationsAt := w.linkTables(l)
	w.tag(dtNull, 0)
	dynamic := bytesOf(w.dynamic)
	dynamicAt := w.add(dynamic, 8)
	codeAt := w.add(l.Code, mem.PageSize)
	dataAt := w.add(l.Data, 1)

	// Only now is it known where the code begins.
	exports := records[Symbol](w.image[symbolsAt:])[1+len(l.Imports):]
	for i, export := range l.Exports {
		exports[i].Address = mem.Addr(codeAt + export.Offset)
	}
	relocations := records[relocation](w.image[relocationsAt:])
	for i, imported := range l.Imports {
		relocations[i].offset = mem.Addr(codeAt + imported.Offset)
	}

	const readExecute, readWrite = 5, 6
	segments := []segmentHeader{segment(ptLoad, readWrite, 0, codeAt, 0), segment(ptLoad, readExecute, codeAt, len(l.Code), 0)}
	if len(l.Data)+l.Zeroed > 0 {
		segments = append(segments, segment(ptLoad, readWrite, dataAt, len(l.Data), l.Zeroed))
	}
	w.headers(append(segments,
		segment(ptDynamic, readWrite, dynamicAt, len(dynamic), 0),
		segment(ptGNUStack, readWrite, 0, 0, 0), // or the loader makes every stack executable
	))
	return w.image
}

func segment(kind, access uint32, offset, size, zeroed int) segmentHeader {
	at := mem.Addr(offset)
	return segmentHeader{
		kind: kind, access: access, offset: at, address: at, physical: at,
		fileSize: mem.Addr(size), memorySize: mem.Addr(size + zeroed), alignment: mem.PageSize,
	}
}

// headers fills in the start of the image.
func (w *writer) headers(segments []segmentHeader) {
	const sharedObject = 3
	size := mem.SizeOf[fileHeader]()
	header := &records[fileHeader](w.image)[0]
	*header = fileHeader{
		kind: sharedObject, machine: machine, version: 1, size: uint16(size),
		segments: mem.Addr(size), segmentSize: uint16(mem.SizeOf[segmentHeader]()), segmentCount: uint16(len(segments)),
	}
	copy(header.ident[:], ident)
	copy(w.image[size:], bytesOf(segments))
}

// linkTables appends what the loader needs to link l, but for the addresses of symbols and relocations.
func (w *writer) linkTables(l *Library) (symbolsAt, relocationsAt int) {
	const anySection = 1
	if l.Soname != "" {
		w.tag(dtSoname, int(w.name(l.Soname)))
	}
	for _, needed := range l.Needed {
		w.tag(dtNeeded, int(w.name(needed)))
	}
	symbols := make([]Symbol, 1, 1+len(l.Imports)+len(l.Exports)) // symbol 0 is reserved
	var relocations []relocation
	for _, imported := range l.Imports {
		relocations = append(relocations, relocation{kind: relocateGlobalData, symbol: uint32(len(symbols))})
		symbols = append(symbols, Symbol{name: w.name(imported.Name), info: stbGlobal | sttFunc})
	}
	for _, export := range l.Exports {
		symbols = append(symbols, Symbol{name: w.name(export.Name), info: stbGlobal | sttFunc, section: anySection, Size: uint64(export.Size)})
	}
	if l.Version != "" {
		w.versions(l)
	}

	symbolsAt = w.table(dtSymtab, bytesOf(symbols))
	w.tag(dtSymEnt, mem.SizeOf[Symbol]())
	w.table(dtStrtab, w.names) // right after the symbols, which Loaded.DynamicSymbols relies on
	w.tag(dtStrSz, len(w.names))
	w.table(dtHash, bytesOf(hashTable(l)))
	if len(relocations) > 0 {
		relocationsAt = w.table(dtRela, bytesOf(relocations))
		w.tag(dtRelaSz, len(bytesOf(relocations)))
		w.tag(dtRelaEnt, mem.SizeOf[relocation]())
	}
	return symbolsAt, relocationsAt
}

// versions appends the version of each symbol, and the definitions of the two that there are.
func (w *writer) versions(l *Library) {
	const flagBase, definitionSize = 1, 20
	define := func(index, flags uint16, name string, toNext int) versionDefinition {
		return versionDefinition{
			revision: 1, flags: flags, index: index, nameCount: 1,
			hash: hash(name), toName: definitionSize, toNext: uint32(toNext), name: w.name(name),
		}
	}
	w.table(dtVersym, bytesOf(slices.Concat(
		[]uint16{0}, slices.Repeat([]uint16{baseVersion}, len(l.Imports)), slices.Repeat([]uint16{exportVersion}, len(l.Exports)),
	)))
	w.table(dtVerdef, bytesOf([]versionDefinition{
		define(baseVersion, flagBase, l.Soname, mem.SizeOf[versionDefinition]()),
		define(exportVersion, 0, l.Version, 0),
	}))
	w.tag(dtVerdefNum, exportVersion)
}

// hashTable returns two counts, the first symbol in each bucket, and for each symbol the next in its bucket.
func hashTable(l *Library) []uint32 {
	const bucketCount = 251
	firstExport := 1 + len(l.Imports)
	table := make([]uint32, 2+bucketCount+firstExport+len(l.Exports))
	buckets, chains := table[2:][:bucketCount], table[2+bucketCount:]
	table[0], table[1] = bucketCount, uint32(len(chains))
	for i, export := range l.Exports {
		bucket := &buckets[hash(export.Name)%bucketCount]
		chains[firstExport+i], *bucket = *bucket, uint32(firstExport+i)
	}
	return table
}

// hash is the System V ABI's hash of a name.
func hash(name string) (h uint32) {
	for i := range len(name) {
		h = h<<4 + uint32(name[i])
		top := h & 0xf0000000
		h = (h ^ top>>24) &^ top
	}
	return h
}
