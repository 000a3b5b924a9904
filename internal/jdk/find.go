package jdk

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// installDir is where Linux distributions install JDKs, one in each subdirectory.
const installDir = "/usr/lib/jvm"

// Find returns the first usable JDK among TROUPE_JAVA_HOME, JAVA_HOME, the
// homes of the java commands on PATH, and /usr/lib/jvm, newest first.
//
// Other releases are skipped, since the user keeps them for other programs.
// TROUPE_JAVA_HOME can only be meant for Troupe, so a wrong one is an error.
func Find() (Home, error) {
	return find(os.Getenv, installDir)
}

func find(getenv func(string) string, installDir string) (Home, error) {
	if dir := getenv("TROUPE_JAVA_HOME"); dir != "" {
		home, err := At(dir)
		if err != nil {
			return Home{}, fmt.Errorf("TROUPE_JAVA_HOME must name a JDK %d: %w", FeatureRelease, err)
		}
		return home, nil
	}

	var s search
	if dir := getenv("JAVA_HOME"); dir != "" {
		if home, ok := s.try(dir); ok {
			return home, nil
		}
	}
	if home, ok := s.firstOnPath(getenv("PATH")); ok {
		return home, nil
	}
	if home, ok := s.newestIn(installDir); ok {
		return home, nil
	}
	return Home{}, fmt.Errorf("no JDK %d found in JAVA_HOME, on PATH or in %s: install one, or set TROUPE_JAVA_HOME to its directory%s",
		FeatureRelease, installDir, strings.Join(s.rejections, ""))
}

// A search remembers why it rejected each candidate, for the error if none is usable.
type search struct {
	rejections []string
}

func (s *search) try(dir string) (Home, bool) {
	home, err := At(dir)
	if err != nil {
		if line := "\n  " + err.Error(); !slices.Contains(s.rejections, line) {
			s.rejections = append(s.rejections, line)
		}
	}
	return home, err == nil
}

func (s *search) firstOnPath(path string) (Home, bool) {
	for _, dir := range filepath.SplitList(path) {
		java := filepath.Join(dir, "java")
		if _, err := os.Stat(java); err != nil {
			continue // one system call, where resolving takes one for each directory
		}
		java, err := filepath.EvalSymlinks(java)
		if err != nil {
			continue
		}
		if home, ok := s.try(filepath.Dir(filepath.Dir(java))); ok {
			return home, true
		}
	}
	return Home{}, false
}

func (s *search) newestIn(dir string) (newest Home, found bool) {
	entries, _ := os.ReadDir(dir) // a missing directory holds no JDK
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			continue
		}
		home, ok := s.try(filepath.Join(dir, entry.Name()))
		if ok && (!found || slices.Compare(versionNumbers(home.Version), versionNumbers(newest.Version)) > 0) {
			newest, found = home, true
		}
	}
	return newest, found
}
