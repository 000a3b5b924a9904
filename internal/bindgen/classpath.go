package bindgen

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/jdk/jimage"
	"github.com/troupe-vm/troupe/internal/options"
)

// maxFileSize bounds a class file or a source file, which a jar may hold in a thousandth of the space.
const maxFileSize = 64 << 20

// classPath finds files where a VM would: in the JDK's image, and then in each entry.
type classPath struct {
	image    *jimage.Image
	exports  map[string][]string // packages by module
	packages map[string][]string // the image's classes by package, once they are needed
	entries  []*entry
	sources  []*entry
	jars     []*zip.ReadCloser
}

// entry is a jar or a directory.
type entry struct {
	path  string
	files map[string]*zip.File // nil for a directory
}

func openClassPath(c Config) (_ *classPath, err error) {
	p := &classPath{exports: map[string][]string{}}
	if p.image, err = jimage.Open(c.Home.Modules()); err != nil {
		return nil, err
	}
	if err := p.openEntries(c); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *classPath) openEntries(c Config) error {
	for _, name := range filepath.SplitList(options.ExpandWildcards(c.ClassPath)) {
		if err := p.add(&p.entries, name); err != nil {
			return fmt.Errorf("class path entry %q: %w", name, err)
		}
	}
	sources := filepath.SplitList(options.ExpandWildcards(c.Sources))
	for _, e := range p.entries {
		sources = appendIfExists(sources, strings.TrimSuffix(e.path, ".jar")+"-sources.jar")
	}
	for _, name := range appendIfExists(sources, filepath.Join(c.Home.LibDir(), "src.zip")) {
		if err := p.add(&p.sources, name); err != nil {
			return fmt.Errorf("sources %q: %w", name, err)
		}
	}
	p.sources = append(p.sources, p.entries...)
	return nil
}

func appendIfExists(names []string, name string) []string {
	if _, err := os.Stat(name); err != nil {
		return names
	}
	return append(names, name)
}

func (p *classPath) close() {
	for _, jar := range p.jars {
		_ = jar.Close() // it has only been read
	}
	_ = p.image.Close() // likewise
}

// add appends an entry, and those that its manifest names.
func (p *classPath) add(list *[]*entry, name string) error {
	e := &entry{path: filepath.Clean(name)}
	if slices.ContainsFunc(*list, func(other *entry) bool { return other.path == e.path }) {
		return nil
	}
	info, err := os.Stat(e.path)
	if err != nil {
		return errors.Unwrap(err)
	}
	*list = append(*list, e)
	if info.IsDir() {
		return nil
	} else if !info.Mode().IsRegular() {
		return errors.New("it is neither a jar nor a directory")
	}
	jar, err := zip.OpenReader(e.path)
	if err != nil {
		return err
	}
	p.jars, e.files = append(p.jars, jar), map[string]*zip.File{}
	for _, file := range jar.File {
		e.files[file.Name] = file
	}
	manifest, err := e.read("META-INF/MANIFEST.MF")
	if err != nil {
		return err
	}
	if strings.EqualFold(mainAttribute(manifest, "Multi-Release"), "true") {
		e.overlayVersions(jar.File)
	}
	for relative := range strings.FieldsSeq(mainAttribute(manifest, "Class-Path")) {
		location, err := url.Parse(relative)
		if err != nil {
			continue // as the JDK does, and for an entry that is missing
		}
		other := location.Path
		if !filepath.IsAbs(other) {
			other = filepath.Join(filepath.Dir(e.path), other)
		}
		if err := p.add(list, other); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s, which its manifest names: %w", other, err)
		}
	}
	return nil
}

func mainAttribute(manifest []byte, name string) string {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(manifest))
	main, _, _ := strings.Cut(text, "\n\n")
	for line := range strings.Lines(strings.ReplaceAll(main, "\n ", "")) {
		if key, value, _ := strings.Cut(line, ":"); strings.EqualFold(key, name) {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// overlayVersions gives each file of a multi-release jar its newest version that the JDK would use.
func (e *entry) overlayVersions(files []*zip.File) {
	newest := map[string]int{}
	for _, file := range files {
		rest, versioned := strings.CutPrefix(file.Name, "META-INF/versions/")
		number, name, _ := strings.Cut(rest, "/")
		if release, _ := strconv.Atoi(number); versioned && release > newest[name] && release <= jdk.FeatureRelease {
			newest[name], e.files[name] = release, file
		}
	}
}

// read returns nil for a file that is absent.
func (e *entry) read(name string) ([]byte, error) {
	var file io.ReadCloser
	var err error
	if e.files == nil {
		if info, err := fs.Stat(os.DirFS(e.path), name); err != nil || !info.Mode().IsRegular() {
			return nil, nil
		}
		file, err = os.DirFS(e.path).Open(name)
	} else if zipped := e.files[name]; zipped != nil {
		file, err = zipped.Open()
	} else {
		return nil, nil
	}
	var data []byte
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, maxFileSize+1))
	}
	if len(data) > maxFileSize {
		err = fmt.Errorf("it is larger than %d MiB", maxFileSize>>20)
	}
	if err != nil {
		return nil, fmt.Errorf("%s in %s: %w", name, e.path, err)
	}
	return data, nil
}

