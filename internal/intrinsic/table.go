package intrinsic

import "github.com/troupe-vm/troupe/internal/layout"

const object = "Ljava/lang/Object;"

type row struct {
	name, descriptor string
	id               ID
	kind             layout.Kind
}

// classes is the table. It is constant data, not a map, so that it costs nothing at start-up.
// The rows for Unsafe's accessors are in unsafe.go.
var classes = [...]struct {
	name    string
	methods []row
}{
	{"java/lang/Object", []row{
		{"getClass", "()Ljava/lang/Class;", GetClass, 0},
		{"hashCode", "()I", IdentityHash, 0},
		{"notify", "()V", Notify, 0},
		{"notifyAll", "()V", Notify, 0},
		{"clone", "()Ljava/lang/Object;", Clone, 0},
	}},
	{"java/lang/System", []row{
		{"identityHashCode", "(Ljava/lang/Object;)I", IdentityHash, 0},
		{"arraycopy", "(Ljava/lang/Object;ILjava/lang/Object;II)V", Arraycopy, 0},
		{"nanoTime", "()J", NanoTime, 0},
		{"currentTimeMillis", "()J", CurrentTimeMillis, 0},
	}},
	{"jdk/internal/misc/VM", []row{
		{"getNanoTimeAdjustment", "(J)J", NanoTimeAdjustment, 0},
	}},
	{"java/lang/Throwable", []row{
		{"fillInStackTrace", "(I)Ljava/lang/Throwable;", FillInStackTrace, 0},
	}},
	{"java/lang/Class", []row{
		{"isInstance", "(Ljava/lang/Object;)Z", IsInstance, 0},
		{"isAssignableFrom", "(Ljava/lang/Class;)Z", IsAssignableFrom, 0},
		{"getSuperclass", "()Ljava/lang/Class;", GetSuperclass, 0},
		{"getDeclaringClass0", "()Ljava/lang/Class;", GetDeclaringClass, 0},
		{"getEnclosingMethod0", "()[Ljava/lang/Object;", GetEnclosingMethod, 0},
		{"isHidden", "()Z", IsHidden, 0},
		{"isRecord0", "()Z", IsRecord, 0},
		{"cast", "(Ljava/lang/Object;)Ljava/lang/Object;", Cast, 0},
	}},
	{"java/lang/reflect/Array", []row{
		{"newArray", "(Ljava/lang/Class;I)Ljava/lang/Object;", NewArray, 0},
		{"get", "(Ljava/lang/Object;I)Ljava/lang/Object;", ArrayGet, 0},
		{"set", "(Ljava/lang/Object;ILjava/lang/Object;)V", ArraySet, 0},
		{"getLength", "(Ljava/lang/Object;)I", ArrayLength, 0},
	}},
	{"jdk/internal/reflect/Reflection", []row{
		{"getCallerClass", "()Ljava/lang/Class;", GetCallerClass, 0},
	}},
	{"java/lang/invoke/MethodHandleImpl", []row{
		{"isCompileConstant", "(Ljava/lang/Object;)Z", IsCompileConstant, 0},
		{"profileBoolean", "(Z[I)Z", ProfileBoolean, 0},
	}},
	{"java/lang/Thread", []row{
		{"currentThread", "()Ljava/lang/Thread;", CurrentThread, 0},
		{"currentCarrierThread", "()Ljava/lang/Thread;", CurrentCarrierThread, 0},
		{"scopedValueCache", "()[Ljava/lang/Object;", ScopedValueCache, 0},
		{"setScopedValueCache", "([Ljava/lang/Object;)V", SetScopedValueCache, 0},
		{"setCurrentThread", "(Ljava/lang/Thread;)V", SetCurrentThread, 0},
		{"holdsLock", "(Ljava/lang/Object;)Z", HoldsLock, 0},
		{"onSpinWait", "()V", OnSpinWait, 0},
		{"ensureMaterializedForStackWalk", "(Ljava/lang/Object;)V", NoOp, 0},
	}},
	{"java/lang/VirtualThread", []row{
		{"notifyJvmtiStart", "()V", NoOp, 0},
		{"notifyJvmtiEnd", "()V", NoOp, 0},
		{"notifyJvmtiMount", "(Z)V", NoOp, 0},
		{"notifyJvmtiUnmount", "(Z)V", NoOp, 0},
		{"notifyJvmtiDisableSuspend", "(Z)V", NoOp, 0},
	}},
	{"jdk/internal/vm/Continuation", []row{
		{"enterSpecial", "(Ljdk/internal/vm/Continuation;ZZ)V", EnterContinuation, 0},
		{"pin", "()V", Pin, 0},
		{"unpin", "()V", Unpin, 0},
		{"doYield", "()I", YieldContinuation, 0},
	}},
	{"java/lang/ref/Reference", []row{
		{"refersTo0", "(Ljava/lang/Object;)Z", RefersTo, 0},
		{"clear0", "()V", ClearReferent, 0},
		{"reachabilityFence", "(Ljava/lang/Object;)V", ReachabilityFence, 0},
	}},
	{"java/lang/ref/PhantomReference", []row{
		{"refersTo0", "(Ljava/lang/Object;)Z", RefersTo, 0},
		{"clear0", "()V", ClearReferent, 0},
	}},
	{mathClass, mathMethods},
	{mathClass, libmMethods},
	{"java/lang/StrictMath", mathMethods},
	{"jdk/internal/vm/vector/VectorSupport", vectorMethods},
	{"java/lang/Integer", []row{
		{"valueOf", "(I)Ljava/lang/Integer;", Box, layout.Int},
		{"bitCount", "(I)I", BitCount, layout.Int},
		{"numberOfLeadingZeros", "(I)I", LeadingZeros, layout.Int},
		{"numberOfTrailingZeros", "(I)I", TrailingZeros, layout.Int},
		{"reverseBytes", "(I)I", ReverseBytes, layout.Int},
		{"rotateLeft", "(II)I", RotateLeft, layout.Int},
		{"rotateRight", "(II)I", RotateRight, layout.Int},
	}},
	{"java/lang/Long", []row{
		{"valueOf", "(J)Ljava/lang/Long;", Box, layout.Long},
		{"bitCount", "(J)I", BitCount, layout.Long},
		{"numberOfLeadingZeros", "(J)I", LeadingZeros, layout.Long},
		{"numberOfTrailingZeros", "(J)I", TrailingZeros, layout.Long},
		{"reverseBytes", "(J)J", ReverseBytes, layout.Long},
		{"rotateLeft", "(JI)J", RotateLeft, layout.Long},
		{"rotateRight", "(JI)J", RotateRight, layout.Long},
	}},
	{"jdk/internal/util/DecimalDigits", []row{
		{"stringSize", "(I)I", DecimalLength, layout.Int},
		{"stringSize", "(J)I", DecimalLength, layout.Long},
	}},
	{"java/lang/Float", []row{
		{"floatToRawIntBits", "(F)I", Reinterpret, layout.Int},
		{"intBitsToFloat", "(I)F", Reinterpret, layout.Float},
	}},
	{"java/lang/Double", []row{
		{"doubleToRawLongBits", "(D)J", Reinterpret, layout.Long},
		{"longBitsToDouble", "(J)D", Reinterpret, layout.Double},
	}},
	{"jdk/internal/util/Preconditions", []row{
		{"checkIndex", "(IILjava/util/function/BiFunction;)I", CheckIndex, layout.Int},
		{"checkIndex", "(JJLjava/util/function/BiFunction;)J", CheckIndex, layout.Long},
	}},
	{unsafeClass, []row{
		{"loadFence", "()V", AcquireFence, 0},
		{"storeFence", "()V", ReleaseFence, 0},
		{"storeStoreFence", "()V", ReleaseFence, 0},
		{"fullFence", "()V", FullFence, 0},
		{"allocateInstance", "(Ljava/lang/Class;)Ljava/lang/Object;", AllocateInstance, 0},
		{"setMemory0", "(Ljava/lang/Object;JJB)V", SetMemory, 0},
		{"allocateMemory0", "(J)J", AllocateMemory, 0},
		{"freeMemory0", "(J)V", FreeMemory, 0},
		{"copyMemory0", "(Ljava/lang/Object;JLjava/lang/Object;JJ)V", CopyMemory, 0},
	}},
	{"java/lang/String", []row{
		{"checkIndex", "(II)V", CheckStringIndex, 0},
		{"intern", "()Ljava/lang/String;", Intern, 0},
	}},
	{"java/lang/StringLatin1", []row{
		{"equals", "([B[B)Z", EqualsLatin1, 0},
		{"compareTo", "([B[B)I", CompareLatin1, 0},
		{"compareToUTF16", "([B[B)I", CompareLatin1ToUTF16, 0},
		{"indexOfChar", "([BIII)I", IndexOfChar, layout.Byte},
		{"indexOf", "([BI[BII)I", IndexOfString, layout.Byte},
		{"inflate", "([BI[CII)V", Inflate, 0},
		{"inflate", "([BI[BII)V", Inflate, 0},
	}},
	{"java/lang/StringUTF16", []row{
		{"compareTo", "([B[B)I", CompareUTF16, 0},
		{"compareToLatin1", "([B[B)I", CompareUTF16ToLatin1, 0},
		{"getChar", "([BI)C", GetChar, 0},
		{"putChar", "([BII)V", PutChar, 0},
		{"indexOfChar", "([BIII)I", IndexOfChar, layout.Char},
		{"indexOfUnsafe", "([BI[BII)I", IndexOfString, layout.Char},
		{"indexOfLatin1Unsafe", "([BI[BII)I", IndexOfLatin1InUTF16, 0},
		{"compress", "([CI[BII)I", CompressToLatin1, 0},
		{"compress", "([BI[BII)I", CompressToLatin1, 0},
	}},
	{"java/lang/StringCoding", []row{
		{"countPositives", "([BII)I", CountPositives, 0},
		{"implEncodeISOArray", "([BI[BII)I", CompressToLatin1, 0},
		{"implEncodeAsciiArray", "([CI[BII)I", CompressToASCII, 0},
	}},
	{"sun/nio/cs/ISO_8859_1$Encoder", []row{
		{"implEncodeISOArray", "([CI[BII)I", CompressToLatin1, 0},
	}},
	{"jdk/internal/util/ArraysSupport", []row{
		{"vectorizedMismatch", "(Ljava/lang/Object;JLjava/lang/Object;JII)I", Mismatch, 0},
		{"vectorizedHashCode", "(Ljava/lang/Object;IIII)I", HashElements, 0},
	}},
	{"java/util/DualPivotQuicksort", []row{
		{"sort", "(Ljava/util/DualPivotQuicksort$Sorter;[IIII)V", Sort, layout.Int},
		{"sort", "(Ljava/util/DualPivotQuicksort$Sorter;[JIII)V", Sort, layout.Long},
		{"sort", "(Ljava/util/DualPivotQuicksort$Sorter;[FIII)V", Sort, layout.Float},
		{"sort", "(Ljava/util/DualPivotQuicksort$Sorter;[DIII)V", Sort, layout.Double},
	}},
	{"java/util/zip/CRC32", []row{
		{"update", "(II)I", CRC32OfByte, 0},
		{"updateBytes0", "(I[BII)I", CRC32OfArray, 0},
		{"updateByteBuffer0", "(IJII)I", CRC32OfMemory, 0},
	}},
	{"java/util/zip/CRC32C", []row{
		{"updateBytes", "(I[BII)I", CRC32COfArray, 0},
		{"updateDirectByteBuffer", "(IJII)I", CRC32COfMemory, 0},
	}},
	{"java/util/zip/Adler32", []row{
		{"updateBytes", "(I[BII)I", Adler32OfArray, 0},
		{"updateByteBuffer", "(IJII)I", Adler32OfMemory, 0},
	}},
	{"java/util/Base64$Encoder", []row{
		{"encodeBlock", "([BII[BIZ)V", EncodeBase64, 0},
	}},
	{"java/util/Base64$Decoder", []row{
		{"decodeBlock", "([BII[BIZZ)I", DecodeBase64, 0},
	}},
	{"com/sun/crypto/provider/ChaCha20Cipher", []row{
		{"implChaCha20Block", "([I[B)I", ChaCha20, 0},
	}},
	{"com/sun/crypto/provider/Poly1305", []row{
		{"processMultipleBlocks", "([BII[J[J)V", Poly1305, 0},
	}},
	{"sun/security/provider/MD5", []row{
		{"implCompress0", "([BI)V", MD5, 0},
	}},
	{"sun/security/provider/SHA", []row{
		{"implCompress0", "([BI)V", SHA1, 0},
	}},
	{"sun/security/provider/SHA2", []row{
		{"implCompress0", "([BI)V", SHA256, 0},
	}},
	{"sun/security/provider/SHA5", []row{
		{"implCompress0", "([BI)V", SHA512, 0},
	}},
	{"com/sun/crypto/provider/AESCrypt", []row{
		{"implEncryptBlock", "([BI[BI)V", AESEncrypt, 0},
		{"implDecryptBlock", "([BI[BI)V", AESDecrypt, 0},
	}},
	{"com/sun/crypto/provider/CipherBlockChaining", []row{
		{"implEncrypt", "([BII[BI)I", CBCEncrypt, 0},
		{"implDecrypt", "([BII[BI)I", CBCDecrypt, 0},
	}},
	{"com/sun/crypto/provider/CounterMode", []row{
		{"implCrypt", "([BII[BI)I", CounterMode, 0},
	}},
	{"com/sun/crypto/provider/GHASH", []row{
		{"processBlocks", "([BII[J[J)V", GHASH, 0},
	}},
	{"com/sun/crypto/provider/GaloisCounterMode", []row{
		{"implGCMCrypt0", "([BII[BI[BILcom/sun/crypto/provider/GCTR;Lcom/sun/crypto/provider/GHASH;)I", GCM, 0},
	}},
	{"sun/security/util/math/intpoly/MontgomeryIntegerPolynomialP256", []row{
		{"mult", "([J[J[J)V", MultiplyP256, 0},
	}},
	{"sun/security/util/math/intpoly/IntegerPolynomial25519", []row{
		{"mult", "([J[J[J)V", Multiply25519, 0},
		{"square", "([J[J)V", Square25519, 0},
	}},
	{"java/math/BigInteger", []row{
		{"implMultiplyToLen", "([II[II[I)[I", BigMultiply, 0},
		{"implSquareToLen", "([II[II)[I", BigSquare, 0},
		{"implMulAdd", "([I[IIII)I", BigMulAdd, 0},
		{"implMontgomeryMultiply", "([I[I[IIJ[I)[I", MontgomeryMultiply, 0},
		{"implMontgomerySquare", "([I[IIJ[I)[I", MontgomerySquare, 0},
	}},
}

