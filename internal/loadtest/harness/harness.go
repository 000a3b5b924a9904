// Package harness is the Java half of a load test, which finds the callback and
// hands it to the driver. It is embedded as source, and compiled on first use.
package harness

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/troupe-vm/troupe/internal/jdk"
)

//go:embed troupeload/*.java
var sources embed.FS

// MainClass is the harness's entry. Main.java describes its settings and answers.
const MainClass = "troupeload.Main"

// ErrNoCompiler means that the runtime cannot compile the harness.
var ErrNoCompiler = errors.New("no jdk.compiler module")

// A Compiler runs a VM with arguments that start javac.
type Compiler func(args []string) error

// Classes returns the directory of the harness's class files. They are kept in the
// user's cache, or if that cannot be written, in scratch.
func Classes(home jdk.Home, scratch string, compile Compiler) (string, error) {
	files, digest, err := listSources()
	if err != nil {
		return "", err
	}
	cache := scratch
	if user, err := os.UserCacheDir(); err == nil {
		cache = filepath.Join(user, "troupe", "load")
	}
	classes := filepath.Join(cache, digest)
	if isCompiled(classes) {
		return classes, nil
	}
	if lacksCompiler(home) {
		return "", fmt.Errorf("troupe-load compiles its Java code on first use, but the runtime in %s has %w: "+
			"run it once with TROUPE_JAVA_HOME set to a full JDK %d, which leaves the classes in %s", home.Dir, ErrNoCompiler, jdk.FeatureRelease, classes)
	}

	_ = os.MkdirAll(cache, 0o755) // a failure shows in the next step
	staging, err := os.MkdirTemp(cache, "staging-")
	if err != nil {
		staging, classes = filepath.Join(scratch, "staging"), filepath.Join(scratch, digest)
	}
	defer os.RemoveAll(staging)
	if err := os.CopyFS(staging, sources); err != nil {
		return "", err
	}
	// Plain string concatenation spares each run the start-up of method handles.
	args := []string{"-m", "jdk.compiler/com.sun.tools.javac.Main", "-proc:none", "-XDstringConcat=inline", "-cp", staging, "-d", staging}
	for _, file := range files {
		args = append(args, filepath.Join(staging, file))
	}
	if err := compile(args); err != nil {
		return "", err
	}
	// Another troupe-load may have got there first, with the same classes.
	if err := os.Rename(staging, classes); err != nil && !isCompiled(classes) {
		return "", err
	}
	return classes, nil
}

func listSources() (files []string, digest string, err error) {
	files, err = fs.Glob(sources, "*/*.java")
	hash := sha256.New()
	for _, file := range files {
		text, readErr := sources.ReadFile(file)
		err = errors.Join(err, readErr)
		hash.Write(text)
	}
	return files, fmt.Sprintf("%.10x", hash.Sum(nil)), err
}

func isCompiled(classes string) bool {
	_, err := os.Stat(filepath.Join(classes, strings.ReplaceAll(MainClass, ".", "/")+".class"))
	return err == nil
}

func lacksCompiler(home jdk.Home) bool {
	release, _ := os.ReadFile(filepath.Join(home.Dir, "release")) // without it, the VM will say
	_, modules, listed := strings.Cut(string(release), "MODULES=")
	return listed && !strings.Contains(modules, "jdk.compiler")
}
