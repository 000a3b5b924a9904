package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/layout"
)

// AES and its modes. No branch or address depends on the key or the text.

const (
	ciphers          = "com/sun/crypto/provider/"
	counterModeClass = ciphers + "CounterMode"
)

type direction bool

const encrypting, decrypting direction = true, false

const (
	cipherIn, cipherOut, cipherAt, cipherCount, cipherMode = RSI, RDI, R8, R9, R12
	counterBytes, counterHigh, counterLow                  = RBX, RDX, RCX

	roundKeys, lastRoundKey = R10, R11
	keyOrder                = X3 // the JDK keeps round keys as big-endian ints
	blockOrder              = X4 // reverses a block
	aesBlockSize            = 16
)

// locateKeys finds the key schedule of the AESCrypt in roundKeys.
func (w *writer) locateKeys() {
	const fewestWords = 44
	w.spanOfField(roundKeys, w.field(roundKeys, ciphers+"AESCrypt", "K", "[I"), fewestWords, fourBytes)
	w.Mov(S32, RAX, At(roundKeys, layout.ArrayLength-layout.ArrayData))
	w.Lea(S64, lastRoundKey, Indexed(roundKeys, RAX, 4, -aesBlockSize))
}

// locateKeysOfMode recognizes AES by the block size: no other cipher of that package has blocks of 16 bytes.
func (w *writer) locateKeysOfMode() {
	const class = ciphers + "FeedbackCipher"
	w.Cmp(S32, w.field(cipherMode, class, "blockSize", "I"), Imm(aesBlockSize))
	w.Jcc(NotEqual, w.bailOut)
	w.Mov(S32, roundKeys, w.field(cipherMode, class, "embeddedCipher", "L"+ciphers+"SymmetricCipher;"))
	w.locateKeys()
}

func (v vectorWriter) loadOrders() {
	v.loadRepeated(keyOrder, v.reversal(4))
	v.loadRepeated(blockOrder, v.reversal(aesBlockSize))
}

// batch has the vectors that go through the rounds together, where no block depends on another.
var batch = [...]XMM{X8, X9, X10, X11, X12, X13, X14, X15}

// eachStage calls emit for ever smaller steps, down to one block.
func (v vectorWriter) eachStage(emit func(v vectorWriter, blocks []XMM)) {
	if emit(v, batch[:]); v.width > Bytes128 {
		emit(v, batch[:1])
	}
	emit(v.ofWidth(Bytes128), batch[:1])
}

// aesRounds transforms some vectors of blocks, using RAX and X0. A schedule for decryption has its last key first.
// If between is not nil, it is called after as many rounds as a batch has vectors.
func (v vectorWriter) aesRounds(d direction, blocks []XMM, between func(n int)) {
	round := func(op VectorOp, key Mem) {
		v.loadRepeated(X0, key)
		v.op(VPSHUFB, X0, X0, keyOrder)
		for _, x := range blocks {
			v.op(op, x, x, X0)
		}
	}
	key, middle, more, last, lastKey := At(roundKeys, 0), VAESENC, Below, VAESENCLAST, lastRoundKey
	if d == decrypting {
		key, middle, more, last, lastKey = key.Plus(aesBlockSize), VAESDEC, BelowEqual, VAESDECLAST, roundKeys
	}
	round(VPXOR, key)
	for n := range batch { // the shortest key has one more of these rounds
		key = key.Plus(aesBlockSize)
		if round(middle, key); between != nil {
			between(n)
		}
	}
	v.Lea(S64, RAX, key.Plus(aesBlockSize))
	next := v.Here()
	round(middle, At(RAX, 0))
	v.Add(S64, RAX, Imm(aesBlockSize))
	v.Cmp(S64, RAX, lastRoundKey)
	v.Jcc(more, next)
	round(last, At(lastKey, 0))
}

func (w *writer) aesBlock(d direction) {
	w.args(0, roundKeys, cipherIn, R8, cipherOut, R9)
	w.span(cipherIn, R8, Imm(aesBlockSize), oneByte)
	w.span(cipherOut, R9, Imm(aesBlockSize), oneByte)
	w.locateKeys()
	w.load(keyOrder, w.reversal(4))
	w.load(X1, At(cipherIn, 0))
	w.ofWidth(Bytes128).aesRounds(d, []XMM{X1}, nil)
	w.store(At(cipherOut, 0), X1)
	w.Ret()
}

// input and output are where a mode has got to.
var input, output = Indexed(cipherIn, cipherAt, 1, 0), Indexed(cipherOut, cipherAt, 1, 0)

// startMode takes the arguments of a FeedbackCipher.
func (w *writer) startMode() {
	w.args(0, cipherMode, cipherIn, R8, cipherCount, cipherOut, R10)
	w.span(cipherIn, R8, cipherCount, oneByte)
	w.span(cipherOut, R10, cipherCount, oneByte)
	w.locateKeysOfMode()
	w.Xor(S32, cipherAt, cipherAt)
}

const previousBlock = X2

