package jdbc

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe"
)

// Threads and cancellation
//
// Nothing here uses the VM's pool. A JDBC method may wait for a lock that another connection holds, and enough
// waiters would leave no thread for the commit that frees them. The caller may itself hold the pool's last thread,
// in VM.Do. So each connection has a pinned thread. A hand-off to that is slow beside a call, so all of a piece of work,
// such as binding and executing, is done in one: Java calls it back as a Runnable, and its calls are nested in that.
// A second thread, which starts only if it is needed, is for what must happen during the work, such as Statement.cancel.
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
	busyRetry                  = 100 * time.Millisecond
	gracePeriod                = 500 * time.Millisecond
)

// noCancel is the context of the calls that work makes. It keeps them on the thread that has called it back.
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
		return c.onThread(func() error { return work(&call{c: c}) })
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
		err := c.onThread(func() error { return work(k) })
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

// startThreads gives the connection its threads and the Runnable.
func (c *conn) startThreads(from *connector) (err error) {
	var unpin, unpinAside func()
	c.thread, unpin = from.vm.Pin(noCancel)
	c.aside, unpinAside = from.vm.Pin(noCancel)
	c.endThreads = func() {
		c.runnable.Release()
		unpinAside()
		unpin()
	}
	if c.java, err = from.methods(c.thread); err == nil {
		c.runnable, err = from.vm.Implement(c.thread, "java.lang.Runnable", troupe.Methods{"run": func() { c.work() }})
	}
	if err != nil {
		c.endThreads()
	}
	return err
}

// onThread runs work on the connection's thread. After a failure, the connection is checked before it is used again.
func (c *conn) onThread(work func() error) error {
	var failure error
	c.work = func() { failure = c.java.asError(work()) }
	_, err := c.java.run(c.thread, c.runnable)
	c.work = nil
	if err == nil {
		err = failure
	}
	if err != nil {
		c.suspect.Store(true)
	}
	return err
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
	_, err := k.c.java.cancel(k.c.aside, k.running.statement)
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

// cleanUp runs work that must be done even on a bad connection, which may hold locks. It only queues
// the work if a call has been abandoned, or if the VM is refusing calls for now.
func (c *conn) cleanUp(work func() error) error {
	last := c.last
	if last != nil {
		last.askToHurry()
		<-last.settled
	}
	if last == nil || !last.abandoned {
		switch err := c.onThread(work); {
		case errors.Is(err, troupe.ErrClosed):
			return nil // the VM has freed everything
		case !isRefusal(err):
			return err
		}
	}
	c.bad.Store(true)
	queued := &call{ended: make(chan struct{}), settled: make(chan struct{}), abandoned: true}
	close(queued.settled)
	c.last = queued
	go func() {
		defer close(queued.ended)
		if last != nil {
			<-last.ended
		}
		for isRefusal(c.onThread(work)) {
			time.Sleep(busyRetry)
		}
	}()
	return nil
}

// isRefusal reports whether work has not begun, because too many of the VM's calls are abandoned.
func isRefusal(err error) bool { return errors.Is(err, troupe.ErrBusy) && !threw(err) }
