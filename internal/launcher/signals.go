package launcher

import (
	"syscall"

	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/signals"
	"github.com/troupe-vm/troupe/thread"
)

// To jdk.internal.misc.Signal, a handler is a C disposition or this.
const javaHandler = 2

// takeQuit has SIGQUIT ask for a thread dump or for the attach listener.
func takeQuit(o *options.Options) (err error) {
	if !o.ReduceSignals {
		_, err = signals.Set(syscall.SIGQUIT, signals.Counted())
	}
	return err
}

func isProfiled(o *options.Options) bool { return o.Profiles.CPU.File != "" }

// HandleSignal implements boot.Host.
func (h *host) HandleSignal(number int32, handler int64) int64 {
	sig, disposition := syscall.Signal(number), mem.Addr(handler)
	if h.keepsSignal(sig) {
		return boot.SignalRefused
	}
	if isShutdownSignal(sig) && signals.IsIgnored(sig) {
		return int64(signals.Ignore) // as under nohup: it stays so
	}
	if handler == javaHandler {
		disposition = signals.Counted()
	}
	previous, err := signals.Set(sig, disposition)
	switch {
	case err != nil:
		return boot.SignalRefused
	case previous == signals.Counted():
		return javaHandler
	}
	return int64(previous)
}

func isShutdownSignal(sig syscall.Signal) bool {
	return sig == syscall.SIGHUP || sig == syscall.SIGINT || sig == syscall.SIGTERM
}

// keepsSignal reports whether Java code may not handle a signal.
func (h *host) keepsSignal(sig syscall.Signal) bool {
	switch sig {
	case syscall.SIGFPE, syscall.SIGILL, syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGQUIT:
		return true
	case syscall.SIGPROF:
		return isProfiled(h.vm.Options)
	}
	return isShutdownSignal(sig) && h.vm.Options.ReduceSignals
}

// dispatchSignals holds a Java thread only while it has a signal to deliver.
func (h *host) dispatchSignals() {
	for {
		sig := signals.Await()
		if sig == syscall.SIGQUIT {
			go h.handleQuit() // so that tools can attach to a VM whose world cannot be stopped for a dump
			continue
		}
		h.vm.RunAttached("Signal Dispatcher", func(t *thread.Thread) error {
			_, err := h.vm.Classes.CallStatic(t, "jdk/internal/misc/Signal", "dispatch", "(I)V", model.Value(sig))
			return err
		})
	}
}

// handleQuit starts the attach listener if a tool has asked for it, and otherwise dumps the threads.
func (h *host) handleQuit() {
	<-h.vm.Tools.Opened()
	if !h.vm.Tools.AttachRequested() {
		h.vm.Tools.Quit()
	}
}
