package embedding

import (
	"context"
	"os/exec"
	"testing"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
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
	b.Run("callback", func(b *testing.B) {
		identity := must(vm.Implement(background, "java.util.function.IntUnaryOperator", troupe.Methods{"applyAsInt": func(n int32) int32 { return n }}))
		must(vm.CallStatic(background, "Boundary", "applyRepeatedly", identity, b.N))
	})
	b.Run("dynamic", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			must(vm.CallStatic(background, "App", "add", 1, 2))
		}
	})
}

// BenchmarkLife compares the shortest useful life of a VM with that of a HotSpot process.
func BenchmarkLife(b *testing.B) {
	life := func(flags ...string) func(*testing.B) {
		live := func() {
			vm := must(troupe.New(background, troupe.WithMaxHeap(64<<20), troupe.WithOptions(flags...)))
			must(vm.CallStatic(background, "java.lang.Math", "max", int32(1), int32(2)))
			must(0, vm.Close(background))
		}
		return func(b *testing.B) {
			live() // it may fill the cache
			for b.Loop() {
				live()
			}
		}
	}
	b.Run("new", func(b *testing.B) {
		for b.Loop() {
			vm := must(troupe.New(background, troupe.WithMaxHeap(64<<20)))
			b.StopTimer()
			must(0, vm.Close(background))
			b.StartTimer()
		}
	})
	b.Run("cached", life())
	b.Run("uncached", life("-Xshare:off"))
	b.Run("hotspot", func(b *testing.B) {
		hello := jdktest.Compile(b, `class Hello { public static void main(String[] args) { System.out.println("Hello"); } }`)
		for b.Loop() {
			must(exec.Command(jdktest.Home(b).Tool("java"), "-cp", hello, "Hello").Output())
		}
	})
}
