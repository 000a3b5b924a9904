package gc

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Image describes the heap of a snapshot: a copy of the objects that are reachable from
// classes, laid out as the start of the old space.
type Image struct {
	// Size is the bytes of the objects.
	Size     int
	interned model.Span[model.IndexEntry] // of roots
}

// imageWriter copies objects, and leaves the heap as it is.
type imageWriter struct {
	*Heap
	objects []byte
	starts  []layout.NarrowRef
	copies  map[layout.NarrowRef]layout.NarrowRef
	queue   []layout.NarrowRef
}

// SaveInterned gives each interned string a root in data, and indexes those. The world must be stopped.
func (h *Heap) SaveInterned(w *model.ImageWriter, data *model.LoaderData) (image Image) {
	invariant.WorldStopped()
	var entries []model.IndexEntry
	for entry := range h.interned.live {
		value, _ := h.contents(entry.handle.Get())
		root, err := data.NewRoot(entry.handle.Get())
		w.Err, entries = cmp.Or(w.Err, err), append(entries, model.IndexEntry{Hash: model.HashBytes(value), Value: uint32(root.Offset())})
	}
	return Image{interned: model.Write(w, model.MakeIndex(entries))}
}

// SaveObjects copies what the roots of classes lead to, through any kind of reference. It makes the roots
// in metadata, which is a copy of the space's, name the copies. It stops at the first object that check refuses.
// The result is the objects, and from the next page their entries in the table of starts. The world must be stopped.
func (h *Heap) SaveObjects(image *Image, metadata []byte, check func(object, holder model.Ref) error) (saved []byte, err error) {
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
	image.Size = len(m.objects)
	return slices.Concat(m.objects, make([]byte, -image.Size&(mem.PageSize-1)), mem.BytesOf(m.starts)), err
}

func wordIn[T ~uint32](bytes []byte, offset mem.Addr) *T { return (*T)(unsafe.Pointer(&bytes[offset])) }

// add copies an object, unlocked but with its identity hash.
func (m *imageWriter) add(ref layout.NarrowRef) {
	object, at := widen(m.base, ref), mem.Addr(len(m.objects))
	m.objects = append(m.objects, object.Bytes(int(sizeOf(object, metadataOf(m.base, object))))...)
	m.copies[ref], m.queue = narrow(m.old.start+at), append(m.queue, ref)
	for len(m.starts)*cardSize < len(m.objects) {
		m.starts = append(m.starts, m.copies[ref])
	}
	switch lock := wordIn[uint32](m.objects, at+layout.ObjectLock); *lock & layout.LockTagMask {
	case layout.LockHeldHashed:
		if *lock != 0 {
			*lock |= layout.LockHashed
		}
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

// MapImage fills an empty heap with what SaveObjects has returned, whose classes must be in the metadata.
// The objects are like any others of the old space, but their pages are shared until they are written.
func (h *Heap) MapImage(image *Image, saved mem.FilePart) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.commitOld(image.Size) {
		return ErrHeapFull
	}
	objects, starts := saved.Cut(image.Size)
	starts.Size = (image.Size + cardSize - 1) / cardSize * refSize
	if _, err := io.ReadFull(starts.Reader(), mem.Of(h.tables.start(narrow(h.old.start))).Bytes(starts.Size)); err != nil {
		return err
	}
	if err := h.old.reserved.MapFile(h.old.start, objects); err != nil {
		return err
	}
	h.old.fromFile = mem.AlignUp(h.old.start+mem.Addr(image.Size), mem.PageSize)
	h.old.setTop(h.old.start + mem.Addr(image.Size))
	h.occupied, h.interned.restored = image.Size, image.interned.In(h.space)
	h.applySizes()
	return nil
}

// findRestored looks among the strings that a snapshot has interned, which never die.
func (h *Heap) findRestored(value []byte, coder uint8) model.Ref {
	for root := range h.interned.restored.Find(model.HashBytes(value)) {
		s := model.Root(h.space.At(layout.Offset(root))).Get()
		if other, otherCoder := h.contents(s); otherCoder == coder && bytes.Equal(other, value) {
			return s
		}
	}
	return model.Null
}
