package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/layout"
)

const ciphers = "com/sun/crypto/provider/"

type direction bool

const encrypting, decrypting direction = true, false

const (
	cipherIn, cipherOut, cipherAt, cipherCount, cipherMode = RSI, RDI, R8, R9, R12

	roundKeys, lastRoundKey = R10, R11
	keyOrder                = X7 // the JDK keeps round keys as big-endian ints
	aesBlockSize            = 16
)

// loadKeys locates the key schedule of the AESCrypt in roundKeys.
func (w *writer) loadKeys() {
	const fewestWords = 44
	w.spanOfField(roundKeys, w.field(roundKeys, ciphers+"AESCrypt", "K", "[I"), fewestWords, fourBytes)
	w.Mov(S32, RAX, At(roundKeys, layout.ArrayLength-layout.ArrayData))
	w.Lea(S64, lastRoundKey, Indexed(roundKeys, RAX, 4, -aesBlockSize))
	w.load(keyOrder, w.reversal(4))
}

// batch has the blocks that go through the rounds together, where none depends on another.
var batch = [...]XMM{X8, X9, X10, X11, X12, X13, X14, X15}

const batchSize = int32(len(batch) * aesBlockSize)

// aesRounds transforms some blocks, using RAX and X0. A schedule for decryption has its last key first.
func (w *writer) aesRounds(d direction, blocks ...XMM) {
	round := func(op VectorOp, key Reg) {
		w.load(X0, At(key, 0))
		w.vector(VPSHUFB, X0, X0, keyOrder)
		for _, x := range blocks {
			w.vector(op, x, x, X0)
		}
	}
	first, middle, more, last, lastKey := int32(0), VAESENC, Below, VAESENCLAST, lastRoundKey
	if d == decrypting {
		first, middle, more, last, lastKey = aesBlockSize, VAESDEC, BelowEqual, VAESDECLAST, roundKeys
	}
	w.Lea(S64, RAX, At(roundKeys, first))
	round(VPXOR, RAX)
	w.Add(S64, RAX, Imm(aesBlockSize))
	next := w.Here()
	round(middle, RAX)
	w.Add(S64, RAX, Imm(aesBlockSize))
	w.Cmp(S64, RAX, lastRoundKey)
	w.Jcc(more, next)
	round(last, lastKey)
}

func (w *writer) aesBlock(d direction) {
	w.args(0, roundKeys, cipherIn, R8, cipherOut, R9)
	w.span(cipherIn, R8, Imm(aesBlockSize), oneByte)
	w.span(cipherOut, R9, Imm(aesBlockSize), oneByte)
	w.loadKeys()
	w.load(X1, At(cipherIn, 0))
	w.aesRounds(d, X1)
	w.store(At(cipherOut, 0), X1)
	w.Ret()
}

// startMode takes the arguments of a FeedbackCipher, and returns the current input and output.
// It recognizes AES by the block size: no other cipher of that package has blocks of 16 bytes.
func (w *writer) startMode() (in, out Mem) {
	const class = ciphers + "FeedbackCipher"
	w.args(0, cipherMode, cipherIn, R8, cipherCount, cipherOut, R10)
	w.span(cipherIn, R8, cipherCount, oneByte)
	w.span(cipherOut, R10, cipherCount, oneByte)
	w.Cmp(S32, w.field(cipherMode, class, "blockSize", "I"), Imm(aesBlockSize))
	w.Jcc(NotEqual, w.bailOut)
	w.Mov(S32, roundKeys, w.field(cipherMode, class, "embeddedCipher", "L"+ciphers+"SymmetricCipher;"))
	w.loadKeys()
	w.Xor(S32, cipherAt, cipherAt)
	return Indexed(cipherIn, cipherAt, 1, 0), Indexed(cipherOut, cipherAt, 1, 0)
}

