package boot

import (
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/eventstream"
	"github.com/asynkron/protoactor-go/extensions"
	cmap "github.com/orcaman/concurrent-map"
	"github.com/rs/zerolog"
)

// troupe makes the actors of one VM.
type troupe struct {
	log   *zerolog.Logger // nil unless messages are traced
	fail  func(reason any, stack []byte)
	desks desks
}

// start spawns the supervisor, which spawns the loader actor.
func start(trace io.Writer, fail func(reason any, stack []byte)) *post {
	company := &troupe{fail: fail, desks: desks{byID: map[string]*desk{}}}
	if trace != nil {
		log := zerolog.New(trace).With().Timestamp().Logger()
		company.log = &log
	}
	system := newSystem()
	s := newSupervisor(company)
	pid, err := system.Root.SpawnNamed(company.props(s), "supervisor")
	if err != nil {
		panic("BUG: a new actor system already has a supervisor")
	}
	return &post{root: system.Root, supervisor: pid, loader: s.loader, desks: &company.desks}
}

// blankSystem has the private parts that any system needs, and no state.
var blankSystem = sync.OnceValue(func() actor.ActorSystem {
	system := *actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }))
	system.Root, system.Guardians, system.EventStream, system.DeadLetter, system.Extensions = nil, nil, nil, nil, nil
	system.ProcessRegistry = &actor.ProcessRegistryValue{Address: system.Address()}
	return system
})

// newSystem is actor.NewActorSystem with a small registry. The usual one has 32,768 maps,
// which would be a seventh of a VM's start and 3 MB of its memory.
func newSystem() *actor.ActorSystem {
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

func (company *troupe) props(a actor.Actor) *actor.Props {
	const throughput = 1 << 30 // there is nobody to yield to
	return company.desks.props(func(ctx actor.Context) {
		// No actor restarts: one that came back with empty state would hang its VM.
		defer func() {
			if reason := recover(); reason != nil {
				company.fail(reason, debug.Stack())
			}
		}()
		if company.log != nil {
			company.trace(ctx)
		}
		a.Receive(ctx)
	}, actor.WithDispatcher(actor.NewSynchronizedDispatcher(throughput)))
}

func (company *troupe) trace(ctx actor.Context) {
	kind := fmt.Sprintf("%T", ctx.Message())
	event := company.log.Info().Str("to", ctx.Self().Id)
	if about, ok := ctx.Message().(fmt.Stringer); ok && about.String() != "" {
		event = event.Stringer("about", about)
	}
	event.Msg(kind[strings.IndexByte(kind, '.')+1:])
}
