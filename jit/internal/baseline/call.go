package baseline

import (
	"strings"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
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
	switch m.Dispatch {
	case layout.Direct:
		c.asm.MoveSymbol(Temp0, methodSymbol(m))
	case layout.Virtual:
		c.loadClass(Temp0, c.use(in.Receiver()))
		c.loadWord(Temp0, InMetadata(Temp0, m.TableAt))
	case layout.Interface:
		c.loadClass(Temp0, c.use(in.Receiver()))
		c.asm.MoveSymbol(Temp1, classSymbol(&m.Holder))
		c.findInterfaceTable()
		c.selectFromInterfaceTable(m.TableAt)
	}
	c.enterCallee(in, !strings.HasSuffix(m.Descriptor, ")V"))
}

// findInterfaceTable turns the class in Temp0 into its table for the interface in Temp1.
func (c *Compiler) findInterfaceTable() {
	c.asm.FindSecondary(c.slow())
	c.loadWord(Temp0, InMetadata(Temp0, layout.SecondaryTable))
}

// selectFromInterfaceTable loads the entry at offset from Temp0, once the interpreter has filled it.
func (c *Compiler) selectFromInterfaceTable(offset int32) {
	c.loadWord(Temp0, InMetadata(Temp0, offset))
	c.slowIf(IfZero(Temp0))
}

// enterCallee calls the Method whose Offset is in Temp0.
func (c *Compiler) enterCallee(in *ir.Instr, hasResult bool) {
	a, arguments := c.asm, in.B+layout.SlotSize
	a.LoadAddress(S64, Stack, InFrame(arguments))
	a.Call(InMetadata(Temp0, layout.MethodEntry))
	c.noteReturn()
	a.LoadAddress(S64, Frame, At(Stack, -arguments))
	a.LoadAddress(S64, Stack, InFrame(-c.frameSize))
	c.state.forgetRegisters()
	c.state.forgetFrom(in.Receiver(), 0)
	if hasResult {
		c.defineFrom(in.A, Temp0)
	}
}

// noteReturn follows a call whose return address a stack can show.
func (c *Compiler) noteReturn() {
	c.code.Returns = append(c.code.Returns, frontend.PCEntry{Offset: int32(c.asm.Len()), Index: int32(c.scope.index)})
}

func (c *Compiler) callThroughHandle(in *ir.Instr) {
	switch in.Op {
	case ir.LinkToNative:
		c.downcall(in)
		return
	case ir.InvokeBasic:
		c.loadWord(Temp0, InObject(c.useObject(in.Receiver()), c.target.HandleForm))
		c.loadWord(Temp0, InObject(Temp0, c.target.FormEntry))
		c.slowIf(IfZero(Temp0))
		c.loadWord(Temp0, InObject(Temp0, layout.MemberTarget))
	case ir.LinkToStatic:
		c.loadWord(Temp0, InObject(c.useObject(in.B), layout.MemberTarget))
	default:
		receiver := c.useObject(in.Receiver())
		c.loadWord(Temp0, InObject(c.useObject(in.B), layout.MemberTarget))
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
	a := c.asm
	a.Load(S64, Temp0, InObject(c.useObject(in.B), layout.EntryPointStub), Plain)
	a.LoadAddress(S64, a.StubArgument(Downcall, 0), InFrame(in.Receiver()))
	a.CallStub(Downcall)
	c.noteReturn()
	c.slowIf(Failed())
	c.state.forgetRegisters()
	c.state.forgetFrom(in.Receiver(), 0)
	c.defineFrom(in.A, Temp0)
}

// dispatch turns the Method in Temp0 into the one that receiver selects for it.
func (c *Compiler) dispatch(receiver Reg) {
	a := c.asm
	virtual, done := a.NewLabel(), a.NewLabel()
	a.Compare(Comparing(S32, InMetadata(Temp0, layout.MethodDispatch), Imm(layout.Virtual)))
	a.Branch(Outcome(Below), done)
	c.loadWord(Temp2, InMetadata(Temp0, layout.MethodTableAt))
	c.loadWord(Temp1, InMetadata(Temp0, layout.MethodHolder))
	c.loadClass(Temp0, receiver)
	a.BranchNear(Outcome(Equal), virtual)
	c.findInterfaceTable()
	a.Bind(virtual)
	a.Binary(Add, S32, Temp0, Temp2)
	c.selectFromInterfaceTable(0)
	a.Bind(done)
}
