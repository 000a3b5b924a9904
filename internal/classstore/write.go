package classstore

import (
	"cmp"
	"io"
	"time"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// MaxSize is the most that Contents.Limit may be. A store is mapped among the metadata, and must leave room there.
const MaxSize = 384 << 20

// Contents is what a store is written from.
type Contents struct {
	// Classes must stay loaded, and not be redefined, while they are written. They have passed the format checks, or are the JDK's.
	Classes []*model.Class
	// Earlier has classes that this run may not have needed, and another still may.
	Earlier *Store

	ApplicationLoader *model.Loader
	ClassPath         ClassPath
	Started           time.Time // before the VM opened any jar
	// Limit is the size beyond which the rest of the classes and bodies are left out.
	Limit int
}

// written is a class on its way into a store.
type written struct {
	entry
	file    *classfile.File
	source  string
	inJDK   bool
	origin  Origin
	loaded  []*model.Class // in different loaders
	earlier *Class
}

type writer struct {
	to      io.Writer
	pending []byte
	flushed int
	err     error
}

func (w *writer) size() int { return w.flushed + len(w.pending) }

// add writes what extend appends, at a multiple of model.StoredAlign.
func (w *writer) add(extend func([]byte) []byte) part {
	const enough = 256 << 10
	w.pending = append(w.pending, make([]byte, -len(w.pending)&(model.StoredAlign-1))...)
	if len(w.pending) >= enough {
		w.flush()
	}
	start := w.size()
	w.pending = extend(w.pending)
	return part{uint32(start), uint32(w.size() - start)}
}

func (w *writer) flush() {
	if w.err == nil {
		_, w.err = w.to.Write(w.pending)
	}
	w.flushed, w.pending = w.size(), w.pending[:0]
}

func addSlice[T any](w *writer, values []T) part {
	return w.add(func(to []byte) []byte { return append(to, mem.BytesOf(values)...) })
}

// Write writes a store. It needs no VM access, and the program may be running.
func (c *Contents) Write(to io.Writer) error {
	classes, origins := c.gather()
	w := &writer{to: to}
	var packer classfile.Packer
	var f footer
	for i, class := range classes {
		if w.size()+packer.SymbolsSize() > c.Limit*5/8 {
			classes, f.full = classes[:i], len(class.loaded) > 0
			break
		}
		class.entry.file = w.add(func(to []byte) []byte { return packer.Append(to, class.file) })
	}
	places := make([][]uint32, len(classes))
	for i, class := range classes {
		places[i] = make([]uint32, len(class.file.Methods))
		for slot := 0; slot < len(places[i]) && w.size()+packer.SymbolsSize() < c.Limit*7/8; slot++ {
			places[i][slot] = class.writeBody(w, slot)
		}
	}
	f.symbols, f.classPath, f.origins = w.add(packer.AppendSymbols), addSlice(w, []byte(c.ClassPath.String())), writeOrigins(w, origins)
	for i, class := range classes {
		class.bodies = addSlice(w, places[i])
	}
	writeDirectory(w, classes, &f)
	addSlice(w, []footer{f})
	w.flush()
	return cmp.Or(w.err, packer.Err())
}

// gather lists this run's classes, and then others of the earlier store, which has the most recently used first.
func (c *Contents) gather() (classes []*written, origins []origin) {
	var onClassPath []*written
	byIdentity, used := map[classfile.Digest]*written{}, map[*Class]bool{}
	for _, class := range c.Classes {
		file := class.FirstFile()
		var identity classfile.Digest
		if class.Trusted {
			identity = class.Identity()
		} else {
			identity = file.Digest()
		}
		w := byIdentity[identity]
		if w == nil {
			w = &written{file: file, source: class.Source(), inJDK: class.Trusted, earlier: c.Earlier.like(class)}
			byIdentity[identity], used[w.earlier], classes = w, true, append(classes, w)
		}
		if w.loaded = append(w.loaded, class); class.Loader() == c.ApplicationLoader && !w.inJDK {
			w.source, onClassPath = class.Source(), append(onClassPath, w)
		}
	}
	const leastCarried = 2000
	for i, most := 0, len(classes)+max(len(classes), leastCarried); i < c.Earlier.Len() && len(classes) < most; i++ {
		if earlier := &c.Earlier.classes[i]; !used[earlier] {
			w := &written{file: earlier.file(), inJDK: earlier.InJDK(), earlier: earlier}
			if classes = append(classes, w); earlier.Origin() != 0 {
				if w.source = c.Earlier.text(c.Earlier.origins[earlier.Origin()-1].source); !w.inJDK {
					onClassPath = append(onClassPath, w)
				}
			}
		}
	}
	origins, modules := surveyClassPath(c.ClassPath, onClassPath, c.Started), map[string]Origin{}
	for _, w := range classes {
		if w.inJDK && modules[w.source] == 0 {
			origins = append(origins, origin{kind: inJDK, source: w.source})
			modules[w.source] = Origin(len(origins))
		}
		if w.inJDK {
			w.origin = modules[w.source]
		}
	}
	return classes, origins
}

// writeBody returns where it has written a method's body, or 0 if that has never had one.
func (c *written) writeBody(w *writer, slot int) uint32 {
	for _, class := range c.loaded {
		if body := class.MethodInSlot(slot).Body.Load(); body != nil && body.HasBytecode() {
			return w.add(body.AppendStored).start
		}
	}
	if c.earlier == nil || c.earlier.bodies()[slot] == 0 {
		return 0
	}
	s := c.earlier.store
	return w.add(func(to []byte) []byte {
		return s.space.AppendUnusedBody(to, s.start+layout.Offset(c.earlier.bodies()[slot]))
	}).start
}

func writeOrigins(w *writer, origins []origin) part {
	stored := make([]storedOrigin, len(origins))
	for i, o := range origins {
		stored[i] = storedOrigin{o.kind, addSlice(w, []byte(o.path)), addSlice(w, []byte(o.source)), o.status}
	}
	return addSlice(w, stored)
}

func writeDirectory(w *writer, classes []*written, f *footer) {
	var byDigest, byName []model.IndexEntry
	entries := make([]entry, len(classes))
	for i, c := range classes {
		entries[i] = entry{c.entry.file, c.bodies, uint32(c.origin)}
		if !c.inJDK {
			byDigest = append(byDigest, model.IndexEntry{Hash: hashDigest(c.file.Digest()), Value: uint32(i + 1)})
		}
		if c.origin != 0 {
			byName = append(byName, model.IndexEntry{Hash: model.HashText(c.file.Name()), Value: uint32(i + 1)})
		}
	}
	f.entries, f.byDigest, f.byName = addSlice(w, entries), addSlice(w, model.MakeIndex(byDigest)), addSlice(w, model.MakeIndex(byName))
}
