package management

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// Origin says where a flag's value came from. It names a constant of VMOption.Origin.
type Origin string

// The origins.
const (
	ByDefault     Origin = "DEFAULT"
	ByCommandLine Origin = "VM_CREATION"
	ByErgonomics  Origin = "ERGONOMIC"
	ByManagement  Origin = "MANAGEMENT"
	ByAttach      Origin = "ATTACH_ON_DEMAND"
)

// A Flag is a HotSpot -XX flag for which Troupe has a meaningful value.
type Flag struct {
	Name     string
	Kind     layout.Kind // Boolean, Long, or Ref for text
	Value    string
	Origin   Origin
	Writable bool

	spellings []string // on the command line, besides its name
}

func (f Flag) String() string {
	switch {
	case f.Kind != layout.Boolean:
		return "-XX:" + f.Name + "=" + f.Value
	case f.Value == "true":
		return "-XX:+" + f.Name
	}
	return "-XX:-" + f.Name
}

func toggle(name string, on bool, spellings ...string) Flag {
	return Flag{Name: name, Kind: layout.Boolean, Value: strconv.FormatBool(on), spellings: spellings}
}

func number[N int | int64](name string, n N, spellings ...string) Flag {
	return Flag{Name: name, Kind: layout.Long, Value: strconv.FormatInt(int64(n), 10), spellings: spellings}
}

func writable(f Flag) Flag {
	f.Writable = true
	return f
}

// Manageable returns the flags that can change, as they are now.
func (b *Beans) Manageable() options.Manageable {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.manageable
}

// Flags returns all flags, in order of name.
func (b *Beans) Flags() []Flag {
	o, d, m := b.Options, &b.Options.Diagnostics, b.Manageable()
	direct, _ := o.Property("sun.nio.MaxDirectMemorySize")
	directSize, _ := strconv.ParseInt(direct, 10, 64) // 0 stands for the heap's size
	metaspace := b.Space.MetadataLimit()
	flags := []Flag{
		// Libraries read these to estimate the sizes of objects. As with compact headers, a header is 8 bytes.
		toggle("UseCompressedOops", true), toggle("UseCompressedClassPointers", true), toggle("UseCompactObjectHeaders", true),
		toggle("CompactStrings", true), number("ObjectAlignmentInBytes", layout.ObjectAlign),
		toggle("EnableContended", !o.Contended.Disabled), toggle("RestrictContended", !o.Contended.Unrestricted), number("ContendedPaddingWidth", o.Contended.Padding),

		number("MaxHeapSize", o.MaxHeap, "-Xmx"), number("InitialHeapSize", o.InitialHeap, "-Xms"), number("ThreadStackSize", o.StackSize>>10, "-Xss"),
		number("MaxMetaspaceSize", metaspace), number("MaxDirectMemorySize", directSize), number("ActiveProcessorCount", o.Processors),
		number("ReservedCodeCacheSize", o.JIT.CodeCacheSize, "-Xcodecachetotal", "-XX:codecachetotal"),
		number("MaxJavaStackTraceDepth", o.MaxTraceDepth%math.MaxInt32), // 0 is no limit
		toggle("UseContainerSupport", o.ContainerSupport), toggle("DisableExplicitGC", o.DisableExplicitGC, "-Xdisableexplicitgc"),
		toggle("ExitOnOutOfMemoryError", o.ExitOnOutOfMemory), toggle("ShowCodeDetailsInExceptionMessages", o.HelpfulNullMessages),
		toggle("ReduceSignalUsage", o.ReduceSignals, "-Xrs"), toggle("CheckJNICalls", o.CheckJNI, "-Xcheck:jni"), toggle("UseCompiler", !o.JIT.Disabled, "-Xint"),
		toggle("UsePerfData", !d.NoPerfData), toggle("PerfDisableSharedMem", d.PerfDataPrivate), toggle("DisableAttachMechanism", d.DisableAttach),
		toggle("StartAttachListener", d.StartAttachListener), toggle("EnableDynamicAgentLoading", d.DynamicAgents != options.RefuseAgents),
		toggle("ManagementServer", d.ManagementServer, "-Dcom.sun.management"),
		toggle("CreateCoredumpOnCrash", !o.Crash.NoCore), {Name: "ErrorFile", Kind: layout.Ref, Value: o.Crash.File},

		writable(toggle("HeapDumpOnOutOfMemoryError", m.HeapDumpOnOutOfMemory)), writable(number("HeapDumpGzipLevel", m.HeapDumpGzipLevel)),
		writable(Flag{Name: "HeapDumpPath", Kind: layout.Ref, Value: m.HeapDumpPath}),
		writable(toggle("PrintConcurrentLocks", m.PrintConcurrentLocks)), writable(toggle("PrintClassHistogram", m.PrintClassHistogram)),
	}
	for i := range flags {
		flags[i].Origin = b.originOf(flags[i])
	}
	slices.SortFunc(flags, func(x, y Flag) int { return strings.Compare(x.Name, y.Name) })
	return flags
}

