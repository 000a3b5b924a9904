package embedding

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/router"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/actors"
)

func newSystem() *actor.RootContext {
	return actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) })).Root
}

func replyOf(future *actor.Future) outcome {
	reply, err := future.Result()
	if err != nil {
		return outcome{nil, err}
	}
	return outcome{reply.(*actors.Result).Value, reply.(*actors.Result).Err}
}

func app(method string, args ...any) *actors.CallStatic {
	return &actors.CallStatic{Class: "App", Method: method, Args: args}
}

// supervise spawns a VM under a parent that reports each failure, and then follows a directive.
func supervise(t *testing.T, root *actor.RootContext, directive actor.Directive, options ...troupe.Option) (*actor.PID, <-chan error) {
	failures, child := make(chan error, 16), make(chan *actor.PID)
	parent := root.Spawn(actor.PropsFromFunc(func(ctx actor.Context) {
		if _, ok := ctx.Message().(*actor.Started); ok {
			child <- ctx.Spawn(troupe.Props(append(options, troupe.WithClassPath(classes), troupe.WithMaxHeap(32<<20))...))
		}
	}, actor.WithSupervisor(actor.NewOneForOneStrategy(10, time.Minute, func(reason any) actor.Directive {
		failures <- reason.(error)
		return directive
	}))))
	t.Cleanup(func() { got(0, root.StopFuture(parent).Wait()).is(t, 0) })
	return <-child, failures
}

// respelled returns a class file of testdata/java in which one constant has other text of the same length.
func respelled(class, from, to string) []byte {
	return bytes.Replace(must(os.ReadFile(filepath.Join(classes, class+".class"))), []byte(from), []byte(to), 1)
}

func TestRedefineAsMethodAndMessage(t *testing.T) {
	ctx := t.Context()
	vm := newVM(t)
	got(vm.CallStatic(ctx, "Edition", "name")).is(t, "first")
	got(0, vm.Redefine(ctx, respelled("Edition", "first", "later"))).is(t, 0)
	got(vm.CallStatic(ctx, "Edition", "name")).is(t, "later")
	for reason, file := range map[string][]byte{
		"the method java.lang.String nick() was added": respelled("Edition", "name", "nick"),
		"class file 2: java.lang.ClassFormatError":     {0xca, 0xfe},
		"NoClassDefFoundError: Unknown":                respelled("Edition", "Edition", "Unknown"),
	} {
		err := vm.Redefine(ctx, respelled("Edition", "first", "never"), file)
		got(0, err).fails(t, reason)
		if !errors.Is(err, troupe.ErrRefused) {
			t.Errorf("%v is not an ErrRefused", err)
		}
	}
	got(vm.CallStatic(ctx, "Edition", "name")).is(t, "later")

	root := newSystem()
	pid, _ := supervise(t, root, actor.StopDirective, troupe.WithOptions("-XX:+EnableExtendedHCR"))
	ask := func(request any) outcome { return replyOf(root.RequestFuture(pid, request, time.Minute)) }
	ask(&actors.CallStatic{Class: "Edition", Method: "name"}).is(t, "first")
	ask(&actors.Redefine{ClassFiles: [][]byte{respelled("Edition", "name", "nick")}}).is(t, nil)
	ask(&actors.CallStatic{Class: "Edition", Method: "nick"}).is(t, "first")
	ask(&actors.CallStatic{Class: "Edition", Method: "name"}).fails(t, "no public static method")
}

func TestHotReloadInAHost(t *testing.T) {
	folder := t.TempDir()
	write := func(name string) {
		got(0, os.WriteFile(filepath.Join(folder, "Edition.class"), respelled("Edition", "first", name), 0o644)).is(t, 0)
	}
	write("first")
	ctx := within(t, time.Minute)
	vm := must(troupe.New(ctx, troupe.WithOptions("-XX:+HotReload"), troupe.WithClassPath(folder), troupe.WithStderr(nil)))
	defer func() { got(0, vm.Close(ctx)).is(t, 0) }()
	got(vm.CallStatic(ctx, "Edition", "name")).is(t, "first")
	write("saved")
	eventually(t, "the class is reloaded", func() bool { return must(vm.CallStatic(ctx, "Edition", "name")) == "saved" })
}

