package gc

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// CodeTracer is the JIT's part in a full collection, which does not mark from the roots of compiled code.
type CodeTracer interface {
	// TraceRunning shows keep the roots that the threads' compiled frames need.
	TraceRunning(threads *thread.Group, keep model.Visitor)
	// TraceParked does the same for the frames in live StackChunks. It is shown each chunk once.
	TraceParked(chunks []model.Ref, isMarked func(stored layout.NarrowRef) bool, keep model.Visitor)
	// Sweep must leave no unmarked object in a root of compiled code.
	Sweep(isMarked func(stored layout.NarrowRef) bool)
}

// markParked marks from the StackChunks that have been found since its last call. It reports whether there were any.
func (m *marker) markParked() (found bool) {
	for _, finder := range m.heap.markers {
		chunks := finder.chunks
		finder.chunks = nil
		if len(chunks) > 0 && m.heap.Code != nil {
			m.heap.Code.TraceParked(chunks, m.tables.isMarked, m.visitRoot)
			found = true
		}
	}
	return found
}
