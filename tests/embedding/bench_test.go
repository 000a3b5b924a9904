package embedding

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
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
	b.Run("cancellable in a scope", func(b *testing.B) {
		must(0, vm.Do(b.Context(), func(ctx context.Context) error {
			typed(ctx)(b)
			return nil
		}))
	})
	b.Run("typed over channels", func(b *testing.B) {
		there, back := make(chan int32), make(chan int32)
		defer close(there)
		go func() {
			for n := range there {
				back <- must(add(background, n, 2))
			}
		}()
		for b.Loop() {
			there <- 1
			<-back
		}
	})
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

// BenchmarkValues converts 16 MB of text that ends in each kind of character, and a million integers of each Go type.
func BenchmarkValues(b *testing.B) {
	vm := newVM(b)
	const size = 16 << 20
	for name, last := range map[string]string{"ASCII": "e", "accent": "é", "UTF-16": "€"} {
		benchmarkValue(b, vm, name, strings.Repeat("a", size)+last)
	}
	benchmarkValue(b, vm, "int32", make([]int32, 1<<20))
	benchmarkValue(b, vm, "int", make([]int, 1<<20))
}

func benchmarkValue[T any](b *testing.B, vm *troupe.VM, name string, value T) {
	b.Helper()
	b.Run(name+" in", func(b *testing.B) {
		for b.Loop() {
			must(vm.NewValue(background, value)).Release()
		}
	})
	echo, object := must(troupe.Func1[*troupe.Object, T](background, vm, "App", "echo")), must(vm.NewValue(background, value))
	b.Run(name+" out", func(b *testing.B) {
		for b.Loop() {
			must(echo(background, object))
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

// BenchmarkAs brings out a million strings from a list and from an array.
func BenchmarkAs(b *testing.B) {
	vm := newVM(b, troupe.WithMaxHeap(256<<20))
	words := make([]string, 1_000_000)
	for i := range words {
		words[i] = "word " + strconv.Itoa(i)
	}
	array := must(vm.NewValue(background, words))
	list := must(vm.NewObject(background, "java.util.ArrayList", must(vm.CallStatic(background, "java.util.Arrays", "asList", array))))
	for _, object := range []*troupe.Object{array, list} {
		b.Run(object.ClassName(), func(b *testing.B) {
			for b.Loop() {
				must(troupe.As[[]string](background, object))
			}
		})
	}
}
