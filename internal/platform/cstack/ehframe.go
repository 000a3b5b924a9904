package cstack

import (
	"encoding/binary"
	"sort"
	"strings"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// C is seldom compiled with frame pointers, so frames are found from .eh_frame: a small
// program for each function, which says at each address where its caller's registers are.
// Whatever is not understood here is a panic, which ends the walk.

const unsupported = "unsupported call frame information"

// cursor reads DWARF's encodings.
type cursor struct{ at mem.Addr }

func (c *cursor) fixed(size int) (n uint64) {
	for i, b := range c.at.Bytes(size) {
		n |= uint64(b) << (8 * i)
	}
	c.at += mem.Addr(size)
	return n
}

func (c *cursor) unsigned() uint64 {
	n, size := binary.Uvarint(c.at.Bytes(binary.MaxVarintLen64))
	if size <= 0 {
		panic(unsupported)
	}
	c.at += mem.Addr(size)
	return n
}

func (c *cursor) signed() int64 {
	start := c.at
	n := int64(c.unsigned())
	unused := max(64-7*int(c.at-start), 0)
	return n << unused >> unused
}

func (c *cursor) skipBlock() {
	size := c.unsigned()
	c.at += mem.Addr(size)
}

// The encodings of a pointer.
const (
	formatMask, pcRelative, dataRelative = 0x0f, 0x10, 0x30
	unsigned4, signed4                   = 0x03, 0x0b
)

func (c *cursor) pointer(encoding uint64) (p mem.Addr) {
	if encoding&0x70 == pcRelative {
		p = c.at
	}
	switch encoding & formatMask {
	case unsigned4, signed4:
		return p.Plus(int32(c.fixed(4)))
	case 0x00, 0x04, 0x0c:
		return p + mem.Addr(c.fixed(8))
	}
	panic(unsupported)
}

// rules say where a frame is: the caller's stack pointer is a register plus an offset, and each
// register that has been saved is at a distance from that.
type rules struct {
	base   uint64
	offset int64
	saved  [registerCount]int64 // 0 if it is not
}

// program is the state of a function's instructions as they are run.
type program struct {
	rules
	initial    rules
	remembered []rules
	codeFactor uint64
	dataFactor int64
	at         mem.Addr // the address from which the rules hold
}

// rulesAt finds pc's function in the sorted table of .eh_frame_hdr.
func (l *Library) rulesAt(pc mem.Addr) rules {
	header := l.headers().UnwindTable
	c := cursor{header + 1}
	frameEncoding, countEncoding, tableEncoding := c.fixed(1), c.fixed(1), c.fixed(1)
	c.pointer(frameEncoding) // skips the address of .eh_frame
	if tableEncoding != dataRelative|signed4 {
		panic(unsupported)
	}
	count := int(c.pointer(countEncoding))
	table := mem.Slice[struct{ function, entry int32 }](c.at, count)
	c.at = header.Plus(table[sort.Search(count, func(i int) bool { return header.Plus(table[i].function) > pc })-1].entry)

	end := c.at + 4 + mem.Addr(*c.at.U32())
	c.at += 8
	var p program
	encoding, augmented := p.readCommon(c.at - 4 - mem.Addr(*(c.at - 4).U32()))
	if p.at = c.pointer(encoding); pc-p.at >= c.pointer(encoding&formatMask) {
		panic(unsupported)
	}
	if augmented {
		c.skipBlock()
	}
	p.run(c, end, pc)
	return p.rules
}

// readCommon reads the entry that functions share, and returns how theirs are encoded.
func (p *program) readCommon(entry mem.Addr) (encoding uint64, augmented bool) {
	const lengthIDAndVersion = 9
	augmentation := (entry + lengthIDAndVersion).CString()
	c := cursor{entry + lengthIDAndVersion + mem.Addr(len(augmentation)) + 1}
	p.codeFactor, p.dataFactor = c.unsigned(), c.signed()
	c.at++ // the return address's column
	if augmented = strings.HasPrefix(augmentation, "z"); augmented {
		data := c
		data.unsigned()
		for _, letter := range augmentation {
			switch letter {
			case 'R':
				encoding = data.fixed(1)
			case 'P':
				data.pointer(data.fixed(1))
			case 'L':
				data.at++
			}
		}
		c.skipBlock()
	}
	p.run(c, entry+4+mem.Addr(*entry.U32()), 0)
	p.initial = p.rules
	return encoding, augmented
}

func (p *program) save(register uint64, offset int64) {
	if register < registerCount {
		p.saved[register] = offset * p.dataFactor
	}
}

func (p *program) restore(register uint64) {
	if register < registerCount {
		p.saved[register] = p.initial.saved[register]
	}
}

// run obeys the instructions up to end, or until they have passed pc. The comments give their DW_CFA names.
func (p *program) run(c cursor, end, pc mem.Addr) {
	for c.at < end && p.at <= pc {
		switch op := c.fixed(1); {
		case op>>6 == 1: // advance_loc
			p.at += mem.Addr(op & 0x3f * p.codeFactor)
		case op>>6 == 2: // offset
			p.save(op&0x3f, int64(c.unsigned()))
		case op>>6 == 3: // restore
			p.restore(op & 0x3f)
		case op == 0x00: // nop
		case op >= 0x02 && op <= 0x04: // advance_loc1, 2 and 4
			p.at += mem.Addr(c.fixed(1<<(op-2)) * p.codeFactor)
		case op == 0x05: // offset_extended
			p.save(c.unsigned(), int64(c.unsigned()))
		case op == 0x06: // restore_extended
			p.restore(c.unsigned())
		case op == 0x07, op == 0x08: // undefined, same_value
			p.save(c.unsigned(), 0)
		case op == 0x0a: // remember_state
			p.remembered = append(p.remembered, p.rules)
		case op == 0x0b: // restore_state
			last := len(p.remembered) - 1
			p.rules, p.remembered = p.remembered[last], p.remembered[:last]
		case op == 0x0c: // def_cfa
			p.base, p.offset = c.unsigned(), int64(c.unsigned())
		case op == 0x0d: // def_cfa_register
			p.base = c.unsigned()
		case op == 0x0e: // def_cfa_offset
			p.offset = int64(c.unsigned())
		case op == 0x11: // offset_extended_sf
			p.save(c.unsigned(), c.signed())
		case op == 0x2e: // GNU_args_size
			c.unsigned()
		default:
			panic(unsupported)
		}
	}
}
