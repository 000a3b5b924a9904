package troupe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/troupe-vm/troupe/actors"
)

const (
	// maxRequests is how many an actor holds, running or waiting, before it answers ErrBusy.
	maxRequests = 4096
	// closeTime is how long a stopping actor waits for its calls and shutdown hooks.
	closeTime = 3 * time.Second
	// eventBacklog is how far events may run ahead of their delivery to mailboxes.
	eventBacklog = 1 << 14
)

// Props describes an actor that owns a VM, for the host's own actor system. It takes
// the requests of package [actors], and gives each one reply, an *actors.Result.
//
// Requests run concurrently, so replies come in any order. Up to 4,096 are held at a
// time, and the rest get [ErrBusy].
//
// The actor fails, with the VM's error as the reason, if the VM cannot boot, exits or
// has an internal error. A restart gives it a fresh VM. A Java exception is only a reply.
// Stopping the actor closes the VM, and gives calls and shutdown hooks three seconds.
func Props(options ...Option) *actor.Props {
	options = slices.Clone(options)
	audiences := new(sync.Map)
	return actor.PropsFromProducer(
		func() actor.Actor {
			return &vmActor{options: options, audiences: audiences, booted: make(chan struct{})}
		},
		actor.WithMailbox(func() actor.Mailbox { return answeringMailbox{actor.Unbounded()()} }),
	)
}

// vmActor is one life of the actor, and has one VM. Its handlers leave all waiting to goroutines.
type vmActor struct {
	options   []Option
	audiences *sync.Map // each actor's *audience by its PID, where it outlives a restart
	root      *actor.RootContext
	self      *actor.PID
	audience  *audience
	stopBoot  context.CancelFunc
	stopped   bool
	requests  atomic.Int32
	reporting sync.Once
	relaying  sync.Once

	booted  chan struct{} // closed once one of the next two is set
	vm      *VM
	bootErr error
}

// vmEnded tells an actor to fail.
type vmEnded struct {
	life   *vmActor
	reason error
}

func (a *vmActor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		a.start(ctx)
	case vmEnded:
		if m.life == a {
			panic(m.reason)
		}
	case *actor.Restarting, *actor.Stopping:
		a.closeVM()
	case *actor.Stopped:
		a.stopped = true
		a.audiences.Delete(a.self)
	case *actor.Terminated:
		a.audience.remove(m.Who)
	case actor.SystemMessage, actor.AutoReceiveMessage, actor.AutoRespond:

	case *actors.CallStatic:
		a.serve(ctx, m.Context, func(call context.Context) (any, error) { return a.vm.CallStatic(call, m.Class, m.Method, m.Args...) })
	case *actors.Redefine:
		a.serve(ctx, nil, func(call context.Context) (any, error) { return nil, a.vm.Redefine(call, m.ClassFiles...) })
	case *actors.ListThreads:
		a.serve(ctx, nil, func(call context.Context) (any, error) { return a.vm.Threads(call) })
	case *actors.DumpThreads:
		a.serve(ctx, nil, func(call context.Context) (any, error) { return a.vm.DumpThreads(call) })
	case *actors.Collect:
		a.serve(ctx, nil, func(call context.Context) (any, error) { return nil, a.vm.Collect(call) })
	case *actors.Subscribe:
		a.subscribe(ctx, m.Subscriber)
	case *actors.Unsubscribe:
		a.audience.remove(m.Subscriber)
		a.reply(ctx.Sender(), nil, nil)
	default:
		a.reply(ctx.Sender(), nil, fmt.Errorf("troupe: a VM's actor takes no %T", m))
	}
}

func (a *vmActor) start(ctx actor.Context) {
	known, _ := a.audiences.LoadOrStore(ctx.Self(), new(audience))
	a.root, a.self, a.audience = ctx.ActorSystem().Root, ctx.Self(), known.(*audience)
	booting, stop := context.WithCancel(context.Background())
	a.stopBoot = stop
	go func() {
		if a.vm, a.bootErr = New(booting, a.options...); a.bootErr == nil && len(a.audience.list()) > 0 {
			a.relayEvents()
		}
		if close(a.booted); a.bootErr == nil {
			<-a.vm.Done()
		}
		a.reportEnd()
	}()
}

