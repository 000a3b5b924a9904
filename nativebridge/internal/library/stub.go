package library

import (
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// jvmVersion is the symbol version that the JDK's libraries ask for. Without it the loader aborts.
const jvmVersion = "SUNWprivate_1.1"

// Indices of the two version definitions.
const (
	baseVersion   = 1 // names the file itself
	exportVersion = 2
)

const (
	segmentCount = 4
	headersSize  = fileHeaderSize + segmentCount*programHeaderSize
)

// stubLibrary returns a shared library that exports entry i of a gate table's code as exports[i].
//
// Every address in it equals its file offset. One segment holds the headers, the
// code and the tables. The other holds the dynamic section, which some loaders write to.
func stubLibrary(soname string, exports []string, code []byte) []byte {
	w := elfWriter{image: make([]byte, headersSize, 6*mem.PageSize), names: []byte{0}}
	text := w.align(gate.EntrySize)
	w.image = append(w.image, code...)

	sonameAt, versionAt := w.name(soname), w.name(jvmVersion)
	symbols := w.symbols(exports, text)
	hash := w.hashTable(exports)
	versions := w.symbolVersions(len(exports))
	definitions := w.align(8)
	w.versionDefinition(baseVersion, soname, sonameAt)
	w.versionDefinition(exportVersion, jvmVersion, versionAt)
	names := w.align(1)
	w.image = append(w.image, w.names...)

	dynamic := w.align(mem.PageSize)
	w.u64(dtSoname, uint64(sonameAt), dtHash, hash, dtSymtab, symbols, dtSyment, symbolSize)
	w.u64(dtStrtab, names, dtStrsz, uint64(len(w.names)))
	w.u64(dtVersym, versions, dtVerdef, definitions, dtVerdefnum, exportVersion, dtNull, 0)

	front := elfWriter{image: w.image[:0]}
	front.headers(dynamic, uint64(len(w.image))-dynamic)
	return w.image
}

// An elfWriter appends records to an image, and gathers their strings.
type elfWriter struct{ image, names []byte }

func (w *elfWriter) u16(values ...uint16) {
	for _, v := range values {
		w.image = le.AppendUint16(w.image, v)
	}
}

func (w *elfWriter) u32(values ...uint32) {
	for _, v := range values {
		w.image = le.AppendUint32(w.image, v)
	}
}

func (w *elfWriter) u64(values ...uint64) {
	for _, v := range values {
		w.image = le.AppendUint64(w.image, v)
	}
}

// align pads the image to a multiple of unit and returns its length.
func (w *elfWriter) align(unit int) uint64 {
	w.image = append(w.image, make([]byte, -len(w.image)&(unit-1))...)
	return uint64(len(w.image))
}

// name adds s to the string table and returns its offset there.
func (w *elfWriter) name(s string) uint32 {
	offset := len(w.names)
	w.names = append(append(w.names, s...), 0)
	return uint32(offset)
}

func (w *elfWriter) headers(dynamic, dynamicSize uint64) {
	const sharedObject = 3
	w.image = append(w.image, elfIdent...)
	w.align(16)
	w.u16(sharedObject, elfMachine)
	w.u32(1)                    // version
	w.u64(0, fileHeaderSize, 0) // entry point, program headers, section headers
	w.u32(0)                    // flags
	w.u16(fileHeaderSize, programHeaderSize, segmentCount, 0, 0, 0)

	const ptLoad, ptDynamic, ptGNUStack = 1, 2, 0x6474e551
	const readExecute, readWrite = 5, 6
	segment := func(kind, access uint32, at, size uint64) {
		w.u32(kind, access)
		w.u64(at, at, at, size, size, mem.PageSize)
	}
	segment(ptLoad, readExecute, 0, dynamic)
	segment(ptLoad, readWrite, dynamic, dynamicSize)
	segment(ptDynamic, readWrite, dynamic, dynamicSize)
	segment(ptGNUStack, readWrite, 0, 0) // or the loader makes every stack executable
}

func (w *elfWriter) symbols(exports []string, text uint64) (at uint64) {
	const globalFunction, anySection = 0x12, 1
	at = w.align(8)
	w.u64(0, 0, 0) // symbol 0 is reserved
	for i, name := range exports {
		w.u32(w.name(name))
		w.u16(globalFunction, anySection)
		w.u64(text+uint64(i*gate.EntrySize), gate.EntrySize)
	}
	return at
}

func (w *elfWriter) hashTable(exports []string) (at uint64) {
	var buckets [251]uint32
	chains := make([]uint32, 1+len(exports))
	for i, name := range exports {
		bucket := &buckets[elfHash(name)%uint32(len(buckets))]
		chains[i+1], *bucket = *bucket, uint32(i+1)
	}
	at = w.align(8)
	w.u32(uint32(len(buckets)), uint32(len(chains)))
	w.u32(buckets[:]...)
	w.u32(chains...)
	return at
}

func (w *elfWriter) symbolVersions(exports int) (at uint64) {
	at = w.align(8)
	w.u16(0)
	for range exports {
		w.u16(exportVersion)
	}
	return at
}

// versionDefinition appends a definition, and the auxiliary record that names it.
func (w *elfWriter) versionDefinition(index uint16, name string, nameAt uint32) {
	const definitionSize, auxiliarySize, flagBase = 20, 8, 1
	var flags uint16
	var next uint32
	if index == baseVersion {
		flags, next = flagBase, definitionSize+auxiliarySize
	}
	w.u16(1, flags, index, 1) // revision 1, with one auxiliary record
	w.u32(elfHash(name), definitionSize, next)
	w.u32(nameAt, 0)
}

// elfHash is the System V ABI's hash of a name.
func elfHash(name string) (hash uint32) {
	for i := range len(name) {
		hash = hash<<4 + uint32(name[i])
		top := hash & 0xf0000000
		hash = (hash ^ top>>24) &^ top
	}
	return hash
}
