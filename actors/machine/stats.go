package machine

import (
	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/gc"
)

// Stats reads only Go's memory, so it needs no thread of the VM's, and is safe while that is being freed.
func (e *Embedded) Stats() actors.Stats {
	vm := e.vm
	heap, metadata := vm.Heap.Stats(), vm.Space.MetadataUsed()
	pool := func(p gc.Pool) actors.Memory { return actors.Memory{Used: p.Used, Committed: p.Committed} }
	s := actors.Stats{
		Heap: actors.Memory{Used: heap.Used, Committed: heap.Committed, Max: heap.Max},
		Eden: pool(heap.Eden), Survivor: pool(heap.Survivor), Old: pool(heap.Old),
		Metadata: actors.Memory{Used: metadata, Committed: metadata, Max: vm.Options.MaxMetaspace},

		Young: actors.Effort{Count: heap.Young.Count, Time: heap.Young.Time},
		Full:  actors.Effort{Count: heap.Full.Count, Time: heap.Full.Time},

		ClassesUnloaded: vm.Classes.UnloadedCount(), ClassesLoaded: vm.Classes.LoadedCount(), AbandonedCalls: int64(e.Abandoned()),
	}
	s.StartedThreads, s.Threads, s.DaemonThreads, s.PeakThreads = vm.beans.ThreadCounts()
	if vm.compiler != nil {
		s.Compilations.Count, s.Compilations.Time = vm.compiler.Effort()
		s.Code.Used, s.Code.Max = vm.compiler.CacheUsage()
		s.Code.Committed = s.Code.Used
	}
	return s
}
