package jvm

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// The bits of MemberName.flags, above the modifiers.
const (
	isMethod        = 0x010000
	isConstructor   = 0x020000
	isField         = 0x040000
	callerSensitive = 0x100000
	trustedFinal    = 0x200000
	hiddenMember    = 0x400000
	kindShift       = 24
	kindMask        = 0xf
)

func (n *Natives) methodHandleNatives() methods {
	offset := func(_ *thread.Thread, a args) (value, error) { return value(a.Ref(0).Int(layout.MemberTarget)), nil }
	setTarget := func(_ *thread.Thread, a args) (value, error) {
		n.Classes.Boot.Find("java/lang/invoke/CallSite").Field("target").Set(a.Ref(0), a.Ref(1).Value())
		mem.Fence()
		return 0, nil
	}
	return methods{
		"registerNatives": nothing, "init": n.initMember, "expand": n.expandMember, "resolve": n.resolveMember,
		"objectFieldOffset": offset, "staticFieldOffset": offset,
		"staticFieldBase":         func(_ *thread.Thread, a args) (value, error) { return n.Get(a.Ref(0), "clazz"), nil },
		"setCallSiteTargetNormal": setTarget, "setCallSiteTargetVolatile": setTarget,
		"getMemberVMInfo": n.memberInfo,
		// The JDK's assertions compare its constants with those that the VM lists, and it lists none.
		"getNamedCon": always(0),
	}
}

// refuseReflection implements each signature-polymorphic method when reflection or JNI calls it.
func refuseReflection(t *thread.Thread, _ args) (value, error) {
	m := t.Top().Method()
	if m.Class().Name() == "java/lang/invoke/VarHandle" {
		return null, model.UnsupportedOperationException.With("VarHandle access mode methods cannot be invoked reflectively")
	}
	return null, model.UnsupportedOperationException.With("MethodHandle.%s cannot be invoked reflectively", m.Name())
}

func methodFlags(m *model.Method) int32 {
	flags := int32(m.Flags) | isMethod
	if m.IsConstructor() {
		flags ^= isMethod | isConstructor
	}
	if m.Has(model.CallerSensitive) {
		flags |= callerSensitive
	}
	if m.Has(model.Hidden) {
		flags |= hiddenMember
	}
	return flags
}

func (n *Natives) setMember(member model.Ref, holder *model.Class, flags, kind, target int32) {
	c := n.Space.ClassOf(member)
	c.Field("clazz").Set(member, holder.Mirror().Value())
	c.Field("flags").Set(member, model.Int(flags|kind<<kindShift))
	member.SetInt(layout.MemberTarget, target)
}

// setMethod fills a MemberName in. Its kind tells the JDK which linker to use.
func (n *Natives) setMethod(member model.Ref, named *model.Class, m *model.Method, dispatched bool) {
	holder, kind := m.Class(), int32(classfile.RefInvokeVirtual)
	// A redefinition may let a final method be overridden, and the handle must follow.
	unseals := n.Options.ExtendedHCR && redefine.MayLoseMembers(holder) && !m.Is(classfile.AccPrivate) && !m.IsConstructor()
	switch {
	case m.IsStatic():
		kind = classfile.RefInvokeStatic
	case !dispatched || m.Metadata.Dispatch == layout.Direct && !unseals:
		kind = classfile.RefInvokeSpecial
	case named.IsInterface() && holder.IsInterface():
		kind = classfile.RefInvokeInterface
	case holder.IsInterface():
		holder = named
	}
	n.setMember(member, holder, methodFlags(m), kind, int32(m.Offset()))
}

func (n *Natives) setField(member model.Ref, f *model.Field, setter bool) {
	flags, kind := int32(f.Flags)|isField, int32(classfile.RefGetField)
	if f.TrustedFinal() {
		flags |= trustedFinal
	}
	if f.IsStatic() {
		kind = classfile.RefGetStatic
	}
	if setter {
		kind += classfile.RefPutField - classfile.RefGetField
	}
	n.setMember(member, f.Class(), flags, kind, f.Offset)
}

// initMember makes a MemberName of a reflected field, method or constructor.
func (n *Natives) initMember(_ *thread.Thread, a args) (value, error) {
	member, reflected := a.Ref(0), a.Ref(1)
	if n.Space.ClassOf(reflected).Name() == "java/lang/reflect/Field" {
		f := n.FieldOf(reflected)
		if f.Removed() {
			return 0, f.Missing()
		}
		n.setField(member, f, false)
	} else if m := n.MethodOf(reflected); !isPolymorphic(m) {
		n.setMethod(member, m.Class(), m, true)
	}
	return 0, nil
}

func isPolymorphic(m *model.Method) bool {
	_, polymorphic := ir.Polymorphic(m.Class().Name(), m.Name())
	return polymorphic && m.IsNative()
}

// expandMember supplies the name and type of a MemberName that has only its target.
func (n *Natives) expandMember(t *thread.Thread, a args) (value, error) {
	target := a.Ref(0).Int(layout.MemberTarget)
	if target == 0 || n.Get(a.Ref(0), "flags")&isField != 0 {
		return 0, nil // a field always has its name and type
	}
	b, m := n.Build(t), n.Space.MethodAt(layout.Offset(target))
	described := fields{"name": b.Name(m.Name())}
	if n.Get(a.Ref(0), "type") == null {
		described["type"] = b.Name(m.Descriptor())
	}
	n.SetFields(a.Ref(0), described)
	return b.Result(0)
}

