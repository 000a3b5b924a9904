package embed

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"sync"
	"time"

	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// A buffer is lent as a segment of a shared arena, which is closed when the call returns or is given up.
// The JDK then refuses each access, from any thread and through any view. It does not let an arena
// close while a channel or a foreign function has the address, so the buffer stays pinned until that is over.

const (
	memorySegment = "java.lang.foreign.MemorySegment"
	arenaClass    = "java.lang.foreign.Arena"
	// loanWait is how long a call waits for its arena to close.
	loanWait = time.Second
)

var (
	errMisplacedLoan = errors.New("a lent buffer can only be an argument of a method or a constructor")
	errStillLent     = errors.New("troupe: a lent buffer is still in use by Java's I/O or by a foreign call, and must not be reused")
)

// loan is an api.Loan that is an argument of one call.
type loan struct {
	bytes []byte
	end   func() error // nil until Java has the buffer
}

func isLoan(value any) bool {
	_, ok := value.(api.Loan)
	return ok
}

func (c javaConverter) lend(l *loan, to *model.Class) (model.Handle, error) {
	lib := c.library(c.t)
	arena := lib.static(arenaClass, "ofShared")
	session := lib.virtual(arena, arenaClass, "scope")
	if lib.err != nil {
		return 0, lib.err
	}
	handle, err := c.newHandle(arena.held.Get())
	if err != nil {
		return 0, err
	}
	pinner := new(runtime.Pinner)
	if len(l.bytes) > 0 {
		pinner.Pin(&l.bytes[0])
	}
	end := sync.OnceValue(func() error { return c.endLoan(handle, pinner) })
	if err := c.host.CallOf(c.t).Lend(end); err != nil {
		pinner.Unpin()
		return 0, err
	}
	l.end = end
	segment, err := c.Classes.CallStatic(c.t, "jdk/internal/foreign/SegmentFactories", "makeNativeSegmentUnchecked",
		"(JJLjdk/internal/foreign/MemorySessionImpl;)Ljdk/internal/foreign/NativeMemorySegmentImpl;",
		model.Long(int64(reflect.ValueOf(l.bytes).Pointer())), model.Long(int64(len(l.bytes))), session.held)
	if err != nil {
		return 0, err
	}
	result := javaValue{held: c.t.Hold(segment.Ref())}
	if lib.choose(classesFor(loanType), to) != memorySegment {
		result = lib.virtual(result, memorySegment, "asByteBuffer")
	}
	return result.held, lib.err
}

func (b *backend) endLoan(arena *api.Handle, pinner *runtime.Pinner) error {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		defer pinner.Unpin()
		defer arena.Release()
		for pause := time.Millisecond; !b.closeArena(arena); pause = min(2*pause, loanWait/10) {
			select {
			case <-b.Done():
				return
			case <-time.After(pause):
			}
		}
	}()
	select {
	case <-closed:
		return nil
	case <-time.After(loanWait):
		return errStillLent
	}
}

func (b *backend) closeArena(arena *api.Handle) bool {
	return b.host.RunUnbounded(context.Background(), func(t *thread.Thread) error {
		lib := b.library(t)
		var held model.Handle
		held, lib.err = b.hold(t, arena)
		lib.virtual(javaValue{held: held}, arenaClass, "close")
		t.Catch()
		return lib.err
	}) == nil
}
