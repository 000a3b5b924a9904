package embed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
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
		return nil, fmt.Errorf("troupe: %w", errors.Join(err, o.Unmount()))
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
func resolveOptions(c *api.Config) (_ *options.Options, err error) {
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
	o := options.Default()
	defer func() {
		if err != nil {
			err = errors.Join(err, o.Unmount())
		}
	}()
	program, err := resolveClassPath(c, o)
	if err != nil {
		return nil, err
	}
	// To the JDK, an empty class path is the working directory.
	flags := slices.Concat([]string{"--class-path=" + os.DevNull, "-Dstdin.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8"}, program.Flags, c.Flags)
	if len(program.ClassPath) > 0 {
		flags = append(flags, "--class-path="+strings.Join(program.ClassPath, ":"))
	}
	if err := o.Apply(flags...); err != nil {
		return nil, err
	}
	find := jdk.Find
	if dir := cmp.Or(c.JavaHome, o.JavaHome); dir != "" {
		find = func() (jdk.Home, error) { return jdk.At(dir) }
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
