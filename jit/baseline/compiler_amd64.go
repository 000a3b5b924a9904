// Package baseline compiles a body to machine code in one pass.
package baseline

import "github.com/troupe-vm/troupe/jit/frontend"

// Compiler holds the buffers that compilations reuse.
type Compiler struct{}

// Accepts reports whether the body can be compiled.
func Accepts(*frontend.Request) bool { return false }

// Compile translates a body that Accepts accepts.
func (c *Compiler) Compile(frontend.VM, *frontend.Request) *frontend.Code { return nil }
