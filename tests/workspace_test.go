package tests

import (
	"archive/zip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// A workspace is a directory of files for the launcher to find.
type workspace struct {
	t   *testing.T
	dir string
}

// newWorkspace builds testdata/launcher into:
//
//	classes/, é dir/my classes/   main classes
//	é dir/app.jar                 Show, with a manifest that adds é dir/my lib/dep.jar
//	modules/                      the modules app and lib
//	patch/, base patch/           classes for --patch-module, for lib and java.base
//	truncated/, truncated.jar     damaged copies
//	dos args                      an argument file with CRLF line ends
func newWorkspace(t *testing.T) workspace {
	t.Helper()
	w := workspace{t, t.TempDir()}
	const sources = "testdata/launcher/"
	mains, err := filepath.Glob(sources + "classes/*.java")
	check(t, err)
	w.compile("classes", mains...)
	w.compile("modules", "--module-source-path", sources+"modules", "-m", "app,lib")
	w.compile("patch", sources+"patch/lib/Greeter.java")
	w.compile("base patch", "--patch-module", "java.base="+sources+"base", sources+"base/java/util/Patched.java")

	show := w.read("classes/Show.class")
	w.write("é dir/my classes/Show.class", show)
	w.write("truncated/Show.class", show[:len(show)/2])
	w.write("é dir/my lib/dep.jar", jar(t, "", "note.txt", "from a dependency"))
	app := jar(t, "Main-Class: Sh\r\n ow\r\nClass-Path: absent.jar my%20lib/dep.jar\r\n", "Show.class", show)
	w.write("é dir/app.jar", app)
	w.write("truncated.jar", app[:len(app)/2])
	w.write("dos args", "# a comment\r\n-Dt.a=\"in\\tquotes\"\r\n-cp 'é dir/my classes'\r\nShow \"last one\"")
	return w
}

func (w workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w workspace) compile(out string, args ...string) {
	w.t.Helper()
	check(w.t, jdktest.Javac(jdktest.Home(w.t), append(words("-d", w.path(out)), args...)...))
}

func (w workspace) read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.path(name))
	check(w.t, err)
	return string(data)
}

func (w workspace) write(name, content string) {
	w.t.Helper()
	check(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	check(w.t, os.WriteFile(w.path(name), []byte(content), 0o644))
}

// jar returns an archive of one file, and a manifest with the given attributes.
func jar(t testing.TB, attributes, name, content string) string {
	t.Helper()
	var out strings.Builder
	archive := zip.NewWriter(&out)
	for _, file := range [][2]string{{"META-INF/MANIFEST.MF", "Manifest-Version: 1.0\r\n" + attributes + "\r\n"}, {name, content}} {
		entry, err := archive.Create(file[0])
		check(t, err)
		_, err = io.WriteString(entry, file[1])
		check(t, err)
	}
	check(t, archive.Close())
	return out.String()
}
