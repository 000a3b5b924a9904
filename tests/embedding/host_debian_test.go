//go:build debian

package embedding

import "testing"

// TestDebianHost needs Debian's libxerial-sqlite-jdbc-java and libxerial-sqlite-jdbc-jni.
func TestDebianHost(t *testing.T) { runHosts(t, "sqlite") }
