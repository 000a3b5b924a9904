package jvm

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

func (n *Natives) module() methods {
	// Java has checked the arguments: the package is the module's own.
	export := func(change func(p *model.Package, a args) error) thread.Native {
		return func(_ *thread.Thread, a args) (value, error) {
			m, err := n.Classes.ModuleOf(a.Ref(0))
			if err != nil {
				return 0, err
			}
			return 0, change(m.Loader.Package(model.Slashed(n.Heap.Text(a.Ref(1)))), a)
		}
	}
	return methods{
		"defineModule0":           n.defineModule,
		"addReads0":               n.addReads,
		"addExportsToAll0":        export(func(p *model.Package, _ args) error { p.ExportToAll(); return nil }),
		"addExportsToAllUnnamed0": export(func(p *model.Package, _ args) error { p.ExportToUnnamed(); return nil }),
		"addExports0": export(func(p *model.Package, a args) error {
			reader, err := n.Classes.ModuleOf(a.Ref(2))
			if err == nil {
				p.ExportTo(reader)
			}
			return err
		}),
	}
}

func (n *Natives) defineModule(_ *thread.Thread, a args) (value, error) {
	m := &model.Module{
		Name: n.Heap.Text(n.Get(a.Ref(0), "name").Ref()), Open: a.Bool(1), Version: n.Heap.Text(a.Ref(2)), Location: n.Heap.Text(a.Ref(3)),
	}
	var packages []string
	for i, names := int32(0), a.Ref(4); names != model.Null && i < names.Len(); i++ {
		packages = append(packages, model.Slashed(n.Heap.Text(names.Element(i))))
	}
	return 0, n.Classes.DefineModule(a.Ref(0), m, packages)
}

func (n *Natives) addReads(_ *thread.Thread, a args) (value, error) {
	var read *model.Module
	reader, err := n.Classes.ModuleOf(a.Ref(0))
	if err == nil && a.Ref(1) != model.Null {
		read, err = n.Classes.ModuleOf(a.Ref(1))
	}
	if err == nil {
		reader.AddReads(read)
	}
	return 0, err
}
