package interp

import (
	"errors"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// resolve returns what an instruction refers to, with its class initialized if it must be.
func (a *activation) resolve(f thread.Frame, in *ir.Instr) (site model.Constant, err error) {
	if err = a.resolveReference(f, in); err != nil {
		return site, err
	}
	if site, err = a.site(f.Body, f.Index); err != nil {
		return site, err
	}
	if c := needsInitialized(in, site); c != nil {
		// Until its initializer ends, other threads must wait here too.
		reshapes := a.Space.Reshapes
		if err := a.Classes.Initialize(a.t, c); err == nil && reshapes != a.Space.Reshapes {
			return a.resolve(f, in)
		} else if err != nil || c.State() != model.Initialized {
			return site, err
		}
	}
	if instrAt(f.Body.InstrAt(f.Index)).Op == in.Op && !staysSlow(f.Body, in.Op, site) {
		quicken(f.Body, f.Index, site)
	}
	return site, nil
}

// resolveReference does the part that may load classes and run Java code.
func (a *activation) resolveReference(f thread.Frame, in *ir.Instr) error {
	if in.Op == ir.LoadAppendix {
		_, err := a.Classes.LinkSite(a.t, f.Body, f.Index)
		return err
	}
	if in.Pool == 0 || in.Op == ir.InvokeLinked {
		return nil
	}
	constant, err := a.Classes.Resolve(a.t, f.Body.Pool(), in.Pool)
	if err == nil && in.Op == ir.NewArray {
		_, err = a.Classes.ArrayOf(a.t, constant.Class)
	}
	return err
}

func needsInitialized(in *ir.Instr, site model.Constant) *model.Class {
	switch in.Op {
	case ir.GetStatic, ir.PutStatic:
		return site.Field.Class()
	case ir.InvokeStatic:
		return site.Method.Class()
	case ir.New:
		return site.Class
	}
	return nil
}

func staysSlow(body *model.Body, op ir.Op, site model.Constant) bool {
	return op == ir.InvokeSpecial && registersFinalizer(body.Method(), site.Method)
}

// Peek tells a compiler what an instruction refers to, if that is known and the
// instruction links. It loads nothing and never waits.
func (e *Engine) Peek(body *model.Body, index int32) (model.Constant, bool) {
	site, err := e.site(body, index)
	return site, err == nil && !staysSlow(body, body.Op(index), site)
}

var errUnresolved = errors.New("BUG: an instruction is used before it is resolved")

// site applies an instruction's own linking rules (JVMS 6.5) to its resolved reference.
func (e *Engine) site(body *model.Body, index int32) (model.Constant, error) {
	in, c := body.Instr(index), body.Method().Class()
	var site model.Constant
	var resolved bool
	switch {
	case in.Op == ir.LoadMirror:
		return model.Constant{Class: c, Object: c.MirrorRoot()}, nil
	case in.Op == ir.NewArray && in.Pool == 0:
		return model.Constant{Class: e.Space.Known.ArrayOf(in.Kind())}, nil
	case in.Op == ir.LoadAppendix:
		site, resolved = body.Site(index)
	case in.Op == ir.InvokeLinked:
		site, resolved = body.Site(index - 1)
	default:
		site, resolved = body.Pool().Get(in.Pool)
	}
	if !resolved || site.Failure != 0 {
		return model.Constant{}, errUnresolved
	}
	var err error
	switch in.Op {
	case ir.GetField, ir.PutField, ir.GetStatic, ir.PutStatic:
		err = checkFieldUse(body.Method(), in.Op, site.Field)
	case ir.New:
		if site.Class.Is(classfile.AccAbstract | classfile.AccInterface) {
			err = model.InstantiationError.With("%s", site.Class)
		} else if site.Class == e.Space.Known.Class {
			err = model.IllegalAccessError.With("%s", site.Class)
		}
	case ir.NewArray:
		if site.Class = site.Class.Array.Load(); site.Class == nil {
			err = errUnresolved
		}
	case ir.InvokeStatic, ir.InvokeVirtual, ir.InvokeInterface, ir.InvokeSpecial:
		if err = classloader.CheckStatic(site.Method, in.Op == ir.InvokeStatic); err == nil && in.Op == ir.InvokeSpecial {
			site.Method, err = classloader.SelectSpecial(c, site.Class, site.Method)
		}
	}
	return site, err
}

func checkFieldUse(user *model.Method, op ir.Op, f *model.Field) error {
	sort, initializer := "non-static", "<init>"
	static := op == ir.GetStatic || op == ir.PutStatic
	if static {
		sort, initializer = "static", "<clinit>"
	}
	const strictFinalsSince = 53
	switch {
	case f.IsStatic() != static:
		return model.IncompatibleClassChangeError.With("Expected %s field %s.%s", sort, f.Class(), f.Name())
	case op.Defines() || !f.Is(classfile.AccFinal):
	case f.Class() != user.Class():
		return model.IllegalAccessError.With("Update to %s final field %s.%s attempted from a different class (%s) than the field's declaring class",
			sort, f.Class(), f.Name(), user.Class())
	case user.Name() != initializer && f.Class().File().Major >= strictFinalsSince:
		return model.IllegalAccessError.With("Update to %s final field %s.%s attempted from a different method (%s) than the initializer method %s ",
			sort, f.Class(), f.Name(), user.Name(), initializer)
	}
	return nil
}

// quicken rewrites a resolved instruction. The new
// operands go in fields that the loop does not read in the old form, and the operation is
// stored last, so a thread that races sees one form or the other.
func quicken(body *model.Body, index int32, site model.Constant) {
	in := body.Instr(index)
	switch in.Op {
	case ir.LoadConstant, ir.LoadMirror, ir.LoadAppendix:
		in.Op, in.C = ir.LoadRoot, int32(site.Object.Offset())
		if site.Object == 0 {
			in.Op, in.B, in.C = ir.Const, int32(site.Bits), int32(site.Bits>>32)
		}
	case ir.GetField, ir.PutField:
		in.Op, in.C = fieldOp(in.Op, site.Field), site.Field.Offset
	case ir.GetStatic, ir.PutStatic:
		in.Op, in.B, in.C = fieldOp(in.Op, site.Field), int32(site.Field.Class().Offset()), site.Field.Offset
	case ir.New:
		in.Op, in.B, in.C = ir.NewQuick, site.Class.Metadata.Size, int32(site.Class.Offset())
	case ir.NewArray:
		in.Op, in.C = ir.NewArrayQuick, int32(site.Class.Offset())
	case ir.CheckCast:
		in.Op, in.C = ir.CheckCastQuick, int32(site.Class.Offset())
	case ir.InstanceOf:
		in.Op, in.C = ir.InstanceOfQuick, int32(site.Class.Offset())
	case ir.NewMultiArray:
		return
	default:
		if in.Op != ir.InvokeInterface || site.Method.Class() == site.Class && site.Method.Metadata.Dispatch == layout.Interface {
			in.Op, in.C = callOp(&in, site.Method)
		} else if pair, err := body.Method().Class().LoaderData().Arena.Allocate(mem.SizeOf[checkedCall]()); err == nil {
			*mem.At[checkedCall](pair) = checkedCall{uint32(site.Class.Offset()), uint32(site.Method.Offset())}
			in.Op, in.C = ir.CallChecked, int32(layout.Offset(pair))
		}
	}
	at := body.InstrAt(index)
	instrAt(at).B, instrAt(at).C = in.B, in.C
	at.Atomic32().Store(uint32(in.Op) | uint32(in.Aux)<<8 | uint32(in.Pool)<<16)
}

func fieldOp(op ir.Op, f *model.Field) ir.Op {
	bySize := func(small, word, wide ir.Op) ir.Op { return [...]ir.Op{small, small, word, wide}[f.Kind().Shift()] }
	switch volatile := f.Is(classfile.AccVolatile); {
	case op == ir.GetField:
		return bySize(ir.GetSmall, ir.GetWord, ir.GetWide)
	case op == ir.GetStatic:
		return bySize(ir.GetStaticSmall, ir.GetStaticWord, ir.GetStaticWide)
	case op == ir.PutStatic && volatile:
		return ir.PutStaticVolatile
	case op == ir.PutStatic:
		return ir.PutStaticPlain
	case volatile:
		return ir.PutVolatile
	case f.Kind() == layout.Ref:
		return ir.PutRef
	}
	return bySize(ir.PutSmall, ir.PutWord, ir.PutWide)
}

// checkedCall is the interface that a call names, and a method whose dispatch does not test for it.
type checkedCall struct{ named, method uint32 }

func callOp(in *ir.Instr, m *model.Method) (ir.Op, int32) {
	switch {
	case m.Result() == layout.Double && m.Intrinsic().ID == intrinsic.Sqrt: // the first test spares most calls the search
		return ir.Sqrt, 0
	case m.IsStatic() && !in.OnHandle():
		return ir.CallStatic, int32(m.Offset())
	case in.Op == ir.InvokeSpecial || m.Metadata.Dispatch == layout.Direct:
		return ir.CallDirect, int32(m.Offset())
	case m.Metadata.Dispatch == layout.Virtual:
		return ir.CallVirtual, m.Metadata.TableAt
	}
	return ir.CallInterface, int32(m.Offset())
}

// Unquicken makes the chosen instructions of a body resolve again. It reports whether
// it chose any. The world must be stopped.
func (e *Engine) Unquicken(body *model.Body, chosen func(*ir.Instr) bool) (found bool) {
	invariant.WorldStopped()
	code, in := body.Instructions(), new(ir.Instr)
	for i := range body.Len() {
		if *in = body.Instr(i); in.Pool != 0 && chosen(in) {
			found = true
			if code[i].Op != ir.Trap { // which stands for the unresolved form
				code[i] = *in
			}
		}
	}
	return found
}
