package jcmd

import (
	"fmt"
	"strings"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/service/dump"
)

// This file has the commands that describe classes and their loaders.

func (s *session) printLoaderStats(arguments) error {
	s.t.StopTheWorld(func() {
		s.printf("%-18s  %-18s  %8s  %10s  %s\n", "ClassLoader", "Parent", "Classes", "FileBytes", "Type")
		loaders, classes, total := s.Dumps.Loaders(), 0, 0
		for _, l := range loaders {
			bytes := 0
			for _, c := range l.Classes {
				bytes += c.File().Size()
			}
			s.printf("0x%016x  0x%016x  %8d  %10d  %s\n", l.Object, l.Parent, len(l.Classes), bytes, l.Class)
			classes, total = classes+len(l.Classes), total+bytes
		}
		s.printf("Total = %-30d  %8d  %10d\n", len(loaders), classes, total)
	})
	return nil
}

func (s *session) printClasses(a arguments) error {
	states := [...]string{
		model.Loaded: "loaded", model.Linked: "linked", model.Initializing: "being_initialized", model.Failed: "initialization_error", model.Initialized: "fully_initialized",
	}
	s.t.StopTheWorld(func() {
		s.printf("%-18s  %9s  %-20s  %s\n", "KlassAddr", "FileBytes", "State", "ClassName")
		for _, c := range s.Dumps.DefinedClasses() {
			s.printf("0x%016x  %9d  %-20s  %s\n", s.Space.At(c.Offset()), c.File().Size(), states[c.State()], dump.ClassName(c))
			if a.on("-verbose") {
				s.printMembers(c)
			}
		}
	})
	return nil
}

func (s *session) printMembers(c *model.Class) {
	if c.Super() != nil {
		s.printf(" - super: %s\n", dump.ClassName(c.Super()))
	}
	for i := range c.Interfaces.All {
		s.printf(" - interface: %s\n", dump.ClassName(i))
	}
	for f := range c.Fields.All {
		s.printf(" - field: %s @%d\n", mutf8.ToGo(f.Name()+" "+f.Descriptor()), f.Offset)
	}
	for m := range c.Methods.All {
		s.printf(" - method: %s\n", mutf8.ToGo(m.Name()+m.Descriptor()))
	}
}

func (s *session) printLoaderTree(a arguments) error {
	s.t.StopTheWorld(func() {
		loaders, children := s.Dumps.Loaders(), map[model.Ref][]*dump.Loader{}
		for _, l := range loaders[1:] {
			children[l.Parent] = append(children[l.Parent], l)
		}
		var show func(l *dump.Loader, indent string)
		show = func(l *dump.Loader, indent string) {
			switch {
			case l.Object == model.Null:
				s.printf("+-- <bootstrap>\n")
			case l.Name != "":
				s.printf("%s+-- \"%s\", %s\n", indent, l.Name, l.Class)
			default:
				s.printf("%s+-- %s\n", indent, l.Class)
			}
			for i := 0; i < len(l.Classes) && a.on("show-classes"); i++ {
				s.printf("%s      %s\n", indent, dump.ClassName(l.Classes[i]))
			}
			for _, child := range children[l.Object] {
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
			if c.Loader().IsBoot() {
				return dump.ClassName(c) + "/null"
			}
			return fmt.Sprintf("%s/0x%016x", dump.ClassName(c), c.Loader().Object.Get())
		}
		isWanted := func(c *model.Class) bool { return a["classname"] == "" || dump.ClassName(c) == a["classname"] }
		for _, c := range s.Dumps.DefinedClasses() {
			subclasses[c.Super()] = append(subclasses[c.Super()], c)
			for super := c; super != nil && isWanted(c); super = super.Super() {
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
				s.printf("%s", withLoader(c))
				if c.IsInterface() {
					s.printf(" (intf)")
				}
				s.printf("\n")
				for i := 0; i < c.AllInterfaces.Len() && a.on("-i"); i++ {
					s.printf("%simplements %s\n", bars, withLoader(c.AllInterfaces.At(i)))
				}
				show(c, depth+1, all || a.on("-s") && isWanted(c))
			}
		}
		show(nil, 0, false)
	})
	return nil
}
