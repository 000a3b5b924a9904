package jit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/jitfault"
	"github.com/troupe-vm/troupe/internal/jitfault/faulttest"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/ssa"
)

func TestMain(m *testing.M) { os.Exit(faulttest.Main(m)) }

func TestBaselineFaultIsRecordedAndSurvived(t *testing.T) {
	record := filepath.Join(t.TempDir(), "faults")
	t.Setenv(jitfault.Variable, record)
	m := newMachine(t)
	broken := m.compiled(ir.Instr{Op: ir.Goto, C: 100 * ir.InstrSize}) // beyond the end
	if faults := string(must(os.ReadFile(record))); broken.Compiled.Load() != nil || !strings.Contains(faults, "Object.test(II)I: in the baseline compiler") {
		t.Errorf("the record is %q", faults)
	}
	m.expect(returned(3), m.compiled(ir.Instr{Op: ir.IAdd, A: local, B: first, C: second}, returnLocal), 1, 2)
}

func TestOptimizerFaultIsDistinctFromARefusal(t *testing.T) {
	m := newMachine(t)
	optimize := func(body *model.Body) error {
		_, err := ssa.Compile(nil, &ssa.Request{Request: frontend.Request{Body: m.vm.describeBody(body)}}) // its first question panics
		return err
	}
	if err := optimize(m.body(returnLocal)); !isFault(err) {
		t.Errorf("%v is no fault", err)
	}
	if err := optimize(m.body(make([]ir.Instr, ssa.MaxInstructions)...)); err == nil || isFault(err) {
		t.Errorf("a method that is too large gives %v", err)
	}
}
