package boot

import (
	"errors"
	"fmt"
	"strings"

	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/thread"
)

// NewThread makes a thread actor that has no VM access, no OS thread and no java.lang.Thread yet.
func (m *Machine) NewThread(stackSize int64) (*thread.Thread, error) {
	t, err := m.Threads.NewThread(stackSize)
	if err != nil {
		return nil, errNoThread
	}
	m.Actors.Attach(t)
	return t, nil
}

// Start implements Thread.start0.
func (m *Machine) Start(parent *thread.Thread, object model.Handle) error {
	err := m.startThread(object, func(t *thread.Thread) error {
		_, err := m.Engine.CallVirtual(t, m.Space.Known.Thread.Method("run", "()V"), t.Object().Value())
		return err
	})
	if errors.Is(err, errNoThread) {
		m.Threads.Refused.Publish(thread.Refusal{Parent: parent, Cause: errNoThread})
	}
	return err
}

// startThread runs work on a new pthread, as the java.lang.Thread object.
func (m *Machine) startThread(object model.Handle, work func(*thread.Thread) error) error {
	holder := object.Get().Ref(m.Space.Known.ThreadHolder)
	stackSize := m.Get(holder, "stackSize").Long()
	if stackSize <= 0 {
		stackSize = m.Options.StackSize
	}
	prepare := func(t *thread.Thread) {
		t.Bind(object.Get())
		m.markRunning(t)
	}
	return m.StartPlatformThread(stackSize, prepare, func(t *thread.Thread) {
		m.NameThread(t)
		m.Threads.Run(t)
		m.EndThread(t, work(t))
	})
}

// NameThread implements vm.Lifecycle.
func (m *Machine) NameThread(t *thread.Thread) {
	if t.OwnsOSThread {
		proc.NameThread(m.threadName(t))
	}
}

// setTimerSlack leaves alone the threads that a Go host lends to the VM.
func (m *Machine) setTimerSlack(t *thread.Thread) {
	if !t.OwnsOSThread && !m.ownsProcess {
		return
	}
	if slack, err := proc.SetTimerSlack(m.Options.TimerSlack); err != nil {
		m.Log.Printf(logging.Thread, logging.Warning, "-XX:TimerSlack has no effect on %q: %v", m.threadName(t), err)
	} else {
		m.Log.Printf(logging.Thread, logging.Info, "Thread is alive (tid: %d, timer slack: %dns).", proc.ThreadID(), slack)
	}
}

// markRunning marks a thread whose object is complete as running.
func (m *Machine) markRunning(t *thread.Thread) {
	t.SetStatus(thread.Runnable)
	daemon := m.Get(t.Carrier().Ref(m.Space.Known.ThreadHolder), "daemon").Bool()
	m.Threads.Live.Add(t, m.threadName(t), daemon)
	m.Actors.Started(t, daemon, m.threadName)
	m.Threads.Started.Publish(t)
}

// EndThread ends a platform thread, whose work ended with err.
func (m *Machine) EndThread(t *thread.Thread, err error) {
	if err != nil {
		m.Engine.Raise(t, err)
	}
	m.exitThread(t)
	m.Bridge.ThreadEnding(t)
	m.releaseThread(t)
}

// JavaStack shows as much of a failed thread's stack as can still be walked.
func JavaStack(t *thread.Thread) (text []byte) {
	const deepest = 40
	defer func() { _ = recover() }()
	n := 0
	for f := range t.FramesOnStack {
		if n++; n > deepest {
			break
		}
		text = fmt.Appendf(text, "\tat %s, bytecode %d, line %d\n", f.Method(), f.BCI(), f.Body.Line(f.BCI()))
	}
	return append(text, '\n')
}

// Attach implements vm.Lifecycle.
func (m *Machine) Attach() (t *thread.Thread, err error) {
	t, err = m.host.Attach()
	if err == nil {
		m.Profiler.ThreadStarted()
		t.AcquireAccess()
	}
	return t, err
}

