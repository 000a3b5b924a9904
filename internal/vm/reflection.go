package vm

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// The flags that the class file format defines, which are all that reflection shows.
const (
	fieldModifiers  = 0x50df
	methodModifiers = 0x1dff
)

// Field returns a java.lang.reflect.Field.
func (b *Builder) Field(f *model.Field) model.Handle {
	file, member := f.File(), f.Member()
	return b.Object("java/lang/reflect/Field", Fields{
		"clazz": f.Class().MirrorRoot(), "slot": model.Value(f.Slot), "name": b.Name(f.Name()), "type": b.Type(f.Class(), f.Descriptor()),
		"modifiers": model.Value(f.Flags & fieldModifiers), "trustedFinal": model.Bool(f.TrustedFinal()),
		"signature":   b.Name(file.MemberSignature(member)),
		"annotations": b.Bytes(f.Class().Annotations(file, member, "RuntimeVisibleAnnotations")),
	})
}

// Method returns a java.lang.reflect.Method or Constructor.
func (b *Builder) Method(m *model.Method) model.Handle {
	file, member := m.File(), m.Member()
	parameters := slices.Collect(classfile.Parameters(m.Descriptor()))
	fields := Fields{
		"clazz": m.Class().MirrorRoot(), "slot": model.Value(m.Slot), "modifiers": model.Value(m.Flags & methodModifiers),
		"parameterTypes":       b.Array("java/lang/Class", len(parameters), func(i int) model.Handle { return b.Type(m.Class(), parameters[i]) }),
		"exceptionTypes":       b.Classes(m.Class(), file, file.Exceptions(member)),
		"signature":            b.Name(file.MemberSignature(member)),
		"annotations":          b.Bytes(m.Class().Annotations(file, member, "RuntimeVisibleAnnotations")),
		"parameterAnnotations": b.Bytes(m.Class().Annotations(file, member, "RuntimeVisibleParameterAnnotations")),
	}
	if m.IsConstructor() {
		return b.Object("java/lang/reflect/Constructor", fields)
	}
	fields["name"], fields["returnType"] = b.Name(m.Name()), b.Type(m.Class(), classfile.Result(m.Descriptor()))
	fields["annotationDefault"] = b.Bytes(m.Class().Annotations(file, member, "AnnotationDefault"))
	return b.Object("java/lang/reflect/Method", fields)
}

// ReflectField returns a java.lang.reflect.Field.
func (vm *VM) ReflectField(t *thread.Thread, f *model.Field) (model.Ref, error) {
	b := vm.Build(t)
	field, err := b.Result(b.Field(f))
	return field.Ref(), err
}

// ReflectMethod returns a java.lang.reflect.Method or Constructor.
func (vm *VM) ReflectMethod(t *thread.Thread, m *model.Method) (model.Ref, error) {
	b := vm.Build(t)
	method, err := b.Result(b.Method(m))
	return method.Ref(), err
}

// FieldOf returns the field that a java.lang.reflect.Field stands for.
func (vm *VM) FieldOf(field model.Ref) *model.Field {
	return vm.Space.Mirrored(vm.Get(field, "clazz").Ref()).FieldInSlot(int(vm.Get(field, "slot").Int()))
}

// MethodOf returns the method that a java.lang.reflect.Executable stands for.
func (vm *VM) MethodOf(executable model.Ref) *model.Method {
	return vm.Space.Mirrored(vm.Get(executable, "clazz").Ref()).MethodInSlot(int(vm.Get(executable, "slot").Int()))
}
