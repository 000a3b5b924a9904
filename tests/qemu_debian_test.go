//go:build debian

package tests

import (
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// TestDebianQEMU needs Debian's qemu-user-static. The program has code freed, and its addresses used again.
func TestDebianQEMU(t *testing.T) {
	t.Parallel()
	classes := jdktest.Compile(t, "testdata/codecache/Crowded.java")
	crowdCodeCache(t, classes, "@0 optimized",
		"qemu-x86_64-static", string(troupe(t)), "-Xshare:off", "-XX:ReservedCodeCacheSize=400k", "-Xjit:verbose,exclude={Crowded.lambda*}")
}
