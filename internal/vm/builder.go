package vm

import (
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Builder makes objects that refer to one another. It hands out handles, so no
// allocation can invalidate an earlier result. After a failure it does nothing more,
// and Result reports that failure.
type Builder struct {
	vm  *VM
	t   *thread.Thread
	err error
}

// Build returns a Builder that holds its objects in t's current scope.
func (vm *VM) Build(t *thread.Thread) *Builder { return &Builder{vm: vm, t: t} }

// Result returns what was built.
func (b *Builder) Result(h model.Handle) (model.Value, error) { return h.Value(), b.err }

// Make holds the object that create returns.
func (b *Builder) Make(create func() (model.Ref, error)) model.Handle {
	var object model.Ref
	if b.err == nil {
		object, b.err = create()
	}
	return b.t.Hold(object)
}

// Fields gives values to fields, by name.
type Fields map[string]interface{ Value() model.Value }

// Object returns an instance of a boot class. No constructor runs.
func (b *Builder) Object(class string, fields Fields) model.Handle {
	return b.Make(func() (model.Ref, error) {
		c, err := b.vm.Classes.Require(b.t, class)
		if err != nil {
			return model.Null, err
		}
		object, err := b.vm.Heap.New(b.t, c)
		if err == nil {
			b.vm.SetFields(object, fields)
		}
		return object, err
	})
}

// New returns an instance of a boot class, made by one of its constructors.
func (b *Builder) New(class, descriptor string, args ...classloader.Argument) model.Handle {
	return b.Make(func() (model.Ref, error) {
		object, err := b.vm.Engine.Construct(b.t, class, descriptor, args...)
		return object.Get(), err
	})
}

// Call runs a method of a JDK object, and holds its result if that is a reference.
func (b *Builder) Call(receiver model.Handle, name, descriptor string, args ...classloader.Argument) model.Handle {
	return b.Make(func() (model.Ref, error) {
		m := b.vm.Space.ClassOf(receiver.Get()).Method(name, descriptor)
		result, err := b.vm.Engine.Call(b.t, m, append([]model.Value{receiver.Value()}, classloader.Values(args)...)...)
		if err != nil || m.Result() != layout.Ref {
			return model.Null, err
		}
		return result.Ref(), nil
	})
}

// SetFields writes fields of a JDK object.
func (vm *VM) SetFields(object model.Ref, fields Fields) {
	c := vm.Space.ClassOf(object)
	for name, value := range fields {
		c.Field(name).Set(object, value.Value())
	}
}

// Get reads a field of a JDK object.
func (vm *VM) Get(object model.Ref, field string) model.Value {
	return vm.Space.ClassOf(object).Field(field).Get(object)
}

// Name returns an interned string, or null for "".
func (b *Builder) Name(text string) model.Handle {
	if text == "" {
		return 0
	}
	return b.Make(func() (model.Ref, error) { return b.vm.Heap.Intern(b.t, text) })
}

// String returns a new string.
func (b *Builder) String(text string) model.Handle {
	return b.Make(func() (model.Ref, error) { return b.vm.Heap.NewString(b.t, text) })
}

// Bytes returns a byte[], or null for nil.
func (b *Builder) Bytes(bytes []byte) model.Handle {
	if bytes == nil {
		return 0
	}
	return b.Make(func() (model.Ref, error) {
		array, err := b.vm.Heap.NewArray(b.t, b.vm.Space.Known.ArrayOf(layout.Byte), int32(len(bytes)))
		if err == nil {
			copy(model.Elements[byte](array), bytes)
		}
		return array, err
	})
}

// Array returns an array of a boot class, or of arrays, filled by element.
func (b *Builder) Array(class string, length int, element func(i int) model.Handle) model.Handle {
	array := b.Make(func() (model.Ref, error) {
		c, err := b.vm.Classes.Load(b.t, b.vm.Classes.Boot, class)
		if err == nil {
			c, err = b.vm.Classes.ArrayOf(b.t, c)
		}
		if err != nil {
			return model.Null, err
		}
		return b.vm.Heap.NewArray(b.t, c, int32(length))
	})
	for i := 0; i < length && b.err == nil; i++ {
		scope := b.t.OpenScope()
		// On failure the scope stays, as the error may refer to a handle in it.
		if value := element(i); b.err == nil {
			array.Get().SetElement(int32(i), value.Get())
			b.t.CloseScope(scope)
		}
	}
	return array
}

// Strings returns a String[].
func (b *Builder) Strings(texts []string) model.Handle {
	return b.Array("java/lang/String", len(texts), func(i int) model.Handle { return b.String(texts[i]) })
}

// Type returns the Class of a field descriptor, as a class's loader sees it.
func (b *Builder) Type(from *model.Class, descriptor string) model.Handle {
	return b.Make(func() (model.Ref, error) {
		c, err := b.vm.Classes.LoadType(b.t, from.Loader(), descriptor)
		if err != nil {
			return model.Null, err
		}
		return c.Mirror(), nil
	})
}

// Class returns the Class that an entry of one of a class's files names.
func (b *Builder) Class(from *model.Class, file *classfile.File, index uint16) model.Handle {
	return b.Make(func() (model.Ref, error) {
		c, err := b.vm.Classes.ClassAt(b.t, from, file, index)
		if err != nil {
			return model.Null, err
		}
		return c.Mirror(), nil
	})
}

// Classes returns a Class[] of what pool entries name.
func (b *Builder) Classes(from *model.Class, file *classfile.File, indexes []uint16) model.Handle {
	return b.Array("java/lang/Class", len(indexes), func(i int) model.Handle { return b.Class(from, file, indexes[i]) })
}
