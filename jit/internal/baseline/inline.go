package baseline

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

const (
	maxCallee   = 24      // instructions of one callee, apart from those that lead to a throw
	maxExpanded = 64      // the same for all that one call expands to
	maxCode     = 1 << 16 // bytes of code, after which only intrinsics are expanded
	inlineRoom  = 512     // bytes below each frame for the slots of inlined callees
)

// inlining is the attempt to expand one call, with all the calls that it makes.
type inlining struct {
	active    bool
	abandoned bool
	bailOut   Label // where the real call is made after all; 0 until it is needed
	size      int
}

// bailOut is the slow path of inlined code.
func (c *Compiler) bailOut() Label {
	if c.state.effected {
		c.inline.abandoned = true
	}
	if c.inline.bailOut == 0 {
		c.inline.bailOut = c.asm.NewLabel()
	}
	return c.inline.bailOut
}

// expansion is what can stand in for a call: an intrinsic, or else a body.
type expansion struct {
	intrinsic intrinsicEmitter
	body      frontend.Body
}

// inlineDecision says whether a call can be expanded.
type inlineDecision uint8

const (
	refused inlineDecision = iota
	neverRun
	expandable
)

func (c *Compiler) expansionOf(in *ir.Instr, m *frontend.Method) (e expansion, v inlineDecision) {
	// Object's methods are overridden too often for speculation to be worth it.
	if m.Abstract || m.Dispatch == layout.Interface || m.Dispatch == layout.Virtual && m.ClassName == "java/lang/Object" {
		return e, refused
	}
	if e.intrinsic = intrinsicFor(m, &c.target); e.intrinsic != nil {
		return e, expandable
	}
	if m.Native || c.asm.Len() > maxCode || c.asm.HasIntrinsicStub(*m, &c.target) {
		return e, refused
	}
	var ok bool
	if e.body, ok = c.vm.Body(m.Offset); !ok {
		return e, neverRun
	}
	size, ok := inlineSize(e.body.Program)
	if c.inline.size += size; !ok || c.inline.size > maxExpanded || e.body.Program.FrameSize-in.B > c.frameSize {
		return e, refused
	}
	return e, expandable
}

// inlineSize counts p's instructions, unless they rule inlining out.
func inlineSize(p *ir.Program) (size int, ok bool) {
	if len(p.Code) > 3*maxCallee {
		return 0, false
	}
	throws := false
	for i := range slices.Backward(p.Code) {
		in := &p.Code[i]
		throws = in.Op == ir.Throw || throws && in.Op.FallsThrough() && !in.Op.Branches()
		switch {
		case in.Op == ir.Loop, in.Op == ir.Switch, in.Op.Branches() && in.C <= 0:
			return 0, false
		case throws:
			continue
		case in.Op == ir.MonitorEnter, in.Op == ir.MonitorExit, in.Op == ir.CallNative, in.Op == ir.InvokeInterface, in.Op >= ir.InvokeLinked:
			return 0, false
		case in.A > 0 && in.Op.Defines(): // the real call would need the argument
			return 0, false
		}
		size++
	}
	return size, size <= maxCallee
}

// throwsFrom reports whether code runs straight to a Throw.
func throwsFrom(code []ir.Instr) bool {
	for i := range code {
		if op := code[i].Op; !op.FallsThrough() || op.Branches() {
			return op == ir.Throw
		}
	}
	return false
}

// tryInline expands a call of the method being compiled, or reports false and emits nothing.
func (c *Compiler) tryInline(in *ir.Instr, m *frontend.Method) bool {
	c.inline = inlining{}
	e, v := c.expansionOf(in, m)
	if v != expandable {
		return false
	}
	before, code, out, length := c.state, c.code, c.out, c.asm.Len()
	c.inline.active, c.state.effected = true, false
	c.expand(in, m, &e)
	attempt := c.inline
	c.inline = inlining{}
	if attempt.abandoned || !c.state.reachable {
		c.state, c.code, c.out = before, code, out
		c.asm.Rewind(length)
		return false
	}
	if attempt.bailOut != 0 {
		c.fallBack(attempt.bailOut, *in, *m)
	}
	return true
}

// fallBack emits the real call at label. It comes back here, with the registers as they are now.
func (c *Compiler) fallBack(label Label, in ir.Instr, m frontend.Method) {
	c.state.learn(fact{slot: in.A, copy: c.state.about(in.A).copy})
	c.state.unshare() // the real call may return another value, and a collection updates only live slots
	after, index, back := c.state, c.scope.index, c.here()
	c.out.Defer(label, func() {
		c.state, c.scope.index, c.registers.pinned = state{reachable: true}, index, 0
		c.invoke(&in, &m)
		c.reloadRegisters(&after)
		c.asm.Jump(back)
	})
}

// expandNested expands a call that inlined code makes.
func (c *Compiler) expandNested(in *ir.Instr, m *frontend.Method) {
	switch e, v := c.expansionOf(in, m); v {
	case expandable:
		c.expand(in, m, &e)
	case neverRun:
		c.giveUp()
	default:
		c.inline.abandoned = true
	}
}

func (c *Compiler) expand(in *ir.Instr, m *frontend.Method, e *expansion) {
	if m.Dispatch == layout.Virtual {
		c.loadClass(Temp0, c.use(in.Receiver()))
		c.slowIf(If(S32, InMetadata(Temp0, m.TableAt), NotEqual, methodSymbol(m)))
	}
	if e.intrinsic != nil {
		c.assume(frontend.Assumption{Kind: frontend.Original, Subject: m.Offset})
		e.intrinsic(c, call{first: in.Receiver(), result: in.A})
	} else {
		c.expandBody(in, e.body)
	}
	spared := in.A
	if m.Descriptor[len(m.Descriptor)-1] == byte(layout.Void) {
		spared = 0
	}
	c.state.forgetFrom(in.Receiver(), spared)
}

func (c *Compiler) expandBody(in *ir.Instr, body frontend.Body) {
	c.assume(frontend.Assumption{Kind: frontend.Inlined, Subject: body.Method.Offset, Value: uint64(body.ID)})
	caller, callee := c.scope, c.newScope(&body)
	callee.depth, callee.frame, callee.result, callee.end = caller.depth+1, in.B, in.A, c.newJoin()
	c.scope = callee
	c.instructions(c.state)
	c.scope = caller
	c.arrive(callee.end)
}

// leaveInlined is a return. The last instruction falls through to the caller.
func (c *Compiler) leaveInlined(in *ir.Instr) {
	s := c.scope
	if in.Op != ir.ReturnVoid {
		c.copySlot(s.result, in.A)
	}
	if s.index < len(s.joinAt)-1 {
		c.jump(c.toJoin(s.end))
	}
}
