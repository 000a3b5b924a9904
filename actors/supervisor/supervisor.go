package supervisor

import (
	"fmt"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/internal/platform/futex"
	"github.com/troupe-vm/troupe/thread"
)

// supervisor is the parent of a VM's actors. It alone says who has VM access.
//
// Stopping the world takes these steps, for one requester at a time:
//
//  1. Deny every other thread access. From now on none can take it.
//  2. Send halt to those that hold it. The rest count as stopped.
//  3. When each of them has answered halted, send grant.
//  4. On releaseExclusive, allow access again, and send resume to those that wait.
//
// Steps 1 and 4 are one atomic write to each thread, and no message. A message for each of
// ten thousand parked threads would add milliseconds to every collection.
type supervisor struct {
	system  *System
	loader  *actor.PID
	threads map[*thread.Thread]*actor.PID

	requests []requestExclusive      // for exclusive access; the first is being served
	running  map[*thread.Thread]bool // those that have yet to answer halt
	stopped  []*thread.Thread        // those that wait for resume
	stop     Stop                    // the present one

	nonDaemons map[*thread.Thread]bool
	ending     *awaitLastThread
	closed     bool
}

func newSupervisor(system *System) *supervisor {
	return &supervisor{
		system: system, threads: map[*thread.Thread]*actor.PID{},
		running: map[*thread.Thread]bool{}, nonDaemons: map[*thread.Thread]bool{},
	}
}

func (s *supervisor) Receive(ctx actor.Context) {
	switch ctx.Message().(type) {
	case attach, detach, spawnCompiler:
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
	case statusRequest:
		m.reply <- s.status(ctx.Self())
	case *actor.Started:
		s.loader = s.spawn(ctx, s.system.props(newLoader(), synchronized()), "loader")
	case spawnCompiler:
		m.reply <- s.spawn(ctx, s.system.props(m.compiler), "compiler")
	case attach:
		s.threads[m.thread] = s.spawnThread(ctx, m)
		ctx.Send(s.threads[m.thread], attached{len(s.requests) > 0 || s.closed, m.done})
	case detach:
		s.acknowledge(ctx, m.thread)
		ctx.Stop(s.threads[m.thread])
		delete(s.threads, m.thread)
		delete(s.nonDaemons, m.thread)
		s.endIfIdle(ctx)
	case started:
		if !m.daemon {
			s.nonDaemons[m.thread] = true
		}
	case handshake:
		if pid := s.threads[m.Target]; pid != nil {
			ctx.Send(pid, m)
		} else {
			m.Cancel()
		}
	case awaitLastThread:
		s.ending = &m
		s.endIfIdle(ctx)
	case halted:
		s.halted(ctx, m)
	case requestExclusive:
		s.requests = append(s.requests, m)
		if len(s.requests) == 1 {
			s.stopWorld(ctx)
		}
	case releaseExclusive:
		s.requests = s.requests[1:]
		s.stop.Done = time.Now()
		s.resumeWorld(ctx)
		s.stop.Resumed = time.Now()
		s.system.Resumed.Publish(s.stop)
		if len(s.requests) > 0 {
			s.stopWorld(ctx)
		}
	}
}

func (s *supervisor) spawn(ctx actor.Context, props *actor.Props, name string) *actor.PID {
	pid, err := ctx.SpawnNamed(props, name)
	if err != nil {
		panic("BUG: two actors are named " + name)
	}
	return pid
}

// spawnThread uses names again, as protoactor keeps some memory for each that it has seen, up to 10 MB.
// A thread can get the ID of one whose detach is still to come, so a name also has a rank.
func (s *supervisor) spawnThread(ctx actor.Context, m attach) *actor.PID {
	for rank := 1; ; rank++ {
		if pid, err := ctx.SpawnNamed(s.system.props(threadActor{m.thread}, synchronized()), fmt.Sprintf("%s.%d", m, rank)); err == nil {
			return pid
		}
	}
}

func (s *supervisor) stopWorld(ctx actor.Context) {
	requester := s.requests[0].thread
	s.stop = Stop{Asked: time.Now(), Threads: len(s.threads), caller: s.requests[0].caller}
	for t := range s.threads {
		if t != requester {
			t.DenyAccess()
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
	s.stop.Running = len(s.running)
	s.grantIfStopped(ctx)
}

func (s *supervisor) halted(ctx actor.Context, m halted) {
	// A report can be from before this stop began, so the access word has the last say.
	if !m.thread.HasAccess() {
		s.acknowledge(ctx, m.thread)
	}
	switch {
	case !m.waiting:
	case !m.thread.IsStopped():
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
		s.stop.Reached = time.Now()
		ctx.Send(s.threads[s.requests[0].thread], grant{})
	}
}

func (s *supervisor) resumeWorld(ctx actor.Context) {
	for t := range s.threads {
		t.AllowAccess()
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
		t.DenyAccess()
	}
	futex.Barrier()
	for t := range s.threads {
		t.RaisePoll()
		t.Interrupt()
	}
}

func (s *supervisor) endIfIdle(ctx actor.Context) {
	if s.ending != nil && len(s.nonDaemons) == 0 {
		s.ending.done.Store(true)
		ctx.Send(s.threads[s.ending.thread], resume{})
		s.ending = nil
	}
}
