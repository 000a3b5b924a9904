package main

import (
	"encoding/json"
	"encoding/xml"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// suiteOf makes a directory of programs with the real measure command, and benchmarks that need no compiler.
func suiteOf(t *testing.T, files map[string]string) (flags []string, out string) {
	t.Helper()
	dir := t.TempDir()
	measure, err := os.ReadFile("programs/harness/measure.c")
	if err != nil {
		t.Fatal(err)
	}
	files["harness/measure.c"] = string(measure)
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	out = filepath.Join(dir, "out")
	return []string{"-quick", "-programs", dir, "-cache", filepath.Join(dir, "cache"), "-out", out, "-vm", filepath.Join(dir, "vm")}, out
}

func TestRunWritesItsReportsAndNamesFailures(t *testing.T) {
	flags, out := suiteOf(t, map[string]string{
		"vm":              "#!/bin/sh\n[ \"$1\" = -Xflag ] && shift\n[ \"$1\" = -Dsame ] && exec \"$JDK/bin/java\" \"$@\"\necho other\n",
		"apps/Same.args":  "# The same output.\n-Dsame --version\n",
		"apps/Other.args": "--version\n",
		"apps/Left.args":  "--version\n",
	})
	var printed strings.Builder
	err := run(t.Context(), append(flags, "apps/Same", "-flags", "-Xflag", "apps/Other"), &printed)
	if err == nil || err.Error() != "1 of 2 benchmarks failed" || !strings.Contains(printed.String(), "FAIL apps/Other: on vm: checksum") {
		t.Fatalf("the run ended with %v, and printed:\n%s", err, &printed)
	}
	read := func(name string) []byte {
		text, err := os.ReadFile(filepath.Join(out, name))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	var r report
	if err := json.Unmarshal(read("results.json"), &r); err != nil {
		t.Fatal(err)
	}
	same := r.Benchmarks["apps/Same"]
	if want := same[subject].Time / same["c2"].Time; !(math.Abs(r.Suites["apps"]["c2"].Time-want) < 1e-9) || same[subject].RSS < 1000 {
		t.Errorf("the suite's ratios are %v, from the figures %v", r.Suites, same)
	}
	if table := string(read("results.md")); !strings.Contains(table, "| apps/Same ") || !strings.Contains(table, "`apps/Other` failed") {
		t.Errorf("the table is:\n%s", table)
	}
	var plot struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal(read("ratios.svg"), &plot); err != nil || !strings.Contains(strings.Join(plot.Texts, "|"), "Same|"+twoPlaces(r.Geomean["c2"])) {
		t.Errorf("the plot says %q: %v", plot.Texts, err)
	}
}

// In place of a program, a script gives a time that tells which home, flags and cache it had.
func TestLargeMeasuresAFirstAndACachedRun(t *testing.T) {
	flags, out := suiteOf(t, map[string]string{
		"vm":              "#!/bin/sh\n[ \"$1\" = jdk ] && mkdir \"$2\" && touch \"$2/subject\"\n",
		"ecosystem/build": "#!/bin/sh\n[ \"$1\" = shop ]\n",
		"ecosystem/run":   "#!/bin/sh\n. \"$2\"\n",
		"large/Same.sh": `# program: shop
			echo same
			mkdir -p "$XDG_CACHE_HOME" && echo >>"$XDG_CACHE_HOME/runs"
			if [ -f "$JAVA_HOME/subject" ]; then ns=$((60 / $(wc -l <"$XDG_CACHE_HOME/runs"))); else ns=20; fi
			case $VM_FLAGS in
			-XX:AOTCacheOutput=*) touch "${VM_FLAGS#*=}" ;;
			*-XX:AOTCache=*) [ -f "${VM_FLAGS##*=}" ] && ns=10 ;;
			esac
			echo $ns 1024 7 >Shop-request.figure`,
		"large/Other.sh":  "# program: shop\necho $JAVA_HOME; echo 1 1 >Other.figure",
		"large/Silent.sh": "# program: shop\necho same",
	})
	var printed strings.Builder
	err := run(t.Context(), append(flags, "-ecosystem", filepath.Join(out, "../ecosystem"), "-vs", "c2,aot", "-rounds", "2"), &printed)
	table := strings.Join(strings.Fields(printed.String()), " ")
	for _, want := range []string{
		"| large-first/Shop-request | 60.00 ns | 20.00 ns | 3.00 | 10.00 ns | 6.00 | 1 MB |",
		"| large/Shop-request | 30.00 ns | 20.00 ns | 1.50 | 10.00 ns | 3.00 | 1 MB |",
		"| its 99th percentile | 7.00 ns |",
		"| large | 1.50 | 3.00 | 1.00 | | large-first | 3.00 | 6.00 | 1.00 |",
		"FAIL large/Other: on vm: its output differs",
		"FAIL large/Silent: in HotSpot's training run: it wrote no figure",
	} {
		if err == nil || !strings.Contains(table, want) {
			t.Errorf("the run ended with %v, and did not print %q:\n%s", err, want, &printed)
		}
	}
}

func TestArguments(t *testing.T) {
	built := builds{harness: "/h", "gc": "/g", "native": "/n", "apps": "/a"}
	for name, want := range map[string]string{
		"gc/LiveSet":              "-Xmx512m -cp /g:/h LiveSet 18000 9000",
		"native/UpcallThreads-16": "-cp /n:/h UpcallThreads 3000 1500 16",
		"apps/H2":                 "-cp /a/classes.jar:/usr/share/java/h2.jar H2",
		"apps/Javac":              "-m jdk.compiler/com.sun.tools.javac.Main -nowarn -proc:none -d . --module-source-path /a/src --module java.net.http",
	} {
		chosen, err := choose("programs", []string{name})
		if err != nil || len(chosen) != 1 {
			t.Fatalf("%s names %d benchmarks: %v", name, len(chosen), err)
		}
		if got := strings.Join(chosen[0].arguments(fullPlan, built), " "); got != want {
			t.Errorf("%s runs with %s, want %s", name, got, want)
		}
	}
	if _, err := choose("programs", []string{"peak/Nothing"}); err == nil {
		t.Error("an unknown benchmark is accepted")
	}
}

func TestMeans(t *testing.T) {
	if f := medians([]sample{{9, 1, 0, 4}, {1, 5, 0, 8}, {2, 3, 0, 7}}); f.sample != (sample{2, 3, 0, 7}) {
		t.Errorf("the medians are %v", f.sample)
	}
	of := func(vm, c2 float64) map[string]figure {
		return map[string]figure{subject: {sample: sample{Time: vm}}, "c2": {sample: sample{Time: c2}}}
	}
	r := report{Benchmarks: map[string]map[string]figure{"a": of(8, 1), "b": of(1, 2)}}
	if mean := r.geomean([]string{"a", "b"}, "c2", timeOf); math.Abs(mean-2) > 1e-9 {
		t.Errorf("the geometric mean of 8 and 1/2 is %v", mean)
	}
}
