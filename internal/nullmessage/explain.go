// Package nullmessage writes the messages of JEP 358, which say what was null.
//
// A message has two halves: what the instruction could not do, and the
// expression that gave it null. Tests and log parsers match these texts, so
// they are HotSpot's to the letter.
package nullmessage

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
)

// maxSteps is how many fields and array elements of an access path are shown.
const maxSteps = 5

// method is the code in question, with where each operand in it came from.
type method struct {
	file   *classfile.File
	member *classfile.Member
	code   classfile.Code
	states []*state // by bytecode index; nil where the analysis has not been
}

// Explain describes a NullPointerException thrown by the bytecode at bci of a method.
// It returns "" if it has nothing to say, as when the program made the exception itself.
func Explain(file *classfile.File, member *classfile.Member, bci int) string {
	code, ok := file.Code(member)
	if !ok || bci >= len(code.Bytecode) {
		return ""
	}
	m := &method{file: file, member: member, code: code}
	action, depth := m.action(bci)
	if action == "" {
		return ""
	}
	m.analyze(bci)
	switch cause := m.expression(bci, depth, maxSteps); {
	case cause == "":
		return action
	case isCall(m.op(m.states[bci].stack.source(depth))):
		return action + ` because the return value of "` + cause + `" is null`
	default:
		return action + ` because "` + cause + `" is null`
	}
}

// elementTypes is in the order of the array loads, and of the stores.
var elementTypes = [...]string{"int", "long", "float", "double", "object", "byte/boolean", "char", "short"}

// action says what the instruction at bci failed to do, and how many slots lie above the null.
func (m *method) action(bci int) (text string, depth int) {
	pops, _ := m.effect(bci)
	switch op := m.op(bci); {
	case op >= bytecode.Iaload && op <= bytecode.Saload:
		text = "load from " + elementTypes[op-bytecode.Iaload] + " array"
	case op >= bytecode.Iastore && op <= bytecode.Sastore:
		text = "store to " + elementTypes[op-bytecode.Iastore] + " array"
	case op == bytecode.Arraylength:
		text = "read the array length"
	case op == bytecode.Athrow:
		text = "throw exception"
	case op == bytecode.Monitorenter:
		text = "enter synchronized block"
	case op == bytecode.Monitorexit:
		text = "exit synchronized block"
	case op == bytecode.Getfield:
		text = `read field "` + m.reference(bci).name + `"`
	case op == bytecode.Putfield:
		text = `assign field "` + m.reference(bci).name + `"`
	case isCall(op) && op != bytecode.Invokestatic && m.reference(bci).name != "<init>":
		text = `invoke "` + m.reference(bci).call() + `"`
	default:
		return "", 0
	}
	return "Cannot " + text, pops - 1
}

// expression writes the operand at depth before bci as Java source, or "" if it cannot.
func (m *method) expression(bci, depth, steps int) string {
	before := m.states[bci]
	if steps == 0 || before == nil {
		return ""
	}
	source := before.stack.source(depth)
	if source == unknown {
		return ""
	}
	if slot, ok := m.loadedSlot(source); ok {
		return m.variable(source, slot, !before.hasWritten(slot))
	}
	switch op := m.op(source); {
	case op == bytecode.AconstNull:
		return "null"
	case op >= bytecode.IconstM1 && op <= bytecode.Iconst5:
		return strconv.Itoa(int(op) - int(bytecode.Iconst0))
	case op == bytecode.Bipush:
		return strconv.Itoa(int(int8(m.code.Bytecode[source+1])))
	case op == bytecode.Sipush:
		return strconv.Itoa(int(int16(m.u2(source + 1))))
	case op == bytecode.Iaload || op == bytecode.Aaload:
		return cmp.Or(m.expression(source, 1, steps-1), "<array>") + "[" + cmp.Or(m.expression(source, 0, steps), "...") + "]"
	case op == bytecode.Getstatic:
		return m.reference(source).qualified()
	case op == bytecode.Getfield:
		return strings.TrimPrefix(m.expression(source, 0, steps-1)+"."+m.reference(source).name, ".")
	case isCall(op):
		return m.reference(source).call()
	}
	return ""
}

// variable names a local variable. With no debug information, only one that still
// holds its argument counts as a parameter.
func (m *method) variable(bci, slot int, holdsArgument bool) string {
	for _, v := range m.file.LocalVariables(&m.code) {
		if int(v.Slot) == slot && bci >= int(v.Start) && bci <= int(v.Start)+int(v.Length) {
			return v.Name
		}
	}
	if holdsArgument {
		next := 0
		if m.member.Flags&classfile.AccStatic == 0 {
			if next++; slot == 0 {
				return "this"
			}
		}
		for i, parameter := range slices.Collect(classfile.Parameters(m.file.Utf8(m.member.Descriptor))) {
			if next += slotsOf(parameter); slot < next {
				return fmt.Sprintf("<parameter%d>", i+1)
			}
		}
	}
	return fmt.Sprintf("<local%d>", slot)
}

// reference is a field or method as an instruction names it.
type reference struct{ class, name, descriptor string }

func (m *method) reference(bci int) reference {
	class, name, descriptor := m.file.MemberRef(m.u2(bci + 1))
	return reference{m.file.ClassName(class), name, descriptor}
}

func (r reference) qualified() string {
	class := model.Dotted(r.class)
	if class == "java.lang.Object" || class == "java.lang.String" {
		class = abbreviate(class)
	}
	return class + "." + r.name
}

func (r reference) call() string {
	var parameters []string
	for parameter := range classfile.Parameters(r.descriptor) {
		parameters = append(parameters, abbreviate(model.ExternalType(parameter)))
	}
	return r.qualified() + "(" + strings.Join(parameters, ", ") + ")"
}

// abbreviate goes by prefix, so it also shortens StringBuilder and Object[].
func abbreviate(name string) string {
	if strings.HasPrefix(name, "java.lang.Object") || strings.HasPrefix(name, "java.lang.String") {
		return strings.TrimPrefix(name, "java.lang.")
	}
	return name
}

// isCall leaves out invokedynamic, which names no method.
func isCall(op bytecode.Op) bool {
	return op >= bytecode.Invokevirtual && op <= bytecode.Invokeinterface
}

func (m *method) op(bci int) bytecode.Op { return bytecode.Op(m.code.Bytecode[bci]) }

func (m *method) u2(at int) uint16 { return binary.BigEndian.Uint16(m.code.Bytecode[at:]) }
