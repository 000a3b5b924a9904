package ir

import (
	"encoding/binary"
	"sync"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
)

// Source is a verified method, free of subroutines.
type Source struct {
	Signature
	File   *classfile.File
	Method classfile.Code
	// Privileged classes may use invokeBasic and the linkTo methods, which are private to java.lang.invoke.
	Privileged bool
	// Exact asks for code that a debugger can follow.
	Exact bool
	// KeepsVariables asks only for Program.Variables, so that a variable keeps its object alive. The code is as without it.
	KeepsVariables bool

	inspected int // the index of the instruction that Inspect asks about
}

// label is what is known of one bytecode index.
type label struct {
	isTarget bool
	isLoop   bool
	reached  bool
	depth    int32
	index    int32 // of its first instruction; 0 until it is lowered
}

type lowerer struct {
	builder
	Source
	bytes             []byte
	labels            []label
	cursor            int
	skipped           []int       // blocks behind the cursor that only a backward jump reaches
	unreachedHandlers handlerTree // those that cover no lowered code yet
	// stores has the kind that each instruction stores in a variable, by its index. It is nil if Variables is not wanted.
	stores map[int]layout.Kind
}

var lowerers = sync.Pool{New: func() any { return new(lowerer) }}

// Lower translates a method's bytecode. Unreachable code is left out.
func Lower(source Source) (program *Program) {
	LowerFor(source, func(p *Program) { program = p.Clone() })
	return program
}

// LowerFor is Lower for a caller that needs the program only while use runs.
func LowerFor(source Source, use func(*Program)) {
	l := lowerers.Get().(*lowerer)
	defer lowerers.Put(l)
	use(l.lowerMethod(source))
}

func (l *lowerer) lowerMethod(source Source) *Program {
	program := l.lower(source, false)
	if l.locks && !program.hasBalancedLocks(source) {
		program = l.lower(source, true)
	}
	if l.stores != nil {
		program.findVariables(source.Signature, l.stores)
	}
	return program
}

func (l *lowerer) lower(source Source, listsLocks bool) *Program {
	*l = lowerer{
		builder: builder{Program: Program{Code: l.Code[:0], BCI: l.BCI[:0]}, stack: l.stack[:0], listsLocks: listsLocks},
		Source:  source,
		bytes:   source.Method.Bytecode,
		labels:  append(l.labels[:0], make([]label, len(source.Method.Bytecode)+1)...),
	}
	l.savesStackAt = source.inspected
	if source.Exact || source.KeepsVariables {
		l.stores = map[int]layout.Kind{}
	}
	l.start(source.Signature, int32(source.Method.MaxLocals), int32(source.Method.MaxStack))
	l.findTargets()
	l.lowerBlocks()
	l.bindTargets()
	return l.finish(int32(len(l.bytes)))
}

// Native returns the body of a native method.
func Native(s Signature) *Program {
	var b builder
	b.start(s, 0, 2)
	b.bci = 0
	b.produce(Instr{Op: CallNative, Aux: uint8(layout.KindOf(classfile.Result(s.Descriptor)))}, resultSlots(s.Descriptor))
	b.emitReturn()
	return b.finish(1)
}

// CallsNative is the index of the CallNative in the body of a native method that is not synchronized. Its return follows.
const CallsNative = 1

// Linker returns the body of invokeBasic or a linkTo method for one signature.
// It runs only when a method handle names the linker; bytecode calls them inline.
func Linker(op Op, s Signature) *Program {
	var b builder
	b.start(s, 0, s.ArgSlots()+2)
	for n := range b.ArgSlots {
		b.push(operand{slot: b.Local(n)}, 1)
	}
	b.call(Instr{Op: op}, int(b.ArgSlots), s.Descriptor)
	b.emitReturn()
	return b.finish(0)
}

func (l *lowerer) findTargets() {
	mark := func(from, to int) {
		l.labels[to].isTarget = true
		l.labels[to].isLoop = l.labels[to].isLoop || to <= from
	}
	for bci := 0; bci < len(l.bytes); bci += bytecode.Length(l.bytes, bci) {
		switch op := bytecode.Op(l.bytes[bci]); {
		case op >= bytecode.Ifeq && op <= bytecode.Goto, op == bytecode.Ifnull, op == bytecode.Ifnonnull, op == bytecode.GotoW:
			mark(bci, l.branchTarget(bci))
		case op == bytecode.Tableswitch, op == bytecode.Lookupswitch:
			cases := bytecode.ReadSwitch(l.bytes, bci)
			for _, target := range cases.Targets {
				mark(bci, target)
			}
			mark(bci, cases.Default)
		}
	}
	for _, h := range l.Method.Handlers {
		l.labels[h.Target].isTarget = true
	}
}

