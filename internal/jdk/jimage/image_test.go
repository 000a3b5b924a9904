package jimage

import (
	"bytes"
	"compress/zlib"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

func TestJDKImage(t *testing.T) {
	image, err := Open(jdktest.Home(t).Modules())
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for module, name := range image.All() {
		count++
		data, ok, err := image.Find(module, name)
		if !ok || err != nil || filepath.Ext(name) == ".class" && !bytes.HasPrefix(data, []byte("\xca\xfe\xba\xbe")) {
			t.Fatalf("%s/%s: found %v, %v", module, name, ok, err)
		}
		if _, ok, _ := image.Find(module, name+"x"); ok {
			t.Fatalf("found %s/%sx", module, name)
		}
	}
	if count < 5000 {
		t.Errorf("only %d resources", count)
	}
	for pkg, want := range map[string]string{"java/lang": "java.base", "java/sql": "java.sql", "java": "", "no/such": "", "": ""} {
		if got, ok := image.ModuleOf(pkg); got != want || ok != (want != "") {
			t.Errorf("ModuleOf(%q) = %q, %v", pkg, got, ok)
		}
	}
	if n := testing.AllocsPerRun(10, func() { _, _, _ = image.Find("java.base", "java/lang/Object.class") }); n > 0 {
		t.Errorf("Find allocates %v times", n)
	}
	if err := errors.Join(image.Close(), image.Close()); err != nil {
		t.Error(err)
	}
}

const content = "the content, the content"

func words(values ...uint32) (b []byte) {
	for _, v := range values {
		b = order.AppendUint32(b, v)
	}
	return b
}

// smallImage returns an image whose only resource is /m/p/a.txt.
func smallImage(compressed bool) []byte {
	const names = "\x00m\x00p\x00a\x00txt\x00zip\x00"
	stored, storedSize := []byte(content), 0
	if compressed {
		var deflated bytes.Buffer
		w := zlib.NewWriter(&deflated)
		_, _ = w.Write(stored) // a Buffer cannot fail
		_ = w.Close()
		sizes := order.AppendUint64(order.AppendUint64(nil, uint64(deflated.Len())), uint64(len(content)))
		stored = slices.Concat(words(compressedMagic), sizes, words(11, 0), []byte{1}, deflated.Bytes())
		storedSize = len(stored)
	}
	location := []byte{attrModule << 3, 1, attrParent << 3, 3, attrBase << 3, 5, attrExtension << 3, 7,
		attrCompressedSize << 3, byte(storedSize), attrSize << 3, byte(len(content)), attrEnd}
	header := words(magic, version, 0, 1, 1, uint32(len(location)), uint32(len(names)))
	return slices.Concat(header, words(^uint32(0), 0), location, []byte(names), stored)
}

func read(data []byte) (string, error) {
	image, err := parse(data)
	if err != nil {
		return "", err
	}
	found, _, err := image.Find("m", "p/a.txt")
	return string(found), err
}

func TestPlainAndCompressedResources(t *testing.T) {
	for _, compressed := range []bool{false, true} {
		data := smallImage(compressed)
		if got, err := read(data); got != content || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
		for n := range data {
			if _, err := read(data[:n]); err == nil {
				t.Errorf("no error for the first %d bytes", n)
			}
		}
	}
}

func TestDamagedCompressedResource(t *testing.T) {
	data := smallImage(true)
	data[len(data)-1]++ // the checksum
	if _, err := read(data); !errors.Is(err, errDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestOpenRefusesOtherFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "modules")
	if _, err := Open(path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("missing file: %v", err)
	}
	for _, size := range []int{0, 100} {
		if err := os.WriteFile(path, make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(path); err == nil {
			t.Errorf("opened %d zeros", size)
		}
	}
}

func FuzzImage(f *testing.F) {
	f.Add(smallImage(false))
	f.Add(smallImage(true))
	f.Fuzz(func(t *testing.T, data []byte) {
		image, err := parse(data)
		if err != nil {
			return
		}
		image.ModuleOf("p")
		for module, name := range image.All() {
			if found, ok, err := image.Find(module, name); !ok && found != nil || ok && err != nil {
				t.Errorf("got %d bytes, %v, %v", len(found), ok, err)
			}
		}
	})
}
