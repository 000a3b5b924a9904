package codecache

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

func newCache(t *testing.T, size int) *Cache {
	t.Helper()
	c, err := New(size)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func permissions(t *testing.T) (found []string) {
	t.Helper()
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(maps)) {
		if strings.Contains(line, "/dev/zero") {
			found = append(found, strings.Fields(line)[1])
		}
	}
	slices.Sort(found)
	return found
}

func TestTwoViews(t *testing.T) {
	c := newCache(t, 1<<20)
	if got := permissions(t); !slices.Equal(got, []string{"r-xs", "rw-s"}) {
		t.Errorf("mappings are %v", got)
	}
	if err := c.Close(); err != nil || permissions(t) != nil {
		t.Errorf("Close: %v, leaving %v", err, permissions(t))
	}
	if _, err := c.Install([]byte{1}); !errors.Is(err, ErrClosed) {
		t.Errorf("Install after Close: %v", err)
	}
}

func TestFreedBlocksMergeAndAreReused(t *testing.T) {
	c := newCache(t, 1<<20)
	var workers sync.WaitGroup
	for id := range byte(4) {
		workers.Go(func() {
			live := map[mem.Addr][]byte{}
			for range 200 {
				code := bytes.Repeat([]byte{id}, rand.N(500))
				addr, err := c.Install(code)
				if err != nil || addr%Alignment != 0 || !c.region.Contains(addr) {
					t.Errorf("Install: %#x, %v", addr, err)
					return
				}
				live[addr] = code
			}
			for addr, code := range live {
				if !bytes.Equal(addr.Bytes(len(code)), code) {
					t.Errorf("block at %#x was overwritten", addr)
				}
				c.Free(addr, len(code))
			}
		})
	}
	workers.Wait()
	if addr, _, err := c.Reserve(1 << 20); err != nil || c.Used() != 1<<20 || *addr.U8() != trap {
		t.Fatalf("Reserve of everything: %v, %d used", err, c.Used())
	}
	if _, err := c.Install([]byte{1}); !errors.Is(err, ErrFull) {
		t.Errorf("Install in a full cache: %v", err)
	}
}

func TestDoubleFreePanics(t *testing.T) {
	c := newCache(t, 1)
	addr, _ := c.Install([]byte{1})
	c.Free(addr, 1)
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	c.Free(addr, 1)
}
