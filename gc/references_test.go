package gc

import (
	"fmt"
	"slices"
	"testing"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

func (vm *fakeVM) newReference(shape layout.Shape, to model.Handle) model.Handle {
	reference := must(vm.New(vm.main, vm.references[shape]))
	reference.SetRef(referent, to.Get())
	return vm.main.Hold(reference)
}

func (vm *fakeVM) expectPending(want ...model.Handle) {
	vm.tb.Helper()
	if vm.HasPending() != (len(want) > 0) {
		vm.tb.Errorf("HasPending is %v", vm.HasPending())
	}
	var got []model.Ref
	for r := vm.TakePending(); r != model.Null; r = r.Ref(discoveredField) {
		got = append(got, r)
	}
	if len(got) != len(want) || slices.ContainsFunc(want, func(h model.Handle) bool { return !slices.Contains(got, h.Get()) }) {
		vm.tb.Errorf("%d references are pending, and not the %d expected", len(got), len(want))
	}
}

func TestReferencesInEachGeneration(t *testing.T) {
	for _, shape := range []layout.Shape{layout.ShapeWeak, layout.ShapePhantom} {
		for _, oldReference := range []bool{false, true} {
			for _, oldReferent := range []bool{false, true} {
				t.Run(fmt.Sprint(shape, oldReference, oldReferent), func(t *testing.T) {
					testClearing(newVM(t, nil, "-Xmx16m"), shape, oldReference, oldReferent)
				})
			}
		}
	}
}

func testClearing(vm *fakeVM, shape layout.Shape, oldReference, oldReferent bool) {
	reference, object := vm.newReference(shape, 0), vm.newNode(1)
	vm.run(full)
	if !oldReference {
		reference = vm.newReference(shape, 0)
	}
	if !oldReferent {
		object = vm.newNode(1)
	}
	reference.Get().SetRef(referent, object.Get())
	handle := must(vm.space.Weak.New(object.Get()))
	vm.run(young)
	if reference.Get().Ref(referent) != object.Get() || handle.Get() != object.Get() {
		vm.tb.Error("a live referent is lost")
	}
	vm.expectPending()
	object.Set(model.Null)
	vm.run(young)
	if oldReferent {
		vm.expectPending()
		vm.run(full)
	}
	if reference.Get().Ref(referent) != model.Null || handle.Get() != model.Null {
		vm.tb.Error("a dead referent is kept")
	}
	vm.run(young)
	vm.expectPending(reference)
	vm.run(full)
	vm.expectPending()
}

func TestFinalizationComesBetweenWeakAndPhantom(t *testing.T) {
	for _, k := range []scope{young, full} {
		vm := newVM(t, nil, "-Xmx16m")
		object, child := vm.newNode(1), vm.newNode(2)
		object.Get().SetRef(nodeLeft, child.Get())
		weak, phantom := vm.newReference(layout.ShapeWeak, child), vm.newReference(layout.ShapePhantom, child)
		final, childFinal := vm.newReference(layout.ShapeFinal, object), vm.newReference(layout.ShapeFinal, child)
		handle := must(vm.space.Weak.New(child.Get()))
		object.Set(model.Null)
		child.Set(model.Null)

		vm.run(k)
		vm.expectPending(weak, final, childFinal)
		vm.run(k)
		vm.expectPending()
		resurrected := final.Get().Ref(referent).Ref(nodeLeft)
		if resurrected.Int(nodeID) != 2 || final.Get().Ref(next) != final.Get() || phantom.Get().Ref(referent) != resurrected || handle.Get() != resurrected {
			t.Error("an object does not last until it is finalized")
		}
		final.Get().SetRef(referent, model.Null)
		childFinal.Get().SetRef(referent, model.Null)
		vm.run(full)
		vm.expectPending(phantom)
	}
}

func TestSoftReferences(t *testing.T) {
	vm := newVM(t, nil, "-Xmx16m")
	class := vm.references[layout.ShapeSoft]
	class.SetMirror(must(vm.NewMirror(vm.main, vm.class, mirrorSize+8, 0)))
	vm.space.Known.SoftClock = must(class.NewField("clock", "J", classfile.AccStatic))
	vm.space.Known.SoftClock.Offset = mirrorSize
	object, other := vm.newNode(1), vm.newNode(2)
	fresh, stale := vm.newReference(layout.ShapeSoft, object), vm.newReference(layout.ShapeSoft, other)
	weak := vm.newReference(layout.ShapeWeak, object)
	stale.Get().SetLong(timestamp, -17_000)
	object.Set(model.Null)
	other.Set(model.Null)

	vm.run(young)
	vm.expectPending()
	vm.run(full)
	vm.expectPending(stale)
	vm.exhaust(1000)
	vm.expectPending(fresh, weak)
}

func TestAwaitPending(t *testing.T) {
	vm := newVM(t, nil, "-Xmx16m")
	handler, woken := vm.newThread(), make(chan bool)
	go func() {
		handler.AcquireAccess()
		vm.AwaitPending(handler)
		handler.ReleaseAccess()
		woken <- vm.HasPending()
	}()
	object := vm.newNode(1)
	vm.newReference(layout.ShapeWeak, object)
	vm.run(young)
	object.Set(model.Null)
	vm.run(full)
	if !<-woken {
		t.Error("the handler wakes with nothing pending")
	}
}
