package actors

import (
	"fmt"
	"time"
)

// Event is something that has happened in a VM: a *[ThreadStarted], *[ThreadEnded],
// *[ThreadAttached], *[ThreadDetached], *[ClassLoaded], *[Collected] or *[CycleEnded]. Later versions
// may add more. Subscribers share each one, and must not change it.
type Event interface{ event() }

type (
	// ThreadStarted says that Java code has started a platform thread.
	ThreadStarted struct{ Thread Thread }
	// ThreadEnded says that such a thread has ended.
	ThreadEnded struct{ Thread Thread }
	// ThreadAttached says that a thread has come from outside: from C, or to serve the host's calls.
	ThreadAttached struct{ Thread Thread }
	// ThreadDetached says that such a thread has left.
	ThreadDetached struct{ Thread Thread }
)

// ClassLoaded says that a class or an interface has been defined.
type ClassLoaded struct {
	Name   string // as Class.getName gives it
	Source string // where its bytes came from, if that is known
}

// Collected says that the VM has paused to collect the Java heap.
type Collected struct {
	Full          bool // or else only young objects were
	Cause         string
	Before, After int64 // the bytes in use
	Pause         time.Duration
}

// CycleEnded says that old objects have been collected while the program ran. The cycle's
// few short pauses are young collections, and each has had its own [Collected].
type CycleEnded struct {
	Cause         string
	Before, After int64 // the bytes in use
	Duration      time.Duration
}

func (*CycleEnded) event()     {}
func (*ThreadStarted) event()  {}
func (*ThreadEnded) event()    {}
func (*ThreadAttached) event() {}
func (*ThreadDetached) event() {}
func (*ClassLoaded) event()    {}
func (*Collected) event()      {}

// Thread describes a platform thread at one moment.
type Thread struct {
	ID     int64 // as Thread.threadId gives it
	Name   string
	Daemon bool
	State  string  // the name of a java.lang.Thread.State, such as "RUNNABLE"
	Stack  []Frame // the newest first; nil in an event
}

// Frame is one line of a Java stack trace.
type Frame struct {
	Class, Method string
	File          string // empty if it is unknown
	Line          int    // -1 if it is unknown, and -2 in a native method
}

// String writes f as Java's stack traces do.
func (f Frame) String() string {
	const nativeLine = -2
	location := f.File
	switch {
	case f.Line == nativeLine:
		location = "Native Method"
	case f.File == "":
		location = "Unknown Source"
	case f.Line >= 0:
		location = fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	return f.Class + "." + f.Method + "(" + location + ")"
}
