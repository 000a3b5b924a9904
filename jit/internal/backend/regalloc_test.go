package backend

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
)

// smallISA has so few registers that every function spills.
type smallISA struct{ ISA }

func (smallISA) Convention() *Convention {
	return &Convention{
		Allocatable: [...][]Location{{1, 2, 3, 4, 5}, {FirstVector + 1, FirstVector + 2, FirstVector + 3, FirstVector + 4}},
		Scratch:     [...]Location{0, FirstVector}, Arguments: []Location{2, 1, 3},
	}
}

func (smallISA) HasRegisterEntry(*Func) bool { return true }

func (isa smallISA) Constrain(in *Instr) {
	switch in.Op {
	case Div:
		in.Clobbers = 1 << 5
	case Sub:
		in.Args[1].Use = InMemory
	case Xor:
		in.Result.Use, in.Needs[GeneralFile] = Apart, 1
	case CallRegisters:
		for n := range in.Args {
			in.Args[n].Use, in.Args[n].At = Fixed, isa.Convention().Arguments[n]
		}
	}
}

// randomFunc writes nested branches and loops over a fixed list of variables.
type randomFunc struct {
	*Func
	*rand.Rand
	block *Block
	loop  *Loop
	now   []*VReg
}

var variableKinds = []layout.Kind{layout.Int, layout.Int, layout.Ref, layout.Int, layout.Ref, layout.Int, Vector, Vector, layout.Double, layout.Double, Vector}

func newRandomFunc(seed uint64) *Func {
	r := &randomFunc{Func: &Func{Tick: func() {}}, Rand: rand.New(rand.NewPCG(seed, 0))}
	r.block = r.newBlock()
	for n, kind := range variableKinds {
		if r.now = append(r.now, r.NewVReg(VReg{Kind: kind})); kind == Vector {
			r.add(Broadcast, r.now[n], r.now[0])
		} else {
			r.Params = append(r.Params, Param{r.now[n], int32(n+1) * layout.SlotSize})
		}
	}
	r.statements(3)
	r.add(Exit, nil).Safepoint = r.safepoint(framemap.Deoptimize)
	return r.Func
}

func (r *randomFunc) newBlock(preds ...*Block) *Block {
	b := r.NewBlock(1, 0)
	b.Loop = r.loop
	for _, pred := range preds {
		pred.Succs, b.Preds = append(pred.Succs, b), append(b.Preds, pred)
	}
	return b
}

func (r *randomFunc) add(op Op, result *VReg, args ...*VReg) *Instr {
	in := r.NewInstr(op, layout.Int, result, args...)
	r.block.Instrs = append(r.block.Instrs, in)
	return in
}

func (r *randomFunc) pick(kind layout.Kind) *VReg {
	for {
		if v := r.now[r.IntN(len(r.now))]; v.Kind == kind {
			return v
		}
	}
}

func (r *randomFunc) safepoint(action framemap.Action) *Safepoint {
	return r.NewSafepoint(Safepoint{Action: action, Scope: &Scope{Values: slices.DeleteFunc(slices.Clone(r.now), func(*VReg) bool { return r.IntN(2) == 0 })}})
}

func (r *randomFunc) statements(depth int) {
	for range 2 + r.IntN(5) {
		n := r.IntN(len(r.now))
		kind := variableKinds[n]
		result := r.NewVReg(VReg{Kind: kind})
		switch choice := r.IntN(10); {
		case choice == 0 && depth > 0:
			r.branch(depth - 1)
			continue
		case choice == 1 && depth > 0:
			r.repeat(depth - 1)
			continue
		case choice == 2:
			r.add(CallRegisters, result, r.pick(layout.Int), r.pick(layout.Ref), r.pick(layout.Double)).Safepoint = r.safepoint(framemap.Call)
		case choice == 3:
			result = r.pick(kind)
		default:
			r.add([...]Op{Add, Sub, Div, Xor}[r.IntN(4)], result, r.pick(kind), r.pick(kind))
		}
		r.now[n] = result
	}
}

