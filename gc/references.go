package gc

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// tracer is what reference processing asks of a collection.
type tracer interface {
	// complete traces from all that has been found so far. It returns false if it runs out of time.
	complete() bool
	// survivor returns the reference that an object now has, or null if it is dead.
	survivor(ref layout.NarrowRef) layout.NarrowRef
	// keepAlive has the next complete trace the object in a slot, for its finalizer.
	keepAlive(slot mem.Addr)
}

// discovered holds the Reference objects whose referents a trace has passed over.
type discovered struct{ weak, final, phantom []model.Ref }

func (d *discovered) takeAll(other *discovered) {
	d.weak = append(d.weak, other.weak...)
	d.final = append(d.final, other.final...)
	d.phantom = append(d.phantom, other.phantom...)
	*other = discovered{}
}

func (h *Heap) referentSlot(reference mem.Addr) mem.Addr {
	return reference.Plus(h.space.Known.Referent)
}

// discover adds a Reference to d, unless its referent counts as an ordinary field.
func (h *Heap) discover(d *discovered, object mem.Addr, shape layout.Shape) bool {
	switch reference := model.Ref(object); shape {
	case layout.ShapeFinal:
		if reference.Ref(h.space.Known.ReferenceNext) != model.Null {
			return false // it waits for its finalizer to run
		}
		d.final = append(d.final, reference)
	case layout.ShapePhantom:
		d.phantom = append(d.phantom, reference)
	default:
		d.weak = append(d.weak, reference)
	}
	return true
}

// processReferences completes a trace, and clears or keeps what that has discovered, from the strongest kind to
// the weakest. Keeping objects alive for their finalizers may discover more. If it returns false, it can be called again.
func (h *Heap) processReferences(t tracer, d *discovered) (done bool) {
	for t.complete() {
		if len(d.weak)+len(d.final) == 0 {
			h.clearDead(t, d.phantom)
			d.phantom = nil
			return true
		}
		weak, final := d.weak, d.final
		d.weak, d.final = nil, nil
		h.clearDead(t, weak)
		// All are tested before any is kept alive, since one may lead to another.
		for _, reference := range slices.DeleteFunc(final, func(r model.Ref) bool { return !h.hasDeadReferent(t, r) }) {
			if next := h.space.Known.ReferenceNext; reference.Ref(next) == model.Null { // a cycle may discover it twice
				t.keepAlive(h.referentSlot(mem.Addr(reference)))
				reference.SetRef(next, reference)
				h.makePending(reference)
			}
		}
	}
	return false
}

func (h *Heap) clearDead(t tracer, references []model.Ref) {
	for _, reference := range references {
		if h.hasDeadReferent(t, reference) {
			*model.NarrowAt(h.referentSlot(mem.Addr(reference))) = 0
			h.makePending(reference)
		}
	}
}

// hasDeadReferent also updates a referent that lives.
func (h *Heap) hasDeadReferent(t tracer, reference model.Ref) bool {
	slot := h.referentSlot(mem.Addr(reference))
	before := *model.NarrowAt(slot)
	if before == 0 {
		return false
	}
	after := t.survivor(before)
	if after != 0 && (after != before || h.isYoung(after)) { // a pinned array stays young
		model.StoreRef(slot, model.Widen(h.base, after))
	}
	return after == 0
}

// softPolicy keeps a soft reference for a second after its last use for each free
// megabyte of heap, as HotSpot does.
type softPolicy struct {
	timestamp int32 // the field's offset
	oldest    int64 // the earliest use that counts
}

func (h *Heap) softPolicy(clearAll bool) softPolicy {
	known := &h.space.Known
	p := softPolicy{timestamp: known.SoftTimestamp, oldest: math.MaxInt64}
	if clock := h.softClock(); clock != 0 && !clearAll {
		p.oldest = int64(*clock.U64()) - int64(h.sizing.max-h.sizing.live)>>20*time.Second.Milliseconds()
	}
	return p
}

func (p softPolicy) keeps(reference mem.Addr) bool {
	return model.Ref(reference).Long(p.timestamp) >= p.oldest
}

// softClock is the address of SoftReference.clock, or 0 until there is one.
func (h *Heap) softClock() mem.Addr {
	if field := h.space.Known.SoftClock; field != nil && field.Class().Mirror() != model.Null {
		return field.At(model.Null)
	}
	return 0
}

func (h *Heap) advanceSoftClock() {
	if clock := h.softClock(); clock != 0 {
		*clock.U64() = uint64(time.Since(h.started).Milliseconds())
	}
}

// pendingList is the references that wait for Java's Reference Handler thread.
type pendingList struct {
	head     layout.NarrowRef // a root; mu guards it while the world runs
	nonEmpty atomic.Bool

	mu      invariant.Mutex[invariant.Collector]
	waiters []*thread.Thread
}

func (h *Heap) makePending(reference model.Ref) {
	reference.SetRef(h.space.Known.Discovered, model.Widen(h.base, h.pending.head))
	h.pending.head = reference.Narrow()
	if slot := reference.At(h.space.Known.Discovered); slot < h.youngStart {
		h.noteChange(slot, slot+refSize) // the cards have already been scanned
	}
}

// wakeWaiters ends a collection by waking those who wait for what it has added.
func (p *pendingList) wakeWaiters() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.head != 0 {
		p.nonEmpty.Store(true)
		for _, t := range p.waiters {
			t.Signal()
		}
		p.waiters = nil
	}
}

// HasPending reports whether the pending list holds any reference.
func (h *Heap) HasPending() bool { return h.pending.nonEmpty.Load() }

// TakePending empties the pending list and returns its first reference, from
// which the discovered fields lead to the rest. The caller has VM access.
func (h *Heap) TakePending() model.Ref {
	p := &h.pending
	p.mu.Lock()
	defer p.mu.Unlock()
	head := model.Widen(h.base, p.head)
	p.head = 0
	p.nonEmpty.Store(false)
	return head
}

// AwaitPending waits until the pending list holds a reference.
func (h *Heap) AwaitPending(t *thread.Thread) {
	p := &h.pending
	t.Await(func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		if !p.nonEmpty.Load() && !slices.Contains(p.waiters, t) {
			p.waiters = append(p.waiters, t)
		}
		return p.nonEmpty.Load()
	})
}
