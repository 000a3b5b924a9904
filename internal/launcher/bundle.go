package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/troupe-vm/troupe/internal/bundle"
	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/vm"
)

const bundleUsage = `Usage: troupe bundle -o <file> [options] -jar <file>
       troupe bundle -o <file> [options] -cp <path> <main class>
       troupe bundle --go <directory> [options] [-cp <path>]

Makes one executable that holds the VM, a runtime, a program and a cache, and
runs with no JDK. The options are those of troupe, and are stored with it.

  -o <file>                 write an executable
  --go <directory>          write a package for a Go program to import
  --add-modules <modules>   modules for the runtime, beside those that the classes name
  --limit-modules <modules> only these, and what they require
  --train [-- <arguments>]  run the program once, and keep the classes and the
                            compiled code that it uses. Ctrl-C ends a server
`

// makeBundle is troupe bundle.
func makeBundle(args []string) error {
	if len(args) == 1 && slices.Contains([]string{"--help", "-help", "-h", "-?"}, args[0]) {
		fmt.Print(bundleUsage)
		return nil
	}
	request, err := parseBundleCommand(args)
	if err != nil {
		return fmt.Errorf("%w\nRun troupe bundle --help for the forms of the command.", err) //nolint:staticcheck // the second line is a sentence
	}
	for _, line := range request.Launch.Warnings {
		fmt.Fprintln(os.Stderr, line)
	}
	if request.Home, err = jdk.Find(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if err := bundle.Make(ctx, request); err != nil {
		return fmt.Errorf("cannot make the bundle: %w", err)
	}
	return nil
}

// parseBundleCommand takes the command's own flags from anywhere before "--", and reads the rest as java would.
func parseBundleCommand(args []string) (r bundle.Request, err error) {
	var rest, last []string
	if i := slices.Index(args, "--"); i >= 0 {
		args, last = args[:i], args[i+1:]
	}
	for i := 0; i < len(args); i++ {
		name, value, attached := strings.Cut(args[i], "=")
		switch {
		case args[i] == "--train":
			r.Train = true
		case name != "-o" && name != "--go":
			rest = append(rest, args[i])
		case r.Output != "":
			return r, errors.New("give -o or --go only once; the program's own arguments go after --")
		default:
			if !attached && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
				i++
				value = args[i]
			}
			if r.Output, r.AsPackage = value, name == "--go"; value == "" {
				return r, fmt.Errorf("%s must be followed by a path", name)
			}
		}
	}
	if r.Output == "" {
		return r, errors.New("give -o <file> for an executable, or --go <directory> for a Go package")
	}
	// A bundle must not depend on the environment that it is made in.
	if r.Launch, err = options.ParseCommandLine(rest, func(string) string { return "" }); err != nil {
		return r, err
	}
	r.Launch.Args = append(r.Launch.Args, last...)
	return r, nil
}

// runBundle is the whole of a process whose executable is a bundle.
func runBundle(args []string, observer vm.Observer) (status int, err error) {
	b, err := bundle.OpenExecutable()
	if err != nil {
		return 0, err
	}
	// Any arguments may be meant for the program, so the name tells that a VM has started this process.
	if self := command(); os.Args[0] == self.args[0] && IsSnapshotCommand(args) {
		return 0, self.runSnapshotCommand(args[0], args[1])
	}
	launch, err := options.ParseBundled(b.Program, args, os.Getenv)
	if err != nil {
		return 0, refuse(err)
	}
	launch.DryRun = b.DryRun
	b.UseRuntime(launch.Options, bundle.Source())
	return execute(launch, options.TroupeCommand, func() (jdk.Home, error) { return jdk.At(launch.Options.JavaHome) }, observer)
}
