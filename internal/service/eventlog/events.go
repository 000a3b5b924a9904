package eventlog

import (
	"fmt"
	"time"

	"github.com/troupe-vm/troupe/actors/supervisor"
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// namedEvent is something that has happened to a class or a thread.
type namedEvent struct{ what, name string }

func (e namedEvent) String() string { return e.what + " " + mutf8.ToGo(e.name) }

// codeEvent is about a piece of compiled code.
type codeEvent struct {
	tier, class, method, descriptor string
	code                            mem.Region
	discardedFor                    string
}

func describeCode(code *model.Compiled, discardedFor string) codeEvent {
	m := code.Body.Method()
	return codeEvent{code.Tier(), m.Class().Name(), m.Name(), m.Descriptor(), code.Code, discardedFor}
}

func (e codeEvent) String() string {
	text := fmt.Sprintf("%s %s [0x%016x, 0x%016x]", e.tier, mutf8.ToGo(model.Dotted(e.class)+"."+e.method+e.descriptor), e.code.Start, e.code.End())
	if e.discardedFor != "" {
		text += " is discarded: " + e.discardedFor
	}
	return text
}

type collectionEvent struct {
	kind          gc.Kind
	cause         string
	before, after int64
	took          time.Duration
}

func (e collectionEvent) String() string {
	kind := [...]string{gc.Young: "Pause Young", gc.Full: "Pause Full", gc.CyclePause: "Pause Young (Concurrent)", gc.Cycle: "Concurrent Cycle"}[e.kind]
	return fmt.Sprintf("%s (%s) %dK->%dK %.3fms", kind, e.cause, e.before>>10, e.after>>10, e.took.Seconds()*1e3)
}

type stopEvent struct{ supervisor.Stop }

func (e stopEvent) String() string {
	return fmt.Sprintf("Safepoint %q, reached in %d ns, total %d ns", e.Operation(), e.Reached.Sub(e.Asked), e.Resumed.Sub(e.Asked))
}
