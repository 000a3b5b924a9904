package baseline

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

func (c *Compiler) lengthOf(k call) {
	a, array := &c.asm, c.useObject(k.arg(0))
	a.Mov(S32, RAX, abi.InObject(array, layout.ObjectClass))
	a.Movzx(S8, RAX, abi.InMetadata(RAX, layout.ClassShape))
	a.Sub(S32, RAX, Imm(layout.ShapePrimitiveArray))
	a.Cmp(S32, RAX, Imm(layout.ShapeRefArray-layout.ShapePrimitiveArray))
	c.slowIf(Above)
	c.load(k.result, layout.Int, abi.InObject(array, layout.ArrayLength))
}

// sizeArray puts in RDX the size of an array of the class in EAX, whose length is in EDX.
func (c *Compiler) sizeArray() {
	a := &c.asm
	a.Movzx(S8, RCX, abi.InMetadata(RAX, layout.ClassElementShift))
	a.Shl(S64, RDX, RCX)
	a.Add(S64, RDX, Imm(layout.ArrayData+layout.ObjectAlign-1))
	a.And(S64, RDX, Imm(-layout.ObjectAlign))
}

func (c *Compiler) newArrayOf(k call) {
	a, mirror, length := &c.asm, c.useObject(k.arg(0)), c.useLength(k.arg(1))
	a.Mov(S32, RAX, abi.InObject(mirror, layout.MirrorClass))
	a.Mov(S32, RAX, abi.InMetadata(RAX, layout.ClassArray))
	a.Test(S32, RAX, RAX)
	c.slowIf(Zero)
	a.Mov(S32, RDX, length)
	c.sizeArray()
	array := c.allocate(RAX)
	a.Mov(S32, At(array, layout.ArrayLength), length)
	c.defineAllocated(k.result, array)
}

// callBulkStub calls a stub that overwrites the registers in which slots are cached.
func (c *Compiler) callBulkStub(stub abi.Stub) {
	c.state.forgetRegisters()
	c.callStub(stub)
}

// clone leaves objects that may need finalizing to the runtime, which registers them.
func (c *Compiler) clone(k call) {
	a, original, finalize := &c.asm, c.use(k.arg(0)), &c.target.Finalize
	array, sized := a.NewLabel(), a.NewLabel()
	a.Mov(S32, RAX, abi.InObject(original, layout.ObjectClass))
	a.Test(S8, abi.InMetadata(RAX, layout.ClassFlags), Imm(layout.ClassIsCloneable))
	c.slowIf(Zero)
	a.Cmp(S8, abi.InMetadata(RAX, layout.ClassShape), Imm(layout.ShapeInstance))
	a.JccShort(NotEqual, array)
	c.compareOffset(abi.InMetadata(RAX, finalize.TableAt), frontend.MethodOffset, finalize.Offset)
	c.slowIf(NotEqual)
	a.Mov(S32, RDX, abi.InMetadata(RAX, layout.ClassSize))
	a.JmpShort(sized)
	a.Bind(array)
	a.Cmp(S8, abi.InMetadata(RAX, layout.ClassShape), Imm(layout.ShapeRefArray))
	c.slowIf(Above)
	a.Mov(S32, RDX, abi.InObject(original, layout.ArrayLength))
	c.sizeArray()
	a.Bind(sized)
	a.Lea(S64, RCX, At(RDX, -layout.HeaderSize))
	clone := c.allocate(RAX)
	a.Lea(S64, RAX, abi.InObject(original, layout.HeaderSize))
	a.Lea(S64, RDX, At(clone, layout.HeaderSize))
	c.defineAllocated(k.result, clone)
	a.Mov(S64, RSI, RAX)
	a.Mov(S64, RDI, RDX)
	a.Mov(S64, R10, RCX)
	c.callBulkStub(abi.CopyFields)
}

func (c *Compiler) arraycopy(k call) {
	for n, r := range [...]Reg{RSI, R8, RDI, R9, R10} {
		c.asm.Mov(S64, r, inFrame(k.arg(int32(n))))
	}
	c.callBulkStub(abi.CopyArray)
	c.slowIf(NotEqual)
	c.state.effected = true
}

// charAt returns where a byte array holds the char at an index.
func (c *Compiler) charAt(k call) Mem {
	array, index := c.useObject(k.arg(0)), c.use(k.arg(1))
	c.asm.Mov(S32, RAX, abi.InObject(array, layout.ArrayLength))
	c.asm.Shr(S32, RAX, Imm(1))
	c.asm.Cmp(S32, index, RAX)
	c.slowIf(AboveEqual)
	return c.element(array, index, layout.Char)
}

func (c *Compiler) getChar(k call) { c.load(k.result, layout.Char, c.charAt(k)) }
func (c *Compiler) putChar(k call) { c.store(c.charAt(k), layout.Char, k.arg(2)) }
