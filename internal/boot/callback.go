package boot

import (
	"context"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/thread"
)

// Callback runs the host's code for a native method, without VM access. It gets a
// context that has the values of the call that t is making, and ends when that call's does.
// If that cannot end, or there is no such call, it ends with the VM.
//
// The error is a *PanicError if the code has not returned.
func (e *Embedded) Callback(t *thread.Thread, run func(ctx context.Context, call *Call)) error {
	self, c := gate.Self(), &callback{t: t}
	ctx := callbackContext{Context: e.life, values: e.life, e: e, callback: c}
	e.mu.Lock()
	o := e.occupants[t]
	if o.ctx != nil {
		if ctx.values = o.ctx; o.ctx.Done() != nil {
			ctx.Context = o.ctx
		}
	}
	outer := e.callbacks[self]
	c.done, e.callbacks[self] = ctx.Done(), c
	e.mu.Unlock()

	t.ReleaseAccess()
	err := protect(func() { run(ctx, o.call) })
	e.mu.Lock()
	if c.returned, e.callbacks[self] = true, outer; outer == nil {
		delete(e.callbacks, self)
	}
	e.mu.Unlock()
	if e.life.Err() != nil {
		panic(thread.ErrStopped)
	}
	t.AcquireAccess()
	return err
}

// InCallback reports whether ctx comes from a callback that has not yet returned.
func (e *Embedded) InCallback(ctx context.Context) bool {
	from, _ := ctx.Value(e).(origin)
	e.mu.Lock()
	defer e.mu.Unlock()
	return from.callback != nil && !from.callback.returned
}

// callback is a call from Java to Go.
type callback struct {
	t        *thread.Thread
	done     <-chan struct{} // of its context
	returned bool
}

type callbackContext struct {
	context.Context
	values   context.Context
	e        *Embedded
	callback *callback
}

func (c callbackContext) Value(key any) any {
	if key == c.e {
		return origin{callback: c.callback}
	}
	return c.values.Value(key)
}
