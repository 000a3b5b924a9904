// Package counters samples the figures that jps and jstat show, and publishes them in the VM's
// hsperfdata file, whose format is in package perfdata.
package counters

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/service/attach"
	"github.com/troupe-vm/troupe/internal/service/management"
	"github.com/troupe-vm/troupe/internal/service/perfdata"
	"github.com/troupe-vm/troupe/internal/vm"
)

const (
	// publishDelay spares a short program the file, which takes 0.3 ms to make and 0.2 ms to remove. No tool starts as quickly.
	publishDelay = 20 * time.Millisecond
	// sampleInterval is how far behind jstat's figures can be.
	sampleInterval = 100 * time.Millisecond
	// longestText bounds a command line, as on HotSpot.
	longestText = 1024
)

// Config is what the counters need of their VM.
type Config struct {
	*vm.VM
	Beans    *management.Beans
	Compiler management.Compiler // nil if there is none
	// RemoveAtExit has a file removed if C code ends the process.
	RemoveAtExit func(path string)
}

// Publisher keeps one VM's hsperfdata file up to date.
type Publisher struct {
	Config
	sampling sync.WaitGroup

	mu     invariant.Mutex[invariant.Service]
	values perfdata.Counters
	stop   chan struct{} // nil unless the counters are to be published
	file   *perfdata.File
	tried  bool // to make the file, or it is too late to

	viewsMu sync.Mutex        // never held across a safepoint
	views   map[uint64][]byte // the files that Java code has mapped, by address
}

// New returns a Publisher that does nothing until Start.
func New(config Config) *Publisher { return &Publisher{Config: config} }

// Close comes before the VM's other parts are freed. No thread may use the counters any more.
func (p *Publisher) Close() error {
	p.RemoveFile()
	p.sampling.Wait()
	return p.unmapViews()
}

// Start makes the file after publishDelay, and then updates it on a goroutine.
func (p *Publisher) Start() {
	stop := make(chan struct{})
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tried {
		return
	}
	p.stop = stop
	time.AfterFunc(publishDelay, func() {
		// As on HotSpot, a VM that cannot publish runs all the same.
		if p.updateCounters(func(*perfdata.Counters) { p.sampling.Add(1) }) {
			defer p.sampling.Done()
			(&sampler{Publisher: p}).run(stop)
		}
	})
}

// updateCounters makes the file if that is yet to be done, and reports whether there is one.
func (p *Publisher) updateCounters(change func(*perfdata.Counters)) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stop != nil && !p.tried {
		p.tried = true
		p.identify(&p.values)
		if p.file, _ = perfdata.Create(attach.Directory); p.file != nil {
			p.RemoveAtExit(p.file.Path())
		}
	}
	if p.file != nil {
		change(&p.values)
		_ = p.file.Write(&p.values) // the disk may have room next time
	}
	return p.file != nil
}

// RemoveFile removes the file for good. Any goroutine may call it.
func (p *Publisher) RemoveFile() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stop != nil {
		close(p.stop)
	}
	if p.file != nil {
		_ = p.file.Remove() // someone may have cleaned /tmp
	}
	p.stop, p.file, p.tried = nil, nil, true
}

// identify sets what jps reads.
func (p *Publisher) identify(c *perfdata.Counters) {
	text := func(name, value string) { c.SetText(name, value, min(len(value), longestText)) }
	attachable := "1"
	if p.Options.Diagnostics.DisableAttach {
		attachable = "0"
	}
	properties := map[string]string{}
	for _, property := range vm.Properties(p.Options) {
		properties[property.Key] = property.Value
	}
	text("sun.rt.jvmCapabilities", attachable+strings.Repeat("0", 63))
	text("sun.rt.javaCommand", cmp.Or(properties["sun.java.command"], strings.Join(os.Args, " ")))
	text("java.rt.vmArgs", strings.Join(p.Options.VMArguments, " "))
	text("java.rt.vmFlags", "")
	for _, key := range []string{"java.vm.name", "java.vm.version", "java.vm.vendor", "java.vm.info", "java.vm.specification.version", "java.home", "java.class.path"} {
		text("java.property."+key, properties[key])
	}
	c.SetLong("sun.os.hrt.frequency", perfdata.Hertz, int64(time.Second))
	c.SetLong("sun.rt.createVmBeginTime", perfdata.NoUnits, p.Beans.Started().UnixMilli())
	c.SetLong("sun.rt.vmInitDoneTime", perfdata.NoUnits, time.Now().UnixMilli())
}

