// Package classtest builds class files for tests, including files that no compiler
// would write. It checks nothing, and panics on a mistake in the test itself.
package classtest

import (
	"encoding/binary"
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
)

// Class is a class file under construction.
type Class struct {
	Major, Minor       uint16
	Flags, This, Super uint16
	Interfaces         []uint16
	Fields, Methods    []Member
	Attributes         []Attribute

	pool    []byte
	size    uint16 // the index of the last constant
	indexes map[string]uint16
}

// Member is a field or a method.
type Member struct {
	Flags            uint16
	Name, Descriptor string
	Attributes       []Attribute
}

// Attribute is an attribute of anything.
type Attribute struct {
	Name string
	Body []byte
}

// New returns an empty public class that extends Object.
func New(name string, major uint16) *Class {
	c := &Class{Major: major, Flags: classfile.AccPublic | classfile.AccSuper, indexes: map[string]uint16{}}
	c.This, c.Super = c.Class(name), c.Class("java/lang/Object")
	return c
}

// U2 encodes 16-bit numbers.
func U2(values ...uint16) []byte {
	b := []byte{}
	for _, v := range values {
		b = binary.BigEndian.AppendUint16(b, v)
	}
	return b
}

// U4 encodes a 32-bit number.
func U4(value int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(value)) }

// Constant returns the index of a constant, adding it if it is new.
func (c *Class) Constant(tag classfile.Tag, body []byte) uint16 {
	entry := append([]byte{byte(tag)}, body...)
	if c.indexes[string(entry)] == 0 {
		c.size++
		c.pool, c.indexes[string(entry)] = append(c.pool, entry...), c.size
		if tag == classfile.TagLong || tag == classfile.TagDouble {
			c.size++
		}
	}
	return c.indexes[string(entry)]
}

// Utf8 returns the index of a Utf8 constant with exactly the bytes of s.
func (c *Class) Utf8(s string) uint16 {
	return c.Constant(classfile.TagUtf8, append(U2(uint16(len(s))), s...))
}

// Class returns the index of a Class constant.
func (c *Class) Class(name string) uint16 { return c.Constant(classfile.TagClass, U2(c.Utf8(name))) }

// NameAndType returns the index of a NameAndType constant.
func (c *Class) NameAndType(name, descriptor string) uint16 {
	return c.Constant(classfile.TagNameAndType, U2(c.Utf8(name), c.Utf8(descriptor)))
}

// Ref returns the index of a reference to a field or a method.
func (c *Class) Ref(tag classfile.Tag, class, name, descriptor string) uint16 {
	return c.Constant(tag, U2(c.Class(class), c.NameAndType(name, descriptor)))
}

// AddField adds a field.
func (c *Class) AddField(flags uint16, name, descriptor string, attributes ...Attribute) {
	c.Fields = append(c.Fields, Member{flags, name, descriptor, attributes})
}

// AddMethod adds a method.
func (c *Class) AddMethod(flags uint16, name, descriptor string, attributes ...Attribute) {
	c.Methods = append(c.Methods, Member{flags, name, descriptor, attributes})
}

// AddAttribute adds an attribute of the class whose body is 16-bit numbers.
func (c *Class) AddAttribute(name string, body ...uint16) {
	c.Attributes = append(c.Attributes, Attribute{name, U2(body...)})
}

// Bytes returns the class file.
func (c *Class) Bytes() []byte {
	// The pool comes first in the file, but grows while the rest is encoded.
	rest := slices.Concat(U2(c.Flags, c.This, c.Super, uint16(len(c.Interfaces))), U2(c.Interfaces...),
		c.members(c.Fields), c.members(c.Methods), c.table(c.Attributes))
	return slices.Concat(U2(0xcafe, 0xbabe, c.Minor, c.Major, c.size+1), c.pool, rest)
}

func (c *Class) members(members []Member) []byte {
	b := U2(uint16(len(members)))
	for _, m := range members {
		b = append(append(b, U2(m.Flags, c.Utf8(m.Name), c.Utf8(m.Descriptor))...), c.table(m.Attributes)...)
	}
	return b
}

func (c *Class) table(attributes []Attribute) []byte {
	b := U2(uint16(len(attributes)))
	for _, a := range attributes {
		b = append(b, slices.Concat(U2(c.Utf8(a.Name)), U4(len(a.Body)), a.Body)...)
	}
	return b
}
