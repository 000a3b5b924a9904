package classloader

import (
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// mirrorFields are the fields of java.lang.Class that the VM sets, as no constructor runs.
type mirrorFields struct {
	loader, module, componentType, modifiers, primitive, protectionDomain, classData *model.Field
}

func findMirrorFields(class *model.Class) mirrorFields {
	f := class.Field
	return mirrorFields{f("classLoader"), f("module"), f("componentType"), f("modifiers"), f("primitive"), f("protectionDomain"), f("classData")}
}

// makeMirror makes c's java.lang.Class object, with room for its static fields.
func (r *Registry) makeMirror(t *thread.Thread, c *model.Class, d Definition) error {
	end, refs := placeStatics(c, r.known.Class.Metadata.Size)
	mirror, err := r.Heap.NewMirror(t, r.known.Class, mem.AlignUp(end, layout.ObjectAlign), refs)
	if err != nil {
		return err
	}
	mirror.SetInt(layout.MirrorClass, int32(c.Offset()))
	f := &r.mirror
	f.loader.Set(mirror, c.Loader().Object.Value())
	if r.javaBase.Load() != nil { // until then the field is null, and the JDK relies on that
		f.module.Set(mirror, c.Module().Object.Value())
	}
	f.modifiers.Set(mirror, model.Value(modifiers(c)))
	f.primitive.Set(mirror, model.Bool(c.Primitive != 0))
	f.protectionDomain.Set(mirror, d.ProtectionDomain.Value())
	f.classData.Set(mirror, d.ClassData.Value())
	if c.IsArray() {
		f.componentType.Set(mirror, c.Element().Mirror().Value())
		f.protectionDomain.Set(mirror, f.protectionDomain.Get(c.Element().Mirror()))
	}
	c.SetMirror(mirror)
	return nil
}

// modifiers is what Class.getModifiers returns. A nested class has its own in InnerClasses.
func modifiers(c *model.Class) uint16 {
	const written, access = 0x7fff, classfile.AccPublic | classfile.AccProtected | classfile.AccPrivate
	switch {
	case c.IsArray():
		return modifiers(c.Element())&access | classfile.AccFinal | classfile.AccAbstract
	case c.File() == nil:
		return c.Flags
	}
	flags := c.Flags
	if entry, ok := InnerClassEntry(c); ok {
		flags = entry.Flags
	}
	return flags & written &^ classfile.AccSuper
}

// InnerClassEntry returns what c's InnerClasses attribute says of c itself.
func InnerClassEntry(c *model.Class) (classfile.InnerClass, bool) {
	if c.File() != nil {
		for _, entry := range c.File().InnerClasses() {
			if entry.Inner == c.File().This || entry.Inner != 0 && c.File().ClassName(entry.Inner) == c.Name() {
				return entry, true
			}
		}
	}
	return classfile.InnerClass{}, false
}

// MirrorArray returns a Class[] of classes.
func (r *Registry) MirrorArray(t *thread.Thread, classes []*model.Class) (model.Ref, error) {
	arrayClass, err := r.ArrayOf(t, r.known.Class)
	if err != nil {
		return model.Null, err
	}
	array, err := r.Heap.NewArray(t, arrayClass, int32(len(classes)))
	if err != nil {
		return model.Null, err
	}
	for i, c := range classes {
		array.SetElement(int32(i), c.Mirror())
	}
	return array, nil
}

// LoadSignature returns the parameter types of a method descriptor, and its result type.
func (r *Registry) LoadSignature(t *thread.Thread, loader *model.Loader, descriptor string) (parameters []*model.Class, result *model.Class, err error) {
	for parameter := range classfile.Parameters(descriptor) {
		c, err := r.LoadType(t, loader, parameter)
		if err != nil {
			return nil, nil, err
		}
		parameters = append(parameters, c)
	}
	result, err = r.LoadType(t, loader, classfile.Result(descriptor))
	return parameters, result, err
}
