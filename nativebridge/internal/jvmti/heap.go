package jvmti

import (
	"iter"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// heapCallbacks is the start of a jvmtiHeapCallbacks.
type heapCallbacks struct{ object, reference, primitiveField, primitiveArray, text mem.Addr }

// The bits of a heap filter, each of which leaves objects out.
const (
	withoutTagged = 4 << iota
	withoutUntagged
	withoutClassTagged
	withoutClassUntagged
)

// The visit flags that a callback returns.
const visitObjects, visitAbort = 0x100, 0x8000

// heapWalk shows objects to an agent's callbacks, with the world stopped.
type heapWalk struct {
	*call
	callbacks heapCallbacks
	filter    int32
	only      *model.Class // nil for objects of any class
	userData  uintptr
	shared    *walkMemory
	fields    map[*model.Class][]numberedField
	aborted   bool
}

// walkMemory is what callbacks get pointers to.
type walkMemory struct {
	tag, referrerTag int64
	info             [8]uint64 // a jvmtiHeapReferenceInfo
}

func (c *call) walkHeap(userData int, run func(*heapWalk)) status {
	w := &heapWalk{
		call: c, userData: uintptr(c.addr(userData)), fields: map[*model.Class][]numberedField{},
		shared: mem.At[walkMemory](allocate(mem.SizeOf[walkMemory]())),
	}
	defer gate.Free(mem.Of(w.shared))
	c.t.StopTheWorld(func() { run(w) })
	return ok
}

// configure reads the filter and the class from arguments 1 and 2.
func (w *heapWalk) configure(callbacks int) {
	w.filter, w.callbacks = w.int(1), *mem.At[heapCallbacks](w.addr(callbacks))
	if w.handle(2) != 0 {
		w.only = w.class(2)
	}
}

func (w *heapWalk) classTag(object model.Ref) uintptr {
	if object == model.Null {
		return 0
	}
	return uintptr(w.env.tags.get(w.Space.ClassOf(object).Mirror()))
}

func (w *heapWalk) reports(object model.Ref) bool {
	if w.only != nil && w.Space.ClassOf(object) != w.only {
		return false
	}
	if w.filter == 0 {
		return true
	}
	var is int32 = withoutTagged | withoutClassTagged
	if w.env.tags.get(object) == 0 {
		is ^= withoutTagged | withoutUntagged
	}
	if w.classTag(object) == 0 {
		is ^= withoutClassTagged | withoutClassUntagged
	}
	return w.filter&is == 0
}

// exposeTag copies an object's tag to memory that a callback can change. The function that it returns stores any change.
func (w *heapWalk) exposeTag(object model.Ref, at *int64) (store func()) {
	before := w.env.tags.get(object)
	*at = before
	return func() {
		if *at != before {
			w.env.tags.set(&w.Space.Weak, object, *at)
		}
	}
}

func (w *heapWalk) tagPointer() uintptr { return uintptr(mem.Of(&w.shared.tag)) }

// callBack calls a callback about an object, whose tag is at tagPointer meanwhile.
func (w *heapWalk) callBack(callback mem.Addr, object model.Ref, args ...uintptr) int32 {
	defer w.exposeTag(object, &w.shared.tag)()
	return int32(gate.Call(callback, append(args, w.userData)...))
}

// visit is callBack for the callbacks that return visit flags.
func (w *heapWalk) visit(callback mem.Addr, object model.Ref, args ...uintptr) int32 {
	if w.aborted {
		return 0
	}
	answer := w.callBack(callback, object, args...)
	w.aborted = answer&visitAbort != 0
	return answer
}

func (w *heapWalk) lengthOf(object model.Ref) uintptr {
	if w.Space.ClassOf(object).IsArray() {
		return uintptr(object.Len())
	}
	return ^uintptr(0)
}

// numberedField is a field with its index, as the specification of heap references counts them.
type numberedField struct {
	*model.Field
	index int32
}

func (w *heapWalk) fieldsOf(class *model.Class) []numberedField {
	if fields, known := w.fields[class]; known {
		return fields
	}
	var index int32
	for super := range class.AllInterfaces.All {
		index += int32(super.Fields.Len())
	}
	var line []*model.Class
	for c := class; c != nil; c = c.Super() {
		line = append(line, c)
	}
	var fields []numberedField
	for _, c := range slices.Backward(line) {
		for f := range c.Fields.All {
			fields, index = append(fields, numberedField{f, index}), index+1
		}
	}
	w.fields[class] = fields
	return fields
}

// ownFields yields an object's fields or, if it stands for a class, that class's static ones.
func (w *heapWalk) ownFields(object model.Ref) iter.Seq[numberedField] {
	class := w.Space.ClassOf(object)
	static := class == w.Space.Known.Class
	if static {
		class = w.Space.Mirrored(object)
	}
	return func(yield func(numberedField) bool) {
		for _, f := range w.fieldsOf(class) {
			if f.IsStatic() == static && (!static || f.Class() == class && class.State() != model.Loaded) && !yield(f) {
				return
			}
		}
	}
}

func (f numberedField) reference() referenceKind {
	if f.IsStatic() {
		return fromStaticField
	}
	return fromField
}

// showPrimitives reports the primitive fields, elements or characters of an object.
func (w *heapWalk) showPrimitives(object model.Ref) {
	class, size := w.Space.ClassOf(object), uintptr(object.Size())
	if callback := w.callbacks.primitiveField; callback != 0 {
		for f := range w.ownFields(object) {
			if f.Kind() != layout.Ref && w.reports(object) {
				w.shared.info[0] = uint64(f.index)
				w.visit(callback, object, uintptr(f.reference()), uintptr(mem.Of(&w.shared.info)), w.classTag(object), w.tagPointer(),
					uintptr(f.Get(object)), uintptr(f.Kind()))
			}
		}
	}
	if callback := w.callbacks.primitiveArray; callback != 0 && class.IsArray() && class.Element().Primitive != 0 && w.reports(object) {
		w.visit(callback, object, w.classTag(object), size, w.tagPointer(), uintptr(object.Len()), uintptr(class.Element().Primitive),
			uintptr(object.At(layout.ArrayData)))
	}
	if callback := w.callbacks.text; callback != 0 && class == w.Space.Known.String && object.Ref(w.Space.Known.StringValue) != model.Null && w.reports(object) {
		units := w.Heap.UTF16(object)
		at := allocate(len(units) * mem.SizeOf[uint16]())
		defer gate.Free(at)
		copy(mem.Slice[uint16](at, len(units)), units)
		w.visit(callback, object, w.classTag(object), size, w.tagPointer(), uintptr(at), uintptr(len(units)))
	}
}

// liveObjects collects first, since only then can the heap be walked.
func (w *heapWalk) liveObjects() iter.Seq[model.Ref] {
	w.Heap.Collect(w.t, "JvmtiEnv heap iteration")
	return w.Heap.Objects
}

func (c *call) iterateThroughHeap() status {
	if c.handle(2) != 0 && c.check(2, 'c') != ok {
		return invalidClass
	}
	return c.walkHeap(4, func(w *heapWalk) {
		w.configure(3)
		for object := range w.liveObjects() {
			if !w.reports(object) {
				continue
			}
			if callback := w.callbacks.object; callback != 0 {
				w.visit(callback, object, w.classTag(object), uintptr(object.Size()), w.tagPointer(), w.lengthOf(object))
			}
			w.showPrimitives(object)
			if w.aborted {
				return
			}
		}
	})
}

// The results of the callbacks of JVMTI 1.0.
const iterationAbort, iterationContinue = 0, 1

// iterateAsOf10 takes a filter, a callback and its data from the arguments that start at first.
func (c *call) iterateAsOf10(first int, chosen func(model.Ref) bool) status {
	filters := map[int32]int32{1: withoutUntagged, 2: withoutTagged, 3: 0}
	filter, valid := filters[c.int(first)]
	if !valid {
		return illegalArgument
	}
	return c.walkHeap(first+2, func(w *heapWalk) {
		w.filter = filter
		for object := range w.liveObjects() {
			if chosen(object) && w.reports(object) &&
				w.callBack(c.addr(first+1), object, w.classTag(object), uintptr(object.Size()), w.tagPointer()) == iterationAbort {
				return
			}
		}
	})
}

func (c *call) iterateOverHeap() status {
	return c.iterateAsOf10(1, func(model.Ref) bool { return true })
}

func (c *call) iterateOverInstancesOfClass() status { return c.iterateAsOf10(2, c.class(1).IsInstance) }
