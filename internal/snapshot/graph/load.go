package graph

import (
	"io"
	"reflect"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Load reads what Save has written, given regions with the same contents. It trusts
// every byte that it gets, so r must check them first.
func Load[T any](r io.Reader, regions ...Region) (*T, error) {
	l := loader{shapes: shapesOf(reflect.TypeFor[T]()), from: r}
	const fixed = 3
	header := make([]uint64, fixed+len(l.list))
	l.read(bytesOf(header))
	if l.err != nil {
		return nil, l.err
	}
	root, maps, plain, sizes := link(header[0]), make([]savedMap, header[1]), make([]uint64, header[2]/wordSize+1), header[fixed:]
	l.areas = []unsafe.Pointer{plainData: unsafe.Pointer(&plain[0])}
	for _, region := range regions {
		l.areas = append(l.areas, region.Start)
	}
	blocks := [][]byte{bytesOf(plain)}
	for i, t := range l.list {
		var array unsafe.Pointer
		if sizes[i] > 0 {
			array = t.makeArray(int(sizes[i]) / int(t.of.Size())).UnsafePointer()
		}
		l.areas, blocks = append(l.areas, array), append(blocks, unsafe.Slice((*byte)(array), sizes[i]))
	}
	mem.Populate(blocks...)
	l.read(bytesOf(maps))
	for _, m := range maps {
		l.maps = append(l.maps, reflect.MakeMapWithSize(l.list[m.Shape].of, int(m.Length)))
	}
	l.read(bytesOf(plain)[:header[2]])
	for i, t := range l.list {
		l.readArray(t, l.areas[firstRegion+len(regions)+i], int(sizes[i]))
	}
	if l.err != nil {
		return nil, l.err
	}
	for i, m := range maps {
		l.fill(l.maps[i], m)
	}
	return (*T)(l.follow(root)), nil
}

type loader struct {
	*shapes
	from   io.Reader
	areas  []unsafe.Pointer
	maps   []reflect.Value
	buffer []uint64
	links  []uint64 // a copy of buffer, while store clears its links
	err    error
}

func (l *loader) read(into []byte) {
	if l.err == nil {
		_, l.err = io.ReadFull(l.from, into)
	}
}

func (l *loader) follow(to link) unsafe.Pointer {
	if to.area() == mapTable {
		return l.maps[to.offset()].UnsafePointer()
	}
	return unsafe.Add(l.areas[to.area()], to.offset())
}

// readArray goes through a buffer, so that Go's collector never finds a link where a pointer should be.
func (l *loader) readArray(t *shape, array unsafe.Pointer, size int) {
	const bufferWords = 2 << 10
	if size == 0 {
		return
	}
	words := int(t.of.Size()) / wordSize
	if len(l.buffer) < words {
		l.buffer = make([]uint64, max(words, bufferWords))
		l.links = make([]uint64, len(l.buffer))
	}
	for done := 0; done < size; {
		batch := l.buffer[:min(len(l.buffer)/words*words, (size-done)/wordSize)]
		l.read(bytesOf(batch))
		if l.err != nil {
			return
		}
		l.store(t, unsafe.Add(array, done), batch)
		done += len(batch) * wordSize
	}
}

// store copies values with their pointers still nil, and then sets those, as Go's collector requires.
func (l *loader) store(t *shape, values unsafe.Pointer, batch []uint64) {
	words := int(t.of.Size()) / wordSize
	links := l.links[:len(batch)]
	copy(links, batch)
	for _, slot := range t.slots {
		for i := slot.offset / wordSize; i < len(batch); i += words {
			batch[i] = 0
		}
	}
	copy(unsafe.Slice((*uint64)(values), len(batch)), batch)
	for _, slot := range t.slots {
		for i := slot.offset / wordSize; i < len(links); i += words {
			switch at := unsafe.Add(values, i*wordSize); {
			case links[i] == 0:
			case slot.kind == addressSlot:
				*(*uintptr)(at) = uintptr(l.follow(link(links[i])))
			default:
				*(*unsafe.Pointer)(at) = l.follow(link(links[i]))
			}
		}
	}
}

func (l *loader) fill(m reflect.Value, saved savedMap) {
	t, length := l.list[saved.Shape], int(saved.Length)
	keys, values := reflect.SliceAt(t.key.of, l.follow(saved.Keys), length), reflect.SliceAt(t.value.of, l.follow(saved.Values), length)
	for i := range length {
		m.SetMapIndex(keys.Index(i), values.Index(i))
	}
}
