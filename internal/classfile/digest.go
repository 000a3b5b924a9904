package classfile

import "crypto/sha256"

// Digest identifies a run of bytes by its hash.
type Digest [16]byte

// DigestOf returns the start of a SHA-256.
func DigestOf(bytes []byte) Digest {
	sum := sha256.Sum256(bytes)
	return Digest(sum[:])
}

// Digest returns the digest of f's bytes, which it computes once.
func (f *File) Digest() Digest {
	if f.digest.Load() == nil {
		f.digest.Store(new(DigestOf(f.Bytes())))
	}
	return *f.digest.Load()
}

// withoutDigest returns a shallow copy of f, for a caller that will change its bytes.
func (f *File) withoutDigest() *File {
	return &File{
		data: f.data, Major: f.Major, Minor: f.Minor, Flags: f.Flags, This: f.This, Super: f.Super,
		Interfaces: f.Interfaces, Fields: f.Fields, Methods: f.Methods,
		symbols: f.symbols, size: f.size, pool: f.pool, bootstraps: f.bootstraps, poolEnd: f.poolEnd, resolvable: f.resolvable, attributes: f.attributes,
	}
}
