package bundle

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/classstore"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeJar(t *testing.T, attributes string, names ...string) string {
	t.Helper()
	var contents bytes.Buffer
	w := zip.NewWriter(&contents)
	must(w.Create("META-INF/"))
	must(must(w.Create("META-INF/MANIFEST.MF")).Write([]byte("Manifest-Version: 1.0\r\n" + attributes + "\r\n")))
	for _, name := range names {
		must(must(w.Create(name)).Write([]byte(name)))
	}
	must(0, w.Close())
	file := filepath.Join(t.TempDir(), "x.jar")
	must(0, os.WriteFile(file, contents.Bytes(), 0o644))
	return file
}

func TestAbsoluteClassPathLeadsOnlyToTheCopy(t *testing.T) {
	library := writeJar(t, "", "library.txt")
	read := func(app string) (copied []byte, warnings string) {
		p := must(readClassPath([]string{app}, func(fs.FileInfo) bool { return false }, func(format string, args ...any) { warnings += fmt.Sprintf(format, args...) }))
		if !slices.Equal(p.entries, []string{"0/x.jar", "1/x.jar"}) || !bytes.Equal(p.files[1].contents, must(os.ReadFile(library))) {
			t.Errorf("the library does not follow the application in %q", p.entries)
		}
		return p.files[0].contents, warnings
	}
	for _, attribute := range []string{"Class-Path: ", "class-path: file:", "Class-Path: \r\n file://"} {
		copied, warnings := read(writeJar(t, attribute+library+"\r\nMain-Class: App\r\n", "app.txt"))
		jar := must(openJar(copied))
		manifest := string(must(fs.ReadFile(jar, "META-INF/MANIFEST.MF")))
		if len(must(classstore.ManifestClassPath(jar))) > 0 || !strings.Contains(manifest, "\nMain-Class: App\r") ||
			string(must(fs.ReadFile(jar, "app.txt"))) != "app.txt" || warnings != "" {
			t.Errorf("the copy has the manifest %q, with the warnings %q", manifest, warnings)
		}
	}
	signed := writeJar(t, "Class-Path: "+library+"\r\n", "META-INF/KEY.SF")
	if copied, warnings := read(signed); !bytes.Equal(copied, must(os.ReadFile(signed))) || !strings.Contains(warnings, "x.jar is signed") {
		t.Errorf("a signed jar has changed, or the warning is %q", warnings)
	}
}
