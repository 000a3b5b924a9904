package thread

import (
	"slices"
	"testing"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

func TestSweepVirtual(t *testing.T) {
	const virtualClass, started = 64, 20_000
	const live, ownsThin, ownsInflated = 5, 6, 7
	w := newWorld(t)
	w.virtuals.fields.Store(&virtualFields{class: virtualClass})
	for range started {
		v := new(virtualThread)
		v.number = w.virtuals.table.Add(v)
	}
	objects := make([]model.Ref, 3)
	for i := range objects {
		objects[i] = model.Ref(w.Space.Heap.Start.Plus(int32(i) * objectSize))
	}
	*objects[0].At(0).U32(), *w.ownerNumber(objects[0]) = virtualClass, live
	lockWord(objects[1]).Store((layout.FirstVirtualOwner+ownsThin)<<layout.LockOwnerShift | layout.LockThin)
	lockWord(objects[2]).Store((layout.FirstVirtualOwner+ownsInflated)<<layout.LockOwnerShift | layout.LockThin)
	_, err := w.newMonitor(objects[2])
	ok(err)

	w.SweepVirtual(started<<10, slices.Values(objects))
	if n := w.virtuals.table.Len(); n != started {
		t.Errorf("a heap with room for all the threads is walked, and %d are left", n)
	}
	w.SweepVirtual(len(objects)*objectSize, slices.Values(objects))
	var kept []uint32
	for v := range w.virtuals.table.All() {
		kept = append(kept, v.number)
	}
	if want := []uint32{live, ownsThin, ownsInflated}; !slices.Equal(kept, want) {
		t.Errorf("%d numbers are kept, want only %v", len(kept), want)
	}
}
