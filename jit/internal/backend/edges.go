package backend

import (
	"cmp"
	"slices"
)

// The first edge to reach a block decides where its values are. Later edges move theirs to match.

// transfer is one part of a parallel move.
type transfer struct {
	to, from Location
	value    *VReg
}

// jump adds the moves from the current locations to those of the successor.
func (a *allocator) jump() {
	next := a.block.Succs[0]
	if next.entry == nil {
		next.entry = a.chooseEntry(next)
	}
	var moves []transfer
	for p, v := range next.entry {
		if v == nil {
			continue
		}
		if v = next.incoming(v, a.block); a.at.at(Location(p)) != v {
			moves = append(moves, transfer{Location(p), a.best(v), v})
		}
	}
	a.parallelMove(moves, next.entry.best)
}

// keeping returns the current locations of some values.
func (a *allocator) keeping(live []liveValue) locations {
	kept := locations(a.NewList(len(a.at)))
	for _, v := range live {
		s := a.state(v.VReg)
		for _, p := range [...]Location{s.register, s.slot} {
			if p != Nowhere {
				kept[p] = v.VReg
			}
		}
	}
	return kept
}

func (a *allocator) chooseEntry(b *Block) locations {
	live := a.slabs.live.Clone(b.liveIn)
	slices.SortStableFunc(live, func(x, y liveValue) int { return cmp.Compare(x.distance, y.distance) })
	entry := a.keeping(live)
	isPhi := func(v liveValue) bool { return v.isPhi && v.block == b }
	wanted := func(v liveValue) bool { return isPhi(v) && v.distance < onlyInStates }
	if b.isHeader() {
		wanted = a.planLoop(b.Loop, live, &entry)
	}
	for _, v := range live {
		if isPhi(v) && wanted(v) {
			for _, p := range [...]Location{a.hint(v.VReg), a.register(b.incoming(v.VReg, a.block))} {
				if p != Nowhere && entry[p] == nil {
					entry[p] = v.VReg
					break
				}
			}
		}
	}
	for _, v := range live {
		registers := a.Allocatable[v.file()]
		if wanted(v) && entry.register(v.VReg) == Nowhere {
			if i := slices.IndexFunc(registers, func(p Location) bool { return entry[p] == nil }); i >= 0 {
				entry[registers[i]] = v.VReg
			}
		}
		if v.Form == Computed && (isPhi(v) || b.isHeader()) && entry.best(v.VReg) == Nowhere {
			if isPhi(v) && v.lastSlot == Nowhere {
				v.lastSlot = a.state(b.incoming(v.VReg, a.block)).slot
			}
			entry.put(a.freeSlot(entry, v.VReg), v.VReg)
		}
	}
	return entry
}

// planLoop spills before a loop the values that it would otherwise spill in every iteration. It returns
// which values should be in registers at the header.
func (a *allocator) planLoop(l *Loop, live []liveValue, entry *locations) func(liveValue) bool {
	const temporaries, mostlyCalls, fewBlocks = 2, 0.5, 4
	var chosen []*VReg
	var taken, present [2]int
	for _, v := range live {
		used := v.distance < onColdPath && (l.calls < mostlyCalls || l.contains(v.block))
		if present[v.file()]++; used && taken[v.file()] < len(a.Allocatable[v.file()])-temporaries {
			chosen = append(chosen, v.VReg)
			taken[v.file()]++
		}
	}
	for _, v := range live {
		crowded := l.calls > 0 || l.blocks > fewBlocks || present[v.file()] > len(a.Allocatable[v.file()])-temporaries-1
		if l.contains(v.block) || !crowded {
			continue
		}
		if v.Form == Computed && a.state(v.VReg).slot == Nowhere {
			entry.put(a.freeSlot(*entry, v.VReg), v.VReg)
		}
		if p := entry.register(v.VReg); p != Nowhere && !slices.Contains(chosen, v.VReg) {
			(*entry)[p] = nil
		}
	}
	return func(v liveValue) bool { return slices.Contains(chosen, v.VReg) }
}

// parallelMove orders moves so that none overwrites what another reads. The values that are computed
// again come last, and find their bases by locate.
func (a *allocator) parallelMove(all []transfer, locate func(*VReg) Location) {
	moves := slices.DeleteFunc(slices.Clone(all), func(m transfer) bool { return m.from == Nowhere || m.from == m.to })
	for len(moves) > 0 {
		if len(moves) > int(FirstSlot) {
			a.Tick()
		}
		i := slices.IndexFunc(moves, func(m transfer) bool {
			return !slices.ContainsFunc(moves, func(other transfer) bool { return other.from == m.to })
		})
		if i >= 0 {
			a.out = append(a.out, a.newMove(moves[i].to, moves[i].from, moves[i].value))
			moves = slices.Delete(moves, i, i+1)
			continue
		}
		// Only cycles are left, so each location is read once.
		scratch := a.Scratch[moves[0].value.file()]
		a.out = append(a.out, a.newMove(scratch, moves[0].from, moves[0].value))
		moves[0].from = scratch
	}
	for _, m := range all {
		if m.from == Nowhere {
			a.out = append(a.out, a.recompute(m.to, m.value, locate))
		}
	}
}
