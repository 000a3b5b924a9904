package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// TestVectorAPI compares loops of jdk.incubator.vector with scalar Java. Each operation has a method of its own for each
// species, so that an optimizer sees constants. An operation gets one species, or with -programs.all every one that it suits.
func TestVectorAPI(t *testing.T) {
	t.Parallel()
	var all []species
	for _, lane := range laneTypes {
		for _, bits := range vectorSizes {
			all = append(all, species{lane, bits})
		}
	}
	chosen := map[species][]vectorOperation{}
	for i, op := range vectorOperations() {
		suited := slices.DeleteFunc(slices.Clone(all), func(s species) bool { return !strings.Contains(op.types, s.letter()) })
		if !*allModes && !op.always {
			const stride = 7 // it has no factor in common with any count of species
			suited = suited[i*stride%len(suited):][:1]
		}
		for _, s := range suited {
			chosen[s] = append(chosen[s], op)
		}
	}
	if !*allModes {
		checkSpecies(t, all, chosen)
		return
	}
	for _, s := range all {
		t.Run(s.name(), func(t *testing.T) {
			t.Parallel()
			checkSpecies(t, []species{s}, chosen)
		})
	}
}

func checkSpecies(t *testing.T, all []species, operations map[species][]vectorOperation) {
	t.Helper()
	dir := t.TempDir()
	text, source := "import java.lang.foreign.*;\nimport java.nio.ByteOrder;\nimport jdk.incubator.vector.*;\nimport static jdk.incubator.vector.VectorOperators.*;\n", filepath.Join(dir, "Species.java")
	var classes []string
	want := result{}
	for _, s := range all {
		text += s.source(operations[s])
		classes = append(classes, "Check"+s.name())
		want.stdout += fmt.Sprintf("Check%s: %d operations agree\n", s.name(), len(operations[s]))
	}
	check(t, os.WriteFile(source, []byte(text), 0o644))
	const module = "--add-modules=jdk.incubator.vector"
	check(t, jdktest.Javac(jdktest.Home(t), module, "-nowarn", "-d", dir, source, "testdata/vectorapi/Checker.java"))

	run := func(name string, rounds int, flags ...string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			args := slices.Concat(flags, words(module, "-cp", dir, "Checker", strconv.Itoa(rounds)), classes)
			if report := troupe(t).run(t, invocation{args: args}).mismatch(want); report != "" {
				t.Errorf("with %q: %s", flags, report)
			}
		})
	}
	// The scalar loops stay out of the optimizer's way.
	const early = "-Xjit:count=2,optlevel=hot,check,limit={Lanes*}"
	run("optimized", 32, early)
	if *allModes {
		run("deoptimized", 32, early+",deopt=40", "-XX:GCStress=20000")
		run("default", 3000)
	}
}

// A laneType is a primitive type, and its size in bits.
type laneType struct {
	primitive string
	width     int
}

var (
	laneTypes   = []laneType{{"byte", 8}, {"short", 16}, {"int", 32}, {"long", 64}, {"float", 32}, {"double", 64}}
	vectorSizes = []int{64, 128, 256, 512}
)

func (l laneType) letter() string { return strings.ToUpper(l.primitive[:1]) }
func (l laneType) title() string  { return l.letter() + l.primitive[1:] }

type species struct {
	laneType
	bits int
}

func (s species) name() string     { return s.title() + strconv.Itoa(s.bits) }
func (s species) constant() string { return fmt.Sprintf("%sVector.SPECIES_%d", s.title(), s.bits) }

// A vectorOperation is the bodies of two loops that must write the same to the Checker.Output o, or to r, which is its array of
// the lane type $T. The vector loop has the vectors x, y and z from the arrays a, b and c at i, and the mask k from m. The
// scalar loop has their lanes j, which are at e. The int n changes with each call. S is the species, with L lanes of W bits.
type vectorOperation struct {
	types          string // the letters of the lane types that it suits
	vector, scalar string
	always         bool // a sample has it for every species
}

const (
	integral = "BSIL"
	floating = "FD"
	anyLane  = integral + floating
)

