package contract

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	// className matches a JDK class's name, alone or in an array's name, with a member's name after it or not.
	className        = regexp.MustCompile(`^(?:\[+L)?((?:java|javax|jdk|sun|com/sun)/(?:[a-z0-9]+/)*[A-Z][\w$]*\w);?(?:\.(\w+))?$`)
	methodDescriptor = regexp.MustCompile(`^\((\[*([ZBCSIJFD]|L[\w/$]+;))*\)\[*([ZBCSIJFDV]|L[\w/$]+;)$`)
)

// notOfTheJDK has names that the source uses as it does the JDK's.
var notOfTheJDK = []string{
	"", "<clinit>", "main", "$assertionsDisabled", // any class may have these
	"<removed>",              // what the handles of a removed field call
	"writeReplace", "<make>", // methods of the classes of lambdas
	"peer",                            // a field of Troupe's own classes
	"logSink",                         // likewise
	"java/lang/InvalidClassException", // only the text of a message, as HotSpot words it
}

// reference is a mention of a member in the source. A class or a descriptor is empty if the source does not show it.
type reference struct {
	field                   bool
	class, name, descriptor string
}

func (r reference) matches(c *Class, m Member) bool {
	return m.Is(Field) == r.field && m.Name == r.name && (r.descriptor == "" || r.descriptor == m.Descriptor) &&
		(r.class == "" || r.class == c.Name || r.class == path.Base(c.Name))
}

// scanner checks each mention of the JDK in the source against the list.
type scanner struct {
	*program
	t        *testing.T
	texts    map[string]bool // all constant strings
	reported map[ast.Expr]bool
}

// Most look-ups name a member of whatever class an object has at run time. For those the test
// knows only the member's name, and is content if any listed class has that member.
func TestSourceNamesOnlyWhatIsListed(t *testing.T) {
	s := scanner{program: loadProgram(t), t: t, texts: map[string]bool{}, reported: map[ast.Expr]bool{}}
	delete(s.files, module+"/internal/jdk/contract")
	delete(s.files, module+"/internal/intrinsic")
	s.inspect(s.scan)

	for _, c := range classes {
		if len(c.Members) == 0 && !s.texts[c.Name] {
			t.Errorf("%s is listed, but the source does not name it", c.Name)
		}
		for _, m := range c.Members {
			if (m.Is(Field) || m.Is(Method) || m.Is(Wrapped)) && !s.texts[m.Name] {
				t.Errorf("%s.%s is listed, but the source does not name it", c.Name, m.Name)
			}
		}
	}
}

func (s *scanner) scan(node ast.Node) {
	if e, ok := node.(ast.Expr); ok {
		s.scanText(e)
	}
	switch node := node.(type) {
	case *ast.CallExpr:
		s.scanLookUp(node)
		s.scanArguments(node.Args)
	case *ast.CompositeLit:
		for _, element := range node.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				s.scanKey(node, pair.Key)
			}
		}
	case *ast.IndexExpr:
		s.scanKey(node.X, node.Index)
	case *ast.BinaryExpr:
		if node.Op == token.EQL || node.Op == token.NEQ {
			s.scanComparison(node.X, node.Y)
		}
	case *ast.SwitchStmt:
		for _, clause := range node.Body.List {
			for _, e := range clause.(*ast.CaseClause).List {
				s.scanComparison(node.Tag, e)
			}
		}
	}
}

// scanText checks a constant that looks like the name of a class.
func (s *scanner) scanText(e ast.Expr) {
	text, ok := s.text(e)
	if !ok {
		return
	}
	s.texts[text] = true
	match := className.FindStringSubmatch(text)
	if match == nil || slices.Contains(notOfTheJDK, text) {
		return
	}
	class, method := match[1], match[2]
	s.texts[class], s.texts[method] = true, true
	if method != "" {
		s.require(e, reference{class: class, name: method})
	} else if !slices.ContainsFunc(Classes(), func(c Class) bool { return c.Name == class }) {
		s.report(e, "class "+class)
	}
}

