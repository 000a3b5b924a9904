package baseline

import (
	"github.com/troupe-vm/troupe/internal/layout"
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
)

func (c *Compiler) lengthOf(k call) {
	a, array := c.asm, c.useObject(k.arg(0))
	c.loadClass(Temp0, array)
	a.Load(S8, Temp0, InMetadata(Temp0, layout.ClassShape), Plain)
	a.BinaryImm(Sub, S32, Temp0, Imm(layout.ShapePrimitiveArray))
	c.slowIf(If(S32, Temp0, Above, Imm(layout.ShapeRefArray-layout.ShapePrimitiveArray)))
	c.load(k.result, layout.Int, InObject(array, layout.ArrayLength), Plain)
}

// sizeArray turns the length in Temp2 into the size of an array of the class in Temp0. It uses Temp1.
func (c *Compiler) sizeArray() {
	a := c.asm
	a.Load(S8, Temp1, InMetadata(Temp0, layout.ClassElementShift), Plain)
	a.Binary(ShiftLeft, S64, Temp2, Temp1)
	a.BinaryImm(Add, S64, Temp2, layout.ArrayData+layout.ObjectAlign-1)
	a.BinaryImm(And, S64, Temp2, -layout.ObjectAlign)
}

func (c *Compiler) newArrayOf(k call) {
	mirror, length := c.useObject(k.arg(0)), c.useLength(k.arg(1))
	c.loadWord(Temp0, InObject(mirror, layout.MirrorClass))
	c.loadWord(Temp0, InMetadata(Temp0, layout.ClassArray))
	c.slowIf(IfZero(Temp0))
	c.asm.Move(S32, Temp2, length)
	c.sizeArray()
	c.defineAllocated(k.result, c.allocateArray(Temp0, length))
}

// callBulkStub calls a stub that overwrites the registers in which slots are cached.
func (c *Compiler) callBulkStub(stub Stub) {
	c.state.forgetRegisters()
	c.asm.CallStub(stub)
}

// clone leaves objects that may need finalizing to the runtime, which registers them.
func (c *Compiler) clone(k call) {
	a, original, finalize := c.asm, c.use(k.arg(0)), &c.target.Finalize
	array, sized, shape := a.NewLabel(), a.NewLabel(), InMetadata(Temp0, layout.ClassShape)
	c.loadClass(Temp0, original)
	c.slowIf(If(S8, InMetadata(Temp0, layout.ClassFlags), NoneSet, Imm(layout.ClassIsCloneable)))
	a.BranchNear(If(S8, shape, NotEqual, Imm(layout.ShapeInstance)), array)
	c.slowIf(If(S32, InMetadata(Temp0, finalize.TableAt), NotEqual, methodSymbol(finalize)))
	c.loadWord(Temp2, InMetadata(Temp0, layout.ClassSize))
	a.JumpNear(sized)
	a.Bind(array)
	c.slowIf(If(S8, shape, Above, Imm(layout.ShapeRefArray)))
	c.loadWord(Temp2, InObject(original, layout.ArrayLength))
	c.sizeArray()
	a.Bind(sized)
	a.LoadAddress(S64, Temp1, At(Temp2, -layout.HeaderSize))
	clone := c.allocate(Temp0)
	a.LoadAddress(S64, Temp0, InObject(original, layout.HeaderSize))
	a.LoadAddress(S64, Temp2, At(clone, layout.HeaderSize))
	c.defineAllocated(k.result, clone)
	for n, r := range [...]Reg{Temp0, Temp2, Temp1} {
		a.Move(S64, a.StubArgument(CopyFields, n), r)
	}
	c.callBulkStub(CopyFields)
	a.Fence(PublishFence) // the copy has an array's length, and final fields
}

func (c *Compiler) arraycopy(k call) {
	const arguments = 5
	for n := range arguments {
		c.asm.LoadSlot(c.asm.StubArgument(CopyArray, n), k.arg(int32(n)))
	}
	c.callBulkStub(CopyArray)
	c.slowIf(Failed())
	c.state.effected = true
}

// charAt returns where a byte array holds the char at an index.
func (c *Compiler) charAt(k call) Address {
	array, index := c.useObject(k.arg(0)), c.use(k.arg(1))
	c.loadWord(Temp0, InObject(array, layout.ArrayLength))
	c.asm.BinaryImm(ShiftRightUnsigned, S32, Temp0, 1)
	c.slowIf(If(S32, index, AboveEqual, Temp0))
	return c.element(array, index, layout.Char)
}

func (c *Compiler) getChar(k call) { c.load(k.result, layout.Char, c.charAt(k), Plain) }
func (c *Compiler) putChar(k call) { c.store(c.charAt(k), layout.Char, k.arg(2), Plain) }
