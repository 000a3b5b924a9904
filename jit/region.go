package jit

import "github.com/troupe-vm/troupe/internal/platform/mem"

// CacheRegion is the addresses at which compiled code runs.
func (c *Compiler) CacheRegion() mem.Region { return c.cache.Region() }
