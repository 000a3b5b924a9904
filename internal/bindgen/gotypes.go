package bindgen

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
)

type primitive struct {
	keyword, box string
	goType       string
	// pack is the function of package bind that makes an argument of it.
	pack string
}

var primitives = map[byte]primitive{
	'Z':      {"boolean", "java.lang.Boolean", "bool", "Boolean"},
	'B':      {"byte", "java.lang.Byte", "int8", "Byte"},
	'C':      {"char", "java.lang.Character", "uint16", "Char"},
	'S':      {"short", "java.lang.Short", "int16", "Short"},
	'I':      {"int", "java.lang.Integer", "int32", "Int"},
	'J':      {"long", "java.lang.Long", "int64", "Long"},
	'F':      {"float", "java.lang.Float", "float32", "Float"},
	'D':      {"double", "java.lang.Double", "float64", "Double"},
	voidKind: {keyword: "void", goType: "troupe.Void"},
}

// unboxed returns the Go type of the primitive that a class is the box of, or "".
func unboxed(class string) string {
	for _, p := range primitives {
		if p.box == class {
			return p.goType
		}
	}
	return ""
}

// valueSupertypes may hold a string or a number, which reach Go as such.
var valueSupertypes = []string{objectClass, "java.lang.CharSequence", "java.lang.Comparable", "java.lang.Number", "java.io.Serializable"}

// convertibleTypes are those that a Go value can become. A parameter of one takes such a value as well as a handle.
var convertibleTypes = []string{
	"java.io.InputStream", "java.io.OutputStream", "java.nio.ByteBuffer", "java.lang.foreign.MemorySegment",
	"java.lang.Iterable", "java.util.Collection", "java.util.SequencedCollection", "java.util.List", "java.util.Set", "java.util.Map",
	"java.time.Instant", "java.time.Duration", "java.math.BigInteger",
}

// sequenceTypes are those that troupe.Object.All takes. Each has its elements' type as its one variable.
var sequenceTypes = []string{"java.lang.Iterable", "java.util.Iterator", "java.util.stream.Stream"}

// maxSeqDepth ends the type of a class whose elements are of that same class.
const maxSeqDepth = 3

const handleType = "*troupe.Object"

// goType is the type of a bound class's values.
func (b *binding) goType() string {
	if b.isEnum() {
		return b.goName
	}
	return "*" + b.goName
}

// typeFromJava returns the Go type of a value that comes from Java.
func (g *generator) typeFromJava(t *javaType, depth int) string {
	inner, dimensions := t.innermost()
	brackets := strings.Repeat("[]", dimensions)
	switch p, isPrimitive := primitives[inner.kind]; {
	case inner.kind == 'B' && dimensions > 0:
		return brackets + "byte"
	case isPrimitive:
		return brackets + p.goType
	case inner.name == stringClass:
		return brackets + "string"
	case unboxed(inner.name) != "" && dimensions == 0:
		return unboxed(inner.name)
	case unboxed(inner.name) != "" || slices.Contains(valueSupertypes, inner.name):
		return brackets + "any"
	case g.bound[inner.name] != nil:
		return brackets + g.bound[inner.name].goType()
	}
	if c, err := g.load(inner.name); err == nil && len(inner.args) > 0 && depth < maxSeqDepth {
		if element := elementOf(g.supertypes(c, inner.args)); element != nil {
			return brackets + "*bind.Seq[" + g.typeFromJava(element, depth+1) + "]"
		}
	}
	return brackets + handleType
}

// elementOf returns the type of the elements of a class with these supertypes, or nil if it has none.
func elementOf(supertypes []supertype) *javaType {
	for _, name := range sequenceTypes {
		for _, s := range supertypes {
			if s.name == name && len(s.variables) == 1 {
				return s.arguments[s.variables[0].name]
			}
		}
	}
	return nil
}

// typeToJava returns the Go type of a value that goes to Java.
func (g *generator) typeToJava(t *javaType) string {
	inner, dimensions := t.innermost()
	switch b := g.bound[inner.name]; {
	case inner.kind != classKind || inner.name == stringClass:
	case b == nil || unboxed(inner.name) != "" || slices.Contains(valueSupertypes, inner.name):
		return "any"
	case dimensions > 0:
	case slices.Contains(convertibleTypes, inner.name):
		return "any"
	case b.anyName != "":
		return b.anyName
	}
	return g.typeFromJava(t, 0)
}

// variadicType returns the Go type of each argument that is gathered into an array.
func (g *generator) variadicType(array *javaType) string {
	if array.args[0].kind == 'B' {
		return "byte"
	}
	return g.typeToJava(array.args[0])
}

// hasTypedParameters reports whether a parameter of b's class has a type that is particular to it.
func (b *binding) hasTypedParameters() bool {
	return !slices.Contains(valueSupertypes, b.name) && !slices.Contains(convertibleTypes, b.name)
}

// isImplementable reports whether Go may implement b.
func (b *binding) isImplementable() bool {
	return b.isInterface() && !b.is(classfile.AccAnnotation) && b.file.PermittedSubclasses() == nil
}

// functionalMethod returns the one method that an implementation of b must have, or nil.
func (b *binding) functionalMethod() *member {
	abstract := slices.DeleteFunc(slices.Clone(b.methods), func(m *member) bool { return !m.needsImplementation() })
	if !b.isImplementable() || len(abstract) != 1 {
		return nil
	}
	return abstract[0]
}
