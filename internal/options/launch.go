package options

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Mode is the kind of thing that the launcher runs. The numbers are those of
// sun.launcher.LauncherHelper.
type Mode int32

// The modes.
const (
	ModeNone Mode = iota // there is no program, only flags such as -version
	ModeClass
	ModeJar
	ModeModule
	ModeSource
)

// sourceLauncher compiles and runs the file that its first argument names.
const sourceLauncher = "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher"

// A Launch is what one command line asks for.
type Launch struct {
	Options *Options // finished

	Mode Mode
	What string   // the last argument of LauncherHelper.checkAndLoadMain
	Args []string // the argument of main

	ShowVersion      bool
	ExitAfterVersion bool
	FullVersion      bool // print the JDK's version on one line, with no VM
	VersionToStdout  bool

	DryRun          bool // load the main class, but do not run it
	ListModules     bool
	ValidateModules bool
	DescribeModule  string
	ShowSettings    string // the whole flag, as LauncherHelper.showSettings takes it

	Help         Help
	HelpToStdout bool

	// Warnings are lines for standard error: the environment variables that
	// were picked up, then Options.Warnings.
	Warnings []string
}

// NeedsVM reports whether there is anything that only a booted VM can do.
func (l *Launch) NeedsVM() bool {
	return l.Mode != ModeNone || l.ShowVersion || l.ShowSettings != "" || l.asksAboutModules() || len(l.Options.Agents) > 0 ||
		l.Options.FlagReports.needVM() || l.Options.SharedCache.isTask()
}

func (l *Launch) asksAboutModules() bool {
	return l.ListModules || l.ValidateModules || l.DescribeModule != ""
}

// A commandLine is a Launch being parsed.
type commandLine struct {
	Launch
	table  *table
	words  wordReader
	vmArgs []argument // applied at the end, between those of the VM's two variables
	ended  bool       // a flag has told the launcher to ignore the remaining words

	linkedArgs []argument // from the run-time image; applied before all others
}

// ParseCommandLine reads the arguments of the java command, with the @argfiles
// and environment variables that add to them. A later flag overrides an earlier
// one, in the order JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS, args, _JAVA_OPTIONS.
func ParseCommandLine(args []string, getenv func(string) string) (*Launch, error) {
	c := &commandLine{Launch: Launch{Options: Default()}, table: newTable()}
	c.Options.InLocale = true
	if path := getenv("CLASSPATH"); path != "" {
		c.pass("--class-path=" + path)
	}
	if err := c.readLauncherVariable(getenv("JDK_JAVA_OPTIONS")); err != nil {
		return nil, fmt.Errorf("in JDK_JAVA_OPTIONS: %w", err)
	}
	c.words.raw = args
	if err := c.readFlags(); err != nil {
		return nil, err
	}
	if err := c.chooseProgram(); err != nil {
		return nil, err
	}
	return c.finish(getenv)
}

// A VMFlagsError is about the flags that configure the VM, and not about those of the launcher.
type VMFlagsError struct {
	error
	// Notice is lines for standard output, if HotSpot explains this refusal there.
	Notice string
}

func (e VMFlagsError) Unwrap() error { return e.error }

// finish applies the VM's flags, with those of its two environment variables.
func (c *commandLine) finish(getenv func(string) string) (*Launch, error) {
	first, err := c.readVMVariable("JAVA_TOOL_OPTIONS", getenv)
	if err != nil {
		return nil, err
	}
	last, err := c.readVMVariable("_JAVA_OPTIONS", getenv)
	if err != nil {
		return nil, err
	}
	if err := c.configure(c.linkedArgs, first, c.vmArgs, last); err != nil {
		refusal := VMFlagsError{error: err}
		if e, ok := errors.AsType[noticeError](err); ok && c.Options.Crash.VMOutput != Stderr {
			refusal.Notice = e.notice + "\n"
		}
		return nil, refusal
	}
	if c.Help == HelpNoProgram && c.Options.SharedCache.isTask() {
		c.Help = HelpNone
	}
	c.Warnings = append(c.Warnings, c.Options.Warnings...)
	launch := c.Launch
	return &launch, nil
}

// configure applies the flags of each source in turn, and finishes the options.
func (c *commandLine) configure(sources ...[]argument) error {
	for _, args := range sources {
		if err := checkOneOptionsFile(args); err != nil {
			return err
		}
	}
	if err := c.Options.apply(slices.Concat(sources...)); err != nil {
		return err
	}
	c.Options.warnOfIgnoredFiles()
	return c.Options.Finish()
}

