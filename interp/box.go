package interp

import (
	"strings"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Box returns a value of any kind as an object. Void gives null.
func (e *Engine) Box(t *thread.Thread, kind layout.Kind, v model.Value) (model.Ref, error) {
	switch kind {
	case layout.Void:
		return model.Null, nil
	case layout.Ref:
		return v.Ref(), nil
	}
	known := &e.boxValues[kind-'A']
	if known.Load() == nil {
		c, err := e.Classes.Require(t, model.BoxName(kind))
		if err != nil {
			return model.Null, err
		}
		known.Store(c.Field("value"))
		if known.Load().Offset == layout.HeaderSize {
			e.Space.At(layout.BoxClasses + 4*layout.Offset(kind)).Atomic32().Store(uint32(c.Offset()))
		}
	}
	value := known.Load()
	box, err := e.Heap.New(t, value.Class())
	if err == nil {
		model.Store(box.At(value.Offset), kind, v)
	}
	return box, err
}

// Unbox returns the value in a box, widened to a primitive kind. It reports false
// if object is no box, or if that would not be a widening.
func (e *Engine) Unbox(object model.Ref, to layout.Kind) (model.Value, bool) {
	if object == model.Null {
		return 0, false
	}
	c := e.Space.ClassOf(object)
	if !model.IsBoxName(c.Name()) {
		return 0, false
	}
	value := c.Field("value")
	return Widen(value.Get(object), value.Kind(), to)
}

// Widen is the widening primitive conversion of JLS 5.1.2, or the identity.
func Widen(v model.Value, from, to layout.Kind) (model.Value, bool) {
	const order = "BSIJFD"
	if from == to {
		return v, true
	}
	rank := strings.IndexByte(order, byte(from))
	if from == layout.Char {
		rank = strings.IndexByte(order, byte(layout.Short))
	}
	if rank < 0 || strings.IndexByte(order, byte(to)) <= rank {
		return 0, false
	}
	whole := int64(v.Int())
	if from == layout.Long {
		whole = v.Long()
	}
	switch {
	case from == layout.Float:
		return model.Double(float64(v.Float())), true
	case to == layout.Double:
		return model.Double(float64(whole)), true
	case to == layout.Float:
		return model.Float(float32(whole)), true
	case to == layout.Long:
		return model.Long(whole), true
	}
	return v, true
}
