// Package bindgen writes the Go package that troupe-bind makes of Java classes. It reads class
// files and sources, and runs no Java. docs/bindings.md describes the result.
//
//	classpath.go   finds class files and sources
//	selection.go   turns the arguments into the set of bound classes
//	class.go       a class, and its supertypes
//	members.go     the members that a class declares or inherits
//	signature.go   Java's types, with their type arguments
//	gotypes.go     the Go type for each
//	names.go       the Go names
//	source.go      finds Javadoc and parameter names in Java source
//	javadoc.go     turns Javadoc into a Go comment
//	emit*.go       writes the declarations
//	output.go      replaces the file
//
// A class is named as Class.getName would, and all text is UTF-8.
package bindgen

import (
	"fmt"
	"go/format"
	"go/token"

	"github.com/troupe-vm/troupe/internal/jdk"
)

// Config says what to bind.
type Config struct {
	Home jdk.Home
	// ClassPath and Sources list jars and directories, as java's --class-path does.
	ClassPath, Sources string
	// Patterns name classes, packages and modules.
	Patterns []string
	Package  string
	// NoJavadoc leaves Javadoc out. Sources still give the names of parameters.
	NoJavadoc bool
	// Warn is told of each class that a pattern matches, and that cannot be bound.
	Warn func(error)
}

// Generate returns the source of the package.
func Generate(c Config) ([]byte, error) {
	if !token.IsIdentifier(c.Package) || c.Package == "_" {
		return nil, fmt.Errorf("%q cannot be the name of a Go package", c.Package)
	}
	path, err := openClassPath(c)
	if err != nil {
		return nil, err
	}
	defer path.close()
	g := &generator{
		Config: c, loader: newLoader(path), scope: scope{}, bound: map[string]*binding{}, units: map[string]unit{}, docs: map[string]javadoc{}, imports: map[string]bool{},
	}
	if err := g.selectClasses(); err != nil {
		return nil, err
	}
	g.nameTypes()
	source := g.emitFile()
	if g.err != nil {
		return nil, g.err
	}
	return format.Source(source)
}

// generator holds the state of one run.
type generator struct {
	Config
	*loader

	bindings []*binding          // in the order of their classes' names
	bound    map[string]*binding // by the class's name
	scope    scope               // the package's
	units    map[string]unit     // the source files that have been read, by path
	docs     map[string]javadoc  // by their text

	out     []byte
	imports map[string]bool
	err     error // the first failure to read a source file
}

// binding is a class that has a Go type.
type binding struct {
	*class
	// implied says that no pattern matches it: it is an exception that a bound method declares.
	implied bool
	methods []*member
	fields  []*member

	goName string
	// anyName is the Go interface that its subtypes implement too, or "" if it needs none.
	anyName string
}
