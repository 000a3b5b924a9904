package boot

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classstore"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/internal/sharedcache"
	"github.com/troupe-vm/troupe/internal/snapshot"
	"github.com/troupe-vm/troupe/thread"
)

// This file decides when a program gets images of its own: a class store, and a snapshot with the boot loader's classes that it uses.
//
// Both are made from a run that has loaded enough classes beyond those that it started with. That happens as the VM ends, or as soon
// as it has stopped loading classes, since a server may be killed. Each takes megabytes, and many small programs run only
// once, so a small gain is taken only from a program that has been launched in the same way before.
const (
	manyClasses = 300
	fewClasses  = 25
	// A program has stopped loading classes when it loads fewer than fewClasses in this time.
	quietTime = 2 * time.Second
	// Writing a store would delay a busy program's requests, so that waits until it is idle, or this old.
	longestDelay = time.Minute

	// In a smaller cache, a program's images and records would keep evicting one another.
	leastCache = 128 << 20
	storeShare = 3
)

var classStore = sharedcache.Image{Kind: sharedcache.ClassStore}

func programSnapshotOf(recipe *snapshot.Recipe) sharedcache.Image {
	return sharedcache.Image{Kind: sharedcache.ProgramSnapshot, Key: recipe.Key()}
}

func recordingOf(recipe *snapshot.Recipe) sharedcache.Image {
	return sharedcache.Image{Kind: sharedcache.Recording, Key: recipe.Key()}
}

// suitsProgramSnapshot leaves a small heap to the program, since a snapshot has objects for classes that this run may not need.
func (m *Machine) suitsProgramSnapshot() bool {
	const leastHeap = 64 << 20
	return m.sharing.recipe != nil && m.Options.MaxHeap >= leastHeap
}

func (m *Machine) openProgramSnapshot() (mem.FilePart, bool) {
	if !m.suitsProgramSnapshot() {
		return mem.FilePart{}, false
	}
	s := &m.sharing
	file, err := s.cache.OpenImage(programSnapshotOf(s.recipe))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.cache.Explain("%v", err)
	}
	return file, err == nil
}

// openStore comes after the snapshot has been mapped.
func (m *Machine) openStore() {
	cache := m.sharing.cache
	if cache == nil || m.Options.VerifyAll {
		return
	}
	file, err := cache.OpenImage(classStore)
	var store *classstore.Store
	if err == nil {
		store, err = classstore.Map(m.Space, file)
	}
	if err == nil {
		m.Classes.UseStore(store)
		cache.Explain("the class store has %d classes", store.Len())
	} else if !errors.Is(err, fs.ErrNotExist) {
		cache.Explain("%v", err)
	}
}

// watchLoading saves the program's images once it has stopped loading classes, if that is before it ends.
func (m *Machine) watchLoading() {
	s := &m.sharing
	if s.saved.Boot = m.unsaved().Boot; s.missing {
		s.saved.Boot += manyClasses // about as many as the missing snapshot will add to the boot's
	}
	if s.cache == nil || s.cache.ReadOnly() || s.cache.Training() {
		return
	}
	s.saving.Lock()
	defer s.saving.Unlock()
	var loaded int64
	var used time.Duration
	s.quiet = time.AfterFunc(quietTime, func() {
		s.saving.Lock()
		defer s.saving.Unlock()
		if s.closed {
			return
		}
		loadedBefore, usedBefore := loaded, used
		loaded, used = m.Classes.LoadedCount(), proc.CPUTime()
		loading, busy := loaded-loadedBefore >= fewClasses, used-usedBefore > quietTime/2 && time.Since(s.started) < longestDelay
		if loading || busy {
			s.quiet.Reset(quietTime)
		}
		if loading {
			return
		}
		if store, recording := m.wantedImages(!busy); store || recording {
			s.writing.Go(func() {
				if !m.Redefiner.Without(func() { m.saveRunningProgram(store, recording) }) {
					m.forgetSaved()
				}
			})
		}
	})
}

// forgetSaved leaves the images that could not be saved now to the VM's end.
func (m *Machine) forgetSaved() {
	s := &m.sharing
	s.saving.Lock()
	defer s.saving.Unlock()
	s.saved = classloader.Unsaved{}
}

// StopSaving waits for the images that are being written while the program runs, and starts no more. It needs no VM access.
func (m *Machine) StopSaving() {
	s := &m.sharing
	defer s.writing.Wait()
	s.saving.Lock()
	defer s.saving.Unlock()
	if s.closed = true; s.quiet != nil {
		s.quiet.Stop()
	}
}

// wantedImages reports which images would gain enough from what has been loaded since it last reported them.
func (m *Machine) wantedImages(mayStore bool) (store, recording bool) {
	s, o := &m.sharing, m.Options
	if m.Classes.Agents != nil || o.NoVerify || o.VerifyAll || o.HotReload || len(o.PatchModules) > 0 || s.cache.ReadOnly() {
		return false, false
	}
	now := m.unsaved()
	boot, others, stale := now.Boot-s.saved.Boot, now.Others-s.saved.Others, now.Stale-s.saved.Stale
	if !s.cache.Training() && o.SharedCache.Limit < leastCache {
		return false, false
	}
	least := max(fewClasses, int64(m.Classes.Store().Len())/50)
	if s.cache.Training() || o.SharedCache.Populate { // the user has asked for them
		store, recording = others+stale > 0, boot >= fewClasses
	} else if boot >= fewClasses || others+stale >= least {
		// Origins are renewed only once for a class path, or two that share a main class would take turns.
		launches := m.countLaunches()
		store = others >= max(manyClasses, least) || launches > 0 && others >= least || launches == 1 && stale >= least
		store = store && (launches < 2 || !m.Classes.Store().IsFull())
		recording = boot >= manyClasses || launches > 0 && boot >= fewClasses
	}
	if store = store && mayStore && s.cache.Accepts(classStore); store {
		s.saved.Others, s.saved.Stale = now.Others, now.Stale
	}
	if recording = recording && m.canMakeProgramSnapshot(); recording {
		s.saved.Boot = now.Boot
	}
	return store, recording
}

