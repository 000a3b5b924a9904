package vmactor

import (
	"container/list"
	"context"
	"sync"
)

// requestQueue starts an actor's calls in the order in which they came. Each has a goroutine,
// which waits until it is at the front and leaves once its Java method is about to run.
type requestQueue struct {
	// running holds a token for each call that has left the front and is not yet answered.
	// It is as large as the pool, so that with a pool of one the replies are in order too.
	running chan struct{}

	mu      sync.Mutex
	waiting list.List // of *ticket
}

// ticket is one call's position in a requestQueue.
type ticket struct {
	queue    *requestQueue
	element  *list.Element // nil once it has left
	atFront  chan struct{} // closed when it gets there
	admitted bool          // it has a token in running
}

func (q *requestQueue) join() *ticket {
	q.mu.Lock()
	defer q.mu.Unlock()
	t := &ticket{queue: q, atFront: make(chan struct{})}
	t.element = q.waiting.PushBack(t)
	if q.waiting.Len() == 1 {
		close(t.atFront)
	}
	return t
}

// wait returns nil when the call may start, or when ended is closed and it can only fail.
func (t *ticket) wait(ctx context.Context, ended <-chan struct{}) error {
	select {
	case <-t.atFront:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case t.queue.running <- struct{}{}:
		t.admitted = true
	case <-ended:
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// leave lets the next call start. Any goroutine may call it, any number of times.
func (t *ticket) leave() {
	q := t.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.element == nil {
		return
	}
	if next := t.element.Next(); next != nil && q.waiting.Front() == t.element {
		close(next.Value.(*ticket).atFront)
	}
	q.waiting.Remove(t.element)
	t.element = nil
}

// finish comes after the reply.
func (t *ticket) finish() {
	t.leave()
	if t.admitted {
		<-t.queue.running
	}
}
