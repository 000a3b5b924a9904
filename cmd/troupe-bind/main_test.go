package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/bindgen"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classgen"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func command(t testing.TB, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", name, args, err, out)
	}
	return string(out)
}

// bindings runs the command, and returns the path and the text of a file that gofmt would not change.
func bindings(t testing.TB, args ...string) (path, source string) {
	t.Helper()
	dir := t.TempDir()
	var stderr bytes.Buffer
	if status := run(append([]string{"-package", "zoo", "-o", dir}, args...), nil, &stderr); status != 0 {
		t.Fatalf("status %d: %s", status, &stderr)
	}
	path = filepath.Join(dir, bindgen.FileName)
	data, err := os.ReadFile(path)
	check(t, err)
	if formatted, err := format.Source(data); err != nil || !bytes.Equal(formatted, data) {
		t.Errorf("gofmt would change the file: %v", err)
	}
	return path, string(data)
}

// overlayFlag makes the go command see a file in a folder of this module.
func overlayFlag(t testing.TB, dir, file string) string {
	t.Helper()
	text, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(dir, bindgen.FileName): file}})
	check(t, err)
	path := filepath.Join(t.TempDir(), "overlay.json")
	check(t, os.WriteFile(path, text, 0o600))
	return "-overlay=" + path
}

func compileZoo(t testing.TB, flags ...string) (classes string) {
	t.Helper()
	classes = t.TempDir()
	sources, _ := filepath.Glob("testdata/java/zoo/*.java")
	check(t, jdktest.Javac(jdktest.Home(t), slices.Concat(flags, []string{"-d", classes, "testdata/java/zoo/other/Twin.java"}, sources)...))
	return classes
}

func bindZoo(t testing.TB) (classes, overlay string) {
	t.Helper()
	classes = compileZoo(t, "-g")
	file, _ := bindings(t, "-cp", classes, "-sources", "testdata/java", "zoo...")
	return classes, overlayFlag(t, "testdata/zoo", file)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("there is no %q in\n%.2000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("there is a %q", part)
		}
	}
}

// TestUse runs the tests in testdata/zoo, which use generated code.
func TestUse(t *testing.T) {
	t.Parallel()
	classes, overlay := bindZoo(t)
	out := command(t, []string{"ZOO_CLASSES=" + classes}, "go", "test", overlay, "-vet=off", "-count=1", "-ldflags=-w", "-v", "./testdata/zoo")
	contains(t, out, "--- PASS: TestValues")
}

func TestVet(t *testing.T) {
	t.Parallel()
	_, overlay := bindZoo(t)
	command(t, nil, "go", "vet", overlay, "./testdata/zoo")
}

func TestNamesAndJavadoc(t *testing.T) {
	t.Parallel()
	classes := compileZoo(t, "-g")
	_, plain := bindings(t, "-cp", classes, "zoo.Cat", "zoo.Animal")
	contains(t, plain, "func (j *Cat) Speak(ctx context.Context, times int32)", "func (j *Animal) Speak(ctx context.Context, arg0 int32)",
		"func NewCatKitten(ctx context.Context, vm *troupe.VM, outer *Cat, age int32)", "type ZooClosedException troupe.Object")
	lacks(t, plain, "type Zoo ", "Hidden troupe.Object")

	args := []string{"-cp", classes, "-sources", "testdata/java", "zoo"}
	path, source := bindings(t, args...)
	contains(t, source,
		"// Speak calls String Animal.speak(int times).\n//\n// Makes a sound.\n//\n// Parameters:\n//   - times: how often\n//\n// Returns: the sound.\n"+
			"func (j *Animal) Speak(ctx context.Context, times int32)",
		"// Makes a sound.\nfunc (j *Cat) Speak(", "// Anything that lives in a Zoo.\ntype Animal ", "// Only plants.\nconst AnimalDiet_PLANTS",
		"func NewTwin(ctx context.Context, vm *troupe.VM, x int32, name string)", "func init() { panic(1) }")
	lacks(t, source, "\n//go:", "// +build", "\u202e")
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	check(t, err)
	for _, d := range file.Decls {
		if f, ok := d.(*ast.FuncDecl); ok && f.Name.Name == "init" {
			t.Error("a comment has become code")
		}
	}
	if _, again := bindings(t, args...); again != source {
		t.Error("a second run has another result")
	}
	_, source = bindings(t, append([]string{"-javadoc=false"}, args...)...)
	contains(t, source, "func (j *Animal) Speak(ctx context.Context, times int32)")
	lacks(t, source, "Makes a sound")
}

func TestJDK(t *testing.T) {
	t.Parallel()
	_, source := bindings(t, "java.util.Map.Entry", "java.lang.StringBuilder", "java.lang.invoke.MethodHandle", "java.transaction.xa")
	contains(t, source, "type MapEntry troupe.Object", "func (j *StringBuilder) Length(", "func (j *StringBuilder) Append_charArray_int_int(", "type XAResource ")
	lacks(t, source, "AbstractStringBuilder troupe", ") InvokeExact(", ") Wait(")
}

