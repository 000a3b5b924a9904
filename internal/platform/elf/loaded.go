package elf

import (
	"iter"
	"slices"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Loaded is a library that the dynamic loader has mapped into this process.
// Its methods trust what they read, and fault if the library has been unloaded.
type Loaded struct {
	Bias        mem.Addr // what is added to the addresses in the file
	Dynamic     mem.Addr // the dynamic section, or 0
	UnwindTable mem.Addr // .eh_frame_hdr, or 0
}

// LoadedAt reads the headers that are mapped at start. It returns zeros if they are not ELF's.
func LoadedAt(start mem.Addr) (l Loaded) {
	header := mem.At[fileHeader](start)
	if string(header.ident[:len(ident)]) != ident {
		return l
	}
	segments := mem.Slice[segmentHeader](start+header.segments, int(header.segmentCount))
	first := func(kind uint32) mem.Addr {
		for _, s := range segments {
			if s.kind == kind {
				return l.Bias + s.address
			}
		}
		return 0
	}
	l.Bias = start - first(ptLoad)&^(mem.PageSize-1)
	l.Dynamic, l.UnwindTable = first(ptDynamic), first(ptGNUEHFrame)
	return l
}

// FirstSegment returns the contents of the segment that is mapped at start, which holds the headers and the notes.
func FirstSegment(start mem.Addr) File {
	header := mem.At[fileHeader](start)
	segments := mem.Slice[segmentHeader](start+header.segments, int(header.segmentCount))
	first := slices.IndexFunc(segments, func(s segmentHeader) bool { return s.kind == ptLoad })
	return start.Bytes(int(segments[first].fileSize))
}

// value returns that of a tag in the dynamic section, or 0.
func (l Loaded) value(tag mem.Addr) mem.Addr {
	for at := l.Dynamic; ; at += mem.Addr(mem.SizeOf[dynamicEntry]()) {
		switch entry := mem.At[dynamicEntry](at); entry.tag {
		case tag:
			return entry.value
		case dtNull:
			return 0
		}
	}
}

// table returns where a tag's table is mapped. The loader has already added the bias,
// unless it cannot write to the dynamic section, as in the vDSO.
func (l Loaded) table(tag mem.Addr) mem.Addr {
	at := l.value(tag)
	if at < l.Bias {
		at += l.Bias
	}
	return at
}

func (l Loaded) names() []byte { return l.table(dtStrtab).Bytes(int(l.value(dtStrSz))) }

// DynamicSymbols returns what the library imports and exports. No tag gives their
// number, so it relies on the names following the symbols, as linkers lay them out.
func (l Loaded) DynamicSymbols() SymbolTable {
	symbols := l.table(dtSymtab)
	size := max(l.table(dtStrtab), symbols) - symbols
	return SymbolTable{records[Symbol](symbols.Bytes(int(size))), l.names()}
}

// ImportSlots yields the global offset table: the name of each symbol that the library
// reaches through it, and the word that holds that symbol's address.
func (l Loaded) ImportSlots() iter.Seq2[string, mem.Addr] {
	return func(yield func(string, mem.Addr) bool) {
		symbols, names := l.table(dtSymtab), l.names()
		for _, tags := range [...]struct{ table, size mem.Addr }{{dtJmpRel, dtPltRelSz}, {dtRela, dtRelaSz}} {
			for _, r := range records[relocation](l.table(tags.table).Bytes(int(l.value(tags.size)))) {
				if r.kind != relocateJumpSlot && r.kind != relocateGlobalData {
					continue
				}
				symbol := mem.At[Symbol](symbols + mem.Addr(int(r.symbol)*mem.SizeOf[Symbol]()))
				if !yield(string(stringAt(names, mem.Addr(symbol.name))), l.Bias+r.offset) {
					return
				}
			}
		}
	}
}
