package mem

import (
	"fmt"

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
