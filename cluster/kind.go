package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/internal/embed/api"
)

var (
	// ErrUnreachable says that a request has found no member. It has not started, so it is safe to send again.
	ErrUnreachable = errors.New("troupe: the request has reached no VM")
	// ErrDisconnected says that the connection was lost before the reply came. The request may have run.
	ErrDisconnected = errors.New("troupe: the connection is lost, and the request may have run")
	// ErrStale is the error for a handle that has been released, or whose VM or connection has ended.
	ErrStale = errors.New("troupe: the handle is no longer valid")
	// ErrNotListed is the error for a method that is not of one of [VM.Classes].
	ErrNotListed = api.ErrNotListed
)

// Kind sends requests to the VMs of one kind.
type Kind struct {
	node *Node
	to   route // with no address, for any member
}

// Kind returns the way to the VMs of a kind, wherever they are now or later.
func (n *Node) Kind(name string) Kind { return Kind{n, route{kind: name}} }

// At narrows k to the VM at one node's address. That needs no etcd.
func (k Kind) At(address string) Kind { return Kind{k.node, route{address, k.to.kind}} }

// Members returns the addresses of the members that have the kind, as etcd lists them.
func (k Kind) Members() []string { return slices.Clone(k.node.membersOf(k.to.kind)) }

// Request sends one of package actors' requests, other than Redefine, and waits for its result.
//
// A call that has a handle goes to that handle's member, one with a key to the member that the key hashes to,
// and any other request to each member in turn. Subscribe and Unsubscribe need [Kind.At].
//
// The deadline and the cancellation of ctx, and of the request's own context, reach the member.
// Errors are as from a VM in this process, but that an Exception has no Throwable.
func (k Kind) Request(ctx context.Context, request any) (any, error) {
	replies := make(chan actors.Result, 1)
	k.submit(ctx, request, "", func(value any, err error) { replies <- actors.Result{Value: value, Err: err} })
	reply := <-replies
	return reply.Value, reply.Err
}

// PID returns a local actor in [Node.System] that stands for k. It takes the same requests as
// Request, without blocking their sender, and answers each with an *actors.Result.
func (k Kind) PID() *actor.PID {
	pid, _ := k.node.system.ProcessRegistry.Add(proxy{k}, fmt.Sprintf("%sproxy/%q/%q", ownActors, k.to.kind, k.to.address))
	return pid
}

// submit calls done once. A key that is not empty takes the place of the request's.
func (k Kind) submit(ctx context.Context, request any, key string, done func(any, error)) {
	c := &call{contexts: []context.Context{cmp.Or(ctx, context.Background())}, to: k.to, done: done}
	if err := c.encode(k.node, request, key); err != nil {
		done(nil, err)
	} else if !k.node.post(c) {
		done(nil, fmt.Errorf("%w: %w", ErrUnreachable, errNodeClosed))
	}
}

var errNodeClosed = describedError{"this node is closed", troupe.ErrClosed}

func (n *Node) replyTo(sender *actor.PID) func(any, error) {
	return func(value any, err error) {
		if sender != nil {
			n.system.Root.Send(sender, &actors.Result{Value: value, Err: err})
		}
	}
}

// proxy is an actor.Process with no mailbox, which lasts as long as its node.
type proxy struct{ kind Kind }

func (p proxy) SendUserMessage(_ *actor.PID, envelope any) {
	_, request, sender := actor.UnwrapEnvelope(envelope)
	p.kind.submit(context.Background(), request, "", p.kind.node.replyTo(sender))
}

func (proxy) SendSystemMessage(*actor.PID, any) {}
func (proxy) Stop(*actor.PID)                   {}

// Unsubscribed tells a subscriber that it will get no more events of a VM, since the connection has ended.
type Unsubscribed struct {
	Kind, Address string
	Reason        error
}

// Handle is a Java object in a member's VM, as the target or an argument of this node's later calls.
// The member keeps the object until the handle is released, Go drops it, or the connection ends.
// A nil *Handle is null.
type Handle struct {
	name     handleName
	classes  api.Supertypes
	released atomic.Bool
	cleanup  runtime.Cleanup
}

// handleName identifies a handle, and asks the dispatcher to release it.
type handleName struct {
	link *link
	id   uint64
}

func (h handleName) release() { h.link.node.post(h) }

func newHandle(l *link, id uint64, classes []string) *Handle {
	h := &Handle{name: handleName{l, id}, classes: classes}
	h.cleanup = runtime.AddCleanup(h, handleName.release, h.name)
	return h
}

// ClassName returns the name of the object's class, or "" for null.
func (h *Handle) ClassName() string {
	if h == nil || len(h.classes) == 0 {
		return ""
	}
	return h.classes.Name()
}

// InstanceOf reports whether the object's class is, extends or implements the one named.
func (h *Handle) InstanceOf(class string) bool { return h != nil && h.classes.Has(class) }

// String returns the name of the object's class, or "null".
func (h *Handle) String() string {
	if h == nil {
		return "null"
	}
	return h.ClassName()
}

// Release lets the member collect the object. Any later use of the handle is an [ErrStale].
// Releasing it again does nothing.
func (h *Handle) Release() {
	if h != nil && h.name.link != nil && !h.released.Swap(true) {
		h.cleanup.Stop()
		h.name.release()
	}
}
