package gate

import "github.com/troupe-vm/troupe/internal/platform/mem"

// Go preempts a running goroutine by sending SIGURG to its thread. The sender looks at the
// goroutine first and signals afterwards, so the thread may have gone into C in between:
//
//	collector                  thread
//	sees it running Go
//	                           calls C, which calls poll
//	sends SIGURG
//	                           poll fails with EINTR
//
// SA_RESTART does not cover poll, epoll_wait or nanosleep, and C code that expects no signal
// takes EINTR for an error. Blocking the signal would cost two system calls for each crossing.
//
// The sender first changes the word signalPending of the thread's M from 0 to 1, and sends
// nothing if it cannot. The handler clears the word. So a thread that is about to run C
// sets the word itself, and clears it when it is back in Go. If it finds a 1 there, a signal
// is on its way, and it waits for that. Go's own port to Windows has the same protocol.
//
// No preemption is missed: a goroutine in C needs none, and one that returns to Go with
// a request pending stops at its next function call.

// The values of signalPending that the runtime does not use.
const (
	signalSent    = 1 // the runtime's
	signalsHeld   = 2
	signalBlocked = 3 // it has been sent, but C has blocked it, so waiting is of no use
)

// holdPreemption and allowPreemption are for a goroutine that is locked to its thread.
func holdPreemption()  //nolint:unused // dispatch calls it
func allowPreemption() //nolint:unused // dispatch calls it

// resetPreemption is for a new thread, whose M may still show a signal that its last thread never took.
func resetPreemption()

// PreemptionTest is the C function bool(void), for a signal handler. It reports whether
// Go has sent the calling thread a preemption signal. It changes only RAX and R11.
func PreemptionTest() mem.Addr { return preemptionTestAddress }
