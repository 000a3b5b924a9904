package jvm

import (
	"math/bits"
	"runtime/debug"
	"slices"

	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/gate"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/mem"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// address reads a base, which may be null, and an offset, from argument n on.
func address(a args, n int) mem.Addr { return mem.Addr(a.Ref(n)) + mem.Addr(a.Long(n+1)) }

// addMemoryAccess adds Unsafe's reads, writes and copies.
func addMemoryAccess(table methods) {
	addAccessors(table, "Reference", layout.Ref)
	for name, kind := range primitiveAccessors {
		addAccessors(table, name, kind)
	}
	for name, kind := range map[string]layout.Kind{"Int": layout.Int, "Long": layout.Long, "Reference": layout.Ref} {
		table["compareAndSet"+name] = offHeapGuarded(func(_ *thread.Thread, a args) (value, error) {
			return model.Bool(exchange(a, kind) == a.Slot(4)), nil
		})
		table["compareAndExchange"+name] = offHeapGuarded(func(t *thread.Thread, a args) (value, error) {
			return model.FromSlot(t.Space.Base, exchange(a, kind), kind), nil
		})
	}
	table["fullFence"] = func(*thread.Thread, args) (value, error) {
		mem.Fence()
		return 0, nil
	}
	table["allocateMemory0"] = func(_ *thread.Thread, a args) (value, error) { return value(gate.Malloc(int(a.Long(1)))), nil }
	table["reallocateMemory0"] = func(_ *thread.Thread, a args) (value, error) {
		return value(gate.Realloc(mem.Addr(a.Long(1)), int(a.Long(3)))), nil
	}
	table["freeMemory0"] = func(_ *thread.Thread, a args) (value, error) {
		gate.Free(mem.Addr(a.Long(1)))
		return 0, nil
	}
	table["setMemory0"], table["copyMemory0"], table["copySwapMemory0"] = guarded(setMemory), guarded(copyMemory), guarded(copySwapMemory)
}

func addAccessors(table methods, name string, kind layout.Kind) {
	get := offHeapGuarded(func(_ *thread.Thread, a args) (value, error) {
		v := model.Load(address(a, 1), kind)
		if kind == layout.Boolean {
			v = model.Bool(v != 0)
		}
		return v, nil
	})
	table["get"+name], table["get"+name+"Volatile"] = get, get
	table["put"+name] = offHeapGuarded(func(_ *thread.Thread, a args) (value, error) {
		model.Store(address(a, 1), kind, a.Value(4, kind))
		return 0, nil
	})
	table["put"+name+"Volatile"] = offHeapGuarded(func(_ *thread.Thread, a args) (value, error) {
		model.Store(address(a, 1), kind, a.Value(4, kind))
		mem.Fence()
		return 0, nil
	})
}

// exchange is compare-and-exchange. It returns what it found, as a slot.
func exchange(a args, kind layout.Kind) uint64 {
	at, expected, replacement := address(a, 1), a.Slot(4), a.Slot(4+kind.Slots())
	for kind == layout.Long {
		if found := at.Atomic64().Load(); found != expected || at.Atomic64().CompareAndSwap(found, replacement) {
			return found
		}
	}
	for {
		if found := uint64(at.Atomic32().Load()); found != expected {
			return found
		}
		if at.Atomic32().CompareAndSwap(uint32(expected), uint32(replacement)) {
			if kind == layout.Ref {
				model.MarkCard(at)
			}
			return expected
		}
	}
}

// guarded turns a fault, as in a mapped file that has been cut short, into an exception.
func guarded(access thread.Native) thread.Native {
	return func(t *thread.Thread, a args) (result value, err error) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		defer func() {
			if recover() != nil {
				err = model.InternalError.With("a fault occurred in an unsafe memory access operation")
			}
		}()
		return access(t, a)
	}
}

// offHeapGuarded is guarded, for an access that has no base object.
func offHeapGuarded(access thread.Native) thread.Native {
	careful := guarded(access)
	return func(t *thread.Thread, a args) (value, error) {
		if a.Ref(1) == model.Null {
			return careful(t, a)
		}
		return access(t, a)
	}
}

func setMemory(_ *thread.Thread, a args) (value, error) {
	bytes := address(a, 1).Bytes(int(a.Long(4)))
	if fill := byte(a.Int(6)); fill == 0 {
		clear(bytes)
	} else if len(bytes) > 0 {
		bytes[0] = fill
		for done := 1; done < len(bytes); done *= 2 {
			copy(bytes[done:], bytes[:done])
		}
	}
	return 0, nil
}

// copyMemory moves the widest units that both addresses and the size allow.
func copyMemory(_ *thread.Thread, a args) (value, error) {
	from, to, size := address(a, 1), address(a, 4), mem.Addr(a.Long(7))
	gc.Copy(to, from, int(size), uint8(min(bits.TrailingZeros64(uint64(from|to|size)), 3)))
	return 0, nil
}

func copySwapMemory(_ *thread.Thread, a args) (value, error) {
	target := address(a, 4).Bytes(int(a.Long(7)))
	copy(target, address(a, 1).Bytes(len(target)))
	for element := range slices.Chunk(target, int(a.Long(9))) {
		slices.Reverse(element)
	}
	return 0, nil
}
