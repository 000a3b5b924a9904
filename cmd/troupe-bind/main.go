// Troupe-bind writes a typed Go package for Java classes, which calls them through Troupe.
// It is meant for go generate:
//
//	//go:generate go run github.com/troupe-vm/troupe/cmd/troupe-bind -cp app.jar -package pdf -o pdf com.example.pdf
//
// Run troupe-bind -h for its options. docs/bindings.md describes the package that it writes.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/bindgen"
	"github.com/troupe-vm/troupe/internal/jdk"
)

const statusFailed, statusUsage = 1, 2

const usage = `Usage: troupe-bind [options] CLASS-OR-PACKAGE...

Writes DIR/bindings.go, a Go package that calls the public members of Java classes.

  org.example.App    a class, with those nested in it
  org.example        a package
  org.example...     a package, and those below it
  ...                all of the class path
  java.base          what a module of the JDK exports

Options:
  -cp PATH           jars and directories, separated by colons; lib/* is the jars in lib
  -o DIR             where to write (default: the package's name)
  -package NAME      the Go package's name (default: the directory's)
  -sources PATH      jars and directories with sources, for Javadoc and parameter names;
                     NAME-sources.jar beside NAME.jar and the JDK's src.zip are found anyway
  -javadoc=false     leave Javadoc out
`

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) int {
	config, dir, err := parse(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprint(stdout, usage)
		return 0
	} else if err != nil {
		fmt.Fprintf(stderr, "troupe-bind: %v\nRun troupe-bind -h for the options.\n", err)
		return statusUsage
	}
	config.Warn = func(err error) { fmt.Fprintf(stderr, "troupe-bind: leaving a class out: %v\n", err) }
	if err := generate(config, dir); err != nil {
		fmt.Fprintf(stderr, "troupe-bind: %v\n", err)
		return statusFailed
	}
	return 0
}

func parse(args []string) (c bindgen.Config, dir string, _ error) {
	flags := flag.NewFlagSet("troupe-bind", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, name := range []string{"cp", "classpath", "class-path"} {
		flags.StringVar(&c.ClassPath, name, "", "")
	}
	flags.StringVar(&c.Sources, "sources", "", "")
	flags.StringVar(&c.Package, "package", "", "")
	flags.StringVar(&dir, "o", "", "")
	javadoc := flags.Bool("javadoc", true, "")
	if err := flags.Parse(args); err != nil {
		return c, "", err
	}
	c.Patterns, c.NoJavadoc, dir = flags.Args(), !*javadoc, cmp.Or(dir, c.Package)
	switch late := slices.IndexFunc(c.Patterns, func(arg string) bool { return strings.HasPrefix(arg, "-") }); {
	case late >= 0:
		return c, "", fmt.Errorf("%s comes after %s: put the options first, and quote a class path that has a *", c.Patterns[late], c.Patterns[0])
	case len(c.Patterns) == 0:
		return c, "", errors.New("name at least one class or package")
	case dir == "":
		return c, "", errors.New("give -package or -o")
	}
	absolute, err := filepath.Abs(dir)
	c.Package = cmp.Or(c.Package, filepath.Base(absolute))
	return c, dir, err
}

func generate(c bindgen.Config, dir string) (err error) {
	if c.Home, err = jdk.Find(); err != nil {
		return err
	}
	source, err := bindgen.Generate(c)
	if err != nil {
		return err
	}
	return bindgen.Write(dir, source)
}
