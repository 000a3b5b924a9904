package bytecode

import (
	"encoding/binary"
	"fmt"
)

// String returns the mnemonic, as javap prints it.
func (op Op) String() string {
	if name := shapes[op].name; name != "" {
		return name
	}
	return fmt.Sprintf("opcode 0x%02x", uint8(op))
}

// IsBranch reports whether op has a single branch offset, which Target reads.
func (op Op) IsBranch() bool {
	return op >= Ifeq && op <= Jsr || op >= Ifnull && op <= JsrW
}

// IsSwitch reports whether op is tableswitch or lookupswitch.
func (op Op) IsSwitch() bool { return op == Tableswitch || op == Lookupswitch }

// FallsThrough reports whether the next instruction can run straight after op.
func (op Op) FallsThrough() bool {
	return (op < Goto || op > Return) && op != Athrow && op != GotoW && op != JsrW
}

// Length returns the size of the instruction at bci, or 0 if it is undefined,
// malformed or runs past the end of code.
func Length(code []byte, bci int) int {
	n := int(shapes[code[bci]].length)
	if n == 0 {
		n = variableLength(code, bci)
	}
	if n > len(code)-bci {
		return 0
	}
	return n
}

func variableLength(code []byte, bci int) int {
	at := SwitchOperands(bci)
	switch op := Op(code[bci]); {
	case op == Wide && bci+1 < len(code):
		switch op := Op(code[bci+1]); {
		case op == Iinc:
			return 6
		case op >= Iload && op <= Aload, op >= Istore && op <= Astore, op == Ret:
			return 4
		}
	case op == Tableswitch && at+12 <= len(code):
		if cases := s4(code, at+8) - s4(code, at+4) + 1; cases > 0 {
			return at - bci + 12 + 4*cases
		}
	case op == Lookupswitch && at+8 <= len(code):
		if cases := s4(code, at+4); cases >= 0 {
			return at - bci + 8 + 8*cases
		}
	}
	return 0
}

// Target returns where the branch at bci goes.
func Target(code []byte, bci int) int {
	if op := Op(code[bci]); op == GotoW || op == JsrW {
		return bci + s4(code, bci+1)
	}
	return bci + int(int16(binary.BigEndian.Uint16(code[bci+1:])))
}

// Switch is a decoded tableswitch or lookupswitch. Its targets are bytecode
// indexes, not relative offsets.
type Switch struct {
	Default int
	Keys    []int32
	Targets []int
}

// SwitchOperands returns the index of the first byte after the padding of the
// switch at bci.
func SwitchOperands(bci int) int { return (bci + 4) &^ 3 }

// ReadSwitch decodes the switch at bci, whose Length must not be 0.
func ReadSwitch(code []byte, bci int) Switch {
	at := SwitchOperands(bci)
	table := Op(code[bci]) == Tableswitch
	cases, low := s4(code, at+4), 0
	if table {
		low = s4(code, at+4)
		cases = s4(code, at+8) - low + 1
	}
	s := Switch{Default: bci + s4(code, at), Keys: make([]int32, cases), Targets: make([]int, cases)}
	for i := range cases {
		if table {
			s.Keys[i], s.Targets[i] = int32(low+i), bci+s4(code, at+12+4*i)
		} else {
			s.Keys[i], s.Targets[i] = int32(s4(code, at+8+8*i)), bci+s4(code, at+12+8*i)
		}
	}
	return s
}

func s4(code []byte, at int) int { return int(int32(binary.BigEndian.Uint32(code[at:]))) }
