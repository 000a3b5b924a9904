//go:build linux && amd64

package troupe

import (
	"errors"
	"weak"

	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/internal/embed/shim"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/thread"
)

// exception copies a throwable, its causes and what they have suppressed.
func (g *guest) exception(t *thread.Thread, throwable model.Handle) *Exception {
	c := exceptionCopier{g: g, t: t, seen: map[int32][]*seenThrowable{}}
	return c.copy(throwable, 0)
}

// exceptionCopier copies each throwable once, and leaves out the links that would make a cycle.
type exceptionCopier struct {
	g    *guest
	t    *thread.Thread
	seen map[int32][]*seenThrowable // by identity hash, since a batch job may suppress one for each item
}

type seenThrowable struct {
	throwable model.Handle
	copy      *Exception // nil until it is complete
}

// copy returns nil for null, and for a throwable that is left out.
func (c *exceptionCopier) copy(throwable model.Handle, depth int) *Exception {
	if throwable.Get() == model.Null || depth >= maxNesting {
		return nil
	}
	hash, _ := c.t.IdentityHash(throwable.Get()) // without memory for one, 0 will do
	for _, earlier := range c.seen[hash] {
		if earlier.throwable.Get() == throwable.Get() {
			return earlier.copy
		}
	}
	g, known, seen := c.g, &c.g.Space.Known, &seenThrowable{throwable: throwable}
	c.seen[hash] = append(c.seen[hash], seen)
	suppressed := c.t.Hold(c.ask(throwable, "getSuppressed", "()[Ljava/lang/Throwable;", 0))
	var suppressedCount int32
	if suppressed.Get() != model.Null {
		suppressedCount = suppressed.Get().Len()
	}
	if e := g.takeRethrown(c.t, throwable); e != nil && len(e.Suppressed) == int(suppressedCount) {
		seen.copy = e
		return e
	}

	info := g.info(g.Space.ClassOf(throwable.Get()))
	e := &Exception{ClassName: info.name(), class: info.lineage}
	e.throwable, _ = g.newObject(throwable.Get()) // it is nil if there is no room
	e.Message = g.text(c.ask(throwable, "getMessage", "()Ljava/lang/String;", known.ThrowableMessage))
	e.Stack = g.frames(c.ask(throwable, "getStackTrace", "()[Ljava/lang/StackTraceElement;", known.ThrowableStackTrace))
	if original, ok := g.peerOf(throwable.Get()).(error); ok {
		e.cause = original
	} else if cause := c.copy(c.t.Hold(c.ask(throwable, "getCause", "()Ljava/lang/Throwable;", known.ThrowableCause)), depth+1); cause != nil {
		e.cause = cause
	}
	for i := range suppressedCount {
		if other := c.copy(c.t.Hold(suppressed.Get().Element(i)), depth+1); other != nil {
			e.Suppressed = append(e.Suppressed, other)
		}
	}
	seen.copy = e
	return e
}

// ask calls a method of Throwable. Where Java code cannot run, as with no heap left, it makes
// do with the field at an offset, or with null if that is 0.
func (c *exceptionCopier) ask(throwable model.Handle, name, descriptor string, field int32) model.Ref {
	result, err := c.g.Engine.CallVirtual(c.t, c.g.Space.Known.Throwable.Method(name, descriptor), throwable.Value())
	if err == nil {
		return result.Ref()
	}
	c.t.Catch()
	if field == 0 {
		return model.Null
	}
	return throwable.Get().Ref(field)
}

// takeRethrown returns the copy that a callback has just thrown again, if it is of this
// throwable. A deep recursion through Go would otherwise copy its stack at every level.
func (g *guest) takeRethrown(t *thread.Thread, throwable model.Handle) *Exception {
	if last := g.rethrown.Swap(nil); last != nil {
		if e := last.Value(); e != nil && len(e.Stack) > 0 {
			if held, _ := g.hold(t, e.throwable); held.Get() == throwable.Get() { // one that is released is null
				return e
			}
		}
	}
	return nil
}

func (g *guest) text(s model.Ref) string { return mutf8.ToGo(g.Heap.Text(s)) }

func (g *guest) frames(trace model.Ref) (frames []actors.Frame) {
	for i := int32(0); trace != model.Null && i < trace.Len(); i++ {
		if element := trace.Element(i); element != model.Null {
			text := func(field string) string { return g.text(g.Get(element, field).Ref()) }
			frames = append(frames, actors.Frame{
				Class: text("declaringClass"), Method: text("methodName"), File: text("fileName"), Line: int(g.Get(element, "lineNumber").Int()),
			})
		}
	}
	return frames
}

// The exceptions that carry a Go error through Java.
var (
	goException   = shim.Class{Name: "troupe/GoException", Super: "java/lang/RuntimeException"}
	goIOException = shim.Class{Name: "troupe/GoIOException", Super: "java/io/IOException"}

	goNullPointerException = shim.Class{Name: "troupe/GoNullPointerException", Super: string(model.NullPointerException)}
)

// goFailure is the error of a Go function, whose own Error method has been called already.
type goFailure struct {
	err     error
	message string
	thrown  *Exception // if err is one
}

// failureOf runs the host's code, and so must not hold VM access.
func failureOf(err error) *goFailure {
	if err == nil {
		return nil
	}
	failure := &goFailure{err: err, message: err.Error()}
	failure.thrown, _ = errors.AsType[*Exception](err)
	return failure
}

// throw raises a Go function's error in Java.
func (g *guest) throw(t *thread.Thread, failure *goFailure, as shim.Class) error {
	if e := failure.thrown; e != nil {
		if original, _ := g.hold(t, e.throwable); original != 0 { // one of another VM is an error like any other
			last := weak.Make(e)
			g.rethrown.Store(&last)
			return t.Throw(original.Get())
		}
	}
	message, err := g.toJava(t, failure.message, g.Space.Known.String, 0)
	if err != nil {
		return err
	}
	exception, err := g.newPeer(t, g.machine.Caller().Loader, as, nil, failure.err, message.held)
	if err != nil {
		return err
	}
	return t.Throw(exception.Get())
}
