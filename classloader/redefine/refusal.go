package redefine

import (
	"fmt"

	"github.com/troupe-vm/troupe/internal/model"
)

// Kind is why a replacement is refused. Its value is the JVMTI error's.
type Kind int32

// The kinds.
const (
	BadFormat              Kind = 60
	FailsVerification      Kind = 62
	MethodAdded            Kind = 63
	SchemaChanged          Kind = 64
	HierarchyChanged       Kind = 66
	MethodDeleted          Kind = 67
	BadVersion             Kind = 68
	WrongName              Kind = 69
	ClassModifiersChanged  Kind = 70
	MethodModifiersChanged Kind = 71
	ClassAttributeChanged  Kind = 72
	Unmodifiable           Kind = 79
	OutOfMemory            Kind = 110
)

// Refusal is the error of a replacement that has changed nothing.
type Refusal struct {
	Kind   Kind
	Class  string // as Class.getName spells it
	Reason string // in modified UTF-8, like Class
}

func (r *Refusal) Error() string { return r.Class + ": " + r.Reason }

func refuse(kind Kind, c *model.Class, format string, args ...any) error {
	return &Refusal{kind, c.String(), fmt.Sprintf(format, args...)}
}
