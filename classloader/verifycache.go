package classloader

import (
	"bytes"
	"encoding/binary"

	"github.com/troupe-vm/troupe/classloader/internal/verify"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/sharedcache"
)

// The shared cache holds a verification result for each class that has passed the format checks and the
// verifier. It is found by the class's bytes, so a rebuilt class never gets its old one.
//
// Verification also depends on other classes. A result lists those that the verifier loaded,
// each with a digest of all that it could see of them, and counts only if they are the same now.

// cachesVerification excludes classes that are generated at run time, which are seldom seen twice.
func (r *Registry) cachesVerification(source string) bool {
	return r.Cache != nil && !r.Options.VerifyAll && isFromFile(source)
}

func verificationKey(digest classfile.Digest) sharedcache.Key { return sharedcache.Key(digest) }

// hasVerificationResult reports whether a class's bytes have passed the format checks before.
func (r *Registry) hasVerificationResult(digest classfile.Digest) bool {
	return r.Cache.Has(sharedcache.Class, verificationKey(digest))
}

// verifyCached is verify.Verify for a class as it was defined, unless the cache has a result that still holds.
func (v *verification) verifyCached() error {
	file, cache := v.versions[v.class], v.registry.Cache
	key := verificationKey(file.Digest())
	for result := range cache.Find(sharedcache.Class, key) {
		// The verifier would have met an error at the same step.
		if holds, err := v.replay(result.Data); err != nil {
			return err
		} else if holds {
			cache.Use(result)
			return nil
		}
	}
	w := newRecorder(v)
	err := verify.Verify(file, w)
	if err == nil {
		cache.Add(sharedcache.Class, key, w.result)
	}
	return err
}

// replay loads the classes that a cached result lists, in order, and reports whether all are unchanged.
func (v *verification) replay(result []byte) (holds bool, err error) {
	w := newRecorder(v)
	for bytes.HasPrefix(result, w.result) {
		rest := result[len(w.result):]
		if len(rest) == 0 {
			return true, nil
		}
		if _, err := w.Load(string(rest[2:][:binary.BigEndian.Uint16(rest)])); err != nil {
			return false, err
		}
	}
	return false, nil
}

// recorder writes a result as the verifier loads classes.
type recorder struct {
	*verification
	result  []byte
	numbers map[*model.Class]int // two loaders can define the same bytes
}

func newRecorder(v *verification) *recorder {
	w := &recorder{verification: v, numbers: map[*model.Class]int{}}
	w.describe(v.class)
	return w
}

func (w *recorder) Load(name string) (verify.Class, error) {
	loaded, err := w.verification.Load(name)
	if err == nil {
		w.result = append(binary.BigEndian.AppendUint16(w.result, uint16(len(name))), name...)
		w.describe(loaded.(verifiedClass).class)
	}
	return loaded, err
}

func (w *recorder) describe(c *model.Class) {
	var seen []byte
	for ; c != nil && w.numbers[c] == 0; c = c.Super() {
		w.numbers[c] = len(w.numbers) + 1
		identity := c.Identity()
		seen = append(append(seen, identity[:]...), byte(model.Bool(c.Package() == w.class.Package())))
	}
	digest := classfile.DigestOf(binary.BigEndian.AppendUint32(seen, uint32(w.numbers[c])))
	w.result = append(w.result, digest[:]...)
}
