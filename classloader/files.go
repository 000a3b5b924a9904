package classloader

import (
	"maps"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A class keeps its file for as long as it lives, and files are the largest part of most programs. Four things keep them small:
//
//   - A file in the program's class store is used where it is mapped.
//   - So is a file in the JDK's image.
//   - Classes that have the same bytes share one file, as OpenJ9's share a ROM class. Build tools and servers
//     load one jar in many loaders, and frameworks define many hidden classes from one template.
//   - Any other file moves its text to a table of symbols.
//
// A table is freed only with the last class that uses it. A loader's classes go together, so a loader that has many
// has a table of its own. The rest, such as hidden classes and scripts, share a small one with whichever came just before
// and after them. A class that outlives those then keeps little alive.
const (
	classesForOwnSymbols = 16
	recentSymbolBytes    = 64 << 10
)

// fileTable is what a registry knows of the files that its classes keep.
type fileTable struct {
	recentSymbols atomic.Pointer[classfile.Symbols]

	mu      sync.Mutex
	checked map[classfile.Digest]ownedFile // those that have passed the format checks
}

// ownedFile is a file, and the loader data that is charged for it.
type ownedFile struct {
	*classfile.File
	owner *model.LoaderData
}

var fileBuffers = sync.Pool{New: func() any { return new([]byte) }}

// InImage reports whether bytes are a part of the JDK's image, which stays mapped and never changes.
func (r *Registry) InImage(bytes []byte) bool {
	image := r.Image()
	return len(bytes) > 0 && len(image) > 0 && mem.Region{Start: mem.Of(&image[0]), Size: len(image)}.Contains(mem.Of(&bytes[0]))
}

// read parses a class file into a form that can be kept.
func (r *Registry) read(d *Definition, o classfile.Options) (*classfile.File, error) {
	if d.stored.Class == nil && d.Trusted && !d.Hidden && !d.Loader.IsBoot() {
		d.stored = r.store.findInJDK(d)
	}
	if d.stored.Class != nil {
		return d.stored.file, nil
	}
	if r.InImage(d.Bytes) {
		return classfile.Parse(d.Bytes, o)
	}
	buffer := fileBuffers.Get().(*[]byte)
	defer fileBuffers.Put(buffer)
	*buffer = append((*buffer)[:0], d.Bytes...) // another thread could change them after they have been checked
	if !d.Trusted {
		o.Digest = new(classfile.DigestOf(*buffer))
		if d.stored = r.store.findByDigest(*o.Digest); d.stored.Class != nil {
			return d.stored.file, nil
		}
		if same := r.files.find(*o.Digest); same != nil {
			return same, nil
		}
	}
	file, err := classfile.Parse(*buffer, o)
	if err == nil {
		r.files.symbolsFor(d).Intern(file)
	}
	return file, err
}

func (t *fileTable) find(digest classfile.Digest) *classfile.File {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.checked[digest].File
}

// add offers a new class's file to later ones, and reports whether c is the first to have it.
func (t *fileTable) add(c *model.Class) (first bool) {
	digest := c.File().Digest()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.checked == nil {
		t.checked = map[classfile.Digest]ownedFile{}
	}
	known := t.checked[digest].File
	if known == nil {
		t.checked[digest] = ownedFile{c.File(), c.LoaderData()}
	}
	return known != c.File()
}

func (t *fileTable) forgetUnloaded() {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.checked, func(_ classfile.Digest, f ownedFile) bool { return f.owner.IsUnloading() })
}

func (t *fileTable) symbolsFor(d *Definition) *classfile.Symbols {
	own, classes := &d.Loader.Symbols, d.Loader.ClassCount()
	// A program may try without end to define classes that cannot be.
	if _, files := own.Size(); !d.Hidden && classes >= classesForOwnSymbols && files < 2*classes {
		return own
	}
	if recent := t.recentSymbols.Load(); recent != nil {
		if size, _ := recent.Size(); size < recentSymbolBytes {
			return recent
		}
	}
	recent := new(classfile.Symbols)
	t.recentSymbols.Store(recent)
	return recent
}
