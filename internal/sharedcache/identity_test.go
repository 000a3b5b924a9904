package sharedcache

import (
	"os"
	"strings"
	"testing"
	"time"
)

// installJDK gives the image the same size and time whatever its last byte, which lies beyond its index.
func (s site) installJDK(last string, inPlace bool) {
	s.Helper()
	image, built := imageIn(s.jdk), time.Unix(1e9, 0)
	before, err := os.Stat(image)
	s.check(err)
	for after := before; statusOf(after) == statusOf(before); { // the kernel's clock may be coarse
		path := image + ".new"
		if inPlace {
			path = image
		}
		s.check(os.WriteFile(path, []byte(strings.Repeat("x", 3<<20)+last), 0o600))
		s.check(os.Chtimes(path, built, built))
		s.check(os.Rename(path, image))
		after, err = os.Stat(image)
		s.check(err)
	}
}

func TestAJDKIsKnownByItsContents(t *testing.T) {
	for name, c := range map[string]struct {
		last              string
		inPlace, readOnly bool
	}{
		"copied":                      {last: "a"},
		"copied, read-only":           {last: "a", readOnly: true},
		"replaced":                    {last: "b"},
		"written again":               {last: "a", inPlace: true},
		"changed in place":            {last: "b", inPlace: true},
		"changed in place, read-only": {last: "b", inPlace: true, readOnly: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, 64<<20)
			s.installJDK("a", false)
			s.storeSnapshot("boot")
			s.run(func(cache *Cache) { s.useOrAdd(cache, 1) })
			s.installJDK(c.last, c.inPlace)
			s.options.ReadOnly = c.readOnly
			for range 2 {
				s.run(func(cache *Cache) {
					if record, snapshot := s.use(cache, 1), s.hasSnapshot("boot"); record != (c.last == "a") || snapshot != record {
						t.Errorf("the record is used: %t; the snapshot: %t", record, snapshot)
					}
				})
			}
		})
	}
}
