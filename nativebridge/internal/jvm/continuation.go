package jvm

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

func (n *Natives) continuation() methods {
	return methods{
		"isSupported0": always(model.Bool(true)),
		"registerNatives": func(t *thread.Thread, _ args) (value, error) {
			return 0, n.Engine.UseContinuations(t, t.Top().Method().Class())
		},
		"enterSpecial": func(*thread.Thread, args) (value, error) { return 0, thread.ErrMount },
		"doYield":      func(t *thread.Thread, _ args) (value, error) { return n.Engine.Yield(t) },
		"isPinned0": func(t *thread.Thread, _ args) (value, error) {
			if t.Mount() == 0 {
				return value(thread.NotPinned), nil
			}
			return value(t.Pinning()), nil
		},
		"pin": func(t *thread.Thread, _ args) (value, error) {
			if t.Mount() != 0 {
				*t.Mount().Pins()++
			}
			return 0, nil
		},
		"unpin": func(t *thread.Thread, _ args) (value, error) {
			switch {
			case t.Mount() == 0:
			case *t.Mount().Pins() == 0:
				return 0, model.IllegalStateException.With("not pinned")
			default:
				*t.Mount().Pins()--
			}
			return 0, nil
		},
	}
}

func (n *Natives) virtualThread() methods {
	notify := func(t *thread.Thread, what interp.Notification) (value, error) {
		if debugger := n.Engine.Debugger; debugger != nil {
			debugger.Notify(t, what)
		}
		return 0, nil
	}
	// either chooses by the boolean argument in a slot.
	either := func(slot int, ifTrue, ifFalse interp.Notification) thread.Native {
		return func(t *thread.Thread, a args) (value, error) {
			if a.Bool(slot) {
				return notify(t, ifTrue)
			}
			return notify(t, ifFalse)
		}
	}
	return methods{
		"takeVirtualThreadListToUnblock": func(t *thread.Thread, _ args) (value, error) { return t.TakeUnblocked().Value(), nil },

		"registerNatives": nothing, "postPinnedEvent": nothing, // on HotSpot it notifies JFR

		"notifyJvmtiStart":          func(t *thread.Thread, _ args) (value, error) { return notify(t, interp.Started) },
		"notifyJvmtiEnd":            func(t *thread.Thread, _ args) (value, error) { return notify(t, interp.Ended) },
		"notifyJvmtiMount":          either(1, interp.MountBegins, interp.MountEnds),
		"notifyJvmtiUnmount":        either(1, interp.UnmountBegins, interp.UnmountEnds),
		"notifyJvmtiDisableSuspend": either(0, interp.SuspendDisabled, interp.SuspendEnabled),
	}
}
