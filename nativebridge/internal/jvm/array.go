package jvm

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

func (n *Natives) array() methods {
	table := methods{
		"getLength": func(_ *thread.Thread, a args) (value, error) {
			if err := checkArray(a.Ref(0)); err != nil {
				return 0, err
			}
			return model.Int(a.Ref(0).Len()), nil
		},
		"get": onElement(func(t *thread.Thread, e element, _ args) (value, error) {
			return reference(n.Engine.Box(t, e.kind, model.Load(e.at, e.kind)))
		}),
		"set": onElement(func(_ *thread.Thread, e element, a args) (value, error) {
			v, ok := n.convert(a.Ref(2), n.Space.ClassOf(a.Ref(0)).Element())
			switch {
			case ok:
				model.Store(e.at, e.kind, v)
				return 0, nil
			case a.Ref(2) == model.Null:
				return 0, model.IllegalArgumentException.New()
			case e.kind == layout.Ref:
				return 0, model.IllegalArgumentException.With("array element type mismatch")
			}
			return 0, errMismatch
		}),
		"newArray": n.onClass(func(t *thread.Thread, c *model.Class, a args) (value, error) {
			return n.newArray(t, c, []int32{a.Int(1)})
		}),
		"multiNewArray": n.onClass(func(t *thread.Thread, c *model.Class, a args) (value, error) {
			if a.Ref(1) == model.Null {
				return null, errNull
			}
			return n.newArray(t, c, append([]int32(nil), model.Elements[int32](a.Ref(1))...))
		}),
	}
	for name, kind := range primitiveAccessors {
		table["get"+name] = onPrimitiveElement(func(_ *thread.Thread, e element, _ args) (value, error) {
			return widen(model.Load(e.at, e.kind), e.kind, kind)
		})
		table["set"+name] = onPrimitiveElement(func(_ *thread.Thread, e element, a args) (value, error) {
			v, err := widen(a.Value(2, kind), kind, e.kind)
			if err == nil {
				model.Store(e.at, e.kind, v)
			}
			return 0, err
		})
	}
	return table
}

// primitiveAccessors yields each primitive kind, with its name as in getInt.
func primitiveAccessors(yield func(string, layout.Kind) bool) {
	for i, name := range model.PrimitiveNames {
		if name != "void" && !yield(strings.ToUpper(name[:1])+name[1:], layout.Kind(model.PrimitiveKinds[i])) {
			return
		}
	}
}

func widen(v value, from, to layout.Kind) (value, error) {
	if v, ok := interp.Widen(v, from, to); ok {
		return v, nil
	}
	return 0, errMismatch
}

func checkArray(array model.Ref) error {
	switch {
	case array == model.Null:
		return errNull
	case !isArray(array):
		return model.IllegalArgumentException.With("Argument is not an array")
	}
	return nil
}

type element struct {
	at   mem.Addr
	kind layout.Kind
}

// onElement makes a native whose first arguments are an array and an index.
func onElement(f func(t *thread.Thread, e element, a args) (value, error)) thread.Native {
	return func(t *thread.Thread, a args) (value, error) {
		array, index := a.Ref(0), a.Int(1)
		if err := checkArray(array); err != nil {
			return 0, err
		}
		if index < 0 || index >= array.Len() {
			return 0, model.ArrayIndexOutOfBoundsException.New()
		}
		return f(t, element{array.ElementAt(index, array.ClassMetadata().ElementShift), array.ClassMetadata().ElementKind}, a)
	}
}

// onPrimitiveElement is onElement for an array of primitives.
func onPrimitiveElement(f func(t *thread.Thread, e element, a args) (value, error)) thread.Native {
	native := onElement(f)
	return func(t *thread.Thread, a args) (value, error) {
		if array := a.Ref(0); array != model.Null && array.ClassMetadata().Shape == layout.ShapeRefArray {
			return 0, model.IllegalArgumentException.With("Argument is not an array of primitive type")
		}
		return native(t, a)
	}
}

func (n *Natives) newArray(t *thread.Thread, c *model.Class, lengths []int32) (_ value, err error) {
	dimensions := len(lengths) + len(c.Name()) - len(strings.TrimLeft(c.Name(), "["))
	if len(lengths) == 0 || len(lengths) > classfile.MaxDimensions {
		return null, model.IllegalArgumentException.New()
	}
	if i := slices.IndexFunc(lengths, func(length int32) bool { return length < 0 }); i >= 0 {
		return null, model.NegativeArraySizeException.With("%d", lengths[i])
	}
	if c.Primitive == layout.Void || dimensions > classfile.MaxDimensions {
		return null, model.IllegalArgumentException.New()
	}
	for range lengths {
		if c, err = n.Classes.ArrayOf(t, c); err != nil {
			return null, err
		}
	}
	return reference(n.Engine.NewMultiArray(t, c, lengths))
}
