package gc

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// mutator is one thread's graph, with the other things that a cycle must allow for.
type mutator struct {
	*graph
	watches [16]watch
	pinned  []model.Handle
	pinAt   []model.Ref
}

// watch is a weak reference and a weak handle to one object.
type watch struct {
	reference, handle model.Handle
	shadow            *shadow
}

func (m *mutator) step() {
	switch choice := m.rng.IntN(200); {
	case choice < 8:
		m.copyElements()
	case choice < 12:
		m.replaceWatch(&m.watches[m.rng.IntN(len(m.watches))])
	case choice < 13:
		m.changePins()
	default:
		m.graph.step()
	}
	m.main.Poll()
}

// copyElements is System.arraycopy. It then clears the source, so the marker can only find the objects in the target.
func (m *mutator) copyElements() {
	from, source := m.pick()
	to, target := m.pick()
	if source.class != m.objects || target.class != m.objects || from == to {
		return
	}
	n := copy(target.slots, source.slots)
	model.MarkCards(to.At(layout.ArrayData), n*refSize)
	Copy(to.At(layout.ArrayData), from.At(layout.ArrayData), n*refSize, layout.Ref.Shift())
	clear(source.slots[:n])
	for i := range int32(n) {
		from.SetElement(i, model.Null)
	}
}

// replaceWatch links any object that is still watched back into the graph, and watches another.
func (m *mutator) replaceWatch(w *watch) {
	if w.shadow != nil {
		object := w.reference.Get().Ref(referent)
		if object != w.handle.Get() && object != model.Null {
			m.tb.Errorf("a weak reference has %#x, and a weak handle %#x", object, w.handle.Get())
		}
		if holder, s := m.pick(); w.handle.Get() != model.Null && len(s.slots) > 0 {
			model.StoreRef(m.slot(holder, s, 0), w.handle.Get())
			s.slots[0] = w.shadow
		}
		m.space.Weak.Delete(w.handle)
	}
	w.reference.Set(must(m.New(m.main, m.references[layout.ShapeWeak])))
	var object model.Ref
	object, w.shadow = m.pick()
	w.reference.Get().SetRef(referent, object)
	w.handle = must(m.space.Weak.New(object))
}

func (m *mutator) changePins() {
	i := m.rng.IntN(len(m.pinned))
	if held := m.pinned[i].Get(); held != m.pinAt[i] {
		m.tb.Errorf("a pinned array has moved from %#x to %#x", m.pinAt[i], held)
	}
	m.main.Unpin(m.pinAt[i])
	m.pinAt[i] = model.Null
	if object, s := m.pick(); s.class == m.bytes && m.main.Pin(object) == nil {
		m.pinAt[i] = object
	}
	m.pinned[i].Set(m.pinAt[i])
}

func (vm *fakeVM) mutate(t *thread.Thread, seed uint64, steps int) {
	own := *vm
	own.main = t
	m := &mutator{graph: newGraph(&own, seed), pinAt: make([]model.Ref, 4)}
	for i := range m.watches {
		m.watches[i].reference = t.Hold(model.Null)
	}
	for range m.pinAt {
		m.pinned = append(m.pinned, t.Hold(model.Null))
	}
	for step := range steps {
		m.step()
		if step%(steps/8) == 0 {
			m.checkAll()
			vm.TakePending()
			vm.StartCycle(t, "Test")
		}
	}
	m.checkAll()
}

func TestThreadsMutateWhileMarking(t *testing.T) {
	for seed, flags := range []string{
		"-Xmx256m -Xmn256k",
		"-Xmx256m -Xmn2m -XX:ConcGCThreads=3 -XX:ParallelGCThreads=3",
		"-Xmx256m -XX:GCStress=1499",
		"-Xmx256m -XX:GCStress=997 -XX:MaxGCPauseMillis=1",
	} {
		t.Run(flags, func(t *testing.T) {
			vm := newVM(t, nil, strings.Fields(flags)...)
			vm.useWorkers()
			var mutators sync.WaitGroup
			for id := range 3 {
				vm.start(&mutators, func(self *thread.Thread) { vm.mutate(self, uint64(seed*10+id), 60_000) })
			}
			vm.main.Blocking(mutators.Wait)
			if s := vm.Stats(); s.Cycles.Count < 3 {
				t.Errorf("only %d cycles have run", s.Cycles.Count)
			}
		})
	}
}

// markUntilReady does all the concurrent marking.
func (vm *fakeVM) markUntilReady() {
	vm.run(young) // for the thread's roots
	for !vm.cycle.wantsPause(false) {
		vm.cycle.step()
	}
}