// reportEnd fails the actor if its VM has ended, and the actor has not asked for that.
func (a *vmActor) reportEnd() {
	reason := a.bootErr
	if reason == nil {
		reason = a.vm.Err()
	}
	if reason != nil && !errors.Is(reason, ErrClosed) && !errors.Is(reason, context.Canceled) {
		a.reporting.Do(func() { a.root.Send(a.self, vmEnded{a, reason}) })
	}
}

func (a *vmActor) closeVM() {
	a.stopBoot()
	if <-a.booted; a.vm != nil {
		ctx, cancel := context.WithTimeout(context.Background(), closeTime)
		defer cancel()
		_ = a.vm.Close(ctx) // the calls that it cuts short get their own errors
	}
}

func (a *vmActor) serve(ctx actor.Context, given context.Context, work func(context.Context) (any, error)) {
	sender := ctx.Sender()
	if a.requests.Add(1) > maxRequests {
		a.requests.Add(-1)
		a.reply(sender, nil, ErrBusy)
		return
	}
	go func() {
		// A call that can be cancelled also returns when its VM ends, even from C.
		call, cancel := context.WithCancel(cmp.Or(given, context.Background()))
		defer cancel()
		value, err := a.whenBooted(call, work)
		a.requests.Add(-1)
		a.reply(sender, value, err)
	}()
}

func (a *vmActor) whenBooted(call context.Context, work func(context.Context) (any, error)) (any, error) {
	select {
	case <-a.booted:
	case <-call.Done():
		return nil, call.Err()
	}
	// The failure goes first, so that whoever hears of an exit finds a fresh VM with the next request.
	defer a.reportEnd()
	if errors.Is(a.bootErr, context.Canceled) {
		return nil, ErrClosed
	} else if a.bootErr != nil {
		return nil, a.bootErr
	}
	return work(call)
}

func (a *vmActor) reply(to *actor.PID, value any, err error) {
	if to != nil {
		a.root.Send(to, &actors.Result{Value: value, Err: err})
	}
}

func (a *vmActor) subscribe(ctx actor.Context, subscriber *actor.PID) {
	if subscriber == nil {
		a.reply(ctx.Sender(), nil, errors.New("troupe: Subscribe names no subscriber"))
		return
	}
	a.audience.add(subscriber)
	ctx.Watch(subscriber)
	a.serve(ctx, nil, func(context.Context) (any, error) {
		a.relayEvents()
		return nil, nil
	})
}

// relayEvents keeps the host's dispatchers off Java's threads.
func (a *vmActor) relayEvents() {
	a.relaying.Do(func() {
		events := make(chan actors.Event, eventBacklog)
		cancel := a.vm.Subscribe(events)
		go func() {
			<-a.vm.Done()
			cancel()
			close(events)
		}()
		go func() {
			for event := range events {
				for _, subscriber := range a.audience.list() {
					a.root.Send(subscriber, event)
				}
			}
		}()
	})
}

// audience is an actor's subscribers.
type audience struct {
	mu          sync.Mutex
	subscribers []*actor.PID // replaced, and never changed
}

func (au *audience) list() []*actor.PID {
	au.mu.Lock()
	defer au.mu.Unlock()
	return au.subscribers
}

func (au *audience) add(pid *actor.PID) {
	au.mu.Lock()
	defer au.mu.Unlock()
	if !slices.ContainsFunc(au.subscribers, pid.Equal) {
		au.subscribers = append(slices.Clip(au.subscribers), pid)
	}
}

func (au *audience) remove(pid *actor.PID) {
	au.mu.Lock()
	defer au.mu.Unlock()
	if pid != nil {
		au.subscribers = slices.DeleteFunc(slices.Clone(au.subscribers), pid.Equal)
	}
}
