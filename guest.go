//go:build linux && amd64

package troupe

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/actors/machine"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/nativebridge"
	"github.com/troupe-vm/troupe/thread"
)

// guest is the backend: it turns requests into work for a VM's threads. Its methods
// that take a thread run with VM access, in the handle scope of one call. Their errors
// are Java exceptions, as package model has them, or else the host's own mistakes.
type guest struct {
	*nativebridge.VM
	machine *machine.Embedded
	public  *VM
	natives []binding

	handles handleTable
	peers   peerTable
	classes sync.Map // *classInfo by *model.Class
	shims   shimTable
	outcome func() error

	rethrown atomic.Pointer[weak.Pointer[Exception]]
}

func (g *guest) do(ctx context.Context, r request) (any, error) {
	if r.action >= listThreads {
		return g.inspect(ctx, r.action)
	}
	turn, err := g.machine.Admit(ctx)
	if err != nil {
		return nil, g.explain(err)
	}
	if turn.Here() {
		var result any
		err := turn.Run(ctx, func(t *thread.Thread) (err error) {
			result, err = g.perform(t, r)
			return g.conclude(t, err)
		})
		return result, g.explain(err)
	}
	r.args = detach(r.args, 0).([]any)
	return handOff(ctx, g, turn.HandOff, func(t *thread.Thread) (any, error) { return g.perform(t, r) })
}

// handOff keeps the result of work that outlives its call from the caller.
func handOff[R any](
	ctx context.Context, g *guest, send func(context.Context, func(*thread.Thread) error) error, work func(*thread.Thread) (R, error),
) (none R, _ error) {
	var result R
	if err := send(ctx, func(t *thread.Thread) (err error) {
		result, err = work(t)
		return g.conclude(t, err)
	}); err != nil {
		return none, g.explain(err)
	}
	return result, nil
}

// detach copies the slices in a value, since the caller may reuse them as soon as it gives up.
func detach(value any, depth int) any {
	slice := reflect.ValueOf(value)
	if slice.Kind() != reflect.Slice || slice.IsNil() || depth > maxNesting {
		return value
	}
	clone := reflect.AppendSlice(reflect.MakeSlice(slice.Type(), 0, slice.Len()), slice)
	if kind := slice.Type().Elem().Kind(); kind == reflect.Slice || kind == reflect.Interface {
		for i := range clone.Len() {
			if element := clone.Index(i); !element.IsNil() {
				element.Set(reflect.ValueOf(detach(element.Interface(), depth+1)))
			}
		}
	}
	return clone.Interface()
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
	case machine.ErrEnded:
		<-g.machine.Done()
		return g.outcome()
	case machine.ErrClosed:
		return ErrClosed
	case machine.ErrBusy:
		return ErrBusy
	case machine.ErrUnpinned:
		return fmt.Errorf("troupe: %w", err)
	case machine.ErrNoThread:
		return &Exception{ClassName: "java.lang.OutOfMemoryError", Message: err.Error(), class: &lineage{
			"java.lang.OutOfMemoryError", "java.lang.VirtualMachineError", "java.lang.Error", "java.lang.Throwable", "java.lang.Object", "java.io.Serializable",
		}}
	}
	return err
}

func (g *guest) inspect(ctx context.Context, what action) (any, error) {
	return handOff(ctx, g, g.machine.Service, func(t *thread.Thread) (any, error) {
		switch what {
		case listThreads:
			return g.machine.Threads(t), nil
		case dumpThreads:
			return g.machine.DumpThreads(t), nil
		}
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

func (g *guest) stats() actors.Stats { return g.machine.Stats() }

func (g *guest) done() <-chan struct{} { return g.machine.Done() }

func (g *guest) close(ctx context.Context) error { return g.machine.Close(ctx) }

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
	case errors.Is(failure, machine.ErrClosed):
		return ErrClosed
	default:
		return &InternalError{Report: failure.Error()}
	}
}
