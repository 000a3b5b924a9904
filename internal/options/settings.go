package options

// This file answers those who ask for the value of one of HotSpot's flags: -XX:+PrintFlagsFinal, jcmd and
// HotSpotDiagnosticMXBean. Programs size their objects and choose their algorithms by the answers, so:
//
//   - A flag that describes something which Troupe has gives Troupe's value, whatever was asked for. UseG1GC is
//     always false, and UseCompactObjectHeaders always true.
//   - A flag that got a warning keeps its default.
//   - Any other has the value that it was given, or else its default.

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/options/hotspot"
)

// Origin says where a flag's value came from.
type Origin uint8

// The origins.
const (
	ByCommandLine Origin = iota
	ByEnvironment
	ByFile // of -XX:Flags
	ByDefault
	ByErgonomics
	Overridden // it was given, but Troupe has another value
	ByManagement
	ByAttach
)

// String is as -XX:+PrintFlagsFinal has it.
func (o Origin) String() string {
	return [...]string{"command line", "environment", "config file", "default", "ergonomic", "command line, ergonomic", "management", "attach"}[o]
}

func (o *Options) noteOrigin(arg argument) {
	if delete(o.origins, arg.text); arg.origin != ByCommandLine {
		if o.origins == nil {
			o.origins = map[string]Origin{}
		}
		o.origins[arg.text] = arg.origin
	}
}

// A Setting is one of HotSpot's flags, with its value in one VM.
type Setting struct {
	hotspot.Flag
	Value    string // as hotspot.Type.Parse returns it
	Origin   Origin
	Writable bool
}

// String is the flag as a command line would give it.
func (s Setting) String() string {
	switch {
	case s.Type != hotspot.Bool:
		return "-XX:" + s.Name + "=" + strings.ReplaceAll(s.shown(), "\n", " -XX:"+s.Name+"=")
	case s.Value == "true":
		return "-XX:+" + s.Name
	}
	return "-XX:-" + s.Name
}

func (s Setting) shown() string {
	if x, err := strconv.ParseFloat(s.Value, 64); err == nil && s.Type == hotspot.Double {
		return fmt.Sprintf("%f", x)
	}
	return s.Value
}

// Sizes are what the VM's parts have made of the options.
type Sizes struct {
	InitialHeap, InitialNursery, MaxNursery, MaxMetaspace int64
	GCThreads, ConcurrentGCThreads                        int
	PauseGoal                                             time.Duration
}

// trueValues has each flag whose value may be neither what was given nor its default.
func (o *Options) trueValues(sizes Sizes) map[string]string {
	d, x86 := &o.Diagnostics, &cpu.X86
	values := map[string]string{}
	for name, on := range map[string]bool{
		"UseCompressedOops": true, "UseCompressedClassPointers": true, "UseCompactObjectHeaders": true, "CompactStrings": true,
		"UseSerialGC": o.GC.Collector == SerialCollector, "UseParallelGC": o.GC.Collector == ParallelCollector,
		"UseG1GC": false, "UseZGC": false, "UseShenandoahGC": false,
		"UseStringDeduplication": false, "ExplicitGCInvokesConcurrent": o.GC.ExplicitCycles, "OmitStackTraceInFastThrow": false,
		"AlwaysPreTouch": false, "UseLargePages": false, "UseTransparentHugePages": true, "UseNUMA": false,
		"UseFMA": x86.HasFMA && x86.HasAVX, "UseAES": x86.HasAES && x86.HasPCLMULQDQ, "UsePopCountInstruction": x86.HasPOPCNT,

		"UseCompiler": !o.JIT.Disabled, "BytecodeVerificationRemote": !o.NoVerify, "BytecodeVerificationLocal": o.VerifyAll,
		"ClassUnloading": !o.KeepClasses, "DisableExplicitGC": o.DisableExplicitGC, "ReduceSignalUsage": o.ReduceSignals, "CheckJNICalls": o.CheckJNI,
		"ManagementServer": d.ManagementServer, "PrintNMTStatistics": d.PrintNativeMemory, "CreateCoredumpOnCrash": !o.Crash.NoCore,
		"RelaxAccessControlCheck": o.RelaxAccess,
		"ErrorFileToStdout":       o.Crash.Stream == Stdout, "ErrorFileToStderr": o.Crash.Stream == Stderr,
		"DisplayVMOutputToStdout": o.Crash.VMOutput == Stdout, "DisplayVMOutputToStderr": o.Crash.VMOutput == Stderr,
	} {
		values[name] = strconv.FormatBool(on)
	}
	vectorBytes := o.JIT.VectorBytes()
	avx := map[int]int64{avx2Bytes: 2, avx512Bytes: 3}[vectorBytes] // the compilers use none on a processor that has only the first version
	for name, n := range map[string]int64{
		"ObjectAlignmentInBytes": layout.ObjectAlign, "UseAVX": avx, "MaxVectorSize": int64(vectorBytes),
		"MaxHeapSize": o.MaxHeap, "SoftMaxHeapSize": cmp.Or(d.SoftMaxHeap, o.MaxHeap), "InitialHeapSize": sizes.InitialHeap, "MinHeapSize": sizes.InitialHeap,
		"NewSize": sizes.InitialNursery, "MaxNewSize": sizes.MaxNursery, "MaxMetaspaceSize": sizes.MaxMetaspace,
		"ParallelGCThreads": int64(sizes.GCThreads), "ConcGCThreads": int64(sizes.ConcurrentGCThreads), "MaxGCPauseMillis": sizes.PauseGoal.Milliseconds(), "G1HeapRegionSize": 0,
		"ThreadStackSize": o.StackSize >> 10, "ReservedCodeCacheSize": o.JIT.CodeCacheSize, "CICompilerCount": int64(o.CompilerWorkers()),
		"MaxJavaStackTraceDepth": int64(o.MaxTraceDepth % math.MaxInt32), // 0 is no limit
	} {
		values[name] = strconv.FormatInt(n, 10)
	}
	values["InitialRAMPercentage"] = strconv.FormatFloat(o.ram.initialPercent, 'f', -1, 64)
	return values
}

