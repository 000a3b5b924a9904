package ssa

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// value is an instruction, and its result.
type value struct {
	id     int32
	op     op
	kind   layout.Kind // Int, Long, Float, Double, Ref, vector or Void
	access layout.Kind // what is in memory, what opNarrow cuts to, or what a vector's lanes are
	from   layout.Kind // what the lanes are converted from, or what they are in an array if that differs
	width  uint8       // the bytes of the vector that it makes or takes
	test   test
	order  backend.Order
	action framemap.Action // of a guard, an exit or a call
	// ordered marks a load that must not move or merge, such as a volatile one. fixed marks a load of a final field.
	ordered, fixed bool
	element        bool  // it accesses an array
	inHeap         bool  // the base of a raw access is not null
	inStack        bool  // it calls a method that takes no arguments in registers
	mayTrap        bool  // it is a null check that has never failed, so a faulting access may replace it
	deferred       bool  // it is an addition that only frame states use, so deoptimization computes it
	stable         uint8 // dimensions of a known array whose elements can be folded

	holder layout.Offset // the class that declares its field, if that is known
	aux    int64
	args   []*value
	block  *block
	typ    refType
	object *frontend.Object

	state     *frameState     // a plain access that has one faults on null
	virtuals  []virtualObject // the virtual objects that state refers to
	trapSite  framemap.Position
	sourcePos sourcePos

	cases       []backend.Case
	replacement *value
}

// vector is the kind of a value that has lanes.
const vector = backend.Vector

// sourcePos is the instruction that a value was built for. It is zero for a value that a pass has made,
// whose machine code is attributed to the instruction before it.
type sourcePos struct {
	framemap.Position
	call *frameState // the caller's, if the body is inlined
}

// refType is what is known of a reference.
type refType struct {
	class   layout.Offset // an upper bound, or 0
	exact   bool
	nonNull bool
}

// frameState is what deoptimization needs to recreate one interpreter frame: the value of each live slot.
// outer is the caller's frame, if this method is inlined.
type frameState struct {
	framemap.Position
	slots  []int32
	values []*value
	outer  *frameState

	visited int32 // by the walk with this number
}

// virtualObject is the contents, at one frame state, of an allocation that escape analysis has removed.
type virtualObject struct {
	allocation *value
	fields     []field
	values     []*value // for each field, and then how many times it is locked
}

type field struct {
	offset int32
	kind   layout.Kind
}

// block is a basic block. Its phis have one argument for each predecessor.
type block struct {
	id           int
	phis, values []*value
	end          *value
	preds, succs []*block
	frequency    float64 // for each entry to the method

	dominator *block
	depth     int   // in the dominator tree
	loop      *loop // the innermost
	cold      bool
	visited   int32 // by the walk with this number
}

func (b *block) dominates(other *block) bool {
	for other.depth > b.depth {
		other = other.dominator
	}
	return other == b
}

func commonDominator(a, b *block) *block {
	for a != b {
		if a.depth < b.depth {
			a, b = b, a
		}
		a = a.dominator
	}
	return a
}

func (b *block) setDominator(d *block) { b.dominator, b.depth = d, d.depth+1 }

func (b *block) linkTo(successor *block) {
	b.succs, successor.preds = append(b.succs, successor), append(successor.preds, b)
}

// unlinkFrom removes the edge from pred, on b's side only.
func (b *block) unlinkFrom(pred *block) {
	i := slices.Index(b.preds, pred)
	b.preds = slices.Delete(b.preds, i, i+1)
	for _, phi := range b.phis {
		phi.args = slices.Delete(phi.args, i, i+1)
	}
}

// all yields b's phis, values and end.
func (b *block) all(yield func(*value) bool) {
	for _, list := range [...][]*value{b.phis, b.values} {
		for _, v := range list {
			if !yield(v) {
				return
			}
		}
	}
	yield(b.end)
}

// append adds v to the end of b's values.
func (b *block) append(v *value) *value {
	v.block, b.values = b, append(b.values, v)
	return v
}

// endIn gives b its end, and then links it to its successors.
func (b *block) endIn(end *value, succs ...*block) {
	end.block, b.end, b.succs = b, end, nil
	for _, next := range succs {
		b.linkTo(next)
	}
}

func (g *graph) jumpFrom(b, next *block) { b.endIn(g.newValue(opGoto, layout.Void, 0), next) }

func (g *graph) branchFrom(b *block, c condition, yes, no *block) {
	end := g.newValue(opIf, layout.Void, 0, c.x, c.y)
	end.test = c.test
	b.endIn(end, yes, no)
}

// takeEndOf gives b the end and the successors of another block, which is left without.
func (b *block) takeEndOf(other *block) {
	b.end, b.succs, other.end.block = other.end, other.succs, b
	for _, successor := range other.succs {
		successor.preds[slices.Index(successor.preds, other)] = b
	}
	other.succs = nil
}

