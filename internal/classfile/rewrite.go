package classfile

import (
	"encoding/binary"
	"math"
)

// Body is a new body for a method.
type Body struct {
	MaxStack, MaxLocals int
	Bytecode            []byte
	Handlers            []Handler
	Lines               []Line
	Variables           []LocalVariable // must come from the file's LocalVariables
	VariableTypes       []LocalVariable // must come from its LocalVariableTypes
}

// WithBodies returns a copy of f in which the methods that bodies lists, by their
// index in Methods, have new code. Those lose every other attribute of their old
// code, since it would describe the wrong instructions. The pool is unchanged.
func (f *File) WithBodies(bodies map[int]*Body) (*File, error) {
	w := writer{File: f, utf8: make(map[string]uint16)}
	for i := f.PoolSize() - 1; i > 0; i-- {
		if f.Tag(uint16(i)) == TagUtf8 {
			w.utf8[f.Utf8(uint16(i))] = uint16(i)
		}
	}
	w.out = f.appendPool(append(w.out, f.data[:poolStart]...))
	copied := int(f.poolEnd)
	for i := range f.Methods {
		old, hasCode := f.find(f.Methods[i].attributes, "Code")
		if body := bodies[i]; body != nil && hasCode {
			w.out = append(w.out, f.data[copied:old.at-4]...)
			w.sized(func() { w.body(body) })
			copied = len(old.data)
		}
	}
	if w.overflow {
		return nil, formatError("Too many entries for a table of a Code attribute in class file %s", f.Name())
	}
	rewritten, err := Parse(append(w.out, f.data[copied:]...), Options{Trusted: true, Preview: true, Name: f.Name()})
	if err == nil {
		rewritten.normalizeFlags()
	}
	return rewritten, err
}

type writer struct {
	*File
	utf8     map[string]uint16
	out      []byte
	overflow bool
}

func (w *writer) put(values ...uint16) {
	for _, v := range values {
		w.out = binary.BigEndian.AppendUint16(w.out, v)
	}
}

func (w *writer) count(n int) {
	w.overflow = w.overflow || n > math.MaxUint16
	w.put(uint16(n))
}

// sized puts a 32-bit length before whatever write writes.
func (w *writer) sized(write func()) {
	w.put(0, 0)
	start := len(w.out)
	write()
	binary.BigEndian.PutUint32(w.out[start-4:], uint32(len(w.out)-start))
}

func (w *writer) body(b *Body) {
	w.put(uint16(b.MaxStack), uint16(b.MaxLocals))
	w.sized(func() { w.out = append(w.out, b.Bytecode...) })
	w.count(len(b.Handlers))
	for _, h := range b.Handlers {
		w.put(h.Start, h.End, h.Target, h.CatchType)
	}
	w.count(min(len(b.Lines), 1) + min(len(b.Variables), 1) + min(len(b.VariableTypes), 1))
	writeTable(w, "LineNumberTable", b.Lines, func(l Line) { w.put(l.Start, l.Number) })
	variable := func(v LocalVariable) { w.put(v.Start, v.Length, w.utf8[v.Name], w.utf8[v.Descriptor], v.Slot) }
	writeTable(w, "LocalVariableTable", b.Variables, variable)
	writeTable(w, "LocalVariableTypeTable", b.VariableTypes, variable)
}

// writeTable writes an attribute that is a counted table, unless it is empty.
func writeTable[T Line | LocalVariable](w *writer, name string, entries []T, write func(T)) {
	if len(entries) == 0 {
		return
	}
	w.put(w.utf8[name])
	w.sized(func() {
		w.count(len(entries))
		for _, entry := range entries {
			write(entry)
		}
	})
}
