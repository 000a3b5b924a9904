package driver

import (
	"math"
	"time"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/loadtest/board"
	"github.com/troupe-vm/troupe/internal/platform/linux"
)

func (w *writer) readClock() Label {
	const timespec = 24 // with the padding that aligns the stack
	start := w.Here()
	w.Sub(S64, RSP, Imm(timespec))
	w.libc("clock_gettime", Imm(linux.ClockMonotonic), RSP)
	w.Imul3(S64, RAX, At(RSP, 0), Imm(time.Second))
	w.Add(S64, RAX, At(RSP, 8))
	w.Add(S64, RSP, Imm(timespec))
	w.Ret()
	return start
}

// threadMain is a worker's first pthread. If threads are short-lived, it only
// starts them one after another, and never enters the VM.
func (w *writer) threadMain(callLoop Label) Label {
	return w.function(func() {
		w.Mov(S64, self, RDI)
		w.libc("pthread_barrier_wait", addressOf{w.global(globalBarrier)})
		if w.CallsPerThread == 0 {
			w.pass(self)
			w.Call(callLoop)
			return
		}
		done, next := w.NewLabel(), w.Here()
		w.libc("pthread_create", addressOf{scratch(0)}, Imm(0), addressOf{AtLabel(callLoop)}, self)
		w.Test(S32, RAX, RAX)
		w.when(NotZero, func() {
			w.Mov(S64, RAX, At(self, workerRecord))
			w.Inc(S64, At(RAX, recordMeasured+tallyLost))
			w.Jmp(done)
		})
		w.libc("pthread_join", scratch(0), Imm(0))
		w.Cmp(S64, At(self, workerDone), Imm(0))
		w.Jcc(Equal, next)
		w.Bind(done)
	})
}

// callLoop makes a worker's calls, until the time or this pthread's share of them is up.
func (w *writer) callLoop() Label {
	return w.function(func() {
		lost, finished, leave := w.NewLabel(), w.NewLabel(), w.NewLabel()
		w.Mov(S64, self, RDI)
		w.Mov(S64, shared, w.global(globalBoard))
		w.Xor(S32, env, env)
		w.Mov(S64, remaining, Imm(w.CallsPerThread)) // if that is 0, counting down never reaches 0 again
		w.libc("pthread_setspecific", w.global(globalWorkerKey), self)

		next := w.Here()
		w.makeArguments()
		w.awaitNextCall(finished)
		w.attach(lost)
		w.callJava(globalTarget, w.Virtual, w.Parameters, w.Results)
		w.finishCall()
		w.count()
		w.Inc(S64, At(self, workerSequence))
		w.Dec(S64, remaining)
		w.Jcc(NotZero, next)
		w.Jmp(leave)

		w.Bind(lost)
		w.Inc(S64, At(tally, tallyLost))
		w.Bind(finished)
		w.Mov(S64, At(self, workerDone), Imm(1))
		w.Bind(leave)
		if w.JNI {
			w.Test(S64, env, env)
			w.when(NotZero, w.detach)
		}
	})
}

// awaitNextCall sets tally and startedAt, when the next call is due.
func (w *writer) awaitNextCall(finished Label) {
	const now, phase, due = RAX, RSI, startedAt
	again := w.Here()
	w.Call(w.clock)
	w.Cmp(S64, now, At(shared, boardMeasured+phaseEnd))
	w.Jcc(GreaterEqual, finished)
	w.Mov(S64, tally, At(self, workerRecord))
	w.Lea(S64, phase, At(shared, boardWarmup))
	w.Cmp(S64, now, At(shared, boardMeasured+phaseStart))
	w.when(GreaterEqual, func() {
		w.Add(S64, tally, Imm(recordMeasured-recordWarmup))
		w.Lea(S64, phase, At(shared, boardMeasured))
	})
	if w.Rate == 0 {
		w.Mov(S64, startedAt, now)
		return
	}

	// Each phase has its own schedule, so that a slow warm-up leaves no backlog.
	w.Imul3(S64, RCX, At(tally, tallyCalls), Imm(w.Threads))
	w.Add(S64, RCX, At(self, workerNumber))
	w.Cvtsi2s(S64, S64, X0, RCX)
	w.Mov(S64, RCX, Imm64(math.Float64bits(w.Interval())))
	w.Movq(X1, RCX)
	w.Muls(S64, X0, X1)
	w.Cvtts2si(S64, S64, due, X0)
	w.Add(S64, due, At(phase, phaseStart))
	w.Cmp(S64, due, now)
	w.when(Greater, func() {
		w.Cmp(S64, due, At(phase, phaseEnd))
		w.Cmov(Greater, S64, due, At(phase, phaseEnd))
		w.Sub(S64, due, Imm(w.Spin))
		w.Cmp(S64, due, now)
		w.Jcc(LessEqual, again)
		w.sleepUntil(due)
		w.Jmp(again)
	})
}

