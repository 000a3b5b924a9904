package proc

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	return cmd.SysProcAttr
}

// InNewGroup makes cmd lead a process group, so that the terminal's signals do not reach it.
func InNewGroup(cmd *exec.Cmd) { attributes(cmd).Setpgid = true }

// KillWithParent has the kernel kill cmd when the OS thread that starts it ends.
func KillWithParent(cmd *exec.Cmd) { attributes(cmd).Pdeathsig = unix.SIGKILL }

// KilledBy returns the name of the signal that ended a process, if one did.
func KilledBy(state *os.ProcessState) (signal string, killed bool) {
	status := state.Sys().(syscall.WaitStatus)
	return SignalName(status.Signal()), status.Signaled()
}

// ReapOne waits for one child in a process group to end. It returns at once if there is none.
func ReapOne(group int) {
	for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(-group, nil, 0, nil)
	}
}

// Exists reports whether any user's process has that ID.
func Exists(pid int) bool { return !errors.Is(unix.Kill(pid, 0), unix.ESRCH) }

// BlockForks keeps Go code from starting a process until unblock is called, which may happen more than once.
func BlockForks() (unblock func()) {
	syscall.ForkLock.RLock()
	return sync.OnceFunc(syscall.ForkLock.RUnlock)
}

// CloseAllOnExec keeps children from inheriting any open descriptor but the standard streams.
func CloseAllOnExec() error {
	return unix.CloseRange(uint(unix.Stderr+1), math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
}
