package backend

import "slices"

// liveValue is a value that is still needed, and how many instructions lie before
// the next one that needs it in a register.
type liveValue struct {
	*VReg
	distance int32
}

const (
	// afterLoop is added to the distance of a use beyond the end of a loop.
	afterLoop = 1 << 14
	// onColdPath is added to the distance of a use on a path that is seldom taken.
	onColdPath = 1 << 10
	// onlyInStates is the distance of a value that no instruction needs in a register.
	onlyInStates = 1 << 28
)

// liveSet collects values, each with the least of its distances.
type liveSet struct {
	f        *Func
	distance []int32 // by ID, plus one
	members  []*VReg
}

func (f *Func) newLiveSet() *liveSet {
	return &liveSet{f: f, distance: f.slabs.numbers.Make(int(f.vregs) + 1)}
}

// findLiveness sets each block's liveIn. It looks at a block again only if that of a successor has changed.
func (f *Func) findLiveness() {
	set, local := f.newLiveSet(), make([][]liveValue, len(f.Blocks))
	for _, b := range f.Blocks {
		set.noteUses(b)
		local[b.id] = set.collect(b)
	}
	order, due := f.postorder(), slices.Repeat([]bool{true}, len(f.Blocks))
	for again := true; again; {
		again = false
		f.Tick()
		for _, b := range order {
			if !due[b.id] {
				continue
			}
			for _, v := range local[b.id] {
				set.note(v.VReg, v.distance)
			}
			set.noteSuccessors(b)
			if due[b.id] = false; set.equals(b.liveIn, b) {
				set.clear()
				continue
			}
			b.liveIn, again = set.collect(b), true
			for _, pred := range b.Preds {
				due[pred.id] = true
			}
		}
	}
}

func (f *Func) postorder() (order []*Block) {
	seen := make([]bool, len(f.Blocks))
	var visit func(b *Block)
	visit = func(b *Block) {
		seen[b.id] = true
		for _, next := range b.Succs {
			if !seen[next.id] {
				visit(next)
			}
		}
		order = append(order, b)
	}
	visit(f.Blocks[0])
	return order
}

func (s *liveSet) note(v *VReg, distance int32) {
	if !v.tracked() {
		return
	}
	if known := &s.distance[v.id]; *known == 0 {
		*known, s.members = min(distance, onlyInStates)+1, append(s.members, v)
	} else {
		*known = min(*known, distance+1)
	}
}

func (s *liveSet) noteUses(b *Block) {
	for position, in := range b.Instrs {
		in.eachUse(func(v *VReg, inRegister bool) {
			if inRegister {
				s.note(v, int32(position))
			} else {
				s.note(v, onlyInStates)
			}
		})
	}
}

// eachUse visits the values that must have a location at in.
func (in *Instr) eachUse(visit func(v *VReg, inRegister bool)) {
	for _, arg := range in.Args {
		if arg.tracked() {
			visit(arg.VReg, true)
			if arg.Base.tracked() { // from which it may have to be computed again
				visit(arg.Base, false)
			}
		}
	}
	if in.Safepoint != nil {
		for v := range in.Safepoint.uses {
			visit(v, false)
		}
	}
}

// noteSuccessors adds what is live at the end of b, with distances from its top.
func (s *liveSet) noteSuccessors(b *Block) {
	for _, next := range b.Succs {
		extra := int32(len(b.Instrs))
		if b.Loop != nil && !b.Loop.contains(next) {
			extra += afterLoop
		} else if next.Cold && !b.Cold {
			extra += onColdPath
		}
		for _, v := range next.liveIn {
			s.note(next.incoming(v.VReg, b), v.distance+extra)
		}
	}
}

// incoming returns the value that v, which is live in b, has on the edge from pred.
func (b *Block) incoming(v *VReg, pred *Block) *VReg {
	if !v.isPhi || v.block != b {
		return v
	}
	phi := b.Phis[slices.IndexFunc(b.Phis, func(phi Phi) bool { return phi.VReg == v })]
	return phi.Args[slices.Index(b.Preds, pred)]
}

// liveAtTop reports whether v, if b needs it, is there before b's first instruction.
func liveAtTop(v *VReg, b *Block) bool { return v.block != b || v.isPhi }

func (s *liveSet) equals(live []liveValue, b *Block) bool {
	count := 0
	for _, v := range s.members {
		if liveAtTop(v, b) {
			count++
		}
	}
	return count == len(live) && !slices.ContainsFunc(live, func(v liveValue) bool { return s.distance[v.id] != v.distance+1 })
}

// collect empties s, and returns those of its members that are there at the top of b.
func (s *liveSet) collect(b *Block) []liveValue {
	live := s.f.slabs.live.Make(len(s.members))[:0]
	for _, v := range s.members {
		if liveAtTop(v, b) {
			live = append(live, liveValue{v, s.distance[v.id] - 1})
		}
	}
	s.clear()
	return live
}

func (s *liveSet) clear() {
	for _, v := range s.members {
		s.distance[v.id] = 0
	}
	s.members = s.members[:0]
}
