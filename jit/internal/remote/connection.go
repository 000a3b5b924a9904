package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"runtime"
	"time"

	"golang.org/x/net/http2"

	"github.com/troupe-vm/troupe/jit/server/protocol"
)

var errTimeout = errors.New("it has not answered in time")

// refusal says that one end will not work with the other.
type refusal struct{ error }

// sender is the half of a stream that exchanges use.
type sender interface {
	Send(*protocol.ClientMessage) error
}

// connection is one stream to one server.
type connection struct {
	address, identity string
	cached            bool // the server looks in its cache first
	sequence          uint64
	cancels           int // one stray reply is allowed for each

	timeout      time.Duration
	waitingSince time.Time
	alarm        *time.Timer
	stream       sender
	inbox        chan *protocol.ServerMessage
	ended        context.Context
	end          context.CancelCauseFunc
}

func (c *Client) dial(address string) (made *connection, err error) {
	n := &connection{address: address, timeout: c.options.Timeout, alarm: time.NewTimer(0), inbox: make(chan *protocol.ServerMessage, protocol.MaxOpen)}
	n.ended, n.end = context.WithCancelCause(c.closed)
	defer func() {
		if err != nil {
			n.close()
			err = fmt.Errorf("%s: %w", address, err)
		}
	}()
	defer n.watch().Stop()
	conn, scheme, err := c.reach(n.ended, address)
	if err != nil {
		n.end(err)
		return nil, n.cause() // which is the timeout, if that came first
	}
	context.AfterFunc(n.ended, func() { _ = conn.Close() })
	s := openStream(conn, scheme, address)
	n.stream = s
	go n.read(s)
	hello := &protocol.Hello{Build: protocol.Build(), Architecture: runtime.GOARCH, Cache: protocol.WishOf(c.options.Cache)}
	n.send(0, &protocol.ClientMessage{Body: &protocol.ClientMessage_Hello{Hello: hello}})
	select {
	case reply := <-n.inbox:
		if reply.GetWelcome() == nil {
			return nil, errNoJITServer
		}
		n.identity, n.cached = reply.GetWelcome().GetIdentity(), reply.GetWelcome().GetCache()
		return n, nil
	case <-n.ended.Done():
		return nil, n.cause()
	}
}

// reach connects to a server, and authenticates it.
func (c *Client) reach(ctx context.Context, address string) (conn net.Conn, scheme string, err error) {
	// The negative values leave the timing of keep-alive probes to the system.
	dialer := &net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: -1, Interval: -1, Count: -1}}
	switch {
	case c.tls != nil:
		host, _, _ := net.SplitHostPort(address)
		config := protocol.TrustingSelfSigned(c.tls, host)
		config.NextProtos = []string{http2.NextProtoTLS}
		conn, err = (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, "tcp", address)
		return conn, "https", err
	case c.options.Insecure:
		conn, err = dialer.DialContext(ctx, "tcp", address)
	default:
		conn, err = protocol.DialTrusted(ctx, address)
		if refused, ok := errors.AsType[*protocol.RefusedError](err); ok {
			err = refusal{refused}
		}
	}
	return conn, "http", err
}

func (n *connection) cause() error { return context.Cause(n.ended) }

func (n *connection) close() { n.end(net.ErrClosed) }

// watch ends the connection unless it is stopped in time.
func (n *connection) watch() *time.Timer {
	return time.AfterFunc(n.timeout, func() { n.end(errTimeout) })
}

func (n *connection) read(s *stream) {
	for {
		message, err := s.Recv()
		if err != nil {
			n.end(err)
			return
		}
		select {
		case n.inbox <- message:
		case <-n.ended.Done():
			return
		}
	}
}

// send leaves it to read to find out why a stream has broken.
func (n *connection) send(sequence uint64, message *protocol.ClientMessage) {
	defer n.watch().Stop()
	message.Sequence = sequence
	_ = n.stream.Send(message)
}

// silence fires once the server has said nothing for too long.
func (n *connection) silence() <-chan time.Time {
	n.alarm.Reset(time.Until(n.waitingSince.Add(n.timeout)))
	return n.alarm.C
}