// scanLookUp checks the names that can reach one of the functions that find a member of a class.
// All others that take a member's name pass it on to these.
func (s *scanner) scanLookUp(call *ast.CallExpr) {
	callee := call.Fun
	if values := s.assigned[s.objectOf(callee)]; len(values) == 1 { // as after f := class.Field
		callee = values[0]
	}
	method, ok := callee.(*ast.SelectorExpr)
	if !ok {
		return
	}
	switch name := method.Sel.Name; {
	case name == "BootField":
		s.requireAll(call.Args[1], reference{field: true})
	case s.typeName(method.X) != "model.Class" || len(call.Args) == 0:
	case name == "Field", name == "DeclaredField":
		s.requireAll(call.Args[0], reference{field: true, class: s.classIn(method.X)})
	case name == "Method", name == "DeclaredMethod", name == "InheritedMethod":
		descriptor, _ := s.text(call.Args[1])
		s.requireAll(call.Args[0], reference{class: s.classIn(method.X), descriptor: descriptor})
	}
}

// classIn returns the name of the class that e stands for, if e is like known.Thread or Find("java/lang/Thread").
func (s *scanner) classIn(e ast.Expr) (class string) {
	switch e := e.(type) {
	case *ast.SelectorExpr:
		if s.typeName(e.X) == "model.Known" {
			class = e.Sel.Name
		}
	case *ast.CallExpr:
		if len(e.Args) == 1 {
			class, _ = s.text(e.Args[0])
		}
	}
	return class
}

// scanArguments checks constants that stand together in a call: a class, a name and a method's
// descriptor, the last two alone, or a class and a constructor's descriptor.
func (s *scanner) scanArguments(args []ast.Expr) {
	var class, name string
	for _, argument := range args {
		text, _ := s.text(argument)
		switch {
		case className.MatchString(text):
			class, name = text, "<init>"
		case methodDescriptor.MatchString(text):
			s.require(argument, reference{class: class, name: name, descriptor: text})
		case text == "":
			class, name = "", ""
		default:
			name = text
		}
	}
}

// scanKey checks a key of a map of fields, or of native methods.
func (s *scanner) scanKey(container, key ast.Expr) {
	m, ok := s.info.TypeOf(container).Underlying().(*types.Map)
	switch text, _ := s.text(key); {
	case !ok, className.MatchString(text):
	case s.typeName(container) == "vm.Fields":
		s.requireAll(key, reference{field: true})
	case nameOf(m.Elem()) == "thread.Native":
		s.requireAll(key, reference{})
	}
}

// scanComparison checks a constant that the name of a member is compared with.
func (s *scanner) scanComparison(subject, other ast.Expr) {
	if call, ok := subject.(*ast.CallExpr); ok {
		subject = call.Fun
	}
	if name, ok := subject.(*ast.SelectorExpr); ok && name.Sel.Name == "Name" {
		switch owner := s.typeName(name.X); owner {
		case "model.Field", "model.Method", "frontend.Method":
			text, _ := s.text(other)
			s.require(other, reference{field: owner == "model.Field", name: text})
		}
	}
}

func (s *scanner) typeName(e ast.Expr) string { return nameOf(s.info.TypeOf(e)) }

// nameOf returns a name such as "model.Class" for that type or a pointer to it.
func nameOf(t types.Type) string {
	return strings.TrimPrefix(types.TypeString(types.Unalias(t), (*types.Package).Name), "*")
}

// requireAll is require for each name that an expression can have.
func (s *scanner) requireAll(names ast.Expr, r reference) {
	s.values(names, func(name string, at ast.Expr) {
		r.name = name
		if !className.MatchString(name) {
			s.require(at, r)
		}
	})
}

func (s *scanner) require(at ast.Expr, r reference) {
	for i := range classes {
		if slices.ContainsFunc(classes[i].Members, func(m Member) bool { return r.matches(&classes[i], m) }) {
			return
		}
	}
	if !slices.Contains(notOfTheJDK, r.name) {
		kind := map[bool]string{true: "field ", false: "method "}[r.field]
		s.report(at, kind+r.class+"."+r.name+r.descriptor)
	}
}

func (s *scanner) report(at ast.Expr, what string) {
	if !s.reported[at] {
		s.reported[at] = true
		s.t.Errorf("%v: %s is not listed in classes.go", s.positions.Position(at.Pos()), what)
	}
}
