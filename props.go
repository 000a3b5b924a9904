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
// Calls start in the order in which they were sent, and as many run at once as the pool
// has threads. So replies come in any order, unless the pool has one. Up to 4,096 requests
// are held at a time, and the rest get [ErrBusy].
//
// The actor fails, with the VM's error as the reason, if the VM cannot boot, exits, has
// an internal error, or stays at its limit of abandoned calls for five seconds. A restart
// gives it a fresh VM. A Java exception is only a reply.
//
// Stopping the actor closes the VM, and gives running calls and shutdown hooks three
// seconds. Poison first lets every earlier request finish.
func Props(options ...Option) *actor.Props {
	options = slices.Clone(options)
	audiences := new(sync.Map)
	return actor.PropsFromProducer(
		func() actor.Actor {
			a := &vmActor{options: options, audiences: audiences, booted: make(chan struct{})}
			a.queue.running = make(chan struct{}, max(newConfig(options).poolSize, 1)) // New refuses less
			return a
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
	queue     requestQueue
	requests  atomic.Int32 // that count towards maxRequests
	// unanswered lags behind requests until the reply has been sent.
	unanswered atomic.Int32
	poisoned   atomic.Bool
	reporting  sync.Once
	relaying   sync.Once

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
		a.serveInOrder(ctx, m.Context, func(call context.Context, starting func()) (any, error) {
			return a.vm.do(call, request{action: callStatic, class: m.Class, member: m.Method, args: m.Args, starting: starting})
		})
	case *actors.Redefine: // later calls wait until it is over, and so run the new code
		a.serveInOrder(ctx, nil, func(call context.Context, _ func()) (any, error) { return nil, a.vm.Redefine(call, m.ClassFiles...) })
	case *actors.ListThreads:
		a.serve(ctx, func(call context.Context) (any, error) { return a.vm.Threads(call) })
	case *actors.DumpThreads:
		a.serve(ctx, func(call context.Context) (any, error) { return a.vm.DumpThreads(call) })
	case *actors.Collect:
		a.serve(ctx, func(call context.Context) (any, error) { return nil, a.vm.Collect(call) })
	case *actors.ReadStats:
		a.serve(ctx, func(context.Context) (any, error) { return a.vm.Stats() })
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
	if reason != nil && !errors.Is(reason, ErrClosed) && !errors.Is(reason, context.Canceled) {
		a.reporting.Do(func() { a.root.Send(a.self, vmEnded{a, reason}) })
	}
}

// watchVM returns when the VM has ended.
func (a *vmActor) watchVM() {
	if b, err := a.vm.backendIfOpen(); err == nil {
		if err := b.awaitFailure(); err != nil {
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
	if <-a.booted; a.vm != nil {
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

// serveInOrder answers a call. The next one waits until work calls starting, or has been answered.
func (a *vmActor) serveInOrder(ctx actor.Context, given context.Context, work func(call context.Context, starting func()) (any, error)) {
	// The request of a callback cannot wait for the call that the callback is part of.
	nested := a.inCallback(given)
	if !a.accept(ctx, nested) {
		return
	}
	sender := ctx.Sender()
	if nested {
		go a.answer(sender, given, func(call context.Context) (any, error) { return work(call, nil) })
		return
	}
	ticket := a.queue.join()
	go func() {
		defer ticket.finish()
		a.answer(sender, given, func(call context.Context) (any, error) {
			if err := ticket.wait(call, a.vm.Done()); err != nil {
				return nil, err
			}
			return work(call, ticket.leave)
		})
	}()
}

func (a *vmActor) inCallback(ctx context.Context) bool {
	select {
	case <-a.booted:
	default:
		return false
	}
	if ctx == nil || a.vm == nil {
		return false
	}
	b, err := a.vm.backendIfOpen()
	return err == nil && b.inCallback(ctx)
}

// accept counts a request in, or else refuses it and reports false.
func (a *vmActor) accept(ctx actor.Context, nested bool) bool {
	switch {
	case a.poisoned.Load() && !nested:
		a.reply(ctx.Sender(), nil, ErrClosed)
	case a.requests.Load() >= maxRequests:
		a.reply(ctx.Sender(), nil, ErrBusy)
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
		return nil, ErrClosed
	} else if a.bootErr != nil {
		return nil, a.bootErr
	}
	if len(a.audience.list()) > 0 { // a subscription covers every request that follows it
		a.relayEvents()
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
	a.serve(ctx, func(context.Context) (any, error) { return nil, nil })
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
