package boot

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

	"github.com/troupe-vm/troupe/internal/embed/resources"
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
	// ErrEnded stands for whatever Embedded.Outcome reports.
	ErrEnded = thread.ErrStopped
)

// Config is what an Embedded is made from.
type Config struct {
	Options        *options.Options
	Stdin          io.Reader // nil for none
	Stdout, Stderr io.Writer
	// PoolSize is how many calls run at once, and MaxAbandoned how many may run on after being cancelled.
	PoolSize, MaxAbandoned int
	// Interrupt says whether a cancelled call's thread is interrupted.
	Interrupt bool

	// Bind returns the host's implementation of a native method, or nil.
	Bind func(t *thread.Thread, m *model.Method) (thread.Native, error)
	// ExplainUnbound may add to the error for a native method that has no implementation.
	ExplainUnbound func(error) error
	Handles        Handles

	// instead, if not nil, takes over once the class library is up, and ends the VM.
	instead func(m *machine, t *thread.Thread)
}

// Handles is the roots that the host holds.
type Handles interface {
	// Collecting may drop some of them. The world is stopped, as it is for Collected.
	Collecting(full, lastResort bool)
	Collected(full bool, before, after int64)
	// FindDropped comes before a collection that the program asks for, without VM access.
	FindDropped()
}

// noHandles is for a VM that no host calls.
type noHandles struct{}

func (noHandles) Collecting(_, _ bool)         {}
func (noHandles) Collected(_ bool, _, _ int64) {}
func (noHandles) FindDropped()                 {}

// Embedded is a VM inside a Go program, which calls it and outlives it.
//
// The host's goroutines come in through a pool of seats (pool.go, seat.go). When
// the VM ends, its threads are unwound and its memory is freed (teardown.go).
type Embedded struct {
	vm        *machine
	config    Config
	logs      options.Sinks
	resources *resources.Tracker
	streams   [3]int // the descriptors that stand for 0, 1 and 2
	seating   seating
	natives   vm.Natives

	// life ends with the VM.
	life   context.Context
	expire context.CancelFunc
	// closing is closed when Close begins.
	closing chan struct{}
	// saturated is closed by saturate, once the abandoned calls have stayed at their limit.
	saturated chan struct{}
	saturate  func()
	// settled is closed once teardown has done all that it can do promptly.
	settled    chan struct{}
	freeError  error    // readable once settled
	kept       []string // likewise
	maxThreads int64    // of all VMs together

	parallel    bool // spinning can pay
	subscribers atomic.Int32

	// Each call holds a place in one of these.
	calls, nested, services places

	mu        sync.Mutex
	occupants map[*thread.Thread]*occupant
	callbacks map[mem.Addr]*callback // the innermost on each pthread
	seats     map[*seat]bool
	idle      []*seat
	inside    int // goroutines that may touch the VM's memory
	platform  int // threads that Java code has started
	running   int // calls that Close waits for
	abandoned int
	atLimit   *time.Timer // runs while abandoned is at its limit
	emptied   places      // gets a token when the VM has ended and nobody is inside
	drained   places      // not nil once Close has begun; gets a token when no call is running
	over      bool        // the VM has ended
}

// Embed makes the parts of a VM. It runs no Java code until Boot, and must be closed in any case.
func Embed(config Config) (e *Embedded, err error) {
	const mostNested, mostServices = 256, 4
	e = &Embedded{
		config: config, closing: make(chan struct{}), settled: make(chan struct{}), maxThreads: goThreadLimit() * 3 / 4,
		parallel: min(runtime.GOMAXPROCS(0), runtime.NumCPU()) > 1,
		calls:    make(places, config.PoolSize), nested: make(places, mostNested), services: make(places, mostServices),
		occupants: map[*thread.Thread]*occupant{}, callbacks: map[mem.Addr]*callback{}, seats: map[*seat]bool{},
		emptied: make(places, 1), saturated: make(chan struct{}),
	}
	saturated := e.saturated // a timer must not keep a closed VM
	e.saturate = sync.OnceFunc(func() { close(saturated) })
	stdout, stderr := guardWriters(config.Stdout, config.Stderr)
	if e.logs, err = config.Options.Log.Open(stdout, stderr); err != nil {
		return nil, err
	}
	if e.vm, err = assemble(config.Options, e.logs, stdout, stderr); err != nil {
		return nil, errors.Join(err, e.logs.Close())
	}
	e.vm.embedded, e.natives = e, e.processNatives()
	e.listen()
	if err := e.openLedger(config.Stdin, stdout, stderr); err != nil {
		return nil, errors.Join(err, e.free())
	}
	e.life, e.expire = context.WithCancel(context.Background())
	if err := e.vm.startProbes(); err != nil {
		return nil, errors.Join(err, e.free())
	}
	return e, nil
}

// goThreadLimit reads the number of threads past which Go aborts. The runtime tells
// it only in exchange for another, so it is put straight back.
func goThreadLimit() int64 {
	readingGoLimit.Lock()
	defer readingGoLimit.Unlock()
	limit := debug.SetMaxThreads(math.MaxInt32)
	debug.SetMaxThreads(limit)
	return int64(limit)
}

var readingGoLimit sync.Mutex

// Parts returns the VM's parts, which only a thread of a Turn may use.
func (e *Embedded) Parts() *vm.VM { return &e.vm.VM }

// Boot brings the class library up, on what becomes the first thread of the pool.
func (e *Embedded) Boot(ctx context.Context) error {
	turn, err := e.Admit(ctx)
	if err != nil {
		return err
	}
	turn.seat.booting = true
	if err = turn.HandOff(ctx, func(*thread.Thread) error { return nil }); err == nil {
		turn.seat.booting = false
	}
	if _, failure := e.Outcome(); errors.Is(err, ErrEnded) && failure != nil {
		return failure
	}
	return err
}

// Done is closed when the VM has ended.
func (e *Embedded) Done() <-chan struct{} { return e.vm.ended }

// Outcome says how the VM has ended: with a status from Java code, with ErrClosed, or
// with a failure. Before it has, both are zero.
func (e *Embedded) Outcome() (status int, failure error) {
	select {
	case <-e.vm.ended:
		return e.vm.status, e.vm.failure
	default:
		return 0, nil
	}
}

// Abandoned returns how many cancelled calls are still running.
func (e *Embedded) Abandoned() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.abandoned
}

// Saturated is closed once the VM has stayed at its limit of abandoned calls for SaturationTime.
func (e *Embedded) Saturated() <-chan struct{} { return e.saturated }

// SaturationTime lets a burst of slow calls end by itself.
const SaturationTime = 5 * time.Second

// addAbandoned needs e.mu.
func (e *Embedded) addAbandoned(n int) {
	e.abandoned += n
	switch atLimit := e.abandoned >= e.config.MaxAbandoned; {
	case atLimit && e.atLimit == nil:
		e.atLimit = time.AfterFunc(SaturationTime, e.saturate)
	case !atLimit && e.atLimit != nil:
		e.atLimit.Stop()
		e.atLimit = nil
	}
}

// bind finds the natives that only an embedded VM has, or has otherwise.
func (e *Embedded) bind(t *thread.Thread, m *model.Method) (thread.Native, error) {
	if m.Class.Loader.IsBoot() {
		if native := e.natives.Find(m); native != nil {
			return native, nil
		}
	}
	return e.config.Bind(t, m)
}
