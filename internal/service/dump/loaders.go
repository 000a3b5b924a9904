package dump

import (
	"cmp"
	"slices"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
)

// ClassName returns the name of c as Class.getName does, in UTF-8.
func ClassName(c *model.Class) string { return mutf8.ToGo(c.String()) }

// DefinedClasses returns the classes in order of name, without arrays and primitives. It needs the world stopped.
func (d *Dumper) DefinedClasses() (classes []*model.Class) {
	for c := range d.Space.Classes.All() {
		if c.File() != nil && c.Mirror() != model.Null {
			classes = append(classes, c)
		}
	}
	slices.SortStableFunc(classes, func(a, b *model.Class) int { return cmp.Compare(a.Name(), b.Name()) })
	return classes
}

// Loader is a class loader and what it has defined.
type Loader struct {
	Object, Parent model.Ref
	Name, Class    string
	Classes        []*model.Class
}

// Loaders returns the class loaders, the boot loader first. It needs the world stopped.
func (d *Dumper) Loaders() []*Loader {
	all := []*Loader{{Class: "<boot class loader>"}}
	byObject := map[model.Ref]*Loader{model.Null: all[0]}
	field := d.Space.Known.ClassLoader.Field
	for loader := range d.Space.Loaders.All() {
		// The VM has no record of a parent that has yet to be asked for a class.
		for object := loader.Object.Get(); byObject[object] == nil; object = byObject[object].Parent {
			byObject[object] = &Loader{Object: object, Parent: field("parent").Get(object).Ref(), Class: ClassName(d.Space.ClassOf(object))}
			if name := field("name").Get(object).Ref(); name != model.Null {
				byObject[object].Name = mutf8.ToGo(d.Heap.Text(name))
			}
			all = append(all, byObject[object])
		}
	}
	for _, c := range d.DefinedClasses() {
		summary := byObject[c.Loader().Object.Get()]
		summary.Classes = append(summary.Classes, c)
	}
	return all
}
