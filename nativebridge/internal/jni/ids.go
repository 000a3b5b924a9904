package jni

import (
	"maps"
	"sync/atomic"

	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// methodID is what a jmethodID points to. It lies in metadata, and is followed by
// the layout.Kind of each parameter and then a zero.
type methodID struct {
	method        layout.Offset
	argumentBytes int32 // in the Java frame, with any receiver
	static        bool
	instantiates  bool // it is a constructor of a class that may have instances
}

// fieldID is a jfieldID: the Offset of the field's class in the high half, and
// in the low half the field's own offset above three flags.
type fieldID uint64

const (
	fieldIsStatic    = 1
	fieldIsVolatile  = 2
	fieldMayChange   = 4 // a redefinition may remove it, or make it volatile
	fieldOffsetShift = 3
	fieldClassShift  = 32
)

// idTable holds the IDs that C has been given.
type idTable struct {
	mu         invariant.Mutex[invariant.NativeTable]
	ofMethod   map[*model.Method]mem.Addr
	methods    map[mem.Addr]*model.Method
	fields     map[fieldID]*model.Field
	unloadings atomic.Uint32
	extended   bool // -XX:+EnableExtendedHCR
}

func newIDTable(extended bool) *idTable {
	return &idTable{extended: extended, ofMethod: map[*model.Method]mem.Addr{}, methods: map[mem.Addr]*model.Method{}, fields: map[fieldID]*model.Field{}}
}

func parameterKinds(m *model.Method) (kinds []layout.Kind) {
	for parameter := range classfile.Parameters(m.Descriptor()) {
		kinds = append(kinds, layout.KindOf(parameter))
	}
	return kinds
}

func (t *idTable) forMethod(m *model.Method) (model.Value, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if id := t.ofMethod[m]; id != 0 {
		return model.Value(id), nil
	}
	kinds, header := parameterKinds(m), mem.SizeOf[methodID]()
	id, err := m.Class().LoaderData().Arena.Allocate(header + len(kinds) + 1)
	if err != nil {
		return 0, err
	}
	*mem.At[methodID](id) = methodID{m.Offset(), m.Signature().ArgSlots() * layout.SlotSize, m.IsStatic(),
		m.IsConstructor() && !m.Class().Is(classfile.AccAbstract) && m.Class().Metadata.Shape == layout.ShapeInstance}
	copy(mem.Slice[layout.Kind](id+mem.Addr(header), len(kinds)), kinds)
	t.ofMethod[m], t.methods[id] = id, m
	return model.Value(id), nil
}

func (t *idTable) forField(f *model.Field) model.Value {
	id := fieldID(f.Class().Offset())<<fieldClassShift | fieldID(f.Offset)<<fieldOffsetShift
	if f.IsStatic() {
		id |= fieldIsStatic
	}
	if t.extended && (redefine.MayLoseMembers(f.Class()) || f.Added()) {
		id |= fieldMayChange
	} else if f.Is(classfile.AccVolatile) {
		id |= fieldIsVolatile
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fields[id] = f
	return model.Value(id)
}

// method returns nil if id was never given out.
func (t *idTable) method(id mem.Addr) *model.Method {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.methods[id]
}

// field returns nil if id was never given out.
func (t *idTable) field(id fieldID) *model.Field {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.fields[id]
}

// forget drops the IDs of classes that are being unloaded.
func (t *idTable) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unloadings.Add(1)
	maps.DeleteFunc(t.ofMethod, func(m *model.Method, _ mem.Addr) bool { return m.Class().LoaderData().IsUnloading() })
	maps.DeleteFunc(t.methods, func(_ mem.Addr, m *model.Method) bool { return m.Class().LoaderData().IsUnloading() })
	maps.DeleteFunc(t.fields, func(_ fieldID, f *model.Field) bool { return f.Class().LoaderData().IsUnloading() })
}
