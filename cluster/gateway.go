package cluster

// A gateway is the actor through which other nodes reach one VM. The VM's own actor is its child, and takes
// no protobuf message. So a remote caller can ask only for what the gateway translates, which has no Redefine.
//
// A session holds what one caller has in the VM: handles, running calls and a subscription. The gateway
// watches the caller, and ends the session when that stops or its connection is lost. A handle is a number
// that means something only in its session. Numbers start at random, and are not used again.

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/cluster/wire"
	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/embed/vmactor"
)

const (
	// maxHandles is how many a session may have before its calls are refused.
	maxHandles = 1 << 20
	// farewellTime is how long a gateway with no running call waits for its callers to end their sessions.
	farewellTime = 3 * time.Second
	// A VM restarts after restartPause for each of its failures in the last minute.
	restartPause = 100 * time.Millisecond
)

type (
	// awaitBoot asks a gateway for the outcome of its VM's boot.
	awaitBoot struct{ outcome chan<- error }
	// drain asks a gateway to turn its callers away, and to call done when they have their replies.
	drain     struct{ done func() }
	restartVM struct{}
)

type gateway struct {
	config     VM
	vm         *actor.PID
	sessions   map[callerName]*session
	lastNumber uint64 // of a session or a handle
	running    int    // requests that the VM has not answered
	stopping   bool

	drained  func() // not nil once the node is leaving
	farewell *time.Timer
}

type callerName struct{ address, id string }

type session struct {
	caller     *actor.PID // nil for a request that names none, and so has a session to itself
	number     uint64
	lastID     uint64
	handles    map[uint64]any // each a *troupe.Object
	cancels    map[uint64]context.CancelFunc
	subscribed bool
	alive      context.Context
	end        context.CancelFunc
}

// startGateway returns once the VM has booted.
func (n *Node) startGateway(ctx context.Context, vm VM) error {
	vm.Classes, vm.Options = slices.Clone(vm.Classes), slices.Clone(vm.Options)
	pid := spawnNamed(n.system.Root, gatewayName(vm.Kind), func() actor.Actor {
		return &gateway{config: vm, sessions: map[callerName]*session{}, lastNumber: rand.Uint64() >> 1}
	})
	n.gateways = append(n.gateways, pid)
	outcome := make(chan error, 1)
	n.system.Root.Send(pid, awaitBoot{outcome})
	select {
	case err := <-outcome:
		if err != nil {
			return fmt.Errorf("the VM of kind %q: %w", vm.Kind, err)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g *gateway) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		g.vm = ctx.Spawn(troupe.Props(g.config.Options...))
	case *actor.Stopping, *actor.Restarting:
		g.stopping = true
	case restartVM:
		if !g.stopping {
			ctx.(actor.Supervisor).RestartChildren(g.vm)
		}
	case awaitBoot:
		g.ask(ctx, &actors.ReadStats{}, func(result *actors.Result) { m.outcome <- result.Err })
	case *wire.Request:
		g.serve(ctx, m)
	case *actor.Terminated:
		g.endSession(ctx, callerName{m.GetWho().GetAddress(), m.GetWho().GetId()})
	case actors.Event:
		if event := encodeEvent(m); event != nil {
			for _, s := range g.sessions {
				if s.subscribed {
					ctx.Send(s.caller, event)
				}
			}
		}
	case drain:
		g.drained, g.farewell = m.done, time.AfterFunc(farewellTime, m.done)
		for _, s := range g.sessions {
			ctx.Send(s.caller, &wire.Reply{Session: s.number, Leaving: true})
		}
		g.resetFarewell()
		g.checkDrained()
	}
}

// HandleFailure implements actor.SupervisorStrategy. It restarts the VM, however often that fails.
func (g *gateway) HandleFailure(system *actor.ActorSystem, parent actor.Supervisor, _ *actor.PID, history *actor.RestartStatistics, reason, _ any) {
	system.Logger().Warn("a VM has failed, and restarts", "kind", g.config.Kind, "reason", reason)
	for _, s := range g.sessions {
		clear(s.handles)
	}
	if history.NumberOfFailures(time.Minute) == 0 {
		history.Reset()
	}
	history.Fail()
	// The library's strategy with a pause would also restart a child that has stopped meanwhile.
	self := parent.(actor.Context).Self()
	time.AfterFunc(time.Duration(history.NumberOfFailures(time.Minute))*restartPause, func() { system.Root.Send(self, restartVM{}) })
}

// ask sends a request to the VM's actor, and has the gateway go on with the result.
func (g *gateway) ask(ctx actor.Context, request any, then func(*actors.Result)) {
	g.running++
	g.resetFarewell()
	ctx.ReenterAfter(ctx.RequestFuture(g.vm, request, -1), func(reply any, _ error) {
		result, ok := reply.(*actors.Result)
		if !ok { // a dead letter
			result = &actors.Result{Err: troupe.ErrClosed}
		}
		then(result)
		g.running--
		g.resetFarewell()
	})
}

func (g *gateway) resetFarewell() {
	if g.drained != nil && g.running == 0 {
		g.farewell.Reset(farewellTime)
	} else if g.drained != nil {
		g.farewell.Stop()
	}
}

