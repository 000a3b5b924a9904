// Package overload chooses among the methods of one name, as javac does (JLS 15.12.2).
//
// It knows only erased types, and takes an argument's class for its static type.
package overload

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// Candidate is a method or constructor whose parameter types are loaded.
type Candidate struct {
	Method     *model.Method
	Parameters []*model.Class
}

// Argument is the type of an argument.
type Argument struct {
	// Class may be primitive. It is nil for null.
	Class *model.Class
	// Converted is what boxing or unboxing makes of Class, or nil.
	Converted *model.Class
	// GoType is set, in place of Class, for a value that has no class until it has a parameter: a function or a struct.
	GoType string
	// Becomes reports whether the value can be converted for a parameter, as a slice can for a List. It may be nil.
	Becomes func(*model.Class) bool
}

// Choose returns the most specific of the candidates that apply. It returns none
// if none applies, and several if the call is ambiguous. If spread, the trailing
// arguments are the elements of the last parameter.
func Choose(candidates []*Candidate, args []Argument) (best []*Candidate, spread bool) {
	return chooseIn(candidates, args, phase{}, phase{boxes: true}, phase{boxes: true, spreads: true})
}

// ChooseConverting is for when Choose finds none. It also asks Argument.Becomes.
func ChooseConverting(candidates []*Candidate, args []Argument) (best []*Candidate, spread bool) {
	if !slices.ContainsFunc(args, func(arg Argument) bool { return arg.Becomes != nil }) {
		return nil, false
	}
	// An array's elements may be converted too, and that comes first if there is no other method to choose.
	fixed := slices.DeleteFunc(slices.Clone(candidates), func(c *Candidate) bool { return len(c.Parameters) != len(args) })
	if len(fixed) == 1 && needsNoOtherClass(fixed[0], args) {
		return fixed, false
	}
	return chooseIn(candidates, args, phase{boxes: true, converts: true}, phase{boxes: true, converts: true, spreads: true})
}

// needsNoOtherClass reports whether each argument that could be converted fits as it is, or is an array that an array is wanted for.
func needsNoOtherClass(c *Candidate, args []Argument) bool {
	for i, arg := range args {
		if to := c.Parameters[i]; arg.Becomes != nil && (arg.Class == nil || !IsSubtype(arg.Class, to) && (!arg.Class.IsArray() || !to.IsArray())) {
			return false
		}
	}
	return true
}

func chooseIn(candidates []*Candidate, args []Argument, phases ...phase) (best []*Candidate, spread bool) {
	for _, p := range phases {
		applicable := slices.DeleteFunc(slices.Clone(candidates), func(c *Candidate) bool { return !p.applies(c, args) })
		if len(applicable) < 2 {
			best = applicable
		} else {
			best = slices.DeleteFunc(slices.Clone(applicable), func(c *Candidate) bool {
				return slices.ContainsFunc(applicable, func(rival *Candidate) bool {
					return p.isAsSpecific(rival, c, len(args)) && !p.isAsSpecific(c, rival, len(args))
				})
			})
		}
		if len(best) > 0 {
			return best, p.spreads
		}
	}
	return nil, false
}

// phase is one of the searches, each more lenient than the last.
type phase struct{ boxes, converts, spreads bool }

func (p phase) applies(c *Candidate, args []Argument) bool {
	if n := len(c.Parameters); p.spreads && (!c.IsVariadic() || len(args) < n-1) || !p.spreads && len(args) != n {
		return false
	}
	for i, arg := range args {
		to := c.Parameter(i, p.spreads)
		switch {
		case arg.GoType == "" && IsSubtype(arg.Class, to):
		case p.boxes && arg.Converted != nil && IsSubtype(arg.Converted, to):
		case p.converts && arg.Becomes != nil && arg.Becomes(to):
		default:
			return false
		}
	}
	return true
}

func (p phase) isAsSpecific(c, other *Candidate, args int) bool {
	if p.spreads {
		args = max(args, len(c.Parameters), len(other.Parameters))
	}
	for i := range args {
		if !IsSubtype(c.Parameter(i, p.spreads), other.Parameter(i, p.spreads)) {
			return false
		}
	}
	return true
}

// IsVariadic reports whether c's last parameter is declared with three dots.
func (c *Candidate) IsVariadic() bool {
	return c.Method.Is(classfile.AccVarargs) && len(c.Parameters) > 0 && c.Parameters[len(c.Parameters)-1].IsArray()
}

// Parameter returns the type that argument i must have.
func (c *Candidate) Parameter(i int, spread bool) *model.Class {
	if last := len(c.Parameters) - 1; spread && i >= last {
		return c.Parameters[last].Element()
	}
	return c.Parameters[i]
}

// IsSubtype is the relation of JLS 4.10, in which int is a subtype of long. Nil is the type of null.
func IsSubtype(sub, super *model.Class) bool {
	switch {
	case sub == nil:
		return super.Primitive == 0
	case sub.Primitive == 0 || super.Primitive == 0:
		return sub.Primitive == super.Primitive && sub.IsSubtypeOf(super)
	}
	const widening = "BSIJFD"
	from := sub.Primitive
	if from == layout.Char {
		from = layout.Int
	}
	rank := strings.IndexByte(widening, byte(from))
	return sub == super || rank >= 0 && strings.IndexByte(widening, byte(super.Primitive)) >= rank
}
