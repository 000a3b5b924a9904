package sharedcache

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/troupe-vm/troupe/internal/platform/host"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Images
//
// An image is a file that a VM maps: a snapshot or a class store. What is mapped cannot be checked as it is
// used, and reading it whole at each start would cost more than it saves. So an image is checked whole once, and a small
// file beside it, its .checked, then holds a digest of its inode, size and times. While those stay the same, the image is
// trusted as the executable is. It is checked again after a reboot too, since a crash can leave a file with the right
// status and the wrong blocks. Where nothing can be written, each start checks it.
//
// An image is never written in place. One process locks its .draft, writes that, and renames it (draft.go). A VM that has
// mapped the old file keeps it. The contents are followed by a checksum of the stamp, the key and themselves.
const (
	checkedSuffix = ".checked"

	// A write may not change a file's time if that is this recent, so an image is given an earlier one.
	clockGrain = 2 * time.Second
)

// ImageKind says what an image holds. It is the suffix of its file.
type ImageKind string

// The kinds. All but the first belong to one program.
const (
	Snapshot        ImageKind = ".snapshot"
	ProgramSnapshot ImageKind = ".program"
	Recording       ImageKind = ".recording" // what a ProgramSnapshot is made from
	ClassStore      ImageKind = ".classes"
)

func (k ImageKind) String() string {
	switch k {
	case ProgramSnapshot:
		return "snapshot"
	case ClassStore:
		return "class store"
	}
	return string(k[1:])
}

// Image names an image.
type Image struct {
	Kind ImageKind
	Key  Key
}

// inArchive is the same for any program, since a training run often has a main class of its own.
func (i Image) inArchive() Key { return KeyOf(string(i.Kind), string(i.Key[:])) }

func (c *Cache) inFolder(i Image) Key {
	if i.Kind == Snapshot {
		return i.inArchive()
	}
	return i.inArchive().mix(c.family)
}

func (c *Cache) imageName(key Key, suffix string) string { return c.stamp + "-" + key.short() + suffix }

func (c *Cache) seedOf(key Key) uint32 { return checksum(checksum(0, []byte(c.stamp)), key[:]) }

// ErrDamaged is the error of an image that is not as it was written.
var ErrDamaged = errors.New("it is damaged")

// OpenImage returns the contents of an image, which have been checked. Its file stays open until the cache is closed.
// A training run's own comes first, then an archive's, and then the folder's. If there is none, the error is fs.ErrNotExist.
func (c *Cache) OpenImage(image Image) (mem.FilePart, error) {
	if kept, ok := c.keptImage(image.inArchive()); ok {
		return kept, nil
	}
	for _, a := range c.archives {
		// Nobody can train a bundle again, so the folder may hold what its later runs have added.
		if a.bundled && c.folder != nil && image.Kind != Snapshot {
			if part, err := c.openInFolder(image); err == nil {
				return part, nil
			}
		}
		switch part, err := c.imageIn(a, image.inArchive()); {
		case err == nil:
			c.Explain("the %s is from %s", image.Kind, a.name)
			if !a.bundled {
				c.archived = append(c.archived, image.Kind)
			}
			return part, nil
		case !errors.Is(err, fs.ErrNotExist):
			c.warn("the %s in %s is not used: %v", image.Kind, a.title(), err)
		case image.Kind == Snapshot:
			c.Explain("%s has no snapshot for these options and this path of the JDK", a.name)
		}
	}
	if c.folder == nil {
		return mem.FilePart{}, fs.ErrNotExist
	}
	return c.openInFolder(image)
}

// Accepts reports whether an image that is written now would be used, and has not been tried in vain.
func (c *Cache) Accepts(image Image) bool {
	if c.training != nil {
		return c.WritesArchives()
	}
	return !slices.Contains(c.archived, image.Kind) && c.refusal(c.inFolder(image)) == nil
}

// IsRecent reports whether the folder has an image that was written within the last hour.
func (c *Cache) IsRecent(image Image) bool {
	return c.isRecent(c.imageName(c.inFolder(image), string(image.Kind)))
}

// Remove takes an image out of the folder.
func (c *Cache) Remove(image Image) {
	for _, suffix := range [...]string{string(image.Kind), checkedSuffix} {
		_ = c.folder.Remove(c.imageName(c.inFolder(image), suffix)) // at worst it is evicted later
	}
}

// openInFolder removes an image that turns out to be damaged.
func (c *Cache) openInFolder(image Image) (mem.FilePart, error) {
	key := c.inFolder(image)
	name := c.imageName(key, string(image.Kind))
	file, info, err := c.openFile(name, os.O_RDONLY)
	if err != nil {
		return mem.FilePart{}, err
	}
	part := mem.FilePart{File: file, Size: int(info.Size()) - crc32.Size}
	if err = c.checkOnce(key, file, func() error { return checkWithTrailer(part, c.seedOf(key)) }); err != nil {
		if errors.Is(err, ErrDamaged) && !c.ReadOnly() {
			_ = c.folder.Remove(name) // another VM may have been quicker
		}
		return mem.FilePart{}, errors.Join(fmt.Errorf("the %s is not used: %w", image.Kind, err), file.Close())
	}
	c.keepOpen(file)
	return part, nil
}

func (c *Cache) keepOpen(file *os.File) {
	c.records.mu.Lock()
	defer c.records.mu.Unlock()
	c.images = append(c.images, file)
}

var bootID = sync.OnceValue(host.BootID)

// checkOnce calls check, unless the folder has a note that it has passed for the file as that is now.
func (c *Cache) checkOnce(key Key, file *os.File, check func() error) error {
	if c.folder == nil || file == nil {
		return check()
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	status := statusOf(info)
	name, want := c.imageName(key, checkedSuffix), KeyOf(string(status[:]), bootID())
	if note, _, err := c.openFile(name, os.O_RDONLY); err == nil {
		var got Key
		_, _ = io.ReadFull(note, got[:]) // a short one differs
		if _ = note.Close(); got == want {
			return nil
		}
	}
	settled := time.Since(info.ModTime()) >= clockGrain
	if err := check(); err != nil || !settled || c.ReadOnly() {
		return err
	}
	if note, _, err := c.openFile(name, os.O_WRONLY|os.O_CREATE); err == nil {
		_, _ = note.Write(want[:]) // at worst the next start checks again
		_ = note.Close()
	}
	return nil
}

func checkWithTrailer(part mem.FilePart, seed uint32) error {
	var trailer [crc32.Size]byte
	if _, err := part.File.ReadAt(trailer[:], int64(part.Size)); err != nil {
		return ErrDamaged
	}
	return checkPart(part, seed, order.Uint32(trailer[:]))
}

func checkPart(part mem.FilePart, seed, want uint32) error {
	sum := summer{io.Discard, seed}
	if part.Memory != nil {
		sum.sum = checksum(seed, part.Bytes())
	} else if n, err := io.CopyBuffer(&sum, part.Reader(), make([]byte, 64<<10)); err != nil {
		return err
	} else if n != int64(part.Size) {
		return ErrDamaged
	}
	if sum.sum != want {
		return ErrDamaged
	}
	return nil
}

// summer takes a checksum of what it passes on.
type summer struct {
	to  io.Writer
	sum uint32
}

func (s *summer) Write(data []byte) (int, error) {
	s.sum = checksum(s.sum, data)
	return s.to.Write(data)
}
