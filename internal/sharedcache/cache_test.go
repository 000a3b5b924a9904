package sharedcache

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/internal/options"
)

// site is a cache with a JDK that is only an image.
type site struct {
	*testing.T
	options options.SharedCache
	jdk     string
}

func newSite(t *testing.T, limit int64) site {
	s := site{t, options.SharedCache{Name: "test", Dir: t.TempDir(), Limit: limit}, t.TempDir()}
	s.check(os.Mkdir(filepath.Join(s.jdk, "lib"), 0o700))
	s.buildJDK("first")
	return s
}

func (s site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) buildJDK(contents string) {
	s.check(os.WriteFile(filepath.Join(s.jdk, "lib", "modules"), []byte(contents), 0o600))
}

// run is one VM's use of the cache.
func (s site) run(use func(*Cache)) {
	s.Helper()
	c, err := Open(s.options, s.jdk, nil)
	s.check(err)
	use(c)
	c.flush(false) // Close would not wait for a busy disk
	s.check(c.Close())
}

func (s site) files() (paths []string, size int64) {
	paths, err := filepath.Glob(filepath.Join(s.options.Dir, "test", "*"))
	s.check(err)
	for _, path := range paths {
		info, err := os.Stat(path)
		s.check(err)
		size += info.Size()
	}
	return paths, size
}

func numbered(n int) (Key, []byte) {
	key := KeyOf(fmt.Sprint(n))
	key[0], key[1] = byte(n%4), 0 // so that chains are long
	return key, bytes.Repeat([]byte(fmt.Sprint(n, " ")), 100)
}

// use reports whether record n is there. It must be right if it is.
func (s site) use(c *Cache, n int) (found bool) {
	key, want := numbered(n)
	for entry := range c.Find(Class, key) {
		c.Use(entry)
		if !bytes.Equal(entry.Data, want) {
			s.Fatalf("record %d reads as %q", n, entry.Data)
		}
		found = true
	}
	return found
}

func (s site) useOrAdd(c *Cache, n int) {
	if key, data := numbered(n); !s.use(c, n) {
		c.Add(Class, key, data)
	}
}

func TestDamagedRecordsAreMissedAndThenReplaced(t *testing.T) {
	const records = 30
	s, random := newSite(t, 64<<20), rand.New(rand.NewPCG(3, 4))
	fill := func(c *Cache) {
		for n := range records {
			s.useOrAdd(c, n)
		}
	}
	for round := range 100 {
		s.run(fill)
		s.run(fill) // a chain may have led into what has since been written over
		s.run(func(c *Cache) {
			for n := range records {
				if !s.use(c, n) {
					t.Fatalf("round %d: record %d has not been replaced", round, n)
				}
			}
		})
		paths, err := filepath.Glob(filepath.Join(s.options.Dir, "test", "*"+youngSuffix))
		s.check(err)
		data, err := os.ReadFile(paths[0])
		s.check(err)
		switch at := tableSize + random.Int64N(int64(len(data))-tableSize); round % 3 {
		case 0:
			data = data[:at]
		case 1:
			data[at] ^= 1 << random.IntN(8)
		default:
			data[random.IntN(16)] ^= 1 << random.IntN(8)
		}
		s.check(os.WriteFile(paths[0], data, 0o600))
	}
}

func TestSizeIsBoundedAndOnlyUnusedRecordsGo(t *testing.T) {
	const limit = 512 << 10
	s := newSite(t, limit)
	for run := range 50 {
		s.run(func(c *Cache) {
			if found := s.use(c, 0); run > 0 && !found {
				t.Fatalf("run %d has lost a record that every run uses", run)
			}
			for n := range 40 {
				s.useOrAdd(c, run*40+n)
			}
		})
		if _, size := s.files(); size > limit {
			t.Fatalf("the cache has %d bytes", size)
		}
	}
	s.run(func(c *Cache) {
		if s.use(c, 1) {
			t.Error("a stale record is still there")
		}
	})
}

const snapshotSize = 64 << 10

func (s site) storeSnapshot(name string) {
	s.run(func(c *Cache) {
		draft, err := c.Claim(Image{Snapshot, KeyOf(name)})
		s.check(err)
		if _, err := c.Claim(Image{Snapshot, KeyOf(name)}); !Busy(err) {
			s.Fatalf("a second claim gives %v", err)
		}
		s.check(draft.Commit(Bytes(append([]byte(name), make([]byte, snapshotSize)...))))
	})
}

