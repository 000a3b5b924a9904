// Package options turns a java command line into the settings of one VM.
//
// Every flag that Troupe honours is a row of one table, in table.go, from which the parser, the help text
// and docs/options.md all come. hotspotflags.go handles HotSpot's other flags. As in the JDK, a flag belongs either
// to the launcher, and says what to run ([Launch]), or to the VM ([Options]).
// The launcher calls [ParseCommandLine]. An embedder calls [Default], then
// [Options.Apply], then [Options.Finish].
package options

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/logging"
)

// Options are the settings of one VM. Sizes are in bytes.
type Options struct {
	// JavaHome is the JDK to run. No flag sets it: whoever starts the VM does.
	JavaHome string
	// Mounts hold the files in memory that JavaHome and the class path name. Freeing the VM closes them.
	Mounts []io.Closer
	// Properties holds every -D, and every property that another flag
	// implies, in order. The last value of a key wins.
	Properties []Property
	// InLocale says that the properties are in the locale's encoding, as a command line is, and not in UTF-8.
	InLocale bool
	// VMArguments are the flags as RuntimeMXBean reports them.
	VMArguments []string
	// Warnings are lines for standard error about flags that were not honoured.
	Warnings []string

	MaxHeap      int64 // final after Finish, and at most LargestHeap
	InitialHeap  int64 // 0 if not given
	NurserySize  int64 // 0 if not given
	StackSize    int64 // of a Java thread that asks for no other size
	MaxMetaspace int64 // 0 if not given

	PreTouchStacks bool  // a Java stack is resident from the start
	TimerSlack     int64 // of each platform thread, in nanoseconds; 0 is the system's default, and less leaves it alone

	Processors       int // that the VM had as it started; final after Finish
	followProcessors bool
	ContainerSupport bool // control group limits count

	GC                GC
	GCStress          int // collect at every Nth allocation; 0 is off
	DisableExplicitGC bool
	ExitOnOutOfMemory bool
	Finalization      bool
	KeepClasses       bool // none is ever unloaded

	EnablePreview bool
	NoVerify      bool
	RelaxAccess   bool                // old classes of one trusted origin may use each other's private members
	VerifyAll     bool                // the JDK's classes are checked too, and no cached result counts
	BootClassPath []string            // searched after the JDK's image
	PatchModules  map[string][]string // for each module, searched before its own classes
	Assertions    Assertions
	Agents        []Agent // in the order that they start

	ExtendedHCR      bool // a redefinition may add and remove members; final after Finish
	AddDeleteMethods bool // without that, it may add and remove methods that are private, and static or final
	HotReload        bool // class files that change on the class path are redefined

	CheckJNI                  bool
	AllowUserSignalHandlers   bool // CheckJNI says nothing of a handler that is replaced
	ReduceSignals             bool // leave INT, TERM, HUP and QUIT alone
	PropagateUpcallExceptions bool // an exception that escapes an upcall does not end the VM

	HelpfulNullMessages bool
	ShowHiddenFrames    bool
	ShowCarrierFrames   bool
	NoStackTraces       bool // exceptions record no frames
	MaxTraceDepth       int  // the most frames in a stack trace; always positive

	Contended   Contended
	Spinning    Spinning
	JIT         JIT
	JITServer   JITServer
	SharedCache SharedCache
	Log         logging.Settings
	Crash       Crash
	Profiles    Profiles
	Diagnostics Diagnostics
	FlagReports FlagReports

	ram             ramShares
	gcLog           gcLogFlags
	ignoreUnknown   bool
	noWarnings      bool
	hasSettingsFile bool
	origins         map[string]Origin // of the VMArguments that are not from the command line
}

// A Property is one system property.
type Property struct {
	Key, Value string
}

// Default returns the options of a VM that is given no flags.
// Those that depend on the machine are zero until [Options.Finish].
func Default() *Options {
	return &Options{
		Contended:           Contended{Padding: defaultContendedPadding},
		Spinning:            defaultSpinning(),
		StackSize:           defaultStack,
		TimerSlack:          -1,
		ContainerSupport:    true,
		Finalization:        true,
		HelpfulNullMessages: true,
		MaxTraceDepth:       1024,
		JIT:                 JIT{Count: -1, Last: -1, CodeCacheSize: 256 << 20, HotFields: true},
		JITServer:           JITServer{Timeout: 10 * time.Second},
		SharedCache:         defaultSharedCache(),
		ram:                 ramShares{maxPercent: 25, smallPercent: 50},
	}
}

// Apply takes VM flags, one word to a string, as they are written on a command
// line. It reads no environment variable and expands no argument file.
func (o *Options) Apply(flags ...string) error {
	args, err := newTable().parseAll(flags)
	if err != nil {
		return err
	}
	return o.apply(args)
}

