package gc

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// shadow is what an object in the heap should be. Its id is the object's lock word.
type shadow struct {
	id    uint32
	class *model.Class
	size  int
	slots []*shadow
}

// graph changes a heap and its shadow in step.
type graph struct {
	*fakeVM
	rng     *rand.Rand
	lastID  uint32
	roots   []model.Handle
	shadows []*shadow
}

func (g *graph) slot(object model.Ref, s *shadow, i int) mem.Addr {
	switch s.class {
	case g.node:
		return object.At([]int32{nodeLeft, nodeRight}[i])
	case g.class:
		return object.At(mirrorField + int32(i)*refSize)
	}
	return object.ElementAt(int32(i), 2)
}

// length is mostly small, and now and then beyond each of the collector's thresholds.
func (g *graph) length() int32 {
	if g.rng.IntN(1000) == 0 {
		return g.rng.Int32N(100_000)
	}
	return g.rng.Int32N([]int32{4, 4, 4, 20, 20, 20, 200, 1500}[g.rng.IntN(8)])
}

func (g *graph) allocate() (object model.Ref, s *shadow) {
	s = &shadow{}
	switch n, choice := g.length(), g.rng.IntN(20); {
	case choice < 10:
		s.class, s.slots, object = g.node, make([]*shadow, 2), must(g.New(g.main, g.node))
	case choice < 14:
		s.class, s.slots, object = g.objects, make([]*shadow, n), must(g.NewArray(g.main, g.objects, n))
	case choice < 15:
		s.class, s.slots, object = g.class, make([]*shadow, n+1), must(g.NewMirror(g.main, g.class, mirrorSize+n*refSize+12, n))
	default:
		s.class, object = g.bytes, must(g.NewArray(g.main, g.bytes, n))
		for i, b := range model.Elements[byte](object) {
			if b != 0 {
				g.tb.Fatal("a new array is not all zeros")
			}
			model.Elements[byte](object)[i] = byte(i) + byte(n)
		}
	}
	return object, g.name(object, s)
}

func (g *graph) name(object model.Ref, s *shadow) *shadow {
	g.lastID++
	s.id, s.size = g.lastID<<layout.LockHashShift|layout.LockHashed, object.Size()
	*object.At(layout.ObjectLock).U32() = s.id
	return s
}

// pick walks a little way from a root.
func (g *graph) pick() (model.Ref, *shadow) {
	root := g.rng.IntN(len(g.roots))
	object, s := g.roots[root].Get(), g.shadows[root]
	for steps := g.rng.IntN(12); steps > 0 && len(s.slots) > 0; steps-- {
		if i := g.rng.IntN(len(s.slots)); s.slots[i] != nil {
			object, s = model.LoadRef(g.slot(object, s, i)), s.slots[i]
		}
	}
	return object, s
}

func (g *graph) step() {
	var object model.Ref
	var s *shadow
	switch choice, root := g.rng.IntN(100), g.rng.IntN(len(g.roots)); {
	case choice < 2:
		clone := *g.shadows[root]
		clone.slots = append([]*shadow(nil), clone.slots...)
		object = must(g.Clone(g.main, g.roots[root]))
		s = g.name(object, &clone)
	case choice < 30:
		object, s = g.pick()
	default:
		object, s = g.allocate()
	}
	if holder, hs := g.pick(); len(hs.slots) > 0 {
		i := g.rng.IntN(len(hs.slots))
		model.StoreRef(g.slot(holder, hs, i), object)
		hs.slots[i] = s
	}
	if root := g.rng.IntN(len(g.roots) * 30); root < len(g.roots) {
		if root%2 == 0 {
			g.space.Globals.Set(g.roots[root], object)
		} else {
			g.roots[root].Set(object)
		}
		g.shadows[root] = s
	}
}

func (g *graph) check(object model.Ref, s *shadow, seen map[*shadow]model.Ref) {
	if earlier, ok := seen[s]; ok || s == nil {
		if earlier != object {
			g.tb.Fatalf("found %#x in place of %#x", object, earlier)
		}
		return
	}
	seen[s] = object
	if object == model.Null || *object.At(layout.ObjectLock).U32() != s.id || g.space.ClassOf(object) != s.class || object.Size() != s.size {
		g.tb.Fatalf("%#x is not the %s numbered %d", object, s.class, s.id)
	}
	if s.class == g.bytes {
		for i, b := range model.Elements[byte](object) {
			if b != byte(i)+byte(object.Len()) {
				g.tb.Fatalf("array %d has changed", s.id)
			}
		}
	}
	for i, child := range s.slots {
		g.check(model.LoadRef(g.slot(object, s, i)), child, seen)
	}
}

// checkWalk wants Objects to miss nothing that a root or another object refers to.
func (g *graph) checkWalk() {
	walked := map[model.Ref]bool{model.Null: true}
	for object := range g.Objects {
		walked[object] = true
	}
	need := func(object model.Ref) {
		if !walked[object] {
			g.tb.Fatalf("the walk misses the object at %#x", object)
		}
	}
	for _, root := range g.roots {
		need(root.Get())
	}
	for object := range g.Objects {
		g.eachSlot(mem.Addr(object), func(slot mem.Addr) { need(model.LoadRef(slot)) })
	}
}

