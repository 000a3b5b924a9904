package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// The plot's geometry, in pixels.
const (
	plotWidth, plotLeft, plotRight = 760, 230, 700
	plotTop, plotMargin            = 70, 30
	barHeight, rowGap, suiteGap    = 12, 5, 12
)

// barColors has one for each reference, and suits colour-blind readers.
var barColors = [...]string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000"}

// plot draws each time ratio as a bar that starts at 1. The scale is logarithmic, so that
// twice as fast and twice as slow are equally long.
func (r *report) plot() string {
	low, high := -1.0, 1.0 // powers of two
	for _, name := range r.names {
		for _, reference := range r.references {
			power := math.Log2(r.ratio(name, reference, timeOf))
			low, high = min(low, math.Floor(power)), max(high, math.Ceil(power))
		}
	}
	x := func(ratio float64) float64 { return plotLeft + (math.Log2(ratio)-low)/(high-low)*(plotRight-plotLeft) }

	var grid, bars strings.Builder
	text := func(x float64, y int, attributes, words string) {
		fmt.Fprintf(&bars, "<text x=\"%.1f\" y=\"%d\" %s>%s</text>\n", x, y, attributes, html.EscapeString(words))
	}
	bar := func(from, to float64, y, reference int) {
		fmt.Fprintf(&bars, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", min(from, to), y, math.Abs(to-from), barHeight-1, barColors[reference])
	}
	const baseline, rightAligned = barHeight - 2, `text-anchor="end"`
	y := plotTop
	group := func(title, weight string, names []string) {
		text(10, y+baseline, `font-weight="`+weight+`"`, title)
		for i, reference := range r.references {
			ratio := r.geomean(names, reference, timeOf)
			bar(x(1), x(ratio), y, i)
			if ratio < 1 {
				text(x(ratio)-4, y+baseline, rightAligned, twoPlaces(ratio))
			} else {
				text(x(ratio)+4, y+baseline, "", twoPlaces(ratio))
			}
			y += barHeight
		}
		y += rowGap
	}
	for _, suite := range groups {
		if names := r.in(suite); len(names) > 0 {
			group(suite+", geometric mean", "bold", names)
			for _, name := range names {
				group(strings.TrimPrefix(name, suite+"/"), "normal", []string{name})
			}
			y += suiteGap
		}
	}
	for power := low; power <= high; power++ {
		at, color := x(math.Exp2(power)), "#ddd"
		if power == 0 {
			color = "#333"
		}
		fmt.Fprintf(&grid, "<path d=\"M%.1f %dV%d\" stroke=\"%s\"/>\n", at, plotTop-rowGap, y, color)
		for _, y := range []int{plotTop - 2*rowGap, y + barHeight + 2} {
			text(at, y, `text-anchor="middle"`, fmt.Sprintf("%.3g×", math.Exp2(power)))
		}
	}
	text(10, 20, `font-size="14" font-weight="bold"`, "Time of "+r.subjectName()+" divided by HotSpot's: left is faster")
	for i, reference := range r.references {
		at := 10 + 110*float64(i)
		bar(at, at+barHeight, 30, i)
		text(at+barHeight+4, 30+baseline, "", "against "+reference)
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="11">`+
		"\n<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n%s%s</svg>\n", plotWidth, y+plotMargin, &grid, &bars)
}
