package model

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A snapshot holds the metadata byte for byte. What the model has in Go's heap is first written into the
// metadata too, as the structs of this file. Restoring makes the few loaders, modules and packages again, and
// reads no class: each gets its side when that is first needed.

// Image says where those structs are.
type Image struct {
	classes  Span[layout.Offset] // by ID, from 1. One that could not be defined is 0
	loaders  Span[loaderImage]
	modules  Span[moduleImage]
	packages Span[packageImage]
	linkers  Span[linkerImage]
	symbols  Span[byte]

	callInterpreter mem.Addr
}

type classImage struct {
	name, source, file Span[byte]
	identity           classfile.Digest
	poolWords          uint32
	poolFailed         bool
}

type linkerImage struct {
	method           layout.Offset
	name, descriptor Span[byte]
}

type loaderImage struct {
	name            Span[byte]
	object, unnamed layout.Offset // roots
	privileged      bool
	named           Span[IndexEntry]
	classes         Span[layout.Offset]
	roots           Span[Span[layout.NarrowRef]]
	size            int
}

type moduleImage struct {
	name, version, location Span[byte]
	loader                  uint32
	object                  layout.Offset
	open, readsUnnamed      bool
	reads                   Span[moduleNumber]
}

type packageImage struct {
	name, location              Span[byte]
	module                      moduleNumber
	exported, exportedToUnnamed bool
	exportedTo                  Span[moduleNumber]
}

// moduleNumber is the ID of a named module, or the negated ID of an unnamed one's loader.
type moduleNumber int32

func (m *Module) number() moduleNumber {
	if m.IsNamed() {
		return moduleNumber(m.ID)
	}
	return -moduleNumber(m.Loader.ID)
}

// ImageWriter adds to the metadata of a VM that is being saved. After a failure it does nothing more.
type ImageWriter struct {
	arena *Arena
	texts map[string]Span[byte]
	Err   error
}

// NewImageWriter needs the world to stay stopped from now on.
func (s *Space) NewImageWriter() *ImageWriter {
	return &ImageWriter{arena: s.NewArena(), texts: map[string]Span[byte]{}}
}

// Write copies values into the metadata.
func Write[T any](w *ImageWriter, values []T) (span Span[T]) {
	if w.Err == nil {
		span, w.Err = Place(w.arena, values)
	}
	return span
}

// Text is Write for a string, which it stores only once.
func (w *ImageWriter) Text(text string) Span[byte] {
	if _, known := w.texts[text]; !known {
		w.texts[text] = Write(w, []byte(text))
	}
	return w.texts[text]
}

// Text returns what ImageWriter.Text has stored, as a string that is good until the space is closed.
func (s *Space) Text(span Span[byte]) string { return s.At(span.start).Text(int(span.length)) }

func (w *ImageWriter) moduleSet(set map[*Module]bool) Span[moduleNumber] {
	var numbers []moduleNumber
	for m := range maps.Keys(set) {
		numbers = append(numbers, m.number())
	}
	return Write(w, numbers)
}

// Save writes the Go side of a space that has no compiled code, and whose classes can be neither unloaded nor redefined.
func (s *Space) Save(w *ImageWriter) (image Image) {
	if s.loaderData.Len() != s.Loaders.Len() || s.Unloaded.Load() > 0 {
		w.Err = errors.New("some classes could be unloaded")
	}
	// What each start reads comes first, so that it takes few pages.
	image.loaders, image.modules, image.packages = s.saveLoaders(w), s.saveModules(w), s.savePackages(w)
	var linkers []linkerImage
	for _, m := range s.linkers {
		linkers = append(linkers, linkerImage{m.Offset(), w.Text(m.Name()), w.Text(m.Descriptor())})
	}
	image.linkers = Write(w, linkers)
	image.classes, image.symbols = s.saveClasses(w)
	image.callInterpreter = s.CallInterpreter
	for b := range s.Bodies {
		b.details.Store(0)
	}
	return image
}

