package ir

import (
	"fmt"
	"strings"

	"github.com/troupe-vm/troupe/internal/layout"
)

// Role is what an instruction does with one of its fields A, B and C.
type Role byte

// The roles.
const (
	Unused    Role = '-'
	Defines   Role = 'd'
	UsesValue Role = 'v'
	UsesRef   Role = 'r'
	Immediate Role = 'i'
	Jumps     Role = 't'
)

func (op Op) String() string { return forms[op].name }

// Branches reports whether C is a branch target.
func (op Op) Branches() bool { return Role(forms[op].roles[2]) == Jumps }

// FallsThrough reports whether the next instruction can follow.
func (op Op) FallsThrough() bool { return op < Goto || op > Throw }

// Calls reports whether op passes arguments that lie above slot B.
func (op Op) Calls() bool { return op >= InvokeStatic && op <= LinkToNative }

// HasSite reports whether op refers to something that must be resolved.
func (op Op) HasSite() bool {
	return op == LoadConstant || op == LoadMirror || op >= GetField && op <= InstanceOf || op == LoadAppendix || op >= InvokeStatic && op <= InvokeLinked
}

// Defines reports whether op writes slot A.
func (op Op) Defines() bool { return Role(forms[op].roles[0]) == Defines }

// UsesB reports whether an instruction's B means anything.
func (op Op) UsesB() bool { return Role(forms[op].roles[1]) != Unused }

// Operand is a field of an instruction.
type Operand struct {
	Role  Role
	Value int32
}

// Operands returns A, B and C. The arguments of calls and the lengths of a
// NewMultiArray are not among them.
func (in *Instr) Operands() [3]Operand {
	roles := forms[in.Op].roles
	a := Role(roles[0])
	if (in.Op == PutField || in.Op == PutStatic) && in.Kind() == layout.Ref {
		a = UsesRef
	}
	return [3]Operand{{a, in.A}, {Role(roles[1]), in.B}, {Role(roles[2]), in.C}}
}

// Format shows the instruction at index, with slots in brackets.
func (p *Program) Format(index int) string {
	in := &p.Code[index]
	text := in.Op.String()
	for _, operand := range in.Operands() {
		switch operand.Role {
		case Defines, UsesValue, UsesRef:
			text += fmt.Sprintf(" [%d]", operand.Value)
		case Immediate:
			text += fmt.Sprintf(" %d", operand.Value)
		case Jumps:
			text += fmt.Sprintf(" ->%d", in.Target(index))
		case Unused:
		}
	}
	if in.Pool != 0 {
		text += fmt.Sprintf(" #%d", in.Pool)
	}
	return text
}

func (p *Program) String() string {
	var text strings.Builder
	for i := range p.Code {
		fmt.Fprintf(&text, "%d: %s\n", i, p.Format(i))
	}
	return text.String()
}
