package tests

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// A rule lists the ways to write a $symbol, with " ¦ " or a new line between them.
// Leaves end the recursion. In a production, # is a number that makes names unique.
type rule struct{ leaves, branches string }

// javaGrammar writes the methods of a subclass of testdata/random/Fuzz.java.
var javaGrammar = map[string]rule{
	"method": {leaves: `int i2 = $small, i3 = i0 + 1, i4 = si, i5 = i1 * 3; long l1 = $longConstant, l2 = i1, h = 0; float f0 = i0, f1 = 0.5f; ` +
		`double d1 = i1, d2 = 1.5; Node n1 = $fresh; Object o0 = so; int[] a1 = ib; $top $top $top ` +
		`return h + $used + $used + $used + $used;`},
	"used": {leaves: `i0 + 3L * i1 + 5L * i2 ¦ 7L * i3 + 11L * i4 + 13L * i5 ¦ l0 + 3 * l1 + 5 * l2 ¦ Float.hashCode(f0) + 3L * Float.hashCode(f1)
		Double.hashCode(d0) + 3L * Double.hashCode(d1) + 5L * Double.hashCode(d2) ¦ hash(n1) ¦ n1.i + n1.l ¦ hash(o0) + hash(a1) ¦ i0 + i1 + i2 + i3 + i4 + i5 + l0 + l1 + l2`},
	"top": {leaves: `try { $loop } catch (RuntimeException e#) { h += code(e#); } ¦ try { $block } catch (RuntimeException e#) { h += code(e#) + $i; }
		try { $local } catch (RuntimeException e#) { h += code(e#); } ¦ $loop ¦ $block
		try { $vectorLoop } catch (RuntimeException e#) { h += code(e#); }`},

	"i":     {leaves: `i0 ¦ i1 ¦ i2 ¦ i3 ¦ i4 ¦ i5`},
	"l":     {leaves: `l0 ¦ l1 ¦ l2`},
	"f":     {leaves: `f0 ¦ f1`},
	"d":     {leaves: `d0 ¦ d1 ¦ d2`},
	"small": {leaves: `0 ¦ 1 ¦ 2 ¦ 3 ¦ 4 ¦ 5 ¦ 8`},
	"intConstant": {leaves: `$small ¦ $small ¦ (-1) ¦ (-2) ¦ (-7) ¦ 7 ¦ 10 ¦ 15 ¦ 16 ¦ 31 ¦ 32 ¦ 33 ¦ 63 ¦ 64 ¦ 127 ¦ 128 ¦ 255 ¦ (-128) ¦ 641 ¦ 65535 ¦ 65536
		1000000007 ¦ 0x40000000 ¦ 0x7fffffff ¦ 0x80000000 ¦ 0x80000001`},
	"longConstant": {leaves: `(long) $intConstant ¦ (long) $intConstant ¦ 0xffffffffL ¦ 0x80000000L ¦ 0x100000000L ¦ 10000000019L ¦ (1L << 62)
		Long.MAX_VALUE ¦ Long.MIN_VALUE ¦ 0x9e3779b97f4a7c15L`},
	"doubleConstant": {leaves: `0.0 ¦ (-0.0) ¦ 1.0 ¦ (-1.0) ¦ 0.1 ¦ 2.5 ¦ 3e9 ¦ (-1e19) ¦ 1e300 ¦ Double.NaN ¦ (1 / 0.0) ¦ Double.MIN_VALUE`},
	"op":             {leaves: `+ ¦ + ¦ - ¦ - ¦ * ¦ & ¦ | ¦ ^`},
	"floatOp":        {leaves: `+ ¦ - ¦ * ¦ / ¦ + ¦ - ¦ * ¦ %`},
	"shift":          {leaves: `<< ¦ >> ¦ >>>`},
	"divide":         {leaves: `/ ¦ %`},
	"is":             {leaves: `< ¦ <= ¦ > ¦ >= ¦ == ¦ !=`},
	"class":          {leaves: `Node ¦ Twig ¦ Leaf ¦ Shape ¦ Box ¦ Pair ¦ int[] ¦ Object[] ¦ Shape[]`},

	"index": {leaves: `$k ¦ $k ¦ $k ¦ $k ¦ $k + $small ¦ $k - 1 ¦ $k + $i ¦ $k - i0 ¦ 15 - $k ¦ $k + $k ¦ 2 * $k + 1 ¦ i1 - 3 * $k ¦ $small ¦ $small ¦ i0 ¦ i1 ¦ $i & 7 ¦ $i & 15 ¦ $i >>> 28`,
		branches: `$int & 15 ¦ $int & 7 ¦ $k ¦ $k ¦ $k + 1 ¦ $small`},
	"longIndex": {leaves: `(long) $k ¦ 3L * $k + 2 ¦ (long) ($k * 2 + i0) ¦ l0 - $k ¦ ((long) $k << 1) + l1`},
	"ints":      {leaves: `a0 ¦ a0 ¦ a1 ¦ ia ¦ ib ¦ sn.a ¦ grid[$k & 3]`},
	"node":      {leaves: `n0 ¦ n0 ¦ n1 ¦ n1 ¦ sn`, branches: `n0 ¦ n1 ¦ n0.next ¦ sn.next ¦ na[$index] ¦ ((Node) $object) ¦ ($bool ? $node : $node) ¦ $fresh`},
	"fresh":     {leaves: `new Node(i0) ¦ new Node(i1, n0) ¦ new Twig(i1) ¦ new Leaf(4) ¦ new Node(1, new Node(i0))`},
	"object": {leaves: `o0 ¦ so ¦ (Object) n0 ¦ (Object) n1`,
		branches: `(Object) $node ¦ oa[$index] ¦ $node.o ¦ (Object) $ints ¦ (Object) na ¦ (Object) null ¦ (Object) new Pair($int, $l) ¦ new Box($object, $i).held ¦ o0`},
	"shape": {leaves: `((Shape) $node) ¦ $node ¦ $node ¦ new Pair($i, $l) ¦ scaler($l) ¦ (late ? scaler(l0) : (Shape) n1) ¦ ((Shape) o0)`},
	"intPlace": {leaves: `$i ¦ $i ¦ $i ¦ $i ¦ si ¦ $node.i ¦ $node.i ¦ $node.b ¦ $node.c ¦ $node.s ¦ $node.v ¦ $ints[$index] ¦ $ints[$index] ¦ $ints[$index]
		ba[$index] ¦ ca[$index] ¦ sa[$index]`},
	"longPlace":   {leaves: `$l ¦ $l ¦ $l ¦ sl ¦ $node.l ¦ la[$index]`},
	"floatPlace":  {leaves: `$f ¦ $f ¦ $node.f ¦ fa[$index]`},
	"doublePlace": {leaves: `$d ¦ $d ¦ $d ¦ sd ¦ $node.d ¦ da[$index]`},

	"int": {`$i ¦ $i ¦ $k ¦ $intConstant`,
		`($int $op $int) ¦ ($int $op $int) ¦ ($int $op $intConstant) ¦ ($int $shift $int) ¦ ($int $shift $intConstant) ¦ ($int $divide $intConstant)
		($int $divide ($int | 1)) ¦ ($int $divide $i) ¦ (- $int) ¦ (~ $int) ¦ (int) $long ¦ (int) $float ¦ (int) $double ¦ (int) (byte) $int ¦ (int) (char) $int ¦ (int) (short) $int
		(int) $intPlace ¦ (int) $intPlace ¦ (int) $intPlace ¦ (int) $intPlace ¦ $ints.length ¦ ($bool ? $int : $int) ¦ ($bool ? 1 : 0) ¦ pick($bool, $int, $int) ¦ ($i++)
		Math.min($int, $int) ¦ Math.max($int, $int) ¦ Math.abs($int) ¦ Integer.bitCount($int) ¦ Long.numberOfLeadingZeros($long) ¦ Integer.numberOfLeadingZeros($int)
		Long.numberOfTrailingZeros($long) ¦ Integer.numberOfTrailingZeros($int) ¦ Integer.reverseBytes($int) ¦ Integer.rotateLeft($int, $int) ¦ (i0 << 5 | i0 >>> 27)
		Long.compare($long, $long) ¦ Double.compare($double, $double) ¦ Integer.compareUnsigned($int, $int) ¦ Float.floatToIntBits($float) ¦ Math.floorMod($int, 7)
		$shape.area($int) ¦ $shape.area($int) ¦ $node.bump($int) ¦ check($int) ¦ depth($int & 3) ¦ apply(adder($int), $int) ¦ apply(reader($node), $int)
		(int) NODE_I.getAndAdd($node, $int) ¦ (int) ELEMENT.getVolatile($ints, $index) ¦ (int) NODE_I.get($node) ¦ java.util.Objects.checkIndex($index, $i)
		Integer.valueOf($int).intValue() ¦ (int) "sixteen letters\u0100".charAt($index) ¦ Math.addExact($int, $int)
		"sixteen letters!".substring($i & 3).compareTo("sixteen letterz") ¦ (int) java.util.Objects.checkIndex($longIndex, 40L)`},
	"long": {`$l ¦ $l ¦ $longConstant ¦ (long) $k`,
		`($long $op $long) ¦ ($long $op $long) ¦ ($long $op $longConstant) ¦ ($long $shift $int) ¦ ($long $shift $intConstant) ¦ ($long $divide $longConstant)
		($long $divide ($long | 1)) ¦ (- $long) ¦ (long) $int ¦ (long) $int ¦ (long) $float ¦ (long) $double ¦ $longPlace ¦ $longPlace ¦ ($bool ? $long : $long)
		Math.min($long, $long) ¦ Math.max($long, $long) ¦ Math.abs($long) ¦ Math.multiplyHigh($long, $long) ¦ Long.rotateRight($long, $int) ¦ Long.reverseBytes($long)
		Double.doubleToLongBits($double) ¦ new Pair($int, $long).y() ¦ ($int & 0xffffffffL) ¦ Math.multiplyExact($long, $long)`},
	"float": {`$f ¦ $f ¦ (float) $doubleConstant`,
		`($float $floatOp $float) ¦ ($float $floatOp $float) ¦ (- $float) ¦ (float) $int ¦ (float) $long ¦ (float) $double ¦ $floatPlace ¦ ($bool ? $float : $float)
		Math.abs($float) ¦ Math.max($float, $float) ¦ Math.min($float, $float) ¦ Float.intBitsToFloat($int)`},
	"double": {`$d ¦ $d ¦ $doubleConstant`,
		`($double $floatOp $double) ¦ ($double $floatOp $double) ¦ ($double $floatOp $double) ¦ (- $double) ¦ (double) $int ¦ (double) $long ¦ (double) $float ¦ $doublePlace
		($bool ? $double : $double) ¦ Math.abs($double) ¦ Math.sqrt($double) ¦ Math.floor($double) ¦ Math.ceil($double) ¦ Math.rint($double) ¦ Math.min($double, $double)
		Double.longBitsToDouble($long) ¦ Math.max($double, $double)`},
	"bool": {`late ¦ ($i $is $i) ¦ ($k $is $intConstant) ¦ (($k & 1) == 0) ¦ (n0 != null)`,
		`($int $is $int) ¦ ($int $is $intConstant) ¦ ($long $is $long) ¦ ($long $is $longConstant) ¦ ($float $is $float) ¦ ($double $is $double) ¦ (! $bool)
		($bool && $bool) ¦ ($bool || $bool) ¦ ($bool ^ $bool) ¦ ($node == $node) ¦ ($object == null) ¦ ($object instanceof $class) ¦ $class.class.isInstance($object)
		$node.z ¦ za[$index] ¦ between($int, $small, $int) ¦ ($node.getClass() == (Object) Twig.class) ¦ NODE_I.compareAndSet($node, $i, $int)`},

	"block": {leaves: `$statement ¦ $statement $statement ¦ $statement $statement $statement`},
	"simple": {leaves: `$intPlace $op= $int; ¦ $intPlace $op= $int; ¦ $i = $int; ¦ $i = $int; ¦ $ints[$index] = $int; ¦ $node.i = $int; ¦ $longPlace = $long; ¦ $longPlace $op= $long;
		$floatPlace = $float; ¦ $doublePlace = $double; ¦ $doublePlace += $double; ¦ h = h * 31 + $int; ¦ h = h * 31 + $intPlace; ¦ h = h * 31 + $long; ¦ h += Double.hashCode($double);
		ca[$index] = (char) $int; h += ca[$index]; ¦ sa[$index] = (short) $int; h += sa[$index]; ¦ ba[$index] = (byte) $int; h += ba[$index]; ¦ za[$index] = $bool; ¦ $node.z = $bool;
		n1 = $node; ¦ n0 = $node; ¦ $node.next = $node; ¦ na[$index] = $node; ¦ oa[$index] = $object; ¦ $node.o = $object; ¦ o0 = $object; ¦ so = $object; ¦ a1 = $ints;
		a1 = new int[$int % 20]; ¦ { int t# = i0; i0 = i1; i1 = i2; i2 = t#; } ¦ { double t# = d0; d0 = d1; d1 = t#; long u# = l0; l0 = l1; l1 = u#; } ¦ { Node t# = n0; n0 = n1; n1 = t#; }
		NODE_NEXT.setRelease($node, $node); ¦ ELEMENT.set($ints, $index, $int); ¦ h += $call; ¦ h += $call; ¦ if ($bool) $jump ¦ if (late && $bool) $jump
		h += i0 * i1 + i2 * i3 + i4 * i5 + (l0 ^ l1 ^ l2) + (long) (d0 + d1 + d2 + f0 + f1); ¦ System.arraycopy($ints, $index, $ints, $small, $small);`},
	"statement": {`$simple`,
		`$simple ¦ $simple ¦ $simple ¦ $simple ¦ $simple ¦ $loop ¦ $loop ¦ $local ¦ if ($bool) { $block } ¦ if ($bool) { $block } else { $block } ¦ if ($bool) $i = $i; else $l = $l;
		try { $block } catch (RuntimeException e#) { h += code(e#); $simple } ¦ try { $block } finally { h ^= $i; } ¦ synchronized ($node) { $block }
		try { $statement h += check($int | 60); if ($bool) throw new Oops($i); $simple } catch (Oops e#) { h += e#.code; $simple } catch (ArithmeticException e#) { $jump }
		switch ($int & 7) { case 0: $simple case 1: $simple break; case 2: case 3: $simple break; case 5: $statement default: $simple }
		switch ($int) { case 0x80000000: $simple break; case -1: $simple case 3: $simple break; case 12: break; case 0x7fffffff: $simple }`},

	// Objects that escape late, or never.
	"local": {leaves: `{ Node t# = $fresh; t#.l = $long; $statement t#.b += $int; if ($bool) t#.d = $double; $statement h += t#.i + t#.l + t#.b + (long) t#.d; }
		{ Node t# = new Node($int, new Twig($int)); for (int k# = 0; k# < $limit; k#++) { t#.next.i += $int; t#.c--; $body } h += t#.next.i + t#.c; }
		{ Node t# = $fresh; synchronized (t#) { t#.i++; $block if (late && $bool) h += hash(t#); } h += t#.bump($int); }
		{ Node t# = $fresh; t#.next = t#; t#.s = (short) $int; $statement if (late && $bool) so = t#; h += t#.next.s; }
		{ Node t# = $fresh; for (int k# = 0; k# < $limit; k#++) { Node u# = new Node(t#.i + $int); $body h += t#.i; t# = u#; } h += t#.i; }
		{ Node t# = $bool ? new Node($int) : new Twig($int); $statement h += t#.area($int); }
		{ int[] t# = {$int, $int, $int}; $statement t#[$small & 1] += $int; h += t#[0] + t#[1] + t#[$index]; }
		{ char[] t# = new char[2]; byte[] u# = new byte[3]; t#[1] += $int; u#[2] -= $int; $statement h += t#[1] + u#[2]; }
		{ Box t# = new Box($fresh, $int); try { $statement ((Twig) t#.held).extra += $long; } catch (ClassCastException e#) { h += hash(t#.held); } h += t#.n; }
		{ Box t# = new Box(new Box(n0, $int), $small); try { if ($bool) ((Node) t#.held).l = $long; } catch (ClassCastException e#) { h += hash(t#.held); } h += ((Box) t#.held).n; }
		{ Box t# = new Box(null, $small); t#.held = new long[] {$long}; $statement int[] u# = new int[t#.n]; u#[$small] = $int; h += u#[0] + ((long[]) t#.held)[0]; }
		{ Integer t# = $int; Long u# = $long; $statement h += t# + u#; if (late && $bool) h += t# == Integer.valueOf(t#) ? 1 : u#.hashCode(); }
		{ Node t# = $fresh; t#.l = $long; t#.i = 0; $node.i = $i; t#.l = 0; h += (int) NODE_I.get(t#); if ($bool) so = t#; }
		{ Object[] t# = {$fresh, $object}; $statement h += ((Node) t#[0]).i; if (late && $bool) h += hash(t#[1]) + hash(t#[0]); }`},

	// Loops that do the same to each element.
	"vectorLoop": {leaves: `for (int k# = $small / 4, m# = 13 + ($i & 1); k# < m#; k#++) { $lanes } ¦ for (int k# = 0, m# = a0.length - 3; k# <= m#; k#++) { $lanes }`},
	"vectorStep": {leaves: `$laneArray[$lane] = $intLane; ¦ $laneArray[$lane] $op= $intLane; ¦ ba[$lane] = (byte) $intLane; ¦ ca[$lane] += $intLane; ¦ sa[$lane] = (short) $intLane;
		i2 += $intLane; ¦ ib[$lane] = $intLane; i3 += $intLane; ¦ ia[$lane] = $intLane; a1[$lane] = $intLane; ¦ la[$lane] = $longLane; ¦ l1 += $longLane;
		fa[$lane] = fa[$lane] $floatOp (float) $intLane + f0; ¦ da[$lane] = Math.sqrt(da[$lane]) $floatOp d0; ¦ za[$lane] = za[$lane] ^ late;
		ba[$lane] $op= ba[$lane] + i0; ¦ ca[$lane] = (char) (sa[$lane] - i1); ¦ h = h * 31 + $intLane; ¦ h += $node.i + $laneArray[$index]; sn.l += h;`},
	"lane":      {leaves: `$k ¦ $k ¦ $k ¦ $k + 1 ¦ $k + (i0 & 1)`},
	"laneArray": {leaves: `a0 ¦ a1 ¦ ia ¦ ib`},
	"intLane": {`$laneArray[$lane] ¦ $laneArray[$lane] ¦ ba[$lane] ¦ ca[$lane] ¦ sa[$lane] ¦ i0 ¦ $intConstant`,
		`($intLane $op $intLane) ¦ ($intLane $shift $intConstant) ¦ Math.min($intLane, $intLane) ¦ Math.max($intLane, i1) ¦ (byte) $intLane ¦ (char) $intLane ¦ $laneArray[$lane]`},
	"longLane": {`la[$lane] ¦ la[$lane] ¦ l0 ¦ $longConstant`, `($longLane $op $longLane) ¦ ($longLane $shift $intConstant) ¦ la[$lane]`},

	"limit": {leaves: `$small ¦ 12 ¦ 16 ¦ a0.length ¦ ia.length ¦ a1.length - 1 ¦ ($i & 15) ¦ Math.min(i0, 17)`},
	"start": {leaves: `0 ¦ 0 ¦ 0 ¦ 1 ¦ 2 ¦ -1 ¦ ($i & 3)`},
	"step":  {leaves: `1 ¦ 1 ¦ 1 ¦ 2 ¦ 3 ¦ 7`},
	"loop": {leaves: `for (int k# = $start; k# < $limit && k# < 20; k# += $step) { $body } ¦ for (int k# = $start, m# = $limit; k# < m#; k# += $step) { $body }
		for (int k# = 0, m# = $limit; k# < m#; k#++) { $body } ¦ for (int k# = $start, m# = $limit; k# <= m#; k# += $step) { $body }
		for (int k# = Math.max($limit, 0) - 1; k# >= $start; k# -= $step) { $body } ¦ for (int k# = $limit, m# = $start; k# > m#; k# -= $step) { $body }
		for (int k# : $ints) { $body } ¦ { int k# = $limit; do { $body } while (k# > 0 && --k# > 0); }
		for (int k# = $i, m# = $i; k# <= m#; k# += $step) { if (--fuel < 0) break; $body }
		for (int k# = 0x7ffffff8, m# = 0x7fffffff - ($i & 3); k# <= m#; k# += $step) { if (--fuel < 0) break; h += $ints[k# - 0x7ffffff8]; $body }
		for (int k# = 0x80000007, m# = 0x80000000 + ($i & 3); k# >= m#; k# -= $step) { if (--fuel < 0) break; h += $ints[k# + 0x80000000]; $body }
		for (long m# = $limit; m# > 0; m#--) { int k# = (int) m#; $body } ¦ for (int k# = 0; $bool && --fuel > 0; k#++) { $body }`},
}

