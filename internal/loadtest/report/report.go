// Package report holds the results of troupe-load, applies the gates, and writes
// them as JSON, as a table and as a web page.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// SchemaVersion changes when a field of the JSON is removed or changes its meaning.
const SchemaVersion = 1

// Status is troupe-load's exit status. Of several, the highest wins.
type Status int

// The statuses.
const (
	StatusPassed      Status = 0
	StatusFailed      Status = 1 // a gate, a wrong or lost result, or no calls
	StatusUsage       Status = 2
	StatusBroken      Status = 3 // a VM crashed or timed out
	StatusInterrupted Status = 130
)

// Outcome is how a run's VM ended.
type Outcome string

// The outcomes.
const (
	Completed   Outcome = "completed"
	Crashed     Outcome = "crashed"
	TimedOut    Outcome = "timed_out"
	Interrupted Outcome = "interrupted"
)

// Status returns the status of a failed run with this outcome.
func (o Outcome) Status() Status {
	switch o {
	case Completed:
		return StatusFailed
	case Interrupted:
		return StatusInterrupted
	}
	return StatusBroken
}

// Report is everything that one use of troupe-load found.
type Report struct {
	SchemaVersion int       `json:"schema_version"`
	Passed        bool      `json:"passed"`
	Status        Status    `json:"status"`
	Failures      []string  `json:"failures"`
	Command       []string  `json:"command"`
	Started       time.Time `json:"started"`
	Machine       Machine   `json:"machine"`
	Gates         Gates     `json:"gates"`
	Runs          []Run     `json:"runs"`
}

// Gates are the limits that every run must keep. Zero is no limit.
type Gates struct {
	MaxP99  time.Duration `json:"max_p99_ns,omitempty"`
	MaxP999 time.Duration `json:"max_p999_ns,omitempty"`
	MinRate float64       `json:"min_rate,omitempty"`
}

// Run is one workload with one number of threads on one VM, or one callback of a program.
type Run struct {
	VM             string  `json:"vm"`
	Workload       string  `json:"workload"`
	Via            string  `json:"via"`
	Attach         string  `json:"attach,omitempty"`
	Threads        int     `json:"threads"`
	CallsPerThread int64   `json:"calls_per_thread,omitempty"`
	Rate           float64 `json:"rate,omitempty"`

	Outcome  Outcome  `json:"outcome"`
	Passed   bool     `json:"passed"`
	Failures []string `json:"failures"`

	Counts
	Missed         int64   `json:"missed"` // were due at the Rate, but had not begun by the end
	Seconds        float64 `json:"seconds"`
	CallsPerSecond float64 `json:"calls_per_second"`
	Latency        Latency `json:"latency_ns"`
	ClockCost      int64   `json:"clock_cost_ns"`
	Warmup         Counts  `json:"warmup"`

	Percentiles  []Percentile `json:"percentiles"`
	LongestCalls []Pause      `json:"longest_calls"`
	Collections  []Pause      `json:"gc_pauses"`
}

// Counts are the calls of one phase.
type Counts struct {
	Calls      int64  `json:"calls"`
	Wrong      *int64 `json:"wrong"` // nil if nothing was checked
	Lost       int64  `json:"lost"`
	Exceptions int64  `json:"exceptions"`
	Attaches   int64  `json:"attaches"`
}

// Latency sums up a histogram, in nanoseconds.
type Latency struct {
	Mean int64 `json:"mean"`
	P50  int64 `json:"p50"`
	P90  int64 `json:"p90"`
	P99  int64 `json:"p99"`
	P999 int64 `json:"p999"`
	Max  int64 `json:"max"`
}

// Percentile is a point of a latency distribution.
type Percentile struct {
	Percentile float64 `json:"percentile"`
	Latency    int64   `json:"latency_ns"`
}

// Pause is something that took time, and when it ended, counted from the end of the warm-up.
type Pause struct {
	At     float64 `json:"at_seconds"`
	Length int64   `json:"length_ns"`
}

// New returns a report of no runs on this machine.
func New(command []string) *Report {
	return &Report{
		SchemaVersion: SchemaVersion, Passed: true, Failures: []string{}, Command: command,
		Started: time.Now().UTC().Truncate(time.Second), Machine: thisMachine(), Runs: []Run{},
	}
}

// Fail records a reason for the whole test to fail.
func (r *Report) Fail(status Status, reason string) {
	r.Passed, r.Status, r.Failures = false, max(r.Status, status), append(r.Failures, reason)
}

// Fail records a reason for the run to fail.
func (r *Run) Fail(reason string) { r.Failures = append(r.Failures, reason) }

// Label distinguishes a run from the others of its report.
func (r *Run) Label() string {
	return fmt.Sprintf("%s, %s, %s", r.VM, r.Workload, Plural(int64(r.Threads), "thread"))
}

// Add applies the gates to a run, and records it.
func (r *Report) Add(run Run) {
	run.Failures = append([]string{}, run.Failures...)
	if run.Calls == 0 && len(run.Failures) == 0 {
		run.Fail("no calls were measured")
	}
	run.failForFaults(run.Counts, "")
	run.failForFaults(run.Warmup, " in the warm-up")
	if run.Calls > 0 {
		run.failForGates(r.Gates)
	}
	run.Passed = len(run.Failures) == 0 && run.Outcome == Completed
	for _, reason := range run.Failures {
		r.Fail(run.Outcome.Status(), run.Label()+": "+reason)
	}
	r.Runs = append(r.Runs, run)
}

func (r *Run) failForFaults(c Counts, when string) {
	if c.Wrong != nil && *c.Wrong > 0 {
		r.Fail(Plural(*c.Wrong, "wrong result") + when)
	}
	if c.Exceptions > 0 {
		r.Fail(Plural(c.Exceptions, "exception") + when)
	}
	if c.Lost > 0 {
		r.Fail(Plural(c.Lost, "call") + " lost" + when + ", because a thread could not be started or attached")
	}
}

func (r *Run) failForGates(g Gates) {
	limit := func(name string, latency int64, most time.Duration) {
		if most > 0 && latency > int64(most) {
			r.Fail(fmt.Sprintf("%s is %s, above --max-%[1]s %[3]v", name, Nanos(float64(latency)), most))
		}
	}
	limit("p99", r.Latency.P99, g.MaxP99)
	limit("p999", r.Latency.P999, g.MaxP999)
	if r.CallsPerSecond < g.MinRate {
		r.Fail(fmt.Sprintf("%.1f calls/s is below --min-rate %.10g", r.CallsPerSecond, g.MinRate))
	}
}

// WriteJSON writes the report for programs.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}
