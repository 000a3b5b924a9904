package launcher

import (
	"os"
	"os/exec"
	"runtime"
	"slices"

	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/embed/gohost"
	"github.com/troupe-vm/troupe/internal/platform/proc"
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

// program is how to run this build of Troupe again.
type program struct {
	path string
	args []string // that come before the verb
}

// command is the program of a process whose executable is Troupe.
func command() program { return program{proc.Executable, []string{"troupe"}} }

// with returns a command that has no streams, and a working directory that blocks no unmount.
func (p program) with(verb, request string) *exec.Cmd {
	return &exec.Cmd{Path: p.path, Args: slices.Concat(p.args, []string{verb, request}), Dir: "/"}
}

func (p program) delegate(request []byte, exiting bool) error {
	if exiting {
		started := make(chan error)
		go func() { started <- p.startMaker(string(request), true) }() // this thread has work left, and must keep its priority
		return <-started
	}
	detacher := p.with(detachVerb, string(request))
	proc.InNewGroup(detacher)
	if err := detacher.Run(); err != nil {
		return err
	}
	// The first process of a container adopts the maker, and would keep it as a zombie.
	go proc.ReapOne(detacher.Process.Pid)
	return nil
}

func (p program) runSnapshotCommand(verb, request string) error {
	if verb == snapshotVerb {
		return boot.MakeSnapshot([]byte(request), gohost.Capture, os.Stderr)
	}
	return p.startMaker(request, false)
}

// startMaker is for a process that is about to end. It leaves the maker in a process group that is not the user's.
func (p program) startMaker(request string, newGroup bool) error {
	const niceness = 19
	// The maker works without these two, so their errors are ignored. It inherits this thread's niceness.
	runtime.LockOSThread()
	_ = proc.SetNiceness(niceness)
	_ = proc.CloseAllOnExec()
	maker := p.with(snapshotVerb, request)
	if newGroup {
		proc.InNewGroup(maker)
	}
	return maker.Start()
}
