//go:build linux && amd64

package troupe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// guest is the backend: it turns requests into work for a VM's threads. Its methods
// that take a thread run with VM access, in the handle scope of one call. Their errors
// are Java exceptions, as package model has them, or else the host's own mistakes.
type guest struct {
	*vm.VM
	machine *boot.Embedded
	public  *VM
	natives []binding
	// unchecked names the bindings whose classes are not on the class path.
	unchecked []string

	handles handleTable
	peers   peerTable
	classes sync.Map // *classInfo by *model.Class
	shims   shimTable
	outcome func() error

	rethrown atomic.Pointer[weak.Pointer[Exception]]

	droppedEvents atomic.Int64
}

func (g *guest) do(ctx context.Context, r request) (any, error) {
	if r.action >= listThreads {
		return g.inspect(ctx, r.action)
	}
	turn, err := g.machine.Admit(ctx)
	if err != nil {
		return nil, g.explain(err)
	}
	p := passed{handedOff: !turn.Here()}
	if p.handedOff || r.action.isCall() && slices.ContainsFunc(r.args, isSlice) {
		r.args, p.slices = copySlices(r.args)
	}
	if p.handedOff {
		return g.handOffRequest(ctx, turn, r, p)
	}
	var result any
	err = turn.Run(ctx, func(t *thread.Thread) (err error) {
		result, err = g.perform(t, r, p)
		return g.conclude(t, err)
	})
	p.slices.copyBack()
	return result, g.explain(err)
}

// handOffRequest is apart from do, whose variables would otherwise move to the heap.
func (g *guest) handOffRequest(ctx context.Context, turn boot.Turn, r request, p passed) (any, error) {
	return handOff(ctx, g, turn.HandOff, p.slices, func(t *thread.Thread) (any, error) { return g.perform(t, r, p) })
}

// handOff keeps the results of work that outlives its call from the caller, and from the caller's slices.
func handOff[R any](
	ctx context.Context, g *guest, send func(context.Context, func(*thread.Thread) error) error,
	copies sliceCopies, work func(*thread.Thread) (R, error),
) (none R, _ error) {
	var result R
	var failure error
	if err := send(ctx, func(t *thread.Thread) error {
		result, failure = work(t)
		failure = g.conclude(t, failure)
		return nil
	}); err != nil {
		return none, g.explain(err)
	}
	copies.copyBack()
	if failure != nil {
		return none, g.explain(failure)
	}
	return result, nil
}

// conclude ends a call's work, and gives any exception its Go form.
func (g *guest) conclude(t *thread.Thread, err error) error {
	if err != nil && isThrown(err) {
		err = g.exception(t, g.Classes.Catch(t, err))
	}
	g.trimHandles(t)
	return err
}

func isThrown(err error) bool {
	_, described := errors.AsType[*model.Throw](err)
	return described || errors.Is(err, model.ErrPending)
}

// explain turns the machine's reasons for not making a call into the API's.
func (g *guest) explain(err error) error {
	switch err { //nolint:errorlint // an Exception may wrap one of these, from another VM, and must stay as it is
	case boot.ErrEnded:
		<-g.machine.Done()
		return g.outcome()
	case boot.ErrClosed:
		return ErrClosed
	case boot.ErrBusy:
		return ErrBusy
	case boot.ErrUnpinned:
		return fmt.Errorf("troupe: %w", err)
	case boot.ErrNoThread:
		return &Exception{ClassName: "java.lang.OutOfMemoryError", Message: err.Error(), class: &lineage{
			"java.lang.OutOfMemoryError", "java.lang.VirtualMachineError", "java.lang.Error", "java.lang.Throwable", "java.lang.Object", "java.io.Serializable",
		}}
	}
	return err
}

func (g *guest) inspect(ctx context.Context, what action) (any, error) {
	return handOff(ctx, g, g.machine.Service, nil, func(t *thread.Thread) (any, error) {
		switch what {
		case listThreads:
			return g.machine.Threads(t), nil
		case dumpThreads:
			return g.machine.DumpThreads(t), nil
		}
		t.Blocking(g.FindDropped)
		g.Heap.Collect(t, "Host Request")
		return nil, nil
	})
}

func (g *guest) subscribe(events chan<- actors.Event) (cancel func()) {
	var mu sync.Mutex // so that nothing is sent once cancel has returned
	unsubscribe := sync.OnceFunc(g.machine.Subscribe(func(event actors.Event) {
		mu.Lock()
		defer mu.Unlock()
		select {
		case events <- event:
		default:
			if events != nil {
				g.droppedEvents.Add(1)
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

func (g *guest) pin(ctx context.Context) (context.Context, func()) { return g.machine.Pin(ctx) }

func (g *guest) abandoned() int { return g.machine.Abandoned() }

func (g *guest) inCallback(ctx context.Context) bool { return g.machine.InCallback(ctx) }

func (g *guest) awaitFailure() error {
	select {
	case <-g.done():
		return nil
	case <-g.machine.Saturated():
		return fmt.Errorf("%w: it has stayed at its limit of abandoned calls for %v", ErrBusy, boot.SaturationTime)
	}
}

func (g *guest) stats() actors.Stats {
	s := g.machine.Stats()
	s.DroppedEvents = g.droppedEvents.Load()
	return s
}

func (g *guest) done() <-chan struct{} { return g.machine.Done() }

func (g *guest) close(ctx context.Context) error { return g.machine.Close(ctx) }

func (g *guest) kept() []string { return g.machine.Kept() }

func (g *guest) err() error {
	select {
	case <-g.done():
		return g.outcome()
	default:
		return nil
	}
}

func (g *guest) readOutcome() error {
	switch status, failure := g.machine.Outcome(); {
	case failure == nil:
		return &ExitError{Code: status}
	case errors.Is(failure, boot.ErrClosed):
		return ErrClosed
	default:
		return &InternalError{Report: failure.Error()}
	}
}
