package jdk

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// install lays out the least that jlink leaves in a runtime.
func install(t *testing.T, dir, version string) string {
	t.Helper()
	write(t, filepath.Join(dir, "release"), "JAVA_VERSION=\""+version+"\"\r\nMODULES=\"java.base\"\n")
	write(t, filepath.Join(dir, "lib", "modules"), "")
	write(t, filepath.Join(dir, "bin", "java"), "")
	return dir
}

func TestFind(t *testing.T) {
	old := install(t, t.TempDir(), "17.0.15")
	first := install(t, t.TempDir(), "25.0.1")
	second := install(t, t.TempDir(), "25-ea")
	linked := t.TempDir()
	if err := os.Symlink(filepath.Join(second, "bin", "java"), filepath.Join(linked, "java")); err != nil {
		t.Fatal(err)
	}
	system := t.TempDir()
	for _, version := range []string{"1.8.0_402", "25.0.10", "25.0.9", "26"} {
		install(t, filepath.Join(system, version), version)
	}

	type env = map[string]string
	for _, c := range []struct {
		name, installDir string
		env              env
		version, err     string
	}{
		{"own variable first", system, env{"TROUPE_JAVA_HOME": first, "JAVA_HOME": second}, "25.0.1", ""},
		{"own variable is strict", system, env{"TROUPE_JAVA_HOME": old}, "", "is Java 17.0.15, not 25"},
		{"JAVA_HOME before PATH", system, env{"JAVA_HOME": first, "PATH": linked}, "25.0.1", ""},
		{"PATH through a link", system, env{"JAVA_HOME": old, "PATH": old + "/bin:" + linked}, "25-ea", ""},
		{"newest installed", system, env{"JAVA_HOME": old}, "25.0.10", ""},
		{"none", t.TempDir(), env{"JAVA_HOME": old}, "", "set TROUPE_JAVA_HOME to its directory\n  " + old + " is Java 17"},
	} {
		t.Run(c.name, func(t *testing.T) {
			home, err := find(func(key string) string { return c.env[key] }, c.installDir)
			if home.Version != c.version || home.RuntimeVersion != c.version {
				t.Errorf("found %+v, want version %q", home, c.version)
			}
			if (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Errorf("error %v, want %q", err, c.err)
			}
		})
	}
}

func TestAtSaysWhatIsMissing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "jdk")
	expect := func(want string) {
		t.Helper()
		if _, err := At(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
	expect("does not exist")
	write(t, filepath.Join(dir, "README"), "")
	expect("no release file")
	write(t, filepath.Join(dir, "release"), "")
	expect("no JAVA_VERSION")
	write(t, filepath.Join(dir, "release"), "JAVA_VERSION=\"25\"\nJAVA_RUNTIME_VERSION=\"25+36\"\n")
	expect("no lib/modules")
	write(t, filepath.Join(dir, "lib", "modules"), "")
	if home, err := At(dir); err != nil || home.RuntimeVersion != "25+36" {
		t.Errorf("At = %+v, %v", home, err)
	}
}
