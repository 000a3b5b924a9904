package board

import (
	"math/bits"
	"sync/atomic"
)

// A Tally's histogram has the layout of an HDR histogram with two significant
// digits. It is laid out here because generated code fills it.
const (
	// SignificantDigits is the histogram's precision.
	SignificantDigits = 2
	// PrecisionBits is how many bits of a latency are kept after its highest.
	PrecisionBits = 7
	// MaxLatency is where the histogram ends: more than two hours.
	MaxLatency = 1<<latencyBits - 1

	latencyBits = 43
	counters    = (latencyBits - PrecisionBits + 1) << PrecisionBits
)

// Tally counts the calls of one phase.
type Tally struct {
	Calls      atomic.Int64
	Wrong      atomic.Int64
	Lost       atomic.Int64 // calls that could not be made, for want of a thread or an attachment
	Exceptions atomic.Int64
	Attaches   atomic.Int64
	Threads    atomic.Int64 // that have made a call; counted only for a program's callback
	FirstStart atomic.Int64 // likewise
	LastEnd    atomic.Int64
	Longest    atomic.Int64
	_          [7]int64

	Histogram [counters]atomic.Int64
}

// Count records a call. Any number of threads may use it at once.
func (t *Tally) Count(start, end int64) {
	if t.FirstStart.Load() == 0 {
		t.FirstStart.CompareAndSwap(0, start)
	}
	t.Histogram[counterOf(end-start)].Add(1)
	raise(&t.Longest, end-start)
	raise(&t.LastEnd, end)
	t.Calls.Add(1)
}

func counterOf(latency int64) int {
	latency = min(latency, MaxLatency)
	shift := max(0, bits.Len64(uint64(latency))-PrecisionBits-1)
	return shift<<PrecisionBits + int(latency>>shift)
}

// LatencyAt returns the least latency that the histogram's i-th counter stands for.
func LatencyAt(i int) int64 {
	shift := max(0, i>>PrecisionBits-1)
	return int64(i-shift<<PrecisionBits) << shift
}