func vectorOperations() (all []vectorOperation) {
	statement := func(types, vector, scalar string) {
		all = append(all, vectorOperation{types: types, vector: vector, scalar: scalar})
	}
	lanes := func(types, vector, scalar string) {
		statement(types, vector+".intoArray(r, i);", "r[e] = ($T) ("+scalar+");")
	}
	mask := func(types, vector, scalar string) {
		statement(types, vector+".intoArray(o.flags, i);", "o.flags[e] = "+scalar+";")
	}
	reduce := func(types, vector, first, next string) {
		statement(types, "r[i] = "+vector+";", "$T s = j == 0 ? ($T) ("+first+") : r[i]; r[i] = ($T) ("+next+");")
	}
	query := func(vector, first, next string) {
		statement(anyLane, "o.longs[i] = "+vector+";", "long s = j == 0 ? "+first+" : o.longs[i]; o.longs[i] = "+next+";")
	}

	for _, op := range []struct{ types, arguments, scalar string }{
		{anyLane, "NEG", "-x"}, {anyLane, "ABS", "Math.abs(x)"}, {integral, "NOT", "~x"}, {floating, "SQRT", "Math.sqrt(x)"},
		{integral, "BIT_COUNT", "Long.bitCount(x & ONES)"}, {integral, "REVERSE_BYTES", "Long.reverseBytes(x) >> 64 - W"},
		{integral, "LEADING_ZEROS_COUNT", "Long.numberOfLeadingZeros(x & ONES) - 64 + W"},
		{integral, "TRAILING_ZEROS_COUNT", "Math.min(Long.numberOfTrailingZeros(x), W)"},
		{anyLane, "ADD, y", "x + y"}, {anyLane, "SUB, y", "x - y"}, {anyLane, "MUL, y", "x * y"}, {floating, "DIV, y", "x / y"},
		{integral, "DIV, y.or(($T) 1)", "x / (y | 1)"}, {anyLane, "MIN, y", "Math.min(x, y)"}, {anyLane, "MAX, y", "Math.max(x, y)"},
		{integral, "AND, y", "x & y"}, {integral, "OR, y", "x | y"}, {integral, "XOR, y", "x ^ y"}, {integral, "AND_NOT, y", "x & ~y"},
		{integral, "UMIN, y", "VectorMath.minUnsigned(x, y)"}, {integral, "UMAX, y", "VectorMath.maxUnsigned(x, y)"},
		{integral, "SADD, y", "VectorMath.addSaturating(x, y)"}, {integral, "SUSUB, y", "VectorMath.subSaturatingUnsigned(x, y)"},
		{anyLane, "ADD, ($T) n", "x + n"}, {anyLane, "MUL, ($T) 3", "x * 3"},
		{floating, "FMA, y, z", "Math.fma(x, y, z)"}, {integral, "BITWISE_BLEND, y, z", "x & ~z | y & z"},
	} {
		lanes(op.types, "x.lanewise("+op.arguments+")", op.scalar)
		lanes(op.types, "x.lanewise("+op.arguments+", k)", "k ? "+op.scalar+" : x")
	}
	for _, by := range []string{"y", "n", "3"} {
		distance := "(" + by + " & W - 1)"
		lanes(integral, "x.lanewise(LSHL, "+by+")", "x << "+distance)
		lanes(integral, "x.lanewise(ASHR, "+by+")", "x >> "+distance)
		lanes(integral, "x.lanewise(LSHR, "+by+")", "(x & ONES) >>> "+distance)
		lanes(integral, "x.lanewise(ROL, "+by+")", "x << "+distance+" | (x & ONES) >>> W - "+distance)
	}
	lanes(integral, "x.lanewise(LSHR, n, k)", "k ? (x & ONES) >>> (n & W - 1) : x")
	lanes(anyLane, "x.add(y, x.lt(z))", "x < z ? x + y : x")

	for _, is := range [][2]string{{"EQ", "=="}, {"NE", "!="}, {"LT", "<"}, {"LE", "<="}, {"GT", ">"}, {"GE", ">="}} {
		mask(integral, "x.compare("+is[0]+", y)", "x "+is[1]+" y")
		mask(floating, "x.compare("+is[0]+", y)", "x "+is[1]+" y")
		if is[0] != "EQ" && is[0] != "NE" {
			mask(integral, "x.compare(U"+is[0]+", y)", "Long.compareUnsigned(x & ONES, y & ONES) "+is[1]+" 0")
		}
	}
	mask(anyLane, "x.compare(GT, ($T) n, k)", "k && x > n")
	mask(anyLane, "x.test(IS_NEGATIVE)", "bits(x) < 0")
	mask(anyLane, "x.test(IS_DEFAULT)", "bits(x) == 0")
	mask(floating, "x.test(IS_NAN)", "x != x")
	mask(floating, "x.test(IS_FINITE)", "Double.isFinite(x)")
	lanes(anyLane, "x.blend(y, k)", "k ? y : x")
	lanes(anyLane, "x.blend(($T) n, x.lt(y))", "x < y ? n : x")

	mask(anyLane, "k.and(x.lt(y))", "k & x < y")
	mask(anyLane, "k.or(x.lt(y))", "k | x < y")
	mask(anyLane, "k.xor(x.lt(y))", "k ^ x < y")
	mask(anyLane, "k.andNot(x.lt(y))", "k & !(x < y)")
	mask(anyLane, "k.eq(x.lt(y))", "k == x < y")
	mask(anyLane, "k.not()", "!k")
	mask(anyLane, "S.maskAll(n > 30)", "n > 30")
	mask(anyLane, "VectorMask.fromLong(S, n * 0x9e3779b97f4a7c15L >> i)", "(n * 0x9e3779b97f4a7c15L >> i >> j & 1) != 0")
	mask(anyLane, "S.indexInRange(i, n)", "e < n")
	mask(anyLane, "k.indexInRange(i - 3, n)", "k && e >= 3 && e - 3 < n")
	mask("IF", "k.cast(S.withLanes(float.class)).not().cast(S.withLanes(int.class))", "!k")
	lanes(integral, "k.toVector().reinterpretAs$Ns()", "k ? -1 : 0")
	query("k.trueCount()", "0", "k ? s + 1 : s")
	query("k.firstTrue()", "L", "k && s == L ? j : s")
	query("k.lastTrue()", "-1", "k ? j : s")
	query("k.toLong()", "0", "k ? s | 1L << j : s")
	query("x.lt(y).toLong()", "0", "x < y ? s | 1L << j : s")
	query("k.anyTrue() ? 1 : 0", "0", "k ? 1 : s")
	query("k.allTrue() ? 1 : 0", "1", "k ? s : 0")
	query("k.laneIsSet(n % L) ? 1 : 0", "0", "k && j == n % L ? 1 : s")

	// Floating-point lanes may be reduced in any order, so z has only small integers there.
	reduce(anyLane, "z.reduceLanes(ADD)", "0", "s + z")
	reduce(anyLane, "z.reduceLanes(MUL)", "1", "s * z")
	all[len(all)-1].always = true // that of bytes ends with a vector that is narrower than its instruction's lanes
	reduce(anyLane, "z.reduceLanes(ADD, k)", "0", "k ? s + z : s")
	reduce(anyLane, "x.reduceLanes(MIN)", "x", "Math.min(s, x)")
	reduce(anyLane, "x.reduceLanes(MAX)", "x", "Math.max(s, x)")
	reduce(integral, "x.reduceLanes(MAX, k)", "1L << W - 1", "k ? Math.max(s, x) : s")
	reduce(integral, "x.reduceLanes(AND, k)", "-1", "k ? s & x : s")
	reduce(integral, "x.reduceLanes(OR)", "0", "s | x")
	reduce(integral, "x.reduceLanes(XOR)", "0", "s ^ x")

	const little, big = "ByteOrder.LITTLE_ENDIAN", "ByteOrder.BIG_ENDIAN"
	lanes(anyLane, "$V.fromArray(S, a, i + n % 8)", "a[e + n % 8]")
	lanes(anyLane, "$V.fromArray(S, a, i, k)", "k ? x : 0")
	lanes(anyLane, "$V.fromArray(S, a, i + 67, S.indexInRange(i + 67, SIZE))", "e + 67 < SIZE ? a[e + 67] : 0")
	lanes(anyLane, "$V.fromArray(S, a, i, INDEXES, n % 8)", "a[i + INDEXES[n % 8 + j]]")
	statement(anyLane, "y.intoArray(r, i); x.intoArray(r, i, k);", "r[e] = k ? x : y;")
	statement(anyLane, "x.intoArray(r, i + 67, S.indexInRange(i + 67, SIZE));", "if (e + 67 < SIZE) r[e + 67] = x;")
	statement(anyLane, "r[i] = 9; x.intoArray(r, i); r[i + L - 1]++; $V.fromArray(S, r, i).neg().intoArray(r, i);", "r[e] = ($T) -(j == L - 1 ? x + 1 : x);")
	statement(anyLane, "try { x.intoArray(r, i + (late ? 67 : 0)); } catch (IndexOutOfBoundsException thrown) { o.flags[i] = true; }",
		"if (late && i + 67 + L > SIZE) o.flags[i] = true; else r[e + (late ? 67 : 0)] = x;")
	lanes(anyLane, "$V.fromMemorySegment(S, MemorySegment.ofArray(a), (i + 1) * W / 8, "+little+")", "a[e + 1]")
	statement(anyLane, "x.intoMemorySegment(MemorySegment.ofArray(r), i * W / 8, "+little+", k);", "if (k) r[e] = x;")
	stored := "x.intoMemorySegment(NATIVE, i + n, " + little + "); $V.fromMemorySegment(S, NATIVE, i + n, "
	lanes(anyLane, stored+little+")", "x")
	lanes(anyLane, stored+little+", k)", "k ? x : 0")
	lanes(integral, stored+big+")", "Long.reverseBytes(x) >> 64 - W")

	for _, bits := range vectorSizes {
		for i, lane := range laneTypes {
			to := species{lane, bits}
			count, part := bits/lane.width, "0"
			if i%2 == 0 {
				part = fmt.Sprintf("Math.max(L / %d - 1, 0)", count)
			}
			statement(anyLane, fmt.Sprintf("((%sVector) x.castShape(%s, %s)).intoArray(o.%ss, i);", lane.title(), to.constant(), part, lane.primitive),
				fmt.Sprintf("if (j / %d == %s) o.%ss[i + j %% %[1]d] = (%[3]s) x;", count, part, lane.primitive))
		}
		statement("BSI", fmt.Sprintf("((LongVector) x.convertShape(ZERO_EXTEND_$C2L, LongVector.SPECIES_%d, 0)).intoArray(o.longs, i);", bits),
			fmt.Sprintf("if (j < %d) o.longs[e] = x & ONES;", bits/64))
		statement(anyLane, fmt.Sprintf("x.reinterpretShape(IntVector.SPECIES_%d, 0).reinterpretAsBytes().intoArray(o.raw, i * W / 8);", bits),
			fmt.Sprintf("for (int q = 0; q < W / 8 && j * W < %d; q++) o.raw[e * W / 8 + q] = (byte) (bits(x) >> 8 * q);", bits))
	}
	statement("I", "((FloatVector) x.convert(I2F, 0)).intoArray(o.floats, i);", "o.floats[e] = x;")
	statement("F", "((IntVector) x.convert(F2I, 0)).intoArray(o.ints, i);", "o.ints[e] = (int) x;")
	statement("D", "x.reinterpretAsLongs().intoArray(o.longs, i);", "o.longs[e] = bits(x);")

	reduce(anyLane, "x.lane(L - 1)", "0", "x")
	reduce(anyLane, "x.lane(n % L)", "0", "j == n % L ? x : s")
	lanes(anyLane, "x.withLane(L / 2, ($T) n)", "j == L / 2 ? n : x")
	lanes(anyLane, "x.withLane(n % L, y.lane(0))", "j == n % L ? b[i] : x")
	lanes(anyLane, "$V.broadcast(S, ($T) n).addIndex(1)", "n + j")
	lanes(anyLane, "x.rearrange(SHUFFLE)", "a[i + INDEXES[j] % L]")
	lanes(anyLane, "x.rearrange(SHUFFLE, k)", "k ? a[i + INDEXES[j] % L] : 0")
	lanes(anyLane, "x.rearrange(VectorShuffle.iota(S, n, 1, true))", "a[i + (n + j) % L]")
	lanes(integral, "y.and(($T) (L - 1)).selectFrom(x)", "a[i + (int) (y & L - 1)]")
	lanes(anyLane, "x.slice(1, y)", "j + 1 < L ? a[e + 1] : b[i]")
	statement(anyLane, "x.compress(k).intoArray(r, i);", "int to = i; for (int q = i; q < e; q++) if (m[q]) to++; if (k) r[to] = x;")

	// sum and seen go round the loop, and are stored after it.
	statement(anyLane, "sum = sum.add(x);", "r[j] += x;")
	statement(anyLane, "seen = seen.xor(k); if (k.anyTrue()) sum = sum.add(z, k);", "o.flags[j] ^= k; if (k) r[j] += z;")
	lanes(anyLane, "(m[i] ? x.add(y) : z)", "m[i] ? x + y : z")
	statement(anyLane, "o.vectors[i] = x.sub(y); o.masks[i] = x.lt(y);", "r[e] = ($T) (x - y); o.flags[e] = x < y;")
	statement(anyLane, "var v = x.mul(y); var p = k.not(); if (m[i]) { o.vectors[i] = v; o.masks[i] = p; }", "if (m[i]) { r[e] = ($T) (x * y); o.flags[e] = !k; }")
	return append(all, vectorOperation{
		types: anyLane, always: true,
		vector: "var v = x.add(y); var p = x.lt(y); if (late && i + L == 64) rare(); sum = sum.add(v.blend(z, p)); seen = seen.xor(p); v.intoArray(r, i + 64);",
		scalar: "r[j] += ($T) (x < y ? z : x + y); o.flags[j] ^= x < y; r[e + 64] = ($T) (x + y);",
	})
}

