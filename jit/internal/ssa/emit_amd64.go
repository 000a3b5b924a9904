package ssa

import (
	"cmp"
	"maps"
	"slices"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/stubs"
)

// emitter writes a graph's machine code. The stack pointer is fixed: below the
// frame's header come the slots, and then the arguments of calls.
type emitter struct {
	*graph
	asm       Assembler
	code      frontend.Code
	frames    framemap.Map
	pcMap     pcMapWriter
	frameSize int32
	measuring bool  // this run only finds the frame's size
	deepest   int32 // the lowest slot in use

	live      *liveness
	phiOf     map[*value]*value // the phi that each value is an argument of
	labels    []Label           // these three by block ID
	entries   []locations
	skipped   []bool
	lastSlots []location // by value ID

	emitted  int
	block    *block
	position int32
	uses     []uses
	at       locations
	lastPoll Label // its slow path
	pinned   uint32
	newest   *value // an object that was allocated since the last safepoint

	cold        []func()
	literals    map[uint64]Label
	bottomTests map[*block]func() // for a loop's header, writes its poll and test again at the back edge
	scopes      map[*frameState]*framemap.Scope
}

func (g *graph) emit() *frontend.Code {
	g.layOut()
	live, phiOf, arguments := g.findLiveness(), map[*value]*value{}, int32(0)
	for _, b := range g.blocks {
		for v := range b.all {
			for _, arg := range v.args {
				if v.op == opPhi && (phiOf[arg] == nil || b.isHeader()) {
					phiOf[arg] = v
				}
			}
			if v.op.calls() {
				arguments = max(arguments, int32(v.aux)*layout.SlotSize)
			}
		}
	}
	var asm Assembler
	lastSlots, allUses := make([]location, g.values+1), make([]uses, g.values+1)
	// Slots are addressed from the stack pointer, so a first run finds how many there are.
	for frameSize, measuring := layout.FrameHeader+arguments, true; ; measuring = false {
		asm.Reset()
		clear(lastSlots)
		clear(allUses)
		e := &emitter{
			graph: g, asm: asm, measuring: measuring, bottomTests: map[*block]func(){}, frameSize: frameSize, deepest: layout.FrameHeader, live: live, phiOf: phiOf,
			entries: make([]locations, len(g.blocks)), skipped: make([]bool, len(g.blocks)),
			lastSlots: lastSlots, uses: allUses,
			literals: map[uint64]Label{}, scopes: map[*frameState]*framemap.Scope{}, pcMap: pcMapWriter{numbers: map[*frameState]int32{}},
		}
		e.frames = framemap.Map{FrameSize: frameSize, Room: max(g.stackNeeded, frameSize+framemap.SaveArea), Entry: g.entry}
		clear(g.safepoints)
		e.frames.Safepoints = g.safepoints[:0]
		e.method()
		g.safepoints = e.frames.Safepoints
		if !measuring {
			code, frames := e.code, e.frames // copies, which keep neither e nor the workspace
			frames.Safepoints = slices.Clone(frames.Safepoints)
			frames.PCMap = framemap.PCMap{Bodies: e.pcMap.Bodies, Spans: e.pcMap.Spans}
			code.Frames, code.Assumptions, code.HotFields = &frames, g.assumptions, g.hotFields
			return &code
		}
		frameSize, asm = e.deepest+arguments, e.asm
	}
}

