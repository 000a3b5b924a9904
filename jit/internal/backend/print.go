package backend

import (
	"fmt"
	"strings"
)

const opNames = `move materialize keepalive add sub mul div rem and or xor min max mulhigh umulhigh shl shr ushr rol neg abs sqrt fma round
	convert narrow bits compare select bitcount leadingzeros trailingzeros reversebytes broadcast lanetest blend maskbits shiftdown
	firstlane permute compress gather lanenumber load store loadmasked storemasked cas fetchadd swap markcard fence spinhint issubtype hassecondary findinterface selectmethod
	mismatch copy guard poll allocate serve lock unlock storeargument call callregisters downcall jump branch switch return throw exit`

func (o Op) String() string { return strings.Fields(opNames)[o] }

func (o Order) String() string {
	return [...]string{"plain", "acquire", "release", "publish", "sequential"}[o]
}

func (p Location) String() string {
	switch {
	case p == Nowhere:
		return "nowhere"
	case p.InFrame():
		return fmt.Sprint("slot", int(p-FirstSlot))
	case p >= FirstVector:
		return fmt.Sprint("x", int(p-FirstVector))
	}
	return fmt.Sprint("r", int(p))
}

func (v *VReg) String() string {
	switch v.Form {
	case Constant:
		return fmt.Sprint(v.Bits)
	case Class, Method, Object:
		return fmt.Sprintf("%s(%#x)", [...]string{Class: "class", Method: "method", Object: "object"}[v.Form], v.Bits)
	case Derived:
		return "&" + v.Base.String()
	}
	return fmt.Sprint("v", v.id)
}

func (o Operand) String() string {
	if o.At == Nowhere {
		return o.VReg.String()
	}
	return o.VReg.String() + ":" + o.At.String()
}

func (in *Instr) String() string {
	text := in.Op.String()
	if in.Result.VReg != nil {
		text = in.Result.String() + " = " + text
	}
	if in.Kind != 0 {
		text += "." + string(rune(in.Kind))
	}
	if in.Width != 0 {
		text += fmt.Sprint("/", in.Width)
	}
	for _, arg := range in.Args {
		if arg.VReg != nil {
			text += " " + arg.String()
		}
	}
	switch in.Op {
	case Guard, Branch, Select, LaneTest:
		text += " " + in.Test.Relation.String()
	case Load, Store, MarkCard:
		text += fmt.Sprintf(" %+d", in.Address.Offset)
	}
	if in.Order != Plain {
		text += " " + in.Order.String()
	}
	return text
}

// String lists the instructions. Once they are allocated, each operand has its location after a colon.
func (f *Func) String() string {
	var text strings.Builder
	for _, b := range f.Blocks {
		fmt.Fprintf(&text, "b%d", b.id)
		for _, next := range b.Succs {
			fmt.Fprintf(&text, " ->b%d", next.id)
		}
		text.WriteString("\n")
		for _, phi := range b.Phis {
			fmt.Fprintf(&text, "\t%s = phi %v\n", Operand{VReg: phi.VReg, At: b.entry.best(phi.VReg)}, phi.Args)
		}
		for _, in := range b.Instrs {
			fmt.Fprintf(&text, "\t%s\n", in)
		}
	}
	return text.String()
}
