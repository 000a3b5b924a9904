// Package vmactor implements troupe.Props: an actor in the host's own actor system that owns one VM.
package vmactor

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
	"github.com/troupe-vm/troupe/internal/embed/api"
)

const (
	// maxRequests is how many an actor holds, running or waiting, before it answers ErrBusy.
	maxRequests = 4096
	// closeTime is how long a stopping actor waits for its calls and shutdown hooks.
	closeTime = 3 * time.Second
	// eventBacklog is how far events may run ahead of their delivery to mailboxes.
	eventBacklog = 1 << 14
)

// Config says how each incarnation of an actor gets its VM.
type Config struct {
	// Open boots a VM whose pool has PoolSize threads.
	Open     func(context.Context, *api.VM) error
	PoolSize int
}

// Props describes an actor that stands alone.
func Props(c Config) *actor.Props {
	return actor.PropsFromProducer(c.producer(false), actor.WithMailbox(func() actor.Mailbox { return drainingMailbox{actor.Unbounded()()} }))
}

// Producer makes the actors of a router's pool.
func Producer(c Config) actor.Producer { return c.producer(true) }

func (c Config) producer(pooled bool) actor.Producer {
	subscriptions, owners := new(sync.Map), new(sync.Map)
	return func() actor.Actor {
		a := &vmActor{open: c.Open, subscriptions: subscriptions, owners: owners, pooled: pooled, booted: make(chan struct{})}
		a.queue.running = make(chan struct{}, max(c.PoolSize, 1)) // open fails for less
		return a
	}
}

// vmActor is one incarnation of the actor, and has one VM. Its handlers leave all waiting to goroutines.
type vmActor struct {
	open          func(context.Context, *api.VM) error
	subscriptions *sync.Map // each actor's *subscriberList by its PID, where it outlives a restart
	owners        *sync.Map // the PID of each open *api.VM that the same producer has made
	pooled        bool
	root          *actor.RootContext
	self          *actor.PID
	subscribers   *subscriberList
	stopBoot      context.CancelFunc
	stopped       bool
	queue         requestQueue
	keys          keyQueues
	requests      atomic.Int32 // that count towards maxRequests
	// unanswered lags behind requests until the reply has been sent.
	unanswered atomic.Int32
	poisoned   atomic.Bool
	reporting  sync.Once
	relaying   sync.Once

	booted  chan struct{} // closed once one of the next two is set
	vm      *api.VM
	bootErr error
}

// vmEnded tells an actor to fail.
type vmEnded struct {
	from   *vmActor
	reason error
}

func (a *vmActor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		a.start(ctx)
	case vmEnded:
		if m.from == a {
			panic(m.reason)
		}
	case *actor.Restarting, *actor.Stopping:
		a.closeVM()
	case *actor.Stopped:
		a.stopped = true
		a.subscriptions.Delete(a.self)
	case *actor.Terminated:
		a.subscribers.remove(m.Who)
	case actor.SystemMessage, actor.AutoReceiveMessage, actor.AutoRespond:

	case *actors.CallStatic, *actors.NewObject, *actors.Call:
		a.call(ctx, m, nil)
	case Restricted:
		a.call(ctx, m.Call, m.lists)
	case *actors.Redefine: // later calls wait until it is over, and so run the new code
		a.serveInOrder(ctx, nil, "", api.Request{Action: api.Redefine, ClassFiles: m.ClassFiles})
	case *actors.ListThreads:
		a.inspect(ctx, api.ListThreads)
	case *actors.DumpThreads:
		a.inspect(ctx, api.DumpThreads)
	case *actors.Collect:
		a.inspect(ctx, api.Collect)
	case *actors.ReadStats:
		a.serve(ctx, func(context.Context) (any, error) { return a.vm.Stats() })
	case *actors.Subscribe:
		a.subscribe(ctx, m.Subscriber)
	case *actors.Unsubscribe:
		a.subscribers.remove(m.Subscriber)
		a.reply(ctx.Sender(), nil, nil)
	default:
		a.reply(ctx.Sender(), nil, fmt.Errorf("troupe: a VM's actor takes no %T", m))
	}
}

