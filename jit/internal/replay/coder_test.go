package replay

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// Replay compares an answer's data and symbols. Every field that is not among those must be listed here.
var (
	// A hint is tested by the code, or becomes an assumption.
	hinted = []string{"Class.Initialized", "Method.NotOverridden", "Profile.Counters", "Profile.OptimizedSize"}
	// These are for the baseline compiler alone.
	uncoded = []string{
		"Body.Profile", "Field.Constant", "Field.Bits", "Target.ClassModifiers", "Target.Finalize",
		"Code.Returns", "Code.Loops", "Assumption.Field", "Assumption.Type",
	}
)

// sample is a value in which every field is set, and counts.
type sample struct {
	value  reflect.Value
	code   func(*coder)
	decode func(*coder) sample
}

func sampleOf[T any](code func(*coder, *T), v *T) sample {
	return sample{reflect.ValueOf(v).Elem(), func(c *coder) { code(c, v) }, func(c *coder) sample {
		read := new(T)
		code(c, read)
		return sampleOf(code, read)
	}}
}

func samples() []sample {
	all := []sample{
		sampleOf((*coder).job, new(identifiedJob)), sampleOf((*coder).site, new(frontend.Site)), sampleOf((*coder).trust, new(frontend.Trust)),
		sampleOf((*coder).details, new(frontend.Details)), sampleOf((*coder).profile, new(frontend.Profile)),
		sampleOf((*coder).identifiedClass, new(identifiedClass)), sampleOf((*coder).object, new(frontend.Object)), sampleOf((*coder).code, new(frontend.Code)),
	}
	for _, s := range all {
		fill(s.value)
	}
	return all
}

// richest gives the variant of a type that has the most fields.
var richest = []any{
	layout.Virtual, frontend.Inlined, frontend.ClassOffset, framemap.UncommonTrap, framemap.Constant, make([]byte, 8), map[uint16]string{1: "x"},
}

func fill(v reflect.Value) {
	for _, choice := range richest {
		if v.Type() == reflect.TypeOf(choice) {
			v.Set(reflect.ValueOf(choice))
			return
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Array:
		fill(v.Index(0))
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Type != reflect.PointerTo(v.Type()) {
				fill(value)
			}
		}
	default:
		change(v)
	}
}

func change(v reflect.Value) {
	switch {
	case v.Kind() == reflect.Bool:
		v.SetBool(!v.Bool())
	case v.Kind() == reflect.String:
		v.SetString(v.String() + "x")
	case v.CanInt():
		v.SetInt(v.Int() + 1)
	case v.CanUint():
		v.SetUint(v.Uint() + 1)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	default:
		v.SetZero()
	}
}

// leaves visits what holds no more fields, with the names of the fields that lead there.
func leaves(v reflect.Value, path []string, visit func(reflect.Value, []string)) {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer && !v.IsNil():
		leaves(v.Elem(), path, visit)
	case kind == reflect.Slice || kind == reflect.Array:
		leaves(v.Index(0), path, visit)
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				leaves(value, append(path, v.Type().Name()+"."+field.Name), visit)
			}
		}
	default:
		visit(v, path)
	}
}

func (s sample) written(t *testing.T) coder {
	t.Helper()
	c := coder{progress: NewFactCache().Begin(Changes{})}
	if err := caught(func() { s.code(&c) }); err != nil {
		t.Fatalf("%v: %v", s.value.Type(), err)
	}
	return c
}

func caught(code func()) (err error) {
	defer recoverMalformed(&err)
	code()
	return nil
}

func (s sample) read(c coder) (read sample, err error) {
	c.reading = true
	err = caught(func() { read = s.decode(&c) })
	return read, err
}

func TestEveryFieldIsCompared(t *testing.T) {
	for _, s := range samples() {
		before := s.written(t)
		leaves(s.value, nil, func(leaf reflect.Value, path []string) {
			listed := func(names []string) bool {
				return slices.ContainsFunc(path, func(name string) bool { return slices.Contains(names, name) })
			}
			saved := reflect.ValueOf(leaf.Interface())
			defer leaf.Set(saved)
			change(leaf)
			after := s.written(t)
			compared := !bytes.Equal(before.data, after.data) || !slices.Equal(before.symbols, after.symbols)
			if compared == (listed(hinted) || listed(uncoded)) {
				t.Errorf("%v: compared is %v", path, compared)
			}
			if sent := !bytes.Equal(before.hints, after.hints); !compared && sent == listed(uncoded) {
				t.Errorf("%v: hinted is %v", path, sent)
			}
		})
	}
}

func TestReadingUndoesWriting(t *testing.T) {
	for _, s := range samples() {
		read, err := s.read(s.written(t))
		if err != nil || !reflect.DeepEqual(read.written(t), s.written(t)) {
			t.Errorf("%v comes back different: %v", s.value.Type(), err)
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	for _, s := range samples() {
		c := s.written(t)
		for _, part := range []*[]byte{&c.data, &c.hints} {
			whole := *part
			for i := range whole {
				*part = whole[:i]
				if _, err := s.read(c); !errors.Is(err, ErrMalformed) {
					t.Errorf("%v is read from %d bytes of %d", s.value.Type(), i, len(whole))
				}
				*part = slices.Clone(whole)
				for b := range 256 {
					(*part)[i] = byte(b)
					_, _ = s.read(c) // it may well make sense, but must not panic
				}
			}
			*part = whole
		}
	}
}

// A symbol that Replay pairs as one thing, and the optimizer reads as another, would let one client spoil the cache for all.
func TestSymbolsAreReadWhole(t *testing.T) {
	for _, s := range samples() {
		c := s.written(t)
		for i, honest := range c.symbols {
			for _, forged := range []Symbol{honest | 1<<40, symbolOf(absentClassSymbol, honest.value()+1), symbolOf(noSymbol, honest.value())} {
				c.symbols[i] = forged
				if _, err := s.read(c); !errors.Is(err, ErrMalformed) {
					t.Errorf("%v takes %#x for %#x", s.value.Type(), forged, honest)
				}
			}
			c.symbols[i] = honest
		}
	}
}
