package bytecode

import (
	"reflect"
	"testing"
)

var (
	table  = []byte{0, 0xaa, 0, 0, 0, 0, 0, 9, 255, 255, 255, 255, 0, 0, 0, 0, 255, 255, 255, 255, 0, 0, 0, 30}
	lookup = []byte{0, 0xab, 0, 0, 0, 0, 0, 9, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 20}
)

func TestLength(t *testing.T) {
	for _, code := range [][]byte{
		{0, byte(Iadd)}, {0, byte(Sipush), 0, 0}, {0, byte(Invokeinterface), 0, 0, 0, 0},
		{0, byte(Wide), byte(Ret), 0, 0}, {0, byte(Wide), byte(Iinc), 0, 0, 0, 0}, table, lookup,
	} {
		if got := Length(code, 1); got != len(code)-1 {
			t.Errorf("%s takes %d bytes, want %d", Op(code[1]), got, len(code)-1)
		}
		for n := 2; n < len(code); n++ {
			if Length(code[:n], 1) != 0 {
				t.Errorf("%s fits in %d bytes", Op(code[1]), n-1)
			}
		}
	}
	if Length([]byte{0xca}, 0) != 0 || Length([]byte{byte(Wide), byte(Nop), 0, 0}, 0) != 0 {
		t.Error("an undefined instruction has a length")
	}
}

func TestTargets(t *testing.T) {
	got := []Switch{ReadSwitch(table, 1), ReadSwitch(lookup, 1)}
	if want := []Switch{{10, []int32{-1, 0}, []int{0, 31}}, {10, []int32{256}, []int{21}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if Target([]byte{0, byte(Goto), 255, 255}, 1) != 0 || Target([]byte{byte(GotoW), 0, 1, 0, 0}, 0) != 1<<16 {
		t.Error("wrong branch target")
	}
}

func TestString(t *testing.T) {
	for op, want := range map[Op]string{IfIcmpeq: "if_icmpeq", Ldc2W: "ldc2_w", 0xfe: "opcode 0xfe"} {
		if op.String() != want {
			t.Errorf("got %s, want %s", op, want)
		}
	}
}