const speciesSource = `
class Lanes$SPECIES {
    static final VectorSpecies<$BOX> S = $CONSTANT;
    static final int L = $BITS / $WIDTH, W = $WIDTH, SIZE = Checker.SIZE;
    static final int[] INDEXES = Checker.INDEXES;
    static final VectorShuffle<$BOX> SHUFFLE = VectorShuffle.fromArray(S, INDEXES, 0).wrapIndexes();
    static final MemorySegment NATIVE = Arena.global().allocate(256);
$VECTOR_METHODS}

class Check$SPECIES extends Checker {
    static final int L = $BITS / $WIDTH, W = $WIDTH;
    static final long ONES = -1L >>> 64 - W;
    final $T[] a = new $T[SIZE], b = new $T[SIZE], c = new $T[SIZE];

    String[] operations() { return new String[] {$NAMES}; }

    void fill() {
        for (int i = 0; i < SIZE; i++) {
            a[i] = ($T) $VALUE;
            b[i] = random.nextInt(5) == 0 ? a[i] : ($T) $VALUE;
            c[i] = ($T) $THIRD;
        }
    }

    void run(int operation, int n, Output vector, Output scalar) {
        switch (operation) {
$CASES        }
        for (int i = 0; vector.vectors != null && i < COUNT; i += L) {
            if (vector.vectors[i] != null) (($V) vector.vectors[i]).intoArray(vector.$Ts, i);
            if (vector.masks[i] != null) vector.masks[i].intoArray(vector.flags, i);
        }
    }
$SCALAR_METHODS}
`

