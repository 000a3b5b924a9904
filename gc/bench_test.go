package gc

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
)

const treeDepth, treeSize, treeNodes = 7, treeNodes * nodeSize, 255

// newForest returns an array of trees that take that many bytes in the old space.
func (vm *fakeVM) newForest(size int) model.Handle {
	forest := vm.main.Hold(must(vm.NewArray(vm.main, vm.objects, int32(size/treeSize))))
	for i := range forest.Get().Len() {
		tree := vm.newTree(vm.main, treeDepth)
		forest.Get().SetElement(i, tree)
	}
	vm.Collect(vm.main, "Benchmark")
	return forest
}

func (vm *fakeVM) replant(forest model.Handle, trees int) {
	for range trees {
		tree := vm.newTree(vm.main, treeDepth)
		forest.Get().SetElement(rand.Int32N(forest.Get().Len()), tree)
	}
}

// medianPause reports the median time of a collection, with prepare run before each.
func (vm *fakeVM) medianPause(b *testing.B, k scope, prepare func()) {
	var pauses []time.Duration
	for b.Loop() {
		prepare()
		start := time.Now()
		vm.stopWorld(vm.main, "Benchmark", func(p *pause) { vm.collect(k, p) })
		pauses = append(pauses, time.Since(start))
	}
	slices.Sort(pauses)
	b.ReportMetric(float64(pauses[len(pauses)/2]), "ns/op")
}

func BenchmarkYoungPause(b *testing.B) {
	for _, megabytes := range []int{200, 2000} {
		for _, trees := range []int{0, 16, 1024} {
			b.Run(fmt.Sprintf("old=%dM/survivors=%dK", megabytes, trees*treeSize>>10), func(b *testing.B) {
				vm := newVM(b, nil, "-Xmx4g", "-Xmn96m")
				forest := vm.newForest(megabytes << 20)
				vm.medianPause(b, young, func() { vm.replant(forest, trees) })
			})
		}
	}
}

func BenchmarkPauseByWorkers(b *testing.B) {
	for k, name := range []string{young: "young", full: "full"} {
		for _, workers := range []int{1, 2} {
			b.Run(fmt.Sprintf("%s/workers=%d", name, workers), func(b *testing.B) {
				vm := newVM(b, nil, "-Xmx1g", "-Xmn96m", fmt.Sprint("-XX:ActiveProcessorCount=", workers))
				forest := vm.newForest(100 << 20)
				vm.medianPause(b, scope(k), func() { vm.replant(forest, 1024) })
			})
		}
	}
}

// newScatteredTree returns a binary tree of that many bytes, whose links ignore the order of its nodes.
func (vm *fakeVM) newScatteredTree(size int) model.Ref {
	defer vm.main.CloseScope(vm.main.OpenScope())
	order := rand.Perm(size / nodeSize)
	nodes := vm.main.Hold(must(vm.NewArray(vm.main, vm.objects, int32(len(order)))))
	for _, i := range order {
		node := must(vm.New(vm.main, vm.node))
		nodes.Get().SetElement(int32(i), node)
	}
	all := nodes.Get()
	for i := all.Len() - 1; i > 0; i-- {
		all.Element((i-1)/2).SetRef(nodeLeft+i%2*(nodeRight-nodeLeft), all.Element(i))
	}
	return all.Element(0)
}

func BenchmarkScattered(b *testing.B) {
	b.Run("young", func(b *testing.B) {
		vm := newVM(b, nil, "-Xmx2g", "-Xmn384m", "-XX:ActiveProcessorCount=1")
		root := vm.main.Hold(model.Null)
		vm.medianPause(b, young, func() { root.Set(vm.newScatteredTree(32 << 20)) })
	})
	b.Run("full", func(b *testing.B) {
		vm := newVM(b, nil, "-Xmx2g", "-Xmn384m", "-XX:ActiveProcessorCount=1")
		vm.main.Hold(vm.newScatteredTree(100 << 20))
		vm.medianPause(b, full, func() {})
	})
}
