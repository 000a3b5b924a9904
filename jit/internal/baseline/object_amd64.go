package baseline

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

func (c *Compiler) object(in *ir.Instr) {
	switch in.Op {
	case ir.ArrayLength:
		c.load(in.A, layout.Int, abi.InObject(c.useObject(in.B), layout.ArrayLength))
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
	case ir.NewMultiArray, ir.NoteLock, ir.ForgetLock, ir.CheckLocks:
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
	a := &c.asm
	if in.Op == ir.New {
		c.checkInitialized(class)
		a.Mov(S32, RDX, Imm(class.Size))
		c.loadOffset(RCX, frontend.ClassOffset, class.Offset)
		c.defineAllocated(in.A, c.allocate(RCX))
		return
	}
	length := c.useLength(in.B)
	a.Lea(S64, RDX, Scaled(length, 1<<class.ElementShift, layout.ArrayData+layout.ObjectAlign-1))
	a.And(S64, RDX, Imm(-layout.ObjectAlign))
	c.loadOffset(RCX, frontend.ClassOffset, class.Offset)
	array := c.allocate(RCX)
	a.Mov(S32, At(array, layout.ArrayLength), length)
	c.defineAllocated(in.A, array)
}

// testType compiles CheckCast and InstanceOf.
func (c *Compiler) testType(in *ir.Instr) {
	a, object := &c.asm, c.use(in.B)
	site, resolved := c.vm.Site(c.scope.body.ID, int32(c.scope.index))
	if !resolved { // it stays so while the operand is always null
		a.Test(S32, object, object)
		a.Jcc(NotZero, c.unresolved())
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
	a.Xor(S32, r, r)
	c.skipNull(in.B, object, done)
	c.unlessInstance(object, &site.Class, done)
	a.Inc(S32, r)
	a.Bind(done)
	c.define(in.A, r)
}

func (c *Compiler) skipNull(slot int32, object Reg, to Label) {
	if !c.state.about(slot).nonNull {
		c.asm.Test(S32, object, object)
		c.asm.JccShort(Zero, to)
	}
}

// unlessInstance jumps to no unless object, which is not null, is an instance of class.
func (c *Compiler) unlessInstance(object Reg, class *frontend.Class, no Label) {
	a := &c.asm
	a.Mov(S32, RAX, abi.InObject(object, layout.ObjectClass))
	if class.DisplayAt != 0 {
		c.compareOffset(abi.InMetadata(RAX, class.DisplayAt), frontend.ClassOffset, class.Offset)
		a.Jcc(NotEqual, no)
		return
	}
	c.loadOffset(RCX, frontend.ClassOffset, class.Offset)
	if class.Interface {
		abi.FindSecondary(a, no)
		return
	}
	a.Cmp(S32, RAX, RCX)
	c.detour(NotEqual, func() {
		c.callStub(abi.IsSubtype)
		a.Jcc(NotEqual, no)
	})
}

// useLength is use for the length of a new array.
func (c *Compiler) useLength(slot int32) Reg {
	length := c.use(slot)
	if value, known := c.immediate(S32, slot); !known || value < 0 {
		c.asm.Test(S32, length, length)
		c.slowIf(Sign)
	}
	return length
}

// allocate takes RDX bytes for an object whose class's Offset is in class, and
// returns a register with its address. The program cannot observe that,
// so it does not count as an effect.
func (c *Compiler) allocate(class Reg) Reg {
	a, object := &c.asm, c.fresh()
	a.Mov(S64, object, abi.InContext(layout.ContextAllocTop))
	a.Add(S64, RDX, object)
	a.Cmp(S64, RDX, abi.InContext(layout.ContextAllocEnd))
	c.slowIf(Above)
	a.Mov(S64, abi.InContext(layout.ContextAllocTop), RDX)
	a.Mov(S32, At(object, layout.ObjectClass), class)
	return object
}

// defineAllocated turns the address in object into a reference, and stores it in slot.
func (c *Compiler) defineAllocated(slot int32, object Reg) {
	c.asm.Shr(S64, object, Imm(layout.RefShift))
	c.asm.Mov(S32, object, object)
	c.defineObject(slot, object)
}

// monitor swaps the lock word between free and held once. The stubs do the rest.
func (c *Compiler) monitor(in *ir.Instr) {
	a, word := &c.asm, abi.InObject(c.useObject(in.A), layout.ObjectLock)
	free, held, stub := RAX, RCX, abi.Lock
	if in.Op == ir.MonitorExit {
		free, held, stub = RCX, RAX, abi.Unlock
	}
	a.Xor(S32, free, free)
	a.Mov(S32, held, abi.InContext(layout.ContextThinLock))
	a.LockCmpxchg(S32, word, RCX)
	slow := c.slow()
	c.detour(NotEqual, func() {
		a.Lea(S64, RDX, word)
		c.callStub(stub)
		a.Jcc(NotEqual, slow)
	})
}
