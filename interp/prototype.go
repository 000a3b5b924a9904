package interp

import (
	"sync"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Optimized code makes the VM's own exceptions only where they are common. Running their constructors would take several times
// as long as all the rest, so it is done once for each class. The others are copies, each with its own message and stack trace.

// exceptionPrototypes holds a model.Root for each *model.Class, with an exception as its constructor has left it.
type exceptionPrototypes struct{ sync.Map }

// raiseQuickly returns a new exception of class, or else the error that has kept it from being made.
func (e *Engine) raiseQuickly(t *thread.Thread, class *model.Class, described *model.Throw) model.Ref {
	known := &e.Space.Known
	prototype, made := e.prototypes.Load(class)
	if made && known.Throwable.History() == nil && class.History() == nil { // an agent may have added to a constructor
		if exception, err := e.copyException(t, prototype.(model.Root), described.Message); err == nil {
			return exception
		}
	}
	e.Raise(t, described)
	exception := t.Hold(t.Catch())
	if !made && e.Space.ClassOf(exception.Get()) == class {
		e.keepPrototype(t, class, exception)
	}
	return exception.Get()
}

// keepPrototype does nothing if there is no room.
func (e *Engine) keepPrototype(t *thread.Thread, class *model.Class, exception model.Handle) {
	clone, err := e.Heap.Clone(t, exception)
	if err != nil {
		return
	}
	known := &e.Space.Known
	for _, field := range [...]int32{known.ThrowableCause, known.ThrowableMessage, known.ThrowableBacktrace} {
		clone.SetRef(field, model.Null)
	}
	if root, err := e.Classes.Boot.NewRoot(clone); err == nil {
		e.prototypes.Store(class, root)
	}
}

func (e *Engine) copyException(t *thread.Thread, prototype model.Root, message string) (model.Ref, error) {
	clone, err := e.Heap.Clone(t, t.Hold(prototype.Get()))
	if err != nil {
		return model.Null, err
	}
	known, exception := &e.Space.Known, t.Hold(clone)
	clone.SetRef(known.ThrowableCause, clone) // which means that it has none yet
	if message != "" {
		text, err := e.Heap.NewString(t, message)
		if err != nil {
			return model.Null, err
		}
		exception.Get().SetRef(known.ThrowableMessage, text)
	}
	err = e.FillInStackTrace(t, exception)
	return exception.Get(), err
}
