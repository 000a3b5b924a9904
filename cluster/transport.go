package cluster

// Proto.Actor's remoting opens one gRPC stream in each direction between two nodes. This file
// decides who may be at the other end, and makes up for these traits of the library:
//
//   - Its reader panics, and so ends the process, on a type that it does not know or an index out
//     of range. So do its two unary methods.
//   - It lets a peer stop any actor.
//   - A writer that closes its own stream reports that as a lost connection, which closes the next
//     stream to that address, and so on without end.
//   - Only the log says why a connection could not be made.
//
// It sends nothing twice. The writer retries only to connect, before it has sent anything. It stashes a
// batch that has failed, but is then stopped rather than restarted, so the stash is dropped.

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/troupe-vm/troupe/internal/membership"
)

const (
	// maxMessageSize is for a request or a reply. The sender checks it, since gRPC would end the stream.
	maxMessageSize = 64 << 20
	// envelopeRoom is for what is added after that check: the caller, and Proto.Actor's envelope.
	envelopeRoom = 1 << 20
	connectTime  = 5 * time.Second
	// A connection that has been silent for probeTime is probed, and lost after as long again.
	probeTime = 10 * time.Second
)

// dialFailed says why there is no connection to an address.
type dialFailed struct {
	address string
	reason  error
}

type transport struct {
	security *tls.Config // nil on loopback
	failed   func(dialFailed)
	open     context.Context // of each outgoing stream
	close    context.CancelFunc
}

func newTransport(given *tls.Config, failed func(dialFailed)) (*transport, error) {
	t := &transport{security: given.Clone(), failed: failed}
	switch c := t.security; {
	case c == nil:
	case len(c.Certificates) == 0 && (c.GetCertificate == nil || c.GetClientCertificate == nil):
		return nil, errors.New("mutual TLS needs this node's certificate in Config.TLS")
	case c.RootCAs == nil:
		return nil, errors.New("mutual TLS needs Config.TLS.RootCAs, since the system's roots would admit anyone")
	case c.InsecureSkipVerify || c.GetConfigForClient != nil:
		return nil, errors.New("mutual TLS allows neither InsecureSkipVerify nor GetConfigForClient in Config.TLS")
	default:
		c.ClientAuth, c.ClientCAs, c.MinVersion = tls.RequireAndVerifyClientCert, cmp.Or(c.ClientCAs, c.RootCAs), cmp.Or(c.MinVersion, tls.VersionTLS13)
	}
	t.open, t.close = context.WithCancel(context.Background())
	return t, nil
}

// allow refuses a host that needs TLS, if there is none.
func (t *transport) allow(host string) error {
	if t.security != nil {
		return nil
	}
	return requireLoopback(host, "set Config.TLS for mutual TLS")
}

func requireLoopback(host, remedy string) error {
	local, err := membership.IsLoopback(host)
	if err == nil && !local {
		return fmt.Errorf("%q is not a loopback address: %s", host, remedy)
	}
	return err
}

func (t *transport) dial(ctx context.Context, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err := cmp.Or(err, t.allow(host)); err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

func (t *transport) configure(c *remote.Config) {
	security := insecure.NewCredentials()
	if t.security != nil {
		security = credentials.NewTLS(t.security)
	}
	c.ServerOptions = []grpc.ServerOption{
		grpc.Creds(security), grpc.MaxRecvMsgSize(maxMessageSize + envelopeRoom), grpc.StreamInterceptor(serveStream),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: probeTime / 2}),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: probeTime, Timeout: probeTime}),
		grpc.UnaryInterceptor(func(context.Context, any, *grpc.UnaryServerInfo, grpc.UnaryHandler) (any, error) {
			return nil, status.Error(codes.Unimplemented, "a node has only Receive")
		}),
	}
	c.DialOptions = []grpc.DialOption{
		grpc.WithTransportCredentials(security), grpc.WithContextDialer(t.dial), grpc.WithStreamInterceptor(t.openStream), grpc.WithDisableRetry(),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: connectTime}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: probeTime, Timeout: probeTime}),
	}
	// Each attempt to connect holds messages back for two more seconds. The dispatcher tries again by itself.
	c.MaxRetryCount = 1
	// The queue grows as needed. By default it starts at 16 MB for each peer.
	c.EndpointWriterQueueSize = 1 << 10
}

func (t *transport) openStream(
	_ context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption,
) (grpc.ClientStream, error) {
	stream, err := open(t.open, desc, conn, method, options...)
	if err != nil {
		t.failed(dialFailed{conn.Target(), errors.New(status.Convert(err).Message())})
		return nil, err
	}
	return &outgoingStream{ClientStream: stream}, nil
}

// outgoingStream ends quietly if its writer has closed it while it still worked.
type outgoingStream struct {
	grpc.ClientStream
	broken, closed atomic.Bool
}

func (s *outgoingStream) SendMsg(message any) error {
	err := s.ClientStream.SendMsg(message)
	if err != nil {
		s.broken.Store(true)
	}
	return err
}

func (s *outgoingStream) CloseSend() error {
	s.closed.Store(true)
	return s.ClientStream.CloseSend()
}

func (s *outgoingStream) RecvMsg(message any) error {
	err := s.ClientStream.RecvMsg(message)
	if err != nil && s.closed.Load() && !s.broken.Load() {
		return io.EOF
	}
	return err
}

// serveStream lets a malformed message end only its own stream.
func serveStream(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, serve grpc.StreamHandler) (err error) {
	if reason := membership.Catch(func() { err = serve(server, incomingStream{stream}) }); reason != nil {
		return status.Errorf(codes.InvalidArgument, "a message is malformed, or of a type that this node does not have: %v", reason)
	}
	return err
}

// incomingStream drops the messages that would stop this package's actors.
type incomingStream struct{ grpc.ServerStream }

func (s incomingStream) RecvMsg(message any) error {
	err := s.ServerStream.RecvMsg(message)
	if batch := message.(*remote.RemoteMessage).GetMessageBatch(); err == nil && batch != nil {
		batch.Envelopes = slices.DeleteFunc(batch.Envelopes, func(e *remote.MessageEnvelope) bool {
			name := batch.TypeNames[e.GetTypeId()]
			return (name == "actor.Stop" || name == "actor.PoisonPill") && strings.HasPrefix(batch.Targets[e.GetTarget()].GetId(), ownActors)
		})
	}
	return err
}
