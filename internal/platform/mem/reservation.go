package mem

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Reservation is addresses of which only a first part can be used. The rest counts
// against no limit on memory, such as ulimit -d or strict overcommit, and mlockall leaves it alone.
type Reservation struct {
	Region
	// Headroom is how much more the system must be willing to commit, after each step, for the step to be taken.
	// A reservation that has committed little asks for less.
	Headroom  int
	committed int
}

// Reserve returns size bytes of addresses, with none committed.
func Reserve(size int) (Reservation, error) {
	r, err := mmap(0, size, unix.PROT_NONE, anonymous)
	return Reservation{Region: r}, err
}

// ReserveStack is Reserve as MapStack is Map.
func ReserveStack(size int) (Reservation, error) {
	r, err := mmap(0, size, unix.PROT_NONE, forStack)
	return Reservation{Region: r}, err
}

// Committed is the end of the part that can be used.
func (r *Reservation) Committed() Addr { return r.Start + Addr(r.committed) }

// CommitTo makes r usable up to end at least, or up to its own end. It commits in whole
// steps, each a power of two of pages, and by an eighth or more, so that growth takes few system calls.
func (r *Reservation) CommitTo(end Addr, step int) error {
	if end = min(end, r.End()); end <= r.Committed() {
		return nil
	}
	if r.commit(AlignUp(max(int(end-r.Start), r.committed+r.committed/8), step)) == nil {
		return nil
	}
	return r.commit(AlignUp(int(end-r.Start), step)) // near a limit, what is needed may still be had
}

// FilePart is some bytes of a file. It needs File or Memory, and may have both.
type FilePart struct {
	File *os.File
	// Memory is the whole file, if the process has that.
	Memory []byte
	Offset int64
	Size   int
}

// Slice returns size bytes of p from an offset in it.
func (p FilePart) Slice(offset int64, size int) FilePart {
	p.Offset, p.Size = p.Offset+offset, size
	return p
}

// Bytes returns a view of a part that has Memory.
func (p FilePart) Bytes() []byte { return p.Memory[p.Offset:][:p.Size] }

// Cut returns the first size bytes of p, and the rest from the next page on.
func (p FilePart) Cut(size int) (first, rest FilePart) {
	whole := AlignUp(size, PageSize)
	return p.Slice(0, size), p.Slice(int64(whole), p.Size-whole)
}

// Reader reads the bytes.
func (p FilePart) Reader() *io.SectionReader {
	if p.Memory != nil {
		return io.NewSectionReader(bytes.NewReader(p.Memory), p.Offset, int64(p.Size))
	}
	return io.NewSectionReader(p.File, p.Offset, int64(p.Size))
}

// MapFile puts a private copy of a part of a file at an address in r, and commits all before it.
// Processes share its pages until they write them. Discard brings back the file's bytes, and Replace zeros.
// A part that does not start a page of a File is copied.
func (r *Reservation) MapFile(at Addr, part FilePart) error {
	if err := r.CommitTo(at+Addr(part.Size), PageSize); err != nil {
		return err
	}
	if part.File == nil || part.Offset%PageSize != 0 {
		Region{at, part.Size}.Populate()
		_, err := io.ReadFull(part.Reader(), at.Bytes(part.Size))
		return err
	}
	defer runtime.KeepAlive(part.File)
	if _, errno := MapForC(at, uintptr(part.Size), readWrite, unix.MAP_PRIVATE|unix.MAP_FIXED|unix.MAP_NORESERVE, part.File.Fd(), uintptr(part.Offset)); errno != 0 {
		// A mapping that fails may have taken the old one away.
		return errors.Join(fmt.Errorf("map %s: %w", part.File.Name(), errno), Region{at, part.Size}.Replace())
	}
	return nil
}

func (r *Reservation) commit(size int) error {
	size = min(size, r.Size)
	if headroom := min(r.Headroom, 2*r.committed); headroom > 0 {
		trial, err := Map(size - r.committed + headroom)
		if err != nil {
			return err
		}
		_ = trial.Unmap() // a whole mapping can always be unmapped
	}
	if err := (Region{r.Committed(), size - r.committed}).Commit(); err != nil {
		return fmt.Errorf("commit %d bytes: %w", size-r.committed, err)
	}
	r.committed = size
	return nil
}
