package elf_test

import (
	"bytes"
	reference "debug/elf"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/platform/elf"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func libjava(t *testing.T) elf.File {
	image, err := os.ReadFile(filepath.Join(jdktest.Home(t).Dir, "lib", "libjava.so"))
	check(t, err)
	return image
}

func TestFileAgreesWithDebugELF(t *testing.T) {
	file := libjava(t)
	other, err := reference.NewFile(bytes.NewReader(file))
	check(t, err)

	want, err := other.DynamicSymbols()
	check(t, err)
	table, err := file.DynamicSymbols()
	check(t, err)
	if !slices.EqualFunc(table.Symbols[1:], want, func(s elf.Symbol, w reference.Symbol) bool {
		return string(table.Name(s)) == w.Name && uint64(s.Address) == w.Value && s.Size == w.Size &&
			s.IsDefined() == (w.Section != reference.SHN_UNDEF) && s.IsFunction() == (reference.ST_TYPE(w.Info) == reference.STT_FUNC)
	}) {
		t.Error("the dynamic symbols differ")
	}

	needed, err := other.ImportedLibraries()
	check(t, err)
	links, err := file.Links()
	check(t, err)
	if string(links.Soname) != "libjava.so" || !slices.EqualFunc(links.Needed, needed, func(a []byte, b string) bool { return string(a) == b }) {
		t.Errorf("got %q, which needs %q, want %q", links.Soname, links.Needed, needed)
	}
}

func TestTruncatedFileIsRefused(t *testing.T) {
	file := libjava(t)
	for _, size := range []int{0, 63, 64, len(file) / 2} {
		if _, err := file[:size].DynamicSymbols(); !errors.Is(err, elf.ErrFormat) {
			t.Errorf("libjava cut to %d bytes: %v", size, err)
		}
	}
}

// A generated library's addresses are its file offsets, so a plain copy of it reads as a loaded one.
func TestGeneratedLibraryReadsBack(t *testing.T) {
	library := elf.Library{
		Soname: "libtest.so", Version: "V1", Needed: []string{"libc.so.6"},
		Code: append([]byte("firstsecond"), make([]byte, mem.PageSize-11)...), Data: []byte("the slot"),
		Imports: []elf.Import{{Name: "puts", Offset: mem.PageSize}},
		Exports: []elf.Export{{Name: "first", Size: 5}, {Name: "second", Offset: 5, Size: 6}},
	}
	image := library.Bytes()
	_, err := reference.NewFile(bytes.NewReader(image))
	check(t, err)
	region, err := mem.Map(len(image))
	check(t, err)
	defer func() { check(t, region.Unmap()) }()
	copy(region.Start.Bytes(len(image)), image)

	loaded := elf.LoadedAt(region.Start)
	var got []string
	table := loaded.DynamicSymbols()
	for _, s := range table.Symbols {
		if s.IsDefined() {
			got = append(got, string(table.Name(s))+" at "+string((loaded.Bias+s.Address).Bytes(int(s.Size))))
		}
	}
	for name, slot := range loaded.ImportSlots() {
		got = append(got, name+" at "+string(slot.Bytes(8)))
	}
	if want := []string{"first at first", "second at second", "puts at the slot"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
