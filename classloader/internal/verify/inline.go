package verify

import (
	"cmp"
	"slices"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
)

// InlineSubroutines returns a class that behaves as f does but has no jsr or ret,
// or f itself if it has none. Files from version 51 on may not have any, and are
// returned unread. A method that had them loses its unreachable code and its
// StackMapTable; its exception, line and local variable tables follow the code.
//
// Each call gets its own copy of the subroutine, so nesting multiplies the size.
// A method that would outgrow the class file format (65,535 bytes of code, or as
// many entries in a table) is an error. So is code that no environment would let
// pass Verify, whose limits on time and memory apply here too. Every error is a
// *classfile.Error.
func InlineSubroutines(f *classfile.File) (*classfile.File, error) {
	if f.Major >= classfile.Java7 || !slices.ContainsFunc(f.Methods, func(m classfile.Member) bool {
		code, _ := f.Code(&m)
		return hasSubroutines(code.Bytecode)
	}) {
		return f, nil
	}
	c := newClass(f, nil)
	c.inferring = true
	bodies := make(map[int]*classfile.Body)
	err := c.eachMethod(func(m *method) {
		if hasSubroutines(m.code.Bytecode) {
			in := inliner{inference: m.infer()}
			bodies[m.index] = in.inline()
		}
	})
	if err != nil {
		return nil, err
	}
	return f.WithBodies(bodies)
}

func hasSubroutines(code []byte) bool {
	for bci := 0; bci < len(code); {
		op, length := bytecode.Op(code[bci]), bytecode.Length(code, bci)
		if length == 0 {
			return false
		}
		if op == bytecode.Wide {
			op = bytecode.Op(code[bci+1])
		}
		if isJsr(op) || op == bytecode.Ret {
			return true
		}
		bci += length
	}
	return false
}

// The inliner walks the control-flow graph with a stack of the calls in progress,
// and makes one clone of a block for each stack that reaches it. A ret then has a
// single destination and becomes a goto. A jsr becomes a goto too, after pushing
// null in place of the address.
//
// Control can also leave a subroutine by a jump or an exception, and nothing marks
// the spot. So a call is popped on reaching any block from which its ret cannot be
// reached. Without that, the rest of the method would be cloned for each call.
type inliner struct {
	*inference
	inside map[[2]*block]bool // holds {s, b} if b can lead to the ret of subroutine s
	clones []*clone
	known  map[cloneKey]*clone
	calls  int
	size   int // a lower bound on the size of the new code
}

// call is a stack of calls in progress. The empty stack is nil.
type call struct {
	outer           *call
	jsr, subroutine *block
	serial          int
}

type cloneKey struct {
	*block
	call *call
}

type clone struct {
	cloneKey
	next     *clone   // where it falls through to, if it does
	jumps    []*clone // in the order of method.targets; for a ret, its destination
	catchers []*clone // in the order of method.handlersAt

	// In the new code, the block is [at, limit). A goto to next may follow it.
	at, limit int
	far       bool // its jumps need 32-bit offsets
}

func (in *inliner) inline() *classfile.Body {
	in.findExtents()
	in.known = make(map[cloneKey]*clone)
	in.cloneOf(in.blocks[0], nil)
	for i := 0; i < len(in.clones); i++ {
		in.connect(in.clones[i])
	}
	// The main body comes first and each call follows in one piece, so that most
	// blocks still fall through.
	slices.SortFunc(in.clones, func(a, b *clone) int {
		return cmp.Or(a.call.order()-b.call.order(), a.start-b.start)
	})
	body := &classfile.Body{MaxStack: in.code.MaxStack, MaxLocals: in.code.MaxLocals, Bytecode: in.assemble()}
	in.bci = nowhere
	body.Handlers = in.moveHandlers()
	body.Lines = in.moveLines()
	body.Variables = in.moveVariables(in.file.LocalVariables(&in.code))
	body.VariableTypes = in.moveVariables(in.file.LocalVariableTypes(&in.code))
	// A small file must not be able to swell without limit, a method at a time.
	entries := len(body.Handlers) + len(body.Lines) + len(body.Variables) + len(body.VariableTypes)
	in.spend(stepsPerNewItem * (len(body.Bytecode) + entries + len(in.clones)))
	return body
}

