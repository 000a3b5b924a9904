package actors

import (
	"context"

	"github.com/asynkron/protoactor-go/actor"
)

// CallStatic asks for a static method to be called, as troupe.VM.CallStatic does.
// Until the reply has come, the sender must not change Args, nor read a slice there that Java changes.
type CallStatic struct {
	// Context, if not nil, can cancel the call.
	Context       context.Context
	Class, Method string
	Args          []any
}

// Redefine asks for classes to be given new code, as troupe.VM.Redefine does.
// The sender must not change ClassFiles until the reply has come.
type Redefine struct{ ClassFiles [][]byte }

// ListThreads asks for a [][Thread].
type ListThreads struct{}

// DumpThreads asks for a string that shows every thread's stack.
type DumpThreads struct{}

// Collect asks for a full collection of the Java heap.
type Collect struct{}

// ReadStats asks for the VM's [Stats].
type ReadStats struct{}

// Subscribe asks for each [Event] to be sent to an actor, until it stops or
// unsubscribes. A subscription outlives a restart of the VM.
type Subscribe struct{ Subscriber *actor.PID }

// Unsubscribe ends a subscription.
type Unsubscribe struct{ Subscriber *actor.PID }

// Result is the reply to every request.
type Result struct {
	Value any
	Err   error
}
