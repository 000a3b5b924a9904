package machine

import (
	"context"
	"runtime/debug"

	"github.com/troupe-vm/troupe/internal/gate"
	"github.com/troupe-vm/troupe/thread"
)

// Callback runs the host's code for a native method, without VM access. It gets a
// context that has the values of the call that t is making, and ends when that call's does.
// If that cannot end, or there is no such call, it ends with the VM.
func (e *Embedded) Callback(t *thread.Thread, run func(ctx context.Context)) {
	self, c := gate.Self(), &callback{t: t}
	ctx := callbackContext{Context: e.life, values: e.life, e: e, callback: c}
	e.mu.Lock()
	if call := e.occupants[t].ctx; call != nil {
		if ctx.values = call; call.Done() != nil {
			ctx.Context = call
		}
	}
	outer := e.callbacks[self]
	c.done, e.callbacks[self] = ctx.Done(), c
	e.mu.Unlock()

	t.ReleaseAccess()
	returned := false
	defer func() {
		e.mu.Lock()
		if c.returned, e.callbacks[self] = true, outer; outer == nil {
			delete(e.callbacks, self)
		}
		e.mu.Unlock()
		if !returned {
			e.vm.fail("a Go function that Java called has ended its goroutine", debug.Stack())
		}
	}()
	run(ctx)
	if returned = true; e.life.Err() != nil {
		panic(thread.ErrStopped)
	}
	t.AcquireAccess()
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
