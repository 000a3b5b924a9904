package verify

import "github.com/troupe-vm/troupe/internal/classfile"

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
	r := new(member)
	if m.file.Tag(i) == classfile.TagInvokeDynamic {
		_, r.name, r.descriptor = m.file.Dynamic(i)
	} else {
		var owner uint16
		owner, r.name, r.descriptor = m.file.MemberRef(i)
		r.ownerName, r.owner = m.file.ClassName(owner), m.constantType(owner)
	}
	r.signature = m.signatureOf(r.descriptor)
	m.members[i] = r
	return r
}

func (m *method) signatureOf(descriptor string) signature {
	m.spend(len(descriptor))
	if descriptor[0] != '(' {
		return signature{result: m.descriptorType(descriptor)}
	}
	s, ok := m.signatures[descriptor]
	if !ok {
		for p := range classfile.Parameters(descriptor) {
			s.parameters = append(s.parameters, m.descriptorType(p))
		}
		s.result = m.descriptorType(classfile.Result(descriptor))
		m.signatures[descriptor] = s
	}
	return s
}
