package futex

import (
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Commands of membarrier(2).
const (
	privateExpedited         = 1 << 3
	registerPrivateExpedited = 1 << 4
)

// registerAfter is how many barriers pass before the process registers for
// membarrier. With several threads, registering waits some milliseconds for an
// RCU grace period, and the process cannot exit meanwhile. A short run never pays.
const registerAfter = 64

var (
	expedited atomic.Bool // membarrier is ready
	slowCalls atomic.Uint64

	register = sync.OnceFunc(func() { expedited.Store(membarrier(registerPrivateExpedited)) })

	shootdownInterrupts = sync.OnceValue(func() bool { return !broadcastsTLBFlushes() })
	shootdownLock       sync.Mutex
	shootdownPage       mem.Region
)

// Barrier returns once every thread of the process has passed a full memory
// fence. The rare side of a handshake calls it so that the common side needs none.
func Barrier() {
	if !expedited.Load() {
		if !shootdownInterrupts() {
			register()
		} else if slowCalls.Add(1) == registerAfter {
			go register()
		}
	}
	if !expedited.Load() || !membarrier(privateExpedited) {
		shootdown()
	}
}

func membarrier(command uintptr) bool {
	_, _, errno := unix.Syscall(unix.SYS_MEMBARRIER, command, 0, 0)
	return errno == 0
}

// shootdown revokes access to a dirty page. To flush it from their TLBs, the
// kernel interrupts every processor that runs one of our threads, which fences it.
func shootdown() {
	shootdownLock.Lock()
	defer shootdownLock.Unlock()
	if shootdownPage.Size == 0 {
		page, err := mem.MapShared(mem.PageSize) // so that committing it again cannot fail
		mustSucceed(err)
		// A page that is swapped out needs no flush. That is all but impossible
		// just after a write, so a refusal to lock it is no reason to stop.
		_ = unix.Mlock(page.Start.Bytes(page.Size))
		shootdownPage = page
	}
	mustSucceed(shootdownPage.Commit())
	shootdownPage.Start.Atomic32().Add(1)
	mustSucceed(shootdownPage.Guard())
}

func mustSucceed(err error) {
	if err != nil {
		panic("futex: no process-wide barrier: " + err.Error())
	}
}
