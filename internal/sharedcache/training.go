package sharedcache

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

// training is what a run keeps in memory for an archive: its images, and each record that it has used or made.
// Such a run leaves the cache's folder alone, so that the archive is complete and holds nothing of other runs.
// The lock of the cache's records guards it.
type training struct {
	outputs  []string
	optional bool // nobody asked for this archive in particular, so a failure to write it is no error
	header   archiveHeader
	images   []keptImage  // the newest first
	records  []record     // the oldest first
	seen     map[Key]bool // by a digest of each record
	size     int64
	leftOut  int
}

type keptImage struct {
	key      Key
	contents mem.FilePart
}

// keep leaves a record out once they take half of -Xscmx.
func (t *training) keep(r record, limit int64) {
	switch digest := KeyOf(string(r.key[:]), string(r.data)); {
	case t.seen[digest]:
	case len(r.data) > maxRecordSize:
	case tableSize+t.size+r.size() > min(limit/2, maxLogSize):
		t.leftOut++
	default:
		t.seen[digest], t.records, t.size = true, append(t.records, r), t.size+r.size()
	}
}

// Training reports whether this run is making an archive.
func (c *Cache) Training() bool { return c.training != nil }

// WritesArchives reports whether WriteArchives has any to write.
func (c *Cache) WritesArchives() bool { return c.training != nil && len(c.training.outputs) > 0 }

// Adopt gives a training run an image of an archive that it has started from, and reports whether it now has that image.
func (c *Cache) Adopt(image Image) bool {
	key := image.inArchive()
	_, kept := c.keptImage(key)
	for i := 0; i < len(c.archives) && !kept; i++ {
		if part, err := c.imageIn(c.archives[i], key); err == nil {
			c.addImage(key, part)
			kept = true
		}
	}
	return kept
}

// keepImage gives a training run an image for its archive, which OpenImage then finds.
func (c *Cache) keepImage(key Key, write func(io.Writer) error) error {
	file, err := osfile.CreateUnnamed(osfile.InMemory, "troupe-image")
	if err != nil {
		if file, err = osfile.CreateUnnamed(os.TempDir(), "troupe-image"); err != nil {
			return err
		}
	}
	c.keepOpen(file)
	if err := write(file); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err == nil {
		c.addImage(key, mem.FilePart{File: file, Size: int(size)})
	}
	return err
}

func (c *Cache) addImage(key Key, contents mem.FilePart) {
	c.records.mu.Lock()
	defer c.records.mu.Unlock()
	c.training.images = append([]keptImage{{key, contents}}, c.training.imagesBut(key)...)
}

// LeaveOut takes an image out of a training run's archive.
func (c *Cache) LeaveOut(image Image) {
	c.records.mu.Lock()
	defer c.records.mu.Unlock()
	c.training.images = c.training.imagesBut(image.inArchive())
}

func (t *training) imagesBut(key Key) []keptImage {
	return slices.DeleteFunc(slices.Clone(t.images), func(image keptImage) bool { return image.key == key })
}

func (c *Cache) keptImage(key Key) (mem.FilePart, bool) {
	if c.training != nil {
		c.records.mu.Lock()
		defer c.records.mu.Unlock()
		for _, image := range c.training.images {
			if image.key == key {
				return image.contents, true
			}
		}
	}
	return mem.FilePart{}, false
}

// keepAll takes over everything in an archive.
func (c *Cache) keepAll(a *archive) {
	for _, image := range slices.Backward(a.Images[:]) {
		if part, err := c.imageIn(a, image.Key); err == nil {
			c.addImage(image.Key, part)
		}
	}
	for bucket := int64(0); bucket < tableSize; bucket += 4 {
		var chain []record
		for at, h := range a.records.chain(bucket) {
			if r, ok := a.records.read(at, h, new([]byte)); ok {
				chain = append(chain, record{r.key.mix(a.salt), r.kind, r.data})
			}
		}
		for _, r := range slices.Backward(chain) {
			c.training.keep(r, c.options.Limit)
		}
	}
}

