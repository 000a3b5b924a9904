package loadtest

import (
	"math"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/troupe-vm/troupe/internal/loadtest/board"
	"github.com/troupe-vm/troupe/internal/loadtest/report"
)

// measurement gathers the records that make up a run.
type measurement struct {
	warmup, measured         report.Counts
	latencies                *hdrhistogram.Histogram
	longest, lastEnd, missed int64
}

func newMeasurement(checked bool) *measurement {
	m := &measurement{latencies: hdrhistogram.New(1, board.MaxLatency, board.SignificantDigits)}
	if checked {
		m.warmup.Wrong, m.measured.Wrong = new(int64), new(int64)
	}
	return m
}

func (m *measurement) add(r *board.Record) {
	addCounts(&m.warmup, &r.Warmup)
	addCounts(&m.measured, &r.Measured)
	for i := range r.Measured.Histogram {
		if calls := r.Measured.Histogram[i].Load(); calls > 0 {
			m.record(board.LatencyAt(i), calls)
		}
	}
	m.longest, m.lastEnd = max(m.longest, r.Measured.Longest.Load()), max(m.lastEnd, r.Measured.LastEnd.Load())
}

func addCounts(to *report.Counts, t *board.Tally) {
	to.Calls += t.Calls.Load()
	to.Lost += t.Lost.Load()
	to.Exceptions += t.Exceptions.Load()
	to.Attaches += t.Attaches.Load()
	if to.Wrong != nil {
		*to.Wrong += t.Wrong.Load()
	}
}

func (m *measurement) record(latency, calls int64) {
	_ = m.latencies.RecordValues(min(latency, board.MaxLatency), calls) // fails only out of range
}

// fill gives run its figures, for calls that took the given nanoseconds in all.
func (m *measurement) fill(run *report.Run, elapsed int64) {
	run.Counts, run.Warmup, run.Missed = m.measured, m.warmup, m.missed
	run.Seconds = time.Duration(elapsed).Seconds()
	if elapsed > 0 {
		run.CallsPerSecond = float64(run.Calls) / run.Seconds
	}
	run.Percentiles = []report.Percentile{}
	total := float64(m.latencies.TotalCount())
	if total == 0 {
		return
	}
	// The histogram answers with the top of a counter's range, which no call may have reached.
	at := func(percentile float64) int64 { return min(m.latencies.ValueAtPercentile(percentile), m.longest) }
	run.Latency = report.Latency{Mean: min(int64(m.latencies.Mean()), m.longest), P50: at(50), P90: at(90), P99: at(99), P999: at(99.9), Max: m.longest}
	const stepsPerNine = 8
	for step := 0.0; math.Pow(10, step/stepsPerNine) <= total; step++ {
		percentile := 100 - 100*math.Pow(10, -step/stepsPerNine)
		run.Percentiles = append(run.Percentiles, report.Percentile{Percentile: percentile, Latency: at(percentile)})
	}
}

// timelineOf joins the board's slices into few enough to plot.
func timelineOf(b *board.Board) []report.Pause {
	const mostPoints = 240
	used := board.Slices
	for used > 0 && b.Timeline[used-1].Load() == 0 {
		used--
	}
	points, joined := []report.Pause{}, used/mostPoints+1
	for first := 0; first < used; first += joined {
		var worst report.Pause
		for i := first; i < min(first+joined, used); i++ {
			if length := b.Timeline[i].Load(); length > worst.Length {
				worst = report.Pause{At: time.Duration(int64(i) << b.SliceShift).Seconds(), Length: length}
			}
		}
		if worst.Length > 0 {
			points = append(points, worst)
		}
	}
	return points
}
