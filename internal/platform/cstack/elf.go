package cstack

import (
	"bytes"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// These are the parts of ELF that name functions. Package debug/elf has them too, but
// costs every process that links it some time to start.
type (
	fileHeader struct {
		magic              [4]byte
		_                  [28]byte
		segments, sections mem.Addr
		_                  [4]uint16
		segmentCount       uint16
		_                  uint16
		sectionCount       uint16
	}
	segmentHeader struct {
		kind    uint32
		_       [3]uint32
		address mem.Addr
		_       [4]uint64
	}
	sectionHeader struct {
		_, kind      uint32
		_            [2]uint64
		offset, size mem.Addr
		link         uint32
		_            [5]uint32
	}
	symbolEntry struct {
		name        uint32
		info        uint8
		value, size mem.Addr
	}
	dynamicEntry struct{ tag, value mem.Addr }
)

const (
	loadSegment, dynamicSegment, unwindSegment = 1, 2, 0x6474e550
	namesTag, symbolsTag, namesSizeTag         = 5, 6, 10
	symbolSection                              = 2
	functionSymbol                             = 2
)

// segment returns where the first segment of a kind is mapped, or 0.
func (l *Library) segment(kind uint32) mem.Addr {
	if header := mem.At[fileHeader](l.Start); l.headers == nil && string(header.magic[:]) == "\x7fELF" {
		l.headers = slices.Clone(mem.Slice[segmentHeader](l.Start+header.segments, int(header.segmentCount)))
		l.bias = l.Start - l.segment(loadSegment)&^(mem.PageSize-1)
	}
	for _, h := range l.headers {
		if h.kind == kind {
			return l.bias + h.address
		}
	}
	return 0
}

func (l *Library) addSymbols(table, size mem.Addr, names []byte) {
	for _, s := range mem.Slice[symbolEntry](table, int(size)/mem.SizeOf[symbolEntry]()) {
		if s.info&0xf == functionSymbol && s.size > 0 && int(s.name) < len(names) {
			name, _, _ := bytes.Cut(names[s.name:], []byte{0})
			l.symbols = append(l.symbols, symbol{mem.Region{Start: l.bias + s.value, Size: int(s.size)}, string(name)})
		}
	}
}

// readExports relies on the names following the symbols, as linkers lay them out.
func (l *Library) readExports() {
	tags := map[mem.Addr]mem.Addr{}
	for at := l.segment(dynamicSegment); mem.At[dynamicEntry](at).tag != 0; at += mem.Addr(mem.SizeOf[dynamicEntry]()) {
		tags[mem.At[dynamicEntry](at).tag] = mem.At[dynamicEntry](at).value
	}
	table, names := tags[symbolsTag], tags[namesTag]
	if table < l.Start { // the loader has not relocated them
		table, names = table+l.bias, names+l.bias
	}
	l.addSymbols(table, max(names, table)-table, names.Bytes(int(tags[namesSizeTag])))
}

// readFile adds the static functions, which only a file that is not stripped names.
func (l *Library) readFile() {
	file, err := os.Open(l.path)
	if err != nil {
		return
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	image, err := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return
	}
	defer func() { _ = unix.Munmap(image) }()
	start := mem.Of(&image[0])
	header := mem.At[fileHeader](start)
	sections := mem.Slice[sectionHeader](start+header.sections, int(header.sectionCount))
	for _, s := range sections {
		if s.kind == symbolSection {
			l.addSymbols(start+s.offset, s.size, image[sections[s.link].offset:][:sections[s.link].size])
		}
	}
}
