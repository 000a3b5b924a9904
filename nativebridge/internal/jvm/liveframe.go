package jvm

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// The modes of a LiveStackFrameInfo. A baseline frame has the interpreter's layout, and counts as interpreted.
const interpretedFrame, compiledFrame = 1, 2

// liveValue is a reference, which has a handle even if it is null, or else the bits of a primitive.
type liveValue struct {
	object model.Handle
	bits   value
}

// liveFrame is a copy of a frame's contents that stays valid across safepoints.
type liveFrame struct{ locals, operands, monitors []liveValue }

// fillLiveFrame gives a LiveStackFrameInfo the contents of the frame that a walk is at.
func (n *Natives) fillLiveFrame(t *thread.Thread, walk *stackWalk, object model.Ref) error {
	defer t.CloseScope(t.OpenScope())
	info := t.Hold(object)
	frame, err := n.copyWalkedFrame(t, walk)
	if err != nil {
		return err
	}
	b := n.Build(t)
	array := func(values []liveValue) model.Handle {
		return b.Array("java/lang/Object", len(values), func(i int) model.Handle {
			if values[i].object != 0 {
				return values[i].object
			}
			return b.Object("java/lang/LiveStackFrameInfo$PrimitiveSlot64", fields{"value": values[i].bits})
		})
	}
	mode := model.Int(interpretedFrame)
	if walk.next.Safepoint != nil {
		mode = model.Int(compiledFrame)
	}
	contents := fields{"locals": array(frame.locals), "operands": array(frame.operands), "monitors": array(frame.monitors), "mode": mode}
	if _, err := b.Result(0); err != nil {
		return err
	}
	n.SetFields(info.Get(), contents)
	return nil
}

func (n *Natives) copyWalkedFrame(t *thread.Thread, walk *stackWalk) (frame liveFrame, err error) {
	if walk.live {
		return n.copyFrame(t, walk.next), nil
	}
	// The walk's own frames have no slots any more, and the continuation may have run since.
	err = n.Engine.InspectFrozen(t, walk.continuation.Get(), func(frames []thread.Frame) {
		if i := len(frames) - len(walk.frozen) - 1; i >= 0 && frames[i].Body == walk.next.Body {
			frame = n.copyFrame(t, frames[i])
		}
	})
	return frame, err
}

// copyFrame is no safepoint.
func (n *Natives) copyFrame(t *thread.Thread, f thread.Frame) (frame liveFrame) {
	for _, object := range slices.Backward(n.Engine.Locks(f)) {
		frame.monitors = append(frame.monitors, liveValue{object: t.Hold(object)})
	}
	if f.Body.Bytecode().Bytecode == nil {
		return frame
	}
	locals, operands := ir.Inspect(f.Body.Source(), f.Index)
	for _, place := range locals {
		frame.locals = append(frame.locals, n.copyValue(t, f, place))
	}
	for _, place := range operands {
		frame.operands = append(frame.operands, n.copyValue(t, f, place))
	}
	return frame
}

// copyValue gives null for a reference that is dead, since the collector has not kept it up to date.
func (n *Natives) copyValue(t *thread.Thread, f thread.Frame, place ir.Place) liveValue {
	bits := value(place.Bits)
	switch {
	case place.Slot != 0 && holdsReference(f, place.Slot):
		return liveValue{object: t.Hold(n.Engine.ReadSlot(f, place.Slot, layout.Ref).Ref())}
	case place.Kind == layout.Ref:
		return liveValue{object: t.Hold(model.Null)}
	case place.Slot != 0:
		bits = n.Engine.ReadSlot(f, place.Slot, place.Kind)
	}
	if place.Kind != layout.Long {
		bits = value(uint32(bits))
	}
	return liveValue{bits: bits}
}

func holdsReference(f thread.Frame, slot int32) bool {
	if f.Safepoint == nil {
		return slices.Contains(f.RefSlots(), slot)
	}
	for _, v := range f.Scope().Values {
		if v.At == slot {
			return v.Kind == layout.Ref
		}
	}
	return false
}
