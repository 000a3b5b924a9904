package embed

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/gohost"
	"github.com/troupe-vm/troupe/internal/embed/overload"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// This file converts between Go's structs, and Java's records and beans.

// properties describes a record or a bean. Names are in lower case, since case is ignored.
type properties struct {
	byName map[string]*property
	// constructor is a record's canonical one, or a bean's without parameters. It may be nil.
	constructor *model.Method
	components  []string
}

type property struct {
	getter  *model.Method
	setters []*model.Method
	field   *model.Field // if there is a public one
}

func (b *backend) propertiesOf(c *model.Class) properties {
	return b.info(c).properties.get(b, func() properties {
		p := properties{byName: map[string]*property{}}
		if c.Primitive == 0 && !c.IsArray() {
			p.findAccessors(b.host.Caller(), c)
			p.findConstructor(b.host.Caller(), c)
		}
		return p
	})
}

func (p properties) add(name string) *property {
	name = strings.ToLower(gohost.GoString(name))
	if p.byName[name] == nil {
		p.byName[name] = new(property)
	}
	return p.byName[name]
}

func (p properties) find(f structField) *property { return p.byName[strings.ToLower(f.javaName)] }

func (p properties) findAccessors(caller, c *model.Class) {
	for _, holder := range slices.Backward(overload.Supertypes(c)) { // so that a subclass's come last
		if !overload.CanName(caller, holder) && !overload.CanName(caller, c) || holder.Super() == nil {
			continue
		}
		for f := range holder.Fields.All {
			if f.Is(classfile.AccPublic) && !f.IsStatic() {
				p.add(f.Name()).field = f
			}
		}
		for m := range holder.Methods.All {
			if m.Is(classfile.AccPublic) && !m.Is(classfile.AccStatic|classfile.AccBridge) {
				p.addAccessor(m)
			}
		}
	}
}

func (p properties) addAccessor(m *model.Method) {
	parameters := len(slices.Collect(classfile.Parameters(m.Descriptor())))
	if name, ok := strings.CutPrefix(m.Name(), "set"); ok && parameters == 1 {
		p.add(name).setters = slices.Insert(p.add(name).setters, 0, m)
	} else if name, ok := strings.CutPrefix(m.Name(), "get"); ok && parameters == 0 && m.Result() != layout.Void {
		p.add(name).getter = m
	} else if name, ok := strings.CutPrefix(m.Name(), "is"); ok && m.Descriptor() == "()Z" {
		p.add(name).getter = m
	}
}

func (p *properties) findConstructor(caller, c *model.Class) {
	if !overload.CanName(caller, c) || c.Is(classfile.AccAbstract|classfile.AccInterface) {
		return
	}
	file, parameters := c.File(), ""
	if c.IsRecord() {
		components, _ := file.RecordComponents()
		for _, component := range components {
			name, descriptor := file.Utf8(component.Name), file.Utf8(component.Descriptor)
			p.add(name).getter = c.DeclaredMethod(name, "()"+descriptor)
			p.components, parameters = append(p.components, strings.ToLower(gohost.GoString(name))), parameters+descriptor
		}
	}
	// A constructor that javac supplies is as visible as its class.
	if m := c.DeclaredMethod(constructor, "("+parameters+")V"); m != nil && (m.Is(classfile.AccPublic) || !c.Is(classfile.AccPublic) && !m.Is(classfile.AccPrivate)) {
		p.constructor = m
	}
}

// fitStruct says why a struct cannot become an instance of c, or returns nil.
func (b *backend) fitStruct(typ reflect.Type, c *model.Class) error {
	p, fields := b.propertiesOf(c), shapeOf(typ).fields
	if len(fields) == 0 && typ.NumField() > 0 {
		return fmt.Errorf("Java has no counterpart of a Go %v, which has no exported field", typ) //nolint:staticcheck // Java is a name
	} else if p.constructor == nil {
		return fmt.Errorf("cannot use a Go %v as %s, which is neither a record nor a bean with a constructor that has no parameters", typ, typeName(c))
	}
	for _, f := range fields {
		found := p.find(f)
		settable := found != nil && (len(found.setters) > 0 || found.field != nil && !found.field.Is(classfile.AccFinal))
		if !settable && !slices.Contains(p.components, strings.ToLower(f.javaName)) {
			return at(fmt.Errorf("%s has no property %s to set", typeName(c), f.javaName), "."+f.name)
		}
	}
	for _, name := range p.components {
		if !slices.ContainsFunc(fields, func(f structField) bool { return strings.ToLower(f.javaName) == name }) {
			return fmt.Errorf("a Go %v has no field for the component %s of %s", typ, name, typeName(c))
		}
	}
	return nil
}

