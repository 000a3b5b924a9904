package jit

import (
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/troupe-vm/troupe/internal/arch/amd64"
	"github.com/troupe-vm/troupe/internal/arch/amd64/disasm"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/jit/internal/baseline"
	baselineamd64 "github.com/troupe-vm/troupe/jit/internal/baseline/amd64"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// newBaseline returns a baseline compiler for this processor.
func newBaseline() *baseline.Compiler { return baseline.New(baselineamd64.New()) }

// processor describes the machine that the VM runs on.
func processor() frontend.Target {
	x := &cpu.X86
	return frontend.Target{
		Popcnt: x.HasPOPCNT, Rounding: x.HasSSE41, FMA: x.HasFMA && x.HasAVX, AVX2: x.HasAVX2 && x.HasBMI1 && x.HasBMI2,
		AES: x.HasAES && x.HasPCLMULQDQ, SHA: x.HasAVX2 && hasSHA(), NullTraps: nextNullHandler != 0,
	}
}

// hasSHA runs CPUID, since package cpu lacks this bit. That is slow under a hypervisor, so it is done once.
var hasSHA = sync.OnceValue(func() bool { return extendedFeatures()&(1<<29) != 0 })

// extendedFeatures returns EBX of CPUID's leaf 7, which every processor with AVX2 has.
func extendedFeatures() uint32

// patchBranch points the branch whose distance is at offset in code, which runs at start, at target.
func patchBranch(code []byte, offset int32, start, target mem.Addr) {
	if !amd64.PatchRel32(code, int(offset), start, target) {
		panic("BUG: jit: the code cache is wider than a branch reaches")
	}
}

func disassemble(code mem.Region) string {
	return disasm.Disassemble(code.Start.Bytes(code.Size), uint64(code.Start))
}

const callOpcode, callSize = 0xe8, 5

// divertReturn overwrites the instruction at offset, to which a call returns, with a call of stub.
// There is always room: the next return address is at least a call further on.
func divertReturn(code []byte, offset int32, start, stub mem.Addr) {
	code[offset] = callOpcode
	patchBranch(code, offset+1, start, stub)
}
