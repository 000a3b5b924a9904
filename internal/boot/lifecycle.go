package boot

import (
	"errors"
	"fmt"

	"github.com/troupe-vm/troupe/internal/service/crash"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

// End records how the VM ended, unless it already has. Its threads run on until the Host stops them.
func (m *Machine) End(status int, failure error) {
	m.end.Do(func() {
		if m.ownsProcess {
			crash.AwaitReport()
		}
		if m.Tools != nil {
			m.Tools.RemoveFiles()
		}
		m.status, m.failure = status, failure
		m.host.Ended(failure)
		if m.Compiler != nil {
			m.Compiler.Disconnect()
		}
		close(m.ended)
	})
}

// EndAndStop is End for one of the VM's threads, which it then stops. It never returns.
func (m *Machine) EndAndStop(status int, failure error) {
	m.End(status, failure)
	m.host.StopThread()
}

// Done is closed when the VM has ended.
func (m *Machine) Done() <-chan struct{} { return m.ended }

// Outcome returns what End has recorded. Until Done is closed, both are zero.
func (m *Machine) Outcome() (status int, failure error) {
	select {
	case <-m.ended:
		return m.status, m.failure
	default:
		return 0, nil
	}
}

// Exit implements vm.Lifecycle.
func (m *Machine) Exit(t *thread.Thread, status int) {
	m.FinishTraining(t)
	m.Tools.Stopping(t, status)
	m.Bridge.UnloadAgents(t)
	m.Halt(t, status)
}

// Halt stops the world and never resumes it.
func (m *Machine) Halt(t *thread.Thread, status int) {
	m.Bridge.PrepareHalt(t)
	t.StopTheWorld(func() {
		m.halted.Store(true)
		m.EndAndStop(status, nil)
	})
}

// Abort implements vm.Lifecycle.
func (m *Machine) Abort(status int) { m.host.Abort(status) }

// Ending implements vm.Lifecycle.
func (m *Machine) Ending() <-chan struct{} { return m.host.Ending() }

// HandleSignal implements vm.Lifecycle.
func (m *Machine) HandleSignal(number int32, handler int64) int64 {
	return m.host.HandleSignal(number, handler)
}

// Fail implements vm.Lifecycle. It is also called with thread.ErrStopped, when that panic reaches frames of C code.
func (m *Machine) Fail(reason any, stack []byte) {
	m.EndWithFault(reason, stack)
	m.host.StopThreadInC()
}

// EndWithFault ends the VM for a panic. It does not wait for the threads, whose state may be corrupt.
func (m *Machine) EndWithFault(reason any, stack []byte) {
	m.sharing.booted.Store(false) // an archive of this run must not replace a sound one
	if early, ok := reason.(interp.BootError); ok {
		m.End(1, InitError(early))
	}
	m.faulted.Do(func() {
		select {
		case <-m.ended:
		default:
			if m.ownsProcess && m.crashes != nil {
				m.crashes.Report(fmt.Sprint("Internal Error: ", reason), string(stack))
			}
		}
	})
	m.End(1, fmt.Errorf("internal error in the VM: %v\n\n%s", reason, stack))
}

// InitError wraps the cause of a failed boot.
func InitError(cause error) error {
	return errors.Join(errors.New("the VM could not be initialized"), cause)
}
