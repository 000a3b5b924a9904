package options

import (
	"errors"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/jdk"
)

// ParseToolCommandLine reads the arguments of one of the JDK's tools, such as
// javac. Those that start with -J are for the VM. The tool itself gets the rest,
// @argfiles included, and JDK_JAVA_OPTIONS does not apply.
func ParseToolCommandLine(tool *jdk.Tool, home string, args []string, getenv func(string) string) (*Launch, error) {
	flags := slices.Concat([]string{"--disable-@files", "-Dapplication.home=" + home}, tool.Flags)
	if path := getenv("CLASSPATH"); path != "" {
		flags = append(flags, "-Denv.class.path="+ExpandWildcards(path))
	}
	var own []string
	for _, arg := range args {
		flag, forVM := strings.CutPrefix(arg, "-J")
		switch {
		case !forVM:
			own = append(own, arg)
		case flag == "":
			return nil, errors.New("-J must be followed by an option for the VM, with no space between")
		default:
			flags = append(flags, flag)
		}
	}
	if tool.ExpandsClassPath {
		expandClassPathOptions(own)
	}
	return ParseCommandLine(slices.Concat(flags, []string{"-m", tool.Main}, own), func(name string) string {
		if name == "CLASSPATH" || name == "JDK_JAVA_OPTIONS" {
			return ""
		}
		return getenv(name)
	})
}

func expandClassPathOptions(args []string) {
	const attached = "--class-path="
	for i, arg := range args {
		if path, ok := strings.CutPrefix(arg, attached); ok {
			args[i] = attached + ExpandWildcards(path)
		} else if i > 0 && slices.Contains([]string{"-cp", "-classpath", "--class-path"}, args[i-1]) {
			args[i] = ExpandWildcards(arg)
		}
	}
}
