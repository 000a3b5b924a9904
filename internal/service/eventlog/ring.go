package eventlog

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// ringSize is how many events of each kind are kept, as on HotSpot.
const ringSize = 20

// A ring keeps the latest events of one kind. An event is made into text only when someone asks. It
// holds names and not classes or methods, which it would keep in Go's heap after they were unloaded.
type ring[E fmt.Stringer] struct {
	mu      sync.Mutex
	count   int
	entries [ringSize]entry[E]
}

type entry[E fmt.Stringer] struct {
	at    time.Time
	event E
}

func (r *ring[E]) add(event E) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entries[r.count%ringSize] = entry[E]{time.Now(), event}
	r.count++
}

// print writes the newest events, oldest first. If most is 0, it writes all.
func (r *ring[E]) print(out *strings.Builder, title string, started time.Time, most int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	kept := min(r.count, ringSize)
	fmt.Fprintf(out, "%s (%d events):\n", title, kept)
	if kept == 0 {
		out.WriteString("No events\n")
	} else if most > 0 && most < kept {
		out.WriteString("...(skipped)\n")
		kept = most
	}
	for i := r.count - kept; i < r.count; i++ {
		e := r.entries[i%ringSize]
		fmt.Fprintf(out, "Event: %.3f %s\n", e.at.Sub(started).Seconds(), e.event)
	}
	out.WriteString("\n")
}