// canMakeProgramSnapshot takes a recent recording for a sign that a maker is at work, or has been killed.
func (m *Machine) canMakeProgramSnapshot() bool {
	s := &m.sharing
	if !m.suitsProgramSnapshot() || !s.cache.Accepts(programSnapshotOf(s.recipe)) {
		return false
	}
	return s.cache.Training() || m.Options.SharedCache.Populate || m.Options.UsableMemory() >= leastMemory && !s.cache.IsRecent(recordingOf(s.recipe))
}

// unsaved counts every few methods of the boot loader's classes as one more class.
func (m *Machine) unsaved() classloader.Unsaved {
	const bodiesPerClass = 8
	counts := m.Classes.Unsaved()
	counts.Boot += m.Engine.BootBodies.Load() / bodiesPerClass
	return counts
}

// countLaunches returns how many earlier runs, up to two, have had this class path. It notes this one for later ones.
func (m *Machine) countLaunches() int {
	s, key := &m.sharing, sharedcache.Key(m.Classes.ClassPath().Key())
	if s.launches == nil {
		s.launches = new(0)
		for run := range s.cache.Find(sharedcache.Run, key) {
			s.cache.Use(run)
			*s.launches++
		}
		if *s.launches < 2 {
			s.cache.Add(sharedcache.Run, key, []byte{byte(*s.launches)})
		}
	}
	return *s.launches
}

// saveRunningProgram keeps the classes from being unloaded while it writes them. It gives up if the VM ends before it has them.
func (m *Machine) saveRunningProgram(store, recording bool) {
	found, release := make(chan []*model.Class, 1), make(chan struct{})
	defer close(release)
	go m.runOnCaller(thread.MinStackSize, func(t *thread.Thread) {
		classes := m.storableClasses()
		for _, c := range classes {
			t.Hold(c.Mirror())
		}
		found <- classes
		t.Blocking(func() { <-release })
	})
	select {
	case classes := <-found:
		m.saveProgram(classes, store, recording, false)
	case <-m.ended:
		m.forgetSaved()
	}
}

// storableClasses needs VM access, or a VM that has ended.
func (m *Machine) storableClasses() (classes []*model.Class) {
	for c := range m.Space.Classes.All() {
		if c.Mirror() != model.Null && c.History() == nil && classloader.IsStorable(c) {
			classes = append(classes, c)
		}
	}
	return classes
}

// saveEndedProgram is for a VM whose threads have all stopped.
func (m *Machine) saveEndedProgram() {
	if used, unread := m.Classes.StoreHits(); m.Classes.Store() != nil {
		m.sharing.cache.Explain("classes from the class store: %d, %d of them unread", used, unread)
	}
	if store, recording := m.wantedImages(true); store || recording {
		m.saveProgram(m.storableClasses(), store, recording, true)
	}
}

func (m *Machine) saveProgram(classes []*model.Class, store, recording, exiting bool) {
	cache := m.sharing.cache
	if recording { // first, since another process does most of that
		if err := m.saveRecording(snapshot.Record(&m.VM, classes), exiting); err != nil {
			cache.Explain("the program gets no snapshot: %v", err)
		}
	}
	// Those that this run has added may all have been unloaded.
	earlier := m.Classes.Store()
	if !store || !cache.Training() && m.Classes.Unsaved().Stale == 0 && !slices.ContainsFunc(classes, func(c *model.Class) bool { return !earlier.Has(c) }) {
		return
	}
	contents := classstore.Contents{
		Classes: classes, Earlier: earlier, ApplicationLoader: m.Classes.ApplicationLoader(),
		ClassPath: m.Classes.ClassPath(), Started: m.sharing.started, Limit: int(min(m.Options.SharedCache.Limit/storeShare, classstore.MaxSize)),
	}
	if err := cache.WriteImage(classStore, contents.Write); err != nil {
		cache.Explain("no class store is written: %v", err)
	} else {
		cache.Explain("wrote a class store with the %d classes of this run", len(classes))
	}
}

// saveRecording has the program's snapshot made from a recording.
func (m *Machine) saveRecording(recording *snapshot.Recording, exiting bool) error {
	s := &m.sharing
	recipe := *s.recipe
	if recipe.Recording = recording; s.cache.Training() {
		err := m.keepSnapshotOf(&recipe)
		if err == nil && m.Options.SharedCache.Bundled.Source != "" {
			s.cache.LeaveOut(s.recipe.Image()) // it would be a sixth of a small bundle, and serves only heaps below 64 MiB
		}
		return err
	}
	if s.delegate != nil && !m.Options.SharedCache.Populate {
		write := func(w io.Writer) error { return json.NewEncoder(w).Encode(recording) }
		if err := s.cache.WriteImage(recordingOf(&recipe), write); err != nil {
			return err
		}
	}
	if exiting {
		m.requestSnapshot(&recipe, true)
	} else {
		s.working.Go(func() { m.requestSnapshot(&recipe, false) }) // the caller is keeping classes loaded
	}
	return nil
}

func readRecording(cache *sharedcache.Cache, recipe *snapshot.Recipe) error {
	file, err := cache.OpenImage(recordingOf(recipe))
	if err != nil {
		return fmt.Errorf("cannot read the recording: %w", err)
	}
	return json.NewDecoder(file.Reader()).Decode(&recipe.Recording)
}
