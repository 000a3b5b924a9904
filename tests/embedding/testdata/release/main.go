// Release is a program written against docs/embedding.md of release f618ce5. It uses every Go name
// on that page, and must go on compiling and running as it is. Do not change it to follow the API.
//
// Usage: release classes java-home
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/metrics"
)

var (
	ctx               = context.Background()
	classes, javaHome = os.Args[1], os.Args[2]
)

func main() {
	var stdout bytes.Buffer
	entered, proceed := make(chan struct{}), make(chan struct{})
	vm, err := troupe.New(ctx,
		troupe.WithClassPath(classes), troupe.WithMaxHeap(64<<20), troupe.WithOptions("-Dgreeting=hello"), troupe.WithJavaHome(javaHome),
		troupe.WithStdin(strings.NewReader("line\n")), troupe.WithStdout(&stdout), troupe.WithStderr(io.Discard),
		troupe.WithPoolSize(2), troupe.WithMaxAbandoned(1), troupe.WithInterrupt(), troupe.WithAttach(),
		troupe.WithNative("App", "lookUp", func(ctx context.Context, key string) (int64, error) { return int64(len(key)), nil }),
		troupe.WithNative("App", "enter", func() { close(entered); <-proceed }))
	equal(errors.Is(err, troupe.ErrUnsupported), false)
	check(err)

	calls(vm)
	equal(stdout.String(), "a|b")
	typedCalls(vm)
	callbacks(vm)
	exceptions(vm)
	inspection(vm)
	cancellation(vm, entered)
	close(proceed)
	check(vm.Close(ctx))
	<-vm.Done()
	equal(errors.Is(vm.Err(), troupe.ErrClosed), true)

	exit()
	asActor()
	fmt.Println("ok")
}

func calls(vm *troupe.VM) {
	equal(must(vm.CallStatic(ctx, "java.lang.Math", "max", 1, 2)), int32(2))
	equal(must(vm.CallStatic(ctx, "java.lang.Math", "max(JJ)J", 1, 2)), int64(2))
	equal(must(vm.CallStatic(ctx, "java.lang.System", "getProperty", "greeting")), "hello")
	equal(must(vm.CallStatic(ctx, "App", "readLine")), "line")
	check(vm.SetStatic(ctx, "App", "counter", 3))
	equal(must(vm.GetStatic(ctx, "App", "counter")), int32(3))
	check(vm.RunMain(ctx, "App", "a", "b"))

	var o *troupe.Object = must(vm.NewObject(ctx, "App", 5))
	check(o.Set(ctx, "field", 6))
	equal(must(o.Get(ctx, "field")), int64(6))
	equal(must(o.Call(ctx, "equals", o)), true)
	equal(fmt.Sprintf("%T", must(vm.CallStatic(ctx, "App", "echo", o))), "*troupe.Object")
	o.Release()

	for _, value := range []any{
		true, int8(1), uint16(2), int16(3), int32(4), int64(5), float32(6), 7.0, "text", nil,
		[]byte{1}, []int32{2}, [][]float64{{3}}, []string{"a"}, []any{"b", int32(1)},
	} {
		equal(must(must(vm.NewValue(ctx, value)).Value(ctx)), value)
	}
	var copied bytes.Buffer
	must(vm.CallStatic(ctx, "App", "copy", io.Reader(strings.NewReader("stream")), io.Writer(&copied)))
	equal(copied.String(), "stream")

	pinned, release := vm.Pin(ctx)
	defer release()
	must(vm.CallStatic(pinned, "App", "swapLocal", "kept"))
	equal(must(vm.CallStatic(pinned, "App", "swapLocal", "")), "kept")
}

func typedCalls(vm *troupe.VM) {
	must(must(troupe.Func0[troupe.Void](ctx, vm, "App", "nothing"))(ctx))
	parse, err := troupe.Func1[string, int32](ctx, vm, "java.lang.Integer", "parseInt")
	check(err)
	equal(must(parse(ctx, "42")), int32(42))
	equal(must(must(troupe.Func2[int32, int32, int32](ctx, vm, "App", "add"))(ctx, 1, 2)), int32(3))
	equal(must(must(troupe.Func3[float64, float64, float64, float64](ctx, vm, "java.lang.Math", "fma"))(ctx, 2, 3, 4)), 10.0)
	of := must(troupe.Func4[string, string, string, string, *troupe.Object](ctx, vm, "java.util.List", "of"))
	equal(must(must(of(ctx, "a", "b", "c", "d")).Call(ctx, "size")), int32(4))
}