const mathClass = "java/lang/Math"

var libmMethods = []row{
	{"pow", "(DD)D", Pow, layout.Double},
	{"exp", "(D)D", Exp, layout.Double},
	{"log", "(D)D", Log, layout.Double},
}

// mathMethods have exact results, and so are the same in Math and in StrictMath.
var mathMethods = []row{
	{"min", "(II)I", Min, layout.Int},
	{"min", "(JJ)J", Min, layout.Long},
	{"min", "(FF)F", Min, layout.Float},
	{"min", "(DD)D", Min, layout.Double},
	{"max", "(II)I", Max, layout.Int},
	{"max", "(JJ)J", Max, layout.Long},
	{"max", "(FF)F", Max, layout.Float},
	{"max", "(DD)D", Max, layout.Double},
	{"abs", "(I)I", Abs, layout.Int},
	{"abs", "(J)J", Abs, layout.Long},
	{"abs", "(F)F", Abs, layout.Float},
	{"abs", "(D)D", Abs, layout.Double},
	{"sqrt", "(D)D", Sqrt, layout.Double},
	{"floor", "(D)D", Floor, layout.Double},
	{"ceil", "(D)D", Ceil, layout.Double},
	{"rint", "(D)D", Rint, layout.Double},
	{"round", "(F)I", Round, layout.Float},
	{"round", "(D)J", Round, layout.Double},
	{"fma", "(FFF)F", FMA, layout.Float},
	{"fma", "(DDD)D", FMA, layout.Double},
	{"multiplyHigh", "(JJ)J", MultiplyHigh, layout.Long},
	{"unsignedMultiplyHigh", "(JJ)J", UnsignedMultiplyHigh, layout.Long},
	{"multiplyExact", "(JJ)J", MultiplyExact, layout.Long},
}
