package verify

import (
	"fmt"
	"strings"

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

// worded returns the problem in the words of whichever of HotSpot's verifiers would find it.
func (m *method) worded(checked, inferred string) string {
	if m.inferring {
		return inferred
	}
	return checked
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
