package jvm

import (
	"slices"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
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
			if index <= 0 || int(index) >= c.ReflectedPool().PoolSize() {
				return 0, model.IllegalArgumentException.With("Constant pool index out of bounds")
			}
			if len(tags) > 0 && !slices.Contains(tags, c.ReflectedPool().Tag(uint16(index))) {
				return 0, errWrongType
			}
			return read(t, c, uint16(index))
		}
	}
	bits := func(_ *thread.Thread, c *model.Class, i uint16) (value, error) {
		return value(c.ReflectedPool().Bits(i)), nil
	}
	members := []classfile.Tag{classfile.TagFieldref, classfile.TagMethodref, classfile.TagInterfaceMethodref}
	return methods{
		"getSize0": func(_ *thread.Thread, a args) (value, error) {
			return value(n.Space.Mirrored(a.Ref(1)).ReflectedPool().PoolSize()), nil
		},
		"getTagAt0": entry(func(_ *thread.Thread, c *model.Class, i uint16) (value, error) {
			return value(c.ReflectedPool().Tag(i)), nil
		}),
		"getIntAt0":   entry(bits, classfile.TagInteger),
		"getLongAt0":  entry(bits, classfile.TagLong),
		"getFloatAt0": entry(bits, classfile.TagFloat), "getDoubleAt0": entry(bits, classfile.TagDouble),
		"getUTF8At0": entry(func(t *thread.Thread, c *model.Class, i uint16) (value, error) {
			return reference(n.Heap.NewString(t, c.ReflectedPool().Utf8(i)))
		}, classfile.TagUtf8),
		"getStringAt0": entry(func(t *thread.Thread, c *model.Class, i uint16) (value, error) {
			return reference(n.Heap.Intern(t, c.ReflectedPool().StringValue(i)))
		}, classfile.TagString),
		"getClassAt0": entry(func(t *thread.Thread, c *model.Class, i uint16) (value, error) {
			return mirror(n.Classes.ClassAt(t, c, c.ReflectedPool(), i))
		}, classfile.TagClass),
		"getClassAtIfLoaded0": entry(func(_ *thread.Thread, c *model.Class, i uint16) (value, error) {
			return mirror(loadedAt(c, i), nil)
		}, classfile.TagClass),
		"getFieldAt0":          entry(n.memberAt, members[:1]...),
		"getMethodAt0":         entry(n.memberAt, members[1:]...),
		"getFieldAtIfLoaded0":  entry(n.memberIfLoaded, members[:1]...),
		"getMethodAtIfLoaded0": entry(n.memberIfLoaded, members[1:]...),
		"getClassRefIndexAt0": entry(func(_ *thread.Thread, c *model.Class, i uint16) (value, error) {
			class, _, _ := c.ReflectedPool().MemberRef(i)
			return value(class), nil
		}, members...),
		"getNameAndTypeRefIndexAt0": entry(func(_ *thread.Thread, c *model.Class, i uint16) (value, error) {
			return value(c.ReflectedPool().NameAndTypeOf(i)), nil
		}, append(slices.Clip(members), classfile.TagInvokeDynamic)...),
		"getMemberRefInfoAt0": entry(func(t *thread.Thread, c *model.Class, i uint16) (value, error) {
			class, name, descriptor := c.ReflectedPool().MemberRef(i)
			return n.strings(t, []string{c.ReflectedPool().ClassName(class), name, descriptor})
		}, members...),
		"getNameAndTypeRefInfoAt0": entry(func(t *thread.Thread, c *model.Class, i uint16) (value, error) {
			name, descriptor := c.ReflectedPool().NameAndType(i)
			return n.strings(t, []string{name, descriptor})
		}, classfile.TagNameAndType),
	}
}

// loadedAt returns the class that an entry of c's pool names, or nil if that would need loading.
func loadedAt(c *model.Class, index uint16) *model.Class {
	if index == c.ReflectedPool().This {
		return c
	}
	return c.Loader().Find(c.ReflectedPool().ClassName(index))
}

func (n *Natives) memberIfLoaded(t *thread.Thread, c *model.Class, index uint16) (value, error) {
	if class, _, _ := c.ReflectedPool().MemberRef(index); loadedAt(c, class) == nil {
		return null, nil
	}
	return n.memberAt(t, c, index)
}

// memberAt reflects a field or method reference. Libraries find what a lambda calls this way.
func (n *Natives) memberAt(t *thread.Thread, c *model.Class, index uint16) (value, error) {
	const failure model.Throwable = "java/lang/RuntimeException"
	class, name, descriptor := c.ReflectedPool().MemberRef(index)
	named, err := n.Classes.ClassAt(t, c, c.ReflectedPool(), class)
	if err != nil {
		return null, err
	}
	if c.ReflectedPool().Tag(index) == classfile.TagFieldref {
		if f := classloader.FindField(named, name, descriptor); f != nil {
			return reference(n.ReflectField(t, f))
		}
		return null, failure.With("Unable to look up field in target class")
	}
	if m := classloader.FindMethod(named, name, descriptor); m != nil {
		return reference(n.ReflectMethod(t, m))
	}
	return null, failure.With("Unable to look up method in target class")
}
