package nativememory

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// An Area is a range of addresses that the VM has mapped.
type Area struct {
	mem.Region
	Kind  Kind
	Owner string // the thread of a stack or of local handles
}

// Kind is what an area holds, as System.map labels it.
type Kind string

// The kinds of area.
const (
	javaHeap     Kind = "JAVAHEAP"
	metadata     Kind = "CLASS"
	code         Kind = "CODE"
	cardTable    Kind = "CARDTBL"
	gcTables     Kind = "GC"
	globals      Kind = "INTERN"
	javaStack    Kind = "STACK"
	cStack       Kind = "CSTACK"
	localHandles Kind = "HANDLES"
)

// Label names the area.
func (a Area) Label() string { return string(a.Kind) + a.Owner }

// Areas returns the VM's areas, in order of address. The C stacks are among them only while tracking is enabled.
func (k *Tracker) Areas() []Area {
	s := k.vm.Space
	areas := []Area{
		{s.Heap, javaHeap, ""}, {s.MetadataRegion(), metadata, ""}, {s.CardTableRegion(), cardTable, ""},
		{k.vm.Heap.TablesRegion(), gcTables, ""}, {s.Globals.Region(), globals, ""}, {s.Weak.Region(), globals, ""},
	}
	if k.compiler != nil {
		areas = append(areas, Area{k.compiler.CacheRegion(), code, ""})
	}
	between := func(start, end mem.Addr) mem.Region { return mem.Region{Start: start, Size: int(end - start)} }
	k.vm.Threads.Live.Each(func(e *thread.LiveThread) {
		c, owner := e.Thread.Context, fmt.Sprintf("-%d-%q", e.OSThread(), e.Name)
		areas = append(areas,
			Area{e.Thread.HandleRegion(), localHandles, owner}, Area{between(mem.Addr(c.StackStart), mem.Addr(c.StackEnd)), javaStack, owner})
		k.mu.Lock()
		defer k.mu.Unlock()
		if stack := k.cStacks[e.Thread]; stack.Size > 0 {
			areas = append(areas, Area{stack, cStack, owner})
		}
	})
	slices.SortFunc(areas, func(a, b Area) int { return cmp.Compare(a.Start, b.Start) })
	return areas
}

// usage is some memory. A mapping that the VM does not size itself is committed as far as it is resident.
type usage struct{ reserved, committed int64 }

func (u usage) plus(other usage) usage {
	return usage{u.reserved + other.reserved, u.committed + other.committed}
}

// A category is one entry of a report. Each survey has the same categories, with the same lines.
type category struct {
	name string
	usage
	lines []line
}

// A line is a format, with a %s for each figure.
type line struct {
	format  string
	figures []figure
}

type figure struct {
	value   int64
	isCount bool
}

func size(bytes int64) figure { return figure{bytes, false} }
func count(n int64) figure    { return figure{n, true} }

func newLine(format string, figures ...figure) line { return line{format, figures} }

func (u usage) line(label string) line {
	return newLine(label+"reserved=%s, committed=%s", size(u.reserved), size(u.committed))
}

func (k *Tracker) survey() []category {
	mapped := map[Kind]usage{}
	for _, a := range k.Areas() {
		mapped[a.Kind] = mapped[a.Kind].plus(usage{int64(a.Size), a.Resident()})
	}
	space, stats := k.vm.Space, k.vm.Heap.Stats()
	// The heap has addresses beyond -Xmx, for the collector to copy into.
	heap := usage{stats.Max, min(max(stats.Committed, mapped[javaHeap].committed), stats.Max)}
	copyReserve := usage{mapped[javaHeap].reserved - heap.reserved, max(mapped[javaHeap].committed-heap.committed, 0)}
	classes := usage{mapped[metadata].reserved, max(space.MetadataCommitted(), mapped[metadata].committed)}
	instanceClasses, arrayClasses := k.vm.Classes.LoadedCount()-k.vm.Classes.UnloadedCount(), int64(0)
	for c := range space.Classes.All() {
		if c.IsArray() {
			arrayClasses++
		}
	}
	var codeUsed int64
	if k.compiler != nil {
		codeUsed, _ = k.compiler.CacheUsage()
	}
	compiled := usage{mapped[code].reserved, max(codeUsed, mapped[code].committed)}
	_, threads, _, _ := k.vm.Threads.Live.Counts()
	stacks := mapped[javaStack].plus(mapped[cStack])
	k.mu.Lock()
	unsafeBytes, unsafeBlocks := k.blockBytes, int64(len(k.blocks))
	k.mu.Unlock()

	return []category{
		{"Java Heap", heap, []line{heap.line("mmap: "), newLine("used=%s, resident=%s", size(stats.Used), size(mapped[javaHeap].committed))}},
		{"Class", classes, []line{
			newLine("classes #%s", count(instanceClasses+arrayClasses)),
			newLine("  instance classes #%s, array classes #%s", count(instanceClasses), count(arrayClasses)),
			classes.line("mmap: "), newLine("used=%s", size(space.MetadataUsed())),
		}},
		{"Thread", stacks.plus(mapped[localHandles]), []line{newLine("threads #%s", count(threads)), stacks.line("stack: "), mapped[localHandles].line("local handles: ")}},
		{"Code", compiled, []line{compiled.line("mmap: "), newLine("used=%s", size(codeUsed))}},
		{"GC", mapped[cardTable].plus(mapped[gcTables]).plus(copyReserve), []line{
			mapped[cardTable].line("card table: "), mapped[gcTables].line("side tables: "), copyReserve.line("copy reserve: "),
		}},
		{"Internal", mapped[globals], []line{mapped[globals].line("global handles: ")}},
		{"Other", usage{unsafeBytes, unsafeBytes}, []line{newLine("malloc=%s tag=Other #%s", size(unsafeBytes), count(unsafeBlocks))}},
		surveyGo(space.MetadataInGo()),
	}
}

// surveyGo counts Go's memory, which in a Go host is the host's too, except what has been counted as classes.
func surveyGo(classes int64) category {
	m := mem.OfGo()
	m.Committed, m.Objects = m.Committed-classes, max(m.Objects-classes, 0)
	return category{"Go Runtime", usage{m.Mapped, m.Committed}, []line{newLine("objects=%s, goroutine stacks=%s", size(m.Objects), size(m.Stacks))}}
}
