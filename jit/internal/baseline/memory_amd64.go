package baseline

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

func sizeOf(kind layout.Kind) Size { return 1 << kind.Shift() }

// load defines slot as the value at m.
func (c *Compiler) load(slot int32, kind layout.Kind, m Mem) {
	a, size := &c.asm, sizeOf(kind)
	if kind == layout.Float || kind == layout.Double {
		x := c.freshVector()
		a.Movs(size, x, m)
		c.defineVector(slot, x)
		return
	}
	r := c.fresh()
	if kind == layout.Byte || kind == layout.Short {
		a.Movsx(S32, size, r, m)
	} else {
		a.Movzx(size, r, m)
	}
	c.define(slot, r)
}

// store writes slot's value at m, which must not depend on RCX. It marks no card.
func (c *Compiler) store(m Mem, kind layout.Kind, slot int32) {
	a, size := &c.asm, sizeOf(kind)
	c.state.effected = true
	switch f := c.state.about(slot); {
	case f.constant && uint32(f.value) <= 1:
		a.Mov(size, m, Imm(f.value))
	case kind == layout.Boolean:
		c.useIn(RCX, slot)
		a.And(S32, RCX, Imm(1))
		a.Mov(S8, m, RCX)
	case f.copy.in(vectors) && size >= S32:
		a.Movs(size, m, f.copy.vector())
	default:
		a.Mov(size, m, c.use(slot))
	}
}

// isNull reports whether the reference in slot is known to be null.
func (c *Compiler) isNull(slot int32) bool { return c.state.about(slot).constant }

// markCard is the write barrier for the reference at the address m.
func (c *Compiler) markCard(m Mem) {
	c.asm.Lea(S64, RDX, m)
	c.asm.Sub(S64, RDX, abi.Base)
	abi.MarkCard(&c.asm, abi.Base, RDX)
}

func (c *Compiler) move(in *ir.Instr) {
	switch in.Op {
	case ir.Move:
		c.copySlot(in.A, in.B)
	case ir.Const:
		c.defineConstant(in.A, in.Bits())
	case ir.LoadConstant:
		c.loadConstant(in.A, in.Kind())
	default:
		r := c.fresh()
		c.loadFromMetadata(r, frontend.ClassOffset, c.scope.body.Method.Holder.Offset, layout.ClassMirror)
		c.defineObject(in.A, r)
	}
}

func (c *Compiler) loadConstant(slot int32, kind layout.Kind) {
	switch site, ok := c.site(); {
	case !ok:
	case kind != layout.Ref:
		c.defineConstant(slot, site.Bits)
	case site.Root == 0:
		c.defineConstant(slot, 0)
	default:
		r := c.fresh()
		c.loadFromMetadata(r, frontend.RootOffset, site.Root, 0)
		c.define(slot, r)
	}
}

func (c *Compiler) field(in *ir.Instr) {
	site, ok := c.site()
	if !ok {
		return
	}
	field, kind, object := &site.Field, in.Kind(), RAX
	switch {
	case in.Op <= ir.PutField:
		object = c.useObject(in.B)
	case in.Op == ir.GetStatic && field.Constant:
		c.checkInitialized(&field.Holder)
		c.assume(frontend.Assumption{Kind: frontend.StaticValue, Subject: field.Holder.Offset, Field: field.Offset, Type: kind, Value: field.Bits})
		c.defineConstant(in.A, field.Bits)
		return
	default:
		c.checkInitialized(&field.Holder)
		c.loadFromMetadata(object, frontend.ClassOffset, field.Holder.Offset, layout.ClassMirror)
	}
	at := abi.InObject(object, field.Offset)
	if in.Op.Defines() {
		c.load(in.A, kind, at)
		return
	}
	c.store(at, kind, in.A)
	if kind == layout.Ref && !c.isNull(in.A) {
		c.asm.Lea(S64, RDX, Scaled(object, 1<<layout.RefShift, field.Offset))
		abi.MarkCard(&c.asm, abi.Base, RDX)
	}
	if field.Volatile {
		abi.Fence(&c.asm)
	}
}

