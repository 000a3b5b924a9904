package boot

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/sharedcache"
	"github.com/troupe-vm/troupe/internal/snapshot"
	"github.com/troupe-vm/troupe/thread"
)

// sharing is a VM's use of the shared class cache. None of its failures is the VM's.
type sharing struct {
	cache *sharedcache.Cache // nil if there is none
	// snapshot waits for the one that is being read. It gives nil if the VM must boot in full.
	snapshot func() *snapshot.Restored
	missing  *snapshot.Recipe // of one that the next VM could use

	delegate Delegate // nil to make snapshots on a goroutine
	delay    *time.Timer
	working  sync.WaitGroup
	// wanted ends when nobody will wait for a goroutine's snapshot any more.
	wanted  context.Context
	abandon context.CancelFunc
}

// Delegate has another process call MakeSnapshot. That must be no child of this one, unless this one is exiting.
type Delegate func(order []byte, exiting bool) error

// order asks for a snapshot.
type order struct {
	Recipe *snapshot.Recipe
	Cache  options.SharedCache
}

func (m *machine) openCache() {
	m.sharing.wanted, m.sharing.abandon = context.WithCancel(context.Background())
	o := m.Options.SharedCache
	if o.Disabled {
		return
	}
	var err error
	if m.sharing.cache, err = sharedcache.Open(o, m.Options.JavaHome, m.Stderr); err != nil && (o.Verbose || o.Populate) {
		fmt.Fprintln(m.Stderr, "shared cache: not used:", err)
	}
}

func (m *machine) closeCache() error {
	s := &m.sharing
	if s.delay != nil && s.delay.Stop() {
		m.placeOrder(true)
	}
	s.working.Wait()
	return closePart(s.cache)
}

// startRestoring reads a snapshot while the rest of the VM is made. One that may have to be made
// first waits for the boot, or its maker would be the VM that gets the JDK's libraries under their own names.
func (m *machine) startRestoring() {
	if m.sharing.snapshot = sync.OnceValue(m.restore); m.sharing.cache != nil && !m.Options.SharedCache.Populate {
		m.sharing.working.Go(func() {
			defer func() { _ = recover() }() // the boot gets the same panic, and reports it
			m.sharing.snapshot()
		})
	}
}

func (m *machine) restore() (restored *snapshot.Restored) {
	cache := m.sharing.cache
	if cache == nil {
		return nil
	}
	recipe, err := snapshot.RecipeFor(m.Options)
	if err != nil {
		if cache.Explain("booting in full: %v", err); m.Options.SharedCache.Populate {
			fmt.Fprintln(m.Stderr, "shared cache: no snapshot is made:", err)
		}
		return nil
	}
	read := func(r io.Reader) (err error) {
		restored, err = snapshot.Restore(&m.VM, r)
		return err
	}
	if err = cache.ReadSnapshot(recipe.Key(), read); err != nil && m.Options.SharedCache.Populate {
		if err := makeSnapshot(m.sharing.wanted, cache, recipe, true); err != nil {
			fmt.Fprintln(m.Stderr, "shared cache: no snapshot is made:", err)
			return nil
		}
		err = cache.ReadSnapshot(recipe.Key(), read)
	}
	switch {
	case err == nil:
		cache.Explain("booting from a snapshot")
		return restored
	case errors.Is(err, fs.ErrNotExist):
		cache.Explain("booting in full: there is no snapshot yet")
	default:
		cache.Explain("booting in full: %v", err)
	}
	m.sharing.missing = recipe
	return nil
}

// orderSnapshot has a missing one made. Another process could slow a short run, so it starts only as that ends.
func (m *machine) orderSnapshot() {
	const shortRun = 5 * time.Second
	switch s := &m.sharing; {
	case s.missing == nil:
	case s.delegate == nil:
		s.working.Go(func() { m.placeOrder(false) })
	default:
		s.delay = time.AfterFunc(shortRun, func() { m.placeOrder(false) })
	}
}

