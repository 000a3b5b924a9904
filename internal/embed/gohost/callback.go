package gohost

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
func (h *Host) Callback(t *thread.Thread, run func(ctx context.Context, call *Call)) error {
	self, c := gate.Self(), &callback{t: t}
	ctx := callbackContext{Context: h.lifetime, values: h.lifetime, h: h, callback: c}
	h.mu.Lock()
	o := h.threads[t]
	if o.ctx != nil {
		ctx.values = o.ctx
		if o.ctx.Done() != nil {
			ctx.Context = o.ctx
		}
	}
	outer := h.callbacks[self]
	c.done, h.callbacks[self] = ctx.Done(), c
	h.mu.Unlock()

	t.ReleaseAccess()
	err := protect(func() { run(ctx, o.call.share()) })
	h.mu.Lock()
	c.returned, h.callbacks[self] = true, outer
	if outer == nil {
		delete(h.callbacks, self)
	}
	h.mu.Unlock()
	if h.lifetime.Err() != nil {
		panic(thread.ErrStopped)
	}
	t.AcquireAccess()
	return err
}

// InCallback reports whether ctx comes from a callback that has not yet returned.
func (h *Host) InCallback(ctx context.Context) bool {
	from, _ := ctx.Value(h).(contextValue)
	h.mu.Lock()
	defer h.mu.Unlock()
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
	h        *Host
	callback *callback
}

func (c callbackContext) Value(key any) any {
	if key == c.h {
		return contextValue{callback: c.callback}
	}
	return c.values.Value(key)
}
