package jit

import (
	"maps"
	"slices"

	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Optimized code has a root for each object that it has folded, and for each class that it
// relies on. The program may drop any of them: a call site gets another target, or
// System.out another stream. The code would only find out at a guard, which may never run
// again, so it must not be what keeps them alive.
//
// A marking therefore treats these roots as weak. Code that has lost the object in
// one is invalidated, and is compiled again if it is still hot.
//
// A frame that is in such code will go on in the interpreter, and its map may say that a
// slot's value is in a root. Those roots, and only those, are marked for each frame. They are
// what an interpreted frame would have kept alive.
//
// The same search finds which discarded code has frames, so the collection frees the rest.
// It is the only search that includes parked virtual threads, since the marker finds their
// stacks. There may be a million, so they are walked only while some code depends on the answer.
// A cycle's pause has no time for that many. It assumes instead that all code in which a thread has ever parked has frames.

// UseHeap makes c a part of the heap's markings. It must come before the first Compile.
func (c *Compiler) UseHeap(heap *gc.Heap) {
	c.heap = heap
	heap.Code = &tracer{Compiler: c}
}

// tracer implements gc.CodeTracer.
type tracer struct {
	*Compiler
	active  map[*model.Compiled]bool     // the code in which this marking has found frames
	traced  map[mem.Addr]*model.Compiled // and their return addresses, which other code may get during a cycle
	guessed bool                         // some of active may have no frame
}

func (t *tracer) Begin() {
	t.active, t.traced, t.guessed = map[*model.Compiled]bool{}, map[mem.Addr]*model.Compiled{}, false
}

func (t *tracer) TraceThread(running *thread.Thread, keep model.Visitor) {
	for pc := range running.ProgramCounters {
		t.traceFrame(pc, keep)
	}
}

func (t *tracer) TraceParked(chunks []model.Ref, isMarked func(layout.NarrowRef) bool, keep model.Visitor) {
	if !t.dependsOnParked(isMarked) {
		return
	}
	trace := func(pc mem.Addr) { t.traceFrame(pc, keep) }
	for _, chunk := range chunks {
		t.vm.resolver.VisitReturns(chunk, trace)
	}
}

func (t *tracer) TraceAnyParked(isMarked func(layout.NarrowRef) bool, keep model.Visitor) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.guessed = true
	for _, code := range slices.AppendSeq(slices.Clone(t.discarded.code), maps.Keys(t.rooted)) {
		if code.Body.Suspended.Load() && !isDead(code.Body.Method().Class().MirrorRoot(), isMarked) { // a frame keeps its class alive
			t.active[code] = true
			for _, root := range code.Roots {
				keep(model.NarrowAt(mem.Addr(root)))
			}
		}
	}
}

// dependsOnParked reports whether a parked frame could change what Sweep does.
func (t *tracer) dependsOnParked(isMarked func(layout.NarrowRef) bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	mayBeFreed := func(code *model.Compiled) bool { return code.Body.Suspended.Load() && !t.active[code] }
	mayLoseRoots := func(code *model.Compiled) bool { return code.Body.Suspended.Load() && hasDeadRoot(code, isMarked) }
	return slices.ContainsFunc(t.discarded.code, mayBeFreed) || slices.ContainsFunc(slices.Collect(maps.Keys(t.rooted)), mayLoseRoots)
}

func (t *tracer) traceFrame(pc mem.Addr, keep model.Visitor) {
	code := t.vm.space.Code.Find(pc)
	if t.traced[pc] == code {
		return
	}
	if t.traced[pc] = code; code == nil {
		return
	}
	t.active[code] = true
	if code.Frames != nil {
		t.traceSafepoint(code.Frames.At(int32(pc-code.Code.Start)), keep)
	}
}

// traceSafepoint keeps alive what is needed to serve a frame at p, or to deoptimize it.
func (t *tracer) traceSafepoint(p *framemap.Safepoint, keep model.Visitor) {
	space := t.vm.space
	for source := range p.Sources {
		if source.Where == framemap.InRoot {
			keep(model.NarrowAt(space.At(layout.Offset(source.N))))
		}
	}
	for _, object := range p.Objects {
		keep(&space.ClassAt(object.Class).Metadata.Mirror)
	}
	if p.Action.NamesClass() && p.Operands[0].Where == framemap.Constant {
		keep(&space.ClassAt(layout.Offset(p.Operands[0].N)).Metadata.Mirror)
	}
}

func (t *tracer) Sweep(isMarked func(layout.NarrowRef) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for code := range t.rooted {
		if _, valid := t.valid[code]; valid && hasDeadRoot(code, isMarked) {
			t.invalidateCode(code, "an object that it relies on is collected")
		}
	}
	t.freeDiscarded(func(code *model.Compiled) bool { return !t.active[code] })
	kept := 0
	for _, code := range t.discarded.code {
		kept += code.Code.Size
		for _, root := range code.Roots {
			if isDead(root, isMarked) {
				root.Clear()
			}
		}
	}
	if !t.guessed || kept < t.discarded.survived { // a guess must not put off the full collection that would know
		t.discarded.survived = kept
	}
	t.active, t.traced = nil, nil
}

func hasDeadRoot(code *model.Compiled, isMarked func(layout.NarrowRef) bool) bool {
	return slices.ContainsFunc(code.Roots, func(root model.Root) bool { return isDead(root, isMarked) })
}

func isDead(root model.Root, isMarked func(layout.NarrowRef) bool) bool {
	object := root.Get()
	return object != model.Null && !isMarked(object.Narrow())
}
