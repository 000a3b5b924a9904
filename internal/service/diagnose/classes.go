package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
)

// This file has the commands that tell of classes and their loaders.

func nameOf(c *model.Class) string { return mutf8.ToGo(c.String()) }

// definedClasses leaves out arrays and primitives. It needs the world stopped.
func (d *Tools) definedClasses() (classes []*model.Class) {
	for c := range d.Space.Classes.All() {
		if c.File != nil && c.Metadata != nil && c.Mirror() != model.Null {
			classes = append(classes, c)
		}
	}
	slices.SortStableFunc(classes, func(a, b *model.Class) int { return cmp.Compare(a.Name, b.Name) })
	return classes
}

// loaderSummary is a class loader and what it has defined.
type loaderSummary struct {
	object, parent model.Ref
	name, class    string
	classes        []*model.Class
}

// loaders puts the boot loader first. It needs the world stopped.
func (d *Tools) loaders() []*loaderSummary {
	all := []*loaderSummary{{class: "<boot class loader>"}}
	byObject := map[model.Ref]*loaderSummary{model.Null: all[0]}
	field := d.Space.Known.ClassLoader.Field
	for loader := range d.Space.Loaders.All() {
		// The VM has no record of a parent that has yet to be asked for a class.
		for object := loader.Object.Get(); byObject[object] == nil; object = byObject[object].parent {
			byObject[object] = &loaderSummary{object: object, parent: field("parent").Get(object).Ref(), class: nameOf(d.Space.ClassOf(object))}
			if name := field("name").Get(object).Ref(); name != model.Null {
				byObject[object].name = mutf8.ToGo(d.Heap.Text(name))
			}
			all = append(all, byObject[object])
		}
	}
	for _, c := range d.definedClasses() {
		summary := byObject[c.Loader.Object.Get()]
		summary.classes = append(summary.classes, c)
	}
	return all
}

func (s *session) printLoaderStats(arguments) error {
	s.t.StopTheWorld(func() {
		s.printf("%-18s  %-18s  %8s  %10s  %s\n", "ClassLoader", "Parent", "Classes", "FileBytes", "Type")
		loaders, classes, total := s.loaders(), 0, 0
		for _, l := range loaders {
			bytes := 0
			for _, c := range l.classes {
				bytes += len(c.File.Bytes)
			}
			s.printf("0x%016x  0x%016x  %8d  %10d  %s\n", l.object, l.parent, len(l.classes), bytes, l.class)
			classes, total = classes+len(l.classes), total+bytes
		}
		s.printf("Total = %-30d  %8d  %10d\n", len(loaders), classes, total)
	})
	return nil
}

func (s *session) printLoaderTree(a arguments) error {
	s.t.StopTheWorld(func() {
		loaders, children := s.loaders(), map[model.Ref][]*loaderSummary{}
		for _, l := range loaders[1:] {
			children[l.parent] = append(children[l.parent], l)
		}
		var show func(l *loaderSummary, indent string)
		show = func(l *loaderSummary, indent string) {
			switch {
			case l.object == model.Null:
				s.printf("+-- <bootstrap>\n")
			case l.name != "":
				s.printf("%s+-- \"%s\", %s\n", indent, l.name, l.class)
			default:
				s.printf("%s+-- %s\n", indent, l.class)
			}
			for i := 0; i < len(l.classes) && a.on("show-classes"); i++ {
				s.printf("%s      %s\n", indent, nameOf(l.classes[i]))
			}
			for _, child := range children[l.object] {
				show(child, indent+"      ")
			}
		}
		show(loaders[0], "")
	})
	return nil
}

func (s *session) printHierarchy(a arguments) error {
	s.t.StopTheWorld(func() {
		subclasses, shown := map[*model.Class][]*model.Class{}, map[*model.Class]bool{}
		withLoader := func(c *model.Class) string {
			if c.Loader.IsBoot() {
				return nameOf(c) + "/null"
			}
			return fmt.Sprintf("%s/0x%016x", nameOf(c), c.Loader.Object.Get())
		}
		isWanted := func(c *model.Class) bool { return a["classname"] == "" || nameOf(c) == a["classname"] }
		for _, c := range s.definedClasses() {
			subclasses[c.Super] = append(subclasses[c.Super], c)
			for super := c; super != nil && isWanted(c); super = super.Super {
				shown[super] = true
			}
		}
		var show func(super *model.Class, depth int, all bool)
		show = func(super *model.Class, depth int, all bool) {
			for _, c := range subclasses[super] {
				if !all && !shown[c] {
					continue
				}
				bars := strings.Repeat("|  ", depth)
				if depth > 0 {
					s.printf("%s|--", bars[len("|  "):])
				}
				if s.printf("%s", withLoader(c)); c.IsInterface() {
					s.printf(" (intf)")
				}
				s.printf("\n")
				for i := 0; i < len(c.AllInterfaces) && a.on("-i"); i++ {
					s.printf("%simplements %s\n", bars, withLoader(c.AllInterfaces[i]))
				}
				show(c, depth+1, all || a.on("-s") && isWanted(c))
			}
		}
		show(nil, 0, false)
	})
	return nil
}
