package replay

import (
	"bytes"
	"slices"
	"testing"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// oneMethod is a VM whose only job is a virtual method.
type oneMethod struct {
	Source
	overrides int64
	asked     int // whether it is overridden
}

const theMethod, theBody = layout.Offset(64), 1

func (s *oneMethod) Job() Job {
	m := frontend.Method{Offset: theMethod, Name: "m", Descriptor: "()V", Dispatch: layout.Virtual, NotOverridden: s.overrides == 0}
	return Job{Body: frontend.Body{ID: theBody, Method: m, Program: new(ir.Program)}}
}

func (s *oneMethod) Identity(layout.Offset) Identity { return Identity{} }
func (s *oneMethod) Initialized(layout.Offset) bool  { return false }
func (s *oneMethod) Overrides() int64                { return s.overrides }

func (s *oneMethod) Program(uint32) *ir.Program { return new(ir.Program) }

func (s *oneMethod) Details(uint32) frontend.Details {
	return frontend.Details{Descriptors: map[uint16]string{0: "()V"}}
}

func (s *oneMethod) NotOverridden(layout.Offset) bool {
	s.asked++
	return s.overrides == 0
}

func TestMethodsAreLookedThroughOnlyAfterAnOverride(t *testing.T) {
	var i ClientSession
	i.Forget()
	s := new(oneMethod)
	i.Begin(s)
	if _, c := i.Begin(s); s.asked != 0 || c.Overridden != nil {
		t.Errorf("with no override, %d methods are looked at, and %v reported", s.asked, c.Overridden)
	}
	s.overrides++
	if _, c := i.Begin(s); !slices.Equal(c.Overridden, []layout.Offset{theMethod}) {
		t.Errorf("after an override, %v are reported", c.Overridden)
	}
}

func TestFactsOutliveTheBufferThatTheyAreWrittenIn(t *testing.T) {
	var i ClientSession
	i.Forget()
	s := new(oneMethod)
	b, _ := i.Begin(s)
	facts := slices.Clone(b.Facts())
	if b, _ = i.Begin(s); len(b.Facts()) != 1 {
		t.Error("a second batch sends more than its job, or less")
	}
	if len(facts) < 2 {
		t.Fatalf("%d facts are sent", len(facts))
	}
	for _, f := range facts {
		want := coder{progress: NewFactCache().Begin(Changes{})}
		want.answer(s, f.Question)
		if !bytes.Equal(f.Data, want.data) || !bytes.Equal(f.Hints, want.hints) || !slices.Equal(f.Symbols, want.symbols) {
			t.Errorf("got %v, want %v", f, want)
		}
	}
}
