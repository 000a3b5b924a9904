package verify

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
)

// moved returns where a position in the original block lies in this clone. Only
// the last instruction can have changed its size.
func (c *clone) moved(bci int) uint16 {
	if bci > c.last {
		return uint16(c.limit)
	}
	return uint16(c.at + max(bci-c.start, 0))
}

// moveHandlers gives each handler one entry for each run of clones that it covers.
// The order of the handlers, which decides between them, is kept.
func (in *inliner) moveHandlers() []classfile.Handler {
	pieces := make([][]classfile.Handler, len(in.code.Handlers))
	for _, c := range in.clones {
		for i, h := range in.handlersAt(c.start) {
			piece := classfile.Handler{
				Start: uint16(c.at), End: uint16(c.limit), Target: uint16(c.catchers[i].at), CatchType: h.CatchType,
			}
			list := pieces[h.index]
			if n := len(list) - 1; n >= 0 && list[n].End == piece.Start && list[n].Target == piece.Target {
				list[n].End = piece.End
			} else {
				pieces[h.index] = append(list, piece)
			}
		}
	}
	return slices.Concat(pieces...)
}

func (in *inliner) moveLines() []classfile.Line {
	lineAt := in.linesByBCI()
	var lines []classfile.Line
	previous := -1
	for _, c := range in.clones {
		for range in.instructions(c.start, c.end) {
			if line := lineAt[in.bci]; line >= 0 && line != previous {
				lines, previous = append(lines, classfile.Line{Start: c.moved(in.bci), Number: uint16(line)}), line
			}
		}
	}
	return lines
}

// linesByBCI returns what File.LineNumber would for every bci, in linear time.
func (in *inliner) linesByBCI() []int {
	lines := in.file.Lines(&in.code)
	slices.SortStableFunc(lines, func(a, b classfile.Line) int { return int(a.Start) - int(b.Start) })
	lineAt := make([]int, len(in.code.Bytecode))
	before := -1
	for bci := range lineAt {
		lineAt[bci] = before
		if len(lines) > 0 && int(lines[0].Start) == bci {
			lineAt[bci] = int(lines[0].Number)
		}
		for ; len(lines) > 0 && int(lines[0].Start) == bci; lines = lines[1:] {
			before = int(lines[0].Number)
		}
	}
	return lineAt
}

// moveVariables gives each variable one entry for each run of clones in its scope.
func (in *inliner) moveVariables(variables []classfile.LocalVariable) []classfile.LocalVariable {
	const entryWords = 5
	var moved []classfile.LocalVariable
	for _, v := range variables {
		in.spend(len(in.clones))
		first, start, end := len(moved), int(v.Start), int(v.Start)+int(v.Length)
		for _, c := range in.clones {
			from, to := c.moved(start), c.moved(end)
			switch n := len(moved) - 1; {
			case from == to:
			case n >= first && moved[n].Start+moved[n].Length == from:
				moved[n].Length += to - from
			default:
				in.keep(2 * entryWords)
				in.spend(len(v.Name) + len(v.Descriptor)) // they are looked up when written
				v.Start, v.Length = from, to-from
				moved = append(moved, v)
			}
		}
	}
	return moved
}
