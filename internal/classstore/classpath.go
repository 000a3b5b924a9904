package classstore

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/internal/platform/vfs"
)

// Finding a class in a hundred jars, inflating it and taking its digest cost more than defining it. But the JDK's own
// loaders always give the same answer while the JDK and the class path stay as they are. So a stored class may have an
// origin, which says that it is the answer for its name:
//
//   - a module of the JDK's image, which the cache's stamp covers; or
//   - a jar of the class path. The store lists every place that the application loader searches, in order, with those that
//     manifests add. The origin holds while that jar and all before it have the same inode, size and times.
//
// A folder has no such status, and a program may write a class into one while it runs. So no class has a
// folder as its origin, and each folder before a jar is searched at the moment that a class is wanted.

// Origin is a number for one of those places. Zero is none.
type Origin uint32

type originKind uint32

const (
	inJDK originKind = iota
	inJar            // or in a file that is missing
	inFolder
)

type origin struct {
	kind   originKind
	path   string
	source string // that of its classes, which is a URL
	status classfile.Digest
}

type storedOrigin struct {
	kind         originKind
	path, source part
	status       classfile.Digest
}

// Origin returns where c comes from.
func (c *Class) Origin() Origin { return Origin(c.entry().origin) }

// HasSource reports whether source is that of c's origin.
func (c *Class) HasSource(source string) bool {
	return c.Origin() != 0 && c.store.text(c.store.origins[c.Origin()-1].source) == source
}

// InJDK reports whether c is from the JDK's image.
func (c *Class) InJDK() bool { return c.Origin() != 0 && c.store.origins[c.Origin()-1].kind == inJDK }

// ClassPath is the properties java.class.path and user.dir.
type ClassPath struct{ Path, Dir string }

// elements cleans no path, since that would take ".." past a symbolic link to another place.
func (p ClassPath) elements() []string {
	elements := filepath.SplitList(p.Path)
	for i, element := range elements {
		if !filepath.IsAbs(element) {
			elements[i] = p.Dir + string(filepath.Separator) + element
		}
	}
	return elements
}

func (p ClassPath) String() string { return strings.Join(p.elements(), string(filepath.ListSeparator)) }

// Key changes with the class path, and with the files that it names directly.
func (p ClassPath) Key() classfile.Digest {
	text := []byte(p.String())
	for _, element := range p.elements() {
		_, status := statusOf(element)
		text = append(text, status[:]...)
	}
	return classfile.DigestOf(text)
}

// statusOf returns nil for a file that is missing.
func statusOf(path string) (fs.FileInfo, classfile.Digest) {
	info, err := vfs.Stat(path)
	switch {
	case err != nil:
		return nil, classfile.Digest{1}
	case info.IsDir():
		return info, classfile.Digest{2}
	}
	return info, classfile.DigestOf(fmt.Append(nil, osfile.IDOf(info), info.Size(), info.ModTime().UnixNano(), osfile.ChangeTime(info)))
}

// Search finds out which origins hold in this run.
type Search struct {
	store *Store

	mu        sync.Mutex
	unchanged Origin // the places of the class path up to this one are as they were
	changed   bool   // and the next is not
	folders   []Origin
}

// Search starts to compare a class path with the one that the store was written for.
func (s *Store) Search(classPath ClassPath) *Search {
	return &Search{store: s, changed: s.text(s.classPath) != classPath.String()}
}

