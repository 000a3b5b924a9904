package troupe

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/troupe-vm/troupe/internal/embed/api"
)

// WithProfiling makes the CPU profiles that the program takes of itself, with runtime/pprof or
// net/http/pprof, show Java's methods and lines under the Go code that has called them. With or
// without it, the time spent in a call has the labels of pprof.Do.
//
// It takes the process's one call of runtime.SetCgoTraceback, so New fails if the program has made that.
func WithProfiling() Option { return WithOptions("-Xprof:host") }

// WithLogger sends what Java logs with System.Logger or java.util.logging to a handler, and
// not to the console. A nil handler discards it.
//
//	troupe.WithLogger(slog.Default().Handler())
//
// Each record has the attribute "logger", with the logger's name. An exception is the attribute
// "error", whose text is the stack trace, and which unwraps to an [*Exception]. The handler
// gets the context of the call that logs. Its Enabled method decides what Java
// formats, and must not call the VM.
func WithLogger(handler slog.Handler) Option {
	type logging interface {
		LogTo(context.Context, slog.Handler) error
	}
	if handler == nil {
		handler = slog.DiscardHandler
	}
	return func(c *config) {
		c.AfterBoot = append(c.AfterBoot, func(ctx context.Context, vm *api.VM) error {
			b, err := vm.Backend()
			if err == nil {
				err = b.(logging).LogTo(ctx, handler)
			}
			if err != nil {
				return fmt.Errorf("troupe: WithLogger: %w", err)
			}
			return nil
		})
	}
}
