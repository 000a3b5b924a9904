package replay

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/scratch"
)

// ErrMalformed says that bytes are not what this build writes.
var ErrMalformed = errors.New("the message is malformed")

// coder writes a value or reads one. Each type has one function for both, so the two cannot
// drift apart. Reading panics with ErrMalformed.
type coder struct {
	reading bool
	symbols []Symbol
	data    []byte
	hints   []byte
	// progress is nil if hints are not wanted.
	progress progress
	// profiles is where counters are read into. It may be nil.
	profiles *scratch.Slab[layout.Counters]
}

var writers = sync.Pool{New: func() any { return new(coder) }}

// newWriter returns an empty coder with the buffers of an earlier one.
func newWriter() *coder { return writers.Get().(*coder) }

func (c *coder) empty() { *c = coder{symbols: c.symbols[:0], data: c.data[:0], hints: c.hints[:0]} }

// release ends the use of a coder from newWriter, and of what it has written.
func (c *coder) release() {
	c.empty()
	writers.Put(c)
}

// progress follows the two hints that change as a VM runs. Each method returns the value to use.
type progress interface {
	initialized(class layout.Offset, reported bool) bool
	notOverridden(method layout.Offset, reported bool) bool
}

// recoverMalformed is deferred.
func recoverMalformed(err *error) {
	if reason := recover(); reason == ErrMalformed { //nolint:errorlint // it is never wrapped
		*err = ErrMalformed
	} else if reason != nil {
		panic(reason)
	}
}

func require(wellFormed bool) {
	if !wellFormed {
		panic(ErrMalformed)
	}
}

type integer interface {
	~int | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

func numbers[T integer](c *coder, values ...*T) {
	for _, v := range values {
		number(c, v)
	}
}

func number[T integer](c *coder, v *T) {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, int64(*v))
		return
	}
	n, size := binary.Varint(c.data)
	require(size > 0 && int64(T(n)) == n)
	*v, c.data = T(n), c.data[size:]
}

func (c *coder) flags(values ...*bool) {
	var bits uint16
	for i, v := range values {
		if *v {
			bits |= 1 << i
		}
	}
	numbers(c, &bits)
	if c.reading {
		for i, v := range values {
			*v = bits>>i&1 != 0
		}
	}
}

// count codes a length. Each item takes at least a byte or a symbol, which bounds what reading allocates.
func (c *coder) count(n int) int {
	numbers(c, &n)
	require(!c.reading || n >= 0 && n <= len(c.data)+len(c.symbols))
	return n
}

// bytes shares memory with what is read.
func (c *coder) bytes(v *[]byte) {
	if n := c.count(len(*v)); c.reading {
		require(n <= len(c.data))
		*v, c.data = slices.Clip(c.data[:n]), c.data[n:]
	} else {
		c.data = append(c.data, *v...)
	}
}

func (c *coder) texts(values ...*string) {
	for _, v := range values {
		if !c.reading {
			c.count(len(*v))
			c.data = append(c.data, *v...)
			continue
		}
		var raw []byte
		c.bytes(&raw)
		*v = string(raw)
	}
}

func list[T any](c *coder, items *[]T, each func(*coder, *T)) {
	if n := c.count(len(*items)); c.reading && n > 0 {
		require(n <= mostItems)
		*items = make([]T, n)
	} else if c.reading {
		*items = nil
	}
	for i := range *items {
		each(c, &(*items)[i])
	}
}

func symbol[T ~uint32 | ~int32](c *coder, kind symbolKind, v *T) {
	if !c.reading {
		c.symbols = append(c.symbols, symbolOf(kind, *v))
		return
	}
	// Replay pairs whole symbols. If two could be read as one value, an entry would not say what its code relies on.
	require(len(c.symbols) > 0 && c.symbols[0] == symbolOf(kind, c.symbols[0].value()))
	*v, c.symbols = T(c.symbols[0].value()), c.symbols[1:]
}

func (c *coder) optionalClass(v *layout.Offset) {
	if !c.reading && *v == 0 || c.reading && len(c.symbols) > 0 && c.symbols[0] == Symbol(absentClassSymbol) {
		symbol(c, absentClassSymbol, v)
	} else {
		symbol(c, classSymbol, v)
	}
}

// hint runs code so that it reads or writes the hints, in place of the data.
func (c *coder) hint(code func()) {
	if c.progress != nil {
		c.data, c.hints = c.hints, c.data
		code()
		c.data, c.hints = c.hints, c.data
	}
}
