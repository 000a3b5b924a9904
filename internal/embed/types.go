package embed

import (
	"fmt"
	"io"
	"math/big"
	"reflect"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

const maxNesting = api.MaxNesting

var errTooDeep = fmt.Errorf("values are nested too deeply: more than %d levels, or in a cycle", maxNesting)

var (
	anyType      = reflect.TypeFor[any]()
	stringType   = reflect.TypeFor[string]()
	intType      = reflect.TypeFor[int]()
	byteType     = reflect.TypeFor[byte]()
	readerType   = reflect.TypeFor[io.Reader]()
	writerType   = reflect.TypeFor[io.Writer]()
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
	bigIntType   = reflect.TypeFor[*big.Int]()
	loanType     = reflect.TypeFor[api.Loan]()
)

// primitive ties one of Java's primitive types to Go's, and to its box.
type primitive struct {
	kind  layout.Kind
	inGo  reflect.Type
	boxed string
}

var primitives = [...]primitive{
	{layout.Int, reflect.TypeFor[int32](), "java/lang/Integer"},
	{layout.Long, reflect.TypeFor[int64](), "java/lang/Long"},
	{layout.Double, reflect.TypeFor[float64](), "java/lang/Double"},
	{layout.Boolean, reflect.TypeFor[bool](), "java/lang/Boolean"},
	{layout.Byte, reflect.TypeFor[int8](), "java/lang/Byte"},
	{layout.Char, reflect.TypeFor[uint16](), "java/lang/Character"},
	{layout.Short, reflect.TypeFor[int16](), "java/lang/Short"},
	{layout.Float, reflect.TypeFor[float32](), "java/lang/Float"},
}

func primitiveOf(kind layout.Kind) *primitive {
	for i := range primitives {
		if primitives[i].kind == kind {
			return &primitives[i]
		}
	}
	return nil
}

// kindOfType returns the primitive kind that holds every value of a Go type, or 0.
func kindOfType(typ reflect.Type) layout.Kind {
	switch typ {
	case intType:
		return layout.Long
	case byteType:
		return layout.Byte
	}
	for _, p := range primitives {
		if p.inGo == typ {
			return p.kind
		}
	}
	return 0
}

// boxedKind returns the kind that c is the box of, or 0.
func boxedKind(c *model.Class) layout.Kind {
	if strings.HasPrefix(c.Name(), "java/lang/") {
		for _, p := range primitives {
			if p.boxed == c.Name() {
				return p.kind
			}
		}
	}
	return 0
}

func kindOfInt(i int64) layout.Kind {
	if i == int64(int32(i)) {
		return layout.Int
	}
	return layout.Long
}

// isUnsigned reports whether typ is one of the unsigned integers that Java has no type for.
func isUnsigned(typ reflect.Type) bool {
	return typ.Kind() == reflect.Uint || typ.Kind() == reflect.Uint32 || typ.Kind() == reflect.Uint64
}

// isList reports whether typ is a slice or an array.
func isList(typ reflect.Type) bool { return typ.Kind() == reflect.Slice || typ.Kind() == reflect.Array }

// isBitwise reports whether a value of typ has the bits of one of Java's primitives.
func isBitwise(typ reflect.Type) bool {
	return kindOfType(api.Underlying(typ)) != 0 && typ.Kind() != reflect.Int
}
