package management

import (
	"io"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/thread"
)

// verbosity is the two logs that the beans can turn on and off. As on HotSpot, that concerns standard output.
type verbosity struct{ gc, class verboseLog }

type verboseLog struct {
	printed        atomic.Bool
	configured     io.Writer // by the command line, or nil
	printedAtStart bool
}

func (v *verbosity) connect(log options.Log, sinks options.Sinks) {
	v.gc.configured, v.gc.printedAtStart = sinks.GC, log.Prints("gc")
	v.class.configured, v.class.printedAtStart = sinks.ClassLoad, log.Prints("class+load")
	v.gc.printed.Store(v.gc.printedAtStart)
	v.class.printed.Store(v.class.printedAtStart)
}

// turn returns where the log is to go from now on.
func (l *verboseLog) turn(on bool, stdout io.Writer) io.Writer {
	l.printed.Store(on)
	switch {
	case on == l.printedAtStart:
		return l.configured
	case !on:
		return nil
	case l.configured != nil:
		return io.MultiWriter(l.configured, stdout)
	}
	return stdout
}

func (b *Beans) setVerboseGC(_ *thread.Thread, a args) (value, error) {
	b.Heap.SetLog(b.logs.gc.turn(a.Bool(1), b.Stdout))
	return 0, nil
}

func (b *Beans) setVerboseClass(t *thread.Thread, a args) (value, error) {
	t.StopTheWorld(func() { b.Classes.LoadLog = b.logs.class.turn(a.Bool(0), b.Stdout) })
	return 0, nil
}
