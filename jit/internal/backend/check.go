package backend

import (
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// The checker proves an allocation right without trusting the allocator's tables. It runs the allocated instructions
// on symbols: a location holds the set of values that it is known to equal. A move copies a set, a definition starts
// one, and an edge adds each phi to the sets that have its argument. A join keeps what all its edges agree on. When
// nothing changes any more, every operand must be in its location's set.
//
// A safepoint at which objects may move forgets every derived address, and every reference that it does not list.
// So a reference that a map leaves out fails the check at its next use.

// contents holds the set of each location. A set is never changed in place, so copies can share it.
type contents [][]*VReg

// check panics unless the allocation is right.
func (f *Func) check() {
	entries := make([]contents, len(f.Blocks))
	entries[0] = f.contentsOnEntry()
	stale := make([]bool, len(f.Blocks))
	stale[0] = true
	for i := 0; i >= 0; i = slices.Index(stale, true) {
		f.Tick()
		b, now := f.Blocks[i], slices.Clone(entries[i])
		stale[i] = false
		for _, in := range b.Instrs {
			now.execute(in)
		}
		for _, next := range b.Succs {
			if arriving := now.across(b, next); entries[next.id] == nil {
				entries[next.id], stale[next.id] = arriving, true
			} else if entries[next.id].intersect(arriving) {
				stale[next.id] = true
			}
		}
	}
}

func (f *Func) contentsOnEntry() contents {
	c := make(contents, len(f.Blocks[0].entry))
	for p, v := range f.Blocks[0].entry {
		if v != nil && (!v.IsFloat() || Location(p).InFrame()) {
			c[p] = []*VReg{v}
		}
	}
	for _, in := range f.Blocks[0].Instrs { // floats arrive in general registers
		if in.Op == Move && in.Result.IsFloat() && in.Args[0].At != Nowhere && in.Args[0].At < FirstVector {
			c.set(in.Args[0].At, []*VReg{in.Result.VReg})
		}
	}
	return c
}

func (c contents) at(p Location) []*VReg {
	if p == Nowhere || int(p) >= len(c) {
		return nil
	}
	return c[p]
}

func (c *contents) set(p Location, values []*VReg) {
	for int(p) >= len(*c) {
		*c = append(*c, nil)
	}
	(*c)[p] = values
}

func (c contents) holds(p Location, v *VReg) bool { return slices.Contains(c.at(p), v) }

// forget reports whether it has dropped anything.
func (c contents) forget(drop func(Location, *VReg) bool) (changed bool) {
	for p, set := range c {
		if dropped := func(v *VReg) bool { return drop(Location(p), v) }; slices.ContainsFunc(set, dropped) {
			c[p], changed = slices.DeleteFunc(slices.Clone(set), dropped), true
		}
	}
	return changed
}

// intersect keeps what other has too, and reports whether that is less than before.
func (c contents) intersect(other contents) (changed bool) {
	return c.forget(func(p Location, v *VReg) bool { return !other.holds(p, v) })
}

// across returns the contents at the top of next. What its phis held in the last iteration is forgotten.
func (c contents) across(b, next *Block) contents {
	arriving := slices.Clone(c)
	arriving.forget(func(_ Location, v *VReg) bool { return v.block == next })
	edge := slices.Index(next.Preds, b)
	for _, phi := range next.Phis {
		for p, set := range c {
			if slices.Contains(set, phi.Args[edge]) {
				arriving[p] = append(slices.Clip(arriving[p]), phi.VReg)
			}
		}
	}
	return arriving
}

func (c contents) require(in *Instr, v *VReg, at Location) {
	if at == Nowhere && v.Form == Computed || at != Nowhere && !c.holds(at, v) {
		panic(fmt.Sprintf("BUG: %s is not in %s at %s", v, at, in))
	}
}

func (c *contents) execute(in *Instr) {
	for _, arg := range in.Args {
		if arg.VReg != nil {
			c.require(in, arg.VReg, arg.At)
		}
	}
	if in.Op == Move {
		if c.set(in.Result.At, c.at(in.Args[0].At)); in.Args[0].At == Nowhere {
			c.set(in.Result.At, []*VReg{in.Result.VReg})
		}
		return
	}
	checkRegisters(in)
	c.forget(func(p Location, _ *VReg) bool {
		return !p.InFrame() && (in.Op.Calls() || in.Clobbers.has(p) || slices.Contains(in.Temps, p))
	})
	if in.Safepoint != nil {
		c.safepoint(in)
	}
	if result := in.Result.VReg; result != nil {
		c.forget(func(_ Location, v *VReg) bool { return v == result })
		c.set(in.Result.At, []*VReg{result})
	}
}

// checkRegisters checks that an instruction's operands are where its constraints allow.
func checkRegisters(in *Instr) {
	for _, arg := range in.Args {
		if arg.VReg == nil {
			continue
		}
		inRegister := arg.At != Nowhere && !arg.At.InFrame()
		if arg.Use == InRegister && !inRegister || arg.Use == InMemory && arg.At == Nowhere ||
			inRegister && (in.Clobbers.has(arg.At) || slices.Contains(in.Temps, arg.At) || in.Result.Use == Apart && arg.At == in.Result.At) {
			panic(fmt.Sprintf("BUG: %s may not be in %s at %s", arg.VReg, arg.At, in))
		}
	}
}

func (c contents) safepoint(in *Instr) {
	p := in.Safepoint
	slow := slices.Clone(c)
	for _, move := range p.Save {
		slow.execute(move)
	}
	n := 0
	for v := range p.uses {
		slow.require(in, v, p.locations[n])
		if v.Kind == layout.Ref && p.Action.Collects() && !slices.Contains(p.refs, p.locations[n]) {
			panic(fmt.Sprintf("BUG: the collector is not told of %s at %s", v, in))
		}
		n++
	}
	if !p.Action.Collects() {
		return
	}
	for _, at := range p.refs {
		if !slices.ContainsFunc(slow.at(at), func(v *VReg) bool { return v.Kind == layout.Ref }) {
			panic(fmt.Sprintf("BUG: %s holds no reference at %s", at, in))
		}
	}
	slow.forget(func(at Location, v *VReg) bool {
		return v.Form == Derived || v.Kind == Vector && !at.InFrame() || v.Kind == layout.Ref && !slices.Contains(p.refs, at)
	})
	for _, move := range p.Restore {
		slow.execute(move)
	}
	c.intersect(slow)
}
