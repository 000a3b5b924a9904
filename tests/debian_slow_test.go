//go:build slow

package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// TestSlowDebian runs each script in testdata/debian under the JDK and under a home
// from troupe jdk. A script's first line names the Debian packages that it needs.
func TestSlowDebian(t *testing.T) {
	sources, overlay := absolute(t, "testdata/debian"), makeHome(t, troupe(t), "jdk")
	scripts, err := filepath.Glob(filepath.Join(sources, "*.sh"))
	check(t, err)
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".sh"), func(t *testing.T) {
			under := func(home string) result {
				start := time.Now()
				defer func() { t.Logf("%.1f s under %s", time.Since(start).Seconds(), home) }()
				return vm("sh").run(t, invocation{args: words("-e", script), longer: 5 * time.Minute, env: words(
					"JAVA_HOME="+home, "PATH="+filepath.Join(home, "bin")+":"+os.Getenv("PATH"), "SOURCES="+sources, "JARS=/usr/share/java", "DISPLAY=")})
			}
			want := under(jdktest.Home(t).Dir)
			if want.status != 0 || want.stdout == "" {
				t.Fatalf("it fails on HotSpot; are its packages installed?\n%s%s", head(want.stdout), head(want.stderr))
			}
			if report := under(overlay).mismatch(want); report != "" {
				t.Error(report)
			}
		})
	}
}