// graph is a method in SSA form.
type graph struct {
	*workspace
	oracle frontend.Oracle
	target frontend.Target
	isa    backend.ISA
	root   frontend.Body
	entry  int32 // as in Request

	deoptPeriod int // as in Request
	ticks       int // calls of checkTime
	deadline    time.Time
	building    sourcePos // the position that new values get

	blocks      []*block // in reverse postorder, once ordered
	loops       []*loop  // inner ones first
	values      int32
	constants   map[constantKey]*value
	classes     map[layout.Offset]*frontend.ClassDetails
	boxed       map[*value]*value  // the value in each known box
	shapes      map[*value]*value  // while objects are replaced, an allocation like each
	retryEscape bool               // escape analysis has failed for an object only because it is still in use
	refusals    map[*value]refusal // by their calls
	wanted      map[callSite]bool  // the calls to inline whatever they cost, if this is the second graph
	traceFields [2]field           // an exception's depth and backtrace, once a trace has been filled in
	assumptions []frontend.Assumption
	hotFields   []frontend.HotField
	walks       int32 // of the blocks or the frame states, so far
	stackNeeded int32 // the bytes of stack that the deepest deoptimized frames take
}

type constantKey struct {
	op     op
	kind   layout.Kind
	stable uint8
	aux    int64
}

func (g *graph) newBlock(frequency float64) *block {
	b := g.blockSlab.New(block{id: len(g.blocks), frequency: frequency})
	g.blocks = append(g.blocks, b)
	return b
}

func (g *graph) newValue(o op, kind layout.Kind, aux int64, args ...*value) *value {
	g.values++
	return g.valueSlab.New(value{id: g.values, op: o, kind: kind, aux: aux, args: g.listSlab.Clone(args), sourcePos: g.building})
}

func (g *graph) intern(key constantKey) *value {
	if g.constants[key] == nil {
		v := g.newValue(key.op, key.kind, key.aux)
		v.stable, g.constants[key] = key.stable, v
	}
	return g.constants[key]
}

// constant takes the bits of a float, and sign-extends an int.
func (g *graph) constant(kind layout.Kind, bits int64) *value {
	if kind == layout.Int || kind == layout.Float {
		bits = int64(int32(bits))
	}
	return g.intern(constantKey{op: opConst, kind: kind, aux: bits})
}

func (g *graph) integer(n int64) *value { return g.constant(layout.Int, n) }
func (g *graph) null() *value           { return g.constant(layout.Ref, 0) }

func (g *graph) long(n int64) *value { return g.constant(layout.Long, n) }

func (g *graph) float(kind layout.Kind, x float64) *value {
	if kind == layout.Float {
		return g.constant(kind, int64(math.Float32bits(float32(x))))
	}
	return g.constant(kind, int64(math.Float64bits(x)))
}

func (g *graph) boolean(b bool) *value {
	if b {
		return g.integer(1)
	}
	return g.integer(0)
}

func (g *graph) metadata(o op, offset layout.Offset) *value {
	return g.intern(constantKey{op: o, kind: layout.Int, aux: int64(offset)})
}

func (g *graph) known(object frontend.Object, stable uint8) *value {
	if object.ID == 0 {
		return g.null()
	}
	v := g.intern(constantKey{op: opObject, kind: layout.Ref, stable: stable, aux: int64(object.ID)})
	v.object, v.typ = &object, refType{object.Class, true, true}
	return v
}

// class returns nil for 0.
func (g *graph) class(offset layout.Offset) *frontend.ClassDetails {
	details, asked := g.classes[offset]
	if !asked && offset != 0 {
		details = new(g.oracle.Class(offset))
		g.classes[offset] = details
	}
	return details
}

func (v *value) is(bits int64) bool { return v.op == opConst && v.aux == bits }
func (v *value) isFloat() bool      { return v.kind == layout.Float || v.kind == layout.Double }
func (v *value) last() *value       { return v.args[len(v.args)-1] }

func (v *value) lanes() int { return int(v.width >> v.access.Shift()) }

// elementKind is the kind of the elements that an access reads or writes.
func (v *value) elementKind() layout.Kind { return cmp.Or(v.from, v.access) }

// current follows replacements.
func (v *value) current() *value {
	for v.replacement != nil {
		v = v.replacement
	}
	return v
}

// stateUses yields a pointer to each use of a value by v's frame state and virtual objects.
func (v *value) stateUses(yield func(**value) bool) { v.stateUsesIn(0)(yield) }

// newWalk returns a number with which to mark what has been visited.
func (g *graph) newWalk() int32 {
	g.walks++
	return g.walks
}

// stateUsesIn is stateUses, but skips the frames that an earlier value of the same walk has had. Most values share their outer ones.
func (v *value) stateUsesIn(walk int32) iter.Seq[**value] {
	return func(yield func(**value) bool) {
		each := func(values []*value) bool {
			for i := range values {
				use := &values[i]
				if (*use).deferred {
					use = &(*use).args[0]
				}
				if !yield(use) {
					return false
				}
			}
			return true
		}
		for s := v.state; s != nil && (walk == 0 || s.visited != walk); s = s.outer {
			if s.visited = max(s.visited, walk); !each(s.values) {
				return
			}
		}
		for _, object := range v.virtuals {
			if !each(object.values) {
				return
			}
		}
	}
}

// uses reports whether v has another value as an argument, or in its frame state.
func (v *value) uses(other *value) bool {
	for use := range v.stateUses {
		if *use == other {
			return true
		}
	}
	return slices.Contains(v.args, other)
}

// stackKind is the kind of a value that is loaded from a variable of that kind.
func stackKind(kind layout.Kind) layout.Kind {
	if kind.Shift() < 2 {
		return layout.Int
	}
	return kind
}
