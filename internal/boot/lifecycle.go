package boot

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

func (m *machine) exitForMemory(t *thread.Thread, cause *model.Throw) {
	const status = 3 // HotSpot's
	_, _ = fmt.Fprintln(m.Stdout, "Terminating due to", cause)
	m.Halt(t, status)
}

// conclude records how the VM ended, unless it already has.
func (m *machine) conclude(status int, failure error) {
	m.end.Do(func() {
		if m.tools != nil {
			m.tools.Withdraw()
		}
		if m.status, m.failure = status, failure; m.embedded != nil {
			m.embedded.end()
		}
		if m.compiler != nil {
			m.compiler.Disconnect()
		}
		close(m.ended)
	})
}

// finish is conclude for one of the VM's threads, which it stops for good.
func (m *machine) finish(status int, failure error) {
	if m.conclude(status, failure); m.embedded != nil {
		panic(thread.ErrStopped)
	}
	select {}
}

// Exit implements vm.Lifecycle.
func (m *machine) Exit(t *thread.Thread, status int) {
	m.tools.Stopping(t, status)
	m.bridge.UnloadAgents(t)
	m.Halt(t, status)
}

// Halt stops the world and never resumes it.
func (m *machine) Halt(t *thread.Thread, status int) {
	m.bridge.PrepareHalt(t)
	t.StopTheWorld(func() { m.finish(status, nil) })
}

// Abort implements vm.Lifecycle.
func (m *machine) Abort(status int) {
	if m.embedded == nil {
		m.profiler.Finish()
		m.tools.Withdraw()
		syscall.Exit(status) // the world cannot be stopped for C's exit handlers
	}
	m.conclude(status, nil)
}

// Ending implements vm.Lifecycle.
func (m *machine) Ending() <-chan struct{} {
	if m.embedded != nil {
		return nil
	}
	return m.ended
}

// Fail implements vm.Lifecycle. It also gets thread.ErrStopped, on its way out through C.
func (m *machine) Fail(reason any, stack []byte) {
	if m.fail(reason, stack); m.embedded != nil {
		m.embedded.stopInC()
	}
	select {}
}

// fail ends the VM without waiting for its threads, whose state is in doubt.
func (m *machine) fail(reason any, stack []byte) {
	if early, ok := reason.(interp.BootError); ok {
		m.conclude(1, bootFailure(early))
	}
	m.conclude(1, fmt.Errorf("internal error in the VM: %v\n\n%s", reason, stack))
}

func bootFailure(cause error) error {
	return errors.Join(errors.New("the VM could not be initialized"), cause)
}
