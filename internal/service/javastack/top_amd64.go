package javastack

import (
	"runtime"
	"strings"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// mostPushed is how much a stub or a routine puts below its return address.
const mostPushed = framemap.SaveArea + 256

// InInterpreter reports whether pc is in the interpreter's loop, into which all that it calls is inlined.
func InInterpreter(pc mem.Addr) bool { return strings.Contains(goFunction(pc), "/interp.interpret[") }

func goFunction(pc mem.Addr) string {
	if f := runtime.FuncForPC(uintptr(pc)); f != nil {
		return runtime.FuncForPC(f.Entry()).Name()
	}
	return ""
}

func (w *Walker) findTop() bool {
	r := w.Registers
	pc, sp := mem.Addr(r.PC), w.moved(r.SP)
	switch code := w.view.Space.Code.Find(pc); {
	case code != nil:
		return w.inCode(code, pc, sp)
	case w.readable(sp) && w.inStub(sp):
		return true
	case InInterpreter(pc): // the context's frame is out of date while the interpreter runs
		return w.inRegisters()
	case goFunction(pc) == "runtime.asyncPreempt" && w.inRegisters(): // Go's own signal may have come just before
		return true
	}
	return w.try(w.fromContext) || w.try(w.leavingCode) || w.try(w.enteringCode)
}

// inCode starts from compiled code that is at pc, with that stack pointer.
func (w *Walker) inCode(code *model.Compiled, pc, sp mem.Addr) bool {
	at := func(fp mem.Addr) bool {
		return w.try(func() bool { return w.above(thread.FrameAt(code.Body, fp, 0)) })
	}
	return w.try(func() bool {
		if fp, made := w.addCompiled(code, pc, sp); made && at(fp) {
			return true
		}
		for fp := sp; fp < sp+mostPushed && w.readable(fp); fp += layout.SlotSize {
			if *fp.U64() != 0 && at(fp) {
				return true
			}
		}
		return false
	})
}

// addCompiled adds the frames that pc stands for, and returns their frame pointer if it has been set up.
func (w *Walker) addCompiled(code *model.Compiled, pc, sp mem.Addr) (fp mem.Addr, made bool) {
	offset := int32(pc - code.Code.Start)
	if code.Frames == nil {
		body := code.Body
		index, start := framemap.InstructionAt(code.Code.Start.Bytes(code.Code.Size), int(body.Len()), offset)
		w.frames = append(w.frames, Frame{Body: code.Body, Index: index, PC: pc, Tier: Baseline})
		if w.stopsAt(pc, true) && body.Op(index) != ir.LinkToNative { // the callee has had the frame register
			return sp.Plus(-body.Instr(index).B - layout.SlotSize), true
		}
		return w.moved(w.Registers.BP), index > 0 || index == 0 && offset > start || index == framemap.NoIndex && start > 0
	}
	pcMap := &code.Frames.PCMap
	number, index := pcMap.At(offset)
	if number == framemap.Frameless {
		w.frames = append(w.frames, Frame{Body: code.Body, Index: index, PC: pc, Tier: Optimized})
		return 0, false
	}
	for number != 0 {
		inlined := pcMap.Bodies[number-1]
		body := w.view.Space.BodyAt(inlined.Body)
		if index >= body.Len() || inlined.Caller >= number {
			panic("the body has been replaced")
		}
		w.frames = append(w.frames, Frame{Body: body, Index: index, PC: pc, Tier: Optimized, Inlined: inlined.Caller != 0})
		number, index = inlined.Caller, inlined.Call
	}
	return sp.Plus(code.Frames.FrameSize), true
}

// inStub starts from the return address of something that runs on the Java stack and is no method.
func (w *Walker) inStub(sp mem.Addr) bool {
	for at := sp; at < sp+mostPushed && w.readable(at); at += layout.SlotSize {
		pc := mem.Addr(*at.U64())
		if pc != 0 && w.try(func() bool { return w.above(thread.Frame{FP: at}) }) {
			return true
		}
		if code := w.view.Space.Code.Find(pc); code != nil && w.inCode(code, pc-1, at+layout.SlotSize) {
			return true
		}
	}
	return false
}

// inRegisters looks for two registers that agree: a frame, and an instruction of its body.
func (w *Walker) inRegisters() bool {
	registers := w.Registers.General()
	for _, fp := range registers {
		if !w.readable(w.moved(fp) - layout.FrameHeader) {
			continue
		}
		for _, pc := range registers {
			if w.view.Space.Contains(mem.Addr(pc)) && w.try(func() bool { return w.stoppedAt(fp, pc) }) {
				return true
			}
		}
	}
	return false
}

// stoppedAt starts from a frame as a context would record it.
func (w *Walker) stoppedAt(fp, pc uint64) bool {
	interpreted := w.view.Space.Contains(mem.Addr(pc))
	if !w.readable(w.moved(fp)-layout.FrameHeader) || !interpreted && !w.stopsAt(mem.Addr(pc), false) {
		return false
	}
	w.context.FP, w.context.PC = uint64(w.moved(fp)), pc
	top := w.view.Top()
	return (!interpreted || top.Body.InstrAt(top.Index) == mem.Addr(pc)) && w.from(top, mem.Addr(pc))
}

// fromContext starts from the context's frame, for a thread that is in C or in the runtime.
func (w *Walker) fromContext() bool {
	if w.Context.FP == 0 {
		return w.conclude(Whole)
	}
	return w.stoppedAt(w.Context.FP, w.Context.PC)
}

// leavingCode is for a thread that has left compiled code, and is yet to record its frame.
func (w *Walker) leavingCode() bool {
	c := w.Context
	switch fp := w.moved(c.FP); c.Exit {
	case layout.ExitCall, layout.ExitReturn:
		return w.above(thread.Frame{FP: fp})
	case layout.ExitSafepoint:
		code := w.view.Space.Code.Find(mem.Addr(c.Value))
		return w.stoppedAt(c.FP+uint64(framemap.SaveArea+code.Frames.FrameSize), c.Value)
	case layout.ExitInterpret, layout.ExitStale, layout.ExitHot:
		return w.from(thread.FrameAt(w.view.Space.BodyAt(uint32(c.Value>>32)), fp, int32(c.Value)), 0)
	}
	return false
}

// enteringCode is for a thread that is about to run compiled code.
func (w *Walker) enteringCode() bool {
	pc := mem.Addr(w.Context.ResumePC)
	code := w.view.Space.Code.Find(pc)
	return code != nil && w.inCode(code, pc, w.moved(w.Context.ResumeSP))
}