func (l *lowerer) branchTarget(bci int) int {
	if bytecode.Op(l.bytes[bci]) == bytecode.GotoW {
		return bci + int(int32(binary.BigEndian.Uint32(l.bytes[bci+1:])))
	}
	return bci + int(int16(binary.BigEndian.Uint16(l.bytes[bci+1:])))
}

// lowerBlocks lowers in bytecode order, except that a block waits until some
// jump has shown how deep its stack is.
func (l *lowerer) lowerBlocks() {
	for _, h := range l.Method.Handlers {
		l.unreachedHandlers = append(l.unreachedHandlers, handlerRange{start: int32(h.Start), end: int32(h.End), target: int32(h.Target)})
	}
	l.unreachedHandlers = l.unreachedHandlers.sorted()
	l.labels[0].reached = true
	for ; l.cursor < len(l.bytes); l.cursor++ {
		if l.labels[l.cursor].reached {
			l.lowerFrom(l.cursor)
		}
		for len(l.skipped) > 0 {
			next := l.skipped[len(l.skipped)-1]
			l.skipped = l.skipped[:len(l.skipped)-1]
			l.lowerFrom(next)
		}
	}
}

// lowerFrom lowers from the block at start until control cannot fall through.
func (l *lowerer) lowerFrom(start int) {
	if l.labels[start].index != 0 {
		return
	}
	l.stack = l.stack[:0]
	for depth := range int(l.labels[start].depth) {
		l.stack = append(l.stack, operand{slot: l.stackSlot(depth)})
	}
	l.flushed = len(l.stack)
	bci := start
	for falls := true; falls; bci += bytecode.Length(l.bytes, bci) {
		if at := &l.labels[bci]; at.isTarget || bci == start {
			if at.index != 0 {
				l.branch(Instr{Op: Goto}, bci)
				break
			}
			l.flushAll()
			l.bci, l.producer = int32(bci), 0
			at.index = int32(len(l.Code))
			if at.isLoop {
				l.emit(Instr{Op: Loop})
			}
		}
		l.bci = int32(bci)
		first := len(l.Code)
		falls = l.translate(bci)
		if falls && l.Exact {
			l.endBytecode(first)
		}
	}
	l.unreachedHandlers.take(int32(start), int32(bci), func(target int32) { l.reach(int(target), 1) })
}

func (l *lowerer) reach(bci, depth int) {
	if at := &l.labels[bci]; !at.reached {
		at.reached, at.depth = true, int32(depth)
		if bci < l.cursor {
			l.skipped = append(l.skipped, bci)
		}
	}
}

// branch emits a jump. Its target stays a bytecode index until bindTargets.
func (l *lowerer) branch(in Instr, target int) {
	l.flushAll()
	l.reach(target, len(l.stack))
	in.C = int32(target)
	l.emit(in)
}

func (l *lowerer) lowerSwitch(cases bytecode.Switch) {
	key := l.pop(1)
	l.flushAll()
	table := SwitchTable{Keys: cases.Keys, Default: int32(cases.Default)}
	for _, target := range cases.Targets {
		l.reach(target, len(l.stack))
		table.Targets = append(table.Targets, int32(target))
	}
	l.reach(cases.Default, len(l.stack))
	l.emit(Instr{Op: Switch, A: key, C: int32(len(l.Switches))})
	l.Switches = append(l.Switches, table)
}

func (l *lowerer) bindTargets() {
	for i := range l.Code {
		if in := &l.Code[i]; in.Op.Branches() {
			in.C = (l.labels[in.C].index - int32(i)) * InstrSize
		}
	}
	for i := range l.Switches {
		table := &l.Switches[i]
		table.Default = l.labels[table.Default].index
		for n, bci := range table.Targets {
			table.Targets[n] = l.labels[bci].index
		}
	}
	for _, h := range l.Method.Handlers {
		if target := l.labels[h.Target].index; target != 0 {
			l.Handlers = append(l.Handlers, Handler{int32(h.Start), int32(h.End), target, h.CatchType})
		}
	}
}
