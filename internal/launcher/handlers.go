package launcher

// This file is the part of -Xcheck:jni that notices when native code replaces a signal handler which the VM depends on.

import (
	"fmt"
	"syscall"
	"time"

	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/internal/platform/signals"
)

// A keptHandler is the VM's handler for a signal.
type keptHandler struct {
	signal  syscall.Signal
	handler mem.Addr
}

// noteHandlers comes after the VM has installed its handlers, and before any of the program's code runs.
func (h *host) noteHandlers() {
	o := h.vm.Options
	if !o.CheckJNI || o.AllowUserSignalHandlers {
		return
	}
	kept := []syscall.Signal{syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGILL, syscall.SIGFPE}
	if !o.ReduceSignals {
		kept = append(kept, syscall.SIGQUIT)
	}
	for _, sig := range kept {
		h.handlers = append(h.handlers, keptHandler{sig, signals.Handler(sig)})
	}
}

// watchHandlers warns once of each handler that is replaced. It returns when the VM has ended, or none is left to watch.
// It polls, since a raw system call can replace one too.
func (h *host) watchHandlers() {
	const interval = 50 * time.Millisecond
	for ended := false; !ended && len(h.handlers) > 0; {
		select {
		case <-h.vm.Done():
			ended = true
		case <-time.After(interval):
		}
		var intact []keptHandler
		for _, kept := range h.handlers {
			if now := signals.Handler(kept.signal); now == kept.handler {
				intact = append(intact, kept)
			} else {
				fmt.Fprintf(h.vm.Stdout, "Warning: %s handler modified! The one at %#x must pass on each signal that is not its own.\n", proc.SignalName(kept.signal), now)
			}
		}
		h.handlers = intact
	}
}
