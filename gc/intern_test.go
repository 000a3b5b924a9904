package gc

import (
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/model"
)

func goHeapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestInternTableKeepsNoText(t *testing.T) {
	vm, text := newVM(t, nil, "-Xmx8m"), strings.Repeat("x", 64<<10)
	before := goHeapInUse()
	for i := range 1000 {
		must(vm.Intern(vm.main, strconv.Itoa(i)+text))
	}
	if grown := goHeapInUse() - before; grown > 4<<20 {
		t.Errorf("64 MB of dead strings keep %d bytes outside the heap", grown)
	}
}

func TestInternTableShrinks(t *testing.T) {
	vm := newVM(t, nil, "-Xmx32m")
	kept := vm.main.Hold(must(vm.Intern(vm.main, "kept")))
	scope := vm.main.OpenScope()
	held := make([]model.Handle, 20_000)
	for i := range held {
		held[i] = vm.main.Hold(must(vm.Intern(vm.main, strconv.Itoa(i))))
	}
	vm.run(full)
	for i, s := range held {
		if must(vm.Intern(vm.main, strconv.Itoa(i))) != s.Get() {
			t.Fatalf("%d is interned twice", i)
		}
	}
	vm.main.CloseScope(scope)
	vm.run(full)
	if n := len(vm.interned.entries); n != minInternEntries {
		t.Errorf("one live string has a table of %d entries", n)
	}
	if must(vm.Intern(vm.main, "kept")) != kept.Get() {
		t.Error("the live string has been dropped")
	}
}
