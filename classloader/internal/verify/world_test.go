package verify_test

import (
	"archive/zip"
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/classloader/internal/verify"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classtest"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/jdk/jimage"
)

// world is the JDK's image with a class path.
type world struct {
	image     *jimage.Image
	classPath map[string][]byte // the first class of each name
	jarred    [][]byte          // every class
	parsed    map[string]*classfile.File
}

func newWorld(t testing.TB, jars ...string) *world {
	t.Helper()
	image, err := jimage.Open(jdktest.Home(t).Modules())
	must(t, err)
	t.Cleanup(func() { must(t, image.Close()) })
	w := &world{image: image, classPath: map[string][]byte{}, parsed: map[string]*classfile.File{}}
	for _, jar := range jars {
		archive, err := zip.OpenReader(jar)
		must(t, err)
		for _, entry := range archive.File {
			if name, ok := strings.CutSuffix(entry.Name, ".class"); ok {
				r, err := entry.Open()
				must(t, err)
				data, err := io.ReadAll(r)
				must(t, err)
				w.jarred = append(w.jarred, data)
				if w.classPath[name] == nil {
					w.classPath[name] = data
				}
			}
		}
		must(t, archive.Close())
	}
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// imageClasses returns the sorted names of the classes in some modules, or in all.
func (w *world) imageClasses(modules ...string) (names []string) {
	for module, resource := range w.image.All() {
		name, ok := strings.CutSuffix(resource, ".class")
		if ok && name != "module-info" && (modules == nil || slices.Contains(modules, module)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (w *world) bytes(name string) []byte {
	// As in the JDK's loaders, a module's package hides the same package on the class path.
	if module, owned := w.image.ModuleOf(path.Dir(name)); owned {
		data, _, _ := w.image.Find(module, name+".class")
		return data
	}
	return w.classPath[name]
}

// loader is a class loader that sees one class of its own, ahead of the world's.
type loader struct {
	*world
	own     *classfile.File
	classes map[string]*class // nil while a class's supertypes load
	asked   []string          // by the verifier
}

// class is both a Class and the Environment in which it is verified.
type class struct {
	loader     *loader
	file       *classfile.File
	supertypes []*class // the superclass is last
	linked     bool
}

func (c *class) Name() string          { return c.file.Name() }
func (c *class) File() *classfile.File { return c.file }
func (c *class) Current() verify.Class { return c }

func (c *class) Super() verify.Class {
	if c.file.Super == 0 {
		return nil
	}
	return c.supertypes[len(c.supertypes)-1]
}

func (c *class) Load(name string) (verify.Class, error) {
	c.loader.asked = append(c.loader.asked, name)
	return c.loader.load(name)
}

func (c *class) SamePackage(other verify.Class) bool {
	return path.Dir(c.Name()) == path.Dir(other.Name())
}

func (w *world) newLoader(own *classfile.File) *loader {
	return &loader{world: w, own: own, classes: map[string]*class{}}
}

func (l *loader) load(name string) (*class, error) {
	if c, started := l.classes[name]; c != nil {
		return c, nil
	} else if started {
		return nil, &classfile.Error{Class: "java/lang/ClassCircularityError", Message: name}
	}
	f, err := l.find(name)
	if err != nil {
		return nil, err
	}
	l.classes[name] = nil
	c := &class{loader: l, file: f}
	for _, i := range append(slices.Clone(f.Interfaces), f.Super) {
		if i == 0 {
			continue
		}
		super, err := l.load(f.ClassName(i))
		if err != nil {
			delete(l.classes, name)
			return nil, err
		}
		c.supertypes = append(c.supertypes, super)
	}
	l.classes[name] = c
	return c, nil
}

func (l *loader) find(name string) (f *classfile.File, err error) {
	if l.own != nil && name == l.own.Name() {
		return l.own, nil
	}
	if l.parsed[name] == nil {
		data := l.bytes(name)
		if data == nil {
			return nil, &classfile.Error{Class: classfile.NoClassDefFoundError, Message: name}
		}
		name = strings.Clone(name) // it may be a view of bytes that are about to be mutated
		l.parsed[name], err = classfile.Parse(data, classfile.Options{Name: name})
	}
	return l.parsed[name], err
}

// link verifies c after its supertypes, trusting those in the core library.
func (c *class) link() error {
	for _, super := range slices.Backward(c.supertypes) {
		if !super.linked && !strings.HasPrefix(super.Name(), "java/") {
			if err := super.link(); err != nil {
				return err
			}
		}
	}
	c.linked = true
	return verify.Verify(c.file, c)
}

func (w *world) define(data []byte) (*class, error) {
	f, err := classfile.Parse(data, classfile.Options{})
	if err != nil {
		return nil, err
	}
	return w.newLoader(f).load(f.Name())
}

func (w *world) link(data []byte) error {
	c, err := w.define(data)
	if err != nil {
		return err
	}
	return c.link()
}

const accepted = "accepted"

// outcome returns accepted or the simple name of a Java error.
func outcome(err error) string {
	var javaError *classfile.Error
	if errors.As(err, &javaError) {
		return path.Base(javaError.Class)
	} else if err != nil {
		return err.Error()
	}
	return accepted
}

// mutatedModules are large, and nothing in the core library refers to them.
var mutatedModules = []string{"jdk.compiler", "jdk.jdeps", "jdk.javadoc", "jdk.internal.le"}

// hotSpot is a running testdata/Oracle.java.
type hotSpot struct {
	t        testing.TB
	requests io.Writer
	answers  *bufio.Reader
}

func startHotSpot(t testing.TB, jars []string, options ...string) *hotSpot {
	t.Helper()
	classPath := append([]string{jdktest.Compile(t, "testdata/Oracle.java")}, jars...)
	cmd := exec.Command(jdktest.Home(t).Tool("java"), append(options,
		"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx512m", "-XX:-CreateCoredumpOnCrash",
		"--add-modules=ALL-SYSTEM", "--add-opens=java.base/java.lang.invoke=ALL-UNNAMED",
		"-cp", strings.Join(classPath, string(os.PathListSeparator)), "Oracle")...)
	cmd.Args = append(cmd.Args, mutatedModules...)
	cmd.Dir, cmd.Stderr = t.TempDir(), t.Output()
	requests, err := cmd.StdinPipe()
	must(t, err)
	answers, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { must(t, errors.Join(requests.Close(), cmd.Wait())) })
	return &hotSpot{t, requests, bufio.NewReader(answers)}
}

// The oracle's commands.
const (
	linkBytes = 'L'
	runBytes  = 'R'
	linkNamed = 'N'
)

// ask returns an outcome, with the error's message or the results of the run.
func (h *hotSpot) ask(command byte, data []byte) (outcome, detail string) {
	h.t.Helper()
	_, err := h.requests.Write(slices.Concat([]byte{command}, classtest.U4(len(data)), data))
	must(h.t, err)
	line, err := h.answers.ReadString('\n')
	must(h.t, err)
	outcome, detail, _ = strings.Cut(strings.TrimSpace(line), " ")
	return outcome, detail
}
