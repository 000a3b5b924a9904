package dump

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/actors/supervisor"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/service/management"
	"github.com/troupe-vm/troupe/thread"
)

// stopTimeout is how long a javacore waits for the world to stop, before it does without the heap.
const stopTimeout = 2 * time.Second

// core is a javacore: OpenJ9's layout, in which each line starts with a tag whose digit is its depth.
type core struct{ strings.Builder }

func (c *core) line(tag, format string, args ...any) {
	fmt.Fprintf(c, "%-14s %s\n", tag, fmt.Sprintf(format, args...))
}

func (c *core) section(name string) {
	c.line("NULL", "%s", strings.Repeat("-", 72))
	c.line("0SECTION", "%s subcomponent dump routine", name)
	c.line("NULL", "%s", strings.Repeat("=", 33))
}

// Javacore returns the text of a javacore. The caller has no VM access.
func (d *Dumper) Javacore(cause, path string) string {
	dump, identities := d.dumpActors()
	sections, stopped := d.heapSections()
	if !stopped {
		dump, identities = d.dumpActors()
	}
	c := new(core)
	c.section("TITLE")
	c.line("1TICHARSET", "UTF-8")
	c.line("1TISIGINFO", "%s", cause)
	c.line("1TIDATETIME", "Date: %s", time.Now().Format("2006/01/02 at 15:04:05.000"))
	if path != "" {
		c.line("1TIFILENAME", "Javacore filename:    %s", path)
	}
	d.environment(c)
	c.actors(dump, identities)
	c.WriteString(sections)
	if !stopped {
		c.section("THREADS")
		c.line("1XMWARNING", "The world did not stop within %v, so there are no stacks. See ACTORS.", stopTimeout)
	}
	c.line("NULL", "%s END OF DUMP %s", strings.Repeat("-", 22), strings.Repeat("-", 37))
	return c.String()
}

// dumpActors needs neither VM access nor a stopped world.
func (d *Dumper) dumpActors() (supervisor.Dump, map[*thread.Thread]thread.Identity) {
	d.closing.RLock()
	defer d.closing.RUnlock()
	if d.closed {
		return supervisor.Dump{}, nil
	}
	return d.Actors(), d.Threads.Live.Identities()
}

// heapSections returns the sections that need the world stopped, unless that takes too long.
func (d *Dumper) heapSections() (sections string, stopped bool) {
	if d.stuck.Load() {
		return "", false // an earlier one still waits
	}
	result, granted := make(chan string, 1), make(chan struct{})
	go func() {
		defer close(result)
		d.RunAsThread(func(t *thread.Thread) {
			c := new(core)
			t.StopTheWorld(func() {
				close(granted)
				survey := d.Beans.Survey(t, true)
				d.memory(c)
				c.locks(survey)
				c.threads(survey)
				c.classes(d.Loaders())
			})
			result <- mutf8.ToGo(c.String())
		})
	}()
	select {
	case sections, stopped = <-result:
	case <-granted:
		sections, stopped = <-result
	case <-time.After(stopTimeout):
		d.stuck.Store(true)
		go func() {
			<-result
			d.stuck.Store(false)
		}()
	}
	return sections, stopped
}

func (d *Dumper) environment(c *core) {
	c.section("ENVINFO")
	c.line("1CIJAVAVERSION", "JRE %s Linux %s-64", d.JDKVersion(), runtime.GOARCH)
	c.line("1CIVMVERSION", "%s, built with %s", d.vmName(), runtime.Version())
	c.line("1CISTARTTIME", "JVM start time: %s", d.Beans.Started().Format("2006/01/02 at 15:04:05.000"))
	c.line("1CIPROCESSID", "Process ID: %d (0x%X)", os.Getpid(), os.Getpid())
	c.line("1CICMDLINE", "%s", strings.Join(os.Args, " "))
	c.line("1CIJAVAHOMEDIR", "Java Home Dir:   %s", d.Options.JavaHome)
	c.line("1CICPUINFO", "Active processors: %d", d.Options.AvailableProcessors())
	c.line("1CIUSERARGS", "UserArgs:")
	for _, word := range d.Options.VMArguments {
		c.line("2CIUSERARG", "    %s", word)
	}
}

