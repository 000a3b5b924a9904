package dump

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/thread"
)

// HeapSummary returns how full each space of the heap is.
func (d *Dumper) HeapSummary() string {
	var out text
	h := d.Heap.Stats()
	out.printf("Troupe heap  total reserved %dK, committed %dK, used %dK\n", h.Max>>10, h.Committed>>10, h.Used>>10)
	out.printf(" eden space      committed %dK, used %dK\n", h.Eden.Committed>>10, h.Eden.Used>>10)
	out.printf(" survivor space  committed %dK, used %dK\n", h.Survivor.Committed>>10, h.Survivor.Used>>10)
	out.printf(" old space       committed %dK, used %dK\n", h.Old.Committed>>10, h.Old.Used>>10)
	out.printf("Metaspace    used %dK, reserved %dK\n", d.Space.MetadataUsed()>>10, d.Space.MetadataLimit()>>10)
	return out.String()
}

// moduleOf returns "name@version", or "" for an unnamed module.
func moduleOf(c *model.Class) string {
	if c = c.Innermost(); c.Primitive != 0 {
		c = c.Loader().Find("java/lang/Object")
	}
	m := c.Module()
	return strings.TrimSuffix(m.Name+"@"+m.Version, "@")
}

// Histogram returns the count and the bytes of each class's objects, largest first. With onlyLive, it collects first.
func (d *Dumper) Histogram(t *thread.Thread, onlyLive bool) string {
	type row struct {
		name         string
		count, bytes int64
	}
	var rows []row // by the ID of the class's metadata
	t.StopTheWorld(func() {
		if onlyLive {
			d.Heap.Collect(t, "Heap Inspection Initiated GC")
		}
		for object := range d.Heap.Objects {
			id := int(object.ClassMetadata().ID)
			if id >= len(rows) {
				rows = append(rows, make([]row, id+1-len(rows))...)
			}
			r := &rows[id]
			r.count++
			r.bytes += int64(object.Size())
			if r.count == 1 {
				c := d.Space.ClassOf(object)
				r.name = strings.TrimSuffix(ClassName(c)+" ("+mutf8.ToGo(moduleOf(c))+")", " ()")
			}
		}
	})
	rows = slices.DeleteFunc(rows, func(r row) bool { return r.count == 0 })
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.name, b.name)) })
	var out text
	out.printf(" num     #instances         #bytes  class name (module)\n%s\n", strings.Repeat("-", 55))
	var total row
	for i, r := range rows {
		out.printf("%4d: %13d  %13d  %s\n", i+1, r.count, r.bytes, r.name)
		total.count, total.bytes = total.count+r.count, total.bytes+r.bytes
	}
	out.printf("Total %13d  %13d\n", total.count, total.bytes)
	return out.String()
}
