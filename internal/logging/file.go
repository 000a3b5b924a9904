package logging

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// A rotatingFile is a log file that is renamed to path.0, path.1 and so on as it fills. Once
// there are count such archives, each replaces the oldest. Only one goroutine uses it at a time.
type rotatingFile struct {
	path  string
	count int   // 0 if it is never archived
	limit int64 // 0 if it is archived only on request

	file     *os.File
	size     int64
	next     int // the number of the next archive
	warnings io.Writer
	warned   bool
}

// openRotating archives the file of the last run, or with no archives empties it.
func openRotating(path string, count int, limit int64, warnings io.Writer) (f *rotatingFile, err error) {
	f = &rotatingFile{path: path, count: count, limit: limit, warnings: warnings}
	flags := 0
	switch info, err := os.Stat(path); {
	case err != nil: // opening it says why, if that matters
	case !info.Mode().IsRegular() || isStandardStream(info): // it must keep its name and its contents
		f.count = 0
	case count == 0:
		flags = os.O_TRUNC
	default:
		f.followLink()
		f.next = f.oldestArchive()
		f.warn(f.archive()) // the lines then follow the last run's
	}
	f.file, err = f.open(flags)
	f.followLink() // the target may have been made just now
	return f, err
}

// followLink makes rotation rename the target of a symbolic link, and leave the link.
func (f *rotatingFile) followLink() {
	if target, err := filepath.EvalSymlinks(f.path); err == nil && f.count > 0 {
		f.path = target
	}
}

// isStandardStream reports whether a path such as /dev/stdout leads to the file that the process's output is redirected to.
func isStandardStream(info fs.FileInfo) bool {
	return slices.ContainsFunc([]*os.File{os.Stdout, os.Stderr}, func(stream *os.File) bool {
		streamInfo, err := stream.Stat()
		return err == nil && os.SameFile(info, streamInfo)
	})
}

func (f *rotatingFile) open(flags int) (*os.File, error) {
	return os.OpenFile(f.path, flags|os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
}

func (f *rotatingFile) archiveName(number int) string {
	return fmt.Sprintf("%s.%0*d", f.path, len(strconv.Itoa(f.count-1)), number)
}

// oldestArchive returns the first number that is free, if there is one.
func (f *rotatingFile) oldestArchive() (oldest int) {
	var written time.Time
	for number := range f.count {
		info, err := os.Lstat(f.archiveName(number))
		if err != nil {
			return number
		}
		if number == 0 || info.ModTime().Before(written) {
			oldest, written = number, info.ModTime()
		}
	}
	return oldest
}

func (f *rotatingFile) archive() error {
	err := os.Rename(f.path, f.archiveName(f.next))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // another program has moved it away
	}
	f.next = (f.next + 1) % f.count
	return err
}

// rotate goes on with the present file if it fails.
func (f *rotatingFile) rotate() error {
	if f.count == 0 {
		return nil
	}
	f.size = 0
	if err := f.archive(); err != nil {
		return err
	}
	file, err := f.open(0)
	if err == nil {
		err, f.file = f.file.Close(), file
	}
	return err
}

// Write takes one line.
func (f *rotatingFile) Write(line []byte) (int, error) {
	n, err := f.file.Write(line)
	if f.size += int64(n); f.limit > 0 && f.size >= f.limit {
		err = errors.Join(err, f.rotate())
	}
	f.warn(err)
	return n, err
}

// warn reports only the first failure, since a full disk fails every line.
func (f *rotatingFile) warn(err error) {
	if err != nil && !f.warned {
		f.warned = true
		fmt.Fprintln(f.warnings, "Warning: -Xlog:", err)
	}
}

func (f *rotatingFile) Close() error { return f.file.Close() }
