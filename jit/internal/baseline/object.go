package baseline

import (
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

func (c *Compiler) object(in *ir.Instr) {
	switch in.Op {
	case ir.ArrayLength:
		c.load(in.A, layout.Int, InObject(c.useObject(in.B), layout.ArrayLength), Plain)
	case ir.GetField, ir.PutField, ir.GetStatic, ir.PutStatic:
		c.field(in)
	case ir.MonitorEnter, ir.MonitorExit:
		c.monitor(in)
	case ir.LoadAppendix:
		c.loadConstant(in.A, layout.Ref)
	case ir.CallNative:
		body := c.scope.body
		if emit := intrinsicFor(&body.Method, &c.target); emit != nil {
			emit(c, call{first: body.Program.Local(0), result: in.A})
		} else {
			c.giveUp() // its intrinsic stub has declined
		}
	case ir.NewMultiArray:
		c.giveUpAndReenter()
	case ir.NoteLock, ir.ForgetLock, ir.CheckLocks:
		c.giveUp()
	case ir.CheckCast, ir.InstanceOf:
		c.testType(in)
	default:
		if site, ok := c.site(); ok {
			c.create(in, &site.Class)
		}
	}
}

// create compiles New and NewArray.
func (c *Compiler) create(in *ir.Instr, class *frontend.Class) {
	a := c.asm
	if in.Op == ir.New {
		c.checkInitialized(class)
		a.MoveConstant(Temp2, uint64(class.Size))
		a.MoveSymbol(Temp1, classSymbol(class))
		c.defineAllocated(in.A, c.allocate(Temp1))
		return
	}
	length := c.useLength(in.B)
	a.LoadAddress(S64, Temp2, Indexed(NoReg, length, class.ElementShift, layout.ArrayData+layout.ObjectAlign-1))
	a.BinaryImm(And, S64, Temp2, -layout.ObjectAlign)
	a.MoveSymbol(Temp1, classSymbol(class))
	c.defineAllocated(in.A, c.allocateArray(Temp1, length))
}

// testType compiles CheckCast and InstanceOf.
func (c *Compiler) testType(in *ir.Instr) {
	a, object := c.asm, c.use(in.B)
	site, resolved := c.vm.Site(c.scope.body.ID, int32(c.scope.index))
	if !resolved { // it stays so while the operand is always null
		a.Branch(IfNotZero(object), c.unresolved())
		if in.Op == ir.InstanceOf {
			c.defineConstant(in.A, 0)
		}
		return
	}
	done := a.NewLabel()
	if in.Op == ir.CheckCast {
		c.skipNull(in.B, object, done)
		c.unlessInstance(object, &site.Class, c.slow())
		a.Bind(done)
		return
	}
	r := c.fresh()
	a.Clear(r)
	c.skipNull(in.B, object, done)
	c.unlessInstance(object, &site.Class, done)
	a.Unary(Increment, S32, r)
	a.Bind(done)
	c.define(in.A, r)
}

func (c *Compiler) skipNull(slot int32, object Reg, to Label) {
	if !c.state.about(slot).nonNull {
		c.asm.BranchNear(IfZero(object), to)
	}
}

// unlessInstance jumps to no unless object, which is not null, is an instance of class.
func (c *Compiler) unlessInstance(object Reg, class *frontend.Class, no Label) {
	a := c.asm
	c.loadClass(Temp0, object)
	if class.DisplayAt != 0 {
		a.Branch(If(S32, InMetadata(Temp0, class.DisplayAt), NotEqual, classSymbol(class)), no)
		return
	}
	a.MoveSymbol(Temp1, classSymbol(class))
	if class.Interface {
		a.FindSecondary(no)
		return
	}
	c.searchSupertypesIf(If(S32, Temp0, NotEqual, Temp1), no)
}

// searchSupertypesIf follows a quick test that cond says has failed. It jumps to no
// unless the class in Temp0 is a subtype of that in Temp1 after all.
func (c *Compiler) searchSupertypesIf(cond Condition, no Label) {
	c.detour(cond, func() {
		c.asm.CallStub(IsSubtype)
		c.asm.Branch(Failed(), no)
	})
}

// useLength is use for the length of a new array.
func (c *Compiler) useLength(slot int32) Reg {
	length := c.use(slot)
	if value, known := c.immediate(S32, slot); !known || value < 0 {
		c.slowIf(If(S32, length, Less, Imm(0)))
	}
	return length
}

// allocate takes as many bytes as Temp2 says, for an object whose class's Offset is in class, and
// returns a register with its address. The program cannot observe that,
// so it does not count as an effect.
func (c *Compiler) allocate(class Reg) Reg {
	a, object := c.asm, c.fresh()
	a.Load(S64, object, InContext(layout.ContextAllocTop), Plain)
	a.Binary(Add, S64, Temp2, object)
	c.slowIf(If(S64, Temp2, Above, InContext(layout.ContextAllocEnd)))
	a.Store(S64, InContext(layout.ContextAllocTop), Temp2, Plain)
	a.Store(S32, At(object, layout.ObjectClass), class, Plain)
	return object
}

// allocateArray is allocate for an array.
func (c *Compiler) allocateArray(class, length Reg) Reg {
	array := c.allocate(class)
	c.asm.Store(S32, At(array, layout.ArrayLength), length, Plain)
	return array
}

// defineAllocated turns the address in object into a reference, and stores it in slot.
func (c *Compiler) defineAllocated(slot int32, object Reg) {
	c.asm.Fence(PublishFence) // or another thread could find the object before its header
	c.asm.BinaryImm(ShiftRightUnsigned, S64, object, layout.RefShift)
	c.asm.Move(S32, object, object)
	c.defineObject(slot, object)
}

// monitor swaps the lock word between free and held once. The stubs do the rest.
func (c *Compiler) monitor(in *ir.Instr) {
	a, word := c.asm, InObject(c.useObject(in.A), layout.ObjectLock)
	free, held, order, stub := Temp0, Temp1, Acquire, Lock
	if in.Op == ir.MonitorExit {
		free, held, order, stub = Temp1, Temp0, Release, Unlock
	}
	a.Clear(free)
	c.loadWord(held, InContext(layout.ContextThinLock))
	a.CompareAndSwap(S32, word, Temp1, order)
	slow := c.slow()
	c.detour(Failed(), func() {
		a.LoadAddress(S64, Temp2, word)
		a.CallStub(stub)
		a.Branch(Failed(), slow)
	})
}
