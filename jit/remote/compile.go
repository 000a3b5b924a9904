package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/troupe-vm/troupe/jit/frontend"
	"github.com/troupe-vm/troupe/jit/opt"
	"github.com/troupe-vm/troupe/jit/remote/protocol"
	"github.com/troupe-vm/troupe/jit/transcript"
)

// Source is a VM, for one compilation.
type Source interface {
	transcript.Source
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

// errBroken wraps what puts an end to a connection.
type errBroken struct{ error }

// mostRoundTrips bounds a server that asks without end.
const mostRoundTrips = 1000

// Compile has a server optimize the source's job. The caller must not hold VM access.
func (c *Client) Compile(s Source, spent [][]byte) (Result, error) {
	// A server that has dropped an idle client, or been restarted, may well take it again at once.
	for retried := false; ; retried = true {
		if err := c.connect(); err != nil {
			return Result{}, err
		}
		x := exchange{Client: c, source: s}
		err := x.run(spent)
		broken, ok := errors.AsType[errBroken](err)
		switch {
		case !ok:
			c.backOff = 0
			return x.result, err
		case retried || errors.Is(broken.error, errTimeout) || c.closed.Err() != nil:
			return Result{}, c.fail(broken.error)
		}
		c.disconnect()
	}
}

// exchange is one compilation, on one connection.
type exchange struct {
	*Client
	source      Source
	interrupted context.Context
	briefing    *transcript.Briefing
	result      Result
}

// answering runs ask while no class can change. A question that makes no sense can make it panic.
func (x *exchange) answering(ask func() error) (err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = errBroken{fmt.Errorf("%w: %v", transcript.ErrMalformed, reason)}
		}
	}()
	err = ErrInterrupted
	x.source.Answering(func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		if x.interrupted.Err() == nil {
			err = ask()
		}
	})
	if errors.Is(err, transcript.ErrMalformed) {
		return errBroken{err}
	}
	return err
}

func (x *exchange) run(spent [][]byte) error {
	n := x.current
	var interrupt context.CancelFunc
	x.interrupted, interrupt = context.WithCancel(x.closed)
	defer interrupt()
	var request *protocol.Request
	if err := x.answering(func() error {
		if x.interrupt = interrupt; n.sequence == 0 {
			x.informant.Forget()
		}
		var changes transcript.Changes
		x.source.Restart()
		if x.briefing, changes = x.informant.Brief(x.source); !n.cached {
			x.briefing.Scout()
		}
		request = protocol.NewRequest(changes)
		return nil
	}); err != nil {
		return err
	}
	request.Facts, request.Spent = protocol.NewFacts(x.briefing.Facts()), spent[max(len(spent)-protocol.MaxSpent, 0):]
	n.sequence++
	for message := (&protocol.ClientMessage{Body: &protocol.ClientMessage_Request{Request: request}}); x.result.RoundTrips < mostRoundTrips; {
		x.result.RoundTrips++
		reply, err := n.exchange(x.interrupted, message)
		if err == nil {
			message, err = x.respond(reply)
		} else if !errors.Is(err, ErrInterrupted) {
			err = errBroken{err}
		}
		if errors.Is(err, ErrInterrupted) {
			n.send(&protocol.ClientMessage{Body: &protocol.ClientMessage_Cancel{Cancel: &protocol.Cancel{}}})
		}
		if message == nil || err != nil {
			return err
		}
	}
	return errBroken{errors.New("it asks without end")}
}

// respond returns no message once the compilation is over.
func (x *exchange) respond(reply *protocol.ServerMessage) (*protocol.ClientMessage, error) {
	switch body := reply.GetBody().(type) {
	case *protocol.ServerMessage_Questions:
		return x.answer(body.Questions.GetQuestions())
	case *protocol.ServerMessage_Code:
		return x.check(body.Code)
	case *protocol.ServerMessage_Failure:
		return nil, failureOf(body.Failure)
	}
	return nil, errBroken{transcript.ErrMalformed}
}

func (x *exchange) answer(questions []*protocol.Question) (*protocol.ClientMessage, error) {
	err := x.answering(func() (err error) {
		for i := 0; i < len(questions) && err == nil; i++ {
			err = x.briefing.Answer(questions[i].Plain())
		}
		return err
	})
	return &protocol.ClientMessage{Body: &protocol.ClientMessage_Answers{Answers: &protocol.Answers{Facts: protocol.NewFacts(x.briefing.Facts())}}}, err
}

func (x *exchange) check(code *protocol.Code) (*protocol.ClientMessage, error) {
	if !bytes.Equal(code.GetId(), protocol.IDOf(code.GetEntry())) {
		return nil, errBroken{errors.New("its code has arrived damaged")}
	}
	err := x.answering(func() (err error) {
		x.source.Restart()
		x.result.Code, err = transcript.Replay(code.GetEntry(), x.source)
		if mismatch, ok := errors.AsType[transcript.Mismatch](err); ok {
			if x.source.Restart(); mismatch.Lasting() && !code.GetCached() {
				x.informant.Forget() // the server's picture is out of date
			}
		}
		return err
	})
	x.result.ID, x.result.Cached = code.GetId(), code.GetCached()
	_, unsuited := errors.AsType[transcript.Mismatch](err)
	if !code.GetCached() || err != nil && !unsuited {
		return nil, err
	}
	verdict := &protocol.ClientMessage{Body: &protocol.ClientMessage_Verdict{Verdict: &protocol.Verdict{Accepted: !unsuited}}}
	if unsuited {
		x.result.Rejected = append(x.result.Rejected, err)
		return verdict, nil
	}
	x.current.send(verdict)
	return nil, nil
}

// declined is the optimizer's refusal, in the server's words.
type declined string

func (d declined) Error() string { return string(d) }
func (d declined) Unwrap() error { return opt.ErrDeclined }

func failureOf(f *protocol.Failure) error {
	switch f.GetCause() {
	case protocol.Failure_DECLINED:
		return declined(f.GetMessage())
	case protocol.Failure_TOO_COSTLY: // by the server's clock, so it may only have been overloaded or paused
		return errors.New(f.GetMessage())
	}
	return fmt.Errorf("%w: %s", ErrUnavailable, f.GetMessage())
}
