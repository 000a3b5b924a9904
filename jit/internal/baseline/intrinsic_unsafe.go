package baseline

import (
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/layout"
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
)

// The locals of Unsafe's accessors: the receiver, a base, an offset and then the values.
const baseArg, valueArg = 1, 4

// access is a call of one of Unsafe's accessors.
type access struct {
	call
	kind  layout.Kind
	order Order
}

var accessEmitters = [intrinsic.Count]func(*Compiler, access){
	intrinsic.Get:                (*Compiler).get,
	intrinsic.Put:                (*Compiler).put,
	intrinsic.CompareAndSet:      (*Compiler).compareAndSet,
	intrinsic.CompareAndExchange: (*Compiler).compareAndExchange,
	intrinsic.GetAndAdd:          (*Compiler).getAndAdd,
	intrinsic.GetAndSet:          (*Compiler).getAndSet,
}

// address computes in dst the address of a base and the offset in the next slot. With a null base, the offset is the address.
func (c *Compiler) address(dst Reg, baseSlot int32) {
	a, base, offset := c.asm, c.use(baseSlot), c.use(baseSlot-layout.SlotSize)
	a.LoadAddress(S64, dst, InObject(base, 0))
	if !c.state.about(baseSlot).nonNull {
		a.MoveIf(IfZero(base), S64, dst, base)
	}
	a.Binary(Add, S64, dst, offset)
}

// accessed returns the memory of an access. It uses Temp2. References lie only in objects.
func (c *Compiler) accessed(x access) Address {
	if x.kind == layout.Ref {
		c.checkNotNull(x.arg(baseArg))
	}
	c.address(Temp2, x.arg(baseArg))
	return At(Temp2, 0)
}

// guard sends a bus error in the next access, as from a truncated mapped file, to the slow path.
func (c *Compiler) guard(x access) {
	if !c.state.about(x.arg(baseArg)).nonNull {
		c.asm.Guard(c.slow())
	}
}

// stored must follow each store: it records the side effect and emits the write barrier. It may lose an Outcome.
func (c *Compiler) stored(x access, at Address) {
	c.state.effected = true
	if x.kind == layout.Ref {
		c.markCard(at)
	}
}

func (c *Compiler) get(x access) {
	at := c.accessed(x)
	c.guard(x)
	if x.kind == layout.Boolean {
		c.defineIf(x.result, If(S8, at, NotEqual, Imm(0)).Ordered(x.order))
	} else {
		c.load(x.result, x.kind, at, x.order)
	}
}

func (c *Compiler) put(x access) {
	at := c.accessed(x)
	c.useIn(Temp0, x.arg(valueArg))
	if x.kind == layout.Boolean {
		c.asm.BinaryImm(And, S32, Temp0, 1)
	}
	c.guard(x)
	c.asm.Store(sizeOf(x.kind), at, Temp0, x.order)
	c.stored(x, at)
}

// exchange leaves the old value in Temp0, and succeeds if that was the expected one.
func (c *Compiler) exchange(x access) Address {
	at, value := c.accessed(x), c.use(x.arg(valueArg+int32(x.kind.Slots())))
	c.useIn(Temp0, x.arg(valueArg))
	c.guard(x)
	c.asm.CompareAndSwap(sizeOf(x.kind), at, value, x.order)
	return at
}

func (c *Compiler) compareAndSet(x access) {
	at := c.exchange(x)
	c.defineIf(x.result, Succeeded())
	c.stored(x, at)
}

func (c *Compiler) compareAndExchange(x access) {
	c.stored(x, c.exchange(x))
	c.defineFrom(x.result, Temp0)
}

func (c *Compiler) getAndAdd(x access) {
	at := c.accessed(x)
	c.useIn(Temp0, x.arg(valueArg))
	c.guard(x)
	c.asm.FetchAndAdd(sizeOf(x.kind), at, x.order)
	c.stored(x, at)
	c.defineFrom(x.result, Temp0)
}

func (c *Compiler) getAndSet(x access) {
	at := c.accessed(x)
	c.useIn(Temp0, x.arg(valueArg))
	c.guard(x)
	c.asm.Swap(sizeOf(x.kind), at, x.order)
	c.stored(x, at)
	c.defineFrom(x.result, Temp0)
}

// copyMemory serves primitive arrays and native memory, which its caller has checked.
func (c *Compiler) copyMemory(k call) {
	a := c.asm
	c.address(Temp0, k.arg(1)) // not yet in the stub's registers, which may hold the other address's parts
	c.address(Temp2, k.arg(4))
	a.Move(S64, a.StubArgument(CopyMemory, 0), Temp0)
	a.Move(S64, a.StubArgument(CopyMemory, 1), Temp2)
	a.LoadSlot(a.StubArgument(CopyMemory, 2), k.arg(7))
	c.callBulkStub(CopyMemory)
	c.slowIf(Failed())
	c.state.effected = true
}

func (c *Compiler) allocateInstance(k call) {
	const abstract = 0x400 // a modifier of interfaces, arrays and primitives too
	mirror := c.useObject(k.arg(1))
	c.slowIf(If(S32, InObject(mirror, c.target.ClassModifiers), AnySet, Imm(abstract)))
	c.loadWord(Temp1, InObject(mirror, layout.MirrorClass))
	c.slowIf(If(S8, InMetadata(Temp1, layout.ClassShape), NotEqual, Imm(layout.ShapeInstance)))
	c.slowIf(If(S32, InMetadata(Temp1, layout.ClassInitializer), NotEqual, Imm(0)).Ordered(Acquire))
	c.loadWord(Temp2, InMetadata(Temp1, layout.ClassSize))
	c.defineAllocated(k.result, c.allocate(Temp1))
}
