package main

// Calling C links the real cgo runtime, in place of purego's.

// static int answer(void) { return 42; }
import "C"

func init() { expect(C.answer() == 42, "cgo does not work") }
