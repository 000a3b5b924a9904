package ir

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
)

// The builder runs the operand stack symbolically. Each entry has a slot of its own in the frame, but a load
// or a constant emits nothing: its entry only notes where the value is. For c = a + b:
//
//	bytecode    stack      emitted
//	iload a     a
//	iload b     a b
//	iadd        s0         IAdd s0 a b
//	istore c               the IAdd is changed to IAdd c a b
//
// To flush an entry is to copy its value to its own slot. That is needed at a branch or a branch target, where
// all paths must agree; for a call's arguments; and before a store to a local that an entry still refers to.
// So in x + x++, the first x is flushed before the increment.

// lockSlot holds the object that a synchronized method locked, since the method
// may overwrite its receiver.
const lockSlot = -layout.FrameHeader - layout.SlotSize

// Signature is what lowering needs to know of the method itself.
type Signature struct {
	Descriptor   string
	Static       bool
	Synchronized bool
}

// ArgSlots counts the slots that the arguments take, with the receiver.
func (s Signature) ArgSlots() int32 {
	if s.Static {
		return parameterSlots(s.Descriptor)
	}
	return parameterSlots(s.Descriptor) + 1
}

func parameterSlots(descriptor string) (n int32) {
	for parameter := range classfile.Parameters(descriptor) {
		n += int32(layout.KindOf(parameter).Slots())
	}
	return n
}

func resultSlots(descriptor string) int { return layout.KindOf(classfile.Result(descriptor)).Slots() }

// operand is an entry of the operand stack during lowering. A load or constant
// costs no instruction until something needs it in its own slot.
type operand struct {
	slot     int32 // where the value is now; 0 for a constant or a filler
	constant layout.Kind
	bits     uint64
}

// filler is the second entry of a long or double.
var filler = operand{}

// builder emits instructions while it tracks the operand stack.
type builder struct {
	Program
	signature Signature
	stack     []operand
	flushed   int // entries below this are in their own slots
	bci       int32
	// producer is the index of the instruction that wrote the top entry, if
	// nothing has been emitted or labelled since. A store redirects its result.
	producer int

	listsLocks bool // in lockListSlot
	locks      bool // a monitor instruction has been emitted

	savesStackAt int // an instruction's index, or 0
	savedStack   []operand
}

// maxDeferred bounds the entries that a store must search for the local it overwrites.
const maxDeferred = 32

func (b *builder) start(s Signature, maxLocals, maxStack int32) {
	b.signature, b.bci = s, NoBCI
	b.ArgSlots = s.ArgSlots()
	b.MaxLocals = max(maxLocals, b.ArgSlots)
	b.Locals = lockSlot
	if b.listsLocks {
		b.Locals = lockListSlot - layout.SlotSize
	} else if s.Synchronized {
		b.Locals -= layout.SlotSize
	}
	b.Stack = b.Local(b.MaxLocals)
	// Past the deepest entry there is room for an appendix, or for a swap's temporary.
	b.FrameSize = -b.stackSlot(int(maxStack))
	b.emit(Instr{Op: Enter, C: b.FrameSize})
	if b.listsLocks {
		b.emit(Instr{Op: Const, Aux: uint8(layout.Ref), A: lockListSlot})
	}
	if s.Synchronized {
		if s.Static {
			b.emit(Instr{Op: LoadMirror, A: lockSlot})
		} else {
			b.emit(Instr{Op: Move, A: lockSlot, B: b.Local(0)})
		}
		b.monitor(MonitorEnter, lockSlot)
	}
}

// finish adds the handler that unlocks what the frame holds.
func (b *builder) finish(codeLength int32) *Program {
	if b.signature.Synchronized || b.listsLocks {
		b.bci = NoBCI
		b.Handlers = append(b.Handlers, Handler{End: codeLength, Target: int32(len(b.Code))})
		if b.listsLocks {
			b.checkLocks(releasing)
		} else {
			b.emit(Instr{Op: MonitorExit, A: lockSlot})
		}
		b.emit(Instr{Op: Throw, A: b.Stack})
	}
	return &b.Program
}

func (b *builder) emit(in Instr) {
	if len(b.Code) == b.savesStackAt {
		b.savedStack = slices.Clone(b.stack)
	}
	b.Code = append(b.Code, in)
	b.BCI = append(b.BCI, b.bci)
	b.producer = 0
}

// stackSlot is the slot of the stack entry at depth.
func (b *builder) stackSlot(depth int) int32 { return b.Stack - int32(depth)*layout.SlotSize }

func (b *builder) push(value operand, slots int) {
	if len(b.stack)-b.flushed > maxDeferred {
		b.flushAll()
	}
	b.stack = append(b.stack, value)
	if slots == 2 {
		b.stack = append(b.stack, filler)
	}
}

// produce emits in with its result, of the given size, on top of the stack.
func (b *builder) produce(in Instr, slots int) {
	in.A = b.stackSlot(len(b.stack))
	b.emit(in)
	if slots > 0 {
		b.producer = len(b.Code) - 1
		b.push(operand{slot: in.A}, slots)
	}
}

