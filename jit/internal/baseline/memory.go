package baseline

import (
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

func sizeOf(kind layout.Kind) Size { return 1 << kind.Shift() }

// loadWord is a plain load of 32 bits, such as a reference or an Offset.
func (c *Compiler) loadWord(dst Reg, from Address) { c.asm.Load(S32, dst, from, Plain) }

// loadClass puts in dst the Offset of the class of object, which is not null.
func (c *Compiler) loadClass(dst, object Reg) { c.loadWord(dst, InObject(object, layout.ObjectClass)) }

// load defines slot as the value at an address.
func (c *Compiler) load(slot int32, kind layout.Kind, from Address, order Order) {
	var r Reg
	if kind == layout.Float || kind == layout.Double {
		r = c.freshVector()
	} else {
		r = c.fresh()
	}
	if kind == layout.Byte || kind == layout.Short {
		c.asm.LoadSigned(sizeOf(kind), r, from, order)
	} else {
		c.asm.Load(sizeOf(kind), r, from, order)
	}
	c.define(slot, r)
}

// store writes slot's value at an address, which must not depend on Temp1. It marks no card.
func (c *Compiler) store(to Address, kind layout.Kind, slot int32, order Order) {
	a, size := c.asm, sizeOf(kind)
	c.state.effected = true
	switch f := c.state.about(slot); {
	case f.constant && uint32(f.value) <= 1:
		a.StoreImm(size, to, Imm(f.value), order)
	case kind == layout.Boolean:
		c.useIn(Temp1, slot)
		a.BinaryImm(And, S32, Temp1, 1)
		a.Store(S8, to, Temp1, order)
	case f.copy.IsVector() && size >= S32:
		a.Store(size, to, f.copy, order)
	default:
		a.Store(size, to, c.use(slot), order)
	}
}

// isNull reports whether the reference in slot is known to be null.
func (c *Compiler) isNull(slot int32) bool { return c.state.about(slot).constant }

// markCard is the write barrier for the reference at an address. It uses Temp2.
func (c *Compiler) markCard(at Address) {
	c.asm.LoadAddress(S64, Temp2, at)
	c.asm.Binary(Sub, S64, Temp2, Base)
	c.asm.MarkCard(Temp2)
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
		c.loadWord(r, InSymbol(classSymbol(&c.scope.body.Method.Holder), layout.ClassMirror))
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
		c.loadWord(r, InSymbol(symbol(frontend.RootOffset, site.Root), 0))
		c.define(slot, r)
	}
}

func (c *Compiler) field(in *ir.Instr) {
	site, ok := c.site()
	if !ok {
		return
	}
	field, kind, object := &site.Field, in.Kind(), Temp0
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
		c.loadWord(object, InSymbol(classSymbol(&field.Holder), layout.ClassMirror))
	}
	at, order := InObject(object, field.Offset), Plain
	if field.Volatile {
		order = Volatile
	}
	if in.Op.Defines() {
		c.load(in.A, kind, at, order)
		return
	}
	c.store(at, kind, in.A, order)
	if kind == layout.Ref && !c.isNull(in.A) {
		c.asm.LoadAddress(S64, Temp2, Indexed(NoReg, object, layout.RefShift, field.Offset))
		c.asm.MarkCard(Temp2)
	}
}

// checkInitialized lets the thread go on if class is initialized, or if it is the initializer.
func (c *Compiler) checkInitialized(class *frontend.Class) {
	if class.Initialized {
		c.assume(frontend.Assumption{Kind: frontend.Initialized, Subject: class.Offset})
		return
	}
	a, slow := c.asm, c.slow()
	a.Load(S32, Temp0, InSymbol(classSymbol(class), layout.ClassInitializer), Acquire) // to see what the initializer wrote
	c.detour(IfNotZero(Temp0), func() { a.Branch(If(S32, Temp0, NotEqual, InContext(layout.ContextID)), slow) })
}

// checkIndex returns the array and the index in two slots, once they name an element.
func (c *Compiler) checkIndex(arraySlot, indexSlot int32) (array, index Reg) {
	array, index = c.useObject(arraySlot), c.use(indexSlot)
	c.slowIf(If(S32, index, AboveEqual, InObject(array, layout.ArrayLength)))
	return array, index
}

// element returns where an element is. It uses Temp0.
func (c *Compiler) element(array, index Reg, kind layout.Kind) Address {
	c.asm.LoadAddress(S64, Temp0, InObject(array, 0))
	return Indexed(Temp0, index, kind.Shift(), layout.ArrayData)
}

func (c *Compiler) loadElement(in *ir.Instr) {
	array, index := c.checkIndex(in.B, in.C)
	c.load(in.A, in.Kind(), c.element(array, index, in.Kind()), Plain)
}

func (c *Compiler) storeElement(in *ir.Instr) {
	array, index := c.checkIndex(in.B, in.C)
	value, known := c.immediate(S32, in.A)
	switch {
	case known && uint32(value) <= 1 || in.Op != ir.StoreRef && in.Op != ir.StoreByte:
		c.store(c.element(array, index, in.Kind()), in.Kind(), in.A, Plain)
	case in.Op == ir.StoreByte:
		c.storeByteOrBoolean(array, index, in.A)
	default:
		c.checkStore(array, in.A)
		at := c.element(array, index, layout.Ref)
		c.store(at, layout.Ref, in.A, Plain)
		c.markCard(at)
	}
}

func (c *Compiler) storeByteOrBoolean(array, index Reg, slot int32) {
	a := c.asm
	c.useIn(Temp1, slot)
	c.loadClass(Temp2, array)
	c.detour(If(S8, InMetadata(Temp2, layout.ClassElementKind), Equal, Imm(layout.Boolean)), func() { a.BinaryImm(And, S32, Temp1, 1) })
	a.Store(S8, c.element(array, index, layout.Byte), Temp1, Plain)
	c.state.effected = true
}

// checkStore takes the slow path unless array can hold the reference in slot.
func (c *Compiler) checkStore(array Reg, slot int32) {
	a, value := c.asm, c.use(slot)
	slow, done := c.slow(), a.NewLabel()
	c.skipNull(slot, value, done)
	c.loadClass(Temp1, array)
	c.loadWord(Temp1, InMetadata(Temp1, layout.ClassElement))
	c.loadClass(Temp0, value)
	// For a class that is not in the display, this reads the class's ID, which is below every Offset.
	c.loadWord(Temp2, InMetadata(Temp1, layout.ClassDisplayAt))
	a.Binary(Add, S32, Temp2, Temp0)
	c.searchSupertypesIf(If(S32, Temp1, NotEqual, InMetadata(Temp2, 0)), slow)
	a.Bind(done)
}
