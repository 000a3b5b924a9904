// Troupe-load measures how Java callbacks behave when many native threads call them,
// and gives an exit status that CI can gate on. It needs no C compiler.
//
// Usage:
//
//	troupe-load [options]                                     built-in workloads
//	troupe-load [options] --classpath PATH --target CLASS.METHOD
//	troupe-load [options] -- JAVA-ARGUMENTS                   a whole program, on Troupe
//
// Run troupe-load --help for the options.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/troupe-vm/troupe/internal/launcher"
	"github.com/troupe-vm/troupe/internal/loadtest"
	"github.com/troupe-vm/troupe/internal/loadtest/observer"
	"github.com/troupe-vm/troupe/internal/loadtest/report"
)

// With one of these as its first argument, this command is the VM under test.
const (
	asTroupe   = "--as-troupe"
	asObserved = "--as-observed-troupe"
)

func main() {
	args := os.Args[1:]
	switch {
	case launcher.IsSnapshotCommand(args):
		os.Exit(launcher.Run(args))
	case len(args) > 0 && args[0] == asTroupe:
		os.Exit(launcher.Run(args[1:]))
	case len(args) > 0 && args[0] == asObserved:
		os.Exit(runObserved(args[1:]))
	}
	os.Exit(int(run(args)))
}

func runObserved(args []string) int {
	o, err := observer.New()
	if err != nil {
		fmt.Fprintf(os.Stderr, "troupe-load: %s is only for its own use: %v\n", asObserved, err)
		return int(report.StatusUsage)
	}
	return launcher.RunObserved(args, o)
}

func run(args []string) report.Status {
	r := report.New(os.Args)
	request, err := parse(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Print(usage())
		return report.StatusPassed
	}
	outputs := []*output{{request.json, r.WriteJSON}, {request.html, r.WriteHTML}}
	for _, o := range outputs {
		err = errors.Join(err, o.reserve())
	}
	if err != nil {
		r.Fail(report.StatusUsage, err.Error())
	} else {
		test(&request.Config, r)
	}

	// The files come first, since a closed pipe for the table ends the process.
	for _, o := range outputs {
		if err := o.save(); err != nil {
			r.Fail(report.StatusUsage, err.Error())
		}
	}
	r.WriteTable(os.Stdout)
	for _, failure := range r.Failures {
		fmt.Fprintln(os.Stderr, "troupe-load:", failure)
	}
	if r.Status == report.StatusUsage {
		fmt.Fprintln(os.Stderr, "Run troupe-load --help for the options.")
	}
	return r.Status
}

func test(c *loadtest.Config, r *report.Report) {
	self, err := os.Executable()
	if err != nil {
		r.Fail(report.StatusBroken, err.Error())
		return
	}
	c.Troupe, c.Observed = []string{self, asTroupe}, []string{self, asObserved}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	loadtest.Run(ctx, c, r)
}

// An output is a file that the user may have asked for.
type output struct {
	path  string
	write func(io.Writer) error
}

// reserve finds a bad path before a long test, and makes sure that an earlier report is not mistaken for this one.
func (o *output) reserve() error {
	if o.path == "" {
		return nil
	}
	err := os.WriteFile(o.path, nil, 0o666)
	if err != nil {
		o.path = ""
	}
	return err
}

func (o *output) save() error {
	if o.path == "" {
		return nil
	}
	var text bytes.Buffer
	if err := o.write(&text); err != nil {
		return err
	}
	return os.WriteFile(o.path, text.Bytes(), 0o666)
}
