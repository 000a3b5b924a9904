package verify

import (
	"fmt"

	"github.com/troupe-vm/troupe/internal/classfile"
)

func (c *class) load(id nameID) Class {
	loaded := c.loaded[id]
	if loaded == nil {
		var err error
		if loaded, err = c.env.Load(c.names[id]); err != nil {
			panic(failure{err})
		}
		c.loaded[id] = loaded
	}
	return loaded
}

func isInterface(c Class) bool { return c.File().Flags&classfile.AccInterface != 0 }

func (m *method) isSubclass(sub, super Class) bool {
	for ; sub != nil; sub = sub.Super() {
		m.spend(1)
		if sub == super {
			return true
		}
	}
	return false
}

// assignable reports whether a value of type from may be used as one of type to.
// Any object may be used as any interface: invokeinterface checks at run time.
func (m *method) assignable(from, to vtype) bool {
	switch {
	case from == to, to.kind == top:
		return true
	case to.kind != reference || from.kind != reference:
		return to.kind == reference && from.kind == null
	case to.holdsPrimitives(), from.asObjects().dimensions < to.dimensions:
		return false
	case to.name() == idObject:
		return true
	}
	if m.inferring {
		from = from.asObjects()
		if from.dimensions > to.dimensions {
			return isArrayInterface(to.name())
		}
	}
	target := m.load(to.name())
	switch {
	case from.dimensions > to.dimensions:
		return isArrayInterface(to.name())
	case isInterface(target):
		return true
	}
	return from.name() != idObject && m.isSubclass(m.load(from.name()), target)
}

func isArrayInterface(id nameID) bool { return id == idCloneable || id == idSerializable }

// join returns the type of a slot that holds old on one path and t on another.
func (m *method) join(old, t vtype) vtype {
	switch {
	case m.assignable(t, old):
		return old
	case !old.isObject() || !t.isObject():
		return topType
	case old.kind == null:
		return t
	}
	a, b := old.asObjects(), t.asObjects()
	if a.dimensions == b.dimensions {
		return referenceTo(m.commonSuperclass(a.name(), b.name()), a.dimensions)
	}
	if b.dimensions < a.dimensions {
		a = b
	}
	if isArrayInterface(a.name()) {
		return a
	}
	return referenceTo(idObject, a.dimensions)
}

func (m *method) commonSuperclass(a, b nameID) nameID {
	if a == idObject || b == idObject {
		return idObject
	}
	first, second := m.load(a), m.load(b)
	for first != nil && !m.isSubclass(second, first) {
		first = first.Super()
	}
	if first == nil || first.Super() == nil {
		return idObject
	}
	// To our loader the superclass's name may mean another class, or none, so
	// the type is known by the class's identity instead.
	id, ok := m.joined[first]
	if !ok {
		id = nameID(len(m.names))
		m.names, m.loaded[id], m.joined[first] = append(m.names, first.Name()), first, id
	}
	return id
}

// hasSuperNamed reports whether a superclass, direct or not, has that name.
func (c *class) hasSuperNamed(name string) bool {
	if len(c.supers) == 0 {
		for s := c.env.Current().Super(); s != nil; s = s.Super() {
			c.supers[s.Name()] = true
		}
	}
	return c.supers[name]
}

// checkProtected applies JVMS 4.10.1.8: a protected member that is inherited from
// another package may only be reached through the current class or a subclass.
func (m *method) checkProtected(r *member, receiver vtype) {
	if receiver == m.current || receiver.kind == null || !m.isProtectedElsewhere(r) {
		return
	}
	if receiver.dimensions > 0 && r.owner == objectType && r.name == "clone" {
		return // arrays make it public
	}
	// An interface may not treat a plain Object as one of its own.
	if !m.assignable(receiver, m.current) || receiver == objectType && !m.inferring {
		m.mismatch(fmt.Sprintf("Bad access to protected data in %s of %s.%s", m.op(), r.ownerName, r.name), m.describe(m.current), receiver)
	}
}

func (m *method) isProtectedElsewhere(r *member) bool {
	m.spend(len(r.ownerName))
	if !m.hasSuperNamed(r.ownerName) {
		return false
	}
	owner := m.load(r.owner.name())
	if !m.isSubclass(m.env.Current(), owner) {
		return false
	}
	for ; owner != nil; owner = owner.Super() {
		if flags, ok := m.declaration(owner, r.memberKey); ok {
			return flags&classfile.AccProtected != 0 && !m.env.SamePackage(owner)
		}
	}
	return false
}

// declaration returns the flags of a field or method that c itself declares.
func (m *method) declaration(c Class, key memberKey) (flags uint16, ok bool) {
	index := m.declared[c]
	if index == nil {
		f := c.File()
		index = make(map[memberKey]uint16, len(f.Fields)+len(f.Methods))
		for _, members := range [...][]classfile.Member{f.Fields, f.Methods} {
			for _, d := range members {
				index[memberKey{f.Utf8(d.Name), f.Utf8(d.Descriptor)}] = d.Flags
			}
		}
		m.declared[c] = index
	}
	m.spend(len(key.name) + len(key.descriptor))
	flags, ok = index[key]
	return flags, ok
}
