package supervisor

import (
	"fmt"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// From threads to the supervisor.
type (
	// attach asks for a thread to be given an actor. The reply is attached.
	attach struct {
		from
		done chan struct{}
	}
	// started says that a thread has its java.lang.Thread. One that is no daemon keeps the VM alive.
	started struct {
		from
		name   string // only if messages are traced
		daemon bool
	}
	// detach is a thread's last message.
	detach struct{ from }
	// awaitLastThread asks for done to be set once no thread keeps the VM alive.
	awaitLastThread struct {
		from
		done *atomic.Bool
	}
	// halted says that a thread has given up VM access, and whether it waits for resume.
	halted struct {
		from
		waiting bool
	}
	// requestExclusive asks for the world to be stopped. The reply is grant.
	requestExclusive struct {
		from
		caller uintptr
	}
	// releaseExclusive lets the world go on.
	releaseExclusive struct{ from }
)

// From the rest of the VM to the supervisor.
type (
	// closeDown stops every thread of a VM that has ended, for good. Unless atOnce,
	// it does nothing while a thread has exclusive access, and must be sent again.
	closeDown struct {
		group  *thread.Group
		atOnce bool
	}
	// spawnCompiler asks for the compiler actor to be started.
	spawnCompiler struct {
		compiler compilerActor
		reply    chan *actor.PID
	}
)

// From threads to the loader actor.
type (
	// claim asks for the right to define a class.
	claim struct {
		from
		name   className
		answer atomic.Uint32
	}
	// publish gives that right up, whether or not the class was defined.
	publish struct{ name className }
)

// From the supervisor to a thread actor.
type (
	// attached answers attach. The thread may take VM access now, or else when the world goes on.
	attached struct {
		worldStopped bool
		done         chan struct{}
	}
	// halt brings the thread to a safepoint.
	halt struct{}
	// resume wakes the thread, because what it waits for has come.
	resume struct{}
	// grant gives the thread exclusive access.
	grant struct{}
	// handshake carries an operation from another thread. The supervisor only forwards it.
	handshake struct{ *thread.Handshake }
)

// from names the thread that a message is about.
type from struct{ thread *thread.Thread }

type className struct {
	loader *model.Loader
	name   string
}

// The String methods say in the trace what a message is about.

func (f from) String() string    { return fmt.Sprint("thread-", f.thread.ID()) }
func (c *claim) String() string  { return c.from.String() + " " + c.name.name }
func (p publish) String() string { return p.name.name }

func (s started) String() string {
	about := fmt.Sprintf("%s %q", s.from, s.name)
	if s.daemon {
		about += " daemon"
	}
	return about
}

func (h handshake) String() string {
	return fmt.Sprintf("%s, for %s: %s", from{h.Target}, from{h.Sender}, h.Purpose)
}
