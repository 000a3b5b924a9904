package ssa

import (
	"cmp"
	"slices"
)

// The builder decides what to inline as it goes, by size and frequency, since it needs each body to find the next. So it
// cannot know how much of the graph will fold away, nor that a call is all that keeps an object from being removed.
// Those are known once the graph is simplified. Each call that was refused only for its cost is then weighed again,
// and if some are clearly worth it, the graph is built a second time with them. That is rare, as it is not cheap.

// callSite names a call by the whole chain of inlined calls that leads to it.
type callSite uint64

// within names a call of a body at an index, in the body that is inlined at s.
func (s callSite) within(index int32, body uint32) callSite {
	const prime = 0x100000001b3
	return ((s^callSite(index))*prime ^ callSite(body)) * prime
}

// refusal is a call that could be inlined.
type refusal struct {
	site callSite
	size int
}

const (
	// What inlining saves, in calls: one, and these for each argument that it may fold or keep from being allocated.
	constantBenefit, allocationBenefit = 0.25, 6
	// A body is worth inlining if it has at most so many instructions for each call that it saves in one run of the method.
	sizePerBenefit = 40
	// rebuildBenefit is the least that must be saved in all.
	rebuildBenefit = 20
	// rebuildRoom is the most values that the simplified graph may come to have. It bounds the work that is done twice.
	rebuildRoom = 1500
	// valuesPerInstruction estimates what a body adds to the graph, with its own callees.
	valuesPerInstruction = 4
)

// reconsider returns the calls that are worth building the graph again for, or nil.
func (g *graph) reconsider() (wanted map[callSite]bool) {
	type candidate struct {
		refusal
		benefit float64
	}
	var candidates []candidate
	var escapes *escapeAnalysis
	room := rebuildRoom
	for _, b := range g.blocks {
		room -= len(b.values)
		for _, v := range b.values {
			r, refused := refusal{}, false
			if v.op == opCall {
				r, refused = g.refusals[v]
			}
			if !refused {
				continue
			}
			if escapes == nil {
				escapes = &escapeAnalysis{graph: g}
				escapes.findMembers()
				escapes.classifyUses()
			}
			if benefit := b.frequency * escapes.benefitOfInlining(v); float64(r.size) <= benefit*sizePerBenefit {
				candidates = append(candidates, candidate{r, benefit})
			}
		}
	}
	slices.SortStableFunc(candidates, func(x, y candidate) int { return cmp.Compare(y.benefit/float64(y.size), x.benefit/float64(x.size)) })
	var total float64
	wanted = map[callSite]bool{}
	for _, c := range candidates {
		if room -= c.size * valuesPerInstruction; room >= 0 {
			wanted[c.site], total = true, total+c.benefit
		}
	}
	if total < rebuildBenefit {
		return nil
	}
	return wanted
}

// benefitOfInlining is for one run of a call. A large body takes long to run, so the call itself then matters less.
func (e *escapeAnalysis) benefitOfInlining(call *value) float64 {
	benefit := min(1, smallSize/float64(e.refusals[call].size))
	for _, arg := range call.args[1:] {
		if m := e.member(arg); m != nil && len(m.escapes) == 1 && len(m.web.members) == 1 {
			benefit += allocationBenefit * min(1, arg.block.frequency/call.block.frequency)
		} else if arg.op.isConstant() {
			benefit += constantBenefit
		}
	}
	return benefit
}
