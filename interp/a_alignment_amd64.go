package interp

// The interpreter's loop is a sixth slower if it starts in the middle of a cache line. Go aligns a function to only
// half a line, and has no directive for more. A linker flag would not reach go install, or a host's own build.
//
// Assembly can ask for more, and the linker lays a package out in a fixed order:
//
//	plain Go functions
//	assembly                  padBeforeLoop, which fills exactly one cache line
//	instantiated functions    interpret[running] must be the first
//
// The last are in the order in which the compiler reads their bodies. It starts with the methods of the first generic type
// that the package mentions, and the generic functions that those call. It looks at the initializers of variables before
// anything else, and at files in order of name. So this file's name must come first.
//
// None of that depends on the rest of the program, but Go does not promise it. If it changes, only speed
// is lost, and TestInterpreterStartsOnACacheLine in package tests fails.

var _ = firstInstantiated[running]{}

type firstInstantiated[P mode] struct{}

// Mention is never called, so the linker drops it.
func (firstInstantiated[P]) Mention() { interpret[P](nil, nil, nil) }

func padBeforeLoop()

// The linker would drop the padding too, if nothing called it.
func init() { padBeforeLoop() }