func callbacks(vm *troupe.VM) {
	equal(must(vm.CallStatic(ctx, "App", "lookUp", "key")), int64(3))
	comparator, err := vm.Implement(ctx, "java.util.Comparator", troupe.Methods{
		"compare": func(a, b string) int { return len(a) - len(b) },
	})
	check(err)
	equal(must(comparator.Call(ctx, "compare", "abc", "a")), int32(2))
}

func exceptions(vm *troupe.VM) {
	_, err := vm.CallStatic(ctx, "App", "fail")
	var e *troupe.Exception
	equal(errors.As(err, &e), true)
	var top actors.Frame = e.Stack[0]
	equal([]string{e.ClassName, e.Message, top.Method}, []string{"java.lang.IllegalStateException", "outer", "fail"})
	equal(e.InstanceOf("java.lang.RuntimeException"), true)
	equal(must(e.Throwable().Call(ctx, "getMessage")), "outer")
	equal(e.Unwrap().(*troupe.Exception).Message, "inner")
	equal(strings.Contains(fmt.Sprintf("%+v", e), "at App.fail"), true)

	equal(errors.Is(vm.Redefine(ctx, []byte("no class file")), troupe.ErrRefused), true)
	equal((&troupe.InternalError{Report: "a fault"}).Error(), "troupe: a fault")
}

func inspection(vm *troupe.VM) {
	events := make(chan actors.Event, 1<<12)
	defer vm.Subscribe(events)()
	check(vm.Collect(ctx))
	awaitCollection(events)

	var threads []actors.Thread = must(vm.Threads(ctx))
	equal(slices.ContainsFunc(threads, func(t actors.Thread) bool { return t.Name == "Finalizer" }), true)
	equal(strings.Contains(must(vm.DumpThreads(ctx)), "Finalizer"), true)
	var stats actors.Stats = must(vm.Stats())
	equal(stats.Full.Count > 0, true)
	check(prometheus.NewRegistry().Register(metrics.NewCollector(vm)))
}

func awaitCollection(events <-chan actors.Event) {
	for event := range events {
		switch event.(type) {
		case *actors.ThreadStarted, *actors.ThreadEnded, *actors.ThreadAttached, *actors.ThreadDetached, *actors.ClassLoaded:
		case *actors.Collected:
			return
		}
	}
}

func cancellation(vm *troupe.VM, entered <-chan struct{}) {
	call, cancel := context.WithCancel(ctx)
	go func() { <-entered; cancel() }()
	_, err := vm.CallStatic(call, "App", "enter")
	equal(errors.Is(err, context.Canceled), true)
	equal(vm.Abandoned(), 1)
	_, err = vm.CallStatic(ctx, "App", "nothing")
	equal(errors.Is(err, troupe.ErrBusy), true)
}

func exit() {
	vm := must(troupe.New(ctx))
	defer vm.Close(ctx)
	_, err := vm.CallStatic(ctx, "java.lang.System", "exit", 7)
	var exit *troupe.ExitError
	equal(errors.As(err, &exit) && exit.Code == 7, true)
}

func asActor() {
	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }))
	pid := system.Root.Spawn(troupe.Props(troupe.WithClassPath(classes)))
	ask := func(request any) any {
		result := must(system.Root.RequestFuture(pid, request, time.Minute).Result()).(*actors.Result)
		return must(result.Value, result.Err)
	}
	equal(ask(&actors.CallStatic{Class: "App", Method: "greet", Args: []any{"Go"}}), "Hello, Go")
	ask(&actors.Redefine{ClassFiles: [][]byte{bytes.Replace(must(os.ReadFile(filepath.Join(classes, "Edition.class"))), []byte("first"), []byte("later"), 1)}})
	equal(ask(&actors.CallStatic{Context: ctx, Class: "Edition", Method: "name"}), "later")
	equal(len(ask(&actors.ListThreads{}).([]actors.Thread)) > 0, true)
	equal(ask(&actors.DumpThreads{}).(string) != "", true)

	events := make(chan actors.Event, 1<<12)
	subscriber := system.Root.Spawn(actor.PropsFromFunc(func(c actor.Context) {
		if event, ok := c.Message().(actors.Event); ok {
			events <- event
		}
	}))
	ask(&actors.Subscribe{Subscriber: subscriber})
	ask(&actors.Collect{})
	awaitCollection(events)
	ask(&actors.Unsubscribe{Subscriber: subscriber})
	check(system.Root.StopFuture(pid).Wait())
}

func check(err error) {
	if err != nil {
		panic(fmt.Sprintf("%+v", err))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func equal(got, want any) {
	if !reflect.DeepEqual(got, want) {
		panic(fmt.Sprintf("got %#v, want %#v", got, want))
	}
}