// otherNames returns the flags of HotSpot's that an option such as -Xmx stands for.
func otherNames(arg argument) []string {
	switch {
	case arg.flag == nil:
		return nil
	case strings.HasPrefix(arg.text, "-Dcom.sun.management"):
		return []string{"ManagementServer"}
	}
	var names []string
	for syntax := range strings.SplitSeq(arg.flag.syntax, ", ") {
		name := strings.TrimPrefix(strings.TrimSuffix(parseSpelling(syntax, nil).name, "="), "-XX:")
		names = append(names, cmp.Or(map[string]string{
			"-Xms": "MinHeapSize", "-Xss": "ThreadStackSize", "-Xint": "UseCompiler", "-Xverify": "BytecodeVerificationRemote", "-noverify": "BytecodeVerificationRemote",
			"-Xnoclassgc": "ClassUnloading", "-Xcodecachetotal": "ReservedCodeCacheSize", "codecachetotal": "ReservedCodeCacheSize",
		}[name], name))
	}
	return names
}

// asFreeRatio returns -Xminf or -Xmaxf as the -XX flag that it stands for, and any other word as it is.
func asFreeRatio(word string) string {
	for prefix, name := range map[string]string{"-Xminf": "MinHeapFreeRatio", "-Xmaxf": "MaxHeapFreeRatio"} {
		if text, found := strings.CutPrefix(word, prefix); found {
			if ratio, err := strconv.ParseFloat(text, 64); err == nil && ratio >= 0 && ratio <= 1 {
				return fmt.Sprintf("-XX:%s=%d", name, int(ratio*100))
			}
		}
	}
	return word
}

// givenSettings returns what the arguments have set. Those with a true value have that.
func (o *Options) givenSettings(trueValues map[string]string) map[string]Setting {
	given, table := map[string]Setting{}, newTable()
	for _, word := range o.VMArguments {
		arg := table.lookup(word)
		use, known := hotSpotFlagIn(asFreeRatio(word))
		if !known {
			for _, name := range otherNames(arg) {
				if value, ok := trueValues[name]; ok {
					given[name] = Setting{Value: value, Origin: o.origins[word]}
				}
			}
			continue
		}
		s := Setting{Origin: o.origins[word]}
		asked, err := use.value() // a row may take more forms than HotSpot's table shows
		actual, isFixed := trueValues[use.Name]
		switch earlier := given[use.Name].Value; {
		case isFixed:
			if s.Value = actual; actual != asked {
				s.Origin = Overridden
			}
		case err != nil, asked != use.Default && isIgnored(arg, use.Name):
			continue
		case use.Type == hotspot.TextList && earlier != "":
			s.Value = strings.TrimSuffix(earlier+"\n"+asked, "\n")
		default:
			s.Value = asked
		}
		given[use.Name] = s
	}
	return given
}

// isIgnored reports whether a use of HotSpot's flag name gets a warning and no more.
func isIgnored(arg argument, name string) bool {
	if arg.flag != nil {
		return arg.flag.treatment == warned
	}
	return unmetPromise(name) != ""
}

