package jit

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/model"
)

// programCache keeps the programs that compilers have asked for lately. Unpacking
// one allocates, and most compilations look at the same few callees.
type programCache [2048]atomic.Pointer[cachedProgram]

type cachedProgram struct {
	body    *model.Body
	program *ir.Program
}

func (c *programCache) of(body *model.Body) *ir.Program {
	entry := &c[int(body.ID()/model.StoredAlign)%len(c)]
	cached := entry.Load()
	if cached == nil || cached.body != body {
		cached = &cachedProgram{body, body.Program()}
		entry.Store(cached)
	}
	return cached.program
}

// clear comes before bodies are freed, since others may take their places.
func (c *programCache) clear() {
	for i := range c {
		c[i].Store(nil)
	}
}
