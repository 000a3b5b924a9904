package library

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/platform/dl"
	"github.com/troupe-vm/troupe/internal/platform/elf"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/vfs"
)

// A tag starts the names of one Set's libraries. It is as long as the "lib" that
// it replaces, so a copy is renamed without moving a byte.
type tag string

const (
	realNames tag = "lib"
	tagCount      = 36 * 36 * 36
)

func (t tag) rename(name string) string {
	if !strings.HasPrefix(name, string(realNames)) {
		return name
	}
	return string(t) + name[len(t):]
}

// bindExports is 0 unless ExportThrough has been called.
var bindExports mem.Addr

// ExportThrough says that this code is itself a libjvm.so, so that the JDK's libraries will link against it. The Set with
// the real names then passes its generated library to the C function bind, which forwards the exports there. That
// library is also made global, and so provides any import that an update of the JDK has added since this build.
func ExportThrough(bind mem.Addr) { bindExports = bind }

// generatedName is the name of a Set's generated library.
func (t tag) generatedName() string {
	if t == realNames && bindExports != 0 {
		return "libjvm-generated.so"
	}
	return t.rename(jvmName)
}

// tags orders the claims of all Sets, because the loader's names are process-wide.
var tags struct {
	invariant.Mutex[invariant.NativeTable]
	last int64
}

// claimTag calls loadJVM with a free tag, the real names if it can. It asks the dynamic
// loader which are free, since a libjvm.so stays loaded for as long as anything needs it.
func claimTag(loadJVM func(tag) error) error {
	tags.Lock()
	defer tags.Unlock()
	t := realNames
	for range tagCount {
		if !dl.IsLoaded(t.generatedName()) {
			return loadJVM(t)
		}
		tags.last = (tags.last + 1) % tagCount
		t = tag(strings.ToUpper(strconv.FormatInt(tagCount+tags.last, 36)[1:]))
	}
	return errors.New("too many VMs in one process")
}

// loadCopy loads a renamed copy of one of the JDK's libraries.
func (s *Set) loadCopy(name string) (mem.Addr, error) {
	image, release, err := s.privateImage(s.pathOf(name))
	if err != nil {
		return 0, err
	}
	defer release()
	return dl.OpenImage(s.tag.rename(name), image)
}

// privateImage loads what a library needs, and returns its contents with the names that those have in s. They are good until release.
func (s *Set) privateImage(path string) (image []byte, release func(), err error) {
	image, unmap, err := vfs.Map(path)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: cannot open shared object file: %w", path, errors.Unwrap(err))
	}
	release = func() { _ = unmap() } // it was only read
	if !s.InPlace() {
		image = slices.Clone(image)
	}
	if err := s.linkPrivately(path, image); err != nil {
		release()
		return nil, nil, err
	}
	return image, release, nil
}

// linkPrivately writes to image only if s does not have the real names.
func (s *Set) linkPrivately(path string, image []byte) error {
	rename := func(name []byte) {
		if !s.InPlace() {
			copy(name, s.tag.rename(string(name)))
		}
	}
	links, err := elf.File(image).Links()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, needed := range links.Needed {
		dependency := string(needed)
		if s.isJDKLibrary(dependency) {
			_, err = s.loadFromJDK(dependency)
			rename(needed) // the version requirements share this string
		} else {
			err = s.loadBundled(dependency, filepath.Dir(path), links.SearchPath)
		}
		if err != nil {
			return err
		}
	}
	rename(links.Soname)
	return nil
}

// loadBundled loads, shared, a dependency that the original would find through
// $ORIGIN. A copy has no directory, and would get the system's version or none.
func (s *Set) loadBundled(name, home string, searchPath []string) error {
	origin := strings.NewReplacer("$ORIGIN", home, "${ORIGIN}", home)
	for _, dir := range searchPath {
		if path := origin.Replace(dir) + "/" + name; exists(path) && !dl.IsLoaded(name) {
			handle, err := dl.Open(path)
			if err == nil {
				s.pinned = append(s.pinned, handle)
			}
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := vfs.Stat(path)
	return err == nil
}
