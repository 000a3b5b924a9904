package baseline

import (
	"strings"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

func (c *Compiler) call(in *ir.Instr) {
	if in.Op >= ir.InvokeBasic {
		c.callThroughHandle(in)
		return
	}
	site, ok := c.site()
	if !ok {
		return
	}
	m := site.Method
	if in.Op != ir.InvokeVirtual && in.Op != ir.InvokeInterface {
		m.Dispatch = layout.Direct
	}
	switch {
	case in.Op == ir.InvokeStatic:
		c.checkInitialized(&m.Holder)
	case in.Op == ir.InvokeLinked && !in.OnHandle():
	case in.Op == ir.InvokeInterface && (m.Dispatch != layout.Interface || m.Holder.Offset != site.Class.Offset):
		c.unlessInstance(c.useObject(in.Receiver()), &site.Class, c.slow()) // which the verifier does not check
	default:
		c.checkNotNull(in.Receiver())
	}
	if m.Dispatch != layout.Direct {
		c.recordReceiver(in.Receiver())
	}
	switch {
	case c.inline.active:
		c.expandNested(in, &m)
	case !c.tryInline(in, &m):
		c.invoke(in, &m)
	}
}

// invoke calls m, or the method that the receiver selects for it.
func (c *Compiler) invoke(in *ir.Instr, m *frontend.Method) {
	a := &c.asm
	switch m.Dispatch {
	case layout.Direct:
		c.loadOffset(RAX, frontend.MethodOffset, m.Offset)
	case layout.Virtual:
		a.Mov(S32, RAX, abi.InObject(c.use(in.Receiver()), layout.ObjectClass))
		a.Mov(S32, RAX, abi.InMetadata(RAX, m.TableAt))
	case layout.Interface:
		a.Mov(S32, RAX, abi.InObject(c.use(in.Receiver()), layout.ObjectClass))
		c.loadOffset(RCX, frontend.ClassOffset, m.Holder.Offset)
		c.findInterfaceTable()
		c.selectFromInterfaceTable(m.TableAt)
	}
	c.enterCallee(in, !strings.HasSuffix(m.Descriptor, ")V"))
}

// findInterfaceTable turns the class in EAX into its table for the interface in ECX.
func (c *Compiler) findInterfaceTable() {
	abi.FindSecondary(&c.asm, c.slow())
	c.asm.Mov(S32, RAX, abi.InMetadata(RAX, layout.SecondaryTable))
}

// selectFromInterfaceTable loads the entry at offset from EAX, once the interpreter has filled it.
func (c *Compiler) selectFromInterfaceTable(offset int32) {
	c.asm.Mov(S32, RAX, abi.InMetadata(RAX, offset))
	c.asm.Test(S32, RAX, RAX)
	c.slowIf(Zero)
}

// enterCallee calls the Method whose Offset is in EAX.
func (c *Compiler) enterCallee(in *ir.Instr, hasResult bool) {
	a, arguments := &c.asm, in.B+layout.SlotSize
	a.Lea(S64, RSP, inFrame(arguments))
	a.Call(abi.InMetadata(RAX, layout.MethodEntry))
	c.code.Returns = append(c.code.Returns, frontend.PCEntry{Offset: int32(a.Len()), Index: int32(c.scope.index)})
	a.Lea(S64, abi.Frame, At(RSP, -arguments))
	a.Lea(S64, RSP, inFrame(-c.frameSize))
	c.state.forgetRegisters()
	c.state.forgetFrom(in.Receiver(), 0)
	if hasResult {
		c.defineFrom(in.A, abi.Result)
	}
}

func (c *Compiler) callThroughHandle(in *ir.Instr) {
	a := &c.asm
	switch in.Op {
	case ir.LinkToNative:
		c.downcall(in)
		return
	case ir.InvokeBasic:
		a.Mov(S32, RAX, abi.InObject(c.useObject(in.Receiver()), c.target.HandleForm))
		a.Mov(S32, RAX, abi.InObject(RAX, c.target.FormEntry))
		a.Test(S32, RAX, RAX)
		c.slowIf(Zero)
		a.Mov(S32, RAX, abi.InObject(RAX, layout.MemberTarget))
	case ir.LinkToStatic:
		a.Mov(S32, RAX, abi.InObject(c.useObject(in.B), layout.MemberTarget))
	default:
		receiver := c.useObject(in.Receiver())
		a.Mov(S32, RAX, abi.InObject(c.useObject(in.B), layout.MemberTarget))
		if in.Op == ir.LinkToVirtual {
			c.dispatch(receiver)
		}
	}
	c.enterCallee(in, true)
}

func (c *Compiler) downcall(in *ir.Instr) {
	if c.inline.active {
		c.giveUp()
		return
	}
	a := &c.asm
	a.Mov(S64, RAX, abi.InObject(c.useObject(in.B), layout.EntryPointStub))
	a.Lea(S64, abi.FirstArgument, inFrame(in.Receiver()))
	c.callStub(abi.Downcall)
	c.code.Returns = append(c.code.Returns, frontend.PCEntry{Offset: int32(a.Len()), Index: int32(c.scope.index)})
	c.slowIf(NotEqual)
	c.state.forgetRegisters()
	c.state.forgetFrom(in.Receiver(), 0)
	c.defineFrom(in.A, abi.Result)
}

// dispatch turns the Method in EAX into the one that receiver selects for it.
func (c *Compiler) dispatch(receiver Reg) {
	a := &c.asm
	virtual, done := a.NewLabel(), a.NewLabel()
	a.Cmp(S32, abi.InMetadata(RAX, layout.MethodDispatch), Imm(layout.Virtual))
	a.Jcc(Below, done)
	a.Mov(S32, RDX, abi.InMetadata(RAX, layout.MethodTableAt))
	a.Mov(S32, RCX, abi.InMetadata(RAX, layout.MethodHolder))
	a.Mov(S32, RAX, abi.InObject(receiver, layout.ObjectClass))
	a.JccShort(Equal, virtual)
	c.findInterfaceTable()
	a.Bind(virtual)
	a.Add(S32, RAX, RDX)
	c.selectFromInterfaceTable(0)
	a.Bind(done)
}
