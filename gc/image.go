package gc

import (
	"hash/maphash"
	"io"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Image describes the heap of a snapshot: a copy of the objects that are reachable from
// classes, laid out as the start of the old space.
type Image struct {
	size     int
	interned []internedString
}

// internedString has a copy of a string's bytes, since each VM seeds its own hash.
type internedString struct {
	value string
	ref   layout.NarrowRef
}

// imageWriter copies objects, and leaves the heap as it is.
type imageWriter struct {
	*Heap
	objects []byte
	copies  map[layout.NarrowRef]layout.NarrowRef
	queue   []layout.NarrowRef
}

// MakeImage copies what the roots of classes lead to, through any kind of reference. It makes the roots
// in metadata, which is a copy of the space's, name the copies. It stops at the first object that
// check refuses. The world must be stopped.
func (h *Heap) MakeImage(metadata []byte, check func(object, holder model.Ref) error) (_ *Image, objects []byte, err error) {
	invariant.WorldStopped()
	m := imageWriter{Heap: h, copies: map[layout.NarrowRef]layout.NarrowRef{}}
	follow := func(ref layout.NarrowRef, holder model.Ref) layout.NarrowRef {
		if ref != 0 && m.copies[ref] == 0 && err == nil {
			err = check(model.Widen(h.base, ref), holder)
			m.add(ref)
		}
		return m.copies[ref]
	}
	h.VisitRoots(model.MetadataRoots, func(slot *layout.NarrowRef) {
		*wordIn[layout.NarrowRef](metadata, mem.Of(slot)-h.space.At(layout.Metadata)) = follow(*slot, model.Null)
	})
	for ; len(m.queue) > 0; m.queue = m.queue[1:] {
		object, copied := widen(h.base, m.queue[0]), widen(h.base, m.copies[m.queue[0]])-h.old.start
		h.eachSlot(object, func(slot mem.Addr) {
			target := follow(*model.NarrowAt(slot), model.Ref(object))
			*wordIn[layout.NarrowRef](m.objects, copied+slot-object) = target
		})
	}
	image := &Image{size: len(m.objects)}
	for entry := range h.interned.live {
		if copied := m.copies[entry.handle.Get().Narrow()]; copied != 0 {
			value, _ := h.contents(entry.handle.Get())
			image.interned = append(image.interned, internedString{string(value), copied})
		}
	}
	return image, m.objects, err
}

func wordIn[T ~uint32](bytes []byte, offset mem.Addr) *T { return (*T)(unsafe.Pointer(&bytes[offset])) }

// add copies an object, unlocked but with its identity hash.
func (m *imageWriter) add(ref layout.NarrowRef) {
	object, at := widen(m.base, ref), mem.Addr(len(m.objects))
	m.objects = append(m.objects, object.Bytes(int(sizeOf(object, metadataOf(m.base, object))))...)
	m.copies[ref], m.queue = narrow(m.old.start+at), append(m.queue, ref)
	switch lock := wordIn[uint32](m.objects, at+layout.ObjectLock); *lock & layout.LockTagMask {
	case layout.LockThin:
		*lock = 0
	case layout.LockInflated:
		hash := mem.At[layout.Monitor](m.base + mem.Addr(*lock&^layout.LockTagMask)).Hash.Load()
		*lock = 0
		if hash != 0 {
			*lock = hash<<layout.LockHashShift | layout.LockHashed
		}
	}
}

// ReadImage fills an empty heap with an image's objects, whose classes must be in the metadata.
// If it fails, the heap is still empty.
func (h *Heap) ReadImage(image *Image, objects io.Reader) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.commitOld(image.size) {
		return ErrHeapFull
	}
	h.old.touched = h.old.start + mem.Addr(image.size)
	mem.Populate(h.old.start.Bytes(image.size))
	if _, err := io.ReadFull(objects, h.old.start.Bytes(image.size)); err != nil {
		return err
	}
	h.old.setTop(h.old.touched)
	h.occupied = image.size
	for object := h.old.start; object < h.old.top; {
		end := object + sizeOf(object, metadataOf(h.base, object))
		h.tables.noteStart(object, end)
		object = end
	}
	h.applySizes()
	table := &h.interned
	table.clear(len(image.interned))
	for _, s := range image.interned {
		handle, _ := h.space.Weak.New(model.Widen(h.base, s.ref)) // the pool is empty
		table.insert(internEntry{maphash.String(table.seed, s.value), handle})
	}
	return nil
}
