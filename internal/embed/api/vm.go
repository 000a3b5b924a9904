// Package api is the part of the embedding API that compiles on every system, and that
// the root package shares with its implementation.
//
//	troupe           documented types and options; it only builds requests
//	embed/vmactor    troupe.Props: a VM as an actor of the host's
//	embed/api        requests, handles, errors, and the Backend interface
//	embed            the Backend: finds methods and converts values
//	embed/gohost     the boot.Host: thread pool, cancellation and teardown
//
// Only the last two need linux/amd64.
package api

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/actors"
)

// Backend is a running VM. Package embed implements it, and troupe.VM documents most of its methods.
type Backend interface {
	Do(ctx context.Context, r Request) (any, error)
	// Prepare resolves a method for Go types. A nil result type discards the result.
	Prepare(ctx context.Context, class, method string, result reflect.Type, parameters []reflect.Type) (Prepared, error)
	// Link resolves a member that generated code names.
	Link(ctx context.Context, m Member) (Prepared, error)
	Pin(ctx context.Context) (pinned context.Context, release func())
	// InCallback reports whether ctx belongs to a callback that is still running.
	InCallback(ctx context.Context) bool
	Abandoned() int
	// AwaitSaturation returns an ErrBusy once the VM has stayed at its limit of abandoned calls, or nil if it ends first.
	AwaitSaturation() error
	Stats() actors.Stats
	Subscribe(events chan<- actors.Event) (cancel func())
	Done() <-chan struct{}
	Err() error
	Close(ctx context.Context) error
	Kept() []string
}

// VM refers to a Backend until Close, and then only to how it ended. So a handle or
// an exception that outlives its VM does not keep the VM's classes in Go's heap.
type VM struct {
	open    atomic.Pointer[openVM]
	done    <-chan struct{}
	outcome error    // set before open is cleared
	kept    []string // likewise
	closing sync.Once
}

// openVM is what Close lets go of.
type openVM struct {
	backend Backend
	links   linkTable
}

// Open connects vm to the Backend that has booted for it.
func (vm *VM) Open(b Backend) {
	vm.done = b.Done()
	vm.open.Store(&openVM{backend: b})
}

// Backend returns the running VM, unless it is closed or the caller is in a synctest bubble.
func (vm *VM) Backend() (Backend, error) {
	if InBubble() {
		return nil, ErrInBubble
	}
	if b := vm.BackendIfOpen(); b != nil {
		return b, nil
	}
	return nil, ErrClosed
}

// BackendIfOpen returns nil after Close. It works in a bubble, so it is only
// for methods that make no goroutine, channel or timer.
func (vm *VM) BackendIfOpen() Backend {
	if open := vm.open.Load(); open != nil {
		return open.backend
	}
	return nil
}

// Do carries out a request.
func (vm *VM) Do(ctx context.Context, r Request) (any, error) {
	b, err := vm.Backend()
	if err != nil {
		return nil, err
	}
	return b.Do(ctx, r)
}

// Stats implements troupe.VM.Stats.
func (vm *VM) Stats() (actors.Stats, error) {
	b := vm.BackendIfOpen()
	if b == nil {
		return actors.Stats{}, vm.Err()
	}
	if err := b.Err(); err != nil {
		return actors.Stats{}, err
	}
	return b.Stats(), nil
}

// Subscribe implements troupe.VM.Subscribe.
func (vm *VM) Subscribe(events chan<- actors.Event) (cancel func()) {
	b, err := vm.Backend()
	if errors.Is(err, ErrClosed) {
		return func() {}
	} else if err != nil {
		panic(err) // Go would end the process at the first event
	}
	return b.Subscribe(events)
}

// Done implements troupe.VM.Done.
func (vm *VM) Done() <-chan struct{} { return vm.done }

// Err implements troupe.VM.Err.
func (vm *VM) Err() error {
	if b := vm.BackendIfOpen(); b != nil {
		return b.Err()
	}
	return vm.outcome
}

// Close implements troupe.VM.Close.
func (vm *VM) Close(ctx context.Context) error {
	b, err := vm.Backend()
	if errors.Is(err, ErrClosed) {
		return nil
	} else if err != nil {
		return err
	}
	err = b.Close(ctx)
	vm.closing.Do(func() {
		vm.outcome, vm.kept = b.Err(), b.Kept()
		vm.open.Store(nil)
	})
	return err
}

// Kept implements troupe.VM.Kept.
func (vm *VM) Kept() []string {
	if vm.BackendIfOpen() != nil {
		return nil
	}
	return slices.Clone(vm.kept)
}

// InBubble reports whether the caller is in a testing/synctest bubble, whose clock has no
// monotonic reading. Only a test binary pays for reading the clock.
func InBubble() bool {
	if !testing.Testing() {
		return false
	}
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore the monotonic reading
}
