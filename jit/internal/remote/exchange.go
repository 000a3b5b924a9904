package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/replay"
	"github.com/troupe-vm/troupe/jit/internal/ssa"
	"github.com/troupe-vm/troupe/jit/server/protocol"
)

// Source is a VM, for one compilation.
type Source interface {
	replay.Source
	// Answering runs ask with VM access, unless the compilation has been cancelled.
	Answering(ask func())
	// Restart forgets the objects and classes that have been given out.
	Restart()
}

// Result is code that suits the VM.
type Result struct {
	Code *frontend.Code
	// ID is to be passed as spent when the same method is compiled again.
	ID         []byte
	Cached     bool
	RoundTrips int
	// Rejected says why each cached entry before it did not suit.
	Rejected []error
}

// errBroken wraps an error that ends the connection.
type errBroken struct{ error }

// mostRoundTrips bounds a server that asks without end.
const mostRoundTrips = 1000

// Exchange is one compilation, on one connection. Once it is over, it has a Result or an Err.
type Exchange struct {
	Source Source
	Result
	Err error

	client   *Client
	spent    [][]byte
	retried  bool
	sequence uint64          // 0 until the request is made
	epoch    context.Context // the client's, at that time
	batch    *replay.PrefetchBatch
}

// answering runs ask while no class can change. A question that makes no sense can make it panic.
func (x *Exchange) answering(ask func() error) (err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = errBroken{fmt.Errorf("%w: %v", replay.ErrMalformed, reason)}
		}
	}()
	err = ErrInterrupted
	x.Source.Answering(func() {
		x.client.mu.Lock()
		defer x.client.mu.Unlock()
		if x.epoch.Err() == nil {
			err = ask()
		}
	})
	if errors.Is(err, replay.ErrMalformed) {
		return errBroken{err}
	}
	return err
}

// request returns the first message.
func (x *Exchange) request() (*protocol.ClientMessage, error) {
	c, n := x.client, x.client.current
	x.epoch = c.closed
	var changes replay.Changes
	if err := x.answering(func() error {
		if n.sequence == 0 {
			c.forget()
		}
		x.Source.Restart()
		x.epoch = c.epoch
		x.batch, changes = c.session.Begin(x.Source)
		if !n.cached {
			x.batch.Prefetch()
		}
		return nil
	}); err != nil {
		return nil, err
	}
	request := protocol.NewRequest(changes)
	request.Facts, request.Spent = protocol.NewFacts(x.batch.Facts()), x.spent
	n.sequence++
	x.sequence = n.sequence
	return &protocol.ClientMessage{Body: &protocol.ClientMessage_Request{Request: request}}, nil
}

// respond returns no message once the compilation is over.
func (x *Exchange) respond(reply *protocol.ServerMessage) (*protocol.ClientMessage, error) {
	if x.RoundTrips > mostRoundTrips {
		return nil, errBroken{errors.New("it asks without end")}
	}
	switch body := reply.GetBody().(type) {
	case *protocol.ServerMessage_Questions:
		return x.answer(body.Questions.GetQuestions())
	case *protocol.ServerMessage_Code:
		return x.check(body.Code)
	case *protocol.ServerMessage_Failure:
		return nil, failureOf(body.Failure)
	}
	return nil, errBroken{replay.ErrMalformed}
}

func (x *Exchange) end(err error) {
	x.Err = err
	if x.batch != nil {
		x.batch.End()
	}
}

func (x *Exchange) answer(questions []*protocol.Question) (*protocol.ClientMessage, error) {
	err := x.answering(func() (err error) {
		for i := 0; i < len(questions) && err == nil; i++ {
			err = x.batch.Answer(questions[i].Plain())
		}
		return err
	})
	return &protocol.ClientMessage{Body: &protocol.ClientMessage_Answers{Answers: &protocol.Answers{Facts: protocol.NewFacts(x.batch.Facts())}}}, err
}

func (x *Exchange) check(code *protocol.Code) (*protocol.ClientMessage, error) {
	if !bytes.Equal(code.GetId(), protocol.IDOf(code.GetEntry())) {
		return nil, errBroken{errors.New("its code has arrived damaged")}
	}
	err := x.answering(func() (err error) {
		x.Source.Restart()
		x.Code, err = replay.Replay(code.GetEntry(), x.Source)
		if mismatch, ok := errors.AsType[replay.Mismatch](err); ok {
			x.Source.Restart()
			if !code.GetCached() && x.client.session.HasSent(mismatch.Question) {
				x.client.forget() // the server's facts are out of date
			}
		}
		return err
	})
	x.ID, x.Cached = code.GetId(), code.GetCached()
	_, unsuited := errors.AsType[replay.Mismatch](err)
	if !code.GetCached() || err != nil && !unsuited {
		return nil, err
	}
	verdict := &protocol.ClientMessage{Body: &protocol.ClientMessage_Verdict{Verdict: &protocol.Verdict{Accepted: !unsuited}}}
	if unsuited {
		x.Rejected = append(x.Rejected, err)
		return verdict, nil
	}
	x.client.current.send(x.sequence, verdict)
	return nil, nil
}

// declined is the optimizer's refusal, in the server's words.
type declined string

func (d declined) Error() string { return string(d) }
func (d declined) Unwrap() error { return ssa.ErrDeclined }

func failureOf(f *protocol.Failure) error {
	switch f.GetCause() {
	case protocol.Failure_DECLINED:
		return declined(f.GetMessage())
	case protocol.Failure_TOO_COSTLY: // by the server's clock, so it may only have been overloaded or paused
		return errors.New(f.GetMessage())
	}
	return fmt.Errorf("%w: %s", ErrUnavailable, f.GetMessage())
}
