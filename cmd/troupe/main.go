// Troupe runs Java programs, and takes the same command line as java.
//
// Usage:
//
//	troupe [options] <main class> [arguments]
//	troupe [options] -jar <file> [arguments]
//	troupe [options] -m <module>[/<main class>] [arguments]
//	troupe [options] <source file>.java [arguments]
//
// It needs an installed JDK 25 for the class library. Run troupe --help for the options.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/options"
)

func main() {
	status, err := run(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		status = 1
	}
	os.Exit(status)
}

func run(args []string) (status int, err error) {
	launch, err := options.ParseCommandLine(args, os.Getenv)
	if err != nil {
		return 0, err
	}
	for _, line := range launch.Warnings {
		fmt.Fprintln(os.Stderr, line)
	}
	if launch.FullVersion {
		return 0, printFullVersion(launch.VersionToStdout)
	}
	if launch.NeedsVM() {
		if status, err = runVM(launch); err != nil {
			return 0, err
		}
	}

	if launch.HelpToStdout {
		fmt.Print(launch.Help.Text())
	} else if launch.Help != options.HelpNone {
		fmt.Fprint(os.Stderr, launch.Help.Text())
	}
	if launch.Help == options.HelpNoProgram {
		status = 1
	}
	return status, nil
}

func runVM(launch *options.Launch) (status int, err error) {
	home, err := jdk.Find()
	if err != nil {
		return 0, err
	}
	launch.Options.JavaHome = home.Dir
	raiseGoLimits(launch.Options.Processors)
	return actors.Launch(launch)
}

// printFullVersion uses java's two layouts, which scripts parse.
func printFullVersion(toStdout bool) error {
	home, err := jdk.Find()
	if err != nil {
		return err
	}
	if toStdout {
		fmt.Println("openjdk", home.RuntimeVersion)
	} else {
		fmt.Fprintf(os.Stderr, "openjdk full version %q\n", home.RuntimeVersion)
	}
	return nil
}

// raiseGoLimits changes settings of the whole process, which only a launcher may do.
func raiseGoLimits(processors int) {
	const (
		// With every processor busy interpreting, a thread that wakes would
		// otherwise wait out a Go time slice before it could run.
		spareProcs = 2
		mostProcs  = 1024
		// Each platform thread is an OS thread. This is Linux's own ceiling.
		mostThreads = 1 << 22
	)
	if procs := min(processors, mostProcs) + spareProcs; procs > runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(procs)
	}
	debug.SetMaxThreads(mostThreads)
}