func (m *machine) placeOrder(exiting bool) {
	if err := m.tryOrder(m.sharing.missing, exiting); err != nil {
		m.sharing.cache.Explain("no snapshot is made: %v", err)
	}
}

func (m *machine) tryOrder(recipe *snapshot.Recipe, exiting bool) error {
	// The maker takes 100 MiB beside the program, and a container that runs out may kill both.
	const leastMemory = 256 << 20
	if m.Options.UsableMemory() < leastMemory {
		return errors.New("there is less than 256 MiB of memory, so only populate makes one")
	}
	cache := m.sharing.cache
	if m.sharing.delegate == nil {
		return makeSnapshot(m.sharing.wanted, cache, recipe, false)
	}
	// No process is started in vain.
	draft, err := cache.ClaimSnapshot(recipe.Key())
	if err != nil {
		return err
	}
	text, err := json.Marshal(order{recipe, m.Options.SharedCache})
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return m.sharing.delegate(text, exiting)
}

// MakeSnapshot carries out an order that Launch has delegated.
func MakeSnapshot(text []byte, log io.Writer) error {
	var o order
	if err := json.Unmarshal(text, &o); err != nil || o.Recipe == nil {
		return errors.Join(errors.New("this is no order for a snapshot"), err)
	}
	cache, err := sharedcache.Reopen(o.Cache, o.Recipe.JavaHome, log)
	if err != nil {
		return err
	}
	return errors.Join(makeSnapshot(context.Background(), cache, o.Recipe, false), cache.Close())
}

// makeSnapshot leaves it to any VM that is already making it, and waits for that one if it is patient.
func makeSnapshot(wanted context.Context, cache *sharedcache.Cache, recipe *snapshot.Recipe, patient bool) error {
	const pause, longest = 10 * time.Millisecond, time.Minute
	ctx, cancel := context.WithTimeout(wanted, longest)
	defer cancel()
	draft, err := cache.ClaimSnapshot(recipe.Key())
	for ; patient && sharedcache.Busy(err) && ctx.Err() == nil; draft, err = cache.ClaimSnapshot(recipe.Key()) {
		time.Sleep(pause)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	contents, err := capture(ctx, recipe)
	if wanted.Err() != nil {
		return errors.Join(wanted.Err(), draft.Close())
	} else if err != nil {
		return draft.Refuse(err)
	}
	return draft.Commit(contents)
}

// capture boots a VM that runs no program, so that nothing of any run gets into the snapshot.
func capture(ctx context.Context, recipe *snapshot.Recipe) (contents []byte, err error) {
	o, err := recipe.Options()
	if err != nil {
		return nil, err
	}
	var output bytes.Buffer
	scratch, err := Embed(Config{
		Options: o, Stdout: &output, Stderr: &output, PoolSize: 1, MaxAbandoned: 1,
		Bind:           func(*thread.Thread, *model.Method) (thread.Native, error) { return nil, nil },
		ExplainUnbound: func(err error) error { return err }, Handles: noHandles{},
		instead: func(m *machine, t *thread.Thread) {
			if err := snapshot.WarmUp(&m.VM, t); err != nil {
				m.finish(1, m.describe(t, err))
			}
			m.bridge.PrepareHalt(t)
			t.StopTheWorld(func() {
				var err error
				m.mainGroup.Set(model.Null)
				contents, err = snapshot.Capture(&m.VM, recipe, m.bridge.IsBuiltIn)
				m.finish(0, err)
			})
		},
	})
	if err != nil {
		return nil, err
	}
	err = scratch.Boot(ctx)
	switch scratch.Abort(); {
	case output.Len() > 0: // each run must print that for itself
		return nil, fmt.Errorf("the boot has something to say: %s", bytes.TrimSpace(output.Bytes()))
	case !errors.Is(err, ErrEnded) || contents == nil:
		return nil, cmp.Or(err, ErrEnded)
	}
	return contents, nil
}
