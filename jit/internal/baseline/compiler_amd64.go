package baseline

import (
	"slices"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/stubs"
)

// Compiler compiles one body at a time, and reuses its buffers. The zero value is ready.
type Compiler struct {
	asm        Assembler
	vm         frontend.VM
	target     frontend.Target
	reportMask uint32
	code       frontend.Code
	sizes      framemap.Sizes
	sized      int // how much of the code they cover

	frameSize int32 // from the frame pointer down to RSP
	scope     *scope
	inline    inlining
	state     state
	registers allocator

	joins  []join
	joinAt []int32 // the scopes' tables, end to end
	cold   []coldPath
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

// coldPath is code that is emitted after all the instructions.
type coldPath struct {
	label Label
	emit  func()
}

// exit hands the instruction at index to the interpreter.
type exit struct {
	label Label
	index int
	stub  abi.Stub
}

// Accepts reports whether the body can be compiled. Most native methods cannot.
func Accepts(r *frontend.Request) bool {
	native := slices.ContainsFunc(r.Body.Program.Code, func(in ir.Instr) bool { return in.Op == ir.CallNative })
	return !native || intrinsicFor(&r.Body.Method, &r.Target) != nil || stubs.Exists(&r.Body.Method, &r.Target)
}

// Compile translates a body that Accepts accepts. The result is good until the next call.
func (c *Compiler) Compile(vm frontend.VM, r *frontend.Request) *frontend.Code {
	c.asm.Reset()
	*c = Compiler{
		asm: c.asm, vm: vm, target: r.Target, reportMask: r.ReportMask, sizes: c.sizes[:0],
		code: frontend.Code{
			Relocations: c.code.Relocations[:0], Assumptions: c.code.Assumptions[:0],
			Returns: c.code.Returns[:0], Loops: c.code.Loops[:0],
		},
		frameSize: r.Body.Program.FrameSize + inlineRoom,
		joins:     append(c.joins[:0], join{}), joinAt: c.joinAt[:0], cold: c.cold[:0], exits: c.exits[:0],
	}
	c.scope = c.newScope(&r.Body)
	stubs.Write(&c.asm, vm, &r.Body, &c.target)
	c.instructions(c.findLoops())
	c.noteSize()
	for _, path := range c.cold {
		c.asm.Bind(path.label)
		path.emit()
	}
	c.emitExits()
	c.code.Bytes = c.sizes.AppendTo(c.asm.Finish())
	return &c.code
}

// noteSize ends the code of one of the method's own instructions, or what comes before the first.
func (c *Compiler) noteSize() {
	c.sizes.Add(c.asm.Len() - c.sized)
	c.sized = c.asm.Len()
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

// unresolved is the slow path of an instruction that the interpreter must resolve.
func (c *Compiler) unresolved() Label {
	if c.inline.active {
		return c.bailOut()
	}
	c.exits = append(c.exits, exit{c.asm.NewLabel(), c.scope.index, abi.ExitStale})
	return c.exits[len(c.exits)-1].label
}

// slow returns where to jump if the current instruction cannot finish. It must have had no effect.
func (c *Compiler) slow() Label {
	if c.inline.active {
		return c.bailOut()
	}
	if n := len(c.exits); n == 0 || c.exits[n-1].index != c.scope.index || c.exits[n-1].stub == abi.ExitHot {
		c.exits = append(c.exits, exit{c.asm.NewLabel(), c.scope.index, abi.ExitInterpret})
	}
	return c.exits[len(c.exits)-1].label
}

// slowIf takes the slow path if cond holds.
func (c *Compiler) slowIf(cond Cond) { c.asm.Jcc(cond, c.slow()) }

// giveUp always takes the slow path.
func (c *Compiler) giveUp() { c.jump(c.slow()) }

// later returns the label of code that emit will write after all the instructions.
func (c *Compiler) later(emit func()) Label {
	label := c.asm.NewLabel()
	c.cold = append(c.cold, coldPath{label, emit})
	return label
}

// detour runs the code that emit writes if cond holds, and then goes on from here.
// Emit is called when all else is compiled, so it must not consult the state.
func (c *Compiler) detour(cond Cond, emit func()) {
	back := c.asm.NewLabel()
	c.asm.Jcc(cond, c.later(func() {
		emit()
		c.asm.Jmp(back)
	}))
	c.asm.Bind(back)
}

func (c *Compiler) emitExits() {
	a := &c.asm
	for _, stub := range [...]abi.Stub{abi.ExitInterpret, abi.ExitStale, abi.ExitHot} {
		var shared Label
		for _, e := range c.exits {
			if e.stub != stub {
				continue
			}
			a.Bind(e.label)
			a.Mov(S32, RAX, Imm(e.index))
			if shared != 0 {
				a.Jmp(shared)
				continue
			}
			shared = a.Here()
			a.Mov(S32, RDX, Imm32(0))
			c.relocate(a.ImmOffset(), frontend.BodyID, c.scope.body.ID)
			a.Jmp(Rel32(0))
			c.relocate(a.ImmOffset(), frontend.StubDistance, uint32(stub))
		}
	}
}

func (c *Compiler) relocate(at int, kind frontend.RelocationKind, symbol uint32) {
	c.code.Relocations = append(c.code.Relocations, frontend.Relocation{At: int32(at), Kind: kind, Symbol: symbol})
}

func (c *Compiler) assume(a frontend.Assumption) { c.code.Assumptions = append(c.code.Assumptions, a) }

func (c *Compiler) callStub(stub abi.Stub) {
	c.asm.Call(Rel32(0))
	c.relocate(c.asm.ImmOffset(), frontend.StubDistance, uint32(stub))
}

// loadOffset puts the Offset of some metadata in dst.
func (c *Compiler) loadOffset(dst Reg, kind frontend.RelocationKind, metadata layout.Offset) {
	c.asm.Mov(S32, dst, Imm32(0))
	c.relocate(c.asm.ImmOffset(), kind, uint32(metadata))
}

// compareOffset compares the 32 bits at m with the Offset of some metadata.
func (c *Compiler) compareOffset(m Mem, kind frontend.RelocationKind, metadata layout.Offset) {
	c.asm.Cmp(S32, m, Imm32(0))
	c.relocate(c.asm.ImmOffset(), kind, uint32(metadata))
}

// loadFromMetadata loads a 32-bit field of some metadata.
func (c *Compiler) loadFromMetadata(dst Reg, kind frontend.RelocationKind, metadata layout.Offset, field int32) {
	c.asm.Mov(S32, dst, At(abi.Base, field).Wide())
	c.relocate(c.asm.DispOffset(), kind, uint32(metadata))
}
