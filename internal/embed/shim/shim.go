// Package shim writes the class files through which Java calls a Go host.
//
// A shim has no code: each of its methods is native, and the host makes its
// instances without a constructor of their own.
package shim

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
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
	const magic, java8 = 0xcafebabe, 52
	var pool constantPool
	body := words(nil, classfile.AccPublic|classfile.AccFinal|classfile.AccSuper|classfile.AccSynthetic,
		pool.class(c.Name), pool.class(cmp.Or(c.Super, "java/lang/Object")), uint16(len(c.Interfaces)))
	for _, name := range c.Interfaces {
		body = words(body, pool.class(name))
	}
	body = words(body, 1, classfile.AccPrivate|classfile.AccTransient, pool.text(PeerField), pool.text("I"), 0)
	body = words(body, uint16(len(c.Methods)))
	for _, m := range c.Methods {
		body = words(body, classfile.AccPublic|classfile.AccNative|m.Flags, pool.text(m.Name), pool.text(m.Descriptor), 0)
	}
	header := words(binary.BigEndian.AppendUint32(nil, magic), 0, java8, pool.count+1)
	return words(slices.Concat(header, pool.bytes, body), 0)
}

type constantPool struct {
	bytes []byte
	count uint16
}

func (p *constantPool) text(text string) uint16 {
	p.bytes = append(words(append(p.bytes, byte(classfile.TagUtf8)), uint16(len(text))), text...)
	p.count++
	return p.count
}

func (p *constantPool) class(name string) uint16 {
	index := p.text(name)
	p.bytes = words(append(p.bytes, byte(classfile.TagClass)), index)
	p.count++
	return p.count
}

func words(to []byte, values ...uint16) []byte {
	for _, value := range values {
		to = binary.BigEndian.AppendUint16(to, value)
	}
	return to
}
