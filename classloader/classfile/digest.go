package classfile

import "crypto/sha256"

// Digest tells one run of bytes from all others.
type Digest [16]byte

// DigestOf returns the start of a SHA-256.
func DigestOf(bytes []byte) Digest {
	sum := sha256.Sum256(bytes)
	return Digest(sum[:])
}

// Digest returns that of f's bytes, which it works out once.
func (f *File) Digest() Digest {
	if f.digest.Load() == nil {
		f.digest.Store(new(DigestOf(f.Bytes)))
	}
	return *f.digest.Load()
}
