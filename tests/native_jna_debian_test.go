//go:build debian

package tests

import (
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// TestDebianJNA needs Debian's libjna-java and libjna-jni.
func TestDebianJNA(t *testing.T) {
	t.Parallel()
	const jar = "/usr/share/java/jna.jar"
	classes := t.TempDir()
	check(t, jdktest.Javac(jdktest.Home(t), "-cp", jar, "-d", classes, nativeSources+"Jna.java"))
	sameInEveryMode(t, []string{"--enable-native-access=ALL-UNNAMED", "-cp", classes + ":" + jar, "Jna"}, 1000)
}
