package model

import (
	"bytes"
	"iter"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Handle is the address of a slot that holds a Ref, and that the collector keeps
// up to date. It is also a JNI reference. The zero Handle stands for null.
type Handle mem.Addr

// HandleSize is the size of a Handle's slot.
const HandleSize = 8

// Get returns the object. The caller has VM access.
func (h Handle) Get() Ref {
	if h == 0 {
		return Null
	}
	return *mem.At[Ref](mem.Addr(h))
}

// Set makes h stand for another object.
func (h Handle) Set(r Ref) { *mem.At[Ref](mem.Addr(h)) = r }

// Value is the object as an argument.
func (h Handle) Value() Value { return h.Get().Value() }

// Visitor is given the address of each stored reference of a root set, and may
// change it. The reference may be null.
type Visitor func(slot *layout.NarrowRef)

// Visit shows h's object to visit.
func (h Handle) Visit(visit Visitor, scratch *layout.NarrowRef) {
	if r := h.Get(); r != Null {
		*scratch = r.Narrow()
		visit(scratch)
		h.Set(Widen(BaseOf(mem.Addr(r)), *scratch))
	}
}

// HandlePool holds handles that live until they are deleted.
type HandlePool struct {
	mu invariant.Mutex[invariant.Roots]
	// region starts with a flag for each block of handles, which says that one has been set since the collector settled them.
	region      mem.Reservation
	first, next mem.Addr
	free        []Handle
}

// HandleBlockShift turns a handle's distance from the first of its pool into the number of its block.
const HandleBlockShift = 8

const (
	handleBlock = 1 << HandleBlockShift
	poolStep    = 256 << 10
)

// MaxPooledHandles is how many handles a pool can hold at once.
const MaxPooledHandles = 1 << 25

func (p *HandlePool) open() (err error) {
	const size = MaxPooledHandles * HandleSize
	p.region, err = mem.Reserve(size/handleBlock + size)
	p.first = p.region.Start + size/handleBlock
	p.next = p.first
	return err
}

// Layout is for generated code that does what Set does: it stores the reference, and then 1 in the flag of the handle's block.
func (p *HandlePool) Layout() (flags mem.Addr, first Handle) { return p.region.Start, Handle(p.first) }

// New returns a handle for r, which may be null.
func (p *HandlePool) New(r Ref) (Handle, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	h := Handle(p.next)
	switch {
	case len(p.free) > 0:
		h, p.free = p.free[len(p.free)-1], p.free[:len(p.free)-1]
	case p.next == p.region.End():
		return 0, OutOfMemoryError.With("more than %d global references", MaxPooledHandles)
	case p.region.CommitTo(p.next+HandleSize, poolStep) != nil:
		return 0, OutOfMemoryError.With("the system has no memory for more global references")
	default:
		p.next += HandleSize
	}
	p.Set(h, r)
	return h, nil
}

// Set makes one of the pool's handles stand for another object. Handle.Set may only clear one.
func (p *HandlePool) Set(h Handle, r Ref) {
	h.Set(r)
	*(p.region.Start + (mem.Addr(h)-p.first)/handleBlock).U8() = 1
}

// Delete frees h. The caller has VM access.
func (p *HandlePool) Delete(h Handle) {
	p.mu.Lock()
	defer p.mu.Unlock()
	h.Set(Null)
	p.free = append(p.free, h)
}

// Owns reports whether h came from p.
func (p *HandlePool) Owns(h Handle) bool {
	return mem.Addr(h) >= p.first && p.region.Contains(mem.Addr(h))
}

// Visit shows every object in the pool to visit. The world is stopped.
func (p *HandlePool) Visit(visit Visitor) {
	invariant.WorldStopped()
	var scratch layout.NarrowRef
	for at := p.first; at < p.next; at += HandleSize {
		Handle(at).Visit(visit, &scratch)
	}
}

// All returns the handles that have been given out so far. Those that are free hold null.
func (p *HandlePool) All() Handles {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Handles{Handle(p.first), Handle(p.next)}
}

// Handles is those from First up to End.
type Handles struct{ First, End Handle }

// Each yields the handles.
func (s Handles) Each(yield func(Handle) bool) {
	for h := s.First; h < s.End && yield(h); {
		h += HandleSize
	}
}

// Chunks cuts the handles into parts of at most n.
func (s Handles) Chunks(n int) iter.Seq[Handles] {
	return func(yield func(Handles) bool) {
		step := Handle(n) * HandleSize
		for first := s.First; first < s.End && yield(Handles{first, min(first+step, s.End)}); {
			first += step
		}
	}
}

// recent yields the blocks whose flags are set, with those flags.
func (p *HandlePool) recent(yield func(Handles, *byte) bool) {
	flags := p.region.Start.Bytes(int(mem.AlignUp(p.next-p.first, handleBlock) / handleBlock))
	for n := 0; ; n++ {
		skipped := bytes.IndexByte(flags[n:], 1)
		if skipped < 0 {
			return
		}
		n += skipped
		first := p.first + mem.Addr(n)*handleBlock
		if !yield(Handles{Handle(first), Handle(min(first+handleBlock, p.next))}, &flags[n]) {
			return
		}
	}
}

// VisitRecent is Visit for the handles that have been set since Settle last found them settled.
func (p *HandlePool) VisitRecent(visit Visitor) {
	invariant.WorldStopped()
	var scratch layout.NarrowRef
	for block := range p.recent {
		for h := range block.Each {
			h.Visit(visit, &scratch)
		}
	}
}

// Settle asks whether each recent handle that is not null can be left out of VisitRecent. The world is stopped.
func (p *HandlePool) Settle(settles func(Handle) bool) {
	invariant.WorldStopped()
	for block, flag := range p.recent {
		*flag = 0
		for h := range block.Each {
			if h.Get() != Null && !settles(h) {
				*flag = 1
			}
		}
	}
}

// Root is the address of a stored reference in a space's metadata. Code loads
// constants from roots, so the collector never has to patch it. The zero Root is null.
type Root mem.Addr

// Get returns the object. The caller has VM access.
func (r Root) Get() Ref {
	if r == 0 {
		return Null
	}
	return LoadRef(mem.Addr(r))
}

// Value is the object as an argument.
func (r Root) Value() Value { return r.Get().Value() }

// Clear makes r null.
func (r Root) Clear() { r.set(Null) }

func (r Root) set(object Ref) { *NarrowAt(mem.Addr(r)) = object.Narrow() }

// Offset is where r lies in its space.
func (r Root) Offset() layout.Offset { return layout.Offset(r) }
