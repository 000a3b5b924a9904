package options

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Diagnostics says which tools may look into the VM, and which dumps it writes.
type Diagnostics struct {
	Manageable
	NoPerfData, PerfDataPrivate bool // either hides the VM from jps and jstat
	DisableAttach               bool
	StartAttachListener         bool // at boot, rather than when a tool signals
	ManagementServer            bool // the JDK's JMX agent starts before the program
	DynamicAgents               AgentPolicy

	// NativeMemory is the level of -XX:NativeMemoryTracking: "" or "off", "summary" or "detail".
	NativeMemory      string
	PrintNativeMemory bool // at exit

	PrintCodeCache bool // at exit
	// LoadCauseFor is part of the names of the classes that -Xlog:class+load+cause is about, or * for all.
	LoadCauseFor string

	Dumps         []Dump
	DumpDirectory string
}

// Manageable are the flags that a tool can change while the VM runs.
type Manageable struct {
	SoftMaxHeap int64 // 0 if not given

	HeapDumpOnOutOfMemory                     bool
	HeapDumpPath                              string
	HeapDumpGzipLevel                         int64
	HeapDumpBeforeFullGC, HeapDumpAfterFullGC bool
	FullGCHeapDumpLimit                       int64 // of both together; 0 is none
	// These add to what SIGQUIT prints.
	PrintConcurrentLocks, PrintClassHistogram bool
}

// AgentPolicy is what happens when a tool asks a running VM to load an agent.
type AgentPolicy uint8

// The policies.
const (
	WarnOfAgents AgentPolicy = iota
	AllowAgents
	RefuseAgents
)

// MaxGzipLevel is the strongest compression of a heap dump.
const MaxGzipLevel = 9

func toolFlags() []flag {
	return []flag{
		vmFlag("-XX:±HeapDumpOnOutOfMemoryError", "write an HPROF file when the heap or the metaspace first runs out",
			switchOf(func(o *Options) *bool { return &o.Diagnostics.HeapDumpOnOutOfMemory })),
		vmFlag("-XX:HeapDumpPath=<path>", "that file, or a directory for it; %p is the process's number", func(o *Options, path string) error {
			o.Diagnostics.HeapDumpPath = path
			return nil
		}),
		vmFlag("-XX:HeapDumpGzipLevel=<n>", "compress it, from 1 to 9", func(o *Options, value string) error {
			level, err := parseInt(value, 0)
			o.Diagnostics.HeapDumpGzipLevel = int64(level)
			if err != nil || level > MaxGzipLevel {
				return errors.New("want a level from 0 to 9")
			}
			return nil
		}),
		vmFlag("-XX:±HeapDumpBeforeFullGC", "write such a file before each full collection; later ones end in .1, .2 and so on",
			switchOf(func(o *Options) *bool { return &o.Diagnostics.HeapDumpBeforeFullGC })),
		vmFlag("-XX:±HeapDumpAfterFullGC", "the same, after each", switchOf(func(o *Options) *bool { return &o.Diagnostics.HeapDumpAfterFullGC })),
		vmFlag("-XX:FullGCHeapDumpLimit=<n>", "the most dumps that those two write; 0, the default, is no limit", func(o *Options, value string) (err error) {
			o.Diagnostics.FullGCHeapDumpLimit, err = strconv.ParseInt(value, 10, 64)
			return err
		}),
		vmFlag("-Xdump[:<settings>]",
			"write a javacore at SIGQUIT and when memory runs out; or java, heap or java+heap, then :events=<events>,file=<path>,range=<first>..<last>; or none; or directory=<path>",
			(*Options).configureDumps),
		vmFlag("-XX:±PrintConcurrentLocks", "at SIGQUIT, list the java.util.concurrent locks that each thread holds",
			switchOf(func(o *Options) *bool { return &o.Diagnostics.PrintConcurrentLocks })),
		vmFlag("-XX:±PrintClassHistogram", "at SIGQUIT, count the live objects of each class",
			switchOf(func(o *Options) *bool { return &o.Diagnostics.PrintClassHistogram })),
		vmFlag("-XX:NativeMemoryTracking=<level>", "off (the default), summary or detail: what jcmd's VM.native_memory can report",
			worded(choice(func(o *Options, level string) { o.Diagnostics.NativeMemory = level }, "off", "summary", "detail"),
				func(string) string { return "Syntax error, expecting -XX:NativeMemoryTracking=[off|summary|detail]" })),
		vmFlag("-XX:±PrintNMTStatistics", "print that report at exit", switchOf(func(o *Options) *bool { return &o.Diagnostics.PrintNativeMemory })),
		vmFlag("-XX:±DisableAttachMechanism", "let no tool attach", switchOf(func(o *Options) *bool { return &o.Diagnostics.DisableAttach })),
		vmFlag("-XX:±StartAttachListener", "open the socket for tools at the start, and not at their signal",
			switchOf(func(o *Options) *bool { return &o.Diagnostics.StartAttachListener })),
		vmFlag("-XX:±EnableDynamicAgentLoading", "let tools load agents without a warning, or not at all", func(o *Options, sign string) error {
			o.Diagnostics.DynamicAgents = AllowAgents
			if sign == "-" {
				o.Diagnostics.DynamicAgents = RefuseAgents
			}
			return nil
		}),
		vmFlag("-XX:±UsePerfData", "publish the file that jps and jstat read (on)", func(o *Options, sign string) error {
			o.Diagnostics.NoPerfData = sign == "-"
			return nil
		}),
		vmFlag("-XX:±PerfDisableSharedMem", "do not publish it", switchOf(func(o *Options) *bool { return &o.Diagnostics.PerfDataPrivate })),
		vmFlag("-XX:±ManagementServer", "start the JMX agent, as any -Dcom.sun.management property does",
			func(o *Options, sign string) error { return o.setManagementServer(sign != "-") }),
	}
}

func (o *Options) setManagementServer(on bool) error {
	const addModules, module = "jdk.module.addmods", "jdk.management.agent"
	isAdded := func(p Property) bool { return strings.HasPrefix(p.Key, addModules) && p.Value == module }
	o.Diagnostics.ManagementServer = on
	if on && !slices.ContainsFunc(o.Properties, isAdded) {
		return numbered(addModules)(o, module)
	}
	return nil
}

// TracksNativeMemory reports whether -XX:NativeMemoryTracking is on.
func (d *Diagnostics) TracksNativeMemory() bool {
	return d.NativeMemory != "" && d.NativeMemory != "off"
}

func (o *Options) finishNativeMemory() {
	if d := &o.Diagnostics; d.PrintNativeMemory && !d.TracksNativeMemory() {
		d.PrintNativeMemory = false
		o.warnAsHotSpot("PrintNMTStatistics is disabled, because native memory tracking is not enabled")
	}
}