// class returns a class file with one method.
func class(name, super, method string) string {
	c := classgen.New(classfile.Java8, classfile.AccPublic|classfile.AccSuper, name, super)
	c.AddNative(classfile.AccPublic, method, "(I)V")
	return string(c.Bytes())
}

func writeJar(t *testing.T, path string, files map[string]string) string {
	t.Helper()
	var data bytes.Buffer
	jar := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		w, err := jar.Create(name)
		check(t, err)
		_, err = w.Write([]byte(files[name]))
		check(t, err)
	}
	check(t, jar.Close())
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, data.Bytes(), 0o600))
	return path
}

const object = "java/lang/Object"

func TestJars(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my café")
	writeJar(t, dir+"/lib/app.jar", map[string]string{
		"META-INF/MANIFEST.MF":           "Multi-Release: true\r\nClass-Path: absent.jar ../more%20jars/ba\r\n se.jar\r\n\r\n",
		"p/A.class":                      class("p/A", "q/Base", "first"),
		"META-INF/versions/9/p/A.class":  class("p/A", "q/Base", "ninth"),
		"META-INF/versions/21/p/A.class": class("p/A", "q/Base", "current"),
		"META-INF/versions/26/p/A.class": class("p/A", "q/Base", "future"),
		"p/Odd.class":                    class("p/Odd", object, "a\nfunc init() {} \"`%d"),
	})
	writeJar(t, dir+"/lib/app-sources.jar", map[string]string{"p/A.java": "class A {\r\n/**\r\n * Caf\xe9.\r\n */\r\nvoid current(int count) {} }"})
	writeJar(t, dir+"/more jars/base.jar", map[string]string{
		"q/Base.class":                      class("q/Base", object, "inherited"),
		"META-INF/versions/21/q/Base.class": class("q/Base", object, "unannounced"),
	})
	for _, path := range []string{dir + "/lib/*", dir + "/lib/app.jar"} {
		_, source := bindings(t, "-cp", path, "p")
		contains(t, source, "// Caf\ufffd.\nfunc (j *A) Current(ctx context.Context, count int32)", "func (j *A) Inherited(", "func (j *Odd) A_func_init")
		lacks(t, source, "First", "Ninth", "Future", "Unannounced", "\nfunc init")
	}
}

func TestMistakes(t *testing.T) {
	dir := t.TempDir()
	jar := writeJar(t, dir+"/app.jar", map[string]string{
		"p/Good.class": class("p/Good", object, "m"), "p/Orphan.class": class("p/Orphan", "q/Absent", "m"), "p/Loop.class": class("p/Loop", "p/Loop", "m"),
		"p/Cut.class": class("p/Cut", object, "m")[:40], "p/Moved.class": class("p/Other", object, "m"), "deep/er/A.class": class("deep/er/A", object, "m"),
	})
	mine := filepath.Join(dir, bindgen.FileName)
	check(t, os.WriteFile(mine, []byte("package mine\n"), 0o600))
	for _, c := range []struct {
		args, message string
		status        int
	}{
		{"", "name at least one", statusUsage},
		{"p -o x", "put the options first", statusUsage},
		{"-package func p.Good", `"func" cannot be the name`, statusFailed},
		{"-cp absent.jar p", `"absent.jar": no such file`, statusFailed},
		{"-cp " + mine + " p", "not a valid zip", statusFailed},
		{"-sources absent.jar p", `sources "absent.jar"`, statusFailed},
		{"p.Absent", "p.Absent is not a class or a package", statusFailed},
		{"p/Good", "with dots", statusFailed},
		{"deep", "deep... also names", statusFailed},
		{"p.Orphan", "p.Orphan needs q.Absent", statusFailed},
		{"p.Loop", "its own supertype", statusFailed},
		{"p.Cut", "bad class file", statusFailed},
		{"p.Moved", "holds p.Other", statusFailed},
		{"jdk.internal.misc", "does not export", statusFailed},
		{"java.lang.AbstractStringBuilder", "is not public", statusFailed},
		{"-o " + dir + " p.Good", "is not a file that troupe-bind has written", statusFailed},
		{"p", "leaving a class out: p.Orphan needs q.Absent", 0},
		{"...", "leaving a class out: p.Cut has a bad class file", 0},
	} {
		var stderr bytes.Buffer
		status := run(append([]string{"-cp", jar, "-package", "out", "-o", dir + "/out"}, strings.Fields(c.args)...), nil, &stderr)
		if status != c.status || !strings.Contains(stderr.String(), c.message) {
			t.Errorf("%s: got status %d and %q, want %d and %q", c.args, status, &stderr, c.status, c.message)
		}
	}
	if text, _ := os.ReadFile(mine); string(text) != "package mine\n" {
		t.Errorf("a file has been replaced with %.40q", text)
	}
}
