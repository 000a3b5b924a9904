package actors

import (
	"context"
	"math/rand/v2"
	"strconv"

	"github.com/asynkron/protoactor-go/actor"
)

// CallStatic asks for a static method to be called, as troupe.VM.CallStatic does.
// Until the reply has come, the sender must not change Args, nor read a slice there that Java changes.
type CallStatic struct {
	// Context, if not nil, can cancel the call.
	Context       context.Context
	Class, Method string
	Args          []any
	// Key, if not empty, orders calls: those with one key run one at a time, in the order
	// in which they were sent. A consistent-hash router or a cluster gives them all to one VM.
	Key string
}

// NewObject asks for a constructor to be called, as troupe.VM.NewObject does.
// The result is a [Handle]. The fields are as in [CallStatic].
type NewObject struct {
	Context context.Context
	Class   string
	Args    []any
	Key     string
}

// Call asks for an instance method to be called, as troupe.Object.Call does.
// The other fields are as in [CallStatic].
type Call struct {
	Context context.Context
	Target  Handle
	Method  string
	Args    []any
	Key     string
}

// Handle is a Java object in a result: a *troupe.Object, or a *cluster.Handle if it has come
// through a cluster. It keeps the object alive until it is released or Go drops it.
type Handle interface {
	ClassName() string
	InstanceOf(class string) bool
	Release()
}

// Hash implements router.Hasher. It returns the key, or a random one if there is none.
func (m *CallStatic) Hash() string { return keyOrRandom(m.Key) }

// Hash implements router.Hasher, as [CallStatic.Hash] does.
func (m *NewObject) Hash() string { return keyOrRandom(m.Key) }

// Hash implements router.Hasher, as [CallStatic.Hash] does.
func (m *Call) Hash() string { return keyOrRandom(m.Key) }

func keyOrRandom(key string) string {
	if key == "" {
		return strconv.FormatUint(rand.Uint64(), 36)
	}
	return key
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
