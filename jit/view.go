package jit

import (
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// view is the frontend.VM of a compiler that runs in the VM's own process.
type view struct {
	space    *model.Space
	resolver Resolver
	directives
	profiles *profileStore // nil unless baseline code keeps them

	programs       *programCache
	vectorBytes    int
	classModifiers int32
	finalize       frontend.Method
}

// target reads what the VM knows each time, since that grows as it boots.
func (v *view) target() frontend.Target {
	known, t := &v.space.Known, processor()
	if v.classModifiers == 0 && known.Class != nil {
		v.classModifiers = known.Class.Field("modifiers").Offset
		v.finalize = describeMethod(known.Object.Method("finalize", "()V"))
	}
	t.AVX512 = t.AVX2 && v.vectorBytes > 32
	t.HandleForm, t.FormEntry, t.Referent = known.HandleForm, known.FormEntry, known.Referent
	t.ClassModifiers, t.Finalize = v.classModifiers, v.finalize
	if booleans := known.Primitive(layout.Boolean); booleans != nil {
		t.BooleanArray = booleans.Metadata.Array
	}
	return t
}

func (v *view) Site(body uint32, index int32) (site frontend.Site, ok bool) {
	constant, ok := v.resolver.Peek(v.space.BodyAt(body), index)
	if !ok {
		return site, false
	}
	if constant.Class != nil {
		site.Class = describeClass(constant.Class)
	}
	if constant.Field != nil {
		site.Field = describeField(constant.Field)
	}
	if constant.Method != nil {
		site.Method = describeMethod(constant.Method)
	}
	site.Root, site.Bits = constant.Object.Offset(), uint64(constant.Bits)
	return site, true
}

// Body is for the baseline compiler, which inlines whatever it is given.
func (v *view) Body(method layout.Offset) (frontend.Body, bool) {
	if v.neverInlines(v.space.MethodAt(method)) {
		return frontend.Body{}, false
	}
	return v.currentBody(method)
}

func (v *view) currentBody(method layout.Offset) (frontend.Body, bool) {
	body := v.space.MethodAt(method).Body.Load()
	if body == nil || body.Trapped.Load() {
		return frontend.Body{}, false
	}
	return v.describeBody(body), true
}

func (v *view) BootField(class, name, descriptor string) (int32, bool) {
	if c := v.resolver.BootClass(class); c != nil {
		for f := range c.Fields.All {
			if f.Name() == name && f.Descriptor() == descriptor && !f.IsStatic() {
				return f.Offset, true
			}
		}
	}
	return 0, false
}

// holds reports whether an assumption is true.
func (v *view) holds(a frontend.Assumption) bool {
	if dependency := v.dependencyOf(a); dependency != nil && !dependency.Rely() {
		return false
	}
	switch a.Kind {
	case frontend.Initialized:
		return v.space.ClassAt(a.Subject).State() == model.Initialized
	case frontend.StaticValue:
		return uint64(model.Load(v.space.ClassAt(a.Subject).Mirror().At(a.Field), a.Type)) == a.Value
	case frontend.Inlined:
		body := v.space.MethodAt(a.Subject).Body.Load()
		return body != nil && uint64(body.ID()) == a.Value
	}
	return true
}

// dependencyOf returns the dependency behind an assumption, or nil.
func (v *view) dependencyOf(a frontend.Assumption) *model.Dependency {
	switch a.Kind {
	case frontend.StaticValue, frontend.FinalsKept:
		return &v.space.ClassAt(a.Subject).FinalsKept
	case frontend.NotOverridden:
		return &v.space.MethodAt(a.Subject).NotOverridden
	case frontend.Original:
		return &v.space.MethodAt(a.Subject).Original
	}
	return nil
}

// isFreed reports whether a task's body has become obsolete, and is gone. Another may have its place.
func (v *view) isFreed(task Task) bool {
	return v.space.BodyAt(task.body.ID()) == nil || task.body.Method() != task.method || task.body.Version != task.version
}

func (v *view) describeBody(b *model.Body) frontend.Body {
	return frontend.Body{ID: b.ID(), Method: describeMethod(b.Method()), Program: v.programs.of(b), Profile: v.profiles.of(b)}
}

func describeClass(c *model.Class) frontend.Class {
	r := &c.Metadata
	described := frontend.Class{
		Offset: c.Offset(), Size: r.Size, DisplayAt: r.DisplayAt, Shape: r.Shape, ElementShift: r.ElementShift,
		Interface: c.IsInterface(), Initialized: c.State() == model.Initialized,
	}
	if r.DisplayAt == 0 && !c.IsArray() {
		described.SecondaryBit = c.SecondaryBit()
	}
	return described
}

func describeField(f *model.Field) frontend.Field {
	field := frontend.Field{Holder: describeClass(f.Class()), Descriptor: f.Descriptor(), Offset: f.Offset, Volatile: f.Is(classfile.AccVolatile), Final: f.Is(classfile.AccFinal)}
	if f.IsStatic() && f.Is(classfile.AccFinal) && f.Kind() != layout.Ref && field.Holder.Initialized && keepsFinals(f.Class()) {
		field.Constant, field.Bits = true, uint64(f.Get(model.Null))
	}
	return field
}

// keepsFinals reports whether only c's initializer can write its static finals.
// Before Java 9 any of a class's methods could, and native code always can.
func keepsFinals(c *model.Class) bool {
	const java9 = 53
	return c.File() != nil && c.File().Major >= java9 && c.FinalsKept.Holds()
}

func describeMethod(m *model.Method) frontend.Method {
	return frontend.Method{
		Offset: m.Offset(), Holder: describeClass(m.Class()),
		ClassName: m.Class().Name(), Name: m.Name(), Descriptor: m.Descriptor(),
		Dispatch: m.Metadata.Dispatch, TableAt: m.Metadata.TableAt,
		Static: m.IsStatic(), Native: m.IsNative() && m.Linker == 0 || m.Failure() != nil, Abstract: m.IsAbstract(), NotOverridden: m.NotOverridden.Holds(),
		Boot: m.Class().Loader().IsBoot() && m.Original.Holds(),
	}
}