func (w *writer) chainBlocks(d direction) {
	const chain, previous = RBX, X2
	in, out := w.startMode()
	w.spanOfField(chain, w.field(cipherMode, w.body.Method.ClassName, "r", "[B"), aesBlockSize, oneByte)
	w.Test(S32, cipherCount, Imm(aesBlockSize-1))
	w.Jcc(NotZero, w.bailOut)
	w.load(previous, At(chain, 0))
	if d == decrypting {
		w.inSteps(cipherAt, cipherCount, batchSize, func(Label) {
			for i, x := range batch {
				w.load(x, in.Plus(int32(i*aesBlockSize)))
			}
			w.aesRounds(d, batch[:]...)
			for i, x := range batch {
				w.vector(VPXOR, x, x, previous)
				w.load(previous, in.Plus(int32(i*aesBlockSize)))
				w.store(out.Plus(int32(i*aesBlockSize)), x)
			}
		})
	}
	w.inSteps(cipherAt, cipherCount, aesBlockSize, func(Label) {
		if d == encrypting {
			w.vector(VPXOR, previous, previous, in)
			w.aesRounds(d, previous)
			w.store(out, previous)
			return
		}
		w.load(X1, in)
		w.aesRounds(d, X1)
		w.vector(VPXOR, X1, X1, previous)
		w.load(previous, in)
		w.store(out, X1)
	})
	w.store(At(chain, 0), previous)
	w.returnInt(cipherCount)
}

func (w *writer) counterMode() {
	const counter, pad, used, high, low = RBX, RBP, R13, RDX, RCX
	class := w.body.Method.ClassName
	in, out := w.startMode()
	w.spanOfField(counter, w.field(cipherMode, class, "counter", "[B"), aesBlockSize, oneByte)
	w.spanOfField(pad, w.field(cipherMode, class, "encryptedCounter", "[B"), aesBlockSize, oneByte)
	w.Mov(S32, used, w.field(cipherMode, class, "used", "I"))
	halves := func(each func(half Reg, at Mem)) { each(high, At(counter, 0)); each(low, At(counter, 8)) }
	halves(func(half Reg, at Mem) { w.Mov(S64, half, at); w.Bswap(S64, half) })
	w.load(X3, w.reversal(vectorSize))
	nextPads := func(pads ...XMM) {
		for _, x := range pads {
			w.vector(VMOVDFromGPR, x, X0, low)
			w.vector(VMOVDFromGPR, X2, X0, high)
			w.vector(VPUNPCKLQDQ, x, x, X2)
			w.vector(VPSHUFB, x, x, X3)
			w.Add(S64, low, Imm(1))
			w.ALU(ADC, S64, high, Imm(0))
		}
		w.aesRounds(encrypting, pads...)
	}
	usePad := func() {
		w.inSteps(cipherAt, cipherCount, 1, func(done Label) {
			w.Cmp(S32, used, Imm(aesBlockSize))
			w.Jcc(AboveEqual, done)
			w.Movzx(S8, RAX, in)
			w.Xor(S8, RAX, Indexed(pad, used, 1, 0))
			w.Mov(S8, out, RAX)
			w.Inc(S32, used)
		})
	}
	finished := w.NewLabel()
	usePad()
	for _, pads := range [...][]XMM{batch[:], {X1}} {
		w.inSteps(cipherAt, cipherCount, int32(len(pads)*aesBlockSize), func(Label) {
			nextPads(pads...)
			for i, x := range pads {
				w.vector(VPXOR, x, x, in.Plus(int32(i*aesBlockSize)))
				w.store(out.Plus(int32(i*aesBlockSize)), x)
			}
		})
	}
	w.Cmp(S32, cipherAt, cipherCount)
	w.Jcc(Equal, finished)
	nextPads(X1)
	w.store(At(pad, 0), X1)
	w.Xor(S32, used, used)
	usePad()
	w.Bind(finished)
	halves(func(half Reg, at Mem) { w.Bswap(S64, half); w.Mov(S64, at, half) })
	w.Mov(S32, w.field(cipherMode, class, "used", "I"), used)
	w.returnInt(cipherCount)
}

