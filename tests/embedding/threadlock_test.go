package embedding

import (
	"context"
	"runtime"
	"testing"

	"github.com/troupe-vm/troupe"
)

// Go code that changes its OS thread for good, as with setns, leaves that thread locked on purpose.
func TestCallbackMayLeaveItsThreadLocked(t *testing.T) {
	vm := newVM(t, troupe.WithStdout(writerFunc(func(p []byte) (int, error) { runtime.LockOSThread(); return len(p), nil })))
	supplier := func(get func() any) *troupe.Object {
		return must(vm.Implement(background, "java.util.function.Supplier", troupe.Methods{"get": get}))
	}
	lock := supplier(func() any { runtime.LockOSThread(); return "locked" })
	unlock := supplier(func() any { runtime.UnlockOSThread(); return "unlocked" })
	exit := supplier(func() any { runtime.LockOSThread(); runtime.Goexit(); return nil })
	bothWays(t, func(t *testing.T, ctx context.Context) {
		got(lock.Call(ctx, "get")).is(t, "locked")
		got(vm.CallStatic(ctx, "App", "onThread", lock)).is(t, "locked")
		got(exit.Call(ctx, "get")).fails(t, "runtime.Goexit")
		got(0, vm.RunMain(ctx, "App", "to standard output")).is(t, 0)
	})
	pinned, release := vm.Pin(background)
	defer release()
	got(lock.Call(pinned, "get")).is(t, "locked")
	got(unlock.Call(pinned, "get")).is(t, "unlocked")
}
