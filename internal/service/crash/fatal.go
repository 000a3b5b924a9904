package crash

import (
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

// Two kinds of failure come with no fault, and the handler's code reports them too.
//
// Go code that finds the VM broken calls Report or Abort, with the text.
//
// When Go's runtime fails, as for a panic that nothing recovers or for lack of memory, no Go code runs again.
// So the runtime is told beforehand to copy what it prints to a file in memory, and then to abort. The handler
// takes that SIGABRT, finds that the file is not empty, and copies it into a report. The file has no name, so
// nothing is left behind however the process ends, and no second process has to watch this one.
// The runtime copies the message of a panic, but of a fatal error only the stacks.

// text opens a report. Its summary also goes to the console.
type text struct{ summary, details string }

// goFailure is what the handler needs to report a failure of Go's runtime.
type goFailure struct {
	watch  *watch // nil unless such failures are reported
	output *os.File
	fd     int32 // output's
	text   text
}

func (r *Reporter) summarize(problem string) string {
	return fmt.Sprintf("%s %s, pid=%d\n#\n%s#\n", heading, problem, process.pid, r.describeVM())
}

// watchGo is only for a VM that owns the process. Where the kernel refuses it, Go's runtime fails as it usually does.
func (r *Reporter) watchGo(w *watch) {
	output, err := osfile.CreateUnnamed(osfile.InMemory, "troupe-crash")
	if err != nil || debug.SetCrashOutput(output, debug.CrashOptions{}) != nil {
		return
	}
	debug.SetTraceback("crash")
	process.goFailure = goFailure{w, output, int32(osfile.Of(output)), text{
		r.summarize("Internal Error in Go's runtime"), "\n" + r.describeCommandLine() + "\nOutput of Go's runtime (the message of a fatal error is on standard error):\n",
	}}
}

// Report writes a report of a failure that the VM has found itself, and runs the commands of -XX:OnError.
func (r *Reporter) Report(problem, stack string) {
	r.watch.writeText(r.describe(problem, stack), passOn, func() {})
}

// Abort is Report, and then ends the process as a crash does. It returns only if the VM does not own the process.
func (r *Reporter) Abort(problem, stack string) {
	r.watch.writeText(r.describe(problem, stack), r.watch.ending, r.config.RemoveFiles)
}

func (r *Reporter) describe(problem, stack string) text {
	return text{r.summarize(problem), "\n" + stack + "\n" + r.describeCommandLine() + r.describeEvents()}
}

// AwaitReport keeps the process from exiting while another thread writes a report or runs its commands.
func AwaitReport() {
	const interval = 10 * time.Millisecond
	for process.claimed.Load() != 0 {
		time.Sleep(interval)
	}
}

// A command is one of -XX:OnError, made ready for the handler, which can allocate nothing.
type command struct {
	next        *command
	notice      string
	argv        [4]*byte
	environment []*byte
}

func prepareCommands(commands options.Commands) (first *command) {
	if commands == "" {
		return nil
	}
	var environment []*byte
	for _, variable := range os.Environ() {
		environment = append(environment, cString(variable))
	}
	environment = append(environment, nil)
	link, notice := &first, fmt.Sprintf("#\n# -XX:OnError=\"%s\"\n", commands)
	for _, line := range commands.Lines() {
		notice += fmt.Sprintf("#   Executing %s -c \"%s\" ...\n", options.Shell, line)
		*link = &command{notice: notice, argv: [...]*byte{cString(options.Shell), cString("-c"), cString(line), nil}, environment: environment}
		link, notice = &(*link).next, ""
	}
	return first
}
