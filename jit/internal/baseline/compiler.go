package baseline

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// Compiler compiles one body at a time, and reuses its buffers.
type Compiler struct {
	asm        Assembler
	out        Output
	vm         frontend.VM
	target     frontend.Target
	reportMask uint32
	code       frontend.Code
	sizes      framemap.Sizes
	sized      int // how much of the code they cover

	frameSize int32 // from the frame pointer down to Stack
	scope     *scope
	inline    inlining
	state     state
	registers allocator

	joins  []join
	joinAt []int32 // the scopes' tables, end to end
	exits  []exit
}

// scope is a body whose instructions are being compiled: the method's own, or an inlined one.
type scope struct {
	body   *frontend.Body
	index  int
	cases  map[int32]bool // the instructions that a Switch leads to
	joinAt []int32        // for each instruction, its index in Compiler.joins, or 0

	// These are zero unless the body is inlined.
	depth  int
	frame  int32 // where its frame pointer would be
	result int32 // the caller's slot for its result
	end    int32 // the join after the call
}

// New returns a compiler that emits its code through asm.
func New(asm Assembler) *Compiler {
	return &Compiler{asm: asm, registers: newAllocator(asm.Registers())}
}

// Accepts reports whether the body can be compiled. Most native methods cannot.
func (c *Compiler) Accepts(r *frontend.Request) bool {
	native := slices.ContainsFunc(r.Body.Program.Code, func(in ir.Instr) bool { return in.Op == ir.CallNative })
	return !native || intrinsicFor(&r.Body.Method, &r.Target) != nil || c.asm.HasIntrinsicStub(r.Body.Method, &r.Target)
}

// Compile translates a body that Accepts accepts. The result is good until the next call.
func (c *Compiler) Compile(vm frontend.VM, r *frontend.Request) *frontend.Code {
	*c = Compiler{
		asm: c.asm, vm: vm, target: r.Target, reportMask: r.ReportMask, sizes: c.sizes[:0],
		out:       Output{Relocations: c.out.Relocations[:0], Cold: c.out.Cold[:0]},
		code:      frontend.Code{Assumptions: c.code.Assumptions[:0], Returns: c.code.Returns[:0], Loops: c.code.Loops[:0]},
		frameSize: r.Body.Program.FrameSize + inlineRoom, registers: c.registers,
		joins: append(c.joins[:0], join{}), joinAt: c.joinAt[:0], exits: c.exits[:0],
	}
	c.asm.Reset(&c.out)
	c.scope = c.newScope(&r.Body)
	c.asm.IntrinsicStub(vm, &r.Body, &c.target)
	c.instructions(c.findLoops())
	c.noteSize()
	c.emitColdPaths()
	c.emitExits()
	c.code.Bytes, c.code.Relocations = c.sizes.AppendTo(c.asm.Finish()), c.out.Relocations
	return &c.code
}

// noteSize ends the code of one of the method's own instructions, or what comes before the first.
func (c *Compiler) noteSize() {
	length := c.asm.Len()
	c.sizes.Add(length - c.sized)
	c.sized = length
}

func (c *Compiler) newScope(body *frontend.Body) *scope {
	start := len(c.joinAt)
	c.joinAt = append(c.joinAt, make([]int32, len(body.Program.Code))...)
	return &scope{body: body, joinAt: c.joinAt[start:], cases: casesOf(body.Program)}
}

// instructions compiles the current scope, leaving out what cannot be reached.
// It starts from the given state.
func (c *Compiler) instructions(entry state) {
	s := c.scope
	c.state = entry
	for code := s.body.Program.Code; s.index < len(code) && !c.inline.abandoned; s.index++ {
		if s.depth == 0 {
			c.noteSize()
		}
		if j := s.joinAt[s.index]; j != 0 {
			c.arrive(j)
		}
		if !c.state.reachable {
			continue
		}
		c.registers.pinned = 0
		c.countArrival()
		if s.depth > 0 && throwsFrom(code[s.index:]) {
			c.giveUp()
		} else {
			in := s.instruction(s.index)
			c.instruction(&in)
			c.countFallThrough()
		}
	}
}

// instruction returns the one at index, with its slots counted from the real frame pointer.
func (s *scope) instruction(index int) ir.Instr {
	in := s.body.Program.Code[index]
	if s.depth == 0 {
		return in
	}
	operands := in.Operands()
	for i, field := range [...]*int32{&in.A, &in.B, &in.C} {
		if role := operands[i].Role; role == ir.Defines || role == ir.UsesValue || role == ir.UsesRef {
			*field += s.frame
		}
	}
	if in.Op.Calls() {
		in.B += s.frame
	}
	return in
}

func (c *Compiler) instruction(in *ir.Instr) {
	switch op := in.Op; {
	case op <= ir.Throw:
		c.control(in)
	case op <= ir.IfNotNull:
		c.branch(in)
	case op <= ir.LoadMirror:
		c.move(in)
	case op >= ir.FAdd && op <= ir.DRem:
		c.floatArithmetic(in)
	case op >= ir.LCmp && op <= ir.DCmpG:
		c.compare(in)
	case op <= ir.LUshrImm:
		c.integerArithmetic(in)
	case op <= ir.I2S:
		c.unary(in)
	case op <= ir.LoadWide:
		c.loadElement(in)
	case op <= ir.StoreRef:
		c.storeElement(in)
	case op <= ir.CallNative:
		c.object(in)
	default:
		c.call(in)
	}
}

// site resolves the current instruction. If it cannot, the code exits here.
func (c *Compiler) site() (frontend.Site, bool) {
	site, ok := c.vm.Site(c.scope.body.ID, int32(c.scope.index))
	if !ok {
		c.jump(c.unresolved())
	}
	return site, ok
}

func (c *Compiler) assume(a frontend.Assumption) { c.code.Assumptions = append(c.code.Assumptions, a) }

// here returns a new label, placed at the next instruction.
func (c *Compiler) here() Label {
	label := c.asm.NewLabel()
	c.asm.Bind(label)
	return label
}

func symbol(kind frontend.RelocationKind, metadata layout.Offset) Symbol {
	return Symbol{Kind: kind, ID: uint32(metadata)}
}

func classSymbol(class *frontend.Class) Symbol { return symbol(frontend.ClassOffset, class.Offset) }
func methodSymbol(m *frontend.Method) Symbol   { return symbol(frontend.MethodOffset, m.Offset) }
