// Package ssa is the optimizing compiler.
//
// It reads the lowered instructions and the profile that baseline code gathered,
// and builds SSA form in one forward walk. That walk does most of the work: it
// inlines, folds constants and known objects, numbers values, tracks types and
// forwards loads, since each of those feeds the others. A short table of passes
// follows, and one last walk both allocates registers and writes machine code.
//
// Optimized code has no rare paths. Whatever the profile
// has not seen is a guard: a test that, if it fails, has the runtime rebuild the
// interpreter's frames from a State and go on there. What it takes from the
// class hierarchy and from static finals it lists as assumptions instead.
package ssa
