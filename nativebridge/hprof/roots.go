package hprof

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// traceOf is the serial number of a thread's stack trace.
func traceOf(threadSerial int) int { return noTrace + threadSerial }

func isShown(f thread.Frame) bool { return f.Method().Linker == 0 && f.Body.Failure == nil }

// declareThreads writes the stack traces. A thread's serial number is its place in the result, from 1.
func (d *dump) declareThreads() (threads []*thread.Thread) {
	d.trace(noTrace, 0, nil)
	var frames uint64
	for t := range d.Threads.All() {
		if t.Carrier() == model.Null || t.Carrier().Ref(d.Space.Known.ThreadHolder) == model.Null {
			continue
		}
		var ids []uint64
		for f := range t.Frames() {
			if isShown(f) {
				frames++
				d.frame(frames, f)
				ids = append(ids, frames)
			}
		}
		threads = append(threads, t)
		d.trace(traceOf(len(threads)), len(threads), ids)
	}
	return threads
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
	ids := [...]uint64{id, d.text(m.Name), d.text(m.Descriptor), d.text(file)}
	d.record(tagFrame, len(ids)*idSize+4+4)
	for _, id := range ids {
		d.u8(id)
	}
	d.u4(d.byID[m.Class.Record.ID].serial)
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

func (d *dump) dumpRoots(threads []*thread.Thread) {
	named := map[model.Ref]bool{}
	root := func(tag uint8, object model.Ref, details ...int) {
		if object == model.Null || tag == rootUnknown && named[object] {
			return
		}
		named[object] = true
		d.entry(tag)
		if d.ref(object); tag == rootGlobal {
			d.ref(object) // stands for the handle
		}
		for _, detail := range details {
			d.u4(detail)
		}
	}
	const noFrame = -1
	for i, t := range threads {
		serial, depth := i+1, 0
		root(rootThread, t.Carrier(), serial, traceOf(serial))
		for f := range t.Frames() {
			for _, slot := range f.RefSlots() {
				root(rootFrame, t.Widen(uint32(*f.Slot(slot))), serial, depth)
			}
			if isShown(f) {
				depth++
			}
		}
		for object := range t.Locals() {
			root(rootLocal, object, serial, noFrame)
		}
	}
	d.Space.Globals.Visit(func(slot *uint32) { root(rootGlobal, model.Widen(d.Space.Base, *slot)) })
	for object := range d.Threads.Inflated {
		root(rootMonitor, object)
	}
	d.Threads.VisitRoots(func(slot *uint32) { root(rootUnknown, model.Widen(d.Space.Base, *slot)) })
	for c := range d.Threads.RunningClasses {
		root(rootUnknown, c.Mirror())
	}
	for _, c := range d.Space.Known.Primitives {
		root(rootUnknown, c.Mirror())
	}
	for _, c := range d.classes {
		if !c.Estate.Mortal() {
			root(rootClass, c.Mirror())
		}
	}
}

// dumpHoldings writes the arrays that the fields <resolved_references> refer to.
func (d *dump) dumpHoldings() {
	for _, c := range d.classes {
		if c.holdings != nil {
			d.dumpArray(c.holdingsID(), d.Space.Known.ArrayOf(layout.Ref), len(c.holdings), func(i int) model.Value { return c.holdings[i].Value() })
		}
	}
}