// newFromStruct makes a record or a bean. Where no class is declared, it makes a Map.
func (c javaConverter) newFromStruct(v reflect.Value, to javaType) (model.Handle, error) {
	fields := shapeOf(v.Type()).fields
	if len(fields) > 0 && (to.class == c.Space.Known.Object || c.info(to.class).supertypes.Has(javaMap)) {
		entries := make([]mapEntry, len(fields))
		for i, f := range fields {
			entries[i] = mapEntry{reflect.ValueOf(f.javaName), v.FieldByIndex(f.index)}
		}
		return c.newMap(entries, to)
	}
	if err := c.fitStruct(v.Type(), to.class); err != nil {
		return 0, err
	}
	p, lib := c.propertiesOf(to.class), c.library(c.t)
	create, err := c.candidate(c.t, p.constructor)
	if err != nil {
		return 0, err
	}
	args := make([]javaValue, len(p.components))
	for _, f := range fields {
		if i := slices.Index(p.components, strings.ToLower(f.javaName)); i >= 0 {
			if args[i], err = c.part(v.FieldByIndex(f.index), parameterType(create.Method, i, create.Parameters[i])); err != nil {
				return 0, at(err, "."+f.name)
			}
		}
	}
	object := lib.invoke(create.Method, javaValue{}, args...)
	for _, f := range fields {
		if lib.err == nil && !slices.Contains(p.components, strings.ToLower(f.javaName)) {
			if err := c.setProperty(object, p.find(f), v.FieldByIndex(f.index)); err != nil {
				return 0, at(err, "."+f.name)
			}
		}
	}
	return object.held, lib.err
}

// setProperty calls the first setter that the value fits, or else writes the field.
func (c javaConverter) setProperty(object javaValue, p *property, v reflect.Value) (err error) {
	defer c.t.CloseScope(c.t.OpenScope())
	var value javaValue
	for _, m := range p.setters {
		var setter *overload.Candidate
		if setter, err = c.candidate(c.t, m); err == nil {
			value, err = c.part(v, parameterType(m, 0, setter.Parameters[0]))
		}
		if err == nil {
			_, _, err = c.invoke(c.t, m, object.held, []javaValue{value})
			return err
		} else if isThrown(err) {
			return err
		}
	}
	if err != nil {
		return err
	}
	declared, err := c.Classes.LoadType(c.t, p.field.Class().Loader(), p.field.Descriptor())
	if err != nil {
		return err
	}
	if value, err = c.part(v, fieldType(p.field, declared)); err == nil {
		p.field.Set(object.held.Get(), value.get())
	}
	return err
}

// structToGo fills each field from the property of its name, or from the entry if the object is a Map.
func (c *goConverter) structToGo(object javaValue, class *model.Class, to reflect.Type) (reflect.Value, error) {
	result, fields := reflect.New(to).Elem(), shapeOf(to).fields
	if len(fields) == 0 && to.NumField() > 0 {
		return result, c.mismatch(object.held.Get(), "Go's "+to.String())
	} else if c.info(class).supertypes.Has(javaMap) {
		return result, c.eachEntry(object, func(key, value javaValue) error { return c.storeEntry(result, key, value) })
	}
	p, lib := c.propertiesOf(class), c.library(c.t)
	for _, f := range fields {
		var err error
		switch found, field := p.find(f), result.FieldByIndex(f.index); {
		case found != nil && found.getter != nil:
			if value := lib.invoke(found.getter, object); lib.err == nil {
				err = c.store(field, value.get(), found.getter.Result())
			}
		case found != nil && found.field != nil:
			err = c.store(field, found.field.Get(object.held.Get()), found.field.Kind())
		default:
			err = fmt.Errorf("%s has no property %s to get", typeName(class), f.javaName)
		}
		if lib.err != nil {
			return result, lib.err
		} else if err != nil {
			return result, at(err, "."+f.name)
		}
	}
	return result, nil
}

// storeEntry passes over an entry that the struct has no field for, as encoding/json does.
func (c *goConverter) storeEntry(result reflect.Value, key, value javaValue) error {
	if !c.Space.Known.String.IsInstance(key.held.Get()) {
		return c.mismatch(key.held.Get(), "the name of a field")
	}
	name := c.Heap.GoText(key.held.Get())
	for _, f := range shapeOf(result.Type()).fields {
		if strings.EqualFold(f.javaName, name) {
			if err := c.store(result.FieldByIndex(f.index), value.get(), layout.Ref); err != nil {
				return at(err, "."+f.name)
			}
		}
	}
	return nil
}
