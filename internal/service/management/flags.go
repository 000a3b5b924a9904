package management

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/options/hotspot"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// Manageable returns the flags that can change, as they are now.
func (b *Beans) Manageable() options.Manageable {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.manageable
}

// Flags returns HotSpot's flags as they are now, in order of name.
func (b *Beans) Flags() []options.Setting {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.currentFlags())
}

// currentFlags needs mu.
func (b *Beans) currentFlags() []options.Setting {
	if b.flags == nil {
		sizes := gc.StartingSizes(b.Options)
		sizes.MaxMetaspace, sizes.GCThreads, sizes.ConcurrentGCThreads = b.Space.MetadataLimit(), b.Heap.Workers(), b.Heap.ConcurrentWorkers()
		b.flags = b.Options.Settings(sizes)
	}
	return b.flags
}

// findFlag needs mu. It returns nil if there is no such flag.
func (b *Beans) findFlag(name string) *options.Setting {
	flags := b.currentFlags()
	if i := slices.IndexFunc(flags, func(f options.Setting) bool { return f.Name == name }); i >= 0 {
		return &flags[i]
	}
	return nil
}

// Flag returns the flag of that name.
func (b *Beans) Flag(name string) (_ options.Setting, exists bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if f := b.findFlag(name); f != nil {
		return *f, true
	}
	return options.Setting{}, false
}

// SetFlag changes a writable flag. Its errors are worded as HotSpot's.
func (b *Beans) SetFlag(name, text string, origin options.Origin) error {
	err := b.changeFlag(name, text, origin)
	b.Heap.SetSoftMax(b.Manageable().SoftMaxHeap) // outside b.mu, which comes after the heap's lock
	return err
}

func (b *Beans) changeFlag(name, text string, origin options.Origin) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	f := b.findFlag(name)
	if f == nil {
		return fmt.Errorf("flag %s does not exist", name)
	}
	changed, err := b.manageable.Change(*f, text, origin, b.currentFlags())
	if err == nil {
		*f = changed
	}
	return err
}

func (b *Beans) flagMethods() methods {
	setter := func(text func(a args) string) thread.Native {
		return func(_ *thread.Thread, a args) (value, error) {
			if err := b.SetFlag(b.Heap.Text(a.Ref(0)), text(a), options.ByManagement); err != nil {
				return 0, model.IllegalArgumentException.With("%v", err)
			}
			return 0, nil
		}
	}
	return methods{
		"initialize":           nothing,
		"getInternalFlagCount": long(func() int64 { return int64(len(b.Flags())) }),
		"getFlags":             b.fillFlags,
		"setBooleanValue":      setter(func(a args) string { return strconv.FormatBool(a.Bool(1)) }),
		"setLongValue":         setter(func(a args) string { return strconv.FormatInt(a.Long(1), 10) }),
		"setDoubleValue":       setter(func(a args) string { return fmt.Sprint(math.Float64frombits(a.Slot(1))) }),
		"setStringValue":       setter(func(a args) string { return mutf8.ToGo(b.Heap.Text(a.Ref(1))) }),
	}
}

// fillFlags is given the one name that is wanted, or null for all.
func (b *Beans) fillFlags(t *thread.Thread, a args) (value, error) {
	var wanted []options.Setting
	if names := a.Ref(0); names == model.Null {
		wanted = b.Flags()
	} else if f, exists := b.Flag(b.Heap.Text(names.Element(0))); exists {
		wanted = append(wanted, f)
	}
	build := b.Build(t)
	for i, f := range wanted {
		flag := b.newFlag(t, build, f)
		a.Ref(1).SetElement(int32(i), flag.Get())
	}
	_, err := build.Result(0)
	return value(len(wanted)), err
}

// originConstant names a constant of VMOption.Origin.
func originConstant(o options.Origin) string {
	return [...]string{
		options.ByDefault: "DEFAULT", options.ByCommandLine: "VM_CREATION", options.ByEnvironment: "ENVIRON_VAR", options.ByFile: "CONFIG_FILE",
		options.ByErgonomics: "ERGONOMIC", options.Overridden: "ERGONOMIC", options.ByManagement: "MANAGEMENT", options.ByAttach: "ATTACH_ON_DEMAND",
	}[o]
}

func (b *Beans) newFlag(t *thread.Thread, build *vm.Builder, f options.Setting) model.Handle {
	const origins, external = "com/sun/management/VMOption$Origin", true
	origin := build.Make(func() (model.Ref, error) {
		c, err := b.Classes.Require(t, origins)
		if err != nil {
			return model.Null, err
		}
		return c.Field(originConstant(f.Origin)).Get(model.Null).Ref(), nil
	})
	boxed := build.Make(func() (model.Ref, error) {
		// These values have been checked.
		switch f.Type {
		case hotspot.Text, hotspot.TextList:
			return b.Heap.NewString(t, mutf8.FromGo(f.Value))
		case hotspot.Bool:
			return b.Engine.Box(t, layout.Boolean, model.Bool(f.Value == "true"))
		case hotspot.Double:
			x, _ := strconv.ParseFloat(f.Value, 64)
			return b.Engine.Box(t, layout.Double, model.Double(x))
		}
		n, err := strconv.ParseInt(f.Value, 10, 64)
		if err != nil { // it is unsigned, and wraps round as on HotSpot
			unsigned, _ := strconv.ParseUint(f.Value, 10, 64)
			n = int64(unsigned)
		}
		return b.Engine.Box(t, layout.Long, model.Long(n))
	})
	return build.New("com/sun/management/internal/Flag", "(Ljava/lang/String;Ljava/lang/Object;ZZL"+origins+";)V",
		build.Name(f.Name), boxed, model.Bool(f.Writable), model.Bool(external), origin)
}
