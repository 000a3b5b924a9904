package bindgen

import (
	"cmp"
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/mutf8"
)

const constructor = "<init>"

// declaration is a method or a field in a class file.
type declaration struct {
	holder           *class
	info             *classfile.Member
	name, descriptor string
	erased           signature
	// written has the types that the source has. An inner class's constructor has one parameter more in erased.
	written signature
}

// member is a method or a field, as a class that has it sees it.
type member struct {
	*declaration
	parameters []*javaType
	result     *javaType // or the field's type
	overridden []*declaration

	goName, setterName string
}

func (d *declaration) is(flags uint16) bool { return d.info.Flags&flags != 0 }

func (d *declaration) isStatic() bool { return d.is(classfile.AccStatic) }

// isVariadic does not trust the flag alone.
func (m *member) isVariadic() bool {
	return m.is(classfile.AccVarargs) && len(m.parameters) > 0 && m.parameters[len(m.parameters)-1].kind == arrayKind
}

// needsImplementation reports whether a class that implements m's interface must define m.
func (m *member) needsImplementation() bool {
	return m.is(classfile.AccAbstract) && !slices.ContainsFunc(m.overridden, func(d *declaration) bool { return d.holder.name == objectClass })
}

// publicMembers returns those of a list in a class file that source code can use.
func publicMembers(s supertype, list []classfile.Member) (members []*member) {
	for i := range list {
		info := &list[i]
		if info.Flags&classfile.AccPublic == 0 || info.Flags&classfile.AccSynthetic != 0 {
			continue
		}
		d := &declaration{holder: s.class, info: info, name: mutf8.ToGo(s.file.Utf8(info.Name)), descriptor: mutf8.ToGo(s.file.Utf8(info.Descriptor))}
		var ok bool
		if d.erased, ok = parseSignature(s.file.Utf8(info.Descriptor)); ok {
			d.written = d.writtenSignature()
			members = append(members, d.seenWith(s.arguments))
		}
	}
	return members
}

func (d *declaration) writtenSignature() signature {
	written := d.erased
	if inner, nested := d.holder.nesting(); nested && d.name == constructor && inner.Flags&classfile.AccStatic == 0 && len(written.parameters) > 0 {
		written.parameters = written.parameters[1:]
	}
	generic, ok := parseSignature(d.holder.file.MemberSignature(d.info))
	if ok && slices.EqualFunc(generic.parameters, written.parameters, mayEraseTo) && slices.EqualFunc(generic.types, written.types, mayEraseTo) {
		return generic
	}
	return written
}

// mayEraseTo reports whether a type in a signature agrees with that in the descriptor, as some compilers' do not.
func mayEraseTo(generic, erased *javaType) bool {
	for generic.kind == arrayKind && erased.kind == arrayKind {
		generic, erased = generic.args[0], erased.args[0]
	}
	return generic.kind == variableKind && erased.kind == classKind || generic.kind == erased.kind && generic.name == erased.name
}

func (d *declaration) seenWith(arguments substitution) *member {
	arguments = arguments.withBounds(d.written.variables)
	resolve := func(written, erased *javaType) *javaType {
		t := arguments.apply(written)
		// The variable may be an enclosing class's, whose bound only the descriptor shows.
		if inner, _ := t.innermost(); inner.name == objectClass || inner.kind != classKind && !mayEraseTo(t, erased) {
			return erased
		}
		return t
	}
	m := &member{declaration: d, parameters: slices.Clone(d.erased.parameters), result: resolve(d.written.types[0], d.erased.types[0])}
	implicit := len(m.parameters) - len(d.written.parameters)
	for i, t := range d.written.parameters {
		m.parameters[implicit+i] = resolve(t, m.parameters[implicit+i])
	}
	return m
}

// methodsOf returns the public constructors and methods of c, with those that it inherits.
func methodsOf(c *class) (methods []*member) {
	known := map[string]*member{}
	for _, s := range c.supertypes {
		for _, m := range publicMembers(s, s.file.Methods) {
			switch {
			case m.name == constructor && (s.class != c || c.is(classfile.AccAbstract)):
			case m.isStatic() && s.class != c && s.isInterface():
			case m.isUncallable():
			default:
				// An override has the parameters of the other method either as the class sees them, or erased.
				seen, erased := m.name+"("+join(m.parameters, (*javaType).erasure, ","), m.name+"("+join(m.erased.parameters, (*javaType).erasure, ",")
				if other := cmp.Or(known[seen], known[erased]); other != nil {
					other.overridden = append(other.overridden, m.declaration)
				} else {
					known[seen], known[erased], methods = m, m, append(methods, m)
				}
			}
		}
	}
	sortMembers(methods)
	return methods
}

// isUncallable reports whether a method needs what only bytecode has: a monitor, or a call site with its own signature.
func (d *declaration) isUncallable() bool {
	if d.holder.name == objectClass {
		return d.name == "wait" || d.name == "notify" || d.name == "notifyAll"
	}
	return packageOf(d.holder.name) == "java.lang.invoke" && d.is(classfile.AccNative) && d.is(classfile.AccVarargs)
}

// fieldsOf returns the public fields of c, with those that it inherits.
func fieldsOf(c *class) (fields []*member) {
	hidden := map[string]bool{}
	for _, s := range c.supertypes {
		for _, f := range publicMembers(s, s.file.Fields) {
			if !hidden[f.name] {
				hidden[f.name], fields = true, append(fields, f)
			}
		}
		for _, info := range s.file.Fields {
			hidden[mutf8.ToGo(s.file.Utf8(info.Name))] = true
		}
	}
	sortMembers(fields)
	return fields
}

// sortMembers makes names independent of the order in the class file. Of foo and Foo, the usual spelling comes first.
func sortMembers(members []*member) {
	slices.SortStableFunc(members, func(a, b *member) int {
		return cmp.Or(
			compareBools(b.name == constructor, a.name == constructor), cmp.Compare(exported(a.name), exported(b.name)), cmp.Compare(b.name, a.name),
			cmp.Compare(len(a.parameters), len(b.parameters)), cmp.Compare(a.descriptor, b.descriptor),
		)
	})
}

// recordedNames returns the names that the class file has for a method's parameters, with "" for each other.
func (d *declaration) recordedNames() []string {
	file, names := d.holder.file, make([]string, len(d.erased.parameters))
	if code, ok := file.Code(d.info); ok {
		bySlot, slot := map[int]string{}, 1
		for _, v := range file.LocalVariables(&code) {
			if v.Start == 0 {
				bySlot[int(v.Slot)] = mutf8.ToGo(v.Name)
			}
		}
		if d.isStatic() {
			slot = 0
		}
		for i, t := range d.erased.parameters {
			if names[i], slot = bySlot[slot], slot+1; t.kind == 'J' || t.kind == 'D' {
				slot++
			}
		}
	}
	if parameters, _ := file.MethodParameters(d.info); len(parameters) == len(names) {
		for i, p := range parameters {
			names[i] = cmp.Or(mutf8.ToGo(file.Utf8(p.Name)), names[i])
		}
	}
	if len(names) > len(d.written.parameters) {
		names[0] = "outer"
	}
	return names
}
