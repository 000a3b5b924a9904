package boot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/sharedcache"
	"github.com/troupe-vm/troupe/internal/snapshot"
	"github.com/troupe-vm/troupe/thread"
)

// sharing is a VM's use of the shared class cache. If the cache fails, the VM runs without it, unless flags forbid that.
type sharing struct {
	cache *sharedcache.Cache // nil if there is none
	// snapshot waits for the one that is being read. It gives nil if the VM must boot in full.
	snapshot func() *snapshot.Restored
	missing  *snapshot.Recipe // of a snapshot to make for the next VM
	booted   atomic.Bool      // and WriteArchives is still to come

	capture  Capture
	delegate Delegate // nil to make snapshots on a goroutine
	delay    *time.Timer
	working  sync.WaitGroup
	// ctx ends when nobody will wait for a goroutine's snapshot any more.
	ctx    context.Context
	cancel context.CancelFunc
}

// Capture boots a VM of its own from recipe, and returns what its CaptureSnapshot stores.
// That VM must be freed afterwards, so this is a job for a Host.
type Capture func(ctx context.Context, recipe *snapshot.Recipe) (contents []byte, err error)

// Delegate has another process call MakeSnapshot. That must not be a child of this one, unless this one is exiting.
type Delegate func(request []byte, exiting bool) error

// snapshotRequest is what a Delegate passes on, as JSON.
type snapshotRequest struct {
	Recipe *snapshot.Recipe
	Cache  options.SharedCache
}

// openCache fails only if the flags require an archive, and it cannot be used.
func (m *Machine) openCache() (err error) {
	m.sharing.ctx, m.sharing.cancel = context.WithCancel(context.Background())
	o := m.Options
	if o.SharedCache.Disabled {
		return nil
	}
	var boot sharedcache.Key
	if plan := &o.SharedCache.Archives; plan.Train || plan.AutoCreate {
		if recipe, err := snapshot.RecipeOf(o); err == nil {
			boot = recipe.Key()
		}
	}
	m.sharing.cache, err = sharedcache.OpenFor(o, boot, m.Stderr)
	return err
}

// AbandonSnapshot cancels a snapshot that a goroutine is making, so that CloseCache need not wait for it.
func (m *Machine) AbandonSnapshot() { m.sharing.cancel() }

// CloseCache waits for this process's work on a snapshot, writes any archives, and closes the shared cache.
func (m *Machine) CloseCache() error {
	s := &m.sharing
	if s.delay != nil && s.delay.Stop() {
		m.requestSnapshot(true)
	}
	s.working.Wait()
	return errors.Join(m.WriteArchives(), closePart(s.cache))
}

// startRestoring reads a snapshot while the rest of the VM is made. With the option populate, or to train, it may have
// to be made first, and that is left to Boot: if the VM that makes it started now, that one and not this would get
// the JDK's libraries under their own names.
func (m *Machine) startRestoring() {
	m.sharing.snapshot = sync.OnceValue(m.restore)
	if m.sharing.cache != nil && !m.Options.SharedCache.Populate && !m.sharing.cache.Training() {
		m.sharing.working.Go(func() {
			defer func() { _ = recover() }() // the boot gets the same panic, and reports it
			m.sharing.snapshot()
		})
	}
}

