package main

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/platform/host"
)

// A report is one run's figures. Its maps are keyed by suite or benchmark, and then by launcher.
type report struct {
	Launchers map[string][]string `json:"launchers"`
	Quick     bool                `json:"quick"`
	JDK       string              `json:"jdk"`
	CPU       string              `json:"cpu"`
	CPUs      int                 `json:"cpus"`
	Load      float64             `json:"load_at_start"`
	Seconds   float64             `json:"seconds"`

	Geomean    map[string]float64           `json:"geomean"`
	Suites     map[string]map[string]ratios `json:"suites"`
	Benchmarks map[string]map[string]figure `json:"benchmarks"`
	Failures   map[string]string            `json:"failures"`

	references []string
	names      []string // of the benchmarks, in the order in which they ran
}

// ratios are geometric means of the subject's figures divided by a reference's.
type ratios struct {
	Time float64 `json:"time"`
	RSS  float64 `json:"rss"`
}

func newReport(home jdk.Home, launchers []launcher, quick bool) *report {
	r := &report{
		Launchers: map[string][]string{}, Quick: quick, JDK: strings.TrimSpace(home.Implementor + " " + home.RuntimeVersion), CPUs: host.Processors(),
		Geomean: map[string]float64{}, Suites: map[string]map[string]ratios{}, Benchmarks: map[string]map[string]figure{}, Failures: map[string]string{},
	}
	for _, l := range launchers {
		if r.Launchers[l.name] = l.command; l.name != subject {
			r.references = append(r.references, l.name)
		}
	}
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if cpus, _ := proc.CPUInfo(); len(cpus) > 0 {
			r.CPU = cpus[0].ModelName
		}
		if load, err := proc.LoadAvg(); err == nil {
			r.Load = load.Load1
		}
	}
	return r
}

// groups are the suites as they are reported.
var groups = append(slices.Clip(suites), largeFirst)

func (r *report) add(name string, figures map[string]figure) {
	r.names, r.Benchmarks[name] = append(r.names, name), figures
	suite, _, _ := strings.Cut(name, "/")
	means := map[string]ratios{}
	for _, reference := range r.references {
		r.Geomean[reference] = r.geomean(r.names, reference, timeOf)
		means[reference] = ratios{r.geomean(r.in(suite), reference, timeOf), r.geomean(r.in(suite), reference, rssOf)}
	}
	r.Suites[suite] = means
}

// in returns the benchmarks of a suite that have figures.
func (r *report) in(suite string) []string {
	return slices.DeleteFunc(slices.Clone(r.names), func(name string) bool { return !strings.HasPrefix(name, suite+"/") })
}

func (r *report) ratio(name, reference string, of func(sample) float64) float64 {
	return of(r.Benchmarks[name][subject].sample) / of(r.Benchmarks[name][reference].sample)
}

func (r *report) geomean(names []string, reference string, of func(sample) float64) float64 {
	each := make([]float64, len(names))
	for i, name := range names {
		each[i] = r.ratio(name, reference, of)
	}
	return geometricMean(each)
}

func geometricMean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}

func (r *report) save(dir string) error {
	figures, err := json.MarshalIndent(r, "", " ")
	if err := errors.Join(err, os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	write := func(name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666) }
	return errors.Join(write("results.json", string(figures)+"\n"), write("results.md", r.markdown()), write("ratios.svg", r.plot()))
}
