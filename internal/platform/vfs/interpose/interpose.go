// Package interpose lets a C library read the files of package vfs, by standing between it and the C library's functions.
//
// A wrapper is a few instructions that compare the path with vfs.Root, and jump to the real function if it differs. So other
// files cost nothing more, and a child process that is between fork and exec never enters Go. For a mounted path, Go
// either answers by itself, as for stat, or calls the real function with the path of the kernel's copy.
//
// A folder has no such copy. Opening one opens a real folder as a stand-in, so that the caller gets a descriptor and a DIR that
// it can close as usual. The descriptor's number is marked in a table, and readdir and closedir enter Go for a marked one.
package interpose

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/vfs"
)

// function is one that has a wrapper.
type function struct {
	name    string
	trigger trigger
	path    int // the number of that argument
	// failure is the result that goes with errno.
	failure int64
	serve   func(*call) (uintptr, error)
}

// trigger says which calls a wrapper passes to Go.
type trigger int

const (
	onPath   trigger = iota // those for a path under vfs.Root
	onFolder                // those whose first argument is a DIR with a marked descriptor
	always
)

// Builds of the JDK import different names, by the age of the glibc that they were linked with.
var functions = sync.OnceValue(func() (all []function) {
	add := func(names string, f function) {
		for f.name = range strings.FieldsSeq(names) {
			all = append(all, f)
		}
	}
	add("open open64 __open_2 __open64_2", function{failure: -1, serve: (*call).open})
	add("fopen fopen64", function{serve: (*call).fopen})
	add("stat stat64 lstat lstat64", function{failure: -1, serve: (*call).stat})
	add("__xstat __xstat64 __lxstat __lxstat64", function{path: 1, failure: -1, serve: (*call).stat})
	add("statx", function{path: 1, failure: -1, serve: (*call).statx})
	add("access", function{failure: -1, serve: (*call).access})
	add("realpath __realpath_chk", function{serve: (*call).realpath})
	add("posix_spawn", function{path: 1, failure: int64(syscall.ENOENT), serve: (*call).withCopy}) // its result is an errno
	add("opendir", function{serve: (*call).opendir})
	add("readdir readdir64", function{trigger: onFolder, serve: (*call).readdir})
	add("closedir", function{trigger: onFolder, serve: (*call).closedir})
	add("dlsym", function{trigger: always, serve: (*call).dlsym})
	return all
})

// Library is the wrappers of one C library.
type Library struct {
	next     []mem.Addr // for each of functions
	wrappers map[string]mem.Addr
	entries  *gate.Table
	code     mem.Region
	marks    mem.Region // a byte for each descriptor

	mu       sync.Mutex
	listings map[int]*listing // by descriptor
}

