package hprof

import (
	"cmp"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// traceOf is the serial number of a thread's stack trace.
func traceOf(threadSerial int) int { return noTrace + threadSerial }

func isShown(f thread.Frame) bool {
	return f.Method().Linker == 0 && f.Body.Failure() == nil && !f.Method().SwitchesStacks()
}

// javaThread is a live platform or virtual thread.
type javaThread struct {
	object  model.Ref
	carrier *thread.Thread // nil if it is unmounted
}

// listThreads returns the threads that have stacks. A thread's serial number is its place in the result, from 1.
func (d *dump) listThreads() (threads []javaThread) {
	mounted := map[model.Ref]bool{}
	for t := range d.Threads.All() {
		if t.Carrier() == model.Null || t.Carrier().Ref(d.Space.Known.ThreadHolder) == model.Null {
			continue
		}
		threads = append(threads, javaThread{t.Carrier(), t})
		if t.CarriesVirtual() {
			threads, mounted[t.Object()] = append(threads, javaThread{t.Object(), t}), true
		}
	}
	virtual := d.Classes.Boot.Find("java/lang/VirtualThread")
	if virtual == nil {
		return threads
	}
	continuation := virtual.Field("cont")
	for object := range d.Heap.Objects {
		if object.ClassOffset() == virtual.Offset() && !mounted[object] && d.Engine.IsSuspended(continuation.Get(object).Ref()) {
			threads = append(threads, javaThread{object: object})
		}
	}
	return threads
}

// eachFrame shows visit a thread's frames, newest first. Their slots are good only until it returns.
func (d *dump) eachFrame(j javaThread, visit func(thread.Frame)) {
	if t := j.carrier; t != nil {
		virtual := j.object != t.Carrier()
		for f := t.TopOf(virtual); f.Body != nil && (!virtual || !t.IsCarriers(f)); f = t.Caller(f) {
			visit(f)
		}
		return
	}
	err := d.Engine.InspectFrozen(d.t, d.Get(j.object, "cont").Ref(), func(frames []thread.Frame) {
		for _, f := range frames {
			visit(f)
		}
	})
	d.err = cmp.Or(d.err, err)
}

// declareThreads writes the stack traces. They share the frames that are alike, since threads may be very many.
func (d *dump) declareThreads(threads []javaThread) {
	type site struct {
		body *model.Body
		bci  int32
	}
	d.trace(noTrace, 0, nil)
	declared := map[site]uint64{}
	for i, j := range threads {
		var ids []uint64
		d.eachFrame(j, func(f thread.Frame) {
			if !isShown(f) {
				return
			}
			at := site{f.Body, f.BCI()}
			if declared[at] == 0 {
				declared[at] = uint64(len(declared) + 1)
				d.frame(declared[at], f)
			}
			ids = append(ids, declared[at])
		})
		d.trace(traceOf(i+1), i+1, ids)
	}
}

func (d *dump) frame(id uint64, f thread.Frame) {
	const nativeLine = -3
	m, line := f.Method(), int(f.Body.Line(f.BCI()))
	if line == model.NativeLine {
		line = nativeLine
	}
	file := f.Body.SourceFile()
	if file == "" {
		file = "Unknown Source"
	}
	ids := [...]uint64{id, d.text(m.Name()), d.text(m.Descriptor()), d.text(file)}
	d.record(tagFrame, len(ids)*idSize+4+4)
	for _, id := range ids {
		d.u8(id)
	}
	d.u4(d.byID[m.Class().Metadata.ID].serial)
	d.u4(line)
}

func (d *dump) trace(serial, threadSerial int, frames []uint64) {
	d.record(tagTrace, 4+4+4+len(frames)*idSize)
	d.u4(serial)
	d.u4(threadSerial)
	d.u4(len(frames))
	for _, id := range frames {
		d.u8(id)
	}
}

func (d *dump) dumpRoots(threads []javaThread) {
	named := map[model.Ref]bool{}
	root := func(tag uint8, object model.Ref, details ...int) {
		if object == model.Null || tag == rootUnknown && named[object] {
			return
		}
		named[object] = true
		d.entry(tag)
		d.ref(object)
		if tag == rootGlobal {
			d.ref(object) // stands for the handle
		}
		for _, detail := range details {
			d.u4(detail)
		}
	}
	for i, j := range threads {
		serial, depth := i+1, 0
		root(rootThread, j.object, serial, traceOf(serial))
		d.eachFrame(j, func(f thread.Frame) {
			for _, slot := range f.RefSlots() {
				root(rootFrame, model.Widen(d.Space.Base, layout.NarrowRef(*f.Slot(slot))), serial, depth)
			}
			if isShown(f) {
				depth++
			}
		})
		// Handles do not say whose they are, so they go to the newest frame. The format has -1 only for an empty stack.
		if t := j.carrier; t != nil && t.CarriesVirtual() == (j.object != t.Carrier()) {
			for object := range t.Locals() {
				root(rootLocal, object, serial, min(depth-1, 0))
			}
		}
	}
	for object := range d.Threads.Inflated {
		root(rootMonitor, object)
	}
	// The roots above have come with details. Constants appear as fields of their classes.
	for kind, object := range d.Heap.Roots(model.StrongRoots &^ model.RootConstant) {
		switch {
		case kind == model.RootGlobal:
			root(rootGlobal, object)
		case kind == model.RootClass && d.Space.Mirrored(object).Primitive == 0:
			root(rootClass, object)
		default:
			root(rootUnknown, object)
		}
	}
}

// dumpResolved writes the arrays that the fields <resolved_references> refer to.
func (d *dump) dumpResolved() {
	for _, c := range d.classes {
		if c.resolved != nil {
			d.dumpArray(c.resolvedID(), d.Space.Known.ArrayOf(layout.Ref), len(c.resolved), func(i int) model.Value { return c.resolved[i].Value() })
		}
	}
}