func (w *writer) chainBlocks(d direction) {
	const chain = RBX
	w.startMode()
	w.spanOfField(chain, w.field(cipherMode, w.body.Method.ClassName, "r", "[B"), aesBlockSize, oneByte)
	w.Test(S32, cipherCount, Imm(aesBlockSize-1))
	w.Jcc(NotZero, w.bailOut)
	w.load(previousBlock, At(chain, 0))
	if d == encrypting {
		v := w.ofWidth(Bytes128)
		v.loadOrders()
		w.inSteps(cipherAt, cipherCount, aesBlockSize, func(Label) {
			v.op(VPXOR, previousBlock, previousBlock, input)
			v.aesRounds(d, []XMM{previousBlock}, nil)
			v.store(output, previousBlock)
		})
	} else {
		v := w.widestCrypto()
		v.loadOrders()
		v.eachStage(vectorWriter.unchain)
		v.end()
	}
	w.store(At(chain, 0), previousBlock)
	w.returnInt(cipherCount)
}

// unchain reads all of a step before it writes any, since the output may be the input.
func (v vectorWriter) unchain(blocks []XMM) {
	v.inSteps(cipherAt, cipherCount, v.bytes(len(blocks)), func(Label) {
		for i, x := range blocks {
			v.load(x, input.Plus(v.bytes(i)))
		}
		if v.width == Bytes512 {
			v.repeatQuarter(previousBlock, previousBlock, 0)
			v.op(VALIGNQ, previousBlock, blocks[0], previousBlock, (Bytes512-aesBlockSize)/8)
		}
		v.aesRounds(decrypting, blocks, nil)
		v.op(VPXOR, blocks[0], blocks[0], previousBlock)
		for i, x := range blocks[1:] {
			v.op(VPXOR, x, x, input.Plus(v.bytes(i+1)-aesBlockSize))
		}
		v.writer.load(previousBlock, input.Plus(v.bytes(len(blocks))-aesBlockSize))
		for i, x := range blocks {
			v.store(output.Plus(v.bytes(i)), x)
		}
	})
}

func (w *writer) loadCounter() {
	for i, half := range [...]Reg{counterHigh, counterLow} {
		w.Mov(S64, half, At(counterBytes, int32(8*i)))
		w.Bswap(S64, half)
	}
}

func (w *writer) storeCounter() {
	for i, half := range [...]Reg{counterHigh, counterLow} {
		w.Bswap(S64, half)
		w.Mov(S64, At(counterBytes, int32(8*i)), half)
	}
}

// nextPads encrypts the next values of the counter, whose low half must not carry before the last. It uses X2.
func (v vectorWriter) nextPads(pads []XMM, between func(n int)) {
	count := len(pads) * v.quarters()
	steps := make([]uint64, 2*count)
	for i := range count {
		steps[2*i] = uint64(i)
	}
	table := constant(v.writer, steps...)
	v.join(X2, counterLow, counterHigh)
	v.repeatQuarter(X2, X2, 0)
	for i, x := range pads {
		v.op(VPADDQ, x, X2, table.Plus(v.bytes(i)))
		v.op(VPSHUFB, x, x, blockOrder)
	}
	v.Add(S64, counterLow, Imm(count))
	v.ALU(ADC, S64, counterHigh, Imm(0))
	v.aesRounds(encrypting, pads, between)
}

// applyPads does one step of counter mode.
func (v vectorWriter) applyPads(pads []XMM, between func(n int)) {
	v.nextPads(pads, between)
	for i, x := range pads {
		v.op(VPXOR, x, x, input.Plus(v.bytes(i)))
		v.store(output.Plus(v.bytes(i)), x)
	}
}

func (w *writer) counterMode() {
	const pad, used = RBP, R13
	w.startMode()
	w.spanOfField(counterBytes, w.field(cipherMode, counterModeClass, "counter", "[B"), aesBlockSize, oneByte)
	w.spanOfField(pad, w.field(cipherMode, counterModeClass, "encryptedCounter", "[B"), aesBlockSize, oneByte)
	w.Mov(S32, used, w.field(cipherMode, counterModeClass, "used", "I"))
	w.loadCounter()
	usePad := func() {
		w.inSteps(cipherAt, cipherCount, 1, func(done Label) {
			w.Cmp(S32, used, Imm(aesBlockSize))
			w.Jcc(AboveEqual, done)
			w.Movzx(S8, RAX, input)
			w.Xor(S8, RAX, Indexed(pad, used, 1, 0))
			w.Mov(S8, output, RAX)
			w.Inc(S32, used)
		})
	}
	v, finished := w.widestCrypto(), w.NewLabel()
	v.loadOrders()
	usePad()
	v.eachStage(func(v vectorWriter, pads []XMM) {
		w.inSteps(cipherAt, cipherCount, v.bytes(len(pads)), func(done Label) {
			w.Cmp(S64, counterLow, Imm(-len(pads)*v.quarters()))
			w.Jcc(Above, done)
			v.applyPads(pads, nil)
		})
	})
	w.Cmp(S32, cipherAt, cipherCount)
	w.Jcc(Equal, finished)
	w.ofWidth(Bytes128).nextPads(batch[:1], nil)
	w.store(At(pad, 0), batch[0])
	w.Xor(S32, used, used)
	usePad()
	w.Bind(finished)
	w.storeCounter()
	v.end()
	w.Mov(S32, w.field(cipherMode, counterModeClass, "used", "I"), used)
	w.returnInt(cipherCount)
}
