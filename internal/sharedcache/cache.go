// Package sharedcache stores the files of the shared class cache, which later runs reuse to start faster.
//
// A cache is a folder. Each pair of a Troupe build and a JDK has its own files there, whose names begin with its stamp:
//
//	<stamp>-<key>.<kind>    an image: a booted VM, or a program's classes (image.go, draft.go)
//	<stamp>.records         small records by key: verification results and compiled code (log.go)
//	<stamp>.old-records     the generation before (records.go)
//	<key>.identity          how a JDK's lib/modules is recognized without reading it (identity.go)
//
// A VM may also start from archives, which are caches of one file each, or make one (archive.go, training.go).
//
// The package treats images and records as opaque bytes. It verifies a record's checksum each time that it is
// read, and an image's whenever its file has changed, so the worst outcome of damage is a miss.
package sharedcache

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

// Cache is one VM's use of a cache. Its methods are safe from any goroutine.
type Cache struct {
	options options.SharedCache
	folder  *os.Root // nil if there are only archives, and in a training run
	inputs  []input
	stamp   string // starts the names of this build's files
	log     io.Writer
	records records

	program  Key // keeps programs' code apart in the folder
	family   Key // and their images
	archives []*archive
	archived []ImageKind    // that they have supplied as the VM booted, in preference to the folder
	images   []*os.File     // those that have been opened or kept, under the lock of the records
	checking sync.WaitGroup // for checkAhead
	training *training      // nil unless this run makes an archive
}

// Open opens the cache's folder, and creates it if necessary. With the verbose setting, it writes to log.
func Open(o options.SharedCache, javaHome string, log io.Writer) (*Cache, error) {
	return open(o, javaHome, log, true)
}

// Reopen is Open for the process that makes a snapshot for another. It does not recreate a folder that has been removed.
func Reopen(o options.SharedCache, javaHome string, family Key, log io.Writer) (*Cache, error) {
	c, err := open(o, javaHome, log, false)
	if err == nil {
		c.family = family
	}
	return c, err
}

// Family identifies the programs whose images c has.
func (c *Cache) Family() Key { return c.family }

// familyOf leaves out a name's digits. They are a jar's version, or make the name of a
// test runner's jar unique, and either would fill the cache with large files that are never used again.
func familyOf(program string) Key {
	return KeyOf(strings.Join(strings.FieldsFunc(program, unicode.IsDigit), ""))
}

func open(o options.SharedCache, javaHome string, log io.Writer, first bool) (*Cache, error) {
	c := &Cache{options: o, log: log}
	if err := c.attachFolder(javaHome, first); err != nil {
		return nil, err
	}
	return c, nil
}

