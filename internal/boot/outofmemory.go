package boot

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/interp"
)

// outOfMemory takes the actions that flags ask for, in HotSpot's order. Any heap dump has been written. Only the first
// error counts, but other threads that run out wait for it: one of them might end the VM before a command had run.
func (m *Machine) outOfMemory(e interp.Exhaustion) {
	const status = 3 // HotSpot's for -XX:+ExitOnOutOfMemoryError
	t, settings := e.Thread, &m.Options.Crash
	exits, crashes := m.Options.ExitOnOutOfMemory, settings.ForOutOfMemory
	if !exits && !crashes && settings.OnOutOfMemory == "" {
		return
	}
	var stack string
	if crashes {
		stack = fmt.Sprintf("Current thread: JavaThread %q\n%s", m.threadName(t), JavaStack(t))
	}
	act := func() {
		m.exhausted.Do(func() {
			m.runCommands(settings.OnOutOfMemory, e.Cause)
			if crashes {
				fmt.Fprintln(m.Stdout, "Aborting due to", e.Cause)
				m.crashes.Abort("fatal error: OutOfMemory encountered: "+e.Cause.Message, stack)
			} else if exits {
				fmt.Fprintln(m.Stdout, "Terminating due to", e.Cause)
			}
		})
	}
	if t.StopsWorld() {
		act()
	} else {
		t.Blocking(act) // so that a command can use jcmd on this VM
	}
	if exits || crashes { // a Go host outlives the crash
		m.Halt(t, status)
	}
}

// runCommands waits for each in turn, whether or not it succeeds.
func (m *Machine) runCommands(commands options.Commands, cause *model.Throw) {
	if commands == "" {
		return
	}
	fmt.Fprintf(m.Stdout, "#\n# %v\n# -XX:OnOutOfMemoryError=\"%s\"\n", cause, commands)
	for _, line := range commands.Lines() {
		fmt.Fprintf(m.Stdout, "#   Executing %s -c \"%s\"...\n", options.Shell, line)
		cmd := exec.Command(options.Shell, "-c", line)
		cmd.Stdout, cmd.Stderr = m.Stdout, m.Stderr
		cmd.WaitDelay = time.Second // for a process that it leaves in the background, with the pipe to a Go host's writer
		if err := cmd.Run(); errors.As(err, new(*fs.PathError)) {
			fmt.Fprintln(m.Stdout, "#   It could not be started:", err)
		}
	}
}