func (a *vmActor) start(ctx actor.Context) {
	known, _ := a.subscriptions.LoadOrStore(ctx.Self(), new(subscriberList))
	a.root, a.self, a.subscribers = ctx.ActorSystem().Root, ctx.Self(), known.(*subscriberList)
	booting, stop := context.WithCancel(context.Background())
	a.stopBoot = stop
	go func() {
		vm := new(api.VM)
		if a.bootErr = a.open(booting, vm); a.bootErr == nil {
			a.vm = vm
			a.owners.Store(vm, a.self)
			a.relayIfSubscribed()
		}
		close(a.booted)
		if a.bootErr == nil {
			a.watchVM()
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
	if reason != nil && !errors.Is(reason, api.ErrClosed) && !errors.Is(reason, context.Canceled) {
		a.reporting.Do(func() { a.root.Send(a.self, vmEnded{a, reason}) })
	}
}

// watchVM returns when the VM has ended.
func (a *vmActor) watchVM() {
	if b := a.vm.BackendIfOpen(); b != nil {
		if err := b.AwaitSaturation(); err != nil {
			a.root.Send(a.self, vmEnded{a, err}) // a supervisor that resumes the actor must still hear of an exit
		}
	}
	<-a.vm.Done()
}

// poison stops the actor once it has answered the requests that it holds.
func (a *vmActor) poison() {
	a.poisoned.Store(true)
	if a.unanswered.Load() == 0 {
		a.root.Stop(a.self)
	}
}

func (a *vmActor) closeVM() {
	a.stopBoot()
	<-a.booted
	if a.vm != nil {
		a.owners.Delete(a.vm)
		ctx, cancel := context.WithTimeout(context.Background(), closeTime)
		defer cancel()
		_ = a.vm.Close(ctx) // the calls that it cuts short get their own errors
	}
}

// serve answers a request that needs no thread of the pool, and so does not wait for earlier ones.
func (a *vmActor) serve(ctx actor.Context, work func(context.Context) (any, error)) {
	if a.accept(ctx, false) {
		go a.answer(ctx.Sender(), nil, work)
	}
}

func (a *vmActor) inspect(ctx actor.Context, action api.Action) {
	a.serve(ctx, func(call context.Context) (any, error) { return a.vm.Do(call, api.Request{Action: action}) })
}

// accept counts a request, or else refuses it and reports false.
func (a *vmActor) accept(ctx actor.Context, nested bool) bool {
	switch {
	case a.poisoned.Load() && !nested:
		a.reply(ctx.Sender(), nil, api.ErrClosed)
	case a.requests.Load() >= maxRequests:
		a.reply(ctx.Sender(), nil, api.ErrBusy)
	default:
		a.requests.Add(1)
		a.unanswered.Add(1)
		return true
	}
	return false
}

// answer carries out a request that has been accepted.
func (a *vmActor) answer(sender *actor.PID, given context.Context, work func(context.Context) (any, error)) {
	// A call that can be cancelled also returns when its VM ends, even from C.
	call, cancel := context.WithCancel(cmp.Or(given, context.Background()))
	defer cancel()
	value, err := a.whenBooted(call, work)
	a.requests.Add(-1)
	a.reply(sender, value, err)
	if a.unanswered.Add(-1) == 0 && a.poisoned.Load() {
		a.root.Stop(a.self)
	}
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
		return nil, api.ErrClosed
	} else if a.bootErr != nil {
		return nil, a.bootErr
	}
	a.relayIfSubscribed() // a subscription covers every request that follows it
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
	a.subscribers.add(subscriber)
	ctx.Watch(subscriber)
	a.serve(ctx, func(context.Context) (any, error) { return nil, nil })
}

// relayIfSubscribed starts to forward events. A goroutine does that, so that the host's dispatchers never run on Java's threads.
func (a *vmActor) relayIfSubscribed() {
	if len(a.subscribers.list()) == 0 {
		return
	}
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
				for _, subscriber := range a.subscribers.list() {
					a.root.Send(subscriber, event)
				}
			}
		}()
	})
}

// subscriberList is an actor's subscribers.
type subscriberList struct {
	mu          sync.Mutex
	subscribers []*actor.PID // replaced, and never changed
}

func (l *subscriberList) list() []*actor.PID {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.subscribers
}

func (l *subscriberList) add(pid *actor.PID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.ContainsFunc(l.subscribers, pid.Equal) {
		l.subscribers = append(slices.Clip(l.subscribers), pid)
	}
}

func (l *subscriberList) remove(pid *actor.PID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if pid != nil {
		l.subscribers = slices.DeleteFunc(slices.Clone(l.subscribers), pid.Equal)
	}
}