// Confirm reports whether c's origin holds. The application loader has just read c from there, so it has opened
// that jar and all before it. Looking at them any sooner would miss one that is replaced before it is opened.
func (s *Search) Confirm(c *Class) bool {
	if c.InJDK() {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.changed && s.unchanged < c.Origin() {
		o := &s.store.origins[s.unchanged]
		if _, status := statusOf(s.store.text(o.path)); status != o.status {
			s.changed = true
		} else if s.unchanged++; o.kind == inFolder {
			s.folders = append(s.folders, s.unchanged)
		}
	}
	return c.Origin() <= s.unchanged
}

// IsShadowed reports whether a folder before c's origin, which has been confirmed, may now have a class of its name.
func (s *Search) IsShadowed(c *Class, name string) bool {
	s.mu.Lock()
	folders := s.folders
	s.mu.Unlock()
	return !c.InJDK() && slices.ContainsFunc(folders, func(folder Origin) bool {
		if folder > c.Origin() {
			return false
		}
		_, err := vfs.Stat(s.store.text(s.store.origins[folder-1].path) + string(filepath.Separator) + entryName(name))
		return !errors.Is(err, fs.ErrNotExist)
	})
}

func entryName(class string) string { return mutf8.ToGo(class) + ".class" }

// survey finds the origins of the application loader's classes, by searching the class path as that loader does.
type survey struct {
	origins []origin
	seen    map[string]bool
	wanted  map[string]*written // by the names of their entries, until some jar has such an entry
	started time.Time
}

// surveyClassPath gives classes their origins. A file that has changed since the VM started may not be the one that they came from.
func surveyClassPath(classPath ClassPath, classes []*written, started time.Time) []origin {
	s := survey{seen: map[string]bool{}, wanted: make(map[string]*written, len(classes)), started: started}
	for _, c := range slices.Backward(classes) { // this run's come first
		s.wanted[entryName(c.file.Name())] = c
	}
	for _, element := range classPath.elements() {
		if len(s.wanted) == 0 || !s.search(element, true) {
			break
		}
	}
	return s.origins
}

// search reports false if the search cannot be followed any further.
func (s *survey) search(place string, direct bool) bool {
	base := place
	if resolved, err := filepath.EvalSymlinks(place); err == nil && direct {
		base = resolved
	}
	if s.seen[base] {
		return true
	}
	s.seen[base] = true
	info, status := statusOf(place)
	s.origins = append(s.origins, origin{kind: inJar, path: place, status: status})
	o := &s.origins[len(s.origins)-1]
	switch {
	case info != nil && info.IsDir(), strings.HasSuffix(place, "/"):
		o.kind = inFolder
		return true
	case info == nil:
		return true
	case !info.Mode().IsRegular():
		return false
	}
	const clockGrain = 50 * time.Millisecond
	changed := time.Unix(0, osfile.ChangeTime(info))
	if changed.Nanosecond() == 0 { // the file system keeps whole seconds
		changed = changed.Add(2 * time.Second)
	}
	if changed.Add(clockGrain).After(s.started) {
		o.status = classfile.Digest{} // it never holds, so a later run writes the store again
	}
	more, ok := s.searchJar(o, info, Origin(len(s.origins)))
	for _, entry := range more {
		if ok = ok && !strings.ContainsAny(entry, ":%?#\\") && !path.IsAbs(entry); ok {
			slash := entry[len(strings.TrimSuffix(entry, "/")):]
			ok = s.search(filepath.Join(filepath.Dir(base), entry)+slash, false)
		}
	}
	return ok
}

// searchJar returns the URLs in the jar's Class-Path.
func (s *survey) searchJar(o *origin, info fs.FileInfo, number Origin) (more []string, ok bool) {
	file, err := vfs.RealPath(o.path)
	if err != nil {
		return nil, false
	}
	jar, err := zip.OpenReader(file)
	if err != nil {
		return nil, false
	}
	defer jar.Close()
	signed := false
	for _, f := range jar.File {
		upper := f.Name
		if len(upper) > len(metaFolder) && strings.EqualFold(upper[:len(metaFolder)], metaFolder) {
			upper = strings.ToUpper(upper)
		}
		switch {
		case upper == metaFolder+"MANIFEST.MF":
			if more, err = manifestClassPath(f); err != nil {
				return nil, false
			}
		case strings.HasPrefix(upper, metaFolder+"VERSIONS/"): // which version counts is for the JDK to say
			_, name, _ := strings.Cut(f.Name[len(metaFolder+"VERSIONS/"):], "/")
			delete(s.wanted, name)
		case strings.HasPrefix(upper, metaFolder) && strings.HasSuffix(upper, ".SF"):
			signed = true
		}
	}
	for _, f := range jar.File {
		c := s.wanted[f.Name]
		if c == nil {
			continue
		}
		delete(s.wanted, f.Name)
		// A program can define other bytes under a jar's name, and with its protection domain.
		if !signed && (c.source == o.source || o.source == "" && isURLOf(c.source, info)) && f.CRC32 == crc32.ChecksumIEEE(c.file.Bytes()) {
			o.source, c.origin = c.source, number
		}
	}
	return more, true
}

func isURLOf(source string, file fs.FileInfo) bool {
	parsed, err := url.Parse(mutf8.ToGo(source))
	if err != nil || parsed.Scheme != "file" {
		return false
	}
	info, err := vfs.Stat(parsed.Path)
	return err == nil && osfile.IDOf(info) == osfile.IDOf(file)
}

const metaFolder = "META-INF/"

func manifestClassPath(manifest *zip.File) ([]string, error) {
	const attribute = "class-path: "
	r, err := manifest.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var value []byte
	lines, inValue := bufio.NewScanner(r), false
	for lines.Scan() && lines.Text() != "" {
		switch line := lines.Text(); {
		case strings.Contains(line, "\r"):
			return nil, errors.New("its lines end with carriage returns")
		case line[0] != ' ':
			if inValue = strings.HasPrefix(strings.ToLower(line), attribute); inValue {
				value = []byte(line[len(attribute):])
			}
		case inValue:
			value = append(value, line[1:]...)
		}
	}
	return strings.Fields(string(value)), lines.Err()
}
