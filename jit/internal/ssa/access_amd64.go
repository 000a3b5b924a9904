package ssa

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
)

// access emits the operations that touch memory.
func (e *emitter) access(v *value) {
	switch v.op {
	case opClassOf:
		e.load(v, layout.Int, abi.InObject(e.reg(v.args[0]), layout.ObjectClass))
	case opLength:
		e.load(v, layout.Int, abi.InObject(e.reg(v.args[0]), layout.ArrayLength))
	case opMetadata:
		e.load(v, layout.Int, abi.InMetadata(e.reg(v.args[0]), int32(v.aux)))
	case opContext:
		e.load(v, layout.Int, abi.InContext(int32(v.aux)))
	case opLoad, opLoadElement:
		e.load(v, v.access, e.address(v))
	case opStore, opStoreElement:
		stored := e.storable(v.last(), v.access)
		to := e.address(v)
		e.trap(v)()
		e.store(v, to, stored)
	case opLoadRaw, opStoreRaw, opExchange:
		e.raw(v)
	case opFence:
		switch fenceKind(v.aux) {
		case storeLoad:
			abi.Fence(&e.asm)
		case spinHint:
			e.asm.Pause()
		}
	case opIsSubtype:
		e.isSubtype(v)
	case opFindInterface, opSelectMethod:
		e.findMethod(v)
	case opMismatch:
		e.mismatch(v)
	case opBox:
		e.box(v)
	case opNew, opNewArray:
		e.allocate(v)
	case opLock, opUnlock:
		e.monitor(v)
	default:
		panic("BUG: no code for " + v.describe())
	}
}

// address may use RAX.
func (e *emitter) address(v *value) Mem {
	a := addressOf(v)
	object := e.reg(a.object)
	if a.index == nil {
		return abi.InObject(object, a.offset)
	}
	index := e.reg(a.index)
	e.asm.Lea(S64, RAX, abi.InObject(object, 0))
	return Indexed(RAX, index, 1<<a.kind.Shift(), a.offset)
}

func (e *emitter) load(v *value, kind layout.Kind, from Mem) {
	mark, to := e.trap(v), e.result(v)
	mark()
	e.loadInto(to, kind, from)
}

// trap returns a function that records the safepoint of an implicit null check. It must be called
// just before the access. A fault is slow, so it is an uncommon trap, and the next compilation tests with a branch.
func (e *emitter) trap(v *value) (mark func()) {
	if v.state == nil {
		return func() {}
	}
	p := e.safepoint(v, framemap.UncommonTrap)
	return func() {
		p.Offset = int32(e.asm.Len()) + abi.TrapSize
		e.frames.Safepoints = append(e.frames.Safepoints, p)
	}
}

// mismatch compares whole words, which the alignment of objects allows.
func (e *emitter) mismatch(v *value) {
	const word = 8
	a, count := &e.asm, e.source(v.args[2])
	x, y := e.take(v).reg(), e.take(v).reg()
	for i, r := range [...]Reg{x, y} {
		e.copyTo(location(r), v.args[i])
		a.Lea(S64, r, abi.InObject(r, layout.ArrayData-word))
	}
	done := a.NewLabel()
	a.Xor(S32, RAX, RAX)
	next := a.Here()
	a.Cmp(S32, RAX, count)
	a.JccShort(AboveEqual, done)
	a.Add(S32, RAX, Imm(word))
	a.Mov(S64, RCX, Indexed(x, RAX, 1, 0))
	a.Xor(S64, RCX, Indexed(y, RAX, 1, 0))
	a.Jcc(Zero, next)
	a.Tzcnt(S64, RCX, RCX) // which older processors run as Bsf
	a.Shr(S32, RCX, Imm(3))
	a.Lea(S32, RAX, Indexed(RAX, RCX, 1, -word))
	a.Bind(done)
	a.Mov(S32, e.define(v, location(x)).reg(), RAX)
}

func (e *emitter) box(v *value) {
	a, cache, size := &e.asm, v.args[2], sizeOf(v.args[1].kind)
	x, r := e.reg(v.args[1]), e.take(v)
	fresh, done := a.NewLabel(), a.NewLabel()
	a.Lea(size, RAX, At(x, -layout.LeastCachedBox))
	a.Cmp(size, RAX, Imm(cache.object.Length))
	a.JccShort(AboveEqual, fresh)
	e.copyTo(location(RCX), cache)
	a.Lea(S64, RCX, abi.InObject(RCX, layout.ArrayData))
	a.Mov(S32, r.reg(), Indexed(RCX, RAX, 4, 0))
	a.Jmp(done)
	a.Bind(fresh)
	e.allocateIn(r, v, 0)
	a.Mov(size, abi.InObject(r.reg(), int32(v.aux)), x)
	a.Bind(done)
	e.define(v, r)
}

