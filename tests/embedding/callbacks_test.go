package embedding

import (
	"context"
	"io"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troupe-vm/troupe"
)

type key struct{}

func TestNatives(t *testing.T) {
	var vm *troupe.VM
	vm = newVM(t,
		troupe.WithNative("App", "lookUp", func(ctx context.Context, name string) (int, error) {
			switch name {
			case "error":
				return 0, io.ErrUnexpectedEOF
			case "panic":
				var nowhere *int
				return *nowhere, nil
			case "exception":
				_, err := vm.CallStatic(ctx, "App", "fail")
				return 0, err
			}
			return ctx.Value(key{}).(int), nil
		}),
		troupe.WithNative("App", "twice()J", func(ctx context.Context, self *troupe.Object) (any, error) {
			field, err := self.Get(ctx, "field")
			return 2 * field.(int64), err
		}),
		troupe.WithNative("App", "down", func(string) int32 { return 0 }),
	)
	bothWays(t, func(t *testing.T, ctx context.Context) {
		got(vm.CallStatic(context.WithValue(ctx, key{}, 12), "App", "attempt", "")).is(t, "12")
		got(vm.CallStatic(ctx, "App", "attempt", "error")).is(t, "caught unexpected EOF")
		got(vm.CallStatic(ctx, "App", "lookUp", "error")).failsWith(t, io.ErrUnexpectedEOF)
		got(vm.CallStatic(ctx, "App", "lookUp", "panic")).fails(t, "panic: runtime error")
		got(vm.CallStatic(ctx, "App", "lookUp", "exception")).throws(t, "java.lang.IllegalStateException")
		got(must(vm.NewObject(ctx, "App")).Call(ctx, "twice")).is(t, int64(14))
		got(vm.CallStatic(ctx, "App", "down", 1)).fails(t, "UnsatisfiedLinkError", "does not fit")
		got(vm.CallStatic(ctx, "App", "enter")).throws(t, "java.lang.UnsatisfiedLinkError")
	})
}

func TestReentryCannotStarveThePool(t *testing.T) {
	var vm *troupe.VM
	var next func(ctx context.Context, depth int32) (any, error)
	vm = newVM(t, troupe.WithPoolSize(1), troupe.WithNative("App", "down", func(ctx context.Context, depth int32) (any, error) { return next(ctx, depth) }))
	bothWays(t, func(t *testing.T, ctx context.Context) {
		// recurse is synchronized, so these must stay on one Java thread.
		next = func(ctx context.Context, depth int32) (any, error) {
			return vm.CallStatic(ctx, "App", "recurse", depth)
		}
		got(vm.CallStatic(ctx, "App", "recurse", 20)).is(t, int32(20))
		got(vm.CallStatic(ctx, "App", "recurse", 1<<20)).throws(t, "java.lang.StackOverflowError")
		next = func(_ context.Context, depth int32) (any, error) {
			return vm.CallStatic(background, "App", "recurse", depth)
		}
		got(vm.CallStatic(ctx, "App", "recurse", 20)).is(t, int32(20))

		next = func(ctx context.Context, _ int32) (any, error) {
			answer := make(chan outcome)
			go func() { answer <- got(vm.CallStatic(ctx, "App", "add", 1, 2)) }()
			elsewhere := <-answer
			return elsewhere.value, elsewhere.err
		}
		got(vm.CallStatic(ctx, "App", "down", 0)).is(t, int32(3))
		next = func(context.Context, int32) (any, error) {
			return vm.CallStatic(within(t, time.Minute), "App", "add", 1, 2)
		}
		got(vm.CallStatic(ctx, "App", "down", 0)).is(t, int32(3))
	})
}

func TestImplement(t *testing.T) {
	vm, ctx := newVM(t), background
	byLength := got(vm.Implement(ctx, "java.util.Comparator", troupe.Methods{
		"compare":  func(a, b string) int { return len(a) - len(b) },
		"toString": func() string { return "by length" },
	})).object(t)
	words := must(vm.NewValue(ctx, []string{"ccc", "a", "bb"}))
	got(vm.CallStatic(ctx, "java.util.Arrays", "sort", words, must(byLength.Call(ctx, "reversed")))).is(t, nil)
	got(words.Value(ctx)).is(t, []string{"ccc", "bb", "a"})
	got(byLength.Call(ctx, "toString")).is(t, "by length")
	got(byLength.Call(ctx, "compare", 1, 2)).throws(t, "java.lang.ClassCastException")

	supplier := must(vm.Implement(ctx, "java.util.function.Supplier", troupe.Methods{"get": func(ctx context.Context) (any, error) {
		return must(vm.CallStatic(ctx, "java.lang.Thread", "currentThread")).(*troupe.Object).Call(ctx, "getName")
	}}))
	got(vm.CallStatic(ctx, "App", "onThread", supplier)).is(t, "worker")

	got(vm.Implement(ctx, "java.util.Iterator", troupe.Methods{"next": func() any { return nil }})).fails(t, "hasNext()")
	got(vm.Implement(ctx, "java.lang.Runnable", troupe.Methods{"run": strings.ToUpper})).fails(t, "does not fit")
	got(vm.Implement(ctx, "java.lang.Runnable", troupe.Methods{"walk": func() {}})).fails(t, "no method walk")
	got(vm.Implement(ctx, "App", nil)).fails(t, "not an interface")

	var freed atomic.Bool
	func() {
		captured := new([64]byte)
		runtime.AddCleanup(captured, func(int) { freed.Store(true) }, 0)
		must(vm.Implement(ctx, "java.lang.Runnable", troupe.Methods{"run": func() { captured[0]++ }}))
	}()
	eventually(t, "a dropped implementation's functions are freed", func() bool {
		runtime.GC()
		return vm.Collect(ctx) == nil && freed.Load()
	})
}
