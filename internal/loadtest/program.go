package loadtest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/loadtest/board"
	"github.com/troupe-vm/troupe/internal/loadtest/report"
)

const (
	// mostCallbacks have records of their own. The observer puts any more in the last.
	mostCallbacks = 1024
	// longestProgram is what the timeline covers, if no timeout says.
	longestProgram = time.Hour
	// abortStatus is how the VM ends for a fatal mistake in native code. Any other is the program's choice.
	abortStatus = 134
)

// observeProgram runs the user's program, and makes a run of each callback that it has.
func (s *session) observeProgram(ctx context.Context) error {
	span := s.Timeout
	if span == 0 {
		span = longestProgram
	}
	b, err := board.New(mostCallbacks, span)
	if err != nil {
		return err
	}
	defer b.Close()
	b.Warmup.End.Store(int64(s.Warmup)) // the observer adds the time of the first call

	p := s.process("", slices.Concat(s.Observed, s.VMOptions, []string{s.collectionLogOption()}, s.Program))
	p.board, p.stdin, p.timeout = b, os.Stdin, s.Timeout
	p.progress = func() {
		calls, faults := countsOf(callbacksOf(b))
		s.console.show(fmt.Sprintf("%s, %s calls, %s",
			report.Plural(int64(len(callbacksOf(b))), "callback"), report.Count(float64(calls)), report.Plural(faults, "exception")))
	}
	end := p.run(ctx)
	if end.outcome == report.Completed && end.status != 0 && (b.Halted.Load() == 0 || end.status == abortStatus) {
		end.outcome = report.Crashed
	}

	if b.Measured.Start.Load() != 0 {
		b.Measured.End.Store(board.Now())
	}
	timeline, collections, callbacks := timelineOf(b), s.collections(b), callbacksOf(b)
	for i := range callbacks {
		record := &callbacks[i]
		if record.Measured.Calls.Load()+record.Warmup.Exceptions.Load() == 0 {
			continue // it served only the warm-up
		}
		via, name, _ := strings.Cut(record.Name(), " ")
		run := report.Run{
			VM: Troupe, Workload: name, Via: via, Threads: int(record.Measured.Threads.Load()), Outcome: end.outcome,
			ClockCost: b.ClockCost.Load(), LongestCalls: timeline, Collections: collections,
		}
		m := newMeasurement(false)
		m.add(record)
		m.fill(&run, m.lastEnd-record.Measured.FirstStart.Load())
		s.report.Add(run)
	}

	switch {
	case end.outcome != report.Completed:
		s.report.Fail(end.outcome.Status(), "the VM "+end.how)
	case end.status != 0:
		s.report.Fail(report.StatusFailed, "the program "+end.how)
	case len(s.report.Runs) == 0 && b.Measured.Start.Load() != 0:
		s.report.Fail(report.StatusFailed, "no call from native code began after the warm-up and returned")
	case len(s.report.Runs) == 0:
		s.report.Fail(report.StatusFailed, "the program had no calls from native code")
	}
	return nil
}

// callbacksOf returns the records that the observer has named.
func callbacksOf(b *board.Board) []board.Record {
	used := 0
	for used < len(b.Records) && b.Records[used].Name() != "" {
		used++
	}
	return b.Records[:used]
}
