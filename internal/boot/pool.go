package boot

import (
	"context"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/thread"
)

// places bounds a kind of call: each one puts a token in, and takes it out when it ends.
type places chan struct{}

func (p places) tryTake() bool {
	select {
	case p <- struct{}{}:
		return true
	default:
		return false
	}
}

// Turn is the right to make one call. Its holder must use Run or HandOff, once.
type Turn struct {
	e     *Embedded
	seat  *seat
	place places
	// resumed is the thread of the callback that makes this call, which then needs no seat.
	resumed *thread.Thread
	here    bool
}

// Here reports whether the call can Run on the caller's goroutine, or must be handed off.
func (turn Turn) Here() bool { return turn.here }

// origin is what a context says of the calls that are made with it. Its key is the Embedded.
type origin struct {
	pinned   *seat
	callback *callback
}

// Admit waits until the pool has room for a call.
//
// A call from a callback never waits, since the call that it is part of may hold the
// last place. It goes on the callback's own thread if it can, so that it has the same locks.
func (e *Embedded) Admit(ctx context.Context) (Turn, error) {
	if err := ctx.Err(); err != nil {
		return Turn{}, err
	}
	from, _ := ctx.Value(e).(origin)
	done := ctx.Done()
	turn := Turn{e: e, place: e.calls, here: done == nil}

	e.mu.Lock()
	defer e.mu.Unlock()
	var within *callback
	if len(e.callbacks) > 0 {
		within = e.callbacks[gate.Self()]
	}
	nested := within != nil || from.callback != nil && !from.callback.returned
	if within != nil && from.pinned != nil && from.pinned.t == within.t {
		from.pinned = nil
	}
	if err := e.refusal(nested); err != nil {
		return Turn{}, err
	}
	switch {
	case from.pinned != nil:
		turn.seat, turn.place, turn.here = from.pinned, from.pinned.place, false
	case within != nil && (done == nil || done == within.done):
		return Turn{e: e, resumed: within.t, here: true}, nil
	case nested:
		if turn.place = e.nested; !turn.place.tryTake() {
			return Turn{}, ErrBusy
		}
		return e.seat(turn), nil
	}
	if !turn.place.tryTake() {
		if err := e.awaitPlace(ctx, turn.place, nested); err != nil {
			return Turn{}, err
		}
	}
	if turn.seat != nil && turn.seat.unpinned {
		<-turn.place
		return Turn{}, ErrUnpinned
	}
	return e.seat(turn), nil
}

// refusal says why no call may start. e.mu is held.
func (e *Embedded) refusal(nested bool) error {
	switch {
	case e.drained != nil && !nested:
		return ErrClosed
	case e.over:
		return ErrEnded
	case e.abandoned >= e.config.MaxAbandoned && !nested:
		return ErrBusy
	}
	return nil
}

// awaitPlace lets go of e.mu while it waits.
func (e *Embedded) awaitPlace(ctx context.Context, place places, nested bool) (err error) {
	e.mu.Unlock()
	taken := false
	select {
	case place <- struct{}{}:
		taken = true
	case <-ctx.Done():
		err = ctx.Err()
	case <-e.vm.ended:
	case <-e.closing:
		if err = ErrClosed; nested {
			err = ErrBusy
		}
	}
	e.mu.Lock()
	if err == nil {
		err = e.refusal(nested)
	}
	if err != nil && taken {
		<-place
	}
	return err
}

// Service runs work that the host needs even when the pool is full.
func (e *Embedded) Service(ctx context.Context, work func(*thread.Thread) error) error {
	e.mu.Lock()
	err := e.awaitPlace(ctx, e.services, true)
	if e.drained != nil {
		if err == nil {
			<-e.services
		}
		err = ErrClosed
	}
	if err != nil {
		e.mu.Unlock()
		return err
	}
	turn := e.seat(Turn{e: e, place: e.services})
	e.mu.Unlock()
	return turn.HandOff(ctx, work)
}

