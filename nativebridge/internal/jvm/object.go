package jvm

import (
	"math"
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

func (n *Natives) object() methods {
	return methods{
		"getClass":  func(_ *thread.Thread, a args) (value, error) { return mirror(n.Space.ClassOf(a.Ref(0)), nil) },
		"hashCode":  identityHash,
		"clone":     n.clone,
		"notify":    func(t *thread.Thread, a args) (value, error) { return 0, t.Notify(a.Ref(0), false) },
		"notifyAll": func(t *thread.Thread, a args) (value, error) { return 0, t.Notify(a.Ref(0), true) },
		"wait0":     n.wait,
	}
}

func identityHash(t *thread.Thread, a args) (value, error) {
	if a.Ref(0) == model.Null {
		return 0, nil
	}
	hash, err := t.IdentityHash(a.Ref(0))
	return model.Int(hash), err
}

func (n *Natives) clone(t *thread.Thread, a args) (value, error) {
	c := n.Space.ClassOf(a.Ref(0))
	if c.Metadata.Flags&layout.ClassIsCloneable == 0 || c.Metadata.Shape >= layout.ShapeSoft {
		return null, model.CloneNotSupportedException.With("%s", c)
	}
	clone, err := n.Heap.Clone(t, t.Hold(a.Ref(0)))
	if err != nil || !c.Finalizes {
		return clone.Value(), err
	}
	held := t.Hold(clone)
	err = n.Engine.RegisterFinalizer(t, clone)
	return held.Value(), err
}

func (n *Natives) wait(t *thread.Thread, a args) (value, error) {
	timeout := thread.Forever
	if millis := a.Long(1); millis < 0 {
		return 0, model.IllegalArgumentException.With("timeout value is negative")
	} else if millis > 0 {
		timeout = milliseconds(millis)
	}
	return 0, t.Wait(a.Ref(0), timeout, n.Engine)
}

// milliseconds saturates, at 292 years.
func milliseconds(n int64) time.Duration {
	return time.Duration(min(n, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond
}

func (n *Natives) intern(t *thread.Thread, a args) (value, error) {
	return reference(n.Heap.InternString(t, t.Hold(a.Ref(0))))
}

func (n *Natives) references() methods {
	return methods{
		"refersTo0": func(_ *thread.Thread, a args) (value, error) {
			return model.Bool(a.Ref(0).Ref(n.known.Referent) == a.Ref(1)), nil
		},
		"clear0": func(_ *thread.Thread, a args) (value, error) {
			a.Ref(0).SetRef(n.known.Referent, model.Null)
			return 0, nil
		},
		"hasReferencePendingList":         func(*thread.Thread, args) (value, error) { return model.Bool(n.Heap.HasPending()), nil },
		"getAndClearReferencePendingList": func(*thread.Thread, args) (value, error) { return n.Heap.TakePending().Value(), nil },
		"waitForReferencePendingList": func(t *thread.Thread, _ args) (value, error) {
			n.Heap.AwaitPending(t)
			return 0, nil
		},
		"isFinalizationEnabled": always(model.Bool(n.Options.Finalization)),
		"reportComplete":        nothing, // it feeds JFR's statistics
	}
}
