package options

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Dump is one of OpenJ9's dump agents: a kind of file, and when to write it.
type Dump struct {
	Kind   DumpKind
	Events []DumpEvent
	File   string // "" for the usual name
	// First and Last are the range of occurrences that trigger it, counted from 1. A Last of 0 means no limit.
	First, Last int
}

// DumpKind is what a dump holds.
type DumpKind string

// The kinds.
const (
	JavaDump DumpKind = "java"
	HeapDump DumpKind = "heap"
)

// DumpEvent is what triggers a dump.
type DumpEvent string

// The events.
const (
	OnUser        DumpEvent = "user"
	OnStart       DumpEvent = "vmstart"
	OnStop        DumpEvent = "vmstop"
	OnOutOfMemory DumpEvent = "systhrow"
)

// outOfMemoryDumps bounds what a program that keeps running out of memory writes, as on OpenJ9.
const outOfMemoryDumps = 4

// configureDumps handles -Xdump:kind+kind:key=value,key=value.
func (o *Options) configureDumps(spec string) error {
	d := &o.Diagnostics
	if directory, ok := strings.CutPrefix(spec, "directory="); ok {
		d.DumpDirectory = directory
		return nil
	}
	switch spec {
	case "none":
		d.Dumps = nil
		return nil
	case "":
		spec = string(JavaDump)
	}
	kinds, settings, _ := strings.Cut(spec, ":")
	for word := range strings.SplitSeq(kinds, "+") {
		switch kind := DumpKind(word); kind {
		case JavaDump, HeapDump:
			if err := o.addDump(kind, settings); err != nil {
				return err
			}
		case "system", "snap", "stack", "console", "tool", "jit", "exit", "what", "dynamic", "nofailover", "suspendwith":
			if settings != "none" {
				o.warn("%s in -Xdump has no effect: Troupe has java and heap dumps", word)
			}
		default:
			return unknownWord(word, []string{string(JavaDump), string(HeapDump), "none", "directory=<path>"})
		}
	}
	return nil
}

func (o *Options) addDump(kind DumpKind, settings string) (err error) {
	d := &o.Diagnostics
	if settings == "none" {
		d.Dumps = slices.DeleteFunc(d.Dumps, func(other Dump) bool { return other.Kind == kind })
		return nil
	}
	dump, events, filter := Dump{Kind: kind}, "", ""
	for setting := range strings.FieldsFuncSeq(strings.TrimPrefix(settings, "defaults:"), func(c rune) bool { return c == ',' }) {
		switch key, value, _ := strings.Cut(setting, "="); key {
		case "events":
			events = value
		case "filter":
			filter = value
		case "file", "label":
			dump.File = value
		case "range":
			if dump.First, dump.Last, err = parseRange(value); err != nil {
				return err
			}
		case "request", "priority", "opts": // the world always stops, and dumps come in the order of their flags
		default:
			return unknownWord(key, []string{"events", "filter", "file", "range"})
		}
	}
	if events != "" {
		dump.Events, err = o.dumpEvents(events, filter)
		d.Dumps = append(d.Dumps, dump)
		return err
	}
	if kind == JavaDump {
		dump.Events = []DumpEvent{OnUser}
		d.Dumps = append(d.Dumps, dump)
	}
	dump.Events = []DumpEvent{OnOutOfMemory}
	if dump.First == 0 {
		dump.First, dump.Last = 1, outOfMemoryDumps
	}
	d.Dumps = append(d.Dumps, dump)
	return nil
}

func (o *Options) dumpEvents(list, filter string) (events []DumpEvent, err error) {
	const outOfMemory = "java/lang/OutOfMemoryError"
	for word := range strings.SplitSeq(list, "+") {
		switch event := DumpEvent(word); event {
		case OnUser, OnStart, OnStop, OnOutOfMemory:
			if event == OnOutOfMemory && (filter == "" || !strings.Contains(outOfMemory, strings.Trim(filter, "*"))) {
				o.warn("systhrow in -Xdump has no effect without filter=%s", outOfMemory)
				continue
			}
			if event == OnStop && strings.HasPrefix(filter, "#") {
				o.warn("filter=%s in -Xdump has no effect: vmstop comes at any exit status", filter)
			}
			events = append(events, event)
		case "gpf", "abort", "user2", "load", "unload", "throw", "catch", "uncaught", "thrstart", "thrstop", "blocked",
			"fullgc", "slow", "allocation", "traceassert", "corruptcache", "excessivegc":
			o.warn("the event %s in -Xdump has no effect: Troupe has user, vmstart, vmstop and systhrow", word)
		default:
			return nil, unknownWord(word, []string{string(OnUser), string(OnStart), string(OnStop), string(OnOutOfMemory)})
		}
	}
	return events, nil
}

func parseRange(text string) (first, last int, err error) {
	from, to, _ := strings.Cut(text, "..")
	first, firstErr := parseInt(from, 1)
	last, lastErr := parseInt(to, 0)
	if errors.Join(firstErr, lastErr) != nil || last != 0 && last < first {
		return 0, 0, fmt.Errorf("want a range such as 1..4, or 1..0 for no end, and not %q", text)
	}
	return first, last, nil
}
