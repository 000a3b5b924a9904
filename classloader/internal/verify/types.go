package verify

import "strings"

type kind uint8

const (
	top kind = iota // an unusable value
	integer
	float
	long
	longHigh // the second slot of a long
	double
	doubleHigh
	null
	reference
	uninitializedThis
	uninitialized
	returnAddress
)

var kindNames = [...]string{
	top: "top", integer: "int", float: "float", long: "long", longHigh: "long_2nd",
	double: "double", doubleHigh: "double_2nd", null: "null", reference: "reference",
	uninitializedThis: "uninitializedThis", uninitialized: "uninitialized", returnAddress: "returnAddress",
}

// vtype is the type of one slot of a frame. The zero value is top.
type vtype struct {
	kind       kind
	dimensions uint16 // of a reference to an array
	// data is the nameID of a reference's class or element type, the bci of an
	// uninitialized object's new, or the bci of a return address's subroutine.
	data uint32
}

// nameID stands for the name of a class, or for a primitive element type.
type nameID uint32

// primitiveElements lists descriptors in the order of their nameIDs, which is also
// the order of newarray's operand.
const primitiveElements = "ZCFDBSIJ"

const (
	idBoolean nameID = iota
	idChar
	idFloat
	idDouble
	idByte
	idShort
	idInt
	idLong
	idObject
	idCloneable
	idSerializable
	idThrowable
)

var wellKnownNames = [...]string{
	"boolean", "char", "float", "double", "byte", "short", "int", "long",
	"java/lang/Object", "java/lang/Cloneable", "java/io/Serializable", "java/lang/Throwable",
}

var (
	topType       = vtype{}
	intType       = vtype{kind: integer}
	floatType     = vtype{kind: float}
	longType      = vtype{kind: long}
	doubleType    = vtype{kind: double}
	nullType      = vtype{kind: null}
	thisType      = vtype{kind: uninitializedThis}
	objectType    = referenceTo(idObject, 0)
	throwableType = referenceTo(idThrowable, 0)
)

func referenceTo(element nameID, dimensions uint16) vtype {
	return vtype{reference, dimensions, uint32(element)}
}

func (t vtype) name() nameID { return nameID(t.data) }

// isWide reports whether t takes two slots, the second of which holds t.high().
func (t vtype) isWide() bool { return t.kind == long || t.kind == double }
func (t vtype) isHigh() bool { return t.kind == longHigh || t.kind == doubleHigh }
func (t vtype) high() vtype  { return vtype{kind: t.kind + 1} }

func (t vtype) isObject() bool        { return t.kind == null || t.kind == reference }
func (t vtype) isUninitialized() bool { return t.kind == uninitializedThis || t.kind == uninitialized }

// holdsPrimitives reports whether the elements of reference t are primitive.
func (t vtype) holdsPrimitives() bool { return t.name() < idObject }

// asObjects returns the nearest supertype of reference t whose elements are objects.
func (t vtype) asObjects() vtype {
	if t.holdsPrimitives() {
		return referenceTo(idObject, t.dimensions-1)
	}
	return t
}

// appendSlots appends the one or two slots of t.
func appendSlots(slots []vtype, t vtype) []vtype {
	if t.isWide() {
		return append(slots, t, t.high())
	}
	return append(slots, t)
}

// classType returns the type of a class, not an array.
func (c *class) classType(name string) vtype {
	id, ok := c.ids[name]
	if !ok {
		id = nameID(len(c.names))
		c.names, c.ids[name] = append(c.names, name), id
	}
	return referenceTo(id, 0)
}

// known returns reference type t, or null if references are not being told apart.
func (c *class) known(t vtype) vtype {
	if c.env == nil {
		return nullType
	}
	return t
}

// descriptorType returns the type that a field descriptor has in a frame, or top
// for void.
func (c *class) descriptorType(descriptor string) vtype {
	switch descriptor[0] {
	case 'V':
		return topType
	case 'F':
		return floatType
	case 'J':
		return longType
	case 'D':
		return doubleType
	case 'L', '[':
		n := dimensions(descriptor)
		element := nameID(strings.IndexByte(primitiveElements, descriptor[n]))
		if descriptor[n] == 'L' {
			element = c.classType(descriptor[n+1 : len(descriptor)-1]).name()
		}
		return c.known(referenceTo(element, uint16(n)))
	}
	return intType
}

func dimensions(name string) int {
	n := 0
	for name[n] == '[' {
		n++
	}
	return n
}

// constantType returns the type that Class constant i names.
func (m *method) constantType(i uint16) vtype {
	name := m.file.ClassName(i)
	m.spend(len(name))
	switch {
	case i == m.file.This:
		return m.current
	case name[0] == '[':
		return m.descriptorType(name)
	}
	return m.known(m.classType(name))
}
