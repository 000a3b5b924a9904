// Package supervisor is the actors of a VM, and the messages between them.
//
//	supervisor      who has VM access, and which threads keep the VM alive
//	├── loader      who may define which class
//	├── compiler    optimizes methods in the background
//	└── thread-N    one for each platform thread, attached native thread and thread of the host's pool
//
// Messages are the control plane: threads coming and going, stopping the world,
// handshakes, and contended class loading. Nothing that happens for each bytecode,
// call, allocation or uncontended lock is a message.
//
// All but the compiler use the synchronized dispatcher, so a message is handled on its
// sender's goroutine, or else by whoever is already draining that mailbox. A
// hand-off to another goroutine would cost a locked thread tens of microseconds.
// A handler therefore never runs Java, and waits for nothing longer than a handshake
// operation that its target is running. A thread actor's Java code
// runs on its own OS thread, between its messages.
package supervisor

import (
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/eventstream"
	"github.com/asynkron/protoactor-go/extensions"
	cmap "github.com/orcaman/concurrent-map"
	"github.com/rs/zerolog"

	"github.com/troupe-vm/troupe/internal/events"
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// System is the actors of one VM. Its methods send them messages, and any goroutine may call them.
type System struct {
	// Resumed is published by the supervisor after each stop of the world. Its listeners have no VM access.
	Resumed events.Topic[Stop]

	root               *actor.RootContext
	supervisor, loader *actor.PID
	log                *logging.Log
	fail               func(reason any, stack []byte)
	statistics         statistics
	backlog            *backlog // nil without a compiler
}

// Start spawns the supervisor and the loader actor. The log may be nil.
// If an actor panics, fail must end the VM.
func Start(log *logging.Log, fail func(reason any, stack []byte)) *System {
	system := &System{root: newActorSystem().Root, log: log, fail: fail, statistics: statistics{byID: map[string]*actorStatistics{}}}
	s := newSupervisor(system)
	pid, err := system.root.SpawnNamed(system.props(s, synchronized()), "supervisor")
	if err != nil {
		panic("BUG: a new actor system already has a supervisor")
	}
	system.supervisor, system.loader = pid, s.loader
	return system
}

// EventStream returns the actor system's stream, on which a host's events are published.
func (s *System) EventStream() *eventstream.EventStream { return s.root.ActorSystem().EventStream }

// Attach gives a new thread its actor, and waits for the reply. The thread may then ask for VM access.
func (s *System) Attach(t *thread.Thread) {
	done := make(chan struct{})
	s.root.Send(s.supervisor, attach{from{t}, done})
	<-done
}

// Started says that t has its java.lang.Thread. The caller has VM access, which name needs.
func (s *System) Started(t *thread.Thread, daemon bool, name func(*thread.Thread) string) {
	message := started{from: from{t}, daemon: daemon}
	if s.log.On(logging.Actors, logging.Info) {
		message.name = name(t)
	}
	s.root.Send(s.supervisor, message)
}

// Detach ends the actor of a thread that has retired, and frees the thread.
func (s *System) Detach(t *thread.Thread) { s.root.Send(s.supervisor, detach{from{t}}) }

// AwaitLastThread makes t wait until every thread that is no daemon has detached.
func (s *System) AwaitLastThread(t *thread.Thread) {
	var done atomic.Bool
	s.root.Send(s.supervisor, awaitLastThread{from{t}, &done})
	t.Await(done.Load)
}

// CloseDown stops the threads of a VM that has ended, for good, and closes their group. Unless
// atOnce, it does nothing while a thread has exclusive access, and must be called again.
func (s *System) CloseDown(group *thread.Group, atOnce bool) {
	s.root.Send(s.supervisor, closeDown{group, atOnce})
}

// Halted implements thread.Supervisor.
func (s *System) Halted(t *thread.Thread, waiting bool) {
	s.root.Send(s.supervisor, halted{from{t}, waiting})
}

// RequestExclusive implements thread.Supervisor.
func (s *System) RequestExclusive(t *thread.Thread) {
	s.root.Send(s.supervisor, requestExclusive{from{t}, callerOfStop()})
}

// ReleaseExclusive implements thread.Supervisor.
func (s *System) ReleaseExclusive(t *thread.Thread) {
	s.root.Send(s.supervisor, releaseExclusive{from{t}})
}

// SendHandshake implements thread.Supervisor.
func (s *System) SendHandshake(h *thread.Handshake) { s.root.Send(s.supervisor, handshake{h}) }

// Claim implements classloader.Claims.
func (s *System) Claim(t *thread.Thread, loader *model.Loader, name string) bool {
	request := &claim{from: from{t}, name: className{loader, name}}
	s.root.Send(s.loader, request)
	t.Await(func() bool { return request.answer.Load() != unanswered })
	return request.answer.Load() == granted
}

// Release implements classloader.Claims.
func (s *System) Release(loader *model.Loader, name string) {
	s.root.Send(s.loader, publish{className{loader, name}})
}

// blankSystem has the private parts that any actor system needs, and no state.
var blankSystem = sync.OnceValue(func() actor.ActorSystem {
	system := *actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }))
	system.Root, system.Guardians, system.EventStream, system.DeadLetter, system.Extensions = nil, nil, nil, nil, nil
	system.ProcessRegistry = &actor.ProcessRegistryValue{Address: system.Address()}
	return system
})

// newActorSystem is actor.NewActorSystem with a small registry. The usual one has 32,768 maps,
// which would be a seventh of a VM's start and 3 MB of its memory.
func newActorSystem() *actor.ActorSystem {
	system := new(blankSystem())
	system.ProcessRegistry = &actor.ProcessRegistryValue{
		ActorSystem: system, Address: system.Address(), LocalPIDs: &actor.SliceMap{LocalPIDs: []cmap.ConcurrentMap{cmap.New()}},
	}
	system.Root, system.Guardians = actor.NewRootContext(system, actor.EmptyMessageHeader), actor.NewGuardians(system)
	system.EventStream, system.Extensions = eventstream.NewEventStream(), extensions.NewExtensions()
	system.DeadLetter = actor.NewDeadLetter(system)
	system.Extensions.Register(actor.NewMetrics(system, nil))
	return system
}

func synchronized() actor.PropsOption {
	const throughput = 1 << 30 // there is nobody to yield to
	return actor.WithDispatcher(actor.NewSynchronizedDispatcher(throughput))
}

// props makes an actor whose messages are counted and traced.
func (s *System) props(a actor.Actor, options ...actor.PropsOption) *actor.Props {
	return s.statistics.props(func(ctx actor.Context) {
		// No actor restarts: one that came back with empty state would hang its VM.
		defer func() {
			if reason := recover(); reason != nil {
				s.fail(reason, debug.Stack())
			}
		}()
		if s.log.On(logging.Actors, logging.Info) {
			s.trace(ctx)
		}
		a.Receive(ctx)
	}, options...)
}

func (s *System) trace(ctx actor.Context) {
	json := zerolog.New(s.log.Writer(logging.Actors))
	event := json.Info().Timestamp().Str("to", ctx.Self().Id)
	if about, ok := ctx.Message().(fmt.Stringer); ok && about.String() != "" {
		event = event.Stringer("about", about)
	}
	event.Msg(withoutPackage(fmt.Sprintf("%T", ctx.Message())))
}

func withoutPackage(typeName string) string { return typeName[strings.IndexByte(typeName, '.')+1:] }
