package jit

import (
	"fmt"
	"os"
	"syscall"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// openPerfMap opens the file in which Linux perf looks for the names of generated code.
func openPerfMap() (*os.File, error) {
	return os.OpenFile(fmt.Sprintf("/tmp/perf-%d.map", os.Getpid()), os.O_WRONLY|os.O_CREATE|os.O_APPEND|syscall.O_NOFOLLOW, 0o600)
}

func (c *Compiler) name(code mem.Region, tier string, what fmt.Stringer) {
	if c.perfMap != nil {
		fmt.Fprintf(c.perfMap, "%x %x %s [%s]\n", uintptr(code.Start), code.Size, what, tier)
	}
}
