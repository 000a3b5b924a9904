package ir

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classtest"
	"github.com/troupe-vm/troupe/internal/layout"
)

// lowered is a static method of the test, with four locals beyond its arguments.
type lowered struct {
	*Program
	descriptors Descriptors
}

func lower(t *testing.T, s Signature, source string) lowered {
	t.Helper()
	const maxStack, extraLocals = 300, 4
	s.Static = true
	c := classtest.New("Test", 49)
	c.AddMethod(classfile.AccStatic, "m", s.Descriptor, c.Code(maxStack, uint16(s.ArgSlots())+extraLocals, source))
	file, err := classfile.Parse(c.Bytes(), classfile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	code, _ := file.Code(&file.Methods[0])
	return lowered{Lower(Source{Signature: s, File: file, Method: code}), DescriptorsOf(file, s.Descriptor)}
}

// name shows a slot as a local, v0, or a place on the stack, s0.
func (l lowered) name(slot int32) string {
	for n := range l.MaxLocals {
		if l.Local(n) == slot {
			return fmt.Sprint("v", n)
		}
	}
	if slot > l.Stack {
		return "lock"
	}
	return fmt.Sprint("s", (l.Stack-slot)/layout.SlotSize)
}

// text shows every instruction but the Enter. A call shows how many slots it passes.
func (l lowered) text() string {
	var lines []string
	for i := 1; i < len(l.Code); i++ {
		in := &l.Code[i]
		line := in.Op.String()
		for _, operand := range in.Operands() {
			switch {
			case operand.Role == Unused:
			case operand.Role == Jumps:
				line += fmt.Sprint(" ->", in.Target(i))
			case operand.Role != Immediate:
				line += " " + l.name(operand.Value)
			case in.Op.Calls():
				line += fmt.Sprintf(" (%d)", in.Aux)
			case in.Op != Const:
				line += fmt.Sprint(" ", operand.Value)
			}
		}
		if in.Op == Const {
			line += fmt.Sprint(" ", in.Bits())
		}
		lines = append(lines, line)
	}
	for _, h := range l.Handlers {
		lines = append(lines, fmt.Sprint("catch ->", h.Target))
	}
	return strings.Join(lines, "; ")
}

func TestLower(t *testing.T) {
	for _, test := range []struct{ name, descriptor, source, want string }{
		{
			"loads and a store fold into one instruction", "(II)V", "iload_0, iload_1, iadd, istore_2, return",
			"IAdd v2 v0 v1; ReturnVoid",
		}, {
			"a constant becomes an immediate", "(I)I", "iload_0, iconst_3, isub, bipush 33, ishl, ireturn",
			"IAddImm s0 v0 -3; IShlImm s0 s0 1; Return s0",
		}, {
			"a divisor that can fail does not", "(I)I", "iload_0, iconst_0, idiv, ireturn",
			"Const s1 0; IDiv s0 v0 s1; Return s0",
		}, {
			"a load keeps its value across a store", "(II)V", "iload_0, iload_1, istore_0, istore_1, return",
			"Move s0 v0; Move v0 v1; Move v1 s0; ReturnVoid",
		}, {
			"and across an increment", "(I)I", "iload_0, iinc 0 1, ireturn",
			"Move s0 v0; IAddImm v0 v0 1; Return s0",
		}, {
			"a result that is used twice stays on the stack", "(I)I", "iload_0, ineg, dup, istore_1, ireturn",
			"INeg s0 v0; Move v1 s0; Return s0",
		}, {
			"a result does not overwrite a pending load", "(I)I", "iload_0, iload_0, ineg, istore_0, ireturn",
			"INeg s1 v0; Move s0 v0; Move v0 s1; Return s0",
		}, {
			"swap", "(II)I", "iload_0, iload_1, swap, isub, ireturn",
			"Move s0 v0; Move s1 v1; Move s2 s1; Move s1 s0; Move s0 s2; ISub s0 s0 s1; Return s0",
		}, {
			"dup_x2 under a long", "(JI)I", "lload_0, iload_2, dup_x2, pop, pop2, ireturn",
			"Move s0 v0; Move s2 v2; Move s3 s2; Move s1 s0; Move s0 s3; Return s0",
		}, {
			"dup2_x2 of longs", "(JJ)J", "lload_0, lload_2, dup2_x2, lsub, lsub, lreturn",
			"Move s0 v0; Move s2 v2; Move s4 s2; Move s2 s0; Move s0 s4; LSub s2 s2 s4; LSub s0 s0 s2; Return s0",
		}, {
			"a return narrows", "(I)Z", "iload_0, ireturn",
			"IAndImm s0 v0 1; Return s0",
		}, {
			"a loop polls", "(I)V", "top:, iinc 0 255, iload_0, ifne top, return",
			"Loop; IAddImm v0 v0 -1; IfNeImm v0 0 ->1; ReturnVoid",
		}, {
			"a store after a join is not given to one branch", "(I)V", "iconst_1, iload_0, ifeq join, ineg, join:, istore_1, return",
			"Const s0 1; IfEqImm v0 0 ->4; INeg s0 s0; Move v1 s0; ReturnVoid",
		}, {
			"dead code and its handler are left out", "()V", "return, from:, aconst_null, athrow, to:, athrow, catch from to to",
			"ReturnVoid",
		}, {
			"a block waits for the backward jump that reaches it", "()I", "goto ahead, back:, ineg, ireturn, ahead:, iconst_2, goto back",
			"Goto ->2; Const s0 2; Goto ->4; Loop; INeg s0 s0; Return s0",
		}, {
			"a handler before its range", "()V", "goto from, handler:, athrow, from:, invokestatic Test f ()V, to:, return, catch from to handler",
			"Goto ->2; InvokeStatic s0 (0); ReturnVoid; Throw s0; catch ->4",
		}, {
			"a method handle call has an appendix", "(Ljava/lang/invoke/MethodHandle;)V", "aload_0, invokevirtual java/lang/invoke/MethodHandle invoke ()V, return",
			"Move s0 v0; LoadAppendix s1; InvokeLinked s0 (2); ReturnVoid",
		},
	} {
		if got := lower(t, Signature{Descriptor: test.descriptor}, test.source).text(); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
		}
	}
}

func TestSynchronizedMethodUnlocksOnEveryPath(t *testing.T) {
	const want = "LoadMirror lock; MonitorEnter lock; MonitorExit lock; Return v0; MonitorExit lock; Throw s0; catch ->5"
	if got := lower(t, Signature{Descriptor: "(I)I", Synchronized: true}, "iload_0, ireturn").text(); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestOnlyUnpairedLocksAreListed(t *testing.T) {
	for source, want := range map[string]bool{
		"aload_0, monitorenter, aload_0, monitorexit, return":                            false,
		"aload_0, monitorenter, return":                                                  true,
		"aload_0, monitorexit, return":                                                   true,
		"aload_0, monitorenter, aload_0, arraylength, pop, aload_0, monitorexit, return": true,
	} {
		for _, synchronized := range []bool{false, true} {
			if got := lower(t, Signature{Descriptor: "([I)V", Synchronized: synchronized}, source).ListsLocks(); got != want {
				t.Errorf("%s, synchronized %v: ListsLocks is %v", source, synchronized, got)
			}
		}
	}
}
