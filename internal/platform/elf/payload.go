package elf

import (
	"errors"
	"slices"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// hasPayload is a flag of the file's header. The ABI defines none for x86-64, and loaders ignore them.
const hasPayload = 1 << 30

// ForPayload returns a copy of an executable, to which data can be appended. It has only what the loader maps. With
// the sections gone, strip refuses the file, where it would otherwise drop that data.
func (f File) ForPayload() (File, error) {
	if !f.IsForThisMachine() {
		return nil, errors.New("not an executable for this machine")
	}
	header := &records[fileHeader](f)[0]
	var end mem.Addr
	for _, s := range records[segmentHeader](f.within(header.segments, mem.Addr(int(header.segmentCount)*mem.SizeOf[segmentHeader]()))) {
		end = max(end, s.offset+s.fileSize)
	}
	loaded := slices.Clone(f.within(0, end))
	if len(loaded) < mem.SizeOf[fileHeader]() {
		return nil, errors.New("the executable is truncated")
	}
	header = &records[fileHeader](loaded)[0]
	header.sections, header.sectionCount, header.sectionNames, header.flags = 0, 0, 0, header.flags|hasPayload
	return loaded, nil
}

// HasPayload reports whether f began as a result of ForPayload. The file's first page is enough.
func (f File) HasPayload() bool {
	return f.IsForThisMachine() && records[fileHeader](f)[0].flags&hasPayload != 0
}
