package profiler

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"sync"
)

// output is the file of one profile.
type output struct {
	path    string
	profile *profile
	mode    os.FileMode // that it had, or that the umask gave it

	mu       sync.Mutex
	regular  bool // it can be replaced whole, and so be written more than once
	finished bool
}

// open finds out now, and not when the program ends, whether the file can be written.
func (o *output) open() (err error) {
	if o.path, err = filepath.Abs(o.path); err != nil {
		return err
	}
	info, err := os.Lstat(o.path)
	o.regular = err != nil || info.Mode().IsRegular()
	if !o.regular {
		if info, err := os.Stat(o.path); err == nil && !info.IsDir() {
			return nil // opening a pipe would wait for its reader
		}
	}
	if err := os.WriteFile(o.path, o.compressed(), 0o666); err != nil {
		return err
	}
	if info, err = os.Stat(o.path); err == nil {
		o.mode = info.Mode().Perm()
	}
	return err
}

func (o *output) compressed() []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // neither the level nor the buffer fails
	_, _ = w.Write(o.profile.encode())
	_ = w.Close()
	return packed.Bytes()
}

// save writes all the samples so far. A reader never sees half a file.
func (o *output) save(last bool) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.finished || !last && !o.regular {
		return nil
	}
	o.finished = last
	content := o.compressed()
	if o.regular {
		if draft, err := os.CreateTemp(filepath.Dir(o.path), ".profile"); err == nil {
			_, err = draft.Write(content)
			if errors.Join(err, draft.Chmod(o.mode), draft.Close()) == nil && os.Rename(draft.Name(), o.path) == nil {
				return nil
			}
			_ = os.Remove(draft.Name())
		}
	}
	if !last {
		return nil
	}
	return os.WriteFile(o.path, content, 0o666)
}
