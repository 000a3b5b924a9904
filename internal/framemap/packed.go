package framemap

import (
	"encoding/binary"
	"iter"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/layout"
)

// Packed is a Map as it is kept with installed code. A Map is several times the size of its code, and is full of pointers
// for Go's collector to follow, yet no frame ever stops at most safepoints. So each is kept as a run of varints, and
// is unpacked when it is first asked for. Packed is safe for concurrent use.
type Packed struct {
	FrameSize, Room, Entry, RegisterEntry int32 // as in Map
	PCMap                                 PCMap

	points   []packedPoint // in address order
	data     []byte
	unpacked atomic.Pointer[[]atomic.Pointer[Safepoint]]
}

type packedPoint struct {
	offset int32
	at     uint32 // in data, where its Action is
}

// Pack returns m in its packed form.
func (m *Map) Pack() *Packed {
	w := packers.Get().(*packer)
	defer packers.Put(w)
	defer clear(w.scopes)
	w.data, w.scopes[nil] = append(w.data[:0], 0), 0
	p := &Packed{FrameSize: m.FrameSize, Room: m.Room, Entry: m.Entry, RegisterEntry: m.RegisterEntry, points: make([]packedPoint, len(m.Safepoints))}
	for i := range m.Safepoints {
		p.points[i] = packedPoint{m.Safepoints[i].Offset, w.safepoint(&m.Safepoints[i])}
	}
	p.data, p.PCMap = slices.Clone(w.data), PCMap{slices.Clone(m.PCMap.Bodies), slices.Clone(m.PCMap.Spans)}
	return p
}

// find is on the path of every stack walk. sort.Search is inlined, and slices.BinarySearchFunc is not.
func (p *Packed) find(offset int32) (int, bool) {
	i := sort.Search(len(p.points), func(i int) bool { return p.points[i].offset >= offset })
	return i, i < len(p.points) && p.points[i].offset == offset
}

// ActionAt returns the Action of the safepoint whose return address is at offset, if there is one.
func (p *Packed) ActionAt(offset int32) (Action, bool) {
	i, found := p.find(offset)
	if !found {
		return 0, false
	}
	return Action(p.data[p.points[i].at]), true
}

// Actions yields the offset and the Action of each safepoint, in address order.
func (p *Packed) Actions() iter.Seq2[int32, Action] {
	return func(yield func(int32, Action) bool) {
		for _, point := range p.points {
			if !yield(point.offset, Action(p.data[point.at])) {
				return
			}
		}
	}
}

// At returns the safepoint whose return address is at offset. The caller must not change it.
func (p *Packed) At(offset int32) *Safepoint {
	if p.unpacked.Load() == nil {
		p.unpacked.CompareAndSwap(nil, new(make([]atomic.Pointer[Safepoint], len(p.points))))
	}
	i, _ := p.find(offset)
	known := &(*p.unpacked.Load())[i]
	if known.Load() == nil {
		known.CompareAndSwap(nil, p.unpack(p.points[i]))
	}
	return known.Load()
}

// All yields each safepoint, and keeps none.
func (p *Packed) All(yield func(*Safepoint) bool) {
	for _, point := range p.points {
		if !yield(p.unpack(point)) {
			return
		}
	}
}

type packer struct {
	data   []byte
	scopes map[*Scope]int32 // where each has been written
}

var packers = sync.Pool{New: func() any { return &packer{scopes: map[*Scope]int32{}} }}

func (w *packer) put(numbers ...int32) {
	for _, n := range numbers {
		w.data = binary.AppendVarint(w.data, int64(n))
	}
}

func (w *packer) safepoint(p *Safepoint) (at uint32) {
	scope := w.scope(p.Scope)
	at, w.data = uint32(len(w.data)), append(w.data, byte(p.Action))
	w.put(p.Result, int32(p.TrapSite.Body), p.TrapSite.Index, scope, int32(len(p.Refs)))
	w.put(p.Refs...)
	w.put(int32(len(p.Operands)))
	for _, s := range p.Operands {
		w.source(s)
	}
	w.put(int32(len(p.Objects)))
	for _, o := range p.Objects {
		w.put(int32(o.Class), o.Length, o.Locks)
		w.values(o.Fields)
		w.source(o.Cache)
	}
	return at
}

func (w *packer) scope(s *Scope) int32 {
	at, written := w.scopes[s]
	if !written {
		outer := w.scope(s.Outer)
		at = int32(len(w.data))
		w.scopes[s] = at
		w.put(int32(s.Body), s.Index, outer)
		w.values(s.Values)
	}
	return at
}

func (w *packer) values(values []Value) {
	w.put(int32(len(values)))
	for _, v := range values {
		w.put(v.At)
		w.source(v.Source)
	}
}

func (w *packer) source(s Source) {
	w.data = append(w.data, byte(s.Where), byte(s.Kind))
	w.put(s.N, s.High)
}

// unpacker reads what a packer has written.
type unpacker struct{ rest []byte }

func (r *unpacker) number() int32 {
	n, size := binary.Varint(r.rest)
	r.rest = r.rest[size:]
	return int32(n)
}

func list[T any](r *unpacker, read func() T) (items []T) {
	if n := r.number(); n > 0 {
		items = make([]T, n)
	}
	for i := range items {
		items[i] = read()
	}
	return items
}

func (p *Packed) unpack(point packedPoint) *Safepoint {
	r := &unpacker{p.data[point.at+1:]}
	return &Safepoint{
		Offset: point.offset, Action: Action(p.data[point.at]), Result: r.number(), TrapSite: r.position(), Scope: p.scopeAt(r.number()),
		Refs: list(r, r.number), Operands: list(r, r.source), Objects: list(r, r.object),
	}
}

func (p *Packed) scopeAt(at int32) *Scope {
	if at == 0 {
		return nil
	}
	r := &unpacker{p.data[at:]}
	return &Scope{Position: r.position(), Outer: p.scopeAt(r.number()), Values: list(r, r.value)}
}

func (r *unpacker) position() Position { return Position{uint32(r.number()), r.number()} }

func (r *unpacker) value() Value { return Value{r.number(), r.source()} }

func (r *unpacker) source() Source {
	where, kind := Where(r.rest[0]), layout.Kind(r.rest[1])
	r.rest = r.rest[2:]
	return Source{where, kind, r.number(), r.number()}
}

func (r *unpacker) object() VirtualObject {
	return VirtualObject{Class: layout.Offset(r.number()), Length: r.number(), Locks: r.number(), Fields: list(r, r.value), Cache: r.source()}
}
