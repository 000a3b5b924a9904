package jimage

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

func TestSharedStringsAreExpanded(t *testing.T) {
	const class = "\xca\xfe\xba\xbe\x00\x00\x00\x45\x00\x07"
	image := &Image{strings: []byte("\x00(L;I)L;\x00java/util\x00List\x00Top\x00")}
	stored := []byte(class + "\x01\x00\x02ok" + "\x17\x00\x00\x00\x13" + "\x05longlong" +
		"\x19\xa1\xa7\xa9\xc0\x13\xa0\xe0\x00\x18" + "\x07\x00\x02" + "the rest")
	want := class + "\x01\x00\x02ok" + "\x01\x00\x04List" + "\x05longlong" +
		"\x01\x00\x18(Ljava/util/List;I)LTop;" + "\x07\x00\x02" + "the rest"
	size := uint64(len(want))
	if got, err := image.expandStrings(stored, size); string(got) != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for n := range stored {
		if _, err := image.expandStrings(stored[:n], size); err == nil {
			t.Errorf("no error for the first %d bytes", n)
		}
		damaged := slices.Clone(stored)
		for b := range 256 {
			damaged[n] = byte(b)
			if got, err := image.expandStrings(damaged, size); err == nil && len(got) != len(want) {
				t.Fatalf("with %#x at %d, got %q", b, n, got)
			}
		}
	}
}

func TestImageWithSharedStrings(t *testing.T) {
	home, out := jdktest.Home(t), filepath.Join(t.TempDir(), "image")
	if said, err := exec.Command(home.Tool("jlink"), "-J-XX:TieredStopAtLevel=1", "--add-modules=java.base", "--compress=1:filter=/java.base/java/util/**", "--output", out).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	open := func(path string) *Image {
		image, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = image.Close() })
		return image
	}
	plain, compact := open(home.Modules()), open(filepath.Join(out, "lib", "modules"))
	compared := 0
	for module, name := range compact.All() {
		if l, _ := compact.lookup(module, name); l[attrCompressedSize] == 0 {
			continue
		}
		compared++
		want, _, _ := plain.Find(module, name)
		if got, _, err := compact.Find(module, name); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%s differs from the JDK's: %v", name, err)
		}
	}
	if compared < 1000 {
		t.Errorf("only %d classes are compressed", compared)
	}
}
