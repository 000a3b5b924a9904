// Package frontend is a compiler's only view of the VM.
//
// Questions and answers are plain data, and so is the Code that comes back. It
// refers to the VM's metadata through relocations and lists its assumptions,
// so it can be made in another process, or kept for another run.
package frontend

import (
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
)

// VM answers a compiler's questions. No answer loads a class or runs Java code.
type VM interface {
	// Site says what the instruction at index of a body refers to. It reports
	// false if that is not resolved yet, or if resolving it throws.
	Site(body uint32, index int32) (Site, bool)
	// Body returns a method's current body. It reports false if the method has
	// never run, or must not be inlined.
	Body(method layout.Offset) (Body, bool)
	// BootField returns the offset of an instance field, if the boot loader has its class.
	BootField(class, name, descriptor string) (int32, bool)
}

// Request asks for one body to be compiled.
type Request struct {
	Body   Body
	Target Target
	// ReportMask is the low bits of a count that are zero when baseline code reports it.
	ReportMask uint32
}

// Target describes the machine and the JDK that the code is for.
type Target struct {
	Popcnt, Rounding, FMA, AVX2, AES, SHA bool // what the processor can do; AVX2 includes BMI1 and BMI2
	// AVX512 includes every extension that Ice Lake and Zen 4 share, VAES among them. Older processors slow down when they use it.
	AVX512 bool
	// NullTraps says that an access through null is a call of the Runtime stub.
	NullTraps bool

	// Offsets of fields of the JDK's classes.
	HandleForm, FormEntry, Referent, ClassModifiers int32

	Finalize     Method // Object's
	BooleanArray layout.Offset
}

// VectorBytes is the width of the widest vectors, or 0 if there are none.
func (t *Target) VectorBytes() uint8 {
	switch {
	case t.AVX512:
		return 64
	case t.AVX2:
		return 32
	}
	return 0
}

// Body is the code of a method.
type Body struct {
	ID      uint32
	Method  Method
	Program *ir.Program
	Profile layout.Offset // of its layout.Counters; 0 if it has none
}

// Site is a resolved instruction. Its operation says which part is set.
type Site struct {
	Class  Class // for a NewArray, the array's
	Field  Field
	Method Method
	Root   layout.Offset // where a constant object or an appendix is kept; 0 for null
	Bits   uint64        // a primitive constant
}

// Class describes a class. Most fields are those of its layout.Class.
type Class struct {
	Offset       layout.Offset
	Size         int32
	DisplayAt    int32
	Shape        layout.Shape
	ElementShift uint8
	SecondaryBit uint8 // of a class that is no array and has no DisplayAt
	Interface    bool
	Initialized  bool
}

// Field describes a field.
type Field struct {
	Holder          Class
	Descriptor      string
	Offset          int32
	Volatile, Final bool
	// Constant marks a static final primitive of an initialized class. It holds Bits.
	Constant bool
	Bits     uint64
}

// Method describes a method.
type Method struct {
	Offset                      layout.Offset
	Holder                      Class
	ClassName, Name, Descriptor string
	Dispatch                    layout.Dispatch
	TableAt                     int32
	Static, Native, Abstract    bool
	NotOverridden               bool // no class overrides it so far
	Boot                        bool // it is as the boot loader defined it, so its name says what it does
}

// Intrinsic returns what a compiler may put in place of a call of m.
func (m *Method) Intrinsic() intrinsic.Intrinsic {
	if !m.Boot {
		return intrinsic.Intrinsic{}
	}
	return intrinsic.Find(m.ClassName, m.Name, m.Descriptor)
}
