package hprof

import (
	"io"
	"math"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// dump is one heap dump while it is written.
type dump struct {
	*vm.VM
	writer
	t       *thread.Thread // that writes it
	classes []*class
	byID    map[uint32]*class // by the ID in the class's metadata
}

// Write dumps every object, live or not. The world is stopped.
func Write(vm *vm.VM, t *thread.Thread, to io.Writer) error {
	invariant.WorldStopped()
	d := &dump{VM: vm, t: t, writer: writer{to: to, texts: map[string]uint64{}}, byID: map[uint32]*class{}}
	d.header()
	d.declareClasses()
	threads := d.listThreads()
	d.declareThreads(threads)
	d.flush()

	d.inHeap = true
	for _, c := range d.classes {
		d.dumpClass(c)
	}
	d.dumpRoots(threads)
	d.dumpResolved()
	for object := range d.Heap.Objects {
		d.dumpObject(object)
		if d.err != nil {
			return d.err
		}
	}
	d.flush()
	d.write(recordHeader(nil, tagEnd, 0))
	return d.err
}

func (d *dump) dumpObject(object model.Ref) {
	switch c := d.byID[object.ClassMetadata().ID]; {
	case c.IsArray():
		kind := c.Element().Kind()
		d.dumpArray(object, c.Class, int(object.Len()), func(i int) model.Value { return model.Load(object.ElementAt(int32(i), kind.Shift()), kind) })
	case c.Class != d.Space.Known.Class || d.Space.Mirrored(object).Primitive != 0: // other mirrors are their classes
		d.entry(instanceDump)
		d.ref(object)
		d.u4(noTrace)
		d.ref(c.Mirror())
		d.u4(c.size)
		for holder := c; holder != nil; holder = holder.super {
			for _, f := range holder.fields {
				d.value(f.kind, model.Load(object.At(f.offset), f.kind))
			}
		}
	}
}

// dumpArray truncates an array that is too large for a record, as HotSpot does.
func (d *dump) dumpArray(id model.Ref, c *model.Class, length int, element func(i int) model.Value) {
	kind, tag, head := c.Element().Kind(), uint8(primitiveArray), 1+idSize+4+4+1
	if kind == layout.Ref {
		tag, head = objectArray, 1+idSize+4+4+idSize
	}
	length = min(length, (math.MaxUint32-head)/sizeOf(kind))
	size := head + length*sizeOf(kind)
	large := size > segmentSize
	if large {
		d.largeEntry(tag, int64(size))
		defer d.flush()
	} else {
		d.entry(tag)
	}
	d.ref(id)
	d.u4(noTrace)
	d.u4(length)
	if kind == layout.Ref {
		d.ref(c.Mirror())
	} else {
		d.u1(typeOf(kind))
	}
	for start := 0; start < length; start += segmentSize {
		end := min(start+segmentSize, length)
		if sizeOf(kind) == 1 {
			d.pending = append(d.pending, model.Elements[byte](id)[start:end]...)
		} else {
			for i := start; i < end; i++ {
				d.value(kind, element(i))
			}
		}
		if large {
			d.flush()
		}
	}
}