// memberInfo serves assertions: an offset or table index, and a holder or the member.
func (n *Natives) memberInfo(t *thread.Thread, a args) (value, error) {
	b, flags := n.Build(t), n.Get(a.Ref(0), "flags").Int()
	index, target := a.Ref(0).Int(layout.MemberTarget), t.Hold(a.Ref(0))
	switch kind := flags >> kindShift & kindMask; {
	case flags&isField != 0:
		target.Set(n.Get(a.Ref(0), "clazz").Ref())
	case kind != classfile.RefInvokeVirtual && kind != classfile.RefInvokeInterface:
		index = -1
	}
	parts := []model.Handle{b.Make(func() (model.Ref, error) { return n.Engine.Box(t, layout.Long, model.Long(int64(index))) }), target}
	return b.Result(b.Array("java/lang/Object", len(parts), func(i int) model.Handle { return parts[i] }))
}

// isPublicLookup takes a Lookup's modes, which are all set in the trusted one.
func isPublicLookup(modes int32) bool {
	const unconditional = 0x20
	return modes == unconditional
}

func (n *Natives) resolveMember(t *thread.Thread, a args) (value, error) {
	// A public lookup acts for no loader, so it imposes no loading constraints. The JDK checks its access.
	var caller *model.Class
	if a.Ref(1) != model.Null && !isPublicLookup(a.Int(2)) {
		caller = n.Space.Mirrored(a.Ref(1))
	}
	err := n.resolve(t, t.Hold(a.Ref(0)), caller)
	if speculative := a.Bool(3); err != nil && speculative {
		t.Catch()
		return null, nil
	}
	return a.Ref(0).Value(), err
}

func (n *Natives) resolve(t *thread.Thread, member model.Handle, caller *model.Class) error {
	get := func(field string) value { return n.Get(member.Get(), field) }
	if get("clazz") == null || get("name") == null || get("type") == null {
		return model.IllegalArgumentException.With("nothing to resolve")
	}
	named, name, flags := n.Space.Mirrored(get("clazz").Ref()), n.Heap.Text(get("name").Ref()), get("flags").Int()
	kind := flags >> kindShift & kindMask
	op, polymorphic := ir.Polymorphic(named.Name(), name)
	if polymorphic && op != ir.InvokeLinked {
		polymorphic = named.InheritedMethod(name, "([Ljava/lang/Object;)Ljava/lang/Object;") != nil
	}
	descriptor := n.descriptorOf(get("type").Ref(), polymorphic)
	if err := n.Classes.Link(t, named); err != nil {
		return err
	}
	if flags&isField != 0 {
		f, err := n.Classes.ResolveFieldHandle(caller, named, name, descriptor)
		if err == nil {
			n.setField(member.Get(), f, kind > classfile.RefGetStatic)
		}
		return err
	}
	var m *model.Method
	var err error
	if polymorphic && op != ir.InvokeLinked {
		m, err = n.Classes.Linker(named, op, name, descriptor)
	} else {
		m, err = n.resolveMethod(t, caller, named, name, descriptor, kind)
	}
	if err == nil {
		n.setMethod(member.Get(), named, m, kind == classfile.RefInvokeVirtual || kind == classfile.RefInvokeInterface)
	}
	return err
}

func (n *Natives) resolveMethod(t *thread.Thread, caller, named *model.Class, name, descriptor string, kind int32) (*model.Method, error) {
	if kind == classfile.RefInvokeVirtual || kind == classfile.RefInvokeInterface {
		if err := classloader.CheckMethodHolder(named, kind == classfile.RefInvokeInterface); err != nil {
			return nil, err
		}
	}
	m, err := n.Classes.ResolveMethod(t, caller, named, name, descriptor)
	if err != nil {
		return nil, err
	}
	if err := classloader.CheckStatic(m, kind == classfile.RefInvokeStatic); err != nil {
		return nil, err
	}
	if kind == classfile.RefInvokeSpecial {
		return selectSpecial(caller, named, m)
	}
	return m, nil
}

// selectSpecial refuses at once what would make an invokespecial fail to verify or to run.
// A trusted lookup has no caller.
func selectSpecial(caller, named *model.Class, m *model.Method) (_ *model.Method, err error) {
	if caller != nil {
		if named.IsInterface() && named != caller && !slices.Contains(caller.Interfaces.Slice(), named) {
			return nil, model.IncompatibleClassChangeError.With("Interface method reference: '%s', is in an indirect superinterface of %s", m.External(), caller)
		}
		if m, err = classloader.SelectSpecial(caller, named, m); err != nil {
			return nil, err
		}
	}
	// HotSpot gives a class a method that throws, in place of an interface's that it lacks.
	if m.IsAbstract() && (named.IsInterface() || !m.Class().IsInterface()) {
		return nil, model.AbstractMethodError.With("'%s'", m.External())
	}
	return m, nil
}

// descriptorOf takes a Class, a MethodType or a descriptor. If erased, every class is Object.
func (n *Natives) descriptorOf(typ model.Ref, erased bool) string {
	switch n.Space.ClassOf(typ) {
	case n.known.String:
		return n.Heap.Text(typ)
	case n.known.Class:
		if c := n.Space.Mirrored(typ); !erased || c.Primitive != 0 {
			return c.Descriptor()
		}
		return "Ljava/lang/Object;"
	}
	var descriptor strings.Builder
	descriptor.WriteByte('(')
	parameters := n.Get(typ, "ptypes").Ref()
	for i := range parameters.Len() {
		descriptor.WriteString(n.descriptorOf(parameters.Element(i), erased))
	}
	return descriptor.String() + ")" + n.descriptorOf(n.Get(typ, "rtype").Ref(), erased)
}
