package jvm

import (
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/host"
	"github.com/troupe-vm/troupe/thread"
)

// Argument 0 of each of these is the Unsafe itself.
func (n *Natives) unsafe() methods {
	onClass := func(f func(t *thread.Thread, c *model.Class) (value, error)) thread.Native {
		return func(t *thread.Thread, a args) (value, error) {
			if a.Ref(1) == model.Null {
				return 0, errNull
			}
			return f(t, n.Space.Mirrored(a.Ref(1)))
		}
	}
	onArray := func(f func(c *model.Class) value) thread.Native {
		return onClass(func(_ *thread.Thread, c *model.Class) (value, error) {
			if !c.IsArray() {
				return 0, model.NoClassDefFoundError.With("java/lang/InvalidClassException")
			}
			return f(c), nil
		})
	}
	onField := func(static bool, f func(*model.Field) value) thread.Native {
		return func(_ *thread.Thread, a args) (value, error) {
			if field := n.FieldOf(a.Ref(1)); field.IsStatic() == static {
				return f(field), field.Missing()
			}
			return 0, model.IllegalArgumentException.New()
		}
	}
	offset := func(f *model.Field) value { return value(f.Offset) }
	table := methods{
		"registerNatives":    nothing,
		"arrayBaseOffset0":   onArray(func(*model.Class) value { return layout.ArrayData }),
		"arrayIndexScale0":   onArray(func(c *model.Class) value { return 1 << c.Metadata.ElementShift }),
		"objectFieldOffset0": onField(false, offset), "staticFieldOffset0": onField(true, offset),
		"staticFieldBase0":   onField(true, func(f *model.Field) value { return f.Class().Mirror().Value() }),
		"objectFieldOffset1": n.offsetByName,

		"allocateInstance":        onClass(func(t *thread.Thread, c *model.Class) (value, error) { return reference(n.Engine.Allocate(t, c)) }),
		"ensureClassInitialized0": onClass(func(t *thread.Thread, c *model.Class) (value, error) { return 0, n.Classes.Initialize(t, c) }),
		"shouldBeInitialized0": onClass(func(_ *thread.Thread, c *model.Class) (value, error) {
			return model.Bool(c.State() != model.Initialized), nil
		}),
		"defineClass0": func(t *thread.Thread, a args) (value, error) {
			d, err := n.definition(t, a.Ref(5), a.Ref(1), a.Ref(6))
			if err != nil {
				return null, err
			}
			return mirror(n.defineFromArray(t, d, a.Ref(2), a.Int(3), a.Int(4)))
		},
		"throwException": func(t *thread.Thread, a args) (value, error) {
			if a.Ref(1) == model.Null {
				return 0, errNull
			}
			return 0, t.Throw(a.Ref(1))
		},
		"park": park,
		"unpark": func(_ *thread.Thread, a args) (value, error) {
			if a.Ref(1) != model.Null {
				if target := n.Threads.Of(a.Ref(1)); target != nil {
					target.Unpark()
				}
			}
			return 0, nil
		},
		"getLoadAverage0": loadAverage,
	}
	n.addMemoryAccess(table)
	return table
}

func (n *Natives) offsetByName(_ *thread.Thread, a args) (value, error) {
	c, name := n.Space.Mirrored(a.Ref(1)), n.Heap.Text(a.Ref(2))
	for f := range c.Fields.All {
		if f.Name() == name {
			return value(f.Offset), nil
		}
	}
	return 0, model.InternalError.With("%s", name)
}

func park(t *thread.Thread, a args) (value, error) {
	absolute, when := a.Bool(1), a.Long(2)
	switch {
	case absolute:
		t.Park(milliseconds(max(max(when, 0)-time.Now().UnixMilli(), 0)))
	case when == 0:
		t.Park(thread.Forever)
	default:
		t.Park(time.Duration(max(when, 0)))
	}
	return 0, nil
}

func loadAverage(_ *thread.Thread, a args) (value, error) {
	loads, err := host.LoadAverages()
	if err != nil {
		return 0, err
	}
	for i := range a.Int(2) {
		model.Store(a.Ref(1).ElementAt(i, 3), layout.Double, model.Double(loads[i]))
	}
	return model.Int(a.Int(2)), nil
}
