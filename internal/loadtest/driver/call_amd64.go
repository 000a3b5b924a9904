package driver

import (
	"slices"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
)

// value is where the worker keeps its i-th argument. The results follow the last.
func value(i int) Mem { return At(self, workerValues+8*int32(i)) }

func floatSize(kind Kind) Size {
	if kind == Float {
		return S32
	}
	return S64
}

// makeArguments fills the worker's values for the next call, and its digest of them.
func (w *writer) makeArguments() {
	const digest, digestFactor = RSI, 31
	w.Mov(S32, digest, Imm(1))
	for i, p := range w.Parameters {
		switch p.Source {
		case Sequence:
			w.Mov(S64, RAX, At(self, workerSequence))
		case Thread:
			w.Mov(S64, RAX, At(self, workerNumber))
		case Random:
			w.nextRandom()
		case Constant:
			w.Mov(S64, RAX, Imm64(p.Value))
		case Buffer:
			from := workerBuffers
			if w.JNI && p.Kind == Pointer {
				from = workerObjects
			}
			w.Mov(S64, RAX, At(self, from+8*int32(i)))
		}
		if p.Source != Constant {
			w.narrow(p.Kind)
		}
		if w.Check == ByDigest && p.Source != Buffer {
			w.Imul3(S64, digest, digest, Imm(digestFactor))
			w.Add(S64, digest, RAX)
		}
		if p.Source != Constant {
			w.encode(p.Kind)
		}
		w.Mov(S64, value(i), RAX)
	}
	w.Mov(S64, At(self, workerDigest), digest)
}

// nextRandom is a linear congruential generator, whose weak low bits are mixed with its high ones.
func (w *writer) nextRandom() {
	w.Mov(S64, RAX, Imm(6364136223846793005))
	w.Imul(S64, RAX, At(self, workerRandom))
	w.Inc(S64, RAX)
	w.Mov(S64, At(self, workerRandom), RAX)
	w.Mov(S64, RCX, RAX)
	w.Shr(S64, RCX, Imm(32))
	w.Xor(S64, RAX, RCX)
}

// narrow cuts RAX down to a whole number that kind holds exactly.
func (w *writer) narrow(kind Kind) {
	keepBits := func(n Imm) {
		w.Shl(S64, RAX, 64-n)
		w.Sar(S64, RAX, 64-n)
	}
	switch kind {
	case Boolean:
		w.And(S32, RAX, Imm(1))
	case Float:
		keepBits(24)
	case Double:
		keepBits(53)
	default:
		w.extend(kind)
	}
}

// extend fills the bits of RAX that C leaves undefined in an integer of the given kind.
func (w *writer) extend(kind Kind) {
	switch kind {
	case Boolean:
		w.Movzx(S8, RAX, RAX)
	case Byte:
		w.Movsx(S64, S8, RAX, RAX)
	case Char:
		w.Movzx(S16, RAX, RAX)
	case Short:
		w.Movsx(S64, S16, RAX, RAX)
	case Int:
		w.Movsx(S64, S32, RAX, RAX)
	}
}

// encode turns the whole number in RAX into kind's bits.
func (w *writer) encode(kind Kind) {
	if kind.IsFloating() {
		w.Xorps(X0, X0)
		w.Cvtsi2s(floatSize(kind), S64, X0, RAX)
		w.Movd(floatSize(kind), RAX, X0)
	}
}

// callJava calls one of the globals' callbacks with the worker's values, and stores the results after them.
func (w *writer) callJava(callback int32, virtual bool, parameters []Parameter, results []Kind) {
	if w.JNI {
		w.callThroughJNI(callback, virtual, parameters, results)
		return
	}
	inMemory := len(results) > 2
	w.passValues(parameters, inMemory)
	w.Call(w.global(callback + callbackStub))
	if !inMemory {
		w.storeResults(results, len(parameters))
	}
}

// callThroughJNI makes the call's strings and arrays and deletes them again, as a listener's C side does.
// If the heap has no room for one, the call is not made, and counts as having thrown.
func (w *writer) callThroughJNI(callback int32, virtual bool, parameters []Parameter, results []Kind) {
	eachCopy := func(body func(i int, p Parameter)) {
		for i, p := range parameters {
			if p.Kind.IsCopied() {
				body(i, p)
			}
		}
	}
	noRoom := w.NewLabel()
	eachCopy(func(i int, _ Parameter) { w.Mov(S64, value(i), Imm(0)) })
	eachCopy(func(i int, p Parameter) {
		contents := At(self, workerBuffers+8*int32(i))
		if p.Kind == String {
			w.jni(newStringUTF, env, contents)
		} else {
			w.jni(newByteArray, env, Imm(p.Value))
		}
		w.Mov(S64, value(i), RAX)
		w.Test(S64, RAX, RAX)
		w.Jcc(Zero, noRoom) // whose result is then null
		if p.Kind == Bytes {
			w.jni(setByteArrayRegion, env, value(i), Imm(0), Imm(p.Value), contents)
		}
	})
	w.jni(callMethod(virtual, results), env, w.global(callback+callbackHolder), w.global(callback+callbackMethod), addressOf{value(0)})
	w.Bind(noRoom)
	w.storeResults(results, len(parameters))
	w.catch()
	eachCopy(func(i int, _ Parameter) { w.jni(deleteLocalRef, env, value(i)) })
}

