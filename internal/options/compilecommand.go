package options

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// A Directive is what a compile command says of the methods that it selects.
type Directive string

// The directives that the compilers obey.
const (
	Exclude     Directive = "exclude"     // neither compile nor inline
	CompileOnly Directive = "compileonly" // compile no others, though they may be inlined
	DontInline  Directive = "dontinline"
	Inline      Directive = "inline"    // however large the method, or cold the call
	Blackhole   Directive = "blackhole" // the arguments count as used, and objects among them as escaping

	printCode Directive = "print" // adds to JIT.Dump
	quiet     Directive = "quiet" // later commands are not repeated on standard output
)

const (
	// tuningCommands only steer HotSpot's compilers.
	tuningCommands = "BackgroundCompilation RepeatCompilation CompileThresholdScaling ControlIntrinsic DisableIntrinsic " +
		"BlockLayoutByFrequency Vectorize IncrementalInlineForceCleanup MaxNodeLimit"
	// unmetCommands ask for an output, a limit or an action.
	unmetCommands = "help log break BreakAtExecute BreakAtCompile MemLimit MemStat PrintAssembly PrintCompilation PrintInlining PrintIntrinsics " +
		"PrintNMethods PrintOptoAssembly PrintDebugInfo PrintRelocations PrintDependencies ReplayInline DumpReplay DumpInline " +
		"TraceOptoPipelining TraceOptoOutput TraceSpilling CloneMapDebug"
	obeyedCommands = "exclude compileonly dontinline inline blackhole print quiet"
	knownCommands  = "option " + obeyedCommands + " " + tuningCommands + " " + unmetCommands
)

// CompileCommands are those of -XX:CompileCommand and its relatives.
type CompileCommands struct {
	given, inFile []compileCommand // the file's count as later, wherever its flag stands
}

type compileCommand struct {
	directive Directive
	method    string // a pattern such as java/lang/String.*, with or without the start of a descriptor
	pattern   string // the same, for glob
	on        bool
}

// Has reports whether any command gives d.
func (c *CompileCommands) Has(d Directive) bool {
	gives := func(command compileCommand) bool { return command.directive == d }
	return slices.ContainsFunc(c.given, gives) || slices.ContainsFunc(c.inFile, gives)
}

// Says reports whether d holds for a method that is written like "java/lang/String.length()I". The last command that selects it decides.
func (c *CompileCommands) Says(d Directive, method string) bool {
	for _, commands := range [][]compileCommand{c.inFile, c.given} {
		for _, command := range slices.Backward(commands) {
			if command.directive == d && glob(command.pattern, method) {
				return command.on
			}
		}
	}
	return false
}

// echo repeats the commands as HotSpot does.
func (c *CompileCommands) echo(b *strings.Builder) {
	for _, command := range slices.Concat(c.given, c.inFile) {
		if command.directive == quiet {
			return
		}
		fmt.Fprintf(b, "CompileCommand: %[1]s %[2]s bool %[1]s = %[3]t\n", command.directive, command.method, command.on)
	}
}

