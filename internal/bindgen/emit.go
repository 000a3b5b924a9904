package bindgen

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/mutf8"
)

// Text from a class file or a source reaches the output in three ways only: as an identifier, through %q, or through comment.

func (g *generator) printf(format string, args ...any) {
	g.out = append(fmt.Appendf(g.out, format, args...), '\n')
}

// comment starts a declaration.
func (g *generator) comment(paragraphs ...string) {
	g.out = append(append(g.out, '\n'), goComment(strings.Join(paragraphs, "\n\n"))...)
}

func (g *generator) emitFile() []byte {
	for _, b := range g.bindings {
		g.nameMembers(b)
		g.emitType(b)
		for _, f := range b.fields {
			g.emitField(b, f)
		}
		for _, m := range b.methods {
			g.emitMethod(b, m)
		}
		if b.isImplementable() {
			g.emitImplementation(b)
		}
	}
	body := g.out
	g.out = []byte(header)
	g.comment(wrap(fmt.Sprintf("Package %s calls Java through Troupe. It binds %s.", g.Package, strings.Join(g.Patterns, ", ")), ""))
	g.printf("package %s\n\nimport (\n\"context\"", g.Package)
	for name := range g.imports {
		g.printf("%q", name) // gofmt sorts them
	}
	g.printf("\n%q\n%q\n)", "github.com/troupe-vm/troupe", "github.com/troupe-vm/troupe/bind")
	return append(g.out, body...)
}

func (g *generator) emitType(b *binding) {
	kind, underlying := "class", "troupe.Object"
	if b.isInterface() {
		kind = "interface"
	} else if b.isEnum() {
		kind, underlying = "enum", "string"
	}
	g.comment(fmt.Sprintf("%s is the %s %s.", b.goName, kind, b.name), g.classDoc(b.class))
	g.printf("type %s %s", b.goName, underlying)
	if b.anyName != "" {
		g.comment(fmt.Sprintf("%s is a [%s] or one of its subtypes.", b.anyName, b.goName))
		g.printf("type %s interface{ is%s() }", b.anyName, b.goName)
	}
	g.printf("")
	for _, s := range b.supertypes {
		if super := g.bound[s.name]; super != nil && super.anyName != "" {
			g.printf("func (%s) is%s() {}", b.goType(), super.goName)
		}
	}
	g.comment("JavaClass implements [bind.Type].")
	g.printf("func (%s) JavaClass() string { return %q }", b.goType(), b.name)
	if !b.isEnum() {
		g.emitHandleMethods(b)
	}
}

func (g *generator) emitHandleMethods(b *binding) {
	g.comment("JavaObject returns the same handle without its type.")
	g.printf("func (j *%s) JavaObject() *troupe.Object { return (*troupe.Object)(j) }", b.goName)
	g.printf("\nfunc (j *%s) String() string { return j.JavaObject().String() }", b.goName)
	if b.isThrowable() {
		g.printf("\nfunc (j *%s) Error() string { return bind.Exception(j.JavaObject()).Error() }", b.goName)
		g.comment("Unwrap returns the exception as a [*troupe.Exception].")
		g.printf("func (j *%s) Unwrap() error { return bind.Exception(j.JavaObject()) }", b.goName)
	}
	if element := elementOf(b.supertypes); element != nil {
		g.imports["iter"] = true
		g.comment("All yields the elements.")
		g.printf("func (j *%s) All(ctx context.Context) iter.Seq2[%s, error] {\nreturn bind.All[%[2]s](ctx, j.JavaObject())\n}", b.goName, g.typeFromJava(element, 0))
	}
	name := g.scope.claim("As" + b.goName)
	g.comment(fmt.Sprintf("%s casts a handle of any type. It reports false for null, and for an object of another class.", name))
	g.printf("func %s(handle any) (*%s, bool) {\no := bind.Cast(handle, %q)\nreturn (*%[2]s)(o), o != nil\n}", name, b.goName, b.name)
}

// function is a Go function or method that uses one Java member.
type function struct {
	name       string
	kind       string // a constant of package bind
	static     bool
	parameters []*javaType
	javaNames  []string
	variadic   bool
	result     string
}

func (g *generator) emitMethod(b *binding, m *member) {
	f := function{
		name: m.goName, kind: "Method", static: m.isStatic(), parameters: m.parameters, javaNames: g.parameterNames(m),
		variadic: m.isVariadic(), result: g.typeFromJava(m.result, 0),
	}
	if m.name == constructor {
		f.static, f.result = true, b.goType()
	}
	g.comment(fmt.Sprintf("%s calls %s.", m.goName, m.spell(f.javaNames)), g.memberDoc(b, m))
	g.emitFunction(b, m, f)
}

