package ssa

import (
	"cmp"
	"slices"

	"github.com/troupe-vm/troupe/internal/ir"
)

// The builder needs every loop to have one entry. Bytecode need not: Kotlin resumes a coroutine in the middle of its
// loop, a generated scanner jumps from any state to any other, and on-stack replacement enters a nest from the inside.
// So the regions of a body are first made reducible, in one of two ways.
//
// Splitting gives the other entries a copy of the loop, as far as its header. It costs only code:
//
//	entry → A ⇄ B ← resume        becomes        entry → A ⇄ B,  resume → B' → A
//
// It can take exponential room, so it has a budget. Past that, a dispatcher becomes the header. Every edge to one of
// the entries goes there instead, with the entry's number, and it switches on that. The back end later jumps straight
// to the case, so the cost is only in what the optimizer knows.
//
// Edges that the profile has never seen are left out first. That alone does for a coroutine that is never suspended.

// region is a basic block of the lowered code, or a copy of one. A call, a type
// test or a check that often throws also ends one, since it can finish on many paths.
type region struct {
	start, last int32
	edges       []edge
	preds       []*region
	sorted      int    // the last of flow.sorts that has reached it
	number      int    // in reverse postorder
	assigned    bitset // for a loop's header, the slots that the loop writes
	dispatches  bool   // it has no instructions, and its edges are the entries of its loop
}

type edge struct {
	target int32 // the instruction
	to     *region
	key    int // if it leads to a dispatcher, which of that one's edges to go on by
}

func (r *region) edgeTo(target int32) (edge, bool) {
	i, found := slices.BinarySearchFunc(r.edges, target, func(e edge, target int32) int { return cmp.Compare(e.target, target) })
	if !found {
		return edge{}, false
	}
	return r.edges[i], true
}

func (f *flow) findRegions() {
	const leastBudget = 200
	p := f.Program
	f.starts = make([]bool, len(p.Code))
	f.starts[f.entry] = true
	for i := range p.Code {
		if op := p.Code[i].Op; op.Branches() || op == ir.Switch || op == ir.InstanceOf || f.mayThrow(int32(i)) {
			f.successors(int32(i), func(next int32) { f.starts[next] = true })
		}
	}
	made := make([]*region, len(p.Code))
	var at func(start int32) *region
	at = func(start int32) *region {
		if made[start] != nil {
			return made[start]
		}
		r := &region{start: start, last: start}
		for made[start] = r; p.Code[r.last].Op.FallsThrough() && !p.Code[r.last].Op.Branches() && !f.starts[r.last+1]; {
			r.last++
		}
		f.successors(r.last, func(next int32) { r.edges = append(r.edges, edge{target: next}) })
		slices.SortFunc(r.edges, func(a, b edge) int { return cmp.Compare(a.target, b.target) })
		r.edges = slices.Compact(r.edges)
		for i := range r.edges {
			r.edges[i].to = at(r.edges[i].target)
		}
		return r
	}
	f.before = &region{start: f.entry, last: f.entry - 1, edges: []edge{{target: f.entry, to: at(f.entry)}}}
	if f.sortRegions(); !f.findLoops() || f.entry != 0 {
		f.budget = max(len(p.Code), leastBudget)
		f.reduce(slices.Clone(f.order))
		f.sortRegions()
		f.findLoops()
	}
}

// sortRegions finds the order and the predecessors.
func (f *flow) sortRegions() {
	f.order, f.sorts = nil, f.sorts+1
	var visit func(r *region)
	visit = func(r *region) {
		r.sorted, r.preds, r.assigned = f.sorts, nil, nil
		for _, e := range r.edges {
			if e.to.sorted != f.sorts {
				visit(e.to)
			}
			e.to.preds = append(e.to.preds, r)
		}
		f.order = append(f.order, r)
	}
	visit(f.before)
	slices.Reverse(f.order)
	for i, r := range f.order {
		r.number = i
	}
}

