package gate

import (
	"cmp"
	"errors"
	"fmt"
	"go/version"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/platform/clock"
	"github.com/troupe-vm/troupe/internal/platform/futex"
	"github.com/troupe-vm/troupe/internal/platform/linux"
)

// Troupe relies on these internals of Go's runtime, which no release has to keep:
//
//	cgocall, crosscall2, _cgo_topofstack     to call C, and to be called by it
//	_cgo_bindm, _cgo_pthread_key_created     to keep an M on a thread that Go did not start
//	entersyscallblock, exitsyscall, nanotime in packages futex and clock
//	reflect.typelinks, g.m, m.signalPending  to keep preemption signals from C
//	m.lockedExt                              to count a thread's calls of runtime.LockOSThread
//	m.profilehz                              to keep a thread in Go's CPU profile
//	text, etext                              to tell Go's code from other code
//
// A host that asks for Java's frames in its profile relies on those of profile.go too.
//
// If a release drops one of the symbols, the linker names it. The fields are found by
// name and type in the runtime's own type information. What is left is a change of
// behaviour, so a release that is newer than newestTestedGo has to pass a self-test.
const newestTestedGo = "go1.27"

// CheckRuntime returns an error if this build's Go runtime does not work as Troupe needs.
func CheckRuntime() error { return checkRuntimeOnce() }

var checkRuntimeOnce = sync.OnceValue(func() error { return checkRuntime(runtime.Version(), errLayout) })

func checkRuntime(release string, err error) error {
	if language := version.Lang(release); err == nil && (language == "" || version.Compare(language, newestTestedGo) > 0) {
		err = errors.Join(checkClock(), checkCalls())
	}
	if err != nil {
		return fmt.Errorf("the runtime of %s is not as Troupe expects, so build with %s or upgrade Troupe: %w", release, newestTestedGo, err)
	}
	return nil
}

// runtimeLayout holds offsets in the runtime's structures. They are zero if they were not found.
type runtimeLayout struct {
	m             uintptr // in a g
	signalPending uintptr // in an m
	lockedExt     uintptr // likewise
	profileRate   uintptr // likewise
}

var goLayout, errLayout = findLayout(findType("*runtime.g"))

// findLayout takes the type of a pointer to a g.
func findLayout(g reflect.Type) (runtimeLayout, error) {
	m, found := fieldBehind(g, "m")
	if !found {
		return runtimeLayout{}, errors.New("it has no field g.m")
	}
	pending, found := fieldBehind(m.Type, "signalPending")
	if !found || pending.Type.Name() != "Uint32" || pending.Type.Size() != 4 {
		return runtimeLayout{}, errors.New("it has no 32-bit field m.signalPending")
	}
	locked, found := fieldBehind(m.Type, "lockedExt")
	if !found || locked.Type.Kind() != reflect.Uint32 {
		return runtimeLayout{}, errors.New("it has no 32-bit field m.lockedExt")
	}
	rate, found := fieldBehind(m.Type, "profilehz")
	if !found || rate.Type.Kind() != reflect.Int32 {
		return runtimeLayout{}, errors.New("it has no 32-bit field m.profilehz")
	}
	return runtimeLayout{m.Offset, pending.Offset, locked.Offset, rate.Offset}, nil
}

// ThreadLocks returns how many calls of runtime.LockOSThread the calling goroutine has not undone.
func ThreadLocks() int {
	if errLayout != nil { // CheckRuntime reports it
		return 0
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return int(*fieldOfM(goLayout.lockedExt)) - 1
}

// currentM returns the runtime's record of the calling thread, which lies in Go's heap.
func currentM() unsafe.Pointer

// fieldOfM points to a 32-bit field of that record.
func fieldOfM(offset uintptr) *uint32 { return (*uint32)(unsafe.Add(currentM(), offset)) }

func fieldBehind(pointer reflect.Type, name string) (reflect.StructField, bool) {
	if pointer == nil || pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Struct {
		return reflect.StructField{}, false
	}
	return pointer.Elem().FieldByName(name)
}

// typelinks lists the program's pointer and container types, sorted by name, as offsets in each module's section.
//
//go:linkname typelinks reflect.typelinks
func typelinks() (sections []unsafe.Pointer, offsets [][]int32)

// findType returns nil if the runtime's module has no such type.
func findType(name string) reflect.Type {
	sections, offsets := typelinks()
	typeAt := func(offset int32) reflect.Type {
		value := [2]unsafe.Pointer{unsafe.Add(sections[0], offset)} // an empty interface starts with its type
		return reflect.TypeOf(*(*any)(unsafe.Pointer(&value)))
	}
	i, found := slices.BinarySearchFunc(offsets[0], name, func(offset int32, name string) int {
		return cmp.Compare(typeAt(offset).String(), name)
	})
	if !found {
		return nil
	}
	return typeAt(offsets[0][i])
}

func checkClock() error {
	before, between := clock.Now(), clock.ID(linux.ClockMonotonic).Read()
	if between < before || clock.Now() < between {
		return errors.New("nanotime is not CLOCK_MONOTONIC")
	}
	return nil
}

// checkCalls has a thread that Go did not start enter Go, call C, and be called back by code that moves its stack.
func checkCalls() error {
	const depth = 1000
	table, err := NewTable(1, func(_ int, f *Frame) { f.Return(descend(f.Arg(0))) }, func(any, []byte) {})
	if err != nil {
		return err
	}
	var result uintptr
	var done atomic.Uint32
	err = StartThread(0, func() {
		result = Call(table.Entry(0), depth)
		done.Store(1)
		futex.Wake(&done, 1)
	})
	for err == nil && done.Load() == 0 {
		futex.Wait(&done, 0, -1)
	}
	if err == nil && result != depth {
		err = errors.New("a call to C loses its result when the goroutine's stack moves")
	}
	return errors.Join(err, table.Close())
}

// descend returns n, from n frames down.
func descend(n uint64) uint64 {
	if n == 0 {
		return 0
	}
	return descend(n-1) + 1
}
