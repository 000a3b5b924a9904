package bundle

import (
	"archive/zip"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/jdk/jimage"
	"github.com/troupe-vm/troupe/internal/options"
)

// A runtime gets the modules whose classes the program's constants name: as classes, in descriptors, or in strings
// for Class.forName. jdeps would miss those strings and the jars within jars, and fails for a modular jar whose optional dependency is absent.

// providers lists the modules that nothing names, since they only provide services. Each comes
// with any class whose name starts in one of these ways. Without them, results would differ or features be missing.
func providers() map[string][]string {
	return map[string][]string{
		"jdk.charsets":   {"java."},
		"jdk.localedata": {"java.util.Locale", "java.util.Currency", "java.util.Calendar", "java.text.", "java.time.format.", "java.time.temporal.WeekFields"},
		"jdk.zipfs":      {"java.nio.file.FileSystem", "java.nio.file.spi."},
		"jdk.management": {"java.lang.management.", "javax.management."},
		"jdk.naming.dns": {"javax.naming.directory."},
		"java.logging":   {"java.lang.System$Logger"},
	}
}

// isLinkable is false for the modules that jlink refuses to take from a runtime, and those that are parts of HotSpot.
func isLinkable(module string) bool {
	return !slices.ContainsFunc([]string{"jdk.jlink", "jdk.jpackage", "jdk.hotspot.", "jdk.graal.", "jdk.internal.vm."}, func(start string) bool {
		return strings.HasPrefix(module, start)
	})
}

type moduleFinder struct {
	image     *jimage.Image
	providers map[string][]string
	seen      map[string]bool // names that may be those of classes
	modules   map[string]bool
}

// modulesFor returns the modules that a runtime needs. jlink adds those that they require.
func modulesFor(image *jimage.Image, o *options.Options, app *fileSet) ([]string, error) {
	f := &moduleFinder{image: image, providers: providers(), seen: map[string]bool{}, modules: map[string]bool{"java.base": true}}
	_, limited := o.Property("jdk.module.limitmods")
	if !limited {
		f.noteName("java.lang.Object") // for a Go package with no jars
		for _, file := range app.files {
			f.scan(file.name, file.contents, 0)
		}
	}
	for _, p := range o.Properties {
		if err := f.noteFlag(p); err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(f.modules)), nil
}

func (f *moduleFinder) has(module, resource string) bool {
	_, found, _ := f.image.Find(module, resource)
	return found
}

func (f *moduleFinder) add(module string) {
	if isLinkable(module) && f.has(module, "module-info.class") {
		f.modules[strings.Clone(module)] = true // it may be a view of the image
	}
}

// noteFlag adds the modules that a flag names.
func (f *moduleFinder) noteFlag(p options.Property) error {
	switch strings.TrimRight(p.Key, ".0123456789") {
	case "jdk.module.addopens", "jdk.module.addexports":
		module, _, _ := strings.Cut(p.Value, "/")
		f.add(module)
	case "jdk.module.addmods", "jdk.module.limitmods":
		for module := range strings.SplitSeq(p.Value, ",") {
			switch {
			case module == "ALL-SYSTEM" || module == "ALL-DEFAULT":
				for module, resource := range f.image.All() {
					if resource == "module-info.class" {
						f.add(module)
					}
				}
			case module != "ALL-MODULE-PATH":
				if f.add(module); !f.modules[module] {
					return fmt.Errorf("the JDK has no module %q that a bundle can hold", module)
				}
			}
		}
	}
	return nil
}

// isScanned also leaves out the jars that are nested more deeply than any loader reads them.
func isScanned(name string, depth int) bool {
	const deepest = 2
	return path.Ext(name) == ".class" || depth <= deepest && path.Ext(name) == ".jar"
}

// scan passes over whatever it cannot read, which the program could not load either.
func (f *moduleFinder) scan(name string, contents []byte, depth int) {
	if path.Ext(name) == ".class" {
		f.scanClass(contents)
	} else if jar, err := openJar(contents); err == nil {
		for _, entry := range jar.File {
			if isScanned(entry.Name, depth+1) {
				f.scan(entry.Name, readEntry(entry), depth+1)
			}
		}
	}
}

func readEntry(entry *zip.File) []byte {
	const largest = 512 << 20
	r, err := entry.Open()
	if err != nil || entry.UncompressedSize64 > largest {
		return nil
	}
	contents, _ := io.ReadAll(r) // which stops at the size that the entry claims
	return contents
}

func (f *moduleFinder) scanClass(contents []byte) {
	class, err := classfile.Parse(contents, classfile.Options{Lenient: true, Preview: true})
	if err != nil {
		return
	}
	for i := range class.PoolSize() {
		for part := range strings.SplitSeq(class.Utf8(uint16(i)), ";") {
			// In a descriptor, the name follows an L and perhaps some primitives. No package of the JDK starts with a capital.
			f.noteName(strings.TrimLeft(part, "()[BCDFIJSZL"))
		}
	}
}

func (f *moduleFinder) noteName(name string) {
	if f.seen[name] || !strings.ContainsAny(name, "./") {
		return
	}
	f.seen[strings.Clone(name)] = true
	name = strings.ReplaceAll(name, ".", "/")
	module, found := f.image.ModuleOf(path.Dir(name))
	if !found || !f.has(module, name+".class") {
		return
	}
	f.add(module)
	name = strings.ReplaceAll(name, "/", ".")
	for provider, starts := range f.providers {
		if slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(name, start) }) {
			f.add(provider)
		}
	}
}
