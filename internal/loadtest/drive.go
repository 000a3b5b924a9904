package loadtest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/troupe-vm/troupe/internal/loadtest/board"
	"github.com/troupe-vm/troupe/internal/loadtest/driver"
	"github.com/troupe-vm/troupe/internal/loadtest/report"
	"github.com/troupe-vm/troupe/internal/platform/host"
)

// drive makes one run. An error ends the session, but a VM's failure is only the run's.
func (s *session) drive(ctx context.Context, label, vm string, w workload, threads int) error {
	spec := &driver.Spec{
		Callback: w.Callback, JNI: s.JNI, AttachEachCall: s.AttachEachCall, Threads: threads, CallsPerThread: s.CallsPerThread,
		Warmup: s.Warmup, Duration: s.Duration, Rate: s.Rate, Spin: spinFor(s.Rate),
	}
	library := filepath.Join(s.scratch, "driver.so")
	if err := os.WriteFile(library, driver.Generate(spec), 0o600); err != nil {
		return err
	}
	for i, contents := range w.contents {
		if err := os.WriteFile(s.contentsFile(i), contents, 0o600); err != nil {
			return err
		}
	}
	// A call that stalls may end well after the run.
	b, err := board.New(threads, 2*s.Duration)
	if err != nil {
		return err
	}
	defer b.Close()

	run := report.Run{VM: vm, Workload: w.name, Via: "ffm", Attach: "once", Threads: threads, CallsPerThread: s.CallsPerThread, Rate: s.Rate}
	if s.JNI {
		run.Via = "jni"
	}
	if s.AttachEachCall {
		run.Attach = "each-call"
	}
	p := s.process(label, s.harnessCommand(vm, &w.java, s.settings(w, library, &run)...))
	p.board, p.progress = b, func() { s.console.show(label + ": " + progressOf(b)) }
	word, details, end := s.askHarness(ctx, p, vm)
	if word == "misuse" {
		return usageError(details)
	}

	measureDriven(&run, b, spec, w.Check != driver.Unchecked || w.java.Check != "")
	run.LongestCalls, run.Collections = timelineOf(b), s.collections(b)
	run.Outcome = end.outcome
	switch {
	case word == "wrong":
		*run.Wrong++
	case word == "threw":
		run.Fail(details)
	case word == "broken":
		errno, _ := strconv.Atoi(details)
		run.Outcome = report.Crashed
		run.Fail(fmt.Sprintf("the driver could not start its threads: %v", syscall.Errno(errno)))
	case end.outcome != report.Completed:
		run.Fail("the VM " + end.how)
	case word != "finished":
		run.Outcome = report.Crashed
		run.Fail("the VM " + end.how + " before the run was over")
	}
	s.report.Add(run)
	return nil
}

func (s *session) settings(w workload, library string, run *report.Run) []string {
	settings := []string{
		"driver=" + library, "via=" + run.Via, "struct=" + w.structFields,
		fmt.Sprint("threads=", run.Threads), fmt.Sprint("collect-every=", cmp.Or(s.CollectEvery, w.collectEvery).Nanoseconds()),
	}
	for i, p := range w.Parameters {
		if p.Kind.IsCopied() {
			settings = append(settings, fmt.Sprintf("contents%d=%s", i, s.contentsFile(i)))
		} else if p.Source == driver.Buffer {
			settings = append(settings, fmt.Sprintf("buffer%d=%d", i, p.Value))
		}
	}
	return settings
}

func (s *session) contentsFile(parameter int) string {
	return filepath.Join(s.scratch, fmt.Sprint("contents", parameter))
}

// spinFor returns how early a paced thread wakes: enough to hide the kernel's delay
// in waking it, but never so early that spinning takes half of the processors.
func spinFor(rate float64) time.Duration {
	const wakingTakes = 100 * time.Microsecond
	if rate == 0 {
		return 0
	}
	return time.Duration(min(float64(wakingTakes), float64(time.Second)*float64(host.Processors())/2/rate))
}

func progressOf(b *board.Board) string {
	now, start, end := board.Now(), b.Measured.Start.Load(), b.Measured.End.Load()
	switch {
	case end == 0:
		return "starting"
	case now <= start:
		return "warming up"
	}
	calls, faults := countsOf(b.Records)
	elapsed := time.Duration(min(now, end) - start)
	return fmt.Sprintf("%.0f%%, %s calls/s, %s", 100*float64(elapsed)/float64(end-start),
		report.Count(float64(calls)/elapsed.Seconds()), report.Plural(faults, "fault"))
}

func countsOf(records []board.Record) (calls, faults int64) {
	for i := range records {
		t := &records[i].Measured
		calls, faults = calls+t.Calls.Load(), faults+t.Wrong.Load()+t.Lost.Load()+t.Exceptions.Load()
	}
	return calls, faults
}

// measureDriven sums up the records of a driver's threads.
func measureDriven(run *report.Run, b *board.Board, spec *driver.Spec, checked bool) {
	m := newMeasurement(checked)
	start := b.Measured.Start.Load()
	end := min(b.Measured.End.Load(), board.Now()) // a VM may have died early
	for i := range b.Records {
		m.add(&b.Records[i])
		if spec.Rate > 0 && end > start {
			m.addMissed(spec, i, b.Records[i].Measured.Calls.Load(), end-start)
		}
	}
	m.fill(run, max(0, max(end, m.lastEnd)-start))
	run.ClockCost = b.ClockCost.Load()
}

// addMissed counts the calls that were due on a thread, but that it had not begun when
// the run ended. Each has waited until then, and leaving that out would hide a stall.
func (m *measurement) addMissed(spec *driver.Spec, thread int, made, length int64) {
	const mostSteps = 1000
	first, period := float64(thread)*spec.Interval(), float64(spec.Threads)*spec.Interval()
	due := int64(math.Ceil((float64(length) - first) / period))
	step := max(1, (due-made)/mostSteps)
	for call := made; call < due; call += step {
		waited, calls := max(0, length-int64(first+float64(call)*period)), min(step, due-call)
		m.record(waited, calls)
		m.missed, m.longest = m.missed+calls, max(m.longest, waited)
	}
}
