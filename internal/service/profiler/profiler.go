// Package profiler samples where a VM spends its processor time and where it allocates,
// and writes profiles in pprof's format.
//
// Each thread of the process has a timer on its own CPU clock. The signal's handler is
// assembly, and only copies the registers and the Java stack into a free slot. So a sample
// is taken at any instruction, not only at a safepoint, and compiled code runs just as it would
// unobserved. Ten times a second one of the VM's threads turns the copies into frames.
//
// The same handler can put Java's frames in the profile that a Go host takes of itself (host.go).
package profiler

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
)

// Config is what a Profiler needs of a VM.
type Config struct {
	Options *options.Options
	Space   *model.Space
	Heap    *gc.Heap
	// Key is the pthread key under which each of the VM's threads has its JNIEnv.
	Key uint32
	// OwnsProcess says that all the time of all threads is the VM's.
	OwnsProcess bool
	// WithAccess runs work while no class is being redefined or unloaded, unless the VM has ended.
	WithAccess func(work func())
	Stderr     io.Writer
}

// Profiler takes the profiles of one VM. A nil Profiler takes none.
type Profiler struct {
	config  Config
	cpu     *cpuSampler  // nil unless it is asked for
	host    *hostSampler // likewise
	outputs []*output

	stop    chan struct{}
	closing sync.Once
}

// Start must come before any Java code runs. It returns nil if no profile is asked for.
func Start(config Config) (_ *Profiler, err error) {
	wanted := config.Options.Profiles
	if wanted == (options.Profiles{}) {
		return nil, nil
	}
	config.Space.FrameShapes.ThawEagerly()
	p := &Profiler{config: config, stop: make(chan struct{})}
	add := func(wanted options.Profile, kinds [2]valueType) (*profile, error) {
		o := &output{path: logging.ExpandPath(wanted.File, time.Now()), profile: newProfile(kinds, wanted.Interval, config.Options.ShowHiddenFrames)}
		p.outputs = append(p.outputs, o)
		return o.profile, o.open()
	}
	if wanted.Allocation.File != "" {
		profile, err := add(wanted.Allocation, [...]valueType{{"alloc_objects", "count"}, {"alloc_space", "bytes"}})
		if err != nil {
			return nil, fmt.Errorf("-Xprof: %w", err)
		}
		config.Heap.Sampling = gc.Sampling{Interval: wanted.Allocation.Interval, Sampled: profile.addAllocation}
	}
	if wanted.CPU.File != "" {
		profile, err := add(wanted.CPU, [...]valueType{{"samples", "count"}, {"cpu", "nanoseconds"}})
		if err == nil {
			p.cpu, err = startCPU(config, profile)
		}
		if err != nil {
			return nil, fmt.Errorf("-Xprof: %w", err)
		}
		go p.repeat(100*time.Millisecond, p.cpu.timers.update)
		go p.repeat(100*time.Millisecond, func() { p.collectIfAny(p.cpu.buffer, p.cpu.collect) })
	}
	if wanted.Host {
		if p.host, err = startHost(config); err != nil {
			p.Finish()
			return nil, fmt.Errorf("-Xprof:host: %w", err)
		}
		go p.serveHost()
	}
	go p.repeat(10*time.Second, func() {
		for _, o := range p.outputs {
			_ = o.save(false) // the last attempt reports a failure
		}
	})
	return p, nil
}

// repeat runs work at that interval, or less often if it would take over a hundredth of the time.
func (p *Profiler) repeat(interval time.Duration, work func()) {
	const share, mostDelay = 100, 10
	for next := time.NewTimer(interval); ; {
		select {
		case <-p.stop:
			return
		case <-next.C:
			start := time.Now()
			work()
			next.Reset(min(max(interval, share*time.Since(start)), mostDelay*interval))
		}
	}
}

// serveHost keeps its pace however long the work takes, since the end of the host's profile waits for it.
func (p *Profiler) serveHost() {
	for ticks := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-p.stop:
			return
		case <-ticks:
			p.collectIfAny(p.host.buffer, p.host.collect)
		}
	}
}

// collectIfAny takes VM access only if there are samples, so that an idle VM stays idle.
func (p *Profiler) collectIfAny(buffer *sampleBuffer, collect func()) {
	for range buffer.filled {
		p.config.WithAccess(collect)
		return
	}
}

// ThreadStarted has the calling OS thread sampled from now on, and not from when it is next found.
func (p *Profiler) ThreadStarted() {
	if p != nil && p.cpu != nil {
		p.cpu.timers.addSelf()
	}
}

// Finish stops sampling and writes the profiles. The VM has ended, and is not yet freed. A failure
// goes to standard error, since it must not change how the program has ended.
func (p *Profiler) Finish() {
	if p == nil {
		return
	}
	p.closing.Do(func() {
		var err error
		close(p.stop)
		if p.cpu != nil {
			err = p.cpu.close()
		}
		if p.host != nil {
			err = errors.Join(err, p.host.close())
		}
		for _, o := range p.outputs {
			err = errors.Join(err, o.save(true))
		}
		if err != nil {
			fmt.Fprintln(p.config.Stderr, "Warning: -Xprof:", err)
		}
	})
}
