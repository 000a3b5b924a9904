package jvm

import (
	"math/bits"
	"runtime/debug"

	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// address reads a base, which may be null, and an offset, from argument n on.
func address(a args, n int) mem.Addr { return mem.Addr(a.Ref(n)) + mem.Addr(a.Long(n+1)) }

// addMemoryAccess adds Unsafe's natives for blocks of memory.
func (n *Natives) addMemoryAccess(table methods) {
	table["fullFence"] = func(*thread.Thread, args) (value, error) {
		mem.Fence()
		return 0, nil
	}
	table["allocateMemory0"] = func(_ *thread.Thread, a args) (value, error) {
		if !n.Options.Diagnostics.TracksNativeMemory() {
			n.shareWithStubs(layout.CMalloc, func() mem.Addr { return gate.Symbol("malloc") })
			n.shareWithStubs(layout.CFree, func() mem.Addr { return gate.Symbol("free") })
		}
		return value(gate.Malloc(int(a.Long(1)))), nil
	}
	table["reallocateMemory0"] = func(_ *thread.Thread, a args) (value, error) {
		return value(gate.Realloc(mem.Addr(a.Long(1)), int(a.Long(3)))), nil
	}
	table["freeMemory0"] = func(_ *thread.Thread, a args) (value, error) {
		gate.Free(mem.Addr(a.Long(1)))
		return 0, nil
	}
	table["setMemory0"], table["copyMemory0"], table["copySwapMemory0"] = guarded(setMemory), guarded(copyMemory), guarded(copySwapMemory)
}

// unsafeAccessor returns the implementation of m if that is one of Unsafe's accessors, or else nil.
func unsafeAccessor(m *model.Method) thread.Native {
	op := intrinsic.Find(m.Class().Name(), m.Name(), m.Descriptor())
	kind := op.Kind
	switch op.ID {
	case intrinsic.Get:
		return offHeapGuarded(func(_ *thread.Thread, a args) (value, error) {
			v := model.Load(address(a, 1), kind)
			if kind == layout.Boolean {
				v = model.Bool(v != 0)
			}
			return v, nil
		})
	case intrinsic.Put:
		return offHeapGuarded(func(_ *thread.Thread, a args) (value, error) {
			model.Store(address(a, 1), kind, a.Value(4, kind))
			if op.Order == intrinsic.Volatile {
				mem.Fence()
			}
			return 0, nil
		})
	case intrinsic.CompareAndSet:
		return offHeapGuarded(func(_ *thread.Thread, a args) (value, error) {
			return model.Bool(exchange(a, kind) == a.Slot(4)), nil
		})
	case intrinsic.CompareAndExchange:
		return offHeapGuarded(func(t *thread.Thread, a args) (value, error) {
			return model.FromSlot(t.Space.Base, exchange(a, kind), kind), nil
		})
	}
	return nil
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
				model.MarkCard(model.BaseOf(at), at)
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

// setMemory stores the widest units that the address and the size allow.
func setMemory(_ *thread.Thread, a args) (value, error) {
	to, size, fill := address(a, 1), int(a.Long(4)), byte(a.Int(6))
	if fill == 0 || size == 0 {
		clear(to.Bytes(size))
		return 0, nil
	}
	shift := widestShift(to | mem.Addr(size))
	unit := [...]layout.Kind{layout.Byte, layout.Short, layout.Int, layout.Long}[shift]
	model.Store(to, unit, model.Value(uint64(fill)*0x0101010101010101))
	for done := 1 << shift; done < size; done *= 2 {
		gc.Copy(to+mem.Addr(done), to, min(done, size-done), shift)
	}
	return 0, nil
}

// widestShift returns the logarithm of the widest unit, up to a long, that divides n.
func widestShift(n mem.Addr) uint8 { return uint8(min(bits.TrailingZeros64(uint64(n)), 3)) }

// copyMemory moves the widest units that both addresses and the size allow.
func copyMemory(_ *thread.Thread, a args) (value, error) {
	from, to, size := address(a, 1), address(a, 4), mem.Addr(a.Long(7))
	gc.Copy(to, from, int(size), widestShift(from|to|size))
	return 0, nil
}

// copySwapMemory loads and stores each element once and whole, so that a racing reader sees only values that were written.
func copySwapMemory(_ *thread.Thread, a args) (value, error) {
	from, to, size := address(a, 1), address(a, 4), int(a.Long(7))
	switch a.Long(9) {
	case 2:
		copySwapped(to, from, size, bits.ReverseBytes16)
	case 4:
		copySwapped(to, from, size, bits.ReverseBytes32)
	default:
		copySwapped(to, from, size, bits.ReverseBytes64)
	}
	return 0, nil
}

func copySwapped[T uint16 | uint32 | uint64](to, from mem.Addr, size int, swap func(T) T) {
	count := size / mem.SizeOf[T]()
	target, source := mem.Slice[T](to, count), mem.Slice[T](from, count)
	if to-from < mem.Addr(size) { // the target starts inside the source
		for i := count - 1; i >= 0; i-- {
			target[i] = swap(source[i])
		}
		return
	}
	for i, element := range source {
		target[i] = swap(element)
	}
}
