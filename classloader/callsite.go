package classloader

import (
	"errors"
	"fmt"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// LinkSite links the invokedynamic, or the call of a signature-polymorphic method,
// whose LoadAppendix is at index. The site calls Method, with Object as a last argument.
func (r *Registry) LinkSite(t *thread.Thread, body *model.Body, index int32) (model.Constant, error) {
	p, entry := body.Pool(), body.Instr(index).Pool
	site, known := body.Site(index)
	if !known {
		linked, err := r.linkOrShare(t, p, entry)
		if linked, err = r.recordFailure(t, p, linked, err); err != nil {
			return model.Constant{}, err
		}
		if site, err = body.SetSite(index, linked); err != nil {
			return model.Constant{}, err
		}
	}
	return site, r.rethrowFailure(t, p, entry, site)
}

// linkOrShare lets the versions of a redefined class share their lambdas. The JDK makes
// a class for each one that it links, and that class is never unloaded.
func (r *Registry) linkOrShare(t *thread.Thread, p *model.Pool, index uint16) (model.Constant, error) {
	c, key := p.Class, ""
	if c.History() != nil {
		key = describeLambda(p.File, index)
	}
	if key == "" {
		return r.linkSite(t, p, index)
	}
	if known, ok := c.History().Lambdas.Load(key); ok {
		return known.(model.Constant), nil
	}
	site, err := r.linkSite(t, p, index)
	if err != nil {
		return model.Constant{}, err
	}
	if site.Object, err = c.LoaderData().NewRoot(site.Object.Get()); err == nil { // p's own roots go with it
		err = c.LoaderData().Keep(site.Method.Class())
	}
	if err == nil {
		c.History().Lambdas.Store(key, site)
	}
	return site, err
}

// describeLambda returns a key that is the same in every version of a class for a lambda's InvokeDynamic. It returns "" for any other constant.
func describeLambda(file *classfile.File, index uint16) string {
	member := func(handle uint16) (class, described string) {
		kind, reference := file.MethodHandle(handle)
		holder, name, descriptor := file.MemberRef(reference)
		return file.ClassName(holder), fmt.Sprintf("%d %d %q %q %q", kind, file.Tag(reference), file.ClassName(holder), name, descriptor)
	}
	number, name, descriptor := file.Dynamic(index)
	handle, arguments := file.Bootstrap(number)
	class, key := member(handle)
	if name == "" || class != metafactoryClass {
		return ""
	}
	key += fmt.Sprintf(" %q %q", name, descriptor)
	for _, argument := range arguments {
		if file.Tag(argument) == classfile.TagDynamic {
			return ""
		}
		_, target := member(argument)
		key += fmt.Sprintf(" %s %q %q %d", target, file.MethodType(argument), file.ClassName(argument), file.Bits(argument))
	}
	return key
}

func (r *Registry) linkSite(t *thread.Thread, p *model.Pool, index uint16) (model.Constant, error) {
	dynamic := p.File.Tag(index) == classfile.TagInvokeDynamic
	if dynamic {
		if site, err := r.linkLambda(t, p, index); !errors.Is(err, errNotPlain) {
			return site, err
		}
	}
	l := &linkage{Registry: r, t: t, pool: p}
	appendix := l.array(1)
	var adapter model.Handle
	if dynamic {
		adapter = l.upcall("linkCallSite", "("+bootstrapTypes+"["+objectType+")"+memberNameType, append(l.bootstrapArguments(index), appendix)...)
	} else {
		args := l.memberArguments(classfile.RefInvokeVirtual, index)
		adapter = l.upcall("linkMethod", "("+memberTypes+"["+objectType+")"+memberNameType, append(args, appendix)...)
	}
	if l.err != nil {
		return model.Constant{}, l.err
	}
	site, err := l.result(appendix.Get().Element(0), r.Space.MethodAt(layout.Offset(adapter.Get().Int(layout.MemberTarget))))
	if err == nil {
		err = p.Keep(site.Method.Class())
	}
	if err == nil {
		err = r.Initialize(t, site.Method.Class())
	}
	return site, err
}

type linkerKey struct{ name, descriptor string }

// Linker returns the instance of invokeBasic or of a linkTo method for an erased descriptor.
func (r *Registry) Linker(holder *model.Class, op ir.Op, name, descriptor string) (*model.Method, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := linkerKey{name, descriptor}
	if m := r.linkers[key]; m != nil {
		return m, nil
	}
	flags := uint16(classfile.AccFinal | classfile.AccSynthetic)
	if op != ir.InvokeBasic {
		flags |= classfile.AccStatic
	}
	m, err := holder.NewMethod(name, descriptor, flags, nil)
	if err != nil {
		return nil, err
	}
	m.Linker = op
	r.Space.AddLinker(m)
	if r.linkers == nil {
		r.linkers = map[linkerKey]*model.Method{}
	}
	r.linkers[key] = m
	return m, nil
}