// attachFolder resets or creates the folder only for the first of a VM's processes.
func (c *Cache) attachFolder(javaHome string, first bool) (err error) {
	o := c.options
	create := first && !o.ReadOnly
	if o.Reset && create {
		if err := destroy(o); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if c.folder, err = openFolder(o, create); err != nil {
		return err
	}
	if err := c.setStamp(javaHome); err != nil {
		err, c.folder = errors.Join(err, c.folder.Close()), nil
		return err
	}
	if o.Populate {
		c.storeChecksums()
	}
	c.openRecords()
	c.Explain("using %s", c.folder.Name())
	return nil
}

// Close writes the records that are waiting.
func (c *Cache) Close() error {
	c.closeRecords()
	return c.closeFiles()
}

func (c *Cache) closeFiles() error {
	c.checking.Wait()
	for _, file := range c.images {
		_ = file.Close() // it was only read, or has no name
	}
	for _, a := range c.archives {
		_ = a.file.Close() // it was only read, or is nil
	}
	if c.folder == nil {
		return nil
	}
	return c.folder.Close()
}

// ReadOnly reports whether the cache ignores writes.
func (c *Cache) ReadOnly() bool { return c.training == nil && (c.folder == nil || c.options.ReadOnly) }

func (c *Cache) warn(format string, args ...any) {
	fmt.Fprintf(c.log, "Warning: "+format+"\n", args...)
}

// Explain writes a line of the verbose log.
func (c *Cache) Explain(format string, args ...any) {
	if c.options.Verbose {
		fmt.Fprintf(c.log, "shared cache: "+format+"\n", args...)
	}
}

// Home returns the folder that holds the caches of every name.
func Home(o options.SharedCache) (string, error) {
	if o.Dir != "" {
		return o.Dir, nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "troupe"), err
}

func openFolder(o options.SharedCache, create bool) (*os.Root, error) {
	home, err := Home(o)
	if err != nil {
		return nil, err
	}
	// Others can add to a sticky folder such as /tmp, but cannot replace what is there.
	if info, err := os.Stat(home); err == nil && info.Mode()&fs.ModeSticky == 0 {
		if err := checkPrivate(home, info); err != nil {
			return nil, err
		}
	}
	path := filepath.Join(home, o.Name)
	if create {
		if o.Dir == "" && os.Geteuid() == 0 {
			if err := checkOwnedByRoot(home); err != nil {
				return nil, err
			}
		}
		if err := os.MkdirAll(path, 0o700); err != nil {
			return nil, err
		}
	}
	folder, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	info, err := folder.Stat(".")
	if err == nil {
		err = checkPrivate(path, info)
	}
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

// checkOwnedByRoot is for sudo, which may keep a user's HOME. Folders that root made there would lock that user out.
func checkOwnedByRoot(path string) error {
	info, err := os.Stat(path)
	for ; errors.Is(err, fs.ErrNotExist) && path != filepath.Dir(path); info, err = os.Stat(path) {
		path = filepath.Dir(path)
	}
	if err == nil && osfile.Owner(info) != 0 {
		return fmt.Errorf("%s belongs to another user", path)
	}
	return err
}

// checkPrivate refuses a file that another user could have written, since the cache holds machine code. Root is trusted.
func checkPrivate(path string, info fs.FileInfo) error {
	const othersWrite = 0o022
	if owner := osfile.Owner(info); owner != 0 && owner != os.Geteuid() {
		return fmt.Errorf("%s belongs to another user", path)
	}
	if info.Mode()&othersWrite != 0 {
		return fmt.Errorf("others can write to %s", path)
	}
	return nil
}

// openFile opens a private regular file, and refreshes its modification time so that trim sees it as in use.
func (c *Cache) openFile(name string, flags int) (*os.File, fs.FileInfo, error) {
	file, err := c.folder.OpenFile(name, flags|osfile.NonBlocking, 0o600) // opening a named pipe would block
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is no ordinary file", file.Name())
	} else if err == nil {
		err = checkPrivate(file.Name(), info)
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	if time.Since(info.ModTime()) > time.Hour && !c.ReadOnly() {
		c.touch(name)
	}
	return file, info, nil
}

// touch gives a file a recent time that any write would change.
func (c *Cache) touch(name string) {
	recent := time.Now().Add(-clockGrain)
	_ = c.folder.Chtimes(name, recent, recent) // at worst it is evicted early, or checked at each start
}

// Key names a record or a snapshot by all that it depends on.
type Key [16]byte

// KeyOf returns the key for a list of texts.
func KeyOf(parts ...string) Key {
	joined := make([]byte, 0, 512)
	for _, part := range parts {
		joined = append(append(joined, byte(len(part)), byte(len(part)>>8), byte(len(part)>>16)), part...)
	}
	sum := sha256.Sum256(joined)
	return Key(sum[:])
}

func (k Key) short() string { return hex.EncodeToString(k[:len(k)/2]) }

// mix returns a key for both. Mixing in the same salt again gives k back.
func (k Key) mix(salt Key) Key {
	for i := range k {
		k[i] ^= salt[i]
	}
	return k
}