func (d *Dumper) memory(c *core) {
	h := d.Heap.Stats()
	c.section("MEMINFO")
	c.line("1STHEAPTOTAL", "Total memory:        %12d (0x%016X)", h.Committed, h.Committed)
	c.line("1STHEAPINUSE", "Total memory in use: %12d (0x%016X)", h.Used, h.Used)
	c.line("1STHEAPFREE", "Total memory free:   %12d (0x%016X)", h.Committed-h.Used, h.Committed-h.Used)
	c.line("1STHEAPSPACE", "Eden %d of %d, survivor %d of %d, old %d of %d; at most %d in all",
		h.Eden.Used, h.Eden.Committed, h.Survivor.Used, h.Survivor.Committed, h.Old.Used, h.Old.Committed, h.Max)
	c.line("1STSEGINUSE", "Class memory in use: %12d", d.Space.MetadataUsed())
	c.line("1STGCHTYPE", "GC History")
	c.line("3STHSTTYPE", "%d young collections in %v, the longest %v", h.Young.Count, h.Young.Time, h.Young.Longest)
	c.line("3STHSTTYPE", "%d full collections in %v, the longest %v", h.Full.Count, h.Full.Time, h.Full.Longest)
	c.line("3STHSTTYPE", "%d pauses for concurrent cycles in %v, the longest %v", h.CyclePauses.Count, h.CyclePauses.Time, h.CyclePauses.Longest)
	c.line("3STHSTTYPE", "%d concurrent cycles in %v, the longest %v", h.Cycles.Count, h.Cycles.Time, h.Cycles.Longest)
}

func (c *core) actors(dump supervisor.Dump, identities map[*thread.Thread]thread.Identity) {
	titles := map[string]string{}
	for _, a := range dump.Actors {
		titles[a.Name] = a.Name
		if who, known := identities[a.Thread]; known {
			titles[a.Name] = fmt.Sprintf("%s \"%s\" #%d (native thread ID:0x%X)", a.Name, who.Name, who.ID, who.OSThread)
		}
	}
	c.section("ACTORS")
	if dump.Requester == "" {
		c.line("1ACSTOP", "No stop of the world is requested")
	} else {
		c.line("1ACSTOP", "A stop of the world was requested %v ago by %s", dump.Stopping.Round(time.Microsecond), titles[dump.Requester])
	}
	for _, name := range dump.Holdouts {
		c.line("2ACHOLDOUT", "Held up by %s", titles[name])
	}
	for _, a := range dump.Actors {
		c.line("1ACACTOR", "%s", titles[a.Name])
		c.line("2ACSTATE", "    state: %s", a.State)
		c.line("2ACMAILBOX", "    mailbox: %d waiting, %d handled, last %s", a.Waiting, a.Handled, a.Last)
	}
}

func coreLock(lock management.Lock) string {
	return fmt.Sprintf("%s@0x%016X", model.Slashed(lock.Class), lock.Address)
}

