// Package crash writes a report when C or generated code faults, or the VM or Go's runtime fails.
//
// The handler is assembly, and never enters Go: the faulting thread may be on a Java stack,
// may be one that Go has never seen, or may have damaged Go's memory. It opens the file and writes
// the signal. Names need the VM's tables, so it then wakes a goroutine that has been asleep since the
// VM started, and waits for that to write the frames. Whether or not it does, the handler goes on to
// write the registers and the memory map, and to run the commands of -XX:OnError. fatal.go has the failures that are no fault.
//
// A fault in Go code is never touched, so a host recovers from its own as before.
package crash

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/futex"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/internal/platform/signals"
	"github.com/troupe-vm/troupe/thread"
)

// Config says whose crashes are reported, and how.
type Config struct {
	Options *options.Options
	Threads *thread.Group
	// Key is the pthread key under which each of the VM's threads has its JNIEnv.
	Key uint32
	// OwnsProcess has every thread watched, and the process ended as HotSpot would. Otherwise
	// only the VM's threads are, and the signal then goes on to the host's handler.
	OwnsProcess bool
	// Version names the VM, and ThreadName one of its threads.
	Version    string
	ThreadName func(*thread.Thread) string
	// RecentEvents describes what the VM has done last.
	RecentEvents func() string
	// RemoveFiles removes the files that would outlive the process. It comes after the report.
	RemoveFiles func()
}

// watch is what the handler knows of a VM. The handler may be reading one at any time, so watches are reused and never freed.
type watch struct {
	next     *watch
	state    atomic.Uint32
	ending   uint32
	key      uint32
	files    [3]file // the first that can be opened takes the report
	stream   int32   // takes it if none can
	console  int32   // is told of it
	commands *command

	// The handler fills these in before it sets the state to crashed.
	facts  facts
	env    mem.Addr
	opened *file // nil if the report goes to the stream
	fd     int32
}

type file struct {
	path   *byte
	length int
	flags  int
}

// The states of a watch.
const (
	unused = iota
	watching
	crashed
)

// The endings.
const (
	passOn = iota
	abort
	exit
)

// A signal's handler belongs to the process, and so to no VM.
var (
	catching sync.Once
	uncaught error

	watchesMu sync.Mutex
	watches   atomic.Pointer[watch]
)

// Catch installs the handler, once. It must come before any handler that takes faults which are no crash.
func Catch() error {
	catching.Do(func() {
		process.pid, process.getSpecific = uint32(os.Getpid()), gate.Symbol("pthread_getspecific")
		prepareForm()
		for _, sig := range [...]syscall.Signal{syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGILL, syscall.SIGFPE, syscall.SIGABRT} {
			copy(process.signals[sig].name[:], fmt.Sprintf("%8s", proc.SignalName(sig)))
			uncaught = errors.Join(uncaught, signals.Intercept(sig, handlerAddress(), &process.signals[sig].next))
		}
	})
	return uncaught
}

// SetAbortHook has the C function void(void) called after a report, just before the process ends. It comes before Watch.
func SetAbortHook(hook mem.Addr) { process.abortHook = hook }

// Reporter reports the crashes of one VM.
type Reporter struct {
	config Config
	watch  *watch
	done   chan struct{}
}

// Watch starts to report a VM's crashes. It comes after Catch.
func Watch(config Config) *Reporter {
	usual := fmt.Sprintf("hs_err_pid%d.log", os.Getpid())
	r := &Reporter{config: config, done: make(chan struct{})}
	settings := &config.Options.Crash
	var paths [len(watch{}.files)]string // no file has an empty name
	if settings.Stream == options.NoStream {
		paths = [...]string{logging.ExpandPath(settings.File, time.Now()), usual, os.TempDir() + "/" + usual}
	}

	watchesMu.Lock()
	defer watchesMu.Unlock()
	w := watches.Load()
	for w != nil && w.state.Load() != unused {
		w = w.next
	}
	if w == nil {
		w = &watch{next: watches.Load()}
		watches.Store(w)
	}
	for i, path := range paths {
		flags := os.O_EXCL // others may be able to write to the directory
		if i == 0 {
			flags = os.O_TRUNC
		}
		w.files[i] = file{cString(path), len(path), flags | os.O_WRONLY | os.O_CREATE | os.O_APPEND | osfile.CloseOnExec}
	}
	w.stream, w.console, w.commands = int32(osfile.Stderr), int32(r.console()), prepareCommands(settings.OnError)
	if settings.Stream == options.Stdout {
		w.stream = int32(osfile.Stdout)
	}
	switch w.key = config.Key; {
	case !config.OwnsProcess:
		w.ending = passOn
	case settings.NoCore:
		w.ending = exit
	default:
		w.ending = abort
	}
	if config.OwnsProcess {
		process.owned = 1
		r.watchGo(w)
	}
	w.state.Store(watching)
	r.watch = w
	go r.serve()
	return r
}

func cString(text string) *byte { return &append([]byte(text), 0)[0] }

// console is where the VM says that it has crashed. A Go host's standard output is its own.
func (r *Reporter) console() osfile.Descriptor {
	if r.config.OwnsProcess && r.config.Options.Crash.VMOutput != options.Stderr {
		return osfile.Stdout
	}
	return osfile.Stderr
}

func (r *Reporter) serve() {
	defer close(r.done)
	for state := &r.watch.state; ; {
		futex.Wait(state, watching, -1)
		switch state.Load() {
		case unused:
			return
		case crashed:
			r.report()
			r.config.RemoveFiles()
			state.Store(watching)
			futex.Wake(state, 1)
		}
	}
}

// Close must come before the VM is freed.
func (r *Reporter) Close() error {
	watchesMu.Lock()
	defer watchesMu.Unlock()
	for !r.watch.state.CompareAndSwap(watching, unused) {
		runtime.Gosched() // a report is being written
	}
	futex.Wake(&r.watch.state, 1)
	<-r.done
	return nil
}
