// Package jdk finds the JDK whose class library and native libraries Troupe runs.
//
// A JDK is recognized by its files alone. Its java command is never started.
package jdk

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/troupe-vm/troupe/internal/platform/vfs"
)

// FeatureRelease is the one Java release whose class library Troupe can boot.
const FeatureRelease = 25

// Home is an installed JDK, or a runtime that jlink made from one.
type Home struct {
	// Dir is the value of java.home: absolute, with symbolic links resolved.
	Dir string
	// Version is the version number alone, such as "25.0.3".
	Version string
	// RuntimeVersion also names the build, as in "25.0.3+9-LTS". A jlinked
	// runtime does not record its build, and repeats Version here.
	RuntimeVersion string
	// Implementor is the vendor, or "" if the release file names none.
	Implementor string
}

// LibDir returns the directory that holds the JDK's native libraries.
func (h Home) LibDir() string { return filepath.Join(h.Dir, "lib") }

// Modules returns the path of the image that holds the JDK's classes.
func (h Home) Modules() string { return filepath.Join(h.Dir, "lib", "modules") }

// Tool returns the path of one of the JDK's commands, such as "javac".
// A jlinked runtime may not have it.
func (h Home) Tool(name string) string { return filepath.Join(h.Dir, "bin", name) }

// At returns the JDK in dir, or an error that says why Troupe cannot use it.
func At(dir string) (Home, error) {
	resolved, err := filepath.Abs(dir)
	if err == nil && !vfs.Contains(resolved) {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return Home{}, fmt.Errorf("%s does not exist", dir)
	} else if err != nil {
		return Home{}, fmt.Errorf("%s is not a JDK: %w", dir, err)
	}
	release, err := vfs.ReadFile(filepath.Join(resolved, "release"))
	if errors.Is(err, fs.ErrNotExist) {
		return Home{}, fmt.Errorf("%s is not a JDK: it has no release file", dir)
	} else if err != nil {
		return Home{}, fmt.Errorf("%s is not a JDK: %w", dir, err)
	}

	home := parseRelease(string(release))
	home.Dir = resolved
	if home.Version == "" {
		return Home{}, fmt.Errorf("%s is not a JDK: its release file has no JAVA_VERSION", dir)
	}
	if versionNumbers(home.Version)[0] != FeatureRelease {
		return Home{}, fmt.Errorf("%s is Java %s, not %d", dir, home.Version, FeatureRelease)
	}
	if _, err := vfs.Stat(home.Modules()); err != nil {
		return Home{}, fmt.Errorf("%s is not a complete JDK: it has no lib/modules", dir)
	}
	return home, nil
}

// parseRelease reads the KEY="value" lines of a release file.
func parseRelease(text string) Home {
	var home Home
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		value = strings.Trim(value, `"`)
		switch key {
		case "JAVA_VERSION":
			home.Version = value
		case "JAVA_RUNTIME_VERSION":
			home.RuntimeVersion = value
		case "IMPLEMENTOR":
			home.Implementor = value
		}
	}
	if home.RuntimeVersion == "" {
		home.RuntimeVersion = home.Version
	}
	return home
}

// versionNumbers returns the dotted numbers that start a version, so that
// "25.0.3-ea" gives 25, 0, 3. There is always one; a malformed one is 0.
func versionNumbers(version string) []int {
	if end := strings.IndexAny(version, "-+_"); end >= 0 {
		version = version[:end]
	}
	var numbers []int
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part)
		numbers = append(numbers, n)
	}
	return numbers
}
