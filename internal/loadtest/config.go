// Package loadtest runs troupe-load's tests and applies its gates to the results.
//
// Each run, which is one workload with one number of threads on one VM, gets a new
// process. In it the Java harness hands a callback to a generated driver, whose
// pthreads count their calls on a board of shared memory. This package watches the
// board and the process, and turns what it saw into a report. For a program of the
// user's own there is no driver, and an observer in the VM fills the board.
package loadtest

import (
	"errors"
	"fmt"
	"time"

	"github.com/troupe-vm/troupe/internal/loadtest/report"
)

// The names of the VMs.
const (
	Troupe  = "troupe"
	HotSpot = "hotspot"
)

// Config says what to test. Exactly one of Workloads, Target and Program is set.
type Config struct {
	VMs       []string
	VMOptions []string
	// Troupe is the command that starts Troupe, and Observed the one that starts it
	// with an observer. The arguments of the java command follow each.
	Troupe, Observed []string

	Workloads []string // built in
	Target    *Target
	Program   []string // the arguments of the java command

	Threads        []int
	JNI            bool
	AttachEachCall bool
	CallsPerThread int64         // 0 for threads that last the run
	CollectEvery   time.Duration // 0 to leave it to the workload

	Warmup, Duration time.Duration
	Rate             float64       // calls a second, over all threads; 0 for unlimited
	Timeout          time.Duration // for each process; 0 for the default

	Gates report.Gates
}

// Target is a method of the user's.
type Target struct {
	// The name of a method may be followed by its parameters' types, as in accept(String,int).
	ClassPath, Class, Method string
	// Arguments has a word for each parameter, or is empty for the defaults.
	Arguments []string
	// These name other methods of Class, or are empty.
	Setup, Check, Teardown string
}

// ErrUsage marks a mistake in what the user asked for.
var ErrUsage = errors.New("bad usage")

type usageError string

func (e usageError) Error() string      { return string(e) }
func (usageError) Is(target error) bool { return target == ErrUsage }

func misuse(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }
