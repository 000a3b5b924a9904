package jit

import (
	"github.com/troupe-vm/troupe/internal/model"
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

func matches(patterns options.Patterns, m *model.Method) bool {
	return len(patterns) > 0 && patterns.Match(m.String())
}