// ghash multiplies bit-reversed values, and so reduces from the low end (Gueron, 2012). Long input goes a batch
// at a time, each block times its own power of the key, with one reduction for all.
func (w *writer) ghash() {
	const state, key, hash, block, modulus, order, low, middle, high = RDI, R10, X1, X2, X3, X4, X5, X6, X7
	factor := batch[0] // and the others are its powers
	const polynomial uint64 = 0xc2 << 56
	w.args(0, cipherIn, cipherAt, cipherCount, state, key)
	w.Cmp(S32, cipherCount, Imm(1<<31/aesBlockSize))
	w.Jcc(AboveEqual, w.bailOut)
	w.Shl(S32, cipherCount, Imm(4))
	w.span(cipherIn, cipherAt, cipherCount, oneByte)
	w.span(state, Imm(0), Imm(2), eightBytes)
	w.span(key, Imm(0), Imm(2), eightBytes)

	// Doubling the key makes up for the product's being one bit short.
	w.Mov(S64, RDX, At(key, 0))
	w.Mov(S64, RAX, At(key, 8))
	w.Add(S64, RAX, RAX)
	w.ALU(ADC, S64, RDX, RDX)
	w.ALU(SBB, S64, RCX, RCX)
	w.Sub(S64, RAX, RCX)
	table := constant(w, polynomial, 0)
	w.And(S64, RCX, table)
	w.Xor(S64, RDX, RCX)
	w.vector(VMOVDFromGPR, factor, X0, RAX)
	w.vector(VMOVDFromGPR, X0, X0, RDX)
	w.vector(VPUNPCKLQDQ, factor, factor, X0)

	w.load(modulus, table)
	w.load(order, w.reversal(vectorSize))
	w.shuffleLanes(hash, At(state, 0), swapHalves)
	w.Xor(S32, cipherAt, cipherAt)
	multiply := func(x, y XMM, first bool) {
		for _, part := range [...]struct {
			sum    XMM
			halves uint8
		}{{low, LowByLow}, {high, HighByHigh}, {middle, LowByHigh}, {middle, HighByLow}} {
			if first && part.halves != HighByLow {
				w.vector(VPCLMULQDQ, part.sum, x, y, part.halves)
			} else {
				w.vector(VPCLMULQDQ, X0, x, y, part.halves)
				w.vector(VPXOR, part.sum, part.sum, X0)
			}
		}
	}
	reduce := func(to XMM) {
		for _, step := range [...][3]XMM{{low, middle, middle}, {middle, high, to}} {
			w.vector(VPCLMULQDQ, X0, step[0], modulus, LowByLow)
			w.shuffleLanes(step[0], step[0], swapHalves)
			w.vector(VPXOR, step[1], step[1], step[0])
			w.vector(VPXOR, step[2], step[1], X0)
		}
	}
	absorb := func(blocks int) {
		w.inSteps(cipherAt, cipherCount, int32(blocks*aesBlockSize), func(Label) {
			for power := range blocks { // the first block comes last, since it waits for the hash
				w.load(block, Indexed(cipherIn, cipherAt, 1, int32((blocks-1-power)*aesBlockSize)))
				if w.vector(VPSHUFB, block, block, order); power == blocks-1 {
					w.vector(VPXOR, block, block, hash)
				}
				multiply(block, batch[power], power == 0)
			}
			reduce(hash)
		})
	}
	short := w.NewLabel()
	w.Cmp(S32, cipherCount, Imm(2*batchSize))
	w.Jcc(Below, short)
	for i := 1; i < len(batch); i++ {
		multiply(batch[i/2], batch[(i-1)/2], true)
		reduce(batch[i])
	}
	absorb(len(batch))
	w.Bind(short)
	absorb(1)
	w.shuffleLanes(hash, hash, swapHalves)
	w.store(At(state, 0), hash)
	w.Ret()
}