// findLoops sets what each loop assigns. It reports false if one has two entries.
func (f *flow) findLoops() bool {
	var inside []*region // by number: the last header whose loop it was found in
	for _, header := range f.order {
		work := slices.DeleteFunc(slices.Clone(header.preds), func(pred *region) bool { return pred.number < header.number })
		if len(work) == 0 {
			continue
		}
		if inside == nil {
			inside = make([]*region, len(f.order))
		}
		f.loops, header.assigned = true, f.newSet()
		if len(f.Program.Handlers) > 0 {
			header.assigned.add(f.number(f.Program.Stack)) // where an exception arrives
		}
		for work = append(work, header); len(work) > 0; {
			r := work[len(work)-1]
			if work = work[:len(work)-1]; r.number < header.number {
				return false
			} else if inside[r.number] == header {
				continue
			}
			inside[r.number] = header
			for _, in := range f.Program.Code[r.start : r.last+1] {
				if in.Op.Defines() {
					header.assigned.add(f.number(in.A))
				}
			}
			if r != header {
				work = append(work, r.preds...)
			}
		}
	}
	return true
}

// reduce gives one entry to each cycle that lies within some regions.
func (f *flow) reduce(regions []*region) {
	for _, cycle := range cyclesAmong(regions) {
		f.tick()
		inside := setOf(cycle)
		entries := slices.DeleteFunc(slices.Clone(cycle), func(r *region) bool {
			return !slices.ContainsFunc(r.preds, func(pred *region) bool { return !inside[pred] })
		})
		slices.SortStableFunc(entries, byStart)
		header := entries[0]
		top := slices.MinFunc(cycle, byStart)
		if f.entry != 0 && header.start == f.entry && top.start < f.entry && f.split(top, entries, inside) {
			header = top // or an inner loop would share its header with the outer one, and not be counted
		} else if len(entries) > 1 && !f.split(header, entries[1:], inside) {
			header = f.addDispatcher(entries)
		}
		f.reduce(slices.DeleteFunc(cycle, func(r *region) bool { return r == header }))
	}
}

func byStart(a, b *region) int { return cmp.Compare(a.start, b.start) }

func setOf(regions []*region) map[*region]bool {
	set := make(map[*region]bool, len(regions))
	for _, r := range regions {
		set[r] = true
	}
	return set
}

// cyclesAmong returns the strongly connected components that have several regions (Kosaraju's algorithm).
func cyclesAmong(regions []*region) (cycles [][]*region) {
	left := setOf(regions)
	var finished, component []*region
	var forward, backward func(r *region)
	forward = func(r *region) {
		if left[r] {
			left[r] = false
			for _, e := range r.edges {
				forward(e.to)
			}
			finished = append(finished, r)
		}
	}
	backward = func(r *region) {
		if left[r] {
			left[r], component = false, append(component, r)
			for _, pred := range r.preds {
				backward(pred)
			}
		}
	}
	for _, r := range regions {
		forward(r)
	}
	left = setOf(regions)
	for _, r := range slices.Backward(finished) {
		component = nil
		if backward(r); len(component) > 1 {
			cycles = append(cycles, component)
		}
	}
	return cycles
}

// split copies what a cycle's other entries reach before its header, if the budget allows.
func (f *flow) split(header *region, others []*region, inside map[*region]bool) bool {
	reached, seen, cost := slices.Clone(others), setOf(others), 0
	for i := 0; i < len(reached); i++ {
		cost += int(reached[i].last - reached[i].start + 1)
		for _, e := range reached[i].edges {
			if inside[e.to] && e.to != header && !seen[e.to] {
				seen[e.to], reached = true, append(reached, e.to)
			}
		}
	}
	if cost > f.budget {
		return false
	}
	f.budget -= cost
	copyOf, copies := map[*region]*region{}, make([]*region, len(reached))
	for i, r := range reached {
		copies[i] = &region{start: r.start, last: r.last, edges: slices.Clone(r.edges)}
		copyOf[r] = copies[i]
	}
	for _, r := range slices.Concat(f.order, copies) {
		for i, e := range r.edges {
			if !inside[r] && copyOf[e.to] != nil {
				r.edges[i].to = copyOf[e.to]
			}
		}
	}
	f.sortRegions()
	f.reduce(copies)
	return true
}

func (f *flow) addDispatcher(entries []*region) *region {
	d := &region{start: entries[0].start, last: entries[0].start - 1, dispatches: true}
	f.dispatches = true
	for key, entry := range entries {
		d.edges = append(d.edges, edge{target: entry.start, to: entry})
		for _, pred := range entry.preds {
			for i, e := range pred.edges {
				if e.to == entry {
					pred.edges[i].to, pred.edges[i].key = d, key
				}
			}
		}
	}
	f.sortRegions()
	return d
}
