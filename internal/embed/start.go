package embed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"

	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/embed/gohost"
	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
)

// Start boots a VM, whose handles will refer to owner.
func Start(ctx context.Context, owner *api.VM, c *api.Config, public api.PublicTypes) (api.Backend, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := gate.CheckLinking(); err != nil {
		return nil, fmt.Errorf("troupe: %w", err)
	}
	o, err := resolveOptions(c)
	if err != nil {
		return nil, fmt.Errorf("troupe: %w", err)
	}
	for _, line := range o.Warnings {
		fmt.Fprintln(c.Stderr, line)
	}
	b := &backend{owner: owner, public: public, objectType: reflect.TypeOf(public.Object(nil)), natives: c.Natives}
	b.host, err = gohost.New(gohost.Config{
		Options: o, Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr,
		PoolSize: c.PoolSize, MaxAbandoned: c.MaxAbandoned, Interrupt: c.Interrupt, StopAfter: c.StopAfter,
		Bind: b.bind, ExplainUnbound: b.explainUnbound, Handles: b,
	})
	if err != nil {
		return nil, fmt.Errorf("troupe: %w", err)
	}
	b.VM, b.outcome = b.host.Parts(), sync.OnceValue(b.readOutcome)
	b.Space.Unloading.Listen(b.forgetClasses)
	if err = b.host.Boot(ctx); err == nil {
		err = b.checkBindings(ctx)
	}
	if err != nil {
		b.host.Kill()
		switch {
		case errors.Is(err, gohost.ErrEnded):
			return nil, b.outcome()
		case errors.Is(err, ctx.Err()):
			return nil, err
		}
		return nil, fmt.Errorf("troupe: %w", err)
	}
	return b, nil
}

// resolveOptions checks a configuration, and turns it into the VM's options.
func resolveOptions(c *api.Config) (*options.Options, error) {
	if c.PoolSize < 1 || c.MaxAbandoned < 1 {
		return nil, errors.New("the pool's size and the limit on abandoned calls must be at least 1")
	}
	for _, native := range c.Natives {
		if err := checkFunction(native.Function); err != nil {
			return nil, fmt.Errorf("the binding of %s.%s: %w", native.Class, native.Method, err)
		} else if strings.Contains(native.Class, "/") {
			return nil, fmt.Errorf("the binding of %s.%s: name the class with dots, as %s", native.Class, native.Method, strings.ReplaceAll(native.Class, "/", "."))
		}
	}
	flags := append([]string{"-Dstdin.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8"}, c.Flags...)
	if len(c.ClassPath) > 0 {
		for _, entry := range c.ClassPath {
			if err := checkEntry(entry); err != nil {
				return nil, fmt.Errorf("class path entry %q: %w", entry, err)
			}
		}
		flags = append(flags, "--class-path="+strings.Join(c.ClassPath, ":"))
	}
	o := options.Default()
	// To the JDK, an empty class path is the working directory.
	if err := o.Apply(append([]string{"--class-path=" + os.DevNull}, flags...)...); err != nil {
		return nil, err
	}
	find := jdk.Find
	if c.JavaHome != "" {
		find = func() (jdk.Home, error) { return jdk.At(c.JavaHome) }
	}
	home, err := find()
	if err != nil {
		return nil, err
	}
	o.JavaHome = home.Dir
	if err := o.Finish(); err != nil {
		return nil, err
	}
	if dump := o.SharedCache.Archives.Dump; dump != "" {
		return nil, fmt.Errorf("%s ends a VM as soon as it has booted, so an embedded one cannot have it; -XX:AOTCacheOutput writes an archive at Close", dump)
	}
	return o, nil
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
