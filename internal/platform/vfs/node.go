package vfs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"sync"
	"syscall"
	"time"

	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

// Node is a mounted file or folder. It is an fs.FileInfo.
type Node struct {
	path     string
	inode    uint64
	size     int64
	modified time.Time
	isDir    bool
	children []*Node

	mu       sync.Mutex
	contents func() ([]byte, error) // nil once there is a copy, so that Go's heap need not keep them too
	copy     *os.File
	copyPath string
}

// Everything can be run, since the JDK has a helper for starting processes.
const permissions = 0o555

// Path is absolute and clean.
func (n *Node) Path() string { return n.path }

// Children returns what a folder holds. Callers must not change the slice.
func (n *Node) Children() []*Node { return n.children }

// Name implements fs.FileInfo.
func (n *Node) Name() string { return path.Base(n.path) }

// Size implements fs.FileInfo.
func (n *Node) Size() int64 { return n.size }

// ModTime implements fs.FileInfo.
func (n *Node) ModTime() time.Time { return n.modified }

// IsDir implements fs.FileInfo.
func (n *Node) IsDir() bool { return n.isDir }

// Mode implements fs.FileInfo.
func (n *Node) Mode() fs.FileMode {
	if n.isDir {
		return fs.ModeDir | permissions
	}
	return permissions
}

// Sys implements fs.FileInfo, with the type that a real file gives.
func (n *Node) Sys() any { return new(n.Status()) }

// Status is what stat says of n. No real file is on device 0.
func (n *Node) Status() syscall.Stat_t {
	const blockSize, sectorSize = 4096, 512
	kind, modified := uint32(syscall.S_IFREG), syscall.NsecToTimespec(n.modified.UnixNano())
	if n.isDir {
		kind = syscall.S_IFDIR
	}
	return syscall.Stat_t{
		Ino: n.inode, Nlink: 1, Mode: kind | permissions, Size: n.size,
		Blksize: blockSize, Blocks: (n.size + sectorSize - 1) / sectorSize, Atim: modified, Mtim: modified,
	}
}

// RealPath returns the path of a copy that the kernel has, and makes that at the first call.
func (n *Node) RealPath() (string, error) {
	const longestLabel = 64
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.copy != nil {
		return n.copyPath, nil
	}
	contents, err := n.read()
	if err != nil {
		return "", err
	}
	file, err := osfile.CreateUnnamed(osfile.InMemory, n.Name()[:min(len(n.Name()), longestLabel)])
	if err != nil {
		return "", err
	}
	if _, err := file.Write(contents); err != nil {
		return "", errors.Join(err, file.Close())
	}
	n.contents, n.copy, n.copyPath = nil, file, osfile.Of(file).FreshPath()
	return n.copyPath, nil
}

func (n *Node) view() (contents []byte, unmap func() error, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.copy != nil && n.size > 0 {
		return mapReal(n.copyPath)
	} else if n.copy == nil {
		contents, err = n.read()
	}
	return contents, func() error { return nil }, err
}

// read needs n.mu.
func (n *Node) read() ([]byte, error) {
	switch {
	case n.isDir:
		return nil, &fs.PathError{Op: "read", Path: n.path, Err: syscall.EISDIR}
	case n.contents == nil: // it has been unmounted since it was found
		return nil, &fs.PathError{Op: "read", Path: n.path, Err: syscall.ENOENT}
	}
	return n.contents()
}

func (n *Node) release() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	file := n.copy
	if n.contents, n.copy = nil, nil; file == nil {
		return nil
	}
	return file.Close()
}
