// Package classstore reads and writes a program's class store: the classes that it has loaded, other than the
// boot loader's, parsed and with the bodies of the methods that have run.
//
// A snapshot cannot hold these as classes. Their loaders are made by the program, and each must still be asked for a class at
// the usual moment, and may answer with other bytes than last time. So a store holds only what follows from the bytes,
// and a class is found by their digest when a loader defines it. That serves any loader, and changed bytes simply miss.
//
//	files     packed (classfile.Packer), in the order of loading. Never written, so processes share them
//	bodies    as model.Body.AppendStored gives them. Each runs where it lies
//	symbols   of all the files
//	directory for each class: its file, its bodies and its origin; two indexes of those; the class path
//	footer    where each of those parts is
//
// An origin lets the JDK's own loaders skip reading a class: see classpath.go. A store is mapped
// among the metadata of one VM, and is trusted, since package sharedcache has checked it.
package classstore

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// part is some bytes of a store.
type part struct{ start, size uint32 }

type footer struct {
	symbols, entries, byDigest, byName, origins part
	classPath                                   part // the one that the origins are for
	full                                        bool // some classes of the last run did not fit
}

type entry struct {
	file   part
	bodies part   // for each method, where its body is, or 0
	origin uint32 // one more than an index in the origins, or 0
}

// Store is a mapped store. Its methods are safe from any goroutine, and a nil Store is empty.
type Store struct {
	space *model.Space
	start layout.Offset
	bytes []byte

	files            *classfile.Unpacker
	classes          []Class
	entries          []entry
	byDigest, byName model.Index
	origins          []storedOrigin
	classPath        part
	full             bool
}

// Class is a class in a store.
type Class struct {
	store  *Store
	number uint32
	taken  atomic.Bool // a class has been offered its bodies
}

// Map maps what Write has written.
func Map(space *model.Space, file mem.FilePart) (*Store, error) {
	start, err := space.MapMetadata(file)
	if err != nil {
		return nil, err
	}
	s := &Store{space: space, start: start, bytes: space.At(start).Bytes(file.Size)}
	f := &mem.View[footer](s.bytes[file.Size-mem.SizeOf[footer]():])[0]
	s.files, s.entries, s.origins = classfile.NewUnpacker(s.part(f.symbols)), mem.View[entry](s.part(f.entries)), mem.View[storedOrigin](s.part(f.origins))
	s.byDigest, s.byName, s.classPath = mem.View[model.IndexEntry](s.part(f.byDigest)), mem.View[model.IndexEntry](s.part(f.byName)), f.classPath
	s.full, s.classes = f.full, make([]Class, len(s.entries))
	for i := range s.classes {
		s.classes[i].store, s.classes[i].number = s, uint32(i)
	}
	return s, nil
}

func (s *Store) part(p part) []byte { return s.bytes[p.start:][:p.size] }

func (s *Store) text(p part) string {
	return s.space.At(s.start + layout.Offset(p.start)).Text(int(p.size))
}

// Len is the number of classes.
func (s *Store) Len() int {
	if s == nil {
		return 0
	}
	return len(s.classes)
}

// IsFull reports whether some classes have been left out for lack of room.
func (s *Store) IsFull() bool { return s != nil && s.full }

func hashDigest(digest classfile.Digest) uint32 { return binary.LittleEndian.Uint32(digest[:]) }

// ByDigest returns the class that has those bytes, or nil. The JDK's classes have no digests.
func (s *Store) ByDigest(digest classfile.Digest) (*Class, *classfile.File) {
	if s == nil {
		return nil, nil
	}
	return s.find(s.byDigest, hashDigest(digest), func(file *classfile.File) bool { return file.Digest() == digest })
}

// ByName returns the class of that name that has an origin, or nil.
func (s *Store) ByName(name string) (*Class, *classfile.File) {
	if s == nil {
		return nil, nil
	}
	return s.find(s.byName, model.HashText(name), func(file *classfile.File) bool { return file.Name() == name })
}

// Has reports whether the store has the file of a loaded class.
func (s *Store) Has(class *model.Class) bool { return s.like(class) != nil }

func (s *Store) like(class *model.Class) *Class {
	if !class.Trusted {
		c, _ := s.ByDigest(class.FirstFile().Digest())
		return c
	} else if c, _ := s.ByName(class.Name()); c != nil && c.InJDK() {
		return c
	}
	return nil
}

func (s *Store) find(index model.Index, hash uint32, matches func(*classfile.File) bool) (*Class, *classfile.File) {
	for number := range index.Find(hash) {
		c := &s.classes[number-1]
		if file := c.file(); matches(file) {
			return c, file
		}
	}
	return nil, nil
}

func (c *Class) entry() *entry { return &c.store.entries[c.number] }

func (c *Class) file() *classfile.File { return c.store.files.File(c.store.part(c.entry().file)) }

func (c *Class) bodies() []uint32 { return mem.View[uint32](c.store.part(c.entry().bodies)) }

// OfferBodies gives the stored bodies to the first class that is defined from c.
func (c *Class) OfferBodies(defined *model.Class) {
	if !c.taken.Swap(true) {
		defined.AdoptStoredBodies(c.store.start, c.bodies())
	}
}
