package bindgen

import (
	"cmp"
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/troupe-vm/troupe/internal/classfile"
)

// scope is a set of Go names that must differ.
type scope map[string]bool

func newScope(taken ...string) scope {
	s := scope{}
	for _, name := range taken {
		s[name] = true
	}
	return s
}

// claim returns name, with as many underscores after it as make it new.
func (s scope) claim(name string) string {
	for s[name] || token.IsKeyword(name) {
		name += "_"
	}
	s[name] = true
	return name
}

// identifier replaces each character that Go does not allow in a name.
func identifier(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, name)
}

func exported(name string) string {
	name = identifier(name)
	first, size := utf8.DecodeRuneInString(name)
	if upper := unicode.ToUpper(first); unicode.IsUpper(upper) {
		return string(upper) + name[size:]
	}
	return "X" + name
}

// typeName returns MapEntry for java.util.Map$Entry, and UtilMapEntry with one element of its package.
func typeName(class string, elements int) string {
	parts := strings.Split(class, ".")
	parts = parts[max(len(parts)-1-elements, 0):]
	return join(parts, func(part string) string { return exported(strings.ReplaceAll(part, "$", "")) }, "")
}

// distinctNames gives each class the shortest typeName that no class of another package shares.
func distinctNames(classes []string) map[string]string {
	names := map[string]string{}
	for elements := 0; len(classes) > 0; elements++ {
		packages := map[string]scope{}
		for _, class := range classes {
			names[class] = typeName(class, elements)
			if packages[names[class]] == nil {
				packages[names[class]] = scope{}
			}
			packages[names[class]][packageOf(class)] = true
		}
		classes = slices.DeleteFunc(slices.Clone(classes), func(class string) bool {
			return len(packages[names[class]]) == 1 || elements >= strings.Count(class, ".")
		})
	}
	return names
}

// nameTypes comes before any other name in the package is claimed.
func (g *generator) nameTypes() {
	var matched []string
	for _, b := range g.bindings {
		if !b.implied {
			matched = append(matched, b.name)
		}
	}
	names := distinctNames(matched)
	// An exception that is only implied never changes another class's name, nor a nested class that of a top-level one.
	for _, b := range slices.SortedStableFunc(slices.Values(g.bindings), func(a, b *binding) int {
		return cmp.Or(compareBools(a.implied, b.implied), cmp.Compare(strings.Count(a.name, "$"), strings.Count(b.name, "$")))
	}) {
		name := cmp.Or(names[b.name], typeName(b.name, 0))
		if b.implied && g.scope[name] {
			name = typeName(b.name, 1)
		}
		b.goName = g.scope.claim(name)
	}
	extended := scope{}
	for _, b := range g.bindings {
		for _, s := range b.supertypes[1:] {
			extended[s.name] = true
		}
	}
	for _, b := range g.bindings {
		if b.hasTypedParameters() && (extended[b.name] || b.functionalMethod() != nil) {
			b.anyName = g.scope.claim("Any" + b.goName)
		}
	}
}

// reservedMethods are those of every bound type, and those whose signatures go vet knows.
var reservedMethods = []string{
	"JavaObject", "JavaClass", "String",
	"ReadByte", "UnreadByte", "WriteByte", "ReadRune", "UnreadRune", "GobEncode", "GobDecode", "MarshalJSON", "UnmarshalJSON", "MarshalXML", "UnmarshalXML",
}

// nameMembers claims the names of static members in the package, and those of others among the methods of b's type.
func (g *generator) nameMembers(b *binding) {
	own := newScope(reservedMethods...)
	if b.isThrowable() {
		maps.Copy(own, newScope("Error", "Unwrap", "Is", "As"))
	}
	if elementOf(b.supertypes) != nil {
		own["All"] = true
	}
	place := func(m *member) (_ scope, prefix string) {
		if m.isStatic() || m.name == constructor {
			return g.scope, b.goName + "_"
		}
		return own, ""
	}
	overloads := map[string][]*member{}
	key := func(m *member) string { return fmt.Sprint(m.isStatic(), m.name) }
	for _, m := range b.methods {
		overloads[key(m)] = append(overloads[key(m)], m)
	}
	suffixes := map[*member]string{}
	for _, set := range overloads {
		if len(set) > 1 {
			addSuffixes(suffixes, set)
		}
	}
	for _, m := range b.methods {
		s, prefix := place(m)
		name := prefix + exported(m.name)
		if m.name == constructor {
			name = "New" + b.goName
		}
		m.goName = s.claim(name + suffixes[m])
	}
	for _, f := range b.fields {
		s, prefix := place(f)
		name, settable := exported(f.name), !f.is(classfile.AccFinal)
		if s[prefix+name] || settable && s[prefix+"Set"+name] {
			name += "Field"
		}
		if f.goName = s.claim(prefix + name); settable {
			f.setterName = s.claim(prefix + "Set" + name)
		}
	}
}

// addSuffixes names the parameters' types of each overload, as in _byteArray_int. So one overload's
// name depends on another only if their types differ in no more than their packages.
func addSuffixes(suffixes map[*member]string, overloads []*member) {
	plain := func(class string) string { return typeName(class, 0) }
	alike := map[string][]*member{}
	for _, m := range overloads {
		key := join(m.parameters, func(t *javaType) string { return t.spell(plain, "Array") }, ",")
		alike[key] = append(alike[key], m)
	}
	for _, set := range alike {
		for i := range set[0].parameters {
			var classes []string
			for _, m := range set {
				inner, _ := m.parameters[i].innermost()
				classes = append(classes, inner.name)
			}
			names := distinctNames(classes)
			for _, m := range set {
				suffixes[m] += "_" + m.parameters[i].spell(func(class string) string { return names[class] }, "Array")
			}
		}
	}
}

// receiver is the name of each method's receiver.
const receiver = "j"

// goParameters returns the Go names of parameters, for a function whose body uses the given variable.
func goParameters(javaNames []string, variable string) []string {
	s, names := newScope(receiver, "ctx", "vm", "err", "bind", "_", variable), make([]string, len(javaNames))
	for i, name := range javaNames {
		name = identifier(name)
		if first, _ := utf8.DecodeRuneInString(name); name == "" || unicode.IsDigit(first) {
			name = fmt.Sprint("arg", i)
		}
		names[i] = s.claim(name)
	}
	return names
}
