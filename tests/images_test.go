package tests

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// shop is a program of two jars, with a folder before them on its class path.
type shop struct {
	cache
	workspace workspace
}

func stockClasses(t *testing.T, price int) string {
	t.Helper()
	const class = `package stock; public class %s { static { System.out.println("%[1]s starts"); } int size = 2;
		public String toString() { switch (size) { case 1: return "one"; case 2: return "%[1]s %d"; case 3: return "three"; default: return ""; } } }`
	return jdktest.Compile(t, fmt.Sprintf(class, "Shelf", 1), fmt.Sprintf(class, "Price", price), fmt.Sprintf(class, "Label", 1))
}

func (s shop) writeJar(name, attributes, classes string) {
	var out bytes.Buffer
	jar := zip.NewWriter(&out)
	add := func(name string, data []byte) {
		entry, err := jar.Create(name)
		check(s, err)
		_, err = entry.Write(data)
		check(s, err)
	}
	add("META-INF/MANIFEST.MF", []byte("Manifest-Version: 1.0\r\n"+attributes+"\r\n"))
	paths, err := filepath.Glob(filepath.Join(classes, "*", "*.class"))
	check(s, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		check(s, err)
		add(strings.TrimPrefix(path, classes+"/"), data)
	}
	check(s, jar.Close())
	s.workspace.write(name, out.String())
}

// run fails unless the program prints what it does with no cache. It returns the cache's log.
func (s shop) run(args ...string) string {
	s.Helper()
	in := s.invocation("populate", append(words("-cp", "first:shop.jar", "shop.Shop"), args...)...)
	in.dir = s.workspace.dir
	run := func() result {
		check(s, os.RemoveAll(s.workspace.path("first/stock")))
		return s.vm.run(s.T, in)
	}
	cached := run()
	in.args[0] = "-Xshareclasses:none"
	if plain := run(); cached.status != 0 || cached.stdout != plain.stdout {
		s.Fatalf("got %+v, want\n%s", cached, plain.stdout)
	}
	return cached.stderr
}

// settle runs the program until its classes are taken from the store unread. A jar that is only just written is not trusted so far.
func (s shop) settle() {
	s.Helper()
	var log string
	if !poll(func() bool { log = s.run(); return strings.Contains(log, "3 of them unread") }) {
		s.Fatalf("the jars are still read:\n%s", log)
	}
}

func TestProgramImages(t *testing.T) {
	t.Parallel()
	s := shop{cache{t, troupe(t), cacheHome(t), ""}, workspace{t, t.TempDir()}}
	cheap, dear := stockClasses(t, 5), stockClasses(t, 9)
	s.workspace.write("first/notes.txt", "")
	s.writeJar("shop.jar", "Class-Path: lib/missing.jar lib/st\r\n ock.jar\r\n", jdktest.Compile(t, "testdata/images/Shop.java"))
	s.writeJar("lib/stock.jar", "Implementation-Version: 7\r\n", cheap)
	s.settle()
	if log := s.run(); !strings.Contains(log, "of this program's own") || strings.Contains(log, "wrote a class store") {
		t.Errorf("the images are not used as they are:\n%s", log)
	}

	s.run(filepath.Join(dear, "stock", "Price.class")) // which the program puts in the folder as it runs

	before, err := os.Stat(s.workspace.path("lib/stock.jar"))
	check(t, err)
	s.writeJar("lib/stock.jar", "Implementation-Version: 7\r\n", dear)
	check(t, os.Chtimes(s.workspace.path("lib/stock.jar"), before.ModTime(), before.ModTime()))
	s.settle()

	s.writeJar("lib/missing.jar", "Implementation-Version: 8\r\n", cheap)
	s.settle()

	for _, image := range append(s.files("*.classes"), s.files("*.program")...) {
		check(t, os.Truncate(image, 8192))
	}
	if log := s.run(); strings.Count(log, "it is damaged") != 2 {
		t.Errorf("damage is not found:\n%s", log)
	}
}
