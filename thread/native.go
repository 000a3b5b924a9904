package thread

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Native is a native method's implementation. It runs with VM access, in a handle
// scope of its own, while the method's frame is on top of the stack.
type Native func(t *Thread, args Args) (model.Value, error)

// Args reads a native method's arguments from its frame, where the collector keeps
// them current. They are numbered as locals: the receiver is 0, and a long or
// double takes two numbers.
type Args struct {
	first, base mem.Addr
}

// ArgsAt returns the arguments of which the first is in the given slot.
func (t *Thread) ArgsAt(first mem.Addr) Args { return Args{first, t.Space.Base} }

// First is the address of the first argument's slot.
func (a Args) First() mem.Addr { return a.first }

// Slot returns argument n as the frame holds it.
func (a Args) Slot(n int) uint64 { return *(a.first - mem.Addr(n)*layout.SlotSize).U64() }

// Value returns argument n, which is of the given kind.
func (a Args) Value(n int, kind layout.Kind) model.Value {
	return model.FromSlot(a.base, a.Slot(n), kind)
}

// Ref returns a reference argument.
func (a Args) Ref(n int) model.Ref { return model.Widen(a.base, layout.NarrowRef(a.Slot(n))) }

// Int returns an int argument, or a smaller integer.
func (a Args) Int(n int) int32 { return int32(a.Slot(n)) }

// Long returns a long argument.
func (a Args) Long(n int) int64 { return int64(a.Slot(n)) }

// Bool returns a boolean argument.
func (a Args) Bool(n int) bool { return uint8(a.Slot(n)) != 0 }
