package resources

import (
	"iter"
	"os"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

const (
	// maxDescriptors is Linux's default ceiling. Higher numbers are not recorded.
	maxDescriptors = 1 << 20
	groupShift     = 9 // a page of entries
)

// descriptorTable lies outside Go's heap. The wrappers keep it without entering Go,
// because libjava also calls them in a child process, between fork and exec.
type descriptorTable struct {
	entries [maxDescriptors]atomic.Uint64
	// directories holds the DIR that a descriptor belongs to, or 0.
	directories [maxDescriptors]mem.Addr
	// used marks the groups of entries that are worth reading.
	used [maxDescriptors >> groupShift]bool
	// ended is set by Sever.
	ended atomic.Bool
}

// The offsets of those fields.
const (
	directoriesAt = maxDescriptors * 8
	usedAt        = directoriesAt + maxDescriptors*8
	endedAt       = usedAt + maxDescriptors>>groupShift
)

// An entry is one of these, or else an inode number with openBit set. The inode
// distinguishes a descriptor from a later one with its number, if other code closes it without a wrapper.
const (
	notOurs = iota
	// severed is a descriptor that leads to /dev/null, and that only the Tracker may close.
	severed
	// diverted is a descriptor on which write calls Go.
	diverted

	openBit = 63
)

func (t *Tracker) descriptors() *descriptorTable { return mem.At[descriptorTable](t.table.Start) }

func (t *descriptorTable) record(fd int, entry uint64) {
	if fd < maxDescriptors {
		t.entries[fd].Store(entry)
		t.directories[fd], t.used[fd>>groupShift] = 0, true
	}
}

func (t *descriptorTable) all() iter.Seq2[int, *atomic.Uint64] {
	return func(yield func(int, *atomic.Uint64) bool) {
		for group := range t.used {
			for fd := group << groupShift; fd < (group+1)<<groupShift && t.used[group]; fd++ {
				if t.entries[fd].Load() != notOurs && !yield(fd, &t.entries[fd]) {
					return
				}
			}
		}
	}
}

// identify returns the entry for what fd now leads to.
func identify(fd int) uint64 {
	inode, err := osfile.Descriptor(fd).Inode()
	if err != nil {
		return notOurs
	}
	return inode | 1<<openBit
}

// Sever closes the file, socket or pipe behind each of the VM's descriptors, by pointing it at /dev/null. The
// number stays taken, since a thread that has not stopped yet may still use it. A call that is
// blocked on one finds the end of the file when a signal restarts it.
func (t *Tracker) Sever() {
	t.descriptors().ended.Store(true)
	null, err := osfile.Open(os.DevNull, os.O_RDWR)
	if err == nil { // else the files stay open until Close
		defer null.Close()
	}
	for fd, entry := range t.descriptors().all() {
		switch was := entry.Load(); {
		case was == severed:
		case was != diverted && was != identify(fd):
			entry.CompareAndSwap(was, notOurs)
		case entry.CompareAndSwap(was, severed) && err == nil:
			_ = osfile.Descriptor(fd).ReplaceWith(null) // as above
		}
	}
}

func (t *Tracker) closeSevered() {
	for fd, entry := range t.descriptors().all() {
		switch directory := t.descriptors().directories[fd]; {
		case !entry.CompareAndSwap(severed, notOurs):
		case directory != 0:
			gate.Call(gate.Symbol("closedir"), uintptr(directory))
		default:
			_ = osfile.Descriptor(fd).Close() // the number is free whatever close says
		}
	}
	t.copying.Wait()
}
