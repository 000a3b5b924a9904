package jit

import (
	"strings"

	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/options"
)

// directives are what -Xjit and -XX:CompileCommand say about single methods. The optimizer learns them
// through frontend.Details, so cached code and a server's code are used only where the same ones hold.
type directives struct{ jit *options.JIT }

func (d directives) says(directive options.Directive, m *model.Method) bool {
	return d.jit.Commands.Has(directive) && d.jit.Commands.Says(directive, m.String())
}

func (d directives) excludes(m *model.Method) bool {
	return matches(d.jit.Exclude, m) || d.says(options.Exclude, m)
}

func (d directives) compiles(m *model.Method) bool {
	return (len(d.jit.Limit) == 0 || matches(d.jit.Limit, m)) &&
		(!d.jit.Commands.Has(options.CompileOnly) || d.says(options.CompileOnly, m)) && !d.excludes(m)
}

// choosesMethods reports whether the user says what is compiled, or when. A caller may then stay interpreted however hot it is.
func (d directives) choosesMethods() bool {
	o := d.jit
	return o.Count >= 0 || len(o.Limit)+len(o.Exclude) > 0 || o.Commands.Has(options.CompileOnly) || o.Commands.Has(options.Exclude)
}

func (d directives) neverInlines(m *model.Method) bool {
	return d.excludes(m) || d.says(options.DontInline, m)
}

func (d directives) isBlackhole(m *model.Method) bool {
	return d.says(options.Blackhole, m) && whyNoBlackhole(m) == ""
}

// whyNoBlackhole returns HotSpot's warning for a method that cannot be a blackhole, or "".
func whyNoBlackhole(m *model.Method) string {
	onlyFor := func(kind string) string {
		return "Blackhole compile option only works for " + kind + ": " + mutf8.ToGo(m.Class().String()+"."+m.Name()+m.Descriptor())
	}
	switch {
	case !strings.HasSuffix(m.Descriptor(), ")V"):
		return onlyFor("methods with void type")
	case !isEmpty(m):
		return onlyFor("empty methods")
	case !m.IsStatic():
		return onlyFor("static methods")
	case m.Intrinsic().ID != intrinsic.None:
		return onlyFor("methods that do not have intrinsic set") + ", _" + m.Name()
	}
	return ""
}

// isEmpty reports whether a void method only returns.
func isEmpty(m *model.Method) bool {
	if m.Linker != 0 || m.Failure() != nil { // these have no code in a class file
		return false
	}
	code, _ := m.File().Code(m.Member())
	return len(code.Bytecode) == 1
}

// BlackholeWarnings returns a warning for each method of a class that a blackhole command selects in vain.
func (c *Compiler) BlackholeWarnings(class *model.Class) (warnings []string) {
	for m := range class.Methods.All {
		if !c.vm.says(options.Blackhole, m) {
			continue
		}
		if why := whyNoBlackhole(m); why != "" {
			warnings = append(warnings, why)
		}
	}
	return warnings
}

func matches(patterns options.Patterns, m *model.Method) bool {
	return len(patterns) > 0 && patterns.Match(m.String())
}
