// Package baseline compiles a body to machine code in one pass.
//
// The code keeps the interpreter's frame, and never calls the runtime. On every
// slow path it exits, and the interpreter runs the same instruction again in
// the same frame. Two rules follow: an instruction has no effect before its last
// check, and each result is stored in its slot at once. Registers only hold
// copies of slots, so they can be forgotten at any time.
//
// Inlining rests on the same rules. A small callee is compiled in place, on the
// slots that its frame would have had. Its slow paths give up and make the real
// call, which is sound as long as it has had no effect yet. So an inlined method
// is never seen on a stack, and needs no deoptimization.
//
// Nothing here depends on the processor. Code is emitted through a macro
// assembler, which package masm declares and package amd64 implements.
package baseline
