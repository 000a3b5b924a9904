package machine

import (
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/troupe-vm/troupe/internal/host"
	"github.com/troupe-vm/troupe/internal/model"
)

// The handlers that jdk.internal.misc.Signal can ask for, and the refusal.
const (
	defaultHandler = 0
	ignoreHandler  = 1
	javaHandler    = 2
	refused        = -1
)

// signals passes the process's signals to Java.
type signals struct {
	mu       sync.Mutex
	handlers map[syscall.Signal]int64
	arrived  chan os.Signal

	quit sync.Once // for catchQuit
}

// HandleSignal implements nativebridge.Lifecycle.
func (vm *machine) HandleSignal(number int32, handler int64) int64 {
	if vm.embedded != nil {
		return refused // signals are the host's
	}
	s, sig := &vm.signals, syscall.Signal(number)
	switch sig {
	case syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM:
		if vm.Options.ReduceSignals {
			return refused
		}
	case syscall.SIGFPE, syscall.SIGILL, syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGQUIT, syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGURG:
		return refused
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	previous, known := s.handlers[sig]
	if !known && signal.Ignored(sig) {
		return ignoreHandler // as under nohup: it stays so
	}
	if s.handlers == nil {
		const backlog = 16
		s.handlers, s.arrived = map[syscall.Signal]int64{}, make(chan os.Signal, backlog)
		go vm.dispatchSignals()
	}
	switch s.handlers[sig] = handler; handler {
	case defaultHandler:
		signal.Reset(sig)
	case ignoreHandler:
		signal.Ignore(sig)
	case javaHandler:
		signal.Notify(s.arrived, sig)
	}
	return previous
}

// catchQuit takes SIGQUIT from Go, which would print its own stacks and exit. It comes as early
// as it can without delaying the boot, since a tool may signal as soon as the process exists.
func (vm *machine) catchQuit() {
	if vm.Options.ReduceSignals {
		host.DefaultAction(syscall.SIGQUIT)
		return
	}
	quit := make(chan os.Signal, 1)
	signal.Notify(quit, syscall.SIGQUIT)
	go func() {
		for range quit {
			// It waits for no dump, so that tools can attach to a VM whose world cannot be stopped.
			if <-vm.tools.Opened(); !vm.tools.Summoned() {
				go vm.tools.Quit()
			}
		}
	}()
}

// dispatchSignals is a Java thread only while it has a signal to deliver.
func (vm *machine) dispatchSignals() {
	for sig := range vm.signals.arrived {
		t, err := vm.newThread(vm.Options.StackSize)
		if err != nil {
			continue
		}
		vm.onOwnThread(t, func() {
			if err = vm.Introduce(t, "Signal Dispatcher", 0, true); err == nil {
				_, err = vm.Classes.CallStatic(t, "jdk/internal/misc/Signal", "dispatch", "(I)V", model.Value(sig.(syscall.Signal)))
			}
			vm.endOwnThread(t, err)
		})
	}
}
