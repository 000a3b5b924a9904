package jdbc

import (
	"context"
	"database/sql/driver"
	"sync"
	"sync/atomic"
	"time"
)

// Threads and cancellation
//
// A JDBC method may wait for a lock that another connection holds. If it waited on a thread of the VM's
// pool, enough waiters would leave no thread for the commit that frees them. So each connection has a
// pinned thread, conn.thread, for whatever may wait. Methods that only get or set a value use the pool,
// which is quicker.
//
// The caller's context never reaches the VM. The VM would abandon the Java code and drop its result, so
// nobody would know whether an INSERT had happened, or close a connection that came late. Instead the
// work is a call, which runs on a goroutine of its own, always to its end. When the context ends:
//
//  1. For firstCancel, nothing happens. Most work ends by itself in that time.
//  2. Statement.cancel is called, and again at growing intervals, since one that comes early does nothing.
//  3. If the driver cannot cancel, or after gracePeriod, the call is abandoned. The caller gets
//     the context's error, and the connection is bad from then on.
//
// A connection has one call at a time. What has to be closed after an abandoned call is closed in
// the background, in order, once that has ended.
//
// database/sql holds a lock around each use of a connection, its statements and its rows. A call's work runs
// outside that lock, so its caller must not read what it writes unless it has ended.

const (
	firstCancel, slowestCancel = 10 * time.Millisecond, 2 * time.Second
	gracePeriod                = 500 * time.Millisecond
)

// noCancel is the context of calls on the VM's pool.
var noCancel = context.Background()

// call is some work on a connection.
type call struct {
	c *conn
	// hurry, if not nil, asks the work to end early, with no error.
	hurry func()
	cause atomic.Pointer[error] // the context's error, once it has one

	// ended is closed when the work has returned, and settled then or when the call is abandoned.
	ended, settled chan struct{}
	settleOnce     sync.Once
	abandoned      bool
	err            error

	mu      sync.Mutex // held during Statement.cancel, so that none comes after the work
	running *prepared
	// interrupted says that the driver has accepted Statement.cancel.
	interrupted bool
}

// do runs work, and waits for it or for the context.
func (c *conn) do(ctx context.Context, work func(*call) error) error {
	if err := c.awaitTurn(ctx); err != nil {
		return err
	}
	if !c.mayAbandon(ctx) {
		return c.noteFailure(work(&call{c: c}))
	}
	k := c.start(ctx, nil, work)
	<-k.settled
	return k.err
}

func (c *conn) mayAbandon(ctx context.Context) bool {
	return ctx.Done() != nil || c.tx != nil && c.tx.ctx.Done() != nil
}

// awaitTurn waits for the last call, which may be fetching rows, and says why no other may start.
func (c *conn) awaitTurn(ctx context.Context) error {
	if k := c.last; k != nil && !k.isSettled() {
		k.askToHurry()
		select {
		case <-k.settled:
		case <-ctx.Done():
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case c.bad.Load():
		return driver.ErrBadConn
	case c.tx != nil && c.tx.aborted.Load():
		return errAborted
	}
	return nil
}

// start runs work in the background. The caller has awaited its turn.
func (c *conn) start(ctx context.Context, hurry func(), work func(*call) error) *call {
	k := &call{c: c, hurry: hurry, ended: make(chan struct{}), settled: make(chan struct{})}
	c.last = k
	tx := c.tx
	go func() {
		defer close(k.ended)
		defer k.watch(ctx)()
		if tx != nil {
			defer k.watch(tx.ctx)()
		}
		err := c.noteFailure(work(k))
		if cause := k.cause.Load(); err != nil && cause != nil {
			err = *cause
			if k.interrupted && tx != nil {
				tx.aborted.Store(true)
			}
		}
		k.settleOnce.Do(func() {
			k.err = err
			close(k.settled)
		})
	}()
	return k
}

// noteFailure converts the error of some work, and has the connection checked before it is used again.
func (c *conn) noteFailure(err error) error {
	if err != nil {
		c.suspect.Store(true)
	}
	return c.java.asError(err)
}

func (k *call) watch(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() {
		if k.cause.CompareAndSwap(nil, new(ctx.Err())) {
			k.askToHurry()
			defer time.AfterFunc(gracePeriod, k.abandon).Stop()
			if !k.interrupt() {
				k.abandon()
			}
		}
	})
}

func (k *call) isSettled() bool {
	select {
	case <-k.settled:
		return true
	default:
		return false
	}
}

func (k *call) askToHurry() {
	if k.hurry != nil && !k.isSettled() {
		go k.hurry()
	}
}

// interrupt cancels the call's statement until the work has ended. It reports false as soon as the driver refuses.
func (k *call) interrupt() bool {
	for delay := firstCancel; ; delay = min(2*delay, slowestCancel) {
		select {
		case <-k.ended:
			return true
		case <-time.After(delay):
		}
		if k.cancelStatement() != nil {
			return false
		}
	}
}

func (k *call) cancelStatement() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.running == nil {
		return nil
	}
	_, err := k.c.java.cancel(noCancel, k.running.statement)
	if err == nil {
		k.interrupted, k.running.cancelled = true, true
	}
	return err
}

func (k *call) abandon() {
	k.settleOnce.Do(func() {
		k.c.bad.Store(true)
		k.abandoned, k.err = true, *k.cause.Load()
		close(k.settled)
	})
}

// cancelled returns the context's error, once it has one.
func (k *call) cancelled() error {
	if cause := k.cause.Load(); cause != nil {
		return *cause
	}
	return nil
}

// using runs the part of the work that cancelling a statement would stop.
func (k *call) using(p *prepared, part func() error) error {
	if err := k.cancelled(); err != nil {
		return err
	}
	set := func(p *prepared) {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.running = p
	}
	set(p)
	defer set(nil)
	return part()
}

// cleanUp runs work that must be done even on a bad connection. After an abandoned call it only queues the work.
func (c *conn) cleanUp(work func() error) error {
	if last := c.last; last != nil {
		last.askToHurry()
		<-last.settled
		if last.abandoned {
			queued := &call{ended: make(chan struct{}), settled: last.settled, abandoned: true}
			c.last = queued
			go func() {
				defer close(queued.ended)
				<-last.ended
				_ = work() // there is nobody to tell
			}()
			return nil
		}
	}
	return c.noteFailure(work())
}
