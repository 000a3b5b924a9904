package ssa

import (
	"runtime"
	"testing"
	"weak"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// emptyOracle answers only what the optimizer asks about an empty method.
type emptyOracle struct{ frontend.Oracle }

func (*emptyOracle) Profile(uint32) frontend.Profile { return frontend.Profile{} }

func (*emptyOracle) Details(uint32) frontend.Details {
	return frontend.Details{Descriptors: map[uint16]string{0: "()V"}}
}

func TestFrameMapsDoNotKeepTheGraph(t *testing.T) {
	program := &ir.Program{Code: []ir.Instr{{Op: ir.Enter}, {Op: ir.ReturnVoid}}, BCI: []int32{ir.NoBCI, 0}, Frame: ir.Frame{FrameSize: 16}}
	body := frontend.Body{ID: 1, Method: frontend.Method{Static: true, Descriptor: "()V"}, Program: program}
	oracle := new(emptyOracle)
	inGraph := weak.Make(oracle)
	code, err := Compile(oracle, &Request{Request: frontend.Request{Body: body}})
	if err != nil {
		t.Fatal(err)
	}
	frames := code.Frames
	runtime.GC()
	if inGraph.Value() != nil {
		t.Error("installed code would keep all that its compilation has made")
	}
	runtime.KeepAlive(frames)
}
