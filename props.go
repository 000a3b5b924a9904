package troupe

import (
	"context"
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/embed/vmactor"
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
	return vmactor.Props(newConfig(options).PoolSize, func(ctx context.Context, vm *api.VM) error { return open(ctx, vm, options) })
}
