// Package launcher is the java command, for the commands of this module that
// run a VM as the whole of their process. It is also the Go half of libjvm.so: see [Library].
package launcher

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/troupe-vm/troupe/internal/bundle"
	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/sharedcache"
	"github.com/troupe-vm/troupe/internal/vm"
)

// Run does what the arguments of the java command ask for. It returns the
// exit status, unless the program ends the process first.
func Run(args []string) int { return RunObserved(args, nil) }

// RunObserved is Run for a VM that reports its calls from C to observer.
func RunObserved(args []string, observer vm.Observer) int {
	gate.KeepFreedBlocks()
	return report(run(args, observer))
}

// report prints an error, and returns the exit status.
func report(status int, err error) int {
	if err != nil {
		printError(os.Stderr, err)
		return 1
	}
	return status
}

func printError(to io.Writer, err error) { fmt.Fprintln(to, "Error:", err) }

func run(args []string, observer vm.Observer) (status int, err error) {
	if bundle.IsExecutable() {
		return runBundle(args, observer)
	} else if IsSnapshotCommand(args) {
		return 0, command().runSnapshotCommand(args[0], args[1])
	}
	executable, _ := os.Executable() // with no /proc, this is plain troupe
	overlay, tool := jdk.OverlayOf(executable)
	findHome, name := jdk.Find, options.TroupeCommand
	if overlay != "" {
		name = options.JavaCommand
		findHome = func() (jdk.Home, error) { return jdk.At(overlay) }
	}
	var launch *options.Launch
	switch {
	case tool != nil:
		launch, err = options.ParseToolCommandLine(tool, overlay, args, os.Getenv)
	case overlay == "" && len(args) > 0 && args[0] == "jdk":
		return 0, makeHome(args[1:], executable)
	case overlay == "" && len(args) > 0 && args[0] == "bundle":
		return 0, makeBundle(args[1:])
	default:
		launch, err = options.ParseCommandLine(args, os.Getenv)
	}
	if err != nil {
		return 0, refuse(err)
	}
	return execute(launch, name, findHome, observer)
}

// refuse words the error of a command line as java does.
func refuse(err error) error {
	if refusal, inVMFlags := errors.AsType[options.VMFlagsError](err); inVMFlags {
		fmt.Print(refusal.Notice)
		return fmt.Errorf("%w\nError: Could not create the Java Virtual Machine.", err) //nolint:staticcheck // java's words, which scripts look for
	}
	return err
}

// makeHome is troupe jdk.
func makeHome(args []string, executable string) error {
	if len(args) != 1 || args[0] == "" || args[0][0] == '-' {
		return errors.New("write troupe jdk <directory>, to make a Java home there whose commands run on Troupe")
	}
	home, err := jdk.Find()
	if err != nil {
		return err
	}
	warning, err := jdk.MakeOverlay(args[0], home, executable)
	if err != nil {
		return fmt.Errorf("cannot make the Java home: %w", err)
	} else if warning != "" {
		fmt.Fprintln(os.Stderr, "Warning:", warning)
	}
	return nil
}

func execute(launch *options.Launch, name options.Command, findHome func() (jdk.Home, error), observer vm.Observer) (status int, err error) {
	for _, line := range launch.Warnings {
		fmt.Fprintln(os.Stderr, line)
	}
	if launch.Options.FlagReports.Initial {
		fmt.Print(options.InitialFlagTable())
		return 0, nil
	}
	if cache := launch.Options.SharedCache; launch.FullVersion || launch.NeedsVM() || cache.Utility != options.NoUtility {
		home, err := findHome()
		if err != nil {
			return 0, err
		}
		if cache.Utility != options.NoUtility {
			return 0, sharedcache.RunUtility(cache, home.Dir, os.Stdout)
		}
		if launch.FullVersion {
			printFullVersion(home, launch.VersionToStdout)
			return 0, nil
		}
		if status, err = runVM(launch, home, observer); err != nil {
			return 0, err
		}
	}

	if launch.HelpToStdout {
		fmt.Print(launch.Help.Text(name))
	} else if launch.Help != options.HelpNone {
		fmt.Fprint(os.Stderr, launch.Help.Text(name))
	}
	if launch.Help == options.HelpNoProgram {
		status = 1
	}
	return status, nil
}

func runVM(launch *options.Launch, home jdk.Home, observer vm.Observer) (status int, err error) {
	launch.Options.JavaHome = home.Dir
	tuneGo(launch.Options)
	return launchVM(launch, observer)
}

// printFullVersion uses java's two layouts, which scripts parse.
func printFullVersion(home jdk.Home, toStdout bool) {
	if toStdout {
		fmt.Println("openjdk", home.RuntimeVersion)
	} else {
		fmt.Fprintf(os.Stderr, "openjdk full version %q\n", home.RuntimeVersion)
	}
}
