package classloader

import (
	"iter"
	"strings"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// ModuleOf returns the Go side of a java.lang.Module. It is no safepoint.
func (r *Registry) ModuleOf(object model.Ref) (*model.Module, error) {
	if id := object.At(layout.MemberTarget).Atomic32().Load(); id != 0 {
		return r.Space.Modules.Get(id), nil
	}
	loader, err := r.loaderOfModule(object)
	if err != nil {
		return nil, err
	}
	return loader.Unnamed, nil
}

func (r *Registry) loaderOfModule(object model.Ref) (*model.Loader, error) {
	return r.LoaderOf(r.Space.ClassOf(object).Field("loader").Get(object).Ref())
}

// DefineModule completes m as the Go side of a named module, and gives it its
// packages. It is no safepoint.
func (r *Registry) DefineModule(object model.Ref, m *model.Module, packages []string) (err error) {
	if m.Loader, err = r.loaderOfModule(object); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if m.Loader.HasModule(m.Name) {
		return model.IllegalStateException.With("Module %s is already defined", m.Name)
	}
	first := r.javaBase.Load() == nil
	for _, name := range packages {
		if !m.Loader.Privileged && strings.HasPrefix(name+"/", "java/") {
			return model.IllegalArgumentException.With("Class loader %s tried to define prohibited package name: %s", m.Loader.Name, model.Dotted(name))
		}
		if p := m.Loader.FindPackage(name); p != nil && !first {
			return model.IllegalStateException.With("Package %s for module %s is already in %s defined to the class loader",
				model.Dotted(name), m.Name, moduleName(p.Module()))
		}
	}
	if m.Object, err = m.Loader.NewRoot(object); err != nil {
		return err
	}
	for _, name := range packages {
		m.Include(m.Loader.Package(name))
	}
	m.Loader.AddModule(m.Name)
	m.ID = r.Space.Modules.Add(m)
	object.At(layout.MemberTarget).Atomic32().Store(m.ID)
	if first {
		r.adoptEarlyClasses(m)
	}
	return nil
}

// adoptEarlyClasses gives java.base the classes that were loaded before it was defined.
func (r *Registry) adoptEarlyClasses(javaBase *model.Module) {
	r.javaBase.Store(javaBase)
	for c := range r.Space.Classes.All() {
		if c.Mirror() != model.Null {
			r.mirror.module.Set(c.Mirror(), javaBase.Object.Value())
		}
	}
}

// Modules yields the named modules.
func (r *Registry) Modules() iter.Seq[*model.Module] { return r.Space.Modules.All() }
