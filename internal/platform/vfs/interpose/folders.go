package interpose

import (
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/internal/platform/vfs"
)

const (
	// standIn is a folder that any user can open, and that programs have no reason to list.
	standIn = "/proc/thread-self"
	// maxDescriptors is Linux's default ceiling. Higher numbers have no mark, and always enter Go.
	maxDescriptors = 1 << 20
)

// listing is an open folder.
type listing struct {
	// inode is the stand-in's. A descriptor that is closed without closedir keeps its mark, and its number is used again.
	inode uint64
	rest  []*vfs.Node
	entry mem.Addr // the struct dirent that readdir returns, or 0
}

func (l *listing) free() { gate.Free(l.entry) }

// descriptorOf relies on a DIR beginning with its descriptor, as glibc's always has.
func descriptorOf(dir uintptr) int { return int(*mem.Addr(dir).U32()) }

func (c *call) startListing(fd int) {
	inode, _ := osfile.Descriptor(fd).Inode() // it is open
	c.setListing(fd, &listing{inode: inode, rest: c.node.Children()})
}

// setListing takes nil to remove one.
func (l *Library) setListing(fd int, to *listing) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if old := l.listings[fd]; old != nil {
		old.free()
		delete(l.listings, fd)
	}
	mark := byte(0)
	if to != nil {
		l.listings[fd], mark = to, 1
	}
	if fd < maxDescriptors {
		l.marks.Start.Bytes(maxDescriptors)[fd] = mark
	}
}

func (c *call) opendir() (uintptr, error) {
	if !c.node.IsDir() {
		return 0, syscall.ENOTDIR
	}
	dir, err := c.withPath(standIn)
	if dir != 0 {
		c.startListing(descriptorOf(dir))
	}
	return dir, err
}

func (c *call) readdir() (uintptr, error) {
	fd := descriptorOf(c.args[0])
	c.mu.Lock()
	l := c.listings[fd]
	c.mu.Unlock()
	if inode, _ := osfile.Descriptor(fd).Inode(); l == nil || inode != l.inode {
		setErrno(0) // by which the caller tells the end from a failure
		return c.forward(), nil
	}
	if len(l.rest) == 0 {
		setErrno(0)
		return 0, nil
	}
	node := l.rest[0]
	l.rest = l.rest[1:]
	// The name is the last field, and an fs.FS may have longer ones than Linux does.
	const nameAt = 19
	entry := gate.Realloc(l.entry, mem.SizeOf[unix.Dirent]()+len(node.Name()))
	if entry == 0 {
		return 0, syscall.ENOMEM
	}
	l.entry, *mem.At[unix.Dirent](entry) = entry, unix.Dirent{Ino: node.Status().Ino, Type: unix.DT_UNKNOWN}
	copy((entry + nameAt).Bytes(len(node.Name())+1), node.Name()+"\x00")
	return uintptr(entry), nil
}

func (c *call) closedir() (uintptr, error) {
	c.setListing(descriptorOf(c.args[0]), nil)
	return c.forward(), nil
}
