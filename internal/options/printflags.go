package options

import (
	"fmt"
	"strings"
)

// FlagReports are what a VM prints about its flags as it starts.
type FlagReports struct {
	Initial                   bool // the launcher prints this one, and starts no VM
	given, commandLine, final bool
}

func flagReportFlags() []flag {
	return []flag{
		vmFlag("-XX:±PrintFlagsFinal", "print the value of each of HotSpot's flags", switchOf(func(o *Options) *bool { return &o.FlagReports.final })),
		vmFlag("-XX:±PrintFlagsInitial", "print their defaults and exit", switchOf(func(o *Options) *bool { return &o.FlagReports.Initial })),
		vmFlag("-XX:±PrintCommandLineFlags", "print those that are not at their defaults", switchOf(func(o *Options) *bool { return &o.FlagReports.commandLine })),
		vmFlag("-XX:±PrintVMOptions", "print each -XX option that was given", switchOf(func(o *Options) *bool { return &o.FlagReports.given })),
	}
}

func (r FlagReports) needVM() bool { return r.given || r.commandLine || r.final }

// FlagReport returns what the VM prints about its flags as it starts, which is usually nothing.
func (o *Options) FlagReport(settings func() []Setting) string {
	var b strings.Builder
	for _, word := range o.VMArguments {
		if flag, isXX := strings.CutPrefix(word, "-XX:"); isXX && o.FlagReports.given {
			fmt.Fprintf(&b, "VM option '%s'\n", flag)
		}
	}
	if o.FlagReports.commandLine {
		b.WriteString(ChangedFlags(settings()))
	}
	o.JIT.Commands.echo(&b)
	if o.FlagReports.final {
		b.WriteString(FlagTable(settings()))
	}
	return b.String()
}

// ChangedFlags returns a line of the settings that are not at their defaults.
func ChangedFlags(settings []Setting) string {
	var b strings.Builder
	for _, s := range settings {
		if s.Origin != ByDefault {
			b.WriteString(s.String() + " ")
		}
	}
	return b.String() + "\n"
}

// InitialFlagTable is FlagTable for a VM that has been given nothing, and has not looked at the machine's size.
func InitialFlagTable() string {
	settings := Default().Settings(Sizes{})
	for i := range settings {
		settings[i].Origin = ByDefault
	}
	return FlagTable(settings)
}

// FlagTable lays settings out as HotSpot does. Start scripts parse it.
func FlagTable(settings []Setting) string {
	const nameWidth, valueWidth = 40, 30
	var b strings.Builder
	b.WriteString("[Global flags]\n")
	for _, s := range settings {
		lines := strings.Split(s.shown(), "\n")
		fmt.Fprintf(&b, "%9s %-*s = ", s.Type, nameWidth, s.Name)
		for _, line := range lines[:len(lines)-1] {
			fmt.Fprintf(&b, "%s\n%9s %-*s += ", line, "", nameWidth-1, s.Name)
		}
		fmt.Fprintf(&b, "%-*s %20s {%s}\n", valueWidth, lines[len(lines)-1], "{"+s.Kind+"}", s.Origin)
	}
	return b.String()
}