func (e *emitter) method() {
	const loopAlignment = 16
	a := &e.asm
	for range e.blocks {
		e.labels = append(e.labels, a.NewLabel())
	}
	e.prologue()
	whole := sourcePos{Position: framemap.Position{Body: e.root.ID, Index: framemap.NoIndex}}
	e.pcMap.note(a.Len(), whole)
	for e.emitted, e.block = range e.blocks {
		b := e.block
		if e.skipped[b.id] {
			continue
		}
		if b.isHeader() && !b.cold {
			a.Align(loopAlignment)
		}
		a.Bind(e.labels[b.id])
		e.at, e.newest, e.pinned = e.listSlab.Clone(e.entries[b.id]), nil, 0
		e.live.scan(b, e.uses)
		var v *value
		for e.position, v = range b.instructions {
			if v.op != opParam {
				if !e.measuring {
					e.pcMap.note(a.Len(), v.sourcePos)
				}
				e.instruction(v)
				e.release()
			}
		}
	}
	e.pcMap.note(a.Len(), whole)
	for i := 0; i < len(e.cold); i++ {
		e.cold[i]()
	}
	a.Ud2() // so that the last return address is still inside the code
	e.emitLiterals()
	slices.SortFunc(e.frames.Safepoints, func(a, b framemap.Safepoint) int { return cmp.Compare(a.Offset, b.Offset) })
	e.code.Bytes = a.Finish()
}

// overshoot is how far past the stack's limit a frame may reach, as in baseline code.
const overshoot = 2 << 10

func (e *emitter) prologue() {
	a, entry := &e.asm, make(locations, firstSlot)
	for _, v := range e.blocks[0].values {
		if v.op == opParam {
			e.occupy(&entry, e.slotAt(int32(v.aux)), v)
		}
	}
	e.entries[0] = entry
	if e.entry != 0 { // the runtime has checked the stack
		a.Sub(S64, RSP, Imm(e.frameSize))
		return
	}
	stubs.Write(a, e.oracle, &e.root, &e.target)
	small, full := e.frames.Room <= overshoot, a.NewLabel()
	if small {
		a.Cmp(S64, RSP, abi.InContext(layout.ContextLimit))
	} else {
		a.Lea(S64, RAX, At(RSP, -e.frames.Room))
		a.Cmp(S64, RAX, abi.InContext(layout.ContextLimit))
	}
	a.Jcc(Below, full)
	a.Sub(S64, RSP, Imm(e.frameSize))
	e.later(func() {
		a.Bind(full)
		a.Mov(S64, abi.Frame, RSP)
		a.Xor(S32, RAX, RAX)
		a.Mov(S32, RDX, Imm32(0))
		e.relocate(a.ImmOffset(), frontend.BodyID, e.root.ID)
		a.Jmp(Rel32(0))
		e.relocate(a.ImmOffset(), frontend.StubDistance, uint32(abi.ExitInterpret))
	})
}

func (e *emitter) instruction(v *value) {
	a := &e.asm
	switch v.op {
	case opGoto:
		next := e.block.succs[0]
		e.emitTransfers(e.transfers(e.block, next))
		if bottomTest := e.bottomTests[next]; bottomTest != nil {
			bottomTest()
		} else {
			e.jump(e.labels[next.id])
		}
	case opIf:
		e.branch(v)
	case opSwitch:
		e.switchOn(v)
	case opReturn:
		if len(v.args) > 0 {
			e.copyTo(location(abi.Result), v.args[0])
		}
		a.Add(S64, RSP, Imm(e.frameSize))
		e.pcMap.noteFrameless(a.Len())
		a.Ret()
	case opExit:
		e.callRuntime(e.safepoint(v, v.action))
	case opGuard:
		cond := e.compare(v.condition())
		a.Jcc(cond.Not(), e.exit(v, v.action))
	case opPoll:
		a.Cmp(S64, RSP, abi.InContext(layout.ContextLimit))
		back := a.NewLabel()
		e.lastPoll = e.slowPath(e.safepoint(v, framemap.Poll), back)
		a.Jcc(Below, e.lastPoll)
		a.Bind(back)
	case opCall, opDowncall:
		e.call(v)
	case opVectorLoop:
		e.vectorLoop(v)
	case opKeepAlive:
	default:
		if v.op >= opIsSubtype {
			e.access(v)
		} else if v.op >= opConvert {
			e.unary(v)
		} else if v.isFloat() {
			e.floatArithmetic(v)
		} else {
			e.integerArithmetic(v)
		}
	}
}