// hideBehindTheMarker moves an object that the marker has not seen into one that it has scanned.
func hideBehindTheMarker(vm *fakeVM, store func(slot mem.Addr, object model.Ref)) {
	holder, hidden := vm.newNode(1), vm.newNode(2)
	weak := must(vm.space.Weak.New(hidden.Get()))
	vm.run(full)
	hidden.Set(model.Null)
	vm.StartCycle(vm.main, "Test")
	vm.markUntilReady()
	store(holder.Get().At(nodeLeft), weak.Get())
	vm.run(young)
	if weak.Get() == model.Null || holder.Get().Ref(nodeLeft).Int(nodeID) != 2 {
		vm.tb.Error("the object is lost")
	}
}

func TestMarkingFindsWhatIsStoredBehindIt(t *testing.T) {
	hideBehindTheMarker(newVM(t, nil, "-Xmx16m"), model.StoreRef)
}

func TestVerifierFindsWhatMarkingMissed(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "offset 12 of the Node") || !strings.Contains(got, "marking has missed") {
			t.Errorf("the verifier said %s", got)
		}
	}()
	hideBehindTheMarker(newVM(t, nil, "-Xmx16m"), func(slot mem.Addr, object model.Ref) { *model.NarrowAt(slot) = object.Narrow() })
}

func TestRemarkGivesUpAndTriesAgain(t *testing.T) {
	vm := newVM(t, nil, "-Xmx64m")
	tree := vm.main.Hold(vm.newTree(vm.main, 14))
	weak := must(vm.space.Weak.New(tree.Get()))
	vm.run(full)
	tree.Set(model.Null)
	vm.StartCycle(vm.main, "Test")
	vm.markUntilReady()
	tree.Set(weak.Get())
	c := vm.cycle
	c.marking.budget = 1
	if vm.run(young); c.marking == nil || c.wantsPause(false) {
		t.Fatal("the pause goes beyond its budget")
	}
	c.finish(vm.main)
	if vm.run(young); !isTree(tree.Get(), 14) || weak.Get() != tree.Get() {
		t.Error("the tree is lost")
	}
}

func TestPromotionRefillsHoles(t *testing.T) {
	var log bytes.Buffer
	vm := newVM(t, &log, "-Xmx64m", "-Xlog:gc")
	forest := vm.newForest(24 << 20)
	vm.replant(forest, 8*int(forest.Get().Len()))
	vm.run(young)
	if s := vm.Stats(); s.Full.Count != 1 || s.Cycles.Count < 3 || !strings.Contains(log.String(), "Concurrent Cycle (Allocation Failure) live 2") {
		t.Errorf("replacing the live data eight times gives %+v, and logs\n%s", s, &log)
	}
	for i := range forest.Get().Len() {
		if !isTree(forest.Get().Element(i), treeDepth) {
			t.Fatalf("tree %d is damaged", i)
		}
	}
}

// newSparse returns an array of numbered nodes, which are the one in every few that live of count.
func (vm *fakeVM) newSparse(count, every int32) model.Handle {
	nodes := vm.main.Hold(must(vm.NewArray(vm.main, vm.objects, count)))
	for i := range count {
		node := must(vm.New(vm.main, vm.node))
		node.SetInt(nodeID, i)
		node.SetRef(nodeLeft, nodes.Get().Element(i/2/every*every))
		nodes.Get().SetElement(i, node)
	}
	vm.run(full)
	for i := range count {
		if i%every != 0 {
			nodes.Get().SetElement(i, model.Null)
		}
	}
	return nodes
}

func TestSparseRegionsAreEvacuated(t *testing.T) {
	const count, every = 4 << 20, 16
	vm := newVM(t, nil, "-Xmx512m")
	nodes := vm.newSparse(count, every)
	before := vm.Stats()
	vm.collectOld(true)
	if after := vm.Stats(); after.Full.Count != before.Full.Count || after.CyclePauses.Count < before.CyclePauses.Count+8 || vm.footprint() > 96<<20 {
		t.Errorf("the old space keeps %d MB after %+v", vm.footprint()>>20, after)
	}
	for i := int32(every); i < count; i += every {
		if node := nodes.Get().Element(i); node.Int(nodeID) != i || node.Ref(nodeLeft) != nodes.Get().Element(i/2/every*every) {
			t.Fatalf("node %d is damaged", i)
		}
	}
}

func TestIdleHeapShrinks(t *testing.T) {
	vm := newVM(t, nil, "-Xmx512m")
	vm.newSparse(1<<20, 16)
	idle := make(chan func(*thread.Thread), 2)
	vm.StartWorker = func(work func(*thread.Thread)) { idle <- work }
	vm.checkIdleness()
	vm.StartWorker = nil
	if len(idle) != 1 {
		t.Fatal("an idle VM does not collect")
	}
	(<-idle)(vm.main)
	if vm.footprint() > 10<<20 {
		t.Errorf("the old space keeps %d MB", vm.footprint()>>20)
	}
	vm.StartWorker = func(work func(*thread.Thread)) { idle <- work }
	if vm.checkIdleness(); len(idle) != 0 {
		t.Error("an idle VM collects twice")
	}
}

