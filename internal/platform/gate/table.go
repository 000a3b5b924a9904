package gate

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Table is a row of C function pointers that all reach one Go handler.
type Table struct {
	handler   func(slot int, f *Frame)
	recovered func(value any, stack []byte)
	first     uint64 // the token of slot 0
	slots     int
	code      mem.Region
}

// A token holds a slot, above it the table's index in the registry, and above
// that a serial number, so that a closed table's tokens never reach its successor.
const (
	fieldBits = 20
	fieldMask = 1<<fieldBits - 1
)

// registry holds the open tables. Writers replace the slice, so the gate reads it with no lock.
var registry struct {
	tables atomic.Pointer[[]*Table]
	mu     sync.Mutex
	serial uint64
}

// NewTable makes n entries. A call of Entry(slot), from any thread, runs handler
// on that thread. If handler panics, recovered gets the value and Go's stack
// trace, and C gets 0 unless the handler had already set a result.
func NewTable(n int, handler func(slot int, f *Frame), recovered func(value any, stack []byte)) (*Table, error) {
	if n < 0 || n > fieldMask {
		return nil, fmt.Errorf("a gate table cannot have %d entries", n)
	}
	keepMsBound()
	t := &Table{handler: handler, recovered: recovered, slots: n}
	t.register()
	if err := t.install(); err != nil {
		return nil, errors.Join(fmt.Errorf("make a gate table: %w", err), t.Close())
	}
	return t, nil
}

func (t *Table) register() {
	editRegistry(func(tables []*Table) []*Table {
		index := slices.Index(tables, nil)
		if index < 0 {
			index, tables = len(tables), append(tables, nil)
		}
		registry.serial++
		t.first = (registry.serial<<fieldBits | uint64(index)) << fieldBits
		tables[index] = t
		return tables
	})
}

func editRegistry(edit func(tables []*Table) []*Table) {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	var tables []*Table
	if old := registry.tables.Load(); old != nil {
		tables = slices.Clone(*old)
	}
	tables = edit(tables)
	registry.tables.Store(&tables)
}

func (t *Table) install() (err error) {
	code := entryCode(t.first, t.slots)
	if t.code, err = mem.Map(len(code)); err != nil {
		return err
	}
	copy(t.Code(), code)
	return t.code.MakeExecutable()
}

// Entry is the C function pointer for slot.
func (t *Table) Entry(slot int) mem.Addr {
	t.check(slot)
	return t.code.Start + mem.Addr(slot*EntrySize)
}

// Token names slot to the gate at Address.
func (t *Table) Token(slot int) uint64 {
	t.check(slot)
	return t.first + uint64(slot)
}

func (t *Table) check(slot int) {
	if slot < 0 || slot >= t.slots {
		panic(fmt.Sprintf("BUG: gate: slot %d of %d", slot, t.slots))
	}
}

// Code views the entries, which are EntrySize apart. A copy works at any address,
// and stays safe to call after Close, when it returns 0.
func (t *Table) Code() []byte { return t.code.Start.Bytes(t.code.Size) }

// Close unmaps the entries. Calls in progress finish, but C must make no new ones.
func (t *Table) Close() error {
	wasOpen := false
	editRegistry(func(tables []*Table) []*Table {
		if index := tableIndex(t.first); tables[index] == t {
			tables[index], wasOpen = nil, true
		}
		return tables
	})
	if !wasOpen || t.code.Size == 0 {
		return nil
	}
	return t.code.Unmap()
}

func tableIndex(token uint64) uint64 { return token >> fieldBits & fieldMask }

//nolint:unused // the assembly reads it
var handlerMessage = "FATAL ERROR in native method: a signal handler has called JNI, which is not safe there. Let the handler wake a thread that makes the call\n"

// dispatchFunc gives the assembly an address that takes its argument in a register, as the runtime requires.
var dispatchFunc = dispatch //nolint:unused // the assembly reads it

// dispatch is where every call from C arrives in Go.
func dispatch(f *Frame) { //nolint:unused // the assembly calls it
	allowPreemption()
	handle(f)
	holdPreemption()
}

func handle(f *Frame) { //nolint:unused // dispatch calls it
	t := (*registry.tables.Load())[tableIndex(f.token)]
	if t == nil || t.first != f.token&^fieldMask {
		return
	}
	// A panic must not unwind through C's frames.
	returned := false
	defer func() {
		if returned {
			return
		}
		if value := recover(); value != nil {
			t.recovered(value, debug.Stack())
		}
	}()
	t.handler(int(f.token&fieldMask), f)
	returned = true
}
