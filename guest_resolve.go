//go:build linux && amd64

package troupe

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/overload"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/thread"
)

// classInfo is what the host has learnt of a class.
type classInfo struct {
	lineage  *lineage
	families sync.Map // *family by familyKey
}

func (i *classInfo) name() string { return (*i.lineage)[0] }

func (g *guest) info(c *model.Class) *classInfo {
	known, ok := g.classes.Load(c)
	if !ok {
		names := supertypeNames(c)
		known, _ = g.classes.LoadOrStore(c, &classInfo{lineage: &names})
	}
	return known.(*classInfo)
}

func supertypeNames(c *model.Class) (names lineage) {
	for _, super := range overload.Supertypes(c) {
		names = append(names, boot.HostText(super.String()))
	}
	if c.IsArray() && c.Element.Primitive == 0 {
		for _, element := range supertypeNames(c.Element)[1:] {
			if element[0] != '[' {
				element = "L" + element + ";"
			}
			names = append(names, "["+element)
		}
	}
	return names
}

// forgetClasses lets go of classes that are unloaded. The rest are soon learnt again.
func (g *guest) forgetClasses(model.Unloading) { g.classes.Clear() }

// findClass loads a class as the class path sees it.
func (g *guest) findClass(t *thread.Thread, name string) (*model.Class, error) {
	caller, text := g.machine.Caller(), mutf8.FromGo(name)
	var c *model.Class
	var err error
	if !strings.Contains(name, "/") {
		c, err = g.Classes.Find(t, caller.Loader, model.Slashed(text))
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
func (g *guest) replaceClasses(t *thread.Thread, classFiles []any) error {
	changes := make([]redefine.Change, len(classFiles))
	for i, given := range classFiles {
		bytes := slices.Clone(given.([]byte))
		file, err := classfile.Parse(bytes, classfile.Options{Preview: g.Options.EnablePreview})
		if err != nil {
			return fmt.Errorf("%w: class file %d: %s", ErrRefused, i+1, boot.HostText(model.Dotted(err.Error())))
		}
		c, err := g.Classes.Load(t, g.machine.Caller().Loader, file.Name())
		if err != nil {
			return fmt.Errorf("%w: %w", ErrRefused, g.exception(t, g.Classes.Catch(t, err)))
		}
		changes[i] = redefine.Change{Class: c, Bytes: bytes}
	}
	if err := g.machine.Redefine(t, changes); err != nil {
		return fmt.Errorf("%w: %s", ErrRefused, boot.HostText(err.Error()))
	}
	return nil
}

// splitDescriptor parts a member's name from the descriptor that may follow it.
func splitDescriptor(member string) (name, descriptor string) {
	if at := strings.IndexByte(member, '('); at >= 0 {
		return member[:at], member[at:]
	}
	return member, ""
}

// matches reports whether a member, as the host names it, stands for m.
func matches(member string, m *model.Method) bool { return matchesName(member, m.Name, m.Descriptor) }

func matchesName(member, name, descriptor string) bool {
	wanted, given := splitDescriptor(mutf8.FromGo(member))
	return name == wanted && (given == "" || given == descriptor || given+classfile.Result(descriptor) == descriptor)
}

// family is the methods that a name may stand for.
type family struct {
	title      string
	candidates []*overload.Candidate
	// others is what to suggest, beyond the candidates.
	others []string
	// reshapes is what model.Space had counted when the methods were listed.
	reshapes int
}

type familyKey struct {
	member  string
	virtual bool
}

func (g *guest) family(t *thread.Thread, c *model.Class, member string, virtual bool) (*family, error) {
	info, key := g.info(c), familyKey{member, virtual}
	if known, ok := info.families.Load(key); ok && known.(*family).reshapes == g.Space.Reshapes {
		return known.(*family), nil
	}
	if err := g.Classes.Link(t, c); err != nil {
		return nil, err
	}
	name, _ := splitDescriptor(mutf8.FromGo(member))
	f, methods := &family{title: "static method " + info.name() + "." + member, reshapes: g.Space.Reshapes}, overload.Statics(c, name)
	if virtual {
		f.title, methods = "instance method "+info.name()+"."+member, overload.Virtuals(g.machine.Caller(), c, name)
	} else if name == constructor {
		f.title = "constructor " + info.name() + strings.TrimPrefix(member, constructor)
	}
	for _, m := range methods {
		if !matches(member, m) {
			f.others = append(f.others, signature(m))
		} else if candidate, err := g.candidate(t, m); err == nil {
			f.candidates = append(f.candidates, candidate)
		} else if g.Classes.Throws(t, err, model.NoClassDefFoundError) {
			t.Catch() // an overload for a library that is absent need not spoil the rest
			f.others = append(f.others, signature(m)+", which needs a missing class")
		} else {
			return nil, err
		}
	}
	if len(methods) == 0 && name != constructor {
		f.others = methodNames(c, !virtual)
	}
	if len(f.candidates) > 0 {
		info.families.Store(key, f)
	}
	return f, nil
}

func (g *guest) candidate(t *thread.Thread, m *model.Method) (*overload.Candidate, error) {
	c := &overload.Candidate{Method: m}
	for descriptor := range classfile.Parameters(m.Descriptor) {
		parameter, err := g.Classes.LoadType(t, m.Class.Loader, descriptor)
		if err != nil {
			return nil, err
		}
		c.Parameters = append(c.Parameters, parameter)
	}
	return c, nil
}

func methodNames(c *model.Class, static bool) (names []string) {
	for _, holder := range overload.Supertypes(c) {
		for _, m := range holder.Methods {
			if m.Is(classfile.AccPublic) && m.IsStatic() == static && m.Name[0] != '<' {
				names = append(names, boot.HostText(m.Name))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// signature shows a method as Java would, and then as the host can name it.
func signature(m *model.Method) string {
	return boot.HostText(m.Name + model.ExternalParameters(m.Descriptor) + " as " + m.Name + m.Descriptor)
}

var errNoMethod = errors.New("no public")

// choose returns the method that javac would. Where javac would find none, and only
// one has the right number of parameters, it returns that: a Go int may yet fit a
// short, or a []any a String[].
func (f *family) choose(args []overload.Argument) (c *overload.Candidate, spread bool, err error) {
	best, spread := overload.Choose(f.candidates, args)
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

func (f *family) missing(args []overload.Argument, why string) error {
	return fmt.Errorf("troupe: %w %s takes %s%s; the candidates are:%s", errNoMethod, f.title, typeList(args), why, listing(f.candidates, f.others))
}

// refuse explains why the chosen method cannot take the argument at index.
func (f *family) refuse(args []overload.Argument, index int, cause error) error {
	if isThrown(cause) {
		return cause
	}
	return f.missing(args, fmt.Sprintf(": argument %d: %v", index+1, cause))
}

func typeList(args []overload.Argument) string {
	names := make([]string, len(args))
	for i, arg := range args {
		if names[i] = "null"; arg.Class != nil {
			names[i] = typeName(arg.Class)
		}
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func typeName(c *model.Class) string { return boot.HostText(model.ExternalType(c.Descriptor())) }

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
