package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
)

// GHASH multiplies bit-reversed values, and so reduces from the low end (Gueron, 2012). Long input goes a batch at a time,
// each block times its own power of the key, with one reduction for all. The powers are kept on the stack, highest first.

const (
	hashValue, hashBlock               = X1, X2
	productLow, productMid, productTop = X5, X6, X7

	ghashPolynomial uint64 = 0xc2 << 56
)

// hasher is a writer of GHASH for one width.
type hasher struct {
	vectorWriter
	modulus Mem
	powers  Mem // just past the first power
}

// startHash loads the state, and makes room for the powers of the key. The first is left in batch[0].
func (w *writer) startHash(state, key Reg) hasher {
	v := w.widestCrypto()
	w.reserve(v.bytes(len(batch)))
	h := hasher{v, repeated(v, ghashPolynomial, 0), At(RSP, v.bytes(len(batch)))}

	// Doubling the key makes up for the product's being one bit short.
	w.Mov(S64, RDX, At(key, 0))
	w.Mov(S64, RAX, At(key, 8))
	w.Add(S64, RAX, RAX)
	w.ALU(ADC, S64, RDX, RDX)
	w.ALU(SBB, S64, RCX, RCX)
	w.Sub(S64, RAX, RCX)
	w.And(S64, RCX, h.modulus)
	w.Xor(S64, RDX, RCX)
	w.join(batch[0], RAX, RDX)
	w.store(h.powers.Plus(-aesBlockSize), batch[0])
	w.shuffleLanes(hashValue, At(state, 0), swapHalves)
	return h
}

func (h hasher) endHash(state Reg) {
	h.shuffleLanes(hashValue, hashValue, swapHalves)
	h.writer.store(At(state, 0), hashValue)
	h.end()
	h.release()
}

func (h hasher) forOneBlock() hasher {
	h.width = Bytes128
	return h
}

// multiply adds x times y to the product, or starts a new one.
func (h hasher) multiply(x XMM, y Operand, first bool) {
	for _, part := range [...]struct {
		sum    XMM
		halves uint8
	}{{productLow, LowByLow}, {productTop, HighByHigh}, {productMid, LowByHigh}, {productMid, HighByLow}} {
		if first && part.halves != HighByLow {
			h.op(VPCLMULQDQ, part.sum, x, y, part.halves)
		} else {
			h.op(VPCLMULQDQ, X0, x, y, part.halves)
			h.op(VPXOR, part.sum, part.sum, X0)
		}
	}
}

func (h hasher) reduce(to XMM) {
	for _, step := range [...][2]XMM{{productLow, productMid}, {productMid, productTop}} {
		h.op(VPCLMULQDQ, X0, step[0], h.modulus, LowByLow)
		h.op(VPSHUFD, step[0], X0, step[0], swapHalves)
		h.xorWith(step[1], X0, step[0])
	}
	h.load(to, productTop)
}

// raiseInVector fills one vector with powers.
func (h hasher) raiseInVector() {
	one := h.forOneBlock()
	for i := 1; i < h.quarters(); i++ {
		one.multiply(batch[i/2], batch[(i-1)/2], true)
		one.reduce(batch[i])
	}
	for i := 1; i < h.quarters(); i++ {
		h.op(VINSERTI128, batch[h.quarters()-1], batch[h.quarters()-1], batch[h.quarters()-1-i], uint8(i))
	}
	h.load(batch[0], batch[h.quarters()-1])
	h.store(h.powers.Plus(-h.bytes(1)), batch[0])
}

// raiseInBatch then doubles the number of those vectors, until there is one for each of a batch.
func (h hasher) raiseInBatch() {
	for known := 1; known < len(batch); known *= 2 {
		h.repeatQuarter(hashBlock, batch[known-1], 0)
		for i := known; i < 2*known; i++ {
			h.multiply(batch[i-known], hashBlock, true)
			h.reduce(batch[i])
			h.store(h.powers.Plus(-h.bytes(i+1)), batch[i])
		}
	}
}

