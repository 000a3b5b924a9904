package library

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/platform/dl"
	"github.com/troupe-vm/troupe/internal/platform/elf"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/internal/platform/signals"
)

// A JNI library keeps IDs and references of one VM in its statics. So only one live
// VM may have it, and the next needs fresh statics: those of a new load if the library
// has been unloaded, and otherwise those of a copy. The first VM needs none, and must
// use the library that is there: a host such as Python has loaded it, and shares its statics.
var jniLibraries struct {
	invariant.Mutex[invariant.NativeTable]
	owners map[osfile.ID]*Set
}

var errOwned = errors.New("another VM in this process has loaded this JNI library, " +
	"and two VMs cannot share its static state: close that VM first, or give each a copy of the file")

// foreignTraits is what loading needs to know about a library from outside the JDK.
type foreignTraits struct {
	id       osfile.ID
	jni      bool
	needsJDK bool
	// staysLoaded says that it may leave the process a signal handler or a thread destructor.
	staysLoaded bool
}

// inspect returns no traits for a file that it cannot read, and leaves the reason to dlopen.
func (s *Set) inspect(path string) (traits foreignTraits) {
	info, err := os.Stat(path)
	if err != nil || !filepath.IsAbs(path) {
		return traits
	}
	image, err := osfile.Map(path)
	if err != nil {
		return traits
	}
	defer func() { _ = osfile.Unmap(image) }()
	traits.id = osfile.IDOf(info)
	table, _ := elf.File(image).DynamicSymbols()
	for _, symbol := range table.Symbols {
		name := table.Name(symbol)
		if symbol.IsDefined() {
			traits.jni = traits.jni || bytes.HasPrefix(name, []byte("Java_")) || string(name) == "JNI_OnLoad"
		} else if slices.Contains([]string{"pthread_key_create", "sigaction", "signal"}, string(name)) {
			traits.staysLoaded = true
		}
	}
	links, _ := elf.File(image).Links()
	traits.needsJDK = slices.ContainsFunc(links.Needed, func(name []byte) bool { return s.isJDKLibrary(string(name)) })
	return traits
}

func (s *Set) isJDKLibrary(name string) bool {
	return name == jvmName || exists(filepath.Join(s.dir, name))
}

// fileOf returns the absolute path of a loaded library. It is "" if the library has no
// file, or was loaded by a relative name and the working directory has changed since.
func fileOf(library mem.Addr) string {
	file, err := filepath.Abs(dl.PathOf(library))
	if err != nil {
		return ""
	}
	again, err := dl.OpenLoaded(file)
	if err != nil {
		return ""
	}
	defer dl.Close(again)
	if again != library {
		return ""
	}
	return file
}

// loadForeign loads a library from outside the JDK. It holds no lock meanwhile, as
// the library's constructors may call back.
func (s *Set) loadForeign(path string) (handle mem.Addr, err error) {
	signals.AdmitForeignCode()
	wasLoaded := dl.IsLoaded(path)
	// A library is the same one by any name, as when an agent is also given to System.loadLibrary.
	// Only the loader knows which file a relative name means.
	if !filepath.IsAbs(path) {
		if found, err := dl.Open(path); err == nil {
			defer dl.Close(found)
			if file := fileOf(found); file != "" && !s.isJDKFile(file) {
				path = file
			}
		}
	}
	traits, fresh := s.inspect(path), false
	if traits.jni {
		if fresh, err = s.claim(traits.id); err != nil {
			return 0, err
		}
	}
	if fresh && wasLoaded && s.followsAnother() || traits.needsJDK && !s.InPlace() || s.hasCopy(traits.id) {
		handle, err = s.loadForeignCopy(path, traits)
	} else if handle, err = dl.Open(path); err == nil && !s.adopt(handle, traits.staysLoaded) {
		dl.Close(handle)
		handle, err = 0, ErrClosed
	}
	if err == nil && traits.staysLoaded {
		s.mu.Lock()
		s.resident[path] = true
		s.mu.Unlock()
	}
	if err != nil && fresh {
		disown(func(id osfile.ID, _ *Set) bool { return id == traits.id })
	}
	return handle, err
}

// setsWithForeign counts the Sets that have ever loaded a library from outside the JDK.
var setsWithForeign atomic.Int64

// noteForeign is called with s.mu held.
func (s *Set) noteForeign() {
	if !s.ranForeign {
		s.ranForeign = true
		setsWithForeign.Add(1)
	}
}

// followsAnother reports whether another VM may have left its state in a library that is loaded.
func (s *Set) followsAnother() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := setsWithForeign.Load()
	return count > 1 || count == 1 && !s.ranForeign
}

func (s *Set) hasCopy(id osfile.ID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.copies[id] != 0
}

// loadForeignCopy makes one copy of a library, which stays until Close.
func (s *Set) loadForeignCopy(path string, traits foreignTraits) (mem.Addr, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.jdk == nil {
		return 0, ErrClosed
	}
	if handle := s.copies[traits.id]; handle != 0 {
		return handle, nil
	}
	image, release, err := s.privateImage(path)
	if err != nil {
		return 0, err
	}
	defer release()
	s.noteForeign()
	s.mu.Unlock()
	handle, err := dl.OpenImage(filepath.Base(path), image)
	s.mu.Lock()
	s.copies[traits.id] = handle
	if err == nil && !traits.staysLoaded {
		s.pinned = append(s.pinned, handle)
	}
	return handle, err
}

// claim makes s the owner of a JNI library, and reports whether it was not already.
func (s *Set) claim(id osfile.ID) (fresh bool, err error) {
	jniLibraries.Lock()
	defer jniLibraries.Unlock()
	switch jniLibraries.owners[id] {
	case s:
		return false, nil
	case nil:
		if jniLibraries.owners == nil {
			jniLibraries.owners = map[osfile.ID]*Set{}
		}
		jniLibraries.owners[id] = s
		return true, nil
	}
	return false, errOwned
}

// Disown lets other VMs have the JNI libraries of s, whose VM has ended.
func (s *Set) Disown() { disown(func(_ osfile.ID, owner *Set) bool { return owner == s }) }

func disown(match func(osfile.ID, *Set) bool) {
	jniLibraries.Lock()
	defer jniLibraries.Unlock()
	maps.DeleteFunc(jniLibraries.owners, match)
}

// Resident returns the paths of the libraries that Close leaves loaded.
func (s *Set) Resident() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.resident))
}

// HasRunForeign reports whether s has ever loaded a library from outside the JDK.
func (s *Set) HasRunForeign() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ranForeign
}

func (s *Set) adopt(handle mem.Addr, staysLoaded bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.jdk == nil {
		return false
	}
	s.noteForeign()
	if !staysLoaded {
		s.foreign = append(s.foreign, handle)
	}
	return true
}
