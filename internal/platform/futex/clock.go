package futex

import _ "unsafe" // for linkname

// Now reads CLOCK_MONOTONIC, in nanoseconds, as C code in the process would.
//
//go:linkname Now runtime.nanotime
func Now() int64
