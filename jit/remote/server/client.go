package server

import (
	"context"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/rs/zerolog"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/troupe-vm/troupe/jit/remote/protocol"
	"github.com/troupe-vm/troupe/jit/transcript"
)

// mostKnowledge is the bytes that one client may have the server remember.
const mostKnowledge = 256 << 20

var (
	errDraining  = status.Error(codes.Unavailable, "the server is shutting down")
	errMalformed = status.Error(codes.InvalidArgument, "a message is malformed, or out of turn")
	errSilent    = status.Error(codes.DeadlineExceeded, "the client has been silent for too long")
)

// client is the actor for one connection.
type client struct {
	*Server
	log     zerolog.Logger
	cached  bool
	outbox  chan *protocol.ServerMessage
	ended   context.Context
	end     context.CancelCauseFunc
	busy    atomic.Bool // a request is open
	awaited atomic.Bool // it is the client's turn

	mu        sync.Mutex // a compilation holds it while it runs
	knowledge transcript.Knowledge

	greeted  bool
	sequence uint64
	current  *actor.PID
	abandon  context.CancelFunc
}

// Connect serves one client, until either side has had enough.
func (s *Server) Connect(stream protocol.JITServer_ConnectServer) error {
	defer s.clients.Add(-1)
	if s.clients.Add(1) > int64(s.MaxClients) {
		return status.Errorf(codes.ResourceExhausted, "the server is full: it has %d clients", s.MaxClients)
	}
	// The two sides take turns, so this is room for a reply and one that has been overtaken.
	const backlog = 4
	from, _ := peer.FromContext(stream.Context())
	c := &client{Server: s, log: s.Log.With().Stringer("client", from.Addr).Logger(), outbox: make(chan *protocol.ServerMessage, backlog), abandon: func() {}}
	c.ended, c.end = context.WithCancelCause(stream.Context())
	pid := s.system.Root.Spawn(actor.PropsFromProducer(func() actor.Actor { return c }))
	defer s.system.Root.Stop(pid)

	heard := make(chan struct{}, 1)
	go c.read(stream, pid, heard)
	go c.write(stream)
	c.end(c.watch(heard))
	err := context.Cause(c.ended)
	level := zerolog.DebugLevel
	if code := status.Code(err); code == codes.InvalidArgument || code == codes.FailedPrecondition || code == codes.ResourceExhausted || code == codes.Internal {
		level = zerolog.WarnLevel
	}
	c.log.WithLevel(level).Str("reason", status.Convert(err).Message()).Msg("client is gone")
	return err
}

// read hands the actor one message at a time, so that its mailbox cannot grow.
func (c *client) read(stream protocol.JITServer_ConnectServer, pid *actor.PID, heard chan<- struct{}) {
	for c.ended.Err() == nil {
		message, err := stream.Recv()
		if err == nil {
			err = c.system.Root.RequestFuture(pid, message, c.Timeout).Wait()
		}
		if err != nil {
			c.end(err)
		}
		select {
		case heard <- struct{}{}:
		default:
		}
	}
}

