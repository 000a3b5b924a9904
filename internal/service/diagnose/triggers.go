package diagnose

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/thread"
)

// This file has the events that set dumps off.

// dumps is what has been written so far.
type dumps struct {
	mu       sync.Mutex
	sequence int
	events   map[int]int // that each of the options' Dumps has seen

	// outOfMemory makes a thread that runs out wait, and not end the VM, while another's dump is written.
	outOfMemory sync.Mutex
	heapDumped  bool
	// quitting keeps signals from each taking a thread while the world cannot be stopped.
	quitting sync.Mutex
	// stuck says that a javacore has given up on a stop, which is still awaited.
	stuck    atomic.Bool
	stopping atomic.Bool
}

// Quit is what SIGQUIT does. The caller has no VM access.
func (d *Tools) Quit() {
	const detail = "SIGQUIT"
	d.writeJavacores(options.OnUser, detail)
	d.dumps.quitting.Lock()
	defer d.dumps.quitting.Unlock()
	d.Errand(func(t *thread.Thread) {
		s := &session{Tools: d, t: t}
		s.out.WriteString(d.ThreadDump(t))
		s.printf("Heap\n")
		_ = s.printHeapInfo(nil) // it cannot fail
		if s.printf("\n"); d.Beans.Manageable().PrintClassHistogram {
			s.printHistogram(true)
		}
		t.Blocking(func() { fmt.Fprint(d.Stdout, s.out.String()) })
		d.writeHeapDumps(t, options.OnUser, detail)
		d.RequestAgentDump(t)
	})
}

// Stopping tells that t is about to end the VM.
func (d *Tools) Stopping(t *thread.Thread, status int) {
	if d.isOpen() && !d.dumps.stopping.Swap(true) {
		d.dumpFor(t, options.OnStop, fmt.Sprintf("#%016X", status))
	}
}

// OutOfMemory tells that t is about to throw that error.
func (d *Tools) OutOfMemory(t *thread.Thread, cause *model.Throw) {
	flags := d.Beans.Manageable()
	if !d.isOpen() || t.StopsWorld() || !flags.HeapDumpOnOutOfMemory && len(d.Options.Diagnostics.Dumps) == 0 {
		return
	}
	t.ReleaseAccess()
	d.dumps.outOfMemory.Lock()
	defer d.dumps.outOfMemory.Unlock()
	if t.AcquireAccess(); flags.HeapDumpOnOutOfMemory && !d.dumps.heapDumped {
		d.dumps.heapDumped = true
		fmt.Fprintln(d.Stdout, cause)
		d.dumpHeapAloud(t, outOfMemoryDump(flags), d.Stdout)
	}
	d.dumpFor(t, options.OnOutOfMemory, string(cause.Class))
}

func (d *Tools) dumpFor(t *thread.Thread, event options.DumpEvent, detail string) {
	if len(d.Options.Diagnostics.Dumps) > 0 {
		d.writeHeapDumps(t, event, detail)
		t.Blocking(func() { d.writeJavacores(event, detail) })
	}
}

func (d *Tools) writeJavacores(event options.DumpEvent, detail string) {
	for _, path := range d.due(options.JavaDump, event) {
		d.announce("Java", path, event, detail, func() error {
			return writeFile(path, d.javacore(fmt.Sprintf("Dump Event %q Detail %q received", event, detail), path), true)
		})
	}
}

func (d *Tools) writeHeapDumps(t *thread.Thread, event options.DumpEvent, detail string) {
	for _, path := range d.due(options.HeapDump, event) {
		d.announce("Heap", path, event, detail, func() error {
			_, _, err := d.dumpHeap(t, heapDump{path: path, overwrite: true})
			return err
		})
	}
}

// announce has OpenJ9's messages, which log scanners know by their numbers.
func (d *Tools) announce(kind, path string, event options.DumpEvent, detail string, write func() error) {
	fmt.Fprintf(d.Stderr, "JVMDUMP039I Processing dump event %q, detail %q at %s - please wait.\n", event, detail, time.Now().Format("2006/01/02 15:04:05"))
	if err := write(); err != nil {
		fmt.Fprintf(d.Stderr, "JVMDUMP012E Error in %s dump: %v\n", kind, err)
	} else {
		fmt.Fprintf(d.Stderr, "JVMDUMP010I %s dump written to %s\n", kind, path)
	}
}

// due counts an event, and returns the files of one kind that it calls for.
func (d *Tools) due(kind options.DumpKind, event options.DumpEvent) (paths []string) {
	var patterns []string
	d.dumps.mu.Lock()
	for i, dump := range d.Options.Diagnostics.Dumps {
		if dump.Kind != kind || !slices.Contains(dump.Events, event) {
			continue
		}
		if d.dumps.events == nil {
			d.dumps.events = map[int]int{}
		}
		d.dumps.events[i]++
		if n := d.dumps.events[i]; n >= dump.First && (dump.Last == 0 || n <= dump.Last) && !slices.Contains(patterns, dump.File) {
			patterns = append(patterns, dump.File)
		}
	}
	d.dumps.mu.Unlock()
	for _, pattern := range patterns {
		paths = append(paths, d.dumpPath(kind, pattern))
	}
	return paths
}

// dumpPath fills in OpenJ9's tokens. An empty pattern stands for the usual name.
func (d *Tools) dumpPath(kind options.DumpKind, pattern string) string {
	usual := "javacore.%Y%m%d.%H%M%S.%pid.%seq.txt"
	if kind == options.HeapDump {
		usual = "heapdump.%Y%m%d.%H%M%S.%pid.%seq.hprof"
	}
	if pattern = cmp.Or(pattern, usual); !filepath.IsAbs(pattern) {
		pattern = filepath.Join(d.Options.Diagnostics.DumpDirectory, pattern)
	}
	d.dumps.mu.Lock()
	defer d.dumps.mu.Unlock()
	d.dumps.sequence++
	now := time.Now()
	path := strings.NewReplacer(
		"%pid", strconv.Itoa(os.Getpid()), "%seq", fmt.Sprintf("%04d", d.dumps.sequence), "%home", d.Options.JavaHome,
		"%Y", now.Format("2006"), "%y", now.Format("06"), "%m", now.Format("01"), "%d", now.Format("02"),
		"%H", now.Format("15"), "%M", now.Format("04"), "%S", now.Format("05"), "%%", "%",
	).Replace(pattern)
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o755) // making the file tells
	return path
}

// withoutAccess serves a session that may have no thread.
func (s *session) withoutAccess(work func()) {
	if s.t == nil {
		work()
	} else {
		s.t.Blocking(work)
	}
}

const byCommand = "Dump requested by jcmd"

func (s *session) dumpJavaAsAgent(a arguments) (err error) {
	path := s.dumpPath(options.JavaDump, a["filename"])
	if s.withoutAccess(func() { err = writeFile(path, s.javacore(byCommand, path), false) }); err == nil {
		s.printf("Dump written to %s\n", path)
	}
	return err
}

func (s *session) dumpHeapAsAgent(a arguments) (err error) {
	path := s.dumpPath(options.HeapDump, a["filename"])
	if _, _, err = s.dumpHeap(s.t, heapDump{path: path, live: true}); err == nil {
		s.printf("Dump written to %s\n", path)
	}
	return err
}

func (s *session) printInfo(arguments) error {
	s.withoutAccess(func() { s.out.WriteString(s.javacore(byCommand, "")) })
	return nil
}
