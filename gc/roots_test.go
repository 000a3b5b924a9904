package gc

import (
	"maps"
	"testing"

	"github.com/troupe-vm/troupe/internal/model"
)

// newRoots puts a node in a root of each kind that needs no running code. Its ID is the kind.
func (vm *fakeVM) newRoots() {
	defer vm.main.CloseScope(vm.main.OpenScope())
	node := func(kind model.RootKind) model.Ref { return vm.newNode(int32(kind)).Get() }
	vm.node.SetMirror(node(model.RootClass))
	must(vm.loader.NewRoot(node(model.RootConstant)))
	must(vm.loader.NewCodeRoot(node(model.RootCode)))
	must(vm.space.NewLoaderData(true).NewRoot(node(model.RootUnloadable)))
	must(vm.space.Globals.New(node(model.RootGlobal)))
	must(vm.space.Weak.New(node(model.RootWeak)))
	vm.pending.head = node(model.RootPending).Narrow()
	vm.main.Context.Exception = node(model.RootThread).Narrow()
}

func TestEachRootIsReportedOnceWithItsKind(t *testing.T) {
	vm := newVM(t, nil)
	vm.newRoots()
	want := map[model.RootKind]int{
		model.RootClass: 1, model.RootConstant: 1, model.RootCode: 1, model.RootUnloadable: 1,
		model.RootGlobal: 1, model.RootWeak: 1, model.RootPending: 1, model.RootThread: 1,
	}
	check := func(when string) {
		got := map[model.RootKind]int{}
		vm.main.StopTheWorld(func() {
			for kind, object := range vm.Roots(model.AllRoots) {
				got[kind]++
				if id := object.Int(nodeID); id != int32(kind) {
					t.Errorf("%s: a root of kind %#x is reported as %#x", when, id, kind)
				}
			}
		})
		if !maps.Equal(got, want) {
			t.Errorf("%s: the roots by kind are %v, want %v", when, got, want)
		}
	}
	check("at first")
	vm.run(young)
	delete(want, model.RootWeak)
	check("after a young collection")
}
