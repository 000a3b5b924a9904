package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/troupe-vm/troupe/jit/server/protocol"
)

var errTimeout = errors.New("it has not answered in time")

// refusal says that one end will not work with the other.
type refusal struct{ error }

// connection is one stream to one server.
type connection struct {
	address, identity string
	cached            bool // the server looks in its cache first
	sequence          uint64
	cancels           int // one stray reply is allowed for each

	timeout      time.Duration
	waitingSince time.Time
	alarm        *time.Timer
	stream       protocol.JITServer_ConnectClient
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
	// A fixed window spares both ends the pings that would size it.
	const window = 4 << 20
	channel, err := grpc.NewClient("passthrough:///"+address, append(c.security(n), grpc.WithNoProxy(),
		grpc.WithInitialWindowSize(window), grpc.WithInitialConnWindowSize(window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(protocol.MaxMessageSize), grpc.MaxCallSendMsgSize(protocol.MaxMessageSize)))...)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(n.ended, func() { _ = channel.Close() })
	defer n.watch().Stop()
	if n.stream, err = protocol.NewJITServerClient(channel).Connect(n.ended); err != nil {
		n.endWith(err)
		return nil, n.cause()
	}
	go n.read()
	hello := &protocol.Hello{Build: protocol.Build(), Architecture: runtime.GOARCH, Cache: protocol.WishOf(c.options.Cache)}
	n.send(0, &protocol.ClientMessage{Body: &protocol.ClientMessage_Hello{Hello: hello}})
	select {
	case reply := <-n.inbox:
		if reply.GetWelcome() == nil {
			return nil, errors.New("it is no JIT server")
		}
		n.identity, n.cached = reply.GetWelcome().GetIdentity(), reply.GetWelcome().GetCache()
		return n, nil
	case <-n.ended.Done():
		return nil, n.cause()
	}
}

// security returns the options that authenticate the server.
func (c *Client) security(n *connection) []grpc.DialOption {
	if c.tls != nil {
		host, _, _ := net.SplitHostPort(n.address)
		return []grpc.DialOption{grpc.WithTransportCredentials(credentials.NewTLS(protocol.TrustingSelfSigned(c.tls, host)))}
	}
	plain := grpc.WithTransportCredentials(insecure.NewCredentials())
	if c.options.Insecure {
		return []grpc.DialOption{plain}
	}
	return []grpc.DialOption{plain, grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
		conn, err := protocol.DialTrusted(ctx, address)
		if refused, ok := errors.AsType[*protocol.RefusedError](err); ok {
			n.end(refusal{refused}) // gRPC would keep only its text
		}
		return conn, err
	})}
}

func (n *connection) cause() error { return context.Cause(n.ended) }

func (n *connection) close() { n.end(net.ErrClosed) }

func (n *connection) endWith(err error) {
	cause := errors.New(status.Convert(err).Message())
	if code := status.Code(err); code == codes.PermissionDenied || code == codes.FailedPrecondition {
		cause = refusal{cause}
	}
	n.end(cause)
}

// watch ends the connection unless it is stopped in time.
func (n *connection) watch() *time.Timer {
	return time.AfterFunc(n.timeout, func() { n.end(errTimeout) })
}

func (n *connection) read() {
	for {
		message, err := n.stream.Recv()
		if err != nil {
			n.endWith(err)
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