func (e *emitter) call(v *value) {
	a, method := &e.asm, v.args[0]
	offset := int32(v.aux) * layout.SlotSize
	for _, arg := range v.args[1:] {
		to, from := At(RSP, offset-layout.SlotSize), e.at.register(arg)
		switch offset -= int32(arg.kind.Slots()) * layout.SlotSize; {
		case fitsImmediate(arg) && arg.aux >= 0:
			a.Mov(S64, to, Imm(arg.aux))
		case from != nowhere && from < firstVector:
			a.Mov(S64, to, from.reg())
		default:
			e.copyTo(location(RAX), arg)
			a.Mov(S64, to, RAX)
		}
	}
	e.copyTo(location(RAX), method)
	var inState []*value
	for use := range v.stateUses {
		inState = append(inState, *use)
	}
	for p, held := range e.at {
		if held != nil && e.dies(held) && !slices.Contains(inState, held) {
			e.at[p] = nil
		}
	}
	for p := range firstSlot {
		e.evict(p)
	}
	switch {
	case v.op == opDowncall:
		a.Lea(S64, abi.FirstArgument, At(RSP, int32(v.aux-1)*layout.SlotSize))
		a.Lea(S64, abi.Frame, At(RSP, e.frameSize))
		e.callStub(abi.Downcall)
	case method.op == opMethod:
		a.Call(At(abi.Base, layout.MethodEntry).Wide())
		e.relocateMetadata(a.DispOffset(), method)
	default:
		a.Call(abi.InMetadata(RAX, layout.MethodEntry))
	}
	e.addSafepoint(e.safepoint(v, framemap.Call))
	if v.op == opDowncall {
		a.Jcc(NotEqual, e.exit(v, framemap.Deoptimize))
	}
	switch {
	case e.dies(v):
	case v.isFloat():
		a.Movd(sizeOf(v.kind), e.define(v, e.take(v)).xmm(), abi.Result)
	default:
		a.Mov(sizeOf(v.kind), e.define(v, e.take(v)).reg(), abi.Result)
	}
}

// later defers emit until all blocks are written. The locations will have changed by then, so it must not read them.
func (e *emitter) later(emit func()) { e.cold = append(e.cold, emit) }

// outOfLine branches to the code that emit writes if cond holds. That code is placed after all blocks, and jumps back here.
func (e *emitter) outOfLine(cond Cond, emit func()) {
	a := &e.asm
	away, back := a.NewLabel(), a.NewLabel()
	a.Jcc(cond, away)
	a.Bind(back)
	e.later(func() {
		a.Bind(away)
		emit()
		a.Jmp(back)
	})
}

// literal is a constant in memory, followed by zeros up to a whole vector.
func (e *emitter) literal(bits uint64) Mem {
	if e.literals[bits] == 0 {
		e.literals[bits] = e.asm.NewLabel()
	}
	return AtLabel(e.literals[bits])
}

func (e *emitter) emitLiterals() {
	const vectorSize = 16
	for _, bits := range slices.Sorted(maps.Keys(e.literals)) {
		e.asm.Align(vectorSize)
		e.asm.Bind(e.literals[bits])
		e.asm.Word64(bits)
		e.asm.Word64(0)
	}
}

func (e *emitter) relocate(at int, kind frontend.RelocationKind, symbol uint32) {
	e.code.Relocations = append(e.code.Relocations, frontend.Relocation{At: int32(at), Kind: kind, Symbol: symbol})
}

func (e *emitter) relocateMetadata(at int, v *value) {
	kind := frontend.ClassOffset
	if v.op == opMethod {
		kind = frontend.MethodOffset
	}
	e.relocate(at, kind, uint32(v.aux))
}

func (e *emitter) callStub(stub abi.Stub) {
	e.asm.Call(Rel32(0))
	e.relocate(e.asm.ImmOffset(), frontend.StubDistance, uint32(stub))
}
