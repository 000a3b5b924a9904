package classloader

import (
	"errors"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/classloader/internal/lambda"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/thread"
)

// This file links the call sites of lambdas without running their bootstrap method. Package lambda explains why.

const metafactoryClass = "java/lang/invoke/LambdaMetafactory"

// The flags of LambdaMetafactory.altMetafactory.
const (
	flagSerializable = 1 << iota
	flagMarkers
	flagBridges
)

// errNotPlain leaves a call site to its bootstrap method.
var errNotPlain = errors.New("the call site needs its bootstrap method")

// keepsMetafactory reports whether the options leave the JDK's LambdaMetafactory as it is, and ask nothing of it.
func keepsMetafactory(o *options.Options) bool {
	return !o.VerifyAll && o.PatchModules["java.base"] == nil && !slices.ContainsFunc(o.Properties, func(p options.Property) bool {
		return strings.HasPrefix(p.Key, "jdk.internal.lambda.") || strings.HasPrefix(p.Key, "jdk.invoke.")
	})
}

// linkLambda links an InvokeDynamic, or returns errNotPlain. Its other errors are those of resolving the site's arguments.
func (r *Registry) linkLambda(t *thread.Thread, p *model.Pool, index uint16) (model.Constant, error) {
	if r.Agents != nil || !r.plainLambdas { // an agent may change the JDK's classes, or list a class's methods
		return model.Constant{}, errNotPlain
	}
	reader := lambdaReader{Registry: r, t: t, pool: p}
	site := reader.site(index)
	if reader.err != nil {
		return model.Constant{}, reader.err
	} else if !site.IsPlain() {
		return model.Constant{}, errNotPlain
	}
	c, err := r.defineLambda(t, site)
	if err != nil {
		return model.Constant{}, err
	}
	linked := model.Constant{Method: lambda.Maker(c), Object: c.MirrorRoot()}
	if !site.Captures() {
		var instance model.Ref
		if instance, err = r.Heap.New(t, c); err == nil {
			linked.Object, err = p.NewRoot(instance)
		}
	}
	return linked, err
}

func (r *Registry) defineLambda(t *thread.Thread, site *lambda.Site) (*model.Class, error) {
	caller := site.Caller
	var c *model.Class
	host, err := r.NestHost(t, caller)
	if err == nil {
		err = r.Link(t, site.Target.Named) // as making a method handle would
	}
	if err == nil {
		c, err = r.Define(t, Definition{
			Loader: caller.Loader(), Name: site.ClassName(), Bytes: site.ClassFile(), Source: caller.String(), Trusted: true, Hidden: true, NestHost: host,
			ProtectionDomain: t.Hold(r.mirror.protectionDomain.Get(caller.Mirror()).Ref()),
		})
	}
	if err == nil {
		err = r.Initialize(t, c)
	}
	if err != nil { // the JDK meets the same failure, and reports it in its own way
		r.Catch(t, err)
		return nil, errNotPlain
	}
	return c, nil
}

// lambdaReader resolves a call site's arguments, in the order that the bootstrap method would get them. After a failure it does nothing more.
type lambdaReader struct {
	*Registry
	t         *thread.Thread
	pool      *model.Pool
	arguments []uint16
	err       error
}

func (l *lambdaReader) require(plain bool) bool {
	if !plain && l.err == nil {
		l.err = errNotPlain
	}
	return l.err == nil
}

// next returns the next argument, which must have that tag.
func (l *lambdaReader) next(tag classfile.Tag) (index uint16) {
	if l.require(len(l.arguments) > 0 && l.pool.File.Tag(l.arguments[0]) == tag) {
		index, l.arguments = l.arguments[0], l.arguments[1:]
	}
	return index
}

func (l *lambdaReader) resolve(index uint16) (c model.Constant) {
	if l.err == nil {
		c, l.err = l.Resolve(l.t, l.pool, index)
	}
	return c
}

func (l *lambdaReader) site(index uint16) *lambda.Site {
	file := l.pool.File
	number, name, descriptor := file.Dynamic(index)
	handle, arguments := file.Bootstrap(number)
	kind, member := file.MethodHandle(handle)
	holder, bootstrapName, _ := file.MemberRef(member)
	extended := bootstrapName == "altMetafactory"
	if !l.require(kind == classfile.RefInvokeStatic && file.ClassName(holder) == metafactoryClass && (extended || bootstrapName == "metafactory")) {
		return nil
	}
	if bootstrap := l.resolve(member); l.err == nil {
		l.require(bootstrap.Method.Class().History() == nil)
	}
	l.arguments = arguments
	s := &lambda.Site{Known: l.known, Caller: l.pool.Class, Name: name, Factory: l.signature(descriptor)}
	s.Methods, s.Target, s.Dynamic = []lambda.Signature{l.methodType()}, l.target(), l.methodType()
	if extended {
		flags := file.Bits(l.next(classfile.TagInteger))
		s.Serializable = flags&flagSerializable != 0
		for range l.count(flags&flagMarkers != 0) {
			s.Markers = append(s.Markers, l.resolve(l.next(classfile.TagClass)).Class)
		}
		for range l.count(flags&flagBridges != 0) {
			s.Methods = append(s.Methods, l.methodType())
		}
	}
	l.require(len(l.arguments) == 0)
	return s
}

func (l *lambdaReader) count(present bool) uint64 {
	if present {
		if n := l.pool.File.Bits(l.next(classfile.TagInteger)); l.require(n <= lambda.MostExtras) {
			return n
		}
	}
	return 0
}

func (l *lambdaReader) methodType() lambda.Signature {
	return l.signature(l.pool.File.MethodType(l.next(classfile.TagMethodType)))
}

func (l *lambdaReader) signature(descriptor string) (s lambda.Signature) {
	if l.err != nil {
		return s
	}
	s.Descriptor = descriptor
	if s.Parameters, s.Result, l.err = l.LoadSignature(l.t, l.pool.Class.Loader(), descriptor); l.err == nil {
		l.require(l.canAccess(s.Result) && !slices.ContainsFunc(s.Parameters, func(c *model.Class) bool { return !l.canAccess(c) }))
	}
	return s
}

func (l *lambdaReader) canAccess(c *model.Class) bool { return CheckAccess(l.pool.Class, c) == nil }

func (l *lambdaReader) target() (target lambda.Target) {
	file := l.pool.File
	kind, member := file.MethodHandle(l.next(classfile.TagMethodHandle))
	holder, name, descriptor := file.MemberRef(member)
	_, polymorphic := ir.Polymorphic(file.ClassName(holder), name)
	l.require(kind >= classfile.RefInvokeVirtual && !polymorphic)
	if resolved := l.resolve(member); l.err == nil && l.require(l.canAccess(resolved.Method.Class())) {
		return lambda.Target{Kind: kind, Named: resolved.Class, Method: resolved.Method, Signature: l.signature(descriptor)}
	}
	return target
}
