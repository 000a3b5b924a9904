// Package shim writes the class files through which Java calls a Go host.
//
// A shim has no code: each of its methods is native, and the host makes its
// instances without a constructor of their own.
package shim

import (
	"cmp"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classgen"
)

// PeerField is the int field in which an instance keeps the ID of its Go value.
const PeerField = "peer"

// Class describes a shim. Its names are internal ones, in modified UTF-8.
type Class struct {
	Name       string
	Super      string // empty for Object
	Interfaces []string
	Methods    []Method
}

// Method is a public native method.
type Method struct {
	Name, Descriptor string
	Flags            uint16 // any others
}

// Bytes returns the class file.
func (c Class) Bytes() []byte {
	const flags = classfile.AccPublic | classfile.AccFinal | classfile.AccSuper | classfile.AccSynthetic
	file := classgen.New(classfile.Java8, flags, c.Name, cmp.Or(c.Super, "java/lang/Object"), c.Interfaces...)
	file.AddField(classfile.AccPrivate|classfile.AccTransient, PeerField, "I")
	for _, m := range c.Methods {
		file.AddNative(classfile.AccPublic|m.Flags, m.Name, m.Descriptor)
	}
	return file.Bytes()
}
