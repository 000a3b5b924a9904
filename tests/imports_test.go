package tests

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/troupe-vm/troupe"

// packages returns the module's packages by folder. The root is ".".
func packages(t *testing.T) map[string]*build.Package {
	t.Helper()
	all := map[string]*build.Package{}
	check(t, fs.WalkDir(os.DirFS(".."), ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if entry.Name() == "testdata" || slices.Contains(words(".git", "bin", "build", "dist"), dir) {
			return fs.SkipDir
		}
		if _, err := os.Stat(filepath.Join("..", dir, "go.mod")); err == nil && dir != "." {
			return fs.SkipDir // another module
		}
		if p, _ := build.ImportDir(filepath.Join("..", dir), 0); len(p.GoFiles) > 0 {
			all[dir] = p
		}
		return nil
	}))
	return all
}

// ownImports returns the folders of the module's packages that p imports.
func ownImports(p *build.Package) (dirs []string) {
	for _, name := range p.Imports {
		if rest, ours := strings.CutPrefix(name, module); ours {
			dirs = append(dirs, path.Join(".", rest))
		}
	}
	return dirs
}

func isWithin(dir, tree string) bool { return strings.HasPrefix(dir+"/", tree+"/") }

// layers returns every package, highest first. It reads the first column of the
// table in docs/architecture.md, so that the page and the code cannot disagree.
func layers(t *testing.T) (order []string) {
	t.Helper()
	page, err := os.ReadFile("../docs/architecture.md")
	check(t, err)
	_, section, _ := strings.Cut(string(page), "\n## Packages")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, cell := range regexp.MustCompile(`(?m)^\|[^|]*`).FindAllString(section, -1) {
		for _, name := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(cell, -1) {
			order = append(order, name[1])
		}
	}
	return order
}

func TestImportsPointDown(t *testing.T) {
	const table = "the table of packages in docs/architecture.md"
	all, order := packages(t), layers(t)
	for rank, name := range order {
		if all[name] == nil {
			t.Errorf("%s lists %s, which is not a package", table, name)
		} else if slices.Index(order, name) != rank {
			t.Errorf("%s lists %s twice", table, name)
		}
	}
	for name, p := range all {
		rank := slices.Index(order, name)
		if rank < 0 {
			t.Errorf("add %s to %s, after all that import it and before all that it imports", name, table)
			continue
		}
		for _, other := range ownImports(p) {
			if slices.Contains(order[:rank], other) {
				t.Errorf("%s imports %s, which comes before it in %s", name, other, table)
			}
		}
	}
}

func TestImportsKeepApart(t *testing.T) {
	all := packages(t)
	var reaches func(from, to string) bool
	reaches = func(from, to string) bool {
		return from == to || slices.ContainsFunc(ownImports(all[from]), func(next string) bool { return reaches(next, to) })
	}
	for _, c := range []struct{ from, to, why string }{
		{"jit/internal/baseline", "internal/model", "a compiler sees the VM only through jit/internal/frontend"},
		{"jit/internal/baseline", "internal/arch/amd64", "it emits code only through jit/internal/baseline/masm"},
		{"jit/internal/ssa", "internal/model", "a compiler sees the VM only through jit/internal/frontend"},
		{"cmd/troupe-jitserver", "internal/model", "the server has no VM"},
		{"cmd/troupe", ".", "the launcher starts sooner without the embedding API and its metrics"},
	} {
		if all[c.from] == nil || all[c.to] == nil {
			t.Errorf("there is no %s, or no %s", c.from, c.to)
		} else if reaches(c.from, c.to) {
			t.Errorf("%s depends on %s, but %s", c.from, c.to, c.why)
		}
	}
}

func TestImportableSurfaceIsSmall(t *testing.T) {
	const maxImportable, maxRootFiles = 17, 12
	all := packages(t)
	importable := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		onlyDocumentation := slices.Equal(all[name].GoFiles, words("doc.go"))
		return onlyDocumentation || all[name].IsCommand() || slices.Contains(strings.Split(name, "/"), "internal")
	})
	if len(importable) > maxImportable {
		t.Errorf("other modules can import %d packages, and at most %d should be outside internal: %q", len(importable), maxImportable, importable)
	}
	if files := all["."].GoFiles; len(files) > maxRootFiles {
		t.Errorf("the root has %d source files, and the embedding API should need at most %d: %q", len(files), maxRootFiles, files)
	}
}

