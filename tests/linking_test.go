package tests

// These check what a plain go build makes, with no tag and no linker flag, since that is what go install and a host get.

import (
	"debug/elf"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestImportsKeepTheVMLean(t *testing.T) {
	const keepsMethods = "it calls methods by name, so the linker keeps every exported method of the program"
	listing, err := exec.Command("go", "list", "-deps", module, module+"/cmd/troupe").Output()
	check(t, err)
	for _, c := range []struct{ tree, why string }{
		{"google.golang.org/grpc", "every start would initialize it, and jit/internal/remote speaks gRPC without it"},
		{"go.etcd.io", "only the JIT server needs it"},
		{"text/template", keepsMethods},
		{"html/template", keepsMethods},
	} {
		if slices.ContainsFunc(strings.Fields(string(listing)), func(name string) bool { return isWithin(name, c.tree) }) {
			t.Errorf("the launcher or the root package depends on %s, but %s", c.tree, c.why)
		}
	}
}

// Half of all layouts are aligned by luck, so this also checks that the loop follows its padding.
func TestInterpreterStartsOnACacheLine(t *testing.T) {
	t.Parallel()
	launcher, err := elf.Open(string(troupe(t)))
	check(t, err)
	defer launcher.Close()
	symbols, err := launcher.Symbols()
	check(t, err)
	address := func(name string) uint64 {
		i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == module+"/interp."+name })
		if i < 0 {
			t.Fatalf("the launcher has no interp.%s", name)
		}
		return symbols[i].Value
	}
	const cacheLine = 64
	if padding, loop := address("padBeforeLoop.abi0"), address("interpret[go.shape.[0]bool]"); loop%cacheLine != 0 || loop != padding+cacheLine {
		t.Errorf("the loop is at %#x, and its padding at %#x: see interp/a_alignment_amd64.go", loop, padding)
	}
}