// spell writes a method's declaration, in which the Java types show what a parameter of type any takes.
func (m *member) spell(names []string) string {
	var parameters []string
	implicit := len(m.parameters) - len(m.written.parameters)
	for i, t := range append(m.parameters[:implicit:implicit], m.written.parameters...) {
		text := t.String()
		if m.isVariadic() && i == len(m.parameters)-1 {
			text = strings.TrimSuffix(text, "[]") + "..."
		}
		parameters = append(parameters, strings.TrimSpace(text+" "+names[i]))
	}
	head := fmt.Sprintf("%v %s.%s", m.written.types[0], sourceName(m.holder.name), m.name)
	if m.name == constructor {
		head = "new " + sourceName(m.holder.name)
	}
	return head + "(" + strings.Join(parameters, ", ") + ")"
}

func (g *generator) emitFunction(b *binding, m *member, f function) {
	variable := "_" + f.name
	if !f.static {
		variable = "_" + b.goName + variable
	}
	variable = g.scope.claim(variable)
	self, parameters, call := "", "ctx context.Context, vm *troupe.VM", variable+".Call(ctx, vm"
	if !f.static {
		self = fmt.Sprintf("(%s %s) ", receiver, b.goType())
		if b.isEnum() {
			call += ", bind.Ref(" + receiver + ")"
		} else {
			parameters, call = "ctx context.Context", variable+".CallOn(ctx, "+receiver+".JavaObject()"
		}
	}
	for i, name := range goParameters(f.javaNames, variable) {
		t := f.parameters[i]
		typ, pack := g.typeToJava(t), "Ref"
		if p, ok := primitives[t.kind]; ok {
			pack = p.pack
		} else if f.variadic && i == len(f.parameters)-1 {
			typ, pack = "..."+g.variadicType(t), "Varargs"
		}
		parameters += fmt.Sprintf(", %s %s", name, typ)
		call += fmt.Sprintf(", bind.%s(%s)", pack, name)
	}
	if f.result == primitives[voidKind].goType {
		g.printf("func %s%s(%s) error {\n_, err := %s)\nreturn err\n}", self, f.name, parameters, call)
	} else {
		g.printf("func %s%s(%s) (%s, error) {\nreturn %s)\n}", self, f.name, parameters, f.result, call)
	}
	g.printf("\nvar %s = bind.Member[%s]{Kind: bind.%s, Class: %q, Name: %q, Descriptor: %q}", variable, f.result, f.kind, b.name, m.name, m.descriptor)
}

func (g *generator) emitField(b *binding, f *member) {
	title, doc := fmt.Sprintf("%v %s.%s", f.written.types[0], sourceName(f.holder.name), f.name), g.memberDoc(b, f)
	if declaration := g.constant(b, f); declaration != "" {
		g.comment(fmt.Sprintf("%s is %s.", f.goName, title), doc)
		g.printf("%s", declaration)
		return
	}
	g.comment(fmt.Sprintf("%s reads %s.", f.goName, title), doc)
	g.emitFunction(b, f, function{name: f.goName, kind: "Getter", static: f.isStatic(), result: g.typeFromJava(f.result, 0)})
	if f.setterName != "" {
		g.comment(fmt.Sprintf("%s writes %s.", f.setterName, title))
		g.emitFunction(b, f, function{
			name: f.setterName, kind: "Setter", static: f.isStatic(),
			parameters: []*javaType{f.result}, javaNames: []string{"value"}, result: primitives[voidKind].goType,
		})
	}
}

// constant returns the declaration of a field whose value is known without a VM, or "".
func (g *generator) constant(b *binding, f *member) string {
	file, index := f.holder.file, f.holder.file.ConstantValue(f.info)
	if f.is(classfile.AccEnum) && f.isStatic() && b.isEnum() {
		return fmt.Sprintf("const %s %s = %q", f.goName, b.goName, f.name)
	} else if index == 0 || !f.is(classfile.AccFinal) {
		return ""
	}
	var value any
	switch bits := file.Bits(index); f.erased.types[0].kind {
	case 'Z':
		value = bits&1 != 0
	case 'B':
		value = int8(bits)
	case 'C':
		value = uint16(bits)
	case 'S':
		value = int16(bits)
	case 'I':
		value = int32(bits)
	case 'J':
		value = int64(bits)
	case 'F':
		return g.floatConstant(f, float64(math.Float32frombits(uint32(bits))), bits, 32)
	case 'D':
		return g.floatConstant(f, math.Float64frombits(bits), bits, 64)
	default:
		return fmt.Sprintf("const %s = %q", f.goName, mutf8.ToGo(file.StringValue(index)))
	}
	return fmt.Sprintf("const %s %T = %[2]v", f.goName, value)
}

func (g *generator) floatConstant(f *member, value float64, bits uint64, size int) string {
	if math.IsNaN(value) || math.IsInf(value, 0) || value == 0 && bits != 0 { // Go has no such constants
		g.imports["math"] = true
		return fmt.Sprintf("var %s = math.Float%dfrombits(%#x)", f.goName, size, bits)
	}
	return fmt.Sprintf("const %s float%d = %s", f.goName, size, strconv.FormatFloat(value, 'g', -1, size))
}
