package vmactor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/internal/embed/api"
)

// Restricted is a call that may use only the methods of some classes.
type Restricted struct {
	Call    any // an *actors.CallStatic, *actors.NewObject or *actors.Call
	Classes []string
}

func (r Restricted) lists(class string) bool { return slices.Contains(r.Classes, class) }

// call serves a request that runs a method.
func (a *vmActor) call(ctx actor.Context, message any, listed func(string) bool) {
	var (
		given context.Context
		key   string
		r     api.Request
		err   error
	)
	switch m := message.(type) {
	case *actors.CallStatic:
		given, key, r = m.Context, m.Key, api.Request{Action: api.CallStatic, Class: m.Class, Member: m.Method, Args: m.Args}
	case *actors.NewObject:
		given, key, r = m.Context, m.Key, api.Request{Action: api.Construct, Class: m.Class, Args: m.Args}
	case *actors.Call:
		given, key, r = m.Context, m.Key, api.Request{Action: api.CallMethod, Member: m.Method, Args: m.Args}
		r.Target, err = targetOf(m)
	}
	r.Listed = listed
	// An unlisted class is refused by its name, so that a caller can neither load it nor learn that it exists.
	if class, _, _ := strings.Cut(r.Class, "("); listed != nil && r.Action != api.CallMethod && !listed(class) {
		err = fmt.Errorf("%w %s", api.ErrNotListed, class)
	}
	if err != nil {
		a.reply(ctx.Sender(), nil, err)
	} else if owner := a.ownerOf(r); owner != a.self {
		ctx.Forward(owner)
	} else {
		a.serveInOrder(ctx, given, key, r)
	}
}

func targetOf(m *actors.Call) (*api.Handle, error) {
	switch h, ok := api.Public.Handle(m.Target); {
	case !ok && m.Target != nil:
		return nil, fmt.Errorf("troupe: the target of a Call to this actor must be a *troupe.Object, not a %T", m.Target)
	case h == nil || h.VM() == nil:
		return nil, errors.New("troupe: the object is null")
	default:
		return h, nil
	}
}

// ownerOf returns the actor of the pool whose VM has a call's first handle, or else a.
func (a *vmActor) ownerOf(r api.Request) *actor.PID {
	if !a.pooled {
		return a.self
	}
	h := r.Target
	for i := 0; h == nil && i < len(r.Args); i++ {
		h, _ = api.Public.Handle(r.Args[i])
	}
	if h != nil {
		if owner, ok := a.owners.Load(h.VM()); ok {
			return owner.(*actor.PID)
		}
	}
	return a.self
}

// serveInOrder answers a request that needs a thread of the pool. The next one waits until
// this one's method is about to run, or it has been answered.
func (a *vmActor) serveInOrder(ctx actor.Context, given context.Context, key string, r api.Request) {
	// The request of a callback cannot wait for the call that the callback is part of.
	nested := a.inCallback(given)
	if !a.accept(ctx, nested) {
		return
	}
	sender := ctx.Sender()
	if nested {
		go a.answer(sender, given, func(call context.Context) (any, error) { return a.vm.Do(call, r) })
		return
	}
	// A call that waits for its key joins the queue only afterwards, so that it holds up no other key.
	var place *ticket
	turn := a.keys.join(key)
	if turn.isFirst() {
		place = a.queue.join()
	}
	r.Starting, r.Ended = func() error { place.leave(); return turn.start() }, turn.end
	go func() {
		var vmEnded <-chan struct{}
		a.answer(sender, given, func(call context.Context) (any, error) {
			vmEnded = a.vm.Done()
			if place == nil {
				if err := turn.wait(call, vmEnded); err != nil {
					return nil, err
				}
				place = a.queue.join()
			}
			if err := place.wait(call, vmEnded); err != nil {
				return nil, err
			}
			return a.vm.Do(call, r)
		})
		if place != nil {
			place.finish()
		}
		turn.finish(vmEnded)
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
	b := a.vm.BackendIfOpen()
	return b != nil && b.InCallback(ctx)
}
