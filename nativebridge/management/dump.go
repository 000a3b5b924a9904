package management

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/thread"
)

// DumpThreads writes each thread's state and stack in HotSpot's layout, as SIGQUIT
// asks. It runs no Java code and allocates no object, so it works when the heap is full.
func (b *Beans) DumpThreads(t *thread.Thread, to io.Writer) {
	defer t.Leave(t.Scope())
	var text strings.Builder
	fmt.Fprintf(&text, "%s\nFull thread dump Troupe 64-Bit VM:\n\n", time.Now().Format(time.DateTime))
	t.Exclusively(func() {
		contention := b.Threads.Contention()
		for _, other := range b.census.threads() {
			b.dumpThread(&text, b.observe(t, other, contention, int32(b.Options.MaxTraceDepth)))
		}
	})
	t.Blocking(func() { fmt.Fprint(to, mutf8.ToGo(text.String())) })
}

func (b *Beans) dumpThread(text *strings.Builder, s *snapshot) {
	known := &b.Space.Known
	name := func(object model.Handle) string {
		return b.Heap.Text(known.Thread.Field("name").Get(object.Get()).Ref())
	}
	holder, daemon := s.object.Get().Ref(known.ThreadHolder), ""
	if b.Get(holder, "daemon").Bool() {
		daemon = " daemon"
	}
	fmt.Fprintf(text, "\"%s\" #%d%s prio=%d\n   java.lang.Thread.State: %s\n",
		name(s.object), known.Thread.Field("tid").Get(s.object.Get()).Long(), daemon, b.Get(holder, "priority").Int(), describeStatus(s.status))
	for i, packed := range s.trace {
		entry := b.Engine.Entry(packed)
		fmt.Fprintf(text, "\tat %s\n", describeFrame(entry.Body, entry.BCI))
		if lock := s.lock.Get(); i == 0 && lock != model.Null {
			fmt.Fprintf(text, "\t- %s <0x%016x> (a %s)", describeWait(s.status), uint64(lock), b.Space.ClassOf(lock))
			if s.owner.Get() != model.Null {
				fmt.Fprintf(text, ", held by \"%s\"", name(s.owner))
			}
			text.WriteByte('\n')
		}
	}
	text.WriteByte('\n')
}

func describeFrame(body *model.Body, bci int32) string {
	c := body.Method.Class
	place := body.SourceFile()
	switch line := body.Line(bci); {
	case line == model.NativeLine:
		place = "Native Method"
	case place == "":
		place = "Unknown Source"
	case line != model.UnknownLine:
		place = fmt.Sprintf("%s:%d", place, line)
	}
	if m := c.Module(); m.IsNamed() {
		place = strings.TrimSuffix(m.Name+"@"+m.Version, "@") + "/" + place
	}
	return fmt.Sprintf("%s.%s(%s)", c, body.Method.Name, place)
}

func describeStatus(status thread.Status) string {
	switch status {
	case thread.Blocked:
		return "BLOCKED (on object monitor)"
	case thread.Waiting:
		return "WAITING (on object monitor)"
	case thread.TimedWaiting:
		return "TIMED_WAITING (on object monitor)"
	case thread.Parked:
		return "WAITING (parking)"
	case thread.TimedParked:
		return "TIMED_WAITING (parking)"
	case thread.Sleeping:
		return "TIMED_WAITING (sleeping)"
	}
	return "RUNNABLE"
}

func describeWait(status thread.Status) string {
	switch status {
	case thread.Blocked:
		return "waiting to lock"
	case thread.Parked, thread.TimedParked:
		return "parking to wait for "
	}
	return "waiting on"
}
