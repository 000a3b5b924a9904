package supervisor

import (
	"path"
	"runtime"
	"strings"
	"time"
)

// A Stop is one stop of the world.
type Stop struct {
	// The threads are asked to stop, have all stopped, may go on, and have been told so.
	Asked, Reached, Done, Resumed time.Time
	// Running is how many of all the Threads had to be waited for.
	Running, Threads int

	caller uintptr
}

// callerOfStop comes from RequestExclusive, and returns the place that has called Thread.StopTheWorld.
func callerOfStop() uintptr {
	const skipped = 5 // runtime.Callers, this function, RequestExclusive and two of Thread's
	var pc [1]uintptr
	runtime.Callers(skipped, pc[:])
	return pc[0]
}

// Operation names the function that has stopped the world, such as "dump.Histogram".
func (s Stop) Operation() string {
	frame, _ := runtime.CallersFrames([]uintptr{s.caller}).Next()
	pkg, function, _ := strings.Cut(path.Base(frame.Function), ".")
	if _, method, hasReceiver := strings.Cut(function, ")."); hasReceiver {
		function = method
	}
	return pkg + "." + function
}
