package ssa

import (
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// A read in each call of the method weighs callWeight. One that is too rare to weigh anything is not reported.
const callWeight, mostWeight = 4, 1 << 10

// noteRead records that the current block reads a reference field of an instance.
func (b *builder) noteRead(holder layout.Offset, offset int32) {
	weight := int32(math.Min(b.block.frequency*callWeight, mostWeight))
	i := slices.IndexFunc(b.hotFields, func(f frontend.HotField) bool { return f.Holder == holder && f.Offset == offset })
	if i >= 0 {
		b.hotFields[i].Weight = min(b.hotFields[i].Weight+weight, mostWeight)
	} else if weight > 0 {
		b.hotFields = append(b.hotFields, frontend.HotField{Holder: holder, Offset: offset, Weight: weight})
	}
}
