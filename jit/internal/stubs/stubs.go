// Package stubs has the intrinsic stubs: hand-written machine code for the JDK's bulk methods,
// which work on text, hashes, checksums, ciphers and big numbers, and for its smallest native methods.
//
// A stub is a fast path at a method's entry, in code of either tier. It has no frame and no safepoint.
// It first checks its arguments. If they are in order, it does the work and returns the method's result.
// Otherwise it bails out: having had no effect, it falls through to the method's compiled bytecode.
// So CRC32C.updateBytes with a null array runs the JDK's own code, which throws the JDK's own exception.
package stubs

import (
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// feature is what a stub needs of the processor. Each after vectors includes AVX2.
type feature uint8

const (
	nothing feature = iota
	vectors
	aes // with carry-less multiplication
	sha
)

func (f feature) availableOn(t *frontend.Target) bool {
	return f == nothing || t.AVX2 && [...]bool{vectors: true, aes: t.AES, sha: t.SHA}[f]
}

type stub struct {
	needs feature
	write func(*writer)
}

var stubs = [intrinsic.Count]stub{
	intrinsic.SetCurrentThread:  {nothing, (*writer).setCurrentThread},
	intrinsic.EnterContinuation: {nothing, (*writer).enterContinuation},
	intrinsic.YieldContinuation: {nothing, (*writer).yieldContinuation},

	intrinsic.Pin:       {nothing, func(w *writer) { w.changePins(1) }},
	intrinsic.Unpin:     {nothing, func(w *writer) { w.changePins(-1) }},
	intrinsic.HoldsLock: {nothing, (*writer).holdsLock},
	intrinsic.Notify:    {nothing, (*writer).notify},
	intrinsic.ArrayGet:  {nothing, (*writer).getElement},
	intrinsic.ArraySet:  {nothing, (*writer).setElement},
	intrinsic.SetMemory: {vectors, (*writer).setMemory},

	intrinsic.GetSuperclass:      {nothing, (*writer).getSuperclass},
	intrinsic.GetDeclaringClass:  {nothing, func(w *writer) { w.lacks(layout.TraitDeclaringClass) }},
	intrinsic.GetEnclosingMethod: {nothing, func(w *writer) { w.lacks(layout.TraitEnclosingMethod) }},
	intrinsic.IsHidden:           {nothing, func(w *writer) { w.lacks(layout.TraitHidden) }},
	intrinsic.IsRecord:           {nothing, func(w *writer) { w.lacks(layout.TraitRecord) }},

	intrinsic.AllocateMemory:     {nothing, func(w *writer) { w.onBlock(layout.CMalloc) }},
	intrinsic.FreeMemory:         {nothing, func(w *writer) { w.onBlock(layout.CFree) }},
	intrinsic.NanoTimeAdjustment: {nothing, (*writer).nanoTimeAdjustment},
	intrinsic.Pow:                {nothing, (*writer).pow},
	intrinsic.Exp:                {nothing, func(w *writer) { w.ofDouble(layout.CExp) }},
	intrinsic.Log:                {nothing, func(w *writer) { w.ofDouble(layout.CLog) }},

	intrinsic.EqualsLatin1: {vectors, (*writer).equalBytes},
	intrinsic.Intern:       {vectors, (*writer).intern},
	intrinsic.Mismatch:     {vectors, (*writer).mismatch},
	intrinsic.HashElements: {vectors, (*writer).hashCode},

	intrinsic.Sort: {vectors, (*writer).sort},

	intrinsic.CompareUTF16:         {vectors, func(w *writer) { w.compareWithUTF16(0, twoBytes) }},
	intrinsic.CompareUTF16ToLatin1: {vectors, func(w *writer) { w.compareWithUTF16(0, oneByte) }},
	intrinsic.CompareLatin1ToUTF16: {vectors, func(w *writer) { w.compareWithUTF16(1, oneByte) }},

	intrinsic.IndexOfChar:          {vectors, func(w *writer) { w.indexOfChar(w.charWidth()) }},
	intrinsic.IndexOfString:        {vectors, func(w *writer) { w.indexOfString(w.charWidth(), w.charWidth()) }},
	intrinsic.IndexOfLatin1InUTF16: {vectors, func(w *writer) { w.indexOfString(twoBytes, oneByte) }},

	intrinsic.CountPositives:   {vectors, (*writer).countPositives},
	intrinsic.Inflate:          {vectors, (*writer).inflate},
	intrinsic.CompressToLatin1: {vectors, (*writer).toLatin1},
	intrinsic.CompressToASCII:  {vectors, (*writer).toASCII},

	intrinsic.CRC32OfByte:    {vectors, (*writer).crc32OfByte},
	intrinsic.CRC32OfArray:   {aes, func(w *writer) { w.crc32(w.checksummedArray) }},
	intrinsic.CRC32OfMemory:  {aes, func(w *writer) { w.crc32(w.checksummedMemory) }},
	intrinsic.CRC32COfArray:  {aes, func(w *writer) { w.crc32c(w.checksummedArray) }},
	intrinsic.CRC32COfMemory: {aes, func(w *writer) { w.crc32c(w.checksummedMemory) }},

	intrinsic.Adler32OfArray:  {vectors, func(w *writer) { w.adler32(w.checksummedArray) }},
	intrinsic.Adler32OfMemory: {vectors, func(w *writer) { w.adler32(w.checksummedMemory) }},
	intrinsic.EncodeBase64:    {vectors, (*writer).encodeBase64},
	intrinsic.DecodeBase64:    {vectors, (*writer).decodeBase64},

	intrinsic.ChaCha20: {vectors, (*writer).chaCha20},
	intrinsic.Poly1305: {nothing, (*writer).poly1305},

	intrinsic.MD5:    {nothing, (*writer).md5},
	intrinsic.SHA1:   {sha, (*writer).sha1},
	intrinsic.SHA256: {sha, (*writer).sha256},
	intrinsic.SHA512: {vectors, (*writer).sha512},

	intrinsic.AESEncrypt:  {aes, func(w *writer) { w.aesBlock(encrypting) }},
	intrinsic.AESDecrypt:  {aes, func(w *writer) { w.aesBlock(decrypting) }},
	intrinsic.CBCEncrypt:  {aes, func(w *writer) { w.chainBlocks(encrypting) }},
	intrinsic.CBCDecrypt:  {aes, func(w *writer) { w.chainBlocks(decrypting) }},
	intrinsic.CounterMode: {aes, (*writer).counterMode},
	intrinsic.GHASH:       {aes, (*writer).ghash},
	intrinsic.GCM:         {aes, (*writer).galoisCounterMode},

	intrinsic.BigMultiply:        {vectors, func(w *writer) { w.product(0, 1, 2, 3, 4) }},
	intrinsic.BigSquare:          {vectors, func(w *writer) { w.product(0, 1, 0, 1, 2) }},
	intrinsic.BigMulAdd:          {vectors, (*writer).mulAdd},
	intrinsic.MontgomeryMultiply: {vectors, func(w *writer) { w.montgomery(1) }},
	intrinsic.MontgomerySquare:   {vectors, func(w *writer) { w.montgomery(0) }},
	intrinsic.MultiplyP256:       {nothing, (*writer).multiplyP256},
	intrinsic.Multiply25519:      {nothing, func(w *writer) { w.multiply25519(2) }},
	intrinsic.Square25519:        {nothing, func(w *writer) { w.multiply25519(1) }},
}

// Portable returns t without what cannot matter to m's optimized code, so that cached code suits more
// processors. Only a stub itself uses AES or SHA: its callers are right to call it even where it is plain Java.
func Portable(m *frontend.Method, t frontend.Target) frontend.Target {
	if stubs[m.Intrinsic().ID].needs <= vectors {
		t.AES, t.SHA = true, true
	}
	return t
}

// Exists reports whether m has a stub, and so is better called than inlined.
func Exists(m *frontend.Method, t *frontend.Target) bool {
	s := &stubs[m.Intrinsic().ID]
	return s.write != nil && s.needs.availableOn(t)
}
