package jit

import (
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

func TestLoopLeavesAtAPollAndIsEnteredAgain(t *testing.T) {
	m := newMachine(t)
	sum := m.compiled(
		ir.Instr{Op: ir.Const, A: local},
		ir.Instr{Op: ir.Loop},
		ir.Instr{Op: ir.IAdd, A: local, B: local, C: first},
		ir.Instr{Op: ir.IAddImm, A: first, B: first, C: -1},
		ir.Instr{Op: ir.IfGtImm, A: first, C: -3 * ir.InstrSize},
		returnLocal)
	m.expect(returned(5050), sum, 100)

	limit := m.context.Limit.Swap(layout.PollLimit)
	m.expect(leftAt(sum, 0), sum, 4)
	*m.fp().Plus(local).U64() = 1000
	entry := sum.Compiled.Load().LoopEntry(2)
	if got := m.resume(m.fp(), entry, 0); got != leftAt(sum, 2) || mem.Addr(m.context.FP) != m.fp() {
		t.Fatalf("one turn ended with %#x", got)
	}
	m.context.Limit.Store(limit)
	if got := m.resume(m.fp(), entry, 0); got != returned(1010) {
		t.Fatalf("the rest ended with %#x", got)
	}
}

func TestSwitches(t *testing.T) {
	m := newMachine(t)
	for _, keys := range [][]int32{{-2, -1, 0, 1, 2}, {-1 << 31, -9, 0, 5, 1<<31 - 1}, {-1 << 31, -1<<31 + 1, -1<<31 + 2, -1<<31 + 3, -1<<31 + 4}} {
		throw := ir.Instr{Op: ir.Throw}
		table := ir.SwitchTable{Keys: keys, Targets: []int32{2, 3, 4, 5, 6}, Default: 7}
		body := m.bodyWith([]ir.SwitchTable{table}, ir.Instr{Op: ir.Switch, A: first}, throw, throw, throw, throw, throw, throw)
		m.Compile(body)
		for i, key := range keys {
			m.expect(leftAt(body, 2+i), body, intSlot(key))
		}
		m.expect(leftAt(body, 7), body, 3)
	}
}

// caller passes its arguments to the method at pool index 1, and adds its first to the result.
func (m *machine) caller(op ir.Op) *model.Body {
	return m.compiled(
		ir.Instr{Op: ir.Move, A: stack0, B: first},
		ir.Instr{Op: ir.Move, A: stack1, B: second},
		ir.Instr{Op: op, Aux: 2, Pool: 1, A: stack0, B: stack2},
		ir.Instr{Op: ir.IAdd, A: local, B: stack0, C: first},
		returnLocal)
}

// finishCall plays the interpreter for a call of callee, which returns result.
func (m *machine) finishCall(got ending, callee *model.Body, result uint64) ending {
	m.Helper()
	fp := mem.Addr(m.context.FP)
	if got != (ending{layout.ExitCall, uint64(callee.Method().Offset())}) || fp != m.fp().Plus(stack2) {
		m.Fatalf("got %#x, want a call of %s", got, callee.Method())
	}
	pc := mem.Addr(*fp.U64())
	if index := m.space.Code.Find(pc).IndexAt(pc); index != 3 {
		m.Fatalf("the return address belongs to instruction %d", index)
	}
	return m.resume(fp+layout.SlotSize, pc, result)
}

func TestInlinedCalleeFallsBackToTheRealCall(t *testing.T) {
	m := newMachine(t)
	divide := m.body(ir.Instr{Op: ir.IDiv, A: local, B: first, C: second}, returnLocal)
	m.pool[1] = model.Constant{Method: divide.Method()}
	caller := m.caller(ir.InvokeStatic)
	m.expect(returned(24), caller, 20, 5)
	if got := m.finishCall(m.call(caller, 20, 0), divide, 100); got != returned(120) {
		t.Fatalf("got %#x", got)
	}
}

func TestCalleeWithACheckAfterAnEffectIsNotInlined(t *testing.T) {
	m := newMachine(t)
	m.pool[2] = model.Constant{Field: m.field(m.object, "I", 8, 0)}
	callee := m.body(
		ir.Instr{Op: ir.PutField, Aux: 'I', Pool: 2, A: second, B: first},
		ir.Instr{Op: ir.IDiv, A: local, B: second, C: second},
		returnLocal)
	m.pool[1] = model.Constant{Method: callee.Method()}
	object := m.instance(m.object)
	m.finishCall(m.call(m.caller(ir.InvokeStatic), slotOf(object), 5), callee, 0)
	if object.Int(8) != 0 {
		t.Fatal("the store came before the call")
	}
}

func TestOverrideOfAnInlinedMethodIsCalled(t *testing.T) {
	m := newMachine(t)
	base, derived := m.class("Base", m.object), m.class("Derived", m.object)
	method := func(c *model.Class) *model.Body {
		body := m.declare(c, "test", "(I)I", 0, m.body(ir.Instr{Op: ir.Return, A: first}).Program())
		body.Method().Metadata.Dispatch, body.Method().Metadata.TableAt = layout.Virtual, layout.ClassVirtualTable
		*mem.Of(&c.Metadata).Plus(layout.ClassVirtualTable).U32() = uint32(body.Method().Offset())
		return body
	}
	m.pool[1] = model.Constant{Method: method(base).Method()}
	override, caller := method(derived), m.caller(ir.InvokeVirtual)

	receiver := slotOf(m.instance(base))
	m.expect(returned(2*receiver), caller, receiver)
	m.expect(leftAt(caller, 3), caller, 0)
	receiver = slotOf(m.instance(derived))
	if got := m.finishCall(m.call(caller, receiver), override, 1); got != returned(receiver+1) {
		t.Fatalf("got %#x", got)
	}
}

func TestInterfaceCallNeedsAFilledEntry(t *testing.T) {
	m := newMachine(t)
	face, class := m.class("Face", m.object), m.class("Class", m.object)
	abstract, target := m.declare(face, "test", "(II)I", classfile.AccStatic, m.body().Program()).Method(), m.body()
	abstract.Metadata.Dispatch, abstract.Metadata.TableAt = layout.Interface, 4
	table := metadata[[2]layout.Offset](m)
	secondaries := mem.Slice[layout.Secondary](m.space.At(class.Metadata.Secondaries), 2)
	secondaries[0].Class, secondaries[1] = m.object.Offset(), layout.Secondary{Class: face.Offset(), Table: layout.Offset(mem.Of(table))}
	m.pool[1] = model.Constant{Class: face, Method: abstract}
	caller := m.caller(ir.InvokeInterface)

	m.expect(leftAt(caller, 3), caller, slotOf(m.instance(m.object)))
	m.expect(leftAt(caller, 3), caller, slotOf(m.instance(class)))
	table[1] = target.Method().Offset()
	m.finishCall(m.call(caller, slotOf(m.instance(class))), target, 0)
}

func TestStaleCodeIsReplacedOnceItsSiteResolves(t *testing.T) {
	m := newMachine(t)
	body := m.compiled(ir.Instr{Op: ir.LoadConstant, Aux: 'I', Pool: 1, A: local}, returnLocal)
	stale, old := ending{layout.ExitStale, leftAt(body, 1).value}, body.Compiled.Load()
	for range staleExits {
		m.expect(stale, body)
		m.Stale(body, 1)
	}
	if body.Compiled.Load() != old {
		t.Fatal("compiled again with nothing to gain")
	}
	m.pool[1] = model.Constant{Bits: 42}
	for range staleExits {
		m.Stale(body, 1)
	}
	m.expect(returned(42), body)
}

func TestNullPassesAnUnresolvedCast(t *testing.T) {
	m := newMachine(t)
	body := m.compiled(ir.Instr{Op: ir.CheckCast, Pool: 1, B: first}, returnFirst)
	m.expect(returned(0), body, 0)
	m.expect(ending{layout.ExitStale, leftAt(body, 1).value}, body, slotOf(m.instance(m.object)))
}

func TestAbstractMethodsStayInterpreted(t *testing.T) {
	m := newMachine(t)
	body := m.declare(m.object, "run", "()V", classfile.AccAbstract, ir.Native(ir.Signature{Descriptor: "()V"}))
	m.Compile(body)
	if body.Compiled.Load() != nil {
		t.Fatal("it was compiled")
	}
}

func TestOnlyTheInitializerUsesAnUnfinishedClass(t *testing.T) {
	m := newMachine(t)
	class := m.class("Slow", m.object)
	class.SetState(model.Initializing)
	m.pool[1] = model.Constant{Class: class}
	body := m.compiled(ir.Instr{Op: ir.New, Pool: 1, A: local}, returnLocal)
	for initializer, proceeds := range map[uint32]bool{layout.NoInitializer: false, threadID + 1: false, threadID: true, 0: true} {
		class.Metadata.Initializer.Store(initializer)
		want := leftAt(body, 1)
		if proceeds {
			want = returned(slotOf(model.Ref(m.context.AllocTop)))
		}
		m.expect(want, body)
	}
}

func TestOptionsSelectAndDescribe(t *testing.T) {
	m := newMachineWith(t, options.JIT{Verbose: true, First: 1, Last: 1, Exclude: options.Patterns{"*.sqrt"}, Dump: options.Patterns{"*.test"}})
	for _, method := range []string{"java/lang/Math.sqrt(D)D", "java/lang/Runtime.freeMemory()J"} {
		if m.native(method).Compiled.Load() != nil {
			t.Errorf("%s was compiled", method)
		}
	}
	for ordinal := range 3 {
		if compiled := m.compiled(ir.Instr{Op: ir.ReturnVoid}).Compiled.Load() != nil; compiled != (ordinal == 1) {
			t.Errorf("ordinal %d: compiled is %v", ordinal, compiled)
		}
	}
	for _, want := range []string{"jit: 1 java/lang/Object.test(II)I: ", "ReturnVoid", "ret"} {
		if !strings.Contains(m.log.String(), want) {
			t.Errorf("no %q in:\n%s", want, &m.log)
		}
	}
}

func TestStaticFinalsOfInitializedClassesAreFolded(t *testing.T) {
	m := newMachine(t)
	class, mirror := m.class("Holder", m.object), m.instance(m.object)
	class.SetLinked(&classfile.File{Major: 69})
	class.SetState(model.Initialized)
	class.Metadata.Mirror = mirror.Narrow()
	for flags, want := range map[uint16]uint64{classfile.AccFinal: 1, 0: 2} {
		m.pool[1] = model.Constant{Field: m.field(class, "I", 16, classfile.AccStatic|flags)}
		mirror.SetInt(16, 1)
		body := m.compiled(ir.Instr{Op: ir.GetStatic, Aux: 'I', Pool: 1, A: local}, returnLocal)
		mirror.SetInt(16, 2)
		m.expect(returned(want), body)
	}
}

func TestInvalidationCancelsOnlyTheCompilationsThatItConcerns(t *testing.T) {
	m := newMachine(t)
	changed, other := m.body(returnLocal), m.body(returnLocal)
	own, inlining, unrelated := newOracle(m.Compiler, nil, changed), newOracle(m.Compiler, nil, other), newOracle(m.Compiler, nil, other)
	inlining.seenBodies = []frontend.Assumption{{Kind: frontend.Inlined, Subject: changed.Method().Offset(), Value: uint64(changed.ID())}}
	m.inFlight = []*oracle{own, inlining, unrelated}
	m.InvalidateBodies("a test", func(body *model.Body) bool { return body == changed })
	if !own.cancelled || !inlining.cancelled || unrelated.cancelled {
		t.Errorf("cancelled: its own %v, one that inlines it %v, another %v", own.cancelled, inlining.cancelled, unrelated.cancelled)
	}
}
