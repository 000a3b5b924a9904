package remote

import (
	"errors"
	"slices"
	"time"

	"github.com/troupe-vm/troupe/jit/server/protocol"
)

// Several requests are open at once, so that neither end is idle while the other works, or a message travels.

// Pending is how many exchanges have been submitted, and are yet to come from Next.
func (c *Client) Pending() int { return len(c.open) + len(c.over) }

// HasRoom reports whether another exchange may be submitted.
func (c *Client) HasRoom() bool { return c.Pending() < protocol.MaxOpen }

// Submit asks a server to optimize the source's job. The caller must not hold VM access.
func (c *Client) Submit(s Source, spent [][]byte) {
	c.start(&Exchange{Source: s, client: c, spent: spent[max(len(spent)-protocol.MaxSpent, 0):]})
}

func (c *Client) start(x *Exchange) {
	if x.Err = c.connect(); x.Err != nil {
		c.over = append(c.over, x)
		return
	}
	c.open = append(c.open, x)
	message, err := x.request()
	if len(c.open) == 1 {
		c.current.waitingSince = time.Now()
	}
	c.proceed(x, message, err)
}

// Next answers the server until some exchange is over, and returns that. It returns nil if it receives from
// wake first. There must be one pending, and the caller must not hold VM access.
func (c *Client) Next(wake <-chan struct{}) *Exchange {
	for len(c.over) == 0 {
		n, oldest := c.current, c.open[0]
		select {
		case reply := <-n.inbox:
			c.receive(reply)
		case <-n.silence():
			if len(n.inbox) == 0 { // or else this end has been busy
				c.broke(errTimeout)
			}
		case <-oldest.epoch.Done():
			c.proceed(oldest, nil, ErrInterrupted)
		case <-n.ended.Done():
			if len(n.inbox) == 0 {
				c.broke(n.cause())
			}
		case <-wake:
			return nil
		}
	}
	x := c.over[0]
	c.over = slices.Delete(c.over, 0, 1)
	return x
}

func (c *Client) receive(reply *protocol.ServerMessage) {
	n := c.current
	if i := slices.IndexFunc(c.open, func(x *Exchange) bool { return x.sequence == reply.GetSequence() }); i >= 0 {
		message, err := c.open[i].respond(reply)
		n.waitingSince = time.Now() // not before: the world may have been stopped for long
		c.proceed(c.open[i], message, err)
	} else if n.cancels > 0 {
		n.cancels--
	} else {
		c.broke(errors.New("it answers what has not been asked"))
	}
}

// proceed sends an exchange's next message. With none, or with an error, the exchange is over.
func (c *Client) proceed(x *Exchange, message *protocol.ClientMessage, err error) {
	if broken, ok := errors.AsType[errBroken](err); ok {
		c.broke(broken.error)
		return
	}
	if message != nil && err == nil {
		x.RoundTrips++
		c.current.send(x.sequence, message)
		return
	}
	if errors.Is(err, ErrInterrupted) && x.sequence != 0 {
		c.current.cancels++
		c.current.send(x.sequence, &protocol.ClientMessage{Body: &protocol.ClientMessage_Cancel{Cancel: &protocol.Cancel{}}})
	}
	x.end(err)
	c.open, c.over, c.backOff = slices.DeleteFunc(c.open, func(other *Exchange) bool { return other == x }), append(c.over, x), 0
}

// broke gives up the connection. A server that has dropped an idle client, or been restarted,
// may well take it again at once, so the open exchanges have a second try.
func (c *Client) broke(cause error) {
	open := c.open
	c.open = nil
	if errors.Is(cause, errTimeout) || c.closed.Err() != nil || slices.ContainsFunc(open, func(x *Exchange) bool { return x.retried }) {
		err := c.fail(cause)
		for _, x := range open {
			x.end(err)
		}
		c.over = append(c.over, open...)
		return
	}
	c.disconnect()
	for _, x := range open {
		c.start(&Exchange{Source: x.Source, client: c, spent: x.spent, retried: true})
	}
}
