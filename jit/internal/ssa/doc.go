// Package ssa is the optimizing compiler.
//
// It sees the VM only through a frontend.Oracle, and returns a frontend.Code. A compilation has three stages:
//
//   - Build (build.go) turns the lowered instructions and their profile into SSA form, in one forward walk. That
//     walk also inlines, folds constants, numbers values, tracks types and forwards loads, because each of those
//     feeds the others: a folded method handle gives a known target, whose inlined body gives more constants.
//   - The passes (the table in passes.go) rewrite the graph. Most work on loops or on allocations.
//   - Lower (lower.go) turns the graph into machine IR. Package backend makes code and safepoint maps of that.
//
// # Speculation
//
// The code has no path for anything that the profile has not seen, exceptions included (throw.go). In its place is a
// guard: a test that deoptimizes if it fails, so that the interpreter carries on. Each guard has a frameState, which
// says what every live slot of the interpreter's frames must then hold. There are two kinds of guard:
//
//   - A check, as for null or a range, lets the interpreter throw. The code stays valid.
//   - An uncommon trap protects a speculation, such as "this branch is never taken". When it fires, the code is
//     discarded and the trap is counted at its site. The next compilation does not speculate there.
//
// Facts about the class hierarchy and about static finals are not tested at all. The code lists them as
// assumptions, and package jit invalidates it when one stops being true.
//
// # An example
//
//	static int sum(int[] a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }
//
// is built as follows, with frame states left out:
//
//	b0  v1 = param.L; v2 = param.I; loopentry; goto
//	b1  v3 = phi.I [0 v8]; v4 = phi.I [0 v7]; poll; if [v3 v2] >=
//	b2  guard [v1 0] !=; v5 = length.I [v1]; guard [v3 v5] <u
//	    v6 = loadelement.I [v1 v3]; v7 = add.I [v4 v6]; v8 = add.I [v3 1]; goto
//	b3  return [v4]
//
// "hoist invariants" moves the null check and the length to b0, where the guard takes the loopentry's state.
// "remove range checks" replaces the second guard by one in b0, that n-1 is below the length. Now b2 has no guards,
// so "vectorize" puts a vector loop before b1, and b2 only does the last few elements. "fold null checks" drops the null
// check, and lets the load of the length fault in its place. The first three steps each need the one before.
//
// # Reading a dump
//
// -Xjit:dump prints the graph after each stage, and testdata has many examples. A line is
//
//	v7 = load.I<B> [v2] #17 @2:4[v1 v2] @1:9[v3] {v3: [v1] locks 0}
//
// That is the value, its operation and kind, the kind in memory if it differs, its arguments and its aux. Each @ is
// an interpreter frame, innermost first: a body, an instruction index and the live values. Braces hold a virtual
// object's fields. A guard shows the relation that must hold, and "trap" if it is an uncommon trap. In a frame
// state, v1+5 is an addition that is left to deoptimization.
package ssa
