package gc

import (
	"slices"
	"testing"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

func TestHotChildLandsBesideItsParent(t *testing.T) {
	const count = 40
	vm := newVM(t, nil)
	for _, hot := range []int32{nodeRight, nodeLeft} {
		vm.space.VoteHot(vm.node, hot, 10+vm.node.Hot.Lead)
		var parents []model.Handle
		for range count {
			parent := vm.main.Hold(must(vm.New(vm.main, vm.node)))
			for _, field := range []int32{nodeLeft, nodeRight} {
				must(vm.NewArray(vm.main, vm.bytes, 2*nearWords*wordSize)) // garbage, which keeps the children far away
				child := must(vm.New(vm.main, vm.node))
				parent.Get().SetRef(field, child)
			}
			parents = append(parents, parent)
		}
		vm.stopWorld(vm.main, "test", func(p *pause) { vm.collect(young, p) })
		// The object that opens a copy buffer takes the slow path, which knows of no hot field.
		apart := slices.DeleteFunc(parents, func(p model.Handle) bool { return mem.Addr(p.Get().Ref(hot)) == mem.Addr(p.Get())+nodeSize })
		if len(apart) > 1 {
			t.Errorf("%d of %d children at %d are apart from their parents", len(apart), count, hot)
		}
	}
}
