package driver

import (
	"debug/elf"
	"encoding/binary"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A symbol is a name and an offset in an object's contents: of the function for
// an export, and of the word that gets the function's address for an import.
type symbol struct {
	name   string
	offset int
}

// An object is position-independent code and its data.
type object struct {
	contents         []byte
	data             int // where the writable part begins; a multiple of the page size
	zeroed           int // bytes that follow the contents
	imports, exports []symbol
}

// origin is where an object's contents begin in its library.
const origin = mem.PageSize

// sharedLibrary wraps o in ELF. Every address equals its file offset. The first page
// holds the headers and tables, and is writable because some loaders write to them.
func (o *object) sharedLibrary() []byte {
	const segments = 5
	headerSize, segmentSize := binary.Size(elf.Header64{}), binary.Size(elf.Prog64{})
	image := make([]byte, headerSize+segments*segmentSize, origin+len(o.contents))
	dynamic := o.appendLinkTables(&image)
	dynamicAt := appendTable(&image, dynamic)
	if len(image) > origin {
		panic("BUG: the driver's tables outgrow their page")
	}

	segment := func(kind elf.ProgType, access elf.ProgFlag, at, size, zeroed int) elf.Prog64 {
		return elf.Prog64{
			Type: uint32(kind), Flags: uint32(elf.PF_R | access), Off: uint64(at), Vaddr: uint64(at), Paddr: uint64(at),
			Filesz: uint64(size), Memsz: uint64(size + zeroed), Align: mem.PageSize,
		}
	}
	header := elf.Header64{
		Type: uint16(elf.ET_DYN), Machine: uint16(machine), Version: uint32(elf.EV_CURRENT),
		Phoff: uint64(headerSize), Ehsize: uint16(headerSize), Phentsize: uint16(segmentSize), Phnum: segments,
	}
	copy(header.Ident[:], append([]byte(elf.ELFMAG), byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)))
	front := image[:0]
	appendTable(&front, []elf.Header64{header})
	appendTable(&front, []elf.Prog64{
		segment(elf.PT_LOAD, elf.PF_W, 0, origin, 0),
		segment(elf.PT_LOAD, elf.PF_X, origin, o.data, 0),
		segment(elf.PT_LOAD, elf.PF_W, origin+o.data, len(o.contents)-o.data, o.zeroed),
		segment(elf.PT_DYNAMIC, elf.PF_W, dynamicAt, binary.Size(dynamic), 0),
		segment(elf.PT_GNU_STACK, elf.PF_W, 0, 0, 0), // or the loader makes every stack executable
	})
	return append(image[:origin], o.contents...)
}

// appendLinkTables adds what the loader needs to link o, and returns the dynamic section that points to it.
func (o *object) appendLinkTables(image *[]byte) []elf.Dyn64 {
	const anySection = 1
	names := []byte{0}
	name := func(text string) uint32 {
		at := len(names)
		names = append(append(names, text...), 0)
		return uint32(at)
	}

	symbols, function := []elf.Sym64{{}}, elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC)
	var relocations []elf.Rela64
	for _, s := range o.imports {
		relocations = append(relocations, elf.Rela64{Off: uint64(origin + s.offset), Info: elf.R_INFO(uint32(len(symbols)), importRelocation)})
		symbols = append(symbols, elf.Sym64{Name: name(s.name), Info: function})
	}
	for _, s := range o.exports {
		symbols = append(symbols, elf.Sym64{Name: name(s.name), Info: function, Shndx: anySection, Value: uint64(origin + s.offset)})
	}
	// The hash table has one bucket, whose chain runs from the last symbol to the first.
	hash := []uint32{1, uint32(len(symbols)), uint32(len(symbols) - 1), 0}
	for i := range len(symbols) - 1 {
		hash = append(hash, uint32(i))
	}

	var dynamic []elf.Dyn64
	tag := func(tag elf.DynTag, value int) {
		dynamic = append(dynamic, elf.Dyn64{Tag: int64(tag), Val: uint64(value)})
	}
	tag(elf.DT_NEEDED, int(name("libc.so.6")))
	tag(elf.DT_NEEDED, int(name("libpthread.so.0"))) // a library of its own before glibc 2.34
	tag(elf.DT_SYMTAB, appendTable(image, symbols))
	tag(elf.DT_SYMENT, binary.Size(elf.Sym64{}))
	tag(elf.DT_HASH, appendTable(image, hash))
	tag(elf.DT_RELA, appendTable(image, relocations))
	tag(elf.DT_RELASZ, binary.Size(relocations))
	tag(elf.DT_RELAENT, binary.Size(elf.Rela64{}))
	tag(elf.DT_STRTAB, appendTable(image, names))
	tag(elf.DT_STRSZ, len(names))
	tag(elf.DT_NULL, 0)
	return dynamic
}

// appendTable adds records of a fixed size to an image, aligned, and returns their offset.
func appendTable[Record any](image *[]byte, records []Record) int {
	at := mem.AlignUp(len(*image), 8)
	*image, _ = binary.Append((*image)[:at], binary.LittleEndian, records) // fails only for other sizes
	return at
}