// merge gives the current block a phi for each variable, whose first argument is its value so far.
func (r *randomFunc) merge() {
	for n, v := range r.now {
		r.now[n] = r.NewVReg(VReg{Kind: v.Kind})
		r.block.Phis = append(r.block.Phis, Phi{r.now[n], []*VReg{v}})
	}
}

func (r *randomFunc) arrive(at *Block, values []*VReg) {
	for n, v := range values {
		at.Phis[n].Args = append(at.Phis[n].Args, v)
	}
}

func (r *randomFunc) branch(depth int) {
	r.add(Branch, nil, r.pick(layout.Int), r.pick(layout.Int))
	top, before := r.block, slices.Clone(r.now)
	r.block = r.newBlock(top)
	r.statements(depth)
	r.add(Jump, nil)
	first, afterFirst := r.block, r.now
	r.block, r.now = r.newBlock(top), before
	r.statements(depth)
	r.add(Jump, nil)
	afterSecond := r.now
	r.block, r.now = r.newBlock(first, r.block), afterFirst
	r.merge()
	r.arrive(r.block, afterSecond)
}

func (r *randomFunc) repeat(depth int) {
	array := r.pick(layout.Ref)
	address := r.NewVReg(VReg{Kind: layout.Long, Form: Derived, Base: array})
	r.add(Materialize, address)
	r.add(Jump, nil)
	r.loop = &Loop{Parent: r.loop}
	header := r.newBlock(r.block)
	r.block, r.loop.Header = header, header
	r.merge()
	atHeader := slices.Clone(r.now)
	r.add(Poll, nil).Safepoint = r.safepoint(framemap.Poll)
	r.add(Branch, nil, r.pick(layout.Int), r.pick(layout.Int))
	r.block = r.newBlock(header)
	r.statements(depth)
	r.add(Store, nil, address, r.pick(layout.Int))
	r.add(Jump, nil)
	r.block.Succs, header.Preds = []*Block{header}, append(header.Preds, r.block)
	r.arrive(header, r.now)
	r.loop = r.loop.Parent
	r.block, r.now = r.newBlock(header), atHeader
}

func allocated(seed uint64) *Func {
	f := newRandomFunc(seed)
	f.prepare(smallISA{})
	f.findLiveness()
	f.allocate(smallISA{})
	return f
}

func complaint(f *Func) (text string) {
	defer func() { text, _ = recover().(string) }()
	f.check()
	return ""
}

func TestAllocationsPassTheChecker(t *testing.T) {
	for seed := range uint64(300) {
		if f := allocated(seed); complaint(f) != "" {
			t.Fatalf("seed %d: %s\n%s", seed, complaint(f), f)
		}
	}
}

func TestCheckerFindsEachKindOfFault(t *testing.T) {
	faults := map[string]struct {
		damage func(*Instr) bool
		want   string
	}{
		"a wrong register": {func(in *Instr) bool {
			if in.Op == Add && in.Args[0].At != in.Args[1].At {
				in.Args[0].At = 0
			}
			return in.Op == Add && in.Args[0].At == 0
		}, "is not in"},
		"a reference that the map leaves out": {func(in *Instr) bool {
			p := in.Safepoint
			if p == nil || !p.Action.Collects() || !slices.ContainsFunc(p.Scope.Values, func(v *VReg) bool { return v.Kind == layout.Ref }) {
				return false
			}
			p.refs = nil
			return true
		}, "the collector is not told"},
		"a vector that is not saved": {func(in *Instr) bool {
			p := in.Safepoint
			if p == nil || len(p.Save) == 0 || !slices.Contains(p.Scope.Values, p.Save[0].Result.VReg) {
				return false
			}
			p.Save = nil
			return true
		}, "is not in"},
	}
	for name, fault := range faults {
		damaged := 0
		for seed := range uint64(40) {
			f := allocated(seed)
			if !slices.ContainsFunc(f.Blocks, func(b *Block) bool { return slices.ContainsFunc(b.Instrs, fault.damage) }) {
				continue
			}
			if damaged++; !strings.Contains(complaint(f), fault.want) {
				t.Errorf("seed %d: the checker misses %s", seed, name)
			}
		}
		if damaged == 0 {
			t.Errorf("no function could be given %s", name)
		}
	}
}