// apply reports unknown flags last, since -XX:+IgnoreUnrecognizedVMOptions may follow them.
func (o *Options) apply(args []argument) error {
	args, err := o.expandFiles(args)
	if err != nil {
		return err
	}
	args = resolveResets(args)
	for _, arg := range args {
		if err := o.applyOne(arg); err != nil {
			return err
		}
	}
	for _, arg := range args {
		if arg.flag != nil || o.ignoreUnknown {
			continue
		}
		if _, known := hotSpotFlagIn(arg.text); !known {
			return unknownFlag(arg.text, append(newTable().all(), hotSpotSpellings()...))
		}
	}
	return nil
}

func (o *Options) applyOne(arg argument) error {
	switch f := arg.flag; {
	case f == nil:
		if err := o.applyHotSpotFlag(arg.text); err != nil {
			return badValue(arg.text, err)
		}
	case f.launch != nil:
		return fmt.Errorf("%s is an option of the launcher, and belongs on its command line", arg.text)
	case f.treatment == refused:
		return fmt.Errorf("%s is not supported: %s", arg.text, f.help)
	case f.treatment == warned && !arg.switchesOff():
		o.warn("%s has no effect: %s", arg.text, f.help)
	case f.set != nil:
		value, err := arg.plainValue()
		if err == nil {
			err = f.set(o, value)
		}
		if err != nil {
			return badValue(arg.text, err)
		}
	}
	if arg.reported() {
		o.VMArguments = append(o.VMArguments, arg.text)
		o.noteOrigin(arg)
	}
	return nil
}

// Finish derives what no flag gave from the machine's memory and processors,
// and checks the settings against each other. Calling it again changes nothing.
func (o *Options) Finish() error {
	if _, ok := o.Property(classPathKey); !ok {
		o.define(classPathKey, "")
	}
	o.ExtendedHCR = o.ExtendedHCR || o.HotReload
	o.NoVerify = o.NoVerify && !o.VerifyAll
	if o.Processors <= 0 {
		o.Processors, o.followProcessors = o.machineProcessors(), true
	}
	o.finishNativeMemory()
	if err := o.finishGCLog(); err != nil {
		return err
	}
	if err := o.finishArchives(); err != nil {
		return err
	}
	if err := o.finishStack(); err != nil {
		return err
	}
	if err := o.finishHeap(); err != nil {
		return err
	}
	return o.checkSoftMaxHeap()
}

// Property returns the value that a system property starts with.
func (o *Options) Property(key string) (string, bool) {
	for _, p := range slices.Backward(o.Properties) {
		if p.Key == key {
			return p.Value, true
		}
	}
	return "", false
}

func (o *Options) define(key, value string) {
	o.Properties = append(o.Properties, Property{key, value})
}

// defineFromFlag handles -Dkey=value.
func (o *Options) defineFromFlag(definition string) error {
	key, value, _ := strings.Cut(definition, "=")
	if isModuleFlagProperty(key) {
		o.warn("Ignoring system property option -D%s: that property is reserved for the module options", key)
		return nil
	}
	if key == "sun.nio.MaxDirectMemorySize" {
		o.warn("-D%s is ignored: use -XX:MaxDirectMemorySize", key)
		return nil
	}
	if instead := removedPathProperty(key); instead != "" && value != "" && value != `""` {
		return fmt.Errorf("%s is not supported: use %s", key, instead)
	}
	if key == BootLibraryPathKey {
		if err := checkBootLibraryPath(value); err != nil {
			return err
		}
	}
	o.define(key, value)
	if strings.HasPrefix(key, "com.sun.management") {
		return o.setManagementServer(true)
	}
	return nil
}

// removedPathProperty returns what has replaced a property that added to the class path until Java 8, or "" for any other.
func removedPathProperty(key string) (instead string) {
	switch key {
	case "java.ext.dirs":
		return "--class-path"
	case "java.endorsed.dirs":
		return "--upgrade-module-path"
	}
	return ""
}

func (o *Options) warn(format string, args ...any) {
	if !o.noWarnings {
		o.Warnings = append(o.Warnings, "Warning: "+fmt.Sprintf(format, args...))
	}
}

// hotSpotWarning opens a warning that has HotSpot's words, which follow "VM warning: " there too.
const hotSpotWarning = "Troupe VM warning: "

func (o *Options) warnAsHotSpot(format string, args ...any) {
	if !o.noWarnings {
		o.Warnings = append(o.Warnings, hotSpotWarning+fmt.Sprintf(format, args...))
	}
}

// PrintWarning is for a flag whose fault shows only once the VM runs. It obeys -XX:-PrintWarnings.
func (o *Options) PrintWarning(to io.Writer, text string) {
	if !o.noWarnings {
		fmt.Fprintln(to, hotSpotWarning+text)
	}
}

func (o *Options) setPrintWarnings(sign string) error {
	if o.noWarnings = sign == "-"; o.noWarnings {
		o.Warnings = nil
	}
	return nil
}
