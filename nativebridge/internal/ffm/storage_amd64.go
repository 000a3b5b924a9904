package ffm

import (
	"slices"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/nativebridge/internal/transition"
)

// resultRegisters are those in which C returns values.
var resultRegisters = [...]storage{
	{integerRegister, int32(RAX)}, {integerRegister, int32(RDX)}, {vectorRegister, int32(X0)}, {vectorRegister, int32(X1)},
}

// isPossible reports whether the System V ABI has a place for each value.
func (s *signature) isPossible() bool {
	for i, at := range s.arguments {
		paired := i > 0 && s.parameters[i-1] == layout.Ref
		if !at.takesArgument() || paired != (at.class == withPrevious) {
			return false
		}
	}
	for _, at := range s.results {
		if !slices.Contains(resultRegisters[:], at) {
			return false
		}
	}
	return len(s.results) <= 2
}

func (s storage) takesArgument() bool {
	switch s.class {
	case integerRegister: // RAX tells a variadic function how many vector registers it gets
		return Reg(s.index) == RAX || slices.Contains(transition.IntArguments[:], Reg(s.index))
	case vectorRegister:
		return uint32(s.index) < transition.FloatArguments
	case stackWord:
		return s.index >= 0
	case placeholder:
		return uint32(s.index) < placeholderCount
	}
	return s.class == withPrevious
}
