package bundle

import (
	"fmt"
	"io/fs"
	"path"

	"github.com/cespare/xxhash/v2"

	"github.com/troupe-vm/troupe/internal/platform/vfs"
)

// maxBytes limits a class path, and a runtime. Go's linker takes 2 GB of data in all.
const maxBytes = 1536 << 20

// fileSet is files that have been read into memory, in order.
type fileSet struct {
	files []file
	size  int64
}

type file struct {
	name     string
	contents []byte
}

// add reads the file or the folder at from, and names it to. It follows links, and leaves out what skip reports.
func (s *fileSet) add(fsys fs.FS, from, to string, skip func(name string, info fs.FileInfo) bool) error {
	info, err := fs.Stat(fsys, from) // which ends a loop of links, at the kernel's limit
	switch {
	case err != nil:
		return err
	case skip(from, info):
		return nil
	case info.IsDir():
		entries, err := fs.ReadDir(fsys, from)
		for i := 0; i < len(entries) && err == nil; i++ {
			err = s.add(fsys, path.Join(from, entries[i].Name()), path.Join(to, entries[i].Name()), skip)
		}
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is no ordinary file", from)
	case s.size+info.Size() > maxBytes:
		return fmt.Errorf("with %s there is more than %d MiB", from, maxBytes>>20)
	}
	contents, err := fs.ReadFile(fsys, from)
	s.files, s.size = append(s.files, file{to, contents}), s.size+int64(len(contents))
	return err
}

func (s *fileSet) digest() uint64 {
	sum := xxhash.New()
	for _, f := range s.files {
		fmt.Fprintf(sum, "%q %d\n", f.name, len(f.contents))
		_, _ = sum.Write(f.contents) // it cannot fail
	}
	return sum.Sum64()
}

func (s *fileSet) forMount() (files []vfs.File) {
	for _, f := range s.files {
		files = append(files, vfs.File{Name: f.name, Size: int64(len(f.contents)), Contents: func() ([]byte, error) { return f.contents, nil }})
	}
	return files
}
