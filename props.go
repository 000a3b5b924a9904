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
// are held at a time, and the rest get [ErrBusy]. A call with a key also waits until the
// earlier calls with that key have ended.
//
// The actor fails, with the VM's error as the reason, if the VM cannot boot, exits, has
// an internal error, or stays at its limit of abandoned calls for five seconds. A restart
// gives it a fresh VM. A Java exception is only a reply.
//
// Stopping the actor closes the VM, and gives running calls and shutdown hooks three
// seconds. Poison first lets every earlier request finish.
func Props(options ...Option) *actor.Props { return vmactor.Props(actorConfig(options)) }

// Producer makes the actors of [Props] for a router's pool, each with a VM of its own:
//
//	router.NewConsistentHashPool(4, actor.WithProducer(troupe.Producer(options...)))
//
// A call that has a handle is passed on to the actor whose VM has the object.
//
// A producer cannot choose the mailbox. So Poison is the same as Stop, and a request
// that reaches an actor while it stops gets no reply.
func Producer(options ...Option) actor.Producer { return vmactor.Producer(actorConfig(options)) }

func actorConfig(options []Option) vmactor.Config {
	options = slices.Clone(options)
	return vmactor.Config{
		PoolSize: newConfig(options).PoolSize,
		Open:     func(ctx context.Context, vm *api.VM) error { return open(ctx, vm, options) },
	}
}

func init() { api.Public = publicTypes{} }