func newGraph(vm *fakeVM, seed uint64) *graph {
	g := &graph{fakeVM: vm, rng: rand.New(rand.NewPCG(seed, 1))}
	for i := range 300 {
		object, s := g.allocate()
		root := g.main.Hold(object)
		if i%2 == 0 {
			root.Set(model.Null)
			root = must(g.space.Globals.New(object))
		}
		g.roots, g.shadows = append(g.roots, root), append(g.shadows, s)
	}
	return g
}

func (g *graph) checkAll() {
	seen := map[*shadow]model.Ref{}
	for i, root := range g.roots {
		g.check(root.Get(), g.shadows[i], seen)
	}
}

func TestRandomGraphs(t *testing.T) {
	for seed, flags := range []string{
		"-Xmx64m -XX:ActiveProcessorCount=1",
		"-Xmx64m -XX:ActiveProcessorCount=4",
		"-Xmx64m -Xmn64k",
		"-Xmx64m -Xmn1m -XX:ActiveProcessorCount=3",
		"-Xmx64m -Xmn60m -Xms64m",
		"-Xmx30g -XX:GCStress=2999",
		"-Xmx64m -Xmn1m -XX:+UseSerialGC",
	} {
		t.Run(flags, func(t *testing.T) {
			g := newGraph(newVM(t, nil, strings.Fields(flags)...), uint64(seed))
			for round := range 12 {
				for range 20_000 {
					g.step()
				}
				if round == 2 || round == 9 {
					g.checkWalk()
				}
				g.run([]scope{young, young, young, full}[round%4])
				if round%4 == 1 {
					g.StartCycle(g.main, "Test")
				}
				g.checkAll()
			}
		})
	}
}

func TestDeepList(t *testing.T) {
	vm := newVM(t, nil, "-Xmx128m", "-Xmn64m")
	const length = 1_000_000
	head := vm.main.Hold(model.Null)
	for i := range int32(length) {
		node := must(vm.New(vm.main, vm.node))
		node.SetInt(nodeID, i)
		node.SetRef(nodeLeft, head.Get())
		head.Set(node)
	}
	vm.run(young)
	vm.run(full)
	want := int32(length)
	for node := head.Get(); node != model.Null; node = node.Ref(nodeLeft) {
		want--
		if node.Int(nodeID) != want {
			t.Fatalf("node %d is numbered %d", want, node.Int(nodeID))
		}
	}
	if want != 0 {
		t.Errorf("%d nodes are lost", want)
	}
}

// Workers race for each leaf, which many arrays share.
func TestWorkersKeepSharedObjectsSingle(t *testing.T) {
	vm := newVM(t, nil, "-Xmx128m", "-Xmn64m", "-XX:ActiveProcessorCount=4")
	const rows, leaves = 40, 30_000
	for _, k := range []scope{young, full, young, young, young} {
		handles := vm.main.OpenScope()
		table, row := vm.main.Hold(must(vm.NewArray(vm.main, vm.objects, rows))), vm.main.Hold(must(vm.NewArray(vm.main, vm.objects, leaves)))
		for i := range int32(leaves) {
			leaf := must(vm.NewArray(vm.main, vm.bytes, []int32{8, 8, 8, 1100, 8, 8, 8, 2500}[i%8]))
			row.Get().SetElement(i, leaf)
		}
		for i := range int32(rows) {
			clone := must(vm.Clone(vm.main, row))
			table.Get().SetElement(i, clone)
		}
		row.Set(model.Null)
		vm.run(k)
		for i := range int32(rows * leaves) {
			if table.Get().Element(i/leaves).Element(i%leaves) != table.Get().Element(0).Element(i%leaves) {
				t.Fatalf("leaf %d has two copies", i%leaves)
			}
		}
		vm.main.CloseScope(handles)
	}
}

func TestThreadsAllocateTogether(t *testing.T) {
	vm := newVM(t, nil, "-Xmx16m")
	vm.main.ReleaseAccess()
	var jobs []func()
	for id := range 4 {
		self := vm.newThread()
		jobs = append(jobs, func() {
			self.AcquireAccess()
			defer self.ReleaseAccess()
			kept := self.Hold(vm.newTree(self, 12))
			for range 200 {
				fresh := vm.newTree(self, 12)
				if !isTree(fresh, 12) || !isTree(kept.Get(), 12) {
					t.Errorf("thread %d lost a tree", id)
					return
				}
				kept.Set(fresh)
				self.Poll()
			}
		})
	}
	var group sync.WaitGroup
	for _, job := range jobs {
		group.Go(job)
	}
	group.Wait()
}

func TestVerifierFindsAMissingBarrier(t *testing.T) {
	vm := newVM(t, nil, "-Xmx16m", "-XX:GCStress=1000")
	holder := vm.newNode(1)
	vm.run(full)
	*model.NarrowAt(holder.Get().At(nodeLeft)) = vm.newNode(2).Get().Narrow()
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "offset 12 of the Node") || !strings.Contains(got, "clean card") {
			t.Errorf("the verifier said %s", got)
		}
	}()
	vm.run(young)
}