func (s site) hasSnapshot(name string) (found bool) {
	s.run(func(c *Cache) {
		got := make([]byte, len(name))
		file, err := c.OpenImage(Image{Snapshot, KeyOf(name)})
		if err == nil {
			_, err = io.ReadFull(file.Reader(), got)
		}
		if found = err == nil; found && string(got) != name || !found && !errors.Is(err, fs.ErrNotExist) {
			s.Fatalf("snapshot %s reads as %q, %v", name, got, err)
		}
	})
	return found
}

func (s site) age(by time.Duration) {
	paths, _ := s.files()
	for _, path := range paths {
		info, err := os.Stat(path)
		s.check(err)
		s.check(os.Chtimes(path, time.Time{}, info.ModTime().Add(-by)))
	}
}

func TestSnapshotsGoWhenUnused(t *testing.T) {
	s := newSite(t, 5*snapshotSize/2)
	for _, name := range []string{"used", "unused"} {
		s.storeSnapshot(name)
		s.age(2 * time.Hour)
	}
	s.hasSnapshot("used")
	s.storeSnapshot("new")
	if !s.hasSnapshot("used") || s.hasSnapshot("unused") || !s.hasSnapshot("new") {
		t.Error("the wrong snapshot has made room")
	}
	s.options.Limit *= 10
	s.age(staleAfter + time.Hour)
	s.storeSnapshot("newer")
	if s.hasSnapshot("used") {
		t.Error("a stale snapshot is still there")
	}
}

func TestAnImageIsCheckedAgainWhenItsFileChanges(t *testing.T) {
	image := Image{Snapshot, KeyOf("boot")}
	for name, damage := range map[string]func(*os.File) error{
		"a flipped byte": func(f *os.File) error { _, err := f.WriteAt([]byte{1}, snapshotSize/2); return err },
		"truncation":     func(f *os.File) error { return f.Truncate(snapshotSize / 2) },
		"emptying":       func(f *os.File) error { return f.Truncate(0) },
	} {
		s := newSite(t, 64<<20)
		s.storeSnapshot("boot")
		s.run(func(c *Cache) {
			_, err := c.folder.Stat(c.imageName(c.inFolder(image), checkedSuffix))
			s.check(err)
			file, err := c.folder.OpenFile(c.imageName(c.inFolder(image), string(Snapshot)), os.O_WRONLY, 0)
			s.check(err)
			s.check(errors.Join(damage(file), file.Close()))
			if _, err := c.OpenImage(image); !errors.Is(err, ErrDamaged) {
				t.Errorf("after %s, opening gives %v", name, err)
			}
		})
		s.storeSnapshot("boot") // the damaged one has gone
	}
}

func TestAnotherJDKSharesNothing(t *testing.T) {
	s := newSite(t, 64<<20)
	s.storeSnapshot("boot")
	s.run(func(c *Cache) { s.useOrAdd(c, 1) })
	s.buildJDK("second")
	s.run(func(c *Cache) {
		if s.use(c, 1) || s.hasSnapshot("boot") {
			t.Error("what one JDK has stored is given to another")
		}
	})
}

func TestACacheOutlastsTheLayersOfAnImage(t *testing.T) {
	s := newSite(t, 64<<20)
	image, built := filepath.Join(s.jdk, "lib", "modules"), time.Unix(1e9, 123456789)
	s.check(os.Chtimes(image, built, built))
	s.storeSnapshot("boot")
	s.check(os.Chtimes(image, built, built.Truncate(time.Second)))
	if !s.hasSnapshot("boot") {
		t.Error("the JDK is taken for another once its time is rounded")
	}
}

func TestOnlyABuildIDStandsForTheWholeProgram(t *testing.T) {
	for id, enough := range map[string]bool{"": false, "redacted": false, strings.Repeat("x", 83): true} {
		start := append(order.AppendUint32(nil, uint32(len(id))), "\x04\x00\x00\x00Go\x00\x00"+id...)
		if name := buildOf(append(start, make([]byte, 40_000)...)); enough != (name != "") {
			t.Errorf("with the ID %q, a program has the name %q", id, name)
		}
	}
}

func TestRootMakesNoCacheInAUsersHome(t *testing.T) {
	s, home := newSite(t, 0), t.TempDir()
	if os.Geteuid() == 0 {
		s.check(os.Chown(home, 1000, 1000))
		t.Setenv("XDG_CACHE_HOME", filepath.Join(home, ".cache"))
		if _, err := Open(options.SharedCache{Name: "test"}, s.jdk, nil); err == nil {
			t.Error("root has made a cache there")
		}
	}
	if checkOwnedByRoot(filepath.Join(home, ".cache", "troupe")) == nil {
		t.Error("a user's home is taken for root's")
	}
}
