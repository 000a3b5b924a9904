package options

// This file handles the -XX flags of HotSpot, which package hotspot lists. A flag with a row in the table is
// treated as that row says. Of the rest, those in unmetPromises get a warning, and all others only tune
// parts that Troupe does not have.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/options/hotspot"
)

// A hotSpotUse is a word such as -XX:+Name or -XX:Name=value, taken apart.
type hotSpotUse struct {
	hotspot.Flag
	sign, rest string // what stands before and after the name
}

// hotSpotFlagIn reports false unless word names one of HotSpot's flags.
func hotSpotFlagIn(word string) (use hotSpotUse, known bool) {
	name, isXX := strings.CutPrefix(word, "-XX:")
	if !isXX {
		return use, false
	}
	if strings.HasPrefix(name, "+") || strings.HasPrefix(name, "-") {
		use.sign, name = name[:1], name[1:]
	}
	if end := strings.IndexAny(name, "=:"); end >= 0 {
		name, use.rest = name[:end], name[end:]
	}
	use.Flag, known = hotspot.Lookup(name)
	return use, known
}

// value returns "true", "false", a number in decimal, or text.
func (u hotSpotUse) value() (string, error) {
	text, assigned := strings.CutPrefix(u.rest, "=")
	switch {
	case u.Type == hotspot.Bool && u.sign != "" && u.rest == "":
		return fmt.Sprint(u.sign == "+"), nil
	case u.Type == hotspot.Bool && (u.sign == "-" || text == "false"):
		return "", fmt.Errorf("it takes a sign and no value; did you mean -XX:-%s?", u.Name)
	case u.Type == hotspot.Bool:
		return "", fmt.Errorf("it takes a sign and no value; did you mean -XX:+%s?", u.Name)
	case u.sign != "" || !assigned:
		return "", errors.New("it takes a value and no sign; write -XX:" + u.Name + "=<value>")
	}
	return u.Type.Parse(text)
}

// applyHotSpotFlag takes a word that has no row, and passes over it unless HotSpot knows it.
func (o *Options) applyHotSpotFlag(word string) error {
	use, known := hotSpotFlagIn(word)
	if !known {
		return nil
	}
	value, err := use.value()
	if err == nil {
		err = use.CheckRange(value)
	}
	if why := unmetPromise(use.Name); err == nil && why != "" && value != use.Default {
		o.warn("%s has no effect: %s", word, why)
	}
	return err
}

// plainValue returns the value that a row's setter gets. A number for one of HotSpot's flags is read as HotSpot reads it.
func (a argument) plainValue() (string, error) {
	if use, known := hotSpotFlagIn(a.text); known && a.form == attached && !use.Type.IsText() {
		return use.value()
	}
	return a.value, nil
}

// resolveResets rewrites -XX:Name:=text, which replaces a flag's earlier lines instead of adding one.
func resolveResets(args []argument) []argument {
	for i := 0; i < len(args); i++ {
		if !strings.Contains(args[i].text, ":=") {
			continue
		}
		if use, known := hotSpotFlagIn(args[i].text); known && use.Type.IsText() && use.sign == "" && strings.HasPrefix(use.rest, ":=") {
			prefix, origin := "-XX:"+use.Name+"=", args[i].origin
			earlier := slices.DeleteFunc(slices.Clone(args[:i]), func(a argument) bool { return strings.HasPrefix(a.text, prefix) })
			reset := newTable().lookup(prefix + use.rest[2:])
			reset.origin = origin
			args, i = slices.Concat(earlier, []argument{reset}, args[i+1:]), len(earlier)
		}
	}
	return args
}

// hotSpotSpellings are for suggesting a flag to someone who has misspelt it.
func hotSpotSpellings() (spellings []spelling) {
	for f := range hotspot.All() {
		syntax := "-XX:" + f.Name + "=<value>"
		if f.Type == hotspot.Bool {
			syntax = togglePrefix + f.Name
		}
		spellings = append(spellings, parseSpelling(syntax, &flag{syntax: syntax}))
	}
	return spellings
}

// A promise is a group of HotSpot's flags that ask for behaviour which Troupe lacks.
type promise struct {
	why   string
	names string // separated by spaces; * stands for any text
}

func unmetPromises() []promise {
	return []promise{
		{"Troupe has no such limit", "CompressedClassSpaceSize *CodeHeapSize MallocLimit MaxJNILocalCapacity ErrorLogTimeout"},
		{"use -Xmx", "AggressiveHeap"},
		{"Troupe writes no such dump", "ExtensiveErrorReports PerfDataSave* Dump*MappingsInCore"},
		{"Troupe writes no such report", "Print* CIPrint* CITime Trace* *TraceLevel DTrace* LogCompilation " +
			"SafepointTimeout AOTPrintTrainingInfo JVMCIPrintProperties AdaptiveSizePolicyOutputInterval G1SummarizeRSetStatsPeriod " +
			"NUMAStats QueuedAllocationWarningCount ShenandoahRegionSampling ThreadPriorityVerbose DisplayVMOutput"},
		{"Troupe takes no such action", "AbortVMOn* ShowMessageBoxOnError SuppressFatalErrorMessage PauseAt* SelfDestructTimer HandshakeTimeout " +
			"DiagnoseSyncOnValueBasedClasses UnguardOnExecutionViolation ReplayCompiles TrimNativeHeapInterval G1PeriodicGCInterval ZCollectionInterval*"},
		{"use -XX:GCStress or -Xjit:check", "Verify* G1Verify* ZVerify* ShenandoahVerify Stress* ZStress* *ALot"},
		{"use -XX:CompileCommand", "CompilerDirectives*"},
		{"Troupe always behaves as HotSpot does by default", "AllowParallelDefineClass IgnoreEmptyClassPaths JavaMonitorsInStackTrace " +
			"RestrictReservedStack VMContinuations hashCode MaxFDLimit UseSignalChaining RestoreMXCSROnJNICalls AlwaysRestoreFPU EagerXrunInit " +
			"AllocateHeapAt CompactStrings JavaPriority* LogEvents* AsyncLogBufferSize"},
		{"the collector always frees memory", "UseEpsilonGC"},
		{"Troupe has neither JVMCI nor WhiteBox", "EnableJVMCI* UseJVMCI* EagerJVMCI BootstrapJVMCI UseGraalJIT WhiteBoxAPI"},
	}
}

// unmetPromise returns why Troupe does not do what a flag without a row asks for, or "" if the flag only tunes HotSpot.
func unmetPromise(name string) (why string) {
	for _, p := range unmetPromises() {
		for pattern := range strings.SplitSeq(p.names, " ") {
			if glob(pattern, name) {
				return p.why
			}
		}
	}
	return ""
}
