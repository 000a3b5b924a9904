//go:build slow

package tests

import (
	"slices"
	"testing"
)

// The string takes 1.4 GB, and more than 2 GB in UTF-8.
func TestSlowCheckJNIWarnsOfACutLength(t *testing.T) {
	args := slices.Concat(words("-Xcheck:jni", "-Xmx3g"), nativeProgram(t, "CheckJni"), words("huge string"))
	troupe(t).run(t, invocation{args: args}).expect(t, 0, "length 2147483649 is reporting a reduced length of 2147483646", "survived")
}
