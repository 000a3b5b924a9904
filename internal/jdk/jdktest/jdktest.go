// Package jdktest gives tests the installed JDK and its compiler.
package jdktest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk"
)

var find = sync.OnceValues(jdk.Find)

// Home returns the JDK that Troupe would run. The test fails if there is none.
func Home(t testing.TB) jdk.Home {
	t.Helper()
	home, err := find()
	if err != nil {
		t.Fatal(err)
	}
	return home
}

// Compile compiles sources together and returns the directory of their class
// files, which lasts as long as the test. Each source is either the path of a
// file, ending in ".java", or the text of a compilation unit.
func Compile(t testing.TB, sources ...string) string {
	t.Helper()
	classes := t.TempDir()
	args := []string{"-g", "-d", classes}
	for _, source := range sources {
		if !strings.HasSuffix(source, ".java") {
			source = save(t, source)
		}
		args = append(args, source)
	}
	if err := Javac(Home(t), args...); err != nil {
		t.Fatal(err)
	}
	return classes
}

// Javac runs the JDK's compiler. Its diagnostics are in the error.
func Javac(home jdk.Home, args ...string) error {
	// A short run is over before C2 or a concurrent collector could pay for itself.
	quick := []string{"-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-encoding", "UTF-8"}
	if out, err := exec.Command(home.Tool("javac"), append(quick, args...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("javac: %w\n%s", err, out)
	}
	return nil
}

// save writes a compilation unit to a file with the name that javac expects.
func save(t testing.TB, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), unitName(source)+".java")
	if err := os.WriteFile(path, []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// unitName returns the name of the unit's public top-level type, or else of its first.
func unitName(source string) string {
	const declaration = `\b(?:class|interface|enum|record)\s+([\pL_$][\pL\d_$]*)`
	outline := topLevel(source)
	if regexp.MustCompile(`\bmodule\s+[\w.]+\s*\{`).MatchString(outline) {
		return "module-info"
	}
	for _, pattern := range []string{`\bpublic\b[^{;]*?` + declaration, declaration} {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(outline); match != nil {
			return match[1]
		}
	}
	return "Main"
}

// topLevel returns source without comments, literals and whatever is inside braces.
func topLevel(source string) string {
	noise := regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|""".*?"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`)
	var outline strings.Builder
	depth := 0
	for _, r := range noise.ReplaceAllString(source, " ") {
		if depth == 0 {
			outline.WriteRune(r)
		}
		switch r {
		case '{':
			depth++
		case '}':
			depth--
		}
	}
	return outline.String()
}
