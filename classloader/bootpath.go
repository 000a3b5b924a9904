package classloader

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/troupe-vm/troupe/internal/jdk/jimage"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/options"
)

// bootPath is where the boot loader finds class files.
type bootPath struct {
	image    *jimage.Image
	patches  map[string][]pathEntry
	appended []pathEntry
	jars     []*zip.ReadCloser
}

// pathEntry is a directory or a jar.
type pathEntry struct {
	path  string
	files fs.FS
}

func openBootPath(o *options.Options) (*bootPath, error) {
	image, err := jimage.Open(filepath.Join(o.JavaHome, "lib", "modules"))
	if err != nil {
		return nil, fmt.Errorf("cannot read the JDK's classes: %w", err)
	}
	p := &bootPath{image: image, patches: map[string][]pathEntry{}}
	for module, paths := range o.PatchModules {
		p.patches[module] = p.open(paths)
	}
	p.appended = p.open(o.BootClassPath)
	return p, nil
}

// open takes what is not a jar for a directory, which need not exist.
func (p *bootPath) open(paths []string) (entries []pathEntry) {
	for _, path := range paths {
		entry := pathEntry{path, os.DirFS(path)}
		if jar, err := zip.OpenReader(path); err == nil {
			entry.files, p.jars = jar, append(p.jars, jar)
		}
		entries = append(entries, entry)
	}
	return entries
}

func (p *bootPath) close() error {
	err := p.image.Close()
	for _, jar := range p.jars {
		err = errors.Join(err, jar.Close())
	}
	return err
}

// find fills in the bytes of a class of a module, or of no module if that is empty.
func (p *bootPath) find(module string, d *Definition) (found bool, err error) {
	file, entries := mutf8.ToGo(d.Name)+".class", p.patches[module]
	if module == "" {
		entries = p.appended
	}
	for _, entry := range entries {
		if d.Bytes, err = fs.ReadFile(entry.files, file); err == nil {
			d.Source = entry.path
			return true, nil
		}
	}
	if module == "" {
		return false, nil
	}
	d.Source, d.Trusted = "jrt:/"+module, true
	d.Bytes, found, err = p.image.Find(module, file)
	return found, err
}
