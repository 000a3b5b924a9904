package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Nanos writes a time to three digits, such as "1.25 ms".
func Nanos(n float64) string { return scaled(n, " ns", " µs", " ms", " s") }

// Count writes a number to three digits, such as "12.5M".
func Count(n float64) string { return scaled(n, "", "k", "M", "G") }

// scaled takes units that are each a thousand times the last.
func scaled(n float64, units ...string) string {
	const roundsUp = 999.5
	for ; n >= roundsUp && len(units) > 1; units = units[1:] {
		n /= 1000
	}
	if n >= roundsUp {
		return fmt.Sprintf("%.0f%s", n, units[0])
	}
	return fmt.Sprintf("%.3g%s", n, units[0])
}

// Plural writes a number of things, such as "2 threads".
func Plural(n int64, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}

// wordColumns is how many of the table's columns hold words. The rest are figures.
const wordColumns = 3

func headings() []string {
	return []string{"vm", "workload", "via", "threads", "calls", "calls/s", "p50", "p99", "p99.9", "max", "attaches", "wrong", "exceptions", "result"}
}

func (r *Run) cells() []string {
	latency := func(n int64) string {
		if r.Latency.Max == 0 {
			return "-"
		}
		return Nanos(float64(n))
	}
	wrong, result := "-", "ok"
	if r.Wrong != nil {
		wrong = strconv.FormatInt(*r.Wrong, 10)
	}
	if r.Outcome != Completed {
		result = strings.ReplaceAll(string(r.Outcome), "_", " ")
	} else if !r.Passed {
		result = "FAILED"
	}
	return []string{
		r.VM, r.Workload, r.Via, strconv.Itoa(r.Threads), strconv.FormatInt(r.Calls, 10), Count(r.CallsPerSecond),
		latency(r.Latency.P50), latency(r.Latency.P99), latency(r.Latency.P999), latency(r.Latency.Max),
		strconv.FormatInt(r.Attaches, 10), wrong, strconv.FormatInt(r.Exceptions, 10), result,
	}
}

// WriteTable writes a line for each run, for a terminal.
func (r *Report) WriteTable(w io.Writer) {
	if len(r.Runs) == 0 {
		return
	}
	rows := [][]string{headings()}
	for i := range r.Runs {
		rows = append(rows, r.Runs[i].cells())
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for i := range wordColumns {
		widths[i] *= -1 // which aligns them to the left
	}
	for _, row := range rows {
		cells := slices.Clone(row)
		for i, cell := range cells {
			cells[i] = fmt.Sprintf("%*s", widths[i], cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "  "))
	}
}
