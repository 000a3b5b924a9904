package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// suites are in the order in which they run.
var suites = []string{"peak", "wide", "native", "startup", "apps", "footprint", "gc", "heap", "latency", "threads", large}

// A benchmark is SUITE/Name.java, SUITE/Name.args or large/Name.sh, with one of its variants.
type benchmark struct {
	path, text string
	variant    string
	stretch    time.Duration // a multiplier
	timeout    time.Duration
}

func (b benchmark) suite() string { return filepath.Base(filepath.Dir(b.path)) }
func (b benchmark) stem() string {
	return strings.TrimSuffix(filepath.Base(b.path), filepath.Ext(b.path))
}

func (b benchmark) name() string {
	return strings.TrimSuffix(b.suite()+"/"+b.stem()+"-"+b.variant, "-")
}

// wholeProcess says that b is timed from outside, and not by the harness.
func (b benchmark) wholeProcess() bool {
	return slices.Contains([]string{"startup", "apps", "footprint"}, b.suite())
}

func (b benchmark) answersTo(word string) bool {
	return word == b.suite() || word == b.suite()+"/"+b.stem() || word == b.name()
}

// directive returns the words after "// name:" or "# name:" in b's file.
func (b benchmark) directive(name string) []string {
	for line := range strings.Lines(b.text) {
		for _, comment := range []string{"// ", "# "} {
			if words, found := strings.CutPrefix(line, comment+name+": "); found {
				return strings.Fields(words)
			}
		}
	}
	return nil
}

func (b benchmark) number(name string, otherwise int) (time.Duration, error) {
	words := b.directive(name)
	if words == nil {
		return time.Duration(otherwise), nil
	}
	n, err := strconv.Atoi(strings.Join(words, " "))
	if err != nil || n <= 0 {
		return 0, fmt.Errorf("%s: %s needs a positive number, not %q", b.path, name, words)
	}
	return time.Duration(n), nil
}

// arguments returns what follows the launcher and its flags.
func (b benchmark) arguments(p plan, built builds) (words []string) {
	out := built[b.suite()]
	if filepath.Ext(b.path) == ".args" {
		places := strings.NewReplacer("$SRC", filepath.Dir(b.path), "$OUT", out)
		for line := range strings.Lines(b.text) {
			line, _, _ = strings.Cut(line, "#")
			for word := range strings.FieldsSeq(line) {
				words = append(words, places.Replace(word))
			}
		}
		return words
	}
	classPath := []string{out, built[harness]}
	if b.wholeProcess() {
		classPath = []string{filepath.Join(out, classesJar)}
	}
	words = append(b.directive("flags"), "-cp", strings.Join(append(classPath, b.directive("classpath")...), ":"), b.stem())
	if b.wholeProcess() {
		return words
	}
	if libraries, _ := filepath.Glob(filepath.Join(out, "*.so")); libraries != nil {
		words = append([]string{"--enable-native-access=ALL-UNNAMED", "-Djava.library.path=" + out}, words...)
	}
	for _, period := range []time.Duration{p.warm, p.timed} {
		words = append(words, fmt.Sprint((period * b.stretch).Milliseconds()))
	}
	return append(words, strings.Fields(b.variant)...)
}

// read returns one benchmark for each variant of a file.
func read(path string) (variants []benchmark, err error) {
	const defaultSeconds = 120
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	b := benchmark{path: path, text: string(text)}
	if b.stretch, err = b.number("stretch", 1); err != nil {
		return nil, err
	}
	if b.timeout, err = b.number("timeout", defaultSeconds); err != nil {
		return nil, err
	}
	b.timeout *= time.Second
	for _, b.variant = range b.directive("variants") {
		variants = append(variants, b)
	}
	if variants == nil {
		variants = append(variants, b)
	}
	return variants, nil
}

// choose returns the benchmarks under root that answer to any of the words, or all if there are none.
func choose(root string, words []string) (chosen []benchmark, err error) {
	if root, err = filepath.Abs(root); err != nil {
		return nil, err
	}
	for _, suite := range suites {
		entries, _ := os.ReadDir(filepath.Join(root, suite)) // a directory need not have every suite
		for _, entry := range entries {
			if !slices.Contains([]string{".java", ".args", ".sh"}, filepath.Ext(entry.Name())) {
				continue
			}
			variants, err := read(filepath.Join(root, suite, entry.Name()))
			if err != nil {
				return nil, err
			}
			chosen = append(chosen, variants...)
		}
	}
	if chosen == nil {
		return nil, fmt.Errorf("no benchmarks in %s", root)
	}
	for _, word := range words {
		if !slices.ContainsFunc(chosen, func(b benchmark) bool { return b.answersTo(word) }) {
			return nil, fmt.Errorf("no such suite or benchmark: %s", word)
		}
	}
	return slices.DeleteFunc(chosen, func(b benchmark) bool { return words != nil && !slices.ContainsFunc(words, b.answersTo) }), nil
}
