package boot

import (
	"fmt"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/futex"
	"github.com/troupe-vm/troupe/thread"
)

// supervisor is the parent of a VM's actors. It alone says who has VM access.
//
// Stopping the world takes these steps, for one requester at a time:
//
//  1. Set Halt in every other thread. From now on none can take access.
//  2. Send halt to those that hold it. The rest count as stopped.
//  3. When each of them has answered halted, send grant.
//  4. On releaseExclusive, clear Halt, and send resume to those that wait.
type supervisor struct {
	company *troupe
	loader  *actor.PID
	threads map[*thread.Thread]*actor.PID

	requests  []*thread.Thread // the first is being served
	running   map[*thread.Thread]bool
	stopped   []*thread.Thread
	stopBegan time.Time

	keeping map[*thread.Thread]bool
	ending  *awaitLastThread
	closed  bool
}

func newSupervisor(company *troupe) *supervisor {
	return &supervisor{
		company: company, threads: map[*thread.Thread]*actor.PID{},
		running: map[*thread.Thread]bool{}, keeping: map[*thread.Thread]bool{},
	}
}

func (s *supervisor) Receive(ctx actor.Context) {
	switch ctx.Message().(type) {
	case attach, detach:
	default:
		if s.closed {
			return // nobody is granted or resumed again
		}
	}
	switch m := ctx.Message().(type) {
	case closeDown:
		if m.atOnce || len(s.requests) == 0 || len(s.running) > 0 {
			s.closeDown(m.group)
		}
	case inquiry:
		m.answer <- s.findings(ctx.Self())
	case *actor.Started:
		s.loader = s.spawn(ctx, newLoader(), "loader")
	case attach:
		s.threads[m.thread] = s.spawnThread(ctx, m)
		if len(s.requests) == 0 && !s.closed {
			m.thread.Context.Halt.And(^uint32(layout.HaltStopped))
		}
	case detach:
		s.acknowledge(ctx, m.thread)
		ctx.Stop(s.threads[m.thread])
		delete(s.threads, m.thread)
		delete(s.keeping, m.thread)
		s.endIfIdle(ctx)
	case keepAlive:
		s.keeping[m.thread] = true
	case awaitLastThread:
		s.ending = &m
		s.endIfIdle(ctx)
	case halted:
		s.halted(ctx, m)
	case requestExclusive:
		if s.requests = append(s.requests, m.thread); len(s.requests) == 1 {
			s.stopWorld(ctx)
		}
	case releaseExclusive:
		s.requests = s.requests[1:]
		s.resumeWorld(ctx)
		if len(s.requests) > 0 {
			s.stopWorld(ctx)
		}
	}
}

func (s *supervisor) spawn(ctx actor.Context, a actor.Actor, name string) *actor.PID {
	pid, err := ctx.SpawnNamed(s.company.props(a), name)
	if err != nil {
		panic("BUG: two actors are named " + name)
	}
	return pid
}

// spawnThread uses names again, as protoactor keeps some memory for each that it has seen, up to 10 MB.
// A thread can get the ID of one whose detach is still to come, so a name also has a rank.
func (s *supervisor) spawnThread(ctx actor.Context, m attach) *actor.PID {
	for rank := 1; ; rank++ {
		if pid, err := ctx.SpawnNamed(s.company.props(threadActor{m.thread}), fmt.Sprintf("%s.%d", m, rank)); err == nil {
			return pid
		}
	}
}

func (s *supervisor) stopWorld(ctx actor.Context) {
	requester := s.requests[0]
	s.stopBegan = time.Now()
	for t := range s.threads {
		if t != requester {
			t.Context.Halt.Or(layout.HaltStopped)
		}
	}
	// Generated code takes and gives up access with no fence of its own.
	futex.Barrier()
	for t, pid := range s.threads {
		if t != requester && t.HasAccess() {
			s.running[t] = true
			ctx.Send(pid, halt{})
		}
	}
	s.grantIfStopped(ctx)
}

func (s *supervisor) halted(ctx actor.Context, m halted) {
	// A report can be from before this stop began, so the access word has the last say.
	if !m.thread.HasAccess() {
		s.acknowledge(ctx, m.thread)
	}
	switch {
	case !m.waiting:
	case m.thread.Context.Halt.Load() == 0:
		ctx.Send(s.threads[m.thread], resume{})
	default:
		s.stopped = append(s.stopped, m.thread)
	}
}

func (s *supervisor) acknowledge(ctx actor.Context, t *thread.Thread) {
	if s.running[t] {
		delete(s.running, t)
		s.grantIfStopped(ctx)
	}
}

func (s *supervisor) grantIfStopped(ctx actor.Context) {
	if len(s.running) == 0 {
		ctx.Send(s.threads[s.requests[0]], grant{})
	}
}

func (s *supervisor) resumeWorld(ctx actor.Context) {
	for t := range s.threads {
		t.Context.Halt.And(^uint32(layout.HaltStopped))
	}
	for _, t := range s.stopped {
		if pid := s.threads[t]; pid != nil {
			ctx.Send(pid, resume{})
		}
	}
	s.stopped = s.stopped[:0]
}

func (s *supervisor) closeDown(group *thread.Group) {
	s.closed = true
	clear(s.running)
	group.Close()
	for t := range s.threads {
		t.Context.Halt.Or(layout.HaltStopped)
	}
	futex.Barrier()
	for t := range s.threads {
		t.RaisePoll()
		t.Interrupt()
	}
}

func (s *supervisor) endIfIdle(ctx actor.Context) {
	if s.ending != nil && len(s.keeping) == 0 {
		s.ending.done.Store(true)
		ctx.Send(s.threads[s.ending.thread], resume{})
		s.ending = nil
	}
}

// threadActor reads a thread's mail. Each message only sets a word that the thread looks at.
type threadActor struct{ thread *thread.Thread }

func (a threadActor) Receive(ctx actor.Context) {
	switch ctx.Message().(type) {
	case halt:
		a.thread.RaisePoll()
	case resume:
		a.thread.Signal()
	case grant:
		a.thread.Grant()
	case *actor.Stopped:
		if err := a.thread.Free(); err != nil {
			panic(fmt.Sprint("BUG: unmapping a thread: ", err))
		}
	}
}