func (s *Space) saveLoaders(w *ImageWriter) Span[loaderImage] {
	var loaders []loaderImage
	for l := range s.Loaders.All() {
		var named []IndexEntry
		for name, c := range l.named {
			named = append(named, IndexEntry{HashText(name), uint32(c.Offset())})
		}
		var classes []layout.Offset
		for _, c := range l.classes {
			classes = append(classes, c.Offset())
		}
		var roots []Span[layout.NarrowRef]
		for _, block := range l.roots.blocks {
			roots = append(roots, Span[layout.NarrowRef]{offsetOf(&block[0]), uint32(len(block))})
		}
		loaders = append(loaders, loaderImage{
			w.Text(l.Name), l.Object.Offset(), l.Unnamed.Object.Offset(), l.Privileged,
			Write(w, MakeIndex(named)), Write(w, classes), Write(w, roots), l.Arena.capacity,
		})
	}
	return Write(w, loaders)
}

func (s *Space) saveModules(w *ImageWriter) Span[moduleImage] {
	var modules []moduleImage
	for m := range s.Modules.All() {
		modules = append(modules, moduleImage{
			w.Text(m.Name), w.Text(m.Version), w.Text(m.Location), m.Loader.ID, m.Object.Offset(), m.Open, m.readsUnnamed, w.moduleSet(m.reads),
		})
	}
	return Write(w, modules)
}

func (s *Space) savePackages(w *ImageWriter) Span[packageImage] {
	var packages []packageImage
	for p := range s.packages.All() {
		packages = append(packages, packageImage{
			w.Text(p.Name), w.Text(*cmp.Or(p.Location.Load(), new(string))), p.Module().number(), p.exported, p.exportedToUnnamed, w.moduleSet(p.exportedTo),
		})
	}
	return Write(w, packages)
}

func (s *Space) saveClasses(w *ImageWriter) (classes Span[layout.Offset], symbols Span[byte]) {
	offsets, images := make([]layout.Offset, s.sides.last), make([]classImage, s.sides.last)
	for c := range s.Classes.All() {
		image, side := &images[c.Metadata.ID-1], c.side()
		offsets[c.Metadata.ID-1], image.name, image.source = c.Offset(), w.Text(side.name), w.Text(side.source)
		image.identity = c.Identity()
		if pool := c.Pool(); pool != nil {
			image.poolWords, image.poolFailed = pool.words.Load(), pool.Failed.Load()
		}
		if c.redefined || c.State() == Failed {
			w.Err = errors.New(c.String() + " has been redefined, or has failed to initialize")
		}
	}
	classes = Write(w, offsets)
	var packer classfile.Packer
	for c := range s.Classes.All() {
		if file := c.File(); file != nil {
			images[c.Metadata.ID-1].file = Write(w, packer.Append(nil, file))
		}
	}
	symbols, saved := Write(w, packer.AppendSymbols(nil)), Write(w, images).In(s)
	if w.Err = cmp.Or(w.Err, packer.Err()); w.Err == nil {
		for c := range s.Classes.All() {
			c.image.Store(&saved[c.Metadata.ID-1])
		}
	}
	return classes, symbols
}

// Restore takes the place of all that s holds, which is only its boot loader. The image's metadata has been mapped.
func (s *Space) Restore(image *Image) {
	s.imageFiles = classfile.NewUnpacker(image.symbols.In(s))
	offsets := image.classes.In(s)
	s.sides.reserve(len(offsets))
	s.Classes.reserve(len(offsets))
	for i, offset := range offsets {
		if offset != 0 {
			s.Classes.entry(uint32(i + 1)).Store(s.ClassAt(offset))
		}
	}
	for i, saved := range image.loaders.In(s) {
		l := s.Loaders.Get(1)
		if i > 0 {
			l = s.newLoader(false, s.Text(saved.name))
			l.ID = s.Loaders.Add(l)
		}
		l.restore(&saved)
	}
	s.restoreModules(image)
	for _, saved := range image.linkers.In(s) {
		m := s.MethodAt(saved.method)
		m.Class().side().addUnlisted(saved.method, unlistedMember{name: s.Text(saved.name), descriptor: s.Text(saved.descriptor)})
		s.AddLinker(m)
	}

	if image.callInterpreter != s.CallInterpreter { // the executable is position-independent. This copies most pages
		setEntry := func(m *Method) bool {
			m.Metadata.Entry.Store(uint64(s.CallInterpreter))
			m.Metadata.RegisterEntry.Store(uint64(s.StoreArguments))
			return true
		}
		slices.Values(s.linkers)(setEntry)
		for c := range s.Classes.All() {
			c.Methods.All(setEntry)
		}
	}
}

