package jni

import (
	"fmt"
	"sync"
	"syscall"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

var errNoMemory = model.OutOfMemoryError.With("C heap space")

// allocate returns a zeroed T on C's heap, or nil.
func allocate[T any]() *T {
	p := gate.Malloc(mem.SizeOf[T]())
	if p == 0 {
		return nil
	}
	clear(p.Bytes(mem.SizeOf[T]()))
	return mem.At[T](p)
}

type pthreadFunctions struct {
	getSpecific, setSpecific, self, getAttributes, getStack, destroyAttributes mem.Addr
}

var pthread = sync.OnceValue(func() *pthreadFunctions {
	return &pthreadFunctions{
		gate.Symbol("pthread_getspecific"), gate.Symbol("pthread_setspecific"), gate.Symbol("pthread_self"),
		gate.Symbol("pthread_getattr_np"), gate.Symbol("pthread_attr_getstack"), gate.Symbol("pthread_attr_destroy"),
	}
})

// threadKey is the pthread key under which each OS thread keeps its JNIEnv.
type threadKey struct {
	id      uint32
	created bool
}

func (k *threadKey) create(destructor mem.Addr) error {
	id := allocate[uint32]()
	if id == nil {
		return errNoMemory
	}
	defer gate.Free(mem.Of(id))
	if status := int32(gate.Call(gate.Symbol("pthread_key_create"), uintptr(mem.Of(id)), uintptr(destructor))); status != 0 {
		return fmt.Errorf("pthread_key_create: %w", syscall.Errno(status))
	}
	k.id, k.created = *id, true
	return nil
}

func (k *threadKey) delete() {
	if k.created {
		gate.Call(gate.Symbol("pthread_key_delete"), uintptr(k.id))
		k.created = false
	}
}

func (k *threadKey) get() mem.Addr { return mem.Addr(gate.Call(pthread().getSpecific, uintptr(k.id))) }

func (k *threadKey) set(env mem.Addr) {
	gate.CallBrief(pthread().setSpecific, uintptr(k.id), uintptr(env))
}

// systemStack returns the calling OS thread's stack, or nothing if that is unknown.
func systemStack() mem.Region {
	type query struct {
		attributes   [8]uint64 // a pthread_attr_t
		bottom, size mem.Addr
	}
	q, p := allocate[query](), pthread()
	if q == nil {
		return mem.Region{}
	}
	attributes := uintptr(mem.Of(&q.attributes))
	defer gate.Free(mem.Of(q))
	if int32(gate.Call(p.getAttributes, gate.Call(p.self), attributes)) != 0 {
		return mem.Region{}
	}
	gate.Call(p.getStack, attributes, uintptr(mem.Of(&q.bottom)), uintptr(mem.Of(&q.size)))
	gate.Call(p.destroyAttributes, attributes)
	return mem.Region{Start: q.bottom, Size: int(q.size)}
}
