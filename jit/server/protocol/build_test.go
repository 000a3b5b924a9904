package protocol

import (
	"bytes"
	"embed"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestBuildCoversTheOptimizersSource(t *testing.T) {
	// These only decode formats that the JVM specification fixes, or view memory.
	exempt := []string{"classfile", "bytecode", "mutf8", "mem"}
	const ownFiles = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	listing, err := exec.Command("go", "list", "-deps", "-f", ownFiles, "../../internal/ssa", "../../internal/replay").Output()
	if err != nil || len(listing) == 0 {
		t.Fatalf("go list gives %q, %v", listing, err)
	}
	for path := range strings.SplitSeq(strings.TrimSpace(string(listing)), "\n") {
		want, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		covered := slices.ContainsFunc(sources, func(source embed.FS) bool {
			got, err := source.ReadFile(filepath.Base(path))
			return err == nil && bytes.Equal(got, want)
		})
		if !covered && !slices.Contains(exempt, filepath.Base(filepath.Dir(path))) {
			t.Errorf("Build does not cover %s", path)
		}
	}
}
