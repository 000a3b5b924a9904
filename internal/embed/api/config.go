package api

import (
	"context"
	"io"
	"time"
)

// Config is what the root package's options add up to.
type Config struct {
	Flags                  []string
	ClassPath              []string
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

// Binding is one use of troupe.WithNative.
type Binding struct {
	Class, Method string
	Function      any
}
