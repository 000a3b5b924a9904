package jit

import (
	"errors"
	"fmt"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/jit/internal/remote"
	"github.com/troupe-vm/troupe/jit/internal/ssa"
	"github.com/troupe-vm/troupe/thread"
)

// serverLink is a compiler's link to a JIT server.
type serverLink struct {
	*remote.Client
	fatal func(error) // nil unless the server is required
}

// UseServer has a server run the optimizer. If the options require that, fatal is called when it
// fails, and must end the VM. It must come before the first Compile.
func (c *Compiler) UseServer(o options.JITServer, fatal func(error)) error {
	warn := func(event string) { fmt.Fprintf(c.log, "jit: %s\n", event) }
	client, err := remote.New(o, func(event string) {
		if c.options.Verbose {
			warn(event)
		}
	}, warn)
	if err != nil {
		return err
	}
	c.server, c.classIndex.identify = &serverLink{Client: client}, (*model.Class).ContentDigest
	if o.Required {
		c.server.fatal = fatal
	}
	return nil
}

// Disconnect ends any wait for a server. It is safe from any goroutine.
func (c *Compiler) Disconnect() {
	if c.server != nil {
		c.server.Close()
	}
}

func (d *serverLink) unloading(classes []*model.Class) {
	offsets := make([]layout.Offset, len(classes))
	for i, c := range classes {
		offsets[i] = c.Offset()
	}
	d.Unloading(offsets)
}

// awaitServer finishes the next task that the server is done with, unless another arrives first.
func (c *Compiler) awaitServer(t *thread.Thread, arrivals <-chan struct{}) {
	var x *remote.Exchange
	t.Blocking(func() { x = c.server.Next(arrivals) })
	if x == nil {
		return
	}
	p := x.Source.(*optimization)
	switch {
	case x.Err == nil, errors.Is(x.Err, ssa.ErrDeclined), errors.Is(x.Err, remote.ErrInterrupted):
		c.finish(p, outcome{Result: x.Result, err: x.Err})
	case errors.Is(x.Err, remote.ErrUnavailable) && c.server.fatal != nil:
		t.Blocking(func() { c.server.fatal(fmt.Errorf("-XX:+RequireJITServer: %w", x.Err)) })
		c.finish(p, outcome{err: remote.ErrInterrupted})
	default:
		if c.options.Verbose {
			fmt.Fprintf(c.log, "jit: %s is left to this VM: %v\n", &p.job, x.Err)
		}
		p.Restart()
		c.optimizeHere(p)
	}
}