// checkInitialized lets the thread go on if class is initialized, or if it is the initializer.
func (c *Compiler) checkInitialized(class *frontend.Class) {
	if class.Initialized {
		c.assume(frontend.Assumption{Kind: frontend.Initialized, Subject: class.Offset})
		return
	}
	a, slow := &c.asm, c.slow()
	c.loadFromMetadata(RAX, frontend.ClassOffset, class.Offset, layout.ClassInitializer)
	a.Test(S32, RAX, RAX)
	c.detour(NotZero, func() {
		a.Cmp(S32, RAX, abi.InContext(layout.ContextID))
		a.Jcc(NotEqual, slow)
	})
}

// checkIndex returns the array and the index in two slots, once they name an element.
func (c *Compiler) checkIndex(arraySlot, indexSlot int32) (array, index Reg) {
	array, index = c.useObject(arraySlot), c.use(indexSlot)
	c.asm.Cmp(S32, index, abi.InObject(array, layout.ArrayLength))
	c.slowIf(AboveEqual)
	return array, index
}

// element returns where an element is. It uses RAX.
func (c *Compiler) element(array, index Reg, kind layout.Kind) Mem {
	c.asm.Lea(S64, RAX, abi.InObject(array, 0))
	return Indexed(RAX, index, int(sizeOf(kind)), layout.ArrayData)
}

func (c *Compiler) loadElement(in *ir.Instr) {
	array, index := c.checkIndex(in.B, in.C)
	c.load(in.A, in.Kind(), c.element(array, index, in.Kind()))
}

func (c *Compiler) storeElement(in *ir.Instr) {
	array, index := c.checkIndex(in.B, in.C)
	value, known := c.immediate(S32, in.A)
	switch {
	case known && uint32(value) <= 1 || in.Op != ir.StoreRef && in.Op != ir.StoreByte:
		c.store(c.element(array, index, in.Kind()), in.Kind(), in.A)
	case in.Op == ir.StoreByte:
		c.storeByteOrBoolean(array, index, in.A)
	default:
		c.checkStore(array, in.A)
		at := c.element(array, index, layout.Ref)
		c.store(at, layout.Ref, in.A)
		c.markCard(at)
	}
}

func (c *Compiler) storeByteOrBoolean(array, index Reg, slot int32) {
	a := &c.asm
	c.useIn(RCX, slot)
	a.Mov(S32, RDX, abi.InObject(array, layout.ObjectClass))
	a.Cmp(S8, abi.InMetadata(RDX, layout.ClassElementKind), Imm(layout.Boolean))
	c.detour(Equal, func() { a.And(S32, RCX, Imm(1)) })
	a.Mov(S8, c.element(array, index, layout.Byte), RCX)
	c.state.effected = true
}

// checkStore takes the slow path unless array can hold the reference in slot.
func (c *Compiler) checkStore(array Reg, slot int32) {
	a, value := &c.asm, c.use(slot)
	slow, done := c.slow(), a.NewLabel()
	if !c.state.about(slot).nonNull {
		a.Test(S32, value, value)
		a.JccShort(Zero, done)
	}
	a.Mov(S32, RCX, abi.InObject(array, layout.ObjectClass))
	a.Mov(S32, RCX, abi.InMetadata(RCX, layout.ClassElement))
	a.Mov(S32, RAX, abi.InObject(value, layout.ObjectClass))
	// For a class that is not in the display, this reads the class's ID, which is below every Offset.
	a.Mov(S32, RDX, abi.InMetadata(RCX, layout.ClassDisplayAt))
	a.Add(S32, RDX, RAX)
	a.Cmp(S32, RCX, abi.InMetadata(RDX, 0))
	c.detour(NotEqual, func() {
		c.callStub(abi.IsSubtype)
		a.Jcc(NotEqual, slow)
	})
	a.Bind(done)
}
