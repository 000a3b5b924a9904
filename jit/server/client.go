package server

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/rs/zerolog"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/troupe-vm/troupe/jit/internal/replay"
	"github.com/troupe-vm/troupe/jit/server/protocol"
)

var (
	errDraining  = status.Error(codes.Unavailable, "the server is shutting down")
	errMalformed = status.Error(codes.InvalidArgument, "a message is malformed, or out of turn")
	errSilent    = status.Error(codes.DeadlineExceeded, "the client has been silent for too long")
)

// client is the actor for one connection.
type client struct {
	*Server
	log       zerolog.Logger
	cached    bool
	outbox    chan *protocol.ServerMessage
	ended     context.Context
	end       context.CancelCauseFunc
	queueSlot chan struct{} // holds a token while one of its compilations is in the queue for a worker

	mu   sync.Mutex
	open map[uint64]*compilation

	helloDone bool
	sequence  uint64
	factCache *replay.FactCache
}

// connect serves one client, until either side ends the stream.
func (s *Server) connect(stream connectStream) error {
	from, _ := peer.FromContext(stream.Context())
	if s.checksUsers() { // here and not in the handshake, so that the client gets the reason
		if err := protocol.CheckPeer(stream.Context(), from.LocalAddr, from.Addr); err != nil {
			return status.Errorf(codes.PermissionDenied, "the server refuses this client: %v", s.logRefusal("a client", err))
		}
	}
	defer s.clients.Add(-1)
	if s.clients.Add(1) > int64(s.MaxClients) {
		return status.Errorf(codes.ResourceExhausted, "the server is full: it has %d clients", s.MaxClients)
	}
	// Each request has one reply outstanding at most. The rest is room for replies to cancelled requests.
	const backlog = 4 * protocol.MaxOpen
	c := &client{
		Server: s, log: s.Log.With().Stringer("client", from.Addr).Logger(), outbox: make(chan *protocol.ServerMessage, backlog),
		queueSlot: make(chan struct{}, 1), open: map[uint64]*compilation{}, factCache: replay.NewFactCache(),
	}
	c.ended, c.end = context.WithCancelCause(stream.Context())
	pid := s.system.Root.Spawn(actor.PropsFromProducer(func() actor.Actor { return c }))
	defer s.system.Root.Stop(pid)

	received := make(chan struct{}, 1)
	go c.read(stream, pid, received)
	go c.write(stream)
	c.end(c.watch(received))
	err := context.Cause(c.ended)
	level := zerolog.DebugLevel
	if code := status.Code(err); code == codes.InvalidArgument || code == codes.FailedPrecondition || code == codes.ResourceExhausted || code == codes.Internal {
		level = zerolog.WarnLevel
	}
	c.log.WithLevel(level).Str("reason", status.Convert(err).Message()).Msg("client is gone")
	return err
}

// read hands the actor one message at a time, so that its mailbox cannot grow.
func (c *client) read(stream connectStream, pid *actor.PID, received chan<- struct{}) {
	for c.ended.Err() == nil {
		message, err := stream.Recv()
		if err == nil {
			err = c.system.Root.RequestFuture(pid, message, c.Timeout).Wait()
		}
		if err != nil {
			c.end(err)
		}
		select {
		case received <- struct{}{}:
		default:
		}
	}
}

func (c *client) write(stream connectStream) {
	for {
		select {
		case message := <-c.outbox:
			if err := stream.Send(message); err != nil {
				c.end(err)
			}
		case <-c.ended.Done():
			return
		}
	}
}

// watch returns when the connection is to end.
func (c *client) watch(received <-chan struct{}) error {
	const drainCheck = 50 * time.Millisecond
	silence, draining := time.NewTimer(c.Timeout), c.draining.Done()
	var checks <-chan time.Time
	var lastReceived time.Time
	for wasBusy := true; ; {
		select {
		case <-received:
			lastReceived = time.Now()
			silence.Reset(min(c.Timeout, c.IdleTimeout))
		case <-silence.C:
			left := c.IdleTimeout - time.Since(lastReceived)
			if _, awaitsClient := c.state(); left <= 0 || awaitsClient {
				return errSilent
			}
			silence.Reset(min(left, c.Timeout))
		case <-draining:
			draining, checks = nil, time.Tick(drainCheck)
		case <-checks:
			busy, _ := c.state()
			if !wasBusy && !busy { // twice, so that the last reply has left
				return errDraining
			}
			wasBusy = busy
		case <-c.ended.Done():
			return nil
		}
	}
}

// state reports whether any request is open, and whether one is waiting for the client.
func (c *client) state() (busy, awaitsClient bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.open {
		awaitsClient = awaitsClient || w.awaitsClient
	}
	return len(c.open) > 0, awaitsClient
}

func (c *client) send(message *protocol.ServerMessage) {
	select {
	case c.outbox <- message:
	default:
		c.end(status.Error(codes.ResourceExhausted, "the client does not read its replies"))
	}
}

// recoverFault is deferred by both kinds of actor. A fault ends one connection, and nothing restarts.
func (c *client) recoverFault() {
	if reason := recover(); reason != nil {
		c.log.Error().Interface("panic", reason).Bytes("stack", debug.Stack()).Msg("internal error")
		c.end(status.Error(codes.Internal, "internal error in the server"))
	}
}
