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

// cpuSampler turns what the signal handler has copied into samples. The profile's lock guards it.
type cpuSampler struct {
	config  Config
	profile *profile
	buffer  *sampleBuffer
	timers  *timers
	walker  *javastack.Walker
	closed  bool

	libraries cstack.Libraries
	nextLook  time.Time
}

func startCPU(config Config, profile *profile) (*cpuSampler, error) {
	buffer, err := openSampleBuffer(config.Key)
	if err != nil {
		return nil, err
	}
	s := &cpuSampler{config: config, profile: profile, buffer: buffer, walker: javastack.NewWalker(config.Space)}
	if s.timers, err = startTimers(time.Duration(profile.interval), buffer.token()); err != nil {
		buffer.close()
		return nil, errors.Join(err, buffer.free())
	}
	config.Space.Unloading.ListenFirst(func(model.Unloading) { s.collect() })
	return s, nil
}

func (s *cpuSampler) close() error {
	s.timers.stop()
	s.buffer.close()
	s.collect()
	s.profile.mu.Lock()
	defer s.profile.mu.Unlock()
	s.closed = true
	return s.buffer.free()
}

// collectIfAny takes VM access only if there are samples, so that an idle VM stays idle.
func (s *cpuSampler) collectIfAny() {
	for range s.buffer.filled {
		s.config.WithAccess(s.collect)
		return
	}
}

func (s *cpuSampler) collect() {
	s.profile.mu.Lock()
	defer s.profile.mu.Unlock()
	if s.closed {
		return
	}
	for i := range s.buffer.filled {
		s.add(s.buffer.slot(i))
		s.buffer.states[i].Store(vacant)
	}
	if dropped := s.buffer.dropped.Swap(0); dropped > 0 {
		s.profile.pushMark(droppedMark)
		s.count("unknown", dropped)
	}
}

func (s *cpuSampler) count(tier string, ticks uint32) {
	s.profile.count("tier", tier, float64(ticks), float64(ticks)*float64(s.profile.interval))
}

func (s *cpuSampler) add(sample *slot) {
	p, pc := s.profile, mem.Addr(sample.registers.PC)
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
		if !p.pushJava(&frames[i]) {
			outcome = javastack.Whole // it has been marked
			break
		}
	}
	switch {
	case outcome == javastack.Lost:
		p.pushMark(lostMark)
	case outcome == javastack.Truncated:
		p.pushMark(truncatedMark)
	case len(frames) == 0:
		p.pushMark(root)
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
		s.profile.push(function{name: strings.TrimPrefix(f.Function, modulePath), file: f.File}, int32(f.Line), more)
	}
}

// isOurs distinguishes the collector's and the compiler's goroutines from a host's.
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
	s.profile.push(function{name: name, file: library.Name}, 0, false)
	return true
}
