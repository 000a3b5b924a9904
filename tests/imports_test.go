package tests

import (
	"go/build"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/troupe-vm/troupe"

// imports maps each of the module's packages to those of them that it imports. The root is ".".
func imports(t *testing.T) map[string][]string {
	t.Helper()
	all := map[string][]string{}
	check(t, fs.WalkDir(os.DirFS(".."), ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if entry.Name() == "testdata" || slices.Contains(words(".git", "bin", "build", "dist"), dir) {
			return fs.SkipDir
		}
		if p, _ := build.ImportDir(filepath.Join("..", dir), 0); len(p.GoFiles) > 0 {
			all[dir] = nil
			for _, name := range p.Imports {
				if rest, ours := strings.CutPrefix(name, module); ours {
					all[dir] = append(all[dir], path.Join(".", rest))
				}
			}
		}
		return nil
	}))
	return all
}

// layers reads the table of packages in the manual, so that the two cannot disagree.
func layers(t *testing.T) map[string]int {
	t.Helper()
	manual, err := os.ReadFile("../docs/architecture.md")
	check(t, err)
	_, section, _ := strings.Cut(string(manual), "## Packages")
	section, _, _ = strings.Cut(section, "\n## ")
	rows := map[string]int{}
	for row, cell := range regexp.MustCompile(`(?m)^\|[^|]*`).FindAllString(section, -1) {
		for _, name := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(cell, -1) {
			rows[path.Clean(name[1])] = row
		}
	}
	return rows
}

func TestImportsPointDown(t *testing.T) {
	rows := layers(t)
	rowOf := func(name string) int {
		for within := name; ; within = path.Dir(within) {
			if row, listed := rows[within]; listed && (within != "." || name == ".") {
				return row
			} else if within == "." {
				t.Fatalf("%s is not in the table of packages in docs/architecture.md", name)
			}
		}
	}
	for name, imported := range imports(t) {
		row := rowOf(name)
		for _, other := range imported {
			if rowOf(other) < row {
				t.Errorf("%s imports %s, which is above it in docs/architecture.md", name, other)
			}
		}
	}
}

func TestImportsKeepApart(t *testing.T) {
	all := imports(t)
	var reaches func(from, to string) bool
	reaches = func(from, to string) bool {
		return from == to || slices.ContainsFunc(all[from], func(next string) bool { return reaches(next, to) })
	}
	for _, c := range []struct{ from, to, why string }{
		{"jit/internal/baseline", "internal/model", "a compiler sees the VM only through jit/internal/frontend"},
		{"jit/internal/ssa", "internal/model", "a compiler sees the VM only through jit/internal/frontend"},
		{"cmd/troupe-jitserver", "internal/model", "the server has no VM"},
		{"cmd/troupe", ".", "the launcher starts sooner without the embedding API and its metrics"},
	} {
		if _, exists := all[c.to]; !exists || all[c.from] == nil {
			t.Errorf("there is no %s, or no %s", c.from, c.to)
		} else if reaches(c.from, c.to) {
			t.Errorf("%s depends on %s, but %s", c.from, c.to, c.why)
		}
	}
}
