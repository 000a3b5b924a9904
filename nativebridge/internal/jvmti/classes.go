package jvmti

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// isComplete reports false for primitives, and for classes whose definition is unfinished or has failed.
func isComplete(c *model.Class) bool {
	element := c.Innermost()
	return c.Primitive == 0 && c.Mirror() != model.Null &&
		(element.Hidden || element.Primitive != 0 || element.Loader().Find(element.Name()) == element)
}

func (a *Agents) loadedClasses() (classes []*model.Class) {
	for c := range a.Space.Classes.All() {
		if isComplete(c) {
			classes = append(classes, c)
		}
	}
	return classes
}

func (c *call) getLoadedClasses() status {
	c.t.StopTheWorld(func() { c.putClasses(1, c.loadedClasses()) })
	return ok
}

func (c *call) loader(i int) (*model.Loader, status) {
	if c.ref(i) != model.Null && !c.Space.Known.ClassLoader.IsInstance(c.ref(i)) {
		return nil, illegalArgument
	}
	loader, err := c.Classes.LoaderOf(c.ref(i))
	return loader, c.failure(err)
}

func (c *call) getClassLoaderClasses() status {
	loader, s := c.loader(1)
	if s != ok {
		return s
	}
	c.t.StopTheWorld(func() {
		var classes []*model.Class
		for _, class := range c.loadedClasses() {
			if element := class.Innermost(); element.Primitive != 0 || loader.Find(element.Name()) == element {
				classes = append(classes, class)
			}
		}
		c.putClasses(2, classes)
	})
	return ok
}

func signatureOf(c *model.Class) string {
	signature := c.Descriptor()
	if c.Innermost().Hidden {
		suffix := strings.LastIndexByte(signature, '+')
		return signature[:suffix] + "." + signature[suffix+1:]
	}
	return signature
}

func (c *call) getClassSignature() status {
	class, generic := c.class(1), ""
	if class.File() != nil {
		generic = class.File().Signature()
	}
	c.putText(2, signatureOf(class))
	return c.putText(3, generic)
}

func (c *call) getClassStatus() status {
	const prepared, initialized, failed, array, primitive = 1 | 2, 4, 8, 16, 32
	var bits int32
	switch class := c.class(1); {
	case class.IsArray():
		bits = array
	case class.Primitive != 0:
		bits = primitive
	case class.State() == model.Initialized:
		bits = prepared | initialized
	case class.State() == model.Failed:
		bits = prepared | failed
	case class.State() != model.Loaded:
		bits = prepared
	}
	return put(c, 2, bits)
}

func (c *call) getSourceFileName() status {
	if file := c.class(1).File(); file != nil && file.SourceFile() != "" {
		return c.putText(2, file.SourceFile())
	}
	return absentInformation
}

func (c *call) getSourceDebugExtension() status {
	if file := c.class(1).File(); file != nil {
		if text := file.Attribute("SourceDebugExtension"); text != nil {
			return put(c, 2, newText(string(text)))
		}
	}
	return absentInformation
}

func (c *call) getClassModifiers() status {
	modifiers := c.Get(c.ref(1), "modifiers").Int()
	if c.class(1).Primitive == 0 {
		modifiers |= classfile.AccSuper // as HotSpot has it, whatever the file says
	}
	return put(c, 2, modifiers)
}

func (c *call) getClassMethods() status {
	class := c.class(1)
	if class.State() == model.Loaded {
		return classNotPrepared
	}
	methods := slices.DeleteFunc(slices.Clone(class.Methods.Slice()), func(m *model.Method) bool { return m.Name() == model.LambdaMaker })
	ids := make([]mem.Addr, len(methods))
	for i := range ids {
		if ids[i] = c.idOf(methods[i]); ids[i] == 0 {
			return outOfMemory
		}
	}
	return putList(c, 2, ids)
}

func (c *call) getClassFields() status {
	class := c.class(1)
	if class.State() == model.Loaded {
		return classNotPrepared
	}
	var ids []uint64
	for f := range class.Fields.All {
		if !isVMsOwn(f) {
			ids = append(ids, c.JNI.FieldID(f))
		}
	}
	return putList(c, 2, ids)
}

// isVMsOwn reports whether f is the one field that HotSpot lists neither for reflection nor for agents.
func isVMsOwn(f *model.Field) bool {
	return f.Name() == "constantPoolOop" && f.Class().Name() == "jdk/internal/reflect/ConstantPool" && f.Class().Loader().IsBoot()
}

func (c *call) getImplementedInterfaces() status {
	switch class := c.class(1); {
	case class.State() == model.Loaded:
		return classNotPrepared
	case class.IsArray():
		return c.putClasses(2, nil)
	default:
		return c.putClasses(2, class.Interfaces.Slice())
	}
}

func (c *call) getClassVersionNumbers() status {
	file := c.class(1).File()
	if file == nil {
		return absentInformation
	}
	put(c, 2, int32(file.Minor))
	return put(c, 3, int32(file.Major))
}

func (c *call) getConstantPool() status {
	file := c.class(1).File()
	if file == nil {
		return absentInformation
	}
	put(c, 2, int32(file.PoolSize()))
	return putList(c, 3, file.PoolBytes())
}

func (c *call) isInterface() status       { return put(c, 2, c.class(1).IsInterface()) }
func (c *call) isArrayClass() status      { return put(c, 2, c.class(1).IsArray()) }
func (c *call) isModifiableClass() status { return put(c, 2, redefine.Modifiable(c.class(1))) }
func (c *call) getClassLoader() status    { return c.putObject(2, c.class(1).Loader().Object.Get()) }

func (c *call) getObjectSize() status { return put(c, 2, int64(c.ref(1).Size())) }

func (c *call) getObjectHashCode() status {
	hash, err := c.t.IdentityHash(c.ref(1))
	put(c, 2, hash)
	return c.failure(err)
}
