package embedding

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/actors"
)

func boundary(method string, args ...any) *actors.CallStatic {
	return &actors.CallStatic{Class: "Boundary", Method: method, Args: args}
}

// awaitActorFrame waits until one of an actor's threads is in a method.
func awaitActorFrame(t *testing.T, root *actor.RootContext, pid *actor.PID, method string) {
	t.Helper()
	eventually(t, "a thread is in "+method, func() bool {
		threads, _ := replyOf(root.RequestFuture(pid, &actors.ListThreads{}, time.Minute)).value.([]actors.Thread)
		return slices.ContainsFunc(threads, func(thread actors.Thread) bool {
			return slices.ContainsFunc(thread.Stack, func(f actors.Frame) bool { return f.Method == method })
		})
	})
}

func TestActorWithAPoolOfOneIsSerial(t *testing.T) {
	const count = 500
	root := newSystem()
	pid, _ := supervise(t, root, actor.StopDirective, troupe.WithPoolSize(1))
	replies := make(chan *actors.Result, count)
	sink := root.Spawn(actor.PropsFromFunc(func(ctx actor.Context) {
		if reply, ok := ctx.Message().(*actors.Result); ok {
			replies <- reply
		}
	}))
	for i := range count {
		root.RequestWithCustomSender(pid, boundary("append", i), sink)
	}
	for i := range int32(count) {
		if reply := <-replies; reply.Value != i {
			t.Fatalf("reply %d is %+v", i, reply)
		}
	}
}

func TestActorPassesOverCancelledAndNestedRequests(t *testing.T) {
	root := newSystem()
	var pid *actor.PID
	request := func(message any) *actor.Future { return root.RequestFuture(pid, message, time.Minute) }
	proceed := make(chan struct{})
	pid, _ = supervise(t, root, actor.StopDirective, troupe.WithPoolSize(1), troupe.WithNative("App", "down", func(ctx context.Context, _ int32) (any, error) {
		<-proceed
		reply := replyOf(request(&actors.CallStatic{Context: ctx, Class: "App", Method: "next"}))
		return reply.value, reply.err
	}))
	ctx, cancel := context.WithCancel(background)
	first, second := request(app("down", 0)), request(app("next"))
	third, fourth := request(&actors.CallStatic{Context: ctx, Class: "App", Method: "next"}), request(app("next"))
	cancel()
	replyOf(third).failsWith(t, context.Canceled)
	close(proceed)
	for i, future := range []*actor.Future{first, second, fourth} {
		replyOf(future).is(t, int32(i+1))
	}
	if stats, ok := replyOf(request(&actors.ReadStats{})).value.(actors.Stats); !ok || stats.Threads == 0 {
		t.Errorf("the figures are %+v", stats)
	}
}

func TestAKeyOrdersCalls(t *testing.T) {
	root := newSystem()
	pid, _ := supervise(t, root, actor.StopDirective)
	request := func(ctx context.Context, key, method string, args ...any) *actor.Future {
		return root.RequestFuture(pid, &actors.CallStatic{Context: ctx, Class: "Boundary", Method: method, Args: args, Key: key}, time.Minute)
	}
	ctx, cancel := context.WithCancel(background)
	paused := request(ctx, "a", "pause")
	awaitActorFrame(t, root, pid, "pause")
	skipped := request(ctx, "a", "append", -1)
	var behind []*actor.Future
	for i := range 200 {
		behind = append(behind, request(background, "a", "append", i))
	}
	replyOf(request(background, "b", "append", -1)).is(t, int32(0))
	// A cancelled call keeps its key for as long as its Java code runs.
	cancel()
	replyOf(paused).failsWith(t, context.Canceled)
	replyOf(skipped).failsWith(t, context.Canceled)
	replyOf(request(background, "", "append", -1)).is(t, int32(1))
	replyOf(request(background, "", "resume")).is(t, nil)
	for i, future := range behind {
		replyOf(future).is(t, int32(i+2))
	}
}

func TestPoisonLetsEarlierRequestsFinish(t *testing.T) {
	root := newSystem()
	pid, _ := supervise(t, root, actor.StopDirective, troupe.WithPoolSize(1))
	var futures []*actor.Future
	for range 100 {
		futures = append(futures, root.RequestFuture(pid, app("next"), time.Minute))
	}
	stopped := root.PoisonFuture(pid)
	if late := replyOf(root.RequestFuture(pid, app("next"), time.Minute)); late.err == nil {
		t.Errorf("a request after Poison gives %v", late.value)
	}
	for i, future := range futures {
		replyOf(future).is(t, int32(i+1))
	}
	got(0, stopped.Wait()).is(t, 0)
}

func TestActorFailsAtItsLimitOfAbandonedCalls(t *testing.T) {
	t.Parallel()
	root := newSystem()
	pid, failures := supervise(t, root, actor.RestartDirective, troupe.WithMaxAbandoned(1))
	ctx, cancel := context.WithCancel(background)
	blocked := root.RequestFuture(pid, &actors.CallStatic{Context: ctx, Class: "App", Method: "block"}, time.Minute)
	awaitActorFrame(t, root, pid, "block")
	cancel()
	replyOf(blocked).failsWith(t, context.Canceled)
	select {
	case failure := <-failures:
		got(0, failure).failsWith(t, troupe.ErrBusy)
	case <-time.After(time.Minute):
		t.Fatal("the actor has not failed")
	}
	replyOf(root.RequestFuture(pid, app("next"), time.Minute)).is(t, int32(1))
}
