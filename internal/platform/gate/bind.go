package gate

import (
	"sync"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// What bindM needs.
//
//nolint:unused // the assembly reads them
var (
	boundMKey          uint32
	pthreadSetSpecific mem.Addr
)

// keepMsBound lets a thread that C started keep its M, the runtime's record of
// a thread, until it exits. Borrowing one for each call costs fifty times the call.
//
// With cgo the runtime arranges this at the first call of an exported Go function,
// if there ever is one, and leaves ours alone when it finds it done. Without cgo it never does.
var keepMsBound = sync.OnceFunc(func() {
	if runtimeBindsMs() {
		return
	}
	key := Malloc(4)
	defer Free(key)
	// A process that has run out of keys still works, only more slowly.
	if key != 0 && int32(Call(Symbol("pthread_key_create"), uintptr(key), uintptr(dropMAddress))) == 0 {
		boundMKey, pthreadSetSpecific = *key.U32(), Symbol("pthread_setspecific")
		startBindingMs()
	}
})
