package machine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/troupe-vm/troupe/internal/host"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/thread"
)

func (vm *machine) newThread(stackSize int64) (*thread.Thread, error) {
	t, err := vm.Threads.NewThread(stackSize)
	if err != nil {
		return nil, errNoThread
	}
	vm.post.root.Send(vm.post.supervisor, attach{from{t}})
	return t, nil
}

// Start implements Thread.start0.
func (vm *machine) Start(_ *thread.Thread, object model.Handle) error {
	return vm.startThread(object, func(t *thread.Thread) error {
		_, err := vm.Engine.CallVirtual(t, vm.Space.Known.Thread.Method("run", "()V"), t.Object().Value())
		return err
	})
}

// startThread has a new thread actor do work as a java.lang.Thread.
func (vm *machine) startThread(object model.Handle, work func(*thread.Thread) error) error {
	holder := object.Get().Ref(vm.Space.Known.ThreadHolder)
	stackSize := vm.Get(holder, "stackSize").Long()
	if stackSize <= 0 {
		stackSize = vm.Options.StackSize
	}
	prepare := func(t *thread.Thread) {
		t.Bind(object.Get())
		vm.enlist(t)
	}
	return vm.startPlatformThread(stackSize, prepare, func(t *thread.Thread) {
		vm.NameThread(t)
		vm.beans.ThreadRuns(t)
		vm.agents.ThreadStarted(t)
		vm.endOwnThread(t, work(t))
	})
}

// NameThread implements nativebridge.Lifecycle.
func (vm *machine) NameThread(t *thread.Thread) {
	if t.OwnsOSThread {
		host.NameThread(vm.threadName(t))
	}
}

// enlist marks a thread whose object is complete as running.
func (vm *machine) enlist(t *thread.Thread) {
	t.SetStatus(thread.Runnable)
	daemon := vm.Get(t.Carrier().Ref(vm.Space.Known.ThreadHolder), "daemon").Bool()
	if vm.beans.ThreadStarted(t, daemon); !daemon {
		vm.post.root.Send(vm.post.supervisor, keepAlive{from{t}})
	}
	vm.embedded.announce(t, true)
}

// endOwnThread ends a platform thread, whose work ended with err.
func (vm *machine) endOwnThread(t *thread.Thread, err error) {
	if err != nil {
		vm.Engine.Raise(t, err)
	}
	vm.exitThread(t)
	vm.bridge.ThreadEnding(t)
	vm.retire(t)
}

// javaStack shows as much of a failed thread's stack as can still be walked.
func javaStack(t *thread.Thread) (text []byte) {
	const deepest = 40
	defer func() { _ = recover() }()
	for f, n := t.Top(), 0; f.Body != nil && n < deepest; f, n = t.Caller(f), n+1 {
		text = fmt.Appendf(text, "\tat %s, bytecode %d, line %d\n", f.Method(), f.BCI(), f.Body.Line(f.BCI()))
	}
	return append(text, '\n')
}

// Attach implements nativebridge.Lifecycle.
func (vm *machine) Attach() (t *thread.Thread, err error) {
	if vm.embedded != nil {
		t, err = vm.embedded.attach()
	} else {
		t, err = vm.newThread(vm.Options.StackSize)
	}
	if err == nil {
		vm.profiler.ThreadStarted()
		t.AcquireAccess()
	}
	return t, err
}

// Introduce implements nativebridge.Lifecycle.
func (vm *machine) Introduce(t *thread.Thread, name string, group model.Handle, daemon bool) error {
	defer t.Leave(t.Scope())
	class := vm.Space.Known.Thread
	if group.Get() == model.Null {
		group = t.Hold(vm.mainGroup.Get())
	}
	b := vm.Build(t)
	constructor, second := "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", b.Name(name)
	if name == "" {
		constructor = "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V"
	}
	// The constructor asks for the current thread, so the object must be that already.
	object, err := b.Result(b.Object(class.Name, nil))
	if err != nil {
		return err
	}
	t.Bind(object.Ref())
	if _, err := vm.Engine.Call(t, class.Method("<init>", constructor), object, group.Value(), second.Value()); err != nil {
		return err
	}
	holder := t.Object().Ref(vm.Space.Known.ThreadHolder)
	vm.Space.ClassOf(holder).Field("daemon").Set(holder, model.Bool(daemon))
	vm.enlist(t)
	vm.beans.ThreadRuns(t)
	vm.agents.ThreadStarted(t)
	return nil
}

// Detach implements nativebridge.Lifecycle.
func (vm *machine) Detach(t *thread.Thread) {
	vm.exitThread(t)
	vm.bridge.Vacate() // a signal handler must not find a thread that has been freed
	vm.retire(t)
}

// exitThread reports any pending exception, and ends t's java.lang.Thread.
func (vm *machine) exitThread(t *thread.Thread) {
	known := &vm.Space.Known
	defer vm.agents.ThreadEnded(t)
	if t.Carrier() == model.Null {
		return
	}
	if t.Carrier().Ref(known.ThreadHolder) != model.Null {
		vm.reportUncaught(t)
		// As on HotSpot, a failure here has nowhere to go.
		_, _ = vm.Engine.Call(t, known.Thread.Method("exit", "()V"), t.Carrier().Value())
		t.Catch()
		vm.agents.ThreadEnding(t)
	}
	locked := t.Lock(t.Carrier()) == nil
	vm.beans.ThreadEnded(t)
	t.SetStatus(thread.Terminated)
	vm.embedded.announce(t, false)
	t.Carrier().At(known.ThreadEETop).Atomic64().Store(0)
	if locked {
		_ = errors.Join(t.Notify(t.Carrier(), true), t.Unlock(t.Carrier())) // neither fails for the owner
	}
}

func (vm *machine) reportUncaught(t *thread.Thread) {
	if t.Pending() == model.Null {
		return
	}
	dispatch := vm.Space.Known.Thread.Method("dispatchUncaughtException", "(Ljava/lang/Throwable;)V")
	if _, err := vm.Engine.Call(t, dispatch, t.Carrier().Value(), t.Catch().Value()); err != nil {
		thrown := vm.Space.ClassOf(vm.Classes.Catch(t, err).Get())
		name := vm.Heap.Text(vm.Space.Known.Thread.Field("name").Get(t.Carrier()).Ref())
		_, _ = fmt.Fprintf(vm.Stderr, "\nException: %s thrown from the UncaughtExceptionHandler in thread \"%s\"\n", thrown, mutf8.ToGo(name))
	}
}

func (vm *machine) retire(t *thread.Thread) {
	vm.Heap.Retire(t)
	t.Retire()
	t.ReleaseAccess()
	vm.embedded.strikeOff(t)
	vm.post.root.Send(vm.post.supervisor, detach{from{t}})
}

// describe turns an exception into a Go error, with its causes.
func (vm *machine) describe(t *thread.Thread, err error) error {
	if !errors.Is(err, model.ErrPending) {
		return err
	}
	const mostCauses = 8
	var lines []string
	known, exception := &vm.Space.Known, t.Catch()
	for ; exception != model.Null && len(lines) < mostCauses; exception = causeOf(known, exception) {
		line := model.Throwable(vm.Space.ClassOf(exception).Name).With("%s", vm.Heap.Text(exception.Ref(known.ThrowableMessage))).Error()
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