// sleepUntil turns off the kernel's usual 50 µs of timer slack, which would count against the
// VM. It then restores the slack, or the VM's own short sleeps on this thread would become spins.
func (w *writer) sleepUntil(moment Reg) {
	const leastSlack, usualSlack = 1, 0
	w.Mov(S64, RAX, moment)
	w.Xor(S32, RDX, RDX)
	w.Mov(S32, RCX, Imm(time.Second))
	w.Div(S64, RCX)
	w.Mov(S64, scratch(0), RAX)
	w.Mov(S64, scratch(1), RDX)
	w.libc("prctl", Imm(linux.SetTimerSlack), Imm(leastSlack))
	w.libc("clock_nanosleep", Imm(linux.ClockMonotonic), Imm(linux.TimerAbsolute), addressOf{scratch(0)}, Imm(0))
	w.libc("prctl", Imm(linux.SetTimerSlack), Imm(usualSlack))
}

// attach is timed, because an upcall stub attaches its thread within the first call.
func (w *writer) attach(failed Label) {
	w.Test(S64, env, env)
	w.when(Zero, func() {
		if w.JNI || w.AttachEachCall {
			w.jni(attachCurrentThreadAsDaemon, w.global(globalJavaVM), addressOf{scratch(0)}, Imm(0))
			w.Test(S32, RAX, RAX)
			w.Jcc(NotZero, failed)
			w.Mov(S64, env, scratch(0))
		} else {
			w.Inc(S64, env) // the stub needs no JNIEnv
		}
		w.Inc(S64, At(tally, tallyAttaches))
	})
}

func (w *writer) detach() {
	w.jni(detachCurrentThread, w.global(globalJavaVM))
	w.Xor(S32, env, env)
}

// finishCall checks a call that has returned, and leaves the time of its end in RAX.
func (w *writer) finishCall() {
	w.Call(w.clock)
	w.Mov(S64, scratch(2), RAX)
	w.checkResult()
	if !w.AttachEachCall {
		w.Mov(S64, RAX, scratch(2))
		return
	}
	// Detaching is part of such a call, but checking is not.
	w.Call(w.clock)
	w.Sub(S64, RAX, scratch(2))
	w.Add(S64, startedAt, RAX)
	w.detach()
	w.Call(w.clock)
}

// count is Tally.Count and Header.Plot, for a call that ended at RAX. A tally has
// one writer here, so only the timeline needs an atomic instruction.
func (w *writer) count() {
	const end, latency = RSI, RDI
	w.Mov(S64, end, RAX)
	w.Mov(S64, latency, RAX)
	w.Sub(S64, latency, startedAt)

	w.Mov(S64, RAX, Imm(board.MaxLatency))
	w.Cmp(S64, latency, RAX)
	w.Cmov(Below, S64, RAX, latency)
	w.Mov(S64, RCX, RAX)
	w.Or(S64, RCX, Imm(1<<board.PrecisionBits))
	w.Bsr(S64, RCX, RCX)
	w.Sub(S32, RCX, Imm(board.PrecisionBits))
	w.Shr(S64, RAX, RCX)
	w.Shl(S32, RCX, Imm(board.PrecisionBits))
	w.Add(S32, RAX, RCX)
	w.Inc(S64, Indexed(tally, RAX, 8, tallyHistogram))
	w.Cmp(S64, latency, At(tally, tallyLongest))
	w.when(Greater, func() { w.Mov(S64, At(tally, tallyLongest), latency) })
	w.Mov(S64, At(tally, tallyLastEnd), end)
	w.Inc(S64, At(tally, tallyCalls))

	w.Cmp(S64, tally, At(self, workerRecord))
	w.when(NotEqual, func() { // the call is past the warm-up
		const slice = end
		w.Sub(S64, slice, At(shared, boardMeasured+phaseStart))
		w.Mov(S64, RCX, At(shared, boardSliceShift))
		w.Shr(S64, slice, RCX)
		w.Mov(S32, RAX, Imm(board.Slices-1))
		w.Cmp(S64, slice, RAX)
		w.Cmov(Above, S64, slice, RAX)
		longest := Indexed(shared, slice, 8, boardTimeline)
		w.Mov(S64, RAX, longest)
		retry := w.Here()
		w.Cmp(S64, latency, RAX)
		w.when(Greater, func() {
			w.LockCmpxchg(S64, longest, latency)
			w.Jcc(NotEqual, retry)
		})
	})
}
