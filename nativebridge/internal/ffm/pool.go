package ffm

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/nativebridge/internal/transition"
)

const (
	// maxUpcallStubs is how many can be live at once.
	maxUpcallStubs = 1 << 18
	// quarantined is how many freed stubs are kept from use, so that a call to one is recognized.
	quarantined = 4096

	poolSize = maxUpcallStubs + quarantined
)

// upcallStub is what a stub's code gives its routine. It lies outside Go's heap.
type upcallStub struct {
	target  atomic.Uintptr // the Handle of a MethodHandle; 0 once the stub is freed
	creator int64          // the ID of the Java thread that made it
	number  int            // by which any observer knows it
	// untilHot counts calls down. The one that takes it to zero goes through Go, which has the target customized.
	untilHot   atomic.Int32
	customized atomic.Bool
}

// hotUpcalls is how often a stub is called before it is worth a class of its own.
const hotUpcalls = 2000

// upcallPool holds the upcall stubs. Stub i is the i-th thunk of code and the i-th of records.
type upcallPool struct {
	stubs   *transition.Stubs
	code    mem.Addr
	records mem.Region

	mu       invariant.Mutex[invariant.NativeTable]
	made     int
	disarmed int
	freed    []int // the oldest first
}

func (p *upcallPool) open(stubs *transition.Stubs) (err error) {
	p.stubs = stubs
	if p.code, _, err = stubs.Cache.Reserve(poolSize * thunkSize); err == nil {
		p.records, err = mem.Map(poolSize * mem.SizeOf[upcallStub]())
	}
	return err
}

func (p *upcallPool) close() error {
	if p.records.Size == 0 {
		return nil
	}
	return p.records.Unmap()
}

func (p *upcallPool) all() []upcallStub { return mem.Slice[upcallStub](p.records.Start, poolSize) }

// addressOf returns the function pointer that leads to stub.
func (p *upcallPool) addressOf(stub *upcallStub) mem.Addr {
	return p.code + (mem.Of(stub)-p.records.Start)/mem.Addr(mem.SizeOf[upcallStub]())*thunkSize
}

// take returns a stub that is not in use, and now leads to routine, or nil.
func (p *upcallPool) take(routine mem.Addr) (stub *upcallStub) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case len(p.freed) > quarantined:
		stub, p.freed = &p.all()[p.freed[0]], p.freed[1:]
	case p.made-len(p.freed) == maxUpcallStubs:
		return nil
	default:
		stub = &p.all()[p.made]
		p.made++
	}
	at := p.addressOf(stub)
	p.stubs.Cache.Patch(at, thunkSize, func(code []byte) { writeThunk(code, at, stub, routine) })
	return stub
}

// free retires the stub at address and returns its target, or 0 if no live stub is there.
func (p *upcallPool) free(address mem.Addr) model.Handle {
	p.mu.Lock()
	defer p.mu.Unlock()
	offset := address - p.code
	if offset%thunkSize != 0 || offset/thunkSize >= mem.Addr(p.made) {
		return 0
	}
	index := int(offset / thunkSize)
	target := model.Handle(p.all()[index].target.Swap(0))
	if target != 0 {
		p.freed = append(p.freed, index)
	}
	return target
}
