// Package embed is the backend of the embedding API. It finds the methods that a Go
// program names, converts values in both directions, and binds Go functions to Java methods.
// Package api has a map of the layers, and package gohost supplies the threads.
package embed

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/embed/gohost"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// backend implements api.Backend. Its methods that take a thread run with VM access, in the handle scope
// of one call. Their errors are Java exceptions, as package model represents them, or else the host's mistakes.
type backend struct {
	*vm.VM
	host *gohost.Host
	// owner is the VM that the handles refer to.
	owner      *api.VM
	public     api.PublicTypes
	objectType reflect.Type // *troupe.Object
	natives    []api.Binding
	// unchecked names the bindings whose classes are not on the class path.
	unchecked []string

	scopes  atomic.Int32 // how many are running
	handles handleTable
	peers   peerTable
	classes sync.Map // *classInfo by *model.Class
	shims   shimTable
	outcome func() error

	rethrown atomic.Pointer[weak.Pointer[api.Throwable]] // see takeRethrown

	droppedEvents atomic.Int64
}

func (b *backend) Do(ctx context.Context, r api.Request) (any, error) {
	if !r.Action.UsesPool() {
		return b.inspect(ctx, r.Action)
	}
	if r.Action == api.RunScope {
		return nil, b.runScope(ctx, r.Body)
	} else if !r.Action.IsCall() && slices.ContainsFunc(r.Args, isLoan) {
		return nil, usageError(errMisplacedLoan)
	}
	permit, err := b.host.Acquire(ctx)
	if err != nil {
		return nil, b.publicError(err)
	}
	p := arguments{handedOff: !permit.RunsOnCaller()}
	if p.handedOff || r.Action.IsCall() && (slices.ContainsFunc(r.Args, isSlice) || slices.ContainsFunc(r.Args, isLoan)) {
		r.Args, p.slices = copySlices(r.Args)
	}
	if p.handedOff {
		return b.handOffRequest(ctx, permit, r, p)
	}
	var result any
	err = permit.Run(ctx, func(t *thread.Thread) (err error) {
		result, err = b.perform(t, r, p)
		return b.finishCall(t, err)
	})
	return result, p.slices.finish(b.publicError(err))
}

// handOffRequest is separate from Do, whose variables would otherwise move to the heap.
func (b *backend) handOffRequest(ctx context.Context, permit gohost.Permit, r api.Request, p arguments) (any, error) {
	return handOff(ctx, b, permit.HandOff, p.slices, func(t *thread.Thread) (any, error) { return b.perform(t, r, p) })
}

// handOff runs work through send. If the caller gives up first, work runs on, but its result is
// dropped and nothing is copied back to the caller's slices.
func handOff[R any](
	ctx context.Context, b *backend, send func(context.Context, func(*thread.Thread) error) error,
	copies sliceCopies, work func(*thread.Thread) (R, error),
) (none R, _ error) {
	var result R
	var failure error
	if err := send(ctx, func(t *thread.Thread) error {
		result, failure = work(t)
		failure = b.finishCall(t, failure)
		return nil
	}); err != nil {
		return none, b.publicError(err)
	}
	if err := copies.finish(b.publicError(failure)); err != nil {
		return none, err
	}
	return result, nil
}

// finishCall ends a call's work, and turns a Java exception into a *troupe.Exception.
func (b *backend) finishCall(t *thread.Thread, err error) error {
	if err != nil && isThrown(err) {
		err = b.exception(t, b.Classes.Catch(t, err))
	}
	b.trimHandles(t)
	return err
}

func isThrown(err error) bool {
	_, described := errors.AsType[*model.Throw](err)
	return described || errors.Is(err, model.ErrPending)
}

// publicError turns the host's reasons for not making a call into the API's errors.
func (b *backend) publicError(err error) error {
	switch err {
	case gohost.ErrEnded: //nolint:errorlint // an Exception may wrap one of these, from another VM, and must stay as it is
		<-b.host.Done()
		return b.outcome()
	case gohost.ErrClosed:
		return api.ErrClosed
	case gohost.ErrBusy:
		return api.ErrBusy
	case gohost.ErrUnpinned:
		return fmt.Errorf("troupe: %w", err)
	case gohost.ErrNoThread:
		return b.publish(&api.Throwable{Message: err.Error(), Class: &api.Supertypes{
			"java.lang.OutOfMemoryError", "java.lang.VirtualMachineError", "java.lang.Error", "java.lang.Throwable", "java.lang.Object", "java.io.Serializable",
		}}).Err
	}
	return err
}

// inspect serves the actions that do not use the pool.
func (b *backend) inspect(ctx context.Context, what api.Action) (any, error) {
	return handOff(ctx, b, b.host.Service, nil, func(t *thread.Thread) (any, error) {
		switch what {
		case api.ListThreads:
			return b.host.Threads(t), nil
		case api.DumpThreads:
			return b.host.DumpThreads(t), nil
		}
		t.Blocking(b.FindDropped)
		b.Heap.Collect(t, "Host Request")
		return nil, nil
	})
}

func (b *backend) Subscribe(events chan<- actors.Event) (cancel func()) {
	var mu sync.Mutex // so that nothing is sent once cancel has returned
	unsubscribe := sync.OnceFunc(b.host.Subscribe(func(event actors.Event) {
		mu.Lock()
		defer mu.Unlock()
		select {
		case events <- event:
		default:
			if events != nil {
				b.droppedEvents.Add(1)
			}
		}
	}))
	return func() {
		unsubscribe()
		mu.Lock()
		defer mu.Unlock()
		events = nil
	}
}

func (b *backend) Pin(ctx context.Context) (context.Context, func()) { return b.host.Pin(ctx) }

func (b *backend) Abandoned() int { return b.host.Abandoned() }

func (b *backend) InCallback(ctx context.Context) bool { return b.host.InCallback(ctx) }

func (b *backend) AwaitSaturation() error {
	select {
	case <-b.Done():
		return nil
	case <-b.host.Saturated():
		return fmt.Errorf("%w: it has stayed at its limit of abandoned calls for %v", api.ErrBusy, gohost.SaturationTime)
	}
}

func (b *backend) Stats() actors.Stats {
	s := b.host.Stats()
	s.DroppedEvents = b.droppedEvents.Load()
	return s
}

func (b *backend) Done() <-chan struct{} { return b.host.Done() }

func (b *backend) Close(ctx context.Context) error { return b.host.Close(ctx) }

func (b *backend) Kept() []string { return b.host.Kept() }

func (b *backend) Err() error {
	select {
	case <-b.Done():
		return b.outcome()
	default:
		return nil
	}
}

func (b *backend) readOutcome() error {
	switch status, failure := b.host.Outcome(); {
	case failure == nil:
		return b.public.ExitError(status)
	case errors.Is(failure, gohost.ErrClosed):
		return api.ErrClosed
	default:
		return b.public.InternalError(failure.Error())
	}
}
