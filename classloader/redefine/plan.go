package redefine

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
)

// plan is how a class must change to match a file. It is good until the next safepoint.
// Making one changes nothing, but it must be discarded unless it is installed.
type plan struct {
	class *model.Class
	file  *classfile.File
	// The members in the file's order. A field that is new has no offset yet.
	methods []*model.Method
	fields  []*model.Field

	codeChanged []*model.Method // those that must lose their body
	// declarationChanged holds the methods that are added, removed or given other modifiers.
	declarationChanged       []*model.Method
	gainedFields, lostFields []*model.Field
	fieldModifiersChange     bool
	// redispatches says that some virtual call may select another method.
	redispatches bool

	newMethods []*model.Method
	newFields  []*model.Field
}

// identity is what a member must keep to be the same member.
type identity struct {
	memberName
	static bool
}

func identityOf(file *classfile.File, member *classfile.Member) identity {
	return identity{nameOf(file, member), member.Flags&classfile.AccStatic != 0}
}

func methodIdentity(m *model.Method) identity {
	return identity{memberName{m.Name(), m.Descriptor()}, m.IsStatic()}
}

func fieldIdentity(f *model.Field) identity {
	return identity{memberName{f.Name(), f.Descriptor()}, f.IsStatic()}
}

func newPlan(c *model.Class, file *classfile.File) *plan {
	p := &plan{class: c, file: file}
	p.matchMethods()
	p.matchFields()
	return p
}

func (p *plan) discard() {
	for _, m := range p.newMethods {
		m.Discard()
	}
	for _, f := range p.newFields {
		f.Discard()
	}
}

func (p *plan) reshapes() bool {
	return len(p.declarationChanged)+len(p.gainedFields)+len(p.lostFields) > 0 || p.fieldModifiersChange
}

func (p *plan) matchMethods() {
	c, same := p.class, newEquivalence(p.class.File(), p.file)
	unmatched := make(map[identity]*model.Method, c.Methods.Len())
	for m := range c.MethodSlots {
		unmatched[methodIdentity(m)] = m
	}
	for i := range p.file.Methods {
		member := &p.file.Methods[i]
		id := identityOf(p.file, member)
		m := unmatched[id]
		delete(unmatched, id)
		switch {
		case m == nil:
			var err error
			m, err = c.NewMethod(id.name, id.descriptor, member.Flags, nil)
			must(err)
			p.newMethods = append(p.newMethods, m)
			p.noteDeclarationChange(m, member.Flags)
		case m.Removed():
			p.codeChanged = append(p.codeChanged, m)
			p.noteDeclarationChange(m, member.Flags)
		default:
			if !same.methods(m.Member(), member) {
				p.codeChanged = append(p.codeChanged, m)
			}
			if modifiersDiffer(m, member) {
				p.noteDeclarationChange(m, member.Flags)
			}
		}
		p.methods = append(p.methods, m)
	}
	for m := range c.Methods.All {
		if unmatched[methodIdentity(m)] == m {
			p.codeChanged = append(p.codeChanged, m)
			p.noteDeclarationChange(m, m.Flags)
		}
	}
}

// noteDeclarationChange records a change of a method's presence or modifiers.
func (p *plan) noteDeclarationChange(m *model.Method, flags uint16) {
	const direct = classfile.AccStatic | classfile.AccPrivate
	p.declarationChanged = append(p.declarationChanged, m)
	p.redispatches = p.redispatches || !m.IsInitializer() && (flags&direct == 0 || !m.Is(direct))
}

func (p *plan) matchFields() {
	c := p.class
	unmatched := make(map[identity]*model.Field, c.Fields.Len())
	for f := range c.FieldSlots {
		unmatched[fieldIdentity(f)] = f
	}
	for i := range p.file.Fields {
		member := &p.file.Fields[i]
		id := identityOf(p.file, member)
		f := unmatched[id]
		delete(unmatched, id)
		switch {
		case f == nil:
			var err error
			f, err = c.NewField(id.name, id.descriptor, member.Flags)
			must(err)
			p.newFields = append(p.newFields, f)
			fallthrough
		case f.Removed():
			p.gainedFields = append(p.gainedFields, f)
		case f.Flags != member.Flags:
			p.fieldModifiersChange = true
		}
		p.fields = append(p.fields, f)
	}
	p.lostFields = slices.DeleteFunc(c.Fields.Slice(), func(f *model.Field) bool {
		return unmatched[fieldIdentity(f)] != f
	})
}
