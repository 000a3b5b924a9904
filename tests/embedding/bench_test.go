package embedding

import (
	"context"
	"testing"

	"github.com/troupe-vm/troupe"
)

// BenchmarkCall compares a call of a trivial static method with a round trip between two goroutines.
func BenchmarkCall(b *testing.B) {
	vm := newVM(b)
	add := must(troupe.Func2[int32, int32, int32](background, vm, "App", "add"))
	typed := func(ctx context.Context) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(add(ctx, 1, 2))
			}
		}
	}
	b.Run("channels", func(b *testing.B) {
		there, back := make(chan int32), make(chan int32)
		defer close(there)
		go func() {
			for n := range there {
				back <- n + 2
			}
		}()
		for b.Loop() {
			there <- 1
			<-back
		}
	})
	b.Run("typed", typed(background))
	b.Run("cancellable", typed(b.Context()))
	b.Run("dynamic", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			must(vm.CallStatic(background, "App", "add", 1, 2))
		}
	})
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		vm := must(troupe.New(background, troupe.WithMaxHeap(64<<20)))
		b.StopTimer()
		must(0, vm.Close(background))
		b.StartTimer()
	}
}
