package jvmti

import (
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// referenceKind is a jvmtiHeapReferenceKind.
type referenceKind int32

const (
	toClass referenceKind = 1 + iota
	fromField
	fromElement
	toLoader
	toSigners
	toProtectionDomain
	toInterface
	fromStaticField
	fromConstantPool
	toSuperclass
)

// The kinds of root. JVMTI 1.0 numbers them from 1.
const (
	globalRoot referenceKind = 21 + iota
	systemClassRoot
	_
	stackRoot
	localRoot
	threadRoot
)

// reference is one edge of the object graph.
type reference struct {
	kind     referenceKind
	from, to model.Ref
	index    int32 // of a field, an element, a constant or a frame's slot; -1 if there is none

	// For a root in a thread.
	thread model.Ref
	depth  int32
	frame  frameInfo
}

// referenceWalk walks the object graph for FollowReferences, and visits each object once.
type referenceWalk struct {
	*heapWalk
	// report shows a reference to the agent, and says whether to go on to its object.
	report  func(reference) bool
	seen    map[layout.NarrowRef]uint64 // a bit for each stored reference
	pending []model.Ref
}

// follow starts from an object, or with null from the roots.
func (w *heapWalk) follow(start model.Ref, report func(reference) bool) {
	f := &referenceWalk{heapWalk: w, report: report, seen: map[layout.NarrowRef]uint64{}}
	if start != model.Null {
		f.push(start)
	} else {
		f.roots()
	}
	for len(f.pending) > 0 && !f.aborted {
		object := f.pending[len(f.pending)-1]
		f.pending = f.pending[:len(f.pending)-1]
		f.visit(object)
	}
}

func (f *referenceWalk) push(object model.Ref) {
	if word, bit := object.Narrow()/64, uint64(1)<<(object.Narrow()%64); f.seen[word]&bit == 0 {
		f.seen[word], f.pending = f.seen[word]|bit, append(f.pending, object)
	}
}

func (f *referenceWalk) take(r reference) {
	if r.to != model.Null && !f.aborted && f.report(r) {
		f.push(r.to)
	}
}

// roots reports model.RootThread by its own walk, as an agent is told each root's frame and slot.
func (f *referenceWalk) roots() {
	for _, object := range f.Heap.Roots(model.RootGlobal) {
		f.take(reference{kind: globalRoot, to: object})
	}
	for _, mirror := range f.Heap.Roots(model.RootClass) {
		if class := f.Space.Mirrored(mirror); class.Loader().IsBoot() && isComplete(class) {
			f.take(reference{kind: systemClassRoot, to: mirror})
		}
	}
	for _, object := range f.platformThreads() {
		t := f.Threads.Of(object)
		f.take(reference{kind: threadRoot, to: object})
		f.frames(stackOn(t, object))
		if t.CarriesVirtual() {
			f.take(reference{kind: threadRoot, to: current(t)})
			f.frames(stackOn(t, current(t)))
		}
		local := reference{kind: localRoot, thread: current(t)}
		if top := t.Top(); top.Body != nil && !hasNoFrame(top.Body) {
			local.frame = f.describe(top)
		}
		for local.to = range t.Locals() {
			f.take(local)
		}
	}
}

func (f *referenceWalk) frames(s stack) status {
	r := reference{kind: stackRoot, thread: s.object}
	for frame := range s.frames {
		r.frame = f.describe(frame)
		for _, slot := range referenceSlots(frame) {
			r.index, r.to = frame.Body.LocalAt(slot), f.Engine.ReadSlot(frame, slot, layout.Ref).Ref()
			f.take(r)
		}
		r.depth++
	}
	return ok
}

// referenceSlots returns the slots of f that hold references, numbered as in an interpreted frame.
func referenceSlots(f thread.Frame) (slots []int32) {
	if f.Safepoint == nil {
		return f.RefSlots()
	}
	for _, v := range f.Scope().Values {
		if v.Kind == layout.Ref {
			slots = append(slots, v.At)
		}
	}
	return slots
}

func (f *referenceWalk) visit(object model.Ref) {
	lead := func(kind referenceKind, to model.Ref, index int32) {
		f.take(reference{kind: kind, from: object, to: to, index: index})
	}
	class := f.Space.ClassOf(object)
	if class == f.Space.Known.Class {
		f.visitClass(f.Space.Mirrored(object), lead)
	} else {
		lead(toClass, class.Mirror(), -1)
	}
	for i := int32(0); class.IsArray() && class.Element().Primitive == 0 && i < object.Len(); i++ {
		lead(fromElement, object.Element(i), i)
	}
	for field := range f.ownFields(object) {
		if field.Kind() == layout.Ref {
			lead(field.reference(), field.Get(object).Ref(), field.index)
		}
	}
	if f.isVirtual(object) && f.carrierOf(object) == nil {
		f.withStack(object, f.frames)
	}
	f.showPrimitives(object)
}

func (f *referenceWalk) visitClass(class *model.Class, lead func(referenceKind, model.Ref, int32)) {
	if class.File() == nil || class.State() == model.Loaded {
		return
	}
	if class.Super() != nil && class.Super() != f.Space.Known.Object {
		lead(toSuperclass, class.Super().Mirror(), -1)
	}
	lead(toLoader, class.Loader().Object.Get(), -1)
	lead(toProtectionDomain, f.Get(class.Mirror(), "protectionDomain").Ref(), -1)
	lead(toSigners, f.Get(class.Mirror(), "signers").Ref(), -1)
	for i := range class.Pool().File.PoolSize() {
		tag := class.Pool().File.Tag(uint16(i))
		if constant, resolved := class.Pool().Get(uint16(i)); resolved && (tag == classfile.TagString || tag == classfile.TagClass) {
			lead(fromConstantPool, constant.Object.Get(), int32(i))
		}
	}
	for super := range class.Interfaces.All {
		lead(toInterface, super.Mirror(), -1)
	}
}

// info returns a pointer to r's jvmtiHeapReferenceInfo, or 0 if it has none.
func (w *heapWalk) info(r reference) uintptr {
	switch {
	case r.thread != model.Null:
		w.shared.info = [...]uint64{
			uint64(w.env.tags.get(r.thread)), uint64(w.threadID(r.thread)), uint64(r.depth),
			uint64(r.frame.method), uint64(r.frame.location), uint64(r.index), 0, 0,
		}
	case r.from != model.Null && r.index >= 0:
		w.shared.info[0] = uint64(r.index)
	default:
		return 0
	}
	return uintptr(mem.Of(&w.shared.info))
}

func (w *heapWalk) reportReference(r reference) (follow bool) {
	if w.callbacks.reference == 0 || !w.reports(r.to) {
		return true
	}
	var referrerTag uintptr
	if r.from == r.to {
		referrerTag = w.tagPointer()
	} else if r.from != model.Null {
		referrerTag = uintptr(mem.Of(&w.shared.referrerTag))
		defer w.exposeTag(r.from, &w.shared.referrerTag)()
	}
	return w.visit(w.callbacks.reference, r.to, uintptr(r.kind), w.info(r), w.classTag(r.to), w.classTag(r.from),
		uintptr(r.to.Size()), w.tagPointer(), referrerTag, w.lengthOf(r.to))&visitObjects != 0
}

func (c *call) followReferences() status {
	if c.handle(2) != 0 && c.check(2, 'c') != ok {
		return invalidClass
	}
	return c.walkHeap(5, func(w *heapWalk) {
		w.configure(4)
		w.follow(c.ref(3), w.reportReference)
	})
}

// reportAsOf10 returns a reporter for the callbacks of JVMTI 1.0, any of which may be null.
func (w *heapWalk) reportAsOf10(ofRoots, ofStacks, ofObjects mem.Addr) func(reference) bool {
	return func(r reference) bool {
		callback, args := ofRoots, []uintptr{uintptr(r.kind - globalRoot + 1), w.classTag(r.to), uintptr(r.to.Size()), w.tagPointer()}
		if r.thread != model.Null {
			callback, args = ofStacks, append(args, uintptr(w.env.tags.get(r.thread)), uintptr(r.depth), uintptr(r.frame.method), uintptr(r.index))
		} else if r.from != model.Null {
			args[0] = uintptr(r.kind)
			if r.kind == toSuperclass {
				args[0] = uintptr(toClass)
			}
			callback, args = ofObjects, append(args, uintptr(w.env.tags.get(r.from)), uintptr(r.index))
		}
		if callback == 0 {
			return ofObjects != 0
		}
		answer := w.callBack(callback, r.to, args...)
		w.aborted = answer == iterationAbort
		return answer == iterationContinue && ofObjects != 0
	}
}

func (c *call) iterateOverObjectsReachableFromObject() status {
	return c.walkHeap(3, func(w *heapWalk) { w.follow(c.ref(1), w.reportAsOf10(0, 0, c.addr(2))) })
}

func (c *call) iterateOverReachableObjects() status {
	return c.walkHeap(4, func(w *heapWalk) { w.follow(model.Null, w.reportAsOf10(c.addr(1), c.addr(2), c.addr(3))) })
}
