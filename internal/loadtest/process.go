package loadtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/troupe-vm/troupe/internal/loadtest/board"
	"github.com/troupe-vm/troupe/internal/loadtest/report"
	"github.com/troupe-vm/troupe/internal/platform/proc"
)

// A process is one VM to run.
type process struct {
	command        []string
	board          *board.Board // or nil
	stdin          io.Reader
	stdout, stderr io.Writer
	timeout        time.Duration // 0 for none
	progress       func()        // called a few times a second
}

// An ending is how a process ended.
type ending struct {
	outcome report.Outcome // Completed if it exited, with whatever status
	status  int
	how     string // completes "the VM ..."
}

const (
	progressInterval = 200 * time.Millisecond
	// outputGrace is how long the VM's own children may hold its streams open.
	outputGrace = time.Second
)

func (p process) run(ctx context.Context) ending {
	// The kernel sends Pdeathsig when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	limited := ctx
	if p.timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, p.timeout)
		defer cancel()
	}
	cmd := exec.CommandContext(limited, p.command[0], p.command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.stdin, p.stdout, p.stderr, outputGrace
	proc.KillWithParent(cmd)
	if p.board != nil {
		cmd.ExtraFiles = []*os.File{p.board.File} // which becomes board.Descriptor
	}
	err := cmd.Start()
	if err == nil {
		err = p.await(cmd)
	}

	switch {
	case ctx.Err() != nil:
		return ending{outcome: report.Interrupted, how: "was stopped by an interrupt"}
	case err != nil && errors.Is(limited.Err(), context.DeadlineExceeded):
		return ending{outcome: report.TimedOut, how: fmt.Sprintf("was killed after the timeout of %v", p.timeout)}
	case cmd.ProcessState == nil:
		return ending{outcome: report.Crashed, how: fmt.Sprintf("could not be started: %v", err)}
	}
	if signal, killed := proc.KilledBy(cmd.ProcessState); killed {
		return ending{outcome: report.Crashed, how: "died of " + signal}
	}
	status := cmd.ProcessState.ExitCode()
	return ending{report.Completed, status, fmt.Sprintf("exited with status %d", status)}
}

func (p process) await(cmd *exec.Cmd) error {
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	ticks := time.NewTicker(progressInterval)
	defer ticks.Stop()
	for {
		select {
		case err := <-exited:
			return err
		case <-ticks.C:
			p.progress()
		}
	}
}

// vmError is a VM's failure to do something that all the runs depend on.
type vmError struct {
	ending
	task string
}

func (e vmError) Error() string { return "the VM " + e.how + " while it " + e.task }
