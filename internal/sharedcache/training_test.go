package sharedcache

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOutputsAreWrittenThroughLinks(t *testing.T) {
	for name, write := range map[string]func(path string) error{
		"archive":    func(path string) error { return replaceFile(path, [][]byte{[]byte("Written")}) },
		"class list": func(path string) error { return WriteClassList(path, []string{"Written"}) },
	} {
		target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
		for _, err := range []error{os.WriteFile(target, nil, 0o644), os.Symlink(target, link), write(link)} {
			if err != nil {
				t.Fatal(err)
			}
		}
		if text, err := os.ReadFile(target); !strings.Contains(string(text), "Written") {
			t.Errorf("%s: the link's target has %q, %v", name, text, err)
		}
	}
}
