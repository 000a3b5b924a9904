package jni

import (
	"strings"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

func (e *Env) newDirectByteBuffer(args arguments) (model.Value, error) {
	class, err := e.bootClass("java/nio/DirectByteBuffer")
	if err != nil {
		return 0, err
	}
	made, err := e.b.vm.Engine.Allocate(e.t, class)
	if err != nil {
		return 0, err
	}
	buffer := e.t.Hold(made)
	_, err = e.b.vm.Engine.Call(e.t, class.Method("<init>", "(JJ)V"), made.Value(), model.Value(args.Arg(1)), model.Value(args.Arg(2)))
	return buffer.Value(), err
}

// bufferLayout says how to read a direct buffer. Generated code reads it too.
type bufferLayout struct {
	direct            atomic.Uint32 // the Offset of the interface DirectBuffer, or 0 until the rest is set
	address, capacity atomic.Int32  // the offsets of those fields
}

// isDirectBuffer also fills the Bridge's bufferLayout.
func (e *Env) isDirectBuffer(object model.Handle) (bool, error) {
	known := &e.b.tables.buffers
	if known.direct.Load() == 0 {
		direct, err := e.bootClass("sun/nio/ch/DirectBuffer")
		if err != nil {
			return false, err
		}
		buffer, err := e.bootClass("java/nio/Buffer")
		if err != nil {
			return false, err
		}
		known.address.Store(buffer.Field("address").Offset)
		known.capacity.Store(buffer.Field("capacity").Offset)
		known.direct.Store(uint32(direct.Offset()))
	}
	return e.t.Space.ClassAt(layout.Offset(known.direct.Load())).IsInstance(object.Get()), nil
}

func (e *Env) getDirectBufferAddress(args arguments) (model.Value, error) {
	if direct, err := e.isDirectBuffer(args.handle(1)); !direct {
		return 0, err
	}
	e.b.vm.BufferExposed.Publish(args.ref(1))
	return model.Load(args.ref(1).At(e.b.tables.buffers.address.Load()), layout.Long), nil
}

func (e *Env) getDirectBufferCapacity(args arguments) (model.Value, error) {
	if direct, err := e.isDirectBuffer(args.handle(1)); !direct {
		return model.Long(-1), err
	}
	return model.Load(args.ref(1).At(e.b.tables.buffers.capacity.Load()), layout.Int), nil
}

// noteMember is called for each member that C looks up, since some reveal the address of a direct buffer.
func (b *Bridge) noteMember(holder *model.Class, name string) {
	if name == "address" && (strings.HasPrefix(holder.Name(), "java/nio/") || holder.Name() == "sun/nio/ch/DirectBuffer") {
		b.vm.BufferExposed.Publish(model.Null)
	}
}
