package sharedcache

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// training is what a run keeps in memory for an archive: its snapshot, and each record that it has used or made.
// Such a run leaves the cache's folder alone, so that the archive is complete and holds nothing of other runs.
// The lock of the cache's records guards it.
type training struct {
	outputs   []string
	optional  bool // nobody asked for this archive in particular, so a failure to write it is no error
	header    archiveHeader
	snapshots []keptSnapshot // the newest first
	records   []record       // the oldest first
	seen      map[Key]bool   // by a digest of each record
	size      int64
	leftOut   int
}

type keptSnapshot struct {
	key      Key
	contents []byte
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

// KeepSnapshot gives a training run the snapshot for its archive, which ReadSnapshot then finds.
// It calls capture unless an archive that the run has started from has that snapshot.
func (c *Cache) KeepSnapshot(key Key, capture func() ([]byte, error)) (err error) {
	if c.keptSnapshot(key) != nil {
		return nil
	}
	var contents []byte
	for _, a := range c.archives {
		if contents == nil {
			contents = a.copySnapshot(key)
		}
	}
	if contents == nil {
		if contents, err = capture(); err != nil {
			return err
		}
	}
	c.records.mu.Lock()
	defer c.records.mu.Unlock()
	c.training.snapshots = append([]keptSnapshot{{key, contents}}, c.training.snapshots...)
	return nil
}

func (c *Cache) keptSnapshot(key Key) []byte {
	if c.training == nil {
		return nil
	}
	c.records.mu.Lock()
	defer c.records.mu.Unlock()
	for _, s := range c.training.snapshots {
		if s.key == key {
			return s.contents
		}
	}
	return nil
}

// copySnapshot returns nil if the snapshot is missing or damaged.
func (a *archive) copySnapshot(key Key) []byte {
	r := a.snapshot(key)
	if r == nil {
		return nil
	}
	contents := make([]byte, a.snapshots[key].Size()/checkedBlockSize*blockSize)
	if _, err := io.ReadFull(r, contents); err != nil {
		return nil
	}
	return contents
}

// keepAll takes over everything in an archive.
func (t *training) keepAll(a *archive, limit int64) {
	for _, s := range a.Snapshots {
		if contents := a.copySnapshot(s.Key); contents != nil {
			t.snapshots = append(t.snapshots, keptSnapshot{s.Key, contents})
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
			t.keep(r, limit)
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
	c.Explain("wrote %s; snapshots: %d, verified classes: %d, compiled methods: %d", path, len(parts)-2, counts[Class], counts[Code])
	return nil
}

// encode returns the header, the snapshots and the records.
func (t *training) encode() ([][]byte, error) {
	h := t.header
	copy(h.Magic[:], archiveMagic)
	parts, salt := [][]byte{nil}, h.stamp()
	for i, s := range t.snapshots[:min(len(t.snapshots), maxSnapshots)] {
		blocks := withChecksums(s.contents, archiveSeed(s.key, salt))
		parts, h.Snapshots[i].Key, h.Snapshots[i].Size = append(parts, blocks), s.key, int64(len(blocks))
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
