package classloader

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classstore"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/thread"
)

// This file uses a program's class store, and gives the JDK's own loaders a short way to the classes that they would find.
//
// A class from such a loader needs a protection domain, and a java.lang.Package with its manifest's attributes, which only
// the JDK's code can make. So the first class of each package and origin is loaded as usual. The others are
// then defined straight from the store, with the domain of that first one.

// storeUse is a registry's use of a class store.
type storeUse struct {
	*classstore.Store // nil if there is none
	search            *classstore.Search

	// These count the classes that a new snapshot or store would add, and those whose origins it would renew.
	newBoot, newOthers, stale atomic.Int64
	used, unread              atomic.Int64

	mu    sync.Mutex
	first map[originKey]*model.Class
	// taken has the classes that have been defined the short way, and that their loader has not tried to define too.
	taken map[*model.Class]bool
}

type originKey struct {
	*model.Package
	classstore.Origin
}

// storedClass is a class that has been found in the store, with a File that is its own.
type storedClass struct {
	*classstore.Class
	file *classfile.File
}

// UseStore comes before any class of the program is loaded.
func (r *Registry) UseStore(store *classstore.Store) {
	r.store.Store, r.store.first, r.store.taken = store, map[originKey]*model.Class{}, map[*model.Class]bool{}
	r.store.search = store.Search(r.classPath)
}

// Store returns what UseStore was given, or nil.
func (r *Registry) Store() *classstore.Store { return r.store.Store }

// ClassPath is what the application loader searches.
func (r *Registry) ClassPath() classstore.ClassPath { return r.classPath }

func classPathOf(o *options.Options) (p classstore.ClassPath) {
	p.Path, _ = o.Property("java.class.path")
	if p.Dir, _ = o.Property("user.dir"); p.Dir == "" {
		p.Dir, _ = os.Getwd() // without one, the boot fails
	}
	return p
}

// IsStorable reports whether a store may hold c. Classes that are made at run time are seldom seen twice.
func IsStorable(c *model.Class) bool {
	const previewMinor = 0xffff
	file := c.FirstFile()
	return file != nil && !c.Hidden && !c.Loader().IsBoot() && file.Minor != previewMinor && (c.Trusted || isFromFile(c.Source()))
}

func isFromFile(source string) bool {
	return strings.HasPrefix(source, "file:") || strings.HasPrefix(source, "jar:")
}

// Unsaved counts what has been loaded: the boot loader's classes that were not in the
// snapshot, others that were not in the store, and those that were but whose origins no longer hold.
type Unsaved struct{ Boot, Others, Stale int64 }

// Unsaved returns the counts so far.
func (r *Registry) Unsaved() Unsaved {
	return Unsaved{r.store.newBoot.Load(), r.store.newOthers.Load(), r.store.stale.Load()}
}

// StoreHits returns how many classes have come from the store, and how many of those their loaders have not had to read.
func (r *Registry) StoreHits() (used, unread int64) {
	return r.store.used.Load(), r.store.unread.Load()
}

// findInJDK finds a class whose bytes lie in the JDK's image.
func (s *storeUse) findInJDK(d *Definition) storedClass {
	if c, file := s.ByName(d.Name); c != nil && c.InJDK() && c.HasSource(d.Source) {
		return storedClass{c, file}
	}
	return storedClass{}
}

func (s *storeUse) findByDigest(digest classfile.Digest) storedClass {
	c, file := s.ByDigest(digest)
	return storedClass{c, file}
}

// noteDefined comes before any method of c can run.
func (r *Registry) noteDefined(c *model.Class, d Definition) {
	switch s := &r.store; {
	case d.stored.Class != nil:
		d.stored.OfferBodies(c)
		s.used.Add(1)
	case d.Loader.IsBoot() && c.Trusted && !c.Hidden:
		s.newBoot.Add(1)
	case IsStorable(c):
		s.newOthers.Add(1)
	}
}

// isBuiltIn reports whether loader is the JDK's platform or application loader.
func isBuiltIn(loader *model.Loader) bool { return loader.ParentName == "" && !loader.IsBoot() }

// ApplicationLoader returns the JDK's loader of the class path, which a program's own system loader does not replace.
func (r *Registry) ApplicationLoader() *model.Loader {
	for loader := range r.Space.Loaders.All() {
		if isBuiltIn(loader) && !loader.Privileged {
			return loader
		}
	}
	return nil
}

// noteOrigin comes once a class has been defined.
func (r *Registry) noteOrigin(c *model.Class, d Definition) {
	s := &r.store
	if d.stored.Class == nil || !isBuiltIn(d.Loader) || d.Bytes == nil || strings.HasSuffix(d.Source, "/") {
		return
	}
	if !d.stored.HasSource(d.Source) || !s.search.Confirm(d.stored.Class) {
		s.stale.Add(1)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if key := (originKey{c.Package(), d.stored.Origin()}); s.first[key] == nil {
		s.first[key] = c
	}
}

// findAsBuiltIn does what the loadClass of a built-in loader would, if it can. Otherwise it returns nil and no error.
func (r *Registry) findAsBuiltIn(t *thread.Thread, loader *model.Loader, name string) (*model.Class, error) {
	if !isBuiltIn(loader) || r.Agents != nil || !r.plainBoot { // an agent may change the loaders, or watch them
		return nil, nil
	}
	packageName := model.PackageName(name)
	if p := r.Boot.FindPackage(packageName); p != nil && p.Module().IsNamed() {
		c, err := r.Find(t, r.Boot, name)
		if c == nil {
			return nil, err
		}
		return r.recordInitiated(loader, c)
	}
	s, p := &r.store, loader.FindPackage(packageName)
	if p == nil {
		return nil, nil
	}
	stored, file := s.ByName(name)
	if stored == nil {
		return nil, nil
	}
	s.mu.Lock()
	first := s.first[originKey{p, stored.Origin()}]
	s.mu.Unlock()
	if first == nil || s.search.IsShadowed(stored, name) {
		return nil, nil
	}
	return r.define(t, Definition{
		Loader: loader, Name: name, Source: first.Source(), Trusted: first.Trusted, stored: storedClass{stored, file},
		ProtectionDomain: t.Hold(r.mirror.protectionDomain.Get(first.Mirror()).Ref()),
	}, true)
}

// noteTaken comes before c, which has been defined the short way, can be found.
func (s *storeUse) noteTaken(c *model.Class) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken[c] = true
	s.unread.Add(1)
}

// raced reports whether a loader is defining c because it had begun to load it before another thread took the short way.
// The loader's own lock for the name would have kept two of its calls apart.
func (s *storeUse) raced(c *model.Class, d Definition) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	raced := s.taken[c] && d.stored.Class != nil && d.Source == c.Source()
	delete(s.taken, c)
	return raced
}
