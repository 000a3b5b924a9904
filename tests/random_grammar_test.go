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
		try { $vectorLoop } catch (RuntimeException e#) { h += code(e#); } ¦ try { $pressure } catch (RuntimeException e#) { h += code(e#); }
		try { $escape } catch (RuntimeException e#) { h += trace(e#); } ¦ for (int k# = 0; k# < 6; k#++) { $throwing } ¦ $throwing
		try { $reload $farCall } catch (RuntimeException e#) { h += code(e#); } ¦ try { $countingLoop $faceTest } $catch`},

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
		"sixteen letters!".substring($i & 3).compareTo("sixteen letterz") ¦ (int) java.util.Objects.checkIndex($longIndex, 40L)
		Integer.divideUnsigned($int, $intConstant) ¦ Integer.remainderUnsigned($int, $intConstant) ¦ ($k * $intConstant) ¦ Math.round($float)`},
	"long": {`$l ¦ $l ¦ $longConstant ¦ (long) $k`,
		`($long $op $long) ¦ ($long $op $long) ¦ ($long $op $longConstant) ¦ ($long $shift $int) ¦ ($long $shift $intConstant) ¦ ($long $divide $longConstant)
		($long $divide ($long | 1)) ¦ (- $long) ¦ (long) $int ¦ (long) $int ¦ (long) $float ¦ (long) $double ¦ $longPlace ¦ $longPlace ¦ ($bool ? $long : $long)
		Math.min($long, $long) ¦ Math.max($long, $long) ¦ Math.abs($long) ¦ Math.multiplyHigh($long, $long) ¦ Long.rotateRight($long, $int) ¦ Long.reverseBytes($long)
		Double.doubleToLongBits($double) ¦ new Pair($int, $long).y() ¦ ($int & 0xffffffffL) ¦ Math.multiplyExact($long, $long)
		Long.divideUnsigned($long, $longConstant) ¦ Long.remainderUnsigned($long, $longConstant) ¦ ($k * $longConstant) ¦ Math.round($double)`},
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
		h += i0 * i1 + i2 * i3 + i4 * i5 + (l0 ^ l1 ^ l2) + (long) (d0 + d1 + d2 + f0 + f1); ¦ System.arraycopy($ints, $index, $ints, $small, $small);
		$farCall ¦ $farCall ¦ $faceTest`},
	"statement": {`$simple`,
		`$simple ¦ $simple ¦ $simple ¦ $simple ¦ $simple ¦ $loop ¦ $loop ¦ $local ¦ if ($bool) { $block } ¦ if ($bool) { $block } else { $block } ¦ if ($bool) $i = $i; else $l = $l;
		try { $block } catch (RuntimeException e#) { h += code(e#); $simple } ¦ try { $block } finally { h ^= $i; } ¦ synchronized ($node) { $block }
		try { $statement h += check($int | 60); if ($bool) throw new Oops($i); $simple } catch (Oops e#) { h += e#.code; $simple } catch (ArithmeticException e#) { $jump }
		switch ($int & 7) { case 0: $simple case 1: $simple break; case 2: case 3: $simple break; case 5: $statement default: $simple }
		switch ($int) { case 0x80000000: $simple break; case -1: $simple case 3: $simple break; case 12: break; case 0x7fffffff: $simple }
		$throwing ¦ $escape ¦ $reload ¦ $countingLoop`},

	// Calls that stay calls. The tests forbid inlining a method named far*, and compiling one named cold*.
	"prefix":          {leaves: `near ¦ near ¦ far ¦ far ¦ cold`},
	"intArgument":     {leaves: `$i ¦ $i ¦ $k ¦ $intConstant ¦ ($i $op $i) ¦ si`},
	"longArgument":    {leaves: `$l ¦ $l ¦ $longConstant ¦ ($l $op $i)`},
	"floatArgument":   {leaves: `$f ¦ $f ¦ (float) $doubleConstant ¦ ($f + $k)`},
	"doubleArgument":  {leaves: `$d ¦ $d ¦ $doubleConstant ¦ ($d * $f)`},
	"byteArgument":    {leaves: `(byte) $intArgument`},
	"charArgument":    {leaves: `(char) $intArgument`},
	"shortArgument":   {leaves: `(short) $intArgument`},
	"booleanArgument": {leaves: `late ¦ true ¦ ($i $is $i)`},
	"NodeArgument":    {leaves: `n0 ¦ n1 ¦ sn ¦ $fresh ¦ null`},
	"ObjectArgument":  {leaves: `o0 ¦ a0 ¦ a1 ¦ n1 ¦ new Pair($i, $l) ¦ null`},
	"calleeWork":      {leaves: `si++; ¦ sn.i ^= (int) h; ¦ h ^= h >>> 9; ¦ spare = new long[5]; ¦ spare = new Node(2); ¦ if (late && h % 11 == 0) throw new Oops((int) h);`},

	// Classes with many interfaces, at sites that see one, two or all of them.
	"member": {leaves: `CROWD[$k & 7] ¦ CROWD[++ticks & 7] ¦ CROWD[++ticks & 1] ¦ CROWD[late ? $i & 7 : 0] ¦ CROWD[late ? ++ticks & 7 : ticks & 1] ¦ CROWD[$small & 3]`},
	"faceTest": {leaves: forEach(`h += $member instanceof F@ t# ? t#.f@($i) : @; ¦ try { h += ((F@) $member).f@($i); } catch (ClassCastException e#) { h -= @; }
		{ Object t# = $member; if (t# instanceof F@ && !(t# instanceof $face)) h += ((F@) t#).f@($k); else if (t# instanceof $face[]) h ^= @; }
		try { Object[] t# = new F@[1]; t#[0] = $member; h += $face.class.isInstance(t#[0]) ? 1 : 2; } catch (ArrayStoreException e#) { h -= @; }`, faces)},
	"face": {leaves: forEach(`F@`, faces)},

	// Exceptions. A thrower is a method of (int i0, boolean z, Node n0) that throws if z is true.
	"when": {leaves: `(++ticks > 0) ¦ (++ticks % 2 == 0) ¦ (++ticks % 5 == 0) ¦ (++ticks % 89 == 0) ¦ (late && ++ticks % 7 == 0) ¦ (($k & 3) == 1)`},
	"raise": {leaves: `if (z) throw new Oops(i0); ¦ if (z) throw PREALLOCATED; ¦ if (z) throw TRACED; ¦ if (z) throw new IllegalStateException("explicit");
		si += (z ? null : sn).i; ¦ (z ? null : sn).l = i0; ¦ si += (z ? null : ib).length; ¦ si += (z ? null : sn).area(i0); ¦ if (z) throw null;
		si += xi[z ? i0 | 256 : 3]; ¦ xb[z ? -1 : 3]++; ¦ si += ((Node) (z ? (Object) ib : sn)).i; ¦ si += i0 / (z ? 0 : 3); ¦ sl %= z ? 0 : 1000003;
		si += new int[z ? -2 : 2].length;`},
	"throwerBody": {`$raise return i0 + 1;`,
		`return $thrower(i0 + 1, z, n0) * 3; ¦ try { return $thrower(i0, z, n0); } finally { sl += i0; } ¦ synchronized (n0) { return n0.i += $thrower(i0, z, n0); }
		Node t = new Node(i0); synchronized (t) { try { return $thrower(i0, z, t); } finally { si += t.i; } }
		try { return $thrower(i0, z, n0); } catch (Oops e) { si ^= e.code; throw e; } ¦ try { return $thrower(i0, z, n0); } catch (ArithmeticException e) { return -1; }
		try { return $thrower(i0, z, n0); } catch (NullPointerException | IndexOutOfBoundsException e) { throw new IllegalArgumentException("wrapped", e); }`},
	"catch": {leaves: `catch (RuntimeException e#) { h++; } ¦ catch (RuntimeException e#) { $i += 3; } ¦ catch (RuntimeException e#) { h += trace(e#); }
		catch (Throwable e#) { h += trace(e#) + $i; } ¦ catch (RuntimeException e#) { h += e# == PREALLOCATED ? 5 : code(e#); } finally { h ^= $i; }
		catch (NullPointerException | ClassCastException e#) { h += 7; } catch (Oops e#) { h += e#.code; } catch (RuntimeException e#) { h += trace(e#); }`},
	"mayThrow": {leaves: `h += $throwingCall; ¦ $i = $throwingCall; ¦ $i++; $l += $throwingCall; $d += 1; ¦ { boolean z = $when; $i++; $raise $i--; }`},
	"throwing": {leaves: `try { $mayThrow } $catch ¦ try { $mayThrow $simple } $catch ¦ try { try { $mayThrow } finally { $l += $i; } } $catch
		try { synchronized (sn) { $mayThrow } } $catch h += Thread.holdsLock(sn) ? 1 : 0; ¦ try { try { $mayThrow } catch (Oops e#) { $mayThrow } } $catch
		{ Node t# = $fresh; try { synchronized (t#) { t#.i++; $mayThrow t#.l = $l; } } $catch h += t#.i + t#.l; if ($rarely) h += hash(t#); }`},

	// Objects that escape on one path, meet, or go round a loop.
	"rarely": {leaves: `(++ticks % 37 == 0) ¦ (late && ++ticks % 5 == 0) ¦ (late && $bool) ¦ (i0 == 7)`},
	"either": {leaves: `(++ticks % 3 == 0) ¦ (($k & 1) == 0) ¦ (i0 < i1) ¦ late ¦ $rarely ¦ $bool`},
	"escape": {leaves: `{ Node t# = $fresh; t#.l = $long; if ($rarely) so = t#; t#.i += $int; $simple h += t#.i + hash(so) + (so == t# ? 1 : 0); }
		{ Node t# = $fresh; if ($rarely) farTouch(t#); t#.c++; if ($rarely) sn.o = t#; h += t#.i + t#.c + (sn.o == t# ? 1 : 0); }
		{ Node t#; if ($either) { t# = new Node($int); t#.d = $double; } else { t# = new Node($i); t#.l = $long; } $simple h += t#.i + t#.l + fold(t#.d); if ($rarely) so = t#; }
		{ Node t# = $either ? $fresh : $node, u# = $either ? null : $fresh; t#.i += $i; h += t#.i + n1.i + (u# == null ? 3 : u#.i); }
		{ Node t# = $fresh, u# = $fresh, v# = $either ? t# : u#; v#.i += $int; $simple h += t#.i * 3 + u#.i + (v# == t# ? 1 : 0) + (t# == u# ? 2 : 0) + (v# == n1 ? 4 : 0); }
		{ Node t# = new Node($i), u# = t#; for (int k# = 0; k# < $limit; k#++) { if ($either) t# = new Node(t#.i + k#); t#.l += k#; $body } h += t#.i + t#.l + u#.l + (t# == u# ? 1 : 0); }
		{ Node t# = new Node(1), u# = new Node($i); for (int k# = 0; k# < $limit; k#++) { Node v# = t#; t# = u#; u# = v#; t#.i += u#.i + k#; if ($rarely) so = u#; } h += t#.i * 5 + u#.i; }
		{ Pair t# = new Pair($i, $l); for (int k# = 0; k# < $limit; k#++) { t# = new Pair(t#.x() + k#, t#.y() * 3 + t#.x()); if ($rarely) so = t#; $body } h += t#.x() + t#.y(); }
		{ Node t# = null; for (int k# = 0; k# < $limit; k#++) { t# = new Node(k#, $either ? t# : null); } h += hash(t#); }
		{ Integer t# = $i; Long u# = $l; Double v# = $d; for (int k# = 0; k# < $limit; k#++) { t# += k#; if ($either) u# += t#; v# *= 0.5; if ($rarely) spare = u#; $body } h += t# + u# + fold((double) v#); }
		{ Integer t# = $either ? Integer.valueOf($int) : Integer.valueOf($small), u# = t#; Character v# = (char) $i; $simple h += t# + v# + (t# == u# ? 1 : 0) + (t# == (Integer) 3 ? 2 : 0); }
		{ int[] t# = {$i, $int}; if ($either) t#[0]++; else t# = new int[] {t#[1], 7}; if ($rarely) a1 = t#; t#[1] += $i; h += t#[0] + t#[1] + t#.length + hash(a1); }
		{ double[] t# = {$d, 1}; for (int k# = 0; k# < $limit; k#++) { t# = new double[] {t#[1], t#[0] + k#}; if ($rarely) h += fold(t#[$i & 1]); $body } h += fold(t#[0] - t#[1]); }
		{ Node t# = $fresh; synchronized (t#) { t#.i += $int; } synchronized (t#) { if ($rarely) farTouch(t#); $simple } h += t#.bump($i) + t#.bump(1) + hash(t#); }
		{ Node t# = $either ? $fresh : $fresh, u# = $fresh; synchronized (t#) { synchronized (u#) { synchronized (t#) { if ($rarely) so = u#; $simple h += hash(so); } } } h += t#.i + u#.i; }
		{ Node t# = $node; synchronized (t#) { t#.i++; } $i += 2; synchronized (t#) { h += t#.i / ($i | 1); } synchronized (sn) { $simple } synchronized (sn) { sn.l++; } }
		{ Node t# = $fresh; Box u# = new Box(new Box(t#, $int), $i); t#.o = u#; if ($rarely) so = u#.held; t#.i++; if ($either) u#.held = new Box($fresh, 2); $simple h += hash(((Box) u#.held).held) + u#.n; }
		{ Node t# = $fresh; t#.a = new int[] {$i, 2}; Object[] u# = {t#, t#.a, (Long) $l}; if ($rarely) farTouch(u#[$i & 1]); t#.a[1] += $int; h += t#.i + t#.a[0] + t#.a[1] + (Long) u#[2]; }`},

	// Stores and loads of one place, with a merge, a loop or an alias between them.
	"reload": {leaves: forEach(`{ Node t# = $node, u# = $node; t#.@ = (byte) $int; u#.@ = (byte) $i; h += t#.@; if ($either) u#.@++; h += t#.@ * 3 + u#.@; }
		{ Node t# = $node; if ($either) t#.@ = (byte) $int; else { t#.@ = 5; $simple } h += t#.@; t#.@ = 1; if ($either) t#.@ = 2; }
		{ Node t# = $node, u# = $node; t#.@ = 3; for (int k# = 0; k# < $limit; k#++) { t#.@ += k#; if ($either) u#.@ -= 9; $body } h += t#.@; }
		{ Node t# = $node; h += t#.@; if ($rarely) farTouch(n1); h += t#.@; t#.@ = 7; h += check($i); t#.@ = 8; }`, "i l b s d") + "\n" +
		forEach(`{ int t# = $index, u# = $index; @[t#] = (byte) $int; @[u#] = (byte) $i; h += @[t#]; if ($either) @[t#]++; else $simple h += @[t#] + @[u#]; }
		{ @[1] = 4; for (int k# = 0; k# < $limit; k#++) { @[1] += k#; $ints[k# & 3] ^= 5; @[$index]--; h += @[1]; } }`, "a0 a1 ia la ba sa da")},

	// Loops that can be unswitched, removed, or have their counters rewritten.
	"countingLoop": {leaves: `{ boolean t# = $either; for (int k# = $start, m# = $limit; k# < m#; k#++) { if (t#) { $simple } else { h += k#; } $body } }
		{ int t# = $i & 3; Node u# = $either ? n0 : null; for (int k# = 0; k# < $limit; k#++) { if (u# != null) u#.i += k#; if (t# == 1) h ^= k#; else if (t# > 1) { $body } } }
		{ int k# = $start, m# = $i & 63; for (; k# < m#; k# += $step) { } h += k#; } ¦ for (int k# = $i & 63, m# = $start; k# >= m#; k# -= $step) { i2 += $intConstant; l1 -= i3; }
		for (int k# = 0, m# = $i & 7; k# <= m#; k#++) for (int j# = k#; j# < 9; j# += $step) i4++; ¦ for (int k# = 0x7fffffff - ($i & 31); k# > 0; k# += $step) i5 += 3;
		{ long k# = $longConstant, m# = k# + ($i & 31); for (; k# < m# && m# < Long.MAX_VALUE - 8; k# += $step) i2++; h += k#; }
		for (long j# = $start, m# = $limit; j# < m#; j# += $step) { int k# = (int) j#; h += j# * $longConstant + $ints[k#]; $body }
		for (long j# = 0x7ffffffaL, m# = j# + ($i & 15); j# <= m#; j#++) { h += (int) j# + j# / 3; } ¦ for (long j# = Long.MAX_VALUE - ($i & 15); j# > 0; j# += $step) h ^= j# * $i;
		for (long j# = $l, m# = j# - ($i & 15); j# != m#; j#--) h = h * 3 + Long.remainderUnsigned(j#, $longConstant | 1);
		for (int k# = $start, m# = $limit, t# = $i; k# < m#; k# += $step) { h += k# * t# + (long) k# * $intConstant + (k# * $intConstant >> 3) + xi[k# * 5 + 5]; $body }
		for (int k# = $limit, j# = $i; k# > 0; k#--, j# += $intConstant) { h += j# * 7 + k# * k# + Integer.divideUnsigned(j#, $intConstant | 2); $body }`},

	// A kernel is a method with one loop over arrays that are long enough for any vector. span and gap change with each round.
	"kernelBody": {leaves: `$kernelArrays int n = span, by = gap, ri = i1; long rl = l0; float f0 = (float) d0, rf = 1; double rd = d0; short rs = 1; boolean z = i0 > 5; $kernelTry ` +
		`return ri + 3 * rl + 5 * fold(rf) + 7 * fold(rd) + rs;`},
	"kernelArrays": {leaves: `; ¦ $localArrays ¦ $localArrays`},
	"localArrays":  {leaves: strings.ReplaceAll(forEach(`var x@ = Fuzz.x@; var y@ = Fuzz.y@;`, "b c s i l f d"), "\n", " ")},
	"kernelTry":    {leaves: `$kernelLoop ¦ $kernelLoop ¦ try { $kernelLoop } catch (IndexOutOfBoundsException e#) { ri++; }`},
	"kernelLoop": {leaves: `for (int k# = 0; k# < n; k#++) { $wide } ¦ for (int k# = 0; k# < n; k#++) { $wide } ¦ for (int k# = $small; k# < n; k#++) { $wide }
		for (int k# = by; k# <= n; k#++) { $wide } ¦ for (int k# = 0; k# < xi.length - 40; k#++) { $wide } ¦ for (int k# = 0; k# < 67; k#++) { $wide }
		for (int k# = 0, m# = Math.max(n, 0); k# != m#; k#++) { $wide } ¦ { int k# = $small; do { $wide } while (++k# < n); }
		for (int k# = n - 1; k# >= 0; k#--) { $wide } ¦ for (int j# = 0; j# < 2; j#++) for (int k# = j#; k# < n; k#++) { $wide } ¦ $segmentLoop`},
	"wideSteps": {leaves: `$wideStep ¦ $wideStep ¦ $wideStep ¦ $wideStep $wideStep`},
	"wideStep":  {leaves: `$wideStore ¦ $wideStore ¦ $reduction ¦ $reduction ¦ $overlap ¦ $conversion ¦ $conditional`},
	"wideStore": {leaves: `xi[$at] = $vi; ¦ yi[$at] $op= $vi; ¦ xl[$at] = $vl; ¦ yl[$at] $op= $vl; ¦ xf[$at] = $vf; ¦ yf[$at] += $vf; ¦ xd[$at] = $vd; ¦ yd[$at] *= $vd;
		xb[$at] = (byte) $vi; ¦ xc[$at] = (char) $vi; ¦ xs[$at] = (short) $vi;
		` + forEach(`x@[$at] $op= y@[$at]; ¦ x@[$at] $shift= $distance;`, "b c s")},
	"reduction": {leaves: forEach(`ri @= $vi; ¦ rl @= $vl;`, "+ + * & | ^") + `
		ri *= $vi | 1; ¦ rl *= $vl | 1; ¦ ri -= $vi; ¦ rl += $vi; ¦ rs += $vi; ¦ rf += $vf; ¦ rd += $vd; ¦ rf *= $vf; ¦ rd *= $vd; ¦ ri = ri * 31 + $vi; ¦ yi[$at] = ri += $vi;
		` + forEach(`ri = Math.@(ri, $vi); ¦ rl = Math.@(rl, $vl); ¦ rf = Math.@(rf, $vf); ¦ rd = Math.@($vd, rd);`, "min max")},
	"overlap": {leaves: forEach(`x@[$k + $near] = x@[$k]; ¦ x@[$k] += x@[$k + $near]; ¦ x@[$k + $near] -= y@[$k + $near]; ¦ x@[$k] += $xy@[$fixed];
		x@[$k + $near] = y@[$k]; y@[$k + $near]++; ¦ x@[$fixed] += $xy@[$k];`, "b c s i l f d")},
	"conversion": {leaves: forEach(`x@[$at] = (byte) $element; ¦ x@[$at] = (short) $element;`, "s i f") + "\n" +
		forEach(`xb[$k] = (byte) y@[$k]; ¦ xc[$k] = (char) y@[$k]; ¦ xs[$k] = (short) y@[$k]; ¦ xi[$k] = (int) y@[$k]; ¦ xl[$k] = (long) y@[$k]; ¦ xf[$k] = (float) y@[$k]; ¦ xd[$k] = y@[$k];`, "b c s i l f f d d") + "\n" +
		forEach(`xi[$at] = Math.round(@f[$at]); ¦ xl[$at] = Math.round(@d[$at]); ¦ xi[$at] = (int) Math.round(@d[$at]); ¦ xi[$at] = Float.floatToIntBits(@f[$at]);`, "x y")},
	"conditional": {leaves: `if ($vz) $wideStore ¦ if ($vz) $wideStore else $wideStore ¦ if ($vz) $reduction ¦ if ($vz) ri++; ¦ ri += $vz ? 1 : 0; ¦ if ($vz) ri = $k;
		if (xi[$k] > ri) ri = xi[$k]; ¦ rl = xl[$k] < rl ? xl[$k] : rl; ¦ if (yi[$k] != 0) xi[$k] /= yi[$k]; ¦ if ($k < by) xi[$k + 140] = $vi;
		` + forEach(`x@[$k] = x@[$k] $is y@[$k] ? x@[$k] : y@[$at]; ¦ if (y@[$k] $is $small) x@[$k] = 1;`, "b c s i l f d")},
	"xyb": {leaves: `xb ¦ yb`}, "xyc": {leaves: `xc ¦ yc`}, "xys": {leaves: `xs ¦ ys`}, "xyi": {leaves: `xi ¦ yi`},
	"xyl": {leaves: `xl ¦ yl`}, "xyf": {leaves: `xf ¦ yf`}, "xyd": {leaves: `xd ¦ yd`},
	"at":       {leaves: `$k ¦ $k ¦ $k ¦ $k ¦ $k ¦ $k ¦ $k ¦ $k + $near`},
	"near":     {leaves: `0 ¦ 1 ¦ 2 ¦ 3 ¦ 4 ¦ 7 ¦ 8 ¦ 9 ¦ 15 ¦ 16 ¦ 31 ¦ 32 ¦ by ¦ by ¦ by ¦ by`},
	"fixed":    {leaves: `$small ¦ by ¦ n / 2 ¦ 41 ¦ 159`},
	"distance": {leaves: `1 ¦ 3 ¦ 7 ¦ 8 ¦ 15 ¦ 17 ¦ 31 ¦ 33 ¦ 63 ¦ (-1) ¦ i0 ¦ i0 ¦ yi[$k]`},
	"element":  {leaves: forEach(`$xy@[$at]`, "b c s i l f d")},
	"vi": {`$xyi[$at] ¦ $xyi[$at] ¦ $xyi[$at] ¦ $xyi[$at] ¦ $xyb[$at] ¦ ($xyb[$at] & 255) ¦ $xyc[$at] ¦ $xys[$at] ¦ i0 ¦ $intConstant ¦ $k ¦ $xyi[$fixed]`,
		`($vi $op $vi) ¦ ($vi $op $vi) ¦ ($vi $op $vi) ¦ ($vi $shift $distance) ¦ Math.min($vi, $vi) ¦ Math.max($vi, $vi) ¦ Math.abs($vi) ¦ (- $vi) ¦ (~ $vi) ¦ ($vz ? $vi : $vi)
		(int) (byte) $vi ¦ (int) (short) $vi ¦ (int) $vl ¦ (int) $vf ¦ (int) $vd ¦ Math.round($vf) ¦ Integer.bitCount($vi) ¦ Integer.rotateLeft($vi, $distance) ¦ ($vi $divide 7)`},
	"vl": {`$xyl[$at] ¦ $xyl[$at] ¦ $xyl[$at] ¦ $xyl[$at] ¦ (long) $xyi[$at] ¦ ($xyi[$at] & 0xffffffffL) ¦ l0 ¦ $longConstant ¦ $xyl[$fixed]`,
		`($vl $op $vl) ¦ ($vl $op $vl) ¦ ($vl $op $vl) ¦ ($vl $shift $distance) ¦ Math.min($vl, $vl) ¦ Math.max($vl, $vl) ¦ Math.abs($vl) ¦ (- $vl) ¦ ($vz ? $vl : $vl)
		(long) $vi ¦ (long) $vf ¦ (long) $vd ¦ Math.round($vd)`},
	"vf": {`$xyf[$at] ¦ $xyf[$at] ¦ $xyf[$at] ¦ $xyf[$at] ¦ f0 ¦ (float) $doubleConstant ¦ $xyf[$fixed]`,
		`($vf $laneOp $vf) ¦ ($vf $laneOp $vf) ¦ ($vf $laneOp $vf) ¦ Math.min($vf, $vf) ¦ Math.max($vf, $vf) ¦ Math.abs($vf) ¦ (- $vf) ¦ ($vz ? $vf : $vf)
		(float) Math.sqrt($vf) ¦ (float) $vi ¦ (float) $vl ¦ (float) $vd`},
	"vd": {`$xyd[$at] ¦ $xyd[$at] ¦ $xyd[$at] ¦ $xyd[$at] ¦ d0 ¦ $doubleConstant ¦ $xyd[$fixed]`,
		`($vd $laneOp $vd) ¦ ($vd $laneOp $vd) ¦ ($vd $laneOp $vd) ¦ Math.min($vd, $vd) ¦ Math.max($vd, $vd) ¦ Math.abs($vd) ¦ (- $vd) ¦ ($vz ? $vd : $vd)
		Math.sqrt($vd) ¦ Math.floor($vd) ¦ Math.ceil($vd) ¦ Math.rint($vd) ¦ (double) $vi ¦ (double) $vl ¦ (double) $vf`},
	"vz": {`($xyi[$at] $is $vi) ¦ ($xyi[$at] $is 0) ¦ (($xyi[$at] & 1) == 0) ¦ ($xyl[$at] $is $vl) ¦ ($xyf[$at] $is $vf) ¦ ($xyd[$at] $is $vd) ¦ ($xyb[$at] $is $small) ¦ z`,
		`($vi $is $vi) ¦ ($vi $is $vi) ¦ ($vl $is $vl) ¦ ($vf $is $vf) ¦ ($vd $is $vd) ¦ (! $vz) ¦ ($vz & $vz) ¦ ($vz || $vz)`},
	"laneOp": {leaves: `+ ¦ - ¦ * ¦ /`},

	// Floating-point segments are never read as integers, since the bits of a NaN may differ between tiers.
	"segmentLoop": {leaves: `var s = $segment; var t = $segment; for (int k# = 0, m# = n / 3; k# < m#; k#++) { $inSegments }
		var s = $segment; var t = $segment; for (long k# = 0, m# = n / 3; k# < m#; k#++) { $inSegments }`},
	"segment": {leaves: `NATIVE ¦ NATIVE ¦ heapInts ¦ heapInts ¦ NATIVE.asSlice(4 * by) ¦ (late && z ? heapInts : NATIVE)`},
	"segmentStep": {leaves: `s.setAtIndex(INT, $at, t.getAtIndex(INT, $at) $op i0); ¦ ri $op= s.getAtIndex(INT, $at); ¦ rl += s.get(LONG, 8L * $k + $small);
		s.set(BYTE, $k + $near, (byte) (t.get(BYTE, $k) + 1)); ¦ s.setAtIndex(SHORT, $at, (short) (t.getAtIndex(SHORT, $at) $shift 3)); ¦ xi[(int) $k + $near] += s.get(INT, 4L * $k);
		s.setAtIndex(LONG, $k, t.getAtIndex(LONG, $k + $small) $op l0); ¦ s.setAtIndex(INT, $k, t.get(BYTE, $k) + s.getAtIndex(INT, $small)); ¦ s.set(INT, 4L * $k + (late ? by : 0), i1);
		NATIVE_FLOATS.setAtIndex(FLOAT, $at, heapFloats.getAtIndex(FLOAT, $at) $laneOp f0); ¦ heapFloats.setAtIndex(FLOAT, $at, NATIVE_FLOATS.getAtIndex(FLOAT, $k) + xf[(int) $k]);
		heapDoubles.setAtIndex(DOUBLE, $at, heapDoubles.getAtIndex(DOUBLE, $at) * d0 + s.getAtIndex(INT, $k)); ¦ rd += heapDoubles.getAtIndex(DOUBLE, $k);`},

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
		{ int k# = $start, m# = $limit; do { $body } while (++k# < m#); } ¦ for (int k# = $start, m# = $limit; k# != m#; k#++) { if (--fuel < 0) break; $body }
		for (int k# = $start, m# = $limit; ; k#++) { if (--fuel < 0) break; $body if (k# == m#) break; }
		for (int k# = $i, m# = $i; k# <= m#; k# += $step) { if (--fuel < 0) break; $body }
		for (int k# = 0x7ffffff8, m# = 0x7fffffff - ($i & 3); k# <= m#; k# += $step) { if (--fuel < 0) break; h += $ints[k# - 0x7ffffff8]; $body }
		for (int k# = 0x80000007, m# = 0x80000000 + ($i & 3); k# >= m#; k# -= $step) { if (--fuel < 0) break; h += $ints[k# + 0x80000000]; $body }
		for (long m# = $limit; m# > 0; m#--) { int k# = (int) m#; $body } ¦ for (int k# = 0; $bool && --fuel > 0; k#++) { $body }`},
}

// faces numbers the interfaces F0 to F11.
const faces = "0 1 2 3 4 5 6 7 8 9 10 11"

// forEach repeats productions for each of some words, with the word in place of @.
func forEach(productions, words string) string {
	var all []string
	for word := range strings.FieldsSeq(words) {
		all = append(all, strings.ReplaceAll(productions, "@", word))
	}
	return strings.Join(all, "\n")
}

var grammarSymbol = regexp.MustCompile(`\$[a-zA-Z]+`)

// A javaWriter expands the grammar for one program.
type javaWriter struct {
	*rand.Rand
	names    int
	counters []string // of the enclosing loops
	helpers  int      // how many methods can be called
	members  []string // the declarations that expansions have asked for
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
	text += fmt.Sprintf("long run%s {\n%s\n}\n", parameters, w.expand("method", 2+w.IntN(4), ""))
	for _, name := range []string{"firstKernel", "secondKernel"} {
		text += fmt.Sprintf("long %s(int i0, int i1, long l0, double d0) {\n%s\n}\n", name, w.expand("kernelBody", w.IntN(3), ""))
	}
	text += strings.Join(w.members, "\n") + "\n}\n"
	return strings.ReplaceAll(text, "; ", ";\n")
}

// expand writes a symbol, with branches up to a depth. Its parent production has the number id.
func (w *javaWriter) expand(symbol string, depth int, id string) string {
	const deepestLoop = 3
	r := javaGrammar[symbol]
	switch symbol {
	case "k":
		r.leaves = strings.Join(append([]string{"i1"}[:1-min(len(w.counters), 1)], w.counters...), "\n")
	case "body", "lanes", "wide", "inSegments":
		w.counters = append(w.counters, "k"+id)
		defer func() { w.counters = w.counters[:len(w.counters)-1] }()
		r.leaves = map[string]string{"body": "turnOfk" + id + ": { $block }", "lanes": "$vectorStep", "wide": "$wideSteps", "inSegments": "$segmentStep"}[symbol]
	case "jump":
		if r.leaves = "return h;\nthrow new Oops($i);"; len(w.counters) > 0 {
			r.leaves += "\nbreak;\ncontinue;\nbreak turnOf" + strings.Join(w.counters, ";\nbreak turnOf") + ";"
		}
	case "call":
		if r.leaves = "hash($object)"; w.helpers > 0 && len(w.counters) < 2 {
			r.leaves = fmt.Sprintf("(--fuel < 180 ? 0 : m%d($int, $i, $l, $d, $node, $ints))", w.IntN(w.helpers))
		}
	case "farCall":
		r.leaves = w.farCall()
	case "pressure":
		r.leaves = w.pressure()
	case "throwingCall":
		r.leaves, depth = "$thrower($i, $when, sn)", w.IntN(4)
	case "thrower":
		name := w.methodName()
		w.declare("static int %s(int i0, boolean z, Node n0) { %s }", name, w.expand("throwerBody", depth, ""))
		return name
	case "loop", "local", "escape", "reload", "countingLoop", "throwing":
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

func (w *javaWriter) declare(format string, args ...any) {
	w.members = append(w.members, fmt.Sprintf(format, args...))
}

func (w *javaWriter) methodName() string {
	prefix := w.expand("prefix", 0, "")
	return prefix + strconv.Itoa(w.names)
}

func (w *javaWriter) oneOf(words string) string {
	all := strings.Fields(words)
	return all[w.IntN(len(all))]
}

// farCall declares a method with up to 14 parameters, and returns a production that calls it.
func (w *javaWriter) farCall() string {
	const mixed = "int int long float double double byte char short boolean Node Object"
	// Parameters of one sort run out of registers soonest.
	kinds := []string{mixed, mixed, mixed, "int long", "float double", "Node Object"}[w.IntN(6)]
	var declared, passed, arguments []string
	work, lastOfKind := "", map[string]int{}
	for i := range w.IntN(15) {
		kind, name := w.oneOf(kinds), fmt.Sprint("p", i)
		declared, passed, arguments = append(declared, kind+" "+name), append(passed, name), append(arguments, "$"+kind+"Argument")
		work += "h = h * 31 + fold(" + name + "); "
		// A recursive call rotates the parameters of each kind, so its moves form cycles.
		if other, ok := lastOfKind[kind]; ok {
			passed[i], passed[other] = passed[other], passed[i]
		}
		lastOfKind[kind] = i
	}
	result := w.oneOf("int long float double byte char boolean Node")
	returned := map[string]string{"boolean": "h % 3 == 0", "Node": "new Node((int) h)"}[result]
	if returned == "" {
		returned = "(" + result + ") h"
	}
	name := w.methodName()
	signature := fmt.Sprintf("%s %s(%s)", result, name, strings.Join(declared, ", "))
	// The parameters are read last, so that they must survive whatever comes first.
	method := func(first string) string {
		return fmt.Sprintf("%s { long h = si + %d; %s %s%s return %s; }", signature, w.IntN(100), first, work, w.expand("calleeWork", 0, ""), returned)
	}
	callee := name
	switch w.IntN(5) {
	case 0:
		w.declare("static %s", method(w.expand("calleeWork", 0, "")))
	case 1:
		w.declare("static synchronized %s", method(""))
	case 2:
		w.declare("static %s", method(fmt.Sprintf("if (++ticks %% 4 != 0) h += fold(%s(%s));", name, strings.Join(passed, ", "))))
	default:
		w.declare("%s Callee%s { abstract %s; }", []string{"interface", "abstract static class"}[w.IntN(2)], name, signature)
		receivers := ""
		for range 3 {
			receivers += fmt.Sprintf("new Callee%s() { public %s }, ", name, method(""))
		}
		w.declare("static final Callee%s[] all%[1]s = {%s};", name, receivers)
		callee = fmt.Sprintf("all%s[%s %% 3].%[1]s", name, w.oneOf("++ticks ++ticks (late?++ticks:0)"))
	}
	return fmt.Sprintf("h = h * 31 + fold(%s(%s));", callee, strings.Join(arguments, ", "))
}

// pressure returns a production for a loop that carries more values than there are registers.
func (w *javaWriter) pressure() string {
	kinds := []string{"int", "int long", "double", "double float", "int long double"}[w.IntN(5)]
	count := 12 + w.IntN(14)
	var before, during, after strings.Builder
	for i := range count {
		kind := w.oneOf(kinds)
		fmt.Fprintf(&before, "%s p%d_# = $%[1]sArgument + %[2]d; ", kind, i)
		fmt.Fprintf(&during, "p%d_# += p%d_# %s; ", i, w.IntN(count), w.oneOf(fmt.Sprintf("-p%d_# +p%[1]d_#/4 *3 -k#", w.IntN(count))))
		if w.IntN(count) == 0 {
			during.WriteString([]string{"$farCall ", "if ($rarely) $farCall ", "h += $i / ($i | 1) << $i; ", "$throwing "}[w.IntN(4)])
		}
		fmt.Fprintf(&after, "h = h * 31 + fold(p%d_#); ", i)
	}
	return fmt.Sprintf("{ %sfor (int k# = 0; k# < $limit; k#++) { %s$body } %s}", &before, &during, &after)
}
