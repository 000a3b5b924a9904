package boot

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
	"github.com/troupe-vm/troupe/internal/service/diagnose"
	"github.com/troupe-vm/troupe/thread"
)

// This file describes the actors for a javacore. It takes no VM access, since what
// is being asked may be why nobody can have that.

// desk is what can be seen of an actor from outside.
type desk struct {
	mailbox actor.Mailbox
	handled atomic.Int64
	busy    atomic.Bool
	last    atomic.Value // the reflect.Type of the latest message
}

// desks holds those of a VM's live actors.
type desks struct {
	mu   sync.Mutex
	byID map[string]*desk
}

// props makes one actor, which has a desk for as long as it lives.
func (all *desks) props(receive actor.ReceiveFunc, options ...actor.PropsOption) *actor.Props {
	d := &desk{mailbox: actor.Unbounded()()}
	return actor.PropsFromFunc(func(ctx actor.Context) {
		d.last.Store(reflect.TypeOf(ctx.Message()))
		switch ctx.Message().(type) {
		case *actor.Started:
			all.change(func() { all.byID[ctx.Self().Id] = d })
		case *actor.Stopped:
			all.change(func() { delete(all.byID, ctx.Self().Id) })
		}
		d.busy.Store(true)
		receive(ctx)
		d.busy.Store(false)
		d.handled.Add(1)
	}, append(options, actor.WithMailbox(func() actor.Mailbox { return d.mailbox }))...)
}

func (all *desks) change(f func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	f()
}

// inquiry asks the supervisor or the loader actor what it knows.
type inquiry struct{ answer chan findings }

type findings struct {
	diagnose.ActorDump                           // without its Actors
	states             map[string]string         // by the actor's ID
	threads            map[string]*thread.Thread // the same
}

func (p *post) ask(pid *actor.PID) findings {
	const patience = time.Second // a handler never blocks, so this is for one that is broken
	question := inquiry{make(chan findings, 1)}
	p.root.Send(pid, question)
	select {
	case answer := <-question.answer:
		return answer
	case <-time.After(patience):
		return findings{states: map[string]string{pid.Id: "does not answer"}}
	}
}

func (p *post) describe() diagnose.ActorDump {
	var company diagnose.ActorDump
	p.desks.change(func() {
		for id, d := range p.desks.byID {
			last, state := fmt.Sprint(d.last.Load()), "idle"
			if d.busy.Load() {
				state = "busy"
			}
			company.Actors = append(company.Actors, diagnose.Actor{
				Name: id, State: state, Waiting: d.mailbox.UserMessageCount(), Handled: d.handled.Load(), Last: last[strings.IndexByte(last, '.')+1:],
			})
		}
	})
	slices.SortFunc(company.Actors, func(a, b diagnose.Actor) int { return cmp.Compare(a.Name, b.Name) })
	above, loading := p.ask(p.supervisor), p.ask(p.loader)
	for i := range company.Actors {
		a := &company.Actors[i]
		a.State, a.Thread = cmp.Or(above.states[a.Name], loading.states[a.Name], a.State), above.threads[a.Name]
	}
	company.Requester, company.Stopping, company.Holdouts = above.Requester, above.Stopping, above.Holdouts
	return company
}

func (s *supervisor) findings(self *actor.PID) findings {
	f := findings{states: map[string]string{}, threads: map[string]*thread.Thread{}}
	world := "the world runs"
	if len(s.requests) > 0 {
		f.Requester, f.Stopping, world = s.threads[s.requests[0]].GetId(), time.Since(s.stopBegan), "the world is stopped"
	}
	if len(s.running) > 0 {
		world = "stopping the world"
	}
	f.states[self.Id] = fmt.Sprintf("%s; %d threads, of which %d keep the VM alive and %d want exclusive access", world, len(s.threads), len(s.keeping), len(s.requests))
	for t, pid := range s.threads {
		if f.states[pid.Id], f.threads[pid.Id] = s.stateOf(t), t; s.running[t] {
			f.Holdouts = append(f.Holdouts, pid.Id)
		}
	}
	slices.Sort(f.Holdouts)
	return f
}

func (s *supervisor) stateOf(t *thread.Thread) string {
	place, c := slices.Index(s.requests, t), t.Context
	switch {
	case place == 0 && len(s.running) == 0:
		return "has exclusive access"
	case place >= 0:
		return "waits for exclusive access"
	case t.HasAccess() && (c.Native.JavaSP == layout.InCriticalC || c.Native.Critical > 0):
		return "has VM access, in critical C code"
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

func (l *loader) findings(self *actor.PID) findings {
	var claims []string
	for name, queue := range l.queues {
		claims = append(claims, fmt.Sprintf("%s defines %s, for which %d wait", queue[0].from, HostText(name.name), len(queue)-1))
	}
	slices.Sort(claims)
	return findings{states: map[string]string{self.Id: cmp.Or(strings.Join(claims, "; "), "no class is claimed")}}
}
