// Package dump writes thread dumps, javacores, heap dumps and class histograms, and triggers
// them on SIGQUIT, on OutOfMemoryError and for -Xdump.
//
// A dump runs no Java code and allocates no object, so it works when the heap is full.
// A javacore is written even if the world cannot be stopped, and then says which thread is to blame.
package dump

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/actors/supervisor"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/service/management"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// Config is what dumps need of their VM.
type Config struct {
	*vm.VM
	Beans *management.Beans
	// RunAsThread runs work as a thread that has no java.lang.Thread, and waits for it. It does nothing once the VM has ended.
	RunAsThread func(work func(t *thread.Thread))
	// Actors describes the VM's actors, whether or not the world can be stopped. It needs no VM access.
	Actors func() supervisor.Dump
	// RequestAgentDump sends agents the DataDumpRequest event.
	RequestAgentDump func(t *thread.Thread)
}

// Dumper writes the dumps of one VM.
type Dumper struct {
	Config
	enabled  atomic.Bool
	stopping atomic.Bool

	mu       sync.Mutex
	sequence int         // of the last dump, for %seq
	events   map[int]int // how many each -Xdump option has seen

	// exhausted makes a thread that runs out of memory wait, and not end the VM, while another's dump is written.
	exhausted  sync.Mutex
	heapDumped bool
	// flagDumps counts the heap dumps that go to -XX:HeapDumpPath, and fullDumps those of them at full collections.
	flagDumps, fullDumps atomic.Int64
	// quitting keeps signals from each taking a thread while the world cannot be stopped.
	quitting sync.Mutex
	// stuck says that a javacore has given up waiting for the world to stop, and that its request is still pending.
	stuck atomic.Bool

	// closing keeps the VM's parts from being freed under a goroutine that is none of its threads.
	closing sync.RWMutex
	closed  bool
}

// New returns a Dumper that no event triggers until Enable.
func New(config Config) *Dumper {
	d := &Dumper{Config: config}
	d.Engine.OutOfMemory.ListenFirst(d.outOfMemory) // another listener may end the VM
	d.Heap.FullStarting.Listen(func(t *thread.Thread) { d.dumpAtFullCollection(t, d.Beans.Manageable().HeapDumpBeforeFullGC) })
	d.Heap.FullEnded.Listen(func(t *thread.Thread) { d.dumpAtFullCollection(t, d.Beans.Manageable().HeapDumpAfterFullGC) })
	if d.Options.Diagnostics.LoadCauseFor != "" {
		d.Classes.Defined.Listen(d.logLoadCause)
	}
	return d
}

// Enable lets events trigger dumps. It comes once Java code can run.
func (d *Dumper) Enable() { d.enabled.Store(true) }

// Close comes before the VM's other parts are freed.
func (d *Dumper) Close() {
	d.closing.Lock()
	defer d.closing.Unlock()
	d.closed = true
}

// Find returns the implementation of m, or nil if it is not one of this package's natives.
func (d *Dumper) Find(m *model.Method) thread.Native {
	if m.Class().Loader().IsBoot() && m.Class().Name() == "com/sun/management/internal/HotSpotDiagnostic" {
		return d.dumpHeapForBean
	}
	return nil
}

// vmName is how dumps name the VM.
func (d *Dumper) vmName() string {
	return d.InitialProperty("java.vm.name") + " (" + d.InitialProperty("java.vm.version") + " " + d.InitialProperty("java.vm.info") + ")"
}

// text is a dump while it is being written.
type text struct{ strings.Builder }

func (t *text) printf(format string, args ...any) { fmt.Fprintf(t, format, args...) }
