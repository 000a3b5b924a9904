package boot

import (
	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/gc"
)

// Stats reads only Go's memory, so it needs no thread of the VM's, and is safe while that is being freed.
func (e *Embedded) Stats() actors.Stats {
	m := e.vm
	heap, metadata := m.Heap.Stats(), m.Space.MetadataUsed()
	pool := func(p gc.Pool) actors.Memory { return actors.Memory{Used: p.Used, Committed: p.Committed} }
	s := actors.Stats{
		Heap: actors.Memory{Used: heap.Used, Committed: heap.Committed, Max: heap.Max},
		Eden: pool(heap.Eden), Survivor: pool(heap.Survivor), Old: pool(heap.Old),
		Metadata: actors.Memory{Used: metadata, Committed: metadata, Max: m.Options.MaxMetaspace},

		Young: actors.Effort{Count: heap.Young.Count, Time: heap.Young.Time},
		Full:  actors.Effort{Count: heap.Full.Count, Time: heap.Full.Time},

		ClassesUnloaded: m.Classes.UnloadedCount(), ClassesLoaded: m.Classes.LoadedCount(), AbandonedCalls: int64(e.Abandoned()),
	}
	s.StartedThreads, s.Threads, s.DaemonThreads, s.PeakThreads = m.Threads.Live.Counts()
	if m.compiler != nil {
		s.Compilations.Count, s.Compilations.Time = m.compiler.Effort()
		s.Code.Used, s.Code.Max = m.compiler.CacheUsage()
		s.Code.Committed = s.Code.Used
	}
	return s
}
