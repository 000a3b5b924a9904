package sharedcache

// Archives
//
// An archive is a cache for one program in one file, which HotSpot's flags for AOT caches and CDS archives
// name. One run writes it (training.go), and it never changes afterwards:
//
//	header      the build and the JDK that it is for, the size of each part, and checksums
//	images      a few, each of which starts a page (image.go)
//	records     a hash table with a checksum in each record (log.go)
//
// It travels in a container image or in a bundle, so it depends on no inode, user or name of a program. A jar's time is
// of no account either, since records are found by the bytes of classes.
//
// A start checks the header and the file's size, and each other part only as it is wanted. Every key and checksum in
// the file is mixed with the header's stamp, so that parts of another build's archive only miss.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

const (
	archiveMagic = "Troupe archive\n\x00"
	// HotSpot's AOT caches and static archives start with the first, and its dynamic archives with the second.
	hotSpotStatic, hotSpotDynamic = "\xa2\xab\x0b\xf0", "\xa8\xab\x0b\xf0"

	maxImages = 4
)

// The reasons that an archive is passed over, other than the errors of opening it.
var (
	errNoArchive      = errors.New("it is not an archive")
	errHotSpot        = errors.New("HotSpot made it")
	errHotSpotDynamic = fmt.Errorf("%w", errHotSpot)
	errUnusable       = errors.New("make it again")
	errBroken         = fmt.Errorf("it is truncated or damaged; %w", errUnusable)
	errOtherBuild     = fmt.Errorf("another build of Troupe made it; %w", errUnusable)
	errOtherJDK       = fmt.Errorf("it was made with another JDK; %w", errUnusable)
)

// archiveHeader is stored as it is, and followed by a checksum. Magic and Build must stay first in every build.
type archiveHeader struct {
	Magic  [len(archiveMagic)]byte
	Build  Key
	Inputs [2]identity // as archiveInputsOf lists them
	// Launch is a digest of the class path and the boot options of the training run.
	Launch Key
	Images [maxImages]struct {
		Key      Key
		Size     int64
		Checksum uint32
	}
	LogSize  int64
	Checksum uint32 // of all the parts
}

func (h *archiveHeader) stamp() Key {
	return KeyOf(string(h.Build[:]), fmt.Sprint(h.Inputs[0].Checksum, h.Inputs[1].Checksum))
}

// archive is an open archive.
type archive struct {
	archiveHeader
	name    string
	file    *os.File // nil for one that is only in memory
	bundled bool
	records logFile
	images  [maxImages]mem.FilePart
	checks  [maxImages]func() error // each reads its image at most once
	salt    Key
	used    [kindCount]int // under the lock of the cache's records
}

func (a *archive) title() string {
	if a.bundled {
		return a.name
	}
	return "the archive " + a.name
}

// openArchive fails unless the archive is for this build and this JDK.
func openArchive(path string, o *options.Options) (*archive, error) {
	// Whoever can write it could as well write the jar beside it, so its owner is not checked.
	file, err := os.OpenFile(path, os.O_RDONLY|osfile.NonBlocking, 0)
	if err != nil {
		return nil, withoutPath(err)
	}
	a := &archive{name: path, file: file}
	if info, statErr := file.Stat(); statErr != nil || !info.Mode().IsRegular() {
		err = errors.Join(errNoArchive, statErr)
	} else {
		err = a.readHeader(mem.FilePart{File: file, Size: int(info.Size())}, o)
	}
	if err != nil {
		_ = file.Close() // it was only read
		return nil, err
	}
	return a, nil
}

// withoutPath is for a message that names the archive itself.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// readHeader reads and checks every other part too, if the options ask for that.
func (a *archive) readHeader(contents mem.FilePart, o *options.Options) error {
	file, size := contents.Reader(), binary.Size(&a.archiveHeader)
	build, inputs := archiveInputsOf(o)
	data := make([]byte, size+crc32.Size)
	n, _ := file.ReadAt(data, 0) // a short one fails below
	_, _ = binary.Decode(data, order, &a.archiveHeader)
	switch start := data[:min(n, len(archiveMagic))]; {
	case bytes.HasPrefix(start, []byte(hotSpotStatic)):
		return errHotSpot
	case bytes.HasPrefix(start, []byte(hotSpotDynamic)):
		return errHotSpotDynamic
	case !bytes.HasPrefix([]byte(archiveMagic), start):
		return errNoArchive
	case n == len(data) && a.Build != build:
		return errOtherBuild
	case n < len(data) || checksum(0, data[:size]) != order.Uint32(data[size:]):
		return errBroken
	}
	at := int64(n)
	for i, image := range a.Images {
		if image.Size > 0 {
			at = mem.AlignUp(at, mem.PageSize)
			a.images[i] = contents.Slice(at, int(image.Size))
			a.checks[i] = sync.OnceValue(func() error { return checkPart(a.images[i], archiveSeed(image.Key, a.salt), image.Checksum) })
			at += image.Size
		}
	}
	if at+a.LogSize != file.Size() {
		return errBroken
	}
	a.salt, a.records.onlyRead, a.records.archived = a.stamp(), true, io.NewSectionReader(file, at, a.LogSize)
	for i, in := range inputs {
		if same, err := a.Inputs[i].matches(in); err != nil {
			return err
		} else if !same {
			return [...]error{errOtherJDK, errOtherBuild}[i]
		}
	}
	if o.SharedCache.Archives.Verify {
		sum := crc32.NewIEEE()
		if _, err := io.Copy(sum, io.NewSectionReader(file, int64(n), file.Size())); err != nil || sum.Sum32() != a.Checksum {
			return errors.Join(errBroken, err)
		}
	}
	return nil
}

// imageIn returns one of an archive's images once it has been checked, or fs.ErrNotExist.
func (c *Cache) imageIn(a *archive, key Key) (mem.FilePart, error) {
	for i, image := range a.Images {
		if part := a.images[i]; image.Key == key && image.Size > 0 {
			return part, c.checkOnce(key.mix(KeyOf(a.name, fmt.Sprint(a.Checksum))), part.File, a.checks[i])
		}
	}
	return mem.FilePart{}, fs.ErrNotExist
}

// checkAhead has a bundle's images checked while the VM is assembled, unless a note in the folder can spare that.
func (c *Cache) checkAhead() {
	for _, a := range c.archives {
		for _, check := range a.checks {
			if check != nil && a.bundled && (c.folder == nil || a.file == nil) {
				c.checking.Go(func() { _ = check() }) // imageIn gets the result
			}
		}
	}
}

func archiveSeed(key, salt Key) uint32 {
	mixed := key.mix(salt)
	return checksum(0, mixed[:])
}
