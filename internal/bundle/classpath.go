package bundle

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/classstore"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/internal/platform/vfs"
)

// classPath is the contents of a class path. It lists the entries that manifests add too, in the order that the JDK searches them.
// Each has a numbered folder to itself, so names cannot clash, and a manifest's relative paths lead to nothing.
// A manifest that has absolute paths loses its Class-Path.
type classPath struct {
	fileSet
	entries []string

	fsys fs.FS
	// isRoot says that fsys is the machine's, where a manifest's absolute paths count too.
	isRoot bool
	skip   func(name string, info fs.FileInfo) bool
	warn   func(format string, args ...any)
	seen   map[string]bool
}

// readClassPath reads entries of the machine's file system, without the files that skip reports.
func readClassPath(entries []string, skip func(fs.FileInfo) bool, warn func(string, ...any)) (*classPath, error) {
	p := &classPath{fsys: os.DirFS("/"), isRoot: true, warn: warn, seen: map[string]bool{}}
	p.skip = func(_ string, info fs.FileInfo) bool { return skip(info) }
	for _, entry := range entries {
		resolved, err := filepath.EvalSymlinks(entry) // a manifest's paths start from where its jar really is
		if err == nil {
			resolved, err = filepath.Abs(resolved)
		}
		if err == nil {
			err = p.addEntry(path.Join(".", resolved))
		}
		if err != nil {
			return nil, fmt.Errorf("class path entry %q: %w", entry, err)
		}
	}
	return p, nil
}

// MountJars mounts the jars and folders of fsys that match patterns, and returns their paths.
func MountJars(fsys fs.FS, patterns []string) ([]string, *vfs.Mount, error) {
	if fsys == nil || len(patterns) == 0 {
		return nil, nil, errors.New(`give a file system and a pattern, such as "lib/*.jar"`)
	}
	p := &classPath{fsys: fsys, skip: func(string, fs.FileInfo) bool { return false }, warn: func(string, ...any) {}, seen: map[string]bool{}}
	for _, pattern := range patterns {
		names, err := fs.Glob(fsys, pattern)
		if err == nil && len(names) == 0 {
			err = errors.New("it matches no file")
		}
		for i := 0; i < len(names) && err == nil; i++ {
			err = p.addEntry(names[i])
		}
		if err != nil {
			return nil, nil, fmt.Errorf("pattern %q: %w", pattern, err)
		}
	}
	// Embedded files have no time. Web servers send a jar's as Last-Modified, so it should change with each release.
	modified := time.Now()
	if info, err := os.Stat(proc.Executable); err == nil {
		modified = info.ModTime()
	}
	digest := p.digest()
	mount, err := vfs.NewMount(digest, modified, p.forMount())
	return p.paths(digest), mount, err
}

// paths returns the entries as they are once they have been mounted.
func (p *classPath) paths(digest uint64) (paths []string) {
	for _, entry := range p.entries {
		paths = append(paths, vfs.Dir(digest)+"/"+entry)
	}
	return paths
}

func (p *classPath) addEntry(name string) error {
	if p.seen[name] {
		return nil
	}
	p.seen[name] = true
	entry, first := strconv.Itoa(len(p.entries))+"/"+plainName(path.Base(name)), len(p.files)
	p.entries = append(p.entries, entry)
	if err := p.add(p.fsys, name, entry, p.skip); err != nil || len(p.files) == first || p.files[first].name != entry {
		return err // or it is a folder
	}
	jar, err := openJar(p.files[first].contents)
	if err != nil {
		return fmt.Errorf("%s is neither a jar nor a folder: %w", path.Base(name), err)
	}
	urls, err := classstore.ManifestClassPath(jar)
	if err != nil {
		return fmt.Errorf("the manifest of %s: %w", path.Base(name), err)
	}
	for i := 0; i < len(urls) && err == nil; i++ {
		err = p.addReference(name, urls[i])
	}
	if err != nil || !p.isRoot || !slices.ContainsFunc(urls, isAbsolute) {
		return err
	}
	// The JDK would follow an absolute path where the bundle runs, before it came to the copy.
	if isSigned(jar) {
		p.warn("%s is signed, so the absolute paths in its Class-Path stay, and files there come before the bundle's", path.Base(name))
	} else if p.files[first].contents, err = withoutClassPath(jar); err != nil {
		return fmt.Errorf("%s: %w", path.Base(name), err)
	}
	return nil
}

func isAbsolute(reference string) bool { return path.IsAbs(strings.TrimPrefix(reference, "file:")) }

// addReference adds what a jar's Class-Path names. Like the JDK, it passes over what is missing.
func (p *classPath) addReference(jar, reference string) error {
	leaveOut := func(why string) error {
		p.warn("%s, in the Class-Path of %s, is left out: %s", reference, path.Base(jar), why)
		return nil
	}
	target, err := url.PathUnescape(strings.TrimPrefix(reference, "file:"))
	if err != nil || path.IsAbs(target) && !p.isRoot {
		return leaveOut("it is no relative URL")
	}
	name := path.Join(path.Dir(jar), target)
	if path.IsAbs(target) {
		name = path.Join(".", target)
	}
	namesFolder := strings.HasSuffix(target, "/") || path.Base(target) == "." || path.Base(target) == ".."
	switch info, err := fs.Stat(p.fsys, name); {
	case p.seen[name]:
		return nil
	case err != nil || info.IsDir() != namesFolder:
		return leaveOut("there is no such jar or folder")
	case name == "." || strings.HasPrefix(jar, name+"/"):
		// Many manifests have ".", and whatever lies beside the jar was seldom meant to be shipped.
		return leaveOut("that folder holds the jar itself. To include it, use -cp and a main class")
	}
	return p.addEntry(name)
}

func openJar(contents []byte) (*zip.Reader, error) {
	jar, err := zip.NewReader(bytes.NewReader(contents), int64(len(contents)))
	if errors.Is(err, zip.ErrInsecurePath) { // nothing is unpacked
		err = nil
	}
	return jar, err
}

// plainName is for a class path that works in any locale, and whatever its entries were called.
func plainName(name string) string {
	if name == "." {
		return "classes"
	}
	return strings.Map(func(r rune) rune {
		if r <= ' ' || r > '~' || strings.ContainsRune(":*!", r) {
			return '_'
		}
		return r
	}, name)
}
