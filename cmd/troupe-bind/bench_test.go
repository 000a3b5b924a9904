package main

import (
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// BenchmarkAgainstJNI compares bound calls with the same calls of HotSpot through cgo. It needs a C compiler.
// The two run in turn, each in a process of its own, and the quickest of five rounds counts.
func BenchmarkAgainstJNI(b *testing.B) {
	classes, overlay := bindZoo(b)
	home, dir := jdktest.Home(b), b.TempDir()
	include, server := filepath.Join(home.Dir, "include"), filepath.Join(home.LibDir(), "server")
	command(b, nil, "go", "build", overlay, "-o", filepath.Join(dir, "bound"), "./testdata/bound")
	command(b, []string{"CGO_ENABLED=1", "CGO_CFLAGS=-O2 -I" + include + " -I" + include + "/linux", "CGO_LDFLAGS=-L" + server + " -Wl,-rpath," + server + " -ljvm"},
		"go", "test", "-vet=off", "-c", "-o", filepath.Join(dir, "jni"), "./testdata/jni")
	least := map[string]float64{}
	for range 5 {
		for _, side := range []string{"bound", "jni"} {
			out := command(b, []string{"ZOO_CLASSES=" + classes}, filepath.Join(dir, side), "-test.run=-", "-test.bench=.", "-test.benchtime=500ms")
			for _, line := range regexp.MustCompile(`Benchmark([A-Za-z]+)\S*\s+\d+\s+([\d.]+) ns/op`).FindAllStringSubmatch(out, -1) {
				key := line[1] + "-" + side
				if time, _ := strconv.ParseFloat(line[2], 64); least[key] == 0 || time < least[key] {
					least[key] = time
				}
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for _, call := range []string{"Static", "Instance", "String"} {
		bound, jni := least[call+"-bound"], least[call+"-jni"]
		if bound == 0 || jni == 0 {
			b.Fatalf("%s is missing from %v", call, least)
		}
		b.Logf("%s: %.0f ns bound, %.0f ns through JNI", call, bound, jni)
		b.ReportMetric(bound/jni, call+"-ratio")
	}
}
