package remote

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/jit/internal/replay"
	"github.com/troupe-vm/troupe/jit/server/protocol"
)

// deafStream takes any message.
type deafStream struct{}

func (deafStream) Send(*protocol.ClientMessage) error { return nil }

// stoppedWorld is a VM that notes when it was last able to answer.
type stoppedWorld struct {
	Source
	resumed time.Time
}

func (s *stoppedWorld) Answering(ask func()) {
	for paused := time.Now(); !time.Now().After(paused); { // so that any earlier reading of the clock is before resumed
		runtime.Gosched()
	}
	s.resumed = time.Now()
	ask()
}

// withOpen returns a client whose requests, numbered from 1, are on their last try.
func withOpen(t *testing.T, sources ...Source) *Client {
	t.Helper()
	n := &connection{timeout: time.Hour, stream: deafStream{}}
	n.ended, n.end = context.WithCancelCause(t.Context())
	c := &Client{closed: t.Context(), current: n, log: func(string) {}}
	for _, s := range sources {
		n.sequence++
		batch := &replay.PrefetchBatch{ClientSession: &c.session}
		c.open = append(c.open, &Exchange{Source: s, client: c, sequence: n.sequence, retried: true, epoch: c.closed, batch: batch})
	}
	return c
}

func questionsFor(sequence uint64) *protocol.ServerMessage {
	return &protocol.ServerMessage{Sequence: sequence, Body: &protocol.ServerMessage_Questions{Questions: new(protocol.Questions)}}
}

func TestAPauseInTheVMIsNotTheServersSilence(t *testing.T) {
	s := new(stoppedWorld)
	c := withOpen(t, s)
	c.receive(questionsFor(1))
	if s.resumed.IsZero() || c.current.waitingSince.Before(s.resumed) {
		t.Errorf("the VM resumed at %v, and the server has been waited for since %v", s.resumed, c.current.waitingSince)
	}
}

func TestOnlyACancelExcusesAStrayReply(t *testing.T) {
	c := withOpen(t, nil, nil)
	second := c.open[1]
	c.proceed(c.open[0], nil, ErrInterrupted)
	c.receive(questionsFor(1))
	if c.current == nil || !c.current.waitingSince.IsZero() {
		t.Fatal("a reply that has crossed a Cancel is not ignored")
	}
	c.receive(questionsFor(1))
	if c.current != nil || !errors.Is(second.Err, ErrUnavailable) {
		t.Errorf("after another, the open request has the error %v", second.Err)
	}
}
