package model

import (
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A lowered method is kept once, at the end of its Body:
//
//	Code         the frame's shape, and the lengths of what follows
//	instructions which the interpreter runs, and rewrites as it resolves them
//	origins      for each instruction: its bytecode index, and what rewriting loses
//	handlers
//	switches     for each: its number, whether it is dense, its keys, its targets and its default
//
// Compilers and reference maps need the instructions as they were lowered. A second copy would double the
// largest part of a class. But rewriting changes only the operation, and fields that the lowered form leaves
// unused, so Instr can undo it:
//
//	lowered    GetField  pool 7  A -24  B 8  C 0
//	rewritten  GetWord   pool 7  A -24  B 8  C 12     the field's offset
//	origin     GetField
//
// Instr reads no field that another thread may be rewriting without then overwriting it, so it needs no lock.

// Code is the start of such a block.
type Code struct {
	ir.Frame
	length, handlers, size int32
}

type origin struct {
	bci   uint16 // one more than the index, so that ir.NoBCI fits
	op    ir.Op
	flags uint8 // a call's C
}

// The words before a switch's table.
const switchNumber, switchIsDense, switchHeader = -2, -1, 2

// tablesInCode is where the tables of a program's switches start.
func tablesInCode(p *ir.Program) int {
	return mem.SizeOf[Code]() + len(p.Code)*(ir.InstrSize+mem.SizeOf[origin]()) + len(p.Handlers)*mem.SizeOf[ir.Handler]()
}

func codeSize(p *ir.Program) int {
	size := tablesInCode(p)
	for i := range p.Switches {
		size += 4 * (switchHeader + len(keptKeys(&p.Switches[i])) + len(p.Switches[i].Targets) + 1)
	}
	return size
}

// write lays a program out in a block of codeSize bytes.
func (c *Code) write(p *ir.Program) {
	at, tables, size := mem.Of(c), tablesInCode(p), codeSize(p)
	*c = Code{Frame: p.Frame, length: int32(len(p.Code)), handlers: int32(len(p.Handlers)), size: int32(size)}
	copy(c.Instructions(), p.Code)
	copy(c.Handlers(), p.Handlers)
	origins, words := c.origins(), mem.Slice[int32](at+mem.Addr(tables), (size-tables)/4)[:0]
	for i, in := range p.Code {
		origins[i] = origin{bci: uint16(p.BCI[i] - ir.NoBCI), op: in.Op}
		if in.Op.Calls() {
			origins[i].flags = uint8(in.C)
		} else if in.Op == ir.Switch {
			words = c.appendSwitch(words, int32(i), &p.Switches[in.C])
		}
	}
}

// keptKeys returns the keys that the interpreter needs. The others of a dense table follow from its first.
func keptKeys(table *ir.SwitchTable) []int32 {
	if table.Dense() {
		return table.Keys[:1]
	}
	return table.Keys
}

// appendSwitch adds a table to words, which has room for it, and rewrites the instruction at index to use it.
func (c *Code) appendSwitch(words []int32, index int32, table *ir.SwitchTable) []int32 {
	in, dense := &c.Instructions()[index], int32(0)
	if table.Dense() {
		dense = 1
	}
	words = append(words, in.C, dense)
	first := len(words)
	words = append(words, keptKeys(table)...)
	for _, target := range table.Targets {
		words = append(words, (target-index)*ir.InstrSize)
	}
	words = append(words, (table.Default-index)*ir.InstrSize)
	in.B, in.C = int32(len(table.Targets)), int32(layout.Offset(mem.Of(&words[first])))
	in.Op = c.Unresolved(index).Op
	return words
}

// switchWord reads the table of a rewritten switch.
func (c *Code) switchWord(in *ir.Instr, n int32) int32 {
	return int32(*(BaseOf(mem.Of(c)) + mem.Addr(layout.Offset(in.C))).Plus(4 * n).U32())
}

// Len is the number of instructions.
func (c *Code) Len() int32 { return c.length }

// Start is the address of the first instruction.
func (c *Code) Start() mem.Addr { return mem.Of(c) + mem.Addr(mem.SizeOf[Code]()) }

// InstrAt is the address of the instruction at index.
func (c *Code) InstrAt(index int32) mem.Addr { return c.Start() + mem.Addr(index)*ir.InstrSize }

// IndexOf is the inverse of InstrAt.
func (c *Code) IndexOf(pc mem.Addr) int32 { return int32((pc - c.Start()) / ir.InstrSize) }

// Instructions returns the instructions as the interpreter runs them now.
func (c *Code) Instructions() []ir.Instr { return mem.Slice[ir.Instr](c.Start(), int(c.length)) }

func (c *Code) origins() []origin { return mem.Slice[origin](c.InstrAt(c.length), int(c.length)) }

// Handlers returns the exception handlers, innermost first.
func (c *Code) Handlers() []ir.Handler {
	return mem.Slice[ir.Handler](c.InstrAt(c.length).Plus(c.length*int32(mem.SizeOf[origin]())), int(c.handlers))
}

// BCI returns the bytecode index of an instruction, or ir.NoBCI.
func (c *Code) BCI(index int32) int32 { return int32(c.origins()[index].bci) + ir.NoBCI }

// Op returns the operation that an instruction was lowered to.
func (c *Code) Op(index int32) ir.Op { return c.origins()[index].op }

// Instr returns an instruction as it was lowered.
func (c *Code) Instr(index int32) ir.Instr {
	in, from := &c.Instructions()[index], c.origins()[index]
	aux, a, b, last := in.Aux, in.A, in.B, in.C
	switch op := from.op; {
	case op == ir.Enter, op == ir.Loop:
		aux, a, b = 0, 0, 0
	case op == ir.Switch:
		b, last = 0, c.switchWord(in, switchNumber)
	case op.HasSite() && op.UsesB():
		last = int32(from.flags)
	case op.HasSite():
		b, last = 0, 0
	}
	return ir.Instr{Op: from.op, Aux: aux, Pool: in.Pool, A: a, B: b, C: last}
}

// CallsNative reports whether the code is that of a native method that is not synchronized.
func (c *Code) CallsNative() bool {
	return c.Len() > ir.CallsNative && c.Op(ir.CallsNative) == ir.CallNative
}

// Unresolved returns an instruction as the interpreter first ran it. It must not be an Enter or a Loop.
func (c *Code) Unresolved(index int32) ir.Instr {
	if c.Op(index) != ir.Switch {
		return c.Instr(index)
	}
	in := c.Instructions()[index]
	if in.Op = ir.SwitchSparse; c.switchWord(&in, switchIsDense) != 0 {
		in.Op = ir.SwitchDense
	}
	return in
}

// Unpack returns the program that c was made from, without its Variables.
func (c *Code) Unpack() *ir.Program {
	p := &ir.Program{Frame: c.Frame, Code: make([]ir.Instr, c.length), BCI: make([]int32, c.length)}
	p.Handlers = append(p.Handlers, c.Handlers()...)
	for i := range c.length {
		if p.Code[i], p.BCI[i] = c.Instr(i), c.BCI(i); p.Code[i].Op == ir.Switch {
			p.Switches = append(p.Switches, c.unpackSwitch(i)) // they are numbered in the order of the code
		}
	}
	return p
}

func (c *Code) unpackSwitch(index int32) ir.SwitchTable {
	in := c.Unresolved(index)
	table, kept := ir.SwitchTable{Keys: make([]int32, in.B), Targets: make([]int32, in.B)}, in.B
	if in.Op == ir.SwitchDense {
		kept = 1
	}
	for n := range in.B {
		if n < kept {
			table.Keys[n] = c.switchWord(&in, n)
		} else {
			table.Keys[n] = table.Keys[n-1] + 1
		}
		table.Targets[n] = index + c.switchWord(&in, kept+n)/ir.InstrSize
	}
	table.Default = index + c.switchWord(&in, kept+in.B)/ir.InstrSize
	return table
}