func (e *emitter) loadInto(p location, kind layout.Kind, from Mem) {
	if p >= firstVector {
		e.asm.Movs(sizeOf(kind), p.xmm(), from)
	} else {
		e.extend(p.reg(), from, kind)
	}
}

func (e *emitter) storable(v *value, kind layout.Kind) Operand {
	if fitsImmediate(v) {
		unused := 64 - 8<<kind.Shift()
		return Imm(v.aux << unused >> unused)
	}
	return e.operand(e.inRegister(v))
}

func (e *emitter) store(v *value, to Mem, stored Operand) {
	if vector, ok := stored.(XMM); ok {
		e.asm.Movs(sizeOf(v.access), to, vector)
	} else {
		e.asm.Mov(sizeOf(v.access), to, stored)
	}
	// The newest object is young, or else the runtime has marked its cards.
	if v.access == layout.Ref && !v.last().is(0) && v.args[0] != e.newest {
		e.markCard(to)
	}
}

func (e *emitter) markCard(slot Mem) {
	e.asm.Lea(S64, RAX, slot)
	e.asm.Sub(S64, RAX, abi.Base)
	abi.MarkCard(&e.asm, abi.Base, RAX)
}

// rawAddress may use RCX.
func (e *emitter) rawAddress(v *value) Mem {
	a, base, offset, displacement := &e.asm, v.args[0], v.args[1], int32(v.aux)
	if v.op == opExchange {
		displacement = 0
	}
	if base.is(0) {
		return At(e.reg(offset), displacement)
	}
	object := e.reg(base)
	if v.inHeap && fitsImmediate(offset) && displacement == 0 {
		return abi.InObject(object, int32(offset.aux))
	}
	index := e.reg(offset)
	a.Lea(S64, RCX, abi.InObject(object, 0))
	if !v.inHeap {
		a.Test(S32, object, object)
		a.Cmov(Zero, S64, RCX, object)
	}
	return Indexed(RCX, index, 1, displacement)
}

func (e *emitter) raw(v *value) {
	a, size := &e.asm, sizeOf(v.access)
	var stored Operand
	result := nowhere
	if v.op == opStoreRaw {
		stored = e.storable(v.last(), v.access)
	} else {
		result = e.take(v)
	}
	if v.op == opExchange {
		stored = e.reg(v.last())
		e.copyTo(location(RAX), v.args[2])
	}
	at := e.rawAddress(v)
	if !v.inHeap {
		abi.Guard(a, e.exit(v, framemap.Deoptimize))
	}
	switch v.op {
	case opLoadRaw:
		e.loadInto(result, v.access, at)
	case opStoreRaw:
		e.store(v, at, stored)
		return
	default:
		a.LockCmpxchg(size, at, stored.(Reg))
		if v.aux == 1 {
			a.Setcc(Equal, RAX)
			a.Movzx(S8, result.reg(), RAX)
		} else {
			a.Mov(size, result.reg(), RAX)
		}
		if v.access == layout.Ref {
			e.markCard(at)
		}
	}
	e.define(v, result)
}

func (e *emitter) isSubtype(v *value) {
	a, super := &e.asm, v.args[1]
	e.copyTo(location(RAX), v.args[0])
	e.copyTo(location(RCX), super)
	r, done := e.result(v).reg(), a.NewLabel()
	if class := e.classes[layout.Offset(super.aux)]; super.op == opClass && class != nil && class.Interface {
		a.Xor(S32, r, r)
		abi.FindSecondary(a, done)
		a.Inc(S32, r)
		a.Bind(done)
		return
	}
	hard := a.NewLabel()
	a.Mov(S32, r, abi.InMetadata(RCX, layout.ClassDisplayAt))
	a.Test(S32, r, r)
	a.Jcc(Zero, hard)
	a.Add(S32, r, RAX)
	a.Cmp(S32, RCX, abi.InMetadata(r, 0))
	a.Bind(done)
	a.Setcc(Equal, RAX)
	a.Movzx(S8, r, RAX)
	e.later(func() {
		a.Bind(hard)
		a.Push(RDX)
		e.callStub(abi.IsSubtype)
		a.Pop(RDX)
		a.Jmp(done)
	})
}

