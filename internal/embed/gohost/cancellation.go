package gohost

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/troupe-vm/troupe/thread"
)

// A cancelled call returns while its Java code runs on. The caller then reuses what it had
// passed: net/http gives a response's buffer to another client. So each use of a Go stream or
// callback first registers with the Call, under a lock that cancellation also takes. A use either
// comes second and is refused, or comes first, and then cancellation knows to wait for it.

const (
	// writeWait is how long a cancelled call waits for a Write that is in progress.
	writeWait = time.Second
	// startWait is the time that any other use is given, from when it registers, to enter the
	// host's code. It cannot be waited for in full: a Read may block until the caller acts.
	startWait = 50 * time.Millisecond
)

// Call is a call that has been handed off, as the Go values that it uses see it.
// A nil Call is one that cannot return early, and refuses nothing.
type Call struct {
	// Callbacks holds the peer IDs of the callbacks that were passed to the call. Only its thread uses it.
	Callbacks map[int32]bool
	shared    bool // its thread has handed it out

	mu      sync.Mutex
	refusal error // not nil once the caller has given up
	uses    []*use
	loans   []func() error
}

type use struct {
	isWrite bool
	began   time.Time
	ended   chan struct{}
}

// CallOf returns the call that t is making, or nil. Only t may ask.
func (h *Host) CallOf(t *thread.Thread) *Call {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.threads[t].call.share()
}

func (c *Call) share() *Call {
	if c != nil {
		c.shared = true
	}
	return c
}

// Use runs code, which uses a Go value, unless the call has been cancelled.
func (c *Call) Use(isWrite bool, code func() error) error {
	if c == nil {
		return code()
	}
	u := &use{isWrite: isWrite, began: time.Now(), ended: make(chan struct{})}
	c.mu.Lock()
	if c.refusal != nil {
		c.mu.Unlock()
		return c.refusal
	}
	c.uses = append(c.uses, u)
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.uses = slices.DeleteFunc(c.uses, func(other *use) bool { return other == u })
		close(u.ended)
	}()
	return code()
}

// Lend has end called if the call is cancelled, to take the host's memory back. It fails if that has happened.
func (c *Call) Lend(end func() error) error {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.loans = append(c.loans, end)
	return c.refusal
}

// revoke refuses new uses, and waits a limited time for those in progress. It returns cause, with any failure to end a loan.
func (c *Call) revoke(cause error) error {
	c.mu.Lock()
	c.refusal = fmt.Errorf("the Go caller has given up: %w", cause)
	uses := slices.Clone(c.uses)
	c.mu.Unlock()
	revoked := time.Now()
	for _, u := range uses {
		deadline := u.began.Add(startWait)
		if u.isWrite {
			deadline = revoked.Add(writeWait)
		}
		select {
		case <-u.ended:
		case <-time.After(time.Until(deadline)):
		}
	}
	return c.endLoans(cause)
}

func (c *Call) endLoans(cause error) error {
	c.mu.Lock()
	loans := slices.Clone(c.loans)
	c.mu.Unlock()
	for _, end := range loans {
		if err := end(); err != nil {
			cause = errors.Join(cause, err)
		}
	}
	return cause
}
