package server

import (
	"context"
	"runtime"
	"slices"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/troupe-vm/troupe/jit/internal/replay"
	"github.com/troupe-vm/troupe/jit/server/protocol"
)

// What a client actor does with each message.

// mostFactBytes limits the facts that the server keeps for one client.
const mostFactBytes = 256 << 20

func (c *client) Receive(ctx actor.Context) {
	defer c.recoverFault()
	if message, ok := ctx.Message().(*protocol.ClientMessage); ok {
		defer ctx.Respond(struct{}{})
		if err := c.handle(ctx, message); err != nil {
			c.end(err)
		}
	}
}

func (c *client) handle(ctx actor.Context, message *protocol.ClientMessage) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	hello, request, w := message.GetHello(), message.GetRequest(), c.open[message.GetSequence()]
	switch {
	case hello != nil && !c.helloDone:
		return c.handleHello(hello)
	case !c.helloDone:
		return errMalformed
	case request != nil && message.GetSequence() == c.sequence+1:
		return c.start(ctx, request)
	case message.GetCancel() != nil && message.GetSequence() <= c.sequence:
		if w != nil { // or else it has crossed the last reply
			c.cancel(ctx, w)
		}
		return nil
	case w == nil || !w.awaitsClient:
		return errMalformed
	}
	w.awaitsClient = false
	switch {
	case message.GetAnswers() != nil:
		defer ctx.Send(w.pid, answered{})
		return c.learn(w.jobFacts, message.GetAnswers().GetFacts())
	case message.GetVerdict() != nil:
		if message.GetVerdict().GetAccepted() {
			c.metrics.cacheHits.Inc()
			delete(c.open, w.number)
		}
		ctx.Send(w.pid, message.GetVerdict())
		return nil
	}
	return errMalformed
}

func (c *client) handleHello(hello *protocol.Hello) error {
	if hello.GetBuild() != protocol.Build() || hello.GetArchitecture() != runtime.GOARCH {
		return status.Errorf(codes.FailedPrecondition, "the server is build %s for %s, and the client %.80q for %.20q",
			protocol.Build(), runtime.GOARCH, hello.GetBuild(), hello.GetArchitecture())
	}
	c.helloDone, c.cached = true, c.usesCache(hello.GetCache())
	c.log.Debug().Bool("cache", c.cached).Msg("client is here")
	c.send(&protocol.ServerMessage{Body: &protocol.ServerMessage_Welcome{Welcome: &protocol.Welcome{Identity: c.identity, Cache: c.cached}}})
	return nil
}

func (c *client) start(ctx actor.Context, request *protocol.Request) (err error) {
	if request.GetUnloadedOrRedefined() {
		for _, w := range c.open {
			c.cancel(ctx, w)
		}
		c.factCache = replay.NewFactCache()
	}
	// The spent IDs go on to the cache, which all clients share, and perhaps to another server.
	spent := request.GetSpent()
	if len(c.open) == protocol.MaxOpen || len(spent) > protocol.MaxSpent || slices.ContainsFunc(spent, func(id []byte) bool { return len(id) != protocol.IDSize }) {
		return errMalformed
	}
	c.sequence++
	w := &compilation{client: c, number: c.sequence, jobFacts: c.factCache.Begin(request.Changes()), spent: spent}
	// While the server drains, the request waits for the others to finish. The client then takes it elsewhere.
	if err := c.learn(w.jobFacts, request.GetFacts()); err != nil || c.draining.Err() != nil {
		return err
	}
	if w.job, w.key, err = w.jobFacts.Job(); err != nil {
		return errMalformed
	}
	w.abandoned, w.abandon = context.WithCancel(c.ended)
	c.open[w.number] = w
	w.pid = ctx.Spawn(actor.PropsFromProducer(func() actor.Actor { return w }))
	return nil
}

func (c *client) cancel(ctx actor.Context, w *compilation) {
	delete(c.open, w.number)
	w.abandon()
	ctx.Stop(w.pid)
}

func (c *client) learn(d *replay.JobFacts, facts []*protocol.Fact) error {
	for _, f := range facts {
		d.Learn(f.Plain())
	}
	size := c.factCache.Size() + d.Size()
	for _, w := range c.open {
		if w.jobFacts != d {
			size += w.jobFacts.Size()
		}
	}
	if size > mostFactBytes {
		return status.Errorf(codes.ResourceExhausted, "the client has sent more than %d MiB of facts", mostFactBytes>>20)
	}
	return nil
}
