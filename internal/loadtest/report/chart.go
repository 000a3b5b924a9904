package report

import (
	"fmt"
	"math"
	"strings"
)

// A chart is a plot laid out for page.html, which draws it as SVG.
type chart struct {
	Title, XLabel  string
	XTicks, YTicks []tick
	Series         []series
}

// The plot's area, within the view box that page.html declares.
const (
	plotLeft, plotRight = 62, 500
	plotTop, plotBottom = 12, 222
)

type tick struct {
	At    float64
	Label string
}

// A series is a line, marks, or both.
type series struct {
	Name, Class  string
	Line, Marked bool
	Points       []point
}

// A point is in the data's units until plot places it.
type point struct {
	X, Y float64
	Note string
}

// Path returns the points as an SVG polyline takes them.
func (s series) Path() string {
	var path strings.Builder
	for _, p := range s.Points {
		fmt.Fprintf(&path, "%g,%g ", p.X, p.Y)
	}
	return path.String()
}

// An axis has ticks in the data's units. The first and the last are its ends.
type axis struct {
	ticks       []tick
	logarithmic bool
}

func (a axis) place(value, from, to float64) float64 {
	low, high := a.ticks[0].At, a.ticks[len(a.ticks)-1].At
	if a.logarithmic {
		low, high, value = math.Log(low), math.Log(high), math.Log(max(value, low))
	}
	share := 0.5
	if high > low {
		share = (value - low) / (high - low)
	}
	return math.Round(10*(from+share*(to-from))) / 10
}

func (a axis) placeTicks(from, to float64) (placed []tick) {
	for _, t := range a.ticks {
		placed = append(placed, tick{a.place(t.At, from, to), t.Label})
	}
	return placed
}

// linearAxis runs from zero past top in a few round steps.
func linearAxis(top float64, label func(float64) string) (a axis) {
	const mostSteps = 6
	if top <= 0 {
		top = 1
	}
	step := math.Pow(10, math.Floor(math.Log10(top/mostSteps)))
	for _, factor := range []float64{2, 2.5, 2} {
		if top > mostSteps*step {
			step *= factor
		}
	}
	for i := range int(math.Ceil(top/step)) + 1 {
		a.ticks = append(a.ticks, tick{float64(i) * step, label(float64(i) * step)})
	}
	return a
}

// decadeAxis has the powers of ten that enclose low and high.
func decadeAxis(low, high float64, label func(float64) string) axis {
	a, first := axis{logarithmic: true}, math.Floor(math.Log10(max(low, 1)))
	for power := first; power <= max(first+1, math.Ceil(math.Log10(max(high, 1)))); power++ {
		a.ticks = append(a.ticks, tick{math.Pow(10, power), label(math.Pow(10, power))})
	}
	return a
}

// extent returns the greatest X, and the range of Y.
func extent(all []series) (right, low, high float64) {
	low = math.Inf(1)
	for _, s := range all {
		for _, p := range s.Points {
			right, low, high = max(right, p.X), min(low, p.Y), max(high, p.Y)
		}
	}
	return right, min(low, high), high
}

// plot lays the series out, in place.
func plot(title, xLabel string, x, y axis, all []series) chart {
	for _, s := range all {
		for i, p := range s.Points {
			s.Points[i].X, s.Points[i].Y = x.place(p.X, plotLeft, plotRight), y.place(p.Y, plotBottom, plotTop)
		}
	}
	return chart{title, xLabel, x.placeTicks(plotLeft, plotRight), y.placeTicks(plotBottom, plotTop), all}
}
