package ssa

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

// check panics unless the graph is well-formed SSA.
func (g *graph) check() {
	defined := make([]*value, g.values+1) // by id
	for _, b := range g.blocks {
		for _, next := range b.succs {
			if len(b.succs) > 1 && len(next.preds) > 1 {
				panic(fmt.Sprintf("the edge from b%d to b%d is critical", b.id, next.id))
			}
			if !slices.Contains(next.preds, b) {
				panic(fmt.Sprintf("b%d is no predecessor of its successor b%d", b.id, next.id))
			}
		}
		for v := range b.all {
			if v.block != b || v.op == opPhi && len(v.args) != len(b.preds) {
				panic(fmt.Sprintf("%s does not fit b%d", v.describe(), b.id))
			}
			if v.kind == vector && v.width == 0 {
				panic(v.describe() + " has no lanes")
			}
			for _, arg := range v.args {
				if v.op != opPhi {
					checkUse(v, arg, b, defined)
				}
			}
			for use := range v.stateUses {
				checkUse(v, *use, b, defined)
				if (*use).op == opVirtual && !slices.ContainsFunc(v.virtuals, func(r virtualObject) bool { return r.allocation == *use }) {
					panic(fmt.Sprintf("%s does not describe %s", v.describe(), *use))
				}
			}
			defined[v.id] = v
		}
	}
	for _, b := range g.blocks {
		for _, phi := range b.phis {
			for i, arg := range phi.args {
				checkUse(phi, arg, b.preds[i], defined)
				if arg.kind != phi.kind {
					panic(fmt.Sprintf("%s mixes kinds", phi.describe()))
				}
			}
		}
	}
}

func checkUse(user, used *value, at *block, defined []*value) {
	if !used.op.isConstant() && (defined[used.id] != used || !used.block.dominates(at)) {
		panic(fmt.Sprintf("%s uses %s where it is not defined", user.describe(), used.describe()))
	}
}

func (v *value) String() string {
	switch {
	case v.deferred:
		return fmt.Sprintf("%s%+d", v.args[0], v.args[1].aux)
	case v.op == opConst:
		return fmt.Sprint(v.aux)
	case v.op.isConstant() && v.op != opVirtual:
		return fmt.Sprintf("%s(%#x)", v.op.name(), v.aux)
	}
	return fmt.Sprint("v", v.id)
}

// describe prints v as one line of a dump. The package's documentation explains the notation.
func (v *value) describe() string {
	text := v.op.name()
	if v.kind != layout.Void {
		text = fmt.Sprintf("%s = %s.%c", v, text, v.kind)
	}
	if v.access != 0 && v.access != v.kind {
		text += fmt.Sprintf("<%c>", v.access)
	}
	if v.width != 0 {
		text += fmt.Sprint("/", v.width)
	}
	if v.order != backend.Plain {
		text += " " + v.order.String()
	}
	if len(v.args) > 0 {
		text += fmt.Sprint(" ", v.args)
	}
	if v.op == opGuard || v.op == opIf || v.op == opSelect || v.op == opLaneTest {
		text += " " + v.test.Relation.String()
	}
	if v.aux != 0 {
		text += fmt.Sprint(" #", v.aux)
	}
	if v.action == framemap.UncommonTrap {
		text += " trap"
	}
	for s := v.state; s != nil; s = s.outer {
		text += fmt.Sprintf(" @%d:%d%v", s.Body, s.Index, s.values)
	}
	for _, object := range v.virtuals {
		fields := len(object.fields)
		text += fmt.Sprintf(" {%s: %v locks %s}", object.allocation, object.values[:fields], object.values[fields])
	}
	return text
}

func (g *graph) String() string {
	var text strings.Builder
	ids := func(blocks []*block) (numbers []int) {
		for _, b := range blocks {
			numbers = append(numbers, b.id)
		}
		return numbers
	}
	for _, b := range g.blocks {
		fmt.Fprintf(&text, "b%d from %v to %v, %.3g times\n", b.id, ids(b.preds), ids(b.succs), b.frequency)
		for v := range b.all {
			fmt.Fprintf(&text, "\t%s\n", v.describe())
		}
	}
	return text.String()
}
