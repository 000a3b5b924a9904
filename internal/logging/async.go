package logging

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// Async is what happens to a line when the outputs are slower than the VM.
type Async uint8

// The modes.
const (
	Synchronous Async = iota // each line is written by the thread that logs it
	Drop                     // lines wait in a queue, and one that does not fit is dropped
	Stall                    // likewise, but its thread waits for room
)

// queuedLines is about the 2 MB of HotSpot's buffer.
const queuedLines = 16 << 10

// A queue holds lines for the goroutine that writes them. Only the holder of Log.mu adds to it.
type queue struct {
	mode    Async
	lines   chan queuedLine
	pending sync.WaitGroup
}

type queuedLine struct {
	to   io.Writer
	text []byte
}

func startQueue(mode Async) *queue {
	q := &queue{mode: mode, lines: make(chan queuedLine, queuedLines)}
	go func() {
		for line := range q.lines {
			_, _ = line.to.Write(line.text) // a file reports its own failure
			q.pending.Done()
		}
	}()
	return q
}

func (q *queue) add(to io.Writer, text []byte) {
	q.pending.Add(1)
	q.lines <- queuedLine{to, text}
}

func (q *queue) stop() { close(q.lines) }

func (l *Log) enqueue(o *output, m message) {
	const withNotice = 2
	if l.queue.mode == Drop && len(l.queue.lines)+withNotice > queuedLines {
		o.dropped++
		return
	}
	l.reportDropped(o)
	l.queue.add(o.to, l.format(o, m))
}

func (l *Log) reportDropped(o *output) {
	if o.dropped > 0 {
		notice := message{Logging, Warning, time.Now(), fmt.Sprintf("%6d messages dropped due to async logging", o.dropped)}
		l.queue.add(o.to, l.format(o, notice))
		o.dropped = 0
	}
}

// flush leaves the outputs to the caller, for as long as it holds l.mu.
func (l *Log) flush() {
	if l.queue == nil {
		return
	}
	for _, o := range l.outputs {
		l.reportDropped(o)
	}
	l.queue.pending.Wait()
}
