package launcher

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/boot"
)

// A snapshot takes longer to make than a short program takes to run, so another process
// makes it. While the VM lives on, that one is started by a third, which ends at once: the
// maker is then no child of the VM's, for Java code to find or for anybody to wait for.
const (
	detachVerb   = "--detach-snapshot-maker"
	snapshotVerb = "--make-snapshot"
)

// IsOrder reports whether a VM has started this process for its own ends. Every
// command that uses this package must pass such arguments to Run.
func IsOrder(args []string) bool {
	return len(args) == 2 && (args[0] == detachVerb || args[0] == snapshotVerb)
}

// self has no streams, and holds no folder in use.
func self(verb, order string) *exec.Cmd {
	return &exec.Cmd{Path: "/proc/self/exe", Args: []string{"troupe", verb, order}, Dir: "/"}
}

func delegate(order []byte, exiting bool) error {
	if exiting {
		return startMaker(string(order), true)
	}
	detacher := self(detachVerb, string(order))
	detacher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := detacher.Run(); err != nil {
		return err
	}
	go reap(detacher.Process.Pid)
	return nil
}

// reap has work only in the first process of a container, which adopts the maker and would keep it as a zombie.
func reap(group int) {
	for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(-group, nil, 0, nil)
	}
}

func serveOrder(verb, order string) error {
	if verb == snapshotVerb {
		return boot.MakeSnapshot([]byte(order), os.Stderr)
	}
	return startMaker(order, false)
}

// startMaker is for a process that is about to end. It leaves the maker in a process group that is not the user's.
func startMaker(order string, newGroup bool) error {
	const niceness, firstInherited = 10, 3
	// The maker is only more polite for these. It inherits this thread's niceness.
	runtime.LockOSThread()
	_ = unix.Setpriority(unix.PRIO_PROCESS, 0, niceness)
	_ = unix.CloseRange(firstInherited, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	maker := self(snapshotVerb, order)
	maker.SysProcAttr = &syscall.SysProcAttr{Setpgid: newGroup}
	return maker.Start()
}
