//go:build linux && amd64

package troupe

import (
	"errors"
	"slices"
	"weak"

	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/shim"
	"github.com/troupe-vm/troupe/thread"
)

// exception copies a throwable and its causes. Where Java code cannot run, as with no
// heap left, it makes do with the throwable's fields.
func (g *guest) exception(t *thread.Thread, throwable model.Handle, effects ...model.Handle) *Exception {
	if e := g.takeRethrown(t, throwable); e != nil {
		return e
	}
	known := &g.Space.Known
	ask := func(name, descriptor string, otherwise func() model.Ref) model.Ref {
		result, err := g.Engine.CallVirtual(t, known.Throwable.Method(name, descriptor), throwable.Value())
		if err != nil {
			t.Catch()
			return otherwise()
		}
		return result.Ref()
	}
	field := func(offset int32) func() model.Ref { return func() model.Ref { return throwable.Get().Ref(offset) } }

	info := g.info(g.Space.ClassOf(throwable.Get()))
	e := &Exception{ClassName: info.name(), class: info.lineage}
	e.throwable, _ = g.newObject(throwable.Get()) // it is nil if there is no room
	e.Message = g.text(ask("getMessage", "()Ljava/lang/String;", field(known.ThrowableMessage)))
	e.Stack = g.frames(ask("getStackTrace", "()[Ljava/lang/StackTraceElement;", field(known.ThrowableStackTrace)))
	if original, ok := g.peerOf(throwable.Get()).(error); ok {
		e.cause = original
		return e
	}
	cause := t.Hold(ask("getCause", "()Ljava/lang/Throwable;", field(known.ThrowableCause)))
	effects = append(effects, throwable)
	if cause.Get() != model.Null && len(effects) < maxNesting && !slices.ContainsFunc(effects, func(h model.Handle) bool { return h.Get() == cause.Get() }) {
		e.cause = g.exception(t, cause, effects...)
	}
	return e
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
