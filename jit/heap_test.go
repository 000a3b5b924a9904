package jit

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

var returnFirst = ir.Instr{Op: ir.Return, A: first}

// takeCard reports whether the card of slot is dirty, and cleans it.
func (m *machine) takeCard(slot mem.Addr) bool {
	card := model.CardAt(m.space.Base, slot).U8()
	dirty := *card == layout.CardDirty
	*card = 0
	return dirty
}

func TestReferenceStoresAreCheckedAndMarked(t *testing.T) {
	m := newMachine(t)
	base := m.class("Base", m.object)
	array, value := m.array(m.arrayClass(layout.Ref, base), 300), m.instance(m.class("Derived", base))
	storeAt := func(index int32) *model.Body {
		return m.compiled(ir.Instr{Op: ir.Const, A: local, B: index}, ir.Instr{Op: ir.StoreRef, Aux: 'L', A: second, B: first, C: local}, returnFirst)
	}
	store := storeAt(299)
	m.expect(leftAt(store, 2), store, 0, slotOf(value))
	m.expect(leftAt(store, 2), store, slotOf(array), slotOf(m.instance(m.object)))
	m.expect(returned(slotOf(array)), store, slotOf(array), slotOf(value))
	if array.Element(299) != value || !m.takeCard(array.ElementAt(299, 2)) {
		t.Error("the element was not stored, or its card is clean")
	}
	for _, index := range []int32{-1, 300} {
		store = storeAt(index)
		m.expect(leftAt(store, 2), store, slotOf(array), 0)
	}
}

func TestNewArray(t *testing.T) {
	m := newMachine(t)
	m.pool[0] = model.Constant{Class: m.arrayClass(layout.Char, nil)}
	body := m.compiled(ir.Instr{Op: ir.NewArray, A: local, B: first}, returnLocal)
	array := model.Ref(m.context.AllocTop)
	m.expect(leftAt(body, 1), body, intSlot(-1))
	m.expect(leftAt(body, 1), body, 1<<31-1)
	m.expect(returned(slotOf(array)), body, 5)
	if array.Len() != 5 || m.context.AllocTop != uint64(array)+uint64(array.Size()) {
		t.Errorf("length %d, ending at %#x", array.Len(), m.context.AllocTop)
	}
}

func TestMonitors(t *testing.T) {
	m := newMachine(t)
	enter, exit := m.compiled(ir.Instr{Op: ir.MonitorEnter, A: first}, returnFirst), m.compiled(ir.Instr{Op: ir.MonitorExit, A: first}, returnFirst)
	object, monitor := m.instance(m.object), metadata[layout.Monitor](m)
	word, slot := object.At(layout.ObjectLock).U32(), slotOf(object)
	nest := func(holds int) {
		for _, body := range []*model.Body{enter, exit} {
			for range holds {
				m.expect(returned(slot), body, slot)
			}
		}
		m.expect(leftAt(exit, 1), exit, slot)
	}
	nest(layout.LockHoldMask/layout.LockHold + 1)
	for _, *word = range []uint32{m.context.ThinLock | layout.LockHoldMask, m.context.ThinLock + 1<<layout.LockOwnerShift, 4 | layout.LockHeldHashed} {
		m.expect(leftAt(enter, 1), enter, slot)
	}
	*word = 4 | layout.LockHashed
	if nest(3); *word != 4|layout.LockHashed {
		t.Errorf("a hashed lock is left as %#x", *word)
	}
	*word = uint32(mem.Of(monitor)) | layout.LockInflated
	nest(3)
	monitor.State.Store(threadID<<1 | layout.MonitorContended)
	nest(1) // the last exit must wake a thread
	monitor.State.Store((threadID + 1) << 1)
	m.expect(leftAt(enter, 1), enter, slot)
}

const arraycopy = "java/lang/System.arraycopy(Ljava/lang/Object;ILjava/lang/Object;II)V"

func TestArraycopyWithinOneArray(t *testing.T) {
	m := newMachine(t)
	body, array := m.native(arraycopy), m.array(m.arrayClass(layout.Byte, nil), 200)
	got, want := model.Elements[byte](array), make([]byte, 200)
	for length := range uint64(130) {
		for to := range uint64(70) {
			for i := range got {
				got[i], want[i] = byte(i), byte(i)
			}
			copy(want[to:], want[35:35+length])
			if o := m.call(body, slotOf(array), 35, slotOf(array), to, length); o.exit != layout.ExitReturn || !bytes.Equal(got, want) {
				t.Fatalf("%d bytes to %d: %#x, %v", length, to, o, got)
			}
		}
	}
}

