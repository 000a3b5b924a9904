package supervisor

import (
	"fmt"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/thread"
)

// threadActor is the mailbox of a thread. The thread itself is usually busy with Java code, so a
// handler only records the message in the thread's state, and the thread acts on it at its next poll or wake-up.
//
// Only the supervisor sends to a thread actor. So each message has been handled by the time
// that Send returns, and none can be overtaken by the one that stops the actor.
type threadActor struct{ thread *thread.Thread }

func (a threadActor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case attached:
		if !m.worldStopped {
			a.thread.AllowAccess()
		}
		close(m.done)
	case halt:
		a.thread.RaisePoll()
	case resume:
		a.thread.Signal()
	case grant:
		a.thread.Grant()
	case handshake:
		m.Deliver()
	case *actor.Stopped:
		if err := a.thread.Free(); err != nil {
			panic(fmt.Sprint("BUG: unmapping a thread: ", err))
		}
	}
}
