package dump

import (
	"strings"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/internal/service/management"
	"github.com/troupe-vm/troupe/thread"
)

// logLoadCause writes the lines of -Xlog:class+load+cause. It runs on the thread that has defined the class.
func (d *Dumper) logLoadCause(defined classloader.DefinedClass) {
	name, wanted := mutf8.ToGo(defined.Class.String()), d.Options.Diagnostics.LoadCauseFor
	if !d.Log.On(logging.ClassLoadCause, logging.Info) || wanted != "*" && !strings.Contains(name, wanted) {
		return
	}
	var t *thread.Thread
	self := proc.ThreadID()
	d.Threads.Live.Each(func(live *thread.LiveThread) {
		if live.OSThread() == self {
			t = live.Thread
		}
	})
	if t == nil { // the first classes come before the main thread
		return
	}
	var stack management.Stack
	for f := t.Top(); f.Body != nil; f = t.Caller(f) {
		var frame management.Frame
		frame.Body, frame.BCI = f.Body, f.BCI()
		stack.Frames = append(stack.Frames, frame)
	}
	var out threadDump
	out.stack(&stack, "")
	for line := range strings.Lines("Java stack when loading " + name + ":\n" + mutf8.ToGo(out.String())) {
		d.Log.Printf(logging.ClassLoadCause, logging.Info, "%s", strings.TrimSuffix(line, "\n"))
	}
}