func (e *emitter) findMethod(v *value) {
	a, done := &e.asm, e.asm.NewLabel()
	r := e.take(v).reg()
	e.copyTo(location(RAX), v.args[0])
	if v.op == opFindInterface {
		e.copyTo(location(RCX), v.args[1])
		a.Xor(S32, r, r)
		abi.FindSecondary(a, done)
		a.Mov(S32, RAX, abi.InMetadata(RAX, layout.SecondaryTable))
		a.Mov(S32, r, abi.InMetadata(RAX, int32(v.aux)))
	} else {
		method, virtual := e.reg(v.args[1]), a.NewLabel()
		a.Mov(S32, r, method)
		a.Cmp(S32, abi.InMetadata(method, layout.MethodDispatch), Imm(layout.Virtual))
		a.Jcc(Below, done)
		a.JccShort(Equal, virtual)
		a.Mov(S32, RCX, abi.InMetadata(method, layout.MethodHolder))
		a.Xor(S32, r, r)
		abi.FindSecondary(a, done)
		a.Mov(S32, RAX, abi.InMetadata(RAX, layout.SecondaryTable))
		a.Bind(virtual)
		a.Add(S32, RAX, abi.InMetadata(method, layout.MethodTableAt))
		a.Mov(S32, r, abi.InMetadata(RAX, 0))
	}
	a.Bind(done)
	e.define(v, location(r))
}

func (e *emitter) allocate(v *value) {
	var length Reg
	if len(v.args) == 2 {
		length = e.reg(v.args[1])
	}
	r := e.take(v)
	e.allocateIn(r, v, length)
	e.define(v, r)
	if v.op == opNew {
		e.newest = v
	}
}

func (e *emitter) allocateIn(r location, v *value, length Reg) {
	a, back, class := &e.asm, e.asm.NewLabel(), e.class(v.typ.class)
	safepoint := e.safepoint(v, framemap.Allocate)
	safepoint.Result = e.frameOffset(r)
	slow := e.slowPath(safepoint, back)
	if v.op == opNewArray && len(v.args) > 2 {
		a.Jmp(slow)
	} else {
		a.Mov(S64, RAX, abi.InContext(layout.ContextAllocTop))
		if v.op != opNewArray {
			a.Lea(S64, RCX, At(RAX, class.Size))
		} else {
			a.Lea(S64, RCX, Indexed(RAX, length, 1<<class.ElementShift, layout.ArrayData+layout.ObjectAlign-1))
			a.And(S64, RCX, Imm(-layout.ObjectAlign))
		}
		a.Cmp(S64, RCX, abi.InContext(layout.ContextAllocEnd))
		a.Jcc(Above, slow)
		a.Mov(S64, abi.InContext(layout.ContextAllocTop), RCX)
		a.Add(S64, RCX, abi.InContext(layout.ContextAllocAhead))
		a.Prefetch(At(RCX, 0))
		a.Mov(S32, At(RAX, layout.ObjectClass), Imm32(0))
		e.relocateMetadata(a.ImmOffset(), v.args[0])
		if v.op == opNewArray {
			a.Mov(S32, At(RAX, layout.ArrayLength), length)
		}
		a.Shr(S64, RAX, Imm(layout.RefShift))
		a.Mov(S32, r.reg(), RAX)
	}
	a.Bind(back)
}

// monitor swaps the lock word between free and held once. The stubs, and then the runtime, do the rest.
func (e *emitter) monitor(v *value) {
	a, word := &e.asm, abi.InObject(e.reg(v.args[0]), layout.ObjectLock)
	free, held, stub, action := RAX, RCX, abi.Lock, framemap.Lock
	if v.op == opUnlock {
		free, held, stub, action = RCX, RAX, abi.Unlock, framemap.Unlock
	}
	a.Xor(S32, free, free)
	a.Mov(S32, held, abi.InContext(layout.ContextThinLock))
	a.LockCmpxchg(S32, word, RCX)
	done := a.NewLabel()
	slow := e.slowPath(e.safepoint(v, action), done)
	e.outOfLine(NotEqual, func() {
		a.Push(RDX)
		a.Lea(S64, RDX, word)
		e.callStub(stub)
		a.Pop(RDX)
		a.Jcc(NotEqual, slow)
	})
	a.Bind(done)
}
