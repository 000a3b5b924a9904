package gate

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

const (
	// stackHeadroom is added to a thread's stack, for Go's runtime.
	stackHeadroom = 256 << 10
	// stackGuard is wide enough that a large C frame does not step over it.
	stackGuard = 64 << 10
	// signalStackSize is for the handlers of C libraries, which expect an ordinary stack. Go's is 32 KiB.
	signalStackSize = 256 << 10
)

// threads is what StartThread keeps for the process.
var threads struct {
	mu           sync.Mutex
	starting     map[uintptr]func()
	serial       uintptr
	signalStacks map[mem.Addr]mem.Region // by M; like the Ms, they are used again and never freed

	running atomic.Int64
}

// threadToken is how the assembly's start routine reaches runThread.
var threadToken uint64 //nolint:unused // the assembly reads it

var openThreadTable = sync.OnceValue(func() error {
	threads.starting = map[uintptr]func(){}
	table, err := NewTable(1, runThread, func(value any, stack []byte) {
		panic(fmt.Sprintf("BUG: gate: a thread's body has panicked: %v\n\n%s", value, stack))
	})
	if err == nil {
		threadToken = table.Token(0)
	}
	return err
})

// StartThread runs body on a new pthread, which ends when body returns. C code that body calls has
// at least stackSize bytes of stack. Unlike Go's own threads, one that cannot be started is only an error.
func StartThread(stackSize int, body func()) error {
	if err := openThreadTable(); err != nil {
		return err
	}
	threads.mu.Lock()
	threads.serial++
	key := threads.serial
	threads.starting[key] = body
	threads.mu.Unlock()

	_, err := createThread(stackSize, detached, threadStartAddress, key)
	if err != nil {
		takeBody(key)
	}
	return err
}

// RunningThreads returns how many threads of StartThread are in their bodies.
func RunningThreads() int { return int(threads.running.Load()) }

// The detach states of a pthread.
const joinable, detached = 0, 1

func createThread(stackSize int, detachState uintptr, routine mem.Addr, arg uintptr) (mem.Addr, error) {
	type creation struct {
		_       [8]uint64 // a pthread_attr_t
		pthread mem.Addr
	}
	c, block := libc(), Malloc(mem.SizeOf[creation]())
	if block == 0 {
		return 0, unix.ENOMEM
	}
	defer Free(block)
	attributes, pthread := uintptr(block), &mem.At[creation](block).pthread
	Call(c.attrInit, attributes)
	defer Call(c.attrDestroy, attributes)
	Call(c.setDetachState, attributes, detachState)
	Call(c.setGuardSize, attributes, stackGuard)
	threadLocals := Call(c.leastStack, attributes) // the C library takes those of every loaded program out of the stack
	Call(c.setStackSize, attributes, mem.AlignUp(uintptr(stackSize)+stackHeadroom+threadLocals, mem.PageSize))
	if status := int32(Call(c.create, uintptr(mem.Of(pthread)), attributes, uintptr(routine), arg)); status != 0 {
		return 0, os.NewSyscallError("pthread_create", syscall.Errno(status))
	}
	return *pthread, nil
}

func takeBody(key uintptr) func() {
	threads.mu.Lock()
	defer threads.mu.Unlock()
	body := threads.starting[key]
	delete(threads.starting, key)
	return body
}

// runThread runs on a goroutine that the runtime lends with the M, and lends again afterwards.
func runThread(_ int, f *Frame) {
	runtime.LockOSThread() // so that Go starts no thread from this one, to inherit its name or priority
	defer runtime.UnlockOSThread()
	threads.running.Add(1)
	defer threads.running.Add(-1)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(false))
	defer forgetProfileRate()
	resetPreemption()
	EnlargeSignalStack()
	takeBody(uintptr(f.Arg(0)))()
}

// EnlargeSignalStack replaces the calling thread's signal stack, if there is memory for a larger one.
// On a thread that Go did not start, the runtime disables it when it takes the M back.
func EnlargeSignalStack() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if stack, err := signalStackOf(mem.Addr(currentM())); err == nil {
		description := struct{ start, flags, size uintptr }{start: uintptr(stack.Start), size: uintptr(stack.Size)} // a stack_t
		_, _, _ = unix.RawSyscall(unix.SYS_SIGALTSTACK, uintptr(unsafe.Pointer(&description)), 0, 0)                // fails only in a handler
	}
}

func signalStackOf(m mem.Addr) (stack mem.Region, err error) {
	threads.mu.Lock()
	defer threads.mu.Unlock()
	if threads.signalStacks == nil {
		threads.signalStacks = map[mem.Addr]mem.Region{}
	}
	if stack = threads.signalStacks[m]; stack.Size == 0 {
		stack, err = mem.MapStack(signalStackSize)
		threads.signalStacks[m] = stack
	}
	return stack, err
}

// ReserveGoThreads makes Go start n threads, which it then keeps. Go ends the process when it needs a
// thread and the system refuses one, so it must have enough before others use up a limit.
// If the system has room for fewer, Go gets those, and the error says why.
func ReserveGoThreads(n int) error {
	available, err := countAvailableThreads(n)
	var locked, release sync.WaitGroup
	release.Add(1)
	defer release.Done()
	for range available {
		locked.Add(1)
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			release.Wait()
		}()
	}
	locked.Wait()
	return err
}

// countAvailableThreads starts up to n threads at once, and ends them. They only wait
// for a semaphore, since a thread that entered Go could make it want another.
func countAvailableThreads(n int) (available int, err error) {
	const semaphoreSize = 32
	semaphore := Malloc(semaphoreSize)
	if semaphore == 0 {
		return 0, unix.ENOMEM
	}
	defer Free(semaphore)
	Call(Symbol("sem_init"), uintptr(semaphore), 0, 0)
	wait, post, join := Symbol("sem_wait"), Symbol("sem_post"), Symbol("pthread_join")
	var started []mem.Addr
	for err == nil && len(started) < n {
		var pthread mem.Addr
		if pthread, err = createThread(0, joinable, wait, uintptr(semaphore)); err == nil {
			started = append(started, pthread)
		}
	}
	for range started {
		Call(post, uintptr(semaphore))
	}
	for _, pthread := range started {
		Call(join, uintptr(pthread), 0)
	}
	return len(started), err
}
