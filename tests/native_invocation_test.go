package tests

import (
	"slices"
	"testing"
)

func TestNativeExitHandlerLooksForVM(t *testing.T) {
	t.Parallel()
	args := nativeProgram(t, "AfterEnd")
	for _, ending := range words("return", "exit") {
		in := invocation{args: slices.Concat(args, words(ending))}
		if report := troupe(t).run(t, in).mismatch(reference(t, in, 0)); report != "" {
			t.Errorf("after %s: %s", ending, report)
		}
	}
}
