package stubs

import (
	"math"
	"math/big"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
)

// Each of these stubs compresses one block into a digest's state, the SHAs as FIPS 180-4 specifies.

const digestBlock, digestState = RSI, RDI

// startDigest locates a block of 16 words and a state of stateWords.
func (w *writer) startDigest(word width, stateWords int) {
	descriptor := map[width]string{fourBytes: "[I", eightBytes: "[J"}[word]
	w.args(0, digestState, digestBlock, R8)
	w.span(digestBlock, R8, Imm(16<<word), oneByte)
	w.spanOfField(digestState, w.field(digestState, w.body.Method.ClassName, "state", descriptor), stateWords, word)
}

// roundConstants returns the first 64 bits of the fractions of the cube roots of the first primes.
func roundConstants(count int) (fractions []uint64) {
	const rootBits = 64 + 3
	var cube big.Int
	for prime := big.NewInt(2); len(fractions) < count; prime.Add(prime, big.NewInt(1)) {
		if !prime.ProbablyPrime(0) {
			continue
		}
		scaled, root := new(big.Int).Lsh(prime, 3*64), new(big.Int)
		for bit := rootBits - 1; bit >= 0; bit-- {
			root.SetBit(root, bit, 1)
			if cube.Exp(root, big.NewInt(3), nil).Cmp(scaled) > 0 {
				root.SetBit(root, bit, 0)
			}
		}
		fractions = append(fractions, uint64(root.Bits()[0]))
	}
	return fractions
}

// schedule holds the last 16 words of the message schedule. Group n of four is in schedule(n).
func schedule(n int) XMM { return X4 + XMM(n%4) }

func (w *writer) loadWords(n int, order Mem) {
	w.load(schedule(n), At(digestBlock, int32(n*vectorSize)))
	w.vector(VPSHUFB, schedule(n), schedule(n), order)
}

func (w *writer) sha1() {
	const abcd, oldABCD, oldE, groups, groupsPerStage = X1, X8, X9, 20, 5
	w.startDigest(fourBytes, 5)
	order, fifth := w.reversal(vectorSize), At(digestState, vectorSize)
	w.shuffleLanes(abcd, At(digestState, 0), reverseLanes)
	w.load(oldABCD, abcd)
	w.Movd(S32, oldE, fifth)
	w.shuffleLanes(oldE, oldE, reverseLanes)
	e, before := X2, X3
	for n := range groups {
		words := schedule(n)
		if n < 4 {
			w.loadWords(n, order)
		} else {
			w.SHA(SHA1MSG1, words, schedule(n+1))
			w.vector(VPXOR, words, words, schedule(n+2))
			w.SHA(SHA1MSG2, words, schedule(n+3))
		}
		if n == 0 {
			w.vector(VPADDD, e, oldE, words)
		} else {
			w.SHA(SHA1NEXTE, e, words)
		}
		w.load(before, abcd)
		w.SHA1Rounds(abcd, e, uint8(n/groupsPerStage))
		e, before = before, e
	}
	w.SHA(SHA1NEXTE, e, oldE)
	w.vector(VPADDD, abcd, abcd, oldABCD)
	w.shuffleLanes(abcd, abcd, reverseLanes)
	w.store(At(digestState, 0), abcd)
	w.shuffleLanes(e, e, reverseLanes)
	w.Movd(S32, fifth, e)
	w.Ret()
}

func (w *writer) sha256() {
	const abef, cdgh, oldABEF, oldCDGH, groups = X1, X2, X8, X9, 16
	var constants []uint32
	for _, k := range roundConstants(4 * groups) {
		constants = append(constants, uint32(k>>32))
	}
	w.startDigest(fourBytes, 8)
	order, table, abcd, efgh := w.reversal(4), constant(w, constants...), At(digestState, 0), At(digestState, vectorSize)
	w.shuffleLanes(X0, abcd, swapPairs)
	w.shuffleLanes(X3, efgh, swapPairs)
	w.vector(VPUNPCKLQDQ, abef, X3, X0)
	w.vector(VPUNPCKHQDQ, cdgh, X3, X0)
	w.load(oldABEF, abef)
	w.load(oldCDGH, cdgh)
	for n := range groups {
		words := schedule(n)
		if n < 4 {
			w.loadWords(n, order)
		} else {
			w.SHA(SHA256MSG1, words, schedule(n+1))
			w.vector(VPALIGNR, X0, schedule(n+3), schedule(n+2), 4)
			w.vector(VPADDD, words, words, X0)
			w.SHA(SHA256MSG2, words, schedule(n+3))
		}
		w.vector(VPADDD, X0, words, table.Plus(int32(n*vectorSize)))
		w.SHA(SHA256RNDS2, cdgh, abef)
		w.shuffleLanes(X0, X0, swapHalves)
		w.SHA(SHA256RNDS2, abef, cdgh)
	}
	w.vector(VPADDD, abef, abef, oldABEF)
	w.vector(VPADDD, cdgh, cdgh, oldCDGH)
	w.vector(VPUNPCKHQDQ, X0, abef, cdgh)
	w.vector(VPUNPCKLQDQ, X3, abef, cdgh)
	w.shuffleLanes(X0, X0, swapPairs)
	w.shuffleLanes(X3, X3, swapPairs)
	w.store(abcd, X0)
	w.store(efgh, X3)
	w.Ret()
}