// urgently runs work of the VM's own, which no bound applies to.
func (e *Embedded) urgently(ctx context.Context, work func(*thread.Thread) error) error {
	e.mu.Lock()
	if e.over {
		e.mu.Unlock()
		return ErrEnded
	}
	turn := e.seat(Turn{e: e})
	e.mu.Unlock()
	return turn.HandOff(ctx, work)
}

// seat completes a turn that has its place. e.mu is held.
func (e *Embedded) seat(turn Turn) Turn {
	switch n := len(e.idle); {
	case turn.seat != nil:
	case n > 0:
		turn.seat, e.idle = e.idle[n-1], e.idle[:n-1]
	default:
		turn.seat = &seat{}
		e.seats[turn.seat] = true
	}
	e.inside++
	e.running++
	return turn
}

// leavePool is the end of a call as its caller sees it. e.mu is held.
func (turn Turn) leavePool() {
	e := turn.e
	if turn.place != nil && turn.seat.place == nil {
		<-turn.place
	}
	if e.running--; e.running == 0 && e.drained != nil {
		e.drained.tryTake()
	}
}

// finish is the end of a call's Java code. A nil job was run on its caller's goroutine.
func (turn Turn) finish(j *job) {
	e, s := turn.e, turn.seat
	e.mu.Lock()
	if j != nil {
		j.finished = true
	}
	if j != nil && j.abandoned.Load() {
		if j.interrupted != nil { // it must land before the next call clears it
			e.mu.Unlock()
			<-j.interrupted
			e.mu.Lock()
			s.interrupted = true
		}
		e.addAbandoned(-1)
	} else {
		turn.leavePool()
	}
	switch {
	case e.over:
	case s.place != nil && !s.unpinned:
		<-s.place
	case s.place == nil && s.ready && len(e.idle) < e.config.PoolSize:
		e.idle = append(e.idle, s)
	default:
		e.mu.Unlock()
		e.dismiss(s)
		e.mu.Lock()
	}
	e.countOut()
	e.mu.Unlock()
}

// abandon gives up on a job, unless it has just finished.
func (turn Turn) abandon(j *job) bool {
	e := turn.e
	e.mu.Lock()
	defer e.mu.Unlock()
	if j.finished {
		return false
	}
	j.abandoned.Store(true)
	e.addAbandoned(1)
	turn.leavePool()
	if e.config.Interrupt && !turn.seat.booting {
		j.interrupted = make(chan struct{})
		go e.interrupt(turn.seat, j)
	}
	return true
}

// Pin returns a context whose calls all run on one thread, and the function that ends that thread.
func (e *Embedded) Pin(ctx context.Context) (context.Context, func()) {
	s := &seat{place: make(places, 1)}
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.over {
		e.seats[s] = true
	}
	// The caller of release may be in a synctest bubble, whose channels the worker cannot touch.
	asked, released := make(places, 1), make(chan struct{})
	go func() {
		defer close(released)
		select {
		case <-asked:
			e.unpin(s)
		case <-e.vm.ended:
		}
	}()
	return context.WithValue(ctx, e, origin{pinned: s}), func() { asked.tryTake(); <-released }
}

// unpin ends a pinned thread, as soon as it has no call.
func (e *Embedded) unpin(s *seat) {
	e.mu.Lock()
	s.unpinned = true
	e.mu.Unlock()
	end := func() {
		e.mu.Lock()
		if e.over || !e.seats[s] {
			<-s.place
			e.mu.Unlock()
			return
		}
		turn := e.seat(Turn{e: e, seat: s})
		e.mu.Unlock()
		_ = turn.HandOff(context.Background(), nil) // the thread is gone either way
	}
	if s.place.tryTake() {
		end()
		return
	}
	go func() {
		select {
		case s.place <- struct{}{}:
			end()
		case <-e.vm.ended:
		}
	}()
}
