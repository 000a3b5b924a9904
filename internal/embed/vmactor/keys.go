package vmactor

import (
	"context"
	"sync"
	"sync/atomic"
)

// keyQueues runs the calls that have one key one at a time, in the order in which they came.
// A call stays at the front of its key's queue until its Java method is over. For a call that
// has been cancelled, that is later than the reply.
type keyQueues struct {
	mu     sync.Mutex
	queues map[string]*requestQueue // only those that are not empty
}

// keyTurn is one call's position in its key's queue. A call without a key has a nil one, which never waits.
type keyTurn struct {
	keys   *keyQueues
	key    string
	ticket *ticket
	// decided is set by the first of start and finish, which race when a call is cancelled.
	decided atomic.Bool
	ended   chan struct{}
}

func (k *keyQueues) join(key string) *keyTurn {
	if key == "" {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.queues == nil {
		k.queues = map[string]*requestQueue{}
	}
	if k.queues[key] == nil {
		k.queues[key] = new(requestQueue)
	}
	return &keyTurn{keys: k, key: key, ticket: k.queues[key].join(), ended: make(chan struct{})}
}

func (t *keyTurn) isFirst() bool {
	if t == nil {
		return true
	}
	select {
	case <-t.ticket.atFront:
		return true
	default:
		return false
	}
}

// wait returns nil when the call is first, or when vmEnded is closed and it can only fail.
func (t *keyTurn) wait(ctx context.Context, vmEnded <-chan struct{}) error {
	select {
	case <-t.ticket.atFront:
	case <-vmEnded:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// start comes before the Java method, and fails if the key has passed to the next call.
func (t *keyTurn) start() error {
	if t != nil && t.decided.Swap(true) {
		return context.Canceled
	}
	return nil
}

// end comes after the Java method.
func (t *keyTurn) end() {
	if t != nil {
		close(t.ended)
	}
}

// finish comes after the reply, and passes the key on.
func (t *keyTurn) finish(vmEnded <-chan struct{}) {
	if t == nil {
		return
	}
	if t.decided.Swap(true) {
		select {
		case <-t.ended:
		case <-vmEnded:
		}
	}
	t.keys.mu.Lock()
	defer t.keys.mu.Unlock()
	t.ticket.leave()
	if t.ticket.queue.waiting.Len() == 0 {
		delete(t.keys.queues, t.key)
	}
}
