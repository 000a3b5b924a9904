// Package bundle makes and opens bundles: a runtime, a class path, flags and a cache, in one file.
//
// A bundle is a zip file whose entries are not compressed, so that a VM uses them where they lie:
//
//	cache           an archive of the shared class cache, which starts a page so that it can be mapped
//	bundle.json     the manifest
//	runtime/...     what jlink has made, without HotSpot
//	app/0/app.jar   the class path, with a folder for each entry
//
// An executable is the troupe command with such a file after it, and a Go package embeds one. Opening a bundle
// mounts runtime and app in package vfs, each under the digest of its contents. So they have the same paths
// in the run that makes the cache and in every later one.
package bundle

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/dl"
	"github.com/troupe-vm/troupe/internal/platform/elf"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/internal/platform/vfs"
)

// The names of the entries.
const (
	cacheEntry    = "cache"
	manifestEntry = "bundle.json"
	runtimeFolder = "runtime"
	appFolder     = "app"
)

// format changes only if an older Troupe would misread a bundle. A Go package outlives the version that has made it.
const format = 1

type manifest struct {
	Format       int
	Made         time.Time // which every file has as its time
	Runtime, App uint64    // the digests
	Program      options.Program
	// DryRun is set only in the executable that makes the cache.
	DryRun bool `json:",omitempty"`
}

// Bundle is an open bundle, whose files are mounted until Close.
type Bundle struct {
	manifest
	cache  mem.FilePart
	mounts []*vfs.Mount
}

// IsExecutable reports whether the running program is a bundle. It reads no file.
func IsExecutable() bool {
	start, _ := dl.Self()
	return elf.FirstSegment(start).HasPayload()
}

// OpenExecutable opens the running program, which stays mapped.
func OpenExecutable() (*Bundle, error) {
	file, err := os.Open(proc.Executable)
	var size int64
	var contents []byte
	if err == nil {
		size, err = osfile.Of(file).Size()
	}
	if err == nil {
		contents, err = osfile.Of(file).Map(int(size), osfile.ReadOnly)
	}
	if err != nil {
		return nil, fmt.Errorf("a bundle must be able to read its own file: %w", err)
	}
	return Open(mem.FilePart{File: file, Memory: contents, Size: len(contents)})
}

// Open opens a whole file that has Memory.
func Open(file mem.FilePart) (*Bundle, error) {
	b := new(Bundle)
	if err := b.read(file); err != nil {
		return nil, errors.Join(fmt.Errorf("the bundle is truncated or damaged: %w", err), b.Close())
	} else if b.Format != format {
		return nil, errors.New("the bundle is from another version of Troupe: run troupe bundle again")
	}
	return b, nil
}

// read stops at a manifest of another format.
func (b *Bundle) read(file mem.FilePart) error {
	entries, err := zip.NewReader(file.Reader(), int64(file.Size))
	if err != nil {
		return err
	}
	folders, text := map[string][]vfs.File{}, []byte(nil)
	for _, entry := range entries.File {
		var part mem.FilePart
		switch folder, name, _ := strings.Cut(entry.Name, "/"); folder {
		case cacheEntry:
			b.cache, err = locate(file, entry)
		case manifestEntry:
			if part, err = locate(file, entry); err == nil {
				text = part.Bytes()
			}
		default:
			// Finding an entry touches its page, which a start does only for the few that it needs.
			folders[folder] = append(folders[folder], vfs.File{Name: name, Size: int64(entry.UncompressedSize64), Contents: func() ([]byte, error) {
				part, err := locate(file, entry)
				return part.Bytes(), err
			}})
		}
		if err != nil {
			return err
		}
	}
	if err := json.Unmarshal(text, &b.manifest); err != nil || b.Format != format {
		return err
	}
	for folder, digest := range map[string]uint64{runtimeFolder: b.Runtime, appFolder: b.App} {
		mount, err := vfs.NewMount(digest, b.Made, folders[folder])
		if err != nil {
			return err
		}
		b.mounts = append(b.mounts, mount)
	}
	return nil
}

func locate(file mem.FilePart, entry *zip.File) (mem.FilePart, error) {
	offset, err := entry.DataOffset()
	if err != nil {
		return mem.FilePart{}, err
	}
	if entry.Method != zip.Store || offset > int64(file.Size) || entry.UncompressedSize64 > uint64(int64(file.Size)-offset) {
		return mem.FilePart{}, fmt.Errorf("%s is compressed, or lies outside the file", entry.Name)
	}
	return file.Slice(offset, int(entry.UncompressedSize64)), nil
}

// UseRuntime gives a VM the bundle's runtime and its cache. source is what Source returns.
func (b *Bundle) UseRuntime(o *options.Options, source string) {
	o.JavaHome, o.SharedCache.Bundled = vfs.Dir(b.Runtime), options.Bundled{Source: source, Archive: b.cache}
}

// Close unmounts the files.
func (b *Bundle) Close() (err error) {
	for _, mount := range b.mounts {
		err = errors.Join(err, mount.Close())
	}
	return err
}
