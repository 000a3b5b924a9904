package model

import (
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
)

// ExternalMethod writes a descriptor around name, as Java source would.
func ExternalMethod(name, descriptor string) string {
	return ExternalType(classfile.Result(descriptor)) + " " + name + ExternalParameters(descriptor)
}

// ExternalParameters writes a descriptor's parameter list as Java source would.
func ExternalParameters(descriptor string) string {
	var types []string
	for parameter := range classfile.Parameters(descriptor) {
		types = append(types, ExternalType(parameter))
	}
	return "(" + strings.Join(types, ", ") + ")"
}

// ExternalType writes a field descriptor as Java source would.
func ExternalType(descriptor string) string {
	element := strings.TrimLeft(descriptor, "[")
	brackets := strings.Repeat("[]", len(descriptor)-len(element))
	if element[0] == 'L' {
		return Dotted(element[1:len(element)-1]) + brackets
	}
	return PrimitiveNames[strings.IndexByte(PrimitiveKinds, element[0])] + brackets
}

// PrimitiveKinds lists the primitive types and void, in the order of PrimitiveNames.
const PrimitiveKinds = "ZBCSIJFDV"

// PrimitiveNames holds the keyword for each of PrimitiveKinds.
var PrimitiveNames = [...]string{"boolean", "byte", "char", "short", "int", "long", "float", "double", "void"}
