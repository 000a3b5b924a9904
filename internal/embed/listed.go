package embed

import (
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/embed/overload"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// listedOverloads is findOverloads for a caller that may use only the listed classes, or any if listed is nil.
//
// An object offers what a variable of each of its listed types would. So if only an interface is listed,
// the other methods and overloads of the object's class are not candidates. A static method must be
// declared in a listed class. Object's final methods are left out: getClass leads to reflection, and wait holds a thread.
func (b *backend) listedOverloads(t *thread.Thread, c *model.Class, member string, virtual bool, listed func(string) bool) (*overloadSet, error) {
	if listed == nil {
		return b.findOverloads(t, c, member, virtual)
	}
	isListed := func(c *model.Class) bool { return listed(b.info(c).name()) }
	holders := []*model.Class{c}
	if virtual {
		holders = overload.Supertypes(c)
	}
	var allowed *overloadSet
	var refusing *model.Class // whose listing it would take
	if !isListed(c) {
		refusing = c
	}
	for _, holder := range holders {
		if !isListed(holder) {
			continue
		}
		found, err := b.findOverloads(t, holder, member, virtual)
		if err != nil {
			return nil, err
		}
		if allowed == nil {
			allowed = &overloadSet{title: found.title, others: found.others}
		}
		for _, candidate := range found.candidates {
			m := candidate.Method
			overrides := func(other *overload.Candidate) bool {
				return overload.ParameterList(other.Method) == overload.ParameterList(m)
			}
			if m.IsStatic() && !isListed(m.Class()) || m.Class() == b.Space.Known.Object && m.Is(classfile.AccFinal) {
				refusing = m.Class()
			} else if !slices.ContainsFunc(allowed.candidates, overrides) {
				allowed.candidates = append(allowed.candidates, candidate)
			}
		}
	}
	if allowed == nil || len(allowed.candidates) == 0 && refusing != nil {
		return nil, fmt.Errorf("%w %s, so %s cannot be called", api.ErrNotListed, b.info(refusing).name(), member)
	}
	return allowed, nil
}