func (m *Machine) restore() (restored *snapshot.Restored) {
	cache := m.sharing.cache
	if cache == nil {
		return nil
	}
	if cache.Training() {
		m.keepSnapshot()
	}
	populate := m.Options.SharedCache.Populate && !cache.Training()
	recipe, err := snapshot.RecipeFor(m.Options)
	if err != nil {
		cache.Explain("booting in full: %v", err)
		if populate {
			fmt.Fprintln(m.Stderr, "shared cache: no snapshot is made:", err)
		}
		return nil
	}
	read := func(r io.Reader) (err error) {
		restored, err = snapshot.Restore(&m.VM, r)
		return err
	}
	if err = cache.ReadSnapshot(recipe.Key(), read); err != nil && populate {
		if err := makeSnapshot(m.sharing.ctx, m.sharing.capture, cache, recipe, true); err != nil {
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
	if !cache.Training() {
		m.sharing.missing = recipe
	}
	return nil
}

// scheduleSnapshot has a missing snapshot made. Another process could slow a short run, so it starts after some seconds, or at exit.
func (m *Machine) scheduleSnapshot() {
	const shortRun = 5 * time.Second
	switch s := &m.sharing; {
	case s.missing == nil:
	case s.delegate == nil:
		s.working.Go(func() { m.requestSnapshot(false) })
	default:
		s.delay = time.AfterFunc(shortRun, func() { m.requestSnapshot(false) })
	}
}

// RequestSnapshotNow is for a Host that cannot count on CloseCache being called. It comes after Boot.
func (m *Machine) RequestSnapshotNow() {
	if s := &m.sharing; s.delay != nil && s.delay.Stop() {
		m.requestSnapshot(false)
	}
}

func (m *Machine) requestSnapshot(exiting bool) {
	if err := m.tryRequestSnapshot(m.sharing.missing, exiting); err != nil {
		m.sharing.cache.Explain("no snapshot is made: %v", err)
	}
}

func (m *Machine) tryRequestSnapshot(recipe *snapshot.Recipe, exiting bool) error {
	if m.Options.UsableMemory() < leastMemory {
		return errLittleMemory
	}
	cache := m.sharing.cache
	if m.sharing.delegate == nil {
		return makeSnapshot(m.sharing.ctx, m.sharing.capture, cache, recipe, false)
	}
	// Claim it first, so that no process is started for a snapshot that cannot be made.
	draft, err := cache.ClaimSnapshot(recipe.Key())
	if err != nil {
		return err
	}
	text, err := json.Marshal(snapshotRequest{recipe, m.Options.SharedCache})
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return m.sharing.delegate(text, exiting)
}

// MakeSnapshot serves a request that a Delegate has passed on.
func MakeSnapshot(text []byte, capture Capture, log io.Writer) error {
	var o snapshotRequest
	if err := json.Unmarshal(text, &o); err != nil || o.Recipe == nil {
		return errors.Join(errors.New("this is not a request for a snapshot"), err)
	}
	cache, err := sharedcache.Reopen(o.Cache, o.Recipe.JavaHome, log)
	if err != nil {
		return err
	}
	return errors.Join(makeSnapshot(context.Background(), capture, cache, o.Recipe, false), cache.Close())
}

// makeSnapshot does nothing if another VM is already making the snapshot, except that it waits for that one if wait is set.
func makeSnapshot(wanted context.Context, capture Capture, cache *sharedcache.Cache, recipe *snapshot.Recipe, wait bool) error {
	const pause, longest = 10 * time.Millisecond, time.Minute
	ctx, cancel := context.WithTimeout(wanted, longest)
	defer cancel()
	draft, err := cache.ClaimSnapshot(recipe.Key())
	for ; wait && sharedcache.Busy(err) && ctx.Err() == nil; draft, err = cache.ClaimSnapshot(recipe.Key()) {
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
		return draft.Fail(err)
	}
	return draft.Commit(contents)
}

// CaptureSnapshot ends a VM that has just booted and has run no program, and stores its snapshot in contents. It never returns.
func (m *Machine) CaptureSnapshot(t *thread.Thread, recipe *snapshot.Recipe, contents *[]byte) {
	if err := snapshot.WarmUp(&m.VM, t); err != nil {
		m.EndAndStop(1, m.GoError(t, err))
	}
	m.Bridge.PrepareHalt(t)
	t.StopTheWorld(func() {
		var err error
		m.mainGroup.Clear()
		*contents, err = snapshot.Capture(&m.VM, recipe, m.Bridge.IsBuiltIn)
		m.EndAndStop(0, err)
	})
}
