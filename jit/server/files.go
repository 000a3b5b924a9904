package server

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/jit/internal/replay"
	"github.com/troupe-vm/troupe/jit/server/protocol"
)

// files keeps each entry of a cache in a file: a checksum, the key and the entry. The
// checksum covers this program's own bytes too, so another build's files count as damaged.
type files struct {
	dir     string
	program [sha256.Size]byte
	log     zerolog.Logger
	failing bool // so that a full disk is logged once
}

const fileSuffix = ".troupe-code"

func openFiles(dir string, log zerolog.Logger) (*files, error) {
	const othersWrite = 0o002
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("the cache's folder: %w", err)
	}
	if info, err := os.Stat(dir); err != nil {
		return nil, err
	} else if info.Mode()&othersWrite != 0 && info.Mode()&fs.ModeSticky == 0 {
		return nil, fmt.Errorf("anyone can write to %s, and clients run the code that is kept there", dir)
	}
	program, err := os.ReadFile(proc.Executable)
	return &files{dir: dir, program: sha256.Sum256(program), log: log}, err
}

func (f *files) checksum(contents []byte) []byte {
	sum := sha256.Sum256(slices.Concat(f.program[:], contents))
	return sum[:]
}

func (f *files) pathOf(key replay.Key, id []byte) string {
	return filepath.Join(f.dir, fmt.Sprintf("%x-%x%s", key[:8], id, fileSuffix))
}

// load gives the oldest first, and removes what is damaged.
func (f *files) load(add func(key replay.Key, entry []byte)) {
	listing, err := os.ReadDir(f.dir)
	f.note(err)
	var found []fs.FileInfo
	for _, item := range listing {
		if info, err := item.Info(); err == nil && info.Mode().IsRegular() && strings.HasSuffix(item.Name(), fileSuffix) {
			found = append(found, info)
		}
	}
	slices.SortFunc(found, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	dropped := 0
	for _, info := range found {
		if key, entry, ok := f.read(info); ok {
			add(key, entry)
		} else {
			dropped++
			f.note(os.Remove(filepath.Join(f.dir, info.Name())))
		}
	}
	f.log.Info().Str("folder", f.dir).Int("entries", len(found)-dropped).Int("dropped", dropped).Msg("cache is loaded")
}

func (f *files) read(info fs.FileInfo) (key replay.Key, entry []byte, ok bool) {
	const header = sha256.Size + len(key)
	if osfile.Owner(info) != os.Geteuid() || info.Size() > protocol.MaxMessageSize {
		return key, nil, false
	}
	path := filepath.Join(f.dir, info.Name())
	contents, err := os.ReadFile(path)
	if err != nil || len(contents) <= header || !bytes.Equal(contents[:sha256.Size], f.checksum(contents[sha256.Size:])) {
		return key, nil, false
	}
	key, entry = replay.Key(contents[sha256.Size:header]), contents[header:]
	return key, entry, path == f.pathOf(key, protocol.IDOf(entry))
}

// write need not be atomic: half a file fails its checksum.
func (f *files) write(v *variant) {
	contents := slices.Concat(v.key[:], v.code.Entry)
	f.note(os.WriteFile(f.pathOf(v.key, v.code.Id), append(f.checksum(contents), contents...), 0o600))
}

func (f *files) remove(v *variant) { _ = os.Remove(f.pathOf(v.key, v.code.Id)) }

func (f *files) note(err error) {
	if err != nil && !f.failing {
		f.log.Warn().Err(err).Msg("the cache's folder is not up to date")
	}
	f.failing = err != nil
}
