package baseline

import (
	"time"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// An intrinsicEmitter emits what a method of the JDK does. A receiver is not null.
// It defines the result last, since that may take an argument's slot.
type intrinsicEmitter func(c *Compiler, k call)

// call says where an intrinsic's arguments are, and where its result goes.
type call struct{ first, result int32 }

// arg returns the slot of local variable n.
func (k call) arg(n int32) int32 { return k.first - n*layout.SlotSize }

// intrinsicFor returns nil if m has no intrinsic that this compiler implements for the target.
func intrinsicFor(m *frontend.Method, target *frontend.Target) intrinsicEmitter {
	op := m.Intrinsic()
	switch op.ID {
	case intrinsic.Min, intrinsic.Max, intrinsic.Abs, intrinsic.Floor, intrinsic.Ceil, intrinsic.Rint, intrinsic.FMA,
		intrinsic.MultiplyHigh, intrinsic.UnsignedMultiplyHigh:
		return mathIntrinsic(op, target)
	case intrinsic.BitCount, intrinsic.LeadingZeros, intrinsic.TrailingZeros, intrinsic.ReverseBytes, intrinsic.RotateLeft, intrinsic.RotateRight:
		return bitsIntrinsic(op, target)
	case intrinsic.CheckIndex:
		if op.Kind == layout.Int {
			return (*Compiler).checkedIndex
		}
	}
	if emit := accessEmitters[op.ID]; emit != nil {
		return func(c *Compiler, k call) { emit(c, access{k, op.Kind, op.Order}) }
	}
	return simpleEmitters[op.ID]
}

// simpleEmitters has the intrinsics that depend on neither a type nor the processor.
var simpleEmitters = [intrinsic.Count]intrinsicEmitter{
	intrinsic.NoOp:                 (*Compiler).nothing,
	intrinsic.GetClass:             (*Compiler).getClass,
	intrinsic.IdentityHash:         (*Compiler).identityHash,
	intrinsic.Clone:                (*Compiler).clone,
	intrinsic.Arraycopy:            (*Compiler).arraycopy,
	intrinsic.NewArray:             (*Compiler).newArrayOf,
	intrinsic.ArrayLength:          (*Compiler).lengthOf,
	intrinsic.IsInstance:           (*Compiler).isInstance,
	intrinsic.IsAssignableFrom:     (*Compiler).isAssignableFrom,
	intrinsic.GetSuperclass:        (*Compiler).getSuperclass,
	intrinsic.NanoTime:             (*Compiler).nanoTime,
	intrinsic.CurrentTimeMillis:    (*Compiler).currentTimeMillis,
	intrinsic.CurrentThread:        (*Compiler).currentThread,
	intrinsic.CurrentCarrierThread: (*Compiler).currentCarrierThread,
	intrinsic.ScopedValueCache:     (*Compiler).scopedValueCache,
	intrinsic.SetScopedValueCache:  (*Compiler).setScopedValueCache,
	intrinsic.OnSpinWait:           (*Compiler).onSpinWait,
	intrinsic.RefersTo:             (*Compiler).refersTo,
	intrinsic.ClearReferent:        (*Compiler).clearReferent,
	intrinsic.Sqrt:                 (*Compiler).squareRoot,
	intrinsic.Reinterpret:          (*Compiler).sameBits,
	intrinsic.CheckStringIndex:     (*Compiler).indexInRange,
	intrinsic.GetChar:              (*Compiler).getChar,
	intrinsic.PutChar:              (*Compiler).putChar,
	intrinsic.AllocateInstance:     (*Compiler).allocateInstance,
	intrinsic.CopyMemory:           (*Compiler).copyMemory,
	intrinsic.FullFence:            (*Compiler).fullFence,
	intrinsic.AcquireFence:         (*Compiler).nothing, // the processor keeps this order
	intrinsic.ReleaseFence:         (*Compiler).nothing, // the processor keeps this order
}

func (c *Compiler) nothing(call)    {}
func (c *Compiler) onSpinWait(call) { c.asm.Pause() }
func (c *Compiler) fullFence(call)  { abi.Fence(&c.asm) }
func (c *Compiler) sameBits(k call) { c.copySlot(k.result, k.arg(0)) }

func (c *Compiler) currentThread(k call) {
	c.load(k.result, layout.Ref, abi.InContext(layout.ContextThread))
}

func (c *Compiler) currentCarrierThread(k call) {
	c.load(k.result, layout.Ref, abi.InContext(layout.ContextCarrier))
}

func (c *Compiler) scopedValueCache(k call) {
	c.load(k.result, layout.Ref, abi.InContext(layout.ContextScopedValueCache))
}

func (c *Compiler) setScopedValueCache(k call) {
	c.asm.Mov(S32, abi.InContext(layout.ContextScopedValueCache), c.use(k.arg(0)))
	c.state.effected = true
}

// The clocks, as Linux numbers them.
const realTime, monotonic = 0, 1

func (c *Compiler) readClock(id Imm) {
	c.state.forgetRegisters()
	c.asm.Mov(S32, RDI, id)
	c.callStub(abi.Clock)
}

func (c *Compiler) nanoTime(k call) {
	c.readClock(monotonic)
	c.defineFrom(k.result, RAX)
}

func (c *Compiler) currentTimeMillis(k call) {
	c.readClock(realTime)
	c.asm.Mov(S32, RCX, Imm(time.Millisecond))
	c.asm.Cdq(S64)
	c.asm.Idiv(S64, RCX)
	c.defineFrom(k.result, RAX)
}

// defineIf sets slot to 1 if the flags satisfy cond, and else to 0.
func (c *Compiler) defineIf(slot int32, cond Cond) {
	r := c.fresh()
	c.asm.Setcc(cond, RAX)
	c.asm.Movzx(S8, r, RAX)
	c.define(slot, r)
}

func (c *Compiler) getClass(k call) {
	object, r := c.use(k.arg(0)), c.fresh()
	c.asm.Mov(S32, r, abi.InObject(object, layout.ObjectClass))
	c.asm.Mov(S32, r, abi.InMetadata(r, layout.ClassMirror))
	c.defineObject(k.result, r)
}

// identityHash reads an object's hash, or generates it. A locked object that has none yet takes the slow path.
func (c *Compiler) identityHash(k call) {
	a, object, r := &c.asm, c.useObject(k.arg(0)), c.fresh()
	slow, word := c.slow(), abi.InObject(object, layout.ObjectLock)
	again := a.Here()
	a.Mov(S32, r, word)
	a.Lea(S32, RAX, At(r, -layout.LockHashed))
	a.Shr(S32, r, Imm(layout.LockHashShift))
	a.Test(S8, RAX, Imm(layout.LockTagMask))
	c.detour(NotZero, func() {
		taken := a.NewLabel()
		a.Cmp(S32, RAX, Imm(-layout.LockHashed))
		a.JccShort(NotEqual, taken)
		abi.DrawHash(a, r, again)
		a.Xor(S32, RAX, RAX)
		a.LockCmpxchg(S32, word, r)
		a.Jmp(again)
		a.Bind(taken)
		a.Sub(S32, RAX, Imm(layout.LockInflated-layout.LockHashed))
		a.Test(S8, RAX, Imm(layout.LockTagMask))
		a.Jcc(NotZero, slow)
		a.Mov(S32, r, abi.InMetadata(RAX, layout.MonitorHash))
		a.Test(S32, r, r)
		a.Jcc(Zero, slow)
	})
	c.define(k.result, r)
}

func (c *Compiler) isInstance(k call) {
	a, mirror, object := &c.asm, c.use(k.arg(0)), c.use(k.arg(1))
	done := a.NewLabel()
	a.Cmp(S32, object, Imm(1))
	a.JccShort(Below, done) // null, and so not Equal
	a.Mov(S32, RAX, abi.InObject(object, layout.ObjectClass))
	a.Mov(S32, RCX, abi.InObject(mirror, layout.MirrorClass))
	c.callStub(abi.IsSubtype)
	a.Bind(done)
	c.defineIf(k.result, Equal)
}

func (c *Compiler) isAssignableFrom(k call) {
	super, sub := c.use(k.arg(0)), c.useObject(k.arg(1))
	c.asm.Mov(S32, RAX, abi.InObject(sub, layout.MirrorClass))
	c.asm.Mov(S32, RCX, abi.InObject(super, layout.MirrorClass))
	c.callStub(abi.IsSubtype)
	c.defineIf(k.result, Equal)
}

// getSuperclass reads the superclass from the class's display, where it is the entry before the class's own.
// A class that has no entry there takes the slow path.
func (c *Compiler) getSuperclass(k call) {
	const entrySize = 4
	a, mirror, r := &c.asm, c.use(k.arg(0)), c.fresh()
	done := a.NewLabel()
	a.Xor(S32, r, r)
	a.Mov(S32, RAX, abi.InObject(mirror, layout.MirrorClass))
	a.Mov(S32, RCX, abi.InMetadata(RAX, layout.ClassDisplayAt))
	a.Cmp(S32, RCX, Imm(layout.ClassDisplay))
	c.slowIf(Below)
	a.JccShort(Equal, done)
	a.Add(S32, RAX, RCX)
	a.Mov(S32, RAX, abi.InMetadata(RAX, -entrySize))
	a.Mov(S32, r, abi.InMetadata(RAX, layout.ClassMirror))
	a.Bind(done)
	c.define(k.result, r)
}

func (c *Compiler) refersTo(k call) {
	c.asm.Cmp(S32, c.use(k.arg(1)), abi.InObject(c.use(k.arg(0)), c.target.Referent))
	c.defineIf(k.result, Equal)
}

func (c *Compiler) clearReferent(k call) {
	c.asm.Mov(S32, abi.InObject(c.use(k.arg(0)), c.target.Referent), Imm(0))
	c.state.effected = true
}

// indexInRange takes the slow path unless 0 <= index < length.
func (c *Compiler) indexInRange(k call) {
	index, length := c.use(k.arg(0)), c.useLength(k.arg(1))
	c.asm.Cmp(S32, index, length)
	c.slowIf(AboveEqual)
}

func (c *Compiler) checkedIndex(k call) {
	c.indexInRange(k)
	c.copySlot(k.result, k.arg(0))
}
