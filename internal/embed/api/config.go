package api

import (
	"context"
	"io"
	"io/fs"
	"time"
)

// Config is what the root package's options add up to.
type Config struct {
	Flags                  []string
	ClassPath              []ClassPathEntry
	JavaHome               string
	Stdin                  io.Reader
	Stdout, Stderr         io.Writer
	PoolSize, MaxAbandoned int
	Interrupt              bool
	// StopAfter is how long a cancelled call may run on, or nil for as long as it likes.
	StopAfter *time.Duration
	Natives   []Binding
	// AfterBoot has the options' steps that need a running VM. New fails if one does.
	AfterBoot []func(context.Context, *VM) error
}

// ClassPathEntry is one of three things, by the option that has given it.
type ClassPathEntry struct {
	Path     string
	Embedded *EmbeddedFiles
	Bundle   *Bundle
}

// EmbeddedFiles is one use of troupe.WithClassPathFS.
type EmbeddedFiles struct {
	FS       fs.FS
	Patterns []string
}

// Bundle is one use of troupe.WithBundle.
type Bundle struct {
	Contents []byte
	// Source is bundle.Source. It comes this way so that only the programs that use the option link what that needs.
	Source func() string
}

// Binding is one use of troupe.WithNative.
type Binding struct {
	Class, Method string
	Function      any
}
