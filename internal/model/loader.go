package model

import (
	"cmp"
	"strings"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
)

// Loader is a class loader. Its LoaderData is unloadable unless it is one of the JDK's built-in loaders.
type Loader struct {
	*LoaderData
	ID uint32
	// Object is the java.lang.ClassLoader. It is zero for the boot loader.
	Object  Root
	Unnamed *Module
	// Name is how error messages show the loader.
	Name string
	// ParentName is the Name of its parent. It is empty for the JDK's three loaders.
	ParentName string
	// Privileged is set for the boot and platform loaders.
	Privileged bool
	// Symbols has the text of its classes, once it has many.
	Symbols classfile.Symbols

	restored Index // is named for a snapshot's classes

	mu       invariant.RWMutex[invariant.Metadata]
	named    map[string]*Class // those it defined or initiated
	packages map[string]*Package
	modules  map[string]bool // the names of those it defined
}

// NewLoader returns a loader with no classes. Object is null for the boot loader.
func (s *Space) NewLoader(object Ref, name string) (l *Loader, err error) {
	l = s.newLoader(object != Null, name)
	if object != Null {
		if l.Object, err = l.NewRoot(object); err != nil {
			l.loader = nil
			l.Abandon()
			return nil, err
		}
		l.DependOn(l.Object)
	}
	l.ID = s.Loaders.Add(l)
	return l, nil
}

func (s *Space) newLoader(unloadable bool, name string) *Loader {
	l := &Loader{LoaderData: s.NewLoaderData(unloadable), Name: name, named: map[string]*Class{}, packages: map[string]*Package{}}
	l.Unnamed, l.loader = &Module{Loader: l}, l
	return l
}

// IsBoot reports whether l is the boot loader.
func (l *Loader) IsBoot() bool { return l.Object == 0 }

// Find returns the class that l has loaded under name, or nil.
func (l *Loader) Find(name string) *Class {
	if c := l.findRestored(name); c != nil {
		return c
	}
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.named[name]
}

func (l *Loader) findRestored(name string) *Class {
	if l.restored != nil {
		for offset := range l.restored.Find(HashText(name)) {
			if c := l.space.ClassAt(layout.Offset(offset)); c.Name() == name {
				return c
			}
		}
	}
	return nil
}

// Record notes that l has loaded c, unless it has a class of that name already.
// It returns the class that l now has.
func (l *Loader) Record(c *Class) *Class {
	l.mu.Lock()
	defer l.mu.Unlock()
	if earlier := cmp.Or(l.findRestored(c.Name()), l.named[c.Name()]); earlier != nil {
		return earlier
	}
	l.named[c.Name()] = c
	return c
}

// Package returns l's run-time package of that internal name, making it if need be.
func (l *Loader) Package(name string) *Package {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.packages[name]
	if p == nil {
		p = &Package{Name: name}
		p.module.Store(l.Unnamed)
		p.id, l.packages[name] = l.space.packages.Add(p), p
	}
	return p
}

// FindPackage returns l's package of that internal name, or nil.
func (l *Loader) FindPackage(name string) *Package {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.packages[name]
}

// Packages returns all of l's packages.
func (l *Loader) Packages() []*Package {
	l.mu.RLock()
	defer l.mu.RUnlock()
	all := make([]*Package, 0, len(l.packages))
	for _, p := range l.packages {
		all = append(all, p)
	}
	return all
}

// PackageName returns the package part of an internal class name.
func PackageName(class string) string { return class[:max(strings.LastIndexByte(class, '/'), 0)] }

// Package is a run-time package. Two classes are in the same one if the pointers are equal.
type Package struct {
	Name string
	// Location is where the boot loader first found a class of the package.
	Location atomic.Pointer[string]

	id     uint32
	module atomic.Pointer[Module]
	// The module's lock guards these.
	exported, exportedToUnnamed bool
	exportedTo                  map[*Module]bool
}

// Module returns the module that p belongs to.
func (p *Package) Module() *Module { return p.module.Load() }

// Module is a run-time module.
type Module struct {
	ID                      uint32
	Name, Version, Location string // Name is empty for an unnamed module
	Loader                  *Loader
	Object                  Root
	Open                    bool

	mu           invariant.RWMutex[invariant.Metadata]
	reads        map[*Module]bool
	readsUnnamed bool
}

// HasModule reports whether l has defined a module of that name.
func (l *Loader) HasModule(name string) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.modules[name]
}

// AddModule records that l has defined a module of that name.
func (l *Loader) AddModule(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.modules == nil {
		l.modules = map[string]bool{}
	}
	l.modules[name] = true
}

// IsNamed reports whether m has a name.
func (m *Module) IsNamed() bool { return m.Name != "" }

// Include moves p into m.
func (m *Module) Include(p *Package) { p.module.Store(m) }

// AddReads lets m read other, or every unnamed module if other is nil.
func (m *Module) AddReads(other *Module) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if other == nil {
		m.readsUnnamed = true
		return
	}
	if m.reads == nil {
		m.reads = map[*Module]bool{}
	}
	m.reads[other] = true
}

// Reads reports whether m reads other.
func (m *Module) Reads(other *Module) bool {
	if m == other || !m.IsNamed() || other.Name == "java.base" {
		return true
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.reads[other] || m.readsUnnamed && !other.IsNamed()
}

func (p *Package) update(change func()) {
	m := p.Module()
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

// ExportToAll exports p with no qualification.
func (p *Package) ExportToAll() { p.update(func() { p.exported = true }) }

// ExportToUnnamed exports p to every unnamed module.
func (p *Package) ExportToUnnamed() { p.update(func() { p.exportedToUnnamed = true }) }

// ExportTo exports p to one module.
func (p *Package) ExportTo(reader *Module) {
	p.update(func() {
		if p.exportedTo == nil {
			p.exportedTo = map[*Module]bool{}
		}
		p.exportedTo[reader] = true
	})
}

// IsExportedTo reports whether code in reader may use p's public classes.
func (p *Package) IsExportedTo(reader *Module) bool {
	m := p.Module()
	if m == reader || m.Open || !m.IsNamed() {
		return true
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return p.exported || p.exportedTo[reader] || p.exportedToUnnamed && !reader.IsNamed()
}
