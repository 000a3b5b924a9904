package embed

import (
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// javaType is a declared type. Its signature (JVMS 4.7.9.1) says what the elements of a List<Point> are to become.
// Signatures are not verified, so one that is malformed only tells nothing.
type javaType struct {
	class     *model.Class
	signature string // empty unless it is generic
	loader    *model.Loader
}

// parameterType returns the type of m's parameter at index, whose erasure is class.
func parameterType(m *model.Method, index int, class *model.Class) javaType {
	declared := javaType{class: class}
	if class.Primitive != 0 {
		return declared
	}
	_, list, _ := strings.Cut(m.File().MemberSignature(m.Member()), "(")
	list, _, _ = strings.Cut(list, ")")
	// A constructor's signature leaves out the parameters that javac has put before the others.
	parameters := splitSignatures(list)
	index += len(parameters)
	for range classfile.Parameters(m.Descriptor()) {
		index--
	}
	if index >= 0 {
		declared.signature, declared.loader = parameters[index], m.Class().Loader()
	}
	return declared
}

func resultType(m *model.Method, class *model.Class) javaType {
	_, result, _ := strings.Cut(m.File().MemberSignature(m.Member()), ")")
	result, _, _ = strings.Cut(result, "^")
	return javaType{class, result, m.Class().Loader()}
}

func fieldType(f *model.Field, class *model.Class) javaType {
	return javaType{class, f.File().MemberSignature(f.Member()), f.Class().Loader()}
}

// splitSignatures splits a list of parameters or of type arguments.
func splitSignatures(list string) (types []string) {
	start, depth, inName := 0, 0, false
	for i, c := range []byte(list) {
		switch {
		case c == '<':
			depth++
		case c == '>':
			depth--
		case depth > 0, inName && c != ';', strings.IndexByte("[+-", c) >= 0:
		case !inName && (c == 'L' || c == 'T'):
			inName = true
		default:
			types, start, inName = append(types, list[start:i+1]), i+1, false
		}
	}
	return types
}

// element returns the type of an array's elements, whose erasure is class.
func (j javaType) element(class *model.Class) javaType {
	return javaType{class, strings.TrimPrefix(j.signature, "["), j.loader}
}

// typeArgument returns one of count type arguments. A wildcard stands for its bound, and what is not known is Object.
func (b *backend) typeArgument(t *thread.Thread, j javaType, index, count int) (javaType, error) {
	_, list, _ := strings.Cut(j.signature, "<")
	if arguments := splitSignatures(strings.TrimSuffix(list, ">;")); len(arguments) == count {
		signature := strings.TrimLeft(arguments[index], "+-")
		if descriptor := erase(signature); descriptor != "" {
			class, err := b.Classes.LoadType(t, j.loader, descriptor)
			return javaType{class, signature, j.loader}, err
		}
	}
	return javaType{class: b.Space.Known.Object}, nil
}

// erase returns the descriptor of a class or an array type, or "" for anything else.
func erase(signature string) string {
	element := strings.TrimLeft(signature, "[")
	name, _, _ := strings.Cut(strings.TrimSuffix(signature, ";"), "<")
	switch {
	case len(signature)-len(element) > maxNesting:
	case len(element) == 1 && element != signature && strings.Contains("ZBCSIJFD", element):
		return signature
	case len(element) > len("L;") && element[0] == 'L' && !strings.Contains(signature, "."):
		return name + ";"
	}
	return ""
}
