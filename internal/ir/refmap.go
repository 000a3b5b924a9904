package ir

import (
	"math/bits"
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
)

// Descriptors gives the descriptor of the call at a pool index. Index 0 is the
// method's own, which native methods and linkers pass on.
type Descriptors func(pool uint16) string

// DescriptorsOf returns the Descriptors of a method of file.
func DescriptorsOf(file *classfile.File, own string) Descriptors {
	return func(pool uint16) string {
		if pool == 0 {
			return own
		}
		return callDescriptor(file, pool)
	}
}

// Arguments calls visit with the slot and kind of each argument of a call or of
// a CallNative: the receiver, the parameters, then any appendix.
func (p *Program) Arguments(in *Instr, descriptors Descriptors, visit func(slot int32, kind layout.Kind)) {
	descriptor := descriptors(in.Pool)
	declared := parameterSlots(descriptor)
	slot, last := in.Receiver(), in.B+layout.SlotSize
	appendix := in.Op == InvokeLinked && in.C&noAppendix == 0
	switch {
	case in.Op == CallNative:
		slot, last = p.ArgSlots*layout.SlotSize, layout.SlotSize
	case in.Op >= LinkToStatic:
		last = in.B
	case appendix:
		declared++
	}
	if slot-last >= declared*layout.SlotSize {
		visit(slot, layout.Ref)
		slot -= layout.SlotSize
	}
	for parameter := range classfile.Parameters(descriptor) {
		kind := layout.KindOf(parameter)
		visit(slot, kind)
		slot -= int32(kind.Slots()) * layout.SlotSize
	}
	if appendix {
		visit(slot, layout.Ref)
	}
}

// RefMaps tells which slots of a frame hold references.
//
// It is a liveness analysis, with no types: a slot counts if some path reads it as a reference before
// writing it. Verified code then holds a reference there on every path, so frames need no clearing and
// dead variables keep nothing alive. For example, with arguments a and b:
//
//	                    references before the instruction
//	Move t a            a
//	New u               t      a collection here updates t, and ignores a, b and u
//	PutField u t        t u
//	ReturnVoid
//
// A Move has no type, so its source is a reference exactly if its destination is later read as one.
// What an exception handler reads is live throughout the code that it covers. Only the set at the start
// of each block is stored. At computes the others by running backward from the end of the block.
type RefMaps struct {
	program     *Program
	descriptors Descriptors
	starts      []int32 // of blocks, then len(Code)
	liveIn      []slotSet
	handlers    handlerTree
}

// slotSet has a bit for each slot, counting down from the first argument. It is
// only as long as its last bit needs.
type slotSet []uint64

func (s *slotSet) add(n int32) {
	for int(n>>6) >= len(*s) {
		*s = append(*s, 0)
	}
	(*s)[n>>6] |= 1 << (n & 63)
}

func (s slotSet) remove(n int32) (had bool) {
	if int(n>>6) >= len(s) {
		return false
	}
	had = s[n>>6]&(1<<(n&63)) != 0
	s[n>>6] &^= 1 << (n & 63)
	return had
}

func (s *slotSet) union(other slotSet) (grew bool) {
	for i, word := range other {
		if i == len(*s) {
			*s = append(*s, 0)
		}
		grew = grew || word&^(*s)[i] != 0
		(*s)[i] |= word
	}
	return grew
}

// NewRefMaps analyses p.
func NewRefMaps(p *Program, descriptors Descriptors) *RefMaps {
	m := &RefMaps{program: p, descriptors: descriptors, starts: p.BlockStarts()}
	m.liveIn = make([]slotSet, len(m.starts)-1)
	m.handlers = treeOf(p.Handlers)
	for changed := true; changed; {
		changed = false
		for block := len(m.liveIn) - 1; block >= 0; block-- {
			changed = m.liveIn[block].union(m.replay(block, m.starts[block], false)) || changed
		}
	}
	return m
}

// BlockStarts returns the index of each basic block in order, then len(p.Code).
// The same handlers cover all of a block.
func (p *Program) BlockStarts() []int32 {
	starts := []int32{0, int32(len(p.Code))}
	var edges []int32
	for _, h := range p.Handlers {
		starts, edges = append(starts, h.Target), append(edges, h.Start, h.End)
	}
	slices.Sort(edges)
	region := 0
	for i := range p.Code {
		if op := p.Code[i].Op; op.Branches() || !op.FallsThrough() {
			starts = append(starts, int32(i+1))
			p.Successors(i, func(next int) { starts = append(starts, int32(next)) })
		}
		if now, _ := slices.BinarySearch(edges, p.BCI[i]+1); now != region {
			starts, region = append(starts, int32(i)), now
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

func (m *RefMaps) blockOf(index int32) int {
	block, _ := slices.BinarySearch(m.starts, index+1)
	return block - 1
}

func (m *RefMaps) bit(slot int32) int32 { return m.program.ArgSlots - slot/layout.SlotSize }

// replay runs a block backward from its end to the instruction at index.
func (m *RefMaps) replay(block int, index int32, inCall bool) slotSet {
	p := m.program
	var live, caught slotSet
	last := m.starts[block+1] - 1
	p.Successors(int(last), func(next int) { live.union(m.liveIn[m.blockOf(int32(next))]) })
	m.handlers.overlapping(p.BCI[last], p.BCI[last]+1, func(target int32) { caught.union(m.liveIn[m.blockOf(target)]) })
	caught.remove(m.bit(p.Stack))
	for i := last; i >= index; i-- {
		in := &p.Code[i]
		resultIsRef := in.Op.Defines() && live.remove(m.bit(in.A))
		live.union(caught)
		switch {
		case i == index && inCall:
		case in.Op == Move && resultIsRef:
			live.add(m.bit(in.B))
		default:
			m.addUses(&live, in)
		}
		p.VisibleVariables(int(i), func(slot int32, kind layout.Kind) {
			if kind == layout.Ref {
				live.add(m.bit(slot))
			}
		})
	}
	return live
}

func (m *RefMaps) addUses(live *slotSet, in *Instr) {
	for _, operand := range in.Operands() {
		if operand.Role == UsesRef {
			live.add(m.bit(operand.Value))
		}
	}
	if in.Op.Calls() || in.Op == CallNative {
		m.program.Arguments(in, m.descriptors, func(slot int32, kind layout.Kind) {
			if kind == layout.Ref {
				live.add(m.bit(slot))
			}
		})
	}
}

// At returns the slots that hold references just before the instruction at index
// or, if inCall, while its callee runs. The arguments are then in the callee's map and not in this one.
func (m *RefMaps) At(index int32, inCall bool) []int32 {
	var slots []int32
	for i, word := range m.replay(m.blockOf(index), index, inCall) {
		for ; word != 0; word &= word - 1 {
			n := int32(i*64 + bits.TrailingZeros64(word))
			slots = append(slots, (m.program.ArgSlots-n)*layout.SlotSize)
		}
	}
	return slots
}
