package troupe

import (
	"context"
	"reflect"

	"github.com/troupe-vm/troupe/actors"
)

// backend is the part of a VM that exists only where Troupe runs. The files named
// guest*.go implement it; the others are the API, and compile anywhere.
type backend interface {
	do(ctx context.Context, r request) (any, error)
	// prepare resolves a method for Go types, of which the first is the result's.
	prepare(ctx context.Context, class, method string, types []reflect.Type) (prepared, error)
	pin(ctx context.Context) (context.Context, func())
	// inCallback reports whether calls with ctx are part of one that is running.
	inCallback(ctx context.Context) bool
	abandoned() int
	// awaitFailure returns when the VM ends, or with an error when it stays at its limit of abandoned calls.
	awaitFailure() error
	stats() actors.Stats
	subscribe(events chan<- actors.Event) (cancel func())
	done() <-chan struct{}
	err() error
	close(ctx context.Context) error
	kept() []string
}

// request is a call that is not typed.
type request struct {
	action action
	// A request is about target, unless that is nil, and then about class.
	target        *Object
	class, member string
	args          []any
	methods       Methods
	// starting, if not nil, is called just before the method is.
	starting func()
}

type action uint8

const (
	callStatic action = iota
	callMethod
	construct
	getField
	setField
	runMain
	implement
	copyIn
	copyOut
	replaceClasses

	// These are served outside the pool.
	listThreads
	dumpThreads
	collect
)

// isCall reports whether the action passes its arguments to a method.
func (a action) isCall() bool { return a == callStatic || a == callMethod || a == construct }

func (vm *VM) backend() (backend, error) {
	if inBubble() {
		return nil, errInBubble
	}
	return vm.backendIfOpen()
}

// backendIfOpen is for what makes no goroutine, channel or timer.
func (vm *VM) backendIfOpen() (backend, error) {
	if b := vm.open.Load(); b != nil {
		return *b, nil
	}
	return nil, ErrClosed
}

func (vm *VM) do(ctx context.Context, r request) (any, error) {
	b, err := vm.backend()
	if err != nil {
		return nil, err
	}
	return b.do(ctx, r)
}

func asObject(result any, err error) (*Object, error) {
	object, _ := result.(*Object)
	return object, err
}
