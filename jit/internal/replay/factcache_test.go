package replay

import (
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

func TestJobFactsIgnoreWhatComesWithLaterRequests(t *testing.T) {
	const class = layout.Offset(128)
	k := NewFactCache()
	before := k.Begin(Changes{})
	with := k.Begin(Changes{Initialized: []layout.Offset{class}, Overridden: []layout.Offset{theMethod}})
	after := k.Begin(Changes{})
	for i, d := range []*JobFacts{before, with, after} {
		if initialized, notOverridden := d.initialized(class, false), d.notOverridden(theMethod, true); initialized != (d != before) || notOverridden != (d == before) {
			t.Errorf("for request %d, initialized is %t and notOverridden is %t", i+1, initialized, notOverridden)
		}
	}
}

func TestOnlyLastingFactsAreShared(t *testing.T) {
	k := NewFactCache()
	mine, other := Attempt{JobFacts: k.Begin(Changes{})}, Attempt{JobFacts: k.Begin(Changes{})}
	profile, details := &Fact{Question: about(aboutProfile, uint32(theBody))}, &Fact{Question: about(aboutDetails, uint32(theBody)), Lasting: true}
	mine.Learn(profile)
	mine.Learn(details)
	if mine.known(profile.Question) != profile || other.known(profile.Question) != nil {
		t.Error("a profile is not kept for its own request alone")
	}
	if other.known(details.Question) != details {
		t.Error("bytecode is not shared between requests")
	}
}

func TestDecodedBytecodeIsBounded(t *testing.T) {
	var c coder
	write(&c, (*coder).bytecode, bytecode{frontend.Details{Descriptors: map[uint16]string{0: strings.Repeat("I", 1<<20)}}, new(ir.Program)}, true)
	k := NewFactCache()
	for range 10 {
		f := &Fact{Data: c.data}
		if first, again := k.bytecodeIn(f), k.bytecodeIn(f); first.program != again.program || len(k.decoded) > 4 {
			t.Fatalf("%d MiB are kept, and the last is decoded once: %t", len(k.decoded), first.program == again.program)
		}
	}
}
