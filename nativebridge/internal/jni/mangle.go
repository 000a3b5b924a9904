package jni

import (
	"fmt"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/mutf8"
)

// SymbolsOf returns a native method's short name and then its long one, leaving out any that cannot be spelled.
func SymbolsOf(class, name, descriptor string) []string {
	class, classOK := mangle(class)
	name, nameOK := mangle(name)
	if !classOK || !nameOK {
		return nil
	}
	short := "Java_" + class + "_" + name
	if parameters, ok := mangle(descriptor[1 : len(descriptor)-len(classfile.Result(descriptor))-1]); ok {
		return []string{short, short + "__" + parameters}
	}
	return []string{short}
}

// mangle escapes a name. It fails where a digit after a separator would read as an escape.
func mangle(name string) (mangled string, ok bool) {
	var out strings.Builder
	separated := true
	for _, c := range mutf8.Decode(name) {
		switch {
		case separated && '0' <= c && c <= '3':
			return "", false
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9':
			out.WriteByte(byte(c))
		case c == '/':
			out.WriteByte('_')
		case c == '_':
			out.WriteString("_1")
		case c == ';':
			out.WriteString("_2")
		case c == '[':
			out.WriteString("_3")
		default:
			fmt.Fprintf(&out, "_0%04x", c)
		}
		separated = c == '/'
	}
	return out.String(), true
}
