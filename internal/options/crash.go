package options

import (
	"os"
	"strconv"
	"strings"
)

// Crash says what follows a crash, or the first OutOfMemoryError.
type Crash struct {
	File    string // "" for the usual one
	Stream  Stream // takes the report in place of a file
	NoCore  bool
	OnError Commands

	OnOutOfMemory  Commands
	ForOutOfMemory bool   // that error is a crash
	VMOutput       Stream // takes what the VM itself prints, such as thread dumps and the notice of a crash
}

// A Stream is one of the standard ones.
type Stream uint8

// The streams.
const (
	NoStream Stream = iota
	Stdout
	Stderr
)

// Shell runs each line of Commands.
const Shell = "/bin/sh"

// Commands are the value of a flag such as -XX:OnError.
type Commands string

// Lines cuts the commands at each semicolon and line break, as HotSpot does even between quotes, and expands them.
func (c Commands) Lines() (lines []string) {
	for line := range strings.FieldsFuncSeq(string(c), func(r rune) bool { return r == ';' || r == '\n' }) {
		if line = strings.TrimLeft(line, " "); line != "" {
			lines = append(lines, ExpandPID(line))
		}
	}
	return lines
}

// ExpandPID replaces %p with the process ID, and %% with %.
func ExpandPID(text string) string {
	return strings.NewReplacer("%p", strconv.Itoa(os.Getpid()), "%%", "%").Replace(text)
}

// commandsOf makes the setter of a flag that adds to its earlier uses.
func commandsOf(field func(o *Options) *Commands) setter {
	return func(o *Options, value string) error {
		if *field(o) != "" && value != "" {
			*field(o) += "\n"
		}
		*field(o) += Commands(value)
		return nil
	}
}

// streamSwitch makes the setter of one of two flags, each of which turns the other off.
func streamSwitch(field func(o *Options) *Stream, stream Stream) setter {
	return func(o *Options, sign string) error {
		if sign != "-" {
			*field(o) = stream
		} else if *field(o) == stream {
			*field(o) = NoStream
		}
		return nil
	}
}

func crashFlags() []flag {
	report := func(o *Options) *Stream { return &o.Crash.Stream }
	output := func(o *Options) *Stream { return &o.Crash.VMOutput }
	return []flag{
		vmFlag("-XX:ErrorFile=<path>", "where to report a crash (hs_err_pid%p.log); %p is the process ID", func(o *Options, path string) error {
			o.Crash.File = path
			return nil
		}),
		vmFlag("-XX:±ErrorFileToStdout", "write that report to standard output instead", streamSwitch(report, Stdout)),
		vmFlag("-XX:±ErrorFileToStderr", "or to standard error", streamSwitch(report, Stderr)),
		vmFlag("-XX:OnError=<commands>", "after the report, run these shell commands, separated by semicolons; %p is the process ID",
			commandsOf(func(o *Options) *Commands { return &o.Crash.OnError })),
		vmFlag("-XX:±CreateCoredumpOnCrash, -XX:±CreateMinidumpOnCrash", "then abort (on), or else exit with status 1", func(o *Options, sign string) error {
			o.Crash.NoCore = sign == "-"
			return nil
		}),
		vmFlag("-XX:OnOutOfMemoryError=<commands>", "run such commands when the heap or the metaspace first runs out",
			commandsOf(func(o *Options) *Commands { return &o.Crash.OnOutOfMemory })),
		vmFlag("-XX:±CrashOnOutOfMemoryError", "then crash, with a report", switchOf(func(o *Options) *bool { return &o.Crash.ForOutOfMemory })),
		vmFlag("-XX:±DisplayVMOutputToStderr", "print the VM's own messages and thread dumps on standard error", streamSwitch(output, Stderr)),
		vmFlag("-XX:±DisplayVMOutputToStdout", "print them on standard output (the default)", streamSwitch(output, Stdout)),
	}
}
