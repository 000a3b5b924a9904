package jdbc

import (
	"database/sql/driver"
	"strings"
	"time"
	"unsafe"
)

// An allocation for each value would cost more than all the rest of a row. So values share small blocks of memory,
// which are written once and never reused. A value that the caller keeps holds on to its own block and no batch.
const (
	valuesInBlock = 32
	textInBlock   = 512
	// shortText is the length of the longest string that shares blocks.
	shortText = textInBlock / 8
)

// boxes makes the interface values of one type. An interface holds each of these by a pointer.
type boxes[T int64 | float64 | string | time.Time] struct {
	block *[valuesInBlock]T
	free  int
	zero  driver.Value
}

// box returns what driver.Value(v) would.
func (b *boxes[T]) box(v T) driver.Value {
	type emptyInterface struct {
		typ  unsafe.Pointer
		data *T
	}
	if b.free == 0 {
		b.refill()
	}
	b.free--
	boxed, place := b.zero, &b.block[b.free]
	*place = v
	(*emptyInterface)(unsafe.Pointer(&boxed)).data = place
	return boxed
}

func (b *boxes[T]) refill() {
	if b.zero == nil {
		b.zero = *new(T)
	}
	b.block, b.free = new([valuesInBlock]T), valuesInBlock
}

// texts makes strings.
type texts struct {
	block strings.Builder
	boxes boxes[string]
}

func (t *texts) box(text []byte) driver.Value {
	if len(text) > shortText {
		return string(text)
	}
	if t.block.Cap()-t.block.Len() < len(text) {
		t.block.Reset()
		t.block.Grow(textInBlock)
	}
	start := t.block.Len()
	t.block.Write(text)
	return t.boxes.box(t.block.String()[start:])
}
