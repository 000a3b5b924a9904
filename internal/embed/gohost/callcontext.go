package gohost

import (
	"context"

	"github.com/troupe-vm/troupe/thread"
)

// ContextOf returns the context of the call that t is making, or else one that ends with the VM.
// Only t may ask. Unlike a Callback's context, it is not for calling the VM.
func (h *Host) ContextOf(t *thread.Thread) context.Context {
	h.mu.Lock()
	defer h.mu.Unlock()
	if ctx := h.threads[t].ctx; ctx != nil {
		return ctx
	}
	return h.lifetime
}
