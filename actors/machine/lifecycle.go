package machine

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

func (vm *machine) exitForMemory(t *thread.Thread, cause *model.Throw) {
	const status = 3 // HotSpot's
	_, _ = fmt.Fprintln(vm.Stdout, "Terminating due to", cause)
	vm.Halt(t, status)
}

// conclude records how the VM ended, unless it already has.
func (vm *machine) conclude(status int, failure error) {
	vm.end.Do(func() {
		if vm.tools != nil {
			vm.tools.Withdraw()
		}
		if vm.status, vm.failure = status, failure; vm.embedded != nil {
			vm.embedded.end()
		}
		if vm.compiler != nil {
			vm.compiler.Disconnect()
		}
		close(vm.ended)
	})
}

// finish is conclude for one of the VM's threads, which it stops for good.
func (vm *machine) finish(status int, failure error) {
	if vm.conclude(status, failure); vm.embedded != nil {
		panic(thread.ErrStopped)
	}
	select {}
}

// Exit implements nativebridge.Lifecycle.
func (vm *machine) Exit(t *thread.Thread, status int) {
	vm.tools.Stopping(t, status)
	vm.agents.Exit(t)
	vm.Halt(t, status)
}

// Halt stops the world and never resumes it.
func (vm *machine) Halt(t *thread.Thread, status int) {
	vm.bridge.PrepareHalt(t)
	t.Exclusively(func() { vm.finish(status, nil) })
}

// Abort implements nativebridge.Lifecycle.
func (vm *machine) Abort(status int) {
	if vm.embedded == nil {
		vm.profiler.Finish()
		vm.tools.Withdraw()
		syscall.Exit(status) // the world cannot be stopped for C's exit handlers
	}
	vm.conclude(status, nil)
}

// Ending implements nativebridge.Lifecycle.
func (vm *machine) Ending() <-chan struct{} {
	if vm.embedded != nil {
		return nil
	}
	return vm.ended
}

// Fail implements nativebridge.Lifecycle. It also gets thread.ErrStopped, on its way out through C.
func (vm *machine) Fail(reason any, stack []byte) {
	if vm.fail(reason, stack); vm.embedded != nil {
		vm.embedded.stopInC()
	}
	select {}
}

// fail ends the VM without waiting for its threads, whose state is in doubt.
func (vm *machine) fail(reason any, stack []byte) {
	if early, ok := reason.(interp.BootError); ok {
		vm.conclude(1, bootFailure(early))
	}
	vm.conclude(1, fmt.Errorf("internal error in the VM: %v\n\n%s", reason, stack))
}

func bootFailure(cause error) error {
	return errors.Join(errors.New("the VM could not be initialized"), cause)
}
