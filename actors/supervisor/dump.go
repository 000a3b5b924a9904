package supervisor

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/thread"
)

// This file describes the actors for a javacore. It takes no VM access, since the
// question is often why nobody can get that.

// Dump is the state of a VM's actors.
type Dump struct {
	Actors []Actor
	// Requester has asked for the world to stop, and has waited or held it for Stopping. It is "" if nobody has.
	Requester string
	Stopping  time.Duration
	// Holdouts are the actors that have yet to give up VM access.
	Holdouts []string
}

// Actor is the state of one actor.
type Actor struct {
	Name, State string
	Thread      *thread.Thread // nil unless it is a thread's; it may have been freed
	Waiting     int            // messages in its mailbox
	Handled     int64
	Last        string // the kind of the latest message
}

// actorStatistics is what can be seen of an actor without asking it.
type actorStatistics struct {
	mailbox actor.Mailbox
	handled atomic.Int64
	busy    atomic.Bool
	last    atomic.Value // the reflect.Type of the latest message
}

// statistics holds those of a VM's live actors.
type statistics struct {
	mu   sync.Mutex
	byID map[string]*actorStatistics
}

// props makes one actor, whose statistics are kept for as long as it lives.
func (all *statistics) props(receive actor.ReceiveFunc, options ...actor.PropsOption) *actor.Props {
	own := &actorStatistics{mailbox: actor.Unbounded()()}
	return actor.PropsFromFunc(func(ctx actor.Context) {
		own.last.Store(reflect.TypeOf(ctx.Message()))
		switch ctx.Message().(type) {
		case *actor.Started:
			all.locked(func() { all.byID[ctx.Self().Id] = own })
		case *actor.Stopped:
			all.locked(func() { delete(all.byID, ctx.Self().Id) })
		}
		own.busy.Store(true)
		receive(ctx)
		own.busy.Store(false)
		own.handled.Add(1)
	}, append(options, actor.WithMailbox(func() actor.Mailbox { return own.mailbox }))...)
}

func (all *statistics) locked(f func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	f()
}

// statusRequest asks the supervisor or the loader actor what it knows.
type statusRequest struct{ reply chan status }

type status struct {
	Dump                              // without its Actors
	states  map[string]string         // by the actor's ID
	threads map[string]*thread.Thread // the same
}

func (s *System) statusOf(pid *actor.PID) status {
	const timeout = time.Second // a handler never blocks, so this is for one that is broken
	request := statusRequest{make(chan status, 1)}
	s.root.Send(pid, request)
	select {
	case reply := <-request.reply:
		return reply
	case <-time.After(timeout):
		return status{states: map[string]string{pid.Id: "does not answer"}}
	}
}

// Dump describes the actors, whether or not the world can be stopped.
func (s *System) Dump() Dump {
	var actors []Actor
	s.statistics.locked(func() {
		for id, own := range s.statistics.byID {
			state := "idle"
			if own.busy.Load() {
				state = "busy"
			}
			actors = append(actors, Actor{
				Name: id, State: state, Waiting: own.mailbox.UserMessageCount(), Handled: own.handled.Load(),
				Last: withoutPackage(fmt.Sprint(own.last.Load())),
			})
		}
	})
	slices.SortFunc(actors, func(a, b Actor) int { return cmp.Compare(a.Name, b.Name) })
	ofSupervisor, ofLoader := s.statusOf(s.supervisor), s.statusOf(s.loader)
	for i := range actors {
		a := &actors[i]
		a.State, a.Thread = cmp.Or(ofSupervisor.states[a.Name], ofLoader.states[a.Name], a.State), ofSupervisor.threads[a.Name]
	}
	dump := ofSupervisor.Dump
	dump.Actors = actors
	return dump
}

func (s *supervisor) status(self *actor.PID) status {
	r := status{states: map[string]string{}, threads: map[string]*thread.Thread{}}
	world := "the world runs"
	if len(s.requests) > 0 {
		r.Requester, r.Stopping, world = s.threads[s.requests[0].thread].GetId(), time.Since(s.stop.Asked), "the world is stopped"
	}
	if len(s.running) > 0 {
		world = "stopping the world"
	}
	r.states[self.Id] = fmt.Sprintf("%s; %d threads, of which %d keep the VM alive and %d want exclusive access",
		world, len(s.threads), len(s.nonDaemons), len(s.requests))
	for t, pid := range s.threads {
		r.states[pid.Id], r.threads[pid.Id] = s.stateOf(t), t
		if s.running[t] {
			r.Holdouts = append(r.Holdouts, pid.Id)
		}
	}
	slices.Sort(r.Holdouts)
	return r
}

func (s *supervisor) stateOf(t *thread.Thread) string {
	position, c := slices.IndexFunc(s.requests, func(r requestExclusive) bool { return r.thread == t }), t.Context
	switch {
	case position == 0 && len(s.running) == 0:
		return "has exclusive access"
	case position >= 0:
		return "waits for exclusive access"
	case t.HasAccess():
		return "has VM access"
	case c.Halt.Load()&layout.HaltSuspended != 0:
		return "suspended by an agent"
	case slices.Contains(s.stopped, t):
		return "halted, and waits to be resumed"
	case c.Native.JavaSP != layout.NotInC:
		return "in C code, without VM access"
	}
	return "waits, without VM access"
}

func (l *loader) status(self *actor.PID) status {
	var claims []string
	for name, queue := range l.queues {
		claims = append(claims, fmt.Sprintf("%s defines %s, for which %d wait", queue[0].from, mutf8.ToGo(name.name), len(queue)-1))
	}
	slices.Sort(claims)
	return status{states: map[string]string{self.Id: cmp.Or(strings.Join(claims, "; "), "no class is claimed")}}
}
