package ssa

import (
	"io"
	"slices"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// lowering translates the graph into the machine IR, which is the same for every instruction set. Most values become one
// instruction. It also chooses addressing modes, adds write barriers and fences, and passes arguments.
type lowering struct {
	*graph
	f      *backend.Func
	vregs  []*backend.VReg // by value ID
	lowers []*backend.Block
	scopes map[*frameState]*backend.Scope
	// origins has a scope without values for each inlined call. Its own state may be out of date if no safepoint has it.
	origins map[*frameState]*backend.Scope
	held    map[heldKey]*backend.VReg
	leaves  map[*loop]bool // the loops that have no inner loop, and seldom make a call

	block  *block
	origin backend.Origin
	newest *value // an object that was allocated since the last safepoint
}

// heldKey names a constant, or the address of an object, that is kept in a register during a loop.
type heldKey struct {
	*loop
	*value
	derived bool
}

func (g *graph) generate(r *Request) *frontend.Code {
	g.layOut()
	f := &g.machineCode
	f.Body, f.Entry, f.Room, f.Check, f.Tick = &g.root, g.entry, g.stackNeeded, r.Check, g.checkTime
	l := &lowering{
		graph: g, f: f, vregs: f.NewList(int(g.values) + 1), lowers: make([]*backend.Block, len(g.blocks)),
		scopes: map[*frameState]*backend.Scope{}, origins: map[*frameState]*backend.Scope{}, held: map[heldKey]*backend.VReg{}, leaves: map[*loop]bool{},
	}
	l.lowerBlocks()
	for _, l.block = range g.blocks {
		g.checkTime()
		l.newest = nil
		for v := range l.block.all {
			l.origin = backend.Origin{Position: v.sourcePos.Position, Call: l.originOf(v.sourcePos.call)}
			l.lower(v)
		}
	}

	if r.Dump != nil {
		_, _ = io.WriteString(r.Dump, "after allocating registers:\n")
	}
	code := backend.Compile(f, g.isa, r.Dump)
	code.Assumptions, code.HotFields = g.assumptions, g.hotFields
	return code
}

func (l *lowering) lowerBlocks() {
	const spare = 4
	loops := map[*loop]*backend.Loop{}
	for _, each := range slices.Backward(l.loops) {
		loops[each] = &backend.Loop{Parent: loops[each.parent]}
		l.leaves[each], l.leaves[each.parent] = each.callShare() < hoistShare, false
	}
	for _, b := range l.blocks {
		lowered := l.f.NewBlock(b.frequency, len(b.values)+spare)
		l.lowers[b.id], lowered.Loop, lowered.Cold = lowered, loops[b.loop], b.cold
		if b.isHeader() {
			lowered.Loop.Header = lowered
		}
	}
	for _, b := range l.blocks {
		for _, pred := range b.preds {
			l.lowers[b.id].Preds = append(l.lowers[b.id].Preds, l.lowers[pred.id])
		}
		for _, next := range b.succs {
			l.lowers[b.id].Succs = append(l.lowers[b.id].Succs, l.lowers[next.id])
		}
	}
}

func (l *lowering) originOf(call *frameState) *backend.Scope {
	if call != nil && l.origins[call] == nil {
		l.origins[call] = l.f.NewScope(call.Position, nil, l.originOf(call.outer))
	}
	return l.origins[call]
}

func (l *lowering) vreg(v *value) *backend.VReg {
	if l.vregs[v.id] == nil {
		r := backend.VReg{Kind: v.kind}
		switch {
		case v.deferred:
			r.Form, r.Base, r.Bits = backend.Sum, l.vreg(v.args[0]), v.args[1].aux
		case v.op.isConstant():
			r.Form, r.Bits = [...]backend.Form{backend.Constant, backend.Object, backend.Class, backend.Method, backend.Virtual}[v.op], v.aux
		case v.kind == vector:
			r.Width = v.width
		}
		l.vregs[v.id] = l.f.NewVReg(r)
	}
	return l.vregs[v.id]
}

// operand is vreg for an argument. A constant that takes an instruction to make is made ahead of a busy loop.
func (l *lowering) operand(v *value) *backend.VReg {
	costly := v.op == opObject || v.op == opConst && (v.isFloat() || v.aux != int64(int32(v.aux)))
	if costly && l.inBusyLoop() {
		return l.hold(v, false, *l.vreg(v))
	}
	return l.vreg(v)
}

func (l *lowering) inBusyLoop() bool {
	loop := l.block.loop
	return l.leaves[loop] && !l.block.cold && l.block.frequency >= hoistShare*loop.header.frequency
}

func (l *lowering) hold(v *value, derived bool, form backend.VReg) *backend.VReg {
	key := heldKey{l.block.loop, v, derived}
	if l.held[key] == nil {
		l.held[key] = l.f.NewVReg(form)
		before := l.lowers[key.preheader().id]
		before.Instrs = slices.Insert(before.Instrs, len(before.Instrs)-1, l.f.NewInstr(backend.Materialize, form.Kind, l.held[key]))
	}
	return l.held[key]
}

func (l *lowering) emit(o backend.Op, kind layout.Kind, result *backend.VReg, args ...*backend.VReg) *backend.Instr {
	in, to := l.f.NewInstr(o, kind, result, args...), l.lowers[l.block.id]
	in.Origin, to.Instrs = l.origin, append(to.Instrs, in)
	return in
}

func (l *lowering) result(v *value) *backend.VReg {
	if v.kind == layout.Void {
		return nil
	}
	return l.vreg(v)
}

// direct emits v's own machine operation.
func (l *lowering) direct(v *value) *backend.Instr {
	args := l.f.NewList(len(v.args))
	for i, arg := range v.args {
		args[i] = l.operand(arg)
	}
	in := l.emit(ops[v.op].machine, v.kind, l.result(v), args...)
	in.Test, in.Order, in.Aux = v.test, v.order, v.aux
	if v.width != 0 {
		in.Kind, in.From, in.Width = v.access, v.from, v.width
	} else if v.op == opNarrow || v.op == opCopy {
		in.From = v.access
	}
	return in
}

func (l *lowering) lower(v *value) {
	switch v.op {
	case opPhi:
		phi := backend.Phi{VReg: l.vreg(v), Args: l.f.NewList(len(v.args))}
		for i, arg := range v.args {
			phi.Args[i] = l.vreg(arg)
		}
		l.lowers[l.block.id].Phis = append(l.lowers[l.block.id].Phis, phi)
	case opParam:
		l.f.Params = append(l.f.Params, backend.Param{VReg: l.vreg(v), Slot: int32(v.aux)})
	case opClassOf, opLength, opMetadata, opContext, opPending, opSetContext:
		l.word(v)
	case opLoad, opLoadElement, opLoadRaw, opStore, opStoreElement, opStoreRaw, opExchange, opFetchAndAdd, opSwap:
		l.access(v)
	case opIsSubtype, opFindInterface:
		l.search(v)
	case opNew, opNewArray:
		l.allocate(v)
	case opPublish:
		l.emit(backend.Fence, 0, nil).Order = backend.Publish
	case opCall, opDowncall:
		l.call(v)
	case opSwitch:
		l.direct(v).Cases = v.cases
	case opGuard, opExit, opPoll, opLock, opUnlock, opRaise, opFillTrace, opThrow:
		action := [opCount]framemap.Action{
			opGuard: v.action, opExit: v.action, opPoll: framemap.Poll, opLock: framemap.Lock, opUnlock: framemap.Unlock,
			opRaise: framemap.Raise, opFillTrace: framemap.FillTrace, opThrow: framemap.Throw,
		}[v.op]
		l.direct(v).Safepoint = l.safepoint(v, action)
	default:
		l.direct(v)
	}
}

// word lowers an access to one of the VM's own words.
func (l *lowering) word(v *value) {
	var in *backend.Instr
	at := backend.Address{Space: backend.InContext, Offset: int32(v.aux)}
	switch v.op {
	case opSetContext:
		in = l.emit(backend.Store, v.args[0].kind, nil, nil, nil, l.vreg(v.args[0]))
	case opContext, opPending:
		in = l.emit(backend.Load, v.kind, l.vreg(v), nil, nil)
	case opMetadata:
		in, at.Space = l.emit(backend.Load, v.kind, l.vreg(v), l.vreg(v.args[0]), nil), backend.InMetadata
		if at.Offset == layout.ClassInitializer {
			in.Order = backend.Acquire
		}
	default:
		in, at = l.emit(backend.Load, v.kind, l.vreg(v), l.operand(v.args[0]), nil), backend.Address{Offset: layout.ObjectClass}
		if v.op == opLength {
			at.Offset = layout.ArrayLength
		}
	}
	if in.Address = at; v.state != nil {
		in.Safepoint = l.safepoint(v, framemap.UncommonTrap)
	}
}

// addressing chooses the mode of an access.
func (l *lowering) addressing(v *value) (at backend.Address, base, index *backend.VReg) {
	object := v.args[0]
	if !v.op.isAtomic() {
		at.Offset = int32(v.aux)
	}
	switch {
	case v.op == opLoad || v.op == opStore:
		return at, l.operand(object), nil
	case v.op == opLoadElement || v.op == opStoreElement:
		at.Shift = v.elementKind().Shift()
	case object.is(0):
		at.Space = backend.InNative
		return at, l.vreg(v.args[1]), nil
	case !v.inHeap:
		at.Space = backend.InEither
		return at, l.vreg(object), l.vreg(v.args[1])
	case v.args[1].op == opConst && at.Offset == 0 && v.args[1].aux == int64(int32(v.args[1].aux)):
		at.Offset = int32(v.args[1].aux)
		return at, l.operand(object), nil
	}
	if l.inBusyLoop() && !l.block.loop.varies(object) {
		at.Space = backend.InDerived
		return at, l.hold(object, true, backend.VReg{Kind: layout.Long, Form: backend.Derived, Base: l.vreg(object)}), l.vreg(v.args[1])
	}
	return at, l.vreg(object), l.vreg(v.args[1])
}

func (l *lowering) access(v *value) {
	at, base, index := l.addressing(v)
	args := append(l.f.NewList(4)[:0], base, index)
	if v.op == opExchange {
		args = append(args, l.vreg(v.args[2]))
	}
	if v.op >= opStore {
		args = append(args, l.operand(v.last()))
	}
	o := ops[v.op].machine
	if v.op == opLoadRaw && len(v.args) > 2 {
		o, args = backend.LoadMasked, append(args, l.vreg(v.args[2]))
	} else if v.op == opStoreRaw && len(v.args) > 3 {
		o, args = backend.StoreMasked, append(args, l.vreg(v.args[2]))
	}
	in := l.emit(o, v.access, l.result(v), args...)
	in.Address, in.Order, in.Width, in.From = at, v.order, v.width, v.from
	if v.op == opExchange {
		in.Aux = v.aux
	}
	if v.state != nil && at.Space >= backend.InNative {
		in.Safepoint = l.safepoint(v, framemap.Deoptimize) // a mapped file may fault
	} else if v.state != nil {
		in.Safepoint = l.safepoint(v, framemap.UncommonTrap)
	}
	// The newest object is young, or else the runtime has marked its cards.
	if v.op >= opStore && v.access == layout.Ref && !v.last().is(0) && v.args[0] != l.newest {
		l.emit(backend.MarkCard, 0, nil, base, index).Address = at
	}
}

// search lowers a question about a class's supertypes.
func (l *lowering) search(v *value) {
	in := l.direct(v)
	if v.args[1].op != opClass {
		return
	}
	super := l.class(layout.Offset(v.args[1].aux))
	if v.op == opIsSubtype && super.Interface {
		in.Op = backend.HasSecondary
	}
	in.Aux, in.Address.Offset = int64(super.SecondaryBit), int32(v.aux)
}

func (l *lowering) allocate(v *value) {
	in, class := l.direct(v), l.class(v.typ.class)
	switch in.Safepoint = l.safepoint(v, framemap.Allocate); {
	case v.op == opNew:
		in.Aux, l.newest = int64(class.Size), v
	case len(v.args) > 2:
		in.Op = backend.Serve
	default:
		in.Aux, in.Kind = layout.ArrayData, integerLane(1<<class.ElementShift)
	}
	l.emit(backend.Fence, 0, nil).Order = backend.Publish // or another thread might find no class in it
}

func (l *lowering) call(v *value) {
	o, registers := ops[v.op].machine, 0
	if v.op == opCall && v.inStack {
		o = backend.Call
	} else if v.op == opCall {
		registers = min(int(v.aux), len(l.isa.Convention().Arguments))
	}
	args, slot := l.f.NewList(1+registers), int(v.aux)
	args[0] = l.vreg(v.args[0])
	for _, arg := range v.args[1:] {
		if slot <= registers {
			args[slot] = l.vreg(arg)
		} else {
			l.emit(backend.StoreArgument, arg.kind, nil, l.vreg(arg)).Aux = int64(slot - 1)
		}
		slot -= arg.kind.Slots()
	}
	in := l.emit(o, v.kind, l.result(v), args...)
	in.Aux, in.Safepoint = v.aux, l.safepoint(v, v.action)
}

func (l *lowering) safepoint(v *value, action framemap.Action) *backend.Safepoint {
	if action.Collects() {
		l.newest = nil
	}
	p := l.f.NewSafepoint(backend.Safepoint{Action: action, TrapSite: v.trapSite, Scope: l.scope(v.state)})
	for _, object := range v.virtuals {
		p.Objects = l.describe(p.Objects, object)
	}
	return p
}

func (l *lowering) scope(s *frameState) *backend.Scope {
	if s == nil {
		return nil
	}
	lowered := l.scopes[s]
	if lowered == nil {
		lowered = l.f.NewScope(s.Position, s.slots, l.scope(s.outer))
		for i, v := range s.values {
			lowered.Values[i] = l.vreg(v)
		}
		l.scopes[s] = lowered
	}
	return lowered
}

// describe appends a virtual object to a safepoint's. The box of a vector is two.
func (l *lowering) describe(objects []backend.VirtualObject, virtual virtualObject) []backend.VirtualObject {
	allocation, locks := virtual.allocation, virtual.values[len(virtual.fields)]
	if locks.op != opConst {
		decline("its locking is not balanced")
	}
	object := backend.VirtualObject{Name: l.vreg(allocation), Class: allocation.typ.class, Locks: int32(locks.aux)}
	for i, f := range virtual.fields {
		object.Fields = append(object.Fields, backend.Field{Offset: f.offset, Kind: f.kind, Value: l.vreg(virtual.values[i])})
	}
	switch {
	case len(allocation.args) == 2:
		object.Length = int32(allocation.args[1].aux)
	case len(allocation.args) < 2:
	case allocation.args[2].op == opObject:
		object.Cache = l.vreg(allocation.args[2])
	default:
		lanes, name := virtual.values[0], l.f.NewVReg(backend.VReg{Kind: layout.Ref, Form: backend.Virtual})
		array := backend.VirtualObject{Name: name, Class: layout.Offset(allocation.args[2].aux), Length: int32(lanes.lanes())}
		for n := range array.Length {
			array.Fields = append(array.Fields, backend.Field{
				Offset: layout.ArrayData + n<<allocation.from.Shift(), Kind: allocation.from, From: uint8(n) << lanes.access.Shift(), Value: l.vreg(lanes),
			})
		}
		object.Fields[0].Kind, object.Fields[0].Value, objects = layout.Ref, name, append(objects, array)
	}
	return append(objects, object)
}
