// Package protocol has the messages of a JIT server, and what both ends must agree on.
package protocol

//go:generate protoc --go_out=. --go_opt=paths=source_relative jitserver.proto

import (
	"crypto/sha256"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/jit/internal/replay"
)

// The names in gRPC of the service in jitserver.proto, and of its one method.
const (
	Service       = "troupe.jitserver.JITServer"
	ConnectMethod = "Connect"
	ConnectPath   = "/" + Service + "/" + ConnectMethod
)

// MaxMessageSize is in bytes. The largest methods need about a tenth of it.
const MaxMessageSize = 16 << 20

// MaxOpen is how many requests a client may have open.
const MaxOpen = 32

// MaxSpent is how many entries a request may refuse. A key has far fewer.
const MaxSpent = 256

// IDSize is the length of what IDOf returns.
const IDSize = 12

// IDOf names an entry by its content.
func IDOf(entry []byte) []byte {
	sum := sha256.Sum256(entry)
	return sum[:IDSize]
}

// WishOf converts an option.
func WishOf(choice options.Choice) Wish {
	return [...]Wish{options.Unsaid: Wish_INDIFFERENT, options.Yes: Wish_WANTED, options.No: Wish_REFUSED}[choice]
}

func convert[To, From ~uint32 | ~uint64](from []From) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = To(v)
	}
	return to
}

// NewRequest returns one with no facts yet.
func NewRequest(c replay.Changes) *Request {
	return &Request{UnloadedOrRedefined: c.Forget, InitializedClasses: convert[uint32](c.Initialized), OverriddenMethods: convert[uint32](c.Overridden)}
}

// Changes undoes NewRequest.
func (r *Request) Changes() replay.Changes {
	return replay.Changes{
		Forget:      r.GetUnloadedOrRedefined(),
		Initialized: convert[layout.Offset](r.GetInitializedClasses()), Overridden: convert[layout.Offset](r.GetOverriddenMethods()),
	}
}

// NewQuestion converts q for sending.
func NewQuestion(q replay.Question) *Question {
	return &Question{Topic: uint32(q.Topic), Subject: uint64(q.Subject), Other: uint64(q.Other), Number: q.Number, Text: []byte(q.Text)}
}

// Plain undoes NewQuestion.
func (q *Question) Plain() replay.Question {
	return replay.Question{
		Topic: replay.Topic(q.GetTopic()), Subject: replay.Symbol(q.GetSubject()), Other: replay.Symbol(q.GetOther()),
		Number: q.GetNumber(), Text: string(q.GetText()),
	}
}

// NewFacts converts facts for sending.
func NewFacts(facts []replay.Fact) []*Fact {
	converted := make([]*Fact, len(facts))
	for i, f := range facts {
		converted[i] = &Fact{Question: NewQuestion(f.Question), Symbols: convert[uint64](f.Symbols), Data: f.Data, Hints: f.Hints, Lasting: f.Lasting}
	}
	return converted
}

// Plain undoes NewFacts.
func (f *Fact) Plain() *replay.Fact {
	return &replay.Fact{
		Question: f.GetQuestion().Plain(), Symbols: convert[replay.Symbol](f.GetSymbols()),
		Data: f.GetData(), Hints: f.GetHints(), Lasting: f.GetLasting(),
	}
}