func TestArraycopyOfReferences(t *testing.T) {
	m := newMachine(t)
	body, element := m.native(arraycopy), m.class("Element", m.object)
	narrow, wide := m.array(m.arrayClass(layout.Ref, element), 400), m.array(m.arrayClass(layout.Ref, m.object), 400)
	n, w, ints, plain := slotOf(narrow), slotOf(wide), slotOf(m.array(m.arrayClass(layout.Int, nil), 9)), slotOf(m.instance(element))
	wide.SetElement(1, m.instance(element))
	wide.SetElement(2, m.instance(m.object))
	if o := m.call(body, w, 0, n, 5, 2); o.exit != layout.ExitReturn || narrow.Element(6) != wide.Element(1) || !m.takeCard(narrow.ElementAt(6, 2)) {
		t.Errorf("a copy with checks: %#x, or the element is missing, or its card is clean", o)
	}
	m.takeCard(wide.ElementAt(0, 2))
	for _, slots := range [][]uint64{
		{w, 0, n, 0, 3}, {w, 0, n, 399, 2}, {ints, 0, w, 0, 1}, {plain, 0, plain, 0, 0}, {0, 0, w, 0, 0},
		{n, 1, w, 0, 400}, {n, 0, w, intSlot(-1), 1}, {n, 0, w, 0, intSlot(-1)},
	} {
		m.expect(leftAt(body, 1), body, slots...)
	}
	if o := m.call(body, n, 0, w, 0, 400); o.exit != layout.ExitReturn || !m.takeCard(wide.ElementAt(0, 2)) || !m.takeCard(wide.ElementAt(399, 2)) {
		t.Errorf("%#x, or a card is clean", o)
	}
}

// unsafeNative compiles a native method of Unsafe, written as "name(descriptor)".
func (m *machine) unsafeNative(method string) *model.Body {
	name, descriptor := method[:strings.Index(method, "(")], method[strings.Index(method, "("):]
	body := m.declare(m.class("jdk/internal/misc/Unsafe", m.object), name, descriptor, classfile.AccNative, ir.Native(ir.Signature{Descriptor: descriptor}))
	m.Compile(body)
	return body
}

func TestBusErrorsTakeTheSlowPath(t *testing.T) {
	m := newMachine(t)
	empty := must(os.Create(filepath.Join(t.TempDir(), "empty")))
	defer empty.Close()
	mapping := must(unix.Mmap(int(empty.Fd()), 0, mem.PageSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED))
	defer func() { _ = unix.Munmap(mapping) }()
	bad, good := uint64(mem.Of(&mapping[0])), uint64(m.space.Heap.Start)

	for _, method := range []string{
		"getInt(%s)I", "getDouble(%s)D", "getBoolean(%s)Z", "putByte(%sB)V", "compareAndSetLong(%sJJ)Z", "getAndAddInt(%sI)I", "getAndSetLong(%sJ)J",
	} {
		body := m.unsafeNative(fmt.Sprintf(method, "Ljava/lang/Object;J"))
		m.expect(leftAt(body, 1), body, 0, 0, bad)
	}
	body := m.unsafeNative("copyMemory0(Ljava/lang/Object;JLjava/lang/Object;JJ)V")
	for _, size := range []uint64{1, 20, 100} {
		m.expect(leftAt(body, 1), body, 0, 0, bad, 0, 0, good, 0, size)
		m.expect(leftAt(body, 1), body, 0, 0, good, 0, 0, bad, 0, size)
	}
}

func TestUnsafeCompareAndSetMarksTheCard(t *testing.T) {
	m := newMachine(t)
	body := m.unsafeNative("compareAndSetReference(Ljava/lang/Object;JLjava/lang/Object;Ljava/lang/Object;)Z")
	object := m.instance(m.object)
	for _, want := range []uint64{1, 0} {
		m.expect(returned(want), body, slotOf(object), slotOf(object), 12, 0, 0, slotOf(object))
	}
	if object.Ref(12) != object || !m.takeCard(object.At(12)) {
		t.Error("the field was not set, or its card is clean")
	}
}