func (c *call) order() int {
	if c == nil {
		return 0
	}
	return c.serial
}

// findExtents fills in inside, searching backwards from each ret.
func (in *inliner) findExtents() {
	predecessors := in.predecessors()
	in.inside = make(map[[2]*block]bool)
	for _, subroutine := range in.blocks {
		if subroutine.exit == nil {
			continue
		}
		for work := []*block{subroutine.exit}; len(work) > 0; {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if in.inside[[2]*block{subroutine, b}] {
				continue
			}
			in.keep(mapEntryWords)
			in.inside[[2]*block{subroutine, b}] = true
			work = append(work, predecessors[b.index]...)
			if b != subroutine {
				work = append(work, b.callers...)
			}
			in.spend(stepsPerLookup * (len(predecessors[b.index]) + len(b.callers)))
		}
	}
}

// predecessors reverses the edges between reachable blocks. A jsr counts as
// leading straight to the instruction after it.
func (in *inliner) predecessors() [][]*block {
	predecessors := make([][]*block, len(in.blocks))
	for _, b := range in.blocks {
		if b.entry == nil {
			continue
		}
		link := func(target int) {
			in.keep(2)
			i := in.blockAt[target].index
			predecessors[i] = append(predecessors[i], b)
		}
		for _, h := range in.handlersAt(b.start) {
			link(int(h.Target))
		}
		switch in.bci = b.last; {
		case isJsr(in.op()):
			if in.callee().exit != nil {
				link(b.end)
			}
		case !in.isRet():
			if in.op().FallsThrough() {
				link(b.end)
			}
			for target := range in.targets() {
				link(target)
			}
		}
	}
	return predecessors
}

// cloneOf returns the clone of b that runs when control arrives with stack c.
func (in *inliner) cloneOf(b *block, c *call) *clone {
	in.keep(2) // for the caller's edge
	for in.spend(stepsPerLookup); c != nil && !in.inside[[2]*block{c.subroutine, b}]; c = c.outer {
		in.spend(stepsPerLookup)
	}
	key := cloneKey{b, c}
	if in.known[key] == nil {
		in.size += b.last - b.start + 1
		in.checkSize(in.size)
		in.known[key] = &clone{cloneKey: key}
		in.clones = append(in.clones, in.known[key])
	}
	return in.known[key]
}

func (in *inliner) checkSize(size int) {
	if size > classfile.MaxCodeLength {
		in.fail("Method is too large: inlining its subroutines takes more than %d bytes", classfile.MaxCodeLength)
	}
}

// connect finds the successors of c.
func (in *inliner) connect(c *clone) {
	in.bci = c.last
	for _, h := range in.handlersAt(c.start) {
		c.catchers = append(c.catchers, in.cloneOf(in.blockAt[h.Target], c.call))
	}
	switch {
	case isJsr(in.op()):
		in.calls++
		c.jumps = []*clone{in.cloneOf(in.callee(), &call{c.call, c.block, in.callee(), in.calls})}
	case in.isRet():
		ended := c.call
		for ; ended != nil && ended.subroutine != c.returnsFrom; ended = ended.outer {
			in.spend(1)
		}
		if ended == nil {
			in.fail("Illegal return from the subroutine at %d: it has not been called", c.returnsFrom.start)
		}
		c.jumps = []*clone{in.cloneOf(in.blockAt[ended.jsr.end], ended.outer)}
	default:
		if in.op().FallsThrough() {
			c.next = in.cloneOf(in.blockAt[c.end], c.call)
		}
		for target := range in.targets() {
			c.jumps = append(c.jumps, in.cloneOf(in.blockAt[target], c.call))
		}
	}
}
