// Package stubs has hand-written machine code for the JDK's bulk methods: text,
// hashes, checksums, ciphers and big numbers.
//
// A routine is a fast path at a method's entry, in code of either tier. It has no
// frame and meets no safepoint. It returns the method's result, or else it falls
// through, having had no effect, to the compiled bytecode. That deals with whatever throws.
package stubs

import "github.com/troupe-vm/troupe/jit/internal/frontend"

// needs is the least that a routine asks of the processor.
type needs uint8

const (
	vectors needs = iota
	aes           // with carry-less multiplication
	sha
)

func (n needs) metBy(t *frontend.Target) bool {
	return t.AVX2 && [...]bool{vectors: true, aes: t.AES, sha: t.SHA}[n]
}

type routine struct {
	class, name, descriptor string
	needs                   needs
	write                   func(*writer)
}

const (
	latin1     = "java/lang/StringLatin1"
	utf16      = "java/lang/StringUTF16"
	coding     = "java/lang/StringCoding"
	arrays     = "jdk/internal/util/ArraysSupport"
	bigInteger = "java/math/BigInteger"
	digests    = "sun/security/provider/"
	ciphers    = "com/sun/crypto/provider/"
)

var routines = [...]routine{
	{latin1, "equals", "([B[B)Z", vectors, (*writer).equalBytes},
	{arrays, "vectorizedMismatch", "(Ljava/lang/Object;JLjava/lang/Object;JII)I", vectors, (*writer).mismatch},
	{arrays, "vectorizedHashCode", "(Ljava/lang/Object;IIII)I", vectors, (*writer).hashCode},

	{latin1, "indexOfChar", "([BIII)I", vectors, func(w *writer) { w.indexOfChar(oneByte) }},
	{utf16, "indexOfChar", "([BIII)I", vectors, func(w *writer) { w.indexOfChar(twoBytes) }},
	{latin1, "indexOf", "([BI[BII)I", vectors, func(w *writer) { w.indexOfString(oneByte, oneByte) }},
	{utf16, "indexOfUnsafe", "([BI[BII)I", vectors, func(w *writer) { w.indexOfString(twoBytes, twoBytes) }},
	{utf16, "indexOfLatin1Unsafe", "([BI[BII)I", vectors, func(w *writer) { w.indexOfString(twoBytes, oneByte) }},

	{coding, "countPositives", "([BII)I", vectors, (*writer).countPositives},
	{latin1, "inflate", "([BI[CII)V", vectors, (*writer).inflate},
	{latin1, "inflate", "([BI[BII)V", vectors, (*writer).inflate},
	{utf16, "compress", "([CI[BII)I", vectors, (*writer).toLatin1},
	{utf16, "compress", "([BI[BII)I", vectors, (*writer).toLatin1},
	{coding, "implEncodeISOArray", "([BI[BII)I", vectors, (*writer).toLatin1},
	{"sun/nio/cs/ISO_8859_1$Encoder", "implEncodeISOArray", "([CI[BII)I", vectors, (*writer).toLatin1},
	{coding, "implEncodeAsciiArray", "([CI[BII)I", vectors, (*writer).toASCII},

	{"java/util/zip/CRC32", "update", "(II)I", vectors, (*writer).crc32OfByte},
	{"java/util/zip/CRC32", "updateBytes0", "(I[BII)I", aes, func(w *writer) { w.crc32(w.checksummedArray) }},
	{"java/util/zip/CRC32", "updateByteBuffer0", "(IJII)I", aes, func(w *writer) { w.crc32(w.checksummedMemory) }},
	{"java/util/zip/CRC32C", "updateBytes", "(I[BII)I", aes, func(w *writer) { w.crc32c(w.checksummedArray) }},
	{"java/util/zip/CRC32C", "updateDirectByteBuffer", "(IJII)I", aes, func(w *writer) { w.crc32c(w.checksummedMemory) }},

	{digests + "SHA", "implCompress0", "([BI)V", sha, (*writer).sha1},
	{digests + "SHA2", "implCompress0", "([BI)V", sha, (*writer).sha256},
	{digests + "SHA5", "implCompress0", "([BI)V", vectors, (*writer).sha512},

	{ciphers + "AESCrypt", "implEncryptBlock", "([BI[BI)V", aes, func(w *writer) { w.aesBlock(encrypting) }},
	{ciphers + "AESCrypt", "implDecryptBlock", "([BI[BI)V", aes, func(w *writer) { w.aesBlock(decrypting) }},
	{ciphers + "CipherBlockChaining", "implEncrypt", "([BII[BI)I", aes, func(w *writer) { w.chainBlocks(encrypting) }},
	{ciphers + "CipherBlockChaining", "implDecrypt", "([BII[BI)I", aes, func(w *writer) { w.chainBlocks(decrypting) }},
	{ciphers + "CounterMode", "implCrypt", "([BII[BI)I", aes, (*writer).counterMode},
	{ciphers + "GHASH", "processBlocks", "([BII[J[J)V", aes, (*writer).ghash},

	{bigInteger, "implMultiplyToLen", "([II[II[I)[I", vectors, func(w *writer) { w.product(0, 1, 2, 3, 4) }},
	{bigInteger, "implSquareToLen", "([II[II)[I", vectors, func(w *writer) { w.product(0, 1, 0, 1, 2) }},
	{bigInteger, "implMulAdd", "([I[IIII)I", vectors, (*writer).mulAdd},
	{bigInteger, "implMontgomeryMultiply", "([I[I[IIJ[I)[I", vectors, func(w *writer) { w.montgomery(1) }},
	{bigInteger, "implMontgomerySquare", "([I[IIJ[I)[I", vectors, func(w *writer) { w.montgomery(0) }},
}

func find(m *frontend.Method, t *frontend.Target) *routine {
	for i := 0; m.Boot && i < len(routines); i++ {
		if r := &routines[i]; r.name == m.Name && r.class == m.ClassName && r.descriptor == m.Descriptor && r.needs.metBy(t) {
			return r
		}
	}
	return nil
}

// Exists reports whether m has a routine, and so is better called than inlined.
func Exists(m *frontend.Method, t *frontend.Target) bool { return find(m, t) != nil }
