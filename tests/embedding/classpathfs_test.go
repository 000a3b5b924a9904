package embedding

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// jarFile takes names and contents in turn.
func jarFile(t *testing.T, entries ...string) *fstest.MapFile {
	t.Helper()
	var out bytes.Buffer
	files := fstest.MapFS{}
	for i := 0; i < len(entries); i += 2 {
		files[entries[i]] = &fstest.MapFile{Data: []byte(entries[i+1])}
	}
	jar := zip.NewWriter(&out)
	if err := jar.AddFS(files); err != nil {
		t.Fatal(err)
	}
	if err := jar.Close(); err != nil {
		t.Fatal(err)
	}
	return &fstest.MapFile{Data: out.Bytes()}
}

func memoryFiles(t *testing.T, name string) (count int) {
	t.Helper()
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, fd := range descriptors {
		if target, _ := os.Readlink(fd); strings.HasPrefix(target, "/memfd:"+name) {
			count++
		}
	}
	return count
}

func TestClassPathFS(t *testing.T) {
	class, err := os.ReadFile(filepath.Join(jdktest.Compile(t, `import java.io.*; import java.nio.file.*; import java.util.*;
		public class Notes {
			public static String all() throws IOException {
				String text = "";
				for (var url : Collections.list(Notes.class.getClassLoader().getResources("note.txt")))
					try (var in = url.openStream()) { text += new String(in.readAllBytes()); }
				return text;
			}
			public static void overwrite() throws Exception {
				Files.writeString(Path.of(Notes.class.getProtectionDomain().getCodeSource().getLocation().toURI()), "");
			}
		}`), "Notes.class"))
	if err != nil {
		t.Fatal(err)
	}
	files := fstest.MapFS{
		"lib/notes.jar":       jarFile(t, "Notes.class", string(class), "note.txt", "a", "META-INF/MANIFEST.MF", "Class-Path: ../more/dep.jar absent.jar\r\n"),
		"more/dep.jar":        jarFile(t, "note.txt", "b"),
		"lib/é: an other.jar": jarFile(t, "note.txt", "c"),
		"static/note.txt":     {Data: []byte("d")},
		"broken/text.jar":     {Data: []byte("no jar")},
	}
	onDisk := t.TempDir()
	if err := os.WriteFile(filepath.Join(onDisk, "note.txt"), []byte("e"), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Run("two VMs", func(t *testing.T) {
		options := []troupe.Option{troupe.WithClassPathFS(files, "lib/*.jar", "static"), troupe.WithClassPath(onDisk)}
		first, second := newVM(t, options...), newVM(t, options...)
		got(first.CallStatic(background, "Notes", "overwrite")).fails(t, "Read-only file system")
		got(first.CallStatic(background, "Notes", "all")).is(t, "abcde")
		if err := first.Close(background); err != nil {
			t.Error(err)
		}
		got(second.CallStatic(background, "Notes", "all")).is(t, "abcde")
		if memoryFiles(t, "notes.jar") == 0 {
			t.Error("the jar is not among the process's memory files")
		}
	})
	if n := memoryFiles(t, "notes.jar"); n != 0 {
		t.Errorf("closed VMs have left %d descriptors of the jar", n)
	}

	got(troupe.New(background, troupe.WithClassPathFS(files, "lib/*.jar", "*.jar"))).fails(t, `"*.jar"`, "matches no file")
	got(troupe.New(background, troupe.WithClassPathFS(files, "broken/*"))).fails(t, "text.jar is neither a jar nor a folder")
	got(troupe.New(background, troupe.WithClassPathFS(files, "["))).fails(t, "syntax error in pattern")
	got(troupe.New(background, troupe.WithClassPathFS(files))).fails(t, "a pattern")
	got(troupe.New(background, troupe.WithClassPathFS(nil, "*"))).fails(t, "a file system")
	got(troupe.New(background, troupe.WithBundle(nil))).fails(t, "truncated or damaged")
	got(troupe.New(background, troupe.WithBundle(files["more/dep.jar"].Data))).fails(t, "truncated or damaged")
}

// The second VM of a process, like a bundle's, has copies of the JDK's libraries, and libawt loads others from where it lies.
func TestCopiesOfLibrariesDraw(t *testing.T) {
	painter := jdktest.Compile(t, `import java.awt.*; import java.awt.image.*;
		public class Painter {
			public static int blurred() {
				var image = new BufferedImage(9, 9, BufferedImage.TYPE_INT_RGB);
				image.createGraphics().fillRect(4, 0, 5, 9);
				return new ConvolveOp(new Kernel(3, 1, new float[] {0.2f, 0.6f, 0.2f})).filter(image, null).getRGB(3, 4) & 0xff;
			}
		}`)
	newVM(t)
	vm := newVM(t, troupe.WithClassPath(painter), troupe.WithOptions("-Djava.awt.headless=true"))
	blurred, err := vm.CallStatic(background, "Painter", "blurred")
	if shade, _ := blurred.(int32); err != nil || shade < 50 || shade > 51 {
		t.Errorf("got %v, %+v; want a fifth of 255", blurred, err)
	}
}