// sampler sets what jstat reads, under HotSpot's names.
type sampler struct {
	*Publisher
	swept bool
	// Counting the unloaded classes takes a walk of all, so it is done only when some have gone.
	unloadings, unloaded int64
}

func (s *sampler) run(stop <-chan struct{}) {
	ticker := time.NewTicker(sampleInterval)
	defer ticker.Stop()
	for {
		select {
		case <-stop:
			return
		case <-ticker.C:
			s.sample()
		}
	}
}

func (s *sampler) sample() {
	heap, last := s.Heap.Stats(), s.Beans.LastCollection() // these may wait for a collection, so they come before the lock
	if n := s.Space.Unloaded.Load(); n != s.unloadings {
		s.unloadings, s.unloaded = n, s.Classes.UnloadedCount()
	}
	s.updateCounters(func(c *perfdata.Counters) {
		if !s.swept {
			s.swept = true
			s.file.Sweep()
			version := s.JDKVersion()
			c.SetText("java.property.java.version", version, len(version))
		}
		c.SetLong("sun.os.hrt.ticks", perfdata.Ticks, int64(time.Since(s.Beans.Started())))
		s.sampleHeap(c, &heap, &last)
		c.SetLong("java.cls.loadedClasses", perfdata.Events, s.Classes.LoadedCount())
		c.SetLong("java.cls.unloadedClasses", perfdata.Events, s.unloaded)
		c.SetLong("java.cls.sharedLoadedClasses", perfdata.Events, 0) // jstat adds these to the others
		c.SetLong("java.cls.sharedUnloadedClasses", perfdata.Events, 0)
		started, live, daemons, peak := s.Threads.Live.Counts()
		c.SetLong("java.threads.started", perfdata.Events, started)
		c.SetLong("java.threads.live", perfdata.NoUnits, live)
		c.SetLong("java.threads.daemon", perfdata.NoUnits, daemons)
		c.SetLong("java.threads.livePeak", perfdata.NoUnits, peak)
		if s.Compiler != nil {
			count, took := s.Compiler.Effort()
			c.SetLong("sun.ci.totalCompiles", perfdata.Events, count)
			c.SetLong("java.ci.totalTime", perfdata.Ticks, int64(took))
		}
	})
}

func (s *sampler) sampleHeap(c *perfdata.Counters, heap *gc.Stats, last *gc.Collection) {
	const young, old, longestCause = "sun.gc.generation.0", "sun.gc.generation.1", 80
	space := func(name string, used, capacity int64) {
		c.SetLong(name+".used", perfdata.Bytes, used)
		c.SetLong(name+".capacity", perfdata.Bytes, capacity)
	}
	// As with G1, the survivors show as the second of their spaces.
	space(young+".space.0", heap.Eden.Used, heap.Eden.Committed)
	space(young+".space.1", 0, 0)
	space(young+".space.2", heap.Survivor.Used, heap.Survivor.Committed)
	space(old+".space.0", heap.Old.Used, heap.Old.Committed)
	space("sun.gc.metaspace", s.Space.MetadataUsed(), s.Space.MetadataUsed())
	c.SetLong("sun.gc.metaspace.maxCapacity", perfdata.Bytes, s.Space.MetadataLimit())
	c.SetLong(young+".capacity", perfdata.Bytes, heap.Eden.Committed+heap.Survivor.Committed)
	c.SetLong(old+".capacity", perfdata.Bytes, heap.Old.Committed)
	c.SetLong(old+".maxCapacity", perfdata.Bytes, heap.Max)
	for i, kind := range [...]gc.Collections{heap.Young, heap.Full, heap.CyclePauses} {
		name := "sun.gc.collector." + strconv.Itoa(i)
		c.SetLong(name+".invocations", perfdata.Events, kind.Count)
		c.SetLong(name+".time", perfdata.Ticks, int64(kind.Time))
	}
	if last.Number > 0 {
		c.SetLong("sun.gc.policy.tenuringThreshold", perfdata.NoUnits, int64(last.TenuringAge))
	}
	c.SetText("sun.gc.lastCause", cmp.Or(last.Cause, "No GC"), longestCause)
	c.SetText("sun.gc.cause", "No GC", longestCause) // a sample waits for a collection to end
}
