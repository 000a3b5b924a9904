package bindgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
)

// emitImplementation writes what lets Go implement an interface.
func (g *generator) emitImplementation(b *binding) {
	var required, optional []string
	var table, additions string
	for _, m := range b.methods {
		if m.isStatic() || m.is(classfile.AccFinal) {
			continue
		}
		signature, _ := g.callbackSignature(m)
		entries := func(format string) string {
			return join(m.descriptors(), func(descriptor string) string { return fmt.Sprintf(format, m.name+descriptor, m.goName) }, "")
		}
		if m.needsImplementation() {
			required = append(required, m.goName+signature+"\n")
			table += entries("%q: value.%s,\n")
		} else {
			optional = append(optional, m.goName+signature)
			additions += fmt.Sprintf("if v, ok := value.(interface{ %s%s }); ok {\n%s}\n", m.goName, signature, entries("methods[%q] = v.%s\n"))
		}
	}
	methods, implement := g.scope.claim(b.goName+"Methods"), g.scope.claim("Implement"+b.goName)
	g.comment(fmt.Sprintf("%s is what [%s] needs of a Go value. That may also have any of these methods:", methods, implement), "\t"+strings.Join(optional, "\n\t"))
	g.printf("type %s interface {\n%s}", methods, strings.Join(required, ""))
	g.comment(fmt.Sprintf("%s returns a new [%s] whose methods are those of a Go value. For nil it returns null.", implement, b.goName))
	g.printf("func %s(ctx context.Context, vm *troupe.VM, value %s) (*%s, error) {\nif value == nil {\nreturn nil, nil\n}", implement, methods, b.goName)
	g.printf("methods := troupe.Methods{\n%s}\n%so, err := vm.Implement(ctx, %q, methods)\nreturn (*%s)(o), err\n}", table, additions, b.name, b.goName)

	if m := b.functionalMethod(); m != nil {
		name := g.scope.claim(b.goName + "Func")
		signature, arguments := g.callbackSignature(m)
		g.comment(fmt.Sprintf("%s is a Go function as a [%s].", name, b.goName))
		g.printf("type %s func%s", name, signature)
		if b.anyName != "" {
			g.printf("\nfunc (%s) is%s() {}", name, b.goName)
		}
		g.comment(fmt.Sprintf("%s implements [%s].", m.goName, methods))
		g.printf("func (%s %s) %s%s {\nreturn %[1]s(%[5]s)\n}", receiver, name, m.goName, signature, arguments)
	}
}

// descriptors returns each by which Java may call an implementation of m. An old compiler gives an interface no bridges.
func (m *member) descriptors() []string {
	all := []string{m.descriptor}
	for _, d := range m.overridden {
		if d.is(classfile.AccAbstract) && !slices.Contains(all, d.descriptor) {
			all = append(all, d.descriptor)
		}
	}
	return all
}

// callbackSignature returns the parameters and results of a Go method that implements m, and the names of the parameters.
func (g *generator) callbackSignature(m *member) (signature, arguments string) {
	signature, arguments = "(ctx context.Context", "ctx"
	for i, name := range goParameters(g.parameterNames(m), "") {
		signature += ", " + name + " " + g.typeFromJava(m.parameters[i], 0)
		arguments += ", " + name
	}
	if m.result.kind == voidKind {
		return signature + ") error", arguments
	}
	return signature + ") (" + g.typeToJava(m.result) + ", error)", arguments
}