func (s *Space) rootAt(offset layout.Offset) Root {
	if offset == 0 {
		return 0
	}
	return Root(s.At(offset))
}

func (l *Loader) restore(saved *loaderImage) {
	s := l.space
	l.Object, l.Unnamed.Object, l.Privileged = s.rootAt(saved.object), s.rootAt(saved.unnamed), saved.privileged
	l.restored, l.Arena.capacity = saved.named.In(s), saved.size
	classes := saved.classes.In(s)
	l.classes, l.mirrors = make([]*Class, len(classes)), make([]Root, len(classes))
	for i, offset := range classes {
		l.classes[i] = s.ClassAt(offset)
		l.mirrors[i] = Root(s.At(offset).Plus(layout.ClassMirror))
	}
	for _, block := range saved.roots.In(s) {
		l.roots.blocks = append(l.roots.blocks, slices.Clip(block.In(s)))
	}
}

func (s *Space) restoreModules(image *Image) {
	find := func(number moduleNumber) *Module {
		if number < 0 {
			return s.Loaders.Get(uint32(-number)).Unnamed
		}
		return s.Modules.Get(uint32(number))
	}
	setOf := func(numbers Span[moduleNumber]) (set map[*Module]bool) {
		if numbers.length > 0 {
			set = make(map[*Module]bool, numbers.length)
		}
		for _, number := range numbers.In(s) {
			set[find(number)] = true
		}
		return set
	}
	for _, saved := range image.modules.In(s) {
		m := &Module{
			Name: s.Text(saved.name), Version: s.Text(saved.version), Location: s.Text(saved.location),
			Loader: s.Loaders.Get(saved.loader), Object: s.rootAt(saved.object), Open: saved.open, readsUnnamed: saved.readsUnnamed,
		}
		m.ID = s.Modules.Add(m)
		m.Loader.AddModule(m.Name)
	}
	for i, saved := range image.modules.In(s) {
		s.Modules.Get(uint32(i + 1)).reads = setOf(saved.reads)
	}
	packages := make([]Package, image.packages.length)
	s.Loaders.Get(1).packages = make(map[string]*Package, len(packages)/2)
	for i, saved := range image.packages.In(s) {
		p, m := &packages[i], find(saved.module)
		p.Name, p.exported, p.exportedToUnnamed, p.exportedTo = s.Text(saved.name), saved.exported, saved.exportedToUnnamed, setOf(saved.exportedTo)
		if saved.location.length > 0 {
			p.Location.Store(new(s.Text(saved.location)))
		}
		p.module.Store(m)
		p.id, m.Loader.packages[p.Name] = s.packages.Add(p), p
	}
}

// restoreSide makes the side of a class from a snapshot.
func (c *Class) restoreSide() *classSide {
	s, image := spaceOf(c), c.image.Load()
	if image == nil {
		panic("BUG: a class is used after it has been unloaded")
	}
	side := &classSide{name: s.Text(image.name), source: s.Text(image.source)}
	if image.file.length > 0 {
		side.first = s.imageFiles.File(image.file.In(s))
		if side.file = side.first; c.State() != Loaded {
			pool := NewPool(c, side.file)
			pool.words.Store(image.poolWords)
			pool.Failed.Store(image.poolFailed)
			side.pool.Store(pool)
		}
	}
	s.sides.entry(c.Metadata.ID).CompareAndSwap(nil, side)
	return s.sides.Get(c.Metadata.ID)
}