func (b *Beans) originOf(f Flag) Origin {
	b.mu.Lock()
	defer b.mu.Unlock()
	if origin, changed := b.origins[f.Name]; changed {
		return origin
	}
	for _, word := range b.Options.VMArguments {
		startsWord := func(prefix string) bool { return strings.HasPrefix(word, prefix) }
		if word == f.String() || startsWord("-XX:"+f.Name+"=") || slices.ContainsFunc(f.spellings, startsWord) {
			return ByCommandLine
		}
	}
	if f.Name == "MaxHeapSize" || f.Name == "ActiveProcessorCount" {
		return ByErgonomics
	}
	return ByDefault
}

// Flag returns the flag of that name.
func (b *Beans) Flag(name string) (_ Flag, exists bool) {
	for _, f := range b.Flags() {
		if f.Name == name {
			return f, true
		}
	}
	return Flag{}, false
}

// SetFlag changes a writable flag. Its errors are worded as HotSpot's.
func (b *Beans) SetFlag(name, text string, origin Origin) error {
	f, exists := b.Flag(name)
	on := text == "1" || strings.EqualFold(text, "true")
	switch {
	case !exists:
		return fmt.Errorf("flag %s does not exist", name)
	case !f.Writable:
		return errors.New("only 'writeable' flags can be set")
	case f.Kind == layout.Boolean && !on && text != "0" && !strings.EqualFold(text, "false"):
		return errors.New("flag value must be a boolean (1/0 or true/false)")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch m := &b.manageable; name {
	case "HeapDumpOnOutOfMemoryError":
		m.HeapDumpOnOutOfMemory = on
	case "PrintConcurrentLocks":
		m.PrintConcurrentLocks = on
	case "PrintClassHistogram":
		m.PrintClassHistogram = on
	case "HeapDumpPath":
		m.HeapDumpPath = text
	case "HeapDumpGzipLevel":
		level, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return errors.New("flag value must be an integer")
		}
		if level < 0 || level > options.MaxGzipLevel {
			return fmt.Errorf("%s error: value violates its flag's range", name)
		}
		m.HeapDumpGzipLevel = level
	}
	b.origins[name] = origin
	return nil
}

func (b *Beans) flagMethods() methods {
	setter := func(text func(a args) string) thread.Native {
		return func(_ *thread.Thread, a args) (value, error) {
			if err := b.SetFlag(b.Heap.Text(a.Ref(0)), text(a), ByManagement); err != nil {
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
		"setStringValue":       setter(func(a args) string { return mutf8.ToGo(b.Heap.Text(a.Ref(1))) }),
	}
}

// fillFlags is given the one name that is wanted, or null for all.
func (b *Beans) fillFlags(t *thread.Thread, a args) (value, error) {
	wanted := b.Flags()
	if names := a.Ref(0); names != model.Null {
		name := b.Heap.Text(names.Element(0))
		wanted = slices.DeleteFunc(wanted, func(f Flag) bool { return f.Name != name })
	}
	build := b.Build(t)
	for i, f := range wanted {
		flag := b.newFlag(t, build, f)
		a.Ref(1).SetElement(int32(i), flag.Get())
	}
	_, err := build.Result(0)
	return value(len(wanted)), err
}

func (b *Beans) newFlag(t *thread.Thread, build *vm.Builder, f Flag) model.Handle {
	const origins, external = "com/sun/management/VMOption$Origin", true
	origin := build.Make(func() (model.Ref, error) {
		c, err := b.Classes.Require(t, origins)
		if err != nil {
			return model.Null, err
		}
		return c.Field(string(f.Origin)).Get(model.Null).Ref(), nil
	})
	boxed := build.Make(func() (model.Ref, error) {
		switch f.Kind {
		case layout.Ref:
			return b.Heap.NewString(t, mutf8.FromGo(f.Value))
		case layout.Boolean:
			return b.Engine.Box(t, f.Kind, model.Bool(f.Value == "true"))
		}
		n, _ := strconv.ParseInt(f.Value, 10, 64) // it was written from one
		return b.Engine.Box(t, f.Kind, model.Long(n))
	})
	return build.New("com/sun/management/internal/Flag", "(Ljava/lang/String;Ljava/lang/Object;ZZL"+origins+";)V",
		build.Name(f.Name), boxed, model.Bool(f.Writable), model.Bool(external), origin)
}