func (c *client) write(stream protocol.JITServer_ConnectServer) {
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
func (c *client) watch(heard <-chan struct{}) error {
	const drainCheck = 50 * time.Millisecond
	silence, draining := time.NewTimer(c.Timeout), c.draining.Done()
	var checks <-chan time.Time
	var lastHeard time.Time
	for wasBusy := true; ; {
		select {
		case <-heard:
			lastHeard = time.Now()
			silence.Reset(min(c.Timeout, c.IdleTimeout))
		case <-silence.C:
			left := c.IdleTimeout - time.Since(lastHeard)
			if left <= 0 || c.awaited.Load() {
				return errSilent
			}
			silence.Reset(min(left, c.Timeout))
		case <-draining:
			draining, checks = nil, time.Tick(drainCheck)
		case <-checks:
			if !wasBusy && !c.busy.Load() { // twice, so that the last reply has left
				return errDraining
			}
			wasBusy = c.busy.Load()
		case <-c.ended.Done():
			return nil
		}
	}
}

func (c *client) send(message *protocol.ServerMessage) {
	select {
	case c.outbox <- message:
	default:
		c.end(status.Error(codes.ResourceExhausted, "the client does not read its replies"))
	}
}

// survive is deferred by both kinds of actor. A fault ends one connection, and nothing restarts.
func (c *client) survive() {
	if reason := recover(); reason != nil {
		c.log.Error().Interface("panic", reason).Bytes("stack", debug.Stack()).Msg("internal error")
		c.end(status.Error(codes.Internal, "internal error in the server"))
	}
}

func (c *client) Receive(ctx actor.Context) {
	defer c.survive()
	if message, ok := ctx.Message().(*protocol.ClientMessage); ok {
		defer ctx.Respond(struct{}{})
		if err := c.handle(ctx, message); err != nil {
			c.end(err)
		}
	}
}

func (c *client) handle(ctx actor.Context, message *protocol.ClientMessage) error {
	hello, request := message.GetHello(), message.GetRequest()
	switch {
	case hello != nil && !c.greeted:
		return c.greet(hello)
	case !c.greeted:
		return errMalformed
	case request != nil && message.GetSequence() == c.sequence+1:
		return c.start(ctx, request)
	case c.current == nil || message.GetSequence() != c.sequence:
		return errMalformed
	case message.GetCancel() != nil:
		c.abandon()
		c.mu.Lock() // after any reply that is being made
		c.busy.Store(false)
		c.awaited.Store(false)
		c.mu.Unlock()
		ctx.Stop(c.current)
	case !c.awaited.Swap(false):
		return errMalformed
	case message.GetAnswers() != nil:
		defer ctx.Send(c.current, answered{})
		return c.learn(message.GetAnswers().GetFacts())
	case message.GetVerdict() != nil:
		if message.GetVerdict().GetAccepted() {
			c.metrics.cacheHits.Inc()
			c.busy.Store(false)
		}
		ctx.Send(c.current, message.GetVerdict())
	default:
		return errMalformed
	}
	return nil
}

func (c *client) greet(hello *protocol.Hello) error {
	if hello.GetBuild() != protocol.Build() || hello.GetArchitecture() != runtime.GOARCH {
		return status.Errorf(codes.FailedPrecondition, "the server is build %s for %s, and the client %.80q for %.20q",
			protocol.Build(), runtime.GOARCH, hello.GetBuild(), hello.GetArchitecture())
	}
	c.greeted, c.cached = true, c.usesCache(hello.GetCache())
	c.log.Debug().Bool("cache", c.cached).Msg("client is here")
	c.send(&protocol.ServerMessage{Body: &protocol.ServerMessage_Welcome{Welcome: &protocol.Welcome{Identity: c.identity, Cache: c.cached}}})
	return nil
}

func (c *client) start(ctx actor.Context, request *protocol.Request) error {
	if c.draining.Err() != nil {
		return errDraining
	}
	// These go on to the cache, which all clients share, and perhaps to another server.
	if spent := request.GetSpent(); len(spent) > protocol.MaxSpent || slices.ContainsFunc(spent, func(id []byte) bool { return len(id) != protocol.IDSize }) {
		return errMalformed
	}
	if c.abandon(); c.current != nil {
		ctx.Poison(c.current)
	}
	c.sequence++
	c.busy.Store(true)
	c.mu.Lock()
	c.awaited.Store(false)
	c.knowledge.Begin(request.Changes())
	c.mu.Unlock()
	if err := c.learn(request.GetFacts()); err != nil {
		return err
	}
	job, key, err := c.knowledge.Job()
	if err != nil {
		return errMalformed
	}
	work := &compilation{client: c, number: c.sequence, job: job, key: key, spent: request.GetSpent()}
	work.abandoned, c.abandon = context.WithCancel(c.ended)
	c.current = ctx.Spawn(actor.PropsFromProducer(func() actor.Actor { return work }))
	return nil
}

func (c *client) learn(facts []*protocol.Fact) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range facts {
		c.knowledge.Learn(f.Plain())
	}
	if c.knowledge.Size() > mostKnowledge {
		return status.Errorf(codes.ResourceExhausted, "the client has sent more than %d MiB of facts", mostKnowledge>>20)
	}
	return nil
}
