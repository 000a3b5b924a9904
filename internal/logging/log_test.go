package logging

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func rule(t *testing.T, text string) Rule {
	t.Helper()
	fields := strings.Split(text+":::", ":")
	r, err := ParseRule(fields[0], fields[1], fields[2], fields[3])
	check(t, err)
	return r
}

func open(t *testing.T, text string, async Async, out io.Writer) *Log {
	t.Helper()
	log, err := Settings{Rules: []Rule{rule(t, text)}, Async: async}.Open(out, out)
	check(t, err)
	return log
}

// run opens a log, writes a line for each word, and closes it.
func run(t *testing.T, text, words string) (printed string) {
	t.Helper()
	var out bytes.Buffer
	log := open(t, text, Synchronous, &out)
	for word := range strings.SplitSeq(words, " ") {
		log.Printf(GC, Info, "%s", word)
	}
	check(t, log.Close())
	return out.String()
}

func expectFiles(t *testing.T, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	check(t, err)
	got := map[string]string{}
	for _, entry := range entries {
		text, _ := os.ReadFile(entry.Name())
		got[entry.Name()] = strings.Join(strings.Fields(string(text)), " ")
	}
	if !maps.Equal(got, want) {
		t.Errorf("the files are %q, want %q", got, want)
	}
}

func TestDecorators(t *testing.T) {
	const date = `\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}`
	for decorators, want := range map[string]string{
		"":                  `\[\d+\.\d{3}s\]\[info\]\[gc\] x`,
		"none":              `x`,
		"tags,PID,utc,time": `\[` + date + `[+-]\d{4}\]\[` + date + `\+0000\]\[` + strconv.Itoa(os.Getpid()) + `\]\[gc\] x`,
		"tm,um,tn,un,hn,ti": `\[\d{13}ms\]\[\d+ms\]\[\d+ns\]\[\d+ns\]\[` + regexp.QuoteMeta(hostname()) + `\]\[\d+\] x`,
	} {
		if got := run(t, "gc::"+decorators, "x"); !regexp.MustCompile("^" + want + "\n$").MatchString(got) {
			t.Errorf("%q gives %q", decorators, got)
		}
	}
}

func TestLayout(t *testing.T) {
	var out bytes.Buffer
	log := open(t, "gc*::tags", Synchronous, &out)
	log.Printf(GCCPU, Info, "a")
	log.Printf(GC, Info, "b\nc")
	check(t, log.Apply(rule(t, "gc::none:foldmultilines=true")))
	log.Printf(GC, Info, "d\\\ne")
	if want := "[gc,cpu] a\n[gc    ] b\n[      ] c\n" + `d\\\ne` + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestRotation(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, "gc:log:none:filecount=2,filesize=4", "a b c d e f g")
	expectFiles(t, map[string]string{"log": "g", "log.0": "e f", "log.1": "c d"})

	// The next run keeps this one's file, in place of the oldest.
	check(t, os.Chtimes("log.1", time.Time{}, time.Now().Add(-time.Hour)))
	run(t, "gc:log:none:filecount=2", "h")
	expectFiles(t, map[string]string{"log": "h", "log.0": "e f", "log.1": "g"})
	run(t, "gc:log:none", "i")
	run(t, "gc:log:none:filecount=11", "j")
	run(t, "gc:log:none:filecount=0,filesize=1", "k l")
	expectFiles(t, map[string]string{"log": "k l", "log.0": "e f", "log.1": "g", "log.2": "h", "log.00": "i"})
}

func TestTheTargetOfALinkIsRotated(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.Symlink("target", "log"))
	run(t, "gc:log:none:filesize=1", "a")
	run(t, "gc:log:none", "b")
	expectFiles(t, map[string]string{"log": "b", "target": "b", "target.0": "a", "target.1": ""})
}

func TestFailureIsReportedOnceAndLosesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.MkdirAll("log.0/in the way", 0o755))
	if got := run(t, "gc:log:none:filecount=1,filesize=1", "a b c"); strings.Count(got, "Warning: -Xlog: rename") != 1 {
		t.Errorf("it prints %q", got)
	}
	expectFiles(t, map[string]string{"log": "a b c", "log.0": ""})
}

func TestChangesWhileRunning(t *testing.T) {
	t.Chdir(t.TempDir())
	log := open(t, "gc:%p-%hn:none", Stall, io.Discard)
	name := fmt.Sprintf("%d-%s", os.Getpid(), hostname())
	log.Printf(GC, Info, "a")
	check(t, log.Rotate())
	check(t, log.Apply(rule(t, "safepoint,gc=off:#2:none")))
	log.Printf(GC, Info, "b")
	log.Printf(Safepoint, Info, "c")
	if want := " #2: file=%p-%hn all=off,safepoint=info none foldmultilines=false,filecount=5,filesize=20480K,async=true (reconfigured)\n"; !strings.HasSuffix(log.Describe(), want) {
		t.Errorf("the description is\n%s", log.Describe())
	}
	check(t, log.Disable())
	if log.On(Safepoint, Error) || log.Apply(rule(t, "gc:#2")) == nil {
		t.Error("the file is still an output")
	}
	check(t, log.Close())
	expectFiles(t, map[string]string{name: "c", name + ".0": "a"})
}

// heldWriter takes nothing until it is released.
type heldWriter struct {
	released chan struct{}
	bytes.Buffer
}

func (w *heldWriter) Write(line []byte) (int, error) {
	<-w.released
	return w.Buffer.Write(line)
}

func TestAsyncNeverWaitsAndCountsWhatItDrops(t *testing.T) {
	const lines = 2 * queuedLines
	out := &heldWriter{released: make(chan struct{})}
	log := open(t, "gc::none", Drop, out)
	for range lines {
		log.Printf(GC, Info, "x")
	}
	close(out.released)
	check(t, log.Close())
	accounted := strings.Count(out.String(), "x\n")
	for _, notice := range regexp.MustCompile(`(\d+) messages dropped`).FindAllStringSubmatch(out.String(), -1) {
		dropped, _ := strconv.Atoi(notice[1])
		accounted += dropped
	}
	if accounted != lines {
		t.Errorf("%d of %d lines are accounted for", accounted, lines)
	}
}
