// Package boot runs a VM as a tree of actors, and boots and ends it.
//
//	supervisor
//	├── loader      who may define which class
//	└── thread-N    one for each platform thread, attached native thread and thread of the host's pool
//
// Messages are the control plane: threads coming and going, stopping the world,
// and contended class loading. Nothing that happens for each bytecode, call,
// allocation or uncontended lock is a message.
//
// Every actor uses the synchronized dispatcher, so a message is handled on its
// sender's goroutine, or else by whoever is already draining that mailbox. A
// hand-off to another goroutine would cost a locked thread tens of microseconds.
// A handler therefore never blocks and never runs Java. A thread actor's Java code
// runs on its own goroutine, between its messages.
//
// A VM either owns its process (Launch), or lives in a Go program (Embed).
package boot

import (
	"fmt"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// From threads to the supervisor.
type (
	// attach asks for a thread to be given an actor, and let into the VM.
	attach struct{ from }
	// detach is a thread's last message.
	detach struct{ from }
	// keepAlive says that a thread is no daemon.
	keepAlive struct{ from }
	// awaitLastThread asks for done to be set once no thread keeps the VM alive.
	awaitLastThread struct {
		from
		done *atomic.Bool
	}
	// halted says that a thread has given up VM access, and whether it waits for resume.
	halted struct {
		from
		waiting bool
	}
	requestExclusive struct{ from }
	releaseExclusive struct{ from }
)

// closeDown tells the supervisor of a VM that has ended to stop every thread for good.
// Unless atOnce, it does nothing while a thread has exclusive access, and must be sent again.
type closeDown struct {
	group  *thread.Group
	atOnce bool
}

// From threads to the loader actor.
type (
	// claim asks for the right to define a class.
	claim struct {
		from
		name   className
		answer atomic.Uint32
	}
	// publish gives that right up, whether or not the class was defined.
	publish struct{ name className }
)

// To a thread actor.
type (
	// halt brings the thread to a safepoint.
	halt struct{}
	// resume wakes the thread, because what it waits for has come.
	resume struct{}
	// grant gives the thread exclusive access.
	grant struct{}
)

// from names the thread that a message is about.
type from struct{ thread *thread.Thread }

func (f from) String() string { return fmt.Sprint("thread-", f.thread.ID()) }

type className struct {
	loader *model.Loader
	name   string
}

func (c *claim) String() string  { return c.from.String() + " " + c.name.name }
func (p publish) String() string { return p.name.name }

// post is the address book of one VM's actors. It carries out what the packages
// below ask of them.
type post struct {
	root               *actor.RootContext
	supervisor, loader *actor.PID
	desks              *desks
}

func (p *post) Halted(t *thread.Thread, waiting bool) {
	p.root.Send(p.supervisor, halted{from{t}, waiting})
}
func (p *post) RequestExclusive(t *thread.Thread) {
	p.root.Send(p.supervisor, requestExclusive{from{t}})
}
func (p *post) ReleaseExclusive(t *thread.Thread) {
	p.root.Send(p.supervisor, releaseExclusive{from{t}})
}

func (p *post) Claim(t *thread.Thread, loader *model.Loader, name string) bool {
	request := &claim{from: from{t}, name: className{loader, name}}
	p.root.Send(p.loader, request)
	t.Await(func() bool { return request.answer.Load() != unanswered })
	return request.answer.Load() == granted
}

func (p *post) Release(loader *model.Loader, name string) {
	p.root.Send(p.loader, publish{className{loader, name}})
}
