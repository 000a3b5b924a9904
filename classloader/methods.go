package classloader

import (
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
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
	visibleOutside = classfile.AccPublic | classfile.AccProtected
)

// makeMethods makes c's methods, and decides how each is dispatched.
func (r *Registry) makeMethods(c *model.Class) error {
	methods := make([]model.Method, len(c.File.Methods))
	metadata, err := c.LoaderData.Arena.Allocate(len(methods) * int(layout.MethodSize))
	if err != nil {
		return err
	}
	c.Methods = make([]*model.Method, len(methods))
	for i := range methods {
		m, member := &methods[i], &c.File.Methods[i]
		c.Methods[i], m.Class, m.Index, m.Slot, m.Flags = m, c, uint16(i), uint32(i), member.Flags
		m.Name, m.Descriptor = c.File.Utf8(member.Name), c.File.Utf8(member.Descriptor)
		if m.Name == "<clinit>" {
			m.Flags = classfile.AccStatic // its other flags are ignored
		}
		r.register(m, metadata.Plus(int32(i)*layout.MethodSize))
	}
	if c.IsInterface() {
		numberInterfaceMethods(c)
		return nil
	}
	r.makeVirtualTable(c, math.MaxInt)
	c.Finalizes = r.Options.Finalization && finalizes(c)
	return nil
}

func (r *Registry) register(m *model.Method, metadata mem.Addr) {
	m.Metadata = mem.At[layout.Method](metadata)
	m.Metadata.ID = r.Space.Methods.Add(m)
	*metadata.Plus(layout.MethodEntry).U64() = uint64(r.Space.CallInterpreter)
}

// isVirtual reports whether m can override or be overridden.
func isVirtual(m *model.Method) bool {
	return m != nil && !m.Is(classfile.AccStatic|classfile.AccPrivate) && m.Name[0] != '<'
}

func canOverride(c *model.Class, m *model.Method) bool {
	return m.Is(visibleOutside) || m.Class.Package == c.Package
}

func numberInterfaceMethods(c *model.Class) {
	for _, m := range c.Methods {
		if isVirtual(m) {
			m.Metadata.Dispatch, m.Metadata.TableAt = layout.Interface, int32(len(c.Virtuals))*tableEntrySize
			c.Virtuals = append(c.Virtuals, m.Offset())
		}
	}
}

// makeVirtualTable builds c's vtable, of at most room slots. Further methods go to c.VtableOverflow.
func (r *Registry) makeVirtualTable(c *model.Class, room int) {
	assign := func(m *model.Method, slot int) {
		switch {
		case m.Is(classfile.AccFinal) || c.Is(classfile.AccFinal):
		case slot == room:
			m.Metadata.Dispatch, m.Metadata.TableAt = layout.Interface, int32(len(c.VtableOverflow))*tableEntrySize
			c.VtableOverflow = append(c.VtableOverflow, m)
		default:
			m.Metadata.Dispatch, m.Metadata.TableAt = layout.Virtual, layout.ClassVirtualTable+int32(slot)*tableEntrySize
			if slot == len(c.Virtuals) {
				c.Virtuals = append(c.Virtuals, m.Offset())
			}
		}
	}
	if c.Super != nil {
		c.Virtuals = append(make([]layout.Offset, 0, len(c.Super.Virtuals)+len(c.Methods)), c.Super.Virtuals...)
	}
	for slot := range c.Virtuals {
		inherited := c.Virtual(slot)
		if inherited == nil {
			continue
		}
		if m := c.DeclaredMethod(inherited.Name, inherited.Descriptor); isVirtual(m) && overridesSlot(c, slot) {
			c.Virtuals[slot] = m.Offset()
			firstOverride := inherited.NotOverridden.Holds()
			if inherited.NotOverridden.Break() {
				r.Space.Outdated.Store(true)
			}
			if firstOverride {
				r.Space.Overridden.Add(1)
			}
			// A package-private method cannot share a slot that other packages may take over.
			if m.Is(visibleOutside) || !inherited.Is(visibleOutside) {
				assign(m, slot)
			}
		}
	}
	for _, m := range c.MethodSlots() { // the oldest first, so that a redefinition does not push them out of the table
		if isVirtual(m) && m.Failure == nil && m.Metadata.Dispatch == layout.Direct {
			assign(m, len(c.Virtuals))
		}
	}
}

// overridesSlot reports whether c can override any method that has held slot (JVMS 5.4.5).
// As on HotSpot, a class from before Java 7 is compared only with the method that it inherits there.
func overridesSlot(c *model.Class, slot int) bool {
	if c.File.Major < classfile.Java7 {
		return canOverride(c, c.Super.Virtual(slot))
	}
	for super := c.Super; super != nil && slot < len(super.Virtuals); super = super.Super {
		if canOverride(c, super.Virtual(slot)) {
			return true
		}
	}
	return false
}

// checkFinalMethods rejects an override of a final method. It reads c's file, since it runs before c's methods are made.
func checkFinalMethods(c *model.Class) error {
	for super := c.Super; super != nil && !c.IsInterface(); super = super.Super {
		for _, final := range super.Methods {
			if !final.Is(classfile.AccFinal) || !isVirtual(final) || !canOverride(c, final) {
				continue
			}
			if _, overrides := virtualIn(c.File, final); overrides {
				return model.IncompatibleClassChangeError.With("class %s overrides final method %s.%s%s", c, super, final.Name, final.Descriptor)
			}
		}
	}
	return nil
}

func finalizes(c *model.Class) bool {
	m := c.DeclaredMethod("finalize", "()V")
	if !isVirtual(m) {
		return c.Super != nil && c.Super.Finalizes
	}
	code, _ := c.File.Code(m.Member())
	return !slices.Equal(code.Bytecode, []byte{byte(bytecode.Return)})
}
