package baseline

import (
	"time"

	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/layout"
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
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
	intrinsic.AcquireFence:         (*Compiler).acquireFence,
	intrinsic.ReleaseFence:         (*Compiler).releaseFence,
}

func (c *Compiler) nothing(call)      {}
func (c *Compiler) onSpinWait(call)   { c.asm.SpinWait() }
func (c *Compiler) fullFence(call)    { c.asm.Fence(FullFence) }
func (c *Compiler) acquireFence(call) { c.asm.Fence(AcquireFence) }
func (c *Compiler) releaseFence(call) { c.asm.Fence(ReleaseFence) }
func (c *Compiler) sameBits(k call)   { c.copySlot(k.result, k.arg(0)) }

func (c *Compiler) currentThread(k call) {
	c.load(k.result, layout.Ref, InContext(layout.ContextThread), Plain)
}

func (c *Compiler) currentCarrierThread(k call) {
	c.load(k.result, layout.Ref, InContext(layout.ContextCarrier), Plain)
}

func (c *Compiler) scopedValueCache(k call) {
	c.load(k.result, layout.Ref, InContext(layout.ContextScopedValueCache), Plain)
}

func (c *Compiler) setScopedValueCache(k call) {
	c.asm.Store(S32, InContext(layout.ContextScopedValueCache), c.use(k.arg(0)), Plain)
	c.state.effected = true
}

// The clocks, as Linux numbers them.
const realTime, monotonic = 0, 1

// readClock returns a register with a clock's time in nanoseconds.
func (c *Compiler) readClock(id uint64) Reg {
	c.asm.MoveConstant(c.asm.StubArgument(Clock, 0), id)
	c.callBulkStub(Clock)
	r := c.fresh()
	c.asm.Move(S64, r, Temp0)
	return r
}

func (c *Compiler) nanoTime(k call) { c.define(k.result, c.readClock(monotonic)) }

func (c *Compiler) currentTimeMillis(k call) {
	c.define(k.result, c.divideByConstant(Quotient, S64, c.readClock(realTime), int32(time.Millisecond)))
}

func (c *Compiler) getClass(k call) {
	object, r := c.use(k.arg(0)), c.fresh()
	c.loadClass(r, object)
	c.loadWord(r, InMetadata(r, layout.ClassMirror))
	c.defineObject(k.result, r)
}

// identityHash reads an object's hash, or generates it. A locked object that has none yet takes the slow path.
func (c *Compiler) identityHash(k call) {
	a, object, r := c.asm, c.useObject(k.arg(0)), c.fresh()
	slow, word := c.slow(), InObject(object, layout.ObjectLock)
	again := c.here()
	c.loadWord(r, word)
	a.LoadAddress(S32, Temp0, At(r, -layout.LockHashed))
	a.BinaryImm(ShiftRightUnsigned, S32, r, layout.LockHashShift)
	c.detour(If(S8, Temp0, AnySet, Imm(layout.LockTagMask)), func() {
		taken, held := a.NewLabel(), a.NewLabel()
		a.BranchNear(If(S32, Temp0, NotEqual, Imm(-layout.LockHashed)), taken)
		a.DrawHash(r, again)
		a.Clear(Temp0)
		a.CompareAndSwap(S32, word, r, Plain)
		a.Jump(again)
		a.Bind(taken)
		a.BranchNear(If(S8, Temp0, NoneSet, Imm(layout.LockThin)), held)
		a.BinaryImm(Sub, S32, Temp0, layout.LockInflated-layout.LockHashed)
		a.Branch(If(S8, Temp0, AnySet, Imm(layout.LockTagMask)), slow)
		c.loadWord(r, InMetadata(Temp0, layout.MonitorHash))
		a.Branch(IfZero(r), slow)
		a.Bind(held)
	})
	c.define(k.result, r)
}

func (c *Compiler) isInstance(k call) {
	a, mirror, object := c.asm, c.use(k.arg(0)), c.use(k.arg(1))
	done := a.NewLabel()
	a.Compare(Comparing(S32, object, Imm(1)))
	a.BranchNear(Outcome(Below), done) // null is not Equal to 1, which reads as a failure
	c.loadClass(Temp0, object)
	c.loadWord(Temp1, InObject(mirror, layout.MirrorClass))
	a.CallStub(IsSubtype)
	a.Bind(done)
	c.defineIf(k.result, Succeeded())
}

func (c *Compiler) isAssignableFrom(k call) {
	super, sub := c.use(k.arg(0)), c.useObject(k.arg(1))
	c.loadWord(Temp0, InObject(sub, layout.MirrorClass))
	c.loadWord(Temp1, InObject(super, layout.MirrorClass))
	c.asm.CallStub(IsSubtype)
	c.defineIf(k.result, Succeeded())
}

// getSuperclass reads the superclass from the class's display, where it is the entry before the class's own.
// A class that has no entry there takes the slow path.
func (c *Compiler) getSuperclass(k call) {
	a, mirror, r := c.asm, c.use(k.arg(0)), c.fresh()
	done := a.NewLabel()
	a.Clear(r)
	c.loadWord(Temp0, InObject(mirror, layout.MirrorClass))
	c.loadWord(Temp1, InMetadata(Temp0, layout.ClassDisplayAt))
	a.Compare(Comparing(S32, Temp1, Imm(layout.ClassDisplay)))
	c.slowIf(Outcome(Below))
	a.BranchNear(Outcome(Equal), done)
	a.Binary(Add, S32, Temp0, Temp1)
	c.loadWord(Temp0, InMetadata(Temp0, -layout.DisplayEntrySize))
	c.loadWord(r, InMetadata(Temp0, layout.ClassMirror))
	a.Bind(done)
	c.define(k.result, r)
}

func (c *Compiler) refersTo(k call) {
	c.defineIf(k.result, If(S32, c.use(k.arg(1)), Equal, InObject(c.use(k.arg(0)), c.target.Referent)))
}

func (c *Compiler) clearReferent(k call) {
	c.asm.StoreImm(S32, InObject(c.use(k.arg(0)), c.target.Referent), 0, Plain)
	c.state.effected = true
}

// indexInRange takes the slow path unless 0 <= index < length.
func (c *Compiler) indexInRange(k call) {
	index, length := c.use(k.arg(0)), c.useLength(k.arg(1))
	c.slowIf(If(S32, index, AboveEqual, length))
}

func (c *Compiler) checkedIndex(k call) {
	c.indexInRange(k)
	c.copySlot(k.result, k.arg(0))
}
