package verify

import (
	"fmt"
	"strings"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
)

// report lays a problem out as HotSpot does, since people search for its words and tools match them.
// What follows the first colon of the problem is the reason. The target may be nil.
func (m *method) report(errorClass, problem string, target *frame) error {
	var b strings.Builder
	descriptor := m.file.Utf8(m.info.Descriptor)
	if m.inferring && m.file.Major < classfile.Java6 { // for Java 6, which may have either verifier, HotSpot keeps the newer one's words
		fmt.Fprintf(&b, "(class: %s, method: %s signature: %s) ", m.file.Name(), m.name(), descriptor)
	}
	headline, reason, explained := strings.Cut(problem, ": ")
	if !explained || strings.HasPrefix(problem, "StackMapTable") {
		headline, reason = problem, "Error exists in the bytecode"
	}
	fmt.Fprintf(&b, "%s\nException Details:\n  Location:\n    %s.%s%s", headline, m.file.Name(), m.name(), descriptor)
	if m.bci != nowhere {
		name := "<illegal>"
		if m.op() <= bytecode.JsrW {
			name = m.op().String()
		}
		fmt.Fprintf(&b, " @%d: %s", m.bci, name)
	}
	fmt.Fprintf(&b, "\n  Reason:\n    %s\n", reason)
	if m.running {
		shown := m.frame // as it was before the instruction took its operands
		shown.stack = shown.stack[:max(len(shown.stack), m.depthBefore)]
		b.WriteString("  Current Frame:\n")
		if m.bci != nowhere {
			fmt.Fprintf(&b, "    bci: @%d\n", m.bci)
		}
		m.writeFrame(&b, &shown)
	}
	if target != nil {
		b.WriteString("  Stackmap Frame:\n")
		m.writeFrame(&b, target)
	}
	writeCode(&b, &m.code)
	writeStackMaps(&b, m.file.CodeAttribute(&m.code, "StackMapTable"))
	return &classfile.Error{Class: errorClass, Message: b.String()}
}

func (c *class) writeFrame(b *strings.Builder, f *frame) {
	flags := "{ }"
	if f.thisUninitialized {
		flags = "{ flagThisUninit }"
	}
	fmt.Fprintf(b, "    flags: %s\n    locals: %s\n    stack: %s\n", flags, c.listTypes(f.locals), c.listTypes(f.stack))
}

func (c *class) listTypes(types []vtype) string {
	const most = 64
	var parts []string
	for _, t := range types[:min(len(types), most)] {
		parts = append(parts, " "+c.frameEntry(t))
	}
	if len(types) > most {
		parts = append(parts, fmt.Sprintf(" and %d more", len(types)-most))
	}
	return "{" + strings.Join(parts, ",") + " }"
}

func (c *class) frameEntry(t vtype) string {
	switch brackets := strings.Repeat("[", int(t.dimensions)); {
	case t.kind == integer:
		return "integer"
	case t.kind == uninitialized:
		return fmt.Sprint("uninitialized ", t.data)
	case t.kind != reference:
		return c.describe(t)
	case t.holdsPrimitives():
		return "'" + brackets + string(primitiveElements[t.name()]) + "'"
	case t.dimensions > 0:
		return "'" + brackets + "L" + c.names[t.name()] + ";'"
	}
	return "'" + c.names[t.name()] + "'"
}

func writeCode(b *strings.Builder, code *classfile.Code) {
	const bytesPerLine = 16
	b.WriteString("  Bytecode:")
	for i, value := range code.Bytecode {
		if i%bytesPerLine == 0 {
			fmt.Fprintf(b, "\n    %07x:", i)
		}
		if i%2 == 0 {
			b.WriteByte(' ')
		}
		fmt.Fprintf(b, "%02x", value)
	}
	b.WriteByte('\n')
	if len(code.Handlers) > 0 {
		b.WriteString("  Exception Handler Table:\n")
	}
	for _, h := range code.Handlers {
		fmt.Fprintf(b, "    bci [%d, %d] => handler: %d\n", h.Start, h.End, h.Target)
	}
}

// stackMapPrinter reads a StackMapTable that may be malformed in any way, and reads zeros past its end.
type stackMapPrinter struct {
	data      []byte
	truncated bool
}

// writeStackMaps lists a table's frames as they are written, as far as they can be decoded.
func writeStackMaps(b *strings.Builder, table []byte) {
	const mostBytes = 64 << 10
	if len(table) == 0 {
		return
	}
	b.WriteString("  Stackmap Table:\n")
	p, bci := stackMapPrinter{data: table[:min(len(table), mostBytes)]}, -1
	for range p.next(2) {
		form := p.next(1)
		if form >= reservedFrame && form < oneStackItemExtended {
			return
		}
		if form < reservedFrame {
			bci += 1 + form%oneStackItem
		} else {
			bci += 1 + p.next(2)
		}
		name, contents := p.frame(form)
		if p.truncated {
			return
		}
		fmt.Fprintf(b, "    %s(@%d%s)\n", name, bci, contents)
	}
}

func (p *stackMapPrinter) next(size int) (n int) {
	if p.truncated = p.truncated || len(p.data) < size; p.truncated {
		return 0
	}
	for _, b := range p.data[:size] {
		n = n<<8 | int(b)
	}
	p.data = p.data[size:]
	return n
}

func (p *stackMapPrinter) frame(form int) (name, contents string) {
	switch {
	case form < oneStackItem:
		return "same_frame", ""
	case form < reservedFrame:
		return "same_locals_1_stack_item_frame", "," + p.types(1)
	case form == oneStackItemExtended:
		return "same_locals_1_stack_item_extended", "," + p.types(1)
	case form < sameExtended:
		return "chop_frame", fmt.Sprint(",", sameExtended-form)
	case form == sameExtended:
		return "same_frame_extended", ""
	case form < fullFrame:
		return "append_frame", "," + p.types(form-sameExtended)
	}
	locals := p.types(p.next(2))
	return "full_frame", ",{" + locals + "},{" + p.types(p.next(2)) + "}"
}

var tagNames = [...]string{"Top", "Integer", "Float", "Double", "Long", "Null", "UninitializedThis", "Object", "Uninitialized"}

func (p *stackMapPrinter) types(count int) string {
	var names []string
	for ; count > 0 && !p.truncated; count-- {
		switch tag := p.next(1); {
		case tag < len(simpleTypes):
			names = append(names, tagNames[tag])
		case tag < len(tagNames):
			names = append(names, fmt.Sprintf("%s[#%d]", tagNames[tag], p.next(2)))
		default:
			names = append(names, fmt.Sprint("BAD:", tag))
		}
	}
	return strings.Join(names, ",")
}
