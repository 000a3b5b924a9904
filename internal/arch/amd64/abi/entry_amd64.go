package abi

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

const interpreterStub, methodEntry = layout.InterpreterStub, layout.MethodEntry //nolint:unused // by the assembly

// CallInterpreter returns the entry of every method that has no code. It jumps to the stub at layout.InterpreterStub.
//
// That stub has another address in each VM. This one is a part of the executable, so it is the same in every run of most builds,
// and a VM need not write it into each method of a snapshot, which would make it copy all of their pages.
func CallInterpreter() mem.Addr

// StoreArguments returns the RegisterEntry of every method that has no optimized code. It is a part of the executable for the same reason.
func StoreArguments() mem.Addr