// pass hands the VM a flag that the launcher implies.
func (c *commandLine) pass(flag string) {
	c.vmArgs = append(c.vmArgs, c.table.lookup(flag))
}

// readFlags reads up to and including the word that names the program.
func (c *commandLine) readFlags() error {
	for !c.ended {
		word, err := c.words.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if !strings.HasPrefix(word, "-") {
			c.What, c.ended = word, true
			return nil
		}
		arg, err := c.table.parse(word, &c.words)
		if err != nil {
			return err
		}
		if arg.flag == nil || arg.flag.launch == nil {
			c.vmArgs = append(c.vmArgs, arg)
		} else if err := arg.flag.launch(c, arg.value); err != nil {
			return err
		}
	}
	return nil
}

// readLauncherVariable reads JDK_JAVA_OPTIONS. Every java command sees it, so
// it may not choose the program or keep it from running.
func (c *commandLine) readLauncherVariable(text string) (err error) {
	if text == "" {
		return nil
	}
	c.Warnings = append(c.Warnings, "NOTE: Picked up JDK_JAVA_OPTIONS: "+text)
	if c.words.raw, err = splitVariable(text); err != nil {
		return err
	}
	if err := c.readFlags(); err != nil {
		return err
	}
	if c.ended || c.Mode == ModeJar || c.DryRun {
		return errors.New("a main class is not allowed, nor is -jar, -m or an option that exits, such as -version")
	}
	return nil
}

func (c *commandLine) readVMVariable(name string, getenv func(string) string) ([]argument, error) {
	text := getenv(name)
	if text == "" {
		return nil, nil
	}
	c.Warnings = append(c.Warnings, "Picked up "+name+": "+text)
	words, err := splitVariable(text)
	if err != nil {
		return nil, wordedError{"Unmatched quote in " + name, err}
	}
	args, err := c.table.parseAll(words)
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", name, err)
	}
	return from(ByEnvironment, args), nil
}

// chooseProgram settles Mode, What and Args, and the properties that go with them.
func (c *commandLine) chooseProgram() error {
	c.pass(launcherProperty)
	if c.What == "" {
		return c.runNothing()
	}
	c.Args = c.words.rest()
	if c.Mode == ModeNone {
		c.Mode = ModeClass
		if strings.EqualFold(filepath.Ext(c.What), ".java") && exists(c.What) {
			c.Mode = ModeSource
		}
	}

	switch c.Mode {
	case ModeJar:
		if !exists(c.What) {
			return fmt.Errorf("Unable to access jarfile %s", c.What) //nolint:staticcheck // java's words, which scripts look for
		}
		c.pass("-D" + classPathKey + "=" + c.What)
	case ModeModule:
		module, _, _ := strings.Cut(c.What, "/")
		c.pass("-Djdk.module.main=" + module)
	case ModeSource:
		c.What, c.Args = sourceLauncher, slices.Insert(c.Args, 0, c.What)
		c.pass("--add-modules=ALL-DEFAULT")
		c.pass("-Dsun.java.launcher.mode=source")
		fallthrough
	default:
		// First, so that any class path that the user gave overrides it.
		c.vmArgs = slices.Insert(c.vmArgs, 0, c.table.lookup("--class-path=."))
	}
	c.passCommand()
	return nil
}

const launcherProperty = "-Dsun.java.launcher=SUN_STANDARD"

func (c *commandLine) passCommand() {
	c.pass("-Dsun.java.command=" + strings.Join(slices.Concat([]string{c.What}, c.Args), " "))
}

// runNothing handles a command line that names no program.
func (c *commandLine) runNothing() error {
	answersQuestion := c.Help != HelpNone || c.ExitAfterVersion || c.FullVersion || c.asksAboutModules()
	if !answersQuestion {
		if c.Mode == ModeJar {
			return errors.New("-jar must be followed by <file>")
		}
		c.Help = HelpNoProgram
	}
	c.Mode = ModeNone
	return nil
}

// setMode refuses to mix source-file mode with another.
func (c *commandLine) setMode(mode Mode) error {
	if c.Mode != ModeNone && (c.Mode == ModeSource) != (mode == ModeSource) {
		return errors.New("--source cannot be used with -jar or -m")
	}
	c.Mode = mode
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
