// Package remote is a VM's end of a JIT server.
//
// It sends jobs, answers the server's questions, and replays what comes back against
// the VM. That holds for fresh code as for cached, so nothing that a server remembers
// wrongly can lead to wrong code. Whatever else goes wrong is an error, on which the VM
// compiles for itself.
package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/jit/internal/replay"
	"github.com/troupe-vm/troupe/jit/server/protocol"
)

// The ways in which an Exchange fails, beside the optimizer's own.
var (
	// ErrUnavailable says that no server has done its part.
	ErrUnavailable = errors.New("the JIT server is unavailable")
	// ErrInterrupted says that classes have changed under the compilation, or that the client is closed.
	ErrInterrupted = errors.New("the compilation is interrupted")
)

const (
	// After each failure in a row, a client waits twice as long to connect again.
	firstBackOff, longestBackOff = 500 * time.Millisecond, 30 * time.Second
	// patience is how long a compilation waits for a connection that is being made.
	patience = 250 * time.Millisecond
)

// Client keeps a connection to one of some servers. Its exchanges are for one goroutine at a time.
type Client struct {
	options options.JITServer
	tls     *tls.Config
	log     func(string)
	warn    func(string)
	warned  sync.Map // of the addresses whose refusal has been printed since they last worked
	closed  context.Context
	close   context.CancelFunc

	dialing *dial
	current *connection
	next    int // the address to try first
	backOff time.Duration
	retryAt time.Time

	open []*Exchange // oldest first
	over []*Exchange

	// The VM's hooks use these with the world stopped, and exchanges only with VM access.
	mu       sync.Mutex
	session  replay.ClientSession
	epoch    context.Context // ends when the session is reset
	endEpoch context.CancelFunc
}

// dial is an attempt to connect, which goes on in the background.
type dial struct {
	started time.Time
	done    chan struct{}
	made    *connection
	err     error
}

// New starts to connect. If a server is required, it waits until it has.
// Every event goes to log, except a refusal by either end: that needs the user to act, and goes to warn.
func New(o options.JITServer, log, warn func(string)) (*Client, error) {
	config, err := protocol.TLS(o.TLS)
	if err != nil {
		return nil, err
	}
	c := &Client{options: o, tls: config, log: log, warn: warn, next: rand.IntN(len(o.Addresses())), endEpoch: func() {}}
	c.closed, c.close = context.WithCancel(context.Background())
	c.forget()
	c.startDialing()
	if o.Required {
		if err := c.connect(); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

// Close ends the connection and every exchange, without waiting. It is safe from any goroutine.
func (c *Client) Close() { c.close() }

// Redefined says that methods have changed. The world must be stopped.
func (c *Client) Redefined() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forget()
}

// Unloading says that classes are about to go. The world must be stopped.
func (c *Client) Unloading(classes []layout.Offset) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.ContainsFunc(classes, c.session.HasNamed) {
		c.forget()
	}
}

// forget makes the next request send every fact again. That interrupts those that are open.
func (c *Client) forget() {
	c.session.Forget()
	c.endEpoch()
	c.epoch, c.endEpoch = context.WithCancel(c.closed)
}

func (c *Client) startDialing() {
	d, addresses := &dial{started: time.Now(), done: make(chan struct{})}, c.options.Addresses()
	c.dialing, c.next = d, (c.next+1)%len(addresses)
	go func(first int) {
		defer close(d.done)
		for i := 0; i < len(addresses) && d.made == nil; i++ {
			address := addresses[(first+i)%len(addresses)]
			var err error
			d.made, err = c.dial(address)
			d.err = errors.Join(d.err, err)
			c.reportRefusal(address, err)
		}
		if d.made != nil {
			c.log(fmt.Sprintf("connected to the JIT server %s at %s", d.made.identity, d.made.address))
		}
	}(c.next)
}

// reportRefusal warns once, however often the client tries again.
func (c *Client) reportRefusal(address string, err error) {
	if err == nil {
		c.warned.Delete(address)
	} else if refused, ok := errors.AsType[refusal](err); ok {
		if _, warned := c.warned.LoadOrStore(address, true); !warned {
			c.warn(fmt.Sprintf("the JIT server at %s is not used: %v", address, refused))
		}
	}
}

// connect makes sure that there is a connection, if that takes no long wait.
func (c *Client) connect() error {
	switch {
	case c.current != nil:
		return nil
	case c.dialing == nil && time.Now().Before(c.retryAt):
		return fmt.Errorf("%w: it is too soon to try again", ErrUnavailable)
	case c.dialing == nil:
		c.startDialing()
	}
	d := c.dialing
	if !c.options.Required {
		select {
		case <-d.done:
		case <-time.After(time.Until(d.started.Add(patience))):
		}
		select {
		case <-d.done:
		default:
			return fmt.Errorf("%w: it has not answered yet", ErrUnavailable)
		}
	}
	<-d.done
	c.dialing, c.current = nil, d.made
	if d.made == nil {
		return c.fail(d.err)
	}
	return nil
}

// disconnect gives up the connection, and so the facts that its server had.
func (c *Client) disconnect() {
	if c.current != nil {
		c.current.close()
		c.current = nil
	}
}

// fail starts a pause. Its length varies, so that a fleet does not come back all at once.
func (c *Client) fail(cause error) error {
	c.disconnect()
	if c.closed.Err() != nil {
		return ErrInterrupted
	}
	c.backOff = min(max(2*c.backOff, firstBackOff), longestBackOff)
	c.retryAt = time.Now().Add(c.backOff/2 + rand.N(c.backOff))
	err := fmt.Errorf("%w: %w", ErrUnavailable, cause)
	c.log(err.Error())
	return err
}
