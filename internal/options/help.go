package options

import (
	"fmt"
	"strings"

	"github.com/troupe-vm/troupe/internal/logging"
)

// Help is a text that the launcher prints instead of running a program.
type Help uint8

// The help texts.
const (
	HelpNone      Help = iota
	HelpStandard       // --help
	HelpExtra          // --help-extra
	HelpLog            // -Xlog:help
	HelpNoProgram      // the command line names nothing to run, which is a failure
)

// A Command is the name that the launcher runs under.
type Command string

// The commands.
const (
	TroupeCommand Command = "troupe"
	JavaCommand   Command = "java" // of a home that troupe jdk has made
)

func (c Command) usage() string {
	text := fmt.Sprintf(`Usage: %[1]s [options] <main class> [arguments]
       %[1]s [options] -jar <file> [arguments]
       %[1]s [options] -m <module>[/<main class>] [arguments]
       %[1]s [options] <source file>.java [arguments]
`, c)
	if c == TroupeCommand {
		text += "       troupe jdk <directory>   (make a Java home whose commands run on Troupe)\n"
		text += "       troupe bundle --help     (make one executable of a program)\n"
	}
	return text
}

const (
	helpWidth  = 80
	helpIndent = 28
)

// Text returns the help text, ending in a newline.
func (h Help) Text(command Command) string {
	var b strings.Builder
	switch h {
	case HelpNone:
		return ""
	case HelpLog:
		return logging.Help()
	case HelpNoProgram:
		return command.usage() + "\nRun " + string(command) + " --help for the options.\n"
	case HelpStandard:
		b.WriteString(command.usage() + "\nTroupe is a Java 25 virtual machine, and takes the options of java.\n")
		b.WriteString("An option written @<file> stands for the words in that file.\n")
	case HelpExtra:
		b.WriteString("Many more HotSpot and OpenJ9 tuning options are accepted, and change nothing.\n")
	}
	for _, section := range sections() {
		if section.listedBy != h {
			continue
		}
		b.WriteString("\n" + section.title + ":\n")
		for _, f := range section.flags {
			writeFlagHelp(&b, f)
		}
	}
	return b.String()
}

// writeFlagHelp puts the description beside the syntax if it fits, and otherwise below.
func writeFlagHelp(b *strings.Builder, f flag) {
	syntax := wrap(strings.SplitAfter(strings.ReplaceAll(f.syntax, "±", "[+-]"), ", "), 2)
	description := wrap(strings.SplitAfter(f.help, " "), helpIndent)
	if len(syntax) < helpIndent-1 {
		b.WriteString(syntax + description[len(syntax):] + "\n")
	} else {
		b.WriteString(syntax + "\n" + description + "\n")
	}
}

// wrap fills indented lines with pieces, which carry their own trailing spaces.
func wrap(pieces []string, indent int) string {
	margin := strings.Repeat(" ", indent)
	text, line := "", margin
	for _, piece := range pieces {
		if line != margin && len(line)+len(piece) > helpWidth {
			text, line = text+strings.TrimRight(line, " ")+"\n", margin
		}
		line += piece
	}
	return text + line
}
