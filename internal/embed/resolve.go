package embed

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/embed/gohost"
	"github.com/troupe-vm/troupe/internal/embed/overload"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/thread"
)

// classInfo caches what calls need to know of a class.
type classInfo struct {
	supertypes *api.Supertypes
	overloads  sync.Map // *overloadSet by overloadSetKey
	functional cached[[]*model.Method]
	properties cached[properties]
}

// cached is something that is derived from a class's members, and is made again if a redefinition adds or removes any.
type cached[T any] struct {
	entry atomic.Pointer[cacheEntry[T]]
}

type cacheEntry[T any] struct {
	value    T
	reshapes int
}

// get calls derive, which is no safepoint, unless it has the value.
func (c *cached[T]) get(b *backend, derive func() T) T {
	entry := c.entry.Load()
	if entry == nil || entry.reshapes != b.Space.Reshapes {
		entry = &cacheEntry[T]{derive(), b.Space.Reshapes}
		c.entry.Store(entry)
	}
	return entry.value
}

func (i *classInfo) name() string { return i.supertypes.Name() }

func (b *backend) info(c *model.Class) *classInfo {
	known, ok := b.classes.Load(c)
	if !ok {
		names := supertypeNames(c)
		known, _ = b.classes.LoadOrStore(c, &classInfo{supertypes: &names})
	}
	return known.(*classInfo)
}

func supertypeNames(c *model.Class) (names api.Supertypes) {
	for _, super := range overload.Supertypes(c) {
		names = append(names, gohost.GoString(super.String()))
	}
	if c.IsArray() && c.Element().Primitive == 0 {
		for _, element := range supertypeNames(c.Element())[1:] {
			if element[0] != '[' {
				element = "L" + element + ";"
			}
			names = append(names, "["+element)
		}
	}
	return names
}

// forgetClasses empties the cache, which would keep unloaded classes alive. It soon fills again.
func (b *backend) forgetClasses(dead model.Unloading) {
	b.classes.Clear()
	b.shims.forget(dead.Classes)
}

// findClass loads a class as the class path sees it.
func (b *backend) findClass(t *thread.Thread, name string) (*model.Class, error) {
	caller, text := b.host.Caller(), mutf8.FromGo(name)
	var c *model.Class
	var err error
	if !strings.Contains(name, "/") {
		c, err = b.Classes.Find(t, caller.Loader(), model.Slashed(text))
	}
	switch {
	case err != nil:
		return nil, err
	case c == nil:
		return nil, model.ClassNotFoundException.With("%s", text)
	case !overload.CanName(caller, c):
		return nil, fmt.Errorf("troupe: %s is not public, or its module does not export it to the class path", name)
	}
	return c, nil
}

// replaceClasses loads each class that is not loaded yet, so that the new file takes effect in any case.
func (b *backend) replaceClasses(t *thread.Thread, classFiles [][]byte) error {
	changes := make([]redefine.Change, len(classFiles))
	for i, given := range classFiles {
		bytes := slices.Clone(given)
		file, err := classfile.Parse(bytes, classfile.Options{Preview: b.Options.EnablePreview})
		if err != nil {
			return fmt.Errorf("%w: class file %d: %s", api.ErrRefused, i+1, gohost.GoString(model.Dotted(err.Error())))
		}
		c, err := b.Classes.Load(t, b.host.Caller().Loader(), file.Name())
		if err != nil {
			return fmt.Errorf("%w: %w", api.ErrRefused, b.exception(t, b.Classes.Catch(t, err)))
		}
		changes[i] = redefine.Change{Class: c, Bytes: bytes}
	}
	if err := b.host.Redefine(t, changes); err != nil {
		return fmt.Errorf("%w: %s", api.ErrRefused, gohost.GoString(err.Error()))
	}
	return nil
}

// splitDescriptor separates a member's name from the descriptor that may follow it.
func splitDescriptor(member string) (name, descriptor string) {
	if at := strings.IndexByte(member, '('); at >= 0 {
		return member[:at], member[at:]
	}
	return member, ""
}

// matches reports whether a member, as the host names it, stands for m.
func matches(member string, m *model.Method) bool {
	return matchesName(member, m.Name(), m.Descriptor())
}

func matchesName(member, name, descriptor string) bool {
	wanted, given := splitDescriptor(mutf8.FromGo(member))
	return name == wanted && (given == "" || given == descriptor || given+classfile.Result(descriptor) == descriptor)
}

// overloadSet is the methods that a name may stand for.
type overloadSet struct {
	title      string
	candidates []*overload.Candidate
	// others is the methods that an error lists after the candidates.
	others []string
	// reshapes is Space.Reshapes when the methods were listed. A redefinition that adds or removes methods changes it.
	reshapes int
}

type overloadSetKey struct {
	member  string
	virtual bool
}

