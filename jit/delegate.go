package jit

import (
	"errors"
	"fmt"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/jit/opt"
	"github.com/troupe-vm/troupe/jit/remote"
	"github.com/troupe-vm/troupe/jit/transcript"
)

// delegate is a compiler's link to a JIT server.
type delegate struct {
	*remote.Client
	fatal func(error) // nil unless the server is required
}

// UseServer has a server run the optimizer. If the options require that, fatal is told when it
// fails, and must end the VM. It must come before the first Compile.
func (c *Compiler) UseServer(o options.JITServer, fatal func(error)) error {
	client, err := remote.New(o, func(event string) {
		if c.options.Verbose {
			fmt.Fprintf(c.log, "jit: %s\n", event)
		}
	})
	if err != nil {
		return err
	}
	c.server, c.naming.identify = &delegate{Client: client}, (*model.Class).ContentDigest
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

func (d *delegate) unloading(classes []*model.Class) {
	offsets := make([]layout.Offset, len(classes))
	for i, c := range classes {
		offsets[i] = c.Offset()
	}
	d.Unloading(offsets)
}

// outcome is what has come of running the optimizer, here or elsewhere.
type outcome struct {
	remote.Result
	remembered bool // it is from the shared cache
	err        error
}

func (o *outcome) origin() string {
	var origin string
	if o.remembered {
		origin = ", from the shared cache"
	} else if o.Cached {
		origin = fmt.Sprintf(", from a server's cache in %d round trips", o.RoundTrips)
	} else if o.ID != nil {
		origin = fmt.Sprintf(", by a server in %d round trips", o.RoundTrips)
	}
	for _, reason := range o.Rejected {
		origin += fmt.Sprintf("; in cached code %v", reason)
	}
	return origin
}

// runOptimizer must be called without VM access. Only the VM's own optimizer can show its work.
func (c *Compiler) runOptimizer(o *oracle, task Task, r *opt.Request, spent [][]byte) (done outcome) {
	s := &witness{oracle: o, naming: &c.naming, job: transcript.Job{Body: r.Body, Target: r.Target, Entry: r.Entry, Check: r.Check, DeoptPeriod: r.DeoptPeriod}}
	if c.memory != nil {
		return c.memory.recallOrCompile(s, task, r, spent)
	}
	if c.server != nil && r.Decisions == nil {
		done.Result, done.err = c.server.Compile(s, spent)
		switch {
		case done.err == nil, errors.Is(done.err, opt.ErrDeclined), errors.Is(done.err, remote.ErrInterrupted):
			return done
		case errors.Is(done.err, remote.ErrUnavailable) && c.server.fatal != nil:
			c.server.fatal(fmt.Errorf("-XX:+RequireJITServer: %w", done.err))
			return outcome{err: remote.ErrInterrupted}
		case c.options.Verbose:
			fmt.Fprintf(c.log, "jit: %s is left to this VM: %v\n", &s.job, done.err)
		}
		s.Answering(s.Restart)
	}
	code, err := opt.Compile(o, r)
	return outcome{Result: remote.Result{Code: code}, err: err}
}
