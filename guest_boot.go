//go:build linux && amd64

package troupe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
)

func start(ctx context.Context, public *VM, c *config) (backend, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := gate.CheckLinking(); err != nil {
		return nil, fmt.Errorf("troupe: %w", err)
	}
	o, err := c.resolve()
	if err != nil {
		return nil, fmt.Errorf("troupe: %w", err)
	}
	for _, line := range o.Warnings {
		fmt.Fprintln(c.stderr, line)
	}
	g := &guest{public: public, natives: c.natives}
	g.machine, err = boot.Embed(boot.Config{
		Options: o, Stdin: c.stdin, Stdout: c.stdout, Stderr: c.stderr,
		PoolSize: c.poolSize, MaxAbandoned: c.maxAbandoned, Interrupt: c.interrupt,
		Bind: g.bind, ExplainUnbound: g.explainUnbound, Handles: g,
	})
	if err != nil {
		return nil, fmt.Errorf("troupe: %w", err)
	}
	g.VM, g.outcome = g.machine.Parts(), sync.OnceValue(g.readOutcome)
	g.Space.Unloading.Listen(g.forgetClasses)
	if err = g.machine.Boot(ctx); err == nil {
		err = g.checkBindings(ctx)
	}
	if err != nil {
		g.machine.Abort()
		switch {
		case errors.Is(err, boot.ErrEnded):
			return nil, g.outcome()
		case errors.Is(err, ctx.Err()):
			return nil, err
		}
		return nil, fmt.Errorf("troupe: %w", err)
	}
	return g, nil
}

// resolve checks a configuration, and makes the VM's options of it.
func (c *config) resolve() (*options.Options, error) {
	if c.poolSize < 1 || c.maxAbandoned < 1 {
		return nil, errors.New("the pool's size and the limit on abandoned calls must be at least 1")
	}
	for _, b := range c.natives {
		if err := checkFunction(b.function); err != nil {
			return nil, fmt.Errorf("the binding of %s.%s: %w", b.class, b.method, err)
		} else if strings.Contains(b.class, "/") {
			return nil, fmt.Errorf("the binding of %s.%s: name the class with dots, as %s", b.class, b.method, strings.ReplaceAll(b.class, "/", "."))
		}
	}
	flags := append([]string{"-Dstdin.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8"}, c.flags...)
	if len(c.classPath) > 0 {
		for _, entry := range c.classPath {
			if err := checkEntry(entry); err != nil {
				return nil, fmt.Errorf("class path entry %q: %w", entry, err)
			}
		}
		flags = append(flags, "--class-path="+strings.Join(c.classPath, ":"))
	}
	o := options.Default()
	// To the JDK, an empty class path is the working directory.
	if err := o.Apply(append([]string{"--class-path=" + os.DevNull}, flags...)...); err != nil {
		return nil, err
	}
	find := jdk.Find
	if c.javaHome != "" {
		find = func() (jdk.Home, error) { return jdk.At(c.javaHome) }
	}
	home, err := find()
	if err != nil {
		return nil, err
	}
	o.JavaHome = home.Dir
	return o, o.Finish()
}

func checkEntry(entry string) error {
	if strings.Contains(entry, ":") {
		return errors.New("give each entry as an argument of its own, with no colon")
	}
	if entry == "*" || strings.HasSuffix(entry, "/*") {
		entry = strings.TrimSuffix(entry, "*") + "."
	}
	_, err := os.Stat(entry)
	return errors.Unwrap(err)
}
