// Package gohost is the boot.Host of a VM inside a Go program, which calls the VM and outlives it.
//
// It lends Java threads to the program's goroutines (pool.go), lets a cancelled call return while its
// Java code runs on (cancellation.go), keeps the VM from treating the process as its own (process.go),
// and frees the VM when it ends (teardown.go). Here "the host" is that Go program.
//
// It knows nothing of Go values or of the public API, which are package embed's. So the launcher
// can use it too, for the short-lived VM from which a snapshot is made (snapshot.go).
package gohost

import (
	"context"
	"errors"
	"io"
	"math"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/embed/resources"
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// The reasons for which a call is refused or cut short.
var (
	ErrClosed   = errors.New("the VM is closed")
	ErrBusy     = errors.New("the VM is busy")
	ErrUnpinned = errors.New("the pinned thread has been released")
	// ErrEnded stands for whatever Host.Outcome reports.
	ErrEnded = thread.ErrStopped
)

// Config is what a Host is made from.
type Config struct {
	Options        *options.Options
	Stdin          io.Reader // nil for none
	Stdout, Stderr io.Writer
	// PoolSize is how many calls run at once, and MaxAbandoned how many may run on after being cancelled.
	PoolSize, MaxAbandoned int
	// Interrupt says whether a cancelled call's thread is interrupted.
	Interrupt bool
	// StopAfter is how long a cancelled call may run on, or nil for as long as it likes.
	StopAfter *time.Duration

	// Bind returns the Go implementation of a native method, or nil.
	Bind func(t *thread.Thread, m *model.Method) (thread.Native, error)
	// ExplainUnbound may add a hint to the error for a native method that has no implementation.
	ExplainUnbound func(error) error
	Handles        Handles

	// afterBoot, if not nil, takes over once the class library is up, and must end the VM.
	afterBoot func(m *boot.Machine, t *thread.Thread)
}

// Handles is the roots that the host holds.
type Handles interface {
	// Collecting may drop some of them. The world is stopped, as it is for Collected.
	Collecting(full, lastResort bool)
	Collected(full bool, before, after int64)
	// FindDropped comes before a collection that the program asks for, without VM access.
	FindDropped()
}

// Host is one VM in a Go program.
type Host struct {
	vm        *boot.Machine
	config    Config
	logs      *logging.Log
	resources *resources.Tracker
	streams   [3]int // the descriptors that stand for 0, 1 and 2
	callSite  callSite
	natives   vm.Natives

	// lifetime ends with the VM.
	lifetime    context.Context
	endLifetime context.CancelFunc
	// closing is closed when Close begins.
	closing chan struct{}
	// saturated is closed by saturate, once the abandoned calls have stayed at their limit.
	saturated chan struct{}
	saturate  func()
	// tornDown is closed once teardown has done all that it can do promptly.
	tornDown   chan struct{}
	freeError  error    // readable once tornDown is closed
	kept       []string // likewise
	maxThreads int64    // of all VMs together

	parallel    bool // there is more than one processor, so spinning can pay
	subscribers atomic.Int32

	// Each call holds a slot of one of these, or of its pinned thread's.
	calls, nested, services semaphore

	mu          sync.Mutex
	threads     map[*thread.Thread]*threadEntry
	callbacks   map[mem.Addr]*callback // the innermost on each pthread
	poolThreads map[*poolThread]bool
	idle        []*poolThread
	inside      int // goroutines that may touch the VM's memory
	platform    int // threads that Java code has started
	running     int // calls that Close waits for
	abandoned   int
	atLimit     *time.Timer // runs while abandoned is at its limit
	emptied     semaphore   // is signalled when the VM has ended and nobody is inside
	drained     semaphore   // not nil once Close has begun; is signalled when no call is running
	ended       bool
}

// New makes the parts of a VM. It runs no Java code until Boot, and must be closed in any case.
func New(config Config) (h *Host, err error) {
	const mostNested, mostServices = 256, 4
	h = &Host{
		config: config, closing: make(chan struct{}), tornDown: make(chan struct{}), maxThreads: goThreadLimit() * 3 / 4,
		parallel: min(runtime.GOMAXPROCS(0), runtime.NumCPU()) > 1,
		calls:    make(semaphore, config.PoolSize), nested: make(semaphore, mostNested), services: make(semaphore, mostServices),
		threads: map[*thread.Thread]*threadEntry{}, callbacks: map[mem.Addr]*callback{}, poolThreads: map[*poolThread]bool{},
		emptied: make(semaphore, 1), saturated: make(chan struct{}),
	}
	saturated := h.saturated // so that a timer does not keep a closed VM alive
	h.saturate = sync.OnceFunc(func() { close(saturated) })
	stdout, stderr := guardWriters(config.Stdout, config.Stderr)
	if h.logs, err = config.Options.Log.Open(stdout, stderr); err != nil {
		return nil, err
	}
	h.vm, err = boot.Assemble(boot.Config{Options: config.Options, Logs: h.logs, Stdout: stdout, Stderr: stderr, Host: h, Capture: Capture})
	if err != nil {
		return nil, errors.Join(err, h.logs.Close())
	}
	h.natives = h.processNatives()
	h.listen()
	if err := h.trackResources(config.Stdin, stdout, stderr); err != nil {
		return nil, errors.Join(err, h.free())
	}
	h.lifetime, h.endLifetime = context.WithCancel(context.Background())
	if err := h.vm.StartReporting(); err != nil {
		return nil, errors.Join(err, h.free())
	}
	return h, nil
}

// goThreadLimit reads the number of threads past which Go aborts. The runtime returns
// it only when a new limit is set, so the old one is restored at once.
func goThreadLimit() int64 {
	readingGoLimit.Lock()
	defer readingGoLimit.Unlock()
	limit := debug.SetMaxThreads(math.MaxInt32)
	debug.SetMaxThreads(limit)
	return int64(limit)
}

var readingGoLimit sync.Mutex

// Parts returns the VM's parts, which only a thread with VM access may use.
func (h *Host) Parts() *vm.VM { return &h.vm.VM }

// Boot brings the class library up, on what becomes the first thread of the pool.
func (h *Host) Boot(ctx context.Context) error {
	p, err := h.Acquire(ctx)
	if err != nil {
		return err
	}
	p.thread.booting = true
	if err = p.HandOff(ctx, func(*thread.Thread) error { return nil }); err == nil {
		p.thread.booting = false
	}
	if _, failure := h.Outcome(); errors.Is(err, ErrEnded) && failure != nil {
		return failure
	}
	return err
}

// Done is closed when the VM has ended.
func (h *Host) Done() <-chan struct{} { return h.vm.Done() }

// Outcome says how the VM has ended: with a status from Java code, with ErrClosed, or
// with a failure. Before it has, both are zero.
func (h *Host) Outcome() (status int, failure error) { return h.vm.Outcome() }

// Abandoned returns how many cancelled calls are still running.
func (h *Host) Abandoned() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.abandoned
}

// Saturated is closed once the VM has stayed at its limit of abandoned calls for SaturationTime.
func (h *Host) Saturated() <-chan struct{} { return h.saturated }

// SaturationTime lets a burst of slow calls end by itself.
const SaturationTime = 5 * time.Second

// addAbandoned needs h.mu.
func (h *Host) addAbandoned(n int) {
	h.abandoned += n
	switch atLimit := h.abandoned >= h.config.MaxAbandoned; {
	case atLimit && h.atLimit == nil:
		h.atLimit = time.AfterFunc(SaturationTime, h.saturate)
	case !atLimit && h.atLimit != nil:
		h.atLimit.Stop()
		h.atLimit = nil
	}
}

// Bind implements boot.Host. It prefers the natives that an embedded VM replaces, and then the Go program's.
func (h *Host) Bind(t *thread.Thread, m *model.Method) (thread.Native, error) {
	if m.Class().Loader().IsBoot() {
		if native := h.natives.Find(m); native != nil {
			return native, nil
		}
	}
	if native, err := h.config.Bind(t, m); native != nil || err != nil {
		return native, err
	}
	native, err := h.vm.Bridge.Bind(t, m)
	return native, h.config.ExplainUnbound(err)
}
