package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// row pads its cells, so that a table also reads well in a terminal.
func row(first string, cells ...string) string {
	line := fmt.Sprintf("| %-30s |", first)
	for _, cell := range cells {
		line += fmt.Sprintf(" %9s |", cell)
	}
	return line + "\n"
}

func tableHead(first string, cells ...string) string {
	return row(first, cells...) + row(strings.Repeat("-", 30), slices.Repeat([]string{"--------:"}, len(cells))...)
}

func duration(ns float64) string {
	for i, unit := range []string{"s", "ms", "µs"} {
		if size := []float64{1e9, 1e6, 1e3}[i]; ns >= size {
			return fmt.Sprintf("%.2f %s", ns/size, unit)
		}
	}
	return fmt.Sprintf("%.2f ns", ns)
}

func twoPlaces(ratio float64) string { return fmt.Sprintf("%.2f", ratio) }

// subjectName is the measured launcher, with its flags.
func (r *report) subjectName() string {
	command := r.Launchers[subject]
	return strings.Join(append([]string{filepath.Base(command[0])}, command[1:]...), " ")
}

// heading starts the table of benchmarks.
func (r *report) heading() string {
	name := filepath.Base(r.Launchers[subject][0])
	cells := []string{name}
	for _, reference := range r.references {
		cells = append(cells, reference, "ratio")
	}
	return tableHead("time per op", append(cells, "RSS", "RSS "+r.references[0], "ratio")...)
}

// rows are one benchmark's lines in that table.
func (r *report) rows(name string) string {
	figures, first := r.Benchmarks[name], r.references[0]
	times := func(of func(sample) float64) []string {
		cells := []string{duration(of(figures[subject].sample))}
		for _, reference := range r.references {
			cells = append(cells, duration(of(figures[reference].sample)), twoPlaces(r.ratio(name, reference, of)))
		}
		return cells
	}
	megabytes := func(launcher string) string { return fmt.Sprintf("%.0f MB", figures[launcher].RSS/1024) }
	lines := row(name, append(times(timeOf), megabytes(subject), megabytes(first), twoPlaces(r.ratio(name, first, rssOf)))...)
	if figures[subject].Stall > 0 {
		lines += row("  its longest stall", append(times(stallOf), "", "", "")...)
	}
	if figures[subject].P99 > 0 {
		lines += row("  its 99th percentile", append(times(p99Of), "", "", "")...)
	}
	return lines
}

// summary is the table of suites, and the conditions of the run.
func (r *report) summary() string {
	line := func(title string, names []string) string {
		if len(names) == 0 {
			return ""
		}
		var cells []string
		for _, reference := range r.references {
			cells = append(cells, twoPlaces(r.geomean(names, reference, timeOf)))
		}
		return row(title, append(cells, twoPlaces(r.geomean(names, r.references[0], rssOf)))...)
	}
	var titles []string
	for _, reference := range r.references {
		titles = append(titles, "time/"+reference)
	}
	text := tableHead("geometric mean", append(titles, "RSS/"+r.references[0])...)
	for _, suite := range groups {
		text += line(suite, r.in(suite))
	}
	kind := "full"
	if r.Quick {
		kind = "quick"
	}
	return text + line("all", r.names) + fmt.Sprintf("\nA ratio is `%s` divided by HotSpot (%s): lower is better.\n"+
		"A %s run of %.0f s on %d CPUs (%s), with a load of %.1f at the start.\n", r.subjectName(), r.JDK, kind, r.Seconds, r.CPUs, r.CPU, r.Load)
}

func (r *report) markdown() string {
	text := r.summary() + "\n![The ratio of each benchmark](ratios.svg)\n\n" + r.heading()
	for _, name := range r.names {
		text += r.rows(name)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Failures)) {
		text += fmt.Sprintf("\n`%s` failed:\n\n```\n%s\n```\n", name, r.Failures[name])
	}
	return text
}
