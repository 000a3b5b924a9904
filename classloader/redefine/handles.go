package redefine

import (
	"maps"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// Reflection, method handles and VarHandles reach a field by its offset, and would go on
// using the gap that a removed one leaves. Migration finds them in the heap. A
// reflect.Field just loses its accessors. A handle shares its form with others, so it
// is given a copy whose MemberNames lead to a stub method that throws NoSuchFieldError.

// removedField is the stub that the handles of a removed field call.
type removedField struct {
	method *model.Method
	// redirected holds the MemberNames that lead to method, with their real targets.
	redirected map[model.Root]int32
}

// fieldHandle is a handle to a removed field.
type fieldHandle struct {
	field  *model.Field
	object model.Handle
	// form is the field of object that holds a LambdaForm or a VarForm.
	form *model.Field
}

const invokePackage = "java/lang/invoke/"

func (u *update) get(object model.Ref, field string) model.Value {
	return u.space.ClassOf(object).Field(field).Get(object)
}

// handleFinder returns a function that notes an object if it leads to one of the fields.
func (u *update) handleFinder(lost []*model.Field) func(object model.Ref) {
	note := func(object model.Ref, form string, holder model.Value, offset int32, static bool) {
		for _, f := range lost {
			if f.Offset != offset || f.IsStatic() != static || holder.Ref() == model.Null {
				continue
			}
			if c := u.space.Mirrored(holder.Ref()); c == f.Class() || !static && c.IsSubtypeOf(f.Class()) {
				u.handles = append(u.handles, fieldHandle{f, u.t.Hold(object), u.space.ClassOf(object).Field(form)})
			}
		}
	}
	noteVarHandle := func(object, direct model.Ref) {
		switch name := u.space.ClassOf(direct).Name(); {
		case strings.Contains(name, "$FieldInstance"):
			note(object, "vform", u.get(direct, "receiverType"), u.get(direct, "fieldOffset").Int(), false)
		case strings.Contains(name, "$FieldStatic"):
			note(object, "vform", u.get(direct, "base"), u.get(direct, "fieldOffset").Int(), true)
		}
	}
	return func(object model.Ref) {
		switch c := u.space.ClassOf(object); {
		case len(lost) == 0 || !c.Loader().IsBoot():
		case c.Name() == "java/lang/reflect/Field":
			u.dropAccessors(object)
		case c.Name() == invokePackage+"DirectMethodHandle$Accessor", c.Name() == invokePackage+"DirectMethodHandle$StaticAccessor":
			if member := u.get(object, "member").Ref(); member != model.Null {
				note(object, "form", u.get(member, "clazz"), member.Int(layout.MemberTarget), u.get(member, "flags")&classfile.AccStatic != 0)
			}
		case c.Name() == invokePackage+"LazyInitializingVarHandle":
			if target := u.get(object, "target").Ref(); target != model.Null {
				noteVarHandle(object, target)
			}
		case strings.HasPrefix(c.Name(), invokePackage+"VarHandle"):
			noteVarHandle(object, object)
		}
	}
}

// dropAccessors makes a reflect.Field of a reshaped class look its field up again.
func (u *update) dropAccessors(field model.Ref) {
	if mirror := u.get(field, "clazz").Ref(); mirror != model.Null && u.versions[u.space.Mirrored(mirror)] != nil {
		c := u.space.ClassOf(field)
		c.Field("fieldAccessor").Set(field, 0)
		c.Field("overrideFieldAccessor").Set(field, 0)
	}
}

// formCopy is a form that serves the handles of one removed field.
type formCopy struct {
	field          *model.Field
	original, copy model.Handle
	names          []model.Handle // its own MemberNames
}

// redirectHandles makes the handles of removed fields throw. It runs Java code, so it comes after the world has
// resumed. Until then a handle reads zero, and it goes on doing so if memory runs out here.
func (u *update) redirectHandles() {
	if len(u.handles) == 0 {
		return
	}
	var copies []*formCopy
	copyFor := make([]*formCopy, len(u.handles))
	for i, h := range u.handles {
		for _, known := range copies {
			if known.field == h.field && known.original.Value() == h.form.Get(h.object.Get()) {
				copyFor[i] = known
			}
		}
		if copyFor[i] == nil {
			copyFor[i] = &formCopy{field: h.field, original: u.t.Hold(h.form.Get(h.object.Get()).Ref())}
			copies = append(copies, copyFor[i])
			if u.copyForm(copyFor[i]) != nil {
				u.t.Catch()
				return
			}
		}
	}
	u.t.StopTheWorld(func() {
		for _, c := range copies {
			if c.field.Removed() && u.redirect(c) != nil {
				return
			}
		}
		for i, h := range u.handles {
			h.form.Set(h.object.Get(), copyFor[i].copy.Value())
			if h.form.Name() == "vform" {
				h.form.Class().Field("methodHandleTable").Set(h.object.Get(), 0)
			}
		}
		u.invalidateOptimized() // optimized code treats forms as constants
	})
}

func (u *update) copyForm(c *formCopy) (err error) {
	clone := func(object model.Value) (held model.Handle) {
		if held = u.t.Hold(object.Ref()); err == nil && held.Get() != model.Null {
			var made model.Ref
			made, err = u.classes.Heap.Clone(u.t, held)
			held.Set(made)
		}
		return held
	}
	class := u.space.ClassOf(c.original.Get())
	c.copy = clone(c.original.Value())
	if class.Name() != invokePackage+"VarForm" {
		c.names = []model.Handle{clone(u.get(c.original.Get(), "vmentry"))}
		if err == nil {
			class.Field("vmentry").Set(c.copy.Get(), c.names[0].Value())
		}
		return err
	}
	table := clone(u.get(c.original.Get(), "memberName_table"))
	resolve := class.Method("getMemberNameOrNull", "(I)L"+invokePackage+"MemberName;")
	for mode := int32(0); err == nil && mode < table.Get().Len(); mode++ {
		var name model.Value
		name, err = u.classes.Java.Call(u.t, resolve, c.original.Value(), model.Int(mode))
		if own := clone(name); err == nil && own.Get() != model.Null {
			c.names = append(c.names, own)
			table.Get().SetElement(mode, own.Get())
		}
	}
	if err == nil {
		class.Field("memberName_table").Set(c.copy.Get(), table.Value())
	}
	return err
}

// redirect leads a copy's MemberNames to its field's stub.
func (u *update) redirect(c *formCopy) error {
	f := c.field
	if u.removedFields[f] == nil {
		// It throws before it would look at any argument, so it can stand for any signature.
		m, err := f.Class().NewMethod("<removed>", "()V", classfile.AccStatic, model.NoSuchField(f.Class(), f.Name(), f.Descriptor()))
		if err != nil {
			return err
		}
		f.Class().AddSlot(m)
		u.removedFields[f] = &removedField{m, map[model.Root]int32{}}
	}
	for _, name := range c.names {
		root, err := f.Class().LoaderData().NewRoot(name.Get())
		if err != nil {
			return err
		}
		u.removedFields[f].redirected[root] = name.Get().Int(layout.MemberTarget)
		name.Get().SetInt(layout.MemberTarget, int32(u.removedFields[f].method.Offset()))
	}
	return nil
}

// restoreHandles undoes redirectHandles for a field that has come back.
func (u *update) restoreHandles(f *model.Field) {
	if removedField := u.removedFields[f]; removedField != nil && len(removedField.redirected) > 0 {
		for name, target := range removedField.redirected {
			name.Get().SetInt(layout.MemberTarget, target)
			f.Class().LoaderData().FreeRoots([]model.Root{name})
		}
		clear(removedField.redirected)
		u.invalidateOptimized()
	}
}

func (r *Redefiner) forgetRemovedFields(model.Unloading) {
	maps.DeleteFunc(r.removedFields, func(f *model.Field, _ *removedField) bool { return f.Class().LoaderData().IsUnloading() })
}
