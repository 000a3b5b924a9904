package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

//go:embed page.html
var pageTemplate string

// page is what page.html shows.
type page struct {
	*Report
	CommandLine string
	MemorySize  string
	Headings    []string
	Rows        []row
	Sections    []section
}

type row struct {
	Passed bool
	Cells  []string
}

type section struct {
	Title  string
	Charts []chart
}

// colors is how many page.html defines.
const colors = 8

// WriteHTML writes the report as one page, which has no script and loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	t, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	p := page{
		Report: r, CommandLine: shellWords(r.Command), Headings: headings(),
		MemorySize: fmt.Sprintf("%.1f GiB", float64(r.Machine.Memory)/(1<<30)), Sections: r.sections(),
	}
	for i := range r.Runs {
		p.Rows = append(p.Rows, row{r.Runs[i].Passed, r.Runs[i].cells()})
	}
	return t.Execute(w, p)
}

func shellWords(words []string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_+=.,:/@%"
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// sections gives each workload its charts. A program's callbacks share one process, and so one section.
func (r *Report) sections() (sections []section) {
	measured := slices.DeleteFunc(slices.Clone(r.Runs), func(run Run) bool { return run.Calls == 0 })
	if len(measured) > 0 && measured[0].Attach == "" {
		name := func(run *Run) string { return run.Via + " " + run.Workload } // C may call one method both ways
		return []section{{"Callbacks", []chart{
			throughputChart(measured, name), latencyChart(measured, name, name), pauseChart("Pauses over time", &measured[0], pauseAxis(measured)),
		}}}
	}
	vm := func(run *Run) string { return run.VM }
	threads := func(run *Run) string { return Plural(int64(run.Threads), "thread") }
	both := func(run *Run) string { return vm(run) + ", " + threads(run) }
	for _, runs := range groupBy(measured, func(run *Run) string { return run.Workload }) {
		charts := []chart{throughputChart(runs, vm), latencyChart(runs, both, threads)}
		for i := range runs {
			charts = append(charts, pauseChart("Pauses over time: "+both(&runs[i]), &runs[i], pauseAxis(runs)))
		}
		sections = append(sections, section{runs[0].Workload, charts})
	}
	return sections
}

// groupBy keeps the groups in the order of their first runs.
func groupBy(runs []Run, key func(*Run) string) (groups [][]Run) {
	for _, run := range runs {
		i := slices.IndexFunc(groups, func(group []Run) bool { return key(&group[0]) == key(&run) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], run)
	}
	return groups
}

// style dashes the reference's lines.
func style(color int, run *Run) string {
	if run.VM == "hotspot" {
		return fmt.Sprint("dashed c", color%colors)
	}
	return fmt.Sprint("c", color%colors)
}

func throughputChart(runs []Run, name func(*Run) string) chart {
	var all []series
	x := axis{logarithmic: true}
	for i, group := range groupBy(runs, name) {
		s := series{Name: name(&group[0]), Class: style(i, &group[0]), Line: true, Marked: true}
		slices.SortStableFunc(group, func(a, b Run) int { return a.Threads - b.Threads })
		for _, run := range group {
			threads := float64(max(run.Threads, 1))
			s.Points = append(s.Points, point{threads, run.CallsPerSecond, run.Label() + ": " + Count(run.CallsPerSecond) + " calls/s"})
			x.ticks = append(x.ticks, tick{threads, strconv.Itoa(run.Threads)})
		}
		all = append(all, s)
	}
	slices.SortFunc(x.ticks, func(a, b tick) int { return cmp.Compare(a.At, b.At) })
	x.ticks = slices.Compact(x.ticks)
	_, _, high := extent(all)
	return plot("Throughput by threads, in calls a second", "threads", x, linearAxis(high, Count), all)
}

// latencyChart stretches the tail: a percentile's X is the N of "one call in N is slower".
func latencyChart(runs []Run, name, color func(*Run) string) chart {
	var all []series
	for i, group := range groupBy(runs, color) {
		for _, run := range group {
			s := series{Name: name(&run), Class: style(i, &run), Line: true, Marked: len(run.Percentiles) == 1}
			for _, p := range run.Percentiles {
				s.Points = append(s.Points, point{100 / (100 - p.Percentile), float64(p.Latency), Nanos(float64(p.Latency))})
			}
			all = append(all, s)
		}
	}
	right, low, high := extent(all)
	x := decadeAxis(1, right, func(n float64) string {
		return strconv.FormatFloat(100-100/n, 'f', max(0, int(math.Round(math.Log10(n)))-2), 64)
	})
	return plot("Latency percentiles", "percentile", x, decadeAxis(low, high, Nanos), all)
}

func pauseSeries(run *Run) []series {
	all := []series{
		{Name: "longest call", Class: "c0", Line: true, Marked: len(run.LongestCalls) == 1},
		{Name: Plural(int64(len(run.Collections)), "collector pause"), Class: "c1", Marked: true},
	}
	for i, pauses := range [][]Pause{run.LongestCalls, run.Collections} {
		for _, p := range pauses {
			all[i].Points = append(all[i].Points, point{p.At, float64(p.Length), fmt.Sprintf("%s at %.3f s", Nanos(float64(p.Length)), p.At)})
		}
	}
	return all
}

// pauseAxis suits all the runs, so that their charts can be compared by eye.
func pauseAxis(runs []Run) axis {
	var all []series
	for i := range runs {
		all = append(all, pauseSeries(&runs[i])...)
	}
	_, low, high := extent(all)
	return decadeAxis(low, high, Nanos)
}

func pauseChart(title string, run *Run, y axis) chart {
	// The last calls end just after a round time, and should not add a step to the axis.
	const overhang = 1.02
	all := pauseSeries(run)
	right, _, _ := extent(all)
	return plot(title, "seconds", linearAxis(right/overhang, func(s float64) string { return fmt.Sprintf("%.6g", s) }), y, all)
}
