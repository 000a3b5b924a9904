package bindgen

import (
	"strings"

	"github.com/troupe-vm/troupe/internal/mutf8"
)

// maxTypeDepth bounds the nesting of type arguments. A deeper signature is ignored, and its member has its erased types.
const maxTypeDepth = 32

// javaType is a type in a descriptor or a generic signature (JVMS 4.7.9.1).
type javaType struct {
	// kind is the letter that starts it: that of a primitive or void, or one of those below.
	kind byte
	name string // of a class or a variable
	// args are a class's type arguments. An array has its element here, and a wildcard its bound.
	args []*javaType
}

const (
	classKind, arrayKind, variableKind, voidKind = 'L', '[', 'T', 'V'
	extendsKind, superKind, wildcardKind         = '+', '-', '*'
)

const objectClass, stringClass = "java.lang.Object", "java.lang.String"

var objectType = &javaType{kind: classKind, name: objectClass}

// typeParameter is a variable, with its first bound.
type typeParameter struct {
	name  string
	bound *javaType
}

// signature is that of a class, a method or a field.
type signature struct {
	variables  []typeParameter
	parameters []*javaType
	// types are a class's supertypes, a method's result, or a field's type.
	types []*javaType
}

// parseSignature also parses descriptors. It reports false for one that is malformed, which no VM checks.
func parseSignature(text string) (s signature, ok bool) {
	p := &signatureParser{rest: mutf8.ToGo(text)}
	if p.accept('<') {
		for !p.failed && !p.accept('>') {
			variable := typeParameter{name: p.until(":")}
			for p.accept(':') {
				if strings.HasPrefix(p.rest, ":") {
					continue // it has no class for a bound
				}
				if bound := p.parseType(0); variable.bound == nil {
					variable.bound = bound
				}
			}
			p.failed = p.failed || variable.bound == nil
			s.variables = append(s.variables, variable)
		}
	}
	if p.accept('(') {
		for !p.failed && !p.accept(')') {
			s.parameters = append(s.parameters, p.parseType(0))
		}
	}
	for !p.failed && p.rest != "" && !p.accept('^') {
		s.types = append(s.types, p.parseType(0))
	}
	return s, !p.failed && len(s.types) > 0
}

type signatureParser struct {
	rest   string
	failed bool
}

func (p *signatureParser) accept(c byte) bool {
	if p.rest == "" || p.rest[0] != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *signatureParser) until(stops string) (text string) {
	end := strings.IndexAny(p.rest, stops)
	if end <= 0 {
		p.failed = true
		return ""
	}
	text, p.rest = p.rest[:end], p.rest[end:]
	return text
}

func (p *signatureParser) parseType(depth int) *javaType {
	if p.rest == "" || depth > maxTypeDepth {
		p.failed = true
		return objectType
	}
	t := &javaType{kind: p.rest[0]}
	p.rest = p.rest[1:]
	switch t.kind {
	case arrayKind:
		t.args = []*javaType{p.parseType(depth)} // the text's length bounds this
	case extendsKind, superKind:
		t.args = []*javaType{p.parseType(depth + 1)}
	case variableKind:
		t.name = p.until(";")
		p.accept(';')
	case classKind:
		p.parseClass(t, depth)
	case wildcardKind:
	default:
		_, isPrimitive := primitives[t.kind]
		p.failed = p.failed || !isPrimitive
	}
	return t
}

func (p *signatureParser) parseClass(t *javaType, depth int) {
	var names []string
	for more := true; more && !p.failed; more = p.accept('.') {
		names, t.args = append(names, dotted(p.until("<.;"))), nil
		if p.accept('<') {
			for !p.failed && !p.accept('>') {
				t.args = append(t.args, p.parseType(depth+1))
			}
		}
	}
	t.name, p.failed = strings.Join(names, "$"), p.failed || !p.accept(';')
}

// substitution gives the type that each variable stands for. Those types have no variables or wildcards.
type substitution map[string]*javaType

// apply returns t without variables and wildcards. One that is unknown is an Object.
func (s substitution) apply(t *javaType) *javaType {
	switch t.kind {
	case variableKind:
		if known := s[t.name]; known != nil {
			return known
		}
		return objectType
	case extendsKind:
		return s.apply(t.args[0])
	case superKind, wildcardKind:
		return objectType
	}
	applied := &javaType{kind: t.kind, name: t.name}
	for _, arg := range t.args {
		applied.args = append(applied.args, s.apply(arg))
	}
	return applied
}

// withBounds adds variables that nothing has fixed, each as the erasure of its bound.
func (s substitution) withBounds(variables []typeParameter) substitution {
	if len(variables) == 0 {
		return s
	}
	all := substitution{}
	for name, t := range s {
		all[name] = t
	}
	for _, v := range variables {
		all[v.name] = all.apply(&javaType{kind: v.bound.kind, name: v.bound.name, args: v.bound.element()})
	}
	return all
}

// element returns t's args, unless those are type arguments.
func (t *javaType) element() []*javaType {
	if t.kind == classKind {
		return nil
	}
	return t.args
}

// innermost returns what t is an array of, or t.
func (t *javaType) innermost() (_ *javaType, dimensions int) {
	for ; t.kind == arrayKind; t = t.args[0] {
		dimensions++
	}
	return t, dimensions
}

// spell writes t without its type arguments, with the given forms of a name and of a dimension.
func (t *javaType) spell(name func(string) string, brackets string) string {
	inner, dimensions := t.innermost()
	if p, ok := primitives[inner.kind]; ok {
		return p.keyword + strings.Repeat(brackets, dimensions)
	}
	return name(inner.name) + strings.Repeat(brackets, dimensions)
}

// erasure identifies t without its type arguments.
func (t *javaType) erasure() string { return t.spell(func(name string) string { return name }, "[]") }

// String writes t as source code would that had imported its classes.
func (t *javaType) String() string {
	switch t.kind {
	case wildcardKind:
		return "?"
	case extendsKind:
		return "? extends " + t.args[0].String()
	case superKind:
		return "? super " + t.args[0].String()
	}
	inner, dimensions := t.innermost()
	text := inner.spell(sourceName, "")
	if len(inner.args) > 0 {
		text += "<" + join(inner.args, (*javaType).String, ", ") + ">"
	}
	return text + strings.Repeat("[]", dimensions)
}

func join[T any](list []T, text func(T) string, separator string) string {
	texts := make([]string, len(list))
	for i, element := range list {
		texts[i] = text(element)
	}
	return strings.Join(texts, separator)
}