func (g *gateway) checkDrained() {
	if g.drained != nil && g.running == 0 && len(g.sessions) == 0 {
		g.drained()
	}
}

func (g *gateway) nextNumber() uint64 {
	g.lastNumber++
	return g.lastNumber
}

// sessionOf returns nil if the request is of a session that has ended.
func (g *gateway) sessionOf(ctx actor.Context, r *wire.Request) *session {
	name := callerName{r.GetCaller().GetAddress(), r.GetCaller().GetId()}
	s := g.sessions[name]
	if r.GetSession() != 0 && (s == nil || s.number != r.GetSession()) {
		return nil
	} else if r.GetSession() != 0 && r.GetId() > s.lastID+1 { // one has been lost with a connection
		g.endSession(ctx, name)
		return nil
	} else if s != nil {
		return s
	}
	s = &session{handles: map[uint64]any{}, cancels: map[uint64]context.CancelFunc{}}
	s.alive, s.end = context.WithCancel(context.Background())
	if r.GetCaller() != nil {
		s.caller, s.number = actor.NewPID(name.address, name.id), g.nextNumber()
		g.sessions[name] = s
		ctx.Watch(s.caller)
	}
	return s
}

// endSession leaves it to the VM to find the handles dropped, as it does those of its host.
func (g *gateway) endSession(ctx actor.Context, name callerName) {
	if s := g.sessions[name]; s != nil {
		delete(g.sessions, name)
		s.end()
		s.handles = map[uint64]any{}
		// A caller that has died cannot do this itself, and would stay among the gateway's watchers.
		self, _ := ctx.ActorSystem().ProcessRegistry.Get(ctx.Self())
		self.SendSystemMessage(ctx.Self(), &actor.Unwatch{Watcher: s.caller})
		g.unsubscribe(ctx, s)
		g.checkDrained()
	}
}

func (g *gateway) unsubscribe(ctx actor.Context, s *session) {
	if !s.subscribed {
		return
	}
	s.subscribed = false
	for _, other := range g.sessions {
		if other.subscribed {
			return
		}
	}
	ctx.Send(g.vm, &actors.Unsubscribe{Subscriber: ctx.Self()})
}

var errNoCaller = errors.New("troupe: a request that names no caller can get neither handles nor events")

func (g *gateway) serve(ctx actor.Context, r *wire.Request) {
	sender, s := ctx.Sender(), g.sessionOf(ctx, r)
	respond := func(reply *wire.Reply) {
		if s != nil && s.alive.Err() == nil {
			reply.Session = s.number
		}
		if reply.Id, reply.Leaving = r.GetId(), g.drained != nil; sender != nil {
			ctx.Send(sender, reply)
		}
	}
	if s == nil {
		respond(errorReply(fmt.Errorf("%w: %w", ErrUnreachable, errSessionEnded)))
		return
	} else if r.GetId() != 0 && r.GetId() <= s.lastID {
		respond(errorReply(fmt.Errorf("troupe: request %d comes after request %d, and is refused as a repeat", r.GetId(), s.lastID)))
		return
	}
	s.lastID = max(s.lastID, r.GetId())

	switch body := r.GetBody().(type) {
	case *wire.Request_CallStatic, *wire.Request_NewObject, *wire.Request_Call:
		g.call(ctx, s, r, respond)
	case *wire.Request_Action:
		g.act(ctx, s, body.Action, respond)
	case *wire.Request_Release:
		// The object is not released, since a call that has arrived earlier may still be waiting with it.
		delete(s.handles, body.Release)
		respond(new(wire.Reply))
	case *wire.Request_Cancel:
		if cancel := s.cancels[body.Cancel]; cancel != nil {
			cancel()
		}
		respond(new(wire.Reply))
	default:
		respond(errorReply(errors.New("troupe: the request is empty, or of a kind that this member does not know")))
	}
}

func (g *gateway) act(ctx actor.Context, s *session, action wire.Action, respond func(*wire.Reply)) {
	var request any
	switch action {
	case wire.Action_PING:
		respond(new(wire.Reply))
		return
	case wire.Action_UNSUBSCRIBE:
		g.unsubscribe(ctx, s)
		respond(new(wire.Reply))
		return
	case wire.Action_SUBSCRIBE:
		if s.caller == nil {
			respond(errorReply(errNoCaller))
			return
		}
		s.subscribed, request = true, &actors.Subscribe{Subscriber: ctx.Self()}
	case wire.Action_LIST_THREADS:
		request = &actors.ListThreads{}
	case wire.Action_DUMP_THREADS:
		request = &actors.DumpThreads{}
	case wire.Action_COLLECT:
		request = &actors.Collect{}
	case wire.Action_READ_STATS:
		request = &actors.ReadStats{}
	default:
		respond(errorReply(fmt.Errorf("troupe: this member does not know the action %v", action)))
		return
	}
	g.ask(ctx, request, func(result *actors.Result) { respond(g.encodeReply(s, result, nil)) })
}