func (b *backend) findOverloads(t *thread.Thread, c *model.Class, member string, virtual bool) (*overloadSet, error) {
	info, key := b.info(c), overloadSetKey{member, virtual}
	if known, ok := info.overloads.Load(key); ok && known.(*overloadSet).reshapes == b.Space.Reshapes {
		return known.(*overloadSet), nil
	}
	if err := b.Classes.Link(t, c); err != nil {
		return nil, err
	}
	name, _ := splitDescriptor(mutf8.FromGo(member))
	f, methods := &overloadSet{title: "static method " + info.name() + "." + member, reshapes: b.Space.Reshapes}, overload.Statics(c, name)
	if virtual {
		f.title, methods = "instance method "+info.name()+"."+member, overload.Virtuals(b.host.Caller(), c, name)
	} else if name == constructor {
		f.title = "constructor " + info.name() + strings.TrimPrefix(member, constructor)
	}
	for _, m := range methods {
		if !matches(member, m) {
			f.others = append(f.others, signature(m))
		} else if candidate, err := b.candidate(t, m); err == nil {
			f.candidates = append(f.candidates, candidate)
		} else if b.Classes.Throws(t, err, model.NoClassDefFoundError) {
			t.Catch() // an overload for a library that is absent must not make the others unusable
			f.others = append(f.others, signature(m)+", which needs a missing class")
		} else {
			return nil, err
		}
	}
	if len(methods) == 0 && name != constructor {
		f.others = methodNames(c, !virtual)
	}
	if len(f.candidates) > 0 {
		info.overloads.Store(key, f)
	}
	return f, nil
}

func (b *backend) candidate(t *thread.Thread, m *model.Method) (*overload.Candidate, error) {
	c := &overload.Candidate{Method: m}
	for descriptor := range classfile.Parameters(m.Descriptor()) {
		parameter, err := b.Classes.LoadType(t, m.Class().Loader(), descriptor)
		if err != nil {
			return nil, err
		}
		c.Parameters = append(c.Parameters, parameter)
	}
	return c, nil
}

func methodNames(c *model.Class, static bool) (names []string) {
	for _, holder := range overload.Supertypes(c) {
		for m := range holder.Methods.All {
			if m.Is(classfile.AccPublic) && m.IsStatic() == static && m.Name()[0] != '<' {
				names = append(names, gohost.GoString(m.Name()))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// signature shows a method as Java would, and then as the host can name it.
func signature(m *model.Method) string {
	return gohost.GoString(m.Name() + model.ExternalParameters(m.Descriptor()) + " as " + m.Name() + m.Descriptor())
}

var errNoMethod = errors.New("no public")

// choose returns the method that javac would. Where javac would find none, it tries the other things that
// the arguments can become. Failing that, if only one has the right number of parameters, it returns that:
// a Go int may still fit a short, or a []any a String[].
func (f *overloadSet) choose(args []overload.Argument) (c *overload.Candidate, spread bool, err error) {
	best, spread := overload.Choose(f.candidates, args)
	if len(best) == 0 {
		best, spread = overload.ChooseConverting(f.candidates, args)
	}
	if len(best) > 1 {
		return nil, false, fmt.Errorf("troupe: the call of the %s with %s is ambiguous; the candidates are:%s", f.title, typeList(args), listing(best, nil))
	}
	if len(best) == 0 {
		best = slices.DeleteFunc(slices.Clone(f.candidates), func(c *overload.Candidate) bool { return len(c.Parameters) != len(args) })
	}
	if len(best) != 1 {
		return nil, false, f.missing(args, "")
	}
	return best[0], spread, nil
}

func (f *overloadSet) missing(args []overload.Argument, why string) error {
	return fmt.Errorf("troupe: %w %s takes %s%s; the candidates are:%s", errNoMethod, f.title, typeList(args), why, listing(f.candidates, f.others))
}

// refuse explains why the chosen method cannot take the argument at index.
func (f *overloadSet) refuse(args []overload.Argument, index int, cause error) error {
	if isThrown(cause) {
		return cause
	}
	return f.missing(args, fmt.Sprintf(": argument %d: %v", index+1, cause))
}

func typeList(args []overload.Argument) string {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = "null"
		if arg.GoType != "" {
			names[i] = "Go's " + arg.GoType
		} else if arg.Class != nil {
			names[i] = typeName(arg.Class)
		}
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func typeName(c *model.Class) string { return gohost.GoString(model.ExternalType(c.Descriptor())) }

func listing(candidates []*overload.Candidate, others []string) (text string) {
	for _, c := range candidates {
		text += "\n\t" + signature(c.Method)
	}
	for _, other := range others {
		text += "\n\t" + other
	}
	if text == "" {
		return " none"
	}
	return text
}
