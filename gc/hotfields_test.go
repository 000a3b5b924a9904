package gc

import (
	"testing"

	"github.com/troupe-vm/troupe/internal/mem"
	"github.com/troupe-vm/troupe/internal/model"
)

func TestHotChildLandsBesideItsParent(t *testing.T) {
	vm := newVM(t, nil)
	for _, hot := range []int32{nodeRight, nodeLeft} {
		vm.space.VoteHot(vm.node, hot, 10+vm.node.Hot.Lead)
		parent := vm.main.Hold(must(vm.New(vm.main, vm.node)))
		for _, field := range []int32{nodeLeft, nodeRight} {
			must(vm.NewArray(vm.main, vm.bytes, 2*nearWords*wordSize)) // garbage, which keeps the children far away
			child := must(vm.New(vm.main, vm.node))
			parent.Get().SetRef(field, child)
		}
		vm.stopWorld(vm.main, "test", func(p *pause) { vm.collect(young, p) })
		if got, want := parent.Get().Ref(hot), model.Ref(mem.Addr(parent.Get())+nodeSize); got != want {
			t.Errorf("the child at %d is at %#x, want %#x", hot, got, want)
		}
	}
}
