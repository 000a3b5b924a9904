package jvm

import (
	"slices"

	"github.com/troupe-vm/troupe/classloader/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

var errWrongType = model.IllegalArgumentException.With("Wrong type at constant pool index")

// constantPool serves the annotation parser, and the few tools that read a pool.
func (n *Natives) constantPool() methods {
	type reader func(t *thread.Thread, c *model.Class, index uint16) (value, error)
	entry := func(read reader, tags ...classfile.Tag) thread.Native {
		return func(t *thread.Thread, a args) (value, error) {
			c, index := n.Space.Mirrored(a.Ref(1)), a.Int(2)
			if index <= 0 || int(index) >= c.File.PoolSize() {
				return 0, model.IllegalArgumentException.With("Constant pool index out of bounds")
			}
			if len(tags) > 0 && !slices.Contains(tags, c.File.Tag(uint16(index))) {
				return 0, errWrongType
			}
			return read(t, c, uint16(index))
		}
	}
	bits := func(_ *thread.Thread, c *model.Class, i uint16) (value, error) { return value(c.File.Bits(i)), nil }
	members := []classfile.Tag{classfile.TagFieldref, classfile.TagMethodref, classfile.TagInterfaceMethodref}
	return methods{
		"getSize0": func(_ *thread.Thread, a args) (value, error) {
			return value(n.Space.Mirrored(a.Ref(1)).File.PoolSize()), nil
		},
		"getTagAt0":   entry(func(_ *thread.Thread, c *model.Class, i uint16) (value, error) { return value(c.File.Tag(i)), nil }),
		"getIntAt0":   entry(bits, classfile.TagInteger),
		"getLongAt0":  entry(bits, classfile.TagLong),
		"getFloatAt0": entry(bits, classfile.TagFloat), "getDoubleAt0": entry(bits, classfile.TagDouble),
		"getUTF8At0": entry(func(t *thread.Thread, c *model.Class, i uint16) (value, error) {
			return reference(n.Heap.NewString(t, c.File.Utf8(i)))
		}, classfile.TagUtf8),
		"getStringAt0": entry(func(t *thread.Thread, c *model.Class, i uint16) (value, error) {
			return reference(n.Heap.Intern(t, c.File.StringValue(i)))
		}, classfile.TagString),
		"getClassAt0": entry(func(t *thread.Thread, c *model.Class, i uint16) (value, error) {
			return mirror(n.Classes.ClassAt(t, c, i))
		}, classfile.TagClass),
		"getMemberRefInfoAt0": entry(func(t *thread.Thread, c *model.Class, i uint16) (value, error) {
			class, name, descriptor := c.File.MemberRef(i)
			return n.strings(t, []string{c.File.ClassName(class), name, descriptor})
		}, members...),
		"getNameAndTypeRefInfoAt0": entry(func(t *thread.Thread, c *model.Class, i uint16) (value, error) {
			name, descriptor := c.File.NameAndType(i)
			return n.strings(t, []string{name, descriptor})
		}, classfile.TagNameAndType),
	}
}
