package model

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
)

// This file has what methods and fields share: their names, and finding them by name.
//
// A member has no name of its own. Its Slot is its index in the first version of its class's file, which has the
// name. A member that is not there is unlisted, and the class's side has its name.

// memberStatus is a set of bits.
type memberStatus uint8

const (
	unlisted memberStatus = 1 << iota
	removed
	constructor
	fillsTrace
	classInitializer
)

// unlistedMember is a linker, a stand-in, or a member that a redefinition adds.
type unlistedMember struct {
	name, descriptor string
	failure          *Throw
}

func (s *classSide) addUnlisted(record layout.Offset, member unlistedMember) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unlisted == nil {
		s.unlisted = map[layout.Offset]unlistedMember{}
	}
	s.unlisted[record] = member
}

func (s *classSide) findUnlisted(record layout.Offset) unlistedMember {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unlisted[record]
}

func (s *classSide) removeUnlisted(record layout.Offset) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.unlisted, record)
}

// memberHash lets a search pass over most members without reading their names.
type memberHash struct{ name, descriptor uint16 }

func hashMember(name, descriptor string) memberHash {
	return memberHash{quickHash(name), quickHash(descriptor)}
}

// quickHash looks at only a few bytes, since a search hashes again for each class that it looks in.
func quickHash(text string) uint16 {
	n := len(text)
	if n == 0 {
		return 0
	}
	return uint16(((n*37+int(text[n/4]))*37+int(text[n/2]))*37+int(text[n*3/4]))*37 + uint16(text[n-1])
}

func namesIn(file *classfile.File, member *classfile.Member) (name, descriptor string) {
	return file.Utf8(member.Name), file.Utf8(member.Descriptor)
}

// maxScanned is how many members are quicker to scan than to index.
const maxScanned = 400

type memberKey struct{ name, descriptor string }

type memberIndex[M Method | Field] struct {
	members atomic.Pointer[map[memberKey]*M]
}

func (x *memberIndex[M]) find(members *List[M], key memberKey, names func(*M) (string, string)) *M {
	if x.members.Load() == nil {
		index := make(map[memberKey]*M, members.Len())
		for member := range members.All {
			name, descriptor := names(member)
			index[memberKey{name, descriptor}] = member
		}
		x.members.Store(&index)
	}
	return (*x.members.Load())[key]
}

// DeclaredMethod returns c's own method of that name and descriptor, or nil.
func (c *Class) DeclaredMethod(name, descriptor string) *Method {
	if c.Methods.Len() > maxScanned {
		return c.side().methodIndex.find(&c.Methods, memberKey{name, descriptor}, (*Method).names)
	}
	hash := hashMember(name, descriptor)
	for m := range c.Methods.All {
		if m.hash == hash {
			if n, d := m.names(); n == name && d == descriptor {
				return m
			}
		}
	}
	return nil
}

// DeclaredLike is DeclaredMethod with the name and descriptor of another method.
func (c *Class) DeclaredLike(other *Method) *Method {
	if c.Methods.Len() <= maxScanned && !c.Methods.ContainsFunc(func(m *Method) bool { return m.hash == other.hash }) {
		return nil
	}
	name, descriptor := other.names()
	return c.DeclaredMethod(name, descriptor)
}

// DeclaredField returns c's own field of that name and descriptor, or nil.
func (c *Class) DeclaredField(name, descriptor string) *Field {
	if c.Fields.Len() > maxScanned {
		return c.side().fieldIndex.find(&c.Fields, memberKey{name, descriptor}, (*Field).names)
	}
	hash := hashMember(name, descriptor)
	for f := range c.Fields.All {
		if f.hash == hash {
			if n, d := f.names(); n == name && d == descriptor {
				return f
			}
		}
	}
	return nil
}

// InheritedMethod is DeclaredMethod for c and then its superclasses.
func (c *Class) InheritedMethod(name, descriptor string) *Method {
	for ; c != nil; c = c.Super() {
		if m := c.DeclaredMethod(name, descriptor); m != nil {
			return m
		}
	}
	return nil
}

// Method returns a method that the JDK is known to have.
func (c *Class) Method(name, descriptor string) *Method {
	m := c.InheritedMethod(name, descriptor)
	if m == nil {
		panic("this JDK has no method " + c.Name() + "." + name + descriptor)
	}
	return m
}

// Field returns a field of c or a superclass that the JDK is known to have.
func (c *Class) Field(name string) *Field {
	hash := quickHash(name)
	for holder := c; holder != nil; holder = holder.Super() {
		for f := range holder.Fields.All {
			if f.hash.name == hash && f.Name() == name {
				return f
			}
		}
	}
	panic("this JDK has no field " + c.Name() + "." + name)
}
