// Package javaproc runs Java programs for the tests and the benchmarks, and compares what they print.
package javaproc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Environment gives both VMs the same locale and zone, and none of the user's options.
func Environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"}, name)
	})
	return append(env, "LC_ALL=C.UTF-8", "TZ=UTC")
}

// RunGroup makes dir, runs a command there, and ends whatever that leaves running in its process group.
// The output goes to files beside dir, as a pipe would have this process compete for the processors.
func RunGroup(ctx context.Context, dir string, env []string, timeout time.Duration, command ...string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no end in %v", timeout))
	defer cancel()
	outFile, outErr := os.Create(dir + ".out")
	errFile, errErr := os.Create(dir + ".err")
	defer outFile.Close()
	defer errFile.Close()
	if err := errors.Join(outErr, errErr, os.Mkdir(dir, 0o777)); err != nil {
		return "", "", err
	}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, outFile, errFile
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// A script is given time to stop its daemons.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	if err := cmd.Start(); err != nil {
		return "", "", err
	}
	err = cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the group is usually empty by now
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	printed, outErr := os.ReadFile(outFile.Name())
	complaint, errErr := os.ReadFile(errFile.Name())
	return string(printed), string(complaint), errors.Join(err, outErr, errErr)
}

// Mismatch describes how a run's output and status differ from the wanted ones, or returns "".
func Mismatch(stdout string, status int, wantStdout string, wantStatus int) (report string) {
	if stdout != wantStdout {
		const end = "(end of output)"
		got, wanted := slices.Collect(strings.Lines(stdout)), slices.Collect(strings.Lines(wantStdout))
		got, wanted = append(got, end), append(wanted, end)
		line := 0
		for line < min(len(got), len(wanted))-1 && got[line] == wanted[line] {
			line++
		}
		report += fmt.Sprintf("line %d of stdout differs\n got %.300q\nwant %.300q\n", line+1, got[line], wanted[line])
	}
	if status != wantStatus {
		report += fmt.Sprintf("exit status %d, want %d\n", status, wantStatus)
	}
	return report
}

// excerpt is how much of a stream a failure shows.
const excerpt = 3000

// Head returns as much of a stream's start as a failure shows.
func Head(text string) string { return text[:min(len(text), excerpt)] }

// Tail returns as much of a stream's end as a failure shows.
func Tail(text string) string { return text[max(len(text)-excerpt, 0):] }
