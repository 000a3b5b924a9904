package driver

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/loadtest/board"
	"github.com/troupe-vm/troupe/internal/platform/elf"
	"github.com/troupe-vm/troupe/internal/platform/linux"
)

// natives writes the exports, which Driver.java describes.
func (w *writer) natives(threadMain Label) {
	const prefix = "Java_troupeload_Driver_"
	export := func(name string, body func()) {
		w.exports = append(w.exports, elf.Export{Name: name, Offset: w.Offset(w.function(body))})
	}
	export(prefix+"setCallback", w.setCallback)
	export(prefix+"setBuffer", w.setBuffer)
	export(prefix+"run", func() { w.run(threadMain) })
	export(prefix+"threw", w.threw)
	export(prefix+"reenter", func() {
		w.Mov(S64, scratch(0), RDX)
		w.Mov(S64, scratch(1), RCX)
		w.jni(callMethod(false, []Kind{Long}), RDI, w.global(globalTarget+callbackHolder), w.global(globalTarget+callbackMethod), addressOf{scratch(0)})
	})
	export("troupe_load_reenter", func() { w.Call(w.global(globalTarget + callbackStub)) })
}

// setCallback is (env, class, int which, Object holder, Method method, long stub).
func (w *writer) setCallback() {
	const entry, method = RBX, R12
	w.Mov(S64, env, RDI)
	w.Mov(S64, method, R8)
	w.Imul3(S32, RDX, RDX, Imm(callbackSize))
	w.Lea(S64, entry, w.global(globalTarget))
	w.Add(S64, entry, RDX)
	w.Mov(S64, At(entry, callbackStub), R9)
	w.jni(newGlobalRef, env, RCX)
	w.Mov(S64, At(entry, callbackHolder), RAX)
	w.jni(fromReflectedMethod, env, method)
	w.Mov(S64, At(entry, callbackMethod), RAX)
}

// setBuffer is (env, class, int thread, int parameter, ByteBuffer memory, Object argument).
func (w *writer) setBuffer() {
	const parameter, argument = R12, R13
	w.Mov(S64, env, RDI)
	w.Mov(S32, parameter, RCX)
	w.Mov(S64, argument, R9)
	w.findWorker(RDX)
	w.jni(getDirectBufferAddress, env, R8)
	w.Mov(S64, Indexed(self, parameter, 8, workerBuffers), RAX)
	w.jni(newGlobalRef, env, argument)
	w.Mov(S64, Indexed(self, parameter, 8, workerObjects), RAX)
}

func (w *writer) findWorker(number Reg) {
	w.Imul3(S32, RAX, number, Imm(workerSize))
	w.Lea(S64, self, w.global(globalWorkers))
	w.Add(S64, self, RAX)
}

// threw marks the calling thread's call as failed.
func (w *writer) threw() {
	w.libc("pthread_getspecific", w.global(globalWorkerKey))
	w.Mov(S64, self, RAX)
	w.noteException()
}

// noteException leaves 1 in RAX for the run's first exception, and otherwise 0.
func (w *writer) noteException() {
	w.Mov(S32, RAX, Imm(1))
	w.Mov(S64, At(self, workerThrew), RAX)
	w.Xchg(S64, w.global(globalHasThrown), RAX)
	w.Xor(S32, RAX, Imm(1))
}

// run starts the threads, releases them together, and waits for them.
func (w *writer) run(threadMain Label) {
	const number, calls = remaining, R15
	failed, done := w.NewLabel(), w.NewLabel()
	failUnlessZero := func() {
		w.Test(S32, RAX, RAX)
		w.Jcc(NotZero, failed)
	}
	eachWorker := func(body func()) {
		w.Xor(S32, number, number)
		next := w.Here()
		w.findWorker(number)
		body()
		w.Inc(S32, number)
		w.Cmp(S32, number, Imm(w.Threads))
		w.Jcc(Below, next)
	}

	w.jni(getJavaVM, RDI, addressOf{w.global(globalJavaVM)})
	w.libc("mmap", Imm(0), Imm(board.Size(w.Threads)), Imm(linux.ProtReadWrite), Imm(linux.MapShared), Imm(board.Descriptor), Imm(0))
	w.Cmp(S64, RAX, Imm(-1))
	w.when(Equal, func() {
		w.libc("__errno_location")
		w.Mov(S32, RAX, At(RAX, 0))
		w.Jmp(failed)
	})
	w.Mov(S64, shared, RAX)
	w.Mov(S64, w.global(globalBoard), RAX)
	w.measureClock()
	w.libc("pthread_key_create", addressOf{w.global(globalWorkerKey)}, Imm(0))
	failUnlessZero()
	w.libc("pthread_barrier_init", addressOf{w.global(globalBarrier)}, Imm(0), Imm(w.Threads+1))
	failUnlessZero()
	eachWorker(func() {
		w.Mov(S64, At(self, workerNumber), number)
		w.Mov(S64, At(self, workerRandom), number)
		w.Imul3(S64, RAX, number, Imm(recordSize))
		w.Lea(S64, RAX, Indexed(shared, RAX, 1, boardRecords))
		w.Mov(S64, At(self, workerRecord), RAX)
		w.libc("pthread_create", addressOf{At(self, workerPthread)}, Imm(0), addressOf{AtLabel(threadMain)}, self)
		failUnlessZero()
	})

	w.Call(w.clock)
	w.setPhase(boardWarmup, Imm(w.Warmup))
	w.setPhase(boardMeasured, Imm(w.Duration))
	w.libc("pthread_barrier_wait", addressOf{w.global(globalBarrier)})
	w.Xor(S32, calls, calls)
	eachWorker(func() {
		w.libc("pthread_join", At(self, workerPthread), Imm(0))
		w.Add(S64, calls, At(self, workerSequence))
	})
	w.Mov(S64, RAX, calls)
	w.Jmp(done)

	w.Bind(failed)
	w.Neg(S32, RAX)
	w.Movsx(S64, S32, RAX, RAX)
	w.Bind(done)
}

// setPhase starts a phase at the time in RAX, and leaves its end there.
func (w *writer) setPhase(phase int32, length Imm) {
	w.Mov(S64, At(shared, phase+phaseStart), RAX)
	w.Mov(S64, RCX, length)
	w.Add(S64, RAX, RCX)
	w.Mov(S64, At(shared, phase+phaseEnd), RAX)
}

// measureClock takes the best of several rounds, since any one may be interrupted.
func (w *writer) measureClock() {
	const rounds, log2Readings = 16, 8
	const best, round = R15, RBX
	w.Mov(S64, best, Imm(-1))
	w.Mov(S32, round, Imm(rounds))
	nextRound := w.Here()
	w.Call(w.clock)
	w.Mov(S64, startedAt, RAX)
	w.Mov(S32, remaining, Imm(1<<log2Readings))
	nextReading := w.Here()
	w.Call(w.clock)
	w.Dec(S32, remaining)
	w.Jcc(NotZero, nextReading)
	w.Sub(S64, RAX, startedAt)
	w.Cmp(S64, RAX, best)
	w.Cmov(Below, S64, best, RAX)
	w.Dec(S32, round)
	w.Jcc(NotZero, nextRound)
	w.Shr(S64, best, Imm(log2Readings))
	w.Mov(S64, At(shared, boardClockCost), best)
}
