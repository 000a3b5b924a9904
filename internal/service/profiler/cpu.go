package profiler

import (
	"errors"
	"runtime"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/cstack"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/service/javastack"
)

// The roots of stacks that have no Java frames.
const (
	runtimeMark = "[runtime]"
	nativeMark  = "[native]"
	lostMark    = "[unknown Java frames]"
	droppedMark = "[dropped samples]"
)

// modulePath starts the names of the VM's own Go functions.
const modulePath = "github.com/troupe-vm/troupe/"

// cpuSampler turns what the signal handler has copied into samples. The tally's lock guards it.
type cpuSampler struct {
	config Config
	tally  *tally
	tray   *tray
	timers *timers
	walker *javastack.Walker
	closed bool

	libraries cstack.Libraries
	nextLook  time.Time
}

func startCPU(config Config, tally *tally) (*cpuSampler, error) {
	tray, err := openTray(config.Key)
	if err != nil {
		return nil, err
	}
	s := &cpuSampler{config: config, tally: tally, tray: tray, walker: javastack.NewWalker(config.Space)}
	if s.timers, err = startTimers(time.Duration(tally.interval), tray.token()); err != nil {
		tray.shut()
		return nil, errors.Join(err, tray.free())
	}
	config.Space.Unloading.ListenFirst(func(model.Unloading) { s.collect() })
	return s, nil
}

func (s *cpuSampler) close() error {
	s.timers.stop()
	s.tray.shut()
	s.collect()
	s.tally.mu.Lock()
	defer s.tally.mu.Unlock()
	s.closed = true
	return s.tray.free()
}

// collectIfAny lets an idle VM stay so.
func (s *cpuSampler) collectIfAny() {
	for range s.tray.filled {
		s.config.WithAccess(s.collect)
		return
	}
}

func (s *cpuSampler) collect() {
	s.tally.mu.Lock()
	defer s.tally.mu.Unlock()
	if s.closed {
		return
	}
	for i := range s.tray.filled {
		s.add(s.tray.slot(i))
		s.tray.states[i].Store(vacant)
	}
	if dropped := s.tray.dropped.Swap(0); dropped > 0 {
		s.tally.pushMark(droppedMark)
		s.count("unknown", dropped)
	}
}

func (s *cpuSampler) count(tier string, ticks uint32) {
	s.tally.count("tier", tier, float64(ticks), float64(ticks)*float64(s.tally.interval))
}

func (s *cpuSampler) add(sample *slot) {
	t, pc := s.tally, mem.Addr(sample.registers.PC)
	var frames []javastack.Frame
	outcome := javastack.Whole
	if sample.context.StackEnd != 0 {
		frames, outcome = s.walker.Walk(&javastack.Interruption{
			Registers: &sample.registers, Context: &sample.context, Stack: sample.copied, At: mem.Of(&sample.stack),
		})
	} else if !s.config.OwnsProcess && !isOurs(pc) {
		return
	}

	tier, root := "", runtimeMark
	switch {
	case javastack.InInterpreter(pc):
		tier = string(javastack.Interpreted)
	case len(frames) > 0 && frames[0].PC == pc:
		tier = string(frames[0].Tier)
	case runtime.FuncForPC(uintptr(pc)) != nil:
		s.pushGo(pc)
		tier = "runtime"
	case s.pushNative(pc):
		tier, root = "native", nativeMark
	default:
		tier = "stub"
	}
	for i := range frames {
		if !t.pushJava(&frames[i]) {
			outcome = javastack.Whole // it has been marked
			break
		}
	}
	switch {
	case outcome == javastack.Lost:
		t.pushMark(lostMark)
	case outcome == javastack.Truncated:
		t.pushMark(truncatedMark)
	case len(frames) == 0:
		t.pushMark(root)
	}
	s.count(tier, sample.ticks)
}

// pushGo adds the Go function at pc, with those that are inlined there.
func (s *cpuSampler) pushGo(pc mem.Addr) {
	// The runtime takes return addresses, and looks for inlined callers only if another follows.
	frames := runtime.CallersFrames([]uintptr{uintptr(pc) + 1, 0})
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		more = more && f.Func == nil
		s.tally.push(function{name: strings.TrimPrefix(f.Function, modulePath), file: f.File}, int32(f.Line), more)
	}
}

// isOurs tells the collector's and the compiler's goroutines from a host's.
func isOurs(pc mem.Addr) bool {
	f := runtime.FuncForPC(uintptr(pc))
	return f != nil && strings.HasPrefix(f.Name(), modulePath)
}

// pushNative adds the C function at pc, or reports false if no library is there.
func (s *cpuSampler) pushNative(pc mem.Addr) bool {
	library := s.libraries.Find(pc)
	if library == nil && s.config.Space.Code.Find(pc) == nil && time.Now().After(s.nextLook) {
		// The VM's stubs are in no library either, so looking again is kept to a small share of the time.
		const share = 200
		start := time.Now()
		s.libraries.Update()
		s.nextLook = start.Add(share * time.Since(start))
		library = s.libraries.Find(pc)
	}
	if library == nil {
		return false
	}
	name, _ := library.Symbol(pc)
	if name == "" {
		name = "[" + library.Name + "]"
	}
	s.tally.push(function{name: name, file: library.Name}, 0, false)
	return true
}
