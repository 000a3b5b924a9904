package server

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/internal/jitfault"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/replay"
	"github.com/troupe-vm/troupe/jit/internal/ssa"
	"github.com/troupe-vm/troupe/jit/server/protocol"
)

const (
	// A client has one entry in the queue, so the order of arrival is fair.
	queuedPerWorker = 64
	mostAttempts    = 300
)

var errBusy = errors.New("the server is busy")

// answered tells a compilation that the client has sent more facts.
type answered struct{}

// compilation is the actor for one request. It offers what the cache has. Failing that, it runs
// the optimizer until that lacks nothing, and holds a worker only while it does.
type compilation struct {
	*client
	number       uint64
	pid          *actor.PID
	jobFacts     *replay.JobFacts
	job          replay.Job
	key          replay.Key
	spent        [][]byte
	abandoned    context.Context
	abandon      context.CancelFunc
	awaitsClient bool // the next message must come from the client; client.mu guards this

	offers     []*protocol.Code
	holdsClaim bool // the cache expects a Store
	roundTrips int
	started    time.Time
}

func (w *compilation) Receive(ctx actor.Context) {
	defer w.recoverFault()
	switch message := ctx.Message().(type) {
	case *actor.Started:
		w.started, w.holdsClaim = time.Now(), w.cached
		if w.cached {
			w.lookUp(ctx.Self(), w.key, w.spent)
		} else {
			w.proceed()
		}
	case *protocol.Found:
		w.offers = message.GetEntries()
		w.proceed()
	case *protocol.Verdict:
		if message.GetAccepted() {
			w.holdsClaim = false
			w.finish("served from the cache")
		} else {
			w.proceed()
		}
	case answered, error:
		w.proceed()
	case *actor.Stopping:
		w.store(nil)
	}
	if _, own := ctx.Message().(actor.AutoReceiveMessage); !own && w.abandoned.Err() != nil {
		ctx.Stop(ctx.Self())
	}
}

// reply sends a message, and then waits for the client unless the request is over.
func (w *compilation) reply(message *protocol.ServerMessage, over bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.abandoned.Err() == nil {
		message.Sequence = w.number
		w.roundTrips++
		w.awaitsClient = !over
		if over {
			delete(w.open, w.number)
		}
		w.send(message)
	}
}

func (w *compilation) proceed() {
	if len(w.offers) > 0 {
		w.reply(&protocol.ServerMessage{Body: &protocol.ServerMessage_Code{Code: w.offers[0]}}, false)
		w.offers = w.offers[1:]
		return
	}
	entry, missing, err := w.attempt()
	switch {
	case w.abandoned.Err() != nil:
	case len(missing) > 0 && w.roundTrips < mostAttempts:
		questions := new(protocol.Questions)
		for _, q := range missing {
			questions.Questions = append(questions.Questions, protocol.NewQuestion(q))
		}
		w.reply(&protocol.ServerMessage{Body: &protocol.ServerMessage_Questions{Questions: questions}}, false)
	case len(missing) > 0:
		w.fail(errors.New("it needs too many answers"))
	case err != nil:
		w.fail(err)
	default:
		w.metrics.compilations.Inc()
		w.store(entry)
		w.reply(&protocol.ServerMessage{Body: &protocol.ServerMessage_Code{Code: &protocol.Code{Id: protocol.IDOf(entry), Entry: entry}}}, true)
		w.finish("compiled")
	}
}

func (w *compilation) takeWorker() (release func(), err error) {
	select {
	case w.queueSlot <- struct{}{}:
		defer func() { <-w.queueSlot }()
	case <-w.abandoned.Done():
		return nil, w.abandoned.Err()
	}
	defer w.queued.Add(-1)
	if w.queued.Add(1) > int64(w.Workers*queuedPerWorker) {
		return nil, errBusy
	}
	select {
	case w.workers <- struct{}{}:
		return func() { <-w.workers }, nil
	case <-w.abandoned.Done():
		return nil, w.abandoned.Err()
	}
}

// attempt returns an entry, or the questions to ask, or else an error.
func (w *compilation) attempt() (entry []byte, missing []replay.Question, err error) {
	release, err := w.takeWorker()
	if err != nil {
		return nil, nil, err
	}
	defer release()
	a := w.jobFacts.Attempt(&w.job)
	if len(a.Missing) > 0 {
		return nil, a.Missing, nil
	}
	request := ssa.Request{
		Request: frontend.Request{Body: w.job.Body, Target: w.job.Target}, Entry: w.job.Entry, Check: w.job.Check, DeoptPeriod: w.job.DeoptPeriod,
		Abandoned: func() bool { return a.Guessed() || w.abandoned.Err() != nil },
	}
	code, err := ssa.Compile(a, &request)
	switch {
	case len(a.Missing) > 0:
	case err == nil:
		entry, err = a.Entry(code)
	case !errors.Is(err, ssa.ErrDeclined):
		jitfault.Record(&w.job, err)
		event := w.log.Error().Stringer("method", &w.job).Err(err)
		if w.DumpFaults {
			var dump strings.Builder
			request.Dump, request.Decisions = &dump, &dump
			_, _ = ssa.Compile(a, &request)
			event.Str("passes", dump.String())
		}
		event.Msg("the optimizer has failed")
	}
	return entry, a.Missing, err
}

func (w *compilation) fail(err error) {
	cause := protocol.Failure_FAULT
	switch {
	case errors.Is(err, ssa.ErrTooCostly):
		cause = protocol.Failure_TOO_COSTLY
	case errors.Is(err, ssa.ErrDeclined):
		cause = protocol.Failure_DECLINED
	case errors.Is(err, errBusy):
		cause = protocol.Failure_BUSY
	}
	summary, _, _ := strings.Cut(strings.ToValidUTF8(err.Error(), "?"), "\n")
	w.metrics.failures.WithLabelValues(strings.ToLower(cause.String())).Inc()
	w.store(nil)
	w.reply(&protocol.ServerMessage{Body: &protocol.ServerMessage_Failure{Failure: &protocol.Failure{Cause: cause, Message: summary}}}, true)
	w.finish(summary)
}

// store sends the cache the Store that it expects, since other requests may be waiting for it.
func (w *compilation) store(entry []byte) {
	if w.holdsClaim {
		w.holdsClaim = false
		w.system.Root.Send(w.ownerOf(w.key), &protocol.Store{Key: w.key[:], Entry: entry})
	}
}

func (w *compilation) finish(outcome string) {
	w.abandon()
	w.metrics.roundTrips.Observe(float64(w.roundTrips))
	w.log.Debug().Stringer("method", &w.job).Int("round_trips", w.roundTrips).Dur("ms", time.Since(w.started)).Msg(outcome)
}
