// Package classgen writes the small class files that the VM makes for itself. It writes no
// stack maps, and checks nothing. Names are internal ones, in modified UTF-8.
package classgen

import (
	"encoding/binary"
	"slices"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
)

// Class is a class file under construction.
type Class struct {
	major           uint16
	header          []byte
	fields, methods table
	pool            table
	indexes         map[constant]uint16
}

// table is items as a class file holds them.
type table struct {
	count uint16
	bytes []byte
}

func (t *table) add(values ...uint16) {
	t.count, t.bytes = t.count+1, words(t.bytes, values...)
}

type constant struct {
	tag           classfile.Tag
	text          string
	first, second uint16
}

func words(to []byte, values ...uint16) []byte {
	for _, value := range values {
		to = binary.BigEndian.AppendUint16(to, value)
	}
	return to
}

// New starts a class.
func New(major, flags uint16, name, super string, interfaces ...string) *Class {
	c := &Class{major: major, indexes: make(map[constant]uint16, 32)}
	c.header = words(nil, flags, c.class(name), c.class(super), uint16(len(interfaces)))
	for _, name := range interfaces {
		c.header = words(c.header, c.class(name))
	}
	return c
}

// Bytes returns the class file.
func (c *Class) Bytes() []byte {
	const magic = 0xcafebabe
	start := words(binary.BigEndian.AppendUint32(nil, magic), 0, c.major, c.pool.count+1)
	return slices.Concat(start, c.pool.bytes, c.header, words(nil, c.fields.count), c.fields.bytes, words(nil, c.methods.count), c.methods.bytes, words(nil, 0))
}

func (c *Class) constant(k constant) uint16 {
	if index := c.indexes[k]; index != 0 {
		return index
	}
	c.pool.bytes = append(c.pool.bytes, byte(k.tag))
	switch {
	case k.tag == classfile.TagUtf8:
		c.pool.add(uint16(len(k.text)))
		c.pool.bytes = append(c.pool.bytes, k.text...)
	case k.second == 0:
		c.pool.add(k.first)
	default:
		c.pool.add(k.first, k.second)
	}
	c.indexes[k] = c.pool.count
	return c.pool.count
}

func (c *Class) text(text string) uint16 {
	return c.constant(constant{tag: classfile.TagUtf8, text: text})
}

func (c *Class) class(name string) uint16 {
	return c.constant(constant{tag: classfile.TagClass, first: c.text(name)})
}

func (c *Class) member(tag classfile.Tag, class, name, descriptor string) uint16 {
	nameAndType := c.constant(constant{tag: classfile.TagNameAndType, first: c.text(name), second: c.text(descriptor)})
	return c.constant(constant{tag: tag, first: c.class(class), second: nameAndType})
}

// AddField declares a field.
func (c *Class) AddField(flags uint16, name, descriptor string) {
	c.fields.add(flags, c.text(name), c.text(descriptor), 0)
}

// AddNative declares a native method.
func (c *Class) AddNative(flags uint16, name, descriptor string) {
	c.methods.add(flags|classfile.AccNative, c.text(name), c.text(descriptor), 0)
}

// AddMethod declares a method with the code that write gives it. Its only locals are its arguments.
func (c *Class) AddMethod(flags uint16, name, descriptor string, maxStack int, write func(*Code)) {
	const codeOverhead = 12
	code, locals := Code{class: c}, classfile.ParameterSlots(descriptor)
	if flags&classfile.AccStatic == 0 {
		locals++
	}
	write(&code)
	c.methods.add(flags, c.text(name), c.text(descriptor), 1, c.text("Code"))
	to := binary.BigEndian.AppendUint32(c.methods.bytes, uint32(codeOverhead+len(code.bytes)+len(code.handlers.bytes)))
	to = binary.BigEndian.AppendUint32(words(to, uint16(maxStack), uint16(locals)), uint32(len(code.bytes)))
	to = words(append(to, code.bytes...), code.handlers.count)
	c.methods.bytes = words(append(to, code.handlers.bytes...), 0)
}

// Code is a method's bytecode under construction.
type Code struct {
	class    *Class
	bytes    []byte
	handlers table
}

// Try adds the code that body writes, which must not fall through. What comes next handles any exception from it.
func (c *Code) Try(body func()) {
	start := uint16(len(c.bytes))
	body()
	c.handlers.add(start, uint16(len(c.bytes)), uint16(len(c.bytes)), 0)
}

// Op adds an instruction, with any operands of two bytes.
func (c *Code) Op(op bytecode.Op, operands ...uint16) {
	c.bytes = words(append(c.bytes, byte(op)), operands...)
}

// typed returns the form for a kind of an instruction that has one for ints, longs, floats, doubles and references, in that order.
func typed(forInt bytecode.Op, kind layout.Kind) bytecode.Op {
	return forInt + bytecode.Op(slices.Index([]layout.Kind{layout.Long, layout.Float, layout.Double, layout.Ref}, kind)+1)
}

// Load pushes a local variable.
func (c *Code) Load(kind layout.Kind, local uint8) {
	c.bytes = append(c.bytes, byte(typed(bytecode.Iload, kind)), local)
}

// Return returns a value of a kind, which may be Void.
func (c *Code) Return(kind layout.Kind) {
	if kind == layout.Void {
		c.Op(bytecode.Return)
	} else {
		c.Op(typed(bytecode.Ireturn, kind))
	}
}

// String pushes a string.
func (c *Code) String(text string) {
	c.Op(bytecode.LdcW, c.class.constant(constant{tag: classfile.TagString, first: c.class.text(text)}))
}

// OfClass adds an instruction that names a class.
func (c *Code) OfClass(op bytecode.Op, class string) { c.Op(op, c.class.class(class)) }

// OfField adds an instruction that names a field.
func (c *Code) OfField(op bytecode.Op, class, name, descriptor string) {
	c.Op(op, c.class.member(classfile.TagFieldref, class, name, descriptor))
}

// Call calls a method of a class.
func (c *Code) Call(op bytecode.Op, class, name, descriptor string) {
	c.Op(op, c.class.member(classfile.TagMethodref, class, name, descriptor))
}

// CallInterface calls a method of an interface.
func (c *Code) CallInterface(op bytecode.Op, class, name, descriptor string) {
	if c.Op(op, c.class.member(classfile.TagInterfaceMethodref, class, name, descriptor)); op == bytecode.Invokeinterface {
		c.bytes = append(c.bytes, byte(classfile.ParameterSlots(descriptor)+1), 0)
	}
}
