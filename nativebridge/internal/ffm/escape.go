package ffm

import (
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// The JDK wraps an upcall's target in a handler, which frees the upcall's scope
// and then calls this method to print the exception and exit.
const (
	uncaughtClass      = abiPackage + "SharedUtils"
	uncaughtName       = "handleUncaughtException"
	uncaughtDescriptor = "(Ljava/lang/Throwable;)V"
)

// maxSuppressed is how many later exceptions one downcall reports along with the first.
const maxSuppressed = 16

// preparePropagation replaces that method with a native one that rethrows, if exceptions are to propagate.
func (l *Linker) preparePropagation(t *thread.Thread) error {
	if !l.vm.Options.PropagateUpcallExceptions || l.propagating.Load() {
		return nil
	}
	class, err := l.vm.Classes.Require(t, uncaughtClass)
	if err == nil {
		t.StopTheWorld(func() { class.Method(uncaughtName, uncaughtDescriptor).Flags |= classfile.AccNative })
		l.propagating.Store(true)
	}
	return err
}

func rethrow(t *thread.Thread, args thread.Args) (model.Value, error) { return 0, t.Throw(args.Ref(0)) }

// escaped handles an exception that an upcall's target has thrown. creator is the thread that made the stub.
func (l *Linker) escaped(t *thread.Thread, exception model.Handle, creator int64) {
	switch {
	case !l.vm.Options.PropagateUpcallExceptions:
		// The JDK's own handler has had no room to run, or has not been reached.
		l.log(t, exception)
		fmt.Fprintln(l.vm.Stderr, "Unrecoverable uncaught exception encountered. The VM will now exit")
		l.vm.Life.Halt(t, 1)
	case t.Top().Body != nil:
		_ = t.Throw(exception.Get()) // it stays pending until C returns
	default:
		l.log(t, exception)
		l.deliver(t, exception, creator)
	}
}

// log prints an exception. Its first line needs neither heap nor stack.
func (l *Linker) log(t *thread.Thread, exception model.Handle) {
	vm, known := l.vm, &t.Space.Known
	name := vm.Heap.Text(known.NameOfThread(t.Object()))
	fmt.Fprintf(vm.Stderr, "%s escaped an upcall on thread \"%s\"\n", t.Space.ClassOf(exception.Get()), mutf8.ToGo(name))
	if _, err := vm.Engine.CallVirtual(t, known.Throwable.Method("printStackTrace", "()V"), exception.Value()); err != nil {
		t.Catch()
	}
}

func (l *Linker) threadID(t *thread.Thread) int64 {
	return t.Space.Known.Thread.Field("tid").Get(t.Object()).Long()
}

// delivery is an exception that waits for a downcall on another thread to return.
type delivery struct {
	frame     mem.Addr // that makes the downcall
	exception model.Handle
}

// deliver leaves exception for the innermost downcall of the thread whose ID is creator, if it is in one.
func (l *Linker) deliver(t *thread.Thread, exception model.Handle, creator int64) {
	// A virtual thread in a downcall is pinned, so the creator is the current thread of its actor.
	t.HandshakeAll(slices.Collect(t.Group.All()), "an upcall's exception", func(other *thread.Thread) {
		if other.Object() == model.Null || l.threadID(other) != creator {
			return
		}
		for f := range other.Frames() {
			if f.Instr().Op == ir.LinkToNative {
				l.post(other, f.FP, exception.Get())
				return
			}
		}
	})
}

func (l *Linker) post(to *thread.Thread, frame mem.Addr, exception model.Ref) {
	l.mu.Lock()
	defer l.mu.Unlock()
	waiting := 0
	for _, d := range l.delivered[to] {
		if d.frame == frame {
			waiting++
		}
	}
	if waiting > maxSuppressed {
		return
	}
	if held, err := to.Space.Globals.New(exception); err == nil { // it has been logged in any case
		l.delivered[to] = append(l.delivered[to], delivery{frame, held})
		to.Context.Native.Delivered = 1
	}
}

// collect takes the oldest exception that waits for t's top frame, or returns null.
func (l *Linker) collect(t *thread.Thread) model.Ref {
	l.mu.Lock()
	defer l.mu.Unlock()
	waiting := l.delivered[t]
	i := slices.IndexFunc(waiting, func(d delivery) bool { return d.frame == mem.Addr(t.Context.FP) })
	if i < 0 {
		return model.Null
	}
	exception := waiting[i].exception.Get()
	t.Space.Globals.Delete(waiting[i].exception)
	l.delivered[t] = slices.Delete(waiting, i, i+1)
	if len(waiting) == 1 {
		delete(l.delivered, t)
		t.Context.Native.Delivered = 0
	}
	return exception
}

// receive throws what was delivered to a downcall that has just returned.
func (l *Linker) receive(t *thread.Thread) {
	defer t.CloseScope(t.OpenScope())
	first, suppressed := t.Hold(t.Catch()), 0
	addSuppressed := t.Space.Known.Throwable.Method("addSuppressed", "(Ljava/lang/Throwable;)V")
	// More can arrive while addSuppressed runs, and none may be left for a later downcall.
	for exception := l.collect(t); exception != model.Null; exception = l.collect(t) {
		if first.Get() == model.Null {
			first.Set(exception)
		} else if exception != first.Get() && suppressed < maxSuppressed {
			suppressed++
			if _, err := l.vm.Engine.Call(t, addSuppressed, first.Value(), exception.Value()); err != nil {
				t.Catch()
			}
		}
	}
	_ = t.Throw(first.Get())
}
