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
	"github.com/troupe-vm/troupe/internal/embed/gohost"
)

// A snapshot takes longer to make than a short program takes to run, so another process
// makes it. While the VM lives on, that one is started by a third, which ends at once: the
// maker is then not a child of the VM's, so Java code does not see it and nobody has to wait for it.
const (
	detachVerb   = "--detach-snapshot-maker"
	snapshotVerb = "--make-snapshot"
)

// IsSnapshotCommand reports whether a VM has started this process to make a snapshot. Every
// command that uses this package must pass such arguments to Run.
func IsSnapshotCommand(args []string) bool {
	return len(args) == 2 && (args[0] == detachVerb || args[0] == snapshotVerb)
}

// self is a command for this executable, with no streams and with a working directory that blocks no unmount.
func self(verb, request string) *exec.Cmd {
	return &exec.Cmd{Path: "/proc/self/exe", Args: []string{"troupe", verb, request}, Dir: "/"}
}

func delegate(request []byte, exiting bool) error {
	if exiting {
		return startMaker(string(request), true)
	}
	detacher := self(detachVerb, string(request))
	detacher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := detacher.Run(); err != nil {
		return err
	}
	go reap(detacher.Process.Pid)
	return nil
}

// reap matters only in the first process of a container, which adopts the maker and would keep it as a zombie.
func reap(group int) {
	for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(-group, nil, 0, nil)
	}
}

func runSnapshotCommand(verb, request string) error {
	if verb == snapshotVerb {
		return boot.MakeSnapshot([]byte(request), gohost.Capture, os.Stderr)
	}
	return startMaker(request, false)
}

// startMaker is for a process that is about to end. It leaves the maker in a process group that is not the user's.
func startMaker(request string, newGroup bool) error {
	const niceness, firstInherited = 10, 3
	// The maker works without these two, so their errors are ignored. It inherits this thread's niceness.
	runtime.LockOSThread()
	_ = unix.Setpriority(unix.PRIO_PROCESS, 0, niceness)
	_ = unix.CloseRange(firstInherited, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	maker := self(snapshotVerb, request)
	maker.SysProcAttr = &syscall.SysProcAttr{Setpgid: newGroup}
	return maker.Start()
}
