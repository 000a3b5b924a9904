package jni

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/model"
)

func (e *Env) monitorEnter(args arguments) (model.Value, error) {
	if args.ref(1) == model.Null {
		return 0, model.NullPointerException.New()
	}
	if err := e.t.LockInflated(args.ref(1)); err != nil || e.kind == started && len(e.b.vm.Options.Agents) == 0 {
		return statusOK, err
	}
	e.forgetDeadMonitors()
	held, err := e.t.Space.Weak.New(args.ref(1))
	if err == nil {
		e.monitors = append(e.monitors, held)
	}
	return statusOK, err
}

// forgetDeadMonitors drops those whose objects have been collected, before the list grows.
func (e *Env) forgetDeadMonitors() {
	if len(e.monitors) < cap(e.monitors) {
		return
	}
	e.monitors = slices.DeleteFunc(e.monitors, func(h model.Handle) bool {
		dead := h.Get() == model.Null
		if dead {
			e.t.Space.Weak.Delete(h)
		}
		return dead
	})
	e.monitors = slices.Grow(e.monitors, len(e.monitors))
}

func (e *Env) monitorExit(args arguments) (model.Value, error) {
	object := args.ref(1)
	if object == model.Null {
		return 0, model.NullPointerException.New()
	}
	if i := slices.IndexFunc(e.monitors, func(h model.Handle) bool { return h.Get() == object }); i >= 0 {
		e.t.Space.Weak.Delete(e.monitors[i])
		e.monitors = slices.Delete(e.monitors, i, i+1)
	}
	return statusOK, e.t.Unlock(object)
}

// releaseMonitors leaves the monitors that a detaching thread still holds.
func (e *Env) releaseMonitors() {
	for _, held := range e.monitors {
		if held.Get() != model.Null {
			_ = e.t.Unlock(held.Get()) // Java code may have left it already
		}
		e.t.Space.Weak.Delete(held)
	}
	e.monitors = nil
}
