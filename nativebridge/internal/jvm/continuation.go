package jvm

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

func (n *Natives) continuation() methods {
	return methods{
		"isSupported0": always(model.Bool(true)),
		"registerNatives": func(t *thread.Thread, _ args) (value, error) {
			return 0, n.Engine.UseContinuations(t, t.Top().Method().Class)
		},
		"enterSpecial": func(t *thread.Thread, a args) (value, error) {
			return 0, n.Engine.RunContinuation(t, a.Ref(0), a.Bool(1), a.Bool(2))
		},
		"doYield": func(t *thread.Thread, _ args) (value, error) { return n.Engine.Yield(t) },
		"isPinned0": func(t *thread.Thread, _ args) (value, error) {
			if t.Mount == nil {
				return value(thread.NotPinned), nil
			}
			return value(t.Pinning()), nil
		},
		"pin": func(t *thread.Thread, _ args) (value, error) {
			if t.Mount != nil {
				t.Mount.Pins++
			}
			return 0, nil
		},
		"unpin": func(t *thread.Thread, _ args) (value, error) {
			switch {
			case t.Mount == nil:
			case t.Mount.Pins == 0:
				return 0, model.IllegalStateException.With("not pinned")
			default:
				t.Mount.Pins--
			}
			return 0, nil
		},
	}
}

func virtualThread() methods {
	return methods{
		"takeVirtualThreadListToUnblock": func(t *thread.Thread, _ args) (value, error) { return t.TakeUnblocked().Value(), nil },
		// On HotSpot these notify JVMTI and JFR. Here the interpreter notifies agents itself.
		"registerNatives": nothing, "postPinnedEvent": nothing, "notifyJvmtiStart": nothing, "notifyJvmtiEnd": nothing,
		"notifyJvmtiMount": nothing, "notifyJvmtiUnmount": nothing, "notifyJvmtiDisableSuspend": nothing,
	}
}