func (b *builder) drop(slots int) {
	b.stack = b.stack[:len(b.stack)-slots]
	b.flushed = min(b.flushed, len(b.stack))
}

// pop removes a value and returns a slot that holds it.
func (b *builder) pop(slots int) int32 {
	depth := len(b.stack) - slots
	if b.stack[depth].slot == 0 {
		b.flush(depth)
	}
	slot := b.stack[depth].slot
	b.drop(slots)
	return slot
}

// smallConstant returns the integer on top of the stack, if it is a constant that fits an immediate.
func (b *builder) smallConstant(slots int) (int32, bool) {
	top := b.stack[len(b.stack)-slots]
	value := int32(top.bits)
	return value, top.constant == layout.Int || top.constant == layout.Long && int64(top.bits) == int64(value)
}

func (b *builder) copyTo(slot int32, value operand) {
	switch {
	case value.constant != 0:
		b.emit(Instr{Op: Const, Aux: uint8(value.constant), A: slot, B: int32(value.bits), C: int32(value.bits >> 32)})
	case value != filler && value.slot != slot:
		b.emit(Instr{Op: Move, A: slot, B: value.slot})
	}
}

// flush puts the entry at depth in its own slot.
func (b *builder) flush(depth int) {
	if b.stack[depth] != filler {
		b.copyTo(b.stackSlot(depth), b.stack[depth])
		b.stack[depth] = operand{slot: b.stackSlot(depth)}
	}
}

func (b *builder) flushTop(slots int) {
	for depth := len(b.stack) - slots; depth < len(b.stack); depth++ {
		b.flush(depth)
	}
}

func (b *builder) flushAll() {
	b.flushTop(len(b.stack) - b.flushed)
	b.flushed = len(b.stack)
}

// willOverwrite flushes the entries that still stand for a local's old value.
func (b *builder) willOverwrite(local int32) {
	for depth := b.flushed; depth < len(b.stack); depth++ {
		if b.stack[depth].slot == local {
			b.flush(depth)
		}
	}
}

func (b *builder) store(local int32, slots int) {
	depth := len(b.stack) - slots
	value := b.stack[depth]
	b.drop(slots)
	b.willOverwrite(local)
	if b.producer != 0 && value.slot == b.stackSlot(depth) && b.Code[b.producer].A == value.slot {
		b.Code[b.producer].A, b.producer = local, 0
		return
	}
	b.copyTo(local, value)
}

// duplicate copies the top count entries to below the skip entries under them.
func (b *builder) duplicate(count, skip int) {
	top := len(b.stack)
	if skip == 0 {
		for i := range count {
			b.push(b.stack[top-count+i], 1)
		}
		return
	}
	b.flushTop(count + skip)
	bottom := top - count - skip
	b.stack = append(b.stack, make([]operand, count)...)
	for depth := top - 1; depth >= bottom; depth-- {
		b.copyEntry(depth+count, depth)
	}
	for i := range count {
		b.copyEntry(bottom+i, top+i)
	}
}

func (b *builder) swap() {
	b.duplicate(1, 1)
	b.drop(1)
}

func (b *builder) copyEntry(to, from int) {
	b.stack[to] = b.stack[from]
	b.flush(to)
}

// call emits a call whose arguments are the top slots entries.
func (b *builder) call(in Instr, slots int, descriptor string) {
	b.flushTop(slots)
	passed := slots
	if in.Op >= LinkToStatic {
		passed-- // the callee's return word takes the MemberName's place
	}
	b.drop(slots)
	in.Aux, in.B = uint8(passed), b.stackSlot(len(b.stack)+passed)
	b.produce(in, resultSlots(descriptor))
}

// emitReturn returns from the method, with the value on top of the stack.
func (b *builder) emitReturn() {
	kind := layout.KindOf(classfile.Result(b.signature.Descriptor))
	in := Instr{Op: ReturnVoid}
	if kind != layout.Void {
		b.narrow(kind)
		in = Instr{Op: Return, Aux: uint8(kind), A: b.pop(kind.Slots())}
	}
	if kind == layout.Ref {
		in.Op = ReturnRef
	}
	if b.listsLocks {
		b.checkLocks(0)
	}
	if b.signature.Synchronized {
		b.monitor(MonitorExit, lockSlot)
	}
	b.emit(in)
}

// narrow cuts the int on top of the stack to kind, as ireturn must.
func (b *builder) narrow(kind layout.Kind) {
	in := Instr{}
	switch kind {
	case layout.Boolean:
		in = Instr{Op: IAndImm, C: 1}
	case layout.Byte:
		in.Op = I2B
	case layout.Char:
		in.Op = I2C
	case layout.Short:
		in.Op = I2S
	default:
		return
	}
	if value, ok := b.smallConstant(1); !ok || uint32(value) > 1 {
		in.B = b.pop(1)
		b.produce(in, 1)
	}
}
