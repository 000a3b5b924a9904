package classfile

import (
	"iter"
	"strings"
)

// Parameters yields the field descriptor of each parameter in a well-formed
// method descriptor.
func Parameters(descriptor string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := 1; descriptor[at] != ')'; {
			end := typeEnd(descriptor, at)
			if !yield(descriptor[at:end]) {
				return
			}
			at = end
		}
	}
}

// Result returns the return type in a well-formed method descriptor, "V" for void.
func Result(descriptor string) string {
	at := 1
	for descriptor[at] != ')' { // a class name may contain one too
		at = typeEnd(descriptor, at)
	}
	return descriptor[at+1:]
}

// ParameterSlots returns how many local variables the parameters in a well-formed
// method descriptor take, not counting a receiver.
func ParameterSlots(descriptor string) int {
	slots := 0
	for p := range Parameters(descriptor) {
		slots++
		if p == "J" || p == "D" {
			slots++
		}
	}
	return slots
}

// typeEnd returns the index just past the field descriptor that starts at s[at].
func typeEnd(s string, at int) int {
	for s[at] == '[' {
		at++
	}
	if s[at] == 'L' {
		at += max(strings.IndexByte(s[at:], ';'), 0)
	}
	return at + 1
}
