package dump

import (
	"fmt"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/internal/service/management"
	"github.com/troupe-vm/troupe/thread"
)

// Detail is what jstack's -l and -e add.
type Detail struct{ Synchronizers, Extended bool }

// threadDump is a thread dump in HotSpot's layout, which analyzers parse. It is written in modified UTF-8.
type threadDump struct {
	text
	Detail
}

// ThreadDump returns the stacks of all platform threads at one moment, and any deadlocks among them.
func (d *Dumper) ThreadDump(t *thread.Thread, detail Detail) string {
	out := &threadDump{Detail: detail}
	t.StopTheWorld(func() {
		survey := d.Beans.Survey(t, detail.Synchronizers)
		for _, other := range survey.Threads {
			out.thread(other)
		}
		out.printf("JNI global refs: %d, weak refs: %d\n\n", survey.GlobalRefs, survey.WeakRefs)
		out.deadlocks(survey.Deadlocks)
	})
	return fmt.Sprintf("%s\nFull thread dump %s:\n\n%s", time.Now().Format(time.DateTime), d.vmName(), mutf8.ToGo(out.String()))
}

// DefaultDetail is that of the thread dump that SIGQUIT prints.
func (d *Dumper) DefaultDetail() Detail {
	return Detail{Synchronizers: d.Beans.Manageable().PrintConcurrentLocks}
}

func (d *threadDump) thread(t *management.Thread) {
	d.printf("\"%s\" #%d [%d] ", t.Name, t.ID, t.OSThread)
	if t.Daemon {
		d.printf("daemon ")
	}
	d.printf("prio=%d ", t.Priority)
	if niceness, ok := proc.Niceness(t.OSThread); ok {
		d.printf("os_prio=%d ", niceness)
	}
	d.printf("cpu=%.2fms elapsed=%.2fs ", t.CPU.Seconds()*1e3, t.Elapsed.Seconds())
	if d.Extended {
		d.printf("allocated=%dK ", t.Allocated>>10)
	}
	activity, state := describeStatus(t.Status)
	if t.Carried != nil {
		activity, _ = describeStatus(t.Carried.Status)
	} else if t.InWait || t.Initializing != "" {
		activity = "in Object.wait()" // even once it has been notified; HotSpot waits for an initializer in the same way
	}
	d.printf("tid=0x%016x nid=%d %s  [0x%016x]\n", t.Context, t.OSThread, activity, t.Top)
	if t.Carried != nil {
		d.printf("   Carrying virtual thread #%d\n", t.Carried.ID)
	} else {
		d.printf("   java.lang.Thread.State: %s\n", state)
	}
	d.stacks(t)
	d.printf("\n")
	if !d.Synchronizers {
		return
	}
	d.printf("   Locked ownable synchronizers:\n")
	if len(t.Synchronizers) == 0 {
		d.printf("\t- None\n")
	}
	for _, lock := range t.Synchronizers {
		d.printf("\t- %s\n", describeLock(lock))
	}
	d.printf("\n")
}

func describeStatus(status thread.Status) (activity, state string) {
	switch status {
	case thread.Blocked:
		return "waiting for monitor entry", "BLOCKED (on object monitor)"
	case thread.Waiting:
		return "in Object.wait()", "WAITING (on object monitor)"
	case thread.TimedWaiting:
		return "in Object.wait()", "TIMED_WAITING (on object monitor)"
	case thread.Parked:
		return "waiting on condition", "WAITING (parking)"
	case thread.TimedParked:
		return "waiting on condition", "TIMED_WAITING (parking)"
	case thread.Sleeping:
		return "waiting on condition", "TIMED_WAITING (sleeping)"
	}
	return "runnable", "RUNNABLE"
}

func describeLock(lock management.Lock) string {
	return fmt.Sprintf("<0x%016x> (a %s)", lock.Address, lock.Class)
}

func (d *threadDump) stacks(t *management.Thread) {
	if t.Carried == nil {
		d.stack(&t.Stack, t.Initializing)
		return
	}
	d.stack(&t.Stack, "")
	d.printf("   Mounted virtual thread #%d\n", t.Carried.ID)
	d.stack(t.Carried, t.Initializing)
}

func (d *threadDump) stack(s *management.Stack, initializing string) {
	for i, f := range s.Frames {
		m := f.Body.Method()
		d.printf("\tat %s.%s(%s)\n", m.Class(), m.Name(), strings.TrimPrefix(moduleOf(m.Class())+"/"+sourceOf(f), "/"))
		if i == 0 && s.Awaited != nil {
			d.printf("\t- %s %s\n", describeWait(s), describeLock(*s.Awaited))
		} else if i == 0 && initializing != "" {
			d.printf("\t- waiting on the Class initialization monitor for %s\n", initializing)
		}
		for _, lock := range f.Locks {
			d.printf("\t- locked %s\n", describeLock(lock))
		}
	}
}

func sourceOf(f management.Frame) string {
	switch file, line := f.Body.SourceFile(), f.Body.Line(f.BCI); {
	case line == model.NativeLine:
		return "Native Method"
	case file == "":
		return "Unknown Source"
	case line == model.UnknownLine:
		return file
	default:
		return fmt.Sprintf("%s:%d", file, line)
	}
}

func describeWait(s *management.Stack) string {
	switch {
	case s.Status == thread.Parked || s.Status == thread.TimedParked:
		return "parking to wait for "
	case !s.InWait:
		return "waiting to lock"
	case s.Status == thread.Blocked:
		return "waiting to re-lock in wait()"
	}
	return "waiting on"
}

// awaitedBy returns what a thread of a deadlock waits for, itself or through the virtual thread that it carries.
func awaitedBy(t *management.Thread) (lock management.Lock, isMonitor bool) {
	s := &t.Stack
	if t.Carried != nil {
		s = t.Carried
	}
	if s.Awaited != nil {
		lock = *s.Awaited
	}
	return lock, s.Status == thread.Blocked
}

func (d *threadDump) deadlocks(cycles [][]*management.Thread) {
	for _, cycle := range cycles {
		d.printf("\nFound one Java-level deadlock:\n=============================\n")
		for i, t := range cycle {
			d.printf("\"%s\":\n", t.Name)
			if lock, isMonitor := awaitedBy(t); isMonitor {
				d.printf("  waiting to lock monitor 0x%016x (object 0x%016x, a %s),\n", lock.Address, lock.Address, lock.Class)
			} else {
				d.printf("  waiting for ownable synchronizer 0x%016x, (a %s),\n", lock.Address, lock.Class)
			}
			d.printf("  which is held by \"%s\"\n\n", cycle[(i+1)%len(cycle)].Name)
		}
		d.printf("Java stack information for the threads listed above:\n===================================================\n")
		for _, t := range cycle {
			d.printf("\"%s\":\n", t.Name)
			d.stacks(t)
		}
	}
	if len(cycles) == 1 {
		d.printf("\nFound 1 deadlock.\n\n")
	} else if len(cycles) > 1 {
		d.printf("\nFound %d deadlocks.\n\n", len(cycles))
	}
}