func compileCommandFlags() []flag {
	return []flag{
		vmFlag("-XX:CompileCommand=<command>",
			"exclude, compileonly, dontinline, inline, blackhole or print, then a comma and methods such as java.lang.String::index* or java/lang/String.length()I; or quiet",
			func(o *Options, lines string) error { return o.addCompileCommands(&o.JIT.Commands.given, lines) }),
		vmFlag("-XX:CompileCommandFile=<path>", "the same, one to a line", (*Options).readCompileCommands),
		vmFlag("-XX:CompileOnly=<methods>", "compileonly for each of these, separated by commas", func(o *Options, list string) error {
			for method := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
				if err := o.addCompileCommands(&o.JIT.Commands.given, "compileonly "+method); err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

// readCompileCommands goes on without a file that is missing, as HotSpot does.
func (o *Options) readCompileCommands(path string) error {
	o.JIT.Commands.inFile = nil
	text, err := readFlagFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		o.warn("-XX:CompileCommandFile=%s has no effect: there is no such file", path)
		return nil
	} else if err != nil {
		return err
	}
	return o.addCompileCommands(&o.JIT.Commands.inFile, text)
}

func (o *Options) addCompileCommands(list *[]compileCommand, lines string) error {
	for line := range strings.Lines(withoutComments(lines)) {
		words := strings.FieldsFunc(line, func(r rune) bool { return r == ',' || strings.ContainsRune(whiteSpace, r) })
		if len(words) == 0 {
			continue
		}
		if err := o.addCompileCommand(list, words[0], words[1:]); err != nil {
			if strings.Contains(strings.TrimSpace(lines), "\n") {
				err = fmt.Errorf("in %q: %w", strings.TrimSpace(line), err)
			}
			notice := "CompileCommand: An error occurred during parsing\n"
			if !isCommandIn(knownCommands, words[0]) {
				notice += "Error: Unrecognized option '" + words[0] + "'\n"
			}
			return noticeError{err, notice + "Line: '" + strings.TrimSpace(line) + "'"}
		}
	}
	return nil
}

func isCommandIn(names, name string) bool {
	return slices.ContainsFunc(strings.Fields(names), func(known string) bool { return strings.EqualFold(name, known) })
}

func (o *Options) addCompileCommand(list *[]compileCommand, name string, words []string) (err error) {
	isIn := func(names string) bool { return isCommandIn(names, name) }
	command := compileCommand{directive: Directive(strings.ToLower(name)), on: true}
	if !isIn(knownCommands) {
		return unknownWord(name, strings.Fields(obeyedCommands))
	}
	if !isIn("quiet help") {
		if command.method, words, err = cutMethodPattern(words); err != nil {
			return err
		}
	}
	switch value := strings.Join(words, " "); {
	case isIn("option"): // the old form: option,<methods>,<name> or option,<methods>,<type>,<name>,<value>
		if len(words) == 3 {
			words = words[1:]
		}
		if len(words) == 0 || strings.EqualFold(words[0], name) {
			return errors.New("want the name of an option after the methods")
		}
		return o.addCompileCommand(list, words[0], slices.Concat([]string{command.method}, words[1:]))
	case isIn(unmetCommands):
		o.warn("the compile command %s has no effect: Troupe's compilers have no such output, limit or action", name)
		return nil
	case isIn(tuningCommands):
		return nil
	case value == "false":
		command.on = false
	case value != "" && value != "true":
		return fmt.Errorf("want true or false after the methods, not %q", value)
	}
	// The parenthesis keeps a wildcard in the name from matching in the descriptor.
	if command.pattern = command.method + "*"; !strings.Contains(command.method, "(") {
		command.pattern = command.method + "(*"
	}
	if command.directive == printCode && command.on {
		o.JIT.Dump = append(o.JIT.Dump, command.pattern)
	}
	*list = append(*list, command)
	return nil
}

// cutMethodPattern reads a class and a method, separated by ::, a dot or a word's end, and then perhaps a descriptor.
func cutMethodPattern(words []string) (pattern string, rest []string, err error) {
	errPattern := errors.New("want methods such as java.lang.String::index* or java/lang/String.length()I")
	if len(words) == 0 {
		return "", nil, errPattern
	}
	word, rest := words[0], words[1:]
	if !strings.ContainsAny(word, ".:") && len(rest) > 0 {
		word, rest = word+"."+rest[0], rest[1:]
	}
	if len(rest) > 0 && strings.HasPrefix(rest[0], "(") {
		word, rest = word+rest[0], rest[1:]
	}
	name, descriptor, hasDescriptor := strings.Cut(word, "(")
	class, method, found := strings.Cut(name, "::")
	if dot := strings.LastIndexByte(name, '.'); !found && strings.Count(name, ".") == 1 { // with more dots it may be a class alone
		class, method = name[:dot], name[dot+1:]
	}
	if class == "" || method == "" || strings.ContainsAny(method, "./:") {
		return "", nil, errPattern
	}
	if pattern = strings.ReplaceAll(class, ".", "/") + "." + method; hasDescriptor {
		pattern += "(" + strings.ReplaceAll(descriptor, ".", "/")
	}
	return pattern, rest, nil
}
