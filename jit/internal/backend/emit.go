package backend

import (
	"cmp"
	"slices"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// Emitter lays out the frame and the blocks, and collects what goes with the code. The stack pointer
// is fixed: below the frame's header come the slots, and then the arguments of calls.
type Emitter struct {
	*Func
	isa    ISA
	code   frontend.Code
	frames framemap.Map
	pcMap  pcMapWriter
	next   *Block // whose code follows

	// While a safepoint is described: the locations that have not been read yet, and the values of its scopes.
	point   *Safepoint
	pending []Location
	values  []framemap.Value
}

func (f *Func) emit(isa ISA) *frontend.Code {
	e := &Emitter{Func: f, isa: isa, pcMap: pcMapWriter{numbers: map[*Scope]int32{}}}
	e.layOutFrame()
	blocks := slices.DeleteFunc(slices.Clone(f.Blocks), func(b *Block) bool { return b.id > 0 && forwarded(b) != b })
	for _, b := range blocks {
		b.label = isa.NewLabel()
	}
	isa.Begin(e)
	whole := Origin{Position: framemap.Position{Body: f.Body.ID, Index: framemap.NoIndex}}
	e.pcMap.note(isa.Len(), whole)
	for i, b := range blocks {
		if e.next = nil; i+1 < len(blocks) {
			e.next = blocks[i+1]
		}
		if b.isHeader() && !b.Cold && !b.repeatsAtBackEdge() || b.Preds != nil && b.Preds[0].repeatsAtBackEdge() && b.Loop == b.Preds[0].Loop && !b.Cold {
			isa.AlignLoop()
		}
		isa.Bind(b.label)
		for _, in := range b.Instrs {
			e.pcMap.note(isa.Len(), in.Origin)
			e.instruction(b, in)
		}
	}
	e.pcMap.note(isa.Len(), whole)
	code, frames := e.code, e.frames // copies, which keep neither e nor f
	code.Bytes = isa.Finish()
	code.Relocations, frames.Safepoints = e.code.Relocations, e.frames.Safepoints
	slices.SortFunc(frames.Safepoints, func(a, b framemap.Safepoint) int { return cmp.Compare(a.Offset, b.Offset) })
	frames.PCMap, code.Frames = e.pcMap.PCMap, &frames
	return &code
}

func (e *Emitter) layOutFrame() {
	size, arguments := int32(layout.FrameHeader), int32(0)
	for i := range e.slots[len(e.Params):] {
		s := &e.slots[len(e.Params)+i]
		if s.wide {
			size += int32(e.isa.VectorWidth()) - layout.SlotSize
		}
		size += layout.SlotSize
		s.offset = -size
	}
	for _, b := range e.Blocks {
		for _, in := range b.Instrs {
			if in.Op.Calls() {
				arguments = max(arguments, int32(in.Aux)*layout.SlotSize)
			}
		}
	}
	// An entry for a loop finds its parameters below the frame pointer, so its own slots go below those.
	var locals int32
	for _, p := range e.Params {
		locals = max(locals, -p.Slot-layout.FrameHeader)
	}
	for i := range e.slots[len(e.Params):] {
		e.slots[len(e.Params)+i].offset -= locals
	}
	size += locals + arguments
	e.frames = framemap.Map{FrameSize: size, Room: max(e.Room, size+framemap.SaveArea), Entry: e.Entry, RegisterEntry: framemap.NoEntry}
}

// Frames returns the map so far. The ISA sets its RegisterEntry.
func (e *Emitter) Frames() *framemap.Map { return &e.frames }

// FrameOffset is the distance from the frame pointer to a slot, or to where the runtime saves a register.
func (e *Emitter) FrameOffset(p Location) int32 {
	if p.InFrame() {
		return e.slots[p-FirstSlot].offset
	}
	return e.frames.SavedAt(e.isa.Convention().Saved(p))
}

// Relocate notes a field of the code that the installer must fill in.
func (e *Emitter) Relocate(at int, kind frontend.RelocationKind, symbol uint32) {
	e.code.Relocations = append(e.code.Relocations, frontend.Relocation{At: int32(at), Kind: kind, Symbol: symbol})
}

// NoteFrameless says that from here on, the stack pointer is at the return address.
func (e *Emitter) NoteFrameless() { e.pcMap.noteFrameless(e.isa.Len()) }

// forwarded returns the first block from b on that does more than jump.
func forwarded(b *Block) *Block {
	for len(b.Instrs) == 1 && b.end().Op == Jump && !b.isHeader() {
		b = threaded(b)
	}
	return b
}

// threaded returns where b's jump leads. If that is a switch on a phi to which b gives a
// constant, as at the top of a state machine, it is the case for that constant.
func threaded(b *Block) *Block {
	next := b.Succs[0]
	if in := next.Instrs[0]; in.Op == Switch {
		if key := next.incoming(in.Args[0].VReg, b); key.Form == Constant {
			if i := slices.IndexFunc(in.Cases, func(c Case) bool { return int64(c.Key) == key.Bits }); i >= 0 {
				return next.Succs[in.Cases[i].Successor]
			}
			return next.Succs[0]
		}
	}
	return next
}

// repeatsAtBackEdge reports whether b is the top of a loop, and only polls and tests. A back edge does the same itself, and so saves a jump.
func (b *Block) repeatsAtBackEdge() bool {
	return b.isHeader() && b.end().Op == Branch && (len(b.Instrs) == 1 || len(b.Instrs) == 2 && b.Instrs[0].Op == Poll)
}

func (e *Emitter) instruction(b *Block, in *Instr) {
	switch in.Op {
	case Jump:
		next := forwarded(threaded(b))
		if next.id > b.id || !next.repeatsAtBackEdge() {
			e.jump(next)
			break
		}
		if first := next.Instrs[0]; first.Op == Poll {
			e.isa.PollAgain(first)
		}
		e.branch(next)
	case Branch:
		e.branch(b)
	case Switch:
		labels := make([]Label, len(b.Succs))
		for i, side := range b.Succs {
			labels[i] = forwarded(side).label
		}
		e.isa.Switch(in, labels)
	default:
		e.isa.Encode(in)
	}
}

func (e *Emitter) jump(to *Block) {
	if to != e.next {
		e.isa.Jump(to.label)
	}
}

// branch writes the test that ends b.
func (e *Emitter) branch(b *Block) {
	yes, no, outcome := forwarded(b.Succs[0]), forwarded(b.Succs[1]), true
	if yes == e.next || no != e.next && b.Succs[1].Frequency > b.Succs[0].Frequency {
		yes, no, outcome = no, yes, false
	}
	e.isa.Branch(b.end(), outcome, yes.label)
	e.jump(no)
}
