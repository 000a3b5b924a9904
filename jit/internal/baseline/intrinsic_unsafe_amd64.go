package baseline

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/layout"
)

// The locals of Unsafe's accessors: the receiver, a base, an offset and then the values.
const baseArg, valueArg = 1, 4

// access is a call of one of Unsafe's accessors.
type access struct {
	call
	kind  layout.Kind
	order intrinsic.Order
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
	a, base, offset := &c.asm, c.use(baseSlot), c.use(baseSlot-layout.SlotSize)
	a.Lea(S64, dst, abi.InObject(base, 0))
	if !c.state.about(baseSlot).nonNull {
		a.Test(S32, base, base)
		a.Cmov(Zero, S64, dst, base)
	}
	a.Add(S64, dst, offset)
}

// addressPair puts two addresses in RSI and RDI, for a bulk stub.
func (c *Compiler) addressPair(first, second int32) {
	c.address(RAX, first)
	c.address(RDX, second)
	c.state.forgetRegisters()
	c.asm.Mov(S64, RSI, RAX)
	c.asm.Mov(S64, RDI, RDX)
}

// accessed returns the memory of an access. It uses RDX. References lie only in objects.
func (c *Compiler) accessed(x access) Mem {
	if x.kind == layout.Ref {
		c.checkNotNull(x.arg(baseArg))
	}
	c.address(RDX, x.arg(baseArg))
	return At(RDX, 0)
}

// guard sends a bus error in the next instruction, as from a truncated mapped file, to the slow path.
func (c *Compiler) guard(x access) {
	if !c.state.about(x.arg(baseArg)).nonNull {
		abi.Guard(&c.asm, c.slow())
	}
}

// stored must follow each store: it records the side effect and emits the write barrier. It changes the flags.
func (c *Compiler) stored(x access, at Mem) {
	c.state.effected = true
	if x.kind == layout.Ref {
		c.markCard(at)
	}
}

func (c *Compiler) get(x access) {
	at := c.accessed(x)
	c.guard(x)
	if x.kind == layout.Boolean {
		c.asm.Cmp(S8, at, Imm(0))
		c.defineIf(x.result, NotEqual)
	} else {
		c.load(x.result, x.kind, at)
	}
}

func (c *Compiler) put(x access) {
	at := c.accessed(x)
	c.useIn(RAX, x.arg(valueArg))
	if x.kind == layout.Boolean {
		c.asm.And(S32, RAX, Imm(1))
	}
	c.guard(x)
	c.asm.Mov(sizeOf(x.kind), at, RAX)
	c.stored(x, at)
	if x.order == intrinsic.Volatile {
		abi.Fence(&c.asm)
	}
}

// exchange leaves the old value in RAX, and sets Equal if that was the expected one.
func (c *Compiler) exchange(x access) Mem {
	at, value := c.accessed(x), c.use(x.arg(valueArg+int32(x.kind.Slots())))
	c.useIn(RAX, x.arg(valueArg))
	c.guard(x)
	c.asm.LockCmpxchg(sizeOf(x.kind), at, value)
	return at
}

func (c *Compiler) compareAndSet(x access) {
	at := c.exchange(x)
	c.defineIf(x.result, Equal)
	c.stored(x, at)
}

func (c *Compiler) compareAndExchange(x access) {
	c.stored(x, c.exchange(x))
	c.defineFrom(x.result, RAX)
}

func (c *Compiler) getAndAdd(x access) {
	at := c.accessed(x)
	c.useIn(RAX, x.arg(valueArg))
	c.guard(x)
	c.asm.LockXadd(sizeOf(x.kind), at, RAX)
	c.stored(x, at)
	c.defineFrom(x.result, RAX)
}

func (c *Compiler) getAndSet(x access) {
	at := c.accessed(x)
	c.useIn(RAX, x.arg(valueArg))
	c.guard(x)
	c.asm.Xchg(sizeOf(x.kind), at, RAX)
	c.stored(x, at)
	c.defineFrom(x.result, RAX)
}

// copyMemory serves primitive arrays and native memory, which its caller has checked.
func (c *Compiler) copyMemory(k call) {
	c.addressPair(k.arg(1), k.arg(4))
	c.asm.Mov(S64, RCX, inFrame(k.arg(7)))
	c.callBulkStub(abi.CopyMemory)
	c.slowIf(NotEqual)
	c.state.effected = true
}

func (c *Compiler) allocateInstance(k call) {
	const abstract = 0x400 // a modifier of interfaces, arrays and primitives too
	a, mirror := &c.asm, c.useObject(k.arg(1))
	a.Test(S32, abi.InObject(mirror, c.target.ClassModifiers), Imm(abstract))
	c.slowIf(NotZero)
	a.Mov(S32, RCX, abi.InObject(mirror, layout.MirrorClass))
	a.Cmp(S8, abi.InMetadata(RCX, layout.ClassShape), Imm(layout.ShapeInstance))
	c.slowIf(NotEqual)
	a.Cmp(S32, abi.InMetadata(RCX, layout.ClassInitializer), Imm(0))
	c.slowIf(NotEqual)
	a.Mov(S32, RDX, abi.InMetadata(RCX, layout.ClassSize))
	c.defineAllocated(k.result, c.allocate(RCX))
}