var javaWord = regexp.MustCompile(`\w+`)

// source returns the classes Lanes<name>, with the vector loops, and Check<name>.
func (s species) source(operations []vectorOperation) string {
	const parameters = "($T[] a, $T[] b, $T[] c, boolean[] m, $T[] r, Checker.Output o, int n)"
	var vectors, scalars, cases, names strings.Builder
	for i, op := range operations {
		// A loop has only what its operation mentions.
		ifUsed := func(word, text string) string {
			if slices.Contains(javaWord.FindAllString(op.vector, -1), word) {
				return text
			}
			return ""
		}
		before := ifUsed("sum", "var sum = $V.zero(S); ") + ifUsed("seen", "var seen = S.maskAll(false); ") +
			ifUsed("vectors", "o.vectors = new Vector<?>[SIZE]; o.masks = new VectorMask<?>[SIZE]; ")
		loads := ifUsed("x", "var x = $V.fromArray(S, a, i); ") + ifUsed("y", "var y = $V.fromArray(S, b, i); ") +
			ifUsed("z", "var z = $V.fromArray(S, c, i); ") + ifUsed("k", "var k = VectorMask.fromArray(S, m, i); ")
		after := ifUsed("sum", "sum.intoArray(r, 0); ") + ifUsed("seen", "seen.intoArray(o.flags, 0); ")
		body := strings.NewReplacer("late", "Checker.late", "rare()", "Checker.rare()").Replace(op.vector)
		fmt.Fprintf(&vectors, "static void op%d%s { %sfor (int i = 0; i < Checker.COUNT; i += L) { %s%s } %s}\n", i, parameters, before, loads, body, after)
		fmt.Fprintf(&scalars, "static void op%d%s { for (int e = 0; e < COUNT; e++) { int j = e %% L, i = e - j; $T x = a[e], y = b[e], z = c[e]; boolean k = m[e]; %s } }\n",
			i, parameters, op.scalar)
		fmt.Fprintf(&cases, "case %d -> { Lanes%s.op%[1]d(a, b, c, m, vector.$Ts, vector, n); op%[1]d(a, b, c, m, scalar.$Ts, scalar, n); }\n", i, s.name())
		fmt.Fprintf(&names, "%q, ", fmt.Sprintf("op%d, %s", i, op.vector))
	}
	box, value, third := s.title(), "anInteger()", "anInteger()"
	if s.primitive == "int" {
		box = "Integer"
	} else if strings.Contains(floating, s.letter()) {
		value, third = "aReal()", "(random.nextInt(9) - 4)"
	}
	text := strings.NewReplacer(
		"$VECTOR_METHODS", vectors.String(), "$SCALAR_METHODS", scalars.String(), "$CASES", cases.String(), "$NAMES", names.String(),
		"$SPECIES", s.name(), "$CONSTANT", s.constant(), "$BOX", box, "$BITS", strconv.Itoa(s.bits), "$WIDTH", strconv.Itoa(s.width),
		"$VALUE", value, "$THIRD", third,
	).Replace(speciesSource)
	return strings.NewReplacer("$T", s.primitive, "$V", s.title()+"Vector", "$N", s.title(), "$C", s.letter()).Replace(text)
}