// Settings returns HotSpot's flags in order of name. As there, a diagnostic or experimental one is left out
// until its kind is unlocked, unless it has been given.
func (o *Options) Settings(sizes Sizes) []Setting {
	trueValues := o.trueValues(sizes)
	given := o.givenSettings(trueValues)
	var settings []Setting
	for f := range hotspot.All() {
		s, isGiven := given[f.Name]
		if key := f.UnlockedBy(); !isGiven && key != "" && given[key].Value != "true" {
			continue
		}
		if !isGiven {
			if s.Value, s.Origin = cmp.Or(trueValues[f.Name], f.Default), ByDefault; s.Value != f.Default {
				s.Origin = ByErgonomics
			}
		}
		s.Flag = f
		s.Writable = f.Manageable() && (new(Manageable).set(f.Name, f.Default) || isTuning(f))
		settings = append(settings, s)
	}
	return settings
}

// isTuning reports whether f is accepted without effect.
func isTuning(f hotspot.Flag) bool {
	return newTable().lookup(Setting{Flag: f, Value: f.Default}.String()).flag == nil && unmetPromise(f.Name) == ""
}

// Change returns s with the value that a tool has asked for, and stores that in m if Troupe acts on it. The value
// must agree with the VM's other settings. Its errors are worded as HotSpot's.
func (m *Manageable) Change(s Setting, text string, origin Origin, others []Setting) (_ Setting, err error) {
	s.Origin = origin
	least, most := s.Range()
	errRange := fmt.Errorf("%s error: must have value in range [%s...%s]", s.Name, least, most)
	signed, _ := strconv.ParseInt(text, 10, 64)
	switch s.Value, err = s.Type.Parse(text); {
	case !s.Writable:
		return s, errors.New("only 'writeable' flags can be set")
	case s.Type == hotspot.Bool && !slices.Contains([]string{"1", "0", "true", "false"}, strings.ToLower(text)):
		return s, errors.New("flag value must be a boolean (1/0 or true/false)")
	case s.Type == hotspot.Bool:
		s.Value = strconv.FormatBool(text == "1" || strings.EqualFold(text, "true"))
	case err != nil && signed < 0 && least != "":
		return s, errRange
	case err != nil && s.Type == hotspot.Double:
		return s, errors.New("flag value must be a double")
	case err != nil && strings.HasPrefix(string(s.Type), "u"):
		return s, errors.New("flag value must be an unsigned integer")
	case err != nil:
		return s, errors.New("flag value must be an integer")
	case s.CheckRange(s.Value) != nil:
		return s, errRange
	case !s.agreesWith(others):
		return s, fmt.Errorf("%s error: value violates its flag's constraint", s.Name)
	}
	m.set(s.Name, s.Value)
	return s, nil
}

// agreesWith reports whether s keeps each pair of a lower and an upper bound in order.
func (s Setting) agreesWith(others []Setting) bool {
	value := func(name string) uint64 {
		of := s
		if i := slices.IndexFunc(others, func(other Setting) bool { return other.Name == name }); i >= 0 && name != s.Name {
			of = others[i]
		}
		n, _ := strconv.ParseUint(of.Value, 10, 64) // it has been checked
		return n
	}
	for _, pair := range [][2]string{{"MinHeapFreeRatio", "MaxHeapFreeRatio"}, {"SoftMaxHeapSize", "MaxHeapSize"}} {
		if slices.Contains(pair[:], s.Name) && value(pair[0]) > value(pair[1]) {
			return false
		}
	}
	return true
}

// set reports whether m has that flag. The value has been checked.
func (m *Manageable) set(name, value string) bool {
	switch name {
	case "HeapDumpOnOutOfMemoryError":
		m.HeapDumpOnOutOfMemory = value == "true"
	case "HeapDumpBeforeFullGC":
		m.HeapDumpBeforeFullGC = value == "true"
	case "HeapDumpAfterFullGC":
		m.HeapDumpAfterFullGC = value == "true"
	case "FullGCHeapDumpLimit":
		m.FullGCHeapDumpLimit, _ = strconv.ParseInt(value, 10, 64)
	case "PrintConcurrentLocks":
		m.PrintConcurrentLocks = value == "true"
	case "PrintClassHistogram":
		m.PrintClassHistogram = value == "true"
	case "SoftMaxHeapSize":
		m.SoftMaxHeap, _ = strconv.ParseInt(value, 10, 64)
	case "HeapDumpPath":
		m.HeapDumpPath = value
	case "HeapDumpGzipLevel":
		m.HeapDumpGzipLevel, _ = strconv.ParseInt(value, 10, 64)
	default:
		return false
	}
	return true
}