var grammarSymbol = regexp.MustCompile(`\$[a-zA-Z]+`)

// A javaWriter expands the grammar for one program.
type javaWriter struct {
	*rand.Rand
	names    int
	counters []string // of the enclosing loops
	helpers  int      // how many methods can be called
}

// randomProgram returns the class Fuzz<seed>.
func randomProgram(seed uint64) string {
	const parameters = "(int i0, int i1, long l0, double d0, Node n0, int[] a0)"
	w := javaWriter{Rand: rand.New(rand.NewPCG(seed, 0))}
	text := fmt.Sprintf("class Fuzz%d extends Fuzz {\n", seed)
	for range w.IntN(3) {
		text += fmt.Sprintf("static long m%d%s {\n%s\n}\n", w.helpers, parameters, w.expand("method", 1+w.IntN(2), ""))
		w.helpers++
	}
	text += fmt.Sprintf("long run%s {\n%s\n}\n}\n", parameters, w.expand("method", 2+w.IntN(4), ""))
	return strings.ReplaceAll(text, "; ", ";\n")
}

// expand writes a symbol, with branches up to a depth. Its parent production has the number id.
func (w *javaWriter) expand(symbol string, depth int, id string) string {
	const deepestLoop = 3
	r := javaGrammar[symbol]
	switch symbol {
	case "k":
		r.leaves = strings.Join(append([]string{"i1"}[:1-min(len(w.counters), 1)], w.counters...), "\n")
	case "body", "lanes":
		w.counters = append(w.counters, "k"+id)
		defer func() { w.counters = w.counters[:len(w.counters)-1] }()
		r.leaves = map[string]string{"body": "turnOfk" + id + ": { $block }", "lanes": "$vectorStep"}[symbol]
	case "jump":
		if r.leaves = "return h;\nthrow new Oops($i);"; len(w.counters) > 0 {
			r.leaves += "\nbreak;\ncontinue;\nbreak turnOf" + strings.Join(w.counters, ";\nbreak turnOf") + ";"
		}
	case "call":
		if r.leaves = "hash($object)"; w.helpers > 0 && len(w.counters) < 2 {
			r.leaves = fmt.Sprintf("(--fuel < 180 ? 0 : m%d($int, $i, $l, $d, $node, $ints))", w.IntN(w.helpers))
		}
	case "loop", "local":
		if len(w.counters) >= deepestLoop {
			r.leaves = "$simple"
		}
	}
	choices := r.leaves
	if r.branches != "" && depth > 0 && w.IntN(5) != 0 {
		choices, depth = r.branches, depth-1
	}
	productions := strings.FieldsFunc(choices, func(c rune) bool { return c == '¦' || c == '\n' })
	w.names++
	id = strconv.Itoa(w.names)
	production := strings.ReplaceAll(strings.TrimSpace(productions[w.IntN(len(productions))]), "#", id)
	return grammarSymbol.ReplaceAllStringFunc(production, func(inner string) string { return w.expand(inner[1:], depth, id) })
}
