package jvm

import (
	"math"
	"sync"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/dl"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Math's pow, exp and log are the C library's, which are several times faster than the JDK's port of fdlibm, and closer to
// the true result. The interpreter calls them too, in place of the bytecode, so that a result never depends on the tier.

var libm = sync.OnceValues(func() (mem.Addr, error) { return dl.Open("libm.so.6") })

func (n *Natives) math() methods {
	ofOne := func(f layout.CFunction, name string) thread.Native {
		return func(_ *thread.Thread, a args) (value, error) { return n.callLibm(f, name, a.Slot(0), 0) }
	}
	return methods{"exp": ofOne(layout.CExp, "exp"), "log": ofOne(layout.CLog, "log"), "pow": n.pow}
}

func (n *Natives) pow(_ *thread.Thread, a args) (value, error) {
	switch x, y := math.Float64frombits(a.Slot(0)), math.Float64frombits(a.Slot(2)); {
	case y == 2:
		return model.Double(x * x), nil
	case y == 0.5 && x > 0:
		return model.Double(math.Sqrt(x)), nil
	case math.IsNaN(y) || math.Abs(x) == 1 && math.IsInf(y, 0): // C gives 1 for some of these
		return model.Double(math.Float64frombits(0x7ff8 << 48)), nil
	}
	return n.callLibm(layout.CPow, "pow", a.Slot(0), a.Slot(2))
}

func (n *Natives) callLibm(f layout.CFunction, name string, x, y uint64) (value, error) {
	library, err := libm()
	if err != nil {
		return 0, model.UnsatisfiedLinkError.With("%v", err)
	}
	var call gate.Invocation
	call.Float(x)
	call.Float(y)
	_, result := call.Call(n.shareWithStubs(f, func() mem.Addr { return gate.SymbolIn(library, name) }), nil)
	return value(result), nil
}

// shareWithStubs returns a function of C's, and lets generated code call it from now on.
func (n *Natives) shareWithStubs(f layout.CFunction, find func() mem.Addr) mem.Addr {
	word := n.Space.At(layout.Offset(f)).Atomic64()
	if word.Load() == 0 {
		word.Store(uint64(find()))
	}
	return mem.Addr(word.Load())
}