// linuxExemptions gives the reason for each use of Linux outside internal/platform, by package and use.
var linuxExemptions = map[[2]string]string{
	{"internal/service/crash", "a system call in assembly"}: "the signal handler writes the report's first part without Go, which may be what has crashed",
	{"jit/server/protocol", "syscall.RawConn"}:              "it is in the signature of net.Dialer.Control on every system",
}

func TestImportsKeepLinuxInPlatform(t *testing.T) {
	unused := maps.Clone(linuxExemptions)
	for name, p := range packages(t) {
		if isWithin(name, "internal/platform") || isWithin(name, "tests") {
			continue
		}
		for _, file := range slices.Concat(p.GoFiles, p.IgnoredGoFiles, p.SFiles) {
			for _, use := range linuxUses(t, filepath.Join(p.Dir, file)) {
				delete(unused, [2]string{name, use})
				if linuxExemptions[[2]string{name, use}] == "" {
					t.Errorf("%s uses %s: put that behind a function in internal/platform", path.Join(name, file), use)
				}
			}
		}
	}
	for exemption := range unused {
		t.Errorf("%s no longer uses %s: remove the exemption", exemption[0], exemption[1])
	}
}

var (
	systemPackage   = regexp.MustCompile(`^(golang\.org/x/sys/unix|github\.com/prometheus/procfs|github\.com/ebitengine/purego|debug/elf)(/|$)`)
	kernelPath      = regexp.MustCompile(`(^|[\s=:])/(proc|sys)(/|$)`)
	portableSyscall = regexp.MustCompile(`^(Signal|Errno|SIG[A-Z0-9]+|E[A-Z0-9]+)$`)
	systemCall      = regexp.MustCompile(`\bSYSCALL\b`)
)

// linuxUses describes whatever ties a source file to Linux. A test file may use anything.
func linuxUses(t *testing.T, file string) (uses []string) {
	t.Helper()
	source, err := os.ReadFile(file)
	check(t, err)
	switch {
	case strings.HasSuffix(file, "_test.go"):
		return nil
	case strings.HasSuffix(file, ".s") && systemCall.Match(source):
		return words("a system call in assembly")
	case strings.HasSuffix(file, ".s"):
		return nil
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), file, source, parser.SkipObjectResolution)
	check(t, err)
	for node := range ast.Preorder(parsed) {
		switch n := node.(type) {
		case *ast.ImportSpec:
			// Another name for syscall would hide its uses from the case below.
			if name, _ := strconv.Unquote(n.Path.Value); systemPackage.MatchString(name) || name == "syscall" && n.Name != nil {
				uses = append(uses, "package "+name)
			}
		case *ast.SelectorExpr:
			if x, ok := n.X.(*ast.Ident); ok && x.Name == "syscall" && !portableSyscall.MatchString(n.Sel.Name) {
				uses = append(uses, "syscall."+n.Sel.Name)
			}
		case *ast.BasicLit:
			if text, _ := strconv.Unquote(n.Value); kernelPath.MatchString(text) {
				uses = append(uses, "the path "+n.Value)
			}
		}
	}
	return uses
}

func TestLinuxUsesAreFound(t *testing.T) {
	file := filepath.Join(t.TempDir(), "sample.go")
	check(t, os.WriteFile(file, []byte(`package sample
import ("syscall"; "golang.org/x/sys/unix")
var _ = []any{syscall.SIGINT, syscall.EIO, syscall.Errno(0), syscall.Exit, "/proc/self/maps", "/sys", "/system", "sun/proc/x"} // not /proc/x
`), 0o600))
	want := words("package golang.org/x/sys/unix", "syscall.Exit", `the path "/proc/self/maps"`, `the path "/sys"`)
	if got := linuxUses(t, file); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
