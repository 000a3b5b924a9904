package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
)

// This file has the commands that tell of the heap.

func (s *session) collect(arguments) error {
	s.Heap.Collect(s.t, "Diagnostic Command")
	return nil
}

func (s *session) runFinalization(arguments) (err error) {
	if err = s.becomeJava(); err == nil {
		_, err = s.Classes.CallStatic(s.t, "java/lang/System", "runFinalization", "()V")
	}
	return err
}

func (s *session) printHeapInfo(arguments) error {
	h := s.Heap.Stats()
	s.printf("Troupe heap  total reserved %dK, committed %dK, used %dK\n", h.Max>>10, h.Committed>>10, h.Used>>10)
	s.printf(" eden space      committed %dK, used %dK\n", h.Eden.Committed>>10, h.Eden.Used>>10)
	s.printf(" survivor space  committed %dK, used %dK\n", h.Survivor.Committed>>10, h.Survivor.Used>>10)
	s.printf(" old space       committed %dK, used %dK\n", h.Old.Committed>>10, h.Old.Used>>10)
	s.printf("Metaspace    used %dK, reserved %dK\n", s.Space.MetadataUsed()>>10, s.Space.MetadataLimit()>>10)
	return nil
}

func (s *session) printFinalizerQueue(arguments) error {
	const class = "java/lang/ref/FinalizerHistogram"
	if !s.Options.Finalization {
		s.printf("Finalization is disabled\n")
		return nil
	}
	if err := s.becomeJava(); err != nil {
		return err
	}
	result, err := s.Classes.CallStatic(s.t, class, "getFinalizerHistogram", "()[L"+class+"$Entry;")
	if err != nil {
		return err
	}
	entries := result.Ref()
	if entries.Len() == 0 {
		s.printf("No instances waiting for finalization found\n")
		return nil
	}
	s.printf("Unreachable instances waiting for finalization\n#instances  class name\n-----------------------\n")
	for i := range entries.Len() {
		entry := entries.Element(i)
		s.printf("%10d  %s\n", s.Get(entry, "instanceCount").Int(), mutf8.ToGo(s.Heap.Text(s.Get(entry, "className").Ref())))
	}
	return nil
}

func (s *session) histogramCommand(a arguments) error {
	s.printHistogram(!a.on("-all"))
	return nil
}

// moduleOf returns "name@version", or "" for an unnamed module.
func moduleOf(c *model.Class) string {
	if c = c.Innermost(); c.Primitive != 0 {
		c = c.Loader.Find("java/lang/Object")
	}
	m := c.Module()
	return strings.TrimSuffix(m.Name+"@"+m.Version, "@")
}

func (s *session) printHistogram(onlyLive bool) {
	type row struct {
		name         string
		count, bytes int64
	}
	var rows []row // by the ID of the class's record
	s.t.StopTheWorld(func() {
		if onlyLive {
			s.Heap.Collect(s.t, "Heap Inspection Initiated GC")
		}
		for object := range s.Heap.Objects {
			id := int(object.ClassMetadata().ID)
			if id >= len(rows) {
				rows = append(rows, make([]row, id+1-len(rows))...)
			}
			r := &rows[id]
			if r.count, r.bytes = r.count+1, r.bytes+int64(object.Size()); r.count == 1 {
				c := s.Space.ClassOf(object)
				r.name = strings.TrimSuffix(nameOf(c)+" ("+mutf8.ToGo(moduleOf(c))+")", " ()")
			}
		}
	})
	rows = slices.DeleteFunc(rows, func(r row) bool { return r.count == 0 })
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.name, b.name)) })
	s.printf(" num     #instances         #bytes  class name (module)\n%s\n", strings.Repeat("-", 55))
	var total row
	for i, r := range rows {
		s.printf("%4d: %13d  %13d  %s\n", i+1, r.count, r.bytes, r.name)
		total.count, total.bytes = total.count+r.count, total.bytes+r.bytes
	}
	s.printf("Total %13d  %13d\n", total.count, total.bytes)
}
