package logging

import (
	"slices"
	"strings"
)

// A Topic is a set of tags under which the VM writes lines.
type Topic uint8

// The topics.
const (
	Actors Topic = iota
	Bytecodes
	ClassInit
	ClassLoad
	ClassLoadCause
	ClassUnload
	Compilation
	Deoptimization
	GC
	GCAge
	GCCPU
	GCExit
	GCHeap
	GCInit
	GCMetaspace
	GCPhases
	GCPromotion
	GCStart
	JNIResolve
	Logging
	Redefinition
	Safepoint
	Thread
	topicCount
)

// topics gives the tags of each, as the decorator shows them.
var topics = [topicCount]struct{ tags, about string }{
	Actors:         {"actors", "each message between the VM's actors"},
	Bytecodes:      {"bytecodes", "each instruction that is interpreted; all leaves it out"},
	ClassInit:      {"class,init", "each class that is initialized"},
	ClassLoad:      {"class,load", "each class that is loaded, and its source"},
	ClassLoadCause: {"class,load,cause", "the Java stack that loads each class which -XX:LogClassLoadingCauseFor names"},
	ClassUnload:    {"class,unload", "each class that is unloaded"},
	Compilation:    {"jit,compilation", "each compiled method, at debug"},
	Deoptimization: {"deoptimization", "optimized code that is discarded, and why, at debug"},
	GC:             {"gc", "each collection"},
	GCAge:          {"gc,age", "the tenuring threshold, at debug, and the bytes of each age, at trace"},
	GCCPU:          {"gc,cpu", "the process's CPU time during a collection"},
	GCExit:         {"gc,heap,exit", "the heap as the VM ends"},
	GCHeap:         {"gc,heap", "each space before and after a collection"},
	GCInit:         {"gc,init", "the machine, and the heap's settings"},
	GCMetaspace:    {"gc,metaspace", "class metadata before and after a collection"},
	GCPhases:       {"gc,phases", "the phases of a full collection"},
	GCPromotion:    {"gc,promotion", "what a young collection moves to the old space, at debug"},
	GCStart:        {"gc,start", "the start of a collection"},
	JNIResolve:     {"jni,resolve", "each native method of the JDK that other code registers anew, as a warning"},
	Logging:        {"logging", "lines that -Xlog:async has dropped, as a warning"},
	Redefinition:   {"redefine,class,load", "each class that is redefined"},
	Safepoint:      {"safepoint", "each stop of the world"},
	Thread:         {"os,thread", "each platform thread that starts or ends"},
}

// String names the topic as a selection does.
func (t Topic) String() string { return strings.ReplaceAll(topics[t].tags, ",", "+") }

// allTags are HotSpot's, which scripts may name even if no topic has them, and then Troupe's own.
const allTags = `add age alloc annotation aot arguments array attach barrier blocks bot breakpoint bytecode cause cds census class
	classhisto cleanup codecache compaction compilation condy constantpool constraints container continuations coops cpu cset data
	datacreation dcmd decoder defaultmethods deoptimization dependencies director dump dynamic ergo event exceptions exit fastlock
	finalizer fingerprint free freelist gc handshake hashtables heap heapdump humongous ihop iklass indy init inlinecache inlining
	install interpreter itables jfr jit jmethod jni jvmci jvmti lambda library link liveness load loader logging malloc map mark
	marking membername memops metadata metaspace methodcomparator methodhandles methodtrace mirror mmu module monitorinflation
	monitormismatch monitortable native nestmates nmethod nmt normalize numa objecttagging obsolete oldobject oom oopmap oops
	oopstorage os owner page pagesize parser patch path perf periodic phases plab placeholders preempt preorder preview promotion
	ptrqueue purge record redefine ref refine region reloc remset resolve safepoint sampling scavenge sealed setting smr stackbarrier
	stackmap stacktrace stackwalk start startup startuptime state stats streaming stringdedup stringtable stubs subclass survivor
	suspend sweep symboltable system table task thread throttle timer tlab tracking training trimnative unload unmap unshareable
	update valuebasedclasses verification verify vmmutex vmoperation vmthread vtables vtablestubs
	actors bytecodes`

// A Level is how much detail a line is, or how much an output takes.
type Level uint8

// The levels. An output takes the lines of its level and of those before it.
const (
	Off Level = iota
	Error
	Warning
	Info
	Debug
	Trace
)

var levelNames = [...]string{"off", "error", "warning", "info", "debug", "trace"}

func (l Level) String() string { return levelNames[l] }

// levelChoices lists the levels in HotSpot's order.
func levelChoices() []string {
	choices := slices.Clone(levelNames[:])
	slices.Reverse(choices)
	return choices
}
