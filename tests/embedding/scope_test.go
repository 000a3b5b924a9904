package embedding

import (
	"context"
	"errors"
	"io"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/troupe-vm/troupe"
)

func TestScopeKeepsItsThread(t *testing.T) {
	vm := newVM(t, troupe.WithPoolSize(1))
	bothWays(t, func(t *testing.T, outer context.Context) {
		var leaked context.Context
		got(0, vm.Do(outer, func(ctx context.Context) error {
			got(vm.CallStatic(ctx, "Shop", "user")).is(t, nil)
			must(vm.CallStatic(ctx, "Shop", "logIn", "Ann"))
			check := func(ctx context.Context) error {
				got(vm.CallStatic(ctx, "Shop", "user")).is(t, "Ann")
				return nil
			}
			limited, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			var group sync.WaitGroup
			for range 4 {
				group.Go(func() { _ = check(ctx) })
			}
			must(vm.CallStatic(ctx, "Shop", "shape", func() { _ = check(ctx) }))
			group.Wait()
			leaked = ctx //nolint:fatcontext // to use it after the scope
			return errors.Join(check(ctx), check(limited), vm.Do(ctx, check), io.EOF)
		})).failsWith(t, io.EOF)
		got(vm.CallStatic(leaked, "Shop", "user")).is(t, nil)
	})
}

func TestScopeReleasesWhatItMade(t *testing.T) {
	vm := newVM(t)
	bothWays(t, func(t *testing.T, outer context.Context) {
		holder := must(vm.NewObject(outer, "java.util.ArrayList"))
		var dropped, kept, keptStream *troupe.Object
		var state weak.Pointer[[64]int]
		err := vm.Do(outer, func(ctx context.Context) error {
			dropped, kept = must(vm.NewValue(ctx, "dropped")), must(vm.NewValue(ctx, "kept")).Keep()
			keptStream = must(vm.NewValue(ctx, strings.NewReader("k"))).Keep()
			big := new([64]int)
			state = weak.Make(big)
			must(holder.Call(ctx, "add", strings.NewReader("s")))
			must(holder.Call(ctx, "add", must(vm.Implement(ctx, "java.lang.Runnable", troupe.Methods{"run": func() { big[0]++; holder.Release() }}))))
			must(0, vm.Do(ctx, func(context.Context) error { return nil }))
			got(dropped.Value(ctx)).is(t, "dropped")
			_, err := holder.Call(ctx, "get", 9)
			return err
		})
		got(got(0, err).exception(t, "java.lang.IndexOutOfBoundsException").Throwable().Call(outer, "getCause")).is(t, nil)
		got(dropped.Keep().Value(outer)).fails(t, "released")
		got(kept.Value(outer)).is(t, "kept")
		got(keptStream.Call(outer, "read")).is(t, int32('k'))
		got(got(holder.Call(outer, "get", 0)).object(t).Call(outer, "read")).throws(t, "java.io.IOException")
		got(got(holder.Call(outer, "get", 1)).object(t).Call(outer, "run")).fails(t, "scope has ended")
		eventually(t, "the listener is freed", func() bool { runtime.GC(); return state.Value() == nil })
	})
}

func TestScopeIsCancelled(t *testing.T) {
	vm := newVM(t, troupe.WithPoolSize(1))
	ctx, cancel := context.WithCancel(background)
	got(0, vm.Do(ctx, func(ctx context.Context) error {
		cancel()
		got(vm.CallStatic(ctx, "Shop", "user")).failsWith(t, context.Canceled)
		got(vm.CallStatic(context.WithoutCancel(ctx), "Shop", "user")).is(t, nil)
		return io.EOF
	})).failsWith(t, io.EOF)

	ctx, cancel = context.WithCancel(background)
	gate, unwound := must(vm.NewObject(ctx, "java.util.concurrent.Semaphore", 0)), make(chan struct{})
	go func() {
		eventually(t, "the call waits", func() bool { return strings.Contains(must(vm.DumpThreads(background)), "Semaphore.acquire") })
		cancel()
	}()
	got(0, vm.Do(ctx, func(ctx context.Context) error {
		defer close(unwound)
		_, err := gate.Call(ctx, "acquire")
		t.Error("an abandoned call has returned", err)
		return nil
	})).failsWith(t, context.Canceled)
	got(vm.Abandoned(), nil).is(t, 1)
	must(gate.Call(background, "release"))
	<-unwound
}

func TestScopePassesPanicsOn(t *testing.T) {
	vm := newVM(t, troupe.WithPoolSize(1))
	bothWays(t, func(t *testing.T, ctx context.Context) {
		defer func() {
			got(recover(), nil).is(t, io.EOF)
			got(vm.CallStatic(ctx, "Shop", "user")).is(t, nil)
		}()
		t.Error(vm.Do(ctx, func(context.Context) error { panic(io.EOF) }))
	})
}

func TestStopAfter(t *testing.T) {
	for _, flag := range []string{"-Xint", "-Xjit:count=2,optlevel=hot"} {
		vm := newVM(t, troupe.WithStopAfter(10*time.Millisecond), troupe.WithPoolSize(1), troupe.WithOptions(flag))
		for _, how := range []string{"loop", "recursion", "regex", "sleep", "join", "acquire", "initializer", "catch"} {
			t.Run(flag+" "+how, func(t *testing.T) {
				must(0, vm.SetStatic(background, "Runaway", "cleanups", 0))
				ctx, cancel := context.WithCancel(background)
				got(vm.CallStatic(ctx, "Runaway", "run", how, cancel)).failsWith(t, context.Canceled)
				if how == "initializer" {
					time.Sleep(50 * time.Millisecond) // a stop in this time would break the class
					must(0, vm.SetStatic(background, "Runaway", "initializerMayEnd", true))
					got(vm.CallStatic(background, "Runaway", "initialized")).is(t, int32(7))
				}
				eventually(t, "it has stopped", func() bool { return vm.Abandoned() == 0 })
				got(vm.CallStatic(background, "Runaway", "isFree")).is(t, true)
				want := int32(2)
				if how == "catch" { // closing a resource takes a catch clause
					want = 1
				}
				got(vm.GetStatic(background, "Runaway", "cleanups")).is(t, want)
			})
		}
	}
}

func TestScopeNeverWaitsForItself(t *testing.T) {
	vm := newVM(t, troupe.WithPoolSize(1))
	gate := must(vm.NewObject(background, "java.util.concurrent.Semaphore", 0))
	future, result := must(vm.NewObject(background, "java.util.concurrent.CompletableFuture")), make(chan outcome)
	must(0, vm.Do(background, func(ctx context.Context) error {
		got(must(troupe.As[func(int, int) (int, error)](ctx, must(vm.CallStatic(ctx, "Shop", "divider"))))(6, 3)).is(t, 2)
		go func() { result <- got(troupe.Await[string](ctx, future)) }()
		eventually(t, "it waits", func() bool { return must(future.Call(ctx, "getNumberOfDependents")) == int32(1) })

		limited, cancel := context.WithCancel(ctx)
		got(vm.CallStatic(limited, "Shop", "acquire", gate, cancel)).failsWith(t, context.Canceled)
		got(vm.CallStatic(ctx, "Shop", "user")).failsWith(t, troupe.ErrBusy)
		return nil
	}))
	must(gate.Call(background, "release"))
	must(future.Call(background, "complete", "late"))
	(<-result).is(t, "late")
}
