package dump

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

// This file has the events that trigger dumps.

// Quit is what SIGQUIT does. The caller has no VM access.
func (d *Dumper) Quit() {
	const detail = "SIGQUIT"
	d.writeJavacores(options.OnUser, detail)
	d.quitting.Lock()
	defer d.quitting.Unlock()
	d.RunAsThread(func(t *thread.Thread) {
		report := d.ThreadDump(t, d.DefaultDetail()) + "Heap\n" + d.HeapSummary() + "\n"
		if d.Beans.Manageable().PrintClassHistogram {
			report += d.Histogram(t, true)
		}
		t.Blocking(func() { fmt.Fprint(d.Stdout, report) })
		d.writeHeapDumps(t, options.OnUser, detail)
		d.RequestAgentDump(t)
	})
}

// Starting writes the dumps of the event vmstart, on the thread that is about to run the program.
func (d *Dumper) Starting(t *thread.Thread) { d.dumpFor(t, options.OnStart, "") }

// Stopping writes the dumps of the event vmstop, on the thread that is about to end the VM.
func (d *Dumper) Stopping(t *thread.Thread, status int) {
	if d.enabled.Load() && !d.stopping.Swap(true) {
		d.dumpFor(t, options.OnStop, fmt.Sprintf("#%016X", status))
	}
}

// outOfMemory runs on a thread that is about to throw OutOfMemoryError.
func (d *Dumper) outOfMemory(e interp.Exhaustion) {
	t, cause, flags := e.Thread, e.Cause, d.Beans.Manageable()
	if !d.enabled.Load() || t.StopsWorld() || !flags.HeapDumpOnOutOfMemory && len(d.Options.Diagnostics.Dumps) == 0 {
		return
	}
	t.ReleaseAccess()
	d.exhausted.Lock()
	defer d.exhausted.Unlock()
	t.AcquireAccess()
	if flags.HeapDumpOnOutOfMemory && !d.heapDumped {
		d.heapDumped = true
		fmt.Fprintln(d.Stdout, cause)
		d.DumpHeapVerbosely(t, d.nextFlagDump(flags), d.Stdout)
	}
	d.dumpFor(t, options.OnOutOfMemory, string(cause.Class))
}

// dumpAtFullCollection runs inside the pause.
func (d *Dumper) dumpAtFullCollection(t *thread.Thread, wanted bool) {
	if !wanted || !d.enabled.Load() {
		return
	}
	if flags := d.Beans.Manageable(); flags.FullGCHeapDumpLimit == 0 || d.fullDumps.Load() < flags.FullGCHeapDumpLimit {
		d.fullDumps.Add(1)
		d.DumpHeapVerbosely(t, d.nextFlagDump(flags), d.Stdout)
	}
}

func (d *Dumper) dumpFor(t *thread.Thread, event options.DumpEvent, detail string) {
	if len(d.Options.Diagnostics.Dumps) > 0 {
		d.writeHeapDumps(t, event, detail)
		t.Blocking(func() { d.writeJavacores(event, detail) })
	}
}

func (d *Dumper) writeJavacores(event options.DumpEvent, detail string) {
	for _, path := range d.due(options.JavaDump, event) {
		d.announce("Java", path, event, detail, func() error {
			return WriteFile(path, d.Javacore(fmt.Sprintf("Dump Event %q Detail %q received", event, detail), path), true)
		})
	}
}

func (d *Dumper) writeHeapDumps(t *thread.Thread, event options.DumpEvent, detail string) {
	for _, path := range d.due(options.HeapDump, event) {
		d.announce("Heap", path, event, detail, func() error {
			_, _, err := d.DumpHeap(t, HeapRequest{Path: path, Overwrite: true})
			return err
		})
	}
}

// announce writes a dump between OpenJ9's messages, which log scanners know by their numbers.
func (d *Dumper) announce(kind, path string, event options.DumpEvent, detail string, write func() error) {
	fmt.Fprintf(d.Stderr, "JVMDUMP039I Processing dump event %q, detail %q at %s - please wait.\n", event, detail, time.Now().Format("2006/01/02 15:04:05"))
	if err := write(); err != nil {
		fmt.Fprintf(d.Stderr, "JVMDUMP012E Error in %s dump: %v\n", kind, err)
	} else {
		fmt.Fprintf(d.Stderr, "JVMDUMP010I %s dump written to %s\n", kind, path)
	}
}

// due counts an event, and returns the files of one kind that it calls for.
func (d *Dumper) due(kind options.DumpKind, event options.DumpEvent) (paths []string) {
	var patterns []string
	d.mu.Lock()
	for i, dump := range d.Options.Diagnostics.Dumps {
		if dump.Kind != kind || !slices.Contains(dump.Events, event) {
			continue
		}
		if d.events == nil {
			d.events = map[int]int{}
		}
		d.events[i]++
		if n := d.events[i]; n >= dump.First && (dump.Last == 0 || n <= dump.Last) && !slices.Contains(patterns, dump.File) {
			patterns = append(patterns, dump.File)
		}
	}
	d.mu.Unlock()
	for _, pattern := range patterns {
		paths = append(paths, d.NextPath(kind, pattern))
	}
	return paths
}

// NextPath returns the path of the next dump, with OpenJ9's tokens expanded. An empty pattern means the default name.
func (d *Dumper) NextPath(kind options.DumpKind, pattern string) string {
	usual := "javacore.%Y%m%d.%H%M%S.%pid.%seq.txt"
	if kind == options.HeapDump {
		usual = "heapdump.%Y%m%d.%H%M%S.%pid.%seq.hprof"
	}
	if pattern = cmp.Or(pattern, usual); !filepath.IsAbs(pattern) {
		pattern = filepath.Join(d.Options.Diagnostics.DumpDirectory, pattern)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.sequence++
	now := time.Now()
	path := strings.NewReplacer(
		"%pid", strconv.Itoa(os.Getpid()), "%seq", fmt.Sprintf("%04d", d.sequence), "%home", d.Options.JavaHome,
		"%Y", now.Format("2006"), "%y", now.Format("06"), "%m", now.Format("01"), "%d", now.Format("02"),
		"%H", now.Format("15"), "%M", now.Format("04"), "%S", now.Format("05"), "%%", "%",
	).Replace(pattern)
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o755) // creating the file reports any failure
	return path
}
