package ssa

import (
	"slices"
	"time"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// op is what a value computes or does.
type op uint8

const (
	// Constants belong to no block.

	opConst   op = iota // aux is the bits; a reference is null
	opObject            // a known object
	opClass             // aux is the Offset of a class's metadata
	opMethod            // aux is the Offset of a method's metadata
	opVirtual           // an allocation that escape analysis has removed; only frame states refer to it

	// These are pure: they depend on their arguments alone.

	opAdd
	opMul
	opAnd
	opOr
	opXor
	opMin
	opMax
	opMulHigh
	opSub
	opDiv // an integer divisor has been checked
	opRem
	opShl
	opShr
	opUshr
	opRol
	opNeg
	opAbs
	opSqrt
	opFMA
	opRound   // aux is the direction
	opConvert // as the bytecodes do
	opNarrow  // to the access kind
	opBits    // the same bits, in the other register file
	opCompare // -1, 0 or 1; aux if unordered
	opSelect  // test(0, 1) ? 2 : 3
	opBitCount
	opLeadingZeros
	opTrailingZeros
	opReverseBytes
	opIsSubtype // of two classes

	// These read immutable memory, but must not move ahead of the null and type checks of argument 0.

	opClassOf
	opLength
	opMetadata      // the word at aux in a class's metadata
	opFindInterface // the entry at aux in class 0's table for interface 1, or 0
	opSelectMethod  // what class 0 selects for method 1, or 0
	opMismatch      // where the bytes of strings 0 and 1 first differ; 2 or more if not among the first 2

	// These read memory. The address is object 0 plus aux, and for an element
	// also index 1 scaled, and for a raw access also the long 1, with object 0 maybe null.

	opLoad
	opLoadElement
	opLoadRaw
	opContext // the reference at aux in the thread's context
	opParam   // aux is its slot
	opPhi
	opBox      // of class 0, with 1 at aux, unless the array 2 has one
	opNew      // of class 0
	opNewArray // of class 0, with the lengths that follow

	// These have effects. The value to store is the last argument.

	opStore
	opStoreElement
	opStoreRaw
	opExchange // compare with 2 and exchange with 3; aux is 1 to yield whether it did
	opFence    // aux is a fenceKind
	opGuard    // deoptimize unless test(0, 1)
	opPoll
	opLock
	opUnlock
	opCall     // of method 0; aux is the argument slots
	opDowncall // the same, of the C stub at address 0
	opVectorLoop
	opKeepAlive // keeps its argument reachable up to here; if aux is mustExist, an object is really allocated
	opLoopEntry // holds the frame state before a loop, for hoisted guards; aux counts their traps

	// These end a block.

	opGoto
	opIf // test(0, 1) ? successor 0 : successor 1
	opSwitch
	opReturn
	opExit

	opCount
)

func (o op) isConstant() bool    { return o <= opVirtual }
func (o op) isPure() bool        { return o <= opMetadata }
func (o op) isCommutative() bool { return o >= opAdd && o <= opMulHigh }
func (o op) calls() bool         { return o == opCall || o == opDowncall }
func (o op) isRemovable() bool   { return o <= opNewArray }

// value is an instruction, and its result.
type value struct {
	id     int32
	op     op
	kind   layout.Kind // Int, Long, Float, Double, Ref or Void
	access layout.Kind // what is in memory, or what opNarrow cuts to
	test   test
	action framemap.Action // of a guard or an exit
	// ordered marks a load that must not move or merge, such as a volatile one. fixed marks a load of a final field.
	ordered, fixed bool
	element        bool  // it accesses an array
	inHeap         bool  // the base of a raw access is not null
	mayTrap        bool  // it is a null check that has never failed, so a faulting access may replace it
	deferred       bool  // it is an addition that only frame states use, so deoptimization computes it
	stable         uint8 // dimensions of a known array whose elements can be folded

	aux    int64
	args   []*value
	block  *block
	typ    refType
	object *frontend.Object

	state     *frameState     // a plain access that has one faults on null
	virtuals  []virtualObject // the virtual objects that state refers to
	trapSite  framemap.Position
	sourcePos sourcePos

	kernel      *kernel
	cases       []switchCase
	replacement *value
}

type switchCase struct {
	key       int32
	successor int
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
	for _, list := range [...][]*value{b.phis, b.values, {b.end}} {
		for _, v := range list {
			if !yield(v) {
				return
			}
		}
	}
}

// graph is a method in SSA form.
type graph struct {
	*workspace
	oracle frontend.Oracle
	target frontend.Target
	root   frontend.Body
	entry  int32 // as in Request

	deoptPeriod int // as in Request
	deadline    time.Time
	building    sourcePos // the position that new values get

	blocks      []*block // in reverse postorder, once ordered
	loops       []*loop  // inner ones first
	values      int32
	constants   map[constantKey]*value
	classes     map[layout.Offset]*frontend.ClassDetails
	assumptions []frontend.Assumption
	hotFields   []frontend.HotField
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

// current follows replacements.
func (v *value) current() *value {
	for v.replacement != nil {
		v = v.replacement
	}
	return v
}

// stateUses yields a pointer to each use of a value by v's frame state and virtual objects.
func (v *value) stateUses(yield func(**value) bool) {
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
	for s := v.state; s != nil; s = s.outer {
		if !each(s.values) {
			return
		}
	}
	for _, object := range v.virtuals {
		if !each(object.values) {
			return
		}
	}
}

// stackKind is the kind of a value that is loaded from a variable of that kind.
func stackKind(kind layout.Kind) layout.Kind {
	if kind.Shift() < 2 {
		return layout.Int
	}
	return kind
}