func (g *gateway) call(ctx actor.Context, s *session, r *wire.Request, respond func(*wire.Reply)) {
	call, cancel := context.WithCancel(s.alive)
	stopTimer := func() {}
	if r.GetTimeoutNanos() != 0 {
		call, stopTimer = context.WithTimeout(call, time.Duration(r.GetTimeoutNanos()))
	}
	finish := func(reply *wire.Reply) {
		stopTimer()
		cancel()
		delete(s.cancels, r.GetId())
		respond(reply)
	}
	request, changes, err := s.decodeCall(call, r)
	if err != nil {
		finish(errorReply(err))
		return
	}
	s.cancels[r.GetId()] = cancel
	g.ask(ctx, vmactor.Restricted{Call: request, Classes: g.config.Classes}, func(result *actors.Result) {
		if s.alive.Err() != nil {
			finish(errorReply(fmt.Errorf("%w: %w", ErrDisconnected, errSessionEnded)))
		} else {
			finish(g.encodeReply(s, result, changes()))
		}
	})
}

// decodeCall returns a message of package actors, and a function that finds the arguments that the call has changed.
func (s *session) decodeCall(ctx context.Context, r *wire.Request) (request any, changes func() map[uint32]any, _ error) {
	if len(s.handles) >= maxHandles {
		return nil, nil, fmt.Errorf("%w: this caller has %d handles, and must release some", troupe.ErrBusy, len(s.handles))
	}
	encoded := slices.Concat(r.GetCallStatic().GetArgs(), r.GetNewObject().GetArgs(), r.GetCall().GetArgs())
	given := map[any]uint64{}
	d, args := decoder{handle: func(h *wire.Handle) (any, error) {
		object, err := s.find(h.GetId())
		given[object] = h.GetId()
		return object, err
	}}, make([]any, len(encoded))
	for i, value := range encoded {
		var err error
		if args[i], err = d.value(value, 0); err != nil {
			return nil, nil, annotate(err, fmt.Sprint("argument ", i+1))
		}
	}
	// The encoded forms are compared, since they tell floats apart by their bits.
	changes = func() map[uint32]any {
		changed := map[uint32]any{}
		e := &encoder{handle: func(object any) (*wire.Handle, error) { return &wire.Handle{Id: given[object]}, nil }}
		for i, before := range encoded {
			if before.GetArray() == nil {
				continue
			} else if after, err := e.value(args[i], 0); err != nil || !proto.Equal(before, after) {
				changed[uint32(i)] = args[i]
			}
		}
		return changed
	}
	key := string(r.GetKey())
	if m := r.GetCallStatic(); m != nil {
		return &actors.CallStatic{Context: ctx, Class: m.GetClass(), Method: m.GetMethod(), Args: args, Key: key}, changes, nil
	} else if m := r.GetNewObject(); m != nil {
		return &actors.NewObject{Context: ctx, Class: m.GetClass(), Args: args, Key: key}, changes, nil
	}
	target, err := s.find(r.GetCall().GetTarget())
	if err != nil {
		return nil, nil, annotate(err, "the target")
	}
	return &actors.Call{Context: ctx, Target: target.(actors.Handle), Method: r.GetCall().GetMethod(), Args: args, Key: key}, changes, nil
}

var errUnknownHandle = describedError{"the object has been released, or its VM has restarted", ErrStale}

func (s *session) find(id uint64) (any, error) {
	object := s.handles[id]
	if local, _ := api.Public.Handle(object); local == nil || local.VM().Err() != nil {
		return nil, errUnknownHandle
	}
	return object, nil
}

// encodeReply gives the session the reply's handles, unless the reply cannot be sent.
func (g *gateway) encodeReply(s *session, result *actors.Result, changed map[uint32]any) *wire.Reply {
	handles := map[uint64]any{}
	e := &encoder{handle: func(value any) (*wire.Handle, error) {
		local, _ := api.Public.Handle(value)
		if s.caller == nil {
			return nil, errNoCaller
		}
		id := g.nextNumber()
		handles[id] = value
		return &wire.Handle{Id: id, Classes: convertEach(*local.Class(), validText)}, nil
	}}
	reply := &wire.Reply{Changed: map[uint32]*wire.Value{}}
	var err error
	switch value := result.Value.(type) {
	case []actors.Thread:
		reply.Result = &wire.Reply_Threads{Threads: &wire.Threads{Threads: convertEach(value, encodeThread)}}
	case actors.Stats:
		reply.Result = &wire.Reply_Stats{Stats: encodeStats(value)}
	default:
		encoded := new(wire.Reply_Value)
		encoded.Value, err = e.value(value, 0)
		reply.Result = encoded
	}
	if result.Err != nil {
		reply.Result = errorReply(result.Err).GetResult()
	}
	for position, array := range changed {
		if err == nil {
			reply.Changed[position], err = e.value(array, 0)
		}
	}
	if err != nil {
		return errorReply(annotate(err, "the call has run, but its result"))
	} else if err := checkSize(reply, "the call has run, but its result"); err != nil {
		return errorReply(err)
	}
	maps.Copy(s.handles, handles)
	return reply
}

func errorReply(err error) *wire.Reply {
	return &wire.Reply{Result: &wire.Reply_Error{Error: encodeError(err)}}
}