// WriteArchives writes those that the flags ask for as the VM ends.
func (c *Cache) WriteArchives() (err error) {
	if c.training == nil {
		return nil
	}
	for _, path := range c.training.outputs {
		err = errors.Join(err, c.WriteArchive(path))
	}
	if err != nil && c.training.optional {
		c.warn("%v", err)
		return nil
	}
	return err
}

// WriteArchive writes what a training run has kept so far.
func (c *Cache) WriteArchive(path string) error {
	c.records.mu.Lock()
	t := *c.training // its slices only grow, or are replaced
	c.records.mu.Unlock()
	parts, err := t.encode()
	if err == nil {
		err = replaceFile(path, parts)
	}
	if err != nil {
		return fmt.Errorf("cannot write the archive %s: %w", path, err)
	}
	if t.leftOut > 0 {
		c.warn("%s lacks %d classes and methods, since those may take only half of -Xscmx", path, t.leftOut)
	}
	var counts [kindCount]int
	for _, r := range t.records {
		counts[r.kind]++
	}
	c.Explain("wrote %s; snapshots: %d, verified classes: %d, compiled methods: %d", path, t.countSnapshots(), counts[Class], counts[Code])
	return nil
}

func (t *training) countSnapshots() (n int) {
	for _, image := range t.images[:min(len(t.images), maxImages)] {
		if image.key != (Image{Kind: ClassStore}).inArchive() {
			n++
		}
	}
	return n
}

// encode returns the header, the images with the padding before each, and the records.
func (t *training) encode() ([][]byte, error) {
	h := t.header
	copy(h.Magic[:], archiveMagic)
	parts, salt, size := [][]byte{nil}, h.stamp(), binary.Size(&h)+crc32.Size
	for i, image := range t.images[:min(len(t.images), maxImages)] {
		padding := -size & (mem.PageSize - 1)
		padded := make([]byte, padding+image.contents.Size)
		if _, err := io.ReadFull(image.contents.Reader(), padded[padding:]); err != nil {
			return nil, err
		}
		parts, size = append(parts, padded), size+len(padded)
		h.Images[i].Key, h.Images[i].Size = image.key, int64(image.contents.Size)
		h.Images[i].Checksum = checksum(archiveSeed(image.key, salt), padded[padding:])
	}
	log := make([]byte, tableSize, tableSize+t.size)
	for _, r := range t.records {
		r.key = r.key.mix(salt)
		bucket, at := bucketOf(r.key), uint32(len(log))
		log = r.appendTo(log, order.Uint32(log[bucket:]))
		order.PutUint32(log[bucket:], at)
	}
	parts, h.LogSize = append(parts, log), int64(len(log))
	for _, part := range parts {
		h.Checksum = checksum(h.Checksum, part)
	}
	header, err := binary.Append(nil, order, &h)
	parts[0] = order.AppendUint32(header, checksum(0, header))
	return parts, err
}

// createDraft creates the file that is to be renamed to path. Other users can read it, as far as the umask lets them.
func createDraft(path string) (*os.File, error) {
	// A rename would replace a device such as /dev/null.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is no ordinary file")
	}
	folder, _ := filepath.Split(path)
	draft, err := os.OpenFile(folder+".troupe-"+rand.Text()+draftSuffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	return draft, withoutPath(err)
}

// linkTarget follows a symbolic link, which a rename would replace.
func linkTarget(path string) string {
	target, _ := filepath.EvalSymlinks(path) // empty for a file that does not exist yet
	return cmp.Or(target, path)
}

func checkWritable(path string) error {
	draft, err := createDraft(linkTarget(path))
	if err != nil {
		return err
	}
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}

// replaceFile leaves the old file whole if it fails, and for the VMs that have it open. It does not sync, since checksums catch a torn file.
func replaceFile(path string, parts [][]byte) error {
	path = linkTarget(path)
	draft, err := createDraft(path)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if err == nil {
			_, err = draft.Write(part)
		}
	}
	if err = cmp.Or(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return withoutPath(err)
}
