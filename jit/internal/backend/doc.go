// Package backend turns the optimizer's machine IR into code and frame maps, for any instruction set.
//
// The IR (ir.go) is three-address code on virtual registers, in SSA form, with the blocks in the order of their code.
// It is the same for every instruction set. Its operations are either single instructions on most processors, or
// sequences that each processor does in its own way, such as taking a lock. Memory order is explicit: an access says
// which order it needs, and so does a fence, even where that costs nothing.
//
// An instruction set is a package that implements [ISA]. [Compile] has five steps:
//
//	constrain   the ISA says where each operand may be, and which registers an instruction needs for itself
//	liveness    finds how far each value is from its next use (liveness.go)
//	allocate    gives each operand a location, and adds moves (regalloc.go, edges.go)
//	check       if asked, proves that each operand is where the allocator says (check.go)
//	emit        has the ISA encode each instruction, and makes the frame maps (emit.go, safepoint.go)
//
// For example, a[i] + 1 goes through these forms on amd64:
//
//	v3 = load.I [v1 + v2<<2 + 16]     rsi = load.I [rsi + rdi<<2 + 16]     lea rax, [r14+rsi*8]
//	                                                                       mov esi, [rax+rdi*4+16]
//	v4 = add.I v3, 1                  rsi = add.I rsi, 1                   add esi, 1
package backend