func (c *core) locks(survey *management.Survey) {
	c.section("LOCKS")
	c.line("1LKMONPOOLDUMP", "Monitor Pool Dump (those that threads wait for):")
	var contended []management.Lock
	waiters := map[management.Lock][]*management.Thread{}
	for _, t := range survey.Threads {
		if t.Awaited != nil && (t.InWait || t.Status == thread.Blocked) {
			waiters[*t.Awaited] = append(waiters[*t.Awaited], t)
			if len(waiters[*t.Awaited]) == 1 {
				contended = append(contended, *t.Awaited)
			}
		}
	}
	for _, lock := range contended {
		c.line("3LKMONOBJECT", "    %s: %s", coreLock(lock), ownership(waiters[lock][0]))
		for _, t := range waiters[lock] {
			if t.Status == thread.Blocked {
				c.line("3LKWAITER", "        Waiting to enter: \"%s\"", t.Name)
			} else {
				c.line("3LKWAITNOTIFY", "        Waiting to be notified: \"%s\"", t.Name)
			}
		}
	}
	for _, cycle := range survey.Deadlocks {
		c.line("1LKDEADLOCK", "Deadlock detected !!!")
		for _, t := range cycle {
			lock, _ := awaitedBy(t)
			c.line("2LKDEADLOCKTHR", "Thread \"%s\" (0x%016X)", t.Name, t.Context)
			c.line("3LKDEADLOCKWTR", "  is waiting for:")
			c.line("4LKDEADLOCKOBJ", "    %s", coreLock(lock))
			c.line("3LKDEADLOCKOWN", "  which is owned by:")
		}
		c.line("2LKDEADLOCKTHR", "Thread \"%s\" (0x%016X)", cycle[0].Name, cycle[0].Context)
	}
}

func ownership(waiter *management.Thread) string {
	if waiter.Owner == "" {
		return "Owned by: <unowned>"
	}
	return "Owned by: \"" + waiter.Owner + "\""
}

func (c *core) threads(survey *management.Survey) {
	c.section("THREADS")
	c.line("2XMPOOLLIVE", "Current total number of live threads: %d", len(survey.Threads))
	c.line("1XMTHDINFO", "Thread Details")
	for _, t := range survey.Threads {
		state, wait := "CW", "Waiting on"
		switch t.Status {
		case thread.Runnable:
			state = "R"
		case thread.Blocked:
			state, wait = "B", "Blocked on"
		case thread.Parked, thread.TimedParked:
			state, wait = "P", "Parked on"
		}
		c.line("NULL", "")
		c.line("3XMTHREADINFO", "\"%s\" J9VMThread:0x%016X, state:%s, prio=%d", t.Name, t.Context, state, t.Priority)
		c.line("3XMJAVALTHREAD", "    (java/lang/Thread getId:0x%X, isDaemon:%t)", t.ID, t.Daemon)
		c.line("3XMTHREADINFO1", "    (native thread ID:0x%X, actor:thread-%d)", t.OSThread, t.Actor)
		c.line("3XMCPUTIME", "    CPU usage total: %.9f secs", t.CPU.Seconds())
		if t.Awaited != nil {
			c.line("3XMTHREADBLOCK", "    %s: %s %s", wait, coreLock(*t.Awaited), ownership(t))
		}
		c.line("3XMHEAPALLOC", "    Heap bytes allocated=%d (0x%X)", t.Allocated, t.Allocated)
		for _, lock := range t.Synchronizers {
			c.line("3XMTHREADOWNS", "    Owns: %s", coreLock(lock))
		}
		if t.Carried != nil {
			c.stack(fmt.Sprintf("Java callstack of virtual thread #%d:", t.Carried.ID), t.Carried)
		}
		c.stack("Java callstack:", &t.Stack)
	}
}

func (c *core) stack(title string, s *management.Stack) {
	c.line("3XMTHREADINFO3", "    %s", title)
	for _, f := range s.Frames {
		c.line("4XESTACKTRACE", "        at %s.%s(%s)", f.Body.Method().Class().Name(), f.Body.Method().Name(), sourceOf(f))
		for _, lock := range f.Locks {
			c.line("5XESTACKTRACE", "           (entered lock: %s)", coreLock(lock))
		}
	}
	for _, lock := range s.Unframed {
		c.line("5XESTACKTRACE", "           (entered lock outside these frames: %s)", coreLock(lock))
	}
}

func (c *core) classes(loaders []*Loader) {
	c.section("CLASSES")
	c.line("1CLTEXTCLLOS", "Classloader summaries")
	for _, l := range loaders {
		c.line("2CLTEXTCLLOADER", "    Loader %s(0x%016X), Parent 0x%016X", mutf8.FromGo(l.Class), l.Object, l.Parent)
		c.line("3CLNMBRLOADEDCL", "        Number of loaded classes %d", len(l.Classes))
	}
}
