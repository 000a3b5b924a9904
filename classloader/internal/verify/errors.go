package verify

import (
	"fmt"
	"strings"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
)

// failure is what a failed check panics with, and eachMethod recovers. Nearly
// every line of the interpreter can fail, and none can carry on afterwards.
type failure struct{ err error }

// nowhere is the value of method.bci while no instruction is being looked at.
const nowhere = -1

// fail rejects the class with a VerifyError.
func (m *method) fail(format string, args ...any) {
	m.raise(classfile.VerifyError, fmt.Sprintf(format, args...), nil)
}

// malformed rejects the class with a ClassFormatError.
func (m *method) malformed(format string, args ...any) {
	m.raise(classfile.ClassFormatError, fmt.Sprintf(format, args...), nil)
}

// mismatch fails because a value has the wrong type.
func (m *method) mismatch(problem, expected string, found vtype) {
	m.fail("%s: expected %s, found %s", problem, expected, m.describe(found))
}

func (m *method) raise(errorClass, problem string, target *frame) {
	m.mayFailOver = true
	panic(failure{m.report(errorClass, problem, target)})
}

// report adds the place and the frames to a problem. The frame is shown as it was
// before the instruction took its operands. The target may be nil.
func (m *method) report(errorClass, problem string, target *frame) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n  Location: %s.%s%s", problem, m.file.Name(), m.name(), m.file.Utf8(m.info.Descriptor))
	if m.bci != nowhere {
		fmt.Fprintf(&b, " @%d: %s", m.bci, m.op())
		if hasConstant(m.op()) && bytecode.Length(m.code.Bytecode, m.bci) != 0 {
			fmt.Fprintf(&b, " #%d", m.constantIndex())
		}
	}
	if m.running {
		shown := m.frame
		shown.stack = shown.stack[:max(len(shown.stack), m.depthBefore)]
		fmt.Fprintf(&b, "\n  Current frame: %s", m.describeFrame(&shown))
	}
	if target != nil {
		fmt.Fprintf(&b, "\n  Target frame: %s", m.describeFrame(target))
	}
	return &classfile.Error{Class: errorClass, Message: b.String()}
}

func (c *class) describeFrame(f *frame) string {
	s := fmt.Sprintf("locals %s, stack %s", c.describeAll(f.locals), c.describeAll(f.stack))
	if f.thisUninitialized {
		s += ", flagThisUninit"
	}
	return s
}

func (c *class) describeAll(types []vtype) string {
	const most = 64
	var parts []string
	for _, t := range types[:min(len(types), most)] {
		parts = append(parts, c.describe(t))
	}
	if len(types) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(types)-most))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func (c *class) describe(t vtype) string {
	switch {
	case t.kind == uninitialized, t.kind == returnAddress:
		return fmt.Sprintf("%s(%d)", kindNames[t.kind], t.data)
	case t.kind != reference:
		return kindNames[t.kind]
	}
	return c.names[t.name()] + strings.Repeat("[]", int(t.dimensions))
}