// CreateThreadObject implements vm.Lifecycle.
func (m *Machine) CreateThreadObject(t *thread.Thread, name string, group model.Handle, daemon bool) error {
	defer t.CloseScope(t.OpenScope())
	class := m.Space.Known.Thread
	if group.Get() == model.Null {
		group = t.Hold(m.mainGroup.Get())
	}
	b := m.Build(t)
	constructor, second := "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", b.Name(name)
	if name == "" {
		constructor = "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V"
	}
	// The constructor asks for the current thread, so the object must be that already.
	object, err := b.Result(b.Object(class.Name(), nil))
	if err != nil {
		return err
	}
	t.Bind(object.Ref())
	if _, err := m.Engine.Call(t, class.Method("<init>", constructor), object, group.Value(), second.Value()); err != nil {
		return err
	}
	holder := t.Object().Ref(m.Space.Known.ThreadHolder)
	m.Space.ClassOf(holder).Field("daemon").Set(holder, model.Bool(daemon))
	m.markRunning(t)
	m.Threads.Run(t)
	return nil
}

// Detach implements vm.Lifecycle.
func (m *Machine) Detach(t *thread.Thread) {
	m.exitThread(t)
	m.Bridge.LeaveOSThread() // a signal handler must not find a thread that has been freed
	m.releaseThread(t)
}

// exitThread reports any pending exception, and ends t's java.lang.Thread.
func (m *Machine) exitThread(t *thread.Thread) {
	known := &m.Space.Known
	defer m.Threads.Ended.Publish(t)
	if t.Carrier() == model.Null {
		return
	}
	if t.Carrier().Ref(known.ThreadHolder) != model.Null {
		m.reportUncaught(t)
		// As on HotSpot, a failure here has nowhere to go.
		_, _ = m.Engine.Call(t, known.Thread.Method("exit", "()V"), t.Carrier().Value())
		t.Catch()
		m.Threads.Exiting.Publish(t)
	}
	locked := t.Lock(t.Carrier()) == nil
	m.Threads.Live.Remove(t)
	t.SetStatus(thread.Terminated)
	m.Threads.Terminated.Publish(t)
	t.Carrier().At(known.ThreadEETop).Atomic64().Store(0)
	if locked {
		_ = errors.Join(t.Notify(t.Carrier(), true), t.Unlock(t.Carrier())) // neither fails for the owner
	}
}

func (m *Machine) reportUncaught(t *thread.Thread) {
	if t.Pending() == model.Null {
		return
	}
	dispatch := m.Space.Known.Thread.Method("dispatchUncaughtException", "(Ljava/lang/Throwable;)V")
	if _, err := m.Engine.Call(t, dispatch, t.Carrier().Value(), t.Catch().Value()); err != nil {
		thrown := m.Space.ClassOf(m.Classes.Catch(t, err).Get())
		name := m.Heap.Text(m.Space.Known.NameOfThread(t.Carrier()))
		_, _ = fmt.Fprintf(m.Stderr, "\nException: %s thrown from the UncaughtExceptionHandler in thread \"%s\"\n", thrown, mutf8.ToGo(name))
	}
}

// releaseThread is the last thing that t does. Its actor then frees it.
func (m *Machine) releaseThread(t *thread.Thread) {
	m.Heap.Retire(t)
	t.Retire()
	t.ReleaseAccess()
	m.host.Unregister(t)
	m.Actors.Detach(t)
}

// GoError turns a pending exception and its causes into an error that outlives it.
func (m *Machine) GoError(t *thread.Thread, err error) error {
	if !errors.Is(err, model.ErrPending) {
		return err
	}
	const mostCauses = 8
	var lines []string
	known, exception := &m.Space.Known, t.Catch()
	for ; exception != model.Null && len(lines) < mostCauses; exception = causeOf(known, exception) {
		line := model.Throwable(m.Space.ClassOf(exception).Name()).With("%s", m.Heap.Text(exception.Ref(known.ThrowableMessage))).Error()
		lines = append(lines, mutf8.ToGo(line))
	}
	return errors.New(strings.Join(lines, "\nCaused by: "))
}

func causeOf(known *model.Known, exception model.Ref) model.Ref {
	if cause := exception.Ref(known.ThrowableCause); cause != exception {
		return cause
	}
	return model.Null
}

func (m *Machine) threadName(t *thread.Thread) string {
	if t.Object() == model.Null {
		return ""
	}
	return mutf8.ToGo(m.Heap.Text(m.Space.Known.NameOfThread(t.Object())))
}
