package graph

import (
	"fmt"
	"io"
	"reflect"
	"unsafe"
)

// Save writes everything that is reachable from root. Nothing may change it meanwhile.
func Save[T any](w io.Writer, root *T, regions ...Region) error {
	s := saver{shapes: shapesOf(reflect.TypeFor[T]()), regions: regions, placed: map[span]link{}, texts: map[string]link{}, mapNumbers: map[unsafe.Pointer]int{}}
	s.arrays = make([][]byte, len(s.list))
	// With a word to spare, there is something for an empty slice to point to.
	s.plain = make([]byte, wordSize)
	rootLink := s.place(span{unsafe.Pointer(root), 1, s.list[0]})
	for ; len(s.queue) > 0 && s.err == nil; s.queue = s.queue[1:] {
		s.translate(s.queue[0])
	}
	header := []uint64{uint64(rootLink), uint64(len(s.maps)), uint64(len(s.plain))}
	for _, array := range s.arrays {
		header = append(header, uint64(len(array)))
	}
	for _, part := range append([][]byte{bytesOf(header), bytesOf(s.maps), s.plain}, s.arrays...) {
		if s.err == nil {
			_, s.err = w.Write(part)
		}
	}
	return s.err
}

// span is some values of one type that are adjacent in memory.
type span struct {
	start  unsafe.Pointer
	length int
	shape  *shape
}

type saver struct {
	*shapes
	regions []Region
	plain   []byte
	arrays  [][]byte // by shape
	maps    []savedMap

	placed     map[span]link
	texts      map[string]link
	mapNumbers map[unsafe.Pointer]int
	queue      []span // placed, with pointers that are not links yet
	err        error
}

func (s *saver) inRegion(address uintptr) link {
	for i, r := range s.regions {
		if offset := address - uintptr(r.Start); offset <= uintptr(r.Size) {
			return linkTo(firstRegion+i, int(offset))
		}
	}
	return 0
}

func (s *saver) place(r span) link {
	if outside := s.inRegion(uintptr(r.start)); outside != 0 || r.start == nil {
		return outside
	}
	if r.length == 0 {
		return linkTo(plainData, 0)
	}
	if earlier := s.placed[r]; earlier != 0 {
		return earlier
	}
	contents := unsafe.Slice((*byte)(r.start), r.length*int(r.shape.of.Size()))
	if len(r.shape.slots) == 0 {
		s.plain = append(s.plain, make([]byte, -len(s.plain)&(r.shape.of.Align()-1))...)
		s.placed[r], s.plain = linkTo(plainData, len(s.plain)), append(s.plain, contents...)
	} else {
		array := &s.arrays[r.shape.number]
		s.placed[r], *array = linkTo(firstRegion+len(s.regions)+r.shape.number, len(*array)), append(*array, contents...)
		s.queue = append(s.queue, r)
	}
	return s.placed[r]
}

func (s *saver) translate(r span) {
	size, start := int(r.shape.of.Size()), s.placed[r].offset()
	for at := 0; at < r.length*size; at += size {
		for _, slot := range r.shape.slots {
			from := unsafe.Add(r.start, at+slot.offset)
			saved := s.linkFor(slot, from, r.shape)
			to := unsafe.Pointer(&s.arrays[r.shape.number][start+at+slot.offset])
			*(*link)(to) = saved
			if slot.kind == sliceSlot && !s.isRegion(saved) {
				*(*int)(unsafe.Add(to, 2*wordSize)) = (*sequence)(from).length // the capacity, since the elements beyond the length are not saved
			}
		}
	}
}

func (s *saver) isRegion(l link) bool {
	return l.area() >= firstRegion && l.area() < firstRegion+len(s.regions)
}

func (s *saver) linkFor(slot slot, from unsafe.Pointer, holder *shape) link {
	if *(*uintptr)(from) == 0 {
		return 0
	}
	switch slot.kind {
	case pointerSlot:
		return s.place(span{*(*unsafe.Pointer)(from), slot.length, slot.target})
	case sliceSlot:
		slice := (*sequence)(from)
		return s.place(span{slice.start, slice.length, slot.target})
	case stringSlot: // never left in a region, where each might be on a page of its own
		text := *(*string)(from)
		if text == "" {
			return 0
		} else if s.texts[text] == 0 {
			s.texts[text], s.plain = linkTo(plainData, len(s.plain)), append(s.plain, text...)
		}
		return s.texts[text]
	case mapSlot:
		return s.placeMap(from, slot.target)
	case addressSlot:
		if outside := s.inRegion(*(*uintptr)(from)); outside != 0 {
			return outside
		}
	}
	s.err = fmt.Errorf("a %s holds something that cannot be saved, at offset %d", holder.of, slot.offset)
	return 0
}

func (s *saver) placeMap(from unsafe.Pointer, t *shape) link {
	number, known := s.mapNumbers[*(*unsafe.Pointer)(from)]
	if !known {
		m := reflect.NewAt(t.of, from).Elem()
		keys, values := t.key.makeArray(m.Len()), t.value.makeArray(m.Len())
		for i, entry := 0, m.MapRange(); entry.Next(); i++ {
			keys.Index(i).SetIterKey(entry)
			values.Index(i).SetIterValue(entry)
		}
		number, s.mapNumbers[m.UnsafePointer()] = len(s.maps), len(s.maps)
		s.maps = append(s.maps, savedMap{
			uint64(t.number), uint64(m.Len()),
			s.place(span{keys.UnsafePointer(), m.Len(), t.key}), s.place(span{values.UnsafePointer(), m.Len(), t.value}),
		})
	}
	return linkTo(mapTable, number)
}

func (t *shape) makeArray(length int) reflect.Value {
	return reflect.MakeSlice(reflect.SliceOf(t.of), length, length)
}
