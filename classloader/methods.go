package classloader

import (
	"cmp"
	"slices"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// Each method is dispatched in one of three ways, which its layout.Method records.
//
//   - Direct: a static, private or final method, or a constructor, is its own target.
//   - Virtual: the target is at a fixed slot of the receiver's vtable, which follows its class's metadata. A
//     class starts from a copy of its superclass's vtable, replaces what it overrides, and appends the rest.
//   - Interface: the receiver's class has an itable for each of its interfaces, found by searching its
//     secondaries. An entry is empty until the first call, when Select fills it.
//
// Default and miranda methods get no vtable slots. A call that resolves to an interface's method uses that
// interface's itable, even if it is an invokevirtual. So a conflict of defaults is an error only when it is called.
//
// A package-private method can be overridden only from its own package, so one signature may have several slots:
//
//	                             slot n   slot n+1
//	class p.A { void m() }       A.m
//	class q.B extends A { m }    A.m      B.m      B cannot see A.m, so its public m takes a new slot
//	class p.C extends B { m }    C.m      C.m      C overrides both

const (
	tableEntrySize = 4
	usualSlots     = 256 // a table of so many is built on the stack
	unlimited      = -1
	visibleOutside = classfile.AccPublic | classfile.AccProtected
)

// virtualRoom is the most slots that a class's vtable can have.
func virtualRoom(c *model.ClassOrigin) (slots int) {
	if c.Super != nil && c.File.Flags&classfile.AccInterface == 0 {
		slots = len(c.Super.Virtuals())
	}
	if c.File.Flags&classfile.AccFinal != 0 {
		return slots
	}
	for _, m := range c.File.Methods {
		if m.Flags&(classfile.AccStatic|classfile.AccPrivate) == 0 {
			slots++
		}
	}
	return slots
}

// makeMembers makes c's methods and fields, and decides how each method is dispatched.
func (r *Registry) makeMembers(c *model.Class) error {
	if err := c.MakeMembers(); err != nil {
		return err
	} else if c.IsInterface() {
		return numberInterfaceMethods(c)
	}
	c.Finalizes = r.Options.Finalization && finalizes(c)
	return r.makeVirtualTable(c, unlimited)
}

// isVirtual reports whether m can override or be overridden.
func isVirtual(m *model.Method) bool {
	return m != nil && !m.Is(classfile.AccStatic|classfile.AccPrivate) && !m.IsInitializer()
}

func canOverride(c *model.Class, m *model.Method) bool {
	return m.Is(visibleOutside) || m.Class().Package() == c.Package()
}

func numberInterfaceMethods(c *model.Class) error {
	table := make([]layout.Offset, 0, usualSlots)
	for m := range c.Methods.All {
		if isVirtual(m) {
			m.Metadata.Dispatch, m.Metadata.TableAt = layout.Interface, int32(len(table))*tableEntrySize
			table = append(table, m.Offset())
		}
	}
	return c.SetVirtuals(table)
}

// makeVirtualTable builds c's vtable. If that must have a given size, further methods go to c.VtableOverflow.
func (r *Registry) makeVirtualTable(c *model.Class, size int) error {
	var overflow []*model.Method
	table := make([]layout.Offset, 0, usualSlots)
	assign := func(m *model.Method, slot int) {
		switch {
		case m.Is(classfile.AccFinal) || c.Is(classfile.AccFinal):
		case slot == size:
			m.Metadata.Dispatch, m.Metadata.TableAt = layout.Interface, int32(len(overflow))*tableEntrySize
			overflow = append(overflow, m)
		default:
			m.Metadata.Dispatch, m.Metadata.TableAt = layout.Virtual, layout.ClassVirtualTable+int32(slot)*tableEntrySize
			if slot == len(table) {
				table = append(table, m.Offset())
			}
		}
	}
	if c.Super() != nil {
		table = append(table, c.Super().Virtuals()...)
	}
	for slot := range table {
		inherited := c.Super().Virtual(slot)
		if inherited == nil {
			continue
		}
		if m := c.DeclaredLike(inherited); isVirtual(m) && overridesSlot(c, slot) {
			table[slot] = m.Offset()
			r.noteOverride(inherited)
			// A package-private method cannot share a slot that other packages may take over.
			if m.Is(visibleOutside) || !inherited.Is(visibleOutside) {
				assign(m, slot)
			}
		}
	}
	for m := range c.MethodSlots { // the oldest first, so that a redefinition does not push them out of the table
		if isVirtual(m) && m.Failure() == nil && m.Metadata.Dispatch == layout.Direct {
			assign(m, len(table))
		}
	}
	table = append(table, make([]layout.Offset, max(size-len(table), 0))...)
	return cmp.Or(c.SetVirtuals(table), c.SetVtableOverflow(overflow))
}

func (r *Registry) noteOverride(m *model.Method) {
	if m.NotOverridden.Holds() {
		if m.NotOverridden.Break() {
			r.Space.Outdated.Store(true)
		}
		r.Space.Overridden.Add(1)
	}
}

// overridesSlot reports whether c can override any method that has held slot (JVMS 5.4.5).
// As on HotSpot, a class from before Java 7 is compared only with the method that it inherits there.
func overridesSlot(c *model.Class, slot int) bool {
	if c.File().Major < classfile.Java7 {
		return canOverride(c, c.Super().Virtual(slot))
	}
	for super := c.Super(); super != nil && slot < len(super.Virtuals()); super = super.Super() {
		if canOverride(c, super.Virtual(slot)) {
			return true
		}
	}
	return false
}

// checkFinalMethods rejects an override of a final method. It reads c's file, since it runs before c's methods are made.
func checkFinalMethods(c *model.Class) error {
	for super := c.Super(); super != nil && !c.IsInterface(); super = super.Super() {
		for final := range super.Methods.All {
			if !final.Is(classfile.AccFinal) || !isVirtual(final) || !canOverride(c, final) {
				continue
			}
			if _, overrides := virtualIn(c.File(), final); overrides {
				return model.IncompatibleClassChangeError.With("class %s overrides final method %s.%s%s", c, super, final.Name(), final.Descriptor())
			}
		}
	}
	return nil
}

func finalizes(c *model.Class) bool {
	m := c.DeclaredMethod("finalize", "()V")
	if !isVirtual(m) {
		return c.Super() != nil && c.Super().Finalizes
	}
	code, _ := c.File().Code(m.Member())
	return !slices.Equal(code.Bytecode, []byte{byte(bytecode.Return)})
}
