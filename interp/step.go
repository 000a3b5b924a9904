package interp

import (
	"math"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

var errNull, errDivision = model.NullPointerException.New(), model.ArithmeticException.With("/ by zero")

func outOfBounds(index, length int32) *model.Throw {
	return model.ArrayIndexOutOfBoundsException.With("Index %d out of bounds for length %d", index, length)
}

func failedCast(actual, wanted *model.Class) *model.Throw {
	return model.ClassCastException.With("class %s cannot be cast to class %s (%s)", actual, wanted, classloader.DescribeModules(actual, wanted))
}

func (a *activation) ref(f thread.Frame, slot int32) model.Ref {
	return a.t.Widen(frame(f.FP).ref(slot))
}

// produce completes an instruction that has a result.
func (a *activation) produce(f thread.Frame, kind layout.Kind, v model.Value, err error) error {
	if err != nil {
		return err
	}
	*f.Slot(f.Instr().A) = v.Slot(kind)
	return a.advance()
}

// step executes the instruction that the top frame is at, as it was lowered.
func (a *activation) step(f thread.Frame, in *ir.Instr) error {
	fp := frame(f.FP)
	switch in.Op {
	case ir.Enter, ir.Loop:
		return a.check(f)
	case ir.Return, ir.ReturnRef, ir.ReturnVoid:
		a.leave(f.FP, fp.bits(in.A))
		return nil
	case ir.CallNative:
		return a.callNative(f)
	case ir.Throw, ir.MonitorEnter, ir.MonitorExit:
		return a.useObject(in.Op, a.ref(f, in.A))
	case ir.NoteLock, ir.ForgetLock, ir.CheckLocks:
		return a.listLocks(f, in)
	case ir.IDiv, ir.IRem, ir.LDiv, ir.LRem:
		return errDivision
	case ir.FRem:
		return a.produce(f, layout.Float, model.Float(float32(math.Mod(float64(fp.f(in.B)), float64(fp.f(in.C))))), nil)
	case ir.DRem:
		return a.produce(f, layout.Double, model.Double(math.Mod(fp.d(in.B), fp.d(in.C))), nil)
	case ir.ArrayLength:
		return errNull
	case ir.LoadByte, ir.LoadChar, ir.LoadShort, ir.LoadWord, ir.LoadWide, ir.StoreByte, ir.StoreShort, ir.StoreWord, ir.StoreWide, ir.StoreRef:
		return a.accessArray(f, in)
	case ir.InvokeBasic, ir.LinkToSpecial, ir.LinkToVirtual, ir.LinkToNative:
		return a.link(f, in)
	case ir.CheckCast, ir.InstanceOf:
		if a.ref(f, in.B) == model.Null { // the class is not even resolved
			if in.Op == ir.InstanceOf {
				fp.set(in.A, 0)
			}
			return a.advance()
		}
	}
	site, err := a.resolve(f, in)
	if err != nil {
		return err
	}
	return a.stepResolved(f, in, site)
}

func (a *activation) stepResolved(f thread.Frame, in *ir.Instr, site model.Constant) error {
	switch in.Op {
	case ir.LoadConstant, ir.LoadMirror, ir.LoadAppendix:
		if site.Object == 0 {
			return a.produce(f, in.Kind(), site.Bits, nil)
		}
		return a.produce(f, layout.Ref, site.Object.Value(), nil)
	case ir.GetField, ir.PutField, ir.GetStatic, ir.PutStatic:
		return a.accessField(f, in, site.Field)
	case ir.New:
		object, err := a.Heap.New(a.t, site.Class)
		return a.produce(f, layout.Ref, object.Value(), err)
	case ir.NewArray:
		array, err := a.Heap.NewArray(a.t, site.Class, frame(f.FP).i(in.B))
		return a.produce(f, layout.Ref, array.Value(), err)
	case ir.NewMultiArray:
		lengths := make([]int32, in.Aux)
		for i := range lengths {
			lengths[i] = frame(f.FP).i(in.B - int32(i)*layout.SlotSize)
		}
		array, err := a.NewMultiArray(a.t, site.Class, lengths)
		if err = a.produce(f, layout.Ref, array.Value(), err); err == nil { // baseline code leaves only this instruction
			a.enterBaseline(a.t.Top(), f.Body.Compiled.Load())
		}
		return err
	case ir.InstanceOf:
		return a.produce(f, layout.Int, model.Bool(site.Class.IsInstance(a.ref(f, in.B))), nil)
	case ir.CheckCast:
		return a.checkCast(in, a.Space.ClassOf(a.ref(f, in.B)), site.Class)
	}
	return a.invoke(f, in, site)
}

func (a *activation) checkCast(in *ir.Instr, actual, wanted *model.Class) error {
	switch {
	case actual.IsSubtypeOf(wanted):
		return a.advance()
	case in.ChecksReceiver():
		return model.IllegalAccessError.With("Receiver class %s must be the current class or a subtype of interface %s", actual, wanted)
	}
	return failedCast(actual, wanted)
}

func (a *activation) useObject(op ir.Op, object model.Ref) (err error) {
	switch {
	case object == model.Null:
		return errNull
	case op == ir.Throw:
		return a.t.Throw(object)
	case op == ir.MonitorEnter:
		err = a.t.MonitorEnter(object, a.Engine)
	default:
		err = a.t.Unlock(object)
	}
	if err != nil {
		return err
	}
	return a.advance()
}

// accessArray is reached to throw, or to store an array in an array of arrays.
func (a *activation) accessArray(f thread.Frame, in *ir.Instr) error {
	array, index := a.ref(f, in.B), frame(f.FP).i(in.C)
	if array == model.Null {
		return errNull
	}
	if index < 0 || index >= array.Len() {
		return outOfBounds(index, array.Len())
	}
	value := a.ref(f, in.A)
	if !a.Space.ClassOf(array).Element().IsInstance(value) {
		return model.ArrayStoreException.With("%s", a.Space.ClassOf(value))
	}
	array.SetElement(index, value)
	return a.advance()
}

func (a *activation) accessField(f thread.Frame, in *ir.Instr, field *model.Field) error {
	var object model.Ref
	if !field.IsStatic() {
		if object = a.ref(f, in.B); object == model.Null {
			return errNull
		}
	}
	if in.Op.Defines() {
		return a.produce(f, in.Kind(), field.Get(object), nil)
	}
	field.Set(object, model.FromSlot(a.Space.Base, *f.Slot(in.A), in.Kind()))
	mem.Fence() // it may be volatile
	return a.advance()
}

// NewMultiArray makes nested arrays of the given lengths, outermost first.
func (e *Engine) NewMultiArray(t *thread.Thread, c *model.Class, lengths []int32) (model.Ref, error) {
	for _, length := range lengths {
		if length < 0 {
			return model.Null, model.NegativeArraySizeException.With("%d", length)
		}
	}
	if array := e.Heap.NewSmallArrays(t, c, lengths); array != model.Null {
		return array, nil
	}
	array, err := e.Heap.NewArray(t, c, lengths[0])
	if err != nil || len(lengths) == 1 {
		return array, err
	}
	defer t.CloseScope(t.OpenScope())
	outer := t.Hold(array)
	for i := range lengths[0] {
		inner, err := e.NewMultiArray(t, c.Element(), lengths[1:])
		if err != nil {
			return model.Null, err
		}
		outer.Get().SetElement(i, inner)
	}
	return outer.Get(), nil
}
