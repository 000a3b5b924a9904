package tests

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"testing"
)

// A conversation is a VM that runs while a test writes to it, and reads the lines of both its streams.
type conversation struct {
	t     *testing.T
	cmd   *exec.Cmd
	input io.WriteCloser
	lines *bufio.Scanner
}

// converse starts the VM in a new, empty directory. It is killed at the timeout, or with the test.
func (v vm) converse(t *testing.T, args ...string) *conversation {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, string(v), args...)
	cmd.Env, cmd.Dir = cleanEnvironment(t), t.TempDir()
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	input, err := cmd.StdinPipe()
	check(t, err)
	output, err := cmd.StdoutPipe()
	check(t, err)
	cmd.Stderr = cmd.Stdout
	check(t, cmd.Start())
	return &conversation{t, cmd, input, bufio.NewScanner(output)}
}

func (c *conversation) say(line string) {
	c.t.Helper()
	_, err := io.WriteString(c.input, line+"\n")
	check(c.t, err)
}

// hear fails the test unless that line comes next.
func (c *conversation) hear(want string) {
	c.t.Helper()
	if !c.lines.Scan() || c.lines.Text() != want {
		c.t.Fatalf("the program says %q, want %q", c.lines.Text(), want)
	}
}

// end closes the program's input, at which it must exit with status 0.
func (c *conversation) end() {
	c.t.Helper()
	check(c.t, c.input.Close())
	check(c.t, c.cmd.Wait())
}

// socket is where tools attach.
func (c *conversation) socket() string { return fmt.Sprint("/tmp/.java_pid", c.cmd.Process.Pid) }
