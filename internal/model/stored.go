package model

import (
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A program's class store holds bodies as an earlier run has lowered them. It is mapped privately among the metadata,
// so a method's first call has only to fill in the header of its stored body, which then runs where it lies.

// AppendStored appends b as it was before its first call. The result can lie at any multiple of StoredAlign.
func (b *Body) AppendStored(to []byte) []byte {
	start := len(to)
	to = append(to, make([]byte, mem.AlignUp(b.Region().Size, StoredAlign))...)
	code := to[start+codeInBody:]
	copy(code, mem.Of(&b.Code).Bytes(int(b.size)))
	instructions := mem.View[ir.Instr](code[mem.SizeOf[Code]():])
	for i := range b.Len() {
		if b.Op(i) != ir.Switch {
			instructions[i] = b.Instr(i)
		} else {
			instructions[i] = b.Unresolved(i)
			instructions[i].C -= int32(offsetOf(b))
		}
	}
	return to
}

// StoredAlign is the alignment of a stored body.
const StoredAlign = metadataAlign

// AdoptStoredBodies offers a new class the stored bodies of its methods. Each of places, in the order of the
// methods, is 0 or a distance from start. Only one class may be offered them.
func (c *Class) AdoptStoredBodies(start layout.Offset, places []uint32) {
	c.side().stored.Store(&storedBodies{start, places})
}

type storedBodies struct {
	start  layout.Offset
	places []uint32
}

// HasStoredBody reports whether TakeStoredBody may be called.
func (m *Method) HasStoredBody() bool {
	c := m.Class()
	stored := c.side().stored.Load()
	return !c.redefined && m.status&unlisted == 0 && !m.IsNative() && stored != nil && stored.places[m.Slot] != 0
}

// TakeStoredBody is NewBody for a method that has a stored one. It is called once.
func (m *Method) TakeStoredBody() *Body {
	stored, s := m.Class().side().stored.Load(), spaceOf(m)
	s.taking.Lock()
	defer s.taking.Unlock()
	b := mem.At[Body](s.At(stored.start + layout.Offset(stored.places[m.Slot])))
	for i := range b.Len() {
		if b.Op(i) == ir.Switch {
			b.Instructions()[i].C += int32(offsetOf(b))
		}
	}
	b.attach(m)
	b.status |= inStore
	return b
}

// AppendUnusedBody is AppendStored for a place in a mapped store, whether or not a method has taken the body there.
func (s *Space) AppendUnusedBody(to []byte, at layout.Offset) []byte {
	s.taking.Lock()
	defer s.taking.Unlock()
	b := mem.At[Body](s.At(at))
	if b.status&inStore != 0 {
		return b.AppendStored(to)
	}
	return append(to, mem.Of(b).Bytes(mem.AlignUp(b.Region().Size, StoredAlign))...)
}
