package verify

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
)

// The first frame_type of each form of stack map frame (JVMS 4.7.4).
const (
	oneStackItem         = 64
	reservedFrame        = 128
	oneStackItemExtended = 247
	sameExtended         = 251 // below it, a chop; above it, an append
	fullFrame            = 255
)

// stackMap is the frame that a StackMapTable declares at bci. Neighbours may
// share their locals.
type stackMap struct {
	bci int
	frame
}

type stackMapReader struct {
	*method
	data []byte
}

// readStackMaps decodes the StackMapTable, starting from the current frame.
func (m *method) readStackMaps() []stackMap {
	r := stackMapReader{m, m.file.CodeAttribute(&m.code, "StackMapTable")}
	if len(r.data) == 0 {
		return nil
	}
	count := r.next(2)
	maps := m.spareMaps[:0]
	last := stackMap{-1, frame{locals: slices.Clone(m.locals), thisUninitialized: m.thisUninitialized}}
	for range count {
		r.advance(&last)
		if !m.starts.has(last.bci) {
			m.fail("StackMapTable error: bad offset %d", last.bci)
		}
		maps = append(maps, last)
	}
	if count > 0 && len(r.data) > 0 {
		r.bad("wrong attribute size")
	}
	m.spareMaps = maps
	return maps
}

const badStackMap = "StackMapTable format error: "

// bad rejects a table that cannot be decoded. Unlike one that merely does not fit
// the code, it gets no second chance from type inference.
func (r *stackMapReader) bad(problem string) {
	panic(failure{r.report(classfile.ClassFormatError, badStackMap+problem, nil)})
}

// next reads an unsigned number of the given size.
func (r *stackMapReader) next(size int) (n int) {
	if len(r.data) < size {
		r.bad("access beyond the end of attribute")
	}
	for _, b := range r.data[:size] {
		n = n<<8 | int(b)
	}
	r.data = r.data[size:]
	return n
}

// advance turns s into the frame that follows it.
func (r *stackMapReader) advance(s *stackMap) {
	form := r.next(1)
	switch {
	case form < reservedFrame:
		s.bci += 1 + form%oneStackItem
	case form < oneStackItemExtended:
		r.bad("reserved frame type")
	default:
		s.bci += 1 + r.next(2)
	}
	s.stack = nil
	switch {
	case form < oneStackItem, form == sameExtended:
	case form <= oneStackItemExtended:
		s.stack = r.types(s, nil, 1, r.code.MaxStack)
	case form < sameExtended:
		r.chop(s, sameExtended-form)
	case form < fullFrame:
		s.locals = r.types(s, s.locals, form-sameExtended, r.code.MaxLocals)
	default:
		s.thisUninitialized = false
		s.locals = r.types(s, nil, r.next(2), r.code.MaxLocals)
		s.stack = r.types(s, nil, r.next(2), r.code.MaxStack)
	}
}

func (r *stackMapReader) chop(s *stackMap, count int) {
	for range count {
		n := len(s.locals)
		if n == 0 {
			r.bad("bad chop")
		}
		if s.locals[n-1].isHigh() {
			n--
		}
		s.locals = s.locals[:n-1]
	}
	r.spend(len(s.locals))
	s.thisUninitialized = slices.Contains(s.locals, thisType)
}

// types returns a copy of prefix with count more types, in at most limit slots.
func (r *stackMapReader) types(s *stackMap, prefix []vtype, count, limit int) []vtype {
	r.keep(len(prefix) + 2*count)
	slots := append(make([]vtype, 0, len(prefix)+2*count), prefix...)
	for range count {
		t := r.verificationType()
		s.thisUninitialized = s.thisUninitialized || t == thisType
		slots = appendSlots(slots, t)
	}
	for _, t := range slots[len(prefix):] {
		bci := int(t.data)
		if t.kind == uninitialized && (!r.starts.has(bci) || bytecode.Op(r.code.Bytecode[bci]) != bytecode.New) {
			r.malformed(badStackMap + "bad offset for Uninitialized")
		}
	}
	if len(slots) > limit {
		r.malformed(badStackMap + "bad type array size")
	}
	return slots
}

// simpleTypes lists, by tag, the verification types that have no operand.
var simpleTypes = [...]vtype{topType, intType, floatType, doubleType, longType, nullType, thisType}

func (r *stackMapReader) verificationType() vtype {
	const objectTag, uninitializedTag = 7, 8
	tag := r.next(1)
	switch {
	case tag == objectTag:
		i := uint16(r.next(2))
		if r.file.Tag(i) != classfile.TagClass {
			r.bad("bad class index")
		}
		return r.constantType(i)
	case tag == uninitializedTag:
		return vtype{kind: uninitialized, data: uint32(r.next(2))}
	case tag > uninitializedTag:
		r.bad("bad verification type")
	}
	return simpleTypes[tag]
}