func readFirst(entries []*entry, name string) ([]byte, error) {
	for _, e := range entries {
		if data, err := e.read(name); data != nil || err != nil {
			return data, err
		}
	}
	return nil, nil
}

func slashed(name string) string { return strings.ReplaceAll(name, ".", "/") }

func dotted(name string) string { return strings.ReplaceAll(name, "/", ".") }

// readClass returns nil for a class that is absent. The module is "" for one of the class path.
func (p *classPath) readClass(name string) (data []byte, module string, err error) {
	file := slashed(name) + ".class"
	if module, ok := p.image.ModuleOf(path.Dir(file)); ok {
		data, _, err := p.image.Find(module, file)
		return data, module, err
	}
	data, err = readFirst(p.entries, file)
	return data, "", err
}

// classesIn lists the classes of a package, and those of the packages below it if deep. It leaves out
// those that the JDK does not export. Below the unnamed package lies the whole class path, but not the JDK.
func (p *classPath) classesIn(pkg string, deep bool) (names []string, _ error) {
	matches := func(other string) bool {
		return other == pkg || deep && (pkg == "" || strings.HasPrefix(other, pkg+"."))
	}
	take := func(file string) {
		if name := classIn(file); name != "" && matches(packageOf(name)) {
			names = append(names, name)
		}
	}
	for other, classes := range p.jdkClasses() {
		if pkg != "" && matches(other) && p.isExported(other) {
			names = append(names, classes...)
		}
	}
	dir := path.Clean(slashed(pkg))
	for _, e := range p.entries {
		for file := range e.files {
			take(file)
		}
		if e.files != nil || !fs.ValidPath(dir) {
			continue
		}
		err := fs.WalkDir(os.DirFS(e.path), dir, func(file string, _ fs.DirEntry, err error) error {
			take(file)
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s: %w", e.path, err)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// classIn returns the class that a file would hold, or "". A hyphen marks META-INF, module-info and package-info.
func classIn(file string) string {
	if name, ok := strings.CutSuffix(file, ".class"); ok && !strings.ContainsAny(name, "-.") {
		return dotted(name)
	}
	return ""
}

func (p *classPath) jdkClasses() map[string][]string {
	if p.packages == nil {
		p.packages = map[string][]string{}
		for _, file := range p.image.All() {
			if name := classIn(file); name != "" {
				p.packages[packageOf(name)] = append(p.packages[packageOf(name)], name)
			}
		}
	}
	return p.packages
}

// isExported reports whether the class path may use a package.
func (p *classPath) isExported(pkg string) bool {
	module, inJDK := p.image.ModuleOf(slashed(pkg))
	return !inJDK || slices.Contains(p.exportsOf(module), pkg)
}

// exportsOf lists the packages that a module of the JDK exports to all others (JVMS 4.7.25).
func (p *classPath) exportsOf(module string) []string {
	if known, ok := p.exports[module]; ok {
		return known
	}
	data, _, _ := p.image.Find(module, "module-info.class")
	file, err := classfile.Parse(data, classfile.Options{Trusted: true, Preview: true})
	if err != nil {
		return nil // there is no such module
	}
	attribute := file.Attribute("Module")
	next := func(skipped int) uint16 {
		if attribute = attribute[min(2*skipped, len(attribute)):]; len(attribute) < 2 {
			return 0
		}
		value := binary.BigEndian.Uint16(attribute)
		attribute = attribute[2:]
		return value
	}
	var packages []string
	requires, targets := next(3), uint16(0)
	for range next(3 * int(requires)) {
		name := next(int(targets))
		if targets = next(1); targets == 0 {
			packages = append(packages, className(file.PackageName(name)))
		}
	}
	p.exports[module] = packages
	return packages
}
