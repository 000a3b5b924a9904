package interp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Stopping a thread
//
// A thread that is to be stopped moves to the interpreter, as a watched one does, and steps until it
// comes to a point where a ThreadDeath can be thrown. Code that does not end either loops or recurses,
// so the points are the heads of loops and the entries of methods. None lies between taking a lock
// and the try block that follows.
//
// The program's own loops come first, since library code that it has called is then not half done.
// Only if half of the steps pass without one, as in a regular expression that backtracks, will any point do.
//
// No point is safe while the VM has called Java for its own ends: a class whose initializer fails,
// or a call site that fails to link, stays broken for every thread. Nor is one within those parts of the JDK
// that all threads share. The thread then goes on at full speed, until it is asked again.
//
// A program may catch the error and carry on. From the second time, it passes the program's
// catch clauses by, and only finally blocks run. Compiled code knows nothing of that, so the thread stays in the interpreter.

// stopSteps is the length of a search. It comes to a few milliseconds.
const stopSteps = 100_000

const threadDeath model.Throwable = "java/lang/ThreadDeath"

// sharedCode is the prefixes of the names of classes that keep state for all threads.
var sharedCode = []string{
	"java/util/concurrent/", "java/lang/invoke/", "java/lang/ref/", "java/lang/Class", "java/lang/Thread", "java/lang/Module",
	"java/io/PrintStream", "jdk/internal/loader/", "jdk/internal/ref/", "jdk/internal/foreign/", "sun/nio/ch/",
}

// parkingCode is the part of that through which the program itself waits for a lock, a permit or a future.
var parkingCode = []string{
	"java/util/concurrent/locks/", "java/util/concurrent/Semaphore", "java/util/concurrent/CompletableFuture", "java/util/concurrent/ForkJoinPool",
}

// SeekStop has a thread that is at rest look for a point at which to be unwound. A search that is under way goes on.
func SeekStop(t *thread.Thread) {
	if !servesVM(t) { // even an interrupt could fail an initializer
		t.SeekStop(cmp.Or(max(t.Stop.Steps, 0), stopSteps))
	}
}

// stopIfSafe comes before each instruction of a thread that is stopping. It reports whether it has thrown.
func (a *activation) stopIfSafe() bool {
	t, f := a.t, a.t.Top()
	if t.Stop.Steps <= 0 {
		if !insists(t) {
			t.PauseStop()
		}
		return false
	}
	t.Stop.Steps--
	if f.Index == 0 || f.Body.BCI(f.Index) == ir.NoBCI {
		return false
	}
	atLoop, atEntry := instrAt(f.Body.InstrAt(f.Index-1)).Op == ir.Loop, endsPrologue(f)
	anyWillDo := t.Stop.Steps < stopSteps/2
	switch {
	case atEntry && mayLeavePark(t, f) && !inSharedCode(t, parkingCode):
	case atLoop && !inJDK(f):
	case (atLoop || atEntry) && anyWillDo && !inSharedCode(t, nil):
	default:
		return false
	}
	if t.Stop.Steps = 0; servesVM(t) {
		return false
	}
	t.Stop.Thrown++
	t.ForgetScopedValues()
	defer t.CloseScope(t.OpenScope())
	a.unwind(threadDeath.New())
	return true
}

// endsPrologue reports whether all that comes before f's instruction has made the frame and taken the method's lock.
func endsPrologue(f thread.Frame) bool {
	before := f.Index - 1
	for before >= 0 && f.Body.BCI(before) == ir.NoBCI {
		before--
	}
	return before < 0
}

func insists(t *thread.Thread) bool { return t.Stop.Thrown > 1 }

// passesCatches reports whether f's catch clauses are not to see an exception.
func (a *activation) passesCatches(f thread.Frame, exception model.Ref) bool {
	return insists(a.t) && !inJDK(f) && a.Space.ClassOf(exception).Name() == string(threadDeath)
}

func inJDK(f thread.Frame) bool { return f.Method().Class().Loader().IsBoot() }

// mayLeavePark reports whether f is about to park for a wait that ignores interrupts, and is ready to be left.
func mayLeavePark(t *thread.Thread, f thread.Frame) bool {
	if f.Method().Class().Name() != "java/util/concurrent/locks/LockSupport" || !strings.HasPrefix(f.Method().Name(), "park") {
		return false
	}
	switch caller := t.Caller(f); caller.Method().Class().Name() {
	case "java/util/concurrent/CompletableFuture$Signaller":
		return true
	case "java/util/concurrent/locks/AbstractQueuedSynchronizer", "java/util/concurrent/locks/AbstractQueuedLongSynchronizer":
		// A condition's await must take its lock back, whatever happens.
		return !strings.HasPrefix(t.Caller(caller).Method().Name(), "reacquire")
	}
	return false
}

// inSharedCode looks at the frames above the program's newest.
func inSharedCode(t *thread.Thread, except []string) bool {
	for f := range t.Frames() {
		if !inJDK(f) {
			break
		}
		t.Stop.Steps--
		isWithin := func(prefix string) bool { return strings.HasPrefix(f.Method().Class().Name(), prefix) }
		if !f.Method().Has(model.Hidden) && slices.ContainsFunc(sharedCode, isWithin) && !slices.ContainsFunc(except, isWithin) {
			return true
		}
	}
	return false
}

// servesVM reports whether t is in a class's initializer, or in Java code that something other than a native method has called in.
func servesVM(t *thread.Thread) bool {
	top := true
	for f := range t.Frames() {
		if m := f.Method(); m.IsInitializer() && m.IsStatic() || !top && !f.InCall && !m.IsNative() {
			return true
		}
		top = false
	}
	return false
}
