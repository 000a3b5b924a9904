package embed

import (
	"weak"

	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/embed/shim"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// exception copies a throwable, its causes and what they have suppressed.
func (b *backend) exception(t *thread.Thread, throwable model.Handle) error {
	c := exceptionCopier{b: b, t: t, seen: map[int32][]*seenThrowable{}}
	return c.copy(throwable, 0).Err
}

// publish gives a finished copy its *troupe.Exception.
func (b *backend) publish(e *api.Throwable) *api.Throwable {
	e.Err = b.public.Exception(e)
	return e
}

// exceptionCopier copies each throwable once, and leaves out the links that would make a cycle.
type exceptionCopier struct {
	b    *backend
	t    *thread.Thread
	seen map[int32][]*seenThrowable // by identity hash, since a batch job may suppress one for each item
}

type seenThrowable struct {
	throwable model.Handle
	copy      *api.Throwable // nil until it is complete
}

// copy returns nil for null, and for a throwable that is left out.
func (c *exceptionCopier) copy(throwable model.Handle, depth int) *api.Throwable {
	if throwable.Get() == model.Null || depth >= maxNesting {
		return nil
	}
	hash, _ := c.t.IdentityHash(throwable.Get()) // without memory for one, 0 will do
	for _, earlier := range c.seen[hash] {
		if earlier.throwable.Get() == throwable.Get() {
			return earlier.copy
		}
	}
	b, known, seen := c.b, &c.b.Space.Known, &seenThrowable{throwable: throwable}
	c.seen[hash] = append(c.seen[hash], seen)
	suppressed := c.t.Hold(c.get(throwable, "getSuppressed", "()[Ljava/lang/Throwable;", 0))
	var suppressedCount int32
	if suppressed.Get() != model.Null {
		suppressedCount = suppressed.Get().Len()
	}
	if e := b.takeRethrown(c.t, throwable); e != nil && len(e.Suppressed) == int(suppressedCount) {
		seen.copy = e
		return e
	}

	e := &api.Throwable{Class: b.info(b.Space.ClassOf(throwable.Get())).supertypes}
	e.Object, _ = b.newHandle(throwable.Get()) // it is nil if there is no room
	e.Message = b.Heap.GoText(c.get(throwable, "getMessage", "()Ljava/lang/String;", known.ThrowableMessage))
	e.Stack = b.frames(c.get(throwable, "getStackTrace", "()[Ljava/lang/StackTraceElement;", known.ThrowableStackTrace))
	if original, ok := b.peerOf(throwable.Get()).(error); ok {
		e.Cause = original
	} else if cause := c.copy(c.t.Hold(c.get(throwable, "getCause", "()Ljava/lang/Throwable;", known.ThrowableCause)), depth+1); cause != nil {
		e.Cause = cause.Err
	}
	for i := range suppressedCount {
		if other := c.copy(c.t.Hold(suppressed.Get().Element(i)), depth+1); other != nil {
			e.Suppressed = append(e.Suppressed, other)
		}
	}
	seen.copy = b.publish(e)
	return e
}

// get calls a getter of Throwable. Where Java code cannot run, as with no heap left, it reads
// the field at an offset instead, or returns null if that is 0.
func (c *exceptionCopier) get(throwable model.Handle, name, descriptor string, field int32) model.Ref {
	result, err := c.b.Engine.CallVirtual(c.t, c.b.Space.Known.Throwable.Method(name, descriptor), throwable.Value())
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
func (b *backend) takeRethrown(t *thread.Thread, throwable model.Handle) *api.Throwable {
	if last := b.rethrown.Swap(nil); last != nil {
		if e := last.Value(); e != nil && len(e.Stack) > 0 {
			if held, _ := b.hold(t, e.Object); held.Get() == throwable.Get() { // one that is released is null
				return e
			}
		}
	}
	return nil
}

func (b *backend) frames(trace model.Ref) (frames []actors.Frame) {
	for i := int32(0); trace != model.Null && i < trace.Len(); i++ {
		if element := trace.Element(i); element != model.Null {
			text := func(field string) string { return b.Heap.GoText(b.Get(element, field).Ref()) }
			frames = append(frames, actors.Frame{
				Class: text("declaringClass"), Method: text("methodName"), File: text("fileName"), Line: int(b.Get(element, "lineNumber").Int()),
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
	thrown  *api.Throwable // if err is a *troupe.Exception, or wraps one
}

// failureOf runs the host's code, and so must not hold VM access.
func (b *backend) failureOf(err error) *goFailure {
	if err == nil {
		return nil
	}
	return &goFailure{err: err, message: err.Error(), thrown: b.public.Throwable(err)}
}

// throw raises a Go function's error in Java.
func (b *backend) throw(t *thread.Thread, failure *goFailure, as shim.Class) error {
	if e := failure.thrown; e != nil {
		if original, _ := b.hold(t, e.Object); original != 0 { // one of another VM is an error like any other
			last := weak.Make(e)
			b.rethrown.Store(&last)
			return t.Throw(original.Get())
		}
	}
	message, err := b.toJava(t, failure.message, b.Space.Known.String)
	if err != nil {
		return err
	}
	exception, err := b.newPeer(t, b.host.Caller().Loader(), as, nil, failure.err, message.held)
	if err != nil {
		return err
	}
	return t.Throw(exception.Get())
}
