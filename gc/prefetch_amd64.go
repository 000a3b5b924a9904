package gc

import "github.com/troupe-vm/troupe/internal/platform/mem"

// prefetch starts to bring some memory into the cache, and waits for none of it. It costs a call, so it is for
// several lines at a time. The addresses need not be mapped.
func prefetch(start, end mem.Addr)
