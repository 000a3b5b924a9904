package profiler

import (
	"math"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/service/javastack"
	"github.com/troupe-vm/troupe/thread"
)

// addAllocation counts a sampled object for all those like it that were passed over.
func (t *tally) addAllocation(allocator *thread.Thread, class layout.Offset, size int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for f := range allocator.Frames() {
		if !t.pushJava(&javastack.Frame{Body: f.Body, Index: f.Index, Inlined: f.Safepoint != nil && f.Scope().Outer != nil}) {
			break
		}
	}
	if t.depth == 0 {
		t.pushMark(runtimeMark)
	}
	c := allocator.Space.ClassAt(class)
	name := c.String()
	if c.IsArray() {
		name = model.ExternalType(c.Name)
	}
	objects := 1 / -math.Expm1(-float64(size)/float64(t.interval))
	t.count("class", name, objects, objects*float64(size))
}
