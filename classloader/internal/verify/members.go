package verify

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
)

// member is a decoded reference to a field, a method or a call site.
type member struct {
	memberKey
	signature
	ownerName string // "" for a call site
	owner     vtype
}

type memberKey struct{ name, descriptor string }

// signature is a decoded descriptor.
type signature struct {
	parameters []vtype
	result     vtype // the type of a field; top for void
}

func (m *method) member(i uint16) *member {
	if r := m.members[i]; r != nil {
		return r
	}
	var r member
	if m.file.Tag(i) == classfile.TagInvokeDynamic {
		_, r.name, r.descriptor = m.file.Dynamic(i)
	} else {
		var owner uint16
		owner, r.name, r.descriptor = m.file.MemberRef(i)
		r.ownerName, r.owner = m.file.ClassName(owner), m.constantType(owner)
	}
	r.signature = m.signatureOf(r.descriptor)
	m.memberStore = append(m.memberStore, r)
	m.members[i] = &m.memberStore[len(m.memberStore)-1]
	return m.members[i]
}

func (m *method) signatureOf(descriptor string) signature {
	m.spend(len(descriptor))
	if descriptor[0] != '(' {
		return signature{result: m.descriptorType(descriptor)}
	}
	s, ok := m.signatures[descriptor]
	if !ok {
		first := len(m.typeStore)
		for p := range classfile.Parameters(descriptor) {
			m.typeStore = append(m.typeStore, m.descriptorType(p))
		}
		s.parameters = slices.Clip(m.typeStore[first:])
		s.result = m.descriptorType(classfile.Result(descriptor))
		m.signatures[descriptor] = s
	}
	return s
}