// absorb does step n of hashing so many vectors of text. The first vector comes last, since it waits for the hash.
func (h hasher) absorb(text Mem, vectors, n int) {
	h.load(hashBlock, text.Plus(h.bytes(vectors-1-n)))
	if h.op(VPSHUFB, hashBlock, hashBlock, blockOrder); n == vectors-1 {
		h.op(VPXOR, hashBlock, hashBlock, hashValue)
	}
	if h.multiply(hashBlock, h.powers.Plus(-h.bytes(n+1)), n == 0); n == vectors-1 {
		h.reduce(hashValue)
		h.foldQuarters(VPXOR, hashValue)
	}
}

func (w *writer) ghash() {
	const state, key = RDI, R10
	w.args(0, cipherIn, cipherAt, cipherCount, state, key)
	w.Cmp(S32, cipherCount, Imm(1<<31/aesBlockSize))
	w.Jcc(AboveEqual, w.bailOut)
	w.Shl(S32, cipherCount, Imm(4))
	w.span(cipherIn, cipherAt, cipherCount, oneByte)
	w.span(state, Imm(0), Imm(2), eightBytes)
	w.span(key, Imm(0), Imm(2), eightBytes)
	h := w.startHash(state, key)
	h.loadRepeated(blockOrder, w.reversal(vectorSize))
	w.Xor(S32, cipherAt, cipherAt)
	inSteps := func(h hasher, vectors int) {
		w.inSteps(cipherAt, cipherCount, h.bytes(vectors), func(Label) {
			for n := range vectors {
				h.absorb(Indexed(cipherIn, cipherAt, 1, 0), vectors, n)
			}
		})
	}
	medium, short := w.NewLabel(), w.NewLabel()
	w.Cmp(S32, cipherCount, Imm(h.bytes(2)))
	w.Jcc(Below, short)
	h.raiseInVector()
	w.Cmp(S32, cipherCount, Imm(h.bytes(2*len(batch))))
	w.Jcc(Below, medium)
	h.raiseInBatch()
	inSteps(h, len(batch))
	if w.Bind(medium); h.quarters() > 1 {
		inSteps(h, 1)
	}
	w.Bind(short)
	inSteps(h.forOneBlock(), 1)
	h.endHash(state)
	w.Ret()
}

// galoisCounterMode is GCM in one pass. It hashes each batch between the rounds of the next, since the processor has
// other units for each. The JDK never lets the output overwrite the text that is to be hashed.
func (w *writer) galoisCounterMode() {
	const text, state, key, unit, hashes = RBP, R13, cipherAt, 512, ciphers + "GHASH"
	w.args(0, cipherIn, R8, cipherCount, text, R10, cipherOut, R11, cipherMode, state)
	w.And(S32, cipherCount, Imm(-unit))
	w.Jcc(Zero, w.bailOut)
	w.span(cipherIn, R8, cipherCount, oneByte)
	w.span(text, R10, cipherCount, oneByte)
	w.span(cipherOut, R11, cipherCount, oneByte)
	w.locateKeysOfMode()
	w.spanOfField(key, w.field(state, hashes, "subkeyHtbl", "[J"), 2, eightBytes)
	w.spanOfField(state, w.field(state, hashes, "state", "[J"), 2, eightBytes)
	w.spanOfField(counterBytes, w.field(cipherMode, counterModeClass, "counter", "[B"), aesBlockSize, oneByte)
	w.Cmp(S32, w.field(cipherMode, counterModeClass, "used", "I"), Imm(aesBlockSize))
	w.Jcc(NotEqual, w.bailOut)
	w.loadCounter()
	w.Mov(S32, RAX, cipherCount)
	w.Shr(S32, RAX, Imm(4))
	w.Add(S32, RAX, counterLow)
	w.Jcc(Below, w.bailOut) // GCM's counter has only 32 bits

	h := w.startHash(state, key)
	h.raiseInVector()
	h.raiseInBatch()
	h.loadOrders()
	w.loadCounter()
	step := h.bytes(len(batch))
	hashLast := func(n int) { h.absorb(Indexed(text, cipherAt, 1, -step), len(batch), n) }
	w.Xor(S32, cipherAt, cipherAt)
	h.applyPads(batch[:], nil)
	w.Mov(S32, cipherAt, Imm(step))
	w.inSteps(cipherAt, cipherCount, step, func(Label) { h.applyPads(batch[:], hashLast) })
	for n := range batch {
		hashLast(n)
	}
	w.storeCounter()
	h.endHash(state)
	w.returnInt(cipherCount)
}