func (w *writer) sha512() {
	const rounds, kept = 80, 16
	w.startDigest(eightBytes, 8)
	table, state := constant(w, roundConstants(rounds)...), [8]Reg{R8, R9, R10, R11, R12, R13, RBX, RBP}
	word := func(n int) Mem { return At(RSP, int32(n%kept*8)) }
	// mix puts in dst the xor of x rotated by p, q and r, or with a shift by p.
	mix := func(dst Reg, x Operand, shifts bool, p, q, r Imm) {
		w.Mov(S64, dst, x)
		w.Ror(S64, dst, r-q)
		w.Xor(S64, dst, x)
		if shifts {
			w.Ror(S64, dst, q)
			w.Mov(S64, RDX, x)
			w.Shr(S64, RDX, p)
			w.Xor(S64, dst, RDX)
			return
		}
		w.Ror(S64, dst, q-p)
		w.Xor(S64, dst, x)
		w.Ror(S64, dst, p)
	}
	w.reserve(kept * 8)
	for i, r := range state {
		w.Mov(S64, r, At(digestState, int32(8*i)))
	}
	for n := range rounds {
		at := func(i int) Reg { return state[(i-n)&7] }
		a, b, c, d, e, f, g, h := at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)
		if n < kept {
			w.Mov(S64, RAX, At(digestBlock, int32(8*n)))
			w.Bswap(S64, RAX)
		} else {
			mix(RAX, word(n-15), true, 7, 1, 8)
			mix(RCX, word(n-2), true, 6, 19, 61)
			w.Add(S64, RAX, word(n-16))
			w.Add(S64, RAX, word(n-7))
			w.Add(S64, RAX, RCX)
		}
		w.Mov(S64, word(n), RAX)
		w.Add(S64, h, table.Plus(int32(8*n)))
		w.Add(S64, h, RAX)
		w.Mov(S64, RCX, f) // e chooses between f and g
		w.Xor(S64, RCX, g)
		w.And(S64, RCX, e)
		w.Xor(S64, RCX, g)
		w.Add(S64, h, RCX)
		mix(RAX, e, false, 14, 18, 41)
		w.Add(S64, h, RAX)
		w.Add(S64, d, h)
		w.Mov(S64, RCX, b) // the majority of a, b and c
		w.Xor(S64, RCX, c)
		w.Mov(S64, RDX, b)
		w.Xor(S64, RDX, a)
		w.And(S64, RCX, RDX)
		w.Xor(S64, RCX, b)
		w.Add(S64, h, RCX)
		mix(RAX, a, false, 28, 34, 39)
		w.Add(S64, h, RAX)
	}
	for i, r := range state {
		w.Add(S64, At(digestState, int32(8*i)), r)
	}
	w.release()
	w.Ret()
}

// md5 is as in RFC 1321. Each step adds first what does not depend on the step before, since that chain sets the speed.
func (w *writer) md5() {
	const steps, stepsPerRound = 64, 16
	w.startDigest(fourBytes, 4)
	state := [...]Reg{R8, R9, R10, R11}
	for i, r := range state {
		w.Mov(S32, r, At(digestState, int32(4*i)))
	}
	rounds := [...]struct {
		first, stride int
		turns         [4]Imm
	}{{0, 1, [...]Imm{7, 12, 17, 22}}, {1, 5, [...]Imm{5, 9, 14, 20}}, {5, 3, [...]Imm{4, 11, 16, 23}}, {0, 7, [...]Imm{6, 10, 15, 21}}}
	for n := range steps {
		at := func(i int) Reg { return state[(i-n)&3] }
		a, b, c, d, round := at(0), at(1), at(2), at(3), rounds[n/stepsPerRound]
		w.Add(S32, a, Imm(int32(uint32(math.Abs(math.Sin(float64(n+1)))*(1<<32)))))
		w.Add(S32, a, At(digestBlock, int32(4*((round.first+round.stride*n)%stepsPerRound))))
		w.Mov(S32, RAX, d)
		switch n / stepsPerRound {
		case 0: // b chooses between c and d
			w.Xor(S32, RAX, c)
			w.And(S32, RAX, b)
			w.Xor(S32, RAX, d)
		case 1: // d chooses between b and c
			w.Not(S32, RAX)
			w.And(S32, RAX, c)
			w.Add(S32, a, RAX)
			w.Mov(S32, RAX, d)
			w.And(S32, RAX, b)
		case 2:
			w.Xor(S32, RAX, c)
			w.Xor(S32, RAX, b)
		default:
			w.Not(S32, RAX)
			w.Or(S32, RAX, b)
			w.Xor(S32, RAX, c)
		}
		w.Add(S32, a, RAX)
		w.Rol(S32, a, round.turns[n%4])
		w.Add(S32, a, b)
	}
	for i, r := range state {
		w.Add(S32, At(digestState, int32(4*i)), r)
	}
	w.Ret()
}
