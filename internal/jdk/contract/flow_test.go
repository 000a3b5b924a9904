package contract

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const module = "github.com/troupe-vm/troupe"

// program is Troupe's source, type-checked, with enough data flow to say which constant strings
// an expression can have. Given
//
//	at := func(field string) int32 { return class.Field(field).Offset }
//	for _, name := range []string{"in", "out"} { at(name) }
//
// the argument of Field can be "in" or "out". The analysis ignores the order of statements, and a
// container stands for all its keys and elements. A string that is computed or read at run time has no values.
type program struct {
	positions *token.FileSet
	info      types.Info
	files     map[string][]*ast.File // by package path
	checked   map[string]*types.Package
	outside   types.Importer

	assigned map[types.Object][]ast.Expr // what each variable, parameter and field is given
}

func (p *program) Import(path string) (*types.Package, error) {
	if pkg := p.checked[path]; pkg != nil {
		return pkg, nil
	}
	return p.outside.Import(path)
}

// listed is a package as go list describes it.
type listed struct {
	ImportPath, Dir, Export string
	GoFiles                 []string
	Module                  struct{ Main bool }
}

func goList(t *testing.T, args ...string) (packages []listed) {
	t.Helper()
	list := exec.Command("go", append([]string{"list", "-json=ImportPath,Dir,GoFiles,Export,Module"}, args...)...)
	list.Stderr = os.Stderr
	listing, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var pkg listed
		if err := decoder.Decode(&pkg); err != nil {
			t.Fatal(err)
		}
		packages = append(packages, pkg)
	}
	return packages
}

// loadProgram loads the packages that the commands and the embedding API are made of.
func loadProgram(t *testing.T) *program {
	t.Helper()
	p := &program{
		positions: token.NewFileSet(), files: map[string][]*ast.File{}, checked: map[string]*types.Package{}, assigned: map[types.Object][]ast.Expr{},
		info: types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}},
	}
	var own []listed
	var others []string
	for _, pkg := range goList(t, "-deps", module, module+"/cmd/...") { // each comes after its imports
		if pkg.Module.Main {
			own = append(own, pkg)
		} else {
			others = append(others, pkg.ImportPath)
		}
	}
	exports := map[string]string{}
	for _, pkg := range goList(t, append([]string{"-export"}, others...)...) {
		exports[pkg.ImportPath] = pkg.Export
	}
	p.outside = importer.ForCompiler(p.positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for _, pkg := range own {
		p.check(t, pkg.ImportPath, pkg.Dir, pkg.GoFiles)
	}
	// The second pass finds the calls of function literals, which the first has tied to their variables.
	p.inspect(p.noteAssignments)
	p.inspect(p.noteArguments)
	return p
}

func (p *program) check(t *testing.T, path, dir string, names []string) {
	t.Helper()
	for _, name := range names {
		file, err := parser.ParseFile(p.positions, filepath.Join(dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		p.files[path] = append(p.files[path], file)
	}
	pkg, err := (&types.Config{Importer: p}).Check(path, p.positions, p.files[path], &p.info)
	if err != nil {
		t.Fatal(err)
	}
	p.checked[path] = pkg
}

func (p *program) inspect(visit func(ast.Node)) {
	for _, files := range p.files {
		for _, file := range files {
			for node := range ast.Preorder(file) {
				visit(node)
			}
		}
	}
}

// objectOf returns the variable, field or function that e names, or nil.
func (p *program) objectOf(e ast.Expr) types.Object {
	switch e := e.(type) {
	case *ast.Ident:
		return p.info.ObjectOf(e)
	case *ast.SelectorExpr:
		return p.info.ObjectOf(e.Sel)
	}
	return nil
}

func (p *program) assign(to types.Object, value ast.Expr) {
	// Exported fields, such as a method's Name, hold the names of a program's own classes and members.
	if v, ok := to.(*types.Var); ok && (!v.IsField() || !v.Exported()) {
		p.assigned[to] = append(p.assigned[to], value)
	}
}

func (p *program) noteAssignments(node ast.Node) {
	switch node := node.(type) {
	case *ast.AssignStmt:
		for i, value := range node.Rhs {
			if node.Tok != token.ADD_ASSIGN {
				p.assign(p.objectOf(node.Lhs[i]), value)
			}
		}
	case *ast.ValueSpec:
		for i, value := range node.Values {
			p.assign(p.objectOf(node.Names[i]), value)
		}
	case *ast.RangeStmt:
		p.assign(p.objectOf(node.Key), node.X)
		p.assign(p.objectOf(node.Value), node.X)
	case *ast.CompositeLit:
		if fields, ok := p.info.TypeOf(node).Underlying().(*types.Struct); ok {
			for i, element := range node.Elts {
				if pair, ok := element.(*ast.KeyValueExpr); ok {
					p.assign(p.objectOf(pair.Key), pair.Value)
				} else {
					p.assign(fields.Field(i), element)
				}
			}
		}
	}
}

func (p *program) noteArguments(node ast.Node) {
	call, ok := node.(*ast.CallExpr)
	if !ok {
		return
	}
	callee := p.objectOf(call.Fun)
	if callee == nil {
		return
	}
	candidates := []types.Type{callee.Type()}
	for _, value := range p.assigned[callee] {
		candidates = append(candidates, p.info.TypeOf(value))
	}
	for _, candidate := range candidates {
		if signature, ok := candidate.(*types.Signature); ok && signature.Params().Len() > 0 {
			for i, argument := range call.Args {
				p.assign(signature.Params().At(min(i, signature.Params().Len()-1)), argument)
			}
		}
	}
}

// text returns the value of e if that is a constant string.
func (p *program) text(e ast.Expr) (string, bool) {
	if value := p.info.Types[e].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value), true
	}
	return "", false
}

// values calls yield with each constant string that e can have, and where that is written.
func (p *program) values(e ast.Expr, yield func(text string, at ast.Expr)) {
	seen := map[types.Object]bool{}
	var follow func(ast.Expr)
	follow = func(e ast.Expr) {
		if text, ok := p.text(e); ok {
			yield(text, e)
			return
		}
		switch e := e.(type) {
		case *ast.IndexExpr:
			follow(e.X)
		case *ast.SliceExpr:
			follow(e.X)
		case *ast.KeyValueExpr:
			follow(e.Key)
			follow(e.Value)
		case *ast.CompositeLit:
			for _, element := range e.Elts {
				follow(element)
			}
		case *ast.Ident, *ast.SelectorExpr:
			if object := p.objectOf(e); !seen[object] {
				seen[object] = true
				for _, value := range p.assigned[object] {
					follow(value)
				}
			}
		}
	}
	follow(e)
}