// passValues follows the System V calling convention.
func (w *writer) passValues(parameters []Parameter, resultInMemory bool) {
	const floatArguments = 8
	ints, floats, stacked := intArguments[:], XMM(0), int32(0)
	if resultInMemory {
		w.Lea(S64, ints[0], value(len(parameters)))
		ints = ints[1:]
	}
	for i, p := range parameters {
		switch {
		case p.Kind.IsFloating() && floats < floatArguments && !p.InMemory:
			w.Movs(S64, floats, value(i))
			floats++
		case !p.Kind.IsFloating() && len(ints) > 0 && !p.InMemory:
			w.Mov(S64, ints[0], value(i))
			ints = ints[1:]
		default:
			w.Mov(S64, RAX, value(i))
			w.Mov(S64, At(RSP, 8*stacked), RAX)
			stacked++
		}
	}
}

func (w *writer) storeResults(results []Kind, at int) {
	w.Mov(S64, RCX, RAX)
	ints, floats := []Reg{RCX, RDX}, X0
	for i, kind := range results {
		if kind.IsFloating() {
			w.Movd(floatSize(kind), RAX, floats)
			floats++
		} else {
			w.Mov(S64, RAX, ints[0])
			w.extend(kind)
			ints = ints[1:]
		}
		w.Mov(S64, value(at+i), RAX)
	}
}

// catch clears and notes any exception after a JNI call. It prints the run's first.
func (w *writer) catch() {
	w.jni(exceptionCheck, env)
	w.Test(S8, RAX, RAX)
	w.when(NotZero, func() {
		w.noteException()
		w.when(NotZero, func() { w.jni(exceptionDescribe, env) })
		w.jni(exceptionClear, env)
	})
}

// checkResult counts the last call as an exception, as wrong, or as neither.
func (w *writer) checkResult() {
	wrong, done := w.NewLabel(), w.NewLabel()
	w.Cmp(S64, At(self, workerThrew), Imm(0))
	w.when(NotEqual, func() {
		w.Inc(S64, At(tally, tallyExceptions))
		w.Jmp(done)
	})
	switch w.Check {
	case ByDigest:
		w.compareWithDigest(wrong)
	case ByCallback:
		w.askCheck(wrong)
	}
	w.Jmp(done)
	w.Bind(wrong)
	w.Inc(S64, At(tally, tallyWrong))
	w.Bind(done)
	w.Mov(S64, At(self, workerThrew), Imm(0))
	if w.JNI && slices.Contains(w.Results, Pointer) {
		w.jni(deleteLocalRef, env, value(len(w.Parameters)))
	}
}

func (w *writer) compareWithDigest(wrong Label) {
	for i, kind := range w.Results {
		result := value(len(w.Parameters) + i)
		if kind == Pointer {
			w.compareWithFirstArgument(result, wrong)
			w.Mov(S64, RDX, At(self, workerBuffers))
			result = At(RDX, 0)
		}
		w.Mov(S64, RAX, At(self, workerDigest))
		w.Add(S64, RAX, Imm(i))
		w.narrow(kind)
		w.encode(kind)
		w.Cmp(S64, RAX, result)
		w.Jcc(NotEqual, wrong)
	}
}

func (w *writer) compareWithFirstArgument(pointer Mem, differs Label) {
	if w.JNI {
		w.jni(isSameObject, env, pointer, value(0))
		w.Test(S8, RAX, RAX)
		w.Jcc(Zero, differs)
		return
	}
	w.Mov(S64, RAX, pointer)
	w.Cmp(S64, RAX, value(0))
	w.Jcc(NotEqual, differs)
}

// askCheck calls the check. One that throws counts as false.
func (w *writer) askCheck(wrong Label) {
	parameters := slices.Clone(w.Parameters)
	for _, kind := range w.Results {
		parameters = append(parameters, Parameter{Kind: kind})
	}
	w.callJava(globalCheck, w.VirtualCheck, parameters, []Kind{Boolean})
	w.Cmp(S64, At(self, workerThrew), Imm(0))
	w.Jcc(NotEqual, wrong)
	w.Cmp(S64, value(len(parameters)), Imm(0))
	w.Jcc(Equal, wrong)
}
