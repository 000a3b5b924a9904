// Package vfs is a read-only file system in this process's memory, for the runtime and the jars that an executable carries.
//
// The JDK wants paths: it opens java.home's files, loads libraries and reads jars by name. But a program that is one file
// may have nowhere to unpack them, and no right to mount anything. So a mount here gets a path under Root, which is in /proc
// so that no real file can ever have that name:
//
//	/proc/troupe/8114620593817420161/lib/modules
//
// The number is a digest of the mount's contents. A path therefore always means the same bytes, in any process,
// and a cache can depend on the path alone.
//
// The kernel knows nothing of these paths. Go code uses this package's functions, which take real paths too, and the JDK's C
// libraries are given the wrappers of package interpose. A file that one of those opens is copied, once, into a memory file
// of the kernel's, so that all that can be done with a descriptor then works as it is.
package vfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

// Root starts the path of every mount.
const Root = "/proc/troupe"

// File is one file of a mount.
type File struct {
	Name string // as package io/fs has names
	Size int64
	// Contents returns Size bytes, which must never change.
	Contents func() ([]byte, error)
}

// Mount is one user's hold on a tree of files.
type Mount struct {
	tree *tree
	once sync.Once
}

type tree struct {
	dir   string
	nodes map[string]*Node // by path
	users int
}

var mounts struct {
	sync.Mutex
	trees map[string]*tree // by dir
}

// Dir returns the path at which files with that digest are mounted.
func Dir(digest uint64) string { return Root + "/" + strconv.FormatUint(digest, 10) }

// NewMount makes files visible under Dir(digest) until Close. Mounts that have the same digest share one tree.
func NewMount(digest uint64, modified time.Time, files []File) (*Mount, error) {
	mounts.Lock()
	defer mounts.Unlock()
	t := mounts.trees[Dir(digest)]
	if t == nil {
		t = &tree{dir: Dir(digest), nodes: make(map[string]*Node, 2*len(files))}
		t.nodes[t.dir] = &Node{path: t.dir, inode: digest, modified: modified, isDir: true}
		for _, file := range files {
			if !fs.ValidPath(file.Name) || file.Name == "." || t.add(&Node{path: t.dir + "/" + file.Name, size: file.Size, contents: file.Contents}) != nil {
				return nil, fmt.Errorf("%q is no name for a file, or another file has it", file.Name)
			}
		}
		if mounts.trees == nil {
			mounts.trees = map[string]*tree{}
		}
		mounts.trees[t.dir] = t
	}
	t.users++
	return &Mount{tree: t}, nil
}

// add also adds the folders that lead to n.
func (t *tree) add(n *Node) error {
	dir := path.Dir(n.path)
	if t.nodes[dir] == nil {
		if err := t.add(&Node{path: dir, isDir: true}); err != nil {
			return err
		}
	}
	parent, root := t.nodes[dir], t.nodes[t.dir]
	if !parent.isDir || t.nodes[n.path] != nil {
		return fs.ErrExist
	}
	n.inode, n.modified = root.inode+uint64(len(t.nodes)), root.modified
	t.nodes[n.path], parent.children = n, append(parent.children, n)
	return nil
}

// Close frees the tree, once its last user has called it. Descriptors that are open stay usable.
func (m *Mount) Close() (err error) {
	m.once.Do(func() {
		mounts.Lock()
		defer mounts.Unlock()
		if m.tree.users--; m.tree.users == 0 {
			delete(mounts.trees, m.tree.dir)
			for _, n := range m.tree.nodes {
				err = errors.Join(err, n.release())
			}
		}
	})
	return err
}

// InUse reports whether anything is mounted.
func InUse() bool {
	mounts.Lock()
	defer mounts.Unlock()
	return len(mounts.trees) > 0
}

// Contains reports whether a path is for this package, and not for the kernel, to look up.
func Contains(name string) bool { return name == Root || strings.HasPrefix(name, Root+"/") }

// Lookup finds a path that Contains accepts. Its error is a syscall.Errno.
func Lookup(name string) (*Node, error) {
	clean := path.Clean(name)
	if clean == Root {
		return &Node{path: Root, isDir: true, inode: 1, modified: time.Unix(0, 0)}, nil
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(clean, Root+"/"), "/")
	mounts.Lock()
	t := mounts.trees[Root+"/"+first]
	mounts.Unlock()
	if t == nil || t.nodes[clean] == nil {
		return nil, syscall.ENOENT
	}
	n := t.nodes[clean]
	if !n.isDir && strings.HasSuffix(name, "/") {
		return nil, syscall.ENOTDIR
	}
	return n, nil
}

func find(operation, name string) (*Node, error) {
	n, err := Lookup(name)
	if err != nil {
		return nil, &fs.PathError{Op: operation, Path: name, Err: err}
	}
	return n, nil
}

// Stat is os.Stat for any path.
func Stat(name string) (fs.FileInfo, error) {
	if !Contains(name) {
		return os.Stat(name)
	}
	n, err := find("stat", name)
	if err != nil {
		return nil, err
	}
	return n, nil
}

// Map is osfile.Map for any path. A mounted file is not copied.
func Map(name string) (contents []byte, unmap func() error, err error) {
	if !Contains(name) {
		return mapReal(name)
	}
	n, err := find("open", name)
	if err != nil {
		return nil, nil, err
	}
	return n.view()
}

func mapReal(name string) (contents []byte, unmap func() error, err error) {
	contents, err = osfile.Map(name)
	return contents, func() error { return osfile.Unmap(contents) }, err
}

// ReadFile is os.ReadFile for any path.
func ReadFile(name string) ([]byte, error) {
	if !Contains(name) {
		return os.ReadFile(name)
	}
	contents, unmap, err := Map(name)
	if err != nil {
		return nil, err
	}
	return append([]byte{}, contents...), unmap()
}

// RealPath returns a path by which the kernel can open a file. For a mounted one, that is good while it stays mounted.
func RealPath(name string) (string, error) {
	if !Contains(name) {
		return name, nil
	}
	n, err := find("open", name)
	if err != nil {
		return "", err
	}
	return n.RealPath()
}
