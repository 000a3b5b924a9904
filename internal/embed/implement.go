package embed

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/embed/gohost"
	"github.com/troupe-vm/troupe/internal/embed/overload"
	"github.com/troupe-vm/troupe/internal/embed/shim"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// implementation holds the functions of an object from Implement.
type implementation map[shim.Method]*hostFunction

func (b *backend) implement(t *thread.Thread, iface *model.Class, methods map[string]any) (any, error) {
	name := b.info(iface).name()
	if !iface.IsInterface() {
		return nil, fmt.Errorf("troupe: %s is not an interface", name)
	}
	functions, err := b.fitAll(iface, methods)
	if err != nil {
		return nil, fmt.Errorf("troupe: cannot implement %s: %w", name, err)
	}
	object, err := b.newImplementation(t, iface, functions)
	if err != nil {
		return nil, err
	}
	return b.newObject(t, object.Get())
}

func (b *backend) newImplementation(t *thread.Thread, iface *model.Class, functions implementation) (model.Handle, error) {
	loader, file := b.host.Caller().Loader(), shim.Class{Name: "troupe/Go", Interfaces: []string{iface.Name()}}
	if !iface.Is(classfile.AccPublic) {
		loader, file.Name = iface.Loader(), iface.Name()+"$Go"
	} else if iface.LoaderData().Unloadable() {
		loader = iface.Loader() // the class path may not see it
	}
	file.Methods = slices.SortedFunc(maps.Keys(functions), func(x, y shim.Method) int {
		return strings.Compare(x.Name+x.Descriptor, y.Name+y.Descriptor)
	})
	return b.newPeer(t, loader, file, func(t *thread.Thread, m *model.Method, peer any, args thread.Args) (model.Value, error) {
		return b.callHost(t, peer.(implementation)[shim.Method{Name: m.Name(), Descriptor: m.Descriptor()}], b.peerID(args.Ref(0)), args)
	}, functions, 0)
}

// fitAll finds the methods that each function is for, and checks that none is left abstract.
func (b *backend) fitAll(iface *model.Class, methods map[string]any) (implementation, error) {
	all, functions := overridable(iface), implementation{}
	// A name with a descriptor sorts after the plain one, and so wins.
	for _, member := range slices.Sorted(maps.Keys(methods)) {
		failure := fmt.Errorf("it has no method %s", member)
		fitted := false
		for _, m := range all {
			if !matches(member, m) {
				continue
			}
			if f, err := b.fit(methods[member], m); err != nil {
				failure = err
			} else {
				functions[shim.Method{Name: m.Name(), Descriptor: m.Descriptor()}], fitted = f, true
			}
		}
		if !fitted {
			return nil, failure
		}
	}
	var missing []string
	for _, m := range mustImplement(iface) {
		if functions[shim.Method{Name: m.Name(), Descriptor: m.Descriptor()}] == nil {
			missing = append(missing, signature(m))
		}
	}
	slices.Sort(missing)
	if len(missing) > 0 {
		return nil, fmt.Errorf("these methods need a function:\n\t%s", strings.Join(slices.Compact(missing), "\n\t"))
	}
	return functions, nil
}

// overridable returns the methods that an implementation of iface may have.
func overridable(iface *model.Class) (all []*model.Method) {
	for _, holder := range overload.Supertypes(iface) {
		for m := range holder.Methods.All {
			if m.Is(classfile.AccPublic) && !m.Is(classfile.AccStatic|classfile.AccFinal) && !m.IsConstructor() {
				all = append(all, classloader.FindMethod(iface, m.Name(), m.Descriptor()))
			}
		}
	}
	return all
}

// mustImplement returns those that are abstract, and are not Object's.
func mustImplement(iface *model.Class) []*model.Method {
	return slices.DeleteFunc(overridable(iface), func(m *model.Method) bool {
		inherited := iface.Super().DeclaredMethod(m.Name(), m.Descriptor())
		return !m.IsAbstract() || inherited != nil && inherited.Is(classfile.AccPublic)
	})
}

// functionalMethods returns the one abstract method of a functional interface, in each of its erasures. For any other class it returns none.
func (b *backend) functionalMethods(c *model.Class) []*model.Method {
	if !c.IsInterface() {
		return nil
	}
	return b.info(c).functional.get(b, func() []*model.Method {
		all := mustImplement(c)
		if slices.ContainsFunc(all, func(m *model.Method) bool { return m.Name() != all[0].Name() }) {
			return nil
		}
		return all
	})
}

// fitFunction makes a function the method of a functional interface.
func (b *backend) fitFunction(function reflect.Value, iface *model.Class) (implementation, error) {
	functions := implementation{}
	for _, m := range b.functionalMethods(iface) {
		f, err := b.fitValue(function, m)
		if err != nil {
			return nil, err
		}
		functions[shim.Method{Name: m.Name(), Descriptor: m.Descriptor()}] = f
	}
	if len(functions) == 0 {
		return nil, fmt.Errorf("cannot use a Go function as %s, which is not a functional interface", typeName(iface))
	}
	return functions, nil
}

var contextType, errorType = reflect.TypeFor[context.Context](), reflect.TypeFor[error]()

// functionToGo returns a function that calls the method of the object's one functional interface.
func (c *goConverter) functionToGo(object javaValue, class *model.Class, to reflect.Type) (reflect.Value, error) {
	if n := to.NumOut(); n == 0 || n > 2 || to.Out(n-1) != errorType {
		return reflect.Value{}, fmt.Errorf("a Go %v cannot call Java: its results must be an error, or a value and an error", to)
	}
	first := 0
	if to.NumIn() > 0 && to.In(0) == contextType {
		first = 1
	}
	var names []string
	for _, iface := range class.AllInterfaces.Slice() {
		if methods := c.functionalMethods(iface); len(methods) > 0 && len(slices.Collect(classfile.Parameters(methods[0].Descriptor()))) == to.NumIn()-first {
			names = append(names, gohost.GoString(methods[0].Name()))
		}
	}
	if slices.Sort(names); len(slices.Compact(names)) != 1 {
		return reflect.Value{}, fmt.Errorf("%w: it needs exactly one functional interface with that many parameters", c.mismatch(object.held.Get(), "Go's "+to.String()))
	}
	handle, err := c.newObject(c.t, object.held.Get())
	request := api.Request{Action: api.CallMethod, Member: names[0]}
	if request.Target, _ = c.public.Handle(handle); to.NumOut() == 2 {
		request.Result = to.Out(0)
	}
	ctx := context.Background()
	if c.scopeOf(c.t) != nil { // it would otherwise wait for a second thread of the pool
		ctx = context.WithoutCancel(c.t.HostContext)
	}
	return reflect.MakeFunc(to, func(in []reflect.Value) []reflect.Value { return callFunctional(ctx, request, in, first) }), err
}

// callFunctional holds no backend, which would keep a closed VM in Go's heap. The arguments from first on are Java's.
func callFunctional(ctx context.Context, r api.Request, in []reflect.Value, first int) []reflect.Value {
	if first > 0 {
		ctx, _ = in[0].Interface().(context.Context)
	}
	for _, arg := range in[first:] {
		r.Args = append(r.Args, arg.Interface())
	}
	result, err := r.Target.VM().Do(ctx, r)
	failure := reflect.ValueOf(&err).Elem()
	if r.Result == nil {
		return []reflect.Value{failure}
	}
	value := reflect.New(r.Result).Elem()
	if result != nil && err == nil {
		value.Set(reflect.ValueOf(result))
	}
	return []reflect.Value{value, failure}
}