func TestActorRestarts(t *testing.T) {
	root := newSystem()
	pid, failures := supervise(t, root, actor.RestartDirective, troupe.WithNative("App", "lookUp", func(key string) int { return len(key) }))
	ask := func(request any) outcome { return replyOf(root.RequestFuture(pid, request, time.Minute)) }
	events := make(chan actors.Event, 1<<14)
	subscriber := root.Spawn(actor.PropsFromFunc(func(ctx actor.Context) {
		if event, ok := ctx.Message().(actors.Event); ok {
			events <- event
		}
	}))
	ask(&actors.Subscribe{Subscriber: subscriber}).is(t, nil)
	for range 2 {
		ask(app("next")).is(t, int32(1))
		ask(app("fail")).throws(t, "java.lang.IllegalStateException")
		ask(app("next")).is(t, int32(2))
		ask(app("lookUp", "four")).is(t, int64(4))
		awaitEvent(t, events, func(e *actors.ClassLoaded) bool { return e.Name == "App" })
		ask(&actors.Collect{}).is(t, nil)
		awaitEvent(t, events, func(e *actors.Collected) bool { return e.Full && e.After > 0 })
		ask(app("onThread", nil)).throws(t, "java.lang.NullPointerException")
		ask(app("disturb", 1)).is(t, int32(1000))
		awaitEvent(t, events, func(e *actors.ThreadStarted) bool { return e.Thread.Name == "Thread-0" })
		awaitEvent(t, events, func(e *actors.ThreadEnded) bool { return e.Thread.Name == "Thread-0" })
		ask(app("exitElsewhere", 3)).exits(t, 3)
		got(0, <-failures).exits(t, 3)
	}
	ask("nonsense").fails(t, "takes no string")
}

func TestActorStaysResponsive(t *testing.T) {
	root := newSystem()
	pid, _ := supervise(t, root, actor.StopDirective, troupe.WithPoolSize(1))
	request := func(message any) *actor.Future { return root.RequestFuture(pid, message, time.Minute) }
	ctx, cancel := context.WithCancel(background)
	blocked := request(&actors.CallStatic{Context: ctx, Class: "App", Method: "block"})
	eventually(t, "the call shows among the threads", func() bool {
		return slices.ContainsFunc(replyOf(request(&actors.ListThreads{})).value.([]actors.Thread), func(thread actors.Thread) bool {
			return thread.State == "WAITING" && slices.ContainsFunc(thread.Stack, func(f actors.Frame) bool { return f.Method == "block" })
		})
	})
	if dump := replyOf(request(&actors.DumpThreads{})); dump.err != nil || dump.value == "" {
		t.Errorf("the dump is %v", dump)
	}
	var waiting []*actor.Future
	for i := range 5000 {
		waiting = append(waiting, request(app("add", i, 1)))
	}
	replyOf(waiting[len(waiting)-1]).failsWith(t, troupe.ErrBusy)
	cancel()
	replyOf(blocked).failsWith(t, context.Canceled)
	for i, future := range waiting {
		if reply := replyOf(future); i < 4000 || !errors.Is(reply.err, troupe.ErrBusy) {
			reply.is(t, int32(i+1))
		}
	}
}

func TestActorAnswersEveryRequest(t *testing.T) {
	root := newSystem()
	pid, failures := supervise(t, root, actor.StopDirective, troupe.WithOptions("-Xnonsense"))
	var futures []*actor.Future
	for range 2000 {
		futures = append(futures, root.RequestFuture(pid, app("nothing"), 20*time.Second))
	}
	got(0, <-failures).fails(t, "-Xnonsense")
	for _, future := range futures {
		if reply := replyOf(future); reply.err == nil || errors.Is(reply.err, actor.ErrTimeout) {
			t.Fatalf("the reply is %v", reply)
		}
	}
}

func TestActorCallsInstances(t *testing.T) {
	root := newSystem()
	pid, _ := supervise(t, root, actor.RestartDirective)
	ask := func(request any) outcome { return replyOf(root.RequestFuture(pid, request, time.Minute)) }
	text := ask(&actors.NewObject{Class: "java.lang.StringBuilder", Args: []any{"a"}}).object(t)
	ask(&actors.Call{Target: text, Method: "append", Args: []any{1}}).object(t).Release()
	ask(&actors.Call{Target: text, Method: "toString"}).is(t, "a1")
	ask(&actors.Call{Method: "toString"}).fails(t, "null")
	ask(&actors.Call{Target: (*troupe.Object)(nil), Method: "toString"}).fails(t, "null")
	ask(app("exitElsewhere", 3)).exits(t, 3)
	ask(&actors.Call{Target: text, Method: "toString"}).fails(t, "another VM")
}

func TestProducerServesRouters(t *testing.T) {
	root := newSystem()
	pool := root.Spawn(router.NewConsistentHashPool(2, actor.WithProducer(troupe.Producer(troupe.WithClassPath(classes), troupe.WithMaxHeap(32<<20)))))
	defer root.Stop(pool)
	ask := func(request any) outcome { return replyOf(root.RequestFuture(pool, request, time.Minute)) }
	next := func(key string) outcome { return ask(&actors.CallStatic{Class: "App", Method: "next", Key: key}) }
	for i := range int32(20) {
		next("first").is(t, i+1)
	}
	key := 0
	eventually(t, "a key leads to the other VM", func() bool { key++; return next(fmt.Sprint(key)).value == int32(1) })

	// These have no key, so the router gives them to either actor.
	list := ask(&actors.NewObject{Class: "java.util.ArrayList"}).object(t)
	for i := range int32(30) {
		ask(&actors.Call{Target: list, Method: "size"}).is(t, i)
		ask(&actors.CallStatic{Class: "java.util.Collections", Method: "addAll", Args: []any{list, "x"}}).is(t, true)
	}
}
