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

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/sharedcache"
	"github.com/troupe-vm/troupe/internal/snapshot"
	"github.com/troupe-vm/troupe/thread"
)

// sharing is a VM's use of the shared class cache. If the cache fails, the VM runs without it, unless flags forbid that.
type sharing struct {
	cache   *sharedcache.Cache // nil if there is none
	started time.Time
	recipe  *snapshot.Recipe // nil if no snapshot suits the options
	missing bool             // that snapshot is to be made for the next VM
	booted  atomic.Bool      // and WriteArchives is still to come

	capture  Capture
	delegate Delegate // nil to make snapshots on a goroutine
	delay    *time.Timer
	working  sync.WaitGroup
	// These are for program.go. The lock guards them until they are closed.
	saving   sync.Mutex
	writing  sync.WaitGroup
	quiet    *time.Timer
	saved    classloader.Unsaved
	launches *int // see countLaunches
	closed   bool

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
	Recipe   *snapshot.Recipe
	Cache    options.SharedCache
	Family   sharedcache.Key
	Recorded bool // the cache has a recording for the recipe
}

// openCache fails only if the flags require an archive, and it cannot be used.
func (m *Machine) openCache() (err error) {
	m.sharing.ctx, m.sharing.cancel = context.WithCancel(context.Background())
	m.sharing.started = time.Now()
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

// CloseCache waits for this process's work on a snapshot, writes the program's images and any archives, and closes the shared cache.
func (m *Machine) CloseCache() error {
	s := &m.sharing
	m.StopSaving()
	if s.delay != nil && s.delay.Stop() {
		m.requestSnapshot(s.recipe, true)
	}
	s.working.Wait()
	if s.cache != nil && s.booted.Load() && (m.halted.Load() || m.Threads.Closed()) {
		m.saveEndedProgram()
	}
	return errors.Join(m.WriteArchives(), closePart(s.cache))
}

// restore maps the best snapshot that there is. It returns nil and no error if the VM is to boot in full.
func (m *Machine) restore() (*snapshot.Restored, error) {
	s := &m.sharing
	if s.cache == nil {
		return nil, nil
	}
	if s.cache.Training() {
		m.keepSnapshot()
	}
	populate := m.Options.SharedCache.Populate && !s.cache.Training()
	recipe, err := snapshot.RecipeFor(m.Options)
	if err != nil {
		s.cache.Explain("booting in full: %v", err)
		if populate {
			fmt.Fprintln(m.Stderr, "shared cache: no snapshot is made:", err)
		}
		return nil, nil
	}
	s.recipe = recipe
	if file, ok := m.openProgramSnapshot(); ok {
		s.cache.Explain("booting from a snapshot of this program's own")
		return snapshot.Restore(&m.VM, recipe, file)
	}
	file, err := s.cache.OpenImage(recipe.Image())
	if err != nil && populate {
		if err := makeSnapshot(s.ctx, s.capture, s.cache, recipe, true); err != nil {
			fmt.Fprintln(m.Stderr, "shared cache: no snapshot is made:", err)
			return nil, nil
		}
		file, err = s.cache.OpenImage(recipe.Image())
	}
	switch {
	case err == nil:
		s.cache.Explain("booting from a snapshot")
		return snapshot.Restore(&m.VM, recipe, file)
	case errors.Is(err, fs.ErrNotExist):
		s.cache.Explain("booting in full: there is no snapshot yet")
	default:
		s.cache.Explain("booting in full: %v", err)
	}
	s.missing = !s.cache.Training()
	return nil, nil
}

// scheduleSnapshot has a missing snapshot made. Another process could slow a short run, so it starts after some seconds, or at exit.
func (m *Machine) scheduleSnapshot() {
	const shortRun = 5 * time.Second
	switch s := &m.sharing; {
	case !s.missing:
	case s.delegate == nil:
		s.working.Go(func() { m.requestSnapshot(s.recipe, false) })
	default:
		s.delay = time.AfterFunc(shortRun, func() { m.requestSnapshot(s.recipe, false) })
	}
}

// RequestSnapshotNow is for a Host that cannot count on CloseCache being called. It comes after Boot.
func (m *Machine) RequestSnapshotNow() {
	if s := &m.sharing; s.delay != nil && s.delay.Stop() {
		m.requestSnapshot(s.recipe, false)
	}
}

func (m *Machine) requestSnapshot(recipe *snapshot.Recipe, exiting bool) {
	if err := m.tryRequestSnapshot(recipe, exiting); err != nil {
		m.sharing.cache.Explain("no snapshot is made: %v", err)
	}
}

func (m *Machine) tryRequestSnapshot(recipe *snapshot.Recipe, exiting bool) error {
	if m.Options.UsableMemory() < leastMemory {
		return errLittleMemory
	}
	cache := m.sharing.cache
	if populate := m.Options.SharedCache.Populate; m.sharing.delegate == nil || populate {
		return makeSnapshot(m.sharing.ctx, m.sharing.capture, cache, recipe, populate)
	}
	// Claim it first, so that no process is started for a snapshot that cannot be made.
	draft, err := cache.Claim(recipe.Image())
	if err != nil {
		return err
	}
	text, err := json.Marshal(snapshotRequest{recipe, m.Options.SharedCache, cache.Family(), recipe.Recording != nil})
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
	cache, err := sharedcache.Reopen(o.Cache, o.Recipe.JavaHome, o.Family, log)
	if err != nil {
		return err
	}
	defer cache.Close()
	if o.Recorded {
		defer cache.Remove(recordingOf(o.Recipe))
		err = readRecording(cache, o.Recipe)
	}
	if err == nil {
		err = makeSnapshot(context.Background(), capture, cache, o.Recipe, false)
	}
	return err
}

// makeSnapshot does nothing if another VM is already making the snapshot, except that it waits for that one if wait is set.
func makeSnapshot(wanted context.Context, capture Capture, cache *sharedcache.Cache, recipe *snapshot.Recipe, wait bool) error {
	const pause, longest = 10 * time.Millisecond, time.Minute
	ctx, cancel := context.WithTimeout(wanted, longest)
	defer cancel()
	draft, err := cache.Claim(recipe.Image())
	for ; wait && sharedcache.Busy(err) && ctx.Err() == nil; draft, err = cache.Claim(recipe.Image()) {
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
	return draft.Commit(sharedcache.Bytes(contents))
}

// CaptureSnapshot ends a VM that has just booted and has run no program, and stores its snapshot in contents. It never returns.
func (m *Machine) CaptureSnapshot(t *thread.Thread, recipe *snapshot.Recipe, contents *[]byte) {
	err := snapshot.WarmUp(&m.VM, t)
	if err == nil && recipe.Recording != nil {
		err = recipe.Recording.Replay(&m.VM, t)
	}
	if err != nil {
		m.EndAndStop(1, m.GoError(t, err))
	}
	m.Bridge.PrepareHalt(t)
	t.StopTheWorld(func() {
		m.mainGroup.Clear()
		*contents, err = snapshot.Capture(&m.VM, m.Bridge.IsBuiltIn)
		m.EndAndStop(0, err)
	})
}
