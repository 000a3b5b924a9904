package thread

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A pin keeps an array of primitives alive and in place, so that C can use its elements without VM access. Each
// thread has a stack of them. Pushing needs access. Popping does not: a collector that still sees the pin only leaves the array alone.

const (
	// MaxPins is how many JNI critical regions a thread can be in.
	MaxPins = 1 << 12
	pinSize = 8
	// pinSpace leaves room beyond MaxPins for the arguments of a downcall.
	pinSpace = 2 * MaxPins * pinSize
)

func (t *Thread) pins() []model.Ref {
	c := t.Context
	return mem.Slice[model.Ref](mem.Addr(c.PinStart), int(c.PinTop-c.PinStart)/pinSize)
}

// Pins yields the arrays that t has pinned. It is at rest, though it may be dropping pins.
func (t *Thread) Pins(yield func(model.Ref) bool) {
	for _, array := range t.pins() {
		if array != model.Null && !yield(array) {
			return
		}
	}
}

// HasPins reports whether t is in a critical region.
func (t *Thread) HasPins() bool { return len(t.pins()) > 0 }

// Pin keeps an array in place until Unpin, or until t ends.
func (t *Thread) Pin(array model.Ref) error {
	c := t.Context
	if c.PinTop >= c.PinLimit {
		return model.OutOfMemoryError.With("more than %d critical regions in one thread", MaxPins)
	}
	*mem.At[model.Ref](mem.Addr(c.PinTop)) = array
	c.PinTop += pinSize
	return nil
}

// Unpin undoes one Pin of an array, if t has any.
func (t *Thread) Unpin(array model.Ref) {
	pins := t.pins()
	if i := slices.Index(pins, array); i >= 0 {
		copy(pins[i:], pins[i+1:])
		t.Context.PinTop -= pinSize
	}
}