// New makes wrappers, each of which goes on to what next returns for its name, or to the real function if that is 0.
func New(next func(function string) mem.Addr) (_ *Library, err error) {
	l := &Library{listings: map[int]*listing{}}
	for _, f := range functions() {
		l.next = append(l.next, cmp.Or(next(f.name), gate.Symbol(f.name)))
	}
	l.entries, err = gate.NewTable(len(l.next), l.serve, func(value any, stack []byte) { panic(fmt.Sprintf("BUG: interpose: %v\n%s", value, stack)) })
	if err != nil {
		return nil, err
	}
	if l.marks, err = mem.Map(maxDescriptors); err == nil {
		err = l.install()
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Wrapper returns what the library is to call in place of a function, or 0 if that needs no wrapper.
func (l *Library) Wrapper(function string) mem.Addr { return l.wrappers[function] }

// Close comes after the library has been unloaded.
func (l *Library) Close() error {
	err := l.entries.Close()
	for _, region := range [...]mem.Region{l.code, l.marks} {
		if region.Size > 0 {
			err = errors.Join(err, region.Unmap())
		}
	}
	for _, listing := range l.listings {
		listing.free()
	}
	return err
}

// call is one call of a wrapper that has entered Go.
type call struct {
	*Library
	function *function
	real     mem.Addr
	args     [6]uintptr
	node     *vfs.Node // what the path leads to
}

func (l *Library) serve(slot int, frame *gate.Frame) {
	c := &call{Library: l, function: &functions()[slot], real: l.next[slot]}
	for i := range c.args {
		c.args[i] = uintptr(frame.Arg(i))
	}
	var result uintptr
	var err error
	if c.function.trigger == onPath {
		c.node, err = vfs.Lookup(c.pointer(0).CString())
	}
	if err == nil {
		result, err = c.function.serve(c)
	}
	if err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		setErrno(cmp.Or(errno, syscall.EIO))
		result = uintptr(c.function.failure)
	}
	frame.Return(uint64(result))
}

var errnoLocation = sync.OnceValue(func() mem.Addr { return gate.Symbol("__errno_location") })

func setErrno(errno syscall.Errno) { *mem.Addr(gate.Call(errnoLocation())).U32() = uint32(errno) }

// pointer returns an argument, counting from the path.
func (c *call) pointer(i int) mem.Addr { return mem.Addr(c.args[c.function.path+i]) }

func (c *call) forward() uintptr { return gate.Call(c.real, c.args[:]...) }

// withPath calls the real function for another path.
func (c *call) withPath(path string) (uintptr, error) {
	text := gate.CString(path)
	if text == 0 {
		return 0, syscall.ENOMEM
	}
	defer gate.Free(text)
	c.args[c.function.path] = uintptr(text)
	return c.forward(), nil
}

func (c *call) withCopy() (uintptr, error) {
	path, err := c.node.RealPath()
	if err != nil {
		return 0, err
	}
	return c.withPath(path)
}

func (c *call) open() (uintptr, error) {
	flags := &c.args[1]
	*flags &^= unix.O_NOFOLLOW // the real path is a link
	switch {
	case *flags&(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC) != unix.O_RDONLY:
		return 0, syscall.EROFS
	case !c.node.IsDir():
		return c.withCopy()
	}
	fd, err := c.withPath(standIn)
	if err == nil && int32(fd) >= 0 {
		c.startListing(int(int32(fd)))
	}
	return fd, err
}

func (c *call) fopen() (uintptr, error) {
	if mode := c.pointer(1).CString(); !strings.HasPrefix(mode, "r") || strings.Contains(mode, "+") {
		return 0, syscall.EROFS
	}
	return c.withCopy()
}

func (c *call) stat() (uintptr, error) {
	*mem.At[syscall.Stat_t](c.pointer(1)) = c.node.Status()
	return 0, nil
}

func (c *call) statx() (uintptr, error) {
	s := c.node.Status()
	modified := unix.StatxTimestamp{Sec: s.Mtim.Sec, Nsec: uint32(s.Mtim.Nsec)}
	*mem.At[unix.Statx_t](c.pointer(3)) = unix.Statx_t{
		Mask: unix.STATX_BASIC_STATS, Ino: s.Ino, Nlink: uint32(s.Nlink), Mode: uint16(s.Mode),
		Size: uint64(s.Size), Blksize: uint32(s.Blksize), Blocks: uint64(s.Blocks), Atime: modified, Mtime: modified,
	}
	return 0, nil
}

func (c *call) access() (uintptr, error) {
	if c.args[1]&unix.W_OK != 0 {
		return 0, syscall.EROFS
	}
	return 0, nil
}

func (c *call) realpath() (uintptr, error) {
	path, into := c.node.Path(), c.pointer(1)
	switch {
	case len(path) >= unix.PathMax:
		return 0, syscall.ENAMETOOLONG
	case into == 0:
		return uintptr(gate.CString(path)), nil
	}
	copy(into.Bytes(len(path)+1), path+"\x00")
	return uintptr(into), nil
}

// dlsym is for a library that looks up the functions which an old glibc lacks.
func (c *call) dlsym() (uintptr, error) {
	found := c.forward()
	if found == 0 {
		return 0, nil
	}
	return cmp.Or(uintptr(c.Wrapper(c.pointer(1).CString())), found), nil
}