func TestStoppedCollectorsRunNoCycle(t *testing.T) {
	for flag, workers := range map[string]int{"-XX:+UseSerialGC": 1, "-XX:+UseParallelGC": 3} {
		vm := newVM(t, nil, "-Xmx64m", "-XX:ActiveProcessorCount=3", flag)
		forest := vm.newForest(24 << 20)
		vm.replant(forest, 4*int(forest.Get().Len()))
		vm.CollectConcurrently(vm.main, "Test")
		if s := vm.Stats(); s.Full.Count < 3 || s.CyclePauses.Count != 0 || vm.Workers() != workers {
			t.Errorf("%s gives %d workers and %+v", flag, vm.Workers(), s)
		}
	}
}

func TestSoftMaximumBoundsTheHeap(t *testing.T) {
	vm := newVM(t, nil, "-Xmx1g", "-XX:SoftMaxHeapSize=40m")
	forest := vm.newForest(20 << 20)
	vm.replant(forest, 8*int(forest.Get().Len()))
	if s := vm.Stats(); s.Old.PeakUsed > 48<<20 {
		t.Errorf("the old space has held %d MB", s.Old.PeakUsed>>20)
	}
	vm.newForest(60 << 20) // live data comes first
}

func TestPinnedArraysStayInPlace(t *testing.T) {
	vm, rng := newVM(t, nil, "-Xmx64m", "-XX:ParallelGCThreads=3"), rand.New(rand.NewPCG(3, 4))
	table := vm.main.Hold(must(vm.NewArray(vm.main, vm.objects, 4000)))
	var pinned []model.Ref
	var slots []int32
	for round := range 60 {
		for range 2000 {
			if i := rng.Int32N(table.Get().Len()); !slices.Contains(slots, i) {
				array := must(vm.NewArray(vm.main, vm.bytes, 1+rng.Int32N(1<<rng.IntN(14))))
				model.Elements[byte](array)[0] = byte(i)
				table.Get().SetElement(i, array)
			}
		}
		for range 20 {
			if i := rng.Int32N(table.Get().Len()); table.Get().Element(i) != model.Null && vm.main.Pin(table.Get().Element(i)) == nil {
				pinned, slots = append(pinned, table.Get().Element(i)), append(slots, i)
			}
		}
		if round%3 == 2 {
			vm.collectOld(round%2 == 0)
		}
		vm.run(young)
		for n, i := range slots {
			if table.Get().Element(i) != pinned[n] {
				t.Fatalf("round %d moves the array at %#x", round, pinned[n])
			}
		}
		for i := range table.Get().Len() {
			if array := table.Get().Element(i); array != model.Null && model.Elements[byte](array)[0] != byte(i) {
				t.Fatalf("round %d damages array %d", round, i)
			}
		}
		for ; len(pinned) > 50; pinned, slots = pinned[1:], slots[1:] {
			vm.main.Unpin(pinned[0])
		}
	}
}

func TestAllocationPassesAPinThatFillsEden(t *testing.T) {
	vm := newVM(t, nil, "-Xmx256m")
	vm.sizing.eden = 32 << 20
	vm.run(young)
	if err := vm.main.Pin(must(vm.NewArray(vm.main, vm.bytes, 6<<20))); err != nil {
		t.Fatal(err)
	}
	vm.sizing.eden = firstEden
	vm.run(young)
	vm.newTree(vm.main, 10)
	if s := vm.Stats(); s.Young.Count != 2 || s.Full.Count != 0 {
		t.Errorf("a small tree takes the collections %+v", s)
	}
}

func TestCycleClearsReferencesInOrder(t *testing.T) {
	vm := newVM(t, nil, "-Xmx16m")
	object, child, kept := vm.newNode(1), vm.newNode(2), vm.newNode(3)
	object.Get().SetRef(nodeLeft, child.Get())
	weak, phantom := vm.newReference(layout.ShapeWeak, child), vm.newReference(layout.ShapePhantom, child)
	final, live := vm.newReference(layout.ShapeFinal, object), vm.newReference(layout.ShapeWeak, kept)
	handle := must(vm.space.Weak.New(child.Get()))
	vm.run(full)
	object.Set(model.Null)
	child.Set(model.Null)

	vm.collectOld(true)
	vm.expectPending(weak, final)
	if handle.Get() != final.Get().Ref(referent).Ref(nodeLeft) || live.Get().Ref(referent) != kept.Get() {
		t.Error("a live object is lost")
	}
	final.Get().SetRef(referent, model.Null)
	vm.collectOld(true)
	if vm.expectPending(phantom); handle.Get() != model.Null {
		t.Error("a weak handle keeps a dead object")
	}
}
