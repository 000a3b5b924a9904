package profiler

import (
	"errors"
	"runtime"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// modulePath starts the names of the VM's own Go functions.
const modulePath = "github.com/troupe-vm/troupe/"

// cpuSampler turns what the signal handler has copied into samples. The profile's lock guards it.
type cpuSampler struct {
	config  Config
	profile *profile
	buffer  *sampleBuffer
	timers  *timers
	reader  *reader
	closed  bool
}

func startCPU(config Config, profile *profile) (*cpuSampler, error) {
	buffer, err := openSampleBuffer(config.Key)
	if err != nil {
		return nil, err
	}
	s := &cpuSampler{config: config, profile: profile, buffer: buffer, reader: newReader(config.Space, profile, modulePath)}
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
		pushMark(s.profile, droppedMark)
		s.count("unknown", dropped)
	}
}

func (s *cpuSampler) count(tier string, ticks uint32) {
	s.profile.count("tier", tier, float64(ticks), float64(ticks)*float64(s.profile.interval))
}

func (s *cpuSampler) add(sample *slot) {
	if sample.context.StackEnd != 0 || s.config.OwnsProcess || isOurs(mem.Addr(sample.registers.PC)) {
		s.count(s.reader.read(sample), sample.ticks)
	}
}

// isOurs distinguishes the collector's and the compiler's goroutines from a host's.
func isOurs(pc mem.Addr) bool {
	f := runtime.FuncForPC(uintptr(pc))
	return f != nil && strings.HasPrefix(f.Name(), modulePath)
}
