package library

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/troupe-vm/troupe/internal/platform/gate"
)

// A Go host has a handler for SIGCHLD, and the kernel gives that signal to the thread that started
// the child. If that thread is waiting in C by then, the wait fails with EINTR. So in a host,
// Java's child processes are all started by one thread, which does nothing else.

// spawnTable has the replacement for posix_spawn.
var spawnTable = sync.OnceValues(func() (*gate.Table, error) {
	return gate.NewTable(1, func(_ int, f *gate.Frame) {
		done := make(chan struct{})
		spawner() <- spawnRequest{f, done}
		<-done
	}, func(value any, _ []byte) { panic(fmt.Sprint("BUG: nativelib: ", value)) })
})

// spawnRequest is a call of posix_spawn.
type spawnRequest struct {
	call *gate.Frame
	done chan<- struct{}
}

var spawner = sync.OnceValue(func() chan<- spawnRequest {
	requests, spawn := make(chan spawnRequest), gate.Symbol("posix_spawn")
	go func() {
		runtime.LockOSThread()
		for r := range requests {
			var args [6]uintptr
			for i := range args {
				args[i] = uintptr(r.call.Arg(i))
			}
			r.call.Return(uint64(gate.Call(spawn, args[:]...)))
			close(r.done)
		}
	}()
	return requests
})
